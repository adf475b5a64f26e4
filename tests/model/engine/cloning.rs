//! What `clone_entity` and `clone_tree` should do. The world says which handle each copy has, and the model the rest.

use super::calls::Call;
use super::driver::State;
use super::hooks::Moment;
use super::model::{Held, Rel, RuntimeId};
use std::collections::BTreeMap;
use transecs::{Entity, World};

impl State {
    /// The entities that the call copies, each before its children.
    fn originals(&self, call: &Call) -> Vec<Entity> {
        match *call {
            Call::CloneEntity(entity) if self.model.is_alive(entity) => vec![entity],
            Call::CloneTree(root) => self.model.tree(root),
            _ => Vec::new(),
        }
    }

    /// The entities that the call's originals link to.
    pub fn targets_of_copies(&self, call: &Call) -> Vec<Entity> {
        let mut targets = Vec::new();
        for row in self.originals(call).iter().map(|original| &self.model.rows[original]) {
            targets.extend(row.targets.iter().flatten().map(|link| link.0));
            targets.extend(row.ids.keys().filter(|id| matches!(id, RuntimeId::Pair(..))).flat_map(|id| id.entities()));
        }
        targets
    }

    /// Gives the model the copies that the innermost call makes, unless it has them already.
    pub fn commit_copies(&mut self, world: &World) {
        let call = self.frame().call.clone();
        if !matches!(call, Call::CloneEntity(_) | Call::CloneTree(_)) || self.frame().committed {
            return;
        }
        let (originals, new) = (self.originals(&call), self.newcomers(world));
        let root = new.iter().find(|&&it| world.parent(it).is_none_or(|parent| !new.contains(&parent)));
        let root = *root.expect("there is no copy");
        let copies: Vec<Entity> = std::iter::once(root).chain(world.descendants(root)).collect();
        assert_eq!([new.len(), copies.len()], [originals.len(); 2], "how many copies there are");
        copies.iter().for_each(|&copy| self.admit(copy));

        let pairs = || originals.iter().copied().zip(copies.iter().copied());
        let inside: BTreeMap<Entity, Entity> = pairs().filter(|_| matches!(call, Call::CloneTree(_))).collect();
        for (original, copy) in pairs() {
            self.copy_row(world, original, copy, |target| *inside.get(&target).unwrap_or(&target));
        }
        for (&original, &copy) in &inside {
            let in_order = |sources: &Vec<Entity>| sources.iter().filter_map(|it| inside.get(it)).copied().collect();
            self.model.row(copy).sources = self.model.rows[&original].sources.each_ref().map(in_order);
        }
        (self.frame().committed, self.frame().spawned) = (true, copies);
    }

    fn copy_row(&mut self, world: &World, original: Entity, copy: Entity, redirect: impl Fn(Entity) -> Entity) {
        let row = self.model.rows[&original].clone();
        let mut held: Vec<_> = row.values.iter().map(|(&kind, &number)| (Held::Value(copy, kind), number)).collect();
        for rel in Rel::ALL {
            held.extend(row.targets[rel as usize].iter().map(|it| (Held::Link(copy, rel, redirect(it.0)), it.1)));
        }
        self.model.clock += 1;
        held.iter().for_each(|&(held, number)| _ = self.model.put_too(held, number));
        let held: Vec<Held> = held.into_iter().map(|it| it.0).collect();
        let firings = [self.firings(Moment::Add, &held), self.firings(Moment::Set, &held)].concat();
        self.frame().expected.extend(firings);

        for (id, number) in row.ids {
            // No hook says when an outer call has taken an id away.
            if self.frames.len() == 1 || world.has_id(original, id) {
                let id =
                    if let RuntimeId::Pair(relation, to) = id { RuntimeId::Pair(relation, redirect(to)) } else { id };
                self.name_id(id);
                self.model.row(copy).ids.insert(id, number);
            }
        }
    }
}
