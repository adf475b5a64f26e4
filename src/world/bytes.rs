//! Components that are nothing but bytes, for scripts that lay out their own values.

use super::World;
use crate::base::error::{Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::descriptor::{Bytes, Descriptor};
use crate::component::options::{self, ByteLayout, KeyOptions};
use crate::links::id::{Form, Id};
use crate::store::keys::RawKey;
use core::{alloc::Layout, any::TypeId, fmt, hash::Hash};

/// Names a component that [`World::define_bytes`] has made.
///
/// It never names another. After a restore or a load it works if its entity stands for a component of the same name and
/// layout, and is an error otherwise; [`World::byte_key`] finds the component again.
#[derive(Clone, Copy)]
pub struct ByteKey(RawKey, Layout);

impl ByteKey {
    /// The most bytes that one value can have: 64 KiB.
    pub const MAX_SIZE: usize = options::MAX_SIZE;

    /// The strictest alignment that values can have: 4,096.
    pub const MAX_ALIGN: usize = options::MAX_ALIGN;

    /// The entity that stands for the component. Despawning it takes the component off every holder.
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

impl World {
    /// Makes a component whose values are plain bytes, or finds the one that has this name and layout already.
    ///
    /// Every value has the layout's size and alignment, so a script can read it as a struct of its own. Snapshots,
    /// copies, saves and scenes hold the bytes as they are, with no call on a registry.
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
    /// If the size is 0, over [`ByteKey::MAX_SIZE`] or no multiple of the alignment, or if that is over
    /// [`ByteKey::MAX_ALIGN`]. Also if the name is taken by a run-time component that is defined in another way.
    pub fn define_bytes(&mut self, name: &str, layout: Layout) -> Result<ByteKey> {
        self.define_bytes_with(name, layout, KeyOptions::new())
    }

    /// [`define_bytes`](World::define_bytes), with options.
    ///
    /// # Errors
    /// As for `define_bytes`.
    pub fn define_bytes_with(&mut self, name: &str, layout: Layout, options: KeyOptions) -> Result<ByteKey> {
        let checked = ByteLayout::new(name, layout.size() as u64, layout.align() as u64)?;
        let descriptor = Descriptor::of_bytes(checked, options);
        self.store.expect_free_or_alike(name, &descriptor)?;
        Ok(ByteKey(self.define_described(name, descriptor), layout))
    }

    /// Finds the byte component that was defined with this name, also after a load.
    ///
    /// # Errors
    /// If there is none.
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
    /// not be aligned. [`remove_id`](World::remove_id) removes it.
    ///
    /// # Errors
    /// If `value` has another length than the layout's size, the entity is dead or being despawned, or the key names no
    /// component of this world.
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

    /// An entity's value of a byte component. It has the layout's size and alignment.
    ///
    /// # Errors
    /// If the entity is dead or has no value, or the key names no component of this world.
    pub fn get_bytes(&self, entity: Entity, key: ByteKey) -> Result<&[u8]> {
        let component = self.expect_byte_key(entity, key)?;
        self.store.value_bytes(entity, component).ok_or_else(|| self.missing_key(entity, component))
    }

    /// [`get_bytes`](World::get_bytes), to write. A tracked value counts as changed, written or not.
    ///
    /// # Errors
    /// As for `get_bytes`.
    pub fn get_bytes_mut(&mut self, entity: Entity, key: ByteKey) -> Result<&mut [u8]> {
        let component = self.expect_holder(entity, self.expect_byte_key(entity, key)?)?;
        Ok(self.store.value_bytes_mut(entity, component).expect("it is held"))
    }
}
