//! `DynamicChunk`, which lends the columns of a range of rows as slices. It checks at run time what the compiler checks
//! for a typed query.
//!
//! A written term is lent at most once per chunk, and no other term may lend the same id. So a mutable slice has no
//! alias.

use crate::base::error::{Error, Result, error};
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row};
use crate::base::{handle::Entity, tick::Tick};
use crate::component::descriptor::Bytes;
use crate::query::cache::{EXCESS, HEADER, START, TABLE};
use crate::query::term::{Subject, Term, Usage};
use crate::store::{Store, keys::values_of, record::Record};
use core::any::{TypeId, type_name};
use core::cell::Cell;
use core::{fmt, hint::cold_path, ptr::NonNull, slice};

/// The rows of a chunk. For each term, either all of them have a value and the values are adjacent in memory, or none
/// has.
#[derive(Clone, Copy)]
struct ChunkRows {
    /// The chunk's entry. Later chunks have entries at higher addresses.
    entry: *const u32,
    start: usize,
    len: usize,
}

impl ChunkRows {
    /// A term's column, if the table has one.
    ///
    /// # Safety
    /// The run must be in progress, and `term` must be one of its numbered terms.
    #[inline(always)]
    unsafe fn column(self, term: usize) -> Option<ColumnId> {
        // SAFETY: an entry has a column id for each leaf.
        let raw = unsafe { *self.entry.add(HEADER + term) };
        (raw != NO_ID).then(|| ColumnId::from_raw(raw))
    }
}

/// What a chunk needs to know about one numbered term. Its pointers are valid for one run.
pub(super) struct Binding {
    value_type: TypeId,
    heads: *const NonNull<u8>,
    record: *const Record,
    size: usize,
    /// The entry address of the last chunk that lent this term for writing: 0 if none has, and `NEVER` if the term only
    /// reads.
    lent_in: Cell<usize>,
    /// Whether a slice is just an offset into a column, with no presence bit to test and no write to record.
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

    /// Whether lending this term may have to record a write, in ticks or in a version.
    pub(super) fn records_writes(&self) -> bool {
        self.writes() && !self.is_plain
    }

    /// # Safety
    /// The run that the binding was made for must be in progress.
    #[inline(always)]
    unsafe fn record(&self) -> &Record {
        // SAFETY: the run borrows the store.
        unsafe { &*self.record }
    }

    /// Whether the chunk that begins at row `start` has values in this column. Its rows are alike, so the first one
    /// decides.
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
    /// The numbered terms.
    terms: &'a [Term],
    now: Tick,
}

impl<'a> Lender<'a> {
    /// # Safety
    /// The caller must have exclusive access to the store for `'a`, and must have leased the tick `now`.
    pub(super) unsafe fn new(store: &'a Store, terms: &'a [Term], now: Tick) -> Lender<'a> {
        Lender { store, terms, now }
    }

    /// The chunk of an entry, or `None` if the entry has no rows. `lens` must point to the lengths of the store's
    /// tables.
    ///
    /// # Safety
    /// - The bindings must be those of `self.terms`, and no id that one term writes may be lent by another.
    /// - The entry must be a chunk of this run. It must come after the entries of earlier chunks in the same list, and
    ///   share no row with them.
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
        let rows = ChunkRows { entry, start: start as usize, len: end.wrapping_sub(start) as usize };
        (start < end).then_some(DynamicChunk { lender: self, bindings, rows })
    }

    /// The slow path of `lend`, for a binding that is not plain. Returns the chunk's first value, if it has values, and
    /// records the write if the term is written.
    ///
    /// # Safety
    /// The binding and the rows must belong to one chunk, and `column` must be the binding's column in that chunk's
    /// table.
    #[inline(never)]
    unsafe fn find(&self, binding: &Binding, column: ColumnId, start: usize, len: usize) -> Option<NonNull<u8>> {
        // SAFETY: the rows are alike, so all of them hold a value if the first does. No other chunk has these rows.
        unsafe {
            let record = binding.holds(column, start).then(|| binding.record())?;
            if binding.writes() && record.notices_writes() {
                record.mark_written(column, start..start + len, self.now);
            }
            Some(record.cell(column, Row::new(start)))
        }
    }

    /// The error for a term that cannot be lent. `wanted` is the type that was asked for, with its name. `has` is
    /// whether the chunk has the term.
    #[cold]
    #[inline(never)]
    fn lend_error(&self, term: usize, usage: Usage, wanted: (TypeId, &str), has: bool) -> Error {
        let Some(&Term { subject: Subject::Id(id), usage: declared, .. }) = self.terms.get(term) else {
            let count = self.terms.len();
            return error!(
                InvalidId,
                "there is no term {term}: the query lends {count}, numbered from 0; \
                 filters such as `with` have no number"
            );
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

/// One or more consecutive entities that match a [`DynamicQuery`](crate::DynamicQuery), with their values as slices.
/// See there for an example.
///
/// Each slice has one element for each of the chunk's [entities](DynamicChunk::entities), and the slices of different
/// terms can be used at the same time. Where one chunk ends and the next begins is unspecified.
pub struct DynamicChunk<'a> {
    lender: &'a Lender<'a>,
    bindings: &'a [Binding],
    rows: ChunkRows,
}

impl<'a> DynamicChunk<'a> {
    /// The chunk's entities, in the order of its slices.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        // SAFETY: the rows are the table's, or continue into merged tables whose entity lists follow its own in one
        // allocation. No row moves during a run.
        unsafe {
            let head = self.lender.store.tables().entities.heads()[*self.rows.entry.add(TABLE) as usize];
            slice::from_raw_parts(head.cast().add(self.rows.start).as_ptr(), self.rows.len)
        }
    }

    /// Whether the chunk's entities have a term's id. Either all of them do or none does. It is false if there is no
    /// such term.
    #[inline(always)]
    pub fn has(&self, term: usize) -> bool {
        // SAFETY: the run is under way, and its entries have a column id for each binding.
        self.bindings.get(term).is_some_and(|binding| unsafe {
            self.rows.column(term).is_some_and(|column| binding.holds(column, self.rows.start))
        })
    }

    /// Checks that a term holds `T`s and can be lent for `usage`. Returns the address of its first value, and the size
    /// of each.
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
        Err(lender.lend_error(term, usage, (TypeId::of::<T>(), type_name::<T>()), self.has(term)))
    }

    /// Returns the values of a `read` or `optional` term.
    ///
    /// # Errors
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if there is no such term, if it is a written term, or if its values
    ///   are not of type `T`.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if the term is optional, and the chunk does not
    ///   [have](DynamicChunk::has) it.
    #[inline(always)]
    pub fn read<T: 'static>(&self, term: usize) -> Result<&'a [T]> {
        let (first, _) = self.lend::<T>(term, Usage::Reads)?;
        // SAFETY: each row holds a `T`, they are adjacent, and no term writes them.
        Ok(unsafe { slice::from_raw_parts(first.cast().as_ptr(), self.rows.len) })
    }

    /// Returns the values of a `write` or `optional_write` term, once per chunk. If the id is tracked, they all count
    /// as changed.
    ///
    /// # Errors
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if there is no such term, if it is not a written term, if its
    ///   values are not of type `T`, or if this chunk has returned them before.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if the term is optional, and the chunk does not
    ///   [have](DynamicChunk::has) it.
    #[inline(always)]
    pub fn write<T: 'static>(&mut self, term: usize) -> Result<&'a mut [T]> {
        let (first, _) = self.lend::<T>(term, Usage::Writes)?;
        // SAFETY: each row holds a `T`, they are adjacent, and this is their only loan.
        Ok(unsafe { slice::from_raw_parts_mut(first.cast().as_ptr(), self.rows.len) })
    }

    /// Like [`read`](DynamicChunk::read), for a [byte component](crate::World::define_bytes): returns all the values
    /// end to end. The slice has the alignment of the component's layout.
    ///
    /// # Errors
    /// As for `read`. It is also `InvalidId` if the term is not a byte component.
    #[inline(always)]
    pub fn read_bytes(&self, term: usize) -> Result<&'a [u8]> {
        let (first, size) = self.lend::<Bytes>(term, Usage::Reads)?;
        // SAFETY: as in `read`, and each byte of such a value is initialised.
        Ok(unsafe { slice::from_raw_parts(first.as_ptr(), self.rows.len * size) })
    }

    /// Like [`write`](DynamicChunk::write), for a [byte component](crate::World::define_bytes): returns all the values
    /// end to end. The slice has the alignment of the component's layout.
    ///
    /// # Errors
    /// As for `write`. It is also `InvalidId` if the term is not a byte component.
    #[inline(always)]
    pub fn write_bytes(&mut self, term: usize) -> Result<&'a mut [u8]> {
        let (first, size) = self.lend::<Bytes>(term, Usage::Writes)?;
        // SAFETY: as in `write`. Every byte of a byte component is initialised, and every bit pattern is valid.
        Ok(unsafe { slice::from_raw_parts_mut(first.as_ptr(), self.rows.len * size) })
    }
}

impl fmt::Debug for DynamicChunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynamicChunk").field("entities", &self.entities()).finish_non_exhaustive()
    }
}
