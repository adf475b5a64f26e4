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
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| _ = w.entity_mut(ids[i]).insert(Tag));
        (w, shuffled(&ids))
    }
    fn halved() -> (World, Vec<Entity>) {
        let (mut w, ids) = populate(MEDIUM, six);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| _ = w.despawn(ids[i]));
        (w, shuffled(&ids))
    }
    fn read(t: &mut Timer, (w, ids): (World, Vec<Entity>), f: impl Fn(&World, Entity) -> u64) -> u64 {
        t.repeat(|| ids.iter().map(|&e| f(&w, e)).sum::<u64>());
        0
    }
    fn viewed<D: QueryData, F: QueryFilter>(
        t: &mut Timer,
        (mut w, ids): (World, Vec<Entity>),
        f: impl Fn(Query<D, F>, &[Entity]) -> u64,
    ) -> World {
        let mut state = w.query_filtered::<D, F>();
        t.repeat(|| f(state.query_mut(&mut w), &ids));
        w
    }

    r.add("world_get", "get", |t| read(t, sixes(), |w, e| bits(w.get::<C0>(e).unwrap().0)));
    r.add("world_get_wide", "components", |t| read(t, sixes(), |w, e| six_digest(w.entity(e).components::<Six>())));
    r.add("world_get_wide", "entity_ref", |t| {
        read(t, sixes(), |w, e| {
            let e = w.entity(e);
            six_digest((
                e.get().unwrap(),
                e.get().unwrap(),
                e.get().unwrap(),
                e.get().unwrap(),
                e.get().unwrap(),
                e.get().unwrap(),
            ))
        })
    });
    r.add("world_get_frag", "get", |t| read(t, frag(), |w, e| bits(w.get::<Pos>(e).unwrap().0.x)));
    r.add("query_get", "get", |t| {
        viewed::<&C0, ()>(t, sixes(), |q, ids| ids.iter().map(|&e| bits(q.get(e).unwrap().0)).sum());
        0
    });
    r.add("query_get", "iter_many", |t| {
        viewed::<&C0, ()>(t, sixes(), |q, ids| q.iter_many(ids).map(|c| bits(c.unwrap().0)).sum());
        0
    });
    for name in WIDE_GETS {
        r.add(name, "get", |t| {
            viewed::<Six, ()>(t, sixes(), |q, ids| ids.iter().map(|&e| six_digest(q.get(e).unwrap())).sum());
            0
        });
    }
    r.add("query_get_many_5", "get_many", |t| {
        viewed::<&C0, ()>(t, sixes(), |q, ids| {
            let five = |es: &[Entity; 5]| q.get_many(*es).unwrap().iter().map(|c| bits(c.0)).sum::<u64>();
            ids.as_chunks().0.iter().map(five).sum()
        });
        0
    });
    r.add("iter_many", "iter_many", |t| {
        viewed::<Six, ()>(t, sixes(), |q, ids| q.iter_many(ids).map(|c| six_digest(c.unwrap())).sum());
        0
    });
    fn missing<S: Scalar>(t: &mut Timer) -> u64 {
        let (mut w, ids) = populate(MEDIUM, six);
        half_with_status().for_each(|(i, value)| _ = w.entity_mut(ids[i]).insert(S::new(value)));
        viewed::<&S, ()>(t, (w, shuffled(&ids)), |q, ids| {
            ids.iter().map(|&e| q.get(e).map_or(0, |s| bits(s.get()))).sum()
        });
        0
    }
    r.add("query_get_miss", "table", missing::<Status>);
    r.add("query_get_miss", "sparse", missing::<sparse::Status>);
    r.add("has", "world", |t| read(t, tagged(), |w, e| w.entity(e).contains::<Tag>() as u64));
    r.add("has", "query", |t| {
        viewed::<(), With<Tag>>(t, tagged(), |q, ids| ids.iter().map(|&e| q.contains(e) as u64).sum());
        0
    });
    r.add("has", "query_has", |t| {
        viewed::<Has<Tag>, ()>(t, tagged(), |q, ids| ids.iter().map(|&e| q.get(e).unwrap() as u64).sum());
        0
    });
    r.add("contains", "contains", |t| read(t, halved(), |w, e| w.entities().contains(e) as u64));
    r.add("contains", "contains_spawned", |t| read(t, halved(), |w, e| w.entities().contains_spawned(e) as u64));
    r.add("set_overwrite", "insert", |t| {
        let (mut w, ids) = sixes();
        t.repeat(|| ids.iter().enumerate().for_each(|(n, &e)| _ = w.entity_mut(e).insert(C0(scalar(n, 1)))));
        scalar_digest::<C0>(&mut w)
    });
    r.add("set_overwrite", "get_mut", |t| {
        let (mut w, ids) = sixes();
        t.repeat(|| ids.iter().enumerate().for_each(|(n, &e)| *w.get_mut(e).unwrap() = C0(scalar(n, 1))));
        scalar_digest::<C0>(&mut w)
    });
    r.add("set_overwrite", "query_bypass", |t| {
        scalar_digest::<C0>(&mut viewed::<&mut C0, ()>(t, sixes(), |mut q, ids| {
            for (n, &e) in ids.iter().enumerate() {
                *q.get_mut(e).unwrap().bypass_change_detection() = C0(scalar(n, 1));
            }
            0
        }))
    });
}
