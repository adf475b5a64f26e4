//! Keeps the hooks of tags and keys with the ids that they were registered for.
//!
//! Hooks are listed by component, but the record of a tag or a key goes with its entity, and a restore or a load can
//! make it anew under another number. So each such id is noted here, and its hooks are moved after it or dropped.

use super::lists::{Callback, HookId, Hooks, Moment};
use crate::base::hash::{Map, Set};
use crate::base::sync::{Ordering::Relaxed, UnmodelledU64};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::links::id::{Form, Id};
use crate::store::{Store, record::Role};
use alloc::{sync::Arc, vec::Vec};

/// Not 0 once a hook has been unhooked, as opposed to having gone with its id. Checkpoints share it. It is written and
/// read only under `&mut World`, so it needs no ordering.
type Unhooked = Arc<UnmodelledU64>;

/// A hook of a tag or a key, outside the lists.
pub(crate) struct IdHook<C> {
    hook: HookId,
    id: Id,
    moment: Moment,
    callback: Callback<C>,
    unhooked: Unhooked,
}

impl<C> Clone for IdHook<C> {
    fn clone(&self) -> Self {
        IdHook { callback: self.callback.clone(), unhooked: self.unhooked.clone(), ..*self }
    }
}

impl<C> IdHook<C> {
    fn entity(&self) -> Entity {
        self.id.entities()[0]
    }

    /// Whether its id is alive in a store, and is still a tag or the same key.
    fn has_id_in(&self, store: &Store) -> bool {
        match (self.id.0, store.expect_component(self.id)) {
            (Form::Plain(_), Ok(component)) => !matches!(store.records()[component].role, Role::Key(_)),
            (_, component) => component.is_ok(),
        }
    }
}

/// The hooks of all tags and keys at one moment, by ascending id. Checkpoints share it until they change.
pub(crate) type SavedHooks<C> = Option<Arc<[IdHook<C>]>>;

pub(super) struct HookedIds<C> {
    /// Each tag or key that has hooks, and the component that they are listed under.
    by_entity: Map<Entity, (Id, ComponentId)>,
    /// One for each of those hooks.
    flags: Map<HookId, Unhooked>,
    saved: SavedHooks<C>,
}

impl<C> Default for HookedIds<C> {
    fn default() -> Self {
        HookedIds { by_entity: Map::default(), flags: Map::default(), saved: None }
    }
}

impl<C> HookedIds<C> {
    /// Hears of a new hook on a component of any kind.
    pub(super) fn added(&mut self, store: &Store, component: ComponentId, hook: HookId) {
        if let Some(id) = store.id_for(&store.records()[component]).filter(|id| !id.entities()[0].is_type()) {
            self.by_entity.insert(id.entities()[0], (id, component));
            self.flags.entry(hook).or_default();
            self.saved = None;
        }
    }

    /// Hears that a hook has been unhooked, and whether its component has others.
    pub(super) fn removed(&mut self, store: &Store, component: ComponentId, hook: HookId, has_others: bool) {
        let Some(flag) = self.flags.remove(&hook) else { return };
        flag.store(1, Relaxed);
        self.saved = None;
        store.records()[component].entity.filter(|_| !has_others).inspect(|entity| _ = self.by_entity.remove(entity));
    }

    pub(super) fn compact(&mut self) {
        self.by_entity.shrink_to_fit();
        self.flags.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        let flags = self.flags.allocation_size() + self.flags.len() * size_of::<([usize; 2], UnmodelledU64)>();
        self.by_entity.allocation_size() + flags + self.saved.as_deref().map_or(0, size_of_val)
    }
}

impl<C> Hooks<C> {
    /// The component of an entity that serves as a tag or a key, if it has hooks.
    #[inline]
    pub(crate) fn of_id(&self, entity: Entity) -> Option<ComponentId> {
        self.ids.by_entity.get(&entity).map(|&(_, component)| component)
    }

    /// Each tag or key that has hooks, in no particular order.
    pub(crate) fn hooked_ids(&self) -> impl Iterator<Item = (Entity, ComponentId)> {
        self.ids.by_entity.iter().map(|(&entity, &(_, component))| (entity, component))
    }

    /// The hooks of some of those, each named once, in the order in which they were registered.
    fn list_of_ids(&self, entities: impl Iterator<Item = Entity>) -> Vec<IdHook<C>> {
        let mut hooks = Vec::new();
        for &(id, component) in entities.filter_map(|entity| self.ids.by_entity.get(&entity)) {
            for (hook, callback) in self.by_component[component.index()].iter().flat_map(|roster| roster.callbacks()) {
                let (moment, unhooked) = (self.homes[&hook].1, self.ids.flags[&hook].clone());
                hooks.push(IdHook { hook, id, moment, callback: callback.clone(), unhooked });
            }
        }
        hooks.sort_unstable_by_key(|hook| hook.hook);
        hooks
    }

    /// Takes out the hooks of some entities, each named once, for the caller to drop. The store is not told.
    pub(crate) fn take_of_ids(&mut self, entities: &[Entity]) -> Vec<IdHook<C>> {
        let hooks = self.list_of_ids(entities.iter().copied());
        hooks.iter().for_each(|own| _ = (self.homes.remove(&own.hook), self.ids.flags.remove(&own.hook)));
        for (_, component) in entities.iter().filter_map(|entity| self.ids.by_entity.remove(entity)) {
            (self.by_component[component.index()], self.ids.saved) = Default::default();
        }
        hooks
    }

    /// Takes out the hooks of those tags and keys that are `wanted`, and tells the records that they still have.
    pub(crate) fn take_where(&mut self, store: &mut Store, wanted: impl Fn(Entity) -> bool) -> Vec<IdHook<C>> {
        let mut entities = Vec::new();
        for (entity, component) in self.hooked_ids() {
            // A record that has been made anew has not been told of its hooks.
            let is_kept = store.records().all.get(component.index()).is_some_and(|record| record.hooked);
            if is_kept && wanted(entity) {
                store.set_hooked(component, false);
            }
            entities.extend((!is_kept || wanted(entity)).then_some(entity));
        }
        self.take_of_ids(&entities)
    }

    /// Finds each id again in a store whose contents have been replaced: a tag by its entity, and a key also by its name
    /// and type. Those of a checkpoint's hooks that have since gone with their ids come back, in place of any that
    /// those entities have gained. Returns the hooks that go, for the caller to drop.
    pub(crate) fn follow_ids(&mut self, store: &mut Store, saved: &SavedHooks<C>) -> Vec<IdHook<C>> {
        let saved = saved.as_deref().unwrap_or_default();
        let has_gone = |own: &&IdHook<C>| !self.homes.contains_key(&own.hook) && own.unhooked.load(Relaxed) == 0;
        let revived = Vec::from_iter(saved.iter().filter(has_gone).cloned());
        let reborn = Set::from_iter(revived.iter().map(IdHook::entity));

        let (mut hooks, mut keys) = (self.take_where(store, |entity| reborn.contains(&entity)), None);
        for own in &mut hooks {
            if let Form::Key(key) = &mut own.id.0
                && store.records().keyed(*key).is_none()
            {
                *key = keys.get_or_insert_with(|| store.keys_by_definition()).find_like(*key);
            }
        }
        hooks.extend(revived);
        hooks.retain(|own| {
            let is_saved = || saved.binary_search_by_key(&own.hook, |other| other.hook).is_ok();
            let stays = own.has_id_in(store) && (!reborn.contains(&own.entity()) || is_saved());
            if stays {
                let component = store.component_for(own.entity());
                self.ids.flags.insert(own.hook, own.unhooked.clone());
                self.add(store, own.hook, (component, own.moment), own.callback.clone());
            }
            !stays
        });
        hooks
    }

    /// The hooks of all tags and keys, for a checkpoint.
    pub(crate) fn save(&mut self) -> SavedHooks<C> {
        if self.ids.saved.is_none() && !self.ids.by_entity.is_empty() {
            self.ids.saved = Some(self.list_of_ids(self.hooked_ids().map(|(entity, _)| entity)).into());
        }
        self.ids.saved.clone()
    }
}
