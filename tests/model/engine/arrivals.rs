//! Gives the model entities that come all at once: copies, those of another world, and those of a scene.

use super::calls::{Call, Reply};
use super::driver::{Shared, State};
use super::handles::remap;
use super::hooks::Moment;
use super::keys::Name;
use super::model::{Held, Rel, Row, RuntimeId};
use std::collections::BTreeMap;
use std::sync::Arc;
use transecs::{Entity, World};

/// What each old entity has become.
pub type Mapping = BTreeMap<Entity, Entity>;

/// New entities with all that they hold, in the order of their hooks. Their sources only say the order of those.
#[derive(Clone)]
pub struct Group(Arc<[(Entity, Row)]>);

impl std::fmt::Debug for Group {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().map(|it| it.0)).finish()
    }
}

impl Row {
    /// This row, for an entity that comes with those `inside`. `handle` maps marked handles, and `id` ids.
    pub fn mapped(
        mut self,
        inside: &Mapping,
        handle: impl Fn(Entity) -> Entity,
        id: impl Fn(RuntimeId) -> RuntimeId,
    ) -> Row {
        let number = |is_marked, number| if is_marked { remap(number, &handle) } else { number };
        self.values.iter_mut().for_each(|(kind, value)| *value = number(kind.is_marked(), *value));
        for rel in Rel::ALL {
            for (target, value) in &mut self.targets[rel as usize] {
                (*target, *value) = (*inside.get(target).unwrap_or(target), number(rel.is_marked(), *value));
            }
            self.sources[rel as usize].retain_mut(|source| inside.get(source).map(|&new| *source = new).is_some());
        }
        Row { ids: self.ids.into_iter().map(|(old, number)| (id(old), number)).collect(), ..self }
    }
}

impl Shared {
    /// Takes the model through `bring`, which should give the world these rows.
    pub fn arrive<R>(&self, world: &mut World, rows: Vec<(Entity, Row)>, bring: impl FnOnce(&mut World) -> R) -> R {
        // Now, so that they are found after a panic too.
        rows.iter().flat_map(|it| it.1.ids.keys()).for_each(|&id| self.lock().name_id(id));
        let refusals = self.lock().begin(Call::Arrive(Group(rows.into())));
        let answer = bring(world);
        self.lock().end(world, refusals, Ok(&Reply::Done));
        answer
    }
}

impl State {
    /// Gives the model the group that the innermost call brings, unless it has that already.
    pub fn commit_group(&mut self, world: &World) {
        if self.frame().committed {
            return;
        }
        let call = self.frame().call.clone();
        let rows = match &call {
            Call::Arrive(group) => group.0.clone(),
            _ => match self.copies(world, &call) {
                Some(rows) => rows.into(),
                None => return,
            },
        };
        rows.iter().filter(|it| Some(it.0) != call.reserved()).for_each(|it| self.admit(it.0));
        self.adopt_keys(world);
        rows.iter().for_each(|(entity, row)| self.fill(*entity, row));
        for (entity, row) in rows.iter() {
            for (sources, order) in self.model.row(*entity).sources.iter_mut().zip(&row.sources) {
                sources.sort_by_key(|source| order.iter().position(|it| it == source));
            }
        }
        (self.frame().committed, self.frame().spawned) = (true, rows.iter().map(|it| it.0).collect());
    }

    fn fill(&mut self, entity: Entity, row: &Row) {
        let mut held: Vec<_> = row.own(entity).collect();
        for rel in Rel::ALL {
            held.extend(row.targets[rel as usize].iter().map(|it| (Held::Link(entity, rel, it.0), it.1)));
        }
        self.model.clock += 1;
        held.iter().for_each(|&(held, number)| _ = self.model.put_too(held, number));
        let held: Vec<Held> = held.into_iter().map(|it| it.0).collect();
        let firings = [self.firings(Moment::Add, &held), self.firings(Moment::Set, &held)].concat();
        self.frame().expected.extend(firings);
        row.ids.keys().for_each(|&id| self.name_id(id));
        self.model.row(entity).ids = row.ids.clone();
    }

    /// Learns of the keys that a group has brought, or that a scene or a registry has defined.
    pub fn adopt_keys(&mut self, world: &World) {
        for name in Name::ALL {
            if let Some(key) = name.find(world).filter(|key| self.key(key.entity()).is_none()) {
                if !self.model.is_alive(key.entity()) {
                    self.admit(key.entity());
                }
                self.add_key(key);
            }
        }
    }

    /// After a panic: a group that was coming is all there, or none of it is.
    pub fn expect_whole_group(&self, world: &World) {
        let Some(frame) = self.frames.last().filter(|frame| !frame.committed) else { return };
        let (found, whole) = match (&frame.call, self.originals(&frame.call).len()) {
            (Call::Arrive(group), _) => (group.0.iter().filter(|it| world.contains(it.0)).count(), group.0.len()),
            (_, 0) => return,
            (call, count) => (self.newcomers(world).len(), count - call.reserved().iter().len()),
        };
        assert!(found == 0 || found == whole, "{found} of {whole} entities have come");
    }
}
