//! Keeps the hooks of tags and keys with the ids that they were registered for.
//!
//! Hooks are listed by component, but the record of a tag or a key goes with its entity, and a restore or a load can
//! make it anew under another number. So each such id is noted here, and its hooks are moved after it or dropped.

use super::registry::{Callback, HookId, Hooks, Moment};
use crate::base::{handle::Entity, hash::Map, ids::ComponentId};
use crate::links::id::{Form, Id};
use crate::store::{Store, record::Role};
use alloc::{sync::Arc, vec::Vec};

/// A hook of a tag or a key, outside the lists.
pub(crate) struct IdHook<C> {
    hook: HookId,
    id: Id,
    moment: Moment,
    callback: Callback<C>,
}

impl<C> Clone for IdHook<C> {
    fn clone(&self) -> Self {
        IdHook { callback: self.callback.clone(), ..*self }
    }
}

impl<C> IdHook<C> {
    /// If it is a key's, makes it that of the store's key with the same name and type.
    fn follow_name(&mut self, store: &Store) {
        if let Form::Key(key) = &mut self.id.0
            && store.registry().keyed(*key).is_none()
        {
            *key = store.key_like(*key).unwrap_or(*key);
        }
    }

    /// Whether its id is alive in a store, and is still a tag or the same key.
    pub(crate) fn has_id_in(&self, store: &Store) -> bool {
        match (self.id.0, store.expect_component(self.id)) {
            (Form::Plain(_), Ok(component)) => !matches!(store.registry()[component].role, Role::Key(_)),
            (_, component) => component.is_ok(),
        }
    }
}

/// What has replaced a store's contents.
pub(crate) enum Replacement<C> {
    /// A snapshot or a checkpoint, with the hooks of the ids that it has brought back.
    Image(Vec<IdHook<C>>),
    /// A save. That may be from a run of the program which defined its keys in another order.
    Save,
}

/// The hooks of all tags and keys at one moment. Checkpoints share it until they change.
pub(crate) type SavedHooks<C> = Option<Arc<[IdHook<C>]>>;

pub(super) struct HookedIds<C> {
    /// Each tag or key that has hooks, and the component that they are listed under.
    by_entity: Map<Entity, (Id, ComponentId)>,
    saved: SavedHooks<C>,
}

impl<C> Default for HookedIds<C> {
    fn default() -> Self {
        HookedIds { by_entity: Map::default(), saved: None }
    }
}

impl<C> HookedIds<C> {
    /// Follows a change to the hooks of a component of any kind.
    pub(super) fn update(&mut self, store: &Store, component: ComponentId, has_hooks: bool) {
        let record = &store.registry()[component];
        let (Some(id), Some(entity)) = (store.id_for(record), record.entity.filter(|own| !own.is_type())) else {
            return;
        };
        self.saved = None;
        _ = if has_hooks { self.by_entity.insert(entity, (id, component)) } else { self.by_entity.remove(&entity) };
    }

    pub(super) fn compact(&mut self) {
        self.by_entity.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        self.by_entity.allocation_size() + self.saved.as_deref().map_or(0, size_of_val)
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

    /// The hooks of some of those, in the order in which they were registered.
    fn list_of_ids(&self, entities: impl Iterator<Item = Entity>) -> Vec<IdHook<C>> {
        let mut hooks = Vec::new();
        for &(id, component) in entities.filter_map(|entity| self.ids.by_entity.get(&entity)) {
            for (hook, callback) in self.by_component[component.index()].iter().flat_map(|roster| roster.callbacks()) {
                hooks.push(IdHook { hook, id, moment: self.homes[&hook].1, callback: callback.clone() });
            }
        }
        hooks.sort_unstable_by_key(|hook| hook.hook);
        hooks
    }

    /// Takes out the hooks of entities whose records have been freed, for the caller to drop.
    pub(crate) fn take_of_ids(&mut self, entities: &[Entity]) -> Vec<IdHook<C>> {
        let hooks = self.list_of_ids(entities.iter().copied());
        hooks.iter().for_each(|hook| _ = self.homes.remove(&hook.hook));
        for (_, component) in entities.iter().filter_map(|entity| self.ids.by_entity.remove(entity)) {
            (self.by_component[component.index()], self.ids.saved) = Default::default();
        }
        hooks
    }

    /// Takes out the hooks of every tag and key, for the caller to drop.
    pub(crate) fn take_of_all_ids(&mut self, store: &mut Store) -> Vec<IdHook<C>> {
        let hooks = self.list_of_ids(self.hooked_ids().map(|(entity, _)| entity));
        hooks.iter().for_each(|hook| _ = self.remove(store, hook.hook));
        hooks
    }

    /// Finds each id again in a store whose contents have been replaced. Returns the hooks whose ids have gone, for the
    /// caller to drop.
    pub(crate) fn follow_ids(&mut self, store: &mut Store, by: Replacement<C>) -> Vec<IdHook<C>> {
        // A record that has been made anew has not been told of its hooks.
        let is_kept =
            |component: ComponentId| store.registry().records.get(component.index()).is_some_and(|own| own.hooked);
        let lost = Vec::from_iter(self.hooked_ids().filter(|&(_, component)| !is_kept(component)).map(|(id, _)| id));
        let mut hooks = self.take_of_ids(&lost);
        match by {
            Replacement::Image(revived) => hooks.extend(revived),
            Replacement::Save => hooks.iter_mut().for_each(|own| own.follow_name(store)),
        }
        hooks.retain(|own| {
            let has_id = own.has_id_in(store);
            if has_id {
                let component = store.component_for(own.id.entities()[0]);
                self.add(store, own.hook, (component, own.moment), own.callback.clone());
            }
            !has_id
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
