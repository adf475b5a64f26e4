//! The observers of each event type and of each entity, in the order in which they were registered.

use super::registry::HookId;
use crate::base::{handle::Entity, hash::Map, type_map::TypeMap};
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
pub(crate) type Callback<C> = Arc<dyn Fn(&mut C, &mut dyn Any) + Send + Sync>;

pub(crate) struct Observer<C> {
    pub(crate) id: HookId,
    pub(crate) event: TypeId,
    callback: Callback<C>,
    /// A second handle to lend to a call, which spares it two locked instructions.
    pub(crate) spare: Option<Callback<C>>,
}

impl<C> Observer<C> {
    #[inline]
    pub(crate) fn lend(&mut self) -> Callback<C> {
        self.spare.take().unwrap_or_else(|| self.callback.clone())
    }
}

pub(crate) struct Observers<C> {
    /// A position in `global`.
    by_event: TypeMap<Option<u32>>,
    global: Vec<Vec<Observer<C>>>,
    /// No list is empty.
    by_entity: Map<Entity, Vec<Observer<C>>>,
    /// The entity of each observer in `by_entity`.
    entity_of: Map<HookId, Entity>,
    /// The newest observer.
    pub(crate) latest: HookId,
}

impl<C> Observers<C> {
    pub(crate) fn new() -> Self {
        let (by_entity, entity_of) = Default::default();
        Observers { by_event: TypeMap::default(), global: Vec::new(), by_entity, entity_of, latest: HookId::NONE }
    }

    pub(crate) fn add(&mut self, entity: Option<Entity>, event: TypeId, callback: Callback<C>) -> HookId {
        self.latest = HookId::new();
        let list = if let Some(entity) = entity {
            self.entity_of.insert(self.latest, entity);
            self.by_entity.entry(entity).or_default()
        } else if let Some(position) = self.by_event.get(event) {
            &mut self.global[position as usize]
        } else {
            self.by_event.insert(event, Some(self.global.len() as u32));
            self.global.push_mut(Vec::new())
        };
        list.push(Observer { id: self.latest, event, callback, spare: None });
        self.latest
    }

    pub(crate) fn remove(&mut self, id: HookId) -> Option<Observer<C>> {
        let take = |list: &mut Vec<Observer<C>>| Some(list.remove(list.iter().position(|observer| observer.id == id)?));
        let Some(entity) = self.entity_of.remove(&id) else { return self.global.iter_mut().find_map(take) };
        let list = self.by_entity.get_mut(&entity)?;
        let observer = take(list);
        if list.is_empty() {
            self.by_entity.remove(&entity);
        }
        observer
    }

    /// Takes out an entity's observers, for the caller to drop.
    pub(crate) fn remove_entity(&mut self, entity: Entity) -> Vec<Observer<C>> {
        let observers = self.by_entity.remove(&entity).unwrap_or_default();
        observers.iter().for_each(|observer| _ = self.entity_of.remove(&observer.id));
        observers
    }

    /// The entities that have observers, in no particular order.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.by_entity.keys().copied()
    }

    /// The first observer of an event at an entity that was registered after `after`.
    #[inline]
    pub(crate) fn next(&mut self, event: TypeId, entity: Entity, after: HookId) -> Option<&mut Observer<C>> {
        let later = |list: &Vec<Observer<C>>| list.partition_point(|observer| observer.id <= after);
        let global = self.by_event.get(event).and_then(|position| {
            let list = &mut self.global[position as usize];
            let next = later(list);
            list.get_mut(next)
        });
        if self.by_entity.is_empty() {
            return global;
        }
        let own = self.by_entity.get_mut(&entity).and_then(|list| {
            let next = later(list);
            list[next..].iter_mut().find(|observer| observer.event == event)
        });
        global.into_iter().chain(own).min_by_key(|observer| observer.id)
    }
}
