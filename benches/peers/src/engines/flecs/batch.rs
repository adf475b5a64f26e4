//! Changing all the matches of a query. There are calls to remove an id from all its holders and to delete them all,
//! and none to add one to many.

use super::*;
use crate::engines::batch::{Tagging, enter_tagging};

fn crowd(storage: Storage) -> World {
    let w = storage.world::<Tag>();
    bodies(&w, LARGE);
    movers(&w, SMALL);
    w
}

fn tagging(crowd: fn() -> World) -> Tagging<World> {
    Tagging {
        crowd,
        insert: |w| {
            let mut bodies = vec![];
            w.new_query::<&Rot>().run(|mut it| {
                while it.next() {
                    bodies.extend_from_slice(it.entities());
                }
            });
            // Last row first, so that no row has to fill a hole.
            bodies.into_iter().rev().for_each(|e| _ = w.entity_from_id(e).add(Tag::id()));
        },
        remove: |w| w.remove_all(Tag::id()),
        tagged: |w| {
            let mut total = 0;
            w.new_query::<&Pos>().each_entity(|e, p| total += u64::from(e.has(Tag::id())) * p.0.digest());
            total
        },
    }
}

/// `remove_all` leaves a `DontFragment` tag where it is, so that goes from one holder at a time.
fn remove_each(w: &mut World) {
    let mut holders = vec![];
    w.query::<()>().with(Tag::id()).build().each_entity(|e, ()| holders.push(e.id()));
    holders.into_iter().rev().for_each(|e| _ = w.entity_from_id(e).remove(Tag::id()));
}

pub fn register(r: &mut Registry) {
    enter_tagging(r, "table", tagging(|| crowd(Storage::Table)));
    enter_tagging(r, "dont_fragment", Tagging { remove: remove_each, ..tagging(|| crowd(Storage::DontFragment)) });
    r.add("despawn_all", "delete_with", |t| {
        let w = crowd(Storage::Table);
        t.time(|| w.delete_entities_with(Rot::id()));
        pos_digest(&w)
    });
}
