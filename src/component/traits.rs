//! `Component` and `Relation`. Both are safe to implement: no choice of their items can break the storage.

use super::cloning::Cloning;
use super::descriptor::{NewIndex, Requirements};
use super::mode::{Mode, ReadWrite};
use crate::base::handle::Entity;

/// A type whose values entities can hold, one each.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Component, Default)]
/// struct Position(f32, f32);
///
/// #[derive(Component)]
/// #[component(maybe, tracked, requires(Position))]
/// struct OnFire(f32);
/// ```
///
/// | Option | Effect |
/// |---|---|
/// | `maybe` | Inserting and removing flip a presence bit instead of moving the entity. |
/// | `transient` | Is [in no snapshot, save or copy](Component::TRANSIENT). Implies `maybe`. Excludes `requires`. |
/// | `tracked` | Keeps change ticks, for [`Added`](crate::Added) and [`Changed`](crate::Changed). |
/// | `immutable` | Changes only by `insert`, so hooks see every change. |
/// | `indexed` | Keeps an index from values to entities, and implies `immutable`. See [`Indexed`](crate::Indexed). |
/// | `requires(A, B)` | Inserting it also inserts the `Default` of whichever of these is missing. |
/// | `entities` | On a field: its handles follow copies and moves. See [`MapEntities`](crate::MapEntities). |
/// | `clone` | Says that a generic type is `Clone`. For other types the derive finds out. |
///
/// By hand it takes one line:
///
/// ```
/// struct Mass(f32);
/// impl transecs::Component for Mass {
///     type Mode = transecs::ReadWrite;
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "a type of your own needs `#[derive(Component)]`; wrap one from another crate in a struct that has it"
)]
pub trait Component: Send + Sync + Sized + 'static {
    /// Whether values can be written in place, and whether writes are tracked.
    type Mode: Mode;

    /// Whether each row has a presence bit. This changes what a program costs, never what it means.
    const MAYBE: bool = false;

    /// Whether snapshots, checkpoints, saves, checksums and copies leave it out. It suits what only this machine has,
    /// such as a sprite: it need not be `Clone`, and having it changes no id and no order.
    ///
    /// Such a component must be `MAYBE`, or it does not compile. It must require nothing, or a world panics when it
    /// first meets it. If another component requires it, copies and loads give that one's holders the default.
    const TRANSIENT: bool = false;

    /// How snapshots and `clone_entity` copy a value.
    const CLONE: Cloning<Self> = Cloning::NONE;

    /// Makes the value of a zero-sized type, for [`World::add_id`](crate::World::add_id).
    const UNIT: Option<fn() -> Self> = None;

    /// Finds the handles in a value, as [`MapEntities`](crate::MapEntities) does. The derive's `entities` sets it.
    const MAP_ENTITIES: Option<fn(&mut Self, &mut dyn FnMut(Entity) -> Entity)> = None;

    /// Set by the derive of an indexed component. It is not part of the API.
    #[doc(hidden)]
    const __INDEX: Option<NewIndex> = None;

    /// Lists the components that must come with this one.
    fn requires(requirements: &mut Requirements) {
        let _ = requirements;
    }
}

/// A kind of link from a source entity to a target entity. Each link holds a value of this type.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Relation)]
/// struct Likes(f32);
///
/// #[derive(Relation)]
/// #[relation(exclusive, acyclic, despawn_sources)]
/// struct CarriedBy;
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "add `#[derive(Relation)]` to `{Self}`"
)]
pub trait Relation: Send + Sync + Sized + 'static {
    /// Whether a source has at most one target, so that a new one replaces the old.
    const EXCLUSIVE: bool = false;

    /// Whether a link that would close a loop is refused.
    const ACYCLIC: bool = false;

    /// Whether despawning a target despawns its sources.
    const DESPAWN_SOURCES: bool = false;

    /// How snapshots and `clone_entity` copy a link's value.
    const CLONE: Cloning<Self> = Cloning::NONE;

    /// Makes the value of a zero-sized type, for [`World::add_id`](crate::World::add_id).
    const UNIT: Option<fn() -> Self> = None;

    /// Finds the handles in a value, as [`MapEntities`](crate::MapEntities) does. The derive's `entities` sets it.
    const MAP_ENTITIES: Option<fn(&mut Self, &mut dyn FnMut(Entity) -> Entity)> = None;
}

/// Hides its entity from every query that does not name `Disabled`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disabled;

impl Component for Disabled {
    type Mode = ReadWrite;
    const CLONE: Cloning<Self> = Cloning::BY_COPY;
    const UNIT: Option<fn() -> Self> = Some(|| Disabled);
}

/// The built-in hierarchy: a link from a child to its one parent. Despawning a parent despawns its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChildOf;

impl Relation for ChildOf {
    const EXCLUSIVE: bool = true;
    const ACYCLIC: bool = true;
    const DESPAWN_SOURCES: bool = true;
    const CLONE: Cloning<Self> = Cloning::BY_COPY;
    const UNIT: Option<fn() -> Self> = Some(|| ChildOf);
}
