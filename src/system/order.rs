//! Puts a schedule's nodes in order: as added, but for those that `before` and `after` move.
//!
//! The node that asked is the one that moves. One with `after` waits, and is placed as soon as what it names has been.
//! One with `before` is pulled up when what it names is about to be placed.
//!
//! Each node is placed once, at the cost of a few passes over the nodes.

use super::node::Node;
use crate::base::error::{Error, Result, error};
use alloc::{format, string::String, vec::Vec};
use bitvec::{bitvec, vec::BitVec};

/// How many of the nodes that one must follow are not placed.
#[derive(Clone, Copy)]
struct Leaders {
    all: usize,
    /// Those that it named itself, with `after`.
    named: usize,
}

struct Sorter<'n> {
    nodes: &'n [Node],
    leaders: Vec<Leaders>,
    order: Vec<usize>,
    placed: BitVec,
    /// The nodes whose turn has come, and that are not placed.
    waiting: Vec<usize>,
    /// The nodes that are being placed. Each must follow the next.
    path: Vec<usize>,
}

/// The positions of the nodes, in the order in which they run.
pub(super) fn sort(nodes: &[Node]) -> Result<Vec<usize>> {
    let leaders = nodes.iter().map(|node| Leaders {
        all: nodes.iter().filter(|other| node.follows(other)).count(),
        named: nodes.iter().filter(|other| node.trails(other)).count(),
    });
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
        while let Some(free) = sorter.first_free(|leaders| leaders.named) {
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
    /// The first waiting node that has none of the leaders that `holding` counts.
    fn first_free(&self, holding: impl Fn(Leaders) -> usize) -> Option<usize> {
        self.waiting.iter().copied().find(|&node| holding(self.leaders[node]) == 0)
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
        for other in 0..self.nodes.len() {
            if self.leaders[node].all > 0 && self.nodes[node].follows(&self.nodes[other]) {
                self.place(other)?;
            }
        }
        self.path.pop();

        let mut next = Some(node).filter(|&node| !self.placed[node]);
        while let Some(node) = next {
            self.placed.set(node, true);
            self.order.push(node);
            self.waiting.retain(|&other| other != node);
            for (other, leaders) in self.nodes.iter().zip(&mut self.leaders) {
                if leaders.all > 0 && other.follows(&self.nodes[node]) {
                    leaders.all -= 1;
                    leaders.named -= usize::from(other.trails(&self.nodes[node]));
                }
            }
            next = self.first_free(|leaders| leaders.all);
        }
        Ok(())
    }

    fn cycle(&self, start: usize) -> Error {
        let links = self.path[start..].iter().rev().map(|&node| format!(" before `{}`", self.nodes[node].name));
        let (first, links) = (self.nodes[self.path[start]].name, links.collect::<String>());
        error!(Cycle, "the order of systems has a cycle: `{first}`{links}; remove one of these `before` or `after`")
    }
}
