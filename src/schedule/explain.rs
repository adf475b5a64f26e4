//! The text of a schedule's `Display` output and of its warnings. Nothing here affects a run.

use super::graph::Graph;
use super::node::{Body, Node};
use super::outline::Outline;
use crate::base::ids::Vertex;
use crate::query::access::{Access, conflict};
use alloc::{format, string::String, vec, vec::Vec};
use bitvec::{bitvec, vec::BitVec};
use core::fmt;

/// Writes a line for each node and, below it, one for each earlier node of the same segment that it waits for.
pub(super) fn print(outline: &Outline<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut number = 0;
    for segment in outline.segments() {
        let mut lines: Vec<(usize, Vertex, &Node, Vec<Access>)> = Vec::new();
        for (vertex, node) in outline.nodes(segment.clone()) {
            let accesses = node.accesses();
            number += 1;
            write!(f, "{number}. {node}")?;
            for set in &node.placement.sets {
                write!(f, ", in {set}")?;
            }
            for condition in node.conditions() {
                write!(f, ", if {condition}")?;
            }
            f.write_str(if node.placement.pinned { ", on the calling thread" } else { "" })?;
            f.write_str(if node.is_exclusive() { ", alone with the world\n" } else { "\n" })?;

            let predecessors =
                outline.graph.predecessor_nodes(vertex, |predecessor| segment.contains(&outline.position(predecessor)));
            for (number, earlier, other, others) in &lines {
                if let Some(thing) = conflict(&accesses, others) {
                    writeln!(f, "    conflicts with {number}. {other} over {}", thing.name)?;
                } else if !other.is_guard() && predecessors.binary_search(earlier).is_ok() {
                    writeln!(f, "    is ordered after {number}. {other}")?;
                }
            }
            lines.push((number, vertex, node, accesses));
        }
    }
    Ok(())
}

/// A warning for each constraint that names a function which is not in the schedule.
pub(super) fn missing_function_warnings(graph: &Graph<'_>) -> Vec<String> {
    let mut warnings = Vec::new();
    for node in graph.nodes {
        for (side, labels) in [("before", &node.placement.before), ("after", &node.placement.after)] {
            for absent in labels.iter().filter(|label| !label.is_set() && graph.members(label).is_empty()) {
                warnings.push(format!("`{node}` is ordered {side} `{absent}`, which is not in the schedule"));
            }
        }
    }
    warnings
}

/// A warning for each system that has moved across a flush, and for each pair of conflicting systems that have swapped
/// places although no constraint orders them.
pub(super) fn reorder_warnings(outline: &Outline<'_>) -> Vec<String> {
    let mut warnings = flush_warnings(outline);
    let ancestors = ancestors(outline);
    let mut systems: Vec<(Vertex, &Node, Vec<Access>)> = Vec::new();
    for (vertex, node) in outline.nodes(0..outline.order.len()) {
        if !node.is_system() {
            continue;
        }
        let accesses = node.accesses();
        for (earlier, other, others) in &systems {
            if *earlier < vertex || ancestors[vertex.index()][earlier.index()] {
                continue;
            }
            let whole = (node.is_exclusive() || other.is_exclusive()).then_some("World");
            if let Some(thing) = whole.or_else(|| Some(conflict(&accesses, others)?.name)) {
                warnings.push(format!(
                    "`{other}` runs before `{node}`, which was added first, and they conflict over `{thing}`; \
                     order one against the other to say which is meant"
                ));
            }
        }
        systems.push((vertex, node, accesses));
    }
    warnings
}

/// A warning for each system that has moved across a flush. Flushes keep their relative order, so that is a system with
/// a different number of flushes before it than when it was added.
fn flush_warnings(outline: &Outline<'_>) -> Vec<String> {
    let (mut flushes, mut warnings) = (Vec::new(), Vec::new());
    for (vertex, node) in outline.graph.each_node() {
        if matches!(node.body, Body::Flush) {
            flushes.push(vertex);
        }
    }
    for (vertex, node) in outline.nodes(0..outline.order.len()) {
        if !node.is_system() {
            continue;
        }
        let added = flushes.partition_point(|&flush| flush < vertex);
        let now = flushes.partition_point(|&flush| outline.position(flush) < outline.position(vertex));
        if now != added {
            let (was, is) = if now < added { ("after", "before") } else { ("before", "after") };
            warnings.push(format!("`{node}` was added {was} a `flush`, but an order makes it run {is} that `flush`"));
        }
    }
    warnings
}

/// For each vertex, a bit for each node that the constraints put before it, directly or indirectly. The edges of guards
/// are not constraints, and are ignored.
fn ancestors(outline: &Outline<'_>) -> Vec<BitVec> {
    let graph = &outline.graph;
    let mut ancestors = vec![bitvec![0; graph.nodes.len()]; graph.predecessors.len()];
    for &vertex in outline.order.iter().filter(|&&vertex| !graph.node(vertex).is_some_and(Node::is_guard)) {
        let mut own = core::mem::take(&mut ancestors[vertex.index()]);
        for edge in &graph.predecessors[vertex.index()] {
            own |= &ancestors[edge.other.index()];
            if graph.node(edge.other).is_some() {
                own.set(edge.other.index(), true);
            }
        }
        ancestors[vertex.index()] = own;
    }
    ancestors
}
