//! A `Plan` and its stages. A stage is a series of systems that share one lease of ticks (a range that is taken from
//! the world's clock at once), with no commands applied between them.
//!
//! No structural change happens during a stage, and each system's ticks are fixed by its position in the order. So any
//! execution in which each system starts after those that it waits for has the same result as running them one by one.

#![allow(unsafe_code)]

use super::node::Node;
use super::outline::Outline;
use super::report::RunReport;
#[cfg(feature = "parallel")]
use super::{executor::Executor, waits::jobs};
use crate::base::error::{Error, Result};
use crate::base::{ids::Vertex, tick::Tick};
use crate::system::{function::with_system_name, param::apply};
use crate::{query::access::Access, world::World};
use alloc::{boxed::Box, vec::Vec};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{convert::identity, mem, ops::Range};

/// The stages in which a schedule's nodes run. It is valid for any world.
pub(super) struct Plan {
    stages: Vec<Stage>,
    /// Indexed by node. For a guard, whether its conditions held in this run. The set's members wait for the guard
    /// before they read this, so relaxed ordering is enough.
    passed: Box<[AtomicBool]>,
}

/// Either any number of nodes that borrow parts of the world, or a single `&mut World` system.
struct Stage {
    steps: Vec<Step>,
    ticks: u64,
    /// The nodes whose command buffers are applied after this stage.
    buffered: Vec<Vertex>,
    #[cfg(feature = "parallel")]
    executor: Executor,
}

/// One node of a stage.
struct Step {
    node: Vertex,
    /// How many of the stage's ticks go to the steps before it.
    ticks_before: u64,
    role: Role,
}

/// How a step is involved in the conditions of sets.
enum Role {
    Plain,
    Guard,
    /// A member of sets with conditions. It runs only if these guards have passed.
    Guarded(Box<[Vertex]>),
}

/// A pointer to a schedule's nodes, shared by the threads that run a stage.
struct NodesPtr(*mut Node);

// SAFETY: nodes are `Send`, and the caller of `get` guarantees that only one thread uses each.
unsafe impl Sync for NodesPtr {}

impl NodesPtr {
    /// # Safety
    /// `node` must be in bounds, and nothing else may use that node while the result is alive.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    unsafe fn get(&self, node: Vertex) -> &mut Node {
        // SAFETY: the caller guarantees that the node exists, and that nothing else uses it.
        unsafe { &mut *self.0.add(node.index()) }
    }
}

impl Plan {
    /// Panics if the parameters of a system overlap.
    pub(super) fn new(outline: &Outline<'_>) -> Plan {
        let accesses: Vec<_> = outline.graph.nodes.iter().map(Node::accesses).collect();
        let mut stages = Vec::new();
        for segment in outline.segments() {
            if !outline.nodes(segment.clone()).any(|(_, node)| node.is_system() || node.is_guard()) {
                continue;
            }
            let mut start = segment.start;
            for end in lease_ends(outline, segment.clone(), &accesses) {
                stages.push(Stage::new(outline, mem::replace(&mut start, end)..end, &accesses));
            }
            let mut last = Stage::new(outline, start..segment.end, &accesses);
            last.buffered =
                outline.nodes(segment).filter(|(_, node)| node.has_buffers()).map(|(node, _)| node).collect();
            stages.push(last);
        }
        Plan { stages, passed: accesses.iter().map(|_| AtomicBool::new(false)).collect() }
    }

    /// The nodes that the plan runs.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Vertex> {
        self.stages.iter().flat_map(|stage| &stage.steps).map(|step| step.node)
    }

    /// Runs every stage, and applies the commands after each segment.
    ///
    /// # Safety
    /// The plan must have been made from these nodes, and they must not have been edited since.
    #[inline]
    pub(super) unsafe fn run(&mut self, nodes: &mut [Node], world: &mut World, report: &mut RunReport) {
        debug_assert_eq!(nodes.len(), self.passed.len());
        let (id, mut restores) = (world.id(), world.timelines.count);
        for position in 0..self.stages.len() {
            if world.timelines.count != restores && world.id() == id {
                // A system or a command has rewound the world, which may have suspended the readers of the remaining
                // systems. Bind them again.
                core::hint::cold_path();
                restores = world.timelines.count;
                let steps = self.stages[position..].iter().flat_map(|stage| &stage.steps);
                steps.for_each(|step| nodes[step.node.index()].bind(world));
            }
            let stage = &mut self.stages[position];
            // SAFETY: the caller guarantees that the plan, and so this stage, was made from these nodes.
            unsafe { stage.run(nodes, world, &self.passed, &mut report.errors) };
            for vertex in &stage.buffered {
                let node = &mut nodes[vertex.index()];
                let name = node.name;
                report.skipped +=
                    apply(world, |each| node.buffers(each), |error| report.errors.push(with_system_name(error, name)));
            }
        }
    }
}

/// The positions in a segment at which a new stage, with a new lease of ticks, must begin.
///
/// A `Query` that is run on `&World` records the clock, which is then at the end of the lease, as seen. It would miss a
/// later write with a tick from the same lease, so the next node that writes starts a new stage. A node that both takes
/// `&World` and writes takes new ticks from the clock itself, so every node after it needs a new lease.
fn lease_ends(outline: &Outline<'_>, segment: Range<usize>, accesses: &[Vec<Access>]) -> Vec<usize> {
    let (mut ends, mut clock_seen, mut took_own_ticks) = (Vec::new(), false, false);
    for (vertex, node) in outline.nodes(segment) {
        let accesses = &accesses[vertex.index()];
        let (takes_world, writes) = (accesses.iter().any(Access::is_world), accesses.iter().any(Access::writes));
        let writes_ticks = writes && node.runs() > 0;
        if took_own_ticks || clock_seen && writes_ticks {
            ends.push(outline.position(vertex));
            clock_seen = false;
        }
        (clock_seen, took_own_ticks) = (clock_seen || takes_world, takes_world && writes_ticks);
    }
    ends
}

impl Stage {
    #[cfg_attr(not(feature = "parallel"), allow(unused_variables))]
    fn new(outline: &Outline<'_>, part: Range<usize>, accesses: &[Vec<Access>]) -> Stage {
        let mut ticks = 0;
        let step = |(vertex, node): (Vertex, &Node)| {
            let mut guards = Vec::new();
            for edge in &outline.graph.predecessors[vertex.index()] {
                if outline.graph.node(edge.other).is_some_and(Node::is_guard) {
                    guards.push(edge.other);
                }
            }
            let role = match guards.len() {
                _ if node.is_guard() => Role::Guard,
                0 => Role::Plain,
                _ => Role::Guarded(guards.into()),
            };
            let after = ticks + node.runs();
            Step { node: vertex, ticks_before: mem::replace(&mut ticks, after), role }
        };
        Stage {
            steps: outline.nodes(part.clone()).map(step).collect(),
            ticks,
            buffered: Vec::new(),
            #[cfg(feature = "parallel")]
            executor: Executor::new(jobs(outline, part, accesses)),
        }
    }

    /// # Safety
    /// The stage must have been made from these nodes, and they must not have been edited since.
    #[inline(always)]
    unsafe fn run(&mut self, nodes: &mut [Node], world: &mut World, passed: &[AtomicBool], errors: &mut Vec<Error>) {
        let start = world.store.clock().now();
        world.store.lease(self.ticks);

        if let [step] = &self.steps[..]
            && let node = &mut nodes[step.node.index()]
            && node.is_exclusive()
        {
            // SAFETY: `Plan::new` has called `accesses` on the node, and the world is borrowed mutably.
            let allowed = unsafe { step.run(node, world, start, passed) };
            errors
                .extend(allowed.and_then(|allowed| if allowed { node.run_exclusive(world) } else { Ok(false) }).err());
            return;
        }

        let (nodes_ptr, steps, world) = (NodesPtr(nodes.as_mut_ptr()), &*self.steps, &*world);
        // `identity` is needed because a closure can have an attribute only where it is an argument.
        let job = identity(
            #[inline(always)]
            move |step: usize| {
                // SAFETY: each step has its own node, on which `Plan::new` has called `accesses`. The executor and
                // `in_order` run each step once, after those that it waits for have ended, and `waits` makes the later
                // of two conflicting steps wait for the earlier.
                unsafe { steps[step].run(nodes_ptr.get(steps[step].node), world, start, passed) }.map(drop)
            },
        );
        #[cfg(feature = "parallel")]
        self.executor.run(job, !world.non_send.is_empty(), errors);
        #[cfg(not(feature = "parallel"))]
        in_order(steps.len(), job, errors);
    }
}

impl Step {
    /// Checks the node's guards and conditions and, if they pass, runs a `Shared` body. Returns whether they passed.
    ///
    /// # Safety
    /// The caller must meet the requirements of `Node::run_shared`.
    #[inline(always)]
    unsafe fn run(&self, node: &mut Node, world: &World, start: Tick, passed: &[AtomicBool]) -> Result<bool> {
        if !matches!(self.role, Role::Plain) {
            // SAFETY: the caller meets the requirements of `run_shared`.
            return unsafe { self.run_in_role(node, world, start, passed) };
        }
        // SAFETY: the caller meets the requirements of `run_shared`.
        unsafe { node.run_shared(world, Tick(start.0 + self.ticks_before)) }
    }

    /// `run`, for a guard or a guarded node.
    ///
    /// # Safety
    /// The caller must meet the requirements of `Node::run_shared`.
    #[inline(never)]
    unsafe fn run_in_role(&self, node: &mut Node, world: &World, start: Tick, passed: &[AtomicBool]) -> Result<bool> {
        if let Role::Guarded(guards) = &self.role
            && !guards.iter().all(|guard| passed[guard.index()].load(Relaxed))
        {
            return Ok(false);
        }
        // SAFETY: the caller meets the requirements of `run_shared`.
        let outcome = unsafe { node.run_shared(world, Tick(start.0 + self.ticks_before)) };
        if let Role::Guard = self.role {
            passed[self.node.index()].store(matches!(outcome, Ok(true)), Relaxed);
        }
        outcome
    }
}

/// Runs steps `0..count` one by one on this thread, and collects their errors.
#[inline(always)]
pub(super) fn in_order(count: usize, mut job: impl FnMut(usize) -> Result<()>, errors: &mut Vec<Error>) {
    for step in 0..count {
        if let Err(error) = job(step) {
            core::hint::cold_path();
            errors.push(error);
        }
    }
}
