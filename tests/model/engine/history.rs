//! Keeps one snapshot, two checkpoints and one save, each with the model of its moment, and goes back to them.

use super::compare::order;
use super::decode::Calls;
use super::driver::{Shared, State};
use super::dynamic::Runs;
use super::id_hooks::IdHooks;
use super::keys::AnyKey;
use super::listeners::Backlogs;
use super::model::{Change, Kind, Model, Stock, Ticks};
#[cfg(feature = "serde")]
use super::saves::Format;
use transecs::{Checkpoint, Commands, Disabled, Entity, Snapshot, World};

/// Where a state is kept.
#[derive(Clone, Copy, Debug)]
pub enum Medium {
    NewSnapshot,
    OldSnapshot,
    /// One that is `cloned` is replaced by its clone once it is filled.
    Checkpoint {
        slot: usize,
        cloned: bool,
    },
    /// Going back takes the last save, whatever its format. It loads in two steps if that is not the one named.
    #[cfg(feature = "serde")]
    Save(Format),
}

impl Medium {
    pub const ALL: &[Medium] = &[
        Medium::NewSnapshot,
        Medium::OldSnapshot,
        Medium::OldSnapshot,
        Medium::CHECKPOINTS[0],
        #[cfg(feature = "serde")]
        Medium::Save(Format::Json),
        #[cfg(feature = "serde")]
        Medium::Save(Format::Postcard),
    ];

    pub const CHECKPOINTS: [Medium; 4] = [
        Medium::Checkpoint { slot: 0, cloned: false },
        Medium::Checkpoint { slot: 0, cloned: false },
        Medium::Checkpoint { slot: 1, cloned: false },
        Medium::Checkpoint { slot: 1, cloned: true },
    ];
}

/// How far each reader has got.
#[derive(Clone, Default)]
pub struct Places {
    pub readers: Vec<u64>,
    pub dynamics: Runs,
    pub joins: Vec<u64>,
    pub systems: u64,
    pub listeners: Backlogs,
}

/// What a way of going back brings back besides the contents.
#[derive(Clone)]
enum Way {
    Restore,
    Rewind(Places),
    #[cfg(feature = "serde")]
    Load,
}

/// What going back brings back. Later handles may be issued again, so the lists of handles go back too.
#[derive(Clone)]
struct Past {
    model: Model,
    issued: Vec<Entity>,
    keys: Vec<AnyKey>,
    hooks: IdHooks,
    order: Vec<Entity>,
    way: Way,
}

impl Past {
    fn of(world: &World, state: &State, way: Way) -> Past {
        let model = state.model.without_transients();
        Past {
            model,
            issued: state.issued.clone(),
            keys: state.keys.clone(),
            hooks: state.id_hooks(),
            order: order(world),
            way,
        }
    }

    /// Returns where the readers are, if they go back too.
    fn bring_back(self, world: &World, state: &mut State) -> Option<Places> {
        assert_eq!(order(world), self.order, "the order of iteration");
        let (mut model, clock) = (self.model, state.model.clock + 1);
        model.resources.extend(state.model.resources.get_key_value(&Stock::Transient));
        if matches!(self.way, Way::Restore | Way::Rewind(_)) {
            for (entity, row) in &mut model.rows {
                row.values.extend(state.model.rows.get(entity).and_then(|old| old.values.get_key_value(&Kind::Sprite)));
            }
        }
        let saved = if let Way::Rewind(_) = self.way { &self.hooks[..] } else { &[] };
        state.follow_ids(&model, &self.keys, saved);
        (state.issued, state.keys) = (self.issued, self.keys);
        if let Way::Rewind(places) = self.way {
            state.model = model;
            return Some(places);
        }
        let values = model.rows.iter().flat_map(|(&entity, row)| row.own(entity));
        model.ticks = values.map(|(held, _)| (held, Ticks { added: clock, changed: clock })).collect();
        state.model = Model { clock, changes: vec![Change::Restart], ..model };
        None
    }
}

#[derive(Default)]
struct Slot {
    checkpoint: Checkpoint,
    /// `None` unless the checkpoint is complete.
    taken: Option<Past>,
    /// Whether a panic has come while it was being filled.
    is_torn: bool,
}

impl Slot {
    fn fill(&mut self, world: &mut World, past: Past) {
        (self.taken, self.is_torn) = (None, true);
        world.checkpoint_into(&mut self.checkpoint).unwrap();
        (self.taken, self.is_torn) = (Some(past), false);
    }
}

#[derive(Default)]
pub struct History {
    snapshot: Snapshot,
    /// `None` unless the snapshot is complete.
    taken: Option<Past>,
    slots: [Slot; 2],
    /// Where the readers are, for the next checkpoint. The driver sets it.
    pub places: Places,
    /// Where a rewind has taken them. The driver takes it.
    pub rewound_to: Option<Places>,
    #[cfg(feature = "serde")]
    save: Option<(Format, Vec<u8>, Past)>,
    /// While the world is going back: its count of restores before, and where to.
    going: Option<(u64, Past)>,
}

impl History {
    pub fn keep(&mut self, world: &mut World, state: &Shared, medium: Medium) {
        state.lock().note(format_args!("keep {medium:?}"));
        let past = Past::of(world, &state.lock(), Way::Restore);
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
            Medium::Checkpoint { slot, cloned } => {
                let slot = &mut self.slots[slot];
                slot.fill(world, Past { way: Way::Rewind(self.places.clone()), ..past });
                if cloned {
                    slot.checkpoint = slot.checkpoint.clone();
                }
            }
            #[cfg(feature = "serde")]
            Medium::Save(format) => {
                let types = state.lock().types;
                self.save = Some((format, format.save(world, &types.registry), Past { way: Way::Load, ..past }));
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
            Medium::Checkpoint { slot, .. } => {
                let Slot { checkpoint, taken, .. } = &self.slots[slot];
                self.going = taken.clone().map(|past| (world.restores(), past));
                assert_eq!(world.rewind(checkpoint).is_ok(), taken.is_some());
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
            (Medium::Checkpoint { slot, .. }, _) if let Some(past) = &self.slots[slot].taken => {
                past.model.rows.keys().copied().collect()
            }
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
            self.rewound_to = past.bring_back(world, &mut state.lock());
        }
    }

    /// After a panic: if the world was going back, it has done so wholly or not at all.
    pub fn expect_all_or_nothing(&mut self, world: &World, state: &mut State) {
        self.rewound_to = None;
        if let Some((restores, past)) = self.going.take() {
            if world.restores() != restores {
                past.bring_back(world, state);
            }
            state.compare(world);
        }
    }

    pub fn has_torn_checkpoint(&self) -> bool {
        self.slots.iter().any(|slot| slot.is_torn)
    }

    /// After a panic: a snapshot or a checkpoint that was left half filled is refused, and can be filled again.
    pub fn refill(&mut self, world: &mut World, state: &State) {
        if self.taken.is_none() {
            world.restore(&self.snapshot).unwrap_err();
            world.snapshot_into(&mut self.snapshot).unwrap();
            self.taken = Some(Past::of(world, state, Way::Restore));
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.is_torn) {
            world.rewind(&slot.checkpoint).unwrap_err();
            slot.fill(world, Past::of(world, state, Way::Rewind(self.places.clone())));
        }
    }

    /// How many of the values in the snapshot and the checkpoints count their drops.
    pub fn counted_values(&self) -> usize {
        let checkpoints = self.slots.iter().flat_map(|slot| &slot.taken);
        checkpoints.chain(&self.taken).map(|past| past.model.counted_values(&past.keys)).sum()
    }
}
