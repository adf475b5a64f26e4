//! Memory and work follow what a world holds now, not what it has held.

use crate::battle::Battle;
use crate::ordinary::*;

/// A pass over so many items for each of them would not finish.
const MANY: u32 = scaled(50_000);

fn units(world: &mut World, count: u32) -> Vec<Entity> {
    list(world.spawn_batch((0..count).map(Plain)))
}

/// Asserts that ten times the size costs no more than `most` times the bytes.
#[track_caller]
fn assert_growth(size: u32, most: usize, bytes: impl Fn(u32) -> usize) {
    let (small, large) = (bytes(size), bytes(10 * size));
    assert!(large <= small * most, "{small} bytes at {size}, and {large} at ten times that");
}

/// The most tables and the most bytes that a battle has had in so many frames.
fn peaks<const MAYBE: bool>(frames: u32) -> (usize, usize) {
    let (mut world, mut tables) = (World::new(), 0);
    let ((), used) = heap(|| {
        let mut battle = Battle::<MAYBE>::new(&mut world);
        for frame in 0..frames {
            battle.frame(&mut world);
            if frame % 50 == 0 {
                tables = tables.max(world.stats().tables());
            }
        }
    });
    world.check().unwrap();
    (tables, used.peak)
}

#[test]
#[cfg_attr(miri, ignore)]
fn maybe_statuses_on_a_steady_population_take_one_table_and_steady_memory() {
    let (early, late) = (peaks::<true>(300), peaks::<true>(3000));
    assert_eq!(early.0, 2);
    assert_eq!(late, early);
}

#[test]
#[cfg_attr(miri, ignore)]
fn ordinary_statuses_on_a_steady_population_take_steady_tables_and_memory() {
    let (early, late) = (peaks::<false>(500), peaks::<false>(5000));
    assert!(late.0 < 2 * early.0 && late.1 < 2 * early.1, "{early:?} at first, and {late:?} in the end");
}

#[test]
fn a_maybe_component_or_a_link_changes_no_order_and_makes_no_table() {
    let mut world = World::new();
    let all = units(&mut world, 5);
    world.insert(all[0], Sometimes(1)).unwrap();
    world.relate(all[2], ChildOf, all[1]).unwrap();
    world.add_id(all[1], Id::pair(all[3], all[0])).unwrap();
    assert_eq!((list(world.iter::<Entity>()), world.stats().tables()), (all, 2));
}

#[test]
fn compacting_gives_back_dead_links_while_one_link_lives() {
    let with_one_link = |spike: bool| {
        let mut world = World::new();
        let all = units(&mut world, scaled(150));
        let pairs = || all.iter().flat_map(|&a| all.iter().map(move |&b| (a, b))).skip(1).filter(|_| spike);
        world.relate(all[0], Likes(7), all[0]).unwrap();
        pairs().for_each(|(a, b)| world.relate(a, Likes(0), b).unwrap());
        pairs().for_each(|(a, b)| world.unrelate::<Likes>(a, b).unwrap());
        world.compact();
        assert_eq!((world.stats().links(), world.link::<Likes>(all[0], all[0]).unwrap()), (1, &Likes(7)));
        (world.stats().bytes(), heap(|| world.snapshot().unwrap()).1.bytes)
    };
    assert_eq!(with_one_link(true), with_one_link(false));
}

#[test]
#[cfg_attr(miri, ignore)]
fn keys_on_one_entity_take_linear_memory() {
    assert_growth(60, 20, |count| {
        let mut world = World::new();
        let blackboard = world.spawn(());
        let keys = list((0..count).map(|number| world.define::<u32>(&number.to_string())));
        keys.iter().zip(0..).for_each(|(&key, number)| world.set_key(blackboard, key, number).unwrap());
        assert!(keys.iter().map(|&key| *world.get_key(blackboard, key).unwrap()).eq(0..count));
        world.stats().bytes()
    });
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_pair_query_costs_only_what_links_to_its_target() {
    assert_growth(200, 1, |tables| {
        let mut world = World::new();
        let [tags, children, parents] = [11, tables, tables].map(|count| units(&mut world, count));
        for (number, (&child, &parent)) in (0..).zip(children.iter().zip(&parents)) {
            tag_by_bits(&mut world, child, &tags, number);
            world.relate(child, ChildOf, parent).unwrap();
        }
        let last = children.len() - 1;
        let mut query = Query::<Entity>::new().with_id(Id::pair(world.relation::<ChildOf>(), parents[last]));
        heap(|| assert!(query.iter(&world).eq([children[last]]))).1.peak
    });
}

#[test]
fn a_chain_of_segments_that_have_a_child_is_built_in_linear_time() {
    let mut world = World::new();
    let mut all = vec![world.spawn(())];
    let mut tail = all[0];
    for _ in 0..MANY {
        let [segment, sprite] = empties(&mut world);
        world.relate(sprite, ChildOf, segment).unwrap();
        world.relate(segment, ChildOf, tail).unwrap();
        all.extend([segment, sprite]);
        tail = segment;
    }
    assert!(world.descendants(all[0]).eq(all[1..].iter().copied()));
    assert_fails(world.relate(all[0], ChildOf, tail), ErrorKind::Cycle, &[]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_rare_large_value_takes_little_room_in_other_rows() {
    let mut world = World::new();
    let all = units(&mut world, 100_000);
    let holders = || all.iter().copied().step_by(1000);
    let ((), used) = heap(|| holders().for_each(|e| world.insert(e, crate::maybe::Holder([7_u8; 1024])).unwrap()));
    assert!(used.peak < 12 * all.len(), "100 values of 1 KiB took {} bytes", used.peak);
    let found = world.iter::<(Entity, &crate::maybe::Holder<[u8; 1024]>)>().map(|(e, value)| (e, value.0));
    assert!(found.eq(holders().map(|e| (e, [7; 1024]))));
}

#[test]
#[cfg_attr(miri, ignore)]
fn run_time_relations_take_no_memory_for_the_rows_that_lack_them() {
    const ROWS: usize = 20_000;
    let mut world = World::new();
    let (relations, all) = (empties::<200>(&mut world), units(&mut world, ROWS as u32));
    let links =
        || relations.iter().zip(all.chunks(100)).map(|(&relation, ends)| (ends[0], Id::pair(relation, ends[1])));
    let ((), used) = heap(|| links().for_each(|(source, pair)| world.add_id(source, pair).unwrap()));
    assert!(used.peak < relations.len() * 4096, "200 links took {} bytes", used.peak);
    assert!(links().all(|(source, pair)| world.each(pair).eq([source])));
    assert_eq!((world.stats().tables(), world.stats().links()), (2, 200));
}

#[test]
fn many_replace_hooks_fire_in_order_in_linear_time() {
    let (mut world, log) = (World::new(), Log::new());
    let e = world.spawn((A(0), B(0)));
    for number in 0..2 * MANY {
        let hook = log.says(number);
        _ = if number % 2 == 0 { world.on_replace::<B>(hook) } else { world.on_replace::<A>(hook) };
    }
    world.insert(e, (A(1), B(1))).unwrap();
    assert!(log.take().into_iter().eq(0..2 * MANY));
}

#[test]
fn many_replace_hooks_wait_in_linear_time_for_a_value_that_a_later_hook_adds() {
    let (mut world, log) = (World::new(), Log::new());
    let e = world.spawn(A(0));
    (0..MANY)
        .for_each(|number| _ = world.on_replace::<B>(log.hook(move |world, e| number + world.get::<B>(e).unwrap().0)));
    (0..MANY).for_each(|number| _ = world.on_replace::<A>(log.says(number)));
    world.on_replace::<A>(|world, e| world.insert(e, B(MANY)).unwrap());
    world.insert(e, (A(1), B(1))).unwrap();
    assert!(log.take().into_iter().eq(0..2 * MANY));
    assert_eq!(world.fetch::<(&A, &B)>(e).unwrap(), (&A(1), &B(1)));
}

#[test]
fn rolling_back_to_a_table_of_an_odd_length_takes_steady_memory() {
    let mut world = World::new();
    let tag = world.spawn(());
    units(&mut world, 100).into_iter().for_each(|unit| world.add_id(unit, tag).unwrap());
    let snapshot = world.snapshot().unwrap();
    let mut roll_back = |times| {
        (0..times).for_each(|_| world.despawn(tag).and_then(|()| world.restore(&snapshot)).unwrap());
        world.stats().bytes()
    };
    assert_eq!(roll_back(10), roll_back(scaled(300)));
}
