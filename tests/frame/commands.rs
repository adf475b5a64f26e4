//! Queueing and applying: order, failures, panics and drops.

use crate::common::{Drops, panic_message, planned_panic, survives};
use crate::{Burning, Log, Number, Owned, log, logged, logging_world};
use transecs::{Error, ErrorKind, Id, Result, prelude::*};

#[test]
fn each_command_does_what_the_worlds_method_does() -> Result<()> {
    let mut world = World::new();
    let [a, b, c, tag, other_tag] = [(); 5].map(|()| world.spawn(Burning(0)));
    let mut commands = Commands::new();
    commands.spawn(Number(7));
    commands.insert(a, Number(1));
    commands.insert(a, Number(2));
    commands.remove::<Burning>(a);
    commands.relate(a, ChildOf, b);
    commands.relate(b, ChildOf, c);
    commands.unrelate::<ChildOf>(b, c);
    commands.despawn(c);
    commands.add_id(a, tag);
    commands.add_id(a, other_tag);
    commands.remove_id(a, tag);
    commands.send(5_u8);
    commands.insert_resource(Number(9));
    assert_eq!((commands.len(), world.len()), (13, 5));

    assert_eq!(commands.apply(&mut world)?.skipped(), 0);
    assert!(commands.is_empty());
    let mut numbers: Vec<_> = world.iter::<&Number>().map(|number| number.0).collect();
    numbers.sort();
    assert_eq!(numbers, [2, 7]);
    assert!(!world.has::<Burning>(a) && !world.contains(c));
    assert_eq!((world.parent(a), world.parent(b)), (Some(b), None));
    assert!(world.has_id(a, other_tag) && !world.has_id(a, tag));
    assert!(world.subscribe::<u8>().read(&world).eq(&[5]));
    assert_eq!(world.resource::<Number>()?, &Number(9));
    world.check()
}

#[test]
fn an_insert_on_a_dead_entity_is_skipped_and_its_value_dropped_once() -> Result<()> {
    let (mut world, mut commands, mut drops) = (World::new(), Commands::new(), Drops::default());
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    commands.insert(a, (Owned(drops.token()), Number(1)));
    commands.insert(b, (Owned(drops.token()), Number(2)));
    world.despawn(a)?;
    let heir = world.spawn(());

    assert_eq!(commands.apply(&mut world)?.skipped(), 1);
    assert_eq!(drops.counts(), [1, 0]);
    assert!(world.get::<Owned>(b)?.0.is_alive() && !world.has::<Owned>(heir));
    assert_eq!(world.get::<Number>(b)?, &Number(2));
    drop((world, commands));
    drops.assert_each_once();
    Ok(())
}

#[test]
fn a_link_to_a_parent_that_was_despawned_first_is_skipped() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let [parent, child] = [(); 2].map(|()| world.spawn(()));
    commands.despawn(parent);
    commands.relate(child, ChildOf, parent);
    assert_eq!(commands.apply(&mut world)?.skipped(), 1);
    assert!(world.contains(child));
    assert_eq!((world.parent(child), world.stats().links()), (None, 0));
    world.check()
}

#[test]
fn every_command_that_names_a_dead_entity_is_skipped() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let [living, dead] = [(); 2].map(|()| world.spawn(()));
    world.despawn(dead)?;
    commands.despawn(dead);
    commands.remove::<Number>(dead);
    commands.trigger(dead, ());
    for (first, second) in [(living, dead), (dead, living)] {
        commands.relate(first, ChildOf, second);
        commands.unrelate::<ChildOf>(first, second);
        for id in [Id::from(second), Id::pair(living, second), Id::pair(second, living)] {
            commands.add_id(first, id);
            commands.remove_id(first, id);
        }
    }
    let queued = commands.len();
    assert_eq!(commands.apply(&mut world)?.skipped(), queued);
    assert_eq!(commands.apply(&mut world)?.skipped(), 0);
    world.check()
}

#[test]
fn every_command_is_attempted_and_the_first_failure_names_its_line() {
    let (mut world, mut commands) = (logging_world(), Commands::new());
    let e = world.spawn(());
    let line = line!() + 1;
    commands.relate(e, ChildOf, e);
    commands.try_queue(|_| Err(Error::other("later")));
    commands.queue(|world| log(world, 1));

    let error = commands.apply(&mut world).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cycle);
    let message = error.to_string();
    assert!(message.contains(&format!("{}:{line}:", file!())) && message.contains("ChildOf"), "{message}");
    assert_eq!(logged(&world), [1]);
    assert!(commands.is_empty());
}

#[test]
fn any_error_of_a_closure_is_a_failure_and_keeps_its_source() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let e = world.spawn(());
    world.despawn(e)?;
    let line = line!() + 1;
    commands.try_queue(move |world| world.despawn(e));
    let error = commands.apply(&mut world).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DeadEntity);
    assert!(error.to_string().contains(&format!("{}:{line}:", file!())), "{error}");

    commands.try_queue(|_| Err(Error::other(std::fmt::Error)));
    let error = commands.apply(&mut world).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::fmt::Error>());
    Ok(())
}

#[test]
fn dropping_or_clearing_a_full_buffer_drops_each_value_once() {
    for clear in [false, true] {
        let (mut commands, mut drops) = (Commands::new(), Drops::default());
        for _ in 0..100 {
            let captured = drops.token();
            commands.queue(move |_| drop(captured));
            commands.spawn(Owned(drops.token()));
            commands.send(drops.token());
        }
        if clear {
            commands.clear();
            drops.assert_each_once();
        }
        drop(commands);
        drops.assert_each_once();
    }
}

#[test]
fn a_panicking_drop_does_not_stop_the_others() {
    let (mut commands, mut drops) = (Commands::new(), Drops::default());
    [drops.token(), drops.bomb(), drops.token()].into_iter().for_each(|token| commands.spawn(Owned(token)));
    assert!(!survives(|| drop(commands)));
    drops.assert_each_once();
}

#[test]
fn a_panicking_command_drops_the_rest_and_leaves_the_buffer_usable() -> Result<()> {
    let (mut world, mut commands, mut drops) = (logging_world(), Commands::new(), Drops::default());
    let held = drops.token();
    commands.queue(|world| log(world, 1));
    commands.queue(move |_| {
        let _held = held;
        planned_panic()
    });
    commands.spawn(Owned(drops.token()));
    assert!(!survives(|| drop(commands.apply(&mut world))));
    drops.assert_each_once();

    commands.queue(|world| log(world, 4));
    commands.apply(&mut world)?;
    assert_eq!((logged(&world), world.len()), (&[1, 4][..], 0));
    world.check()
}

#[test]
fn a_closure_that_replaces_the_world_panics() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    commands.queue(|world| *world = World::new());
    commands.spawn(());
    assert!(panic_message(|| commands.apply(&mut world)).contains("replaced the world"));
    assert!(commands.is_empty() && world.is_empty());
}

#[test]
fn append_moves_values_of_any_size_and_alignment_in_order() -> Result<()> {
    #[repr(align(256))]
    struct Aligned([u32; 300]);

    let (mut world, mut drops) = (logging_world(), Drops::default());
    let [mut first, mut second, mut empty] = [(); 3].map(|()| Commands::new());
    for entry in 0..20 {
        let buffer = if entry < 5 { &mut first } else { &mut second };
        let (aligned, token) = (Aligned([entry; 300]), drops.token());
        buffer.queue(|_| {});
        buffer.queue(move |world| {
            let (aligned, _token) = (aligned, token);
            log(world, aligned.0[299]);
        });
    }
    first.append(&mut empty);
    first.append(&mut second);
    empty.append(&mut first);
    // Both now write over their old records.
    for buffer in [&mut first, &mut second] {
        (0..50).for_each(|_| buffer.insert_resource(Log(vec![99])));
    }
    empty.queue(|world| log(world, 20));
    empty.apply(&mut world)?;
    assert!(logged(&world).iter().copied().eq(0..=20));
    drops.assert_each_once();
    Ok(())
}

#[test]
fn a_buffer_can_be_filled_on_another_thread_and_applied_to_any_world() -> Result<()> {
    let mut commands = Commands::default();
    for mut world in [World::new(), World::new()] {
        let filler = std::thread::spawn(move || {
            commands.spawn(Number(1));
            commands
        });
        commands = filler.join().unwrap();
        commands.apply(&mut world)?;
        assert!(world.iter::<&Number>().eq([&Number(1)]));
    }
    Ok(())
}

#[test]
fn commands_can_name_reserved_entities() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let [child, parent] = [(); 2].map(|()| world.reserve());
    commands.relate(child, ChildOf, parent);
    assert_eq!(commands.apply(&mut world)?.skipped(), 0);
    assert_eq!(world.parent(child), Some(parent));
    Ok(())
}

#[test]
fn commands_detach_and_clear_an_entity_and_skip_a_dead_one() -> Result<()> {
    let mut world = World::new();
    let [parent, child, dead] = [1, 2, 3].map(|n| world.spawn(Number(n)));
    world.relate(child, ChildOf, parent)?;
    world.despawn(dead)?;
    let mut commands = Commands::new();
    commands.unrelate_all::<ChildOf>(child);
    commands.clear_entity(parent);
    commands.unrelate_all::<ChildOf>(dead);
    commands.clear_entity(dead);
    assert_eq!(commands.apply(&mut world)?.skipped(), 2);
    assert_eq!((world.parent(child), world.has::<Number>(child), world.has::<Number>(parent)), (None, true, false));
    world.check()
}
