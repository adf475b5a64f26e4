//! Reads a whole world, once by queries and once by lookups. Both must find what the model holds.

use super::driver::State;
use super::keys::{AnyKey, Name};
use super::model::{Kind, Rel, Row, RuntimeId, Stock};
use super::types::CLASSES;
use super::values::unfused;
use std::collections::BTreeMap;
use transecs::{Disabled, Entity, ErrorKind, Has, World};

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

/// Every entity, as iteration gives them.
pub fn order(world: &World) -> Vec<Entity> {
    world.iter::<(Entity, Has<Disabled>)>().map(|item| item.0).collect()
}

impl State {
    /// What the world holds, by iteration.
    pub fn observe(&self, world: &World) -> BTreeMap<Entity, Row> {
        fn row(rows: &mut BTreeMap<Entity, Row>, entity: Entity) -> &mut Row {
            rows.get_mut(&entity).unwrap_or_else(|| panic!("{entity} holds something, but is not among the entities"))
        }
        let mut rows = BTreeMap::new();
        for entity in order(world) {
            assert!(rows.insert(entity, Row::default()).is_none(), "{entity} came twice");
        }
        for kind in Kind::ALL {
            for (entity, number) in (self.types.kind(kind).all)(world) {
                assert!(row(&mut rows, entity).values.insert(kind, number).is_none(), "{entity} came twice");
            }
        }
        for rel in Rel::ALL {
            for (source, targets) in (self.types.rel(rel).all_targets)(world) {
                assert!(!targets.is_empty(), "{source} matched with no target");
                row(&mut rows, source).targets[rel as usize].extend(targets);
            }
            for (target, sources) in (self.types.rel(rel).all_sources)(world) {
                assert!(!sources.is_empty(), "{target} matched with no source");
                row(&mut rows, target).sources[rel as usize].extend(sources);
            }
        }
        for &id in self.named_ids.iter().filter(|id| !matches!(id, RuntimeId::AnyTarget(_))) {
            let key = id.tag().and_then(|tag| self.key(tag));
            for entity in world.each(id) {
                let number = key.map_or(0, |key| key.get(world, entity).unwrap());
                assert!(row(&mut rows, entity).ids.insert(id, number).is_none(), "{entity} came twice");
            }
        }
        rows
    }

    pub fn observe_resources(&self, world: &World) -> BTreeMap<Stock, u32> {
        Stock::ALL.into_iter().filter_map(|stock| Some((stock, (self.types.stock(stock).get)(world)?))).collect()
    }

    /// The world's entities that the model does not have yet.
    pub fn newcomers(&self, world: &World) -> Vec<Entity> {
        order(world).into_iter().filter(|&entity| !self.model.is_alive(entity)).collect()
    }

    pub fn compare(&mut self, world: &World) {
        assert_eq!(self.observe_resources(world), self.model.resources, "the resources");
        let (found, rows) = (self.observe(world), &self.model.rows);
        assert_eq!(sorted(found.keys()), sorted(rows.keys()), "the living entities");
        assert_eq!((world.len(), world.stats().entities()), (rows.len(), rows.len()));
        for (entity, row) in rows {
            assert_eq!(&found[entity], row, "what {entity} holds");
        }
        self.compare_slots();
        self.compare_indexes(world);

        // Lookups cost more than iteration, so each time takes a different few. The first five change most.
        let turn = self.model.clock as usize;
        let sample = rows.keys().take(5).chain(self.issued.iter().skip(turn % 16).step_by(16));
        sample.for_each(|&entity| self.compare_lookups(world, entity));
        let inspected = rows.keys().nth(turn % 5).into_iter().chain(self.issued.iter().rev().nth(turn % 7));
        inspected.for_each(|&entity| self.inspect(world, entity));

        for (id, queries) in &mut self.id_queries {
            let having = rows.iter().filter(|it| it.1.has_id(*id)).map(|it| *it.0);
            assert_eq!(sorted(world.each(*id)), sorted(having), "who has {id:?}");
            for (query, wanted) in queries.iter_mut().zip([true, false]) {
                let expected = rows.iter().filter(|it| !it.1.has(Kind::Disabled) && it.1.has_id(*id) == wanted);
                assert_eq!(sorted(query.iter(world)), sorted(expected.map(|it| *it.0)), "{id:?} being {wanted}");
            }
        }
        for name in Name::ALL {
            assert_eq!(name.find(world).map(AnyKey::entity), self.living_key(name));
        }
        for &key in &self.all_keys {
            if !self.keys.contains(&key) {
                assert_eq!(key.all(world).len() + world.each(key.id()).count(), 0, "the old key {key:?} finds values");
                continue;
            }
            let id = RuntimeId::Tag(key.entity());
            let expected = rows.iter().filter_map(|(&entity, row)| Some((entity, *row.ids.get(&id)?)));
            assert_eq!(sorted(key.all(world)), sorted(expected), "key {key:?}");
        }
    }

    /// `find` must agree with the world's own values, even where the model is behind those, as it is inside a hook.
    pub fn compare_indexes(&self, world: &World) {
        for kind in Kind::ALL {
            let Some(find) = self.types.kind(kind).find else { continue };
            let mut holders = (self.types.kind(kind).all)(world);
            holders.sort_by_key(|it| it.0.index());
            for class in 0..CLASSES {
                let expected = Vec::from_iter(holders.iter().filter(|it| it.1 % CLASSES == class).map(|it| it.0));
                assert_eq!(unfused(|| find(world, class)), expected, "who has the {kind:?} {class}");
            }
        }
    }

    pub fn compare_lookups(&self, world: &World, entity: Entity) {
        let (alive, nothing) = (self.model.is_alive(entity), Row::default());
        let row = self.model.rows.get(&entity).unwrap_or(&nothing);
        assert_eq!(world.contains(entity), alive, "whether {entity} lives");
        let miss = if alive { ErrorKind::MissingComponent } else { ErrorKind::DeadEntity };
        for kind in Kind::ALL {
            let found = (self.types.kind(kind).get)(world, entity).map_err(|error| error.kind());
            assert_eq!(found, row.values.get(&kind).copied().ok_or(miss), "{kind:?} of {entity}");
        }
        for rel in Rel::ALL {
            let calls = self.types.rel(rel);
            let link = |target| (target, (calls.link)(world, entity, target).unwrap());
            let targets: Vec<_> = (calls.targets)(world, entity).into_iter().map(link).collect();
            assert_eq!(targets, row.targets[rel as usize], "{rel:?} from {entity}");
            assert_eq!((calls.sources)(world, entity), row.sources[rel as usize], "{rel:?} to {entity}");
        }
        for &id in row.ids.keys().chain(self.id_queries.iter().map(|it| &it.0)) {
            assert_eq!(world.has_id(entity, id), row.has_id(id), "{id:?} of {entity}");
        }
    }
}
