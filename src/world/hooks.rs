//! Registering and removing hooks. `design/hooks.md` gives the order in which they run.

use super::World;
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::traits::{Component, Relation};
use crate::hook::hooks::{Callback, Moment};
use crate::hook::lists::HookId;
use crate::store::record::Side;
use alloc::sync::Arc;

/// # Hooks
///
/// A hook is a closure that runs whenever a component or a link is added, overwritten or removed. Hooks run at once, in
/// the order in which they were registered, and may change anything: the operation then continues from the state that
/// it finds.
///
/// An operation runs its before-hooks (`on_replace`, `on_remove`, `on_unrelate`), makes its change, drops the old
/// values, and then runs every `on_add` and finally every `on_set`. Nesting hooks more than 256 deep panics.
impl World {
    /// Registers a hook that runs after an entity has gained a `T`.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Poisoned;
    /// # #[derive(Component)] struct Green;
    /// let mut world = World::new();
    /// world.on_add::<Poisoned>(|world, e| world.insert(e, Green).unwrap());
    /// let e = world.spawn(Poisoned);
    /// assert!(world.has::<Green>(e));
    /// ```
    pub fn on_add<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Add, hook)
    }

    /// Registers a hook that runs after every insert of a `T`, including the first. A write through `get_mut` or a
    /// query is not an insert.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let mut inserts = world.subscribe::<Entity>();
    /// world.on_set::<Health>(|world, e| world.send(e));
    /// let orc = world.spawn(Health(10));
    /// world.insert(orc, Health(20))?;
    /// world.get_mut::<Health>(orc)?.0 = 30;
    /// assert_eq!(inserts.read(&world).len(), 2);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn on_set<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Set, hook)
    }

    /// Registers a hook that runs before an insert overwrites a `T`, while the old value can still be read.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.on_replace::<Health>(|world, e| world.insert_resource(Score(world.get::<Health>(e).unwrap().0)));
    /// let orc = world.spawn(Health(10));
    /// world.insert(orc, Health(20))?;
    /// assert_eq!(world.resource::<Score>()?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn on_replace<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Replace, hook)
    }

    /// Registers a hook that runs once before a `T` is removed, taken, cleared or despawned, while it can still be
    /// read.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// world.on_remove::<Health>(|world, _| world.resource_mut::<Score>().unwrap().0 += 1);
    /// let orc = world.spawn(Health(10));
    /// world.despawn(orc)?;
    /// assert_eq!(world.resource::<Score>()?.0, 1);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn on_remove<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Remove, hook)
    }

    /// Registers a hook that runs after a new link of `R` is made. It is given the source and the target.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// # #[derive(Component)] struct Crewed;
    /// world.on_relate::<ChildOf>(|world, _child, parent| world.insert(parent, Crewed).unwrap());
    /// let ship = world.spawn(());
    /// world.spawn_child(ship, ())?;
    /// assert!(world.has::<Crewed>(ship));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn on_relate<R: Relation>(
        &mut self,
        hook: impl Fn(&mut World, Entity, Entity) + Send + Sync + 'static,
    ) -> HookId {
        self.hook_link::<R>(Moment::Add, Arc::new(hook))
    }

    /// Registers a hook that runs once before a link of `R` is removed, for any reason. It is given the source and the
    /// target.
    ///
    /// There is one case in which the link stays after this hook has run: a [`relate`](World::relate) was about to
    /// replace the link, and a hook made that call fail.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let mut departures = world.subscribe::<(Entity, Entity)>();
    /// world.on_unrelate::<ChildOf>(|world, child, parent| world.send((child, parent)));
    /// let ship = world.spawn(());
    /// let pod = world.spawn_child(ship, ())?;
    /// world.despawn(pod)?;
    /// assert!(departures.read(&world).eq([&(pod, ship)]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn on_unrelate<R: Relation>(
        &mut self,
        hook: impl Fn(&mut World, Entity, Entity) + Send + Sync + 'static,
    ) -> HookId {
        self.hook_link::<R>(Moment::Remove, Arc::new(hook))
    }

    /// Removes a hook or an observer, and returns whether it was registered. It is not called again, even by an
    /// operation that is already under way.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let hook = world.on_add::<Health>(|_, _| panic!("never runs"));
    /// assert!(world.unhook(hook));
    /// world.spawn(Health(10));
    /// ```
    pub fn unhook(&mut self, id: HookId) -> bool {
        self.hooks.remove(&mut self.store, id).is_some() || self.observers.remove(id).is_some()
    }

    fn hook_value<T: Component>(
        &mut self,
        moment: Moment,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> HookId {
        let component = self.store.register::<T>();
        self.hook(component, moment, Arc::new(move |world, entity, _| hook(world, entity)))
    }

    fn hook_link<R: Relation>(&mut self, moment: Moment, callback: Callback<World>) -> HookId {
        let relation = self.store.register_relation::<R>();
        self.hook(self.store.relations()[relation].column(Side::Out), moment, callback)
    }

    pub(super) fn hook(&mut self, component: ComponentId, moment: Moment, callback: Callback<World>) -> HookId {
        self.in_progress.changes += 1;
        let id = HookId::new();
        self.hooks.add(&mut self.store, id, (component, moment), callback);
        id
    }
}
