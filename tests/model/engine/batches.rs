//! Runs each batch on the world, and the loop that it stands for on the model.
//!
//! The model cannot see where one call of the loop ends and the next begins. So it catches up whenever a hook runs, and
//! when the batch returns. The answers of the single calls are hidden, so the model supplies them.

use super::calls::{Call, Reply};
use super::decode::Calls;
use super::driver::{Shared, State};
use super::hooks::{Event, Hook};
use super::model::{Kind, Row};
use super::readers::Reader;
use super::rules::Refusals;
use super::tables::Shape;
use super::values::user_code;
use std::collections::{BTreeSet, VecDeque};
use transecs::{Entity, ErrorKind, Query, Result, World};

/// The loop that a batch in progress stands for.
pub struct Loop {
    /// The calls that the model has not ended. The first has begun if there are `refusals`.
    calls: VecDeque<Call>,
    refusals: Option<Refusals>,
    /// How many items the batch has yet to take from its iterator, if it has one.
    untaken: Option<usize>,
    failure: Option<ErrorKind>,
}

impl Shared {
    /// Makes a few batches, now and then on a table that is large enough for its columns to be traded.
    pub fn batches(&self, world: &mut World, readers: &mut [Reader], mut calls: Calls) {
        let population = self.lock().model.rows.len();
        let roomy = self.lock().large_batches && population < 40;
        let crowd = calls.below(8) == 0 && roomy;
        if crowd {
            let shape = calls.shape(&self.lock());
            let numbers = self.lock().numbers(130);
            self.call(world, Call::Batch(shape, numbers)).unwrap();
        }
        for _ in 0..if crowd { 3 } else { 1 } {
            self.batch(world, readers, &mut calls);
            world.check().unwrap();
        }
    }

    fn batch(&self, world: &mut World, readers: &mut [Reader], calls: &mut Calls) {
        let (choice, shape) = (calls.below(18), calls.shape(&self.lock()));
        let number = self.lock().numbers(1).start;
        let is_transient = |hook: &Hook| matches!(hook.event, Some(Event::Value(_, Kind::Sprite)));
        match choice {
            // The hooks of a transient component run in the order of the tables, which the model does not know.
            3..14 if self.lock().hooks.iter().any(is_transient) => {}
            0..2 => {
                let items: Vec<_> = self.some(calls).into_iter().zip(self.lock().numbers(4)).collect();
                let each = items.iter().map(|&(entity, number)| Call::Insert(entity, shape, number)).collect();
                self.run_listed(world, each, |world| (shape.insert_batch)(world, &mut self.counted(&items)));
            }
            2 => {
                let entities = self.some(calls);
                let each = entities.iter().map(|&entity| Call::Despawn(entity)).collect();
                self.run_listed(world, each, |world| world.despawn_batch(self.counted(&entities)));
            }
            3..8 => {
                let (mut query, matches) = self.query(world, calls);
                let each = matches.into_iter().map(|entity| Call::Insert(entity, shape, number)).collect();
                self.run_matched(world, each, |world| (shape.insert_all)(&mut query, world, number));
            }
            8..12 => {
                let (mut query, matches) = self.query(world, calls);
                let each = matches.into_iter().map(|entity| Call::Remove(entity, shape)).collect();
                self.run_matched(world, each, |world| (shape.remove_all)(&mut query, world));
            }
            12..14 => {
                let (mut query, matches) = self.query(world, calls);
                let each = matches.into_iter().rev().map(Call::Despawn).collect();
                self.run_matched(world, each, |world| query.despawn_all(world));
            }
            14..16 => {
                let root = calls.entity(&mut self.lock());
                let mut state = self.lock();
                let disabled: &Shape = state.types.shapes.iter().find(|it| it.kinds == [Kind::Disabled]).unwrap();
                // Who lacks `Disabled` by its turn is known only if no hook makes calls.
                let disables = choice == 14 && state.hooks_only_watch();
                let mut tree = state.model.tree(root);
                let is_alive = !tree.is_empty();
                tree.retain(|&entity| !disables || !state.model.row(entity).has(Kind::Disabled));
                drop(state);
                let call = |it| if disables { Call::Insert(it, disabled, 0) } else { Call::Remove(it, disabled) };
                let change =
                    |world: &mut World| if disables { world.disable_tree(root) } else { world.enable_tree(root) };
                assert_eq!(self.run_beside(world, tree.into_iter().map(call).collect(), change).0.is_ok(), is_alive);
            }
            _ => {
                let reader = &mut readers[calls.below(readers.len())];
                let unit: &Shape = self.lock().types.shapes.iter().find(|it| it.kinds == [Kind::Unit]).unwrap();
                let matches = reader.begin_run(&self.lock().model);
                let each = matches.into_iter().map(|entity| Call::Insert(entity, unit, 0)).collect();
                self.run_matched(world, each, |world| reader.insert_units(world));
            }
        }
    }

    /// Up to four entities, which may repeat or be dead.
    fn some(&self, calls: &mut Calls) -> Vec<Entity> {
        (0..calls.below(5)).map(|_| calls.entity(&mut self.lock())).collect()
    }

    /// A query for who has or lacks a few things, and who that is in the model, by ascending slot.
    fn query(&self, world: &mut World, calls: &mut Calls) -> (Query<()>, Vec<Entity>) {
        let (mut state, mut query) = (self.lock(), Query::new());
        let mut rows: Vec<(Entity, Row)> = state.model.rows.clone().into_iter().collect();
        let mut names_disabled = false;
        for _ in 0..calls.below(3) {
            let (kind, wanted, nth) = (calls.kind(&state), calls.below(3) > 0, calls.below(32));
            let named = state.named_ids.iter().nth(nth).copied();
            let id = named.map_or_else(|| (state.types.kind(kind).id)(world).into(), transecs::Id::from);
            query = if wanted { query.with_id(id) } else { query.without_id(id) };
            rows.retain(|(_, row)| named.map_or(row.has(kind), |id| row.has_id(id)) == wanted);
            names_disabled |= named.is_none() && kind == Kind::Disabled;
            state.note(format_args!("narrow to {named:?}, or else {kind:?}, being {wanted}"));
        }
        rows.retain(|(_, row)| names_disabled || !row.has(Kind::Disabled));
        rows.sort_by_key(|it| it.0.index());
        (query, rows.into_iter().map(|it| it.0).collect())
    }

    /// The items, as an iterator that may panic, and that tells the model how far the batch is.
    fn counted<T: Copy>(&self, items: &[T]) -> impl Iterator<Item = T> {
        (0..items.len()).rev().zip(items).map(|(untaken, &item)| {
            user_code();
            self.lock().batch.as_mut().unwrap().untaken = Some(untaken);
            item
        })
    }

    fn run_listed(&self, world: &mut World, each: VecDeque<Call>, batch: impl FnOnce(&mut World) -> Result<()>) {
        let (result, failure) = self.run_beside(world, each, batch);
        assert_eq!(result.err().map(|error| error.kind()), failure, "the first failure");
    }

    fn run_matched(&self, world: &mut World, each: VecDeque<Call>, batch: impl FnOnce(&mut World) -> usize) {
        let count = each.len();
        assert_eq!(self.run_beside(world, each, batch).0, count, "how many matched");
    }

    /// Returns what the batch does, and the first failure of the loop.
    fn run_beside<R>(
        &self,
        world: &mut World,
        calls: VecDeque<Call>,
        batch: impl FnOnce(&mut World) -> R,
    ) -> (R, Option<ErrorKind>) {
        self.lock().note(format_args!("a batch of {}:", calls.len()));
        self.lock().batch = Some(Loop { calls, refusals: None, untaken: None, failure: None });
        let answer = batch(world);
        let mut state = self.lock();
        let mut rest = state.batch.take().unwrap();
        while !rest.calls.is_empty() {
            state.end_first(world, &mut rest);
        }
        (answer, rest.failure)
    }
}

impl State {
    /// If a batch itself runs a hook for this entity, takes the model to the call of the loop that the hook is for.
    pub fn follow_batch(&mut self, world: &World, entity: Entity) {
        let Some(mut batch) = self.batch.take_if(|_| self.frames.len() <= 1) else { return };
        let is_gone = |call: &Call| matches!(*call, Call::Despawn(it) if !world.contains(it));
        loop {
            if batch.untaken.is_none() && batch.refusals.is_none() {
                // `despawn_all` begins with the entities that have neither hooks nor sources.
                batch.calls.make_contiguous().sort_by_cached_key(|call| !self.is_finished_despawn(world, call));
            }
            let first = batch.calls.front().expect("a hook ran for no call of the loop");
            let is_running = match (batch.untaken, first) {
                (Some(untaken), _) => batch.calls.len() == untaken + 1,
                (None, Call::Despawn(_)) => !is_gone(first),
                (None, _) => first.subject() == Some(entity),
            };
            if is_running {
                break;
            }
            self.end_first(world, &mut batch);
        }
        self.begin_first(&mut batch);
        self.batch = Some(batch);
    }

    /// Whether the call is a despawn that has nothing left to do. In a cycle, an entity can be gone while one of its
    /// own dependants is still running hooks. Then it went as a dependant of that one, and its own call comes later.
    fn is_finished_despawn(&self, world: &World, call: &Call) -> bool {
        let &Call::Despawn(entity) = call else { return false };
        let mut doomed = BTreeSet::from([entity]);
        self.model.spread_doom(&mut doomed);
        !doomed.into_iter().any(|entity| world.contains(entity))
    }

    fn begin_first(&mut self, batch: &mut Loop) {
        batch.refusals.get_or_insert_with(|| self.begin(batch.calls[0].clone()));
    }

    fn end_first(&mut self, world: &World, batch: &mut Loop) {
        self.begin_first(batch);
        batch.calls.pop_front();
        let refusals = batch.refusals.take().unwrap();
        let refusal = refusals.certain.first().copied();
        batch.failure = batch.failure.or(refusal);
        self.end(world, refusals, refusal.map_or(Ok(&Reply::Done), Err));
    }
}
