//! Queries whose terms are ids: what they match and lend, and what they refuse.

use super::*;
use std::alloc::Layout;

fn run_nothing(mut query: DynamicQuery, world: &mut World) -> Result<()> {
    let outcome = query.for_each_chunk(world, |_| panic!("a query that is refused lends nothing"));
    assert_eq!(format!("{outcome:?}"), format!("{:?}", query.check(world)));
    outcome
}

#[test]
fn keys_and_rust_components_are_lent_together() {
    for &size in SIZES {
        let mut world = World::new();
        let speed = world.define_with::<u32>("speed", OPTIONS).unwrap();
        let entities = list(world.spawn_batch((0..size).map(A)));
        for (n, &e) in (0..).zip(&entities).filter(|(n, _)| n % 5 != 3) {
            world.set_key(e, speed, 1000 * n).unwrap();
        }
        let mut query = DynamicQuery::new().write(world.component::<A>()).read(speed);
        for _frame in 0..2 {
            let step = |mut chunk: DynamicChunk<'_>| {
                let (who, values, speeds) = (chunk.entities(), chunk.write::<A>(0)?, chunk.read::<u32>(1)?);
                assert_eq!([values.len(), speeds.len()], [who.len(); 2]);
                values.iter_mut().zip(speeds).for_each(|(value, speed)| value.0 += speed);
                Ok(())
            };
            query.for_each_chunk(&mut world, step).unwrap();
        }
        for (n, &e) in (0..).zip(&entities) {
            assert_eq!(world.get::<A>(e).unwrap().0, if n % 5 == 3 { n } else { 2001 * n });
        }
    }
}

#[test]
fn rows_come_as_in_a_typed_query_and_has_holds_for_each_row_of_a_chunk() {
    let mut world = World::new();
    let [a, b, c] = [world.component::<A>(), world.component::<B>(), world.component::<C>()];
    let mut dynamic = DynamicQuery::new().without(c).read(a).optional(b);
    let mut typed = Query::<(Entity, &A, Option<&B>), Without<C>>::new();
    let mut random = Random(7);
    for round in 0..4 {
        for n in 0..scaled(200) {
            let e = world.spawn(Plain(n));
            (random.below(4) > 0).then(|| world.insert(e, A(n)).unwrap());
            (random.below(2) > 0).then(|| world.insert(e, B(n)).unwrap());
            (random.below(6) == 0).then(|| world.insert(e, C(n)).unwrap());
            (random.below(9) == 0).then(|| world.insert(e, Disabled).unwrap());
        }
        (round == 2).then(|| world.compact());
        let mut rows = Vec::new();
        let collect = |chunk: DynamicChunk<'_>| {
            let (values, extras) = (chunk.read::<A>(0)?, chunk.has(1).then(|| chunk.read::<B>(1)).transpose()?);
            let row = |(nth, &e): (usize, &Entity)| (e, values[nth], extras.map(|extras| extras[nth]));
            rows.extend(chunk.entities().iter().enumerate().map(row));
            assert!(chunk.has(0) && !chunk.has(2));
            Ok(())
        };
        dynamic.for_each_chunk(&mut world, collect).unwrap();
        assert_eq!(rows, list(typed.iter(&world).map(|(e, a, b)| (e, *a, b.copied()))));
    }
}

#[test]
fn large_values_are_lent_whole_wherever_they_are_kept() {
    let mut world = World::new();
    let large = world.define_with::<[u64; 20]>("large", OPTIONS).unwrap();
    let entities = list(world.spawn_batch((0..150).map(Plain)));
    // Backwards, so that the order in a pool is not that of the rows.
    for (n, &e) in entities.iter().enumerate().rev().filter(|(n, _)| n % 7 != 0) {
        world.set_key(e, large, [n as u64; 20]).unwrap();
    }
    let double = |mut chunk: DynamicChunk<'_>| {
        chunk.write::<[u64; 20]>(0)?.as_flattened_mut().iter_mut().for_each(|part| *part *= 2);
        Ok(())
    };
    DynamicQuery::new().write(large).for_each_chunk(&mut world, double).unwrap();

    let mut seen = 0;
    let compare = |chunk: DynamicChunk<'_>| {
        for (nth, &Plain(n)) in chunk.read::<Plain>(0)?.iter().enumerate() {
            let found = chunk.has(1).then(|| chunk.read::<[u64; 20]>(1).unwrap()[nth]);
            assert_eq!(found, (n % 7 != 0).then_some([2 * u64::from(n); 20]));
            seen += 1;
        }
        Ok(())
    };
    DynamicQuery::new().read(world.component::<Plain>()).optional(large).for_each_chunk(&mut world, compare).unwrap();
    assert_eq!(seen, 150);
}

#[test]
fn packed_tables_are_one_chunk_whose_entities_fit_its_values() {
    let mut world = World::new();
    let (tags, own) = (empties::<4>(&mut world), world.define::<Entity>("own"));
    for n in 0..48 {
        let e = world.spawn(());
        tag_by_bits(&mut world, e, &tags, n % 16);
        world.set_key(e, own, e).unwrap();
    }
    world.compact();
    let mut lens = Vec::new();
    let check = |mut chunk: DynamicChunk<'_>| {
        assert_eq!(chunk.entities(), chunk.write::<Entity>(0)?);
        lens.push(chunk.entities().len());
        Ok(())
    };
    DynamicQuery::new().write(own).for_each_chunk(&mut world, check).unwrap();
    assert_eq!(lens.iter().sum::<usize>(), 48);
    assert!(lens.len() < 16 || cfg!(transecs_no_slab), "{lens:?}");
}

#[test]
fn filters_take_tags_keys_pairs_and_wildcards() {
    let mut world = World::new();
    let [tag, guards, gate, tower] = empties(&mut world);
    let (key, a) = (world.define_with::<u8>("key", OPTIONS).unwrap(), world.component::<A>());
    let all @ [tagged, keyed, at_gate, at_tower] = [0, 1, 2, 3].map(|n| world.spawn(A(n)));
    let ids = [tag.into(), key.into(), Id::pair(guards, gate), Id::any_target(guards)];
    let mut queries = ids.map(|id| [DynamicQuery::new().read(a).with(id), DynamicQuery::new().without(id).read(a)]);
    let mut expect = |world: &mut World, holders: [&[Entity]; 4]| {
        for ([with, without], holders) in queries.iter_mut().zip(holders) {
            assert_eq!(sorted(visited(with, world)), holders, "{with:?}");
            assert_eq!(sorted(visited(without, world)), list(all.into_iter().filter(|e| !holders.contains(e))));
        }
    };
    expect(&mut world, [&[]; 4]);
    world.add_id(tagged, tag).unwrap();
    world.set_key(keyed, key, 1).unwrap();
    world.add_id(at_gate, Id::pair(guards, gate)).unwrap();
    world.add_id(at_tower, Id::pair(guards, tower)).unwrap();
    expect(&mut world, [&[tagged], &[keyed], &[at_gate], &[at_gate, at_tower]]);
}

#[test]
fn a_tag_that_nobody_has_had_yet_can_be_a_term() {
    let mut world = World::new();
    let ([tag], e) = (empties(&mut world), world.spawn(A(0)));
    let mut query = DynamicQuery::new().with(world.component::<A>()).optional(tag);
    let mut has = |world: &mut World| {
        let mut has = Vec::new();
        query
            .for_each_chunk(world, |chunk| {
                has.push(chunk.has(0));
                Ok(())
            })
            .unwrap();
        has
    };
    assert_eq!(has(&mut world), [false]);
    world.add_id(e, tag).unwrap();
    assert_eq!(has(&mut world), [true]);
}

#[test]
fn disabled_entities_match_only_a_query_that_names_disabled() {
    let mut world = World::new();
    let (shown, hidden) = (world.spawn(A(0)), world.spawn((A(1), Disabled)));
    let (a, disabled) = (world.component::<A>(), world.component::<Disabled>());
    let query = || DynamicQuery::new().read(a);
    assert_eq!(visited(&mut query(), &mut world), [shown]);
    assert_eq!(visited(&mut query().without(disabled), &mut world), [shown]);
    assert_eq!(visited(&mut query().with(disabled), &mut world), [hidden]);
    assert_eq!(sorted(visited(&mut query().optional(disabled), &mut world)), [shown, hidden]);
    assert_eq!(visited(&mut DynamicQuery::new(), &mut world), [shown]);
}

#[test]
fn a_query_that_has_run_can_be_given_more_terms() {
    let mut world = World::new();
    let (_, both) = (world.spawn((A(1), Health(1))), world.spawn((A(2), B(3), Health(1))));
    let mut query = DynamicQuery::new().changed(world.component::<Health>()).read(world.component::<A>());
    assert_eq!(visited(&mut query, &mut world).len(), 2);
    world.iter_mut::<&mut Health>().for_each(|mut health| health.0 += 1);
    let mut rows = Vec::new();
    let collect = |chunk: DynamicChunk<'_>| {
        rows.push((chunk.entities()[0], chunk.read::<A>(0)?[0], chunk.read::<B>(1)?[0]));
        Ok(())
    };
    query.read(world.component::<B>()).for_each_chunk(&mut world, collect).unwrap();
    assert_eq!(rows, [(both, A(2), B(3))]);
}

#[test]
fn a_query_follows_its_key_to_another_record() {
    let mut world = World::new();
    let (mana, e) = (world.define_with::<u32>("mana", OPTIONS).unwrap(), world.spawn(Plain(0)));
    world.set_key(e, mana, 40).unwrap();
    let (before, mut query) = (world.snapshot().unwrap(), DynamicQuery::new().optional(mana));
    let mut values = |world: &mut World| {
        let mut values = Vec::<u32>::new();
        query
            .for_each_chunk(world, |chunk| {
                values.extend(chunk.read::<u32>(0).unwrap_or_default());
                Ok(())
            })
            .map(|()| values)
    };
    assert_eq!(values(&mut world).unwrap(), [40]);

    world.despawn(mana.entity()).unwrap();
    // A Rust type takes the record, and keeps it.
    world.insert(e, Holder("text")).unwrap();
    assert_fails(values(&mut world), ErrorKind::InvalidId, &[&mana.entity()]);
    world.restore(&before).unwrap();
    assert_eq!(values(&mut world).unwrap(), [40]);
}

#[test]
fn a_query_forgets_the_columns_of_its_keys_old_record() {
    let mut world = World::new();
    let mana = world.define_with::<u32>("mana", KeyOptions::new().maybe()).unwrap();
    let [first, second] = [world.spawn(()), world.spawn(Plain(0))];
    world.set_key(first, mana, 1).unwrap();
    let (before, mut query) = (world.snapshot().unwrap(), DynamicQuery::new().read(mana));
    world.set_key(second, mana, 2).unwrap();
    assert_eq!(visited(&mut query, &mut world), [first, second]);

    // No table comes or goes, so the epoch goes on.
    world.despawn(mana.entity()).unwrap();
    world.component::<A>();
    world.restore(&before).unwrap();
    assert_eq!(visited(&mut query, &mut world), [first]);
}

#[test]
fn a_chunk_ends_where_an_optional_term_does_even_between_two_words_of_bits() {
    let mut world = World::new();
    let entities = list(world.spawn_batch((0..256).map(Plain)));
    entities[64..128].iter().chain(&entities[192..]).for_each(|&e| world.insert(e, Sometimes(0)).unwrap());
    let mut chunks = Vec::new();
    let measure = |chunk: DynamicChunk<'_>| {
        chunks.push((chunk.entities().len(), chunk.has(0)));
        Ok(())
    };
    DynamicQuery::new().optional(world.component::<Sometimes>()).for_each_chunk(&mut world, measure).unwrap();
    assert_eq!(chunks, [(64, false), (64, true), (64, false), (64, true)]);
}

#[test]
fn the_closures_error_ends_the_run() {
    let mut world = World::new();
    world.spawn((A(0), Plain(0)));
    world.spawn(A(1));
    let (mut query, mut calls) = (DynamicQuery::new().read(world.component::<A>()), 0);
    let outcome = query.for_each_chunk(&mut world, |_| {
        calls += 1;
        Err(Error::other("enough"))
    });
    assert_fails(outcome, ErrorKind::Other, &[&"enough"]);
    assert!(!survives(|| _ = query.for_each_chunk(&mut world, |_| planned_panic())));
    assert_eq!((calls, visited(&mut query, &mut world).len()), (1, 2));
}

#[test]
fn terms_that_cannot_work_are_refused_by_name_before_anything_runs() {
    let mut world = World::new();
    let (heat, e) = (world.define_with::<f32>("heat", OPTIONS).unwrap(), world.spawn((Cell(0), Slot(0), Disabled)));
    world.set_key(e, heat, 1.0).unwrap();
    let [cell, slot, disabled] = [world.component::<Cell>(), world.component::<Slot>(), world.component::<Disabled>()];
    let (likes, new, tick) = (world.relation::<Likes>(), DynamicQuery::new, world.tick());
    for (query, names) in [
        (new().write(heat).read(heat), ["heat", "written"]),
        (new().optional(heat).write(heat.entity()), ["heat", "written"]),
        (new().read(heat).optional_write(heat), ["heat", "written"]),
        (new().write(heat).write(heat), ["heat", "written"]),
        (new().read(Id::pair(likes, e)), ["Likes", "links"]),
        (new().optional(Id::any_target(likes)), ["Likes", "links"]),
        (new().with(likes), ["Likes", "links"]),
        (new().write(cell), ["Cell", "immutable"]),
        (new().write(slot), ["Slot", "immutable"]),
        (new().changed(heat), ["heat", "not tracked"]),
        (new().added(disabled), ["Disabled", "not tracked"]),
    ] {
        assert_fails(run_nothing(query, &mut world), ErrorKind::InvalidId, &[&names[0], &names[1]]);
    }
    assert_eq!(world.tick(), tick);
}

#[test]
fn a_dead_or_foreign_id_is_refused_in_every_term() {
    let (mut world, mut other) = (World::new(), World::new());
    let (_own, foreign) = (world.define::<f32>("heat"), other.define::<f32>("heat"));
    let gone = dead(&mut world);
    type Add = fn(DynamicQuery, Id) -> DynamicQuery;
    let filters: [Add; 2] = [DynamicQuery::with, DynamicQuery::without];
    let others: [Add; 4] = [DynamicQuery::write, DynamicQuery::read, DynamicQuery::optional, DynamicQuery::changed];
    for add in filters.into_iter().chain(others) {
        let mut run = |id| run_nothing(add(DynamicQuery::new(), id), &mut world);
        assert_fails(run(gone.into()), ErrorKind::DeadEntity, &[&gone]);
        assert_fails(run(Id::pair(foreign.entity(), gone)), ErrorKind::DeadEntity, &[&gone]);
        assert_fails(run(foreign.into()), ErrorKind::InvalidId, &[&foreign.entity(), &"World::key"]);
    }
}

#[test]
fn a_chunk_refuses_what_it_cannot_lend_and_stays_usable() {
    let mut world = World::new();
    let heat = world.define_with::<f32>("heat", OPTIONS).unwrap();
    let blob = world.define_bytes_with("blob", Layout::new::<f32>(), OPTIONS).unwrap();
    let e = world.spawn(A(1));
    world.set_key(e, heat, 2.0).unwrap();
    world.set_bytes(e, blob, &[0; 4]).unwrap();
    let query = DynamicQuery::new().write(heat).read(world.component::<A>()).optional(world.component::<B>());
    let mut calls = 0;
    let misuse = |mut chunk: DynamicChunk<'_>| {
        use ErrorKind::{InvalidId, MissingComponent};
        assert_fails(chunk.write::<u32>(0), InvalidId, &[&"heat", &"f32", &"u32"]);
        assert_fails(chunk.read::<f32>(0), InvalidId, &[&"heat", &"written"]);
        assert_fails(chunk.write_bytes(0), InvalidId, &[&"heat", &"byte component"]);
        assert_fails(chunk.write::<A>(1), InvalidId, &[&"::A`", &"only read"]);
        assert_fails(chunk.read_bytes(1), InvalidId, &[&"::A`", &"byte component"]);
        assert_fails(chunk.read::<B>(2), MissingComponent, &[&"::B`", &"absent"]);
        assert_fails(chunk.read::<f32>(3), InvalidId, &[&"blob", &"4 bytes"]);
        assert_fails(chunk.read::<[u8; 4]>(3), InvalidId, &[&"blob"]);
        assert_fails(chunk.read::<f32>(4), InvalidId, &[&"no term 4"]);
        assert_fails(chunk.write::<f32>(usize::MAX), InvalidId, &[&"no term"]);

        let lent = chunk.write::<f32>(0)?;
        assert_fails(chunk.write::<f32>(0), InvalidId, &[&"heat", &"already"]);
        assert_fails(chunk.read::<f32>(0), InvalidId, &[&"heat"]);
        assert_eq!((&*lent, chunk.read::<A>(1)?, chunk.read::<A>(1)?), (&[2.0][..], &[A(1)][..], &[A(1)][..]));
        calls += 1;
        Ok(())
    };
    query.read(blob).for_each_chunk(&mut world, misuse).unwrap();
    assert_eq!(calls, 1);
}

#[test]
fn a_warm_run_allocates_nothing() {
    let mut world = World::new();
    world.spawn_batch((0..200).map(|n| (A(n), Health(n))));
    let [a, b, health] = [world.component::<A>(), world.component::<B>(), world.component::<Health>()];
    let mut query = DynamicQuery::new().write(a).optional(b).changed(health).without(world.component::<C>());
    let mut run = |world: &mut World| {
        world.iter_mut::<&mut Health>().step_by(3).for_each(|mut health| health.0 += 1);
        query.for_each_chunk(world, |mut chunk| chunk.write::<A>(0).map(|values| values.fill(A(7)))).unwrap();
    };
    // The first run matches every row, so only the second has as many chunks as the third.
    (0..2).for_each(|_| run(&mut world));
    assert_eq!(allocations(|| run(&mut world)), 0);
}

#[test]
fn components_and_queries_take_memory_linear_in_what_they_match() {
    // Each component has two holders, and each query matches two.
    let measure = |count: u32| {
        let ((mut world, keys), built) = heap(|| {
            let mut world = World::new();
            let keys = list((0..count).map(|n| world.define_with::<u64>(&format!("key {n}"), OPTIONS).unwrap()));
            for &key in keys.iter().flat_map(|key| [key; 2]) {
                let e = world.spawn(Plain(0));
                world.set_key(e, key, 1).unwrap();
            }
            (world, keys)
        });
        let (_queries, queried) = heap(|| {
            let mut queries = list(keys.iter().step_by(10).map(|&key| DynamicQuery::new().write(key)));
            queries.iter_mut().for_each(|query| assert_eq!(visited(query, &mut world).len(), 2));
            queries
        });
        (built.bytes / count as isize, queried.bytes / (count as isize / 10))
    };
    let (few, many) = (measure(scaled(100)), measure(scaled(1000)));
    assert!(many.1 < 2500, "a query takes {} bytes", many.1);
    // A maybe column has a cell in each row of its table, and here all rows share one.
    assert!(A::MAYBE || (many.0 < 4000 && many.0 < few.0 * 2), "a component takes {} bytes, then {}", few.0, many.0);
}
