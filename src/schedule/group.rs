//! `IntoSystems`: turns functions and tuples of them into nodes, and sets their order and conditions.
//!
//! A group's nodes stay adjacent and in the order written, which `Placement::chained` relies on.

use super::label::{Label, SystemSet};
use super::node::{Body, Node, Placement};
use crate::system::function::{Condition, Exclusive, Function, SystemReturn, erase};
use crate::world::World;
use alloc::{boxed::Box, vec, vec::Vec};
use core::{fmt, marker::PhantomData};

/// A group of systems with their ordering constraints and conditions, ready to be [added](crate::Schedule::add) to a
/// schedule. The methods of [`IntoSystems`] return one.
#[must_use = "systems do nothing until they are added to a schedule"]
pub struct Systems {
    pub(super) nodes: Vec<Node>,
    /// How many conditions were given to this group as a whole. They come first in each node's list, before those that
    /// were given to a part of the group.
    conditions: usize,
}

impl Systems {
    /// The label of each function.
    pub(super) fn labels(self) -> Vec<Label> {
        self.nodes.into_iter().map(|node| node.placement.label).collect()
    }

    /// Adds labels, without repeats, to the list that `list` selects in every node.
    fn with_labels(mut self, list: fn(&mut Placement) -> &mut Vec<Label>, labels: &[Label]) -> Systems {
        for node in &mut self.nodes {
            let list = list(&mut node.placement);
            for label in labels {
                if !list.contains(label) {
                    list.push(label.clone());
                }
            }
        }
        self
    }
}

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes.iter().map(|node| node.name)).finish()
    }
}

/// What can be added to a [`Schedule`](crate::Schedule): a system, [`Systems`], or a tuple of up to 16 of these.
///
/// A system is a function that takes up to 16 [parameters](trait@crate::SystemParam), or `&mut World` alone, and
/// returns `()` or `Result<()>`. `Marker` is inferred. This trait cannot be implemented outside this crate.
///
/// Systems run in the order in which they were added. An ordering method moves the systems that it is called on, and
/// only as far as it must.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    label = "not a system",
    note = "a system takes `&mut World` alone, or up to 16 parameters, such as `View`, `Res`, `ResMut`, \
            `&mut Commands` or a struct with `#[derive(SystemParam)]`",
    note = "where other engines take a `Query`, take a `View`; take `&mut Commands`, not `Commands`",
    note = "the `T` of a `Res<T>` needs `#[derive(Component)]`",
    note = "it returns `()` or `transecs::Result<()>`; write out the types of a closure's parameters",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait IntoSystems<Marker>: Schedulable<Marker> {
    /// Converts to [`Systems`], so that systems of different types can be kept in a list or chosen at run time.
    fn into_systems(self) -> Systems {
        self.erase_systems().0
    }

    /// Makes these systems run before every copy of the given functions, moving them up if necessary.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Log(String);
    /// fn draw(mut log: ResMut<Log>) { log.0 += "draw "; }
    /// fn input(mut log: ResMut<Log>) { log.0 += "input "; }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Log(String::new()));
    /// Schedule::new().add(draw).add(input.before(draw)).run(&mut world)?;
    /// assert_eq!(world.resource::<Log>()?.0, "input draw ");
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// A function is identified by its type, so all `fn` pointers with one signature count as copies of each other. A
    /// function that is not in the schedule is ignored, with a [warning](crate::Schedule::warnings).
    fn before<M>(self, others: impl IntoSystems<M>) -> Systems {
        self.into_systems().with_labels(|placement| &mut placement.before, &others.into_systems().labels())
    }

    /// Makes these systems run after every copy of the given functions, moving them down if necessary. It does not add
    /// a flush. Functions are identified as for [`before`](IntoSystems::before).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Log(String);
    /// fn draw(mut log: ResMut<Log>) { log.0 += "draw "; }
    /// fn input(mut log: ResMut<Log>) { log.0 += "input "; }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Log(String::new()));
    /// Schedule::new().add(draw.after(input)).add(input).run(&mut world)?;
    /// assert_eq!(world.resource::<Log>()?.0, "input draw ");
    /// # Ok::<(), transecs::Error>(())
    /// ```
    fn after<M>(self, others: impl IntoSystems<M>) -> Systems {
        self.into_systems().with_labels(|placement| &mut placement.after, &others.into_systems().labels())
    }

    /// Makes these systems members of a [set](SystemSet), whose order, conditions and flush then apply to them.
    ///
    /// Members run in the order in which they were added, unless their own constraints say otherwise. A system can be
    /// in several sets. [`SystemSet`] has an example.
    fn in_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().with_labels(|placement| &mut placement.sets, &[Label::of_set(set)])
    }

    /// Makes these systems run before every member of a set, and of the sets that are
    /// [ordered](crate::Schedule::order_sets) after it, moving them up if necessary.
    fn before_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().with_labels(|placement| &mut placement.before, &[Label::of_set(set)])
    }

    /// Makes these systems run after every member of a set, and of the sets that are
    /// [ordered](crate::Schedule::order_sets) before it, moving them down if necessary.
    fn after_set(self, set: impl SystemSet) -> Systems {
        self.into_systems().with_labels(|placement| &mut placement.after, &[Label::of_set(set)])
    }

    /// Makes each of these systems run after the one before it, even if they do not conflict or another constraint
    /// moves one of them. Nested tuples are flattened.
    ///
    /// It affects only these copies of the functions, and does not apply commands between them.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Log(String);
    /// fn input(mut log: ResMut<Log>) { log.0 += "input "; }
    /// fn aim(mut log: ResMut<Log>) { log.0 += "aim "; }
    /// fn fire(mut log: ResMut<Log>) { log.0 += "fire "; }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Log(String::new()));
    /// Schedule::new().add((aim.after(input), fire).in_order()).add(input).run(&mut world)?;
    /// assert_eq!(world.resource::<Log>()?.0, "input aim fire ");
    /// # Ok::<(), transecs::Error>(())
    /// ```
    fn in_order(self) -> Systems {
        let mut systems = self.into_systems();
        systems.nodes.iter_mut().skip(1).for_each(|node| node.placement.chained = true);
        systems
    }

    /// Runs these systems and their conditions on the thread that calls [`run`](crate::Schedule::run). All such systems
    /// run in the schedule's order, and other systems can still run in parallel with them.
    fn on_calling_thread(self) -> Systems {
        let mut systems = self.into_systems();
        systems.nodes.iter_mut().for_each(|node| node.placement.pinned = true);
        systems
    }

    /// Runs each of these systems only if the condition holds just before it. Each system gets its own copy of the
    /// condition; to evaluate one once for a group, use [`run_set_if`](crate::Schedule::run_set_if).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Paused;
    /// # #[derive(Component)] struct Time(u32);
    /// fn advance(mut time: ResMut<Time>) { time.0 += 1; }
    /// fn playing(paused: Option<Res<Paused>>) -> bool { paused.is_none() }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Time(0));
    /// world.insert_resource(Paused);
    /// Schedule::new().add(advance.run_if(playing)).run(&mut world)?;
    /// assert_eq!(world.resource::<Time>()?.0, 0);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// Several conditions are combined as by `&&`. A tuple's conditions are evaluated before those of its elements, and
    /// otherwise in the order given.
    ///
    /// A skipped system's [`MessageReader`](crate::MessageReader) keeps its unread messages for the system's next run.
    fn run_if<M>(self, condition: impl Condition<M>) -> Systems {
        let mut systems = self.into_systems();
        systems.nodes.iter_mut().for_each(|node| node.insert_condition(systems.conditions, condition.instance()));
        systems.conditions += 1;
        systems
    }
}

#[diagnostic::do_not_recommend]
impl<M, S: Schedulable<M>> IntoSystems<M> for S {}

/// Implemented by the same types as [`IntoSystems`], which is the trait to name in a bound. It cannot be implemented
/// outside this crate.
// When a method is called on something that is not a system, the compiler reports this trait and its notes, not those
// of `IntoSystems`. So both traits carry the notes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    label = "not a system",
    note = "a system takes `&mut World` alone, or up to 16 parameters, such as `View`, `Res`, `ResMut`, \
            `&mut Commands` or a struct with `#[derive(SystemParam)]`",
    note = "where other engines take a `Query`, take a `View`; take `&mut Commands`, not `Commands`",
    note = "the `T` of a `Res<T>` needs `#[derive(Component)]`",
    note = "it returns `()` or `transecs::Result<()>`; write out the types of a closure's parameters",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait Schedulable<Marker>: Sized {
    #[doc(hidden)]
    fn erase_systems(self) -> Erased;
}

/// Seals `Schedulable`, since it cannot be named outside this crate.
pub struct Erased(Systems);

impl Erased {
    fn single(body: Body, label: Label) -> Erased {
        Erased(Systems { nodes: vec![Node::new(body, label)], conditions: 0 })
    }

    fn concat(groups: Vec<Erased>) -> Erased {
        let mut nodes = Vec::new();
        for mut group in groups {
            nodes.append(&mut group.0.nodes);
        }
        Erased(Systems { nodes, conditions: 0 })
    }
}

impl Schedulable<Systems> for Systems {
    fn erase_systems(self) -> Erased {
        Erased(self)
    }
}

/// The marker of a function of parameters.
pub struct Shared<M>(PhantomData<M>);

#[doc(hidden)]
impl<M: 'static, F: Function<M, Output: SystemReturn>> Schedulable<Shared<M>> for F {
    fn erase_systems(self) -> Erased {
        Erased::single(Body::Shared(erase(self)), Label::of_function::<F>())
    }
}

#[doc(hidden)]
impl<R: SystemReturn, F: FnMut(&mut World) -> R + Send + 'static> Schedulable<Exclusive<R>> for F {
    fn erase_systems(mut self) -> Erased {
        Erased::single(Body::Exclusive(Box::new(move |world| self(world).into_result())), Label::of_function::<F>())
    }
}

macro_rules! tuple_group {
    ($($S:ident $M:ident $i:tt)+) => {
        impl<$($M, $S: Schedulable<$M>),+> Schedulable<($($M,)+)> for ($($S,)+) {
            fn erase_systems(self) -> Erased {
                Erased::concat(vec![$(self.$i.erase_systems()),+])
            }
        }
    };
}
crate::base::for_prefixes!(tuple_group
    (S0 M0 0) (S1 M1 1) (S2 M2 2) (S3 M3 3) (S4 M4 4) (S5 M5 5) (S6 M6 6) (S7 M7 7) (S8 M8 8) (S9 M9 9)
    (S10 M10 10) (S11 M11 11) (S12 M12 12) (S13 M13 13) (S14 M14 14) (S15 M15 15)
);
