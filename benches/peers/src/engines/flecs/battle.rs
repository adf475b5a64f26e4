//! The battle, with statuses in each storage. `table_swept` also deletes the tables that have stayed empty for a while.

use super::*;
use crate::engines::battle::enter;
use crate::workloads::battle::{Calls, StatusCalls};
use flecs_ecs::sys::ecs_delete_empty_tables_desc_t as Sweep;

components! { f32: Health; }
statuses!(#[derive(Component)] mod status);

/// A table goes once it has been empty for a second of frames.
const SWEEP: Sweep = Sweep { clear_generation: 0, delete_generation: 60, time_budget_seconds: 0.0 };

pub fn register(r: &mut Registry) {
    enter(r, "table", calls(|| world(Storage::Table)));
    let upkeep = |w: &mut World| _ = w.delete_empty_tables(SWEEP);
    enter(r, "table_swept", Calls { upkeep, ..calls(|| world(Storage::Table)) });
    enter(r, "sparse", calls(|| world(Storage::Sparse)));
    enter(r, "dont_fragment", calls(|| world(Storage::DontFragment)));
}

fn world(storage: Storage) -> World {
    let w = World::new();
    each_status!(S in status => storage.apply::<S>(&w));
    w
}

fn calls(world: fn() -> World) -> Calls<World, Entity> {
    Calls {
        world,
        spawn: |w, health| w.entity().set(Health(health)).id(),
        despawn: |w, e| w.entity_from_id(e).destruct(),
        statuses: each_status!(S in status => StatusCalls::<World, Entity> {
            gain: |w, e, value| _ = w.entity_from_id(e).set(S(value)),
            lose: |w, e| {
                if w.is_alive(e) {
                    w.entity_from_id(e).remove(S::id());
                }
            },
            drain: |w| {
                let q = w.query::<(&mut Health, &S)>().set_cached().build();
                Box::new(move |_| q.each(|(h, s)| h.0 -= s.0))
            },
        }),
        total: |w| {
            let q = w.query::<&Health>().set_cached().build();
            Box::new(move |_| {
                let mut total = 0;
                q.each(|h| total += bits(h.0));
                total
            })
        },
        upkeep: |_| (),
    }
}
