//! What a schedule's nodes ask of their order, as a graph.
//!
//! Each set, and each function that an order names, has two *gates*: a start that leads its members, and an end that
//! follows them. An order is an edge to or from a gate, so the graph is as large as what was asked, however many pairs of
//! systems that orders.

use super::label::Label;
use super::node::Node;
use crate::base::error::{Error, Result, error};
use crate::base::hash::{Map, Set};
use crate::base::ids::Vertex;
use alloc::{format, string::String, vec, vec::Vec};
use core::iter;

/// One end of an order between two vertices.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) other: Vertex,
    /// Whether the follower is the one to move, by waiting. If not, it pulls the leader up.
    pub(super) holds: bool,
}

/// The nodes that have one label.
pub(super) struct Family<'n> {
    pub(super) label: &'n Label,
    /// In the order added.
    pub(super) members: Vec<Vertex>,
}

/// The vertices are the nodes, in the order added, and then the start and the end of each family.
pub(super) struct Graph<'n> {
    pub(super) nodes: &'n [Node],
    pub(super) leaders: Vec<Vec<Edge>>,
    pub(super) followers: Vec<Vec<Edge>>,
    families: Vec<Family<'n>>,
    starts: Map<&'n Label, Vertex>,
}

impl<'n> Graph<'n> {
    /// `set_order` has pairs of an earlier and a later set.
    pub(super) fn new(nodes: &'n [Node], set_order: &'n [(Label, Label)]) -> Graph<'n> {
        let edges = || vec![Vec::new(); nodes.len()];
        let mut graph = Graph { nodes, leaders: edges(), followers: edges(), families: vec![], starts: Map::default() };
        for (earlier, later) in set_order {
            let ([_, end], [start, _]) = (graph.gates(earlier), graph.gates(later));
            graph.link(end, start, true);
        }
        for (vertex, node) in graph.each_node() {
            for label in &node.placement.before {
                let [start, _] = graph.gates(label);
                graph.link(vertex, start, false);
            }
            for label in &node.placement.after {
                let [_, end] = graph.gates(label);
                graph.link(end, vertex, true);
            }
            if node.placement.chained {
                graph.link(Vertex::new(vertex.index() - 1), vertex, true);
            }
        }
        for (vertex, node) in graph.each_node().filter(|(_, node)| node.is_system()) {
            let function = Some(&node.placement.label).filter(|function| graph.starts.contains_key(function));
            for label in node.placement.sets.iter().chain(function) {
                let [start, end] = graph.gates(label);
                graph.link(start, vertex, true);
                graph.link(vertex, end, true);
                graph.families[(start.index() - nodes.len()) / 2].members.push(vertex);
            }
        }
        // An order passes through an empty set, but not through a function that is not there.
        let empty = graph.families.iter().filter(|family| family.label.is_set() && family.members.is_empty());
        for label in empty.map(|family| family.label).collect::<Vec<_>>() {
            let [start, end] = graph.gates(label);
            graph.link(start, end, true);
        }
        graph
    }

    /// A label's start and end, which are made when they are first asked for.
    fn gates(&mut self, label: &'n Label) -> [Vertex; 2] {
        let start = *self.starts.entry(label).or_insert_with(|| {
            self.families.push(Family { label, members: Vec::new() });
            self.leaders.extend([vec![], vec![]]);
            self.followers.extend([vec![], vec![]]);
            Vertex::new(self.leaders.len() - 2)
        });
        [start, Vertex::new(start.index() + 1)]
    }

    pub(super) fn link(&mut self, leader: Vertex, follower: Vertex, holds: bool) {
        self.leaders[follower.index()].push(Edge { other: leader, holds });
        self.followers[leader.index()].push(Edge { other: follower, holds });
    }

    pub(super) fn each_node(&self) -> impl Iterator<Item = (Vertex, &'n Node)> + use<'n> {
        self.nodes.iter().enumerate().map(|(index, node)| (Vertex::new(index), node))
    }

    /// `None` for a gate.
    pub(super) fn node(&self, vertex: Vertex) -> Option<&'n Node> {
        self.nodes.get(vertex.index())
    }

    fn family(&self, gate: Vertex) -> &Family<'n> {
        &self.families[(gate.index() - self.nodes.len()) / 2]
    }

    /// The members of a set, or the copies of a function that an order names.
    pub(super) fn members(&self, label: &Label) -> &[Vertex] {
        self.starts.get(label).map_or(&[], |&start| &self.family(start).members)
    }

    /// The nodes that lead a vertex with nothing but gates between, in the order added. Only `wanted` vertices count.
    pub(super) fn leading_nodes(&self, vertex: Vertex, wanted: impl Fn(Vertex) -> bool) -> Vec<Vertex> {
        let (mut found, mut met, mut gates) = (Vec::new(), Set::default(), vec![vertex]);
        while let Some(follower) = gates.pop() {
            for &Edge { other, .. } in &self.leaders[follower.index()] {
                if wanted(other) && met.insert(other) {
                    if self.node(other).is_some() { found.push(other) } else { gates.push(other) }
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// Fails if no order can meet every edge.
    pub(super) fn expect_acyclic(&self) -> Result<()> {
        let mut blockers: Vec<usize> = self.leaders.iter().map(Vec::len).collect();
        let mut free: Vec<usize> = (0..blockers.len()).filter(|&vertex| blockers[vertex] == 0).collect();
        while let Some(vertex) = free.pop() {
            for edge in &self.followers[vertex] {
                blockers[edge.other.index()] -= 1;
                free.extend(Some(edge.other.index()).filter(|&follower| blockers[follower] == 0));
            }
        }
        let Some(stuck) = blockers.iter().position(|&count| count > 0) else { return Ok(()) };
        // Whatever is stuck has a leader that is, so a walk from leader to leader comes back on itself.
        let leader = |vertex: &Vertex| {
            self.leaders[vertex.index()].iter().map(|edge| edge.other).find(|other| blockers[other.index()] > 0)
        };
        let mut met = Set::default();
        let first = iter::successors(Some(Vertex::new(stuck)), leader).find(|&vertex| !met.insert(vertex));
        let rest = iter::successors(first.as_ref().and_then(leader), leader).take_while(|&other| Some(other) != first);
        Err(self.cycle(first.into_iter().chain(rest)))
    }

    /// Each of the vertices follows the next, and the last follows the first.
    fn cycle(&self, vertices: impl Iterator<Item = Vertex>) -> Error {
        let names: Vec<String> = vertices.filter_map(|vertex| self.describe(vertex)).collect();
        let (first, links) = (&names[0], names.iter().rev().map(|name| format!(" before {name}")).collect::<String>());
        error!(Cycle, "the order of systems has a cycle: {first}{links}; remove one of these orders")
    }

    /// `None` for a function's gate, which says no more than the copy beside it.
    fn describe(&self, vertex: Vertex) -> Option<String> {
        if let Some(node) = self.node(vertex) {
            return Some(format!("`{node}`"));
        }
        let label = self.family(vertex).label;
        let side = if self.starts[label] == vertex { "start" } else { "end" };
        label.is_set().then(|| format!("the {side} of the set `{label}`"))
    }
}
