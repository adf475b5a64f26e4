//! Components from descriptors, in a query from `QueryBuilder`. Such a query has no form that gives slices.

use super::*;
use bevy_ecs::component::{ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType};
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::world::FilteredEntityMut;
use std::alloc::Layout;

fn define(w: &mut World, name: &'static str) -> ComponentId {
    let (layout, clone) = (Layout::new::<V3>(), ComponentCloneBehavior::Default);
    // SAFETY: the values are `V3`s, which are `Send + Sync` and need no dropping.
    let descriptor = unsafe {
        ComponentDescriptor::new_with_layout(name, StorageType::Table, layout, None, true, false, clone, None)
    };
    w.register_component_with_descriptor(descriptor)
}

pub fn register(r: &mut Registry) {
    pairwise(r, "static_move", || populate(LARGE, mover).0, integrate);
    for (name, n, tables) in DYNAMIC_WORLDS {
        r.add(name, "builder_bypass", move |t| {
            let mut w = World::new();
            let [p, v] = ["pos", "vel"].map(|name| define(&mut w, name));
            let spawn = |i| {
                let mut e = w.spawn_empty();
                for (id, value) in [(p, pos(i)), (v, vel(i))] {
                    // SAFETY: the component is this world's, and its values are `V3`s.
                    OwningPtr::make(value, |value| _ = unsafe { e.insert_by_id(id, value) });
                }
                extras(&mut e, i, i % tables);
                e.id()
            };
            let ids = Vec::from_iter((0..n).map(spawn));
            let mut q = QueryBuilder::<FilteredEntityMut>::new(&mut w).mut_id(p).ref_id(v).build();
            t.repeat(|| {
                // SAFETY: the values of both are `V3`s.
                q.iter_mut(&mut w).for_each(|mut e| unsafe {
                    let step = *e.get_by_id(v).unwrap().deref::<V3>();
                    *e.get_mut_by_id(p).unwrap().bypass_change_detection().reborrow().deref_mut::<V3>() += step;
                })
            });
            // SAFETY: as above.
            ids.iter().map(|&e| unsafe { w.get_by_id(e, p).unwrap().deref::<V3>() }.digest()).sum()
        });
    }
}
