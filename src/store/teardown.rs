//! Drops a store: every value once, even if some of them panic, and then the memory of the columns.

#![allow(unsafe_code)]

use super::Store;
use crate::base::commit::Commit;
use crate::base::ids::{Row, TableId};

impl Store {
    /// Empties a table and dooms its values. The caller deals with its entities.
    fn doom_table(&mut self, table: TableId) {
        self.tables.unpack(table);
        let len = core::mem::take(&mut self.tables.lens[table.index()]) as usize;
        for &component in self.tables.signature(table) {
            let record = &mut self.registry[component];
            // SAFETY: the table has the column, whose cells below the old length hold values where the bits say so.
            // They are past the end now, and the caller drops them before it adds a row.
            unsafe {
                let column = record.column_in(table);
                match record.descriptor.drop {
                    Some(drop) if record.descriptor.maybe => {
                        for row in (0..len).map(Row::new).filter(|&row| record.bits(column).get(row)) {
                            self.doomed.push(record.values.erased_cell(column, row), 1, drop);
                        }
                    }
                    Some(drop) => self.doomed.push(record.values.head(column), len, drop),
                    None => {}
                }
                if let Some(presence) = record.presence.get_mut(column.index()) {
                    presence.words_mut().fill(0);
                }
            }
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        /// Frees the columns, even if a value's `Drop` panics.
        struct Free<'s>(&'s mut Store);
        impl Drop for Free<'_> {
            fn drop(&mut self) {
                for table in self.0.tables.ids() {
                    if self.0.tables.shape(table).capacity > crate::column::slab::SMALL_ROWS {
                        self.0.set_capacity(table, 0);
                    }
                }
            }
        }
        let commit = Commit::begin();
        self.tables.ids().for_each(|table| self.doom_table(table));
        commit.end();
        Free(self).0.doomed.drop_all();
    }
}
