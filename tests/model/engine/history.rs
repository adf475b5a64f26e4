//! Keeps one snapshot and one save, each with the model of its moment, and goes back to them.

use super::compare::order;
use super::decode::Calls;
use super::driver::{Shared, State};
use super::model::{Change, Model, Stock, Ticks};
#[cfg(feature = "serde")]
use super::saves::Format;
use super::values::Payload;
use transecs::{Commands, Disabled, Entity, Key, Snapshot, World};

/// Where a state is kept.
#[derive(Clone, Copy, Debug)]
pub enum Medium {
    NewSnapshot,
    OldSnapshot,
    /// Going back takes the last save, whatever its format. It loads in two steps if that is not the one named.
    #[cfg(feature = "serde")]
    Save(Format),
}

impl Medium {
    pub const ALL: &[Medium] = &[
        Medium::NewSnapshot,
        Medium::OldSnapshot,
        Medium::OldSnapshot,
        #[cfg(feature = "serde")]
        Medium::Save(Format::Json),
        #[cfg(feature = "serde")]
        Medium::Save(Format::Postcard),
    ];
}

/// What going back brings back. Later handles may be issued again, so the lists of handles go back too.
#[derive(Clone)]
struct Past {
    model: Model,
    issued: Vec<Entity>,
    keys: Vec<(&'static str, Key<Payload>)>,
    order: Vec<Entity>,
}

impl Past {
    fn of(world: &World, state: &State) -> Past {
        let mut model = state.model.clone();
        model.resources.remove(&Stock::Transient);
        Past { model, issued: state.issued.clone(), keys: state.keys.clone(), order: order(world) }
    }

    fn bring_back(self, world: &World, state: &mut State) {
        assert_eq!(order(world), self.order, "the order of iteration");
        let (mut model, clock) = (self.model, state.model.clock + 1);
        model.resources.extend(state.model.resources.get_key_value(&Stock::Transient));
        let values = model.rows.iter().flat_map(|(&entity, row)| row.values.keys().map(move |&kind| (entity, kind)));
        model.ticks = values.map(|value| (value, Ticks { added: clock, changed: clock })).collect();
        (state.model, state.issued, state.keys) =
            (Model { clock, changes: vec![Change::Restart], ..model }, self.issued, self.keys);
    }
}

#[derive(Default)]
pub struct History {
    snapshot: Snapshot,
    /// `None` unless the snapshot is complete.
    taken: Option<Past>,
    #[cfg(feature = "serde")]
    save: Option<(Format, Vec<u8>, Past)>,
    /// While the world is going back: its count of restores before, and where to.
    going: Option<(u64, Past)>,
}

impl History {
    pub fn keep(&mut self, world: &World, state: &Shared, medium: Medium) {
        state.lock().note(format_args!("keep {medium:?}"));
        let past = Past::of(world, &state.lock());
        match medium {
            Medium::NewSnapshot => {
                let old = std::mem::replace(&mut self.snapshot, world.snapshot().unwrap());
                self.taken = Some(past);
                drop(old);
            }
            Medium::OldSnapshot => {
                self.taken = None;
                world.snapshot_into(&mut self.snapshot).unwrap();
                self.taken = Some(past);
            }
            #[cfg(feature = "serde")]
            Medium::Save(format) => {
                let types = state.lock().types;
                self.save = Some((format, format.save(world, &types.registry), past));
            }
        }
    }

    pub fn go_back(&mut self, world: &mut World, state: &Shared, medium: Medium) {
        state.lock().note(format_args!("go back to {medium:?}"));
        match medium {
            Medium::NewSnapshot | Medium::OldSnapshot => {
                self.going = self.taken.clone().map(|past| (world.restores(), past));
                assert_eq!(world.restore(&self.snapshot).is_ok(), self.taken.is_some());
                self.arrive(world, state);
            }
            #[cfg(feature = "serde")]
            Medium::Save(named) => {
                let Some((format, bytes, past)) = self.save.clone() else { return };
                let types = state.lock().types;
                self.going = Some((world.restores(), past));
                let load = if named == format { Format::load } else { Format::load_in_two_steps };
                load(format, world, &types.registry, &bytes).unwrap();
                self.arrive(world, state);
                assert!(format.save(world, &types.registry) == bytes, "the loaded world saves other bytes");
            }
        }
    }

    /// Goes back while commands wait that name a new entity and each living one, and makes calls that may issue those ids.
    pub fn go_back_under_commands(&mut self, world: &mut World, state: &Shared, medium: Medium, calls: Calls) {
        let survivors: Vec<Entity> = match (medium, &self.taken) {
            (Medium::NewSnapshot | Medium::OldSnapshot, Some(past)) => past.model.rows.keys().copied().collect(),
            #[cfg(feature = "serde")]
            (Medium::Save(_), _) if self.save.is_some() => Vec::new(),
            _ => return,
        };
        let (named, mut commands) = (Vec::from_iter(state.lock().model.rows.keys().copied()), Commands::new());
        let (mut spawner,) = world.split((&mut commands,)).unwrap();
        let new = spawner.spawn(Disabled);
        state.lock().admit(new);
        named.iter().for_each(|&entity| spawner.trigger(entity, ()));

        self.go_back(world, state, medium);
        state.run(world, calls, None);
        let lost = named.iter().filter(|&&it| !survivors.contains(&it) || !state.lock().model.is_alive(it)).count();
        assert_eq!(commands.apply(world).unwrap().skipped(), 1 + lost, "the commands from before going back");
    }

    fn arrive(&mut self, world: &World, state: &Shared) {
        if let Some((restores, past)) = self.going.take() {
            assert_eq!(world.restores(), restores + 1);
            past.bring_back(world, &mut state.lock());
        }
    }

    /// After a panic: if the world was going back, it has done so wholly or not at all.
    pub fn expect_all_or_nothing(&mut self, world: &World, state: &mut State) {
        if let Some((restores, past)) = self.going.take() {
            if world.restores() != restores {
                past.bring_back(world, state);
            }
            state.compare(world);
        }
    }

    /// After a panic: a snapshot that was left half filled is refused, and can be filled again.
    pub fn refill(&mut self, world: &mut World, state: &State) {
        if self.taken.is_none() {
            world.restore(&self.snapshot).unwrap_err();
            world.snapshot_into(&mut self.snapshot).unwrap();
            self.taken = Some(Past::of(world, state));
        }
    }

    /// How many of the snapshot's values count their drops.
    pub fn counted_values(&self) -> usize {
        self.taken.as_ref().map_or(0, |past| past.model.counted_values())
    }
}
