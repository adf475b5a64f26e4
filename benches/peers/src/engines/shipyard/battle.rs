//! The battle. Each query borrows its storages, as a system does.

use super::*;
use crate::engines::battle::enter;
use crate::workloads::battle::{Calls, StatusCalls};

#[derive(Component)]
struct Health(f32);

statuses!(#[derive(Component)] mod status);

pub fn register(r: &mut Registry) {
    let calls = Calls {
        world: World::new,
        spawn: |w, health| w.add_entity(Health(health)),
        despawn: |w, e| assert!(w.delete_entity(e)),
        statuses: each_status!(S in status => StatusCalls::<World, EntityId> {
            gain: |w, e, value| w.add_component(e, S(value)),
            lose: |w, e| w.delete_component::<S>(e),
            drain: |_| Box::new(|w| (&mut view_mut::<Health>(w), &view::<S>(w)).iter().for_each(|(h, s)| h.0 -= s.0)),
        }),
        total: |_| Box::new(|w| sum(w, |h: &Health| bits(h.0))),
        upkeep: |_| (),
    };
    enter(r, "world", calls);
}
