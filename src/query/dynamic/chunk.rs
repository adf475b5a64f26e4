//! Lends the columns of one stretch of rows, and checks at run time what a typed query's type would have said.
//!
//! A written term is lent once for each chunk, and no other term lends its id. So a mutable slice has no alias.

use super::rows::Stretch;
use crate::base::error::{Error, Result, error};
use crate::base::ids::{ColumnId, Row};
use crate::base::{handle::Entity, tick::Tick};
use crate::component::descriptor::Bytes;
use crate::query::term::{Key, Need, Term, Usage};
use crate::store::{Store, keys::values_of, record::Record};
use core::any::{TypeId, type_name};
use core::cell::Cell;
use core::{fmt, ptr::NonNull, slice};

/// Tells the chunks of a run apart. They count from 1.
type Serial = u64;

/// What a chunk needs to know of a leaf. Its pointers are good for one run.
pub(super) struct Binding {
    value_type: TypeId,
    heads: *const NonNull<u8>,
    record: *const Record,
    size: usize,
    /// The last chunk that has lent it for writing, or `NEVER` if it is not written.
    lent_in: Cell<Serial>,
    /// Whether a slice is no more than an offset into a column.
    is_plain: bool,
    pub(super) is_required: bool,
    pub(super) is_pooled: bool,
}

// SAFETY: a binding is used only during a run, which borrows both its query and its store mutably.
unsafe impl Send for Binding {}
// SAFETY: as above.
unsafe impl Sync for Binding {}

impl Binding {
    const NEVER: Serial = Serial::MAX;

    pub(super) fn new(term: &Term, record: &Record) -> Binding {
        let (descriptor, writes) = (&record.descriptor, term.usage == Usage::Writes);
        Binding {
            value_type: descriptor.value_type,
            heads: record.values.heads().as_ptr(),
            record,
            size: descriptor.layout.size(),
            lent_in: Cell::new(if writes { 0 } else { Binding::NEVER }),
            is_plain: !(descriptor.storage.maybe || (writes && record.notices_writes())),
            is_required: term.need == Need::Present,
            is_pooled: descriptor.storage.pooled,
        }
    }

    #[inline(always)]
    fn writes(&self) -> bool {
        self.lent_in.get() != Binding::NEVER
    }

    /// Whether lending it may have to be noted in its column.
    pub(super) fn marks(&self) -> bool {
        self.writes() && !self.is_plain
    }

    /// # Safety
    /// The run that it was made for must be under way.
    #[inline(always)]
    pub(super) unsafe fn record(&self) -> &Record {
        // SAFETY: the run borrows the store.
        unsafe { &*self.record }
    }

    /// Whether the rows from `start` on hold values, given that they are alike.
    ///
    /// # Safety
    /// As for `record`. The column must be the record's, and have the row.
    #[inline(always)]
    unsafe fn holds(&self, column: ColumnId, start: usize) -> bool {
        // SAFETY: passed on from the caller.
        unsafe { self.record().presence.get(column.index()).is_none_or(|bits| bits.get(Row::new(start))) }
    }
}

/// What all the chunks of a run share.
pub(super) struct Lender<'a> {
    store: &'a Store,
    /// The numbered ones.
    terms: &'a [Term],
    now: Tick,
}

impl<'a> Lender<'a> {
    /// # Safety
    /// The caller must have the store to itself for `'a`, and have leased the tick.
    pub(super) unsafe fn new(store: &'a Store, terms: &'a [Term], now: Tick) -> Lender<'a> {
        Lender { store, terms, now }
    }

    /// # Safety
    /// The bindings must be those of the terms, which no two lend if one writes, and the rows be from the same run.
    /// `serial` must be greater than that of every chunk before, and the rows be none of theirs.
    #[inline(always)]
    pub(super) unsafe fn chunk(&'a self, bindings: &'a [Binding], rows: Stretch, serial: Serial) -> DynamicChunk<'a> {
        DynamicChunk { lender: self, bindings, rows, serial }
    }

    /// The first value of a term that is not plain, if the rows have any. A written term is marked.
    ///
    /// # Safety
    /// The binding and the rows must be a chunk's, and the column be theirs.
    #[inline(never)]
    unsafe fn find(&self, binding: &Binding, column: ColumnId, start: usize, len: usize) -> Option<NonNull<u8>> {
        // SAFETY: the rows are alike, so all of them hold a value if the first does. They are this chunk's alone.
        unsafe {
            let record = binding.holds(column, start).then(|| binding.record())?;
            if binding.writes() && record.notices_writes() {
                record.mark_written(column, start..start + len, self.now);
            }
            Some(record.cell(column, Row::new(start)))
        }
    }

    /// Why a term cannot be lent. `wanted` is the type that was asked for, with its name, and `has` whether the rows
    /// have the term.
    #[cold]
    #[inline(never)]
    fn refusal(&self, term: usize, usage: Usage, wanted: (TypeId, &str), has: bool) -> Error {
        let Some(&Term { key: Key::Id(id), usage: declared, .. }) = self.terms.get(term) else {
            let count = self.terms.len();
            return error!(InvalidId, "there is no term {term}: the query lends {count}, numbered from 0");
        };
        let descriptor = &self.store.registry()[self.store.resolve(id).component].descriptor;
        let (name, values) = (self.store.label(id), values_of(descriptor));
        let term = format_args!("term {term}, `{name}`,");
        match usage {
            Usage::Writes if declared != usage => error!(InvalidId, "{term} is only read; add it with `write`"),
            _ if declared != usage => error!(InvalidId, "{term} is written, so only `write` and `write_bytes` lend it"),
            _ if wanted.0 == TypeId::of::<Bytes>() && !descriptor.is_bytes() => {
                error!(InvalidId, "{term} holds {values}; only a byte component is lent as bytes")
            }
            _ if wanted.0 != descriptor.value_type => error!(InvalidId, "{term} holds {values}, not `{}`", wanted.1),
            _ if has => error!(InvalidId, "{term} has been lent for writing already in this chunk"),
            _ => error!(MissingComponent, "{term} is absent in this chunk; ask `has` first"),
        }
    }
}

/// Some consecutive rows that match a [`DynamicQuery`](crate::DynamicQuery). There is at least one.
///
/// Each slice has an element for each of its [entities](DynamicChunk::entities), and all can be used together. Where
/// chunks begin and end is not promised.
pub struct DynamicChunk<'a> {
    lender: &'a Lender<'a>,
    bindings: &'a [Binding],
    rows: Stretch,
    serial: Serial,
}

impl<'a> DynamicChunk<'a> {
    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        // SAFETY: the rows are the table's, or run on into tables whose lists follow its own in one allocation. No row
        // moves during a run.
        unsafe {
            let head = self.lender.store.tables().entities.heads()[self.rows.table().index()];
            slice::from_raw_parts(head.cast().add(self.rows.start).as_ptr(), self.rows.len)
        }
    }

    /// Whether the rows have a term's id. That is the same for all of them, and false if there is no such term.
    #[inline]
    pub fn has(&self, term: usize) -> bool {
        // SAFETY: the run is under way, and its entries have a column id for each binding.
        self.bindings.get(term).is_some_and(|binding| unsafe {
            self.rows.column(term).is_some_and(|column| binding.holds(column, self.rows.start))
        })
    }

    /// The first value of a term that holds `T`s, and the size of each.
    #[inline(always)]
    fn lend<T: 'static>(&self, term: usize, usage: Usage) -> Result<(NonNull<u8>, usize)> {
        let is_free = |binding: &Binding| match usage {
            Usage::Writes => binding.lent_in.get() < self.serial,
            _ => !binding.writes(),
        };
        let binding = self.bindings.get(term).filter(|own| is_free(own) && own.value_type == TypeId::of::<T>());
        // SAFETY: the run is under way, and its entries have a column id for each binding, which is one of that
        // record's. The column has the rows.
        let found = binding.and_then(|binding| unsafe {
            let (column, Stretch { start, len, .. }) = (self.rows.column(term)?, self.rows);
            if usage == Usage::Writes {
                binding.lent_in.set(self.serial);
            }
            let size = if TypeId::of::<T>() == TypeId::of::<Bytes>() { binding.size } else { size_of::<T>() };
            debug_assert!(size == binding.size && column.index() < binding.record().values.len());
            match binding.is_plain {
                true => Some(((*binding.heads.add(column.index())).add(start * size), size)),
                false => Some((self.lender.find(binding, column, start, len)?, size)),
            }
        });
        let lender = self.lender;
        found.ok_or_else(|| lender.refusal(term, usage, (TypeId::of::<T>(), type_name::<T>()), self.has(term)))
    }

    /// The values of a `read` or an `optional` term.
    ///
    /// # Errors
    /// If there is no such term, if it is written, if its values are not `T`s, or if the rows do not
    /// [have](DynamicChunk::has) it.
    #[inline(always)]
    pub fn read<T: 'static>(&self, term: usize) -> Result<&'a [T]> {
        let (first, _) = self.lend::<T>(term, Usage::Reads)?;
        // SAFETY: each row holds a `T`, they are adjacent, and no term writes them.
        Ok(unsafe { slice::from_raw_parts(first.cast().as_ptr(), self.rows.len) })
    }

    /// The values of a `write` or an `optional_write` term. If its id is tracked, they all count as changed.
    ///
    /// # Errors
    /// If there is no such term, if it is not written, if its values are not `T`s, if the rows do not
    /// [have](DynamicChunk::has) it, or if this chunk has lent it before.
    #[inline(always)]
    pub fn write<T: 'static>(&mut self, term: usize) -> Result<&'a mut [T]> {
        let (first, _) = self.lend::<T>(term, Usage::Writes)?;
        // SAFETY: each row holds a `T`, they are adjacent, and this is their only loan.
        Ok(unsafe { slice::from_raw_parts_mut(first.cast().as_ptr(), self.rows.len) })
    }

    /// [`read`](DynamicChunk::read), for a [byte component](crate::World::define_bytes): all the values, end to end. The
    /// slice has the layout's alignment.
    ///
    /// # Errors
    /// As for `read`, and if the term is of any other component.
    #[inline(always)]
    pub fn read_bytes(&self, term: usize) -> Result<&'a [u8]> {
        let (first, size) = self.lend::<Bytes>(term, Usage::Reads)?;
        // SAFETY: as in `read`, and each byte of such a value is initialised.
        Ok(unsafe { slice::from_raw_parts(first.as_ptr(), self.rows.len * size) })
    }

    /// [`write`](DynamicChunk::write), as [`read_bytes`](DynamicChunk::read_bytes) is to `read`.
    ///
    /// # Errors
    /// As for `write`, and if the term is not of a byte component.
    #[inline(always)]
    pub fn write_bytes(&mut self, term: usize) -> Result<&'a mut [u8]> {
        let (first, size) = self.lend::<Bytes>(term, Usage::Writes)?;
        // SAFETY: as in `write`. Each byte of such a value is initialised, and any bytes are a value.
        Ok(unsafe { slice::from_raw_parts_mut(first.as_ptr(), self.rows.len * size) })
    }
}

impl fmt::Debug for DynamicChunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynamicChunk").field("entities", &self.entities()).finish_non_exhaustive()
    }
}
