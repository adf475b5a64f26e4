//! Drops a store: first every value, exactly once even if a `Drop` panics, and then the columns' memory.
//!
//! Pooled values are dropped afterwards, by their pools.

#![allow(unsafe_code)]

use super::Store;
use crate::base::commit::Commit;
use crate::base::ids::Row;
use crate::column::slab::SMALL_ROWS;

impl Drop for Store {
    fn drop(&mut self) {
        /// Frees the large columns, even if a value's `Drop` panics. Small columns are freed with their slabs.
        struct Free<'s>(&'s mut Store);
        impl Drop for Free<'_> {
            fn drop(&mut self) {
                for table in self.0.tables.ids() {
                    if self.0.tables.shape(table).capacity > SMALL_ROWS {
                        self.0.tables.lens[table.index()] = 0;
                        self.0.set_capacity(table, 0);
                    }
                }
            }
        }
        let commit = Commit::begin();
        for record in self.records.all.iter().filter(|record| record.pool.is_none()) {
            let Some(drop) = record.descriptor.drop else { continue };
            for (column, table) in record.columns() {
                // SAFETY: a run holds values that nothing uses again. `drop_all` runs below, before `Free` releases
                // their memory.
                record.for_each_run(column, self.tables.len(table), |first, count| unsafe {
                    self.drop_queue.push(record.cell(column, Row::new(first)), count, drop);
                });
            }
        }
        commit.end();
        Free(self).0.drop_queue.drop_all();
    }
}
