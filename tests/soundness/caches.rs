//! A query keeps ids that it uses unchecked, so it must notice whatever changes their meaning.

use transecs::prelude::*;

#[derive(Component, Clone)]
struct Name(String);

#[derive(Component, Clone)]
struct Wide([u64; 9]);

fn name(text: &str) -> Name {
    Name(text.into())
}

fn names(query: &mut Query<&'static Name>, world: &World) -> String {
    query.iter(world).map(|name| &*name.0).collect()
}

/// An entity for each letter, in a table of its own, with the tag that keeps it there.
fn scatter(world: &mut World, letters: &str) -> Vec<(Entity, Entity)> {
    let place = |letter: char| {
        let (entity, tag) = (world.spawn(Name(letter.into())), world.spawn(()));
        world.add_id(entity, tag).unwrap();
        (entity, tag)
    };
    letters.chars().map(place).collect()
}

#[test]
fn a_query_follows_worlds_that_number_the_same_tables_differently() {
    let (mut first, mut second) = (World::new(), World::new());
    let entity = first.spawn(name("first"));
    first.spawn(Wide([1; 9]));
    second.spawn(Wide([2; 9]));
    second.spawn(name("second"));

    let mut query = Query::new();
    assert_eq!(names(&mut query, &first), "first");
    core::mem::swap(&mut first, &mut second);
    assert_eq!(names(&mut query, &first), "second");
    assert!(query.get(&first, entity).is_err());
    assert_eq!(first.get::<Wide>(entity).unwrap().0, [2; 9]);
    assert_eq!(query.get(&second, entity).unwrap().0, "first");
}

#[test]
fn a_merged_run_ends_when_one_of_its_tables_changes() {
    let (mut world, mut query) = (World::new(), Query::new());
    let placed = scatter(&mut world, "abcde");
    world.compact();
    let saved = world.snapshot().unwrap();
    assert_eq!(names(&mut query, &world), "abcde");

    world.despawn(placed[1].0).unwrap();
    assert_eq!(names(&mut query, &world), "acde");
    world.clone_entity(placed[3].0).unwrap();
    assert_eq!(names(&mut query, &world), "acdde");
    world.restore(&saved).unwrap();
    assert_eq!(names(&mut query, &world), "abcde");
    world.check().unwrap();
}

#[test]
fn a_restore_that_empties_a_packed_table_ends_its_merged_run() {
    let (mut world, mut query) = (World::new(), Query::new());
    let placed = scatter(&mut world, "abc");
    let twin = world.clone_entity(placed[1].0).unwrap();
    world.compact();
    world.despawn(twin).unwrap();
    let saved = world.snapshot().unwrap();
    world.clone_entity(placed[1].0).unwrap();
    world.compact();
    assert_eq!(names(&mut query, &world), "abbc");

    world.restore(&saved).unwrap();
    assert_eq!(names(&mut query, &world), "abc");
    world.check().unwrap();
}

#[test]
fn a_dead_tags_record_can_serve_another_type() {
    let mut world = World::new();
    let [(entity, tag)] = scatter(&mut world, "a")[..] else { panic!("there is one letter") };
    let mut tagged = Query::<&Name>::new().with_id(tag);
    let mut wide = Query::<(&Name, Option<&Wide>)>::new().without_id(tag);
    assert_eq!((tagged.iter(&world).count(), wide.iter(&world).count()), (1, 0));

    world.despawn(tag).unwrap();
    world.insert(entity, Wide([3; 9])).unwrap();
    assert_eq!(tagged.iter(&world).count(), 0);
    assert_eq!(wide.single(&world).unwrap().1.unwrap().0, [3; 9]);
    world.check().unwrap();
}

#[test]
fn a_key_whose_entity_is_issued_again_reads_no_value_of_another_type() {
    let mut world = World::new();
    let holder = world.spawn(());
    let saved = world.snapshot().unwrap();
    let old = world.define::<String>("note");
    world.set_key(holder, old, "text".into()).unwrap();
    let noted = world.snapshot().unwrap();

    world.restore(&saved).unwrap();
    let new = world.define::<[usize; 3]>("note");
    world.set_key(holder, new, [1; 3]).unwrap();
    assert_eq!(old.entity(), new.entity());
    assert!(world.get_key(holder, old).is_err() && world.iter_key(old).next().is_none());

    world.restore(&noted).unwrap();
    assert!(world.get_key(holder, new).is_err());
    assert_eq!(world.get_key(holder, old).unwrap(), "text");
}

#[test]
fn no_forged_handle_reaches_a_row() {
    let mut world = World::new();
    let [dead, alive] = ["dead", "alive"].map(|text| world.spawn(name(text)));
    world.despawn(dead).unwrap();
    let mut query = Query::<&Name>::new();
    for index in [0, 1, 2, (1 << 31) - 1, 1 << 31, (1 << 31) + 1, (1 << 31) + 2, u32::MAX] {
        for generation in [0, 1, 2, 3, u32::MAX - 1, u32::MAX] {
            let Some(forged) = Entity::from_bits(u64::from(generation) << 32 | u64::from(index)) else { continue };
            assert_eq!(world.get::<Name>(forged).is_ok(), forged == alive);
            assert_eq!(query.get(&world, forged).is_ok(), forged == alive);
            assert!(forged == alive || world.despawn(forged).is_err());
        }
    }
    world.check().unwrap();
}

/// Few moves between lookups and more than the log holds, tables past the flat index, and compaction.
#[test]
fn a_lookup_follows_columns_that_move() {
    #[derive(Component)]
    struct Value(usize);
    #[derive(Component)]
    struct Rare;

    let mut world = World::new();
    let tags: Vec<_> = (0..if cfg!(miri) { 70 } else { 700 }).map(|_| world.spawn(())).collect();
    let (mut all, mut rare) = (Query::<&Value>::new(), Query::<(Option<&Value>, &Rare)>::new());
    let mut entities = Vec::new();
    for (round, count) in [1, 3, 40, 700, 5, 3000, 2, 9, 3000, 1, 60].into_iter().enumerate() {
        for nth in entities.len()..entities.len() + if cfg!(miri) { count / 10 } else { count } {
            let entity = world.spawn(Value(nth));
            world.add_id(entity, tags[nth % tags.len()]).unwrap();
            if nth % 350 == 349 {
                world.insert(entity, Rare).unwrap();
            }
            entities.push(entity);
        }
        if round == 8 {
            world.compact();
        }
        let (all, rare) = (all.view(&world), rare.view(&world));
        for (nth, &entity) in entities.iter().enumerate() {
            assert!(core::ptr::eq(all.get(entity).unwrap(), world.get::<Value>(entity).unwrap()));
            assert_eq!(all.get(entity).unwrap().0, nth);
            assert_eq!(rare.get(entity).ok().map(|(value, _)| value.unwrap().0), (nth % 350 == 349).then_some(nth));
            assert_eq!(rare.contains(entity), nth % 350 == 349);
        }
    }
}
