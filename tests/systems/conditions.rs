//! `run_if`.

use crate::*;

fn every_second(mut runs: Local<u32>) -> bool {
    *runs += 1;
    runs.is_multiple_of(2)
}

#[test]
fn a_tuples_condition_is_evaluated_just_before_each_system() {
    let short = |trail: Res<Trail>| trail.0.len() < 2;
    assert_eq!(trail(Schedule::new().add((mark::<'a'>, mark::<'b'>, mark::<'c'>).run_if(short))), "ab");
}

#[test]
fn each_system_of_a_tuple_has_its_own_copy_of_the_condition() {
    let mut schedule = Schedule::new();
    schedule.add((mark::<'a'>, mark::<'b'>).run_if(every_second));
    assert_eq!([(); 4].map(|()| trail(&mut schedule)), ["", "ab", "", "ab"]);
}

#[test]
fn conditions_are_evaluated_outside_in_and_left_to_right_until_one_refuses() {
    let (log, evaluated) = Log::pair();
    let says = |name: char, verdict: bool| {
        let log = log.clone();
        move || {
            log.push(name);
            verdict
        }
    };
    let inner = mark::<'a'>.run_if(says('3', true)).run_if(says('4', false)).run_if(says('5', true));
    assert_eq!(trail(Schedule::new().add((inner,).run_if(says('1', true)).run_if(says('2', true)))), "");
    assert_eq!(evaluated.take(), ['1', '2', '3', '4']);
}

#[test]
fn a_world_system_can_have_a_condition() {
    let mut schedule = Schedule::new();
    schedule.add((|world: &mut World| world.resource_mut::<Trail>().unwrap().0.push('W')).run_if(every_second));
    assert_eq!([(); 3].map(|()| trail(&mut schedule)), ["", "W", ""]);
}

#[test]
fn a_condition_may_read_what_its_system_writes_and_sees_that_as_a_change() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let e = world.spawn(Health(2));
    let drain = |all: View<&mut Health>| all.into_iter().filter(|h| h.0 > 0).for_each(|mut health| health.0 -= 1);
    let (log, verdicts) = Log::pair();
    schedule.add(drain.run_if(move |changed: View<(), Changed<Health>>| {
        log.push(!changed.is_empty());
        !changed.is_empty()
    }));
    (0..5).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(verdicts.take(), [true, true, true, false, false]);
    assert_eq!(world.get::<Health>(e).unwrap().0, 0);
}

#[test]
fn a_system_that_was_skipped_misses_no_change_and_no_message() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let (log, seen) = Log::pair();
    let watch = move |changed: View<&Health, Changed<Health>>, mut hits: MessageReader<Hit>| {
        log.push((changed.count(), hits.read().count()));
    };
    schedule.add(watch.run_if(every_second));
    for _ in 0..4 {
        world.spawn(Health(1));
        world.send(Hit(1));
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(seen.take(), [(2, 2), (2, 2)]);
}

#[test]
fn a_condition_that_lacks_a_resource_fails_and_its_system_does_not_run() {
    fn winning(score: Res<Score>) -> bool {
        score.0 > 0
    }
    let mut world = World::new();
    world.insert_resource(Trail::default());
    let error = Schedule::new().add((mark::<'a'>.run_if(winning), mark::<'b'>)).run(&mut world).unwrap_err();
    assert_names(error, &["mark<'a'>", "winning", "Score"]);
    assert_eq!(world.resource::<Trail>().unwrap().0, "b");
}
