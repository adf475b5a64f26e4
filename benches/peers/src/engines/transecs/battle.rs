//! The battle, with ordinary and with `maybe` statuses.

use super::*;
use crate::engines::battle::enter;
use crate::workloads::battle::{Calls, STATUSES, StatusCalls};

components! { f32: Health; }
statuses!(#[derive(Component)] mod table);
statuses!(#[derive(Component)] #[component(maybe)] mod maybe);

macro_rules! status_calls {
    ($module:ident) => {
        each_status!(S in $module => StatusCalls::<World, Entity> {
            gain: |w, e, value| w.insert(e, S(value)).unwrap(),
            lose: |w, e| _ = w.remove::<S>(e),
            drain: |_| {
                let mut q = Query::<(&mut Health, &S)>::new();
                Box::new(move |w| q.iter_mut(w).for_each(|(h, s)| h.0 -= s.0))
            },
        })
    };
}

pub fn register(r: &mut Registry) {
    enter(r, "table", calls(status_calls!(table)));
    enter(r, "maybe", calls(status_calls!(maybe)));
}

fn calls(statuses: [StatusCalls<World, Entity>; STATUSES]) -> Calls<World, Entity> {
    Calls {
        world: World::new,
        spawn: |w, health| w.spawn(Health(health)),
        despawn: |w, e| w.despawn(e).unwrap(),
        statuses,
        total: |_| {
            let mut q = Query::<&Health>::new();
            Box::new(move |w| q.iter(w).map(|h| bits(h.0)).sum())
        },
        upkeep: |_| (),
    }
}
