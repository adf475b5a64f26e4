//! What a schedule keeps after a spike, and how planning grows with its systems.

use crate::common::{allocations, heap};
use crate::{Log, Score};
use transecs::prelude::*;

fn spike(commands: &mut Commands) {
    for _ in 0..200 {
        let ballast = [0_u8; 1_000];
        commands.queue(move |_| assert_eq!(ballast[999], 0));
    }
}

fn first_run(mut runs: Local<u32>) -> bool {
    *runs += 1;
    *runs == 1
}

/// The bytes that so many runs leave allocated. A stage of one system stays on this thread.
fn kept(schedule: &mut Schedule, world: &mut World, runs: u32) -> isize {
    heap(|| (0..runs).for_each(|_| schedule.run(world).unwrap())).1.bytes
}

#[test]
fn an_idle_system_gives_back_its_arena() {
    let mut schedule = Schedule::new();
    schedule.add(|mut spawner: Spawner, runs: Local<u32>| {
        if first_run(runs) {
            spike(&mut spawner);
        }
    });
    assert!(kept(&mut schedule, &mut World::new(), 10) < 10_000);
}

#[test]
fn a_skipped_system_gives_back_its_arena() {
    assert!(kept(Schedule::new().add(spike.run_if(first_run)), &mut World::new(), 10) < 10_000);
}

#[test]
#[cfg_attr(miri, ignore = "thousands of runs")]
fn a_periodic_system_keeps_its_arena_until_its_load_ends() {
    for period in [2, 9, 10, 60, 1_000] {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.insert_resource(Score(0));
        schedule.add(spike.run_if(move |mut runs: Local<u32>, over: Res<Score>| {
            *runs += 1;
            *runs % period == 1 && over.0 == 0
        }));
        let warm = kept(&mut schedule, &mut world, 2 * period);
        assert_eq!(allocations(|| _ = kept(&mut schedule, &mut world, 5 * period)), 0, "every {period} runs");
        world.resource_mut::<Score>().unwrap().0 = 1;
        assert!(warm + kept(&mut schedule, &mut world, 2 * period + 8) < 10_000, "every {period} runs");
    }
}

/// A cubic plan takes over a minute at this size, unoptimised.
#[test]
fn thousands_of_systems_that_wait_for_each_other_are_planned() {
    const HALF: u32 = if cfg!(miri) { 5 } else { 1_200 };
    fn logger<const KIND: u8>(log: &Log<(u8, u32)>, n: u32) -> impl FnMut() + Send + use<KIND> {
        let log = log.clone();
        move || log.push((KIND, n))
    }
    let (log, mut schedule) = (Log::pair().0, Schedule::new());
    (0..HALF).for_each(|n| _ = schedule.add(logger::<1>(&log, n).after(logger::<0>(&log, 0))));
    (0..HALF).for_each(|n| _ = schedule.add(logger::<0>(&log, n)));
    schedule.run(&mut World::new()).unwrap();
    let ran = log.take();
    assert!(ran.len() == 2 * HALF as usize && ran.is_sorted_by_key(|&(kind, _)| kind));
}
