//! A second world with a model of its own, which is filled, appended to the first, and filled again.
//!
//! The first hook runs before `append` has said which ids it gave. So the call is rehearsed on clones of both worlds,
//! which must give the same ids and the same order.

use super::arrivals::Mapping;
use super::calls::{Call, Reply};
use super::compare::order;
use super::decode::Calls;
use super::driver::{Shared, State};
use super::handles::NEVER_ALIVE;
use super::hooks::{Event, Moment};
use super::keys::Name;
use super::listeners::{Listeners, Topic};
use super::model::{Row, RuntimeId};
use super::unclonable;
use super::values::{is_fused, unfused};
use transecs::{Entity, EntityMap, World};

pub struct Annex {
    pub world: World,
    pub state: Shared,
    listeners: Listeners,
}

impl Annex {
    /// An empty world, or a clone of the first.
    fn new(first: Option<&World>, of: &Shared, calls: &mut Calls) -> Annex {
        let State { types, options, .. } = *of.lock();
        let mut state = State::new(types, options, calls.below(2) as u32 * 2);
        let mut world = first.map_or_else(|| World::with_external_ids(state.external), |it| it.try_clone().unwrap());
        if let Some(first) = first {
            let of = of.lock();
            (state.model, state.issued, state.external) =
                (of.model.without_transients(), of.issued.clone(), of.external);
            (state.keys, state.all_keys, state.named_ids) = (of.keys.clone(), of.keys.clone(), of.named_ids.clone());
            assert_eq!(order(&world), order(first), "the order of iteration");
        }
        (state.focus, state.large_batches) = (of.lock().focus, false);
        let (kind, rel, mut listeners) = (calls.kind(&state), calls.rel(&state), Listeners::default());
        listeners.toggle(&mut world, types, Topic::Removed(kind));
        listeners.toggle(&mut world, types, Topic::Relinked(rel));
        let state = Shared::new(state);
        if !options.no_hooks && calls.below(2) == 0 {
            // They fail if they run during `append`, since that is no call on this world.
            state.hook(&mut world, Event::Value(Moment::Remove, kind), None);
            state.hook(&mut world, Event::Link(Moment::Remove, rel), None);
        }
        Annex { world, state, listeners }
    }

    /// Makes a few calls. With `crowd`, the first ones spawn enough rows for their columns to be traded.
    pub fn fill(&mut self, calls: &mut Calls, count: usize, crowd: bool) {
        let Annex { world, state, .. } = self;
        if crowd {
            let shape = calls.shape(&state.lock());
            let numbers = state.lock().numbers(134);
            state.call(world, Call::Batch(shape, numbers)).unwrap();
        }
        for _ in 0..count {
            state.run(world, *calls, None);
            calls.below(1);
        }
        // Random calls would seldom get as far as this in a young world.
        let [holder, first, second] = [(); 3].map(|()| calls.entity(&mut state.lock()));
        let rel = calls.rel(&state.lock());
        let (extras, number) = (calls.below(16), state.lock().numbers(1).start);
        if extras & 1 > 0
            && let Ok(Reply::Key(key)) = state.call(world, Call::Define(Name::ALL[calls.below(Name::ALL.len())]))
        {
            if !state.lock().options.no_hooks && extras & 4 > 0 {
                state.hook(world, Event::Id(Moment::Remove, key.entity()), None);
            }
            _ = state.call(world, Call::SetKey(holder, key, number));
        }
        if extras & 2 > 0 && state.lock().key(first).is_none() {
            let id = if extras & 4 > 0 { RuntimeId::Tag(first) } else { RuntimeId::Pair(first, second) };
            _ = state.call(world, Call::AddId(holder, id));
        }
        if extras & 8 > 0 {
            for source in [second, first] {
                _ = state.call(world, Call::Relate(source, rel, holder, number));
            }
        }
    }

    fn compare(&mut self) {
        let mut state = self.state.lock();
        // The way to a panic is run again for each, so it is kept cheap.
        if !is_fused() {
            self.world.check().unwrap();
            state.compare(&self.world);
        }
        state.compare_lost_hooks(&mut self.world);
        self.listeners.expect(&mut state.model);
        self.listeners.compare(&mut self.world, 0);
    }

    /// After a panic: makes the model what the world is.
    pub fn recover(&mut self) {
        self.world.check().unwrap();
        unclonable::strip(&mut self.world);
        self.state.lock().start_again(&self.world);
        self.listeners.catch_up(&mut self.world);
    }
}

impl Shared {
    pub fn append(&self, world: &mut World, annex: &mut Option<Annex>, mut calls: Calls) {
        let (choice, has_room) = (calls.below(16), self.lock().has_room());
        let is_large = self.lock().large_batches;
        let clones = choice < 4 && has_room;
        self.lock().note(format_args!("in the other world, being a new clone: {clones}"));
        if clones || annex.is_none() {
            *annex = None;
            *annex = Some(Annex::new(clones.then_some(world), self, &mut calls));
        }
        let annex = annex.as_mut().unwrap();
        let count = calls.below(if is_large && !clones { 12 } else { 2 });
        annex.fill(&mut calls, count, choice >= 14 && is_large && has_room);
        if clones {
            annex.compare();
        }

        let (rehearsal, expected) = unfused(|| {
            let mut clone = world.try_clone().unwrap();
            let map = clone.append(&mut annex.world.try_clone().unwrap()).unwrap();
            (order(&clone), map)
        });
        let rows = annex.state.lock().appended(&self.lock(), &expected);
        // A hook's calls would expect to be able to clone it.
        let holder = expected.iter().next().filter(|_| self.lock().hooks_only_watch() && choice % 2 == 1);
        holder.inspect(|&(old, _)| unclonable::give(&mut annex.world, old, choice % 4 == 1));
        let fuel = self.lock().fuel;
        let map = self.arrive(world, rows, |world| world.append(&mut annex.world).unwrap());
        assert!(map.iter().eq(expected.iter()), "the clones gave {expected:?}, not {map:?}");
        assert!(self.lock().fuel != fuel || order(world) == rehearsal, "the clones gave another order");
        assert_eq!(unclonable::strip(world), Vec::from_iter(holder.map(|it| it.1)), "who has what is not `Clone`");

        annex.state.lock().model.empty();
        annex.state.lock().forget_hooks_of_dead_ids();
        annex.compare();
    }
}

impl State {
    /// Checks who has become what, and returns the rows that appending this world gives to `first`.
    fn appended(&self, first: &State, map: &EntityMap) -> Vec<(Entity, Row)> {
        let moved: Mapping = map.iter().collect();
        let matched = Name::ALL.map(|name| self.living_key(name).zip(first.living_key(name)));
        let matched: Mapping = matched.into_iter().flatten().collect();
        assert!(map.iter().is_sorted_by_key(|it| it.0.index()) && map.len() == moved.len(), "{map:?}");
        for old in &self.issued {
            let expected = moved.get(old).or(matched.get(old)).copied();
            assert_eq!((map.get(*old), expected.is_some()), (expected, self.model.is_alive(*old)), "what {old} is");
        }
        for key in matched.keys() {
            // A key's entity comes along only if it is more than that.
            let is_bare = self.model.rows[key].without_transients() == Row::default();
            let in_pair = |id: &RuntimeId| matches!(id, RuntimeId::Pair(..)) && id.entities().contains(key);
            assert!(moved.contains_key(key) != is_bare || self.named_ids.iter().any(in_pair), "the key {key}");
        }
        let id = |id| match id {
            RuntimeId::Pair(relation, target) => RuntimeId::Pair(moved[&relation], moved[&target]),
            tag => RuntimeId::Tag(*matched.get(&tag.entities()[0]).unwrap_or_else(|| &moved[&tag.entities()[0]])),
        };
        let handle = |old| map.get(old).filter(|_| self.model.is_alive(old)).unwrap_or(NEVER_ALIVE);
        map.iter().map(|(old, new)| (new, self.model.rows[&old].clone().mapped(&moved, handle, id))).collect()
    }
}
