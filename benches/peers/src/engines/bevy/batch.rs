//! Changing all the matches of a query. There are calls to insert and to despawn many, and none to remove from many.

use super::*;
use crate::engines::batch::{Tagging, enter_tagging};

#[derive(Component, Default)]
struct Marked;

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct SparseMarked;

fn crowd() -> World {
    let mut w = populate(LARGE, body).0;
    drop(w.spawn_batch((0..SMALL).map(mover)));
    w
}

/// Last row first, so that no row has to fill a hole.
fn holders<T: Component>(w: &mut World) -> impl Iterator<Item = Entity> + use<T> {
    Vec::from_iter(w.query_filtered::<Entity, With<T>>().iter(w)).into_iter().rev()
}

fn tagging<T: Component + Default>() -> Tagging<World> {
    Tagging {
        crowd,
        insert: |w| {
            let bodies = holders::<Rot>(w);
            w.insert_batch(bodies.map(|e| (e, T::default())));
        },
        remove: |w| holders::<T>(w).for_each(|e| _ = w.entity_mut(e).remove::<T>()),
        tagged: |w| {
            end_frame(w);
            w.query_filtered::<&Pos, With<T>>().iter(w).map(|p| p.0.digest()).sum()
        },
    }
}

pub fn register(r: &mut Registry) {
    enter_tagging(r, "table", tagging::<Marked>());
    enter_tagging(r, "sparse", tagging::<SparseMarked>());
    r.add("despawn_all", "despawn_all", |t| {
        let mut w = crowd();
        t.time(|| w.despawn_all::<With<Rot>>());
        pos_digest(&mut w)
    });
}
