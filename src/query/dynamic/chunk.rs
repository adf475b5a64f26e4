//! Lends the columns of one stretch of rows, and checks at run time what a typed query's type would have said.
//!
//! A written term is lent once for each chunk, and no other term lends its id. So a mutable slice has no alias.

use crate::base::error::{Error, Result, error};
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row};
use crate::base::{handle::Entity, tick::Tick};
use crate::component::descriptor::Bytes;
use crate::query::cache::{EXCESS, HEADER, START, TABLE};
use crate::query::term::{Key, Term, Usage};
use crate::store::{Store, keys::values_of, record::Record};
use core::any::{TypeId, type_name};
use core::cell::Cell;
use core::{fmt, hint::cold_path, ptr::NonNull, slice};

/// The rows of a chunk. In them each term has values that are adjacent in memory, or has none.
#[derive(Clone, Copy)]
struct Stretch {
    /// Its entry. Those of later chunks have higher addresses.
    entry: *const u32,
    start: usize,
    len: usize,
}

impl Stretch {
    /// A term's column, if the table has one.
    ///
    /// # Safety
    /// The run must be under way, and have the term.
    #[inline(always)]
    unsafe fn column(self, term: usize) -> Option<ColumnId> {
        // SAFETY: an entry has a column id for each leaf.
        let raw = unsafe { *self.entry.add(HEADER + term) };
        (raw != NO_ID).then(|| ColumnId::from_raw(raw))
    }
}

/// What a chunk needs to know of a leaf. Its pointers are good for one run.
pub(super) struct Binding {
    value_type: TypeId,
    heads: *const NonNull<u8>,
    record: *const Record,
    size: usize,
    /// The address of the entry of the last chunk that has lent it for writing, or `NEVER` if it is not written.
    lent_in: Cell<usize>,
    /// Whether a slice is no more than an offset into a column.
    is_plain: bool,
}

// SAFETY: a binding is used only during a run, which borrows both its query and its store mutably.
unsafe impl Send for Binding {}
// SAFETY: as above.
unsafe impl Sync for Binding {}

impl Binding {
    const NEVER: usize = usize::MAX;

    pub(super) fn new(term: &Term, record: &Record) -> Binding {
        let (descriptor, writes) = (&record.descriptor, term.usage == Usage::Writes);
        Binding {
            value_type: descriptor.value_type,
            heads: record.values.heads().as_ptr(),
            record,
            size: descriptor.layout.size(),
            lent_in: Cell::new(if writes { 0 } else { Binding::NEVER }),
            is_plain: !(descriptor.storage.maybe || (writes && record.notices_writes())),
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
    unsafe fn record(&self) -> &Record {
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

    /// The chunk of an entry, unless that has no rows. `lens` are those of the store's tables.
    ///
    /// # Safety
    /// The bindings must be those of the terms, which no two lend if one writes. The entry must be a stretch of the same
    /// run, that comes after those of earlier chunks in one list, and shares no row with them.
    #[inline(always)]
    pub(super) unsafe fn chunk(
        &'a self,
        bindings: &'a [Binding],
        entry: *const u32,
        lens: *const u32,
    ) -> Option<DynamicChunk<'a>> {
        // SAFETY: an entry begins with its header, which names a table of this epoch.
        let (start, end) =
            unsafe { (*entry.add(START), (*lens.add(*entry.add(TABLE) as usize)).wrapping_add(*entry.add(EXCESS))) };
        let rows = Stretch { entry, start: start as usize, len: end.wrapping_sub(start) as usize };
        (start < end).then_some(DynamicChunk { lender: self, bindings, rows })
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
        let descriptor = &self.store.records()[self.store.resolve(id).component].descriptor;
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
}

impl<'a> DynamicChunk<'a> {
    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        // SAFETY: the rows are the table's, or run on into tables whose lists follow its own in one allocation. No row
        // moves during a run.
        unsafe {
            let head = self.lender.store.tables().entities.heads()[*self.rows.entry.add(TABLE) as usize];
            slice::from_raw_parts(head.cast().add(self.rows.start).as_ptr(), self.rows.len)
        }
    }

    /// Whether the rows have a term's id. That is the same for all of them, and false if there is no such term.
    #[inline(always)]
    pub fn has(&self, term: usize) -> bool {
        // SAFETY: the run is under way, and its entries have a column id for each binding.
        self.bindings.get(term).is_some_and(|binding| unsafe {
            self.rows.column(term).is_some_and(|column| binding.holds(column, self.rows.start))
        })
    }

    /// The first value of a term that holds `T`s, and the size of each.
    #[inline(always)]
    fn lend<T: 'static>(&self, term: usize, usage: Usage) -> Result<(NonNull<u8>, usize)> {
        let DynamicChunk { lender, bindings, rows } = *self;
        if let Some(binding) = bindings.get(term)
            && if usage == Usage::Writes { binding.lent_in.get() < rows.entry.addr() } else { !binding.writes() }
            && binding.value_type == TypeId::of::<T>()
            // SAFETY: the run is under way, and its entries have a column id for each binding.
            && let Some(column) = unsafe { rows.column(term) }
        {
            if usage == Usage::Writes {
                binding.lent_in.set(rows.entry.addr());
            }
            let size = if TypeId::of::<T>() == TypeId::of::<Bytes>() { binding.size } else { size_of::<T>() };
            // SAFETY: the column is one of the binding's record, and has the rows.
            unsafe {
                debug_assert!(size == binding.size && column.index() < binding.record().values.len());
                if binding.is_plain {
                    return Ok(((*binding.heads.add(column.index())).add(rows.start * size), size));
                }
                cold_path();
                if let Some(first) = lender.find(binding, column, rows.start, rows.len) {
                    return Ok((first, size));
                }
            }
        }
        cold_path();
        Err(lender.refusal(term, usage, (TypeId::of::<T>(), type_name::<T>()), self.has(term)))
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
