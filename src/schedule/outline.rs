//! The final order of a schedule: the sorted systems, with each set's guard and flush inserted, and the points at which
//! commands are applied.
//!
//! Every vertex in the order comes after all of its predecessors in the graph.

use super::graph::Graph;
use super::node::{Body, Node};
use super::order::sort;
use crate::base::{error::Result, ids::Vertex};
use alloc::{vec, vec::Vec};
use core::ops::Range;

pub(super) struct Outline<'n> {
    /// The constraint graph, with edges added so that each guard runs before its set's members.
    pub(super) graph: Graph<'n>,
    /// No vertex appears twice. The guard and the flush of an empty set do not appear at all.
    pub(super) order: Vec<Vertex>,
    /// For each vertex that is in `order`, its position there.
    positions: Vec<usize>,
}

impl<'n> Outline<'n> {
    /// Fails if the graph has a cycle.
    pub(super) fn new(graph: Graph<'n>) -> Result<Outline<'n>> {
        graph.expect_acyclic()?;
        let mut outline = Outline { order: sort(&graph), positions: vec![0; graph.predecessors.len()], graph };
        outline.update_positions();

        // For each position, the guards to insert before that vertex, and the flushes to insert after it.
        let mut inserted = vec![[Vec::new(), Vec::new()]; outline.order.len()];
        let mut guards = Vec::new();
        for (vertex, node) in outline.graph.each_node().filter(|(_, node)| node.is_set_node()) {
            let members = outline.graph.members(&node.placement.label).iter().map(|&member| outline.position(member));
            if !node.is_guard() {
                if let Some(last) = members.max() {
                    inserted[last][1].push(vertex);
                }
            } else if let Some(first) = members.min() {
                inserted[first][0].push(vertex);
                guards.push((vertex, node, outline.graph.predecessors[outline.order[first].index()].clone()));
            }
        }
        for (guard, node, predecessors) in guards {
            for edge in predecessors {
                outline.graph.link(edge.other, guard, true);
            }
            for member in outline.graph.members(&node.placement.label).to_vec() {
                outline.graph.link(guard, member, true);
            }
        }
        let sorted = core::mem::take(&mut outline.order);
        for (position, [before, after]) in inserted.iter().enumerate() {
            outline.order.extend_from_slice(before);
            outline.order.push(sorted[position]);
            outline.order.extend_from_slice(after);
        }
        outline.update_positions();
        Ok(outline)
    }

    fn update_positions(&mut self) {
        self.order.iter().enumerate().for_each(|(position, vertex)| self.positions[vertex.index()] = position);
    }

    pub(super) fn position(&self, vertex: Vertex) -> usize {
        self.positions[vertex.index()]
    }

    /// The nodes in a part of the order.
    pub(super) fn nodes(&self, part: Range<usize>) -> impl Iterator<Item = (Vertex, &'n Node)> {
        self.order[part].iter().filter_map(|&vertex| Some((vertex, self.graph.node(vertex)?)))
    }

    /// Cuts the order into segments, after each of which commands are applied. A flush or a `&mut World` system is a
    /// segment by itself, and so are the guards just before one.
    pub(super) fn segments(&self) -> Vec<Range<usize>> {
        let mut cuts = vec![0];
        // The position of the first of the guards that come just before the current vertex.
        let mut guarded_from = 0;
        for (position, &vertex) in self.order.iter().enumerate() {
            match self.graph.node(vertex).map(|node| &node.body) {
                Some(Body::Guard) => continue,
                Some(Body::Shared(_)) | None => {}
                Some(_) => cuts.extend([guarded_from, position, position + 1]),
            }
            guarded_from = position + 1;
        }
        cuts.push(self.order.len());
        cuts.dedup();
        cuts.array_windows().map(|&[start, end]| start..end).collect()
    }
}
