//! Puts a schedule's nodes in order: as added, but for those that an order moves.
//!
//! The node that asked is the one that moves. One that is *held*, by `after` or the like, waits, and is placed as soon as
//! what it names has been. One with `before` is pulled up when what it names is about to be placed. A gate holds for as
//! long as it is held itself, and is placed with its last leader.

use super::graph::Graph;
use crate::base::ids::Vertex;
use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

/// How far a vertex is from being placed.
#[derive(Clone, Copy)]
struct Progress {
    /// How many of its leaders are not placed.
    unplaced: usize,
    /// How many of them still hold it.
    holding: usize,
    placed: bool,
    /// The members of its sets before this one have had their chance to go first.
    next_fellow: Vertex,
}

struct Sorter<'g> {
    graph: &'g Graph<'g>,
    progress: Vec<Progress>,
    order: Vec<Vertex>,
    /// The nodes before this one have had their turn, and wait if they are not placed.
    turn: Vertex,
    /// The waiting nodes that nothing holds, and those whose leaders are all placed. Either may have been placed since.
    unheld: BinaryHeap<Reverse<Vertex>>,
    free: BinaryHeap<Reverse<Vertex>>,
}

/// The vertices of a graph without cycles, in the order in which they run. The nodes that serve a set are left out.
pub(super) fn sort(graph: &Graph<'_>) -> Vec<Vertex> {
    let progress = graph.leaders.iter().map(|edges| Progress {
        unplaced: edges.len(),
        holding: edges.iter().filter(|edge| edge.holds).count(),
        placed: false,
        next_fellow: Vertex::new(0),
    });
    let [unheld, free] = Default::default();
    let mut sorter = Sorter { graph, progress: progress.collect(), order: vec![], turn: Vertex::new(0), unheld, free };

    let gates = (graph.nodes.len()..graph.leaders.len()).map(Vertex::new);
    let gates_without =
        |count: fn(Progress) -> usize| gates.clone().filter(|&gate| count(sorter.of(gate)) == 0).collect();
    let (unheld, free) = (gates_without(|gate| gate.holding), gates_without(|gate| gate.unplaced));
    sorter.release(unheld);
    sorter.append(free);

    for (vertex, _) in graph.each_node().filter(|(_, node)| !node.serves_set()) {
        sorter.turn = Vertex::new(vertex.index() + 1);
        let progress = sorter.of(vertex);
        sorter.unheld.extend((progress.holding == 0).then_some(Reverse(vertex)));
        sorter.free.extend((progress.unplaced == 0).then_some(Reverse(vertex)));
        while let Some(Reverse(unheld)) = sorter.unheld.pop() {
            sorter.pull(unheld);
        }
    }
    debug_assert!(graph.each_node().all(|(vertex, node)| node.serves_set() || sorter.of(vertex).placed));
    sorter.order
}

impl Sorter<'_> {
    fn of(&self, vertex: Vertex) -> Progress {
        self.progress[vertex.index()]
    }

    /// Places a node's leaders, and theirs, in the order added, then the members that it would pass, and then the node.
    fn pull(&mut self, node: Vertex) {
        let mut agenda = vec![node];
        while let Some(&node) = agenda.last() {
            if self.of(node).placed {
                agenda.pop();
            } else if self.of(node).unplaced > 0 {
                agenda.extend(self.graph.leading_nodes(node, |leader| !self.of(leader).placed).into_iter().rev());
            } else if let Some(fellow) = self.passed_over(node) {
                // If the fellow turns out to need this node, it is not tried again.
                self.progress[node.index()].next_fellow = Vertex::new(fellow.index() + 1);
                agenda.push(fellow);
            } else {
                self.place(node);
            }
        }
    }

    /// The first member of one of the node's sets that was added before it, and is neither placed nor held. A node that
    /// asked to go before something may pass them all.
    fn passed_over(&self, node: Vertex) -> Option<Vertex> {
        let placement = &self.graph.nodes[node.index()].placement;
        let sets = placement.sets.iter().filter(|_| placement.before.is_empty());
        let earlier = sets.flat_map(|set| self.graph.members(set).iter().copied().take_while(|&fellow| fellow < node));
        let untried = earlier.filter(|&fellow| fellow >= self.of(node).next_fellow);
        untried.filter(|&fellow| !self.of(fellow).placed && self.of(fellow).holding == 0).min()
    }

    /// Places a node whose leaders are placed, and the waiting nodes that needed no more.
    fn place(&mut self, node: Vertex) {
        let mut next = Some(node);
        while let Some(node) = next {
            self.release(vec![node]);
            self.append(vec![node]);
            next = self.next_free();
        }
    }

    /// One that would pass a fellow member is left to its turn among the unheld.
    fn next_free(&mut self) -> Option<Vertex> {
        loop {
            let Reverse(node) = self.free.pop()?;
            if !self.of(node).placed && self.passed_over(node).is_none() {
                return Some(node);
            }
        }
    }

    /// Lets go of what these vertices hold.
    fn release(&mut self, mut vertices: Vec<Vertex>) {
        while let Some(vertex) = vertices.pop() {
            for edge in self.graph.followers[vertex.index()].iter().filter(|edge| edge.holds) {
                let holding = &mut self.progress[edge.other.index()].holding;
                *holding -= 1;
                match (*holding, self.graph.node(edge.other)) {
                    (0, None) => vertices.push(edge.other),
                    (0, Some(_)) if edge.other < self.turn => self.unheld.push(Reverse(edge.other)),
                    _ => {}
                }
            }
        }
    }

    /// Adds these vertices to the order, and the gates that waited for no more.
    fn append(&mut self, mut vertices: Vec<Vertex>) {
        while let Some(vertex) = vertices.pop() {
            self.progress[vertex.index()].placed = true;
            self.order.push(vertex);
            for edge in &self.graph.followers[vertex.index()] {
                let unplaced = &mut self.progress[edge.other.index()].unplaced;
                *unplaced -= 1;
                match (*unplaced, self.graph.node(edge.other)) {
                    (0, None) => vertices.push(edge.other),
                    (0, Some(_)) if edge.other < self.turn => self.free.push(Reverse(edge.other)),
                    _ => {}
                }
            }
        }
    }
}
