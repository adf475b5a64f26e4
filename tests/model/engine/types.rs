//! The components, bundles, relations and resources under test.

use super::model::{Kind, Rel};
use super::values::{Nothing, Payload, Plain, user_code};
use std::hash::{Hash, Hasher};
use transecs::*;

/// A component that holds a number, or 0 if it has no room for one.
pub trait Value: Component + Clone {
    const KIND: Kind;
    fn new(number: u32) -> Self;
    fn number(&self) -> u32;
}

type Mapper<T> = Option<fn(&mut T, &mut dyn FnMut(Entity) -> Entity)>;

macro_rules! values {
    ($($name:ident($field:ty), $mode:ty, $new:expr, $number:expr;)*) => {$(
        #[derive(Clone)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name<const MAYBE: bool>($field);

        impl<const MAYBE: bool> Component for $name<MAYBE> {
            type Mode = $mode;
            const MAYBE: bool = MAYBE;
            const CLONE: Cloning<Self> = Cloning::BY_CLONE;
            const MAP_ENTITIES: Mapper<Self> =
                if Kind::$name.is_marked() { Some(|value, map| value.0.map_entities(map)) } else { None };
        }

        impl<const MAYBE: bool> Value for $name<MAYBE> {
            const KIND: Kind = Kind::$name;

            fn new(number: u32) -> Self {
                $name($new(number))
            }

            fn number(&self) -> u32 {
                $number(&self.0)
            }
        }
    )*};
}

values! {
    Small(Payload), ReadWrite, Payload::new, Payload::number;
    Watched(Payload), ReadWriteTracked, Payload::new, Payload::number;
    Wide(Padded), ReadWriteTracked, Padded::new, Padded::number;
    Unit(Nothing), ReadWrite, |_| Nothing::new(), |_| 0;
    Spare(Payload), ReadWrite, Payload::new, Payload::number;
}

impl<const MAYBE: bool> Default for Spare<MAYBE> {
    fn default() -> Self {
        Spare(Payload::default())
    }
}

/// Too large to be copied inline or to lie in a maybe column, which keeps it in a pool. It is aligned beyond what the
/// allocator gives unasked.
#[derive(Clone)]
#[repr(align(32))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Padded(Payload, [u32; 21]);

impl Padded {
    pub fn new(number: u32) -> Padded {
        Padded(Payload::new(number), [number; 21])
    }

    pub fn number(&self) -> u32 {
        assert_eq!(self.1, [self.0.number(); 21]);
        self.0.number()
    }
}

impl MapEntities for Padded {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0.map_entities(map);
        self.1.fill(self.0.number());
    }
}

/// Ordinary in both runs, so that rows with maybe columns move too.
#[derive(Component, Clone)]
#[component(clone, requires(Spare<MAYBE>))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Anchor<const MAYBE: bool>(#[component(entities)] Payload);

impl<const MAYBE: bool> Value for Anchor<MAYBE> {
    const KIND: Kind = Kind::Anchor;

    fn new(number: u32) -> Self {
        Anchor(Payload::new(number))
    }

    fn number(&self) -> u32 {
        self.0.number()
    }
}

/// Transient. It is pooled if it has padding. It is `Clone` for `insert_all`, but the world is not told so.
#[derive(Clone)]
pub struct Sprite<const PADDING: usize>(Payload, [u32; PADDING]);

impl<const PADDING: usize> Component for Sprite<PADDING> {
    type Mode = ReadWrite;
    const MAYBE: bool = true;
    const TRANSIENT: bool = true;
}

impl<const PADDING: usize> Value for Sprite<PADDING> {
    const KIND: Kind = Kind::Sprite;

    fn new(number: u32) -> Self {
        Sprite(Payload::new(number), [number; PADDING])
    }

    fn number(&self) -> u32 {
        assert_eq!(self.1, [self.0.number(); PADDING]);
        self.0.number()
    }
}

impl Value for Disabled {
    const KIND: Kind = Kind::Disabled;

    fn new(_: u32) -> Self {
        Disabled
    }

    fn number(&self) -> u32 {
        0
    }
}

/// Two indexed values are equal if their numbers are, modulo this.
pub const CLASSES: u32 = 3;

/// Defines an indexed component for the ordinary run, and one for the maybe run. Two of the classes hash alike.
macro_rules! indexed {
    ($($name:ident($field:ty) $(+ $copy:ident)?, $kind:ident, [$($option:ident),*], $new:expr, $number:expr;)*) => {$(
        #[derive(Component, Clone $(, $copy)?)]
        #[component(indexed $(, $option)*)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(#[component(entities)] $field);

        impl Value for $name {
            const KIND: Kind = Kind::$kind;

            fn new(number: u32) -> Self {
                $name($new(number))
            }

            fn number(&self) -> u32 {
                $number(&self.0)
            }
        }

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                user_code();
                (self.number() % CLASSES / 2).hash(state);
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                user_code();
                self.number() % CLASSES == other.number() % CLASSES
            }
        }

        impl Eq for $name {}
    )*};
}

indexed! {
    Badge(Payload), Badge, [tracked], Payload::new, Payload::number;
    MaybeBadge(Payload), Badge, [tracked, maybe], Payload::new, Payload::number;
    Cell(Plain) + Copy, Cell, [], Plain, |it: &Plain| it.0;
    MaybeCell(Plain) + Copy, Cell, [maybe], Plain, |it: &Plain| it.0;
}

/// A bundle whose components all get one number.
pub trait Values: Bundle + Clone {
    fn kinds() -> Vec<Kind>;
    fn make(number: u32) -> Self;
}

impl<T: Value> Values for T {
    fn kinds() -> Vec<Kind> {
        vec![T::KIND]
    }

    fn make(number: u32) -> T {
        T::new(number)
    }
}

impl Values for () {
    fn kinds() -> Vec<Kind> {
        Vec::new()
    }

    fn make(_: u32) {}
}

impl<A: Values, B: Values> Values for (A, B) {
    fn kinds() -> Vec<Kind> {
        [A::kinds(), B::kinds()].concat()
    }

    fn make(number: u32) -> (A, B) {
        (A::make(number), B::make(number))
    }
}

/// A relation whose links hold a number, or 0 if they have no room for one.
pub trait Link: Relation {
    const REL: Rel;
    fn new(number: u32) -> Self;
    fn number(&self) -> u32;
}

impl Link for ChildOf {
    const REL: Rel = Rel::ChildOf;

    fn new(_: u32) -> ChildOf {
        ChildOf
    }

    fn number(&self) -> u32 {
        0
    }
}

/// The relation that is `Rel::ALL[N]`.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Numbered<const N: usize>(Payload);

impl<const N: usize> Relation for Numbered<N> {
    const EXCLUSIVE: bool = Rel::ALL[N].is_exclusive();
    const ACYCLIC: bool = Rel::ALL[N].is_acyclic();
    const DESPAWN_SOURCES: bool = Rel::ALL[N].despawns_sources();
    const CLONE: Cloning<Self> = Cloning::BY_CLONE;
    const MAP_ENTITIES: Mapper<Self> =
        if Rel::ALL[N].is_marked() { Some(|link, map| link.0.map_entities(map)) } else { None };
}

impl<const N: usize> Link for Numbered<N> {
    const REL: Rel = Rel::ALL[N];

    fn new(number: u32) -> Self {
        Numbered(Payload::new(number))
    }

    fn number(&self) -> u32 {
        self.0.number()
    }
}

/// The resource that is `Stock::ALL[N]`.
#[derive(Component, Clone)]
#[component(clone, tracked)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Store<const N: usize>(pub Payload);
