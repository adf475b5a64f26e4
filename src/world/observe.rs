//! Events that are delivered at once, to the observers of one entity or of its ancestors too.

use super::World;
use crate::base::error::Result;
use crate::base::{handle::Entity, hash::Set};
use crate::component::traits::Relation;
use crate::hook::lists::HookId;
use crate::hook::observers::{Callback, On};
use alloc::sync::Arc;
use core::any::{Any, TypeId, type_name};

fn erase<E: 'static>(observer: impl Fn(&mut World, &mut On<E>) + Send + Sync + 'static) -> Callback<World> {
    Arc::new(move |world, on| observer(world, on.downcast_mut().expect("observers are listed by their event's type")))
}

/// Observers run like hooks: at once, with `&mut World`, and in the order in which they were registered, whether for
/// one entity or for all.
impl World {
    /// Runs `observer` for every `E`, at each entity that it reaches.
    pub fn observe<E: 'static>(&mut self, observer: impl Fn(&mut World, &mut On<E>) + Send + Sync + 'static) -> HookId {
        self.observers.add(None, TypeId::of::<E>(), erase(observer))
    }

    /// Runs `observer` for every `E` that reaches one entity, until that is despawned.
    pub fn observe_entity<E: 'static>(
        &mut self,
        entity: Entity,
        observer: impl Fn(&mut World, &mut On<E>) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.begin_change(entity, type_name::<E>())?;
        self.store.mark_for_cleanup(entity);
        Ok(self.observers.add(Some(entity), TypeId::of::<E>(), erase(observer)))
    }

    /// Delivers an event to an entity's observers, and gives it back as they left it.
    pub fn trigger<E: 'static>(&mut self, entity: Entity, event: E) -> Result<E> {
        self.begin_change(entity, type_name::<E>())?;
        let mut on = On { entity, origin: entity, event, stopped: false };
        self.deliver(&mut on);
        Ok(on.event)
    }

    /// Delivers an event to an entity, then to its first target in `R`, and so on, until an observer stops it.
    ///
    /// Each target is read after the observers before it have run. If `R` has a loop, each entity is reached once. If an
    /// observer despawns the entity that the event is at, its links go with it, so the event goes no further.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// struct Damage(u32);
    ///
    /// let mut world = World::new();
    /// let knight = world.spawn(());
    /// let armour = world.spawn_child(knight, ())?;
    /// world.observe_entity::<Damage>(armour, |_, on| on.event_mut().0 /= 2)?;
    /// world.observe_entity::<Damage>(knight, |_, on| on.event_mut().0 -= 1)?;
    /// assert_eq!(world.bubble::<ChildOf, _>(armour, Damage(10))?.0, 4);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn bubble<R: Relation, E: 'static>(&mut self, entity: Entity, event: E) -> Result<E> {
        self.begin_change(entity, type_name::<E>())?;
        let mut on = On { entity, origin: entity, event, stopped: false };
        let (mut reached, mut next) = (Set::default(), Some(entity));
        while let Some(entity) = next.filter(|&entity| !on.stopped && (R::ACYCLIC || reached.insert(entity))) {
            on.entity = entity;
            self.deliver(&mut on);
            next = self.target::<R>(entity);
        }
        Ok(on.event)
    }

    /// Runs the observers that exist now, for as long as the entity lives.
    #[inline]
    fn deliver<E: 'static>(&mut self, on: &mut On<E>) {
        let entity = on.entity;
        let mut delivery = self.observers.delivery(TypeId::of::<E>(), entity);
        while !delivery.is_over()
            && self.contains(entity)
            && let Some(callback) = self.observers.lend_next(&mut delivery)
        {
            self.run_nested(|_| type_name::<E>().into(), |world| callback(world, on as &mut dyn Any));
            self.observers.take_back(&delivery, callback);
        }
    }
}
