//! Takes a world and its model through a script, one operation at a time.
//!
//! The hooks share the state with the driver, so it is never locked while the world may call user code.

use super::Options;
use super::annex::Annex;
use super::batches::Loop;
use super::bursts::Burst;
use super::calls::{Call, Reply};
use super::commands::Tally;
use super::decode::{Calls, Focus, Op, Step};
use super::dynamic::Dynamics;
use super::handles::with_handle;
use super::history::{History, Medium, Places};
use super::hooks::{Event, Firing, Frame, Hook};
use super::joins::Joins;
use super::keys::{AnyKey, Name};
use super::listeners::{Listeners, Topic};
use super::model::{Kind, Model, RuntimeId};
use super::readers::{self, Reader};
use super::systems::Systems;
use super::tables::Types;
use super::unclonable;
use super::values;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use transecs::{Commands, Entity, Query, Result, World};

/// How many calls the hooks of one operation may make.
const FUEL: u32 = 6;

/// The model, and what it takes to follow a world with it.
pub struct State {
    pub types: &'static Types,
    /// How many ids only `spawn_at` gives out.
    pub external: u32,
    pub model: Model,
    /// Every handle that the world has given out.
    pub issued: Vec<Entity>,
    /// Every key, dead ones too.
    pub keys: Vec<AnyKey>,
    /// Those, and the keys that going back has taken away.
    pub all_keys: Vec<AnyKey>,
    /// Every id that an entity could have.
    pub named_ids: BTreeSet<RuntimeId>,
    /// Cached queries with and without the last few of them.
    pub id_queries: VecDeque<(RuntimeId, [Query<Entity>; 2])>,
    pub hooks: Vec<Hook>,
    pub frames: Vec<Frame>,
    /// The removal hooks that have run for what is still there, each with the depth of its call.
    pub warned: BTreeMap<Firing, usize>,
    /// Those of them that a refused `relate` ran, for a link that an outer call may have yet to come to.
    pub called_off: BTreeSet<Firing>,
    /// Who may be despawned by the calls in progress, and who must be.
    pub doomed: BTreeSet<Entity>,
    pub must_die: BTreeSet<Entity>,
    pub batch: Option<Loop>,
    pub tally: Tally,
    pub fuel: u32,
    pub focus: Focus,
    pub large_batches: bool,
    last_number: u32,
    trace: Vec<String>,
    pub options: Options,
}

impl State {
    pub fn new(types: &'static Types, options: Options, external: u32) -> State {
        State {
            types,
            external,
            model: Model::default(),
            issued: Vec::new(),
            keys: Vec::new(),
            all_keys: Vec::new(),
            named_ids: BTreeSet::new(),
            id_queries: VecDeque::new(),
            hooks: Vec::new(),
            frames: Vec::new(),
            warned: BTreeMap::new(),
            called_off: BTreeSet::new(),
            doomed: BTreeSet::new(),
            must_die: BTreeSet::new(),
            batch: None,
            tally: Tally::default(),
            fuel: 0,
            focus: Focus::default(),
            large_batches: !cfg!(miri),
            last_number: 0,
            trace: Vec::new(),
            options,
        }
    }

    /// Numbers that no value has had lately. Their handle is mostly that of an entity which is often chosen, or young.
    pub fn numbers(&mut self, count: u32) -> Range<u32> {
        self.last_number += count;
        let (first, rows) = ((self.last_number - count) % 0x8000 + 1, &self.model.rows);
        let nth = first as usize / 4;
        let handle = match first % 4 {
            0 => self.issued.iter().rev().nth(nth % 4),
            _ => rows.keys().nth(nth % rows.len().clamp(1, 5)),
        };
        let start = handle.map_or(first, |&handle| with_handle(first, handle));
        start..start + count
    }

    /// Whether a group of entities may come. Each value makes every later comparison, and every run to a panic, longer.
    pub fn has_room(&self) -> bool {
        self.model.rows.len() < if self.large_batches { 40 } else { 8 }
    }

    pub fn key(&self, entity: Entity) -> Option<AnyKey> {
        self.keys.iter().copied().find(|key| key.entity() == entity)
    }

    /// The entity of the key that has this name now.
    pub fn living_key(&self, name: Name) -> Option<Entity> {
        self.keys.iter().filter(|it| it.name == name).map(|it| it.entity()).find(|&it| self.model.is_alive(it))
    }

    pub fn add_key(&mut self, key: AnyKey) {
        self.keys.push(key);
        self.all_keys.push(key);
        self.name_id(RuntimeId::Tag(key.entity()));
    }

    pub fn counted_values(&self) -> usize {
        self.model.counted_values(&self.keys)
    }

    pub fn name_id(&mut self, id: RuntimeId) {
        if self.named_ids.insert(id) {
            self.id_queries.push_front((id, [Query::new().with_id(id), Query::new().without_id(id)]));
            self.id_queries.truncate(6);
        }
    }

    /// After a panic: forgets the calls in progress, and makes the model what the world is.
    pub fn start_again(&mut self, world: &World) {
        (self.frames, self.batch, self.warned, self.called_off, self.doomed, self.must_die) = Default::default();
        self.adopt_keys(world);
        let unseen = Vec::from_iter(self.newcomers(world).into_iter().filter(|it| !self.issued.contains(it)));
        // Copies may have pairs that lead to each other.
        for id in self.named_ids.clone() {
            let RuntimeId::Pair(relation, _) = id else { continue };
            unseen.iter().for_each(|&target| self.name_id(RuntimeId::Pair(relation, target)));
        }
        self.issued.extend(unseen);
        self.model = Model { rows: self.observe(world), resources: self.observe_resources(world), ..Model::default() };
        self.forget_hooks_of_dead_ids();
        self.compare_indexes(world);
    }

    /// Adds a line to the trace.
    pub fn note(&mut self, line: std::fmt::Arguments<'_>) {
        let line = "  ".repeat(self.frames.len()) + &line.to_string();
        if self.options.print {
            println!("{line}");
        }
        self.trace.push(line);
    }
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<State>>);

impl Shared {
    pub fn new(state: State) -> Shared {
        Shared(Arc::new(Mutex::new(state)))
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn call(&self, world: &mut World, call: Call) -> Result<Reply> {
        let types = self.lock().types;
        let refusals = self.lock().begin(call.clone());
        let placement = self.lock().placement(world, &call);
        let result = call.perform(world, types);
        self.lock().end(world, refusals, result.as_ref().map_err(|error| error.kind()));
        if let Some(before) = placement {
            self.lock().compare_placement(world, before);
        }
        result
    }

    pub fn run(&self, world: &mut World, calls: Calls, at_hand: Option<[Entity; 2]>) {
        let call = calls.first(&mut self.lock(), at_hand);
        let reserves = matches!(call, Call::Reserve);
        let lost_key = if let Call::Despawn(entity) = call { self.lock().key(entity) } else { None };
        if let (Ok(Reply::Entities(reserved)), true) = (self.call(world, call), reserves) {
            let next = calls.after_reserve(&mut self.lock(), &reserved);
            _ = self.call(world, next);
        }
        if let (Some(key), Some([holder, _])) = (lost_key, at_hand) {
            self.replace_key(world, key, holder);
        }
    }

    pub fn hook(&self, world: &mut World, event: Event, calls: Option<Calls>) {
        let (shared, mut state) = (self.clone(), self.lock());
        let number = state.hooks.len();
        state.note(format_args!("register hook {number}: {event:?}"));
        let callback = move |world: &mut World, entity, target: Option<Entity>| {
            values::user_code();
            let calls = shared.lock().enter_hook(world, number, entity, target);
            if let Some(calls) = calls {
                let other = target.or(shared.lock().hooks[number].tag());
                shared.run(world, calls, Some([entity, other.unwrap_or(entity)]));
                values::user_code();
            }
        };
        let id = state.types.hook(world, event, Box::new(callback));
        assert_eq!(id.is_err(), matches!(event, Event::Id(_, tag) if !state.model.is_alive(tag)), "{id:?}");
        state.hooks.extend(id.map(|id| Hook { id, event: Some(event), is_unhooked: false, calls }));
    }
}

pub struct Driver {
    world: World,
    state: Shared,
    readers: Vec<Reader>,
    dynamics: Dynamics,
    joins: Joins,
    listeners: Listeners,
    history: History,
    commands: Commands,
    systems: Systems,
    annex: Option<Annex>,
    /// Values that a panic left neither stored nor dropped, which is allowed.
    leaked: usize,
}

impl Driver {
    pub fn new(maybe: bool, options: Options, script: &[Op]) -> Driver {
        if options.print {
            println!("--- a new world, maybe: {maybe}");
        }
        let external = Op::external_ids(script);
        let readers = if maybe { readers::all::<true>() } else { readers::all::<false>() };
        let state = Shared::new(State::new(Types::get(maybe), options, external));
        let systems = if maybe { Systems::new::<true>(&state) } else { Systems::new::<false>(&state) };
        let joins = if maybe { Joins::new::<true>() } else { Joins::new::<false>() };
        let world = if external == 0 { World::new() } else { World::with_external_ids(external) };
        let (dynamics, listeners, history, commands, annex) = Default::default();
        Driver { world, state, readers, dynamics, joins, listeners, history, commands, systems, annex, leaked: 0 }
    }

    /// Keeps every batch to a few entities, and skips the bursts.
    pub fn shrink_batches(&mut self) {
        self.state.lock().large_batches = false;
    }

    /// Makes every reader rewind with the world, and returns where they are. None does before the first checkpoint.
    fn join_rewinds(&mut self) -> Places {
        let world = &mut self.world;
        Places {
            readers: self.readers.iter_mut().map(|reader| reader.join_rewinds(world)).collect(),
            dynamics: self.dynamics.join_rewinds(world),
            joins: self.joins.join_rewinds(world),
            systems: self.systems.join_rewinds(world),
            listeners: self.listeners.join_rewinds(world),
        }
    }

    pub fn step(&mut self, op: Op) {
        let step = op.step(self.state.lock().focus);
        if let Step::Keep(Medium::Checkpoint { .. }, _) | Step::Burst(Burst::Tables(Medium::Checkpoint { .. }), _) =
            step
        {
            self.history.places = self.join_rewinds();
        }
        let Driver { world, state, readers, dynamics, joins, listeners, history, commands, systems, annex, .. } = self;
        state.lock().fuel = FUEL;
        let types = state.lock().types;
        match step {
            Step::Focus(focus, listens) => {
                state.lock().focus = focus;
                let topics = match focus {
                    Focus::Values(kinds) if listens => kinds.map(Topic::Removed),
                    Focus::Links(rel, kind) if listens => [Topic::Removed(kind), Topic::Relinked(rel)],
                    _ => return,
                };
                topics.into_iter().for_each(|topic| listeners.toggle(world, types, topic));
            }
            Step::Listen(kind, rel) => {
                listeners.toggle(world, types, Topic::Removed(kind));
                listeners.toggle(world, types, Topic::Relinked(rel));
            }
            Step::Calls(calls) => state.run(world, calls, None),
            Step::Burst(..) if !state.lock().large_batches => {}
            Step::Burst(burst, calls) => state.burst(world, history, burst, calls),
            Step::Hook(..) | Step::HookId(..) if state.lock().options.no_hooks => {}
            Step::Hook(event, calls) => state.hook(world, event, calls),
            Step::HookId(moment, calls) => state.hook_id(world, moment, calls),
            Step::Dynamic(calls) => dynamics.run(world, state, calls),
            Step::Unhook(nth) => {
                let mut state = state.lock();
                if let Some(nth) = nth.checked_rem(state.hooks.len()) {
                    state.note(format_args!("unhook {nth}"));
                    let hook = &mut state.hooks[nth];
                    hook.is_unhooked |= hook.event.is_some();
                    assert_eq!(world.unhook(hook.id), hook.event.take().is_some());
                }
            }
            Step::Keep(medium, and_go_back) => {
                history.keep(world, state, medium);
                if and_go_back {
                    history.go_back(world, state, medium);
                }
            }
            Step::GoBack(medium, None) => history.go_back(world, state, medium),
            Step::GoBack(medium, Some(calls)) => history.go_back_under_commands(world, state, medium, calls),
            Step::Batches(calls) => state.batches(world, readers, calls),
            Step::Commands(calls) => state.apply_commands(world, commands, calls),
            Step::RunOnce(calls) => state.run_once(world, calls),
            Step::Schedule(calls) => systems.run(world, state, calls),
            Step::Append(_) if !state.lock().large_batches && !state.lock().has_room() => {}
            Step::Append(calls) => state.append(world, annex, calls),
            #[cfg(feature = "serde")]
            Step::Scene(calls) => state.scene(world, annex.as_mut(), calls),
            Step::RefuseToClone(calls) => state.refuse_to_clone(world, calls),
            Step::Read { reader, path, writes } => {
                let (which_joins, reader) = (reader / readers.len(), reader % readers.len());
                let number = writes.then(|| state.lock().numbers(1).start);
                state.lock().note(format_args!("reader {reader}, path {path}, writing {number:?}"));
                let mut model = state.lock().model.clone();
                joins.run(world, &model, which_joins, path);
                readers[reader].run(world, &mut model, path, number);
                state.lock().model = model;
            }
        }
        if let Some(places) = history.rewound_to.take() {
            readers.iter_mut().zip(places.readers).for_each(|(reader, seen)| reader.rewind(seen));
            dynamics.rewind(&places.dynamics);
            joins.rewind(places.joins);
            systems.rewind(places.systems);
            listeners.rewind(places.listeners);
        }
        listeners.expect(&mut state.lock().model);
    }

    /// Asserts that the world is valid, and holds just what the model does.
    pub fn compare(&mut self) {
        let mut state = self.state.lock();
        self.world.check().unwrap();
        state.compare(&self.world);
        state.compare_lost_hooks(&mut self.world);
        self.listeners.compare(&mut self.world, state.model.clock as usize % 6);
        assert_eq!(values::living(), self.counted_values(&state) + self.leaked, "values not dropped");
    }

    fn counted_values(&self, state: &State) -> usize {
        let annex = self.annex.as_ref().map_or(0, |annex| annex.state.lock().counted_values());
        state.counted_values() + self.history.counted_values() + annex
    }

    /// After a panic, which may have left an operation half done: makes the model what the world is.
    pub fn recover(&mut self) {
        self.world.check().unwrap();
        self.state.lock().expect_whole_group(&self.world);
        self.annex.iter_mut().for_each(Annex::recover);
        assert!(self.commands.is_empty(), "a panicking command drops the rest");
        // This brings to life what was reserved.
        self.commands.apply(&mut self.world).unwrap();

        let mut state = self.state.lock();
        state.note(format_args!("panicked"));
        self.history.expect_all_or_nothing(&self.world, &mut state);
        unclonable::strip(&mut self.world);
        state.start_again(&self.world);
        if state.model.rows.values().any(|row| row.has(Kind::Disabled)) {
            // The model no longer knows what is from before an entity was disabled. After a restore, nothing is.
            self.world.restore(&self.world.snapshot().unwrap()).unwrap();
        }
        self.readers.iter_mut().for_each(|reader| reader.catch_up(&mut self.world));
        self.dynamics.catch_up(&mut self.world);
        self.joins.catch_up(&self.world, &state.model);
        self.listeners.catch_up(&mut self.world);
        drop(state);
        self.systems.catch_up(&mut self.world);
        if self.history.has_torn_checkpoint() {
            self.history.places = self.join_rewinds();
        }
        let state = self.state.lock();
        self.history.refill(&mut self.world, &state);
        self.leaked = values::living().checked_sub(self.counted_values(&state)).expect("a stored value was dropped");
    }

    /// Drops the world, and returns a line for every call, answer and hook.
    pub fn finish(mut self) -> Vec<String> {
        drop(std::mem::take(&mut self.world));
        let trace = std::mem::take(&mut self.state.lock().trace);
        // Before the return, since a panic in a parameter's drop leaks the value that is being returned.
        drop(self);
        trace
    }
}
