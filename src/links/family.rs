//! Lists entities together with all that would be despawned with them: what a template or a scene is made of.

use crate::base::{handle::Entity, hash::Set, vec_bytes};
use crate::component::traits::ChildOf;
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

/// So many members are found by scanning. Later ones are in `seen`.
const SCANNED: usize = 16;

#[derive(Default)]
pub(crate) struct Family {
    /// Each once, in the order in which a despawn would reach them. None stands for a type.
    pub(crate) members: Vec<Entity>,
    /// Memory that is kept between calls.
    stack: Vec<Entity>,
    seen: Set<Entity>,
}

impl Family {
    /// Replaces the members with some living entities and their dependants, depth first.
    pub(crate) fn gather(&mut self, store: &Store, roots: &[Entity]) {
        self.walk(roots, |entity, stack| {
            if store.is_entangled(entity) {
                store.push_dependants(entity, |_, source| stack.push(source));
            }
        });
    }

    /// `gather`, with only their descendants.
    pub(crate) fn gather_tree(&mut self, store: &Store, roots: &[Entity]) {
        let children = store.side_of::<ChildOf>(Side::In);
        self.walk(roots, |entity, stack| stack.extend(children.all(entity).rev()));
    }

    /// What is below an entity that stands for a type stays with it.
    fn walk(&mut self, roots: &[Entity], push_below: impl Fn(Entity, &mut Vec<Entity>)) {
        let Family { members, stack, seen } = self;
        members.clear();
        stack.extend(roots.iter().rev());
        while let Some(entity) = stack.pop() {
            let scanned = &members[..members.len().min(SCANNED)];
            if !entity.is_type() && !scanned.contains(&entity) && (members.len() < SCANNED || seen.insert(entity)) {
                members.push(entity);
                push_below(entity, stack);
            }
        }
        // Clearing would take as long as the largest family has made the set.
        members.iter().skip(SCANNED).for_each(|member| _ = seen.remove(member));
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.members) + vec_bytes(&self.stack) + self.seen.allocation_size()
    }
}
