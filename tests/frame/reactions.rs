//! Commands, messages, resources, hooks and observers at work together.

use crate::{Burning, Health, Number, log, logged, logging_world};
use transecs::{ErrorKind, Result, prelude::*};

#[test]
fn a_commands_hooks_and_observers_run_before_the_next_command() -> Result<()> {
    let (mut world, mut commands) = (logging_world(), Commands::new());
    world.on_add::<Number>(|world, e| log(world, world.get::<Number>(e).unwrap().0));
    world.observe::<u32>(|world, on| {
        log(world, *on.event());
        world.despawn(on.entity()).unwrap();
    });
    let e = world.spawn(());
    commands.insert(e, Number(1));
    commands.insert_resource(Number(2));
    commands.trigger(e, 3_u32);
    commands.trigger(e, 4_u32);
    commands.spawn(Number(5));
    assert_eq!(commands.apply(&mut world)?.skipped(), 1);
    assert_eq!(logged(&world), [1, 2, 3, 5]);
    world.check()
}

#[test]
fn a_hook_can_apply_commands_but_not_insert_on_the_entity_that_is_going() -> Result<()> {
    let mut world = logging_world();
    world.on_remove::<Number>(|world, e| {
        let mut commands = Commands::new();
        commands.insert(e, Burning(0));
        commands.queue(|world| log(world, 1));
        assert_eq!(commands.apply(world).unwrap_err().kind(), ErrorKind::InProgress);
    });
    let mut commands = Commands::new();
    commands.despawn(world.spawn(Number(0)));
    commands.apply(&mut world)?;
    assert_eq!((logged(&world), world.len()), (&[1][..], 0));
    world.check()
}

#[test]
fn a_hook_that_sends_reports_every_kind_of_removal_once() -> Result<()> {
    let mut world = World::new();
    world.on_remove::<Burning>(|world, e| world.send(*world.get::<Burning>(e).unwrap()));
    let mut removals = world.subscribe::<Burning>();
    let [removed, taken, cleared, child, parent, _] = [0, 1, 2, 3, 4, 5].map(|number| world.spawn(Burning(number)));
    world.relate(child, ChildOf, parent)?;
    world.remove::<Burning>(removed)?;
    world.take::<Burning>(taken)?;
    world.clear_entity(cleared)?;
    world.despawn(parent)?;
    world.clear();
    assert!(removals.read(&world).map(|burning| burning.0).eq(0..6));
    Ok(())
}

#[test]
fn a_queued_event_bubbles_through_links_that_the_same_buffer_made() -> Result<()> {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let [shield, knight, horse] = [3, 10, 10].map(|health| world.spawn(Health(health)));
    world.observe::<u32>(|world, on| {
        let mut health = world.get_mut::<Health>(on.entity()).unwrap();
        let absorbed = health.0.min(*on.event());
        health.0 -= absorbed;
        *on.event_mut() -= absorbed;
        world.send((on.origin(), on.entity(), absorbed));
        if *on.event() == 0 {
            on.stop();
        }
    });
    commands.relate(shield, ChildOf, knight);
    commands.relate(knight, ChildOf, horse);
    commands.try_queue(move |world| world.bubble::<ChildOf, _>(shield, 7_u32).map(drop));
    commands.apply(&mut world)?;
    let mut wounds = world.subscribe::<(Entity, Entity, u32)>();
    assert!(wounds.read(&world).eq(&[(shield, shield, 3), (shield, knight, 4)]));
    Ok(())
}
