//! Labels: what an ordering constraint refers to, which is either a set or every copy of a function.
//!
//! Two set labels are equal only if their values have the same type and are equal.

use alloc::sync::Arc;
use core::any::{Any, TypeId, type_name};
use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};

/// A name for a group of a [`Schedule`](crate::Schedule)'s systems: an enum variant, a string, or any other value with
/// these traits. Values of different types are different sets, so `"draw"` is not `String::from("draw")`.
///
/// With sets, modules can order their systems against each other without naming each other's functions.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// enum Phase { Input, Physics, Draw }
///
/// # #[derive(Component, Default)] struct Log(Vec<&'static str>);
/// let log = |word| move |mut log: ResMut<Log>| log.0.push(word);
/// let mut schedule = Schedule::new();
/// schedule.add(log("draw").in_set(Phase::Draw));
/// schedule.add(log("keys").in_set(Phase::Input));
/// schedule.add(log("think").after_set(Phase::Input).before_set(Phase::Physics));
/// schedule.order_sets([Phase::Input, Phase::Physics, Phase::Draw]);
///
/// let mut world = World::new();
/// world.insert_resource(Log::default());
/// schedule.run(&mut world)?;
/// assert_eq!(world.resource::<Log>()?.0, ["keys", "think", "draw"]);
/// # Ok::<(), transecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot name a set of systems",
    label = "not a set",
    note = "a set is a value, such as a string, or an enum with `#[derive(Clone, Debug, PartialEq, Eq, Hash)]`",
    note = "to order a system against a function, use `before` or `after`"
)]
pub trait SystemSet: Clone + Eq + Hash + Debug + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<S: Clone + Eq + Hash + Debug + Send + Sync + 'static> SystemSet for S {}

/// A set whose type is erased.
pub(super) trait AnySet: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;

    fn hash_into(&self, hasher: &mut dyn Hasher);
}

impl<S: SystemSet> AnySet for S {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut hasher: &mut dyn Hasher) {
        (TypeId::of::<S>(), self).hash(&mut hasher);
    }
}

#[derive(Clone)]
pub(super) enum Label {
    Function(TypeId, &'static str),
    Set(Arc<dyn AnySet>),
}

impl Label {
    pub(super) fn of_function<F: 'static>() -> Label {
        Label::Function(TypeId::of::<F>(), type_name::<F>())
    }

    pub(super) fn of_set(set: impl SystemSet) -> Label {
        Label::Set(Arc::new(set))
    }

    pub(super) fn is_set(&self) -> bool {
        matches!(self, Label::Set(_))
    }
}

impl PartialEq for Label {
    fn eq(&self, other: &Label) -> bool {
        match (self, other) {
            (Label::Function(this, _), Label::Function(that, _)) => this == that,
            (Label::Set(this), Label::Set(that)) => AnySet::equals(&**this, &**that),
            _ => false,
        }
    }
}

impl Eq for Label {}

impl Hash for Label {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Label::Function(type_id, _) => type_id.hash(hasher),
            Label::Set(set) => AnySet::hash_into(&**set, hasher),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Label::Function(_, name) => f.write_str(name),
            Label::Set(set) => set.fmt(f),
        }
    }
}
