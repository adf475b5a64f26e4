//! Lookups by entity.

use super::*;

pub fn register(r: &mut Registry) {
    fn sixes() -> (World, Vec<Entity>) {
        let (w, ids) = populate(MEDIUM, six);
        (w, shuffled(&ids))
    }
    fn frag() -> (World, Vec<Entity>) {
        let (w, ids) = fragmented(MEDIUM, mover, |i| i % 256);
        (w, shuffled(&ids))
    }
    fn tagged() -> (World, Vec<Entity>) {
        let (mut w, ids) = populate(MEDIUM, six);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| w.insert_one(ids[i], Tag).unwrap());
        (w, shuffled(&ids))
    }
    fn halved() -> (World, Vec<Entity>) {
        let (mut w, ids) = populate(MEDIUM, six);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| w.despawn(ids[i]).unwrap());
        (w, shuffled(&ids))
    }
    fn read(t: &mut Timer, (mut w, ids): (World, Vec<Entity>), f: impl Fn(&mut World, Entity) -> u64) -> u64 {
        t.repeat(|| ids.iter().map(|&e| f(&mut w, e)).sum::<u64>());
        0
    }
    fn write(t: &mut Timer, f: impl Fn(&mut World, &[Entity])) -> u64 {
        let (mut w, ids) = sixes();
        t.repeat(|| f(&mut w, &ids));
        sum(&w, |c: &C0| bits(c.0))
    }
    fn viewed(t: &mut Timer, (mut w, ids): (World, Vec<Entity>), f: impl Fn(&mut World, &[Entity]) -> u64) -> u64 {
        t.repeat(|| f(&mut w, &ids));
        0
    }

    r.add("world_get", "get", |t| read(t, sixes(), |w, e| bits(w.get::<&C0>(e).unwrap().0)));
    r.add("world_get", "query_one_mut", |t| read(t, sixes(), |w, e| bits(w.query_one_mut::<&C0>(e).unwrap().0)));
    r.add("world_get_wide", "query_one_mut", |t| {
        read(t, sixes(), |w, e| six_digest(w.query_one_mut::<Six>(e).unwrap()))
    });
    r.add("world_get_frag", "query_one_mut", |t| read(t, frag(), |w, e| bits(w.query_one_mut::<&Pos>(e).unwrap().0.x)));
    r.add("query_get", "view", |t| {
        viewed(t, sixes(), |w, ids| {
            let view = w.view_mut::<&C0>();
            ids.iter().map(|&e| bits(view.get(e).unwrap().0)).sum()
        })
    });
    for name in WIDE_GETS {
        r.add(name, "view", |t| {
            viewed(t, sixes(), |w, ids| {
                let view = w.view_mut::<Six>();
                ids.iter().map(|&e| six_digest(view.get(e).unwrap())).sum()
            })
        });
    }
    r.add("query_get_many_5", "view", |t| {
        viewed(t, sixes(), |w, ids| {
            let view = w.view_mut::<&C0>();
            let five = |es: &[Entity; 5]| es.map(|e| view.get(e).unwrap()).iter().map(|c| bits(c.0)).sum::<u64>();
            ids.as_chunks().0.iter().map(five).sum()
        })
    });
    r.add("query_get_miss", "view", |t| {
        let (mut w, ids) = populate(MEDIUM, six);
        half_with_status().for_each(|(i, value)| w.insert_one(ids[i], Status(value)).unwrap());
        viewed(t, (w, shuffled(&ids)), |w, ids| {
            let view = w.view_mut::<&Status>();
            ids.iter().map(|&e| view.get(e).map_or(0, |s| bits(s.0))).sum()
        })
    });
    r.add("has", "world", |t| read(t, tagged(), |w, e| w.satisfies::<&Tag>(e) as u64));
    r.add("has", "view", |t| {
        viewed(t, tagged(), |w, ids| {
            let view = w.view_mut::<&Tag>();
            ids.iter().map(|&e| view.contains(e) as u64).sum()
        })
    });
    r.add("contains", "world", |t| read(t, halved(), |w, e| w.contains(e) as u64));
    r.add("set_overwrite", "world", |t| {
        write(t, |w, ids| {
            ids.iter().enumerate().for_each(|(n, &e)| *w.query_one_mut::<&mut C0>(e).unwrap() = C0(scalar(n, 1)))
        })
    });
    r.add("set_overwrite", "view", |t| {
        write(t, |w, ids| {
            let mut view = w.view_mut::<&mut C0>();
            ids.iter().enumerate().for_each(|(n, &e)| *view.get_mut(e).unwrap() = C0(scalar(n, 1)))
        })
    });
}
