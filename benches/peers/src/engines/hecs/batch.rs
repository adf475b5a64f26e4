//! Changing all the matches of a query. hecs has no call for that, so they are listed and changed one by one.

use super::*;
use crate::engines::batch::{Tagging, enter_tagging};
use hecs::With;

fn crowd() -> World {
    let mut w = populate(LARGE, body).0;
    drop(w.spawn_batch((0..SMALL).map(mover)));
    w
}

/// Last row first, so that no row has to fill a hole.
fn each_holder<T: Component>(w: &mut World, change: impl Fn(&mut World, Entity)) {
    let holders = Vec::from_iter(w.query_mut::<With<Entity, &T>>());
    holders.into_iter().rev().for_each(|e| change(w, e));
}

pub fn register(r: &mut Registry) {
    let tagging = Tagging {
        crowd,
        insert: |w| each_holder::<Rot>(w, |w, e| w.insert_one(e, Tag).unwrap()),
        remove: |w| each_holder::<Tag>(w, |w, e| _ = w.remove_one::<Tag>(e).unwrap()),
        tagged: |w| w.query_mut::<With<&Pos, &Tag>>().into_iter().map(|p| p.0.digest()).sum(),
    };
    enter_tagging(r, "table", tagging);
    r.add("despawn_all", "loop", |t| {
        let mut w = crowd();
        t.time(|| each_holder::<Rot>(&mut w, |w, e| w.despawn(e).unwrap()));
        pos_digest(&w)
    });
}
