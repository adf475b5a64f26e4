//! Sorts a schedule's nodes. They stay in the order added, except for those that a constraint moves.
//!
//! The node that stated a constraint is the one that moves:
//!
//! - With `after`, `after_set`, `in_order` or `order_sets`, a node is *delayed*, and is placed as soon as the nodes
//!   that delay it have been.
//! - With `before` or `before_set`, a node is *pulled* up when its successor is about to be placed.
//!
//! A gate delays its successors for as long as it is delayed itself, and is placed right after its last predecessor.

use super::graph::Graph;
use crate::base::ids::Vertex;
use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

/// How far a vertex is from being placed.
#[derive(Clone, Copy)]
struct Progress {
    /// How many of its predecessors have not been placed.
    unplaced: usize,
    /// How many of those still delay it.
    delaying: usize,
    placed: bool,
    /// The members of its sets below this vertex have already had their chance to be placed before it.
    next_member: Vertex,
}

struct Sorter<'g> {
    graph: &'g Graph<'g>,
    progress: Vec<Progress>,
    order: Vec<Vertex>,
    /// The main loop has reached every node below this vertex. Those that are not placed yet are *waiting*.
    reached: Vertex,
    /// Waiting nodes that nothing delays any longer. Some may have been placed since they were pushed.
    undelayed: BinaryHeap<Reverse<Vertex>>,
    /// Waiting nodes whose predecessors are all placed. Some may have been placed since they were pushed.
    ready: BinaryHeap<Reverse<Vertex>>,
}

/// The vertices in the order in which they run, without the guards and flushes of sets. The graph must be acyclic.
pub(super) fn sort(graph: &Graph<'_>) -> Vec<Vertex> {
    let progress = graph.predecessors.iter().map(|edges| Progress {
        unplaced: edges.len(),
        delaying: edges.iter().filter(|edge| edge.delays).count(),
        placed: false,
        next_member: Vertex::new(0),
    });
    let [undelayed, ready] = Default::default();
    let mut sorter =
        Sorter { graph, progress: progress.collect(), order: vec![], reached: Vertex::new(0), undelayed, ready };

    let (mut undelayed, mut ready) = (Vec::new(), Vec::new());
    for gate in (graph.nodes.len()..graph.predecessors.len()).map(Vertex::new) {
        if sorter.of(gate).delaying == 0 {
            undelayed.push(gate);
        }
        if sorter.of(gate).unplaced == 0 {
            ready.push(gate);
        }
    }
    sorter.release(undelayed);
    sorter.append(ready);

    for (vertex, _) in graph.each_node().filter(|(_, node)| !node.is_set_node()) {
        sorter.reached = Vertex::new(vertex.index() + 1);
        let progress = sorter.of(vertex);
        if progress.delaying == 0 {
            sorter.undelayed.push(Reverse(vertex));
        }
        if progress.unplaced == 0 {
            sorter.ready.push(Reverse(vertex));
        }
        while let Some(Reverse(undelayed)) = sorter.undelayed.pop() {
            sorter.pull(undelayed);
        }
    }
    debug_assert!(graph.each_node().all(|(vertex, node)| node.is_set_node() || sorter.of(vertex).placed));
    sorter.order
}

impl Sorter<'_> {
    fn of(&self, vertex: Vertex) -> Progress {
        self.progress[vertex.index()]
    }

    /// Places a node, after first placing its predecessors (recursively, in the order added) and then the earlier
    /// members of its sets that it would otherwise overtake.
    fn pull(&mut self, node: Vertex) {
        let mut stack = vec![node];
        while let Some(&node) = stack.last() {
            if self.of(node).placed {
                stack.pop();
            } else if self.of(node).unplaced > 0 {
                stack.extend(
                    self.graph.predecessor_nodes(node, |predecessor| !self.of(predecessor).placed).into_iter().rev(),
                );
            } else if let Some(member) = self.overtaken_member(node) {
                // Try each member only once, since it may turn out to depend on this node.
                self.progress[node.index()].next_member = Vertex::new(member.index() + 1);
                stack.push(member);
            } else {
                self.place(node);
            }
        }
    }

    /// The first member of one of the node's sets that was added before the node, and is neither placed nor delayed. A
    /// node with a `before` constraint may overtake all members, so for it this is `None`.
    fn overtaken_member(&self, node: Vertex) -> Option<Vertex> {
        let placement = &self.graph.nodes[node.index()].placement;
        if !placement.before.is_empty() {
            return None;
        }
        let (untried, mut first) = (self.of(node).next_member, node);
        for set in &placement.sets {
            for &member in self.graph.members(set) {
                if member >= first {
                    break;
                }
                if member >= untried && !self.of(member).placed && self.of(member).delaying == 0 {
                    first = member;
                }
            }
        }
        (first < node).then_some(first)
    }

    /// Places a node whose predecessors are all placed, and then every waiting node that becomes ready.
    fn place(&mut self, node: Vertex) {
        let mut next = Some(node);
        while let Some(node) = next {
            self.release(vec![node]);
            self.append(vec![node]);
            next = self.next_ready();
        }
    }

    /// The next waiting node that is ready. One that would overtake an earlier member of its sets is skipped here, and
    /// is placed later from `undelayed`.
    fn next_ready(&mut self) -> Option<Vertex> {
        loop {
            let Reverse(node) = self.ready.pop()?;
            if !self.of(node).placed && self.overtaken_member(node).is_none() {
                return Some(node);
            }
        }
    }

    /// Stops these vertices from delaying their successors, and does the same for each gate that is then undelayed.
    fn release(&mut self, mut vertices: Vec<Vertex>) {
        while let Some(vertex) = vertices.pop() {
            for edge in self.graph.successors[vertex.index()].iter().filter(|edge| edge.delays) {
                let delaying = &mut self.progress[edge.other.index()].delaying;
                *delaying -= 1;
                match (*delaying, self.graph.node(edge.other)) {
                    (0, None) => vertices.push(edge.other),
                    (0, Some(_)) if edge.other < self.reached => self.undelayed.push(Reverse(edge.other)),
                    _ => {}
                }
            }
        }
    }

    /// Adds these vertices to the order, and each gate whose predecessors are then all placed.
    fn append(&mut self, mut vertices: Vec<Vertex>) {
        while let Some(vertex) = vertices.pop() {
            self.progress[vertex.index()].placed = true;
            self.order.push(vertex);
            for edge in &self.graph.successors[vertex.index()] {
                let unplaced = &mut self.progress[edge.other.index()].unplaced;
                *unplaced -= 1;
                match (*unplaced, self.graph.node(edge.other)) {
                    (0, None) => vertices.push(edge.other),
                    (0, Some(_)) if edge.other < self.reached => self.ready.push(Reverse(edge.other)),
                    _ => {}
                }
            }
        }
    }
}
