//! The types and assertions that the areas share.

pub use crate::common::*;
pub use transecs::*;

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

/// Defines the components of the tests, each with the given option.
macro_rules! components {
    ($($option:ident)?) => {
        pub use crate::support::*;

        /// For a key that is stored like the components.
        pub const OPTIONS: KeyOptions = KeyOptions::new()$(.$option())?;

        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        $(#[component($option)])?
        pub struct A(pub u32);

        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        $(#[component($option)])?
        pub struct B(pub u32);

        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        $(#[component($option)])?
        pub struct C(pub u32);

        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        $(#[component($option)])?
        pub struct Marker;

        #[derive(Component, Clone, Copy, Debug, PartialEq)]
        #[component(tracked $(, $option)?)]
        pub struct Health(pub u32);

        #[derive(Component, Clone, Copy, Debug, PartialEq)]
        #[component(tracked, immutable $(, $option)?)]
        pub struct Cell(pub u32);

        #[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[component(indexed $(, $option)?)]
        pub struct Slot(pub u32);

        #[derive(Component, Debug)]
        $(#[component($option)])?
        pub struct Counted<const N: usize>(pub Token);

        #[derive(Component, Debug)]
        $(#[component($option)])?
        pub struct Holder<T: Send + Sync + 'static>(pub T);
    };
}

/// Always an ordinary component, so inserting or removing it moves the entity.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Plain(pub u32);

/// Always a maybe component.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(maybe)]
pub struct Sometimes(pub u32);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
pub struct Likes(pub u32);

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
#[relation(exclusive)]
pub struct Aims(pub u32);

#[derive(Relation, Clone, Copy, Debug)]
#[relation(acyclic)]
pub struct Needs;

#[derive(Relation, Clone, Copy, Debug)]
#[relation(despawn_sources)]
pub struct DiesWith;

/// Row counts on both sides of the boundaries of presence words and tick blocks.
pub const SIZES: &[u32] = if cfg!(miri) { &[1, 65] } else { &[0, 1, 2, 63, 64, 65, 127, 128, 129, 300] };

/// `full`, or a size that Miri can finish.
pub const fn scaled(full: u32) -> u32 {
    if cfg!(miri) && full > 20 { 20 } else { full }
}

pub fn empties<const N: usize>(world: &mut World) -> [Entity; N] {
    [(); N].map(|()| world.spawn(()))
}

/// A handle that was alive in `world`.
pub fn dead(world: &mut World) -> Entity {
    let entity = world.spawn(());
    world.despawn(entity).unwrap();
    entity
}

pub fn list<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect()
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = list(items);
    items.sort();
    items
}

/// Who matches `F`, by a new query.
pub fn matching<F: QueryFilter>(world: &World) -> Vec<Entity> {
    sorted(Query::<Entity, F>::new().iter(world))
}

/// Gives `entity` the tags that the bits of `number` choose, and so a table that no other number has.
pub fn tag_by_bits(world: &mut World, entity: Entity, tags: &[Entity], number: u32) {
    for (bit, &tag) in tags.iter().enumerate() {
        if number >> bit & 1 == 1 {
            world.add_id(entity, tag).unwrap();
        }
    }
}

/// Asserts that `result` is an error of this kind, whose message has each of `names`.
#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, names: &[&dyn ToString]) {
    let Err(error) = result else { panic!("expected {kind:?}, but the call succeeded") };
    assert_eq!(error.kind(), kind, "{error}");
    for name in names {
        assert!(error.to_string().contains(&name.to_string()), "\"{error}\" does not name {}", name.to_string());
    }
}

/// Asserts that `work` panics with a message that has `name`.
#[track_caller]
pub fn assert_panics<R>(name: &str, work: impl FnOnce() -> R) {
    let message = panic_message(work);
    assert!(message.contains(name), "\"{message}\" does not name {name}");
}

/// What hooks saw, in order.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Debug + Send + 'static> Log<T> {
    pub fn new() -> Self {
        Log(Arc::default())
    }

    /// A function that appends to the log, for a hook to own.
    pub fn writer(&self) -> impl Fn(T) + Clone + Send + Sync + use<T> {
        let entries = self.0.clone();
        move |entry| entries.lock().unwrap().push(entry)
    }

    /// A hook that appends what `entry` makes of its arguments.
    pub fn hook<F>(&self, entry: F) -> impl Fn(&mut World, Entity) + Send + Sync + use<T, F>
    where
        F: Fn(&mut World, Entity) -> T + Send + Sync,
    {
        let write = self.writer();
        move |world, entity| write(entry(world, entity))
    }

    /// A hook that appends `entry`.
    pub fn says(&self, entry: T) -> impl Fn(&mut World, Entity) + Send + Sync + use<T>
    where
        T: Clone + Sync,
    {
        self.hook(move |_, _| entry.clone())
    }

    /// The entries since the last call.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// The entities of one run, in order.
pub fn visited(query: &mut DynamicQuery, world: &mut World) -> Vec<Entity> {
    let mut entities = Vec::new();
    let outcome = query.for_each_chunk(world, |chunk| {
        assert!(!chunk.entities().is_empty());
        entities.extend(chunk.entities());
        Ok(())
    });
    outcome.map(|()| entities).unwrap()
}
