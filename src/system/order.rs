//! Puts a schedule's nodes in order: as added, but for those that `before` and `after` move.
//!
//! The node that asked is the one that moves. One with `after` waits, and is placed as soon as what it names has been.
//! One with `before` is pulled up when what it names is about to be placed.

use super::node::Node;
use crate::base::error::{Error, Result, error};
use alloc::{format, string::String, vec::Vec};
use bitvec::{bitvec, vec::BitVec};

struct Sorter<'n> {
    nodes: &'n [Node],
    /// For each node, those that it must follow.
    leaders: Vec<Vec<usize>>,
    order: Vec<usize>,
    placed: BitVec,
    /// The nodes whose turn has come, and that are not placed.
    waiting: Vec<usize>,
    /// The nodes that are being placed. Each must follow the next.
    path: Vec<usize>,
}

/// The positions of the nodes, in the order in which they run.
pub(super) fn sort(nodes: &[Node]) -> Result<Vec<usize>> {
    let leaders = nodes.iter().map(|node| (0..nodes.len()).filter(|&other| node.follows(&nodes[other])).collect());
    let mut sorter = Sorter {
        nodes,
        leaders: leaders.collect(),
        order: Vec::new(),
        placed: bitvec![0; nodes.len()],
        waiting: Vec::new(),
        path: Vec::new(),
    };
    for node in 0..nodes.len() {
        if !sorter.placed[node] {
            sorter.waiting.push(node);
        }
        while let Some(free) = sorter.first_free(Node::trails) {
            sorter.place(free)?;
        }
    }
    // Whatever still waits does so for a cycle, which `place` finds.
    while let Some(&stuck) = sorter.waiting.first() {
        sorter.place(stuck)?;
    }
    Ok(sorter.order)
}

impl Sorter<'_> {
    /// The first waiting node that no unplaced leader `holds` back.
    fn first_free(&self, holds: fn(&Node, &Node) -> bool) -> Option<usize> {
        self.waiting.iter().copied().find(|&node| {
            self.leaders[node]
                .iter()
                .all(|&leader| self.placed[leader] || !holds(&self.nodes[node], &self.nodes[leader]))
        })
    }

    /// Places a node's leaders, the node, and the nodes that waited for no more than these.
    fn place(&mut self, node: usize) -> Result<()> {
        if self.placed[node] {
            return Ok(());
        }
        if let Some(start) = self.path.iter().position(|&other| other == node) {
            return Err(self.cycle(start));
        }
        self.path.push(node);
        for position in 0..self.leaders[node].len() {
            self.place(self.leaders[node][position])?;
        }
        self.path.pop();

        let mut next = Some(node).filter(|&node| !self.placed[node]);
        while let Some(node) = next {
            self.placed.set(node, true);
            self.order.push(node);
            self.waiting.retain(|&other| other != node);
            next = self.first_free(Node::follows);
        }
        Ok(())
    }

    fn cycle(&self, start: usize) -> Error {
        let links = self.path[start..].iter().rev().map(|&node| format!(" before `{}`", self.nodes[node].name));
        let (first, links) = (self.nodes[self.path[start]].name, links.collect::<String>());
        error!(Cycle, "the order of systems has a cycle: `{first}`{links}; remove one of these `before` or `after`")
    }
}
