//! Lookups by entity.

use super::*;

pub fn register(r: &mut Registry) {
    fn sixes() -> Populated {
        populate(MEDIUM, six)
    }
    fn frag(packs: bool) -> Populated {
        static SOURCE: LazyLock<Populated> = LazyLock::new(|| fragment(populate(MEDIUM, mover), |i| i % 256));
        let (mut w, ids) = copy(&SOURCE, vec![]);
        if packs {
            pack(&mut w);
        }
        (w, ids)
    }
    fn tagged() -> Populated {
        let (mut w, ids) = sixes();
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| add(&mut w, ids[i], Tag));
        (w, ids)
    }
    fn halved() -> Populated {
        let (mut w, ids) = sixes();
        subset(MEDIUM, MEDIUM / 2).into_iter().for_each(|i| _ = w.remove(ids[i]));
        (w, ids)
    }
    fn read(t: &mut Timer, (w, ids): Populated, mut f: impl FnMut(&World, Entity) -> u64) -> u64 {
        let ids = shuffled(&ids);
        t.repeat(|| ids.iter().map(|&e| f(&w, e)).sum::<u64>());
        0
    }
    fn write(t: &mut Timer, mut f: impl FnMut(&mut World, Entity, C0)) -> u64 {
        let (mut w, ids) = sixes();
        let ids = shuffled(&ids);
        t.repeat(|| ids.iter().enumerate().for_each(|(n, &e)| f(&mut w, e, C0(scalar(n, 1)))));
        sum(&w, |c: &C0| bits(c.0))
    }
    #[inline(always)]
    fn get<T: Component>(w: &World, e: Entity) -> &T {
        w.entry_ref(e).unwrap().into_component().unwrap()
    }

    r.add("world_get", "entry_ref", |t| read(t, sixes(), |w, e| bits(get::<C0>(w, e).0)));
    r.add("world_get_wide", "entry_ref", |t| {
        read(t, sixes(), |w, e| {
            let e = w.entry_ref(e).unwrap();
            six_digest((
                e.get_component().unwrap(),
                e.get_component().unwrap(),
                e.get_component().unwrap(),
                e.get_component().unwrap(),
                e.get_component().unwrap(),
                e.get_component().unwrap(),
            ))
        })
    });
    for (variant, packs) in [("entry_ref", false), ("packed_entry_ref", true)] {
        r.add("world_get_frag", variant, move |t| read(t, frag(packs), |w, e| bits(get::<Pos>(w, e).0.x)));
    }
    r.add("query_get", "get", |t| {
        let mut q = <&C0>::query();
        read(t, sixes(), |w, e| bits(q.get(w, e).unwrap().0))
    });
    for name in WIDE_GETS {
        r.add(name, "get", |t| {
            let mut q = Six::query();
            read(t, sixes(), |w, e| six_digest(q.get(w, e).unwrap()))
        });
    }
    r.add("query_get_many_5", "get", |t| {
        let ((w, ids), mut q) = (sixes(), <&C0>::query());
        let ids = shuffled(&ids);
        let mut five = |es: &[Entity; 5]| es.map(|e| q.get(&w, e).unwrap()).iter().map(|c| bits(c.0)).sum::<u64>();
        t.repeat(|| ids.as_chunks().0.iter().map(&mut five).sum::<u64>());
        0
    });
    r.add("query_get_miss", "get", |t| {
        let ((mut w, ids), mut q) = (sixes(), <&Status>::query());
        half_with_status().for_each(|(i, value)| add(&mut w, ids[i], Status(value)));
        read(t, (w, ids), |w, e| q.get(w, e).map_or(0, |s| bits(s.0)))
    });
    r.add("has", "layout", |t| {
        read(t, tagged(), |w, e| w.entry_ref(e).unwrap().archetype().layout().has_component::<Tag>() as u64)
    });
    r.add("contains", "world", |t| read(t, halved(), |w, e| w.contains(e) as u64));
    r.add("set_overwrite", "entry", |t| write(t, |w, e, c| *w.entry(e).unwrap().get_component_mut().unwrap() = c));
    r.add("set_overwrite", "query", |t| {
        let mut q = <&mut C0>::query();
        write(t, |w, e, c| *q.get_mut(w, e).unwrap() = c)
    });
}
