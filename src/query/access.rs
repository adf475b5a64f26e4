//! What queries and other borrowers read and write, and whether two of them can be at work together.
//!
//! It is all decided from types, so the answer is the same on every world, and at every moment.

use super::terms::Terms;
use crate::base::type_map::bits;
use crate::component::traits::Disabled;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};

/// What a leaf demands of a row.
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

impl Usage {
    #[inline(always)]
    fn clashes(self, other: Usage) -> bool {
        self.max(other) == Usage::Writes && self.min(other) != Usage::Nothing
    }
}

/// One leaf of a query.
#[derive(Clone, Copy)]
pub struct Term {
    pub(crate) key: TypeId,
    pub(crate) name: &'static str,
    pub(crate) need: Need,
    pub(crate) usage: Usage,
    pub(crate) parts: Parts,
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

/// Visits a query's leaves.
pub(crate) type Describe = fn(&mut dyn FnMut(Term));

pub(crate) fn describe<Q: Terms>(each: &mut dyn FnMut(Term)) {
    Q::describe(true, each);
}

pub(crate) const DISABLED: TypeId = TypeId::of::<Disabled>();

/// Panics if `Q` writes something that it also reads or writes. For a sound query this folds away.
#[inline(always)]
#[track_caller]
pub(crate) fn assert_unaliased<Q: Terms, Named: ?Sized>() {
    let mut aliased = None;
    Q::describe(true, &mut |written: Term| {
        if written.usage == Usage::Writes {
            let mut uses = 0;
            Q::describe(true, &mut |term: Term| {
                uses += usize::from(term.key == written.key && term.usage != Usage::Nothing)
            });
            aliased = aliased.or((uses > 1).then_some(written.name));
        }
    });
    if let Some(name) = aliased {
        panic!("the query `{}` writes `{name}` and also reads or writes it; name it once", type_name::<Named>());
    }
}

/// What one view, or one other borrower, uses. A view's keys are components; the others' are things that exist once in
/// a world, such as a resource, under a key that no component has.
#[derive(Clone, Default)]
pub struct Access {
    terms: Vec<Term>,
    /// A bit for each key that is used, and that is written. Most pairs are told apart by these alone.
    used: u64,
    written: u64,
}

impl Access {
    /// `has_ids` is whether the query has run-time ids, which could name `Disabled`.
    pub(crate) fn of_query(describe: Describe, has_ids: bool) -> Access {
        let mut access = Access::default();
        describe(&mut |term| access.add(term));
        if !has_ids && access.terms.iter().all(|term| term.key != DISABLED) {
            access.add(Term { key: DISABLED, name: "", need: Need::Absent, usage: Usage::Nothing, parts: Parts::NONE });
        }
        access
    }

    /// The use of one thing that exists once in a world.
    pub(crate) fn of_one(key: TypeId, name: &'static str, usage: Usage) -> Access {
        let mut access = Access::default();
        access.add(Term { key, name, need: Need::Either, usage, parts: Parts::NONE });
        access
    }

    fn add(&mut self, term: Term) {
        let bit = 1 << (bits(term.key) % 64);
        self.used |= if term.usage == Usage::Nothing { 0 } else { bit };
        self.written |= if term.usage == Usage::Writes { bit } else { 0 };
        self.terms.push(term);
    }

    /// The name of something that one of the two writes while the other may use it.
    #[inline]
    pub(crate) fn conflict(&self, other: &Access) -> Option<&'static str> {
        if (self.written & other.used) | (self.used & other.written) == 0 { None } else { self.compare(other) }
    }

    fn compare(&self, other: &Access) -> Option<&'static str> {
        let mut clash = None;
        for mine in &self.terms {
            for theirs in other.terms.iter().filter(|theirs| theirs.key == mine.key) {
                if let (Need::Present, Need::Absent) | (Need::Absent, Need::Present) = (mine.need, theirs.need) {
                    return None;
                }
                clash = clash.or(mine.usage.clashes(theirs.usage).then_some(mine.name));
            }
        }
        clash
    }
}
