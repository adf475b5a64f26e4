//! Ids that are known at once, and the world that a buffer then belongs to.

use crate::common::panic_message;
use crate::{Health, Number};
use transecs::{ErrorKind, Result, prelude::*};

fn spawn_later(world: &mut World, commands: &mut Commands, number: u32) -> Result<Entity> {
    let (mut spawner,) = world.split((commands,))?;
    Ok(spawner.spawn(Number(number)))
}

#[test]
fn a_spawner_gives_the_ids_that_spawn_would() -> Result<()> {
    let [mut direct, mut deferred] = [(); 2].map(|()| {
        let mut world = World::new();
        let entities: Vec<_> = world.spawn_batch((0..4).map(Health)).collect();
        entities[1..3].iter().for_each(|&e| world.despawn(e).unwrap());
        world
    });
    let expected: Vec<_> = (0..5).map(|number| direct.spawn(Number(number))).collect();

    let mut commands = Commands::new();
    let (mut spawner,) = deferred.split((&mut commands,))?;
    let spawned: Vec<_> = (0..5).map(|number| spawner.spawn(Number(number))).collect();
    spawner.relate(spawned[0], ChildOf, spawned[4]);
    assert_eq!(spawned, expected);

    commands.apply(&mut deferred)?;
    assert!(spawned.iter().zip(0..).all(|(&e, number)| deferred.get::<Number>(e).unwrap().0 == number));
    assert_eq!(deferred.parent(spawned[0]), Some(spawned[4]));
    deferred.check()
}

#[test]
fn a_dropped_buffer_leaves_its_entities_empty() -> Result<()> {
    let mut world = World::new();
    let e = spawn_later(&mut world, &mut Commands::new(), 1)?;
    assert_ne!(world.spawn(()), e);
    assert!(world.contains(e) && !world.has::<Number>(e));
    world.check()
}

#[test]
fn another_world_refuses_the_buffer_until_it_is_applied() -> Result<()> {
    let (mut home, mut abroad, mut commands) = (World::new(), World::new(), Commands::new());
    let stranger = abroad.spawn(Number(0));
    let e = spawn_later(&mut home, &mut commands, 1)?;
    assert_eq!(e, stranger);

    assert_eq!(commands.apply(&mut abroad).unwrap_err().kind(), ErrorKind::ForeignWorld);
    assert_eq!(spawn_later(&mut abroad, &mut commands, 2).unwrap_err().kind(), ErrorKind::ForeignWorld);
    assert_eq!(abroad.get::<Number>(stranger)?, &Number(0));
    commands.apply(&mut home)?;
    assert_eq!(home.get::<Number>(e)?, &Number(1));

    commands.insert(stranger, Number(3));
    commands.apply(&mut abroad)?;
    assert_eq!(abroad.get::<Number>(stranger)?, &Number(3));
    Ok(())
}

#[test]
fn any_command_through_a_spawner_ties_the_buffer_and_clear_frees_it() -> Result<()> {
    let (mut home, mut abroad, mut commands) = (World::new(), World::new(), Commands::new());
    home.split((&mut commands,))?.0.send(1_u8);
    assert_eq!(commands.apply(&mut abroad).unwrap_err().kind(), ErrorKind::ForeignWorld);
    commands.clear();

    assert!(home.split((&mut commands,))?.0.is_empty());
    commands.spawn(());
    commands.apply(&mut abroad)?;
    assert_eq!(abroad.len(), 1);
    Ok(())
}

#[test]
fn append_carries_the_tie_along_and_refuses_to_mix_worlds() -> Result<()> {
    let (mut home, mut abroad) = (World::new(), World::new());
    let [mut ours, mut theirs, mut all] = [(); 3].map(|()| Commands::new());
    let (here, there) = (spawn_later(&mut home, &mut ours, 1)?, spawn_later(&mut abroad, &mut theirs, 2)?);
    all.append(&mut ours);
    assert_eq!(all.apply(&mut abroad).unwrap_err().kind(), ErrorKind::ForeignWorld);
    assert!(panic_message(|| all.append(&mut theirs)).contains("another world"));

    ours.append(&mut theirs);
    ours.apply(&mut abroad)?;
    all.apply(&mut home)?;
    assert_eq!((home.get::<Number>(here)?, abroad.get::<Number>(there)?), (&Number(1), &Number(2)));
    Ok(())
}

#[test]
fn a_foreign_buffer_swapped_into_a_spawner_is_not_added_to() -> Result<()> {
    let (mut home, mut abroad) = (World::new(), World::new());
    let [mut ours, mut theirs] = [(); 2].map(|()| Commands::new());
    spawn_later(&mut abroad, &mut theirs, 1)?;
    let (mut spawner,) = home.split((&mut ours,))?;
    std::mem::swap(&mut *spawner, &mut theirs);
    assert!(panic_message(|| spawner.spawn(())).contains("another world"));
    assert_eq!(ours.len(), 1);
    Ok(())
}

#[test]
fn a_restore_keeps_the_ids_reserved_before_its_snapshot_and_takes_back_the_others() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let before = spawn_later(&mut world, &mut commands, 1)?;
    let saved = world.snapshot()?;
    let after = spawn_later(&mut world, &mut commands, 2)?;
    world.restore(&saved)?;
    assert_eq!(commands.apply(&mut world)?.skipped(), 1);
    assert_eq!(world.get::<Number>(before)?, &Number(1));
    assert!(!world.contains(after));
    world.check()
}

#[test]
fn a_buffer_does_not_reach_the_entities_that_a_restore_gave_its_ids_to() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let old = world.spawn(Number(0));
    let saved = world.snapshot()?;
    let spawned = world.spawn(());
    let (mut spawner,) = world.split((&mut commands,))?;
    let reserved = spawner.spawn(Number(1));
    spawner.despawn(spawned);
    spawner.relate(old, ChildOf, reserved);
    spawner.insert(old, Number(2));
    spawner.insert_resource(Number(3));

    world.restore(&saved)?;
    assert_eq!([100, 101].map(|n| world.spawn(Number(n))), [spawned, reserved]);
    assert_eq!(commands.apply(&mut world)?.skipped(), 3);
    assert_eq!([old, spawned, reserved].map(|e| world.get::<Number>(e).unwrap().0), [2, 100, 101]);
    assert_eq!((world.parent(old), world.resource::<Number>()?), (None, &Number(3)));
    Ok(())
}

#[test]
fn what_is_queued_after_a_restore_reaches_its_entities() -> Result<()> {
    let [mut first, mut second] = [(); 2].map(|()| Commands::new());
    let mut world = World::new();
    let saved = world.snapshot()?;
    let taken_back = spawn_later(&mut world, &mut first, 1)?;
    spawn_later(&mut world, &mut second, 2)?;
    world.restore(&saved)?;

    assert_eq!(world.spawn(()), taken_back);
    first.insert(taken_back, Number(3));
    let fresh = spawn_later(&mut world, &mut first, 4)?;
    first.append(&mut second);
    assert_eq!((first.len(), first.apply(&mut world)?.skipped()), (4, 2));
    assert_eq!([taken_back, fresh].map(|e| world.get::<Number>(e).unwrap().0), [3, 4]);
    Ok(())
}

#[test]
fn a_reserved_id_is_not_the_entity_that_a_later_snapshot_has_under_it() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let (old, early) = (world.spawn(()), world.snapshot()?);
    let (hero, late) = (world.spawn(Number(100)), world.snapshot()?);
    world.restore(&early)?;
    let (mut spawner,) = world.split((&mut commands,))?;
    assert_eq!(spawner.spawn(Number(1)), hero);
    spawner.despawn(hero);
    spawner.insert(old, Number(2));

    world.restore(&late)?;
    assert_eq!(commands.apply(&mut world)?.skipped(), 2);
    assert_eq!([hero, old].map(|e| world.get::<Number>(e).unwrap().0), [100, 2]);
    Ok(())
}

#[test]
#[cfg(feature = "serde")]
fn a_load_that_is_queued_in_a_schedule_voids_what_spawners_queue_after_it() -> Result<()> {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Saved;
    let (registry, mut level) = (transecs::Registry::new().component::<Saved>("saved"), World::new());
    let loaded = [(); 3].map(|()| level.spawn(Saved));
    let json = serde_json::to_string(&level.save(&registry)).unwrap();
    let load = move |world: &mut World| world.load(&registry, &mut serde_json::Deserializer::from_str(&json));

    let mut world = World::new();
    let enemy = world.spawn(());
    let mut schedule = Schedule::new();
    schedule.add(move |mut spawner: Spawner| {
        spawner.try_queue(load.clone());
        spawner.spawn(Number(1));
    });
    schedule.add(move |mut spawner: Spawner| {
        spawner.spawn(Number(2));
        spawner.despawn(enemy);
    });
    schedule.run(&mut world)?;
    assert!(world.iter::<(Entity, &Saved)>().map(|item| item.0).eq(loaded));
    assert_eq!(world.iter::<&Number>().count(), 0);
    Ok(())
}
