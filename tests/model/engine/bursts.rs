//! Runs of calls that take a world past the sizes at which the store changes its ways. Single calls would seldom get
//! there, and the operations that follow a burst find the world in that state.

use super::calls::{Call, Reply};
use super::compare::order;
use super::decode::Calls;
use super::driver::Shared;
use super::history::{History, Medium};
use super::model::{Rel, RuntimeId};
use transecs::{Entity, World};

#[derive(Clone, Copy, Debug)]
pub enum Burst {
    /// Gives one entity more maybe columns than a row's mask has bits.
    Columns,
    /// Gives one entity more sources, or more targets, than a short list holds.
    Sources(Rel),
    Targets(Rel),
    /// Frees slots in no order, the last among them, and compacts.
    Slots,
    /// Leaves empty tables behind until they are swept, and then goes back and does so again.
    Tables(Medium),
}

impl Shared {
    pub fn burst(&self, world: &mut World, history: &mut History, burst: Burst, mut calls: Calls) {
        self.lock().note(format_args!("a burst of {burst:?}"));
        match burst {
            Burst::Columns => self.widen(world, calls),
            Burst::Sources(rel) => self.fan(world, rel, calls, |hub, other| [other, hub]),
            Burst::Targets(rel) => self.fan(world, rel, calls, |hub, other| [hub, other]),
            Burst::Slots => self.free_slots(world, calls),
            Burst::Tables(medium) => self.sweep_twice(world, history, medium, calls.below(4) > 0),
        }
    }

    /// New entities that hold nothing, and so run no hooks.
    fn empties(&self, world: &mut World, count: usize) -> Vec<Entity> {
        let shape = self.lock().types.shapes.iter().find(|shape| shape.kinds.is_empty()).unwrap();
        let numbers = self.lock().numbers(count as u32);
        let Ok(Reply::Entities(entities)) = self.call(world, Call::Batch(shape, numbers)) else { unreachable!() };
        entities
    }

    /// One of the entities that most operations choose. There is at least one.
    fn favourite(&self, calls: &mut Calls) -> Entity {
        let first: Vec<Entity> = self.lock().model.rows.keys().copied().take(5).collect();
        first[calls.below(first.len())]
    }

    /// A link from an entity to itself takes both columns of its relation.
    fn widen(&self, world: &mut World, mut calls: Calls) {
        let relations = self.empties(world, 17);
        let entity = self.favourite(&mut calls);
        for relation in relations {
            _ = self.call(world, Call::AddId(entity, RuntimeId::Pair(relation, entity)));
        }
    }

    /// `ends` makes a source and a target of the hub and another entity.
    fn fan(&self, world: &mut World, rel: Rel, mut calls: Calls, ends: fn(Entity, Entity) -> [Entity; 2]) {
        let others = self.empties(world, 33 + calls.below(16));
        let hub = self.favourite(&mut calls);
        let relate = |[source, target]: [Entity; 2]| Call::Relate(source, rel, target, self.lock().numbers(1).start);
        others.iter().for_each(|&other| _ = self.call(world, relate(ends(hub, other))));
        for turn in 0..calls.below(48) {
            let [source, target] = ends(hub, others[(calls.below(256) + 7 * turn) % others.len()]);
            let call = match calls.below(4) {
                0 => relate([source, target]),
                1 => Call::Reorder { source, rel, target, index: calls.below(others.len()) },
                _ => Call::Unrelate(source, rel, target),
            };
            _ = self.call(world, call);
            self.lock().compare_lookups(world, hub);
        }
    }

    fn free_slots(&self, world: &mut World, mut calls: Calls) {
        let mut entities = self.empties(world, 8);
        let last = entities.pop().unwrap();
        _ = self.call(world, Call::Despawn(last));
        for _ in 0..5 {
            _ = self.call(world, Call::Despawn(entities.swap_remove(calls.below(entities.len()))));
        }
        self.call(world, Call::Compact).unwrap();
        self.empties(world, calls.below(8));
    }

    /// The world that went back must sweep at the same move. With `stop_short`, it leaves that to the next operation
    /// that makes a table.
    fn sweep_twice(&self, world: &mut World, history: &mut History, medium: Medium, stop_short: bool) {
        let entities = self.empties(world, 25);
        let (&walker, tags) = entities.split_last().unwrap();
        history.keep(world, self, medium);
        let first = walk(world, walker, tags, usize::MAX);
        history.go_back(world, self, medium);
        let moves = first.len() - usize::from(stop_short);
        assert_eq!(walk(world, walker, tags, moves), first[..moves], "the number of tables after each move");
    }
}

/// Takes the last entity without components through ever new sets of tags, until a sweep or for so many moves, and then
/// back to its place. Returns the number of tables after each move.
fn walk(world: &mut World, walker: Entity, tags: &[Entity], moves: usize) -> Vec<usize> {
    let (before, mut counts) = (order(world), vec![world.stats().tables()]);
    let gray_code = (1..4096_u32).map(|step| tags[step.trailing_zeros() as usize]);
    let mut toggles = tags.iter().copied().chain(gray_code);
    // The first move may only carry out the sweep that an earlier walk has left.
    while counts.len() <= moves && (counts.len() < 3 || counts[counts.len() - 2..].is_sorted()) {
        let tag = toggles.next().expect("the empty tables are never swept");
        if world.has_id(walker, tag) { world.remove_id(walker, tag) } else { world.add_id(walker, tag) }.unwrap();
        counts.push(world.stats().tables());
    }
    world.clear_entity(walker).unwrap();
    assert_eq!(order(world), before, "the order of iteration");
    counts.split_off(1)
}
