//! Makes calls through a command buffer.
//!
//! A call that `Commands` has a method for is queued by it, between two closures that take the model through the call.
//! Its answer is hidden, so the model supplies it, and `apply` must report the sum of those answers. Any other call is
//! made by a closure.

use super::calls::{Call, Reply};
use super::decode::Calls;
use super::driver::{Shared, State};
use super::model::Stock;
use super::rules::Refusals;
use super::types::Store;
use super::values::{Payload, user_code};
use transecs::{Commands, ErrorKind, Result, Spawner, World};

/// What the commands and systems of one operation should report.
#[derive(Default)]
pub struct Tally {
    /// Those of the command that is running.
    refusals: Option<Refusals>,
    skipped: usize,
    pub failure: Option<ErrorKind>,
    /// Whether hooks gave a command a reason to refuse while it ran, so that its answer is not promised.
    unsure: bool,
}

impl Shared {
    /// Queues a few calls, all chosen before the first is made.
    pub fn queue(&self, spawner: &mut Spawner<'_>, mut calls: Calls) {
        for _ in 0..=calls.below(4) {
            let early_id = calls.below(3) > 0;
            let call = calls.first(&mut self.lock(), None);
            // The model has no rule for the root of an instance that was given something before its turn.
            let early_id = early_id && !matches!(call, Call::Instantiate { .. });
            self.queue_call(spawner, call, early_id);
        }
    }

    fn queue_call(&self, spawner: &mut Spawner<'_>, mut call: Call, early_id: bool) {
        let (shared, types) = (self.clone(), self.lock().types);
        let (sender, receiver) = std::sync::mpsc::channel();
        spawner.queue(move |_| receiver.try_iter().for_each(|call| shared.lock().begin_command(call)));
        let shared = self.clone();
        match call {
            Call::Spawn(shape, number) if early_id => {
                let entity = (shape.reserve)(spawner, number);
                self.lock().admit(entity);
                call = Call::Insert(entity, shape, number);
            }
            Call::Spawn(shape, number) => (shape.queue_spawn)(spawner, number),
            Call::SpawnLinked(_, number, linked, target) => (linked.queue)(spawner, number, target),
            Call::Instantiate { template, overrides, number, .. } if early_id => {
                let root = (overrides.reserve_instance)(spawner, template, number);
                self.lock().admit(root);
                call = Call::Instantiate { template, overrides, number, reserved: Some(root) };
            }
            Call::Instantiate { template, overrides, number, .. } => {
                (overrides.queue_instantiate)(spawner, template, number);
            }
            Call::Insert(entity, shape, number) => (shape.queue_insert)(spawner, entity, number),
            Call::Remove(entity, shape) => (shape.queue_remove)(spawner, entity),
            Call::Despawn(entity) => spawner.despawn(entity),
            Call::AddId(entity, id) => spawner.add_id(entity, id),
            Call::RemoveId(entity, id) => spawner.remove_id(entity, id),
            Call::SetKey(entity, key, number) => key.queue_set(spawner, entity, number),
            Call::Relate(source, rel, target, number) => (types.rel(rel).queue_relate)(spawner, source, number, target),
            Call::Unrelate(source, rel, target) => (types.rel(rel).queue_unrelate)(spawner, source, target),
            Call::InsertResource(Stock::Saved, number) => spawner.insert_resource(Store::<0>(Payload::new(number))),
            _ => return spawner.try_queue(move |world| shared.closure(world, call)),
        }
        sender.send(call).unwrap();
        spawner.queue(move |world| {
            shared.lock().end_command(world);
            user_code();
        });
    }

    fn closure(&self, world: &mut World, call: Call) -> Result<()> {
        user_code();
        let result = self.call(world, call);
        result.map(drop).inspect_err(|error| _ = self.lock().tally.failure.get_or_insert(error.kind()))
    }

    pub fn apply_commands(&self, world: &mut World, commands: &mut Commands, mut calls: Calls) {
        self.lock().start_tally("commands");
        let choice = calls.below(8);
        if choice < 3 && self.lock().has_room() {
            let call = calls.instantiate(&mut self.lock());
            self.queue_call(&mut world.split((&mut *commands,)).unwrap().0, call, choice > 0);
        }
        self.queue(&mut world.split((&mut *commands,)).unwrap().0, calls);
        let result = commands.apply(world);
        assert!(commands.is_empty());
        self.lock().tally.expect(result.map(|applied| Some(applied.skipped())));
    }
}

impl Tally {
    /// `result` has how many were skipped, if that is known.
    pub fn expect(&self, result: Result<Option<usize>>) {
        if !self.unsure {
            assert_eq!(result.as_ref().err().map(|error| error.kind()), self.failure, "{result:?}");
            if let Ok(Some(skipped)) = result {
                assert_eq!(skipped, self.skipped, "how many were skipped");
            }
        }
    }
}

impl State {
    pub fn start_tally(&mut self, what: &str) {
        self.note(format_args!("{what}:"));
        self.tally = Tally::default();
    }

    fn begin_command(&mut self, call: Call) {
        let mut named = Vec::from_iter(call.subject());
        match call {
            Call::AddId(_, id) | Call::RemoveId(_, id) => named.extend(id.entities()),
            Call::SetKey(_, key, _) => named.push(key.entity()),
            Call::Relate(_, _, target, _) | Call::Unrelate(_, _, target) | Call::SpawnLinked(.., target) => {
                named.push(target)
            }
            _ => {}
        }
        let refusals = self.begin(call);
        if named.into_iter().all(|entity| self.model.is_alive(entity)) {
            self.tally.failure = self.tally.failure.or(refusals.certain.first().copied());
        } else {
            self.tally.skipped += 1;
        }
        self.tally.refusals = Some(refusals);
    }

    fn end_command(&mut self, world: &World) {
        let refusals = self.tally.refusals.take().expect("the commands ran out of order");
        let (call, mut refusal) = (self.frame().call.clone(), refusals.certain.first().copied());
        if matches!(call, Call::Relate(..)) && self.frame().disturbed && !self.frame().committed {
            refusal = self.refusals(&call).certain.first().copied();
            self.tally.unsure |= refusal.is_some();
        }
        let reply = match call {
            Call::Spawn(..) | Call::SpawnLinked(..) => {
                Reply::Entities([self.frame().spawned.clone(), self.newcomers(world)].concat())
            }
            _ => Reply::Done,
        };
        self.end(world, refusals, refusal.map_or(Ok(&reply), Err));
    }
}
