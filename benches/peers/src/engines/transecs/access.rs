//! Lookups by entity.

use super::*;

pub fn register(r: &mut Registry) {
    fn sixes() -> Populated {
        populate(MEDIUM, six)
    }
    fn tagged() -> Populated {
        let (mut w, ids) = sixes();
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| w.insert(ids[i], Tag).unwrap());
        (w, ids)
    }
    fn halved() -> Populated {
        let (mut w, ids) = sixes();
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| w.despawn(ids[i]).unwrap());
        (w, ids)
    }
    fn whole(t: &mut Timer, (w, ids): Populated, mut f: impl FnMut(&World, &[Entity]) -> u64) -> u64 {
        let ids = shuffled(&ids);
        t.repeat(|| f(&w, &ids));
        0
    }
    fn read(t: &mut Timer, populated: Populated, f: impl Fn(&World, Entity) -> u64) -> u64 {
        whole(t, populated, |w, ids| ids.iter().map(|&e| f(w, e)).sum())
    }
    fn write(t: &mut Timer, mut f: impl FnMut(&mut World, &[Entity])) -> u64 {
        let (mut w, ids) = sixes();
        let ids = shuffled(&ids);
        t.repeat(|| f(&mut w, &ids));
        sum(&w, |c: &C0| bits(c.0))
    }

    r.add("world_get", "get", |t| read(t, sixes(), |w, e| bits(w.get::<C0>(e).unwrap().0)));
    r.add("world_get_wide", "fetch", |t| read(t, sixes(), |w, e| six_digest(w.fetch::<Six>(e).unwrap())));
    r.add("world_get_frag", "get", |t| {
        read(t, fragmented(MEDIUM, mover, |i| i % 256), |w, e| bits(w.get::<Pos>(e).unwrap().0.x))
    });
    r.add("query_get", "view", |t| {
        let mut q = Query::<&C0>::new();
        whole(t, sixes(), |w, ids| {
            let view = q.view(w);
            ids.iter().map(|&e| bits(view.get(e).unwrap().0)).sum()
        })
    });
    r.add("query_get", "query", |t| {
        let mut q = Query::<&C0>::new();
        whole(t, sixes(), |w, ids| ids.iter().map(|&e| bits(q.get(w, e).unwrap().0)).sum())
    });
    r.add("query_get_wide", "view", |t| {
        let mut q = Query::<Six>::new();
        whole(t, sixes(), |w, ids| {
            let view = q.view(w);
            ids.iter().map(|&e| six_digest(view.get(e).unwrap())).sum()
        })
    });
    r.add("query_get_many_5", "view", |t| {
        let mut q = Query::<&C0>::new();
        whole(t, sixes(), |w, ids| {
            let view = q.view(w);
            let five = |es: &[Entity; 5]| es.map(|e| view.get(e).unwrap()).iter().map(|c| bits(c.0)).sum::<u64>();
            ids.as_chunks().0.iter().map(five).sum()
        })
    });
    r.add("query_get_miss", "view", |t| {
        let ((mut w, ids), mut q) = (sixes(), Query::<&Status>::new());
        half_with_status().for_each(|(i, value)| w.insert(ids[i], Status(value)).unwrap());
        whole(t, (w, ids), |w, ids| {
            let view = q.view(w);
            ids.iter().map(|&e| view.get(e).map_or(0, |s| bits(s.0))).sum()
        })
    });
    r.add("has", "world", |t| read(t, tagged(), |w, e| w.has::<Tag>(e) as u64));
    r.add("has", "view", |t| {
        let mut q = Query::<Entity, With<Tag>>::new();
        whole(t, tagged(), |w, ids| {
            let view = q.view(w);
            ids.iter().map(|&e| view.contains(e) as u64).sum()
        })
    });
    r.add("contains", "world", |t| read(t, halved(), |w, e| w.contains(e) as u64));
    r.add("set_overwrite", "world", |t| {
        write(t, |w, ids| ids.iter().enumerate().for_each(|(n, &e)| *w.get_mut::<C0>(e).unwrap() = C0(scalar(n, 1))))
    });
    r.add("set_overwrite", "insert", |t| {
        write(t, |w, ids| ids.iter().enumerate().for_each(|(n, &e)| w.insert(e, C0(scalar(n, 1))).unwrap()))
    });
    r.add("set_overwrite", "view", |t| {
        let mut q = Query::<&mut C0>::new();
        write(t, |w, ids| {
            let mut view = q.view_mut(w);
            ids.iter().enumerate().for_each(|(n, &e)| *view.get_mut(e).unwrap() = C0(scalar(n, 1)))
        })
    });
}
