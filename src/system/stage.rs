//! A stage: the systems between two points at which commands are applied.
//!
//! While they run the world keeps its shape, and each has ticks that were set aside for it by its place in the order.
//! So any order that keeps each system behind those that it waits for has the outcome of running them one by one.

#![allow(unsafe_code)]

#[cfg(feature = "parallel")]
use super::executor::Executor;
use super::node::{Body, Node};
use super::param::{conflict, keep_first};
use crate::base::{error::Result, tick::Tick};
use crate::{query::access::Access, world::World};
use alloc::vec::Vec;
use bitvec::vec::BitVec;
use core::{fmt, mem};

/// One node's part in a stage.
#[derive(Clone, Copy)]
struct Step {
    /// Its position among the schedule's nodes.
    node: usize,
    /// How many of the stage's ticks go to the steps before it.
    ticks_before: u64,
}

/// Either nodes that borrow parts of the world, or one that does not.
pub(super) struct Stage {
    steps: Vec<Step>,
    ticks: u64,
    /// For each step, the earlier ones that it conflicts with, or was told to follow.
    waits: Vec<BitVec>,
    /// The nodes that have command buffers.
    buffered: Vec<usize>,
    #[cfg(feature = "parallel")]
    executor: Executor,
}

/// The nodes of a schedule, lent to the threads of one run of a stage.
struct Lent(*mut Node);

// SAFETY: nodes are `Send`, and each is used by one thread.
unsafe impl Sync for Lent {}

impl Lent {
    /// # Safety
    /// There is such a node, and nothing else uses it while the result lives.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    unsafe fn get(&self, node: usize) -> &mut Node {
        // SAFETY: the caller has it alone.
        unsafe { &mut *self.0.add(node) }
    }
}

/// Cuts an order into stages. Panics if the parameters of a system overlap.
pub(super) fn stages(nodes: &[Node], order: &[usize]) -> Vec<Stage> {
    let is_shared = |node: &usize| matches!(nodes[*node].body, Body::Shared(_));
    order.chunk_by(|a, b| is_shared(a) && is_shared(b)).map(|members| Stage::new(nodes, members)).collect()
}

impl Stage {
    fn new(nodes: &[Node], members: &[usize]) -> Stage {
        let accesses: Vec<_> = members.iter().map(|&node| nodes[node].accesses()).collect();
        let waits_for = |step: usize, earlier: usize| {
            conflict(&accesses[step], &accesses[earlier]).is_some()
                || nodes[members[step]].follows(&nodes[members[earlier]])
        };
        let waits: Vec<BitVec> =
            (0..members.len()).map(|step| (0..step).map(|earlier| waits_for(step, earlier)).collect()).collect();
        let mut ticks = 0;
        let step = |&node: &usize| {
            let after = ticks + nodes[node].runs();
            Step { node, ticks_before: mem::replace(&mut ticks, after) }
        };
        Stage {
            steps: members.iter().map(step).collect(),
            ticks,
            buffered: members.iter().copied().filter(|&node| nodes[node].has_buffers()).collect(),
            #[cfg(feature = "parallel")]
            executor: Executor::new(&waits),
            waits,
        }
    }

    /// Runs every system that can run, then their commands, and returns the first failure.
    ///
    /// # Safety
    /// The stage was made by `stages` from these nodes and an order without repeats, and the nodes have not changed.
    pub(super) unsafe fn run(&mut self, nodes: &mut [Node], world: &mut World) -> Result<()> {
        debug_assert!(self.steps.iter().all(|step| step.node < nodes.len()));
        let start = world.store.clock();
        world.store.lease(self.ticks);

        if let node @ Node { body: Body::Exclusive(_) | Body::Flush, .. } = &mut nodes[self.steps[0].node] {
            // SAFETY: `new` has asked for its accesses, and the world is borrowed mutably.
            let passed = unsafe { node.run_shared(world, start) }?;
            return if passed { node.run_exclusive(world).map(drop) } else { Ok(()) };
        }

        let (lent, steps, shared) = (Lent(nodes.as_mut_ptr()), &*self.steps, &*world);
        let job = |step: usize| {
            let Step { node, ticks_before } = steps[step];
            // SAFETY: each step has a node of its own, whose accesses `new` has asked for. The calls below give each
            // step once, after those that it waits for have ended, and of two that conflict one waits for the other.
            unsafe { lent.get(node).run_shared(shared, Tick(start.0 + ticks_before)) }.map(drop)
        };
        #[cfg(feature = "parallel")]
        let mut outcome = self.executor.run(job);
        #[cfg(not(feature = "parallel"))]
        let mut outcome = in_order(steps.len(), job);

        for &node in &self.buffered {
            keep_first(&mut outcome, nodes[node].apply(world));
        }
        outcome
    }

    /// Writes a line for each node, and one for each that it waits for. `before` nodes have been written so far.
    pub(super) fn print(&self, nodes: &[Node], before: &mut usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<(&Node, Vec<Access>)> =
            self.steps.iter().map(|step| (&nodes[step.node], nodes[step.node].accesses())).collect();
        for (step, (node, accesses)) in members.iter().enumerate() {
            write!(f, "{}. {}", *before + step + 1, node.name)?;
            node.conditions.iter().try_for_each(|condition| write!(f, ", if {}", condition.name()))?;
            writeln!(f, "{}", if let Body::Exclusive(_) = node.body { ", alone with the world" } else { "" })?;
            for earlier in self.waits[step].iter_ones() {
                let (number, (other, others)) = (*before + earlier + 1, &members[earlier]);
                match conflict(accesses, others) {
                    Some(thing) => writeln!(f, "    conflicts with {number}. {} over {}", other.name, thing.name)?,
                    None => writeln!(f, "    is ordered after {number}. {}", other.name)?,
                }
            }
        }
        *before += members.len();
        Ok(())
    }
}

/// Does jobs `0..count` one by one, and returns the first failure.
#[inline(always)]
pub(super) fn in_order(count: usize, mut job: impl FnMut(usize) -> Result<()>) -> Result<()> {
    let mut outcome = Ok(());
    (0..count).for_each(|step| keep_first(&mut outcome, job(step)));
    outcome
}
