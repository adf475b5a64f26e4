//! The cached moves that inserting or removing a bundle causes.
//!
//! Edges are transposed like columns: a bundle indexes its own by table. They hold ids, never pointers, and all die when
//! the tables are renumbered. An edge into a dead table is never followed, since it belongs to the dead id's bundle or
//! starts from another dead table.

use super::Store;
use super::bundles::BundleInfo;
use super::moves::Step;
use super::tables::Flags;
use crate::base::error::{Result, ensure};
use crate::base::ids::{BundleId, ComponentId, EdgeId, TableId};
use crate::base::{hash::Map, table_index::TableIndex, type_map::TypeMap, vec_bytes};
use alloc::vec::Vec;
use core::ops::Range;

/// Edges get a plan until the plans have this many steps in all, which take 16 MiB. See `design/moves.md`.
const PLAN_BUDGET: usize = 1 << 20;

/// Where a row goes, and how.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) to: TableId,
    /// A range of `Edges::steps`. If it is backwards there is no plan, and the move walks the signature.
    start: u32,
    end: u32,
}

impl Edge {
    pub(crate) fn unplanned(to: TableId) -> Edge {
        Edge { to, start: 1, end: 0 }
    }

    #[inline(always)]
    pub(super) fn plan(self) -> Option<Range<usize>> {
        (self.start <= self.end).then_some(self.start as usize..self.end as usize)
    }
}

#[derive(Default)]
pub(crate) struct Edges {
    pub(crate) bundles: Vec<BundleInfo>,
    pub(super) by_type: TypeMap<Option<BundleId>>,
    pub(super) free: Vec<BundleId>,
    list: Vec<Edge>,
    /// Removals from rows that lack some of their table's maybe components: a bit for each, in signature order.
    shedding: Map<(TableId, BundleId, u64), EdgeId>,
    /// From each table to the one without components. Despawning takes these steps too.
    clearing: TableIndex<EdgeId>,
    pub(super) steps: Vec<Step>,
}

impl Edges {
    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// Forgets every edge.
    pub(crate) fn clear(&mut self) {
        for bundle in &mut self.bundles {
            (bundle.inserts, bundle.removals) = Default::default();
        }
        (self.list, self.shedding, self.clearing, self.steps) = Default::default();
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
            + (self.by_type.bytes() + self.shedding.allocation_size() + self.clearing.bytes())
            + self.bundles.iter().map(each).sum::<usize>()
    }
}

impl Store {
    /// The edge to the table that also has all of the bundle.
    #[inline(always)]
    pub(super) fn insert_edge(&mut self, from: TableId, bundle: BundleId) -> Edge {
        let known = self.edges.bundles[bundle.index()].inserts.get(from);
        let edge = known.unwrap_or_else(|| self.add_insert_edge(from, bundle));
        self.edges.list[edge.index()]
    }

    #[cold]
    fn add_insert_edge(&mut self, from: TableId, bundle: BundleId) -> EdgeId {
        let mut signature = self.tables.signature(from).to_vec();
        signature.extend(self.edges.bundles[bundle.index()].all());
        signature.sort_unstable();
        signature.dedup();
        let to = self.table_for(&signature);
        let edge = self.add_edge(from, to);
        self.edges.bundles[bundle.index()].inserts.insert(from, edge);
        edge
    }

    /// The edge to the table without the bundle, and without the maybe columns whose bit in `absent` is set.
    #[inline(always)]
    pub(super) fn removal_edge(&mut self, from: TableId, bundle: BundleId, absent: u64) -> Edge {
        let known = match absent {
            0 => self.edges.bundles[bundle.index()].removals.get(from),
            _ => self.edges.shedding.get(&(from, bundle, absent)).copied(),
        };
        let edge = known.unwrap_or_else(|| self.add_removal_edge(from, bundle, absent));
        self.edges.list[edge.index()]
    }

    #[cold]
    fn add_removal_edge(&mut self, from: TableId, bundle: BundleId, absent: u64) -> EdgeId {
        let mut rest = absent;
        let to = self.table_keeping(from, |store, component| {
            let mut shed = false;
            if store.registry[component].descriptor.maybe {
                (shed, rest) = (rest & 1 == 1, rest >> 1);
            }
            !shed && !store.edges.bundles[bundle.index()].components.contains(&component)
        });
        let edge = self.add_edge(from, to);
        match absent {
            0 => self.edges.bundles[bundle.index()].removals.insert(from, edge),
            _ => _ = self.edges.shedding.insert((from, bundle, absent), edge),
        }
        edge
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

    /// Finds or makes the table with the part of another's signature that `keep` accepts.
    pub(super) fn table_keeping(
        &mut self,
        from: TableId,
        mut keep: impl FnMut(&Store, ComponentId) -> bool,
    ) -> TableId {
        let kept: Vec<_> = self.tables.signature(from).iter().copied().filter(|&c| keep(self, c)).collect();
        self.table_for(&kept)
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
                let mut expected = self.tables.signature(from).to_vec();
                expected.retain(|component| inserting || !bundle.components.contains(component));
                expected.extend(bundle.all().filter(|_| inserting));
                expected.sort_unstable();
                expected.dedup();
                let right = self.tables.find(&expected) == Some(self.edges.list[edge.index()].to);
                ensure!(right || self.tables.flags(from).any(Flags::DEAD), "an edge from {from:?} leads astray");
            }
        }
        Ok(())
    }
}
