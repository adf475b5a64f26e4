//! Edges: the cached table moves that inserting or removing a bundle causes. See `design/moves.md`.
//!
//! An edge depends only on the bundle's ordinary components. Edges are transposed like columns: each bundle indexes its
//! own by table. All edges are discarded when the tables are renumbered. An edge into a dead table is never followed,
//! since it either belongs to the deleted id's bundle or starts from another dead table.
//!
//! An edge's *plan* lists the steps of the move. Steps hold column addresses, so the first move after either table is
//! relocated rebuilds them.

#![allow(unsafe_code)]

use super::Store;
use super::bundles::BundleInfo;
use super::steps::Step;
use super::tables::Flags;
use crate::base::error::{Result, ensure};
use crate::base::ids::{BundleId, ComponentId, DenseId, EdgeId, NO_ID, TableId};
use crate::base::{table_index::TableIndex, type_map::TypeMap, vec_bytes};
use alloc::vec::Vec;
use core::ops::Range;

/// The most steps that all plans may have together, which take 24 MiB. Further edges get no steps.
const PLAN_BUDGET: usize = 1 << 20;

/// The destination table of a move, and the plan for getting there.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) to: TableId,
    /// A position in `Edges::list`, or `NO_ID` for a move that is not cached.
    plan: u32,
}

impl Edge {
    pub(super) fn unplanned(to: TableId) -> Edge {
        Edge { to, plan: NO_ID }
    }
}

struct Plan {
    to: TableId,
    /// A range of `Edges::steps`.
    steps: Range<u32>,
    /// Whether the edge has steps. If they did not fit the budget, each move walks the signature instead.
    fits: bool,
    /// The value of `Tables::relocations` when the steps were last built, or 0 if they did not fit the budget.
    valid_at: u64,
}

#[derive(Default)]
pub(super) struct Edges {
    pub(super) bundles: Vec<BundleInfo>,
    pub(super) by_type: TypeMap<Option<BundleId>>,
    pub(super) free: Vec<BundleId>,
    list: Vec<Plan>,
    /// The edge from each table to the table without components. Despawning uses these plans too.
    clearing: TableIndex<EdgeId>,
    steps: Vec<Step>,
}

impl Edges {
    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    #[inline(always)]
    fn edge(&self, id: EdgeId) -> Edge {
        Edge { to: self.list[id.index()].to, plan: id.raw() }
    }

    /// An edge's steps, if it has a plan that is up to date. `relocated_at` is the latest relocation of its two tables.
    #[inline(always)]
    pub(super) fn steps(&self, edge: Edge, relocated_at: u64) -> Option<&[Step]> {
        let plan = self.list.get(edge.plan as usize).filter(|plan| plan.valid_at >= relocated_at)?;
        self.steps.get(plan.steps.start as usize..plan.steps.end as usize)
    }

    /// Marks an edge's plan as valid at the relocation count `now`, and returns its steps, or none if it has no plan.
    ///
    /// # Safety
    /// The caller must rewrite every step with the current addresses.
    pub(super) unsafe fn steps_to_rebuild(&mut self, edge: Edge, now: u64) -> &mut [Step] {
        let Some(plan) = self.list.get_mut(edge.plan as usize).filter(|plan| plan.fits) else { return &mut [] };
        plan.valid_at = now;
        &mut self.steps[plan.steps.start as usize..plan.steps.end as usize]
    }

    /// Discards every edge, and every bundle's home.
    pub(super) fn clear(&mut self) {
        for bundle in &mut self.bundles {
            (bundle.inserts, bundle.removals) = Default::default();
            bundle.home.forget();
        }
        (self.list, self.clearing, self.steps) = Default::default();
    }

    /// Frees the bundle of a deleted run-time id.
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
                + size_of_val(&*bundle.home.heads)
                + (bundle.inserts.bytes() + bundle.removals.bytes())
        };
        (vec_bytes(&self.bundles) + vec_bytes(&self.free) + vec_bytes(&self.list) + vec_bytes(&self.steps))
            + (self.by_type.bytes() + self.clearing.bytes())
            + self.bundles.iter().map(each).sum::<usize>()
    }
}

impl Store {
    /// The edge from `from` to the table that also has the bundle's own and required components. Making that table can
    /// renumber the others (see `destination`), so this also returns the current id of `from`.
    #[inline(always)]
    pub(super) fn insert_edge(&mut self, from: TableId, bundle: BundleId) -> (TableId, Edge) {
        let known = self.edges.bundles[bundle.index()].inserts.get(from);
        let (from, edge) = known.map_or_else(|| self.add_bundle_edge(from, bundle, true), |edge| (from, edge));
        (from, self.edges.edge(edge))
    }

    /// Like `insert_edge`, but to the table without the bundle's components.
    #[inline(always)]
    pub(super) fn removal_edge(&mut self, from: TableId, bundle: BundleId) -> (TableId, Edge) {
        let known = self.edges.bundles[bundle.index()].removals.get(from);
        let (from, edge) = known.map_or_else(|| self.add_bundle_edge(from, bundle, false), |edge| (from, edge));
        (from, self.edges.edge(edge))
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

    /// The signature that a row of `from` has after the bundle is inserted or removed.
    pub(super) fn signature_after(&self, from: TableId, bundle: &BundleInfo, inserting: bool) -> Vec<ComponentId> {
        let mut signature = self.tables.signature(from).to_vec();
        if inserting {
            signature.extend(bundle.all().filter(|&component| !self.records[component].descriptor.storage.maybe));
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
        self.edges.edge(edge)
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
        let fits = from != to && start + signature.len() <= PLAN_BUDGET;
        if fits {
            edges.steps.extend(signature.iter().filter_map(|&c| Step::new(c, &self.records[c], from, to)));
        }
        let (edge, steps) = (EdgeId::new(edges.list.len()), start as u32..edges.steps.len() as u32);
        edges.list.push(Plan { to, steps, fits, valid_at: if fits { self.tables.relocations() } else { 0 } });
        edge
    }

    /// Checks that every edge from a living table leads to the right table, and that up-to-date plans have the right
    /// addresses.
    pub(super) fn check_edges(&self) -> Result<()> {
        for bundle in &self.edges.bundles {
            ensure!(bundle.hooked == bundle.has_hooks(&self.records), "a bundle is wrong about its hooks");
            for (edges, inserting) in [(&bundle.inserts, true), (&bundle.removals, false)] {
                for (from, edge) in edges.iter() {
                    let expected = self.signature_after(from, bundle, inserting);
                    let right = self.tables.find(&expected) == Some(self.edges.list[edge.index()].to);
                    ensure!(right || self.tables.flags(from).any(Flags::DEAD), "an edge from {from:?} leads astray");
                    self.check_plan(from, self.edges.edge(edge))?;
                }
            }
        }
        for (from, edge) in self.edges.clearing.iter() {
            self.check_plan(from, self.edges.edge(edge))?;
        }
        Ok(())
    }

    fn check_plan(&self, from: TableId, edge: Edge) -> Result<()> {
        let relocated_at = self.tables.relocated_at(from).max(self.tables.relocated_at(edge.to));
        let Some(planned) = self.edges.steps(edge, relocated_at) else { return Ok(()) };
        let steps = self.tables.signature(from).iter().filter_map(|&c| Step::new(c, &self.records[c], from, edge.to));
        ensure!(
            steps.map(|step| step.heads()).eq(planned.iter().map(Step::heads)),
            "a plan from {from:?} has stale addresses"
        );
        Ok(())
    }
}
