//! Components that have only a size, in a cached query of their ids: through the binding, and through the C calls that
//! a script's host would make.

use super::*;
use flecs_ecs::sys;
use std::slice;

fn define(w: &World) -> Entity {
    w.entity().set(flecs::Component { size: size_of::<V3>() as i32, alignment: align_of::<V3>() as i32 }).id()
}

/// # Safety
/// Each pointer must lead to so many `V3`s, in columns of their own.
#[inline(always)]
unsafe fn step(p: *mut V3, v: *const V3, count: usize) {
    // SAFETY: passed on from the caller.
    let (p, v) = unsafe { (slice::from_raw_parts_mut(p, count), slice::from_raw_parts(v, count)) };
    zip_each(p, v, |p, v| *p += *v);
}

fn by_binding(q: &Query<()>) {
    q.run(|mut it| {
        while it.next() {
            let (p, v) = (it.field_untyped_mut(0), it.field_untyped(1));
            // SAFETY: both fields hold a `V3` for each row, and every table has rows.
            unsafe { step(p.at_mut(0).cast(), v.at(0).cast(), it.count()) };
        }
    });
}

fn by_c_calls(q: &Query<()>) {
    // SAFETY: the query is its world's, the iterator runs to its end, and both fields hold a `V3` for each row.
    unsafe {
        let mut it = sys::ecs_query_iter(q.world_ptr(), q.query_ptr());
        while sys::ecs_query_next(&mut it) {
            let [p, v] = [0, 1].map(|field| sys::ecs_field_w_size(&it, size_of::<V3>(), field));
            step(p.cast(), v.cast(), it.count as usize);
        }
    }
}

pub fn register(r: &mut Registry) {
    pairwise!(r, "static_move", |w| movers(w, LARGE), |p, v: Vel| p.0 += v.0);
    for (name, n, tables) in DYNAMIC_WORLDS {
        for (variant, run) in [("run", by_binding as fn(&Query<()>)), ("c_calls", by_c_calls)] {
            r.add(name, variant, move |t| {
                let w = World::new();
                let [p, v] = [define(&w), define(&w)];
                let spawn = |i| {
                    let (e, values) = (w.entity(), [pos(i), vel(i)]);
                    // SAFETY: both components have the size of a `V3`.
                    unsafe { e.set_ptr(p, (&raw const values[0]).cast()).set_ptr(v, (&raw const values[1]).cast()) };
                    bits_of(i % tables).for_each(|k| with_c!(k, C in self => e.set(C(scalar(i, k)))));
                    e
                };
                let entities = Vec::from_iter((0..n).map(spawn));
                let q = w.query::<()>().with(p).set_inout().with(v).set_in().set_cached().build();
                t.repeat(|| run(&q));
                // SAFETY: each entity holds a `V3` there.
                entities.iter().map(|e| unsafe { *e.get_untyped(p).cast::<V3>() }.digest()).sum()
            });
        }
    }
}
