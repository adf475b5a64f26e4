//! Lookups by entity.

use super::*;

pub fn register(r: &mut Registry) {
    fn sixes() -> (World, Vec<EntityId>) {
        let (w, ids) = populate(MEDIUM, six);
        (w, shuffled(&ids))
    }
    fn read(t: &mut Timer, (w, ids): (World, Vec<EntityId>), f: impl Fn(&World, &[EntityId]) -> u64) -> u64 {
        t.repeat(|| f(&w, &ids));
        0
    }

    r.add("world_get", "get", |t| {
        read(t, sixes(), |w, ids| ids.iter().map(|&e| bits(w.get::<&C0>(e).unwrap().0)).sum())
    });
    r.add("world_get_wide", "get", |t| {
        read(t, sixes(), |w, ids| {
            let one = |&e| {
                let c = w.get::<(&C0, &C1, &C2, &C3, &C4, &C5)>(e).unwrap();
                bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
            };
            ids.iter().map(one).sum()
        })
    });
    r.add("world_get_frag", "get", |t| {
        let (w, ids) = fragment(populate(MEDIUM, mover), |i| i % 256);
        read(t, (w, shuffled(&ids)), |w, ids| ids.iter().map(|&e| bits(w.get::<&Pos>(e).unwrap().0.x)).sum())
    });
    r.add("query_get", "view", |t| {
        read(t, sixes(), |w, ids| {
            let c = view::<C0>(w);
            ids.iter().map(|&e| bits(c.get(e).unwrap().0)).sum()
        })
    });
    for name in WIDE_GETS {
        r.add(name, "view", |t| {
            read(t, sixes(), |w, ids| {
                let v = w.borrow::<(View<C0>, View<C1>, View<C2>, View<C3>, View<C4>, View<C5>)>().unwrap();
                let one = |&e| {
                    let c = (&v.0, &v.1, &v.2, &v.3, &v.4, &v.5).get(e).unwrap();
                    bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
                };
                ids.iter().map(one).sum()
            })
        });
    }
    r.add("query_get_many_5", "view", |t| {
        read(t, sixes(), |w, ids| {
            let c = view::<C0>(w);
            let five = |es: &[EntityId; 5]| es.map(|e| c.get(e).unwrap()).iter().map(|c| bits(c.0)).sum::<u64>();
            ids.as_chunks().0.iter().map(five).sum()
        })
    });
    r.add("query_get_miss", "view", |t| {
        let (mut w, ids) = populate(MEDIUM, six);
        half_with_status().for_each(|(i, value)| w.add_component(ids[i], Status(value)));
        read(t, (w, shuffled(&ids)), |w, ids| {
            let statuses = view::<Status>(w);
            ids.iter().map(|&e| statuses.get(e).map_or(0, |s| bits(s.0))).sum()
        })
    });
    r.add("has", "view", |t| {
        let (mut w, ids) = populate(MEDIUM, six);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| w.add_component(ids[i], Tag));
        read(t, (w, shuffled(&ids)), |w, ids| {
            let tags = view::<Tag>(w);
            ids.iter().map(|&e| tags.contains(e) as u64).sum()
        })
    });
    r.add("contains", "view", |t| {
        let (mut w, ids) = populate(MEDIUM, six);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| _ = w.delete_entity(ids[i]));
        read(t, (w, shuffled(&ids)), |w, ids| {
            let entities = w.borrow::<EntitiesView>().unwrap();
            ids.iter().map(|&e| entities.is_alive(e) as u64).sum()
        })
    });
    r.add("set_overwrite", "world", |t| {
        let (mut w, ids) = sixes();
        t.repeat(|| ids.iter().enumerate().for_each(|(n, &e)| w.add_component(e, C0(scalar(n, 1)))));
        sum(&w, |c: &C0| bits(c.0))
    });
    r.add("set_overwrite", "view", |t| {
        let (w, ids) = sixes();
        t.repeat(|| {
            let mut c = view_mut::<C0>(&w);
            ids.iter().enumerate().for_each(|(n, &e)| c[e] = C0(scalar(n, 1)));
        });
        sum(&w, |c: &C0| bits(c.0))
    });
}
