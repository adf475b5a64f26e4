//! `&World` as a parameter.

use crate::common::panic_message;
use crate::*;
use transecs::{Param, ParamSet};

type Kept<'a> = Local<'a, Query<(), Changed<Health>>>;

fn heal(all: View<&mut Health>) {
    all.into_iter().for_each(|mut health| health.0 += 1);
}

/// What a schedule logs in three runs on a world with one `Health`.
fn logged(build: impl FnOnce(&mut Schedule, Log<usize>)) -> Vec<usize> {
    let (mut world, mut schedule, (log, seen)) = (World::new(), Schedule::new(), Log::pair());
    world.spawn(Health(0));
    build(&mut schedule, log);
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    world.check().unwrap();
    seen.take()
}

fn watch(log: Log<usize>) -> impl Fn(&World, Kept) + Send {
    move |world, mut kept| log.push(kept.iter(world).count())
}

fn every_other(mut runs: Local<u32>) -> bool {
    *runs += 1;
    *runs % 2 == 1
}

#[test]
fn it_sees_earlier_writes_and_applies_no_commands() {
    let seen = logged(|schedule, log| {
        let look = move |world: &World, commands: &mut Commands| {
            log.push(10 * world.len() + world.iter::<&Health>().map(|health| health.0 as usize).sum::<usize>());
            commands.spawn(());
        };
        schedule.add((heal, look.clone(), heal, look));
    });
    assert_eq!(seen, [11, 12, 33, 34, 55, 56]);
}

#[test]
fn a_kept_query_sees_each_write_once() {
    assert_eq!(logged(|schedule, log| _ = schedule.add((watch(log), heal.run_if(every_other)))), [1, 1, 0]);
    assert_eq!(logged(|schedule, log| _ = schedule.add((heal.run_if(every_other), watch(log)))), [1, 0, 1]);
}

#[test]
fn a_query_that_a_condition_keeps_sees_what_its_own_system_writes() {
    let asking = |log: Log<usize>| {
        move |world: &World, mut kept: Kept, runs: Local<u32>| {
            log.push(kept.iter(world).count());
            every_other(runs)
        }
    };
    assert_eq!(logged(|schedule, log| _ = schedule.add(heal.run_if(asking(log)))), [1, 1, 0]);
    assert_eq!(logged(|schedule, log| _ = schedule.add(heal.in_set(0)).run_set_if(0, asking(log))), [1, 1, 0]);
}

#[test]
fn a_kept_query_in_a_set_sees_each_write_of_another_member_once_and_so_does_a_later_view() {
    let seen = logged(|schedule, log| {
        let later = log.clone();
        schedule.add(move |mut set: ParamSet<(View<&mut Health>, &World)>, mut kept: Kept, runs: Local<u32>| {
            let writes = every_other(runs);
            for _ in 0..2 {
                log.push(kept.iter(set.p1()).count());
                if writes {
                    heal(set.p0());
                }
            }
        });
        schedule.add(move |changed: View<(), Changed<Health>>| later.push(10 + changed.count()));
    });
    assert_eq!(seen, [1, 1, 11, 1, 0, 10, 0, 1, 11]);
}

#[test]
fn it_conflicts_with_whatever_writes_and_nothing_else() {
    fn look(_: &World) {}
    fn conflicts<M>(other: impl transecs::IntoSystems<M>) -> bool {
        Schedule::new().add((look, other)).to_string().contains("conflicts with")
    }
    assert!(conflicts(heal) && conflicts(|_: ResMut<Score>| {}) && conflicts(|_: MessageWriter<Hit>| {}));
    assert!(conflicts(|_: Spawner| {}));
    #[cfg(feature = "std")]
    assert!(conflicts(|_: transecs::NonSendMut<u8>| {}) && !conflicts(|_: transecs::NonSend<u8>| {}));
    assert!(!conflicts(|_: &World, _: &mut Commands, _: View<&Health>, _: Res<Score>, _: MessageReader<Hit>| {}));

    let (mut world, mut whole) = (World::new(), Param::<&World>::new());
    assert_names(panic_message(|| _ = world.split((&mut whole, &mut Query::<&mut Health>::new()))), &["Health"]);
    assert_names(panic_message(|| _ = world.split((&mut Commands::new(), &mut whole))), &["Spawner"]);
}
