//! Lookups by entity.

use super::*;

pub fn register(r: &mut Registry) {
    fn frag(w: &World) -> Vec<Entity> {
        fragmented(w, MEDIUM, mover, |i| i % 256)
    }
    fn tagged(w: &World) -> Vec<Entity> {
        let ids = sixes(w);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| _ = w.entity_from_id(ids[i]).add(Tag::id()));
        ids
    }
    fn halved(w: &World) -> Vec<Entity> {
        let ids = sixes(w);
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| w.entity_from_id(ids[i]).destruct());
        ids
    }
    fn read(t: &mut Timer, build: fn(&World) -> Vec<Entity>, f: impl Fn(EntityView) -> u64) -> u64 {
        let w = World::new();
        let ids = shuffled(&build(&w));
        t.repeat(|| ids.iter().map(|&e| f(w.entity_from_id(e))).sum::<u64>());
        0
    }
    fn write(t: &mut Timer, f: impl Fn(EntityView, C0)) -> u64 {
        let w = World::new();
        let ids = shuffled(&sixes(&w));
        t.repeat(|| ids.iter().enumerate().for_each(|(n, &e)| f(w.entity_from_id(e), C0(scalar(n, 1)))));
        sum!(w, c: C0 => bits(c.0))
    }
    fn wide(e: EntityView) -> u64 {
        e.get::<(&C0, &C1, &C2, &C3, &C4, &C5)>(|c| bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0))
    }
    fn wide_cloned(e: EntityView) -> u64 {
        let c = e.cloned::<(&C0, &C1, &C2, &C3, &C4, &C5)>();
        bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
    }

    r.add("world_get", "get", |t| read(t, sixes, |e| e.get::<&C0>(|c| bits(c.0))));
    r.add("world_get", "cloned", |t| read(t, sixes, |e| bits(e.cloned::<&C0>().0)));
    r.add("world_get_wide", "get", |t| read(t, sixes, wide));
    r.add("world_get_wide", "cloned", |t| read(t, sixes, wide_cloned));
    r.add("world_get_frag", "cloned", |t| read(t, frag, |e| bits(e.cloned::<&Pos>().0.x)));
    // A flecs query has no lookup by entity; its cached form of random access is a per-entity ref.
    r.add("query_get", "cached_ref", |t| {
        let w = World::new();
        let mut refs =
            Vec::from_iter(shuffled(&sixes(&w)).into_iter().map(|e| w.entity_from_id(e).cached_ref(C0::id())));
        t.repeat(|| refs.iter_mut().map(|c| c.get(|c| bits(c.0))).sum::<u64>());
        0
    });
    r.add("query_get_many_5", "cached_ref", |t| {
        let w = World::new();
        let mut refs =
            Vec::from_iter(shuffled(&sixes(&w)).into_iter().map(|e| w.entity_from_id(e).cached_ref(C0::id())));
        t.repeat(|| {
            let fives = refs.as_chunks_mut::<5>().0.iter_mut();
            fives.map(|five| five.iter_mut().map(|c| c.get(|c| bits(c.0))).sum::<u64>()).sum::<u64>()
        });
        0
    });
    for name in WIDE_GETS {
        r.add(name, "cached_ref", |t| {
            let w = World::new();
            let refs = |e| {
                let e = w.entity_from_id(e);
                let first = (e.cached_ref(C0::id()), e.cached_ref(C1::id()), e.cached_ref(C2::id()));
                (first, (e.cached_ref(C3::id()), e.cached_ref(C4::id()), e.cached_ref(C5::id())))
            };
            let mut refs = Vec::from_iter(shuffled(&sixes(&w)).into_iter().map(refs));
            t.repeat(|| {
                let mut total = 0;
                for (a, b) in &mut refs {
                    let first = a.0.get(|c| c.0) + a.1.get(|c| c.0) + a.2.get(|c| c.0);
                    total += bits(first + b.0.get(|c| c.0) + b.1.get(|c| c.0) + b.2.get(|c| c.0));
                }
                total
            });
            0
        });
    }
    // A ref needs the component to be there, so this goes through the world.
    r.add("query_get_miss", "try_cloned", |t| {
        let build = |w: &World| {
            let ids = sixes(w);
            half_with_status().for_each(|(i, value)| _ = w.entity_from_id(ids[i]).set(Status(value)));
            ids
        };
        read(t, build, |e| e.try_cloned::<&Status>().map_or(0, |s| bits(s.0)))
    });
    r.add("has", "world", |t| read(t, tagged, |e| e.has(Tag::id()) as u64));
    r.add("contains", "world", |t| read(t, halved, |e| e.is_alive() as u64));
    r.add("set_overwrite", "set", |t| write(t, |e, c| _ = e.set(c)));
    r.add("set_overwrite", "assign", |t| write(t, |e, c| _ = e.assign(c)));
    r.add("set_overwrite", "get_mut", |t| write(t, |e, c| e.get::<&mut C0>(|old| *old = c)));
}
