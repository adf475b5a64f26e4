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
    pub(crate) cause: Cause,
}

/// How two borrowers come to meet, which decides what can be done about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Rows,
    Join,
    Single(Single),
    Spawners,
    World,
}

/// The sorts of thing of which a world has one for each type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Single {
    Resource,
    Messages,
    #[cfg(feature = "std")]
    NonSend,
}

#[derive(Clone)]
enum Scope {
    /// Components, in the rows of a view.
    Rows(Vec<Use>),
    Single(Single, Use),
    /// The order in which ids are reserved.
    Spawner,
    /// Everything, to read.
    World,
}

/// What one view, or one other borrower, uses.
#[derive(Clone)]
pub struct Access {
    scope: Scope,
    /// A bit for each key that is used, and that is written. Most pairs are told apart by these alone.
    used: u64,
    written: u64,
}

impl Access {
    pub(crate) const SPAWNER: Access = Access { scope: Scope::Spawner, used: 1, written: 1 };
    pub(crate) const WORLD: Access = Access { scope: Scope::World, used: u64::MAX, written: 0 };

    pub(crate) fn of_query(terms: &[Term]) -> Access {
        let mut uses = Vec::new();
        for &Term { key, name, need, usage, source, .. } in terms {
            if let Key::Type(key) = key {
                uses.push(Use { key, name, need, usage, anywhere: source != Source::Own });
            }
        }
        if !terms.iter().any(Term::shows_disabled) {
            uses.push(Use { key: DISABLED, name: "", need: Need::Absent, usage: Usage::Nothing, anywhere: false });
        }
        Access::of(Scope::Rows(uses))
    }

    pub(crate) fn of_single<T: 'static>(sort: Single, usage: Usage) -> Access {
        let only = Use { key: TypeId::of::<T>(), name: type_name::<T>(), need: Need::Either, usage, anywhere: false };
        Access::of(Scope::Single(sort, only))
    }

    fn of(scope: Scope) -> Access {
        let mask = |least: Usage| {
            let uses = scope.uses().iter().filter(|one| one.usage >= least);
            uses.fold(0, |mask, one| mask | 1 << (bits(one.key) % 64))
        };
        Access { used: mask(Usage::Reads), written: mask(Usage::Writes), scope }
    }

    pub(crate) fn writes(&self) -> bool {
        self.written != 0
    }

    pub(crate) fn is_world(&self) -> bool {
        matches!(self.scope, Scope::World)
    }

    #[cfg(feature = "parallel")]
    pub(crate) fn is_non_send(&self) -> bool {
        matches!(self.scope, Scope::Single(Single::NonSend, _))
    }

    /// Something that one of the two writes while the other may use it.
    #[inline]
    pub(crate) fn conflict(&self, other: &Access) -> Option<Conflict> {
        let apart = (self.written & other.used) | (self.used & other.written) == 0;
        if apart { None } else { self.scope.conflict(&other.scope) }
    }
}

impl Scope {
    fn uses(&self) -> &[Use] {
        match self {
            Scope::Rows(uses) => uses,
            Scope::Single(_, only) => core::slice::from_ref(only),
            Scope::Spawner | Scope::World => &[],
        }
    }

    fn conflict(&self, other: &Scope) -> Option<Conflict> {
        let (name, cause) = match (self, other) {
            (Scope::Rows(these), Scope::Rows(those)) => return conflict_of_rows(these, those),
            (Scope::Single(sort, this), Scope::Single(other_sort, that)) => {
                let clash = sort == other_sort && this.key == that.key && this.clashes(that);
                clash.then_some((this.name, Cause::Single(*sort)))?
            }
            (Scope::Spawner, Scope::Spawner) => ("Spawner", Cause::Spawners),
            (Scope::World, Scope::Spawner) | (Scope::Spawner, Scope::World) => ("Spawner", Cause::World),
            (Scope::World, part) | (part, Scope::World) => {
                (part.uses().iter().find(|one| one.usage == Usage::Writes)?.name, Cause::World)
            }
            _ => return None,
        };
        Some(Conflict { name, cause })
    }
}

fn conflict_of_rows(these: &[Use], those: &[Use]) -> Option<Conflict> {
    let (mut clash, mut apart) = (None, false);
    for mine in these {
        for theirs in those.iter().filter(|theirs| theirs.key == mine.key) {
            apart |= mine.excludes(theirs);
            if mine.clashes(theirs) {
                if mine.anywhere || theirs.anywhere {
                    return Some(Conflict { name: mine.name, cause: Cause::Join });
                }
                clash = clash.or(Some(Conflict { name: mine.name, cause: Cause::Rows }));
            }
        }
    }
    clash.filter(|_| !apart)
}

/// Something that one side writes while the other may use it.
#[inline]
pub(crate) fn conflict(these: &[Access], those: &[Access]) -> Option<Conflict> {
    these.iter().find_map(|this| those.iter().find_map(|that| this.conflict(that)))
}
