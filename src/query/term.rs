//! A query as data: a list of terms, each of which names a component or an id and says what the query asks of it.
//!
//! The list has one term for each leaf of the query, in order, followed by one for each `with_id` and `without_id`. The
//! leaves of a typed query name types, and those of a dynamic query name ids. Table matching, borrow checking and error
//! messages all work from this list.

use crate::base::refusal::{Refusal, Wording};
use crate::component::traits::Disabled;
use crate::links::id::Id;
use core::any::TypeId;

/// What a term names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A component, or one side of a relation.
    Type(TypeId),
    Id(Id),
}

/// Whose row a term is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Own,
    Target,
    Ancestor,
}

/// Whether the query's own row must have a term's subject, or must lack it. A term about another row is `Either`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Present,
    Absent,
    Either,
}

/// How a borrower uses the values of a component or a resource.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    Nothing,
    Reads,
    Writes,
}

/// What a leaf uses of a column besides its values: presence bits, change ticks, or both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parts {
    pub(crate) bits: bool,
    pub(crate) ticks: bool,
}

impl Parts {
    pub(crate) const NONE: Parts = Parts { bits: false, ticks: false };

    /// How many addresses the leaf takes up for each table in `Addresses`.
    #[inline(always)]
    pub(crate) const fn addresses(self) -> usize {
        1 + self.bits as usize + self.ticks as usize
    }
}

/// One leaf of a query, or one of the ids that filter it.
#[derive(Clone, Copy)]
pub struct Term {
    pub(crate) subject: Subject,
    pub(crate) source: Source,
    pub(crate) need: Need,
    pub(crate) usage: Usage,
    pub(crate) parts: Parts,
    /// The name of the subject's type. Empty if the subject is an id.
    pub(crate) name: &'static str,
    /// The term as the user wrote it, for the error when it rejects an entity. For a leaf inside an `Or` or a join,
    /// this is the whole `Or` or join.
    pub(crate) refusal: Refusal,
}

pub(super) const DISABLED: TypeId = TypeId::of::<Disabled>();

impl Term {
    /// The term of `with_id(id)` if `with` is true, and otherwise of `without_id(id)`.
    pub(super) fn of_id(id: Id, with: bool) -> Term {
        let (need, wording) = if with { (Need::Present, Wording::WithId) } else { (Need::Absent, Wording::WithoutId) };
        let (source, usage, parts, refusal) = (Source::Own, Usage::Nothing, Parts::NONE, id.refusal(wording));
        Term { subject: Subject::Id(id), source, need, usage, parts, name: "", refusal }
    }

    /// A leaf of a dynamic query. `Matcher::resolve` fills in its `parts`.
    pub(super) fn leaf_of_id(id: Id, need: Need, usage: Usage) -> Term {
        Term { need, usage, ..Term::of_id(id, true) }
    }

    /// Whether this term lets the query match disabled entities. For an id, the caller must also check that it resolves
    /// to `Disabled`.
    #[inline(always)]
    pub(super) fn shows_disabled(&self) -> bool {
        match self.subject {
            Subject::Type(type_id) => type_id == DISABLED && self.source == Source::Own,
            Subject::Id(_) => self.need != Need::Absent,
        }
    }

    /// The type that this term requires the query's own row to have, if any.
    #[inline(always)]
    pub(super) fn required_type(&self) -> Option<TypeId> {
        if let (Subject::Type(type_id), Need::Present) = (self.subject, self.need) { Some(type_id) } else { None }
    }
}
