//! One call for many entities.

#[cfg(feature = "stand_ins")]
use super::stand_ins::*;
use super::*;
use crate::engines::batch::{Tagging, enter_tagging};

#[derive(Component, Clone, Default)]
struct Marked;

#[derive(Component, Clone, Default)]
#[component(maybe)]
struct MaybeMarked;

fn crowd() -> World {
    let mut w = populate(LARGE, body).0;
    _ = w.spawn_batch((0..SMALL).map(mover));
    w
}

fn tagging<T: Component + Clone + Default>() -> Tagging<World> {
    Tagging {
        crowd,
        insert: |w| _ = Query::<Entity, With<Rot>>::new().insert_all(w, T::default()),
        remove: |w| _ = Query::<Entity, With<T>>::new().remove_all::<T>(w),
        tagged: |w| w.iter::<(&Pos, &T)>().map(|(p, _)| p.0.digest()).sum(),
    }
}

pub fn register(r: &mut Registry) {
    r.add("iter_many", "iter_many", |t| {
        let ((w, ids), mut q) = (populate(MEDIUM, six), Query::<Six>::new());
        let ids = shuffled(&ids);
        t.repeat(|| q.view(&w).iter_many(ids.iter().copied()).map(six_digest).sum::<u64>());
        0
    });
    enter_tagging(r, "table", tagging::<Marked>());
    enter_tagging(r, "maybe", tagging::<MaybeMarked>());
    r.add("despawn_all", "despawn_all", |t| {
        let mut w = crowd();
        t.time(|| _ = Query::<Entity, With<Rot>>::new().despawn_all(&mut w));
        pos_digest(&w)
    });
}
