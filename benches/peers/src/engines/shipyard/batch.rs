//! Changing all the matches of a query. A tag has a storage of its own, which one call empties.

use super::*;
use crate::engines::batch::{Tagging, enter_tagging};
use shipyard::sparse_set::SparseSet;

fn crowd() -> World {
    let mut w = populate(LARGE, body).0;
    w.bulk_add_entity((0..SMALL).map(mover));
    w
}

pub fn register(r: &mut Registry) {
    let tagging = Tagging {
        crowd,
        insert: |w| {
            let (bodies, mut tags) = w.borrow::<(View<Rot>, ViewMut<Tag>)>().unwrap();
            bodies.iter().ids().for_each(|e| tags.add_component_unchecked(e, Tag));
        },
        remove: |w| w.borrow::<ViewMut<Tag>>().unwrap().clear(),
        tagged: |w| (&view::<Pos>(w), &view::<Tag>(w)).iter().map(|(p, _)| p.0.digest()).sum(),
    };
    enter_tagging(r, "view", tagging);
    r.add("despawn_all", "delete_any", |t| {
        let mut w = crowd();
        t.time(|| w.delete_any::<SparseSet<Rot>>());
        pos_digest(&w)
    });
}
