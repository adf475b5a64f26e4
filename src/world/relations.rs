//! Making, breaking, reading and ordering links.

use super::farewell::Leaving;
use super::{World, refuse};
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::{LinkId, RelationId};
use crate::component::traits::{ChildOf, Relation};
use crate::hook::in_progress::Checkpoint;
use crate::hook::registry::{HookId, Moment};
use crate::links::Contents;
use crate::links::id::Id;
use crate::links::ring::Linked;
use crate::links::walk::{Ancestors, Descendants};
use crate::store::record::Side;
use alloc::vec::Vec;
use core::any::type_name;

/// Linking, unlinking and finding a link take constant time, however many links either end has.
impl World {
    /// Links a source to a target, or overwrites the value of that link, which keeps its place and fires no hook.
    ///
    /// In an exclusive relation it replaces the source's old link. In an acyclic one, a link that would close a loop is
    /// an error.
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
    #[inline]
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) -> Result<()> {
        let relation = self.contents.register_relation::<R>();
        self.relate_with(relation, source, target, |contents| contents.put_link(relation, source, value, target))
    }

    /// `commit` makes the link, and says whether it is new.
    #[inline(always)]
    pub(super) fn relate_with(
        &mut self,
        relation: RelationId,
        source: Entity,
        target: Entity,
        commit: impl FnOnce(&mut Contents) -> bool,
    ) -> Result<()> {
        match self.before_relate(relation, source, target) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => return refuse(commit, error),
        }
        if commit(&mut self.contents) && self.contents.face(relation).hooked {
            self.announce_link(relation, source, target);
        }
        Ok(())
    }

    /// Checks a link, and tells the hooks of the one that it replaces. Returns false if they despawned the source.
    fn before_relate(&mut self, relation: RelationId, source: Entity, target: Entity) -> Result<bool> {
        self.flush();
        self.check_link(relation, source, target)?;
        if !self.contents.relations[relation].exclusive || (!self.contents.face(relation).hooked && self.is_calm()) {
            return Ok(true);
        }
        self.before_replace(relation, source, target)
    }

    #[inline(never)]
    fn before_replace(&mut self, relation: RelationId, source: Entity, target: Entity) -> Result<bool> {
        self.scoped(|world, outer| {
            if !world.farewell(source, Leaving::Replaced(relation, target), outer) {
                return Ok(false);
            }
            world.check_link(relation, source, target)?;
            if let Some(old) = world.contents.list(relation, Side::Out, source).filter(|old| old.first_other != target)
            {
                world.in_progress.unmark(world.contents.subject(relation, source, old.first_other));
            }
            Ok(true)
        })
    }

    #[inline(always)]
    fn check_link(&self, relation: RelationId, source: Entity, target: Entity) -> Result<()> {
        let usable = |end| self.contains(end) && !self.in_progress.is_dying(end);
        let acyclic = self.contents.relations[relation].acyclic;
        if usable(source) && usable(target) && !(acyclic && self.contents.closes_loop(relation, source, target)) {
            return Ok(());
        }
        Err(self.refusal(self.contents.face(relation), source, target))
    }

    /// Why a link of the relation called `name` is refused.
    #[cold]
    fn refusal(&self, name: impl core::fmt::Display, source: Entity, target: Entity) -> Error {
        let cause =
            match [source, target].into_iter().find(|&end| !self.contains(end) || self.in_progress.is_dying(end)) {
                Some(end) if self.contains(end) => error!(InProgress, "entity {end} is being despawned"),
                Some(end) => Error::dead(end),
                None => error!(Cycle, "the relation is acyclic, and this would close a loop"),
            };
        cause.within(format_args!("entity {source} cannot be linked to {target} by `{name}`"))
    }

    fn announce_link(&mut self, relation: RelationId, source: Entity, target: Entity) {
        let mut calls = self.hooks.new_list();
        self.hooks.list(&mut calls, self.contents.subject(relation, source, target), Moment::Add, HookId::NONE);
        self.announce(calls, self.in_progress.changes);
    }

    /// Breaks a link, and drops its value. It is no error if there is none, unless the source is dead.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<()> {
        self.begin_change(source, type_name::<R>())?;
        if let Some(relation) = self.contents.relation_of::<R>() {
            self.remove_link(relation, source, target);
        }
        Ok(())
    }

    /// Breaks all of a source's links of `R`. With [`ChildOf`], it takes an entity from its parent.
    pub fn unrelate_all<R: Relation>(&mut self, source: Entity) -> Result<()> {
        let relation = self.relation::<R>();
        self.remove_id(source, Id::any_target(relation))
    }

    pub(super) fn remove_link(&mut self, relation: RelationId, source: Entity, target: Entity) {
        self.scoped(|world, outer| {
            if world.contents.face(relation).hooked {
                world.farewell(source, Leaving::Link(relation, target), outer);
            }
            if let Some(link) = world.contents.find_link(relation, source, target) {
                world.unlink(relation, (link, target), source, outer);
            }
        });
    }

    /// Breaks a source's links, whose hooks have been told.
    pub(super) fn unlink_all(&mut self, relation: RelationId, source: Entity, outer: Checkpoint) {
        let links: Vec<_> = self.contents.ring(relation, Side::Out, source).collect();
        links.into_iter().for_each(|link| self.unlink(relation, link, source, outer));
    }

    /// Breaks a link, unless an outer operation is about to.
    fn unlink(&mut self, relation: RelationId, (link, target): (LinkId, Entity), source: Entity, outer: Checkpoint) {
        if !self.in_progress.is_marked_before(self.contents.subject(relation, source, target), outer) {
            self.contents.unlink(relation, link, source, target);
        }
    }

    #[inline]
    fn find_link<R: Relation>(&self, source: Entity, target: Entity) -> Result<(RelationId, LinkId)> {
        let relation = self.contents.relation_of::<R>();
        let found = relation.and_then(|relation| Some((relation, self.contents.find_link(relation, source, target)?)));
        found.ok_or_else(|| match [source, target].into_iter().find(|&end| !self.contains(end)) {
            Some(end) => Error::dead_for(end, type_name::<R>()),
            None => Error::missing_link(source, target, type_name::<R>()),
        })
    }

    /// The value of a link.
    #[inline]
    pub fn link<R: Relation>(&self, source: Entity, target: Entity) -> Result<&R> {
        let (relation, link) = self.find_link::<R>(source, target)?;
        Ok(self.contents.relations[relation].values().get(link).expect("a living link has a value"))
    }

    /// The value of a link, to write.
    #[inline]
    pub fn link_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<&mut R> {
        let (relation, link) = self.find_link::<R>(source, target)?;
        Ok(self.contents.relations[relation].values_mut().get_mut(link).expect("a living link has a value"))
    }

    /// A source's first target.
    #[inline]
    pub fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.contents.first_target::<R>(source)
    }

    /// A source's targets, in link order.
    #[inline]
    pub fn targets<R: Relation>(&self, source: Entity) -> Linked<'_> {
        self.contents.linked::<R>(Side::Out, source)
    }

    /// A target's sources, in link order unless they have been reordered.
    #[inline]
    pub fn sources<R: Relation>(&self, target: Entity) -> Linked<'_> {
        self.contents.linked::<R>(Side::In, target)
    }

    /// Moves one of a target's sources to a position among them, or to the end if `position` is past it.
    ///
    /// It takes `position` steps, and constant time for either end. No hook runs.
    pub fn reorder_source<R: Relation>(&mut self, target: Entity, source: Entity, position: usize) -> Result<()> {
        self.flush();
        let (relation, link) = self.find_link::<R>(source, target)?;
        self.contents.reorder(relation, link, target, position);
        Ok(())
    }

    /// Sorts a target's sources by a key. Those with equal keys keep their order. No hook runs.
    pub fn sort_sources_by_key<R: Relation, K: Ord>(
        &mut self,
        target: Entity,
        mut key: impl FnMut(&World, Entity) -> K,
    ) -> Result<()> {
        self.flush();
        self.expect_alive(target)?;
        if let Some(relation) = self.contents.relation_of::<R>() {
            let mut links: Vec<_> = self.contents.ring(relation, Side::In, target).collect();
            links.sort_by_cached_key(|&(_, source)| key(self, source));
            links.into_iter().for_each(|(link, _)| self.contents.reorder(relation, link, target, usize::MAX));
        }
        Ok(())
    }

    /// The entity that stands for `R`, for [`Id::pair`](crate::Id::pair).
    pub fn relation<R: Relation>(&mut self) -> Entity {
        let relation = self.contents.register_relation::<R>();
        self.contents.relation_entity(relation)
    }

    /// An entity's target in [`ChildOf`].
    #[inline]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.target::<ChildOf>(entity)
    }

    /// An entity's sources in [`ChildOf`], in order.
    #[inline]
    pub fn children(&self, entity: Entity) -> Linked<'_> {
        self.sources::<ChildOf>(entity)
    }

    /// An entity's parent, then that one's, up to the root.
    pub fn ancestors(&self, entity: Entity) -> Ancestors<'_> {
        Ancestors { contents: &self.contents, last: entity }
    }

    /// Everything below an entity, depth first, each before its children. It allocates nothing.
    pub fn descendants(&self, entity: Entity) -> Descendants<'_> {
        Descendants { contents: &self.contents, root: entity, last: Some(entity) }
    }
}
