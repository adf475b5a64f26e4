//! Byte components: run-time components whose values are plain bytes, for scripts that lay out their own structs.
//!
//! A `ByteKey` can outlive its component, so every use checks that it still names a byte component.

use super::World;
use crate::base::error::{Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::descriptor::{Bytes, Descriptor};
use crate::component::options::{self, ByteLayout, KeyOptions};
use crate::links::id::{Form, Id};
use crate::store::keys::RawKey;
use core::{alloc::Layout, any::TypeId, fmt, hash::Hash};

/// A handle to a run-time component whose values are plain bytes. [`World::define_bytes`] returns one.
///
/// A key never comes to name a different component. After a restore or a load it still works if its entity stands for a
/// component of the same name and layout. Otherwise using it is an error, and [`World::byte_key`] finds the component
/// again.
#[derive(Clone, Copy)]
pub struct ByteKey(RawKey, Layout);

impl ByteKey {
    /// The most bytes that one value can have: 64 KiB.
    pub const MAX_SIZE: usize = options::MAX_SIZE;

    /// The strictest alignment that values can have: 4,096.
    pub const MAX_ALIGN: usize = options::MAX_ALIGN;

    /// The entity that stands for the component. Despawning it removes the component from every holder.
    pub fn entity(self) -> Entity {
        self.0.entity
    }

    /// The size and the alignment of each value.
    pub fn layout(self) -> Layout {
        self.1
    }
}

impl PartialEq for ByteKey {
    fn eq(&self, other: &ByteKey) -> bool {
        self.0.names_same(other.0)
    }
}

impl Eq for ByteKey {}

impl Hash for ByteKey {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.0.entity.hash(state);
    }
}

impl fmt::Debug for ByteKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ByteKey({})", self.0.entity)
    }
}

impl From<ByteKey> for Id {
    fn from(key: ByteKey) -> Id {
        Id(Form::Key(key.0))
    }
}

/// # Byte components
impl World {
    /// Defines a component whose values are plain bytes, or returns the one that already has this name and layout.
    ///
    /// Every value has the layout's size and alignment, so a script can read it as a struct of its own. Snapshots,
    /// copies, saves and scenes hold the bytes unchanged, and the component need not be registered for them.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// use std::alloc::Layout;
    ///
    /// let mut world = World::new();
    /// let colour = world.define_bytes("colour", Layout::new::<[u8; 3]>())?;
    /// let lamp = world.spawn(());
    /// world.set_bytes(lamp, colour, &[255, 128, 0])?;
    /// world.get_bytes_mut(lamp, colour)?[2] = 64;
    /// assert_eq!(world.get_bytes(lamp, world.byte_key("colour")?)?, [255, 128, 64]);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`InvalidValue`](crate::ErrorKind::InvalidValue) if the size is 0, over [`ByteKey::MAX_SIZE`] or not a
    ///   multiple of the alignment, or the alignment is over [`ByteKey::MAX_ALIGN`].
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if a run-time component already has this name, with another type,
    ///   layout or options.
    pub fn define_bytes(&mut self, name: &str, layout: Layout) -> Result<ByteKey> {
        self.define_bytes_with(name, layout, KeyOptions::new())
    }

    /// Like [`define_bytes`](World::define_bytes), with options.
    ///
    /// # Errors
    /// [`InvalidValue`](crate::ErrorKind::InvalidValue) or [`InvalidId`](crate::ErrorKind::InvalidId), as for
    /// `define_bytes`.
    pub fn define_bytes_with(&mut self, name: &str, layout: Layout, options: KeyOptions) -> Result<ByteKey> {
        let checked = ByteLayout::new(name, layout.size() as u64, layout.align() as u64)?;
        let descriptor = Descriptor::of_bytes(checked, options);
        self.store.expect_free_or_alike(name, &descriptor)?;
        Ok(ByteKey(self.define_described(name, descriptor), layout))
    }

    /// Finds the byte component that was defined with this name. It also works after a load.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if there is none.
    pub fn byte_key(&self, name: &str) -> Result<ByteKey> {
        let record = self.store.component_named(name, TypeId::of::<Bytes>()).map(|found| &self.store.records()[found]);
        let found = record.and_then(|record| Some(ByteKey(self.store.key_of(record)?, record.descriptor.layout)));
        found.ok_or_else(|| error!(InvalidId, "no byte component `{name}` is defined"))
    }

    #[inline]
    fn expect_byte_key(&self, entity: Entity, key: ByteKey) -> Result<ComponentId> {
        let records = self.store.records();
        records.keyed(key.0).filter(|&component| records[component].descriptor.is_bytes()).ok_or_else(|| {
            error!(
                InvalidId,
                "{key:?}, used on entity {entity}, names no component here; find it again with `World::byte_key`"
            )
        })
    }

    /// Adds or overwrites an entity's value of a byte component, and runs its [hooks](World::on_add_id). `value` need
    /// not be aligned. [`remove_id`](World::remove_id) removes the value.
    ///
    /// # Errors
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the key names no component of this world.
    /// - [`InvalidValue`](crate::ErrorKind::InvalidValue) if the length of `value` is not the layout's size.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if the entity is being despawned, or the key has hooks and is
    ///   being despawned.
    pub fn set_bytes(&mut self, entity: Entity, key: ByteKey, value: &[u8]) -> Result<()> {
        let component = self.expect_byte_key(entity, key)?;
        let record = &self.store.records()[component];
        let (size, len) = (record.descriptor.layout.size(), value.len());
        if len != size {
            return Err(error!(InvalidValue, "`{record}` has {size} bytes, so entity {entity} cannot be given {len}"));
        }
        self.begin_set_key(entity, component)?;
        self.insert_staged(entity, |store, staged| store.stage_bytes(staged, component, value));
        Ok(())
    }

    /// Borrows an entity's value of a byte component. The slice has the layout's size and alignment.
    ///
    /// # Errors
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the key names no component of this world.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if it has no value.
    pub fn get_bytes(&self, entity: Entity, key: ByteKey) -> Result<&[u8]> {
        let component = self.expect_byte_key(entity, key)?;
        self.store.value_bytes(entity, component).ok_or_else(|| self.missing_key(entity, component))
    }

    /// Like [`get_bytes`](World::get_bytes), for writing. If the key is tracked, the value counts as changed whether or
    /// not you write to it.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId), [`DeadEntity`](crate::ErrorKind::DeadEntity) or
    /// [`MissingComponent`](crate::ErrorKind::MissingComponent), as for `get_bytes`.
    pub fn get_bytes_mut(&mut self, entity: Entity, key: ByteKey) -> Result<&mut [u8]> {
        let component = self.expect_holder(entity, self.expect_byte_key(entity, key)?)?;
        Ok(self.store.value_bytes_mut(entity, component).expect("it is held"))
    }
}
