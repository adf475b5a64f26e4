//! A system as a schedule holds it: with its conditions, its sets, and what it goes before and after.

#![allow(unsafe_code)]

use super::label::Label;
use crate::base::error::{Error, Result};
use crate::base::tick::Tick;
use crate::system::function::{System, blame};
use crate::{command::Commands, query::access::Access, world::World};
use alloc::{boxed::Box, vec::Vec};
use core::fmt;

pub(super) enum Body {
    /// Borrows parts of the world.
    Shared(Box<dyn System>),
    /// Takes `&mut World`.
    Exclusive(Box<dyn FnMut(&mut World) -> Result<bool> + Send>),
    Flush,
    /// Has the conditions of the set that is its label, and stands just before the first member.
    Guard,
    /// Stands just after the last member of the set that is its label.
    SetFlush,
}

/// What only planning reads.
pub(super) struct Placement {
    /// Its function, which its copies share, or the set that it serves.
    pub(super) label: Label,
    pub(super) sets: Vec<Label>,
    pub(super) before: Vec<Label>,
    pub(super) after: Vec<Label>,
    /// Whether it follows the node that was added just before it.
    pub(super) chained: bool,
    /// Whether it asked for the calling thread.
    pub(super) pinned: bool,
}

pub(super) struct Node {
    pub(super) body: Body,
    conditions: Vec<Box<dyn System>>,
    /// Whether a condition takes `&World`.
    looks_first: bool,
    pub(super) name: &'static str,
    pub(super) placement: Box<Placement>,
}

impl Node {
    pub(super) fn new(body: Body, label: Label) -> Node {
        let name = if let Label::Function(_, name) = label { name } else { "" };
        let [sets, before, after] = Default::default();
        let placement = Box::new(Placement { label, sets, before, after, chained: false, pinned: false });
        Node { body, conditions: Vec::new(), looks_first: false, name, placement }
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

    /// Whether its place follows from that of a set's members, and not from when it was added.
    pub(super) fn serves_set(&self) -> bool {
        self.placement.label.is_set()
    }

    pub(super) fn conditions(&self) -> impl ExactSizeIterator<Item = &'static str> {
        self.conditions.iter().map(|condition| condition.name())
    }

    pub(super) fn insert_condition(&mut self, position: usize, condition: Box<dyn System>) {
        self.looks_first |= condition.lends_world();
        self.conditions.insert(position, condition);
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

    fn parts_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn System>> {
        self.conditions.iter_mut().chain(if let Body::Shared(system) = &mut self.body { Some(system) } else { None })
    }

    pub(super) fn bind(&mut self, world: &mut World) {
        self.parts_mut().for_each(|part| part.bind(world));
    }

    pub(super) fn rewind_with(&mut self, world: &mut World) {
        self.parts_mut().for_each(|part| part.rewind_with(world));
    }

    /// Evaluates the conditions and, if they pass, runs a shared body. Says whether they passed.
    ///
    /// # Safety
    /// `accesses` has returned, and nothing that conflicts with them is at work.
    #[inline(always)]
    pub(super) unsafe fn run_shared(&mut self, world: &World, mut clock: Tick) -> Result<bool> {
        for (position, condition) in self.conditions.iter_mut().enumerate() {
            // SAFETY: the node's accesses include the condition's, and its parts run one after another.
            match unsafe { condition.run(world, &mut clock) } {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => return Err(self.blame_condition(error, position)),
            }
        }
        let Body::Shared(system) = &mut self.body else { return Ok(true) };
        if self.looks_first {
            // A query that a condition keeps may have noted the clock, and would miss a write with an earlier tick.
            clock = world.store.clock().advance_shared(system.runs());
        }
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

    #[cold]
    fn blame_condition(&self, error: Error, position: usize) -> Error {
        let error = error.within(format_args!("condition `{}`", self.conditions[position].name()));
        if self.is_guard() {
            error.within(format_args!("set `{}`", self.placement.label))
        } else {
            blame(error, self.name)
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
