//! Errors, overlaps and panics.

use crate::common::{Drops, panic_message, planned_panic, survives};
use crate::*;
use transecs::{Error, ErrorKind, Result};

fn needy(_: Res<Score>) {}

fn grumpy(commands: &mut Commands) -> Result<()> {
    commands.spawn(Frozen);
    Err(Error::other(std::fmt::Error))
}

#[test]
fn every_system_that_can_run_does_and_the_first_failure_is_returned() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Trail::default());
    schedule.add((mark::<'a'>, needy, grumpy, mark::<'b'>)).flush().add(mark::<'c'>);

    let error = schedule.run(&mut world).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingResource);
    assert_names(error, &["failures::needy", "Score"]);

    world.insert_resource(Score(0));
    let error = schedule.run(&mut world).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::fmt::Error>());
    assert_names(error, &["failures::grumpy"]);
    assert_eq!((&*world.resource::<Trail>().unwrap().0, world.len()), ("abcabc", 2));
}

#[test]
fn a_world_systems_error_names_it() {
    fn greedy(world: &mut World) -> Result<()> {
        world.take_resource::<Score>().map(drop)
    }
    assert_names(Schedule::new().add(greedy).run(&mut World::new()).unwrap_err(), &["greedy", "Score"]);
}

#[test]
fn a_failed_command_names_its_system_and_its_line_and_stops_no_other() {
    fn hopeful(first: &mut Commands, second: &mut Commands) {
        first.try_queue(|_| Err(Error::other("refused")));
        second.spawn(Frozen);
    }
    let mut world = World::new();
    let names = ["hopeful", "failures.rs", "refused"];
    assert_names(Schedule::new().add((hopeful, hopeful)).run(&mut world).unwrap_err(), &names);
    assert_names(world.run(hopeful).unwrap_err(), &names);
    assert_eq!(world.len(), 3);
}

#[test]
fn a_system_that_lacked_a_resource_has_missed_no_change() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn(Health(1));
    schedule.add(|new: View<(), Added<Health>>, mut score: ResMut<Score>| score.0 += new.count() as i32);
    schedule.run(&mut world).unwrap_err();
    world.insert_resource(Score(0));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 1);
}

#[test]
fn parameters_that_overlap_panic_with_the_system_and_the_type_before_anything_runs() {
    fn views(_: View<&mut Position>, _: View<&Position, With<Frozen>>) {}
    fn optional(_: View<(&mut Position, Option<&Frozen>)>, _: View<&mut Position, Without<Frozen>>) {}
    fn filter(_: View<&mut Health>, _: View<Entity, Changed<Health>>) {}
    fn resources(_: Option<Res<Score>>, _: (Local<u8>, ResMut<Score>)) {}
    fn messages(_: MessageReader<Hit>, _: MessageWriter<Hit>) {}
    fn whole(_: Spawner, _: &World) {}

    macro_rules! overlap {
        ($($system:ident $thing:literal)*) => {$(
            let (mut world, mut schedule) = (World::new(), Schedule::new());
            schedule.add(|world: &mut World| _ = world.spawn(())).add($system);
            let names = [concat!("::", stringify!($system), "`"), $thing];
            (0..2).for_each(|_| assert_names(panic_message(|| schedule.run(&mut world)), &names));
            assert_names(panic_message(|| world.run($system)), &names);
            assert!(world.is_empty());
        )*};
    }
    overlap!(views "Position" optional "Position" filter "Health" resources "Score" messages "Hit" whole "Spawner");
}

#[test]
fn an_overlap_names_both_parameters_and_gives_the_advice_that_fits() {
    #[derive(transecs::SystemParam)]
    struct Referee<'a> {
        _score: Res<'a, Score>,
    }
    let mut world = World::new();

    let views = panic_message(|| world.run(|_: View<&mut Position>, _: View<&Position, With<Frozen>>| {}));
    assert_names(views, &["`View<&mut Position>` and `View<&Position, With<Frozen>>`", "`Without`", "`ParamSet`"]);
    let others = [
        (
            panic_message(|| world.run(|_: MessageReader<Hit>, _: MessageWriter<Hit>| {})),
            "`MessageReader<Hit>` and `MessageWriter<Hit>`",
        ),
        (panic_message(|| world.run(|_: &World, _: ResMut<Score>| {})), "`&World` and `ResMut<Score>`"),
        (
            panic_message(|| world.run(|_: Referee, _: ResMut<Score>| {})),
            "`Res<Score>` (in `Referee::_score`) and `ResMut<Score>`",
        ),
    ];
    for (message, both) in others {
        assert!(!message.contains("With"), "{message}");
        assert_names(message, &[both, "`ParamSet`"]);
    }
}

#[test]
fn a_report_has_every_failure_in_order_and_counts_the_skipped_commands() {
    fn lacking(_: Res<Score>) {}
    fn hopeful(commands: &mut Commands) {
        commands.try_queue(|_| Err(Error::other("one")));
        commands.try_queue(|_| Err(Error::other("two")));
    }
    fn asked(_: Res<Frozen>) -> bool {
        true
    }
    let mut world = World::new();
    let dead = world.spawn(());
    world.despawn(dead).unwrap();
    let late = move |commands: &mut Commands| commands.despawn(dead);
    let mut schedule = Schedule::new();
    schedule
        .add((hopeful, late, lacking, (|| {}).run_if(asked), (|| {}, || {}).in_set("set")))
        .run_set_if("set", asked);
    schedule.add((|_: &mut World| Err(Error::other("alone")), late));

    let report = schedule.run_report(&mut world);
    let expected = ["lacking", "asked", "set `\"set\"`: condition", "one", "two", "alone"];
    assert_eq!((report.errors().len(), report.skipped()), (expected.len(), 2));
    report.errors().iter().zip(expected).for_each(|(error, word)| assert_names(error, &[word]));
    assert_eq!(schedule.run(&mut world).unwrap_err().to_string(), report.errors()[0].to_string());
}

#[test]
fn views_told_apart_by_a_filter_do_not_overlap() {
    let mut world = World::new();
    let moving = world.spawn(Position(1));
    world.spawn((Position(5), Frozen));
    let pull = |mut moving: View<&mut Position, Without<Frozen>>, frozen: View<&Position, With<Frozen>>| {
        moving.single_mut()?.0 += frozen.single()?.0;
        Ok(())
    };
    Schedule::new().add(pull).run(&mut world).unwrap();
    assert_eq!(world.get::<Position>(moving).unwrap().0, 6);
}

#[test]
fn after_a_panic_in_any_system_the_schedule_runs_again_without_the_lost_commands() {
    #[derive(Component)]
    struct Held(#[allow(dead_code)] common::Token);

    for culprit in 0..6 {
        let (mut world, mut schedule, drops) = (World::new(), Schedule::new(), Arc::new(Mutex::new(Drops::default())));
        world.insert_resource(Score(culprit));
        for position in 0..6 {
            let drops = drops.clone();
            schedule.add(move |culprit: Res<Score>, commands: &mut Commands| {
                commands.spawn(Held(drops.lock().unwrap().token()));
                if culprit.0 == position {
                    planned_panic();
                }
            });
            if position == 2 {
                schedule.flush();
            }
        }
        assert!(!survives(|| schedule.run(&mut world).unwrap()));
        world.check().unwrap();
        let applied = if culprit > 2 { 3 } else { 0 };
        assert_eq!(world.len(), applied);

        world.insert_resource(Score(-1));
        schedule.run(&mut world).unwrap();
        let alive = drops.lock().unwrap().counts().into_iter().filter(|&dropped| dropped == 0).count();
        assert_eq!((world.len(), alive), (applied + 6, applied + 6));
        drop(world);
        drops.lock().unwrap().assert_each_once();
    }
}

#[test]
fn after_a_panic_in_a_command_the_later_ones_are_never_applied() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(|commands: &mut Commands, mut done: Local<bool>| {
        if !std::mem::replace(&mut *done, true) {
            commands.queue(|_| planned_panic());
        }
    });
    schedule.add(|commands: &mut Commands| commands.spawn(Frozen));
    assert!(!survives(|| schedule.run(&mut world).unwrap()));
    schedule.run(&mut world).unwrap();
    assert_eq!(world.len(), 1);
}

#[test]
fn a_closure_that_only_panics_is_a_system() {
    assert!(!survives(|| Schedule::new().add(|| planned_panic()).run(&mut World::new()).unwrap()));
}

#[test]
fn a_system_that_replaces_the_world_panics_and_the_schedule_then_binds_to_the_new_one() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let mut replacement = Some(World::new());
    schedule.add(move |world: &mut World| replacement.take().into_iter().for_each(|other| *world = other));
    let (log, seen) = Log::pair();
    schedule.add(|mut hits: MessageWriter<Hit>| hits.send(Hit(1)));
    schedule.add(move |mut hits: MessageReader<Hit>| log.push(hits.read().count()));
    assert_names(panic_message(|| schedule.run(&mut world)), &["replaced the world"]);
    schedule.run(&mut world).unwrap();
    assert_eq!(seen.take(), [1]);
    assert_names(panic_message(|| world.run(|world: &mut World| *world = World::new())), &["replaced the world"]);
}
