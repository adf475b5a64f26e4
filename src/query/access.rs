//! What queries and other borrowers of a world read and write, and whether two of them can be in use at once.
//!
//! Conflicts are decided from types alone, so the answer is the same for every world at every moment. `design/joins.md`
//! has the rule for components that are read through a link.

use super::term::{DISABLED, Need, Source, Subject, Term, Usage};
use super::terms::Terms;
use crate::base::type_map::bits;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};

/// Panics if `Q` writes a component that another of its terms reads or writes, or that the filter `F` reads through a
/// link (which only a hand-written filter can do). For a valid query, the optimiser removes the whole check.
#[inline(always)]
#[track_caller]
pub(crate) fn assert_unaliased<Q: Terms, F: Terms, Named: ?Sized>() {
    let mut aliased = None;
    Q::describe(true, &mut |written: Term| {
        if written.usage == Usage::Writes {
            let (mut uses, mut source) = (0, Source::Own);
            let mut count = |term: Term| {
                if term.subject == written.subject && term.usage != Usage::Nothing {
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
            Source::Target => "reads it through a link; use `for_each_link_mut`, or `cascade` for a hierarchy",
            Source::Ancestor => "reads it through a link; use `cascade_from`, or `for_each_link_mut`",
        };
        panic!("the query `{}` writes `{name}` and also {advice}", type_name::<Named>());
    }
}

/// One component or other type that a borrower names, and how it uses it.
#[derive(Clone, Copy)]
struct Use {
    type_id: TypeId,
    name: &'static str,
    need: Need,
    usage: Usage,
    /// Whether it is read through a link, and so possibly in rows that the borrower does not match.
    anywhere: bool,
}

impl Use {
    /// Whether one of the two writes while the other reads or writes. Both must be of the same type.
    fn clashes(&self, other: &Use) -> bool {
        self.usage.max(other.usage) == Usage::Writes && self.usage.min(other.usage) != Usage::Nothing
    }

    /// Whether one requires the component and the other excludes it, so that no row matches both.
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

/// The kind of a conflict, which decides the advice in the panic message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Rows,
    Join,
    Single(Single),
    Spawners,
    World,
}

/// The kinds of value of which a world has at most one per type.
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
    /// The right to reserve entities. Two spawners conflict, since the ids would depend on which ran first.
    Spawner,
    /// Read access to the whole world.
    World,
}

/// What one view or other system parameter reads and writes.
#[derive(Clone)]
pub struct Access {
    scope: Scope,
    /// Bloom filters of the types that are used and written, one bit per type. They rule out most conflicts without a
    /// look at `scope`.
    used: u64,
    written: u64,
}

impl Access {
    pub(crate) const SPAWNER: Access = Access { scope: Scope::Spawner, used: 1, written: 1 };
    pub(crate) const WORLD: Access = Access { scope: Scope::World, used: u64::MAX, written: 0 };

    pub(crate) fn of_query(terms: &[Term]) -> Access {
        let mut uses = Vec::new();
        for &Term { subject, name, need, usage, source, .. } in terms {
            if let Subject::Type(type_id) = subject {
                uses.push(Use { type_id, name, need, usage, anywhere: source != Source::Own });
            }
        }
        if !terms.iter().any(Term::shows_disabled) {
            uses.push(Use { type_id: DISABLED, name: "", need: Need::Absent, usage: Usage::Nothing, anywhere: false });
        }
        Access::of(Scope::Rows(uses))
    }

    pub(crate) fn of_single<T: 'static>(kind: Single, usage: Usage) -> Access {
        let only =
            Use { type_id: TypeId::of::<T>(), name: type_name::<T>(), need: Need::Either, usage, anywhere: false };
        Access::of(Scope::Single(kind, only))
    }

    fn of(scope: Scope) -> Access {
        let mask = |least: Usage| {
            let uses = scope.uses().iter().filter(|one| one.usage >= least);
            uses.fold(0, |mask, one| mask | 1 << (bits(one.type_id) % 64))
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
            (Scope::Single(kind, this), Scope::Single(other_kind, that)) => {
                let clash = kind == other_kind && this.type_id == that.type_id && this.clashes(that);
                clash.then_some((this.name, Cause::Single(*kind)))?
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
        for theirs in those.iter().filter(|theirs| theirs.type_id == mine.type_id) {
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
