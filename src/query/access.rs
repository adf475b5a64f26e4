//! What queries and other borrowers read and write, and whether two of them can be at work together.
//!
//! It is all decided from types, so the answer is the same on every world, and at every moment. `design/joins.md` has
//! the rule for what is read through a link.

use super::term::{DISABLED, Key, Need, Source, Term, Usage};
use super::terms::Terms;
use crate::base::type_map::bits;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};

/// Panics if `Q` writes something that it also reads or writes, or that its filter reads in another row, as one that is
/// written by hand can. For a sound query this folds away.
#[inline(always)]
#[track_caller]
pub(crate) fn assert_unaliased<Q: Terms, F: Terms, Named: ?Sized>() {
    let mut aliased = None;
    Q::describe(true, &mut |written: Term| {
        if written.usage == Usage::Writes {
            let (mut uses, mut source) = (0, Source::Own);
            let mut count = |term: Term| {
                if term.key == written.key && term.usage != Usage::Nothing {
                    (uses, source) = (uses + 1, if term.source == Source::Own { source } else { term.source });
                }
            };
            Q::describe(true, &mut count);
            F::describe(true, &mut |term: Term| {
                if term.source != Source::Own {
                    count(term);
                }
            });
            aliased = aliased.or((uses > 1).then_some((written.name, source)));
        }
    });
    if let Some((name, source)) = aliased {
        let advice = match source {
            Source::Own => "reads or writes it; name it once",
            Source::Target => "reads it through a link; use `for_each_link_mut`, which lends both ends",
            Source::Ancestor => "reads it through a link; use `cascade_from`, or `for_each_link_mut`",
        };
        panic!("the query `{}` writes `{name}` and also {advice}", type_name::<Named>());
    }
}

/// One thing that a borrower names.
#[derive(Clone, Copy)]
struct Use {
    key: TypeId,
    name: &'static str,
    need: Need,
    usage: Usage,
    /// Whether it can be in rows that the borrower does not match.
    anywhere: bool,
}

impl Use {
    fn clashes(&self, other: &Use) -> bool {
        self.usage.max(other.usage) == Usage::Writes && self.usage.min(other.usage) != Usage::Nothing
    }

    /// Whether no row can meet both.
    fn excludes(&self, other: &Use) -> bool {
        matches!((self.need, other.need), (Need::Present, Need::Absent) | (Need::Absent, Need::Present))
    }
}

/// Something that one borrower writes while another may use it.
#[derive(Clone, Copy)]
pub(crate) struct Conflict {
    pub(crate) name: &'static str,
    through_link: bool,
}

impl Conflict {
    /// What the user can do about it.
    pub(crate) fn advice(self) -> &'static str {
        match self.through_link {
            false => "ask for it once, or tell views apart with `With` and `Without`",
            true => "a join can read any row, so `With` and `Without` do not help; see `View::for_each_link_mut`",
        }
    }
}

/// What one view, or one other borrower, uses. A view's keys are components; the others' are things that exist once in
/// a world, such as a resource, under a key that no component has.
#[derive(Clone, Default)]
pub struct Access {
    uses: Vec<Use>,
    /// A bit for each key that is used, and that is written. Most pairs are told apart by these alone.
    used: u64,
    written: u64,
}

impl Access {
    pub(crate) fn of_query(terms: &[Term]) -> Access {
        let mut access = Access::default();
        for &Term { key, name, need, usage, source, .. } in terms {
            if let Key::Type(key) = key {
                access.add(Use { key, name, need, usage, anywhere: source != Source::Own });
            }
        }
        if !terms.iter().any(Term::shows_disabled) {
            access.add(Use { key: DISABLED, name: "", need: Need::Absent, usage: Usage::Nothing, anywhere: false });
        }
        access
    }

    /// The use of one thing that exists once in a world.
    pub(crate) fn of_one(key: TypeId, name: &'static str, usage: Usage) -> Access {
        let mut access = Access::default();
        access.add(Use { key, name, need: Need::Either, usage, anywhere: false });
        access
    }

    fn add(&mut self, new: Use) {
        let bit = 1 << (bits(new.key) % 64);
        self.used |= if new.usage == Usage::Nothing { 0 } else { bit };
        self.written |= if new.usage == Usage::Writes { bit } else { 0 };
        self.uses.push(new);
    }

    /// Something that one of the two writes while the other may use it.
    #[inline]
    pub(crate) fn conflict(&self, other: &Access) -> Option<Conflict> {
        if (self.written & other.used) | (self.used & other.written) == 0 { None } else { self.compare(other) }
    }

    fn compare(&self, other: &Access) -> Option<Conflict> {
        let (mut clash, mut apart) = (None, false);
        for mine in &self.uses {
            for theirs in other.uses.iter().filter(|theirs| theirs.key == mine.key) {
                apart |= mine.excludes(theirs);
                if mine.clashes(theirs) {
                    let conflict = Conflict { name: mine.name, through_link: mine.anywhere || theirs.anywhere };
                    if conflict.through_link {
                        return Some(conflict);
                    }
                    clash = clash.or(Some(conflict));
                }
            }
        }
        clash.filter(|_| !apart)
    }
}
