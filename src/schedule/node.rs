//! One entry of a schedule: a system with its conditions, sets and ordering constraints, or else a flush or a set's
//! guard.
//!
//! A node's accesses include those of its conditions, so the whole node can be scheduled as one unit.

#![allow(unsafe_code)]

use super::label::Label;
use crate::base::error::{Error, Result};
use crate::base::tick::Tick;
use crate::system::function::{System, with_system_name};
use crate::{command::Commands, query::access::Access, world::World};
use alloc::{boxed::Box, vec::Vec};
use core::fmt;

pub(super) enum Body {
    /// A system that borrows parts of the world.
    Shared(Box<dyn System>),
    /// A system that takes `&mut World`.
    Exclusive(Box<dyn FnMut(&mut World) -> Result<bool> + Send>),
    Flush,
    /// Evaluates the conditions of the set that the node's label names. It is placed just before the first member.
    Guard,
    /// A flush that is placed just after the last member of the set that the node's label names.
    SetFlush,
}

/// The data of a node that only planning reads. It is boxed to keep nodes small.
pub(super) struct Placement {
    /// For a system, its function's type, which all copies share. For a guard or a set's flush, the set.
    pub(super) label: Label,
    pub(super) sets: Vec<Label>,
    pub(super) before: Vec<Label>,
    pub(super) after: Vec<Label>,
    /// Whether `in_order` makes the node follow the one that was added just before it.
    pub(super) chained: bool,
    /// Whether `on_calling_thread` was called on the node.
    pub(super) pinned: bool,
}

pub(super) struct Node {
    pub(super) body: Body,
    conditions: Vec<Box<dyn System>>,
    /// Whether a condition takes `&World`.
    condition_takes_world: bool,
    pub(super) name: &'static str,
    pub(super) placement: Box<Placement>,
}

impl Node {
    pub(super) fn new(body: Body, label: Label) -> Node {
        let name = if let Label::Function(_, name) = label { name } else { "" };
        let [sets, before, after] = Default::default();
        let placement = Box::new(Placement { label, sets, before, after, chained: false, pinned: false });
        Node { body, conditions: Vec::new(), condition_takes_world: false, name, placement }
    }

    pub(super) fn flush() -> Node {
        Node { name: "flush", ..Node::new(Body::Flush, Label::of_function::<Body>()) }
    }

    pub(super) fn is_system(&self) -> bool {
        matches!(self.body, Body::Shared(_) | Body::Exclusive(_))
    }

    pub(super) fn is_exclusive(&self) -> bool {
        matches!(self.body, Body::Exclusive(_))
    }

    pub(super) fn is_guard(&self) -> bool {
        matches!(self.body, Body::Guard)
    }

    /// Whether this is a set's guard or flush, whose position depends on the set's members and not on when it was
    /// added.
    pub(super) fn is_set_node(&self) -> bool {
        self.placement.label.is_set()
    }

    pub(super) fn conditions(&self) -> impl ExactSizeIterator<Item = &'static str> {
        self.conditions.iter().map(|condition| condition.name())
    }

    pub(super) fn insert_condition(&mut self, position: usize, condition: Box<dyn System>) {
        self.condition_takes_world |= condition.lends_world();
        self.conditions.insert(position, condition);
    }

    /// The conditions, and then the system if it is shared.
    fn parts(&self) -> impl Iterator<Item = &Box<dyn System>> {
        self.conditions.iter().chain(if let Body::Shared(system) = &self.body { Some(system) } else { None })
    }

    /// The accesses of the system and its conditions. Panics if the parameters of one of them overlap.
    pub(super) fn accesses(&self) -> Vec<Access> {
        self.parts().flat_map(|part| part.accesses()).collect()
    }

    /// The most ticks that `run_shared` takes.
    pub(super) fn runs(&self) -> u64 {
        self.parts().map(|part| part.runs()).sum()
    }

    pub(super) fn has_buffers(&self) -> bool {
        self.parts().any(|part| part.has_buffers())
    }

    fn parts_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn System>> {
        self.conditions.iter_mut().chain(if let Body::Shared(system) = &mut self.body { Some(system) } else { None })
    }

    pub(super) fn bind(&mut self, world: &mut World) {
        self.parts_mut().for_each(|part| part.bind(world));
    }

    pub(super) fn rewind_with(&mut self, world: &mut World) {
        self.parts_mut().for_each(|part| part.rewind_with(world));
    }

    /// Evaluates the conditions and, if they hold, runs a `Shared` body. Returns whether they held.
    ///
    /// # Safety
    /// `accesses` must have returned without a panic, and nothing that conflicts with those accesses may use the world
    /// during the call.
    #[inline(always)]
    pub(super) unsafe fn run_shared(&mut self, world: &World, mut clock: Tick) -> Result<bool> {
        for (position, condition) in self.conditions.iter_mut().enumerate() {
            // SAFETY: the node's accesses, which the caller vouches for, include the condition's. The node's conditions
            // and system run one at a time.
            match unsafe { condition.run(world, &mut clock) } {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => return Err(self.with_condition_name(error, position)),
            }
        }
        let Body::Shared(system) = &mut self.body else { return Ok(true) };
        if self.condition_takes_world {
            // A `Query` that a condition ran on `&World` has seen everything up to the current tick, and would miss a
            // write with an earlier one. So take new ticks.
            clock = world.store.clock().advance_shared(system.runs());
        }
        // SAFETY: the node's accesses, which the caller vouches for, include the system's, and the conditions have
        // ended.
        in_span(self.name, || unsafe { system.run(world, &mut clock) })
    }

    /// Runs an `Exclusive` body, and does nothing for any other.
    pub(super) fn run_exclusive(&mut self, world: &mut World) -> Result<bool> {
        let Body::Exclusive(system) = &mut self.body else { return Ok(true) };
        in_span(self.name, || world.call_back(system))
    }

    pub(super) fn buffers(&mut self, each: &mut dyn FnMut(&mut Commands)) {
        if let Body::Shared(system) = &mut self.body {
            system.buffers(each);
        }
    }

    #[cold]
    fn with_condition_name(&self, error: Error, position: usize) -> Error {
        let error = error.within(format_args!("condition `{}`", self.conditions[position].name()));
        if self.is_guard() {
            error.within(format_args!("set `{}`", self.placement.label))
        } else {
            with_system_name(error, self.name)
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.body {
            Body::Guard => write!(f, "the set {}", self.placement.label),
            Body::SetFlush => write!(f, "flush, after {}", self.placement.label),
            _ => f.write_str(self.name),
        }
    }
}

/// Runs `work` in a `tracing` span for the system `name`, and adds that name to any error.
#[inline(always)]
fn in_span(name: &'static str, work: impl FnOnce() -> Result<bool>) -> Result<bool> {
    #[cfg(feature = "tracing")]
    let _span = tracing::info_span!("system", name).entered();
    match work() {
        Ok(_) => Ok(true),
        Err(error) => Err(with_system_name(error, name)),
    }
}
