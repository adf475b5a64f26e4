//! `Commands`: what can be queued, and how each result counts.
//!
//! A command is a closure that calls the world's own method, so it means what that call means. One that can fail
//! carries the place where it was queued.

use super::arena::{Arena, Outcome};
use super::claims::Claims;
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::base::handle::Entity;
use crate::component::bundle::Bundle;
use crate::component::traits::{ChildOf, Component, Relation};
use crate::links::id::Id;
use crate::world::{World, bytes::ByteKey, keys::Key};
use alloc::boxed::Box;
use core::{fmt, mem, panic::Location};

/// Changes that are queued now, while the world is borrowed, and applied later in the same order.
///
/// Each method queues the [`World`] method of its name. A buffer keeps its memory, so once it has held a frame's
/// commands, queueing as many again allocates nothing. It gives back the memory of a spike once it has been applied
/// several times with far fewer commands, or none. Dropping it drops what it holds.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Component)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// world.spawn_batch([Health(0), Health(5)]);
///
/// let mut commands = Commands::new();
/// for (e, health) in world.iter::<(Entity, &Health)>() {
///     if health.0 == 0 {
///         commands.despawn(e);
///         commands.insert(e, Health(1));
///     }
/// }
/// let applied = commands.apply(&mut world)?;
/// assert_eq!((world.len(), applied.skipped()), (1, 1));
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Default)]
pub struct Commands {
    arena: Arena,
    claims: Claims,
}

/// What [`Commands::apply`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    skipped: usize,
}

impl Applied {
    /// How many commands did nothing because an entity that they name was dead, or its id had been issued again.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

impl Commands {
    /// An empty buffer, tied to no world. It allocates nothing yet.
    pub fn new() -> Commands {
        Commands::default()
    }

    /// How many commands are queued.
    #[inline]
    pub fn len(&self) -> usize {
        self.arena.len()
    }

    /// Whether no command is queued.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Queues [`World::spawn`]. To know the entity at once, use a [`Spawner`](crate::Spawner).
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) {
        self.push_sure(move |world| _ = world.spawn(bundle));
    }

    /// Queues [`World::spawn_linked`]. If the target is dead by then, it is skipped and nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn spawn_linked<R: Relation>(&mut self, bundle: impl Bundle, link: R, target: Entity) {
        self.push_naming::<false, false, _>([target], move |world, [target]| {
            world.spawn_linked(bundle, link, target).map(drop)
        });
    }

    /// Queues [`World::spawn_child`]. If the parent is dead by then, it is skipped and nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) {
        self.spawn_linked(bundle, ChildOf, parent);
    }

    /// Queues [`World::instantiate`]. If the template is dead by then, it is skipped and nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn instantiate(&mut self, template: Entity, overrides: impl Bundle) {
        self.push_naming::<false, false, _>([template], move |world, [template]| {
            world.instantiate(template, overrides).map(drop)
        });
    }

    /// Queues [`World::despawn`].
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) {
        self.push_naming::<false, true, _>([entity], move |world, [entity]| world.despawn(entity));
    }

    /// Queues [`World::insert`].
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.push_naming::<false, false, _>([entity], move |world, [entity]| world.insert(entity, bundle));
    }

    /// Queues [`World::remove`].
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.push_naming::<false, false, _>([entity], move |world, [entity]| world.remove::<B>(entity));
    }

    /// Queues [`World::relate`].
    #[inline]
    #[track_caller]
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) {
        self.push_naming::<false, false, _>([source, target], move |world, [source, target]| {
            expect_alive(world, &[source, target])?;
            world.relate(source, value, target)
        });
    }

    /// Queues [`World::unrelate`].
    #[inline]
    #[track_caller]
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.push_naming::<false, false, _>([source, target], move |world, [source, target]| {
            expect_alive(world, &[source, target])?;
            world.unrelate::<R>(source, target)
        });
    }

    /// Queues [`World::unrelate_all`].
    #[inline]
    #[track_caller]
    pub fn unrelate_all<R: Relation>(&mut self, source: Entity) {
        self.push_naming::<false, false, _>([source], move |world, [source]| world.unrelate_all::<R>(source));
    }

    /// Queues [`World::clear_entity`].
    #[inline]
    #[track_caller]
    pub fn clear_entity(&mut self, entity: Entity) {
        self.push_naming::<false, true, _>([entity], move |world, [entity]| world.clear_entity(entity));
    }

    /// Queues [`World::disable_tree`].
    #[inline]
    #[track_caller]
    pub fn disable_tree(&mut self, root: Entity) {
        self.push_naming::<false, false, _>([root], move |world, [root]| world.disable_tree(root));
    }

    /// Queues [`World::enable_tree`].
    #[inline]
    #[track_caller]
    pub fn enable_tree(&mut self, root: Entity) {
        self.push_naming::<false, false, _>([root], move |world, [root]| world.enable_tree(root));
    }

    /// Queues [`World::add_id`].
    #[inline]
    #[track_caller]
    pub fn add_id(&mut self, entity: Entity, id: impl Into<Id>) {
        let id = id.into();
        self.push_naming::<false, false, _>(named(entity, id), move |world, named @ [entity, ..]| {
            expect_alive(world, &named)?;
            world.add_id(entity, id)
        });
    }

    /// Queues [`World::remove_id`].
    #[inline]
    #[track_caller]
    pub fn remove_id(&mut self, entity: Entity, id: impl Into<Id>) {
        let id = id.into();
        self.push_naming::<false, false, _>(named(entity, id), move |world, named @ [entity, ..]| {
            expect_alive(world, &named)?;
            world.remove_id(entity, id)
        });
    }

    /// Queues [`World::set_key`]. If the key is dead by then, it is skipped.
    #[inline]
    #[track_caller]
    pub fn set_key<V: Send + 'static>(&mut self, entity: Entity, key: Key<V>, value: V) {
        self.push_naming::<false, false, _>([entity, key.entity()], move |world, named @ [entity, _]| {
            expect_alive(world, &named)?;
            world.set_key(entity, key, value)
        });
    }

    /// Queues [`World::set_bytes`], with a copy of the value on the heap. If the key is dead by then, it is skipped.
    #[inline]
    #[track_caller]
    pub fn set_bytes(&mut self, entity: Entity, key: ByteKey, value: &[u8]) {
        let value = Box::<[u8]>::from(value);
        self.push_naming::<false, false, _>([entity, key.entity()], move |world, named @ [entity, _]| {
            expect_alive(world, &named)?;
            world.set_bytes(entity, key, &value)
        });
    }

    /// Queues [`World::trigger`]. The event is dropped afterwards.
    #[inline]
    #[track_caller]
    pub fn trigger<E: Send + 'static>(&mut self, entity: Entity, event: E) {
        self.push_naming::<false, false, _>([entity], move |world, [entity]| world.trigger(entity, event).map(drop));
    }

    /// Queues [`World::send`].
    #[inline]
    pub fn send<M: Send + Sync + 'static>(&mut self, message: M) {
        self.push_sure(move |world| world.send(message));
    }

    /// Queues [`World::insert_resource`].
    #[inline]
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        self.push_sure(move |world| world.insert_resource(value));
    }

    /// Queues a closure. It may do anything but replace the world with another.
    #[inline]
    pub fn queue(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.push_sure(move |world| call(world, command));
    }

    /// Queues a closure that can fail. Any error of it, even for a dead entity, is a failure of `apply`.
    #[inline]
    #[track_caller]
    pub fn try_queue(&mut self, command: impl FnOnce(&mut World) -> Result<()> + Send + 'static) {
        let place = Location::caller();
        self.arena.push::<false, 0, _>([], move |world, _, []| {
            call(world, command).map_or_else(|error| failed(error, place), |()| Outcome::Done)
        });
    }

    /// Moves all of `other`'s commands to the end of this buffer. If they belong to a world, so does this buffer then.
    ///
    /// # Panics
    /// If the two were filled through the [`Spawner`](crate::Spawner)s of different worlds. Neither is changed.
    #[track_caller]
    pub fn append(&mut self, other: &mut Commands) {
        if self.is_empty() {
            self.claims.clear();
        }
        if let Some(world) = other.owner() {
            assert!(self.owner().is_none_or(|owner| owner == world), "{FOREIGN}");
            self.claims.append(&mut other.claims, self.arena.len());
        } else {
            self.claims.extend_to(self.arena.len() + other.len());
        }
        other.claims.clear();
        self.arena.append(&mut other.arena);
        other.claims.shrink_for(other.arena.room());
    }

    /// Drops every command without applying it.
    pub fn clear(&mut self) {
        self.claims.clear();
        self.arena.clear();
        self.claims.shrink_for(self.arena.room());
    }

    /// Attempts every command in order, and leaves the buffer empty. If one panics, the rest are dropped.
    ///
    /// A command that names a dead entity is skipped and counted, which is no error. So is one from a
    /// [`Spawner`](crate::Spawner) whose entity has not survived a restore or a load.
    ///
    /// # Errors
    /// The first other failure, with the place where that command was queued. Or, with nothing applied and nothing
    /// dropped, that the buffer was filled through another world's [`Spawner`](crate::Spawner).
    pub fn apply(&mut self, world: &mut World) -> Result<Applied> {
        let mut failure = None;
        let skipped = self.apply_reporting(world, &mut |error| _ = failure.get_or_insert(error));
        failure.map_or(Ok(Applied { skipped }), Err)
    }

    /// `apply`, which hands over every failure, and returns how many commands were skipped.
    pub(crate) fn apply_reporting(&mut self, world: &mut World, fail: &mut dyn FnMut(Error)) -> usize {
        if let Err(foreign) = self.expect_world(world) {
            fail(foreign);
            return 0;
        }
        world.prepare_change();
        // Taken out, so that a panic leaves none.
        let mut claims = mem::take(&mut self.claims);
        let mut skipped = 0;
        self.arena.run(world, &mut claims.gate(), |outcome| match outcome {
            Outcome::Done => {}
            Outcome::Skipped => skipped += 1,
            Outcome::Failed(error) => fail(*error),
        });
        claims.clear();
        claims.shrink_for(self.arena.room());
        self.claims = claims;
        world.timelines.forget_unheld();
        skipped
    }

    /// Fails if the buffer belongs to another world.
    #[inline]
    pub(crate) fn expect_world(&self, world: &World) -> Result<()> {
        if self.owner().is_some_and(|owner| owner != world.id()) {
            return Err(error!(ForeignWorld, "{FOREIGN}"));
        }
        Ok(())
    }

    /// Whether there is nothing to apply, and no timeline to let go of.
    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.is_empty() && self.claims.world().is_none()
    }

    /// Stands in for `apply` on an idle buffer, so that the round counts towards giving back its memory.
    #[inline]
    pub(crate) fn rest(&mut self) {
        debug_assert!(self.is_idle());
        if self.arena.counts_empty_rounds() {
            self.clear();
        }
    }

    #[inline]
    fn owner(&self) -> Option<u64> {
        self.claims.world().filter(|_| !self.is_empty())
    }

    /// Makes the buffer the world's. Panics if it is another's.
    #[inline(always)]
    #[track_caller]
    pub(super) fn claim_for(&mut self, world: &World) {
        if !self.claims.is_open_for(world) {
            assert!(self.owner().is_none_or(|owner| owner == world.id()), "{FOREIGN}");
            self.claims.open(world, self.arena.len());
        }
    }

    /// Queues the insertion of a bundle on an entity that has been reserved for it.
    #[inline]
    #[track_caller]
    pub(super) fn fill_reserved(&mut self, entity: Entity, bundle: impl Bundle) {
        self.push_naming::<true, false, 1>([entity], move |world, [entity]| world.insert(entity, bundle));
    }

    /// Queues the filling of a reserved entity that needs a target. If that is no longer the one that was meant, the
    /// entity is despawned.
    #[inline]
    #[track_caller]
    pub(super) fn fill_reserved_from(
        &mut self,
        [entity, target]: [Entity; 2],
        fill: impl FnOnce(&mut World, [Entity; 2]) -> Result<()> + Send + 'static,
    ) {
        let place = Location::caller();
        self.arena.push::<false, 2, _>([entity, target], move |world, gate, [entity, target]| {
            if !gate.admits(world, &[entity], true) {
                return Outcome::Skipped;
            }
            if !gate.admits(world, &[target], false) || !world.contains(target) {
                _ = world.despawn(entity);
                return Outcome::Skipped;
            }
            fill(world, [entity, target]).map_or_else(|error| refused(error, place), |()| Outcome::Done)
        });
        self.claims.extend_to(self.arena.len());
    }

    #[inline]
    fn push_sure(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.arena.push::<false, 0, _>([], move |world, _, []| {
            command(world);
            Outcome::Done
        });
    }

    /// The command is given back the entities that it names, so that the record holds them once.
    #[inline]
    #[track_caller]
    fn push_naming<const RESERVED: bool, const ROW: bool, const N: usize>(
        &mut self,
        named: [Entity; N],
        command: impl FnOnce(&mut World, [Entity; N]) -> Result<()> + Send + 'static,
    ) {
        let place = Location::caller();
        self.arena.push::<ROW, N, _>(named, move |world, gate, named| {
            if !gate.admits(world, &named, RESERVED) {
                return Outcome::Skipped;
            }
            command(world, named).map_or_else(|error| refused(error, place), |()| Outcome::Done)
        });
        self.claims.extend_to(self.arena.len());
    }
}

const FOREIGN: &str = "these commands were queued through another world's `Spawner`, and name its entities; \
                       apply them to that world first, or `clear` them";

/// Runs a user's closure, and brings to life what it reserved, as the next command may name that.
#[inline]
fn call<R>(world: &mut World, command: impl FnOnce(&mut World) -> R) -> R {
    let result = world.call_back(command);
    world.prepare_change();
    result
}

/// Unlike the errors of links and ids, this one allocates nothing.
#[inline]
fn expect_alive(world: &World, entities: &[Entity]) -> Result<()> {
    entities.iter().try_for_each(|&entity| world.expect_alive(entity))
}

fn named(entity: Entity, id: Id) -> [Entity; 3] {
    let [first, second] = id.entities();
    [entity, first, second]
}

#[cold]
fn refused(error: Error, place: &Location<'_>) -> Outcome {
    if error.kind() == ErrorKind::DeadEntity { Outcome::Skipped } else { failed(error, place) }
}

#[cold]
fn failed(error: Error, place: &Location<'_>) -> Outcome {
    Outcome::Failed(error.within(format_args!("the command queued at {place} failed")).into())
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("len", &self.len()).finish_non_exhaustive()
    }
}
