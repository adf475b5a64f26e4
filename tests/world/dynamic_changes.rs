//! Ticks and checkpoints, as dynamic queries and the keys' own calls read and write them.

use super::*;
use std::alloc::Layout;

#[test]
fn added_and_changed_match_what_the_typed_filters_do() {
    for &size in SIZES {
        let mut world = World::new();
        let health = world.component::<Health>();
        let mut dynamic = [DynamicQuery::new().added(health), DynamicQuery::new().changed(health)];
        let mut typed = (Query::<Entity, Added<Health>>::new(), Query::<Entity, Changed<Health>>::new());
        let mut compare = |world: &mut World| {
            let expected = [list(typed.0.iter(world)), list(typed.1.iter(world))];
            assert_eq!(dynamic.each_mut().map(|query| visited(query, world)), expected);
            expected.map(|entities| entities.len() as u32)
        };
        let entities = list(world.spawn_batch((0..size).map(Health)));
        assert_eq!([compare(&mut world), compare(&mut world)], [[size; 2], [0; 2]]);
        entities.iter().step_by(3).for_each(|&e| world.get_mut::<Health>(e).unwrap().0 += 1);
        world.spawn(Health(0));
        assert_eq!(compare(&mut world), [1, 1 + size.div_ceil(3)]);
    }
}

#[test]
fn only_a_chunk_that_is_lent_for_writing_is_marked() {
    let mut world = World::new();
    let (_, moved) = (world.spawn(Health(0)), world.spawn((Health(1), Plain(0))));
    let health = world.component::<Health>();
    let mut reader = Query::<Entity, Changed<Health>>::new();
    assert_eq!(reader.iter(&world).count(), 2);

    DynamicQuery::new().read(health).for_each_chunk(&mut world, |chunk| chunk.read::<Health>(0).map(drop)).unwrap();
    let choose = |mut chunk: DynamicChunk<'_>| {
        assert!(chunk.write::<u32>(0).is_err());
        if chunk.entities() == [moved] { chunk.write::<Health>(0).map(drop) } else { Ok(()) }
    };
    DynamicQuery::new().write(health).for_each_chunk(&mut world, choose).unwrap();
    assert!(reader.iter(&world).eq([moved]));
}

#[test]
fn a_query_does_not_see_its_own_writes_and_marks_only_the_rows_that_matched() {
    let mut world = World::new();
    let heat = world.define_with::<u32>("heat", OPTIONS.tracked()).unwrap();
    let entities = list(world.spawn_batch((0..130).map(Plain)));
    entities.iter().for_each(|&e| world.set_key(e, heat, 0).unwrap());
    let (mut writer, mut reader) = (DynamicQuery::new().write(heat).changed(heat), DynamicQuery::new().changed(heat));
    let mut write = |world: &mut World| {
        let mut rows = 0;
        writer.for_each_chunk(world, |mut chunk| chunk.write::<u32>(0).map(|values| rows += values.len())).unwrap();
        rows
    };
    assert_eq!([write(&mut world), write(&mut world), visited(&mut reader, &mut world).len()], [130, 0, 130]);

    let chosen = [entities[5], entities[63], entities[64], entities[129]];
    chosen.iter().for_each(|&e| *world.get_key_mut(e, heat).unwrap() += 1);
    assert_eq!(visited(&mut reader, &mut world), chosen);
    assert_eq!(write(&mut world), 4);
    assert_eq!(visited(&mut reader, &mut world), chosen);
}

#[test]
fn each_call_that_lends_a_tracked_value_marks_it() {
    let mut world = World::new();
    let heat = world.define_with::<u32>("heat", OPTIONS.tracked()).unwrap();
    let blob = world.define_bytes_with("blob", Layout::new::<u16>(), OPTIONS.tracked()).unwrap();
    let all @ [first, second] = empties(&mut world);
    for e in all {
        world.set_key(e, heat, 0).unwrap();
        world.set_bytes(e, blob, &[0; 2]).unwrap();
    }
    let mut readers = [Id::from(heat), blob.into()].map(|id| DynamicQuery::new().changed(id));
    let mut news = |world: &mut World| readers.each_mut().map(|reader| visited(reader, world));
    assert_eq!(news(&mut world), [all, all]);

    _ = (world.get_key(first, heat), world.get_bytes(first, blob), world.iter_key(heat).count());
    assert_eq!(news(&mut world), [[]; 2]);
    world.get_key_mut(second, heat).unwrap();
    world.get_bytes_mut(first, blob).unwrap();
    assert_eq!(news(&mut world), [[second], [first]]);
    assert_eq!(world.iter_key_mut(heat).next().unwrap().0, first);
    world.set_bytes(second, blob, &[1; 2]).unwrap();
    assert_eq!(news(&mut world), [[first], [second]]);
}

#[test]
fn a_rewind_undoes_every_kind_of_write() {
    let writes: [fn(&mut World, Key<u32>); 3] = [
        |world, key| world.iter_key_mut(key).for_each(|(_, value)| *value += 1),
        |world, key| list(world.each(key)).into_iter().for_each(|e| *world.get_key_mut(e, key).unwrap() += 1),
        |world, key| {
            let add = |mut chunk: DynamicChunk<'_>| {
                chunk.write::<u32>(0).map(|values| values.iter_mut().for_each(|value| *value += 1))
            };
            DynamicQuery::new().write(key).for_each_chunk(world, add).unwrap();
        },
    ];
    for (options, write) in [OPTIONS, OPTIONS.tracked()].into_iter().flat_map(|options| writes.map(|w| (options, w))) {
        let mut world = World::new();
        let (tags, key) = (empties::<3>(&mut world), world.define_with::<u32>("key", options).unwrap());
        for n in 0..24 {
            let e = world.spawn(());
            tag_by_bits(&mut world, e, &tags, n % 8);
            world.set_key(e, key, 0).unwrap();
        }
        world.compact();
        let mut checkpoints = [Checkpoint::default(), Checkpoint::default()];
        for checkpoint in &mut checkpoints {
            world.checkpoint_into(checkpoint).unwrap();
            write(&mut world, key);
        }
        for (writes, checkpoint) in [0, 1, 0].map(|nth| (nth as u32, &checkpoints[nth])) {
            world.rewind(checkpoint).unwrap();
            assert_eq!(list(world.iter_key(key).map(|(_, &value)| value)), [writes; 24]);
            world.check().unwrap();
        }
    }
}

#[test]
fn a_query_that_rewinds_reads_again_what_it_read_then_and_another_hears_of_the_rewind() {
    let mut world = World::new();
    let heat = world.define_with::<u32>("heat", OPTIONS.tracked()).unwrap();
    let [early, late, _] = empties(&mut world).map(|e| world.set_key(e, heat, 0).map(|()| e).unwrap());
    let mut queries = [(); 2].map(|()| DynamicQuery::new().changed(heat));
    queries[0].rewind_with(&mut world);
    let mut news = |world: &mut World| queries.each_mut().map(|query| visited(query, world));
    news(&mut world);

    let mut checkpoint = Checkpoint::default();
    world.set_key(early, heat, 1).unwrap();
    world.checkpoint_into(&mut checkpoint).unwrap();
    *world.get_key_mut(late, heat).unwrap() = 2;
    assert_eq!(news(&mut world), [[early, late]; 2]);
    world.rewind(&checkpoint).unwrap();
    assert_eq!(news(&mut world), [[early], [late]]);
}

#[test]
fn a_run_that_fails_loses_no_news() {
    let mut world = World::new();
    let all = [world.spawn(Health(0)), world.spawn((Health(1), Plain(0)))];
    let mut query = DynamicQuery::new().changed(world.component::<Health>());
    assert!(query.for_each_chunk(&mut world, |_| Err(Error::other("a script has failed"))).is_err());
    assert!(!survives(|| _ = query.for_each_chunk(&mut world, |_| planned_panic())));
    assert_eq!([visited(&mut query, &mut world), visited(&mut query, &mut world)], [all.into(), vec![]]);
}

#[test]
fn an_optional_write_lends_and_marks_only_the_rows_that_have_it() {
    let mut world = World::new();
    let [_, hurt, _] = [0, 1, 2].map(|n| world.spawn(Plain(n)));
    world.insert(hurt, Health(1)).unwrap();
    let (mut reader, health) = (Query::<(Entity, &Health), Changed<Health>>::new(), world.component::<Health>());
    assert_eq!(reader.iter(&world).count(), 1);
    let mut rows = 0;
    let heal = |mut chunk: DynamicChunk<'_>| {
        rows += chunk.entities().len();
        match chunk.has(0) {
            true => chunk.write::<Health>(0)?.fill(Health(9)),
            false => assert_fails(chunk.write::<Health>(0), ErrorKind::MissingComponent, &[&"Health", &"absent"]),
        }
        Ok(())
    };
    DynamicQuery::new().optional_write(health).for_each_chunk(&mut world, heal).unwrap();
    assert_eq!((rows, list(reader.iter(&world))), (3, vec![(hurt, &Health(9))]));
}
