//! Entities whose components are chosen at run time, or whose ids come from another world. Both are inserted as a
//! staged row, and run the same hooks as a typed `spawn` or `insert`.

use super::{World, drop_and_fail};
use crate::base::error::{Result, error};
use crate::base::handle::Entity;
use crate::component::bundle::{Bundle, StackBox};
use crate::hook::hooks::HookSubject;
use crate::store::{Store, builder::EntityBuilder, erased::Owner};
use core::any::{type_name, type_name_of_val};
use core::mem::MaybeUninit;

/// # Builders
impl World {
    /// Like [`spawn`](World::spawn), with the components of a builder, which is left empty. [`EntityBuilder`] has an
    /// example.
    pub fn spawn_built(&mut self, builder: &mut EntityBuilder) -> Entity {
        self.prepare_change();
        let mut staged = builder.unload(&mut self.store);
        let entity = self.commit_row(&mut staged, Owner::New);
        builder.reuse(staged);
        entity
    }

    /// Like [`insert`](World::insert), with the components of a builder, which is left empty.
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, and
    /// [`InProgress`](crate::ErrorKind::InProgress) if it is being despawned. The builder then keeps its components.
    pub fn insert_built(&mut self, entity: Entity, builder: &mut EntityBuilder) -> Result<()> {
        self.begin_insert(entity, type_name::<EntityBuilder>())?;
        let mut staged = builder.unload(&mut self.store);
        self.insert_row(entity, &mut staged);
        builder.reuse(staged);
        Ok(())
    }

    /// [Despawns](World::despawn) an entity, and returns its Rust components instead of dropping them.
    ///
    /// Hooks run first. The entity's tags, keys and links are dropped, and its children are despawned as usual.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// let (mut town, mut dungeon) = (World::new(), World::new());
    /// let hero = town.spawn(Health(10));
    ///
    /// let hero = dungeon.spawn_built(&mut town.take_entity(hero)?);
    /// assert_eq!((town.len(), dungeon.get::<Health>(hero)?.0), (0, 10));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if it stands for a Rust type.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook, if it is being despawned or one of its components
    ///   is being removed.
    pub fn take_entity(&mut self, entity: Entity) -> Result<EntityBuilder> {
        self.begin_on_ordinary(entity, "taken")?;
        if self.in_progress.is_dying(entity) {
            return Err(error!(InProgress, "entity {entity} is being despawned, so it cannot be taken"));
        }
        let is_being_removed = |&component: &_| self.in_progress.is_marked(HookSubject::value(entity, component));
        let values = self.store.components(entity).filter(|&component| self.store.records()[component].is_nameable());
        if let Some(component) = { values }.find(is_being_removed) {
            let name = &self.store.records()[component];
            return Err(error!(InProgress, "the `{name}` of entity {entity} is being removed, so it cannot be taken"));
        }
        Ok(self.despawn_recursive(entity, |store| store.take_components(entity)))
    }
}

/// # External ids
impl World {
    /// Creates an empty world in which only [`spawn_at`](World::spawn_at) gives out the [indexes](Entity::index) below
    /// `count`. A client can then mirror a server's entities under the server's handles, and spawn its own beside them.
    ///
    /// Each of those indexes takes 12 bytes from the start. Snapshots and saves record the count.
    ///
    /// # Panics
    /// If `count` is more than 2^31.
    pub fn with_external_ids(count: u32) -> World {
        assert!(count <= Entity::FIRST_TYPE, "a world holds at most 2^31 entities, so {count} ids cannot be external");
        World::from_store(Store::with_external_ids(count))
    }

    /// Like [`spawn`](World::spawn), but the entity gets a handle that came from elsewhere.
    ///
    /// Any generation is accepted, even that of an entity which has lived here before. Old handles to that entity then
    /// work again. If a hook despawns an entity and respawns it this way, the operation that called the hook continues
    /// with the new entity.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// let mut server = World::new();
    /// let knight = server.spawn(Health(10));
    ///
    /// let mut client = World::with_external_ids(1024);
    /// let cursor = client.spawn(());
    /// client.spawn_at(knight, Health(10))?;
    /// assert!(client.contains(knight) && cursor != knight);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if the index is not [external](World::with_external_ids), or a living
    /// entity has it.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    pub fn spawn_at(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        let (name, mut storage) = (type_name_of_val(&bundle), MaybeUninit::uninit());
        let bundle = StackBox::new(&mut storage, bundle.__unpack());
        if let Err(error) = self.begin_spawn_at(entity) {
            return drop_and_fail(bundle, error);
        }
        self.staging(|world, staged| {
            world.store.stage_bundle(staged, bundle, name);
            world.commit_row(staged, Owner::External(entity));
        });
        Ok(())
    }

    /// Calls `prepare_change`, and fails unless the entity's slot is external and vacant.
    fn begin_spawn_at(&mut self, entity: Entity) -> Result<()> {
        self.prepare_change();
        let (entities, index) = (self.store.entities(), entity.index());
        if index >= entities.external {
            let count = entities.external;
            return Err(error!(
                InvalidId,
                "entity {entity} cannot be spawned, since this world has {count} external ids; \
                 make it with `World::with_external_ids` and more than {index}"
            ));
        }
        match entities.slots[index as usize].generation {
            0 => Ok(()),
            used => Err(error!(InvalidId, "entity {entity} cannot be spawned while {index}v{used} is alive")),
        }
    }
}
