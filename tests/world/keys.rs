//! Components defined at run time.

use crate::ordinary::*;

#[test]
fn keys_of_one_value_type_are_separate_components() {
    let mut world = World::new();
    let (name, title) = (world.define::<String>("name"), world.define::<String>("title"));
    let [a, b] = [1, 2].map(|n| world.spawn(A(n)));
    world.set_key(a, name, "old".into()).unwrap();
    world.set_key(a, name, "a".into()).unwrap();
    world.set_key(a, title, "first".into()).unwrap();
    world.set_key(b, name, "b".into()).unwrap();
    world.insert(b, B(0)).unwrap();
    world.get_key_mut(b, name).unwrap().push('?');
    world.iter_key_mut(name).for_each(|(_, name)| name.push('!'));
    assert_eq!(sorted(world.iter_key(name).map(|(entity, name)| (entity, &name[..]))), [(a, "a!"), (b, "b?!")]);
    assert_eq!(world.get_key(a, title).unwrap(), "first");
    assert_fails(world.get_key(b, title), ErrorKind::MissingComponent, &[&b, &"title"]);
    world.check().unwrap();
}

#[test]
fn a_key_is_separate_from_the_component_of_its_value_type() {
    let mut world = World::new();
    let (key, entity) = (world.define::<A>("shadow"), world.spawn(A(1)));
    world.set_key(entity, key, A(2)).unwrap();
    assert_eq!((world.get::<A>(entity).unwrap(), world.get_key(entity, key).unwrap()), (&A(1), &A(2)));
}

#[test]
fn a_key_is_an_id() {
    let mut world = World::new();
    let (key, [holder, other]) = (world.define::<u8>("mana"), empties(&mut world));
    world.set_key(holder, key, 1).unwrap();
    assert!(world.has_id(holder, key) && world.has_id(holder, key.entity()) && !world.has_id(other, key));
    assert_eq!(list(Query::<Entity>::new().with_id(key).iter(&world)), [holder]);
    world.remove_id(holder, key).unwrap();
    assert_eq!((world.each(key).count(), world.iter_key(key).count()), (0, 0));
}

#[test]
fn a_key_is_found_again_by_name_and_type() {
    let mut world = World::new();
    let key = world.define::<u8>("mana");
    assert_eq!(world.define::<u8>("mana").entity(), key.entity());
    assert_eq!(world.key::<u8>("mana").unwrap().entity(), key.entity());
    assert!(world.key::<u16>("mana").err().unwrap().to_string().contains("mana"));
    assert!(world.key::<u8>("stamina").err().unwrap().to_string().contains("stamina"));
}

#[test]
fn a_keys_entity_is_an_ordinary_one() {
    let mut world = World::new();
    let key = world.define::<u8>("mana");
    assert_eq!(world.len(), 1);
    world.set_key(key.entity(), key, 1).unwrap();
    world.clear();
    assert!(!world.contains(key.entity()) && world.key::<u8>("mana").is_err());
    world.check().unwrap();
}

#[test]
fn despawning_a_keys_entity_drops_its_values_and_frees_its_name() {
    let mut world = World::new();
    let value = std::sync::Arc::new(());
    let key = world.define("shared");
    let holders = list(world.spawn_batch((0..70).map(A)));
    holders.iter().for_each(|&holder| world.set_key(holder, key, value.clone()).unwrap());
    let mut query = Query::<&A>::new().with_id(key);
    assert_eq!(query.iter(&world).count(), 70);

    world.despawn(key.entity()).unwrap();
    assert_eq!(std::sync::Arc::strong_count(&value), 1);
    let heir = world.define::<u8>("shared");
    assert_eq!((heir.entity().index(), world.iter_key(heir).count()), (key.entity().index(), 0));
    world.set_key(holders[0], heir, 1).unwrap();
    assert!(world.get_key(holders[0], key).is_err() && world.set_key(holders[0], key, value.clone()).is_err());
    assert_eq!((query.iter(&world).count(), world.iter_key(key).count(), world.iter::<&A>().count()), (0, 0, 70));
    world.check().unwrap();
}

#[test]
fn a_foreign_key_is_an_error_whatever_its_entity_is_here() {
    let foreign = World::new().define::<String>("name");
    let locals: [fn(&mut World, Entity); 3] = [
        |world, holder| {
            let key = world.define::<u8>("name");
            world.set_key(holder, key, 1).unwrap();
        },
        |world, holder| {
            let tag = world.spawn(());
            world.add_id(holder, tag).unwrap();
        },
        |world, _| _ = world.spawn(()),
    ];
    for local in locals {
        let mut world = World::new();
        let holder = world.component::<A>();
        local(&mut world, holder);
        assert!(world.contains(foreign.entity()));
        let entity = world.spawn(());
        for entity in [holder, entity] {
            assert_fails(world.get_key(entity, foreign), ErrorKind::InvalidId, &[]);
            assert_fails(world.get_key_mut(entity, foreign), ErrorKind::InvalidId, &[]);
            assert_fails(world.set_key(entity, foreign, String::new()), ErrorKind::InvalidId, &[]);
        }
        assert_eq!(world.iter_key(foreign).count() + world.iter_key_mut(foreign).count(), 0);
        world.check().unwrap();
    }
}

/// Asserts that no call reaches, through `stale`, the value that `holder` has of `own`.
#[track_caller]
fn assert_names_nothing(world: &mut World, stale: Key<u8>, (holder, own): (Entity, Key<u8>)) {
    assert!(stale.entity() == own.entity());
    assert_fails(world.get_key(holder, stale), ErrorKind::InvalidId, &[&holder]);
    assert_fails(world.get_key_mut(holder, stale), ErrorKind::InvalidId, &[&holder]);
    assert_fails(world.set_key(holder, stale, 0), ErrorKind::InvalidId, &[&holder]);
    assert_fails(world.add_id(holder, stale), ErrorKind::InvalidId, &[&holder]);
    assert_fails(world.remove_id(holder, stale), ErrorKind::InvalidId, &[&holder]);
    assert_fails(world.run(|commands: &mut Commands| commands.remove_id(holder, stale)), ErrorKind::InvalidId, &[]);
    assert_eq!(world.iter_key(stale).count() + world.iter_key_mut(stale).count() + world.each(stale).count(), 0);
    assert!(!world.has_id(holder, stale));
    assert_eq!(Query::<Entity>::new().with_id(stale).iter(world).count(), 0);
    assert_eq!(Query::<Entity>::new().without_id(stale).iter(world).count(), world.len());
    assert_eq!(world.get_key(holder, own).unwrap(), &100);
}

fn with_value(world: &mut World, name: &str) -> (Entity, Key<u8>) {
    let (key, holder) = (world.define(name), world.spawn(()));
    world.set_key(holder, key, 100).unwrap();
    (holder, key)
}

#[test]
fn a_key_from_before_a_restore_does_not_name_the_component_that_took_its_entity() {
    let mut world = World::new();
    let snapshot = world.snapshot().unwrap();
    let mana = world.define("mana");
    world.restore(&snapshot).unwrap();
    let health = with_value(&mut world, "health");
    assert_ne!(mana, health.1);
    assert_names_nothing(&mut world, mana, health);
}

#[test]
fn a_key_works_again_once_a_restored_world_has_defined_it_again() {
    let mut world = World::new();
    let snapshot = world.snapshot().unwrap();
    let mana = world.define("mana");
    world.restore(&snapshot).unwrap();
    let (holder, again) = with_value(&mut world, "mana");
    assert_eq!((world.get_key(holder, mana).unwrap(), mana), (&100, again));
    assert_eq!(Id::from(mana), Id::from(mana.entity()));
}

#[test]
fn a_foreign_key_is_not_the_id_of_a_component_here() {
    let mut world = World::new();
    let own = with_value(&mut world, "mana");
    assert_names_nothing(&mut world, World::new().define("mana"), own);
}

#[test]
#[cfg(feature = "serde")]
fn after_a_load_a_key_names_its_own_component_or_none() {
    let (registry, mut saved) = (Registry::new().keyed::<u8>("health").keyed::<u8>("mana"), World::new());
    let (holder, health) = with_value(&mut saved, "health");
    saved.define::<u8>("mana");
    let json = serde_json::to_string(&saved.save(&registry)).unwrap();

    let mut world = World::new();
    let mana = world.define("mana");
    world.load(&registry, &mut serde_json::Deserializer::from_str(&json)).unwrap();
    assert_names_nothing(&mut world, mana, (holder, health));
    assert_names_nothing(&mut world, World::new().define("mana"), (holder, health));
}
