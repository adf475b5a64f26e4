//! The battle. Any new table makes a prepared query match all tables again, so `columns` does without a cache, and
//! passes over an empty table before it looks for a column.

use super::*;
use crate::engines::battle::enter;
use crate::workloads::battle::{Calls, Pass, StatusCalls};
use hecs::Archetype;

struct Health(f32);

statuses!(mod status);

pub fn register(r: &mut Registry) {
    enter(r, "prepared", calls::<true>());
    enter(r, "columns", calls::<false>());
}

fn calls<const PREPARED: bool>() -> Calls<World, Entity> {
    Calls {
        world: World::new,
        spawn: |w, health| w.spawn((Health(health),)),
        despawn: |w, e| w.despawn(e).unwrap(),
        statuses: each_status!(S in status => StatusCalls::<World, Entity> {
            gain: |w, e, value| w.insert_one(e, S(value)).unwrap(),
            lose: |w, e| _ = w.remove_one::<S>(e),
            drain: |_| drain(PREPARED, |h, s: &S| h.0 -= s.0),
        }),
        total: |_| total(PREPARED),
        upkeep: |_| (),
    }
}

fn occupied(w: &World) -> impl Iterator<Item = &Archetype> {
    w.archetypes().filter(|table| !table.is_empty())
}

fn drain<S: Component>(prepared: bool, step: impl Fn(&mut Health, &S) + Copy + 'static) -> Pass<World> {
    if prepared {
        let mut q = PreparedQuery::<(&mut Health, &S)>::new();
        return Box::new(move |w| q.query_mut(w).for_each(|(h, s)| step(h, s)));
    }
    Box::new(move |w| {
        for table in occupied(w) {
            if let Some(statuses) = table.get::<&S>() {
                zip_each(&mut table.get::<&mut Health>().unwrap(), &statuses, step);
            }
        }
    })
}

fn total(prepared: bool) -> Pass<World, u64> {
    if prepared {
        let mut q = PreparedQuery::<&Health>::new();
        return Box::new(move |w| q.query_mut(w).map(|h| bits(h.0)).sum());
    }
    Box::new(|w| {
        let columns = occupied(w).filter_map(|table| table.get::<&Health>());
        columns.map(|column| column.iter().map(|h| bits(h.0)).sum::<u64>()).sum()
    })
}
