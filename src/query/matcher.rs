//! Decides from a query's terms which tables it matches, and why the others do not.
//!
//! The matcher decides only for whole tables. Some id filters, those of maybe components and links, can differ between
//! the rows of a table; `picks` applies them to the rows of the tables that match here.

#![allow(unsafe_code)]

use super::miss::Miss;
use super::term::{Need, Parts, Subject, Term};
use super::terms::{Cached, Terms};
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, TableId};
use crate::base::refusal;
use crate::links::id::{Form, Id, Resolved};
use crate::store::record::Record;
use crate::store::{Store, candidates::Candidates, tables::Flags};
use alloc::vec::Vec;

/// What the matcher needs from a query's type, so that the matcher itself is not generic and is compiled only once.
pub(crate) struct QueryVtable {
    describe: fn(&mut dyn FnMut(Term)),
    /// `Terms::explain_table`. The flat list of terms cannot replace it, since it does not say how an `Or` groups its
    /// leaves.
    explain_table: unsafe fn(&Store, components: Cached, columns: Cached) -> Option<Miss>,
    pub(super) reads_entities: bool,
}

impl QueryVtable {
    pub(crate) const fn of<Q: Terms>() -> QueryVtable {
        QueryVtable {
            describe: |each| Q::describe(true, each),
            // SAFETY: the caller gives `Q`'s component ids, and their column ids in one table.
            explain_table: |store, components, columns| unsafe {
                Q::explain_table(&Q::base(store, components), columns, 0)
            },
            reads_entities: Q::ENTITIES,
        }
    }
}

/// How a run finds its rows.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strategy {
    /// Every row of each matching table.
    #[default]
    Tables,
    /// Only some rows of each matching table, because an id filter names a maybe component or a link.
    Rows,
    /// The entities in a list of link sources, because the query requires a pair, or any link of a relation that is an
    /// ordinary entity.
    Sources,
}

#[derive(Default)]
pub(crate) struct Matcher {
    /// `None` for a dynamic query, and for a typed one until its first use.
    vtable: Option<&'static QueryVtable>,
    /// The query's leaves, followed by its id filters.
    terms: Vec<Term>,
    /// The raw component id of each leaf, and the meaning of each id filter, as of the last `resolve`.
    components: Vec<u32>,
    ids: Vec<Resolved>,
    /// Tables with any of these flags are skipped.
    pub(super) hidden: Flags,
    pub(super) strategy: Strategy,
}

impl Matcher {
    /// On the first call, inserts the leaves of the query's type before any id filters.
    pub(super) fn set_vtable(&mut self, vtable: &'static QueryVtable) {
        if self.vtable.is_none() {
            self.vtable = Some(vtable);
            (vtable.describe)(&mut |term| self.insert_leaf(self.leaf_count(), term));
        }
    }

    /// Inserts a leaf. Panics if `position` is greater than the number of leaves.
    pub(super) fn insert_leaf(&mut self, position: usize, term: Term) {
        self.components.insert(position, ComponentId::UNKNOWN.raw());
        self.terms.insert(position, term);
    }

    /// Adds the filter `with_id(id)` if `with` is true, and otherwise `without_id(id)`.
    pub(super) fn push_id(&mut self, id: Id, with: bool) {
        self.terms.push(Term::of_id(id, with));
        self.strategy = self.strategy.max(match id.0 {
            Form::Pair(..) if with => Strategy::Sources,
            Form::AnyTarget(relation) if with && !relation.is_type() => Strategy::Sources,
            Form::Pair(..) | Form::AnyTarget(_) => Strategy::Rows,
            Form::Plain(_) | Form::Key(_) => Strategy::Tables,
        });
    }

    /// Looks up the component of each term in a store.
    pub(super) fn resolve(&mut self, store: &Store) {
        for (component, term) in self.components.iter_mut().zip(&mut self.terms) {
            *component = match term.subject {
                Subject::Type(type_id) => store.records().id_of(type_id).raw(),
                Subject::Id(id) => {
                    let component = store.resolve(id).component;
                    let storage = store.records()[component].descriptor.storage;
                    term.parts = Parts { bits: storage.maybe, ticks: storage.tracked };
                    component.raw()
                }
            };
        }
        self.resolve_ids(store);
        let shows_disabled = self.named().any(|(term, named)| term.shows_disabled() && named == ComponentId::DISABLED);
        self.hidden = Flags::hidden(shows_disabled);
    }

    /// Resolves only the id filters. The id of a link can change its meaning even when no table has changed.
    pub(super) fn resolve_ids(&mut self, store: &Store) {
        self.ids.clear();
        for term in &mut self.terms[self.components.len()..] {
            let Subject::Id(id) = term.subject else { continue };
            let resolved = store.resolve(id);
            let (record, entity) = (&store.records()[resolved.component], id.entities()[0]);
            if record.descriptor.storage.maybe {
                self.strategy = self.strategy.max(Strategy::Rows);
            }
            let is_named = entity.is_type() && record.entity == Some(entity) && !record.descriptor.name.is_empty();
            term.refusal.subject =
                if is_named { refusal::Named::Type(record.descriptor.name) } else { refusal::Named::Entity(entity) };
            self.ids.push(resolved);
        }
    }

    #[inline(always)]
    pub(super) fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The number of leaves.
    #[inline(always)]
    pub(super) fn leaf_count(&self) -> usize {
        self.components.len()
    }

    #[inline(always)]
    pub(super) fn components(&self) -> Cached {
        Cached(TableId::EMPTY, self.components.as_ptr())
    }

    pub(super) fn reads_entities(&self) -> bool {
        self.vtable.is_none_or(|vtable| vtable.reads_entities)
    }

    /// Each leaf, with its record.
    pub(super) fn leaves<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = (&'a Term, &'a Record)> {
        self.terms.iter().zip(self.components.iter().map(|&raw| &store.records()[ComponentId::from_raw(raw)]))
    }

    /// Each id filter, with `true` if an entity must have the id, and `false` if it must lack it.
    pub(super) fn ids(&self) -> impl Iterator<Item = (Resolved, bool)> + Clone {
        self.ids.iter().zip(&self.terms[self.leaf_count()..]).map(|(&id, term)| (id, term.need == Need::Present))
    }

    /// Each term, with its component.
    pub(super) fn named(&self) -> impl Iterator<Item = (&Term, ComponentId)> {
        let leaves = self.components.iter().map(|&raw| ComponentId::from_raw(raw));
        self.terms.iter().zip(leaves.chain(self.ids.iter().map(|id| id.component)))
    }

    pub(super) fn names(&self, component: ComponentId) -> bool {
        self.named().any(|(_, named)| named == component)
    }

    /// The record of the id filter at `position`, and whether a matching table must have its column, must lack it, or
    /// may do either.
    ///
    /// A relation's column is required only once the relation is known to use columns. One that does not exist yet may
    /// turn out to be mapped, which means that it has none, and the cache would not be told.
    fn demand<'s>(&self, store: &'s Store, position: usize) -> (&'s Record, Need) {
        let (term, id) = (&self.terms[position], self.ids[position - self.leaf_count()]);
        let record = &store.records()[id.component];
        let is_link = matches!(term.subject, Subject::Id(Id(Form::Pair(..) | Form::AnyTarget(_))));
        match term.need {
            Need::Present if is_link && (id.link.is_none() || store.is_mapped(id)) => (record, Need::Either),
            Need::Absent if record.descriptor.storage.maybe => (record, Need::Either),
            need => (record, need),
        }
    }

    /// The tables that could match.
    pub(super) fn candidates<'s>(&self, store: &'s Store) -> Candidates<'s> {
        let leaves = self.terms.iter().zip(&self.components);
        let leaves = leaves.map(|(term, &raw)| (&store.records()[ComponentId::from_raw(raw)], term.need));
        let ids = (self.leaf_count()..self.terms.len()).map(|position| self.demand(store, position));
        let mut candidates = store.candidates(self.hidden);
        for (record, _) in leaves.chain(ids).filter(|&(_, need)| need == Need::Present) {
            // SAFETY: the candidates and the record come from the same store.
            unsafe { candidates.require(record) };
        }
        candidates
    }

    /// Each leaf's raw column id in a table, or `NO_ID`.
    #[inline(always)]
    pub(super) fn columns<'a>(&'a self, store: &'a Store, table: TableId) -> impl Iterator<Item = u32> {
        let record = |&raw: &u32| &store.records()[ComponentId::from_raw(raw)];
        self.components.iter().map(record).map(move |record| record.column(table).map_or(NO_ID, ColumnId::raw))
    }

    /// Why no row of a table can match, or `None` if the table matches, in which case `enter` accepts it.
    ///
    /// # Safety
    /// The matcher must have been resolved against this store, in this epoch. `columns` must be the result of
    /// `Self::columns` for the table.
    #[inline(always)]
    pub(super) unsafe fn rejection(&self, store: &Store, table: TableId, columns: &[u32]) -> Option<Miss> {
        let is_unmet = |&position: &usize| match self.demand(store, position) {
            (_, Need::Either) => false,
            (record, need) => record.column(table).is_some() != (need == Need::Present),
        };
        let is_lacking = |(term, &column): (&Term, &u32)| term.need == Need::Present && column == NO_ID;
        Miss::hidden(store.tables().flags(table), self.hidden)
            .or_else(|| match self.vtable {
                // SAFETY: both lists have one id for each leaf of the query's type, and `flags` has checked that the
                // table exists.
                Some(vtable) => unsafe {
                    (vtable.explain_table)(store, self.components(), Cached(table, columns.as_ptr()))
                },
                None => self.terms.iter().zip(columns).position(is_lacking).map(Miss::lacks),
            })
            .or_else(|| (self.leaf_count()..self.terms.len()).find(is_unmet).map(Miss::refused))
    }

    /// The reason that the memo keeps for a table that does not match: what `Miss::of` gives for all its rows, or
    /// `PER_ROW` if that can differ between them. A missing component takes precedence over other reasons.
    ///
    /// # Safety
    /// As for `rejection`.
    pub(super) unsafe fn memo_miss(&self, store: &Store, table: TableId, columns: &[u32]) -> Miss {
        for (position, (term, &column)) in self.terms.iter().zip(columns).enumerate() {
            match term.need {
                Need::Present if column == NO_ID => return Miss::lacks(position),
                Need::Present if term.parts.bits => return Miss::PER_ROW,
                _ => {}
            }
        }
        // SAFETY: passed on from the caller.
        unsafe { self.rejection(store, table, columns) }.unwrap_or(Miss::FILTERED)
    }
}

/// `Matcher::candidates` for an uncached query, which has no matcher. The optimiser unrolls the loops over its leaves.
#[inline(always)]
pub(super) fn candidates_of<Q: Terms>(store: &Store) -> Candidates<'_> {
    let mut shows_disabled = false;
    Q::describe(true, &mut |term: Term| shows_disabled |= term.shows_disabled());
    let mut candidates = store.candidates(Flags::hidden(shows_disabled));
    Q::describe(true, &mut |term: Term| {
        if let Some(type_id) = term.required_type() {
            // SAFETY: the candidates and the record come from the same store.
            unsafe { candidates.require(store.records().of(type_id)) };
        }
    });
    candidates
}
