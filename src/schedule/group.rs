//! What is added to a schedule: functions and tuples of them, and the methods that say where and when they run.

use super::label::{Label, SystemSet};
use super::node::{Body, Node, Placement};
use crate::system::function::{Condition, Exclusive, Function, Outcome, erase};
use crate::world::World;
use alloc::{boxed::Box, vec, vec::Vec};
use core::{fmt, marker::PhantomData};

/// Systems with their order and conditions, ready to be [added](crate::Schedule::add). See [`IntoSystems`].
#[must_use = "systems do nothing until they are added to a schedule"]
pub struct Systems {
    pub(super) nodes: Vec<Node>,
    /// How many of each node's first conditions were given to this group, and not to a part of it.
    conditions: usize,
}

impl Systems {
    /// The label of each function.
    pub(super) fn labels(self) -> impl Iterator<Item = Label> {
        self.nodes.into_iter().map(|node| node.placement.label)
    }

    /// Adds labels to one of the lists of every node.
    fn listing(
        mut self,
        list: fn(&mut Placement) -> &mut Vec<Label>,
        labels: impl IntoIterator<Item = Label>,
    ) -> Systems {
        for label in labels {
            let lists = self.nodes.iter_mut().map(|node| list(&mut node.placement));
            lists.filter(|list| !list.contains(&label)).for_each(|list| list.push(label.clone()));
        }
        self
    }
}

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes.iter().map(|node| node.name)).finish()
    }
}

/// What a [`Schedule`](crate::Schedule) takes: a system, [`Systems`], or a tuple of up to 16 of these.
///
/// A system is a function of up to 16 [parameters](trait@crate::SystemParam), or of `&mut World` alone, that returns `()` or
/// `Result<()>`. `Marker` is inferred. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    label = "not a system",
    note = "a system takes `&mut World` alone, or up to 16 parameters, such as `View`, `Res`, `ResMut`, `&mut Commands` or \
            a struct with `#[derive(SystemParam)]`",
    note = "where other engines take a `Query`, take a `View`; take `&mut Commands`, not `Commands`",
    note = "it returns `()` or `transecs::Result<()>`; write out the types of a closure's parameters",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait IntoSystems<Marker>: Schedulable<Marker> {
    /// Erases the type, so that systems can be kept in a list or chosen at run time.
    fn into_systems(self) -> Systems {
        self.erase_systems().0
    }

    /// Moves these systems just far enough up to run before every copy of the functions named.
    ///
    /// A function is known by its type, so all `fn` pointers of one signature count as copies. One that is not in the
    /// schedule asks nothing.
    fn before<M>(self, others: impl IntoSystems<M>) -> Systems {
        self.into_systems().listing(|placement| &mut placement.before, others.into_systems().labels())
    }

    /// Moves these systems just far enough down to run after every copy of the functions named.
    fn after<M>(self, others: impl IntoSystems<M>) -> Systems {
        self.into_systems().listing(|placement| &mut placement.after, others.into_systems().labels())
    }

    /// Makes these systems members of a [set](SystemSet), whose order, conditions and flush then apply to them.
    ///
    /// Members keep the order in which they were added, unless they ask otherwise. A system can be in several sets.
    fn in_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().listing(|placement| &mut placement.sets, [Label::of_set(set)])
    }

    /// Moves these systems just far enough up to run before every member of a set, and of the sets that are
    /// [ordered](crate::Schedule::order_sets) after it.
    fn before_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().listing(|placement| &mut placement.before, [Label::of_set(set)])
    }

    /// Moves these systems just far enough down to run after every member of a set, and of the sets that are
    /// [ordered](crate::Schedule::order_sets) before it.
    fn after_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().listing(|placement| &mut placement.after, [Label::of_set(set)])
    }

    /// Makes each of these systems follow the one before it, through nested tuples, whatever else moves them.
    ///
    /// It binds only these copies of the functions, and applies no commands between them.
    fn in_order(self) -> Systems {
        let mut systems = self.into_systems();
        systems.nodes.iter_mut().skip(1).for_each(|node| node.placement.chained = true);
        systems
    }

    /// Runs these systems and their conditions on the thread that calls [`run`](crate::Schedule::run). All such systems
    /// run in the schedule's order, and others can still run beside them.
    fn on_calling_thread(self) -> Systems {
        let mut systems = self.into_systems();
        systems.nodes.iter_mut().for_each(|node| node.placement.pinned = true);
        systems
    }

    /// Runs each of these systems only if the condition holds just before it. Each gets its own copy of the condition.
    ///
    /// Several are evaluated as by `&&`: a tuple's before those of its parts, and otherwise in the order given.
    ///
    /// A skipped system's [`MessageReader`](crate::MessageReader) keeps its backlog, and gives all of it on the next run.
    fn run_if<M>(self, condition: impl Condition<M>) -> Systems {
        let mut systems = self.into_systems();
        systems.nodes.iter_mut().for_each(|node| node.insert_condition(systems.conditions, condition.instance()));
        systems.conditions += 1;
        systems
    }
}

#[diagnostic::do_not_recommend]
impl<M, S: Schedulable<M>> IntoSystems<M> for S {}

/// The types that have [`IntoSystems`], which is the trait to name in a bound. It cannot be implemented outside this crate.
// For a method that is called on a bad system, the compiler names this trait and gives its notes, and not those of
// `IntoSystems`. So both have them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    label = "not a system",
    note = "a system takes `&mut World` alone, or up to 16 parameters, such as `View`, `Res`, `ResMut`, `&mut Commands` or \
            a struct with `#[derive(SystemParam)]`",
    note = "where other engines take a `Query`, take a `View`; take `&mut Commands`, not `Commands`",
    note = "it returns `()` or `transecs::Result<()>`; write out the types of a closure's parameters",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait Schedulable<Marker>: Sized {
    #[doc(hidden)]
    fn erase_systems(self) -> Erased;
}

/// Cannot be named outside this crate, which seals `Schedulable`.
pub struct Erased(Systems);

impl Erased {
    fn of<F: 'static>(body: Body) -> Erased {
        Erased(Systems { nodes: vec![Node::new(body, Label::of_function::<F>())], conditions: 0 })
    }
}

impl Schedulable<Systems> for Systems {
    fn erase_systems(self) -> Erased {
        Erased(self)
    }
}

/// The marker of a function of parameters.
pub struct Shared<M>(PhantomData<M>);

impl<M: 'static, F: Function<M, Output: Outcome>> Schedulable<Shared<M>> for F {
    fn erase_systems(self) -> Erased {
        Erased::of::<F>(Body::Shared(erase(self)))
    }
}

impl<R: Outcome, F: FnMut(&mut World) -> R + Send + 'static> Schedulable<Exclusive<R>> for F {
    fn erase_systems(mut self) -> Erased {
        Erased::of::<F>(Body::Exclusive(Box::new(move |world| self(world).verdict())))
    }
}

macro_rules! tuple_group {
    ($($S:ident $M:ident $i:tt)+) => {
        impl<$($M, $S: Schedulable<$M>),+> Schedulable<($($M,)+)> for ($($S,)+) {
            fn erase_systems(self) -> Erased {
                let nodes = [$(self.$i.into_systems().nodes),+].into_iter().flatten().collect();
                Erased(Systems { nodes, conditions: 0 })
            }
        }
    };
}
crate::base::for_prefixes!(tuple_group
    (S0 M0 0) (S1 M1 1) (S2 M2 2) (S3 M3 3) (S4 M4 4) (S5 M5 5) (S6 M6 6) (S7 M7 7) (S8 M8 8) (S9 M9 9)
    (S10 M10 10) (S11 M11 11) (S12 M12 12) (S13 M13 13) (S14 M14 14) (S15 M15 15)
);
