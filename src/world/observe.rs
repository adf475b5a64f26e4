//! Observers: events that are delivered at once, to one entity or to its ancestors too.
//!
//! At each entity, an event reaches only the observers that were registered when it arrived there.

use super::World;
use crate::base::error::Result;
use crate::base::{handle::Entity, hash::Set};
use crate::component::traits::Relation;
use crate::hook::lists::HookId;
use crate::hook::observers::{Callback, On};
use alloc::sync::Arc;
use core::any::{Any, TypeId, type_name};

/// Wraps an observer so that it takes its `On<E>` as `dyn Any`.
fn erase<E: 'static>(observer: impl Fn(&mut World, &mut On<E>) + Send + Sync + 'static) -> Callback<World> {
    Arc::new(move |world, on| observer(world, on.downcast_mut().expect("observers are listed by their event's type")))
}

/// # Observers
///
/// An observer is a closure that runs when an event, which is any value, is triggered at an entity. Like hooks,
/// observers run at once, with `&mut World`. Global observers and an entity's own run together, in the order in which
/// they were registered. [`unhook`](World::unhook) removes one.
impl World {
    /// Registers an observer that runs for every event of type `E`, at each entity that the event reaches.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// struct Damage(u32);
    ///
    /// world.observe::<Damage>(|world, on| world.get_mut::<Health>(on.entity()).unwrap().0 -= on.event().0);
    /// let orc = world.spawn(Health(10));
    /// world.trigger(orc, Damage(3))?;
    /// assert_eq!(world.get::<Health>(orc)?.0, 7);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn observe<E: 'static>(&mut self, observer: impl Fn(&mut World, &mut On<E>) + Send + Sync + 'static) -> HookId {
        self.observers.add(None, TypeId::of::<E>(), erase(observer))
    }

    /// Registers an observer that runs for every event of type `E` that reaches one entity. It is removed when the
    /// entity is despawned.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// struct Touch;
    ///
    /// let [mine, rock] = [(); 2].map(|()| world.spawn(()));
    /// world.observe_entity::<Touch>(mine, |world, on| world.despawn(on.entity()).unwrap())?;
    /// world.trigger(rock, Touch)?;
    /// world.trigger(mine, Touch)?;
    /// assert!(world.contains(rock) && !world.contains(mine));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    pub fn observe_entity<E: 'static>(
        &mut self,
        entity: Entity,
        observer: impl Fn(&mut World, &mut On<E>) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.begin_change(entity, type_name::<E>())?;
        self.store.mark_for_cleanup(entity);
        Ok(self.observers.add(Some(entity), TypeId::of::<E>(), erase(observer)))
    }

    /// Delivers an event to the global observers and the entity's own, and returns it as they left it.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// struct Damage(u32);
    ///
    /// let knight = world.spawn(());
    /// world.observe_entity::<Damage>(knight, |_, on| on.event_mut().0 /= 2)?;
    /// assert_eq!(world.trigger(knight, Damage(10))?.0, 5);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    pub fn trigger<E: 'static>(&mut self, entity: Entity, event: E) -> Result<E> {
        self.begin_change(entity, type_name::<E>())?;
        let mut on = On { entity, origin: entity, event, stopped: false };
        self.deliver(&mut on);
        Ok(on.event)
    }

    /// Delivers an event to an entity, then to its first target in `R`, and so on, until an observer [stops](On::stop)
    /// it. Returns the event as the observers left it.
    ///
    /// The next target is looked up after the current entity's observers have run. If `R` has a cycle, each entity is
    /// reached once. If an observer despawns the current entity, its links are removed too, so the event goes no
    /// further.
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
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the first entity is dead.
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

    /// Runs the observers that are registered now. Stops early if the entity is despawned.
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
