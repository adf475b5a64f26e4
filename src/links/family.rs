//! Lists some entities with their dependants, that is, everything that would be despawned with them. A template or a
//! scene consists of such a list. Each entity is listed once, even if the links form a cycle.

use crate::base::{handle::Entity, hash::Set, vec_bytes};
use crate::component::traits::ChildOf;
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

/// The first members, up to this many, are found by a linear scan. Later ones are in `seen`.
const SCANNED: usize = 16;

#[derive(Default)]
pub(crate) struct Family {
    /// In the order in which a despawn would reach them. None stands for a type.
    pub(crate) members: Vec<Entity>,
    /// This and `seen` are empty between calls, and kept for their memory.
    stack: Vec<Entity>,
    seen: Set<Entity>,
}

impl Family {
    /// Replaces the members with `roots`, which must be alive, and their dependants, depth first.
    pub(crate) fn gather(&mut self, store: &Store, roots: &[Entity]) {
        self.walk(roots, |entity, stack| {
            if store.has_despawn_work(entity) {
                store.push_dependants(entity, |_, source| stack.push(source));
            }
        });
    }

    /// Like `gather`, but follows only `ChildOf`.
    pub(crate) fn gather_tree(&mut self, store: &Store, roots: &[Entity]) {
        let children = store.side_of::<ChildOf>(Side::In);
        self.walk(roots, |entity, stack| stack.extend(children.all(entity).rev()));
    }

    /// An entity that stands for a type is skipped, and its sources are not followed.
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
        // `clear` would take time in proportion to the set's capacity, which is that of the largest family so far.
        members.iter().skip(SCANNED).for_each(|member| _ = seen.remove(member));
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.members) + vec_bytes(&self.stack) + self.seen.allocation_size()
    }
}
