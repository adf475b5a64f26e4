//! Removing systems from a schedule, and binding one before it runs.

use crate::*;
use transecs::Removed;

#[test]
fn remove_takes_every_copy_and_the_others_keep_their_state() {
    fn count(mut runs: Local<i32>, changed: View<(), Changed<Health>>, mut score: ResMut<Score>) {
        *runs += 1;
        score.0 = 10 * *runs + changed.count() as i32;
    }
    fn spoil(mut score: ResMut<Score>) {
        score.0 = -1;
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Score(0));
    world.spawn(Health(1));
    schedule.add((spoil, count, spoil.in_set("late"))).flush().add(spoil).run(&mut world).unwrap();
    assert_eq!([schedule.remove(spoil), schedule.remove(spoil)], [3, 0]);
    schedule.run(&mut world).unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 20);
}

#[test]
fn a_chain_closes_over_a_removed_system_and_joins_no_other() {
    let chains = || {
        let mut schedule = Schedule::new();
        let first = (mark::<'a'>.after(mark::<'x'>), mark::<'b'>, mark::<'c'>).in_order();
        schedule.add((first, (mark::<'d'>, mark::<'e'>).in_order(), mark::<'x'>));
        schedule
    };
    let without = |systems: transecs::Systems| {
        let mut schedule = chains();
        schedule.remove(systems);
        trail(&mut schedule)
    };
    assert_eq!(without(mark::<'b'>.into_systems()), "dexac");
    assert_eq!(without(mark::<'a'>.into_systems()), "bcdex");
    assert_eq!(without((mark::<'c'>, mark::<'d'>).into_systems()), "exab");
}

#[test]
fn removing_a_system_mends_a_cycle_and_can_empty_a_set() {
    let mut schedule = Schedule::new();
    schedule.add((queue::<'Q'>, mark::<'a'>.in_set(0).after_set(0), mark::<'b'>)).flush_after(0);
    schedule.bind(&mut World::new()).unwrap_err();
    schedule.remove(mark::<'a'>);
    assert_eq!(trail(&mut schedule), "bQ");
}

#[test]
fn a_bound_schedule_misses_nothing_however_late_it_starts() {
    let (mut world, mut schedule, (log, heard)) = (World::new(), Schedule::new(), Log::pair());
    let listen = move |mut hits: MessageReader<Hit>, mut thawed: Removed<Frozen>, _: Res<Score>| {
        log.push((hits.clear(), hits.clear(), thawed.read().count()));
    };
    schedule.add(listen).bind(&mut world).unwrap();
    assert!(heard.take().is_empty());

    let mut eager = world.subscribe::<Hit>();
    for number in 0..5_000 {
        world.send(Hit(number));
        assert_eq!(eager.read(&world).count(), 1);
    }
    let ice = world.spawn(Frozen);
    world.despawn(ice).unwrap();
    world.insert_resource(Score(0));
    schedule.run(&mut world).unwrap();
    assert_eq!(heard.take(), [(5_000, 0, 1)]);
}
