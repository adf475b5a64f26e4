//! The cached moves that inserting or removing a bundle causes.
//!
//! They concern only its ordinary components. Edges are transposed like columns: a bundle indexes its own by table.
//! They hold ids, never pointers, and all die when the tables are renumbered. An edge into a dead table is never
//! followed, since it belongs to the dead id's bundle or starts from another dead table.

use super::Store;
use super::bundles::BundleInfo;
use super::moves::Step;
use super::tables::Flags;
use crate::base::error::{Result, ensure};
use crate::base::ids::{BundleId, ComponentId, EdgeId, TableId};
use crate::base::{table_index::TableIndex, type_map::TypeMap, vec_bytes};
use alloc::vec::Vec;
use core::ops::Range;

/// Edges get a plan until the plans have this many steps in all, which take 16 MiB. See `design/moves.md`.
const PLAN_BUDGET: usize = 1 << 20;

/// Where a row goes, and how.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) to: TableId,
    /// A range of `Edges::steps`. If it is backwards there is no plan, and the move walks the signature.
    start: u32,
    end: u32,
}

impl Edge {
    pub(super) fn unplanned(to: TableId) -> Edge {
        Edge { to, start: 1, end: 0 }
    }

    #[inline(always)]
    pub(super) fn plan(self) -> Option<Range<usize>> {
        (self.start <= self.end).then_some(self.start as usize..self.end as usize)
    }
}

#[derive(Default)]
pub(super) struct Edges {
    pub(super) bundles: Vec<BundleInfo>,
    pub(super) by_type: TypeMap<Option<BundleId>>,
    pub(super) free: Vec<BundleId>,
    list: Vec<Edge>,
    /// From each table to the one without components. Despawning takes these steps too.
    clearing: TableIndex<EdgeId>,
    pub(super) steps: Vec<Step>,
}

impl Edges {
    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// Forgets every edge.
    pub(super) fn clear(&mut self) {
        for bundle in &mut self.bundles {
            (bundle.inserts, bundle.removals) = Default::default();
        }
        (self.list, self.clearing, self.steps) = Default::default();
    }

    /// Frees the bundle of a run-time id that has died.
    pub(super) fn release(&mut self, bundle: BundleId) {
        self.bundles[bundle.index()] = BundleInfo::default();
        self.free.push(bundle);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        super::compact::trim_free_tail(&mut self.bundles, &mut self.free, BundleId::index);
    }

    pub(super) fn bytes(&self) -> usize {
        let each = |bundle: &BundleInfo| {
            size_of_val(&*bundle.components)
                + size_of_val(&*bundle.required)
                + (bundle.inserts.bytes() + bundle.removals.bytes())
        };
        (vec_bytes(&self.bundles) + vec_bytes(&self.free) + vec_bytes(&self.list) + vec_bytes(&self.steps))
            + (self.by_type.bytes() + self.clearing.bytes())
            + self.bundles.iter().map(each).sum::<usize>()
    }
}

impl Store {
    /// The edge to the table that also has all of the bundle, and the id of `from` by then: see `destination`.
    #[inline(always)]
    pub(super) fn insert_edge(&mut self, from: TableId, bundle: BundleId) -> (TableId, Edge) {
        let known = self.edges.bundles[bundle.index()].inserts.get(from);
        let (from, edge) = known.map_or_else(|| self.add_bundle_edge(from, bundle, true), |edge| (from, edge));
        (from, self.edges.list[edge.index()])
    }

    /// As `insert_edge`, to the table without the bundle.
    #[inline(always)]
    pub(super) fn removal_edge(&mut self, from: TableId, bundle: BundleId) -> (TableId, Edge) {
        let known = self.edges.bundles[bundle.index()].removals.get(from);
        let (from, edge) = known.map_or_else(|| self.add_bundle_edge(from, bundle, false), |edge| (from, edge));
        (from, self.edges.list[edge.index()])
    }

    #[cold]
    fn add_bundle_edge(&mut self, from: TableId, bundle: BundleId, inserting: bool) -> (TableId, EdgeId) {
        let signature = self.signature_after(from, self.bundle(bundle), inserting);
        let (from, to) = self.destination(from, &signature);
        let edge = self.add_edge(from, to);
        let info = &mut self.edges.bundles[bundle.index()];
        if inserting { &mut info.inserts } else { &mut info.removals }.insert(from, edge);
        (from, edge)
    }

    fn signature_after(&self, from: TableId, bundle: &BundleInfo, inserting: bool) -> Vec<ComponentId> {
        let mut signature = self.tables.signature(from).to_vec();
        if inserting {
            signature.extend(bundle.all().filter(|&component| !self.registry[component].descriptor.storage.maybe));
            signature.sort_unstable();
            signature.dedup();
        } else {
            signature.retain(|component| !bundle.components.contains(component));
        }
        signature
    }

    #[inline(always)]
    pub(super) fn clearing_edge(&mut self, from: TableId) -> Edge {
        let edge = self.edges.clearing.get(from).unwrap_or_else(|| self.add_clearing_edge(from));
        self.edges.list[edge.index()]
    }

    #[cold]
    fn add_clearing_edge(&mut self, from: TableId) -> EdgeId {
        let edge = self.add_edge(from, TableId::EMPTY);
        self.edges.clearing.insert(from, edge);
        edge
    }

    fn add_edge(&mut self, from: TableId, to: TableId) -> EdgeId {
        let (edges, signature) = (&mut self.edges, self.tables.signature(from));
        let start = edges.steps.len();
        let planned = (from != to && start + signature.len() <= PLAN_BUDGET).then(|| {
            let steps = signature.iter().filter_map(|&c| Step::new(c, &self.registry[c], from, to));
            edges.steps.extend(steps);
            Edge { to, start: start as u32, end: edges.steps.len() as u32 }
        });
        let edge = EdgeId::new(edges.list.len());
        edges.list.push(planned.unwrap_or(Edge::unplanned(to)));
        edge
    }

    /// For `check`: every edge from a living table leads where its bundle says.
    pub(super) fn check_edges(&self) -> Result<()> {
        for bundle in &self.edges.bundles {
            ensure!(bundle.hooked == bundle.has_hooks(&self.registry), "a bundle is wrong about its hooks");
            let inserts = bundle.inserts.iter().map(|entry| (entry, true));
            for ((from, edge), inserting) in inserts.chain(bundle.removals.iter().map(|entry| (entry, false))) {
                let expected = self.signature_after(from, bundle, inserting);
                let right = self.tables.find(&expected) == Some(self.edges.list[edge.index()].to);
                ensure!(right || self.tables.flags(from).any(Flags::DEAD), "an edge from {from:?} leads astray");
            }
        }
        Ok(())
    }
}
