//! The battle, with statuses in tables and in sparse sets. Either way each combination is an archetype.

use super::*;
use crate::engines::battle::enter;
use crate::workloads::battle::{Calls, STATUSES, StatusCalls};

#[derive(Component)]
struct Health(f32);

statuses!(#[derive(Component)] mod table);
statuses!(#[derive(Component)] #[component(storage = "SparseSet")] mod sparse);

macro_rules! status_calls {
    ($module:ident) => {
        each_status!(S in $module => StatusCalls::<World, Entity> {
            gain: |w, e, value| _ = w.entity_mut(e).insert(S(value)),
            lose: |w, e| _ = w.get_entity_mut(e).map(|mut e| _ = e.remove::<S>()),
            drain: |w| {
                let mut q = w.query::<(&mut Health, &S)>();
                Box::new(move |w| q.iter_mut(w).for_each(|(mut h, s)| h.bypass_change_detection().0 -= s.0))
            },
        })
    };
}

pub fn register(r: &mut Registry) {
    enter(r, "table_bypass", calls(status_calls!(table)));
    enter(r, "sparse_bypass", calls(status_calls!(sparse)));
}

fn calls(statuses: [StatusCalls<World, Entity>; STATUSES]) -> Calls<World, Entity> {
    Calls {
        world: World::new,
        spawn: |w, health| w.spawn(Health(health)).id(),
        despawn: |w, e| assert!(w.despawn(e)),
        statuses,
        total: |w| {
            let mut q = w.query::<&Health>();
            Box::new(move |w| q.iter(w).map(|h| bits(h.0)).sum())
        },
        upkeep: World::clear_trackers,
    }
}
