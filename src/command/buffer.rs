//! The public methods of `Commands`.
//!
//! A command is a closure that calls the world's own method, so it behaves exactly like that call. A command that can
//! fail also stores the source location that queued it.

use super::arena::{Arena, Outcome};
use super::claims::Claims;
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::component::bundle::Bundle;
use crate::component::traits::{ChildOf, Component, Relation};
use crate::links::id::Id;
use crate::world::{World, bytes::ByteKey, keys::Key};
use alloc::boxed::Box;
use core::{fmt, mem};

/// A buffer of changes that are queued while the world is borrowed, and [applied](Commands::apply) later in the same
/// order.
///
/// Each method queues the [`World`] method of the same name. A command that names an entity which is dead by then is
/// skipped. Dropping a buffer drops its commands without applying them.
///
/// A buffer keeps its memory, so once it has held one frame's commands, queueing as many again allocates nothing. After
/// a spike, it frees the extra memory once it has been applied several times with far fewer commands, or none.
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
    pub(super) arena: Arena,
    pub(super) claims: Claims,
}

/// The result of a successful [`Commands::apply`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Applied {
    skipped: usize,
}

impl Applied {
    /// How many commands were skipped because an entity that they name was dead, or its id had been given to a
    /// different entity by a restore, a rewind or a load.
    pub fn skipped(&self) -> usize {
        self.skipped
    }
}

impl Commands {
    /// Creates an empty buffer, which belongs to no world. It does not allocate.
    pub fn new() -> Commands {
        Commands::default()
    }

    /// Runs every command in order, and leaves the buffer empty. If a command panics, the rest are dropped. The [type's
    /// documentation](Commands) has an example.
    ///
    /// A command that names a dead entity is skipped and counted, which is not an error. So is a command from a
    /// [`Spawner`](crate::Spawner) whose entity has not survived a restore, a rewind or a load.
    ///
    /// # Errors
    /// - [`ForeignWorld`](crate::ErrorKind::ForeignWorld) if the buffer was filled through another world's
    ///   [`Spawner`](crate::Spawner). Nothing is applied, and the buffer is unchanged.
    /// - Otherwise the error of the first command that failed, with the source location that queued it. It has the kind
    ///   that the `World` method or the [`try_queue`](Commands::try_queue) closure returned, such as
    ///   [`Cycle`](crate::ErrorKind::Cycle) from `relate`. The other commands have still run.
    pub fn apply(&mut self, world: &mut World) -> Result<Applied> {
        let mut failure = None;
        let skipped = self.apply_reporting(world, &mut |error| _ = failure.get_or_insert(error));
        failure.map_or(Ok(Applied { skipped }), Err)
    }

    /// Queues [`World::spawn`]. To get the new entity's id at once, use a [`Spawner`](crate::Spawner).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Coin;
    /// # let (mut world, mut commands) = (World::new(), Commands::new());
    /// commands.spawn(Coin);
    /// assert!(world.is_empty());
    /// commands.apply(&mut world)?;
    /// assert_eq!(world.iter::<&Coin>().count(), 1);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) {
        self.push_infallible(move |world| _ = world.spawn(bundle));
    }

    /// Queues [`World::insert`].
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Burning;
    /// # let (mut world, mut commands) = (World::new(), Commands::new());
    /// let tree = world.spawn(());
    /// commands.insert(tree, Burning);
    /// commands.apply(&mut world)?;
    /// assert!(world.has::<Burning>(tree));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.push_for::<false, false, _>([entity], move |world, [entity]| world.insert(entity, bundle));
    }

    /// Queues [`World::remove`].
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Burning;
    /// # let (mut world, mut commands) = (World::new(), Commands::new());
    /// let tree = world.spawn(Burning);
    /// commands.remove::<Burning>(tree);
    /// commands.apply(&mut world)?;
    /// assert!(!world.has::<Burning>(tree));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.push_for::<false, false, _>([entity], move |world, [entity]| world.remove::<B>(entity));
    }

    /// Queues [`World::despawn`].
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let (mut world, mut commands) = (World::new(), Commands::new());
    /// let bullet = world.spawn(());
    /// commands.despawn(bullet);
    /// commands.despawn(bullet); // Skipped, which is not an error.
    /// assert_eq!(commands.apply(&mut world)?.skipped(), 1);
    /// assert!(!world.contains(bullet));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) {
        self.push_for::<false, true, _>([entity], move |world, [entity]| world.despawn(entity));
    }

    /// Queues [`World::clear_entity`].
    #[inline]
    #[track_caller]
    pub fn clear_entity(&mut self, entity: Entity) {
        self.push_for::<false, true, _>([entity], move |world, [entity]| world.clear_entity(entity));
    }

    /// Queues [`World::send`].
    #[inline]
    pub fn send<M: Send + Sync + 'static>(&mut self, message: M) {
        self.push_infallible(move |world| world.send(message));
    }

    /// Queues [`World::insert_resource`].
    #[inline]
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        self.push_infallible(move |world| world.insert_resource(value));
    }

    /// Queues [`World::trigger`]. The event is dropped afterwards.
    #[inline]
    #[track_caller]
    pub fn trigger<E: Send + 'static>(&mut self, entity: Entity, event: E) {
        self.push_for::<false, false, _>([entity], move |world, [entity]| world.trigger(entity, event).map(drop));
    }

    /// Queues a closure. It may do anything with the world except replace it with another, which panics.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let (mut world, mut commands) = (World::new(), Commands::new());
    /// world.spawn(());
    /// commands.queue(|world| world.clear());
    /// commands.apply(&mut world)?;
    /// assert!(world.is_empty());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn queue(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.push_infallible(move |world| call(world, command));
    }

    /// Queues a closure that can fail. Any error that it returns, even one for a dead entity, makes `apply` fail.
    #[inline]
    #[track_caller]
    pub fn try_queue(&mut self, command: impl FnOnce(&mut World) -> Result<()> + Send + 'static) {
        self.push_fallible(move |world| call(world, command));
    }

    /// Queues [`World::spawn_linked`]. If the target is dead by then, the command is skipped and nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn spawn_linked<R: Relation>(&mut self, bundle: impl Bundle, link: R, target: Entity) {
        self.push_for::<false, false, _>([target], move |world, [target]| {
            world.spawn_linked(bundle, link, target).map(drop)
        });
    }

    /// Queues [`World::spawn_child`]. If the parent is dead by then, the command is skipped and nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) {
        self.spawn_linked(bundle, ChildOf, parent);
    }

    /// Queues [`World::instantiate`]. If the template is dead by then, the command is skipped and nothing is spawned.
    #[inline]
    #[track_caller]
    pub fn instantiate(&mut self, template: Entity, overrides: impl Bundle) {
        self.push_for::<false, false, _>([template], move |world, [template]| {
            world.instantiate(template, overrides).map(drop)
        });
    }

    /// Queues [`World::relate`].
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let (mut world, mut commands) = (World::new(), Commands::new());
    /// let [sword, knight] = [(), ()].map(|bundle| world.spawn(bundle));
    /// commands.relate(sword, ChildOf, knight);
    /// commands.apply(&mut world)?;
    /// assert_eq!(world.parent(sword), Some(knight));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) {
        self.push_for::<false, false, _>([source, target], move |world, [source, target]| {
            expect_alive(world, &[source, target])?;
            world.relate(source, value, target)
        });
    }

    /// Queues [`World::unrelate`].
    #[inline]
    #[track_caller]
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.push_for::<false, false, _>([source, target], move |world, [source, target]| {
            expect_alive(world, &[source, target])?;
            world.unrelate::<R>(source, target)
        });
    }

    /// Queues [`World::unrelate_all`].
    #[inline]
    #[track_caller]
    pub fn unrelate_all<R: Relation>(&mut self, source: Entity) {
        self.push_for::<false, false, _>([source], move |world, [source]| world.unrelate_all::<R>(source));
    }

    /// Queues [`World::disable_tree`].
    #[inline]
    #[track_caller]
    pub fn disable_tree(&mut self, root: Entity) {
        self.push_for::<false, false, _>([root], move |world, [root]| world.disable_tree(root));
    }

    /// Queues [`World::enable_tree`].
    #[inline]
    #[track_caller]
    pub fn enable_tree(&mut self, root: Entity) {
        self.push_for::<false, false, _>([root], move |world, [root]| world.enable_tree(root));
    }

    /// Queues [`World::add_id`].
    #[inline]
    #[track_caller]
    pub fn add_id(&mut self, entity: Entity, id: impl Into<Id>) {
        let id = id.into();
        self.push_for::<false, false, _>(named(entity, id), move |world, named @ [entity, ..]| {
            expect_alive(world, &named)?;
            world.add_id(entity, id)
        });
    }

    /// Queues [`World::remove_id`].
    #[inline]
    #[track_caller]
    pub fn remove_id(&mut self, entity: Entity, id: impl Into<Id>) {
        let id = id.into();
        self.push_for::<false, false, _>(named(entity, id), move |world, named @ [entity, ..]| {
            expect_alive(world, &named)?;
            world.remove_id(entity, id)
        });
    }

    /// Queues [`World::set_key`]. If the key is dead by then, the command is skipped.
    #[inline]
    #[track_caller]
    pub fn set_key<V: Send + 'static>(&mut self, entity: Entity, key: Key<V>, value: V) {
        self.push_for::<false, false, _>([entity, key.entity()], move |world, named @ [entity, _]| {
            expect_alive(world, &named)?;
            world.set_key(entity, key, value)
        });
    }

    /// Queues [`World::set_bytes`]. If the key is dead by then, the command is skipped. The value is copied to the
    /// heap.
    #[inline]
    #[track_caller]
    pub fn set_bytes(&mut self, entity: Entity, key: ByteKey, value: &[u8]) {
        let value = Box::<[u8]>::from(value);
        self.push_for::<false, false, _>([entity, key.entity()], move |world, named @ [entity, _]| {
            expect_alive(world, &named)?;
            world.set_bytes(entity, key, &value)
        });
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

    /// Moves all of `other`'s commands to the end of this buffer. If `other` belongs to a world, this buffer now
    /// belongs to that world too.
    ///
    /// # Panics
    /// If the two buffers were filled through [`Spawner`](crate::Spawner)s of different worlds. Neither buffer is
    /// changed.
    #[track_caller]
    pub fn append(&mut self, other: &mut Commands) {
        if self.is_empty() {
            self.claims.clear();
        }
        if let Some(world) = other.owner() {
            assert!(self.owner().is_none_or(|owner| owner == world), "{FOREIGN_WORLD}");
            self.claims.append(&mut other.claims, self.arena.len());
        } else {
            self.claims.extend_to(self.arena.len() + other.len());
        }
        other.claims.clear();
        self.arena.append(&mut other.arena);
        other.claims.shrink_for(other.arena.capacity());
    }

    /// Drops every command without applying it.
    pub fn clear(&mut self) {
        self.claims.clear();
        self.arena.clear();
        self.claims.shrink_for(self.arena.capacity());
    }

    /// Like `apply`, but passes every error to `fail`. Returns how many commands were skipped.
    pub(crate) fn apply_reporting(&mut self, world: &mut World, fail: &mut dyn FnMut(Error)) -> usize {
        if let Err(foreign) = self.expect_world(world) {
            fail(foreign);
            return 0;
        }
        world.prepare_change();
        // Take the claims out, so that a panic leaves the buffer without any.
        let mut claims = mem::take(&mut self.claims);
        let mut skipped = 0;
        self.arena.run(world, &mut claims.id_check(), |outcome| match outcome {
            Outcome::Done => {}
            Outcome::Skipped => skipped += 1,
            Outcome::Failed(error) => fail(*error),
        });
        claims.clear();
        claims.shrink_for(self.arena.capacity());
        self.claims = claims;
        world.timelines.forget_unheld();
        skipped
    }

    /// Fails if the buffer belongs to another world.
    #[inline]
    pub(crate) fn expect_world(&self, world: &World) -> Result<()> {
        if self.owner().is_some_and(|owner| owner != world.id()) {
            return Err(error!(ForeignWorld, "{FOREIGN_WORLD}"));
        }
        Ok(())
    }

    /// Whether the buffer has no commands, and holds no timeline that `apply` would release.
    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.is_empty() && self.claims.world().is_none()
    }

    /// A cheap replacement for `apply`, which counts the empty round towards freeing the memory of a spike. The buffer
    /// must be idle.
    #[inline]
    pub(crate) fn end_idle_round(&mut self) {
        debug_assert!(self.is_idle());
        if self.arena.counts_empty_rounds() {
            self.clear();
        }
    }

    /// The id of the world that the buffer belongs to. An empty buffer belongs to none.
    #[inline]
    fn owner(&self) -> Option<u64> {
        self.claims.world().filter(|_| !self.is_empty())
    }

    /// Marks the buffer as belonging to `world`. Panics if it belongs to another.
    #[inline(always)]
    #[track_caller]
    pub(super) fn claim_for(&mut self, world: &World) {
        if !self.claims.is_open_for(world) {
            assert!(self.owner().is_none_or(|owner| owner == world.id()), "{FOREIGN_WORLD}");
            self.claims.open(world, self.arena.len());
        }
    }
}

const FOREIGN_WORLD: &str = "these commands were queued through another world's `Spawner`, and name its entities; \
                       apply them to that world first, or `clear` them";

/// Runs a user's closure, and then spawns the entities that it reserved, since the next command may name them.
#[inline]
fn call<R>(world: &mut World, command: impl FnOnce(&mut World) -> R) -> R {
    let result = world.call_back(command);
    world.prepare_change();
    result
}

/// Fails with `DeadEntity` if any of the entities is dead. Unlike the errors that the methods for links and ids would
/// return, this one does not allocate.
#[inline]
fn expect_alive(world: &World, entities: &[Entity]) -> Result<()> {
    entities.iter().try_for_each(|&entity| world.expect_alive(entity))
}

/// The entities that a command with an id names: its subject, and the one or two that the id consists of.
fn named(entity: Entity, id: Id) -> [Entity; 3] {
    let [first, second] = id.entities();
    [entity, first, second]
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("len", &self.len()).finish_non_exhaustive()
    }
}
