//! Components and queries that are made at run time.

use super::*;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use std::alloc::Layout;
use transecs::DynamicQuery;

// SAFETY: it is three floats, and any bytes are a float.
unsafe impl Zeroable for V3 {}
// SAFETY: as above, and they have no padding.
unsafe impl Pod for V3 {}

/// Spawns movers whose two values are given by `set`.
fn movers(w: &mut World, n: usize, tables: usize, set: impl Fn(&mut World, Entity, usize, V3)) {
    for i in 0..n {
        let e = w.spawn(());
        [pos(i), vel(i)].into_iter().enumerate().for_each(|(which, value)| set(w, e, which, value));
        bits_of(i % tables).for_each(|k| with_c!(k, C in self => w.insert(e, C(scalar(i, k))).unwrap()));
    }
}

pub fn register(r: &mut Registry) {
    pairwise(r, "static_move", PLAIN, || populate(LARGE, mover).0, integrate);
    for (name, n, tables) in DYNAMIC_WORLDS {
        r.add(name, "keys", move |t| {
            let mut w = World::new();
            let keys = ["pos", "vel"].map(|name| w.define::<V3>(name));
            movers(&mut w, n, tables, |w, e, which, value| w.set_key(e, keys[which], value).unwrap());
            let mut q = DynamicQuery::new().write(keys[0]).read(keys[1]);
            t.repeat(|| {
                q.for_each_chunk(&mut w, |mut c| {
                    zip_each(c.write::<V3>(0)?, c.read::<V3>(1)?, |p, v| *p += *v);
                    Ok(())
                })
                .unwrap()
            });
            w.iter_key(keys[0]).map(|(_, p)| p.digest()).sum()
        });
        r.add(name, "bytes", move |t| {
            let mut w = World::new();
            let keys = ["pos", "vel"].map(|name| w.define_bytes(name, Layout::new::<V3>()).unwrap());
            movers(&mut w, n, tables, |w, e, which, value| w.set_bytes(e, keys[which], bytes_of(&value)).unwrap());
            let mut q = DynamicQuery::new().write(keys[0]).read(keys[1]);
            t.repeat(|| {
                q.for_each_chunk(&mut w, |mut c| {
                    zip_each::<V3, V3>(cast_slice_mut(c.write_bytes(0)?), cast_slice(c.read_bytes(1)?), |p, v| {
                        *p += *v
                    });
                    Ok(())
                })
                .unwrap()
            });
            w.each(keys[0]).map(|e| bytemuck::from_bytes::<V3>(w.get_bytes(e, keys[0]).unwrap()).digest()).sum()
        });
    }
}
