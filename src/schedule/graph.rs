//! The ordering constraints of a schedule, as a directed graph.
//!
//! Each set, and each function that a constraint names, has two extra vertices called *gates*: a start gate that
//! precedes its members, and an end gate that follows them. Every constraint but `in_order` is an edge to or from a
//! gate. So the graph is linear in the number of constraints and members, however many pairs of systems they order.

use super::label::Label;
use super::node::Node;
use crate::base::error::{Error, Result, error};
use crate::base::hash::{Map, Set};
use crate::base::ids::Vertex;
use alloc::{format, string::String, vec, vec::Vec};

/// An edge, as seen from one of its two vertices.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) other: Vertex,
    /// Which end moves to satisfy the edge. If true, the successor is delayed. If false, the predecessor is pulled up.
    pub(super) delays: bool,
}

/// The members of a set, or the copies of a function.
pub(super) struct LabelGroup<'n> {
    pub(super) label: &'n Label,
    /// In the order added.
    pub(super) members: Vec<Vertex>,
}

/// The vertices are the nodes, in the order added, followed by the start and end gates of each group.
pub(super) struct Graph<'n> {
    pub(super) nodes: &'n [Node],
    pub(super) predecessors: Vec<Vec<Edge>>,
    pub(super) successors: Vec<Vec<Edge>>,
    groups: Vec<LabelGroup<'n>>,
    /// Each label's start gate. Its end gate is the next vertex.
    starts: Map<&'n Label, Vertex>,
}

impl<'n> Graph<'n> {
    /// `set_order` has pairs of an earlier and a later set.
    pub(super) fn new(nodes: &'n [Node], set_order: &'n [(Label, Label)]) -> Graph<'n> {
        let edges = || vec![Vec::new(); nodes.len()];
        let mut graph =
            Graph { nodes, predecessors: edges(), successors: edges(), groups: vec![], starts: Map::default() };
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
                graph.groups[(start.index() - nodes.len()) / 2].members.push(vertex);
            }
        }
        // An order holds across an empty set, but not across a function that is missing from the schedule.
        for index in 0..graph.groups.len() {
            let LabelGroup { label, ref members } = graph.groups[index];
            if label.is_set() && members.is_empty() {
                let [start, end] = graph.gates(label);
                graph.link(start, end, true);
            }
        }
        graph
    }

    /// A label's start and end gates, which are created on first use.
    fn gates(&mut self, label: &'n Label) -> [Vertex; 2] {
        let start = *self.starts.entry(label).or_insert_with(|| {
            self.groups.push(LabelGroup { label, members: Vec::new() });
            self.predecessors.extend([vec![], vec![]]);
            self.successors.extend([vec![], vec![]]);
            Vertex::new(self.predecessors.len() - 2)
        });
        [start, Vertex::new(start.index() + 1)]
    }

    pub(super) fn link(&mut self, predecessor: Vertex, successor: Vertex, delays: bool) {
        self.predecessors[successor.index()].push(Edge { other: predecessor, delays });
        self.successors[predecessor.index()].push(Edge { other: successor, delays });
    }

    pub(super) fn each_node(&self) -> impl Iterator<Item = (Vertex, &'n Node)> + use<'n> {
        self.nodes.iter().enumerate().map(|(index, node)| (Vertex::new(index), node))
    }

    /// `None` for a gate.
    pub(super) fn node(&self, vertex: Vertex) -> Option<&'n Node> {
        self.nodes.get(vertex.index())
    }

    fn group(&self, gate: Vertex) -> &LabelGroup<'n> {
        &self.groups[(gate.index() - self.nodes.len()) / 2]
    }

    /// The members of a set, or the copies of a function that a constraint names.
    pub(super) fn members(&self, label: &Label) -> &[Vertex] {
        self.starts.get(label).map_or(&[], |&start| &self.group(start).members)
    }

    /// The nodes that precede a vertex directly or through gates alone, in the order added. The search visits only
    /// `wanted` vertices.
    pub(super) fn predecessor_nodes(&self, vertex: Vertex, wanted: impl Fn(Vertex) -> bool) -> Vec<Vertex> {
        let (mut found, mut visited, mut gates) = (Vec::new(), Set::default(), vec![vertex]);
        while let Some(successor) = gates.pop() {
            for &Edge { other, .. } in &self.predecessors[successor.index()] {
                if wanted(other) && visited.insert(other) {
                    if self.node(other).is_some() { found.push(other) } else { gates.push(other) }
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// Fails with a description of a cycle, if the graph has one.
    pub(super) fn expect_acyclic(&self) -> Result<()> {
        let mut pending: Vec<usize> = self.predecessors.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..pending.len()).filter(|&vertex| pending[vertex] == 0).collect();
        while let Some(vertex) = ready.pop() {
            for edge in &self.successors[vertex] {
                pending[edge.other.index()] -= 1;
                if pending[edge.other.index()] == 0 {
                    ready.push(edge.other.index());
                }
            }
        }
        let Some(stuck) = pending.iter().position(|&count| count > 0) else { return Ok(()) };
        // Every stuck vertex has a stuck predecessor, so a walk along those must reach a vertex for a second time.
        let (mut path, mut visited, mut vertex) = (Vec::new(), Set::default(), Vertex::new(stuck));
        while visited.insert(vertex) {
            path.push(vertex);
            let edge = self.predecessors[vertex.index()].iter().find(|edge| pending[edge.other.index()] > 0);
            vertex = edge.expect("a stuck vertex has a stuck predecessor").other;
        }
        let start = path.iter().position(|&other| other == vertex).expect("the walk has met this vertex");
        Err(self.cycle(&path[start..]))
    }

    /// The error for a cycle. Each of the vertices must come after the next, and the last after the first.
    fn cycle(&self, vertices: &[Vertex]) -> Error {
        let (mut first, mut links) = (String::new(), String::new());
        for &vertex in vertices.iter().rev() {
            if let Some(name) = self.describe(vertex) {
                links += &format!(" before {name}");
                first = name;
            }
        }
        error!(Cycle, "the order of systems has a cycle: {first}{links}; remove one of these orders")
    }

    /// A vertex's name in an error. `None` for a function's gate, since the adjacent node already names that function.
    fn describe(&self, vertex: Vertex) -> Option<String> {
        if let Some(node) = self.node(vertex) {
            return Some(format!("`{node}`"));
        }
        let label = self.group(vertex).label;
        let side = if self.starts[label] == vertex { "start" } else { "end" };
        label.is_set().then(|| format!("the {side} of the set `{label}`"))
    }
}
