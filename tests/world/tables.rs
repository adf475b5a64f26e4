//! When tables are made and freed, and worlds that have many.

use crate::ordinary::*;

fn tables(world: &World) -> usize {
    world.stats().tables()
}

#[test]
fn entities_with_the_same_components_share_a_table() {
    let mut world = World::new();
    assert_eq!((world.stats().entities(), tables(&world)), (0, 1));
    world.spawn((A(0), B(0)));
    world.spawn((B(0), (A(0),)));
    assert_eq!((world.stats().entities(), tables(&world)), (2, 2));
}

#[test]
fn reads_no_ops_and_failed_calls_make_no_table() {
    let mut world = World::new();
    let ([other], gone, entity) = (empties(&mut world), dead(&mut world), world.spawn(A(0)));
    let (before, needs_data) = (tables(&world), world.component::<B>());
    assert_eq!(Query::<(&B, &mut C)>::new().iter_mut(&mut world).count(), 0);
    world.remove::<(B, Sometimes)>(entity).unwrap();
    world.remove_id(entity, other).unwrap();
    world.unrelate::<Likes>(entity, other).unwrap();
    world.take::<C>(entity).unwrap_err();
    world.insert(gone, (B(0), C(0))).unwrap_err();
    world.add_id(entity, needs_data).unwrap_err();
    world.add_id(entity, gone).unwrap_err();
    world.relate(entity, ChildOf, entity).unwrap_err();
    world.relate(entity, Likes(0), gone).unwrap_err();
    assert_eq!(tables(&world), before);
}

#[test]
fn toggling_a_maybe_component_moves_nothing() {
    let mut world = World::new();
    let entities = list(world.spawn_batch((0..70).map(|n| (A(n), Sometimes(n)))));
    let before = (tables(&world), list(world.iter::<&A>().map(std::ptr::from_ref)));
    entities.iter().step_by(2).for_each(|&entity| world.remove::<Sometimes>(entity).unwrap());
    entities.iter().step_by(4).for_each(|&entity| world.insert(entity, Sometimes(0)).unwrap());
    assert_eq!((tables(&world), list(world.iter::<&A>().map(std::ptr::from_ref))), before);
}

#[test]
fn a_table_is_identified_by_its_ordinary_components() {
    let mut world = World::new();
    let never_had = world.spawn(A(0));
    let [absent, present] = [1, 2].map(|n| world.spawn((A(n), B(n), Sometimes(n))));
    world.remove::<Sometimes>(absent).unwrap();
    world.remove::<B>(absent).unwrap();
    world.remove::<B>(present).unwrap();
    let mut query = Query::<Entity>::new();
    assert_eq!(list(query.view(&world).chunks()), [&[never_had, absent, present]]);
    assert_eq!(list(world.iter::<(Entity, &Sometimes)>()), [(present, &Sometimes(2))]);
    world.check().unwrap();
}

#[test]
fn links_make_no_table() {
    let mut world = World::new();
    for n in 0..scaled(500) {
        let [parent, child] = [n, n].map(|n| world.spawn(A(n)));
        world.relate(child, ChildOf, parent).unwrap();
    }
    assert_eq!(tables(&world), 2);
}

#[test]
fn a_component_that_lives_in_few_of_many_tables_is_found() {
    let mut world = World::new();
    let tags: [_; 11] = empties(&mut world);
    let count = scaled(1200);
    let mut rare = Query::<(&A, &B, Option<&Sometimes>)>::new();
    let mut entities = Vec::new();
    for n in 0..count {
        let entity = world.spawn(A(n));
        tag_by_bits(&mut world, entity, &tags, n);
        if n % 199 == 0 {
            world.insert(entity, (B(n), Sometimes(n))).unwrap();
            assert_eq!(rare.get(&world, entity).unwrap(), (&A(n), &B(n), Some(&Sometimes(n))));
        }
        entities.push((n, entity));
    }
    assert!(tables(&world) > count as usize);

    for round in 0..4 {
        let has_b = |n: u32| n.is_multiple_of(199) || (round >= 2 && n.is_multiple_of(3));
        for &(n, entity) in &entities {
            assert_eq!(world.get::<A>(entity).unwrap(), &A(n));
            assert_eq!(world.get::<B>(entity).ok(), has_b(n).then_some(&B(n)));
            assert_eq!(rare.get(&world, entity).is_ok(), has_b(n));
        }
        let expected = entities.iter().map(|&(n, _)| n).filter(|&n| has_b(n));
        assert_eq!(sorted(rare.iter(&world).map(|(_, b, _)| b.0)), list(expected));
        world.check().unwrap();
        if round == 1 {
            // From sparse to dense.
            entities.iter().filter(|(n, _)| n % 3 == 0).for_each(|&(n, entity)| world.insert(entity, B(n)).unwrap());
        } else {
            entities
                .extract_if(.., |(n, _)| *n % 7 == round + 1)
                .for_each(|(_, entity)| world.despawn(entity).unwrap());
            world.compact();
        }
    }
}

#[test]
fn compacting_gives_back_what_emptied_tables_took() {
    let mut world = World::new();
    let tags: [_; 14] = empties(&mut world);
    let kept = world.spawn((A(7), Health(7), Sometimes(7)));
    let mut query = Query::<&A>::new();
    let mut churn = |world: &mut World, numbers: &mut dyn Iterator<Item = u32>| {
        for n in numbers {
            let entity = world.spawn((A(n), Health(n), Sometimes(n)));
            tag_by_bits(world, entity, &tags, n);
            world.despawn(entity).unwrap();
        }
        assert_eq!(list(query.iter(world)), [&A(7)]);
        let grown = tables(world);
        world.compact();
        assert_eq!(list(query.iter(world)), [&A(7)]);
        (grown, world.stats())
    };
    // Each tag is used once first, since a tag's own record lasts as long as the tag.
    let (_, before) = churn(&mut world, &mut (0..14).map(|bit| 1 << bit));
    let ((grown, after), used) = heap(|| churn(&mut world, &mut (0..scaled(10_000))));
    assert!(grown > 10 * after.tables(), "{grown}");
    assert_eq!((after.tables(), after.columns(), after.edges()), (before.tables(), before.columns(), before.edges()));
    assert!(after.bytes() <= before.bytes() + 1024, "{} bytes became {}", before.bytes(), after.bytes());
    assert!(used.bytes <= 1024, "the world and the query kept {} bytes", used.bytes);
    assert_eq!(world.get::<A>(kept).unwrap(), &A(7));
    world.check().unwrap();
}

#[test]
fn compacting_keeps_the_order_and_the_world_goes_on() {
    for &size in SIZES {
        let mut world = World::new();
        let tags: [_; 3] = empties(&mut world);
        let mut query = Query::<(Entity, &A)>::new();
        let entities = list((0..size).map(|n| world.spawn((A(n), Health(n), Sometimes(n)))));
        (0..).zip(&entities).for_each(|(n, &entity)| tag_by_bits(&mut world, entity, &tags, n | 1));
        let before = list(query.iter(&world).map(|(entity, a)| (entity, a.0)));
        world.compact();
        world.compact();
        assert_eq!(list(query.iter(&world).map(|(entity, a)| (entity, a.0))), before);

        // Every column is full now, and every edge is gone.
        for n in size..2 * size {
            let entity = world.spawn((A(n), Health(n), Sometimes(n)));
            tag_by_bits(&mut world, entity, &tags, n);
        }
        entities.iter().for_each(|&entity| world.remove_id(entity, tags[0]).unwrap());
        assert_eq!(sorted(query.iter(&world).map(|(_, a)| a.0)), list(0..2 * size));
        assert!(world.iter::<(&A, &Health, &Sometimes)>().all(|(a, health, some)| a.0 == health.0 && a.0 == some.0));
        world.check().unwrap();
    }
}

#[test]
fn stats_account_for_the_memory_that_the_world_holds() {
    let (world, used) = heap(|| {
        let mut world = World::new();
        let tags: [_; 8] = empties(&mut world);
        for n in 0..scaled(5000) {
            let entity = world.spawn((A(n), Health(n), Sometimes(n)));
            tag_by_bits(&mut world, entity, &tags, n);
            world.relate(entity, Likes(n), tags[n as usize % 8]).unwrap();
        }
        world
    });
    let (told, real) = (world.stats().bytes(), used.bytes as usize);
    assert!(told.abs_diff(real) <= real / 10 + 4096, "stats say {told} bytes, the allocator {real}");
    assert_eq!(world.stats().links(), scaled(5000) as usize);
}

#[test]
fn stats_count_every_byte_that_each_part_of_the_store_gains() {
    type Spawn = fn(&mut World, &[Entity], u32) -> Entity;
    let parts: [(&str, Spawn); 6] = [
        ("presence bits", |world, _, n| world.spawn(Sometimes(n))),
        ("ticks", |world, _, n| world.spawn(Health(n))),
        ("an index", |world, _, n| world.spawn(Slot(n / 3))),
        ("a pool", |world, _, n| world.spawn(crate::maybe::Holder([n; 64]))),
        ("links", |world, tags, n| world.spawn_linked((), Likes(n), tags[n as usize % tags.len()]).unwrap()),
        ("tables and edges", |world, tags, n| {
            let entity = world.spawn((A(n), Sometimes(n)));
            tag_by_bits(world, entity, tags, n);
            world.insert(entity, B(n)).unwrap();
            entity
        }),
    ];
    for (part, spawn) in parts {
        let mut world = World::new();
        let tags: [_; 10] = empties(&mut world);
        // The first entity registers the types, and has every tag.
        spawn(&mut world, &tags, u32::MAX);
        let before = world.stats().bytes();
        let ((), grown) = heap(|| (0..scaled(5000)).for_each(|n| _ = spawn(&mut world, &tags, n)));
        assert_eq!(world.stats().bytes() - before, grown.bytes as usize, "{part}");
    }
}

#[test]
#[cfg_attr(transecs_no_slab, ignore = "only a slab lays columns end to end")]
fn compacted_small_tables_are_walked_as_one_run() {
    let mut world = World::new();
    let tags: [_; 3] = empties(&mut world);
    for n in 0..24 {
        let entity = world.spawn((A(n), B(n)));
        tag_by_bits(&mut world, entity, &tags, n / 3);
    }
    let mut query = Query::<(Entity, &A, &B)>::new();
    let mut runs = |world: &World| list(query.view(world).chunks().map(|(entities, ..)| entities.len()));
    assert_eq!(runs(&world), [3; 8]);
    world.compact();
    assert_eq!(runs(&world), [24]);
}

#[test]
fn compacting_gives_back_the_records_of_tags_that_nothing_has() {
    let mut world = World::new();
    let tags = list(world.spawn_batch((0..scaled(500)).map(|_| ())));
    let holder = world.spawn(A(0));
    world.compact();
    let ((), used) = heap(|| {
        for &tag in &tags {
            world.add_id(holder, tag).unwrap();
            world.remove_id(holder, tag).unwrap();
        }
        world.compact();
    });
    assert!(used.bytes <= 1024, "the world kept {} bytes", used.bytes);
    world.check().unwrap();
}

#[test]
fn a_large_table_grows_by_doubling() {
    let mut world = World::new();
    let mut spawn = |count| (0..count).for_each(|n| _ = world.spawn(A(n)));
    spawn(200);
    let ((), used) = heap(|| spawn(scaled(3000)));
    // Four doublings of each of a few arrays.
    assert!(used.allocations <= 32, "{} allocations", used.allocations);
}

#[test]
fn stats_count_a_maybe_column_only_while_it_holds_a_value() {
    let mut world = World::new();
    let entity = world.spawn((A(1), B(2)));
    world.spawn(A(3));
    assert_eq!(world.stats().columns(), 3);
    world.insert(entity, Sometimes(4)).unwrap();
    assert_eq!(world.stats().columns(), 4);
    world.remove::<Sometimes>(entity).unwrap();
    assert_eq!(world.stats().columns(), 3);
}
