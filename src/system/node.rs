//! A system as a schedule holds it: with its conditions, and the functions that it goes before and after.

#![allow(unsafe_code)]

use super::function::{Condition, Exclusive, Function, Outcome, System, blame, erase};
use super::param::apply;
use crate::base::error::{Error, Result};
use crate::base::tick::Tick;
use crate::{command::Commands, query::access::Access, world::World};
use alloc::{boxed::Box, collections::BTreeSet, vec, vec::Vec};
use core::any::{TypeId, type_name};
use core::{fmt, marker::PhantomData};

pub(super) enum Body {
    /// Borrows parts of the world.
    Shared(Box<dyn System>),
    /// Takes `&mut World`.
    Exclusive(Box<dyn FnMut(&mut World) -> Result<bool> + Send>),
    Flush,
}

pub(super) struct Node {
    pub(super) body: Body,
    pub(super) conditions: Vec<Box<dyn System>>,
    pub(super) name: &'static str,
    /// The function's type, which its copies share.
    key: TypeId,
    before: BTreeSet<TypeId>,
    after: BTreeSet<TypeId>,
}

impl Node {
    fn of<F: 'static>(body: Body) -> Node {
        let (name, key) = (type_name::<F>(), TypeId::of::<F>());
        Node { body, conditions: Vec::new(), name, key, before: BTreeSet::new(), after: BTreeSet::new() }
    }

    pub(super) fn flush() -> Node {
        Node { name: "flush", ..Node::of::<Body>(Body::Flush) }
    }

    /// Whether this node asked to go after the other.
    pub(super) fn trails(&self, other: &Node) -> bool {
        self.after.contains(&other.key)
    }

    /// Whether either asked that this node go after the other.
    pub(super) fn follows(&self, other: &Node) -> bool {
        self.trails(other) || other.before.contains(&self.key)
    }

    fn parts(&self) -> impl Iterator<Item = &Box<dyn System>> {
        self.conditions.iter().chain(if let Body::Shared(system) = &self.body { Some(system) } else { None })
    }

    /// What it and its conditions use. Panics if the parameters of one of them overlap.
    pub(super) fn accesses(&self) -> Vec<Access> {
        self.parts().flat_map(|part| part.accesses()).collect()
    }

    /// How many ticks `run_shared` can take.
    pub(super) fn runs(&self) -> u64 {
        self.parts().map(|part| part.runs()).sum()
    }

    pub(super) fn has_buffers(&self) -> bool {
        self.parts().any(|part| part.has_buffers())
    }

    pub(super) fn bind(&mut self, world: &mut World) {
        self.conditions.iter_mut().for_each(|condition| condition.bind(world));
        if let Body::Shared(system) = &mut self.body {
            system.bind(world);
        }
    }

    /// Evaluates the conditions and, if they pass, runs a shared body. Says whether they passed.
    ///
    /// # Safety
    /// `accesses` has returned, and nothing that conflicts with them is at work.
    #[inline(always)]
    pub(super) unsafe fn run_shared(&mut self, world: &World, mut clock: Tick) -> Result<bool> {
        for condition in &mut self.conditions {
            // SAFETY: the node's accesses include the condition's, and its parts run one after another.
            match unsafe { condition.run(world, &mut clock) } {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => return Err(blame_condition(error, condition.name(), self.name)),
            }
        }
        let Body::Shared(system) = &mut self.body else { return Ok(true) };
        // SAFETY: as for the conditions.
        in_span(self.name, || unsafe { system.run(world, &mut clock) })
    }

    /// Runs a body that takes `&mut World`.
    pub(super) fn run_exclusive(&mut self, world: &mut World) -> Result<bool> {
        let Body::Exclusive(system) = &mut self.body else { return Ok(true) };
        in_span(self.name, || world.call_back(system))
    }

    pub(super) fn buffers(&mut self, each: &mut dyn FnMut(&mut Commands)) {
        if let Body::Shared(system) = &mut self.body {
            system.buffers(each);
        }
    }

    pub(super) fn apply(&mut self, world: &mut World) -> Result<()> {
        apply(world, |each| self.buffers(each)).map_err(|error| blame(error, self.name))
    }
}

/// Does the work of the system called `name`, which then stands in its error and its `tracing` span.
#[inline(always)]
fn in_span(name: &'static str, work: impl FnOnce() -> Result<bool>) -> Result<bool> {
    #[cfg(feature = "tracing")]
    let _span = tracing::info_span!("system", name).entered();
    match work() {
        Ok(_) => Ok(true),
        Err(error) => Err(blame(error, name)),
    }
}

#[cold]
fn blame_condition(error: Error, condition: &str, system: &str) -> Error {
    blame(error.within(format_args!("condition `{condition}`")), system)
}

/// Systems with their order and conditions, ready to be [added](crate::Schedule::add). See [`IntoSystems`].
#[must_use = "systems do nothing until they are added to a schedule"]
pub struct Systems {
    pub(super) nodes: Vec<Node>,
    /// How many of each node's first conditions were given to this group, and not to a part of it.
    conditions: usize,
}

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes.iter().map(|node| node.name)).finish()
    }
}

/// What a [`Schedule`](crate::Schedule) takes: a system, [`Systems`], or a tuple of up to 16 of these.
///
/// A system is a function of up to 16 [parameters](crate::SystemParam), or of `&mut World` alone, that returns `()` or
/// `Result<()>`. `Marker` is inferred. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system, or a tuple of systems",
    label = "not a system",
    note = "a system takes up to 16 of `View`, `Res`, `ResMut`, `Local`, `&mut Commands`, `Spawner`, `MessageReader` \
            and `MessageWriter`, or `&mut World` alone",
    note = "where other engines take a `Query`, take a `View`; take `&mut Commands`, not `Commands`",
    note = "it returns `()` or `transecs::Result<()>`; write out the types of a closure's parameters"
)]
pub trait IntoSystems<Marker>: Group<Marker> {
    /// Erases the type, so that systems can be kept in a list or chosen at run time.
    fn into_systems(self) -> Systems {
        self.group()
    }

    /// Moves these systems just far enough up to run before every copy of the functions named.
    ///
    /// A function is known by its type, so all `fn` pointers of one signature count as copies. One that is not in the
    /// schedule asks nothing.
    fn before<M>(self, others: impl IntoSystems<M>) -> Systems {
        let (mut systems, others) = (self.group(), others.group());
        systems.nodes.iter_mut().for_each(|node| node.before.extend(others.nodes.iter().map(|other| other.key)));
        systems
    }

    /// Moves these systems just far enough down to run after every copy of the functions named.
    fn after<M>(self, others: impl IntoSystems<M>) -> Systems {
        let (mut systems, others) = (self.group(), others.group());
        systems.nodes.iter_mut().for_each(|node| node.after.extend(others.nodes.iter().map(|other| other.key)));
        systems
    }

    /// Runs each of these systems only if the condition holds just before it. Each gets its own copy of the condition.
    ///
    /// Several are evaluated as by `&&`: a tuple's before those of its parts, and otherwise in the order given.
    ///
    /// A skipped system's [`MessageReader`](crate::MessageReader) keeps its backlog, and gives all of it on the next run.
    fn run_if<M>(self, condition: impl Condition<M>) -> Systems {
        let mut systems = self.group();
        systems.nodes.iter_mut().for_each(|node| node.conditions.insert(systems.conditions, condition.instance()));
        systems.conditions += 1;
        systems
    }
}

#[diagnostic::do_not_recommend]
impl<M, S: Group<M>> IntoSystems<M> for S {}

pub trait Group<Marker>: Sized {
    fn group(self) -> Systems;
}

impl Group<Systems> for Systems {
    fn group(self) -> Systems {
        self
    }
}

/// The marker of a function of parameters.
pub struct Shared<M>(PhantomData<M>);

impl<M: 'static, F: Function<M, Output: Outcome>> Group<Shared<M>> for F {
    fn group(self) -> Systems {
        Systems { nodes: vec![Node::of::<F>(Body::Shared(erase(self)))], conditions: 0 }
    }
}

impl<R: Outcome, F: FnMut(&mut World) -> R + Send + 'static> Group<Exclusive<R>> for F {
    fn group(mut self) -> Systems {
        let body = Body::Exclusive(Box::new(move |world| self(world).verdict()));
        Systems { nodes: vec![Node::of::<F>(body)], conditions: 0 }
    }
}

macro_rules! tuple_group {
    ([$($done:tt)*]) => {};
    ([$(($S:ident $M:ident $i:tt))*] $next:tt $($rest:tt)*) => {
        tuple_group!(@ $(($S $M $i))* $next);
        tuple_group!([$(($S $M $i))* $next] $($rest)*);
    };
    (@ $(($S:ident $M:ident $i:tt))+) => {
        impl<$($M, $S: Group<$M>),+> Group<($($M,)+)> for ($($S,)+) {
            fn group(self) -> Systems {
                Systems { nodes: [$(self.$i.group().nodes),+].into_iter().flatten().collect(), conditions: 0 }
            }
        }
    };
}
tuple_group!([]
    (S0 M0 0) (S1 M1 1) (S2 M2 2) (S3 M3 3) (S4 M4 4) (S5 M5 5) (S6 M6 6) (S7 M7 7) (S8 M8 8) (S9 M9 9)
    (S10 M10 10) (S11 M11 11) (S12 M12 12) (S13 M13 13) (S14 M14 14) (S15 M15 15)
);
