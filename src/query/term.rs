//! A query as data: a list of terms, each of which names one thing and says what is asked of it.
//!
//! A query's type describes its leaves as terms, and `with_id` adds more. A dynamic query's leaves name ids.
//! Matching, borrowing and errors read that list.

use crate::base::refusal::{Refusal, Wording};
use crate::component::traits::Disabled;
use crate::links::id::Id;
use core::any::TypeId;

/// What a term names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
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

/// What a term demands of the query's own row. One about another row demands nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Present,
    Absent,
    Either,
}

/// What is done with a thing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    Nothing,
    Reads,
    Writes,
}

/// What a leaf uses of a column besides its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parts {
    pub(crate) bits: bool,
    pub(crate) ticks: bool,
}

impl Parts {
    pub(crate) const NONE: Parts = Parts { bits: false, ticks: false };

    /// How many words of `Addresses` the leaf has.
    #[inline(always)]
    pub(crate) const fn words(self) -> usize {
        1 + self.bits as usize + self.ticks as usize
    }
}

/// One leaf of a query, or one of the ids that filter it.
#[derive(Clone, Copy)]
pub struct Term {
    pub(crate) key: Key,
    pub(crate) source: Source,
    pub(crate) need: Need,
    pub(crate) usage: Usage,
    pub(crate) parts: Parts,
    /// The name of the type that it names.
    pub(crate) name: &'static str,
    /// What the user wrote, for the error of an entity that it turns away. In an `Or` or a join, that is the whole.
    pub(crate) refusal: Refusal,
}

pub(super) const DISABLED: TypeId = TypeId::of::<Disabled>();

impl Term {
    /// `with_id`, or else `without_id`.
    pub(super) fn of_id(id: Id, with: bool) -> Term {
        let (need, wording) = if with { (Need::Present, Wording::WithId) } else { (Need::Absent, Wording::WithoutId) };
        let (source, usage, parts, refusal) = (Source::Own, Usage::Nothing, Parts::NONE, id.refusal(wording));
        Term { key: Key::Id(id), source, need, usage, parts, name: "", refusal }
    }

    /// A leaf of a dynamic query. Its parts are set when its id is resolved.
    pub(super) fn leaf_of_id(id: Id, need: Need, usage: Usage) -> Term {
        Term { need, usage, ..Term::of_id(id, true) }
    }

    /// Whether disabled entities can match a query with this term. An id must also turn out to be that of `Disabled`.
    #[inline(always)]
    pub(super) fn shows_disabled(&self) -> bool {
        match self.key {
            Key::Type(key) => key == DISABLED && self.source == Source::Own,
            Key::Id(_) => self.need != Need::Absent,
        }
    }

    /// The type that the query's own row must hold, if that is what this asks.
    #[inline(always)]
    pub(super) fn required_type(&self) -> Option<TypeId> {
        if let (Key::Type(key), Need::Present) = (self.key, self.need) { Some(key) } else { None }
    }
}
