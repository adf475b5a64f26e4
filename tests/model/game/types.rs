//! The game's components, relations, resources and messages: one for each way of storing and copying a value.

use crate::common::{Token, planned_panic, survives};
use std::cell::Cell;
use transecs::*;

/// A component or a link that holds a number, or 0 if it has no room for one.
pub trait Number: Send + Sync + 'static {
    fn new(number: u32) -> Self;
    fn get(&self) -> u32;
}

pub trait Value: Number + Component + Clone {}

impl<T: Number + Component + Clone> Value for T {}

/// The bits of a number that only a write through `bypass` alters alone.
pub const HIDDEN: u32 = 0xffff_0000;

/// Gives a value another number, which depends on the one that it had.
pub fn stir<T: Number>(value: &mut T, by: u32) {
    *value = T::new(value.get().wrapping_mul(3).wrapping_add(by));
}

macro_rules! numbers {
    ($($(#[$attribute:meta])* $name:ident($field:ty), $new:expr, $get:expr;)*) => {$(
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        $(#[$attribute])*
        pub struct $name($field);

        impl Number for $name {
            fn new(number: u32) -> $name {
                $name($new(number))
            }

            fn get(&self) -> u32 {
                $get(&self.0)
            }
        }
    )*};
}

thread_local!(static FUSE: Cell<Option<usize>> = const { Cell::new(None) });

/// Whether `work` ends although the clone of a `Fused` panics once so many have returned.
pub fn survives_after(clones: usize, work: impl FnOnce()) -> bool {
    FUSE.set(Some(clones));
    let survived = survives(work);
    FUSE.set(None);
    survived
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Fused<T>(pub T);

impl<T: Clone> Clone for Fused<T> {
    fn clone(&self) -> Self {
        if FUSE.replace(FUSE.get().and_then(|clones| clones.checked_sub(1))) == Some(0) {
            planned_panic();
        }
        Fused(self.0.clone())
    }
}

fn digits(number: u32) -> String {
    number.to_string()
}

fn parse(digits: &str) -> u32 {
    digits.parse().unwrap()
}

numbers! {
    #[derive(Component, Clone, Copy, Default)]
    Position(u32), u32::from, Clone::clone;
    #[derive(Component, Clone, Copy)]
    #[component(tracked)]
    Health(u32), u32::from, Clone::clone;
    /// Neither `Copy` nor dropped.
    #[derive(Component, Clone)]
    Plan(Fused<u32>), Fused, |it: &Fused<u32>| it.0;
    #[derive(Component, Clone)]
    #[component(tracked)]
    Name(Fused<String>), |number| Fused(digits(number)), |it: &Fused<String>| parse(&it.0);
    #[derive(Component, Clone, Copy)]
    #[component(maybe)]
    Burn(u32), u32::from, Clone::clone;
    #[derive(Component, Clone)]
    #[component(maybe, tracked)]
    Chill(Fused<u32>), Fused, |it: &Fused<u32>| it.0;
    /// Pooled, and dropped.
    #[derive(Component, Clone)]
    #[component(maybe)]
    Cargo((String, [u64; 8])), |number| (digits(number), [0; 8]), |it: &(String, _)| parse(&it.0);
    /// Pooled, and `Copy`.
    #[derive(Component, Clone, Copy)]
    #[component(maybe, tracked)]
    Route([u64; 9]), |number| [u64::from(number); 9], |it: &[u64; 9]| it[8] as u32;
    #[derive(Component, Clone, Copy)]
    #[component(tracked)]
    Flag(()), |_| (), |_| 0;
    #[derive(Component, Clone, Copy)]
    #[component(maybe)]
    Stun(()), |_| (), |_| 0;
    #[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
    #[component(indexed, tracked)]
    Team(u32), |number| number % CLASSES, Clone::clone;
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(indexed, maybe)]
    Zone(String), |number| digits(number % CLASSES), parse;

    #[derive(Relation, Clone, Copy)]
    Likes(u32), u32::from, Clone::clone;
    #[derive(Relation, Clone)]
    #[relation(exclusive, acyclic, despawn_sources)]
    CarriedBy(String), digits, parse;

    #[derive(Component, Clone, Copy)]
    #[component(tracked)]
    Score(u32), u32::from, Clone::clone;
    #[derive(Component, Clone)]
    Weather(String), digits, parse;
    /// No world meets it before an action does, which may be in a future that is thrown away.
    #[derive(Component, Clone)]
    #[component(tracked)]
    Novelty(u32), u32::from, Clone::clone;
    /// So it is with this.
    #[derive(Relation, Clone)]
    Envies(u32), u32::from, Clone::clone;
}

/// How many different values an indexed component has.
pub const CLASSES: u32 = 3;

impl Number for ChildOf {
    fn new(_: u32) -> ChildOf {
        ChildOf
    }

    fn get(&self) -> u32 {
        0
    }
}

impl Number for Disabled {
    fn new(_: u32) -> Disabled {
        Disabled
    }

    fn get(&self) -> u32 {
        0
    }
}

#[derive(Component, Clone)]
#[component(requires(Position))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Aim(#[component(entities)] pub Entity);

/// Marks the rows of a table that is longer than a block of ticks.
#[derive(Component, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Crowd;

/// Marks the rows of a table that actions leave alone.
#[derive(Component, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Statue;

/// What the game's logic remembers. Any of the entities may be dead.
#[derive(Component, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Book {
    pub tags: [Entity; 3],
    pub relations: [Entity; 2],
    pub template: Entity,
    /// Whether the hooks that come and go are registered.
    pub hooked: bool,
    /// Whether the system that is added late runs.
    pub extended: bool,
}

/// The observers of single entities. Saves skip it.
#[derive(Component, Clone, Default)]
pub struct Watchers(pub Vec<HookId>);

/// The names of the keys, whose values are numbers in digits.
pub const KEYS: [&str; 2] = ["mana", "gold"];

/// A kept message.
#[derive(Clone)]
pub struct Hit(pub u32);

/// A kept message with a short backlog, and with readers that start late.
#[derive(Clone)]
pub struct Ping(pub Fused<String>);

/// The same, but all its readers start late.
#[derive(Clone)]
pub struct Echo(pub u32);

/// A message that is not kept. One is sent with each `Hit`.
pub struct Noise(pub u32);

/// An event for entities' observers, and for a global one that stays.
pub struct Poke(pub u32);

/// An event for a global observer that comes and goes.
pub struct Shout(pub u32);

/// A transient component that is not `Clone`.
pub struct Sprite(pub u32, pub Token);

impl Component for Sprite {
    type Mode = ReadWrite;
    const MAYBE: bool = true;
    const TRANSIENT: bool = true;
}

/// A transient component that is pooled and tracked.
pub struct Mesh(pub [u32; 20], pub Token);

impl Component for Mesh {
    type Mode = ReadWriteTracked;
    const MAYBE: bool = true;
    const TRANSIENT: bool = true;
}

#[cfg(feature = "serde")]
pub fn registry() -> &'static Registry {
    static REGISTRY: std::sync::LazyLock<Registry> = std::sync::LazyLock::new(|| {
        let mut registry = KEYS.into_iter().fold(Registry::new(), Registry::keyed::<String>).skip::<Watchers>();
        macro_rules! name {
            ($method:ident: $($name:ident)*) => { $(registry = registry.$method::<$name>(stringify!($name));)* };
        }
        name!(component: Position Health Plan Name Burn Chill Cargo Route Flag Stun Team Zone);
        name!(component: Score Weather Novelty Aim Crowd Statue Book);
        name!(relation: Likes CarriedBy Envies);
        super::scripts::register(registry)
    });
    &REGISTRY
}
