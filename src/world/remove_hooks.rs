//! Runs `on_remove` and `on_unrelate` hooks, each once for every value or link that is about to be removed.
//!
//! A hook can change what there is to remove, so the subjects are listed again until no call is left to make. A subject
//! stays marked until its operation ends, which is how an inner operation knows to leave it alone.

use super::World;
use super::callback::MAX_DEPTH;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId, RelationId};
use crate::hook::hooks::{HookSubject, Moment, sort};
use crate::hook::in_progress::ScopeStart;
use crate::store::Store;
use crate::store::record::{Role, Side};

/// What an operation is about to remove from an entity.
#[derive(Clone, Copy)]
pub(super) enum Removing {
    Bundle(BundleId),
    /// Its value of the tag or the key that this entity stands for.
    Id(Entity, Removal),
    /// Its link to one target.
    Link(RelationId, Entity),
    /// All its links of one relation.
    Links(RelationId),
    /// Its link of an exclusive relation, unless that link already leads to this target.
    Replaced(RelationId, Entity),
    /// All its components and outgoing links.
    Own,
    /// All its components, and its links in both directions.
    All,
}

/// Why an entity loses a tag or a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Removal {
    Requested,
    /// The id is being despawned, so the value must be removed now, even if an outer operation has marked it.
    Forced,
}

impl Removing {
    /// Whether the removal goes ahead even if an outer operation has marked the same subject. It must then run the
    /// hooks that the outer operation has not run yet.
    fn overrides(self) -> bool {
        matches!(self, Removing::Replaced(..) | Removing::All | Removing::Id(_, Removal::Forced))
    }

    /// Calls `each` for the values and links that are being removed. It leaves out tags and keys that have no hooks.
    /// When it walks a list of links, it leaves out relations that `is_hooked` rejects.
    #[inline]
    fn subjects(
        self,
        store: &Store,
        entity: Entity,
        is_hooked: impl Fn(RelationId) -> bool,
        mut each: impl FnMut(HookSubject),
    ) {
        let mut value = |component: ComponentId| {
            let record = &store.records()[component];
            if (matches!(record.role, Role::Type) || (record.hooked && record.is_nameable()))
                && store.has(entity, component)
            {
                each(HookSubject::value(entity, component));
            }
        };
        match self {
            Removing::Bundle(bundle) => store.bundle(bundle).components.iter().copied().for_each(value),
            Removing::Id(id, _) => store.records().by_entity.get(&id).copied().into_iter().for_each(value),
            Removing::Own | Removing::All => store.components(entity).for_each(&mut value),
            _ => {}
        }

        let mut links = |relation, side, except: Option<Entity>| {
            for other in store.linked(relation, side, entity).take_while(|_| is_hooked(relation)) {
                let (source, target) = side.ends(entity, other);
                if Some(other) != except {
                    each(store.subject(relation, source, target));
                }
            }
        };
        match self {
            Removing::Bundle(_) | Removing::Id(..) => {}
            Removing::Link(relation, target) => {
                if store.is_linked(relation, entity, target) {
                    each(store.subject(relation, entity, target));
                }
            }
            Removing::Links(relation) => links(relation, Side::Out, None),
            Removing::Replaced(relation, target) => links(relation, Side::Out, Some(target)),
            Removing::Own | Removing::All => {
                let sides = |wanted| store.sides(entity).filter(move |&(_, side)| side == wanted);
                sides(Side::Out).for_each(|(relation, side)| links(relation, side, None));
                if let Removing::All = self {
                    // A link from the entity to itself was already visited as an outgoing one.
                    sides(Side::In).for_each(|(relation, side)| links(relation, side, Some(entity)));
                }
            }
        }
    }
}

impl Store {
    /// The `HookSubject` for a link.
    pub(crate) fn subject(&self, relation: RelationId, source: Entity, target: Entity) -> HookSubject {
        HookSubject { component: self.relations()[relation].column(Side::Out), source, target }
    }
}

impl World {
    /// Whether a value or a link exists. It must have existed when `InProgress::changes` was `then`.
    #[inline]
    pub(super) fn still_exists(&self, subject: HookSubject, then: u64) -> bool {
        self.in_progress.changes == then || self.exists(subject)
    }

    fn exists(&self, HookSubject { component, source, target }: HookSubject) -> bool {
        // The record of a tag or a key may have been freed. If another component has reused its id, the call finds no
        // hook with its `HookId` there.
        match self.store.records().all.get(component.index()).map(|record| &record.role) {
            Some(&Role::Links(relation, _)) => self.store.is_linked(relation, source, target),
            Some(_) => self.store.has(source, component),
            None => false,
        }
    }

    /// Marks what is being removed and runs its hooks, in the scope that began at `start`. Returns whether the entity
    /// is still alive.
    #[inline]
    pub(super) fn run_remove_hooks(&mut self, entity: Entity, removing: Removing, start: ScopeStart) -> bool {
        let mut calls = self.hooks.new_list();
        for round in 0.. {
            let World { store, hooks, in_progress, .. } = self;
            let is_hooked = |relation| hooks.any(store.relations()[relation].column(Side::Out), Moment::Remove);
            removing.subjects(store, entity, is_hooked, |subject| {
                if removing.overrides() || !in_progress.is_marked_before(subject, start) {
                    hooks.list(&mut calls, subject, Moment::Remove, in_progress.mark(subject));
                }
            });
            let Some(first) = calls.first() else { break };
            let name = &store.records()[first.subject.component];
            assert!(
                round < MAX_DEPTH,
                "hooks have put `{name}` back more than {MAX_DEPTH} times while it was being removed"
            );
            sort(&mut calls);
            let listed = self.in_progress.changes;
            for call in &calls {
                if self.still_exists(call.subject, listed) && self.in_progress.notify(call.subject, call.hook) {
                    self.fire(call);
                }
            }
            if self.in_progress.changes == listed {
                break;
            }
            calls.clear();
        }
        self.hooks.recycle(calls);
        self.contains(entity)
    }
}
