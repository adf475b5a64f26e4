//! The observers of each event type and of each entity, in the order in which they were registered.

use super::{lists::HookId, roster::Roster};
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
type Own<C> = Vec<(TypeId, Roster<Observer<C>>)>;

/// It is not inlined, or the entity would be hashed even where no entity has observers.
#[inline(never)]
fn own_roster<C>(map: &mut Map<Entity, Own<C>>, event: TypeId, entity: Entity) -> Option<&mut Roster<Observer<C>>> {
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

struct Saved<C> {
    id: HookId,
    event: TypeId,
    entity: Entity,
    callback: Callback<C>,
}

/// What a checkpoint holds of the entities' observers. It shares their closures.
pub(crate) struct SavedObservers<C> {
    version: Option<u64>,
    /// By ascending id.
    list: Vec<Saved<C>>,
}

impl<C> Default for SavedObservers<C> {
    fn default() -> Self {
        SavedObservers { version: None, list: Vec::new() }
    }
}

impl<C> Clone for SavedObservers<C> {
    fn clone(&self) -> Self {
        let list = self.list.iter().map(|saved| Saved { callback: saved.callback.clone(), ..*saved }).collect();
        SavedObservers { version: self.version, list }
    }
}

pub(crate) struct Observers<C> {
    /// A position in `global`.
    by_event: TypeMap<Option<u32>>,
    global: Vec<Roster<Observer<C>>>,
    /// No list is empty.
    by_entity: Map<Entity, Own<C>>,
    /// The event of each observer, and its entity unless it is global.
    homes: Map<HookId, (TypeId, Option<Entity>)>,
    /// The newest observer.
    latest: HookId,
    /// Names the present state of `by_entity`, for checkpoints. `None` if that has changed since it was last named.
    version: Option<u64>,
}

impl<C> Observers<C> {
    pub(crate) fn new() -> Self {
        let (by_entity, homes) = Default::default();
        let (by_event, global) = Default::default();
        Observers { by_event, global, by_entity, homes, latest: HookId::NONE, version: None }
    }

    pub(crate) fn add(&mut self, entity: Option<Entity>, event: TypeId, callback: Callback<C>) -> HookId {
        self.latest = HookId::new();
        self.insert(self.latest, (event, entity), callback);
        self.latest
    }

    fn insert(&mut self, id: HookId, (event, entity): (TypeId, Option<Entity>), callback: Callback<C>) {
        self.version.take_if(|_| entity.is_some());
        if let Some(roster) = self.roster(event, entity) {
            roster.insert(id, callback);
        } else if let Some(entity) = entity {
            let own = self.by_entity.entry(entity).or_insert_with(|| Vec::with_capacity(1));
            own.push_mut((event, Roster::default())).1.insert(id, callback);
        } else {
            self.by_event.insert(event, Some(self.global.len() as u32));
            self.global.push_mut(Roster::default()).insert(id, callback);
        }
        self.homes.insert(id, (event, entity));
    }

    /// The observers of an event: an entity's own, or else the global ones.
    #[inline(always)]
    fn roster(&mut self, event: TypeId, entity: Option<Entity>) -> Option<&mut Roster<Observer<C>>> {
        match entity {
            Some(entity) => own_roster(&mut self.by_entity, event, entity),
            None => self.global.get_mut(self.by_event.get(event)? as usize),
        }
    }

    /// Takes an observer out, for the caller to drop.
    pub(crate) fn remove(&mut self, id: HookId) -> Option<Callback<C>> {
        let (event, entity) = self.homes.remove(&id)?;
        let callback = self.roster(event, entity)?.remove(id);
        self.version.take_if(|_| entity.is_some());
        if let Some(entity) = entity
            && let Some(own) = self.by_entity.get_mut(&entity)
        {
            own.retain(|(_, roster)| !roster.is_empty());
            if own.is_empty() {
                self.by_entity.remove(&entity);
            }
        }
        callback
    }

    /// Takes out an entity's observers, for the caller to drop.
    pub(crate) fn remove_entity(&mut self, entity: Entity) -> Own<C> {
        let own = self.by_entity.remove(&entity).unwrap_or_default();
        self.version.take_if(|_| !own.is_empty());
        own.iter().flat_map(|(_, roster)| roster.ids()).for_each(|(_, id)| _ = self.homes.remove(&id));
        own
    }

    /// The entities that have observers, in no particular order.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.by_entity.keys().copied()
    }

    /// Starts a delivery to the observers that exist now.
    #[inline(always)]
    pub(crate) fn delivery(&self, event: TypeId, entity: Entity) -> Delivery {
        Delivery { event, entity, current: HookId::NONE, is_own: false, last: self.latest, positions: [0; 2] }
    }

    /// Moves a delivery on to its next observer, and lends that out.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lend_next(&mut self, delivery: &mut Delivery) -> Option<Callback<C>> {
        while !delivery.is_over() {
            let Delivery { event, entity, current, last, .. } = *delivery;
            let global = self.by_event.get(event).map(|position| &mut self.global[position as usize]);
            let own = if self.by_entity.is_empty() { None } else { own_roster(&mut self.by_entity, event, entity) };
            let global = global.and_then(|roster| Some((roster.next(current, &mut delivery.positions[0])?, roster)));
            let own = own.and_then(|roster| Some((roster.next(current, &mut delivery.positions[1])?, roster)));

            let is_own = own.as_ref().is_some_and(|own| global.as_ref().is_none_or(|global| own.0 < global.0));
            let has_rival = own.is_some() && global.is_some();
            let (id, roster) = if is_own { own } else { global }.filter(|&(id, _)| id <= last)?;
            let position = if is_own { &mut delivery.positions[1] } else { &mut delivery.positions[0] };
            (delivery.current, delivery.is_own) = (id, is_own);
            *position += 1;
            // Whoever is registered meanwhile is left out, so the last one needs no further search.
            if !has_rival && *position == roster.len() {
                delivery.last = id;
            }
            if let Some(callback) = roster.lend(id, *position - 1) {
                return Some(callback);
            }
        }
        None
    }

    /// Takes back what `lend_next` last gave.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take_back(&mut self, delivery: &Delivery, callback: Callback<C>) {
        let Delivery { event, entity, current, is_own, positions: [global, own], .. } = *delivery;
        if let Some(roster) = self.roster(event, is_own.then_some(entity)) {
            roster.take_back(current, if is_own { own } else { global } - 1, callback);
        }
    }

    pub(crate) fn save(&mut self, saved: &mut SavedObservers<C>) {
        let version = *self.version.get_or_insert_with(unique);
        if saved.version.take() != Some(version) {
            saved.list.clear();
            for (&entity, own) in &self.by_entity {
                for (event, roster) in own {
                    let save = |(id, callback)| Saved { id, event: *event, entity, callback: Arc::clone(callback) };
                    saved.list.extend(roster.callbacks().map(save));
                }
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
        all_live: bool,
        lives: impl Fn(Entity) -> bool,
    ) -> Vec<Callback<C>> {
        if all_live && self.version == saved.version {
            return Vec::new();
        }
        let stays = |id, entity| lives(entity) && saved.list.binary_search_by_key(&id, |saved| saved.id).is_ok();
        let homes = self.homes.iter().filter(|&(&id, home)| home.1.is_some_and(|entity| !stays(id, entity)));
        let mut gone = Vec::from_iter(homes.map(|(&id, _)| id));
        gone.sort_unstable();
        let gone = gone.into_iter().filter_map(|id| self.remove(id)).collect();
        for Saved { id, event, entity, callback } in &saved.list {
            if !self.homes.contains_key(id) && lives(*entity) {
                self.insert(*id, (*event, Some(*entity)), callback.clone());
            }
        }
        self.version = saved.version.filter(|_| all_live);
        gone
    }

    pub(crate) fn compact(&mut self) {
        self.global.iter_mut().for_each(Roster::compact);
        self.by_entity.shrink_to_fit();
        for own in self.by_entity.values_mut() {
            own.iter_mut().for_each(|(_, roster)| roster.compact());
            own.shrink_to_fit();
        }
        self.homes.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        let own = |own: &Own<C>| vec_bytes(own) + own.iter().map(|(_, roster)| roster.bytes()).sum::<usize>();
        let lists: usize = self.global.iter().map(Roster::bytes).chain(self.by_entity.values().map(own)).sum();
        let maps = self.by_event.bytes() + self.by_entity.allocation_size() + self.homes.allocation_size();
        lists + maps + vec_bytes(&self.global)
    }
}
