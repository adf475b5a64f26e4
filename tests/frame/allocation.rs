//! What a frame asks of the allocator.

use crate::common::{allocations, heap};
use crate::{Burning, Health, Number};
use transecs::{Result, prelude::*};

#[test]
fn a_warm_frame_allocates_nothing() -> Result<()> {
    const COUNT: u32 = if cfg!(miri) { 20 } else { 500 };
    struct Hit(Entity);

    let mut world = World::new();
    world.spawn_batch((0..COUNT).map(|number| (Number(number), Health(0))));
    let dead = world.spawn(());
    world.despawn(dead)?;
    world.insert_resource(Burning(0));
    world.observe::<u8>(|world, _| world.resource_mut::<Burning>().unwrap().0 += 1);
    let mut all = Query::<(Entity, &mut Health, Has<Burning>)>::new();
    let mut changed = Query::<Entity, Changed<Health>>::new();
    let (mut commands, mut late, mut hits) = (Commands::new(), Commands::new(), world.subscribe::<Hit>());

    let mut frame = || -> Result<()> {
        let (view, mut spawner) = world.split((&mut all, &mut commands))?;
        for (e, mut health, burning) in view {
            health.0 += 1;
            let spark = spawner.spawn(Number(0));
            if burning {
                spawner.remove::<Burning>(e)
            } else {
                spawner.insert(e, Burning(1))
            }
            spawner.relate(e, ChildOf, dead);
            late.despawn(spark);
        }
        changed.iter(&world).for_each(|e| commands.send(Hit(e)));
        commands.append(&mut late);
        assert_eq!(commands.apply(&mut world)?.skipped(), COUNT as usize);
        hits.read(&world).for_each(|hit| commands.trigger(hit.0, 0_u8));
        commands.apply(&mut world).map(drop)
    };
    (0..2).try_for_each(|_| frame())?;
    assert_eq!(allocations(|| (0..20).for_each(|_| frame().unwrap())), 0);
    assert_eq!(world.resource::<Burning>()?.0, 22 * COUNT);
    world.check()
}

fn round(commands: &mut Commands, world: &mut World, count: usize) {
    for _ in 0..count {
        let ballast = [0_u8; 1_000];
        commands.queue(move |_| assert_eq!(ballast[999], 0));
    }
    commands.apply(world).unwrap();
}

#[test]
fn a_buffer_is_warm_after_one_round_of_any_size() {
    let mut world = World::new();
    assert_eq!(allocations(|| round(&mut Commands::new(), &mut world, 0)), 0);
    for count in (1..if cfg!(miri) { 30 } else { 300 }).step_by(7) {
        let mut commands = Commands::new();
        round(&mut commands, &mut world, count);
        assert_eq!(allocations(|| round(&mut commands, &mut world, count)), 0, "{count} commands");
    }
}

#[test]
fn a_spikes_memory_is_given_back_unless_it_keeps_coming() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let mut rounds = |counts: &[usize]| heap(|| counts.iter().for_each(|&n| round(&mut commands, &mut world, n))).1;
    let spike = rounds(&[500]).bytes;
    assert!(spike >= 500_000);
    assert_eq!(rounds(&[1, 0, 1, 1, 1, 1, 1, 500, 1, 1, 500]).allocations, 0);
    assert!(spike + rounds(&[3; 8]).bytes < 20_000);
    assert_eq!(rounds(&[3; 20]).allocations, 0);
}
