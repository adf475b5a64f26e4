//! Registering hooks. `design/hooks.md` gives the order in which they run.

use super::World;
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::traits::{Component, Relation};
use crate::hook::hooks::{Callback, Moment};
use crate::hook::lists::HookId;
use crate::store::record::Side;
use alloc::sync::Arc;

/// Hooks run at once, in the order in which they were registered, and may change anything: the operation then carries on
/// from what it finds. One operation runs its before-hooks, commits, drops old values, then runs every `on_add`, then
/// every `on_set`. Hooks nested more than 256 deep panic.
impl World {
    /// Runs after an entity has gained a `T`.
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

    /// Runs after every insert of a `T`, the first too. A write in place is not an insert.
    pub fn on_set<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Set, hook)
    }

    /// Runs before an insert overwrites a `T`, while the old value can be read.
    pub fn on_replace<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Replace, hook)
    }

    /// Runs once before a `T` is removed, taken, cleared or despawned, while it can be read.
    pub fn on_remove<T: Component>(&mut self, hook: impl Fn(&mut World, Entity) + Send + Sync + 'static) -> HookId {
        self.hook_value::<T>(Moment::Remove, hook)
    }

    /// Runs after a new link of `R` is made, with its source and its target.
    pub fn on_relate<R: Relation>(
        &mut self,
        hook: impl Fn(&mut World, Entity, Entity) + Send + Sync + 'static,
    ) -> HookId {
        self.hook_link::<R>(Moment::Add, Arc::new(hook))
    }

    /// Runs once before a link of `R` goes, for whatever reason, with its source and its target.
    ///
    /// If a hook makes the [`relate`](World::relate) that would replace the link fail, the link stays though this has run.
    pub fn on_unrelate<R: Relation>(
        &mut self,
        hook: impl Fn(&mut World, Entity, Entity) + Send + Sync + 'static,
    ) -> HookId {
        self.hook_link::<R>(Moment::Remove, Arc::new(hook))
    }

    /// Removes a hook or an observer, and says whether it was there. It does not start again, even in this operation.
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
