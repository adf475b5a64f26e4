//! Which systems run side by side, and on whose threads.

use crate::common::{planned_panic, survives};
use crate::*;
use std::sync::Condvar;
use std::thread::{current, sleep};
use std::time::Duration;
use transecs::{Error, Result};

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "mine".into()).build().unwrap()
}

/// Makes the calling system heavy: a sleep is never shorter than asked, so every measurement agrees.
pub fn toil() {
    sleep(Duration::from_micros(200));
}

/// A place that two systems can get past only by running at the same time.
#[derive(Clone, Default)]
pub struct Meeting(Arc<(Mutex<u32>, Condvar)>);

impl Meeting {
    pub fn attend(&self) {
        let (arrivals, arrived) = &*self.0;
        let mut arrivals = arrivals.lock().unwrap();
        *arrivals += 1;
        let full = arrivals.next_multiple_of(2);
        arrived.notify_all();
        // The limit only turns a hang into a failure.
        let waited = arrived.wait_timeout_while(arrivals, Duration::from_secs(60), |count| *count < full).unwrap().1;
        assert!(!waited.timed_out(), "the other system did not run at the same time");
        toil();
    }

    pub fn held(&self) -> u32 {
        *self.0.0.lock().unwrap() / 2
    }
}

const RUNS: u32 = if cfg!(miri) { 2 } else { 40 };

#[test]
fn heavy_systems_that_do_not_conflict_run_together_in_the_callers_pool_whatever_lies_between() {
    let (mut world, mut schedule, meeting) = (World::new(), Schedule::new(), Meeting::default());
    world.insert_resource(Score(0));
    let (first, second, (log, names)) = (meeting.clone(), meeting.clone(), Log::pair());
    let attend = move |meeting: &Meeting| {
        log.push(current().name().map(str::to_owned));
        meeting.attend();
    };
    let attend_too = attend.clone();
    schedule.add(move |_: View<&mut Position>| attend(&first));
    schedule.add((|_: View<&Position>| {}, |_: ResMut<Score>| {}, |_: ResMut<Score>| {}));
    schedule.add(move |_: View<&mut Health>, _: Res<Score>| attend_too(&second));
    pool(2).install(|| (0..RUNS).for_each(|_| schedule.run(&mut world).unwrap()));
    assert_eq!(meeting.held(), RUNS);
    assert!(names.take().iter().all(|name| name.as_deref() == Some("mine")));
}

#[test]
fn a_long_system_overlaps_each_link_of_a_chain() {
    let (mut schedule, meeting) = (Schedule::new(), Meeting::default());
    let long = meeting.clone();
    schedule.add(move || (0..3).for_each(|_| long.attend()));
    for link in [(); 3].map(|()| meeting.clone()) {
        schedule.add(move |_: View<&mut Position>| link.attend());
    }
    pool(2).install(|| (0..2).for_each(|_| schedule.run(&mut World::new()).unwrap()));
    assert_eq!(meeting.held(), 6);
}

#[test]
fn systems_that_turn_heavy_come_to_run_together() {
    let (mut world, mut schedule, (log, threads)) = (World::new(), Schedule::new(), Log::pair());
    let meeting = Meeting::default();
    for (meeting, log) in [(); 2].map(|()| (meeting.clone(), log.clone())) {
        schedule.add(move |phase: Res<Score>| match phase.0 {
            0 => {}
            1 => toil(),
            _ => {
                log.push(current().id());
                meeting.attend();
            }
        });
    }
    pool(2).install(|| {
        for (phase, runs) in [(0, 40), (1, 32), (2, 1)] {
            world.insert_resource(Score(phase));
            (0..runs).for_each(|_| schedule.run(&mut world).unwrap());
        }
    });
    let threads = threads.take();
    assert_ne!(threads[0], threads[1]);
}

#[test]
fn a_chain_of_heavy_systems_stays_on_the_calling_thread() {
    let (mut schedule, (log, threads)) = (Schedule::new(), Log::pair());
    for log in [log.clone(), log] {
        schedule.add(move |_: View<&mut Position>| {
            toil();
            log.push(current().id());
        });
    }
    (0..3).for_each(|_| schedule.run(&mut World::new()).unwrap());
    assert_eq!(threads.take(), [current().id(); 6]);
}

#[test]
fn an_order_that_was_asked_for_holds_without_a_conflict() {
    let (mut schedule, (log, seen)) = (Schedule::new(), Log::pair());
    let late = log.clone();
    let slow = move || {
        toil();
        log.push("slow");
    };
    schedule.add(((move || late.push("late")).after(slow.clone()), slow, toil, toil));
    pool(4).install(|| (0..RUNS).for_each(|_| schedule.run(&mut World::new()).unwrap()));
    assert_eq!(seen.take(), ["slow", "late"].repeat(RUNS as usize));
}

#[test]
fn the_first_failure_in_order_is_returned_though_it_came_last() {
    let (mut schedule, meeting) = (Schedule::new(), Meeting::default());
    let other = meeting.clone();
    schedule.add(move || -> Result<()> {
        meeting.attend();
        Err(Error::other("first"))
    });
    schedule.add(|_: View<&mut Position>| -> Result<()> { Err(Error::other("second")) });
    schedule.add(move |_: View<&mut Position>| other.attend());
    assert_names(pool(2).install(|| schedule.run(&mut World::new())).unwrap_err(), &["`: first"]);
}

#[test]
fn a_panic_on_either_thread_reaches_the_caller_and_the_schedule_runs_again() {
    for culprit in 0..2 {
        let (mut world, mut schedule, meeting) = (World::new(), Schedule::new(), Meeting::default());
        world.insert_resource(Score(culprit));
        for (position, meeting) in [0, 1].map(|position| (position, meeting.clone())) {
            schedule.add(move |culprit: Res<Score>, commands: &mut Commands| {
                meeting.attend();
                commands.spawn(Frozen);
                if culprit.0 == position {
                    planned_panic();
                }
            });
        }
        schedule.add(|mut score: ResMut<Score>| score.0 += 10);
        pool(2).install(|| {
            assert!(!survives(|| schedule.run(&mut world).unwrap()));
            assert_eq!(world.resource::<Score>().unwrap().0, culprit);
            world.insert_resource(Score(5));
            schedule.run(&mut world).unwrap();
        });
        world.check().unwrap();
        assert_eq!((world.resource::<Score>().unwrap().0, world.len(), meeting.held()), (15, 2, 2));
    }
}

#[test]
fn pinned_systems_stay_on_the_calling_thread_even_if_another_frees_them() {
    let (mut schedule, meeting, (log, threads)) = (Schedule::new(), Meeting::default(), Log::pair());
    let note = move || log.push(current().id());
    // The first two meet, so that the second is on another thread. It frees the rest, which meet the last there.
    let [first, second, third, fourth] = [(); 4].map(|()| meeting.clone());
    schedule.add(((move || first.attend()).on_calling_thread(), move |_: ResMut<Score>| (second.attend(), toil()).1));
    let [pinned, non_send, whole] = [(); 3].map(|()| note.clone());
    schedule.add((move |_: Res<Score>| (pinned(), third.attend()).1).on_calling_thread());
    schedule.add(move |_: Res<Score>, _: transecs::NonSend<u8>| (non_send(), toil()).1);
    schedule.add(move |_: &World| (whole(), toil()).1).add(move |_: Res<Score>| fourth.attend());

    let pool = pool(4);
    let run = |mut schedule: Schedule| {
        let mut world = World::new();
        world.insert_resource(Score(0));
        world.insert_non_send(0_u8);
        (0..RUNS).for_each(|_| schedule.run(&mut world).unwrap());
        assert_eq!(threads.take(), vec![current().id(); 3 * RUNS as usize]);
    };
    pool.install(|| run(schedule));
    assert_eq!(meeting.held(), 2 * RUNS);
}

#[test]
fn the_caller_does_not_wait_for_a_pinned_system_whose_leader_panicked() {
    let (mut world, mut schedule, meeting) = (World::new(), Schedule::new(), Meeting::default());
    world.insert_resource(Score(0));
    let other = meeting.clone();
    schedule.add((move || meeting.attend()).on_calling_thread());
    schedule.add(move |mut runs: ResMut<Score>| {
        other.attend();
        toil();
        runs.0 += 1;
        if runs.0 == 1 {
            planned_panic();
        }
    });
    schedule.add((|mut runs: ResMut<Score>| runs.0 += 10).on_calling_thread());
    assert_eq!(pool(2).install(|| [(); 2].map(|()| survives(|| schedule.run(&mut world).unwrap()))), [false, true]);
    assert_eq!(world.resource::<Score>().unwrap().0, 12);
}

#[test]
fn the_order_of_sets_holds_without_a_conflict_and_their_members_run_together() {
    let (mut schedule, meeting, (log, seen)) = (Schedule::new(), Meeting::default(), Log::pair());
    for set in [4, 2, 0, 4, 2, 0] {
        let (meeting, log) = (meeting.clone(), log.clone());
        schedule.add((move || (meeting.attend(), log.push(set)).1).in_set(set));
    }
    schedule.order_sets(0..5).run_set_if(2, || true);
    pool(4).install(|| (0..RUNS).for_each(|_| schedule.run(&mut World::new()).unwrap()));
    assert_eq!(seen.take(), [0, 0, 2, 2, 4, 4].repeat(RUNS as usize));
}

#[test]
fn pinned_systems_keep_their_order_and_a_waiting_caller_serves_its_pool() {
    let (mut world, mut schedule, meeting, (log, seen)) =
        (World::new(), Schedule::new(), Meeting::default(), Log::pair());
    world.insert_resource(Score(0));
    let (other, late) = (meeting.clone(), log.clone());
    schedule.add((move || meeting.attend()).on_calling_thread());
    schedule.add(move |_: ResMut<Score>| {
        other.attend();
        toil();
        rayon::broadcast(|_| ());
    });
    schedule.add((move |_: Res<Score>| log.push("scene"), move || late.push("panel")).on_calling_thread());
    pool(2).install(|| (0..RUNS).for_each(|_| schedule.run(&mut world).unwrap()));
    assert_eq!(seen.take(), ["scene", "panel"].repeat(RUNS as usize));
}
