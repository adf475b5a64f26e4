//! Decides from a query's terms which tables it matches, and why the others do not.
//!
//! An id that can differ between the rows of a table decides only part of that: `picks` applies it to rows.

#![allow(unsafe_code)]

use super::miss::Why;
use super::term::{Key, Need, Parts, Term};
use super::terms::{Cached, Terms};
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, TableId};
use crate::base::refusal::Subject;
use crate::links::id::{Form, Id, Resolved};
use crate::store::record::Record;
use crate::store::{Store, candidates::Candidates, tables::Flags};
use alloc::vec::Vec;

/// What must be known of a query's type, so that the rest is compiled once.
pub(crate) struct Outline {
    describe: fn(&mut dyn FnMut(Term)),
    /// `Terms::barrier`, which knows what a list of leaves does not: how an `Or` groups them.
    barrier: unsafe fn(&Store, components: Cached, columns: Cached) -> Option<Why>,
    pub(super) reads_entities: bool,
}

impl Outline {
    pub(crate) const fn of<Q: Terms>() -> Outline {
        Outline {
            describe: |each| Q::describe(true, each),
            // SAFETY: the caller gives `Q`'s component ids, and their column ids in one table.
            barrier: |store, components, columns| unsafe { Q::barrier(&Q::base(store, components), columns, 0) },
            reads_entities: Q::ENTITIES,
        }
    }
}

/// How a run finds its rows.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    /// It takes the matching tables whole.
    #[default]
    Tables,
    /// It picks rows out of them, since an id is of a maybe component or a link.
    Rows,
    /// It goes down a list of sources, since it requires a pair, or a link in an ordinary entity's relation.
    Sources,
}

#[derive(Default)]
pub(crate) struct Matcher {
    /// A dynamic query has none.
    outline: Option<&'static Outline>,
    /// The query's leaves, which for a typed one come with its outline, and then the ids that filter it.
    terms: Vec<Term>,
    /// A raw component id for each leaf, and a meaning for each id, in the store that was last resolved in.
    components: Vec<u32>,
    ids: Vec<Resolved>,
    pub(super) hidden: Flags,
    pub(super) route: Route,
}

impl Matcher {
    /// Puts the leaves of the query's type before its ids, unless that has been done.
    pub(super) fn outline(&mut self, outline: &'static Outline) {
        if self.outline.is_none() {
            self.outline = Some(outline);
            (outline.describe)(&mut |term| self.insert_leaf(self.width(), term));
        }
    }

    /// Panics unless the position is among the leaves, or just after them.
    pub(super) fn insert_leaf(&mut self, position: usize, term: Term) {
        self.components.insert(position, ComponentId::UNKNOWN.raw());
        self.terms.insert(position, term);
    }

    pub(super) fn push_id(&mut self, id: Id, with: bool) {
        self.terms.push(Term::of_id(id, with));
        self.route = self.route.max(match id.0 {
            Form::Pair(..) if with => Route::Sources,
            Form::AnyTarget(relation) if with && !relation.is_type() => Route::Sources,
            Form::Pair(..) | Form::AnyTarget(_) => Route::Rows,
            Form::Plain(_) | Form::Key(_) => Route::Tables,
        });
    }

    /// Finds what each term means in a store.
    pub(super) fn resolve(&mut self, store: &Store) {
        for (component, term) in self.components.iter_mut().zip(&mut self.terms) {
            *component = match term.key {
                Key::Type(key) => store.records().id_of(key).raw(),
                Key::Id(id) => {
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

    /// The ids alone. A link's can change its meaning while the tables stay as they are.
    pub(super) fn resolve_ids(&mut self, store: &Store) {
        self.ids.clear();
        for term in &mut self.terms[self.components.len()..] {
            let Key::Id(id) = term.key else { continue };
            let resolved = store.resolve(id);
            let (record, entity) = (&store.records()[resolved.component], id.entities()[0]);
            if record.descriptor.storage.maybe {
                self.route = self.route.max(Route::Rows);
            }
            let is_named = entity.is_type() && record.entity == Some(entity) && !record.descriptor.name.is_empty();
            term.refusal.subject =
                if is_named { Subject::Type(record.descriptor.name) } else { Subject::Entity(entity) };
            self.ids.push(resolved);
        }
    }

    #[inline(always)]
    pub(super) fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// How many leaves there are.
    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        self.components.len()
    }

    #[inline(always)]
    pub(super) fn components(&self) -> Cached {
        Cached(TableId::EMPTY, self.components.as_ptr())
    }

    pub(super) fn reads_entities(&self) -> bool {
        self.outline.is_none_or(|outline| outline.reads_entities)
    }

    /// Each leaf, with its record.
    pub(super) fn leaves<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = (&'a Term, &'a Record)> {
        self.terms.iter().zip(self.components.iter().map(|&raw| &store.records()[ComponentId::from_raw(raw)]))
    }

    /// Each id, and whether an entity must have it or must lack it.
    pub(super) fn ids(&self) -> impl Iterator<Item = (Resolved, bool)> + Clone {
        self.ids.iter().zip(&self.terms[self.width()..]).map(|(&id, term)| (id, term.need == Need::Present))
    }

    /// Each term, with its component.
    pub(super) fn named(&self) -> impl Iterator<Item = (&Term, ComponentId)> {
        let leaves = self.components.iter().map(|&raw| ComponentId::from_raw(raw));
        self.terms.iter().zip(leaves.chain(self.ids.iter().map(|id| id.component)))
    }

    pub(super) fn names(&self, component: ComponentId) -> bool {
        self.named().any(|(_, named)| named == component)
    }

    /// Whether a matching table must have a column for the id at a position, or must have none. A relation is required
    /// only once it is known to have columns, since a cache does not hear when one becomes mapped.
    fn demand<'s>(&self, store: &'s Store, position: usize) -> (&'s Record, Need) {
        let (term, id) = (&self.terms[position], self.ids[position - self.width()]);
        let record = &store.records()[id.component];
        let is_link = matches!(term.key, Key::Id(Id(Form::Pair(..) | Form::AnyTarget(_))));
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
        let ids = (self.width()..self.terms.len()).map(|position| self.demand(store, position));
        let mut candidates = store.candidates(self.hidden);
        for (record, _) in leaves.chain(ids).filter(|&(_, need)| need == Need::Present) {
            // SAFETY: both are this store's.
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

    /// What keeps every row of a table from matching, if anything does. Otherwise `enter` accepts the table.
    ///
    /// # Safety
    /// The terms have been resolved in this store, in this epoch, and `columns` is what that method gives.
    #[inline(always)]
    pub(super) unsafe fn obstacle(&self, store: &Store, table: TableId, columns: &[u32]) -> Option<Why> {
        let is_unmet = |&position: &usize| match self.demand(store, position) {
            (_, Need::Either) => false,
            (record, need) => record.column(table).is_some() != (need == Need::Present),
        };
        let is_lacking = |(term, &column): (&Term, &u32)| term.need == Need::Present && column == NO_ID;
        Why::hidden(store.tables().flags(table), self.hidden)
            .or_else(|| match self.outline {
                // SAFETY: both lists are those of the outline's leaves, and `flags` has checked the table's bounds.
                Some(outline) => unsafe {
                    (outline.barrier)(store, self.components(), Cached(table, columns.as_ptr()))
                },
                None => self.terms.iter().zip(columns).position(is_lacking).map(Why::lacks),
            })
            .or_else(|| (self.width()..self.terms.len()).find(is_unmet).map(Why::refused))
    }

    /// What `Why::of` gives for every row of a table that does not match, or `ASK_ROW`. What is missing comes first.
    ///
    /// # Safety
    /// As for `obstacle`.
    pub(super) unsafe fn why_not(&self, store: &Store, table: TableId, columns: &[u32]) -> Why {
        for (position, (term, &column)) in self.terms.iter().zip(columns).enumerate() {
            match term.need {
                Need::Present if column == NO_ID => return Why::lacks(position),
                Need::Present if term.parts.bits => return Why::ASK_ROW,
                _ => {}
            }
        }
        // SAFETY: passed on from the caller.
        unsafe { self.obstacle(store, table, columns) }.unwrap_or(Why::FILTERED)
    }
}

/// `Matcher::candidates` for a query that has only its type. The loops over its leaves fold away.
#[inline(always)]
pub(super) fn candidates_of<Q: Terms>(store: &Store) -> Candidates<'_> {
    let mut shows_disabled = false;
    Q::describe(true, &mut |term: Term| shows_disabled |= term.shows_disabled());
    let mut candidates = store.candidates(Flags::hidden(shows_disabled));
    Q::describe(true, &mut |term: Term| {
        if let Some(key) = term.required_type() {
            // SAFETY: both are this store's.
            unsafe { candidates.require(store.records().of(key)) };
        }
    });
    candidates
}
