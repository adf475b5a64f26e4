//! A schedule in words: its printout, and its warnings.

use super::graph::Graph;
use super::node::{Body, Node};
use super::outline::Outline;
use crate::base::ids::Vertex;
use crate::query::access::conflict;
use alloc::{format, string::String, vec, vec::Vec};
use bitvec::{bitvec, vec::BitVec};
use core::fmt;

/// Writes a line for each node, and below it one for each earlier node of its span that it waits for.
pub(super) fn print(outline: &Outline<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut numbers = 1..;
    for span in outline.spans() {
        let nodes = outline.nodes(span.clone()).zip(&mut numbers);
        let lines: Vec<_> = nodes.map(|((vertex, node), number)| (number, vertex, node, node.accesses())).collect();
        for (position, (number, vertex, node, accesses)) in lines.iter().enumerate() {
            write!(f, "{number}. {node}")?;
            node.placement.sets.iter().try_for_each(|set| write!(f, ", in {set}"))?;
            node.conditions().try_for_each(|condition| write!(f, ", if {condition}"))?;
            f.write_str(if node.placement.pinned { ", on the calling thread" } else { "" })?;
            f.write_str(if node.is_exclusive() { ", alone with the world\n" } else { "\n" })?;

            let leaders = outline.graph.leading_nodes(*vertex, |leader| span.contains(&outline.position(leader)));
            for (number, earlier, other, others) in &lines[..position] {
                if let Some(thing) = conflict(accesses, others) {
                    writeln!(f, "    conflicts with {number}. {other} over {}", thing.name)?;
                } else if !other.is_guard() && leaders.binary_search(earlier).is_ok() {
                    writeln!(f, "    is ordered after {number}. {other}")?;
                }
            }
        }
    }
    Ok(())
}

/// A warning for each order that names a function which is not in the schedule.
pub(super) fn absentees(graph: &Graph<'_>) -> Vec<String> {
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

/// A warning for each system that has moved across a flush, and for each two that have swapped places by accident.
pub(super) fn surprises(outline: &Outline<'_>) -> Vec<String> {
    let ordered: Vec<_> = outline.nodes(0..outline.order.len()).collect();
    let mut warnings = crossings(outline, &ordered);
    let ancestors = ancestors(outline);
    let systems = ordered.into_iter().filter(|(_, node)| node.is_system());
    let systems: Vec<_> = systems.map(|(vertex, node)| (vertex, node, node.accesses())).collect();
    for (position, (vertex, node, accesses)) in systems.iter().enumerate() {
        let swapped = systems[..position].iter().filter(|(earlier, ..)| earlier > vertex);
        for (_, other, others) in swapped.filter(|(earlier, ..)| !ancestors[vertex.index()][earlier.index()]) {
            let whole = (node.is_exclusive() || other.is_exclusive()).then_some("World");
            if let Some(thing) = whole.or_else(|| Some(conflict(accesses, others)?.name)) {
                warnings.push(format!(
                    "`{other}` runs before `{node}`, which was added first, and they conflict over `{thing}`; order one \
                     against the other to say which is meant"
                ));
            }
        }
    }
    warnings
}

/// Flushes keep their order, so a system has crossed one if it does not have as many before it as when it was added.
fn crossings(outline: &Outline<'_>, ordered: &[(Vertex, &Node)]) -> Vec<String> {
    let flushes = ordered.iter().filter(|(_, node)| matches!(node.body, Body::Flush));
    let flushes: Vec<Vertex> = flushes.map(|&(vertex, _)| vertex).collect();
    let mut warnings = Vec::new();
    for &(vertex, node) in ordered.iter().filter(|(_, node)| node.is_system()) {
        let added = flushes.partition_point(|&flush| flush < vertex);
        let now = flushes.partition_point(|&flush| outline.position(flush) < outline.position(vertex));
        if now != added {
            let (was, is) = if now < added { ("after", "before") } else { ("before", "after") };
            warnings.push(format!("`{node}` was added {was} a `flush`, but an order makes it run {is} that `flush`"));
        }
    }
    warnings
}

/// For each vertex, a bit for each node that an order puts before it, directly or not. No guard's edge is an order.
fn ancestors(outline: &Outline<'_>) -> Vec<BitVec> {
    let graph = &outline.graph;
    let mut ancestors = vec![bitvec![0; graph.nodes.len()]; graph.leaders.len()];
    for &vertex in outline.order.iter().filter(|&&vertex| !graph.node(vertex).is_some_and(Node::is_guard)) {
        let mut own = core::mem::take(&mut ancestors[vertex.index()]);
        for edge in &graph.leaders[vertex.index()] {
            own |= &ancestors[edge.other.index()];
            if graph.node(edge.other).is_some() {
                own.set(edge.other.index(), true);
            }
        }
        ancestors[vertex.index()] = own;
    }
    ancestors
}
