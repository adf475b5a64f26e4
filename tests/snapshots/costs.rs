//! A checkpoint and a rewind copy only what differs, and once warm allocate nothing.

use crate::common::{allocations, heap};
use crate::counted::*;
use crate::memory::populated;
use crate::*;
use transecs::{Disabled, Removed};

#[derive(Component, Clone)]
#[component(tracked)]
struct TrackedCounted(Counted);

#[test]
fn a_required_maybe_value_that_comes_without_a_move_is_noticed() {
    #[derive(Component, Clone, Default)]
    #[component(maybe)]
    struct Smoke;
    #[derive(Component, Clone)]
    #[component(maybe, requires(Smoke))]
    struct Fire;

    let mut world = World::new();
    let [_, e] = [world.spawn(Fire), world.spawn(())];
    let saved = checkpoint(&mut world);
    world.insert(e, Fire).unwrap();
    rewind(&mut world, &saved);
    assert!(!world.has::<Fire>(e) && !world.has::<Smoke>(e));
}

/// Three tables of 10, 100 and 1,000 rows, a relation with five values, and a resource.
fn tables() -> (World, [Vec<Entity>; 3]) {
    fn fill<const N: usize>(world: &mut World, rows: u32) -> Vec<Entity> {
        world.spawn_batch((0..rows).map(|n| (counted(n), TrackedCounted(counted(n)), Nth::<N>(n)))).collect()
    }
    let mut world = World::new();
    let tables = [fill::<0>(&mut world, 10), fill::<1>(&mut world, 100), fill::<2>(&mut world, 1000)];
    (1..=5).for_each(|n| world.relate(tables[2][n], counted(0), tables[2][0]).unwrap());
    world.insert_resource(counted(0));
    world.compact();
    (world, tables)
}

#[test]
fn each_write_costs_no_more_than_its_columns() {
    type Write = fn(&mut World, &[Vec<Entity>; 3]);
    let writes: [(&str, Write, usize); 14] = [
        ("nothing", |world, _| assert_eq!(Query::<&mut Counted>::new().iter(world).count(), 1110), 0),
        ("another column", |world, _| world.iter_mut::<&mut Nth<2>>().for_each(|nth| nth.0 += 1), 0),
        ("get_mut", |world, tables| world.get_mut::<Counted>(tables[0][3]).unwrap().value += 1, 10),
        (
            "a view",
            |world, tables| Query::<&mut Counted>::new().view_mut(world).get_mut(tables[1][3]).unwrap().value += 1,
            100,
        ),
        (
            "a filter",
            |world, _| Query::<&mut Counted, With<Nth<0>>>::new().iter_mut(world).for_each(|c| c.value += 1),
            10,
        ),
        (
            "a filter that passes nothing",
            |world, _| assert_eq!(Query::<&mut Counted, With<Stunned>>::new().iter_mut(world).count(), 0),
            0,
        ),
        ("a tracked row", |world, tables| world.get_mut::<TrackedCounted>(tables[2][700]).unwrap().0.value += 1, 1),
        ("a tracked insert", |world, tables| world.insert(tables[2][9], TrackedCounted(counted(0))).unwrap(), 1),
        ("a tracked loan", |world, _| world.iter_mut::<&mut TrackedCounted>().for_each(drop), 0),
        ("bypass", |world, tables| world.get_mut::<TrackedCounted>(tables[1][0]).unwrap().bypass().0.value += 1, 100),
        ("a maybe value", |world, tables| world.insert(tables[2][0], Stunned(1)).unwrap(), 0),
        ("a move out of a table", |world, tables| world.insert(tables[0][0], Disabled).unwrap(), 20),
        (
            "a link's value",
            |world, tables| world.link_mut::<Counted>(tables[2][1], tables[2][0]).unwrap().value += 1,
            5,
        ),
        ("a resource", |world, _| world.resource_mut::<Counted>().unwrap().value += 1, 1),
    ];
    let (mut world, tables) = tables();
    let (start, mut refilled) = (checkpoint(&mut world), checkpoint(&mut world));
    for (name, write, clones) in writes {
        write(&mut world, &tables);
        assert_eq!(made(|| world.checkpoint_into(&mut refilled).unwrap()), clones, "a checkpoint after {name}");
        assert_eq!(made(|| rewind(&mut world, &start)), clones, "a rewind after {name}");
        assert_eq!(made(|| rewind(&mut world, &start)), 0, "a second rewind after {name}");
        assert_eq!(made(|| world.checkpoint_into(&mut refilled).unwrap()), clones, "a refill after {name}");
    }
}

#[test]
fn a_table_that_is_made_again_costs_nothing_in_those_after_it() {
    let mut world = World::new();
    let [tag, tagged] = empties(&mut world);
    world.add_id(tagged, tag).unwrap();
    let later = world.spawn((counted(1), Health(1)));
    let (saved, mut changed) = (checkpoint(&mut world), Query::<Entity, Changed<Health>>::new());
    assert!(changed.iter(&world).eq([later]));
    world.despawn(tag).unwrap();
    world.compact();
    assert_eq!(made(|| rewind(&mut world, &saved)), 0);
    assert_eq!((entities(&world), changed.iter(&world).count()), (vec![tag, tagged, later], 0));
}

/// A frame that spawns, despawns, links, writes, sends and reads. After every third it goes back two, and plays them
/// again.
fn rollback_game() -> impl FnMut() {
    let (mut world, all) = populated();
    let (mut schedule, mut ring, mut frame) = (Schedule::new(), vec![Checkpoint::default(); 8], 0_usize);
    world.keep_messages::<u32>();
    world.observe_entity::<u8>(all[0], |_, _| ()).unwrap();
    // The two conflict over `Position`, so no measurement can send them to the pool, where rayon allocates.
    schedule.add(|mut sent: MessageReader<u32>, mut lost: Removed<Speed>, _: View<&Position>| {
        _ = (sent.clear(), lost.read().count());
    });
    schedule.add(|hurt: View<&mut Position, Changed<Health>>| hurt.into_iter().for_each(|position| position.0 ^= 1));
    schedule.rewind_with(&mut world);
    let mut play = move |world: &mut World, frame: usize| {
        schedule.run(world).unwrap();
        if let Some((old, _)) = world.iter::<(Entity, &Nth<0>)>().nth(frame % 5) {
            world.despawn(old).unwrap();
        }
        world.spawn_child(all[0], (Nth::<0>(0), Speed(0, 0))).unwrap();
        world.get_mut::<Health>(all[frame % 300]).unwrap().0 ^= 1;
        world.send(1_u32);
    };
    move || {
        world.checkpoint_into(&mut ring[frame % 8]).unwrap();
        play(&mut world, frame);
        frame += 1;
        if frame % 3 == 0 {
            world.rewind(&ring[(frame - 2) % 8]).unwrap();
            (frame - 2..frame).for_each(|frame| play(&mut world, frame));
        }
    }
}

#[test]
fn a_warm_ring_allocates_nothing() {
    let mut frame = rollback_game();
    (0..300).for_each(|_| frame());
    assert_eq!(allocations(|| (0..300).for_each(|_| frame())), 0);
}

/// `cargo test --release --test snapshots costs` plays the million.
#[test]
fn memory_is_flat_over_many_frames() {
    let mut frame = rollback_game();
    (0..1000).for_each(|_| frame());
    let frames = if cfg!(debug_assertions) { 3_000 } else { 1_000_000 };
    assert_eq!(heap(|| (0..frames).for_each(|_| frame())).1.bytes, 0);
}

#[test]
fn a_checkpoint_does_not_grow_while_tables_tags_and_readers_come_and_go() {
    let (mut world, all) = populated();
    let mut ring = vec![Checkpoint::default(); 8];
    let mut rounds = |count: usize| {
        for round in 0..count {
            let tag = world.spawn(());
            all[20..20 + 50 * (1 + round % 4)].iter().for_each(|&e| world.add_id(e, tag).unwrap());
            Query::<Entity, Changed<Health>>::new().rewind_with(&mut world);
            world.subscribe::<u32>().rewind_with(&mut world);
            world.checkpoint_into(&mut ring[round % 8]).unwrap();
            world.despawn(tag).unwrap();
        }
        world.compact();
    };
    rounds(400);
    assert!(heap(|| rounds(800)).1.bytes <= 0);
}

#[test]
fn a_checkpoint_gives_back_the_memory_of_a_spike_once_the_world_has() {
    let ((_world, _saved), kept) = heap(|| {
        let mut world = World::new();
        world.spawn(Position(0));
        world.spawn_batch((0..20_000).map(Health));
        let mut saved = checkpoint(&mut world);
        Query::<(), With<Health>>::new().despawn_all(&mut world);
        world.compact();
        world.checkpoint_into(&mut saved).unwrap();
        (world, saved)
    });
    assert!(kept.bytes < 30_000, "{} bytes", kept.bytes);
}
