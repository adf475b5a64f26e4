//! The whole order of a schedule, with each set's guard and flush in place, and where it applies commands.

use super::graph::Graph;
use super::node::{Body, Node};
use super::order::sort;
use crate::base::{error::Result, ids::Vertex};
use alloc::{vec, vec::Vec};
use core::ops::Range;

pub(super) struct Outline<'n> {
    /// With edges for the guards too.
    pub(super) graph: Graph<'n>,
    /// No vertex is in it twice. The guard and the flush of an empty set are not in it at all.
    pub(super) order: Vec<Vertex>,
    /// Where each vertex of the order is in it.
    positions: Vec<usize>,
}

impl<'n> Outline<'n> {
    /// Fails if the graph has a cycle.
    pub(super) fn new(graph: Graph<'n>) -> Result<Outline<'n>> {
        graph.expect_acyclic()?;
        let mut outline = Outline { order: sort(&graph), positions: vec![0; graph.leaders.len()], graph };
        outline.number();

        // A vertex at position `p` has the key `3p + 1`, which leaves room on either side.
        let mut keyed: Vec<(usize, Vertex)> = (1..).step_by(3).zip(outline.order.iter().copied()).collect();
        let mut guards = Vec::new();
        for (vertex, node) in outline.graph.each_node().filter(|(_, node)| node.serves_set()) {
            let members = outline.graph.members(&node.placement.label).iter().map(|&member| outline.position(member));
            if !node.is_guard() {
                keyed.extend(members.max().map(|last| (3 * last + 2, vertex)));
            } else if let Some(first) = members.min() {
                keyed.push((3 * first, vertex));
                guards.push((vertex, node, outline.graph.leaders[outline.order[first].index()].clone()));
            }
        }
        for (guard, node, leaders) in guards {
            leaders.iter().for_each(|edge| outline.graph.link(edge.other, guard, true));
            let members = outline.graph.members(&node.placement.label).to_vec();
            members.into_iter().for_each(|member| outline.graph.link(guard, member, true));
        }
        keyed.sort();
        outline.order = keyed.into_iter().map(|(_, vertex)| vertex).collect();
        outline.number();
        Ok(outline)
    }

    fn number(&mut self) {
        self.order.iter().enumerate().for_each(|(position, vertex)| self.positions[vertex.index()] = position);
    }

    pub(super) fn position(&self, vertex: Vertex) -> usize {
        self.positions[vertex.index()]
    }

    /// The nodes in a part of the order.
    pub(super) fn nodes(&self, part: Range<usize>) -> impl Iterator<Item = (Vertex, &'n Node)> {
        self.order[part].iter().filter_map(|&vertex| Some((vertex, self.graph.node(vertex)?)))
    }

    /// The parts of the order after each of which commands are applied. A flush or a `&mut World` system is one alone.
    pub(super) fn spans(&self) -> Vec<Range<usize>> {
        let mut cuts = vec![0, self.order.len()];
        // Where the guards that stand just before a node begin.
        let mut guarded_from = 0;
        for (position, &vertex) in self.order.iter().enumerate() {
            match self.graph.node(vertex).map(|node| &node.body) {
                Some(Body::Guard) => continue,
                Some(Body::Shared(_)) | None => {}
                Some(_) => cuts.extend([guarded_from, position, position + 1]),
            }
            guarded_from = position + 1;
        }
        cuts.sort_unstable();
        cuts.dedup();
        cuts.array_windows().map(|&[start, end]| start..end).collect()
    }
}
