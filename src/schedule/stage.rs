//! A plan, and its stages: the systems that share one lease of ticks, with no commands applied between them.
//!
//! While they run the world keeps its shape, and each has ticks that were set aside for it by its place in the order.
//! So any order that keeps each system behind those that it waits for has the outcome of running them one by one.

#![allow(unsafe_code)]

use super::node::Node;
use super::outline::Outline;
use super::report::RunReport;
#[cfg(feature = "parallel")]
use super::{executor::Executor, waits::jobs};
use crate::base::error::{Error, Result};
use crate::base::{ids::Vertex, tick::Tick};
use crate::system::{function::blame, param::apply};
use crate::{query::access::Access, world::World};
use alloc::{boxed::Box, vec::Vec};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{convert::identity, mem, ops::Range};

/// How a schedule's nodes run, on any world.
pub(super) struct Plan {
    stages: Vec<Stage>,
    /// For each node that is a guard, whether its conditions held in this run. The members wait for it.
    passed: Box<[AtomicBool]>,
}

/// Either nodes that borrow parts of the world, or one that takes it whole.
struct Stage {
    steps: Vec<Step>,
    ticks: u64,
    /// The nodes whose command buffers are applied after it.
    buffered: Vec<Vertex>,
    #[cfg(feature = "parallel")]
    executor: Executor,
}

/// One node's part in a stage.
struct Step {
    node: Vertex,
    /// How many of the stage's ticks go to the steps before it.
    ticks_before: u64,
    role: Role,
}

enum Role {
    Plain,
    Guard,
    /// It runs only if these guards have passed.
    Guarded(Box<[Vertex]>),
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
    unsafe fn get(&self, node: Vertex) -> &mut Node {
        // SAFETY: the caller has it alone.
        unsafe { &mut *self.0.add(node.index()) }
    }
}

impl Plan {
    /// Panics if the parameters of a system overlap.
    pub(super) fn new(outline: &Outline<'_>) -> Plan {
        let accesses: Vec<_> = outline.graph.nodes.iter().map(Node::accesses).collect();
        let mut stages = Vec::new();
        for span in outline.spans() {
            if !outline.nodes(span.clone()).any(|(_, node)| node.is_system() || node.is_guard()) {
                continue;
            }
            let mut start = span.start;
            for end in lease_ends(outline, span.clone(), &accesses) {
                stages.push(Stage::new(outline, mem::replace(&mut start, end)..end, &accesses));
            }
            let mut last = Stage::new(outline, start..span.end, &accesses);
            last.buffered = outline.nodes(span).filter(|(_, node)| node.has_buffers()).map(|(node, _)| node).collect();
            stages.push(last);
        }
        Plan { stages, passed: accesses.iter().map(|_| AtomicBool::new(false)).collect() }
    }

    /// The nodes that it runs.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Vertex> {
        self.stages.iter().flat_map(|stage| &stage.steps).map(|step| step.node)
    }

    /// Runs every system that can run, and their commands.
    ///
    /// # Safety
    /// The plan was made from these nodes, which have not changed.
    #[inline]
    pub(super) unsafe fn run(&mut self, nodes: &mut [Node], world: &mut World, report: &mut RunReport) {
        debug_assert_eq!(nodes.len(), self.passed.len());
        let (id, mut restores) = (world.id(), world.timelines.count);
        for position in 0..self.stages.len() {
            if world.timelines.count != restores && world.id() == id {
                // A system or a command has rewound the world, so the readers that are yet to run may have lapsed.
                core::hint::cold_path();
                restores = world.timelines.count;
                let steps = self.stages[position..].iter().flat_map(|stage| &stage.steps);
                steps.for_each(|step| nodes[step.node.index()].bind(world));
            }
            let stage = &mut self.stages[position];
            // SAFETY: passed on from the caller.
            unsafe { stage.run(nodes, world, &self.passed, &mut report.errors) };
            for vertex in &stage.buffered {
                let node = &mut nodes[vertex.index()];
                let name = node.name;
                report.skipped +=
                    apply(world, |each| node.buffers(each), |error| report.errors.push(blame(error, name)));
            }
        }
    }
}

/// The positions within a span before which a lease of ticks must end.
///
/// A query that is kept, and run on `&World`, notes the clock: the end of the lease. So whatever writes after that needs
/// a later lease. A node that does both takes its own, and those after it need one that is later still.
fn lease_ends(outline: &Outline<'_>, span: Range<usize>, accesses: &[Vec<Access>]) -> Vec<usize> {
    let (mut ends, mut noted, mut outrun) = (Vec::new(), false, false);
    for (vertex, node) in outline.nodes(span) {
        let accesses = &accesses[vertex.index()];
        let (looks, writes) = (accesses.iter().any(Access::is_world), accesses.iter().any(Access::writes));
        let stamps = writes && node.runs() > 0;
        if outrun || noted && stamps {
            ends.push(outline.position(vertex));
            noted = false;
        }
        (noted, outrun) = (noted || looks, looks && stamps);
    }
    ends
}

impl Stage {
    #[cfg_attr(not(feature = "parallel"), allow(unused_variables))]
    fn new(outline: &Outline<'_>, part: Range<usize>, accesses: &[Vec<Access>]) -> Stage {
        let mut ticks = 0;
        let step = |(vertex, node): (Vertex, &Node)| {
            let leaders = outline.graph.leaders[vertex.index()].iter().map(|edge| edge.other);
            let guards: Box<[_]> =
                leaders.filter(|&other| outline.graph.node(other).is_some_and(Node::is_guard)).collect();
            let role = match guards.len() {
                _ if node.is_guard() => Role::Guard,
                0 => Role::Plain,
                _ => Role::Guarded(guards),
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
    /// As for `Plan::run`.
    #[inline(always)]
    unsafe fn run(&mut self, nodes: &mut [Node], world: &mut World, passed: &[AtomicBool], errors: &mut Vec<Error>) {
        let start = world.store.clock().now();
        world.store.lease(self.ticks);

        if let [step] = &self.steps[..]
            && let node = &mut nodes[step.node.index()]
            && node.is_exclusive()
        {
            // SAFETY: the plan has asked for its accesses, and the world is borrowed mutably.
            let allowed = unsafe { step.run(node, world, start, passed) };
            errors
                .extend(allowed.and_then(|allowed| if allowed { node.run_exclusive(world) } else { Ok(false) }).err());
            return;
        }

        let (lent, steps, world) = (Lent(nodes.as_mut_ptr()), &*self.steps, &*world);
        // Only a closure that is an argument can have an attribute.
        let job = identity(
            #[inline(always)]
            move |step: usize| {
                // SAFETY: each step has a node of its own, whose accesses the plan has asked for. The calls below give
                // each step once, after those that it waits for have ended, and of two that conflict one waits for the
                // other.
                unsafe { steps[step].run(lent.get(steps[step].node), world, start, passed) }.map(drop)
            },
        );
        #[cfg(feature = "parallel")]
        self.executor.run(job, !world.non_send.is_empty(), errors);
        #[cfg(not(feature = "parallel"))]
        in_order(steps.len(), job, errors);
    }
}

impl Step {
    /// Runs the node as far as it shares the world, and says whether its guards and conditions passed.
    ///
    /// # Safety
    /// As for `Node::run_shared`.
    #[inline(always)]
    unsafe fn run(&self, node: &mut Node, world: &World, start: Tick, passed: &[AtomicBool]) -> Result<bool> {
        if !matches!(self.role, Role::Plain) {
            // SAFETY: passed on from the caller.
            return unsafe { self.run_in_role(node, world, start, passed) };
        }
        // SAFETY: as above.
        unsafe { node.run_shared(world, Tick(start.0 + self.ticks_before)) }
    }

    /// # Safety
    /// As for `Node::run_shared`.
    #[inline(never)]
    unsafe fn run_in_role(&self, node: &mut Node, world: &World, start: Tick, passed: &[AtomicBool]) -> Result<bool> {
        if let Role::Guarded(guards) = &self.role
            && !guards.iter().all(|guard| passed[guard.index()].load(Relaxed))
        {
            return Ok(false);
        }
        // SAFETY: passed on from the caller.
        let outcome = unsafe { node.run_shared(world, Tick(start.0 + self.ticks_before)) };
        if let Role::Guard = self.role {
            passed[self.node.index()].store(matches!(outcome, Ok(true)), Relaxed);
        }
        outcome
    }
}

/// Does steps `0..count` one by one.
#[inline(always)]
pub(super) fn in_order(count: usize, mut job: impl FnMut(usize) -> Result<()>, errors: &mut Vec<Error>) {
    for step in 0..count {
        if let Err(error) = job(step) {
            core::hint::cold_path();
            errors.push(error);
        }
    }
}
