//! Creating, removing, reading and ordering links.
//!
//! `on_unrelate` hooks can invalidate a link that was already checked, so `relate` checks again after running them.

use super::remove_hooks::Removing;
use super::{World, drop_and_fail};
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::RelationId;
use crate::component::bundle::StackBox;
use crate::component::traits::Relation;
use crate::hook::hooks::Moment;
use crate::hook::in_progress::ScopeStart;
use crate::hook::lists::HookId;
use crate::links::id::Id;
use crate::store::Store;
use crate::store::record::Side;
use crate::store::relations::iter::Linked;
use alloc::vec::Vec;
use core::{any::type_name, mem::MaybeUninit};

/// # Relations
///
/// A *link* leads from a *source* entity to a *target*, and carries a value of a [relation](trait@Relation) type. It is
/// removed when either end is despawned. Linking, unlinking and finding a link take constant time, however many links
/// either end has.
impl World {
    /// Links a source to a target. In an exclusive relation, the new link replaces the source's old one.
    ///
    /// If the link already exists, only its value is overwritten: it keeps its position, and no hook runs. In an
    /// acyclic relation, the call also searches for a cycle.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Relation)]
    /// struct Likes(f32);
    ///
    /// let mut world = World::new();
    /// let [cat, fish, milk] = [(); 3].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(0.9), fish)?;
    /// world.relate(cat, Likes(0.4), milk)?;
    /// assert!(world.targets::<Likes>(cat).eq([fish, milk]));
    /// assert_eq!(world.link::<Likes>(cat, milk)?.0, 0.4);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if either end is dead.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if either end is being despawned.
    /// - [`Cycle`](crate::ErrorKind::Cycle) if the relation is acyclic and the link would form a cycle.
    #[inline]
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) -> Result<()> {
        let mut storage = MaybeUninit::uninit();
        let value = StackBox::new(&mut storage, value);
        let declined = if self.is_idle() { self.store.put_plain_link(source, value, target) } else { Some(value) };
        declined.map_or(Ok(()), |value| self.relate_general(source, value, target))
    }

    #[inline(never)]
    fn relate_general<R: Relation>(&mut self, source: Entity, value: StackBox<'_, R>, target: Entity) -> Result<()> {
        let relation = self.store.register_relation::<R>();
        self.relate_with(relation, source, target, |store| store.put_link(relation, source, value, target))
    }

    /// Checks a link, and runs the hooks around `commit`, which must make the link and return whether it is new.
    #[inline(always)]
    pub(super) fn relate_with(
        &mut self,
        relation: RelationId,
        source: Entity,
        target: Entity,
        commit: impl FnOnce(&mut Store) -> bool,
    ) -> Result<()> {
        match self.before_relate(relation, source, target) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => return drop_and_fail(commit, error),
        }
        if commit(&mut self.store) && self.store.source_record(relation).hooked {
            self.run_link_hooks(relation, source, target);
        }
        Ok(())
    }

    /// Checks a link, and runs the `on_unrelate` hooks of the link that it replaces. Returns false if those hooks
    /// despawned the source.
    fn before_relate(&mut self, relation: RelationId, source: Entity, target: Entity) -> Result<bool> {
        self.prepare_change();
        self.check_link(relation, source, target)?;
        if !self.store.relations()[relation].rules.exclusive
            || (!self.store.source_record(relation).hooked && self.is_idle())
        {
            return Ok(true);
        }
        self.before_replace(relation, source, target)
    }

    #[inline(never)]
    fn before_replace(&mut self, relation: RelationId, source: Entity, target: Entity) -> Result<bool> {
        self.scoped(|world, start| {
            if !world.run_remove_hooks(source, Removing::Replaced(relation, target), start) {
                return Ok(false);
            }
            world.check_link(relation, source, target)?;
            let old = world.store.list(relation, Side::Out, source).and_then(|targets| targets.first);
            if let Some(old) = old.filter(|&old| old != target) {
                world.in_progress.unmark(world.store.subject(relation, source, old));
            }
            Ok(true)
        })
    }

    #[inline(always)]
    pub(super) fn check_link(&self, relation: RelationId, source: Entity, target: Entity) -> Result<()> {
        let usable = |end| self.contains(end) && !self.in_progress.is_dying(end);
        let acyclic = self.store.relations()[relation].rules.acyclic;
        if usable(source) && usable(target) && !(acyclic && self.store.closes_cycle(relation, source, target)) {
            return Ok(());
        }
        Err(self.link_error(self.store.source_record(relation), source, target))
    }

    /// The error for a link that `check_link` rejects. `name` is the relation's.
    #[cold]
    fn link_error(&self, name: impl core::fmt::Display, source: Entity, target: Entity) -> Error {
        let cause =
            match [source, target].into_iter().find(|&end| !self.contains(end) || self.in_progress.is_dying(end)) {
                Some(end) if self.contains(end) => error!(InProgress, "entity {end} is being despawned"),
                Some(end) => Error::dead(end),
                None => error!(Cycle, "the relation is acyclic, and this would close a cycle"),
            };
        cause.within(format_args!("entity {source} cannot be linked to {target} by `{name}`"))
    }

    fn run_link_hooks(&mut self, relation: RelationId, source: Entity, target: Entity) {
        let mut calls = self.hooks.new_list();
        self.hooks.list(&mut calls, self.store.subject(relation, source, target), Moment::Add, HookId::NONE);
        self.run_after_hooks(calls, self.in_progress.changes);
    }

    /// Removes the link from a source to a target, and drops its value. It does nothing if there is no such link.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Relation)] struct Likes(u32);
    /// # let mut world = World::new();
    /// let [cat, fish] = [(); 2].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(9), fish)?;
    /// world.unrelate::<Likes>(cat, fish)?;
    /// assert_eq!(world.target::<Likes>(cat), None);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the source is dead.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<()> {
        self.begin_change(source, type_name::<R>())?;
        if let Some(relation) = self.store.relation_of::<R>() {
            self.remove_link(relation, source, target);
        }
        Ok(())
    }

    /// Removes all of a source's links of `R`. With [`ChildOf`](crate::ChildOf), it detaches an entity from its parent.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// let pod = world.spawn_child(ship, ())?;
    /// world.unrelate_all::<ChildOf>(pod)?;
    /// assert_eq!(world.parent(pod), None);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the source is dead.
    pub fn unrelate_all<R: Relation>(&mut self, source: Entity) -> Result<()> {
        let relation = self.relation::<R>();
        self.remove_id(source, Id::any_target(relation))
    }

    pub(super) fn remove_link(&mut self, relation: RelationId, source: Entity, target: Entity) {
        self.scoped(|world, start| {
            if world.store.source_record(relation).hooked {
                world.run_remove_hooks(source, Removing::Link(relation, target), start);
            }
            world.unlink(relation, source, target, start);
        });
    }

    /// Removes all of a source's links of one relation. Their hooks must already have run.
    pub(super) fn unlink_all(&mut self, relation: RelationId, source: Entity, start: ScopeStart) {
        let targets: Vec<_> = self.store.linked(relation, Side::Out, source).collect();
        targets.into_iter().for_each(|target| self.unlink(relation, source, target, start));
    }

    /// Removes a link if it exists, unless an outer operation has marked it and so will remove it.
    fn unlink(&mut self, relation: RelationId, source: Entity, target: Entity, start: ScopeStart) {
        if !self.in_progress.is_marked_before(self.store.subject(relation, source, target), start) {
            self.store.unlink(relation, source, target);
        }
    }

    /// Borrows the value of the link from a source to a target.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Relation)] struct Likes(u32);
    /// # let mut world = World::new();
    /// let [cat, fish] = [(); 2].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(9), fish)?;
    /// assert_eq!(world.link::<Likes>(cat, fish)?.0, 9);
    /// assert!(world.link::<Likes>(fish, cat).is_err());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if either end is dead, and
    /// [`MissingLink`](crate::ErrorKind::MissingLink) if there is no such link.
    #[inline]
    pub fn link<R: Relation>(&self, source: Entity, target: Entity) -> Result<&R> {
        let value = self.store.relation_of::<R>().and_then(|relation| self.store.link(relation, source, target));
        value.ok_or_else(|| missing_link(&self.store, source, target, type_name::<R>()))
    }

    /// Like [`link`](World::link), for writing.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Relation)] struct Likes(u32);
    /// # let mut world = World::new();
    /// let [cat, fish] = [(); 2].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(9), fish)?;
    /// world.link_mut::<Likes>(cat, fish)?.0 += 1;
    /// assert_eq!(world.link::<Likes>(cat, fish)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if either end is dead, and
    /// [`MissingLink`](crate::ErrorKind::MissingLink) if there is no such link.
    #[inline]
    pub fn link_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<&mut R> {
        self.store.link_mut(source, target).map_err(|store| missing_link(store, source, target, type_name::<R>()))
    }

    /// The source's first target, which in an exclusive relation is its only one. `None` if it has none, or is dead.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Relation)] struct Likes(u32);
    /// # let mut world = World::new();
    /// let [cat, fish] = [(); 2].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(9), fish)?;
    /// assert_eq!(world.target::<Likes>(cat), Some(fish));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.store.side_of::<R>(Side::Out).first(source)
    }

    /// The entities that a source links to, in the order in which the links were made. A dead source has none.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Relation)] struct Likes(u32);
    /// # let mut world = World::new();
    /// let [cat, fish, milk] = [(); 3].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(4), milk)?;
    /// world.relate(cat, Likes(9), fish)?;
    /// assert!(world.targets::<Likes>(cat).eq([milk, fish]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn targets<R: Relation>(&self, source: Entity) -> Linked<'_> {
        self.store.side_of::<R>(Side::Out).all(source)
    }

    /// The entities that link to a target, in the order in which the links were made, unless they have been
    /// [reordered](World::reorder_source). A dead target has none.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Relation)] struct Likes(u32);
    /// # let mut world = World::new();
    /// let [cat, seal, fish] = [(); 3].map(|()| world.spawn(()));
    /// world.relate(cat, Likes(9), fish)?;
    /// world.relate(seal, Likes(7), fish)?;
    /// assert!(world.sources::<Likes>(fish).eq([cat, seal]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn sources<R: Relation>(&self, target: Entity) -> Linked<'_> {
        self.store.side_of::<R>(Side::In).all(target)
    }

    /// Moves one of a target's sources to `position` among them, or to the end if `position` is past it. No hook runs.
    ///
    /// It takes `position` steps, but constant time for the first or last position.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let menu = world.spawn(());
    /// let (quit, play) = (world.spawn_child(menu, ())?, world.spawn_child(menu, ())?);
    /// world.reorder_source::<ChildOf>(menu, play, 0)?;
    /// assert!(world.children(menu).eq([play, quit]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if either end is dead, and
    /// [`MissingLink`](crate::ErrorKind::MissingLink) if there is no such link.
    pub fn reorder_source<R: Relation>(&mut self, target: Entity, source: Entity, position: usize) -> Result<()> {
        self.prepare_change();
        let relation = self.store.relation_of::<R>();
        let moved = relation.is_some_and(|relation| self.store.reorder(relation, target, source, position));
        if moved { Ok(()) } else { Err(missing_link(&self.store, source, target, type_name::<R>())) }
    }

    /// Sorts a target's sources by a sort key. The sort is stable, and no hook runs.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let squad = world.spawn(());
    /// let (fit, hurt) = (world.spawn_child(squad, Health(10))?, world.spawn_child(squad, Health(2))?);
    /// world.sort_sources_by_key::<ChildOf, _>(squad, |world, e| world.get::<Health>(e).unwrap().0)?;
    /// assert!(world.children(squad).eq([hurt, fit]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the target is dead.
    pub fn sort_sources_by_key<R: Relation, K: Ord>(
        &mut self,
        target: Entity,
        mut key: impl FnMut(&World, Entity) -> K,
    ) -> Result<()> {
        self.prepare_change();
        self.expect_alive(target)?;
        if let Some(relation) = self.store.relation_of::<R>() {
            let mut sources: Vec<_> = self.sources::<R>(target).collect();
            sources.sort_by_cached_key(|&source| key(self, source));
            self.store.arrange(relation, target, &sources);
        }
        Ok(())
    }

    /// The entity that stands for `R`, for [`Id::pair`](crate::Id::pair).
    pub fn relation<R: Relation>(&mut self) -> Entity {
        let relation = self.store.register_relation::<R>();
        self.store.relation_entity(relation)
    }
}

/// The error for a link that does not exist: either an end is dead, or the two are not linked.
#[cold]
fn missing_link(store: &Store, source: Entity, target: Entity, name: &'static str) -> Error {
    match [source, target].into_iter().find(|&end| store.entities().locate(end).is_none()) {
        Some(end) => Error::dead_for(end, name),
        None => Error::missing_link(source, target, name),
    }
}
