//! Terms that are matched on an ancestor.

use super::*;
use crate::workloads::joins::CLIMBS;

/// Registers the two ways to run a step over every entity with a `Pos` and an ancestor that has a `$B`.
macro_rules! upwards {
    ($r:expr, $name:expr, $build:expr, |$p:ident, $b:ident: $B:ty| $step:expr) => {
        $r.add($name, "up_each", move |t| {
            let w = World::new();
            $build(&w);
            let q = w.query::<(&mut Pos, &$B)>().term_at(1).up().set_cached().build();
            t.repeat(|| q.each(|($p, $b)| $step));
            pos_digest(&w)
        });
        $r.add($name, "up_run", move |t| {
            let w = World::new();
            $build(&w);
            let q = w.query::<(&mut Pos, &$B)>().term_at(1).up().set_cached().build();
            t.repeat(|| {
                q.run(|mut it| {
                    while it.next() {
                        let $b = &it.field::<$B>(1)[0];
                        it.field_mut::<Pos>(0).as_mut_slice().iter_mut().for_each(|$p| $step);
                    }
                })
            });
            pos_digest(&w)
        });
    };
}

pub fn register(r: &mut Registry) {
    upwards!(r, "parent_value", relations::Family::linked, |p, v: Vel| p.0 += v.0);
    // flecs refuses a hierarchy as deep as the chain.
    let (name, parent) = CLIMBS[0];
    let tree = move |w: &World| {
        let ids = movers(w, SMALL);
        let root = w.entity().set(Rare(1.0)).id();
        (0..SMALL).for_each(|i| _ = w.entity_from_id(ids[i]).child_of(parent(i).map_or(root, |p| ids[p])));
    };
    upwards!(r, name, tree, |p, rare: Rare| p.0.x += rare.0);
}
