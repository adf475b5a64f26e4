//! What a call may do to the order of iteration, and which slots new entities take after `compact`.
//!
//! The model knows nothing of tables, so the order after a call is judged by the order before it.

use super::calls::Call;
use super::compare::{order, sorted};
use super::driver::State;
use super::keys::Name;
use super::model::{Kind, RuntimeId};
use transecs::{Entity, World};

enum Effect {
    /// No row moves, and no table comes or goes.
    Nothing,
    /// Tables may go.
    SameOrder,
    /// One entity may move, and another take its place. A sweep changes nothing else.
    Moves(Entity),
}

/// How the world was laid out before a call.
pub struct Placement {
    effect: Effect,
    order: Vec<Entity>,
    tables: usize,
    fuel: u32,
}

impl State {
    fn effect(&self, call: &Call) -> Option<Effect> {
        let is_maybe = |kind: &Kind| match kind {
            Kind::Anchor | Kind::Disabled => false,
            Kind::Sprite => true,
            _ => self.types.maybe,
        };
        let of_kinds =
            |entity, kinds: &[Kind]| if kinds.iter().all(is_maybe) { Effect::Nothing } else { Effect::Moves(entity) };
        Some(match *call {
            Call::Insert(entity, shape, _) | Call::Remove(entity, shape) => of_kinds(entity, &shape.kinds),
            Call::RemoveById(entity, kind) | Call::Take(entity, kind) => of_kinds(entity, &[kind]),
            Call::SetKey(_, key, _) | Call::RemoveKey(_, key) if self.types.maybe && key.name != Name::Plain => {
                Effect::Nothing
            }
            Call::WriteKey(..) | Call::WriteKeys(..) => Effect::Nothing,
            Call::AddId(entity, RuntimeId::Tag(_))
            | Call::RemoveId(entity, RuntimeId::Tag(_))
            | Call::SetKey(entity, ..)
            | Call::RemoveKey(entity, _)
            | Call::ClearEntity(entity) => Effect::Moves(entity),
            Call::AddId(..) | Call::RemoveId(..) | Call::Write(..) | Call::Reorder { .. } | Call::Sort(..) => {
                Effect::Nothing
            }
            Call::Relate(..) | Call::Unrelate(..) | Call::UnrelateAll(..) => Effect::Nothing,
            Call::Compact => Effect::SameOrder,
            _ => return None,
        })
    }

    /// `None` if the call makes or despawns entities, or reserved ones may come to life in it.
    pub fn placement(&self, world: &World, call: &Call) -> Option<Placement> {
        let (effect, order) = (self.effect(call)?, order(world));
        let is_settled = order.len() == self.model.rows.len() && order.iter().all(|&it| self.model.is_alive(it));
        is_settled.then(|| Placement { effect, order, tables: world.stats().tables(), fuel: self.fuel })
    }

    /// Asserts that the call has had no more than its effect, unless its hooks made calls too.
    pub fn compare_placement(&self, world: &World, before: Placement) {
        if self.fuel != before.fuel {
            return;
        }
        let (mut expected, mut found) = (before.order, order(world));
        match before.effect {
            Effect::Nothing => assert_eq!(world.stats().tables(), before.tables, "the number of tables"),
            Effect::SameOrder => {}
            Effect::Moves(entity) => {
                found.retain(|&other| other != entity);
                if let Some(hole) = expected.iter().position(|&other| other == entity) {
                    let filler = expected.iter().position(|other| Some(other) == found.get(hole)).unwrap_or(hole);
                    expected.swap(hole, filler);
                    expected.remove(filler);
                }
            }
        }
        assert_eq!(found, expected, "the order of iteration");
    }

    /// From a `compact` until the next despawn, new entities take the lowest slots that are free.
    pub fn compare_slots(&self) {
        let Some(old) = &self.model.compacted else { return };
        let was_free = |index: &u32| *index >= self.external && !old.contains(index);
        let new: Vec<u32> = self.model.rows.keys().map(|it| it.index()).filter(was_free).collect();
        let lowest: Vec<u32> = (0..).filter(was_free).take(new.len()).collect();
        assert_eq!(sorted(new), lowest, "the slots that were taken since `compact`");
    }
}
