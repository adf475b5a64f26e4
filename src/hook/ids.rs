//! Keeps the hooks of tags and keys attached to the ids that they were registered for.
//!
//! Hooks are listed by component id. But the record of a tag or a key is freed with its entity, and a restore or a load
//! can recreate it under another component id. So every tag or key that has hooks is recorded here, and after such a
//! change its hooks are moved to its new component or dropped.

use super::hooks::{Hook, Hooks, Moment};
use super::lists::{HookId, SavedCallback, is_saved};
use crate::base::hash::{Map, Set};
use crate::base::sync::{Ordering::Relaxed, UnmodelledU64};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::links::id::{Form, Id};
use crate::store::{Store, record::Role};
use alloc::{sync::Arc, vec::Vec};

/// A flag that is set when a hook is removed by `unhook`, but not when it is removed with its id. Checkpoints share the
/// flag. It is accessed only under `&mut World`, so it needs no ordering.
type Unhooked = Arc<UnmodelledU64>;

/// A hook of a tag or a key, held outside the lists.
pub(crate) type IdHook<C> = SavedCallback<IdOwner, Hook<C>>;

/// What is needed to put an `IdHook` back in the lists.
#[derive(Clone)]
pub(crate) struct IdOwner {
    id: Id,
    moment: Moment,
    unhooked: Unhooked,
}

impl IdOwner {
    fn entity(&self) -> Entity {
        self.id.entities()[0]
    }

    /// Whether the id is alive in a store, and is still a tag or the same key.
    fn exists_in(&self, store: &Store) -> bool {
        match (self.id.0, store.expect_component(self.id)) {
            (Form::Plain(_), Ok(component)) => !matches!(store.records()[component].role, Role::Key(_)),
            (_, component) => component.is_ok(),
        }
    }
}

/// The hooks of all tags and keys, by ascending `HookId`. Checkpoints share one list until the hooks change.
pub(crate) type SavedHooks<C> = Option<Arc<[IdHook<C>]>>;

pub(super) struct HookedIds<C> {
    /// Each tag or key that has hooks, and the component that they are listed under.
    by_entity: Map<Entity, (Id, ComponentId)>,
    /// The flag of each hook of a tag or a key.
    flags: Map<HookId, Unhooked>,
    /// The cached result of `Hooks::save`. Any change to those hooks clears it.
    saved: SavedHooks<C>,
}

impl<C> Default for HookedIds<C> {
    fn default() -> Self {
        HookedIds { by_entity: Map::default(), flags: Map::default(), saved: None }
    }
}

impl<C> HookedIds<C> {
    /// Records a new hook, if its component is a tag or a key.
    pub(super) fn added(&mut self, store: &Store, component: ComponentId, hook: HookId) {
        if let Some(id) = store.id_for(&store.records()[component]).filter(|id| !id.entities()[0].is_type()) {
            self.by_entity.insert(id.entities()[0], (id, component));
            self.flags.entry(hook).or_default();
            self.saved = None;
        }
    }

    /// Records that a hook was unhooked. `has_others` says whether its component still has hooks.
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

    /// Copies the hooks of some tags and keys, in the order of registration. No entity may be given twice.
    fn list_of_ids(&self, entities: impl Iterator<Item = Entity>) -> Vec<IdHook<C>> {
        let mut hooks = Vec::new();
        for &(id, component) in entities.filter_map(|entity| self.ids.by_entity.get(&entity)) {
            let owner = |hook| {
                let (_, moment) = self.callbacks.addresses()[&hook];
                IdOwner { id, moment, unhooked: self.ids.flags[&hook].clone() }
            };
            self.callbacks.lists.by_component[component.index()].iter().for_each(|list| list.save(&mut hooks, owner));
        }
        hooks.sort_unstable_by_key(|hook| hook.id);
        hooks
    }

    /// Takes out the hooks of some tags and keys, for the caller to drop. No entity may be given twice. It does not
    /// clear the store's `hooked` flags.
    pub(crate) fn take_of_ids(&mut self, entities: &[Entity]) -> Vec<IdHook<C>> {
        let hooks = self.list_of_ids(entities.iter().copied());
        hooks.iter().for_each(|hook| _ = self.ids.flags.remove(&hook.id));
        for (_, component) in entities.iter().filter_map(|entity| self.ids.by_entity.remove(entity)) {
            let lists = core::mem::take(&mut self.callbacks.lists.by_component[component.index()]);
            lists.iter().for_each(|list| self.callbacks.forget(list));
            self.ids.saved = None;
        }
        hooks
    }

    /// Takes out the hooks of the tags and keys that are `wanted`, and clears their `hooked` flags. It also takes out
    /// those whose record has been freed or recreated.
    pub(crate) fn take_where(&mut self, store: &mut Store, wanted: impl Fn(Entity) -> bool) -> Vec<IdHook<C>> {
        let mut entities = Vec::new();
        for (entity, component) in self.hooked_ids() {
            // A record that has been recreated does not have its `hooked` flag set.
            let is_kept = store.records().all.get(component.index()).is_some_and(|record| record.hooked);
            if is_kept && wanted(entity) {
                store.set_hooked(component, false);
            }
            entities.extend((!is_kept || wanted(entity)).then_some(entity));
        }
        self.take_of_ids(&entities)
    }

    /// Reattaches hooks after the store's contents have been replaced. A tag is found by its entity, and a key also by
    /// its name and type. Returns the hooks that are no longer registered, for the caller to drop.
    ///
    /// `saved` is a checkpoint's hooks. Any of them that was removed with its id comes back, and replaces the hooks
    /// that the id's entity has gained since the checkpoint.
    pub(crate) fn follow_ids(&mut self, store: &mut Store, saved: &SavedHooks<C>) -> Vec<IdHook<C>> {
        let saved = saved.as_deref().unwrap_or_default();
        let went_with_id = |hook: &&IdHook<C>| {
            !self.callbacks.addresses().contains_key(&hook.id) && hook.owner.unhooked.load(Relaxed) == 0
        };
        let revived = Vec::from_iter(saved.iter().filter(went_with_id).cloned());
        let revived_ids = Set::from_iter(revived.iter().map(|hook| hook.owner.entity()));

        let (mut hooks, mut keys) = (self.take_where(store, |entity| revived_ids.contains(&entity)), None);
        for hook in &mut hooks {
            if let Form::Key(key) = &mut hook.owner.id.0
                && store.records().keyed(*key).is_none()
            {
                *key = keys.get_or_insert_with(|| store.keys_by_definition()).find_like(*key);
            }
        }
        hooks.extend(revived);
        hooks.retain(|SavedCallback { id, owner, callback }| {
            let stays = owner.exists_in(store) && (!revived_ids.contains(&owner.entity()) || is_saved(saved, *id));
            if stays {
                let component = store.component_for(owner.entity());
                self.ids.flags.insert(*id, owner.unhooked.clone());
                self.add(store, *id, (component, owner.moment), callback.clone());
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
