//! The observers of each event type and of each entity, in the order in which they were registered.

use super::lists::{CallbackList, Callbacks, HookId, ListIndex, SavedCallback, is_saved};
use crate::base::{handle::Entity, hash::Map, sync::unique, type_map::TypeMap, vec_bytes};
use alloc::{sync::Arc, vec::Vec};
use core::any::{Any, TypeId};

/// An event on its way through the observers of one entity, and perhaps of its ancestors.
/// See [`World::observe`](crate::World::observe).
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

    /// The entity at which it began.
    pub fn origin(&self) -> Entity {
        self.origin
    }

    /// The event.
    pub fn event(&self) -> &E {
        &self.event
    }

    /// The event, to change for later observers and for the sender, who gets it back.
    pub fn event_mut(&mut self) -> &mut E {
        &mut self.event
    }

    /// Keeps the event from going on to the next ancestor. This entity's remaining observers still run.
    pub fn stop(&mut self) {
        self.stopped = true;
    }
}

/// Takes an `On<E>`, for the event type that it is listed under.
type Observer<C> = dyn Fn(&mut C, &mut dyn Any) + Send + Sync;
pub(crate) type Callback<C> = Arc<Observer<C>>;

/// One entity's observers, by event type. No roster is empty.
type EntityLists<C> = Vec<(TypeId, CallbackList<Observer<C>>)>;

/// It is not inlined, or the entity would be hashed even where no entity has observers.
#[inline(never)]
fn entity_list<C>(
    map: &mut Map<Entity, EntityLists<C>>,
    event: TypeId,
    entity: Entity,
) -> Option<&mut CallbackList<Observer<C>>> {
    map.get_mut(&entity)?.iter_mut().find(|own| own.0 == event).map(|own| &mut own.1)
}

/// How far an event has got through the observers of one entity: the global ones and its own, merged by id.
pub(crate) struct Delivery {
    event: TypeId,
    entity: Entity,
    /// The observer whose turn it is, and whether that is one of the entity's own.
    current: HookId,
    is_own: bool,
    /// Observers that are registered after this one are left out.
    last: HookId,
    /// Hints of where the next global observer is, and the next of the entity's own.
    positions: [usize; 2],
}

impl Delivery {
    #[inline(always)]
    pub(crate) fn is_over(&self) -> bool {
        self.current >= self.last
    }
}

/// What a checkpoint holds of the entities' observers. It shares their closures.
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
    by_event: TypeMap<Option<u32>>,
    global: Vec<CallbackList<Observer<C>>>,
    by_entity: Map<Entity, EntityLists<C>>,
}

impl<C> ListIndex for ObserverLists<C> {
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
    latest: HookId,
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

    /// Moves a delivery on to its next observer, and lends that out.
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
            // Whoever is registered meanwhile is left out, so the last one needs no further search.
            if !has_other_list && *position == list.len() {
                delivery.last = id;
            }
            if let Some(callback) = list.lend(id, *position - 1) {
                return Some(callback);
            }
        }
        None
    }

    /// Takes back what `lend_next` last gave.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take_back(&mut self, delivery: &Delivery, callback: Callback<C>) {
        let Delivery { event, entity, current, is_own, positions: [global, own], .. } = *delivery;
        let position = if is_own { own } else { global } - 1;
        self.callbacks.take_back((event, is_own.then_some(entity)), current, position, callback);
    }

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

    /// Gives the entities the observers that were saved, and returns the others, for the caller to drop. Unless
    /// `all_live`, only those of the entities that `lives` accepts.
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
