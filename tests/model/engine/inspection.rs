//! Asks about one entity as an editor does, which knows no types: by ids and by names.

use super::compare::sorted;
use super::driver::State;
use super::model::{Held, Kind, Rel, Row, RuntimeId};
use transecs::{Entity, World};

impl State {
    pub fn inspect(&self, world: &World, entity: Entity) {
        assert_eq!(world.ids(entity).is_ok(), self.model.is_alive(entity), "whether {entity} has ids");
        let Some(row) = self.model.rows.get(&entity) else { return };
        let (mut held, mut pairs) = (Vec::new(), Vec::new());
        for id in world.ids(entity).unwrap() {
            assert!(world.has_id(entity, id), "{entity} lacks {id:?}");
            let first = id.entity().unwrap_or_else(|| id.as_pair().unwrap().0);
            let name = world.name_of(first);
            let kind = Kind::ALL.into_iter().find(|&it| name.as_deref() == Some(self.types.kind(it).name));
            let rel = Rel::ALL.into_iter().find(|&it| name.as_deref() == Some(self.types.rel(it).name));
            match (id.as_pair(), kind, rel) {
                (None, Some(kind), _) => held.push(Held::Value(entity, kind)),
                (None, None, _) => {
                    assert_eq!(name.as_deref(), self.key(first).map(|key| key.name.text()), "the name of {id:?}");
                    held.push(Held::Id(entity, first));
                }
                (Some((_, target)), _, Some(rel)) => {
                    let targets = row.targets[rel as usize].iter().map(|link| link.0);
                    let sources = self.model.rows[&target].sources[rel as usize].iter().copied();
                    assert!(world.targets_id(entity, first).eq(targets), "{rel:?} from {entity}");
                    assert!(world.sources_id(target, first).eq(sources), "{rel:?} to {target}");
                    held.push(Held::Link(entity, rel, target));
                }
                (Some((_, target)), _, None) => pairs.push(self.inspect_pair(world, entity, first, target)),
            }
        }
        let expected = self.model.held_by(entity).into_iter().filter(|held| held.ends()[0] == entity);
        assert_eq!(sorted(held), sorted(expected), "the ids of {entity}");
        assert_eq!(sorted(pairs), sorted(row.ids.keys().copied().filter(|id| id.tag().is_none())), "of {entity}");
        #[cfg(feature = "serde")]
        self.inspect_names(world, entity, row);
    }

    fn inspect_pair(&self, world: &World, source: Entity, relation: Entity, target: Entity) -> RuntimeId {
        let (rows, pair) = (&self.model.rows, RuntimeId::Pair(relation, target));
        let has = |row: &Row, id| row.ids.contains_key(&id);
        let targets = rows.keys().copied().filter(|&it| has(&rows[&source], RuntimeId::Pair(relation, it)));
        assert_eq!(sorted(world.targets_id(source, relation)), sorted(targets), "{relation} from {source}");
        let sources = rows.iter().filter(|it| has(it.1, pair)).map(|it| *it.0);
        assert_eq!(sorted(world.sources_id(target, relation)), sorted(sources), "{relation} to {target}");
        pair
    }

    #[cfg(feature = "serde")]
    fn inspect_names(&self, world: &World, entity: Entity, row: &Row) {
        let named = |(held, number)| match held {
            Held::Value(_, kind) => Some((super::saves::name_of(kind)?, number)),
            _ => {
                self.key(held.ends()[1]).filter(|key| !key.name.is_bytes()).map(|key| (key.name.text().into(), number))
            }
        };
        let registry = &self.types.registry;
        let found = |name: &str| {
            // Each value is its number, a list that begins with that, or null.
            let value = serde_json::to_value(registry.get(world, entity, name).unwrap()).unwrap();
            (name.to_owned(), value.get(0).unwrap_or(&value).as_u64().unwrap_or(0) as u32)
        };
        let names = registry.names_of(world, entity).unwrap().into_iter();
        assert_eq!(Vec::from_iter(names.map(found)), sorted(row.own(entity).filter_map(named)), "{entity} by names");
    }
}
