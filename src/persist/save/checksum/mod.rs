//! Checksums of what a save would hold, and the differences between two worlds. `design/checksums.md` explains them.
//!
//! Both take their contents from the save's `Plan` and `IdState`, and encode values in the same way. So they agree with
//! saves and with each other.

pub(super) mod cells;
mod describe;
mod diff;
mod encode;

pub use diff::Difference;

use super::{ids::IdState, plan::Plan, registry::Registry, write::write_head};
use crate::base::error::Result;
use crate::world::World;
use alloc::vec::Vec;
use core::hash::Hasher;
use encode::{Cursor, Encoder, Tag};
use twox_hash::XxHash3_64;

/// A column is encoded `ROWS` rows at a time, and the buffer is hashed once it has `BYTES` bytes, while it is still in
/// the CPU's cache.
const ROWS: usize = 128;
const BYTES: usize = 8 * 1024;

/// # Checksums and differences
impl World {
    /// A hash of everything that [`save`](World::save) would write, to check whether two worlds are the same.
    ///
    /// It covers the ids that later spawns will get, and the order of tables, rows and links. It is the same on every
    /// platform, and does not depend on the order in which a world or a registry registered its types. It may change
    /// between releases of this crate, and it is not cryptographic. Floats are compared by their bits: `0.0` differs
    /// from `-0.0`, and a NaN equals only a NaN with the same bits.
    ///
    /// It takes time linear in the size of the world, and is several times faster than hashing a save.
    ///
    /// ```
    /// use serde::{Deserialize, Serialize};
    /// use transecs::{Registry, prelude::*};
    ///
    /// #[derive(Component, Serialize, Deserialize, Clone)]
    /// struct Health(u32);
    ///
    /// let registry = Registry::new().component::<Health>("health");
    /// let mut ours = World::new();
    /// let hero = ours.spawn(Health(10));
    /// let mut theirs = ours.try_clone()?;
    /// assert_eq!(ours.checksum(&registry)?, theirs.checksum(&registry)?);
    ///
    /// theirs.get_mut::<Health>(hero)?.0 = 9;
    /// assert_ne!(ours.checksum(&registry)?, theirs.checksum(&registry)?);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the world stores a type that the registry neither names
    ///   nor skips.
    /// - [`Other`](crate::ErrorKind::Other) if a value's `Serialize` fails.
    pub fn checksum(&self, registry: &Registry) -> Result<u64> {
        let plan = &Plan::new(&self.store, registry)?;
        let ids = IdState::new(&self.store, self.store.entities().reserved());
        let (mut hasher, mut encoder) = (XxHash3_64::new(), Encoder::default());
        let mut hash = |write: &dyn Fn(Cursor<'_>) -> Result<Cursor<'_>>| {
            if encoder.bytes().len() >= BYTES {
                hasher.write(encoder.bytes());
                encoder.clear();
            }
            encoder.append(write)
        };

        hash(&|mut cursor| {
            write_head(plan, &ids, &mut cursor).expect("numbers and names can be encoded");
            Ok(cursor)
        })?;
        for table in plan.tables(&ids.reserved) {
            hash(&|cursor| Ok(cursor.tag(Tag::List)))?;
            for rows in table.rows.chunks(ROWS) {
                hash(&|cursor| Ok(cursor.rows(plan, rows)))?;
            }
            for column in table.columns.iter().map(|&component| plan.column(component)) {
                hash(&|cursor| Ok(cursor.scalar(Tag::U8, [column.section as u8]).name(column.name)))?;
                table.rows.chunks(ROWS).try_for_each(|rows| hash(&|cursor| cursor.cells(plan, column, rows)))?;
            }
        }
        hasher.write(encoder.bytes());
        Ok(hasher.finish())
    }

    /// Lists how a save of this world would differ from a save of `other`. The list is empty exactly when the saves
    /// would be equal.
    ///
    /// Differences in entities come first, in the order of this world's save. Then come those in the definitions of
    /// keys, in the ids that later spawns will get, and in iteration order. The last two kinds are often only
    /// consequences of the first. Values are compared as in [`checksum`](World::checksum).
    ///
    /// It takes time linear in the size of both worlds, but far more than a checksum. Call it once the checksums
    /// differ.
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use transecs::{Registry, prelude::*};
    /// # #[derive(Component, Serialize, Deserialize, Clone)] struct Health(u32);
    /// let registry = Registry::new().component::<Health>("health");
    /// let mut ours = World::new();
    /// let hero = ours.spawn(Health(10));
    /// let mut theirs = ours.try_clone()?;
    /// theirs.get_mut::<Health>(hero)?.0 = 9;
    ///
    /// let found = ours.diff(&theirs, &registry)?;
    /// assert_eq!((found[0].entity(), found[0].name()), (Some(hero), "health"));
    /// assert_eq!(found[0].to_string(), "`health` of entity 0v1: 10 here, 9 in the other world");
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if either world stores a type that the registry neither names
    ///   nor skips.
    /// - [`Other`](crate::ErrorKind::Other) if a value's `Serialize` fails.
    pub fn diff(&self, other: &World, registry: &Registry) -> Result<Vec<Difference>> {
        diff::diff(&self.store, &other.store, registry)
    }
}
