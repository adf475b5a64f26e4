//! The observers of each event type and of each entity.
//!
//! An event visits the global observers and the entity's own as one sequence, in the order of registration.

use super::lists::{CallbackList, Callbacks, HookId, ListIndex, SavedCallback, is_saved};
use crate::base::{handle::Entity, hash::Map, sync::unique, type_map::TypeMap, vec_bytes};
use alloc::{sync::Arc, vec::Vec};
use core::any::{Any, TypeId};

/// What an observer is given: the event, and the entity that it has reached. See
/// [`World::observe`](crate::World::observe).
#[derive(Debug)]
pub struct On<E> {
    pub(crate) entity: Entity,
    pub(crate) origin: Entity,
    pub(crate) event: E,
    pub(crate) stopped: bool,
}

impl<E> On<E> {
    /// The entity that the event has reached.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The entity at which the event was triggered. It differs from [`entity`](On::entity) once the event has
    /// [bubbled](crate::World::bubble).
    pub fn origin(&self) -> Entity {
        self.origin
    }

    /// The event.
    pub fn event(&self) -> &E {
        &self.event
    }

    /// The event, for writing. Later observers see the change, and so does the sender, who gets the event back.
    pub fn event_mut(&mut self) -> &mut E {
        &mut self.event
    }

    /// Stops the event from bubbling to the next ancestor. This entity's remaining observers still run.
    pub fn stop(&mut self) {
        self.stopped = true;
    }
}

/// The second argument must be an `On<E>`, where `E` is the event type that the observer is listed under.
type Observer<C> = dyn Fn(&mut C, &mut dyn Any) + Send + Sync;
pub(crate) type Callback<C> = Arc<Observer<C>>;

/// One entity's observers, by event type. No list is empty.
type EntityLists<C> = Vec<(TypeId, CallbackList<Observer<C>>)>;

/// An entity's own observers of an event. If this were inlined, the compiler would hash the entity even when no entity
/// has observers.
#[inline(never)]
fn entity_list<C>(
    map: &mut Map<Entity, EntityLists<C>>,
    event: TypeId,
    entity: Entity,
) -> Option<&mut CallbackList<Observer<C>>> {
    map.get_mut(&entity)?.iter_mut().find(|own| own.0 == event).map(|own| &mut own.1)
}

/// An event's progress through the observers of one entity: the global ones and its own, merged by id.
pub(crate) struct Delivery {
    event: TypeId,
    entity: Entity,
    /// The observer that was lent last, and whether it is one of the entity's own.
    current: HookId,
    is_own: bool,
    /// The last observer that may run. Any that is registered during the delivery has a greater id.
    last: HookId,
    /// Position hints for the next global observer, and for the next of the entity's own.
    positions: [usize; 2],
}

impl Delivery {
    #[inline(always)]
    pub(crate) fn is_over(&self) -> bool {
        self.current >= self.last
    }
}

/// A checkpoint's copy of the entities' own observers. It shares their closures with the world.
pub(crate) struct SavedObservers<C> {
    version: Option<u64>,
    /// By ascending id.
    list: Vec<SavedCallback<(TypeId, Entity), Observer<C>>>,
}

impl<C> Default for SavedObservers<C> {
    fn default() -> Self {
        SavedObservers { version: None, list: Vec::new() }
    }
}

impl<C> Clone for SavedObservers<C> {
    fn clone(&self) -> Self {
        SavedObservers { version: self.version, list: self.list.clone() }
    }
}

struct ObserverLists<C> {
    /// Each event type's position in `global`.
    by_event: TypeMap<Option<u32>>,
    global: Vec<CallbackList<Observer<C>>>,
    /// Only the entities that have observers.
    by_entity: Map<Entity, EntityLists<C>>,
}

impl<C> ListIndex for ObserverLists<C> {
    /// An event type, and an entity or `None` for the global observers.
    type Address = (TypeId, Option<Entity>);
    type Callback = Observer<C>;

    #[inline(always)]
    fn get_mut(&mut self, (event, entity): Self::Address) -> Option<&mut CallbackList<Observer<C>>> {
        match entity {
            Some(entity) => entity_list(&mut self.by_entity, event, entity),
            None => self.global.get_mut(self.by_event.get(event)? as usize),
        }
    }

    fn get_or_create(&mut self, (event, entity): Self::Address) -> &mut CallbackList<Observer<C>> {
        if let Some(entity) = entity {
            let own = self.by_entity.entry(entity).or_insert_with(|| Vec::with_capacity(1));
            return match own.iter().position(|own| own.0 == event) {
                Some(position) => &mut own[position].1,
                None => &mut own.push_mut((event, CallbackList::default())).1,
            };
        }
        if let Some(position) = self.by_event.get(event) {
            return &mut self.global[position as usize];
        }
        self.by_event.insert(event, Some(self.global.len() as u32));
        self.global.push_mut(CallbackList::default())
    }

    fn compact(&mut self) {
        self.global.iter_mut().for_each(CallbackList::compact);
        self.by_entity.shrink_to_fit();
        for own in self.by_entity.values_mut() {
            own.iter_mut().for_each(|(_, list)| list.compact());
            own.shrink_to_fit();
        }
    }

    fn bytes(&self) -> usize {
        let own = |own: &EntityLists<C>| vec_bytes(own) + own.iter().map(|(_, list)| list.bytes()).sum::<usize>();
        let lists: usize = self.global.iter().map(CallbackList::bytes).chain(self.by_entity.values().map(own)).sum();
        lists + self.by_event.bytes() + self.by_entity.allocation_size() + vec_bytes(&self.global)
    }
}

pub(crate) struct Observers<C> {
    callbacks: Callbacks<ObserverLists<C>>,
    /// The id of the newest observer.
    latest: HookId,
    /// Identifies the current set of entities' observers, so that a checkpoint can skip copying it. `None` if the set
    /// has changed since it was last saved.
    version: Option<u64>,
}

impl<C> Observers<C> {
    pub(crate) fn new() -> Self {
        let lists = ObserverLists { by_event: TypeMap::default(), global: Vec::new(), by_entity: Map::default() };
        Observers { callbacks: Callbacks::new(lists), latest: HookId::NONE, version: None }
    }

    pub(crate) fn add(&mut self, entity: Option<Entity>, event: TypeId, callback: Callback<C>) -> HookId {
        self.latest = HookId::new();
        self.version.take_if(|_| entity.is_some());
        self.callbacks.insert(self.latest, (event, entity), callback);
        self.latest
    }

    /// Takes an observer out, for the caller to drop.
    pub(crate) fn remove(&mut self, id: HookId) -> Option<Callback<C>> {
        let ((_, entity), callback) = self.callbacks.remove(id)?;
        if let Some(entity) = entity
            && let Some(own) = self.callbacks.lists.by_entity.get_mut(&entity)
        {
            self.version = None;
            own.retain(|(_, list)| !list.is_empty());
            if own.is_empty() {
                self.callbacks.lists.by_entity.remove(&entity);
            }
        }
        Some(callback)
    }

    /// Takes out an entity's own observers, for the caller to drop.
    pub(crate) fn remove_entity(&mut self, entity: Entity) -> EntityLists<C> {
        let own = self.callbacks.lists.by_entity.remove(&entity).unwrap_or_default();
        self.version.take_if(|_| !own.is_empty());
        own.iter().for_each(|(_, list)| self.callbacks.forget(list));
        own
    }

    /// The entities that have observers, in no particular order.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.callbacks.lists.by_entity.keys().copied()
    }

    /// Starts a delivery to the observers that exist now.
    #[inline(always)]
    pub(crate) fn delivery(&self, event: TypeId, entity: Entity) -> Delivery {
        Delivery { event, entity, current: HookId::NONE, is_own: false, last: self.latest, positions: [0; 2] }
    }

    /// Advances a delivery to its next observer, and returns a handle through which to call it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lend_next(&mut self, delivery: &mut Delivery) -> Option<Callback<C>> {
        let lists = &mut self.callbacks.lists;
        while !delivery.is_over() {
            let Delivery { event, entity, current, last, .. } = *delivery;
            let global = lists.by_event.get(event).map(|position| &mut lists.global[position as usize]);
            let own = if lists.by_entity.is_empty() { None } else { entity_list(&mut lists.by_entity, event, entity) };
            let global = global.and_then(|list| Some((list.next(current, &mut delivery.positions[0])?, list)));
            let own = own.and_then(|list| Some((list.next(current, &mut delivery.positions[1])?, list)));

            let is_own = own.as_ref().is_some_and(|own| global.as_ref().is_none_or(|global| own.0 < global.0));
            let has_other_list = own.is_some() && global.is_some();
            let (id, list) = if is_own { own } else { global }.filter(|&(id, _)| id <= last)?;
            let position = if is_own { &mut delivery.positions[1] } else { &mut delivery.positions[0] };
            (delivery.current, delivery.is_own) = (id, is_own);
            *position += 1;
            // Observers that are registered meanwhile do not run, so after the last entry there is no need to search
            // again.
            if !has_other_list && *position == list.len() {
                delivery.last = id;
            }
            if let Some(callback) = list.lend(id, *position - 1) {
                return Some(callback);
            }
        }
        None
    }

    /// Takes back the handle that `lend_next` last returned.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take_back(&mut self, delivery: &Delivery, callback: Callback<C>) {
        let Delivery { event, entity, current, is_own, positions: [global, own], .. } = *delivery;
        let position = if is_own { own } else { global } - 1;
        self.callbacks.take_back((event, is_own.then_some(entity)), current, position, callback);
    }

    /// Copies the entities' own observers into a checkpoint, unless it already has this version.
    pub(crate) fn save(&mut self, saved: &mut SavedObservers<C>) {
        let version = *self.version.get_or_insert_with(unique);
        if saved.version.take() != Some(version) {
            saved.list.clear();
            for (&entity, own) in &self.callbacks.lists.by_entity {
                own.iter().for_each(|(event, list)| list.save(&mut saved.list, |_| (*event, entity)));
            }
            saved.list.sort_unstable_by_key(|saved| saved.id);
        }
        saved.version = Some(version);
    }

    /// Restores the entities' own observers from a checkpoint, and returns those that it removes, for the caller to
    /// drop. Only entities that pass `is_alive` get theirs back. `all_alive` says that every saved entity does.
    pub(crate) fn rewind(
        &mut self,
        saved: &SavedObservers<C>,
        all_alive: bool,
        is_alive: impl Fn(Entity) -> bool,
    ) -> Vec<Callback<C>> {
        if all_alive && self.version == saved.version {
            return Vec::new();
        }
        let mut gone = Vec::new();
        for (&id, &(_, entity)) in self.callbacks.addresses() {
            if entity.is_some_and(|entity| !is_alive(entity) || !is_saved(&saved.list, id)) {
                gone.push(id);
            }
        }
        gone.sort_unstable();
        let gone = gone.into_iter().filter_map(|id| self.remove(id)).collect();
        for &SavedCallback { id, owner: (event, entity), ref callback } in &saved.list {
            if !self.callbacks.addresses().contains_key(&id) && is_alive(entity) {
                self.callbacks.insert(id, (event, Some(entity)), callback.clone());
            }
        }
        self.version = saved.version.filter(|_| all_alive);
        gone
    }

    pub(crate) fn compact(&mut self) {
        self.callbacks.compact();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.callbacks.bytes()
    }
}
