//! The `Component` and `Relation` traits, and the built-in `Disabled` and `ChildOf`.
//!
//! Both traits are safe to implement: no value of their items can make the storage unsound.

use super::cloning::Cloning;
use super::descriptor::{NewIndex, Requirements};
use super::mode::{Mode, ReadWrite};
use crate::base::handle::Entity;

/// Data that an entity can hold. An entity has at most one value of each component type.
///
/// Derive it, and choose any options with `#[component(..)]`:
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Component, Default)]
/// struct Position(f32, f32);
///
/// #[derive(Component)]
/// #[component(maybe, tracked, requires(Position))]
/// struct OnFire(f32);
///
/// let mut world = World::new();
/// let barn = world.spawn(OnFire(0.5));
/// assert_eq!(world.get::<OnFire>(barn)?.0, 0.5);
/// assert!(world.has::<Position>(barn));
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// | Option | Effect |
/// |---|---|
/// | `maybe` | Inserting or removing it flips a presence bit, instead of moving the entity to another table. |
/// | `transient` | [Snapshots, saves and copies leave it out](Component::TRANSIENT). Implies `maybe`, and cannot be combined with `requires`. |
/// | `tracked` | Records when each value was added and changed, for [`Added`](crate::Added) and [`Changed`](crate::Changed). |
/// | `immutable` | A value can be changed only by `insert`, so hooks see every change. |
/// | `indexed` | Lets you find entities by their value. Implies `immutable`. See [`Indexed`](crate::Indexed). |
/// | `requires(A, B)` | Inserting it also inserts the `Default` of each of these that the entity lacks. |
/// | `entities` | Marks a field that holds entity handles, so that copies and moves update them. See [`MapEntities`](crate::MapEntities). |
/// | `clone` | Declares that a generic type is `Clone`. For other types, the derive detects that. |
///
/// To implement it by hand, give a [`Mode`]. The other items have defaults. Set [`CLONE`](Component::CLONE) too if the
/// type is to be in snapshots.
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
    note = "a type of your own needs `#[derive(Component)]`; wrap one from another crate in a struct that has it",
    note = "for a relation `R`, a query names `Targets<R>` or `Sources<R>`"
)]
pub trait Component: Send + Sync + Sized + 'static {
    /// Whether values can be written in place, and whether writes are tracked.
    type Mode: Mode;

    /// Whether each row has a presence bit for it, so that inserting or removing it does not move the entity. This
    /// changes only what calls cost, and not what they mean.
    const MAYBE: bool = false;

    /// Whether snapshots, checkpoints, saves, checksums and copies leave it out. Use this for data that only the local
    /// machine has, such as a sprite. The type need not be `Clone`, and adding it to an entity changes no entity id and
    /// no iteration order.
    ///
    /// A transient component must also be `MAYBE`, or it does not compile. It must not require other components, or a
    /// world panics when it first uses the type. Another component may require it: copies and loads then give the
    /// default value to each entity that has that component.
    const TRANSIENT: bool = false;

    /// How snapshots and `clone_entity` copy a value. With the default, they return an error if they meet one.
    const CLONE: Cloning<Self> = Cloning::NONE;

    /// Makes the value of a zero-sized type, for [`World::add_id`](crate::World::add_id).
    const UNIT: Option<fn() -> Self> = None;

    /// Finds the handles in a value, as [`MapEntities`](crate::MapEntities) does. The derive's `entities` sets it.
    const MAP_ENTITIES: Option<fn(&mut Self, &mut dyn FnMut(Entity) -> Entity)> = None;

    /// Makes the index of an indexed component. Only the derive sets it, and it is not part of the API.
    #[doc(hidden)]
    const __INDEX: Option<NewIndex> = None;

    /// Lists the components that are inserted along with this one. The derive's `requires(..)` implements it.
    fn requires(requirements: &mut Requirements) {
        let _ = requirements;
    }
}

/// A kind of link from a source entity to a target entity. Each link holds a value of this type.
///
/// Derive it, and choose any options with `#[relation(..)]`:
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Relation)]
/// struct Likes(f32);
///
/// #[derive(Relation)]
/// #[relation(exclusive, acyclic, despawn_sources)]
/// struct CarriedBy;
///
/// let mut world = World::new();
/// let (knight, sword) = (world.spawn(()), world.spawn(()));
/// world.relate(knight, Likes(0.9), sword)?;
/// world.relate(sword, CarriedBy, knight)?;
/// assert!(world.targets::<Likes>(knight).eq([sword]));
///
/// world.despawn(knight)?;
/// assert!(!world.contains(sword));
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// | Option | Effect |
/// |---|---|
/// | `exclusive` | A source has at most one target. A link to a new target replaces the old link. |
/// | `acyclic` | A link that would form a cycle is an error. |
/// | `despawn_sources` | Despawning a target also despawns its sources. |
/// | `entities`, `clone` | The same as on a [`Component`]. |
///
/// [`ChildOf`] is the built-in relation for hierarchies.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "add `#[derive(Relation)]` to `{Self}`"
)]
pub trait Relation: Send + Sync + Sized + 'static {
    /// Whether a source has at most one target, so that a new one replaces the old.
    const EXCLUSIVE: bool = false;

    /// Whether a link that would form a cycle is refused.
    const ACYCLIC: bool = false;

    /// Whether despawning a target despawns its sources.
    const DESPAWN_SOURCES: bool = false;

    /// How snapshots and `clone_entity` copy a link's value. With the default, they return an error if they meet one.
    const CLONE: Cloning<Self> = Cloning::NONE;

    /// Makes the value of a zero-sized type, for [`World::add_id`](crate::World::add_id).
    const UNIT: Option<fn() -> Self> = None;

    /// Finds the handles in a value, as [`MapEntities`](crate::MapEntities) does. The derive's `entities` sets it.
    const MAP_ENTITIES: Option<fn(&mut Self, &mut dyn FnMut(Entity) -> Entity)> = None;
}

/// Hides its entity from every query that does not name `Disabled`.
///
/// Hooks still run for the entity, and [`World::get`](crate::World::get), [`find`](crate::World::find) and links still
/// reach it. Its children are not hidden; for that, use [`disable_tree`](crate::World::disable_tree).
///
/// ```
/// # use transecs::{Disabled, prelude::*};
/// let mut world = World::new();
/// world.spawn(Disabled);
/// assert_eq!(Query::<Entity>::new().iter(&world).count(), 0);
/// assert_eq!(Query::<Entity, With<Disabled>>::new().iter(&world).count(), 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disabled;

impl Component for Disabled {
    type Mode = ReadWrite;
    const CLONE: Cloning<Self> = Cloning::BY_COPY;
    const UNIT: Option<fn() -> Self> = Some(|| Disabled);
}

/// The built-in hierarchy: a link from a child to its one parent. Despawning a parent despawns its children.
///
/// ```
/// # use transecs::prelude::*;
/// let mut world = World::new();
/// let (ship, turret) = (world.spawn(()), world.spawn(()));
/// world.relate(turret, ChildOf, ship)?;
/// assert_eq!(world.parent(turret), Some(ship));
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChildOf;

impl Relation for ChildOf {
    const EXCLUSIVE: bool = true;
    const ACYCLIC: bool = true;
    const DESPAWN_SOURCES: bool = true;
    const CLONE: Cloning<Self> = Cloning::BY_COPY;
    const UNIT: Option<fn() -> Self> = Some(|| ChildOf);
}
