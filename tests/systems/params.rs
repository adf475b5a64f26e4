//! What each parameter gives, in a schedule and in `World::run`.

use crate::*;
use transecs::{Error, ErrorKind, Result};

#[test]
fn a_resource_and_the_components_of_its_type_are_apart() {
    let mut world = World::new();
    world.insert_resource(Position(10));
    let e = world.spawn(Position(1));
    let exchange = |all: View<&mut Position>, mut origin: ResMut<Position>| {
        all.into_iter().for_each(|position| std::mem::swap(position, &mut origin));
    };
    Schedule::new().add(exchange).run(&mut world).unwrap();
    assert_eq!((world.get::<Position>(e).unwrap().0, world.resource::<Position>().unwrap().0), (10, 1));
}

#[test]
fn an_optional_resource_follows_the_world() {
    #[derive(Component)]
    #[component(maybe)]
    struct Bonus(i32);

    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let (log, seen) = Log::pair();
    schedule.add(|bonus: Option<ResMut<Bonus>>| bonus.into_iter().for_each(|mut bonus| bonus.0 += 1));
    schedule.add(move |bonus: Option<Res<Bonus>>| log.push(bonus.map(|bonus| bonus.0)));
    schedule.run(&mut world).unwrap();
    world.insert_resource(Bonus(4));
    schedule.run(&mut world).unwrap();
    world.compact();
    schedule.run(&mut world).unwrap();
    world.take_resource::<Bonus>().unwrap();
    schedule.run(&mut world).unwrap();
    assert_eq!(seen.take(), [None, Some(5), Some(6), None]);
}

#[test]
fn a_tracked_resource_is_changed_once_by_each_write_and_not_by_a_read() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let ((early, seen_early), (own, seen_own)) = (Log::pair(), Log::pair());
    schedule.add(move |health: Res<Health>| early.push((health.is_added(), health.is_changed())));
    schedule.add(move |mut health: ResMut<Health>, wanted: Res<Score>| {
        own.push((health.is_added(), health.is_changed()));
        health.set_if_neq(Health(wanted.0));
    });
    world.insert_resource(Health(0));
    for wanted in [0, 1, 1, 1] {
        world.insert_resource(Score(wanted));
        schedule.run(&mut world).unwrap();
        world.check().unwrap();
    }
    world.resource_mut::<Health>().unwrap().0 = 1;
    schedule.run(&mut world).unwrap();
    assert_eq!(seen_early.take(), [(true, true), (false, false), (false, true), (false, false), (false, true)]);
    assert_eq!(seen_own.take(), [(true, true), (false, false), (false, false), (false, false), (false, true)]);
}

#[test]
fn a_write_is_seen_once_by_earlier_and_later_systems_and_never_by_its_own() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn_batch([Health(0), Health(1)]);
    let (log, seen) = Log::pair();
    let watch = |log: Log<usize>| move |changed: View<(), Changed<Health>>| log.push(changed.count());
    schedule.add(watch(log.clone())).add(|changed: View<&mut Health, Changed<Health>>| {
        changed.into_iter().filter(|health| health.0 > 0).for_each(|mut health| health.0 += 1);
    });
    schedule.add(watch(log));
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(seen.take(), [2, 2, 1, 0, 0, 0]);
    assert!(world.iter::<&Health>().eq(&[Health(0), Health(2)]));
}

#[test]
fn each_copy_of_a_system_has_its_own_locals() {
    fn count(mut first: Local<i32>, mut second: Local<i32>, mut score: ResMut<Score>) {
        (*first, *second) = (*first + 1, *second + 10);
        score.0 += *first + *second;
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Score(0));
    schedule.add((count, count));
    (0..2).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(world.resource::<Score>().unwrap().0, 2 * 11 + 2 * 22);
}

#[test]
fn a_spawners_entities_have_their_ids_at_once_and_appear_at_the_flush() {
    let mut world = World::new();
    let ((ids, given), (counts, counted)) = (Log::pair(), Log::pair());
    let spawn = move |mut spawner: Spawner| ids.push(spawner.spawn(Position(1)));
    let count = move |all: View<&Position>| counts.push(all.count());
    Schedule::new().add((spawn.clone(), spawn, count.clone())).flush().add(count).run(&mut world).unwrap();
    assert_eq!(counted.take(), [0, 2]);
    assert_eq!(given.take(), World::new().spawn_batch([(), ()]).collect::<Vec<_>>());
}

#[test]
fn every_reader_subscribes_before_the_first_system_runs() {
    let mut world = World::new();
    let (log, seen) = Log::pair();
    let read = move |mut hits: MessageReader<Hit>| log.push(hits.read().map(|hit| hit.0).collect::<Vec<_>>());
    let send = |value: i32| move |mut hits: MessageWriter<Hit>| hits.send(Hit(value));
    let mut schedule = Schedule::new();
    schedule.add((send(1), read.clone(), send(2))).flush().add(read);
    world.send(Hit(0));
    (0..2).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(seen.take(), [vec![0, 1], vec![0, 1, 2], vec![2, 1], vec![1, 2]]);
}

#[test]
fn adding_a_system_keeps_the_others_places_in_their_messages_and_changes() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let _slower = world.subscribe::<Hit>();
    world.send(Hit(1));
    world.spawn(Health(1));
    let (log, seen) = Log::pair();
    schedule.add(move |mut hits: MessageReader<Hit>, new: View<(), Added<Health>>| {
        log.push((hits.read().count(), new.count()));
    });
    schedule.run(&mut world).unwrap();
    schedule.add(|| {}).run(&mut world).unwrap();
    assert_eq!(seen.take(), [(1, 1), (0, 0)]);
}

#[test]
fn on_another_world_a_schedule_starts_afresh_but_for_its_locals() {
    let (mut first, mut second) = (World::new(), World::new());
    first.spawn_batch([Health(1); 50]);
    first.insert_resource(Health(1));
    first.send(Hit(1));
    second.insert_resource(Score(0));
    second.insert_resource(Health(2));
    second.spawn((Frozen, Position(0), Health(2)));
    second.send(Hit(2));

    let (log, seen) = Log::pair();
    let mut schedule = Schedule::new();
    schedule.add(|mut hits: MessageWriter<Hit>, mut spawner: Spawner| {
        hits.send(Hit(10));
        spawner.spawn(Frozen);
    });
    schedule.add(
        move |new: View<&Health, Changed<Health>>, one: Res<Health>, mut hits: MessageReader<Hit>, mut n: Local<u8>| {
            *n += 1;
            let sums = (new.iter().map(|health| health.0).sum::<i32>(), hits.read().map(|hit| hit.0).sum::<i32>());
            log.push((*n, sums, one.0, one.is_changed()));
        },
    );
    for world in [0, 0, 1, 0] {
        schedule.run([&mut first, &mut second][world]).unwrap();
    }
    let expected = [(1, (50, 11), 1, true), (2, (0, 10), 1, false), (3, (2, 12), 2, true), (4, (50, 10), 1, true)];
    assert_eq!(seen.take(), expected);
    assert_eq!((first.len(), second.len()), (53, 2));
}

#[test]
fn a_system_takes_sixteen_parameters_and_tuples_of_them() {
    type N<'a> = Local<'a, i32>;
    #[rustfmt::skip]
    #[allow(clippy::too_many_arguments)]
    fn wide(
        _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, _: N, all: View<&Position>,
        (mut score, commands): (ResMut<Score>, &mut Commands),
    ) {
        score.0 += all.count() as i32;
        commands.spawn(Position(0));
    }
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.run(wide).unwrap();
    Schedule::new().add(wide).run(&mut world).unwrap();
    assert_eq!((world.resource::<Score>().unwrap().0, world.len()), (1, 2));
}

#[test]
fn a_system_can_be_generic_and_can_name_derived_query_data() {
    #[derive(QueryData)]
    struct Body<'a> {
        entity: Entity,
        position: &'a mut Position,
    }
    fn strip<T: Component>(bodies: View<Body, With<T>>, commands: &mut Commands) {
        for body in bodies {
            body.position.0 += 1;
            commands.remove::<T>(body.entity);
        }
    }
    let mut world = World::new();
    let e = world.spawn((Position(0), Frozen));
    Schedule::new().add(strip::<Frozen>).flush().add(strip::<Frozen>).run(&mut world).unwrap();
    assert_eq!(world.fetch::<(&Position, Has<Frozen>)>(e).unwrap(), (&Position(1), false));
}

#[test]
fn run_borrows_locals_applies_commands_and_passes_the_value_through() {
    let mut world = World::new();
    let (mut spawned, name) = (None, String::from("moved"));
    let returned = world.run(|mut spawner: Spawner| {
        spawned = Some(spawner.spawn(Position(3)));
        name
    });
    assert_eq!(returned.unwrap(), "moved");
    assert_eq!(world.get::<Position>(spawned.unwrap()).unwrap().0, 3);

    let inner: Result<()> = world.run(|| Err(Error::other("mine"))).unwrap();
    assert_eq!(inner.unwrap_err().to_string(), "mine");
    assert_eq!(world.run(|world: &mut World| world.len()).unwrap(), 1);
}

#[test]
fn run_keeps_nothing_from_one_call_to_the_next() {
    fn look(changed: View<(), Changed<Health>>, mut calls: Local<u32>) -> (usize, u32) {
        *calls += 1;
        (changed.count(), *calls)
    }
    let mut world = World::new();
    world.spawn(Health(1));
    assert_eq!([(); 2].map(|()| world.run(look).unwrap()), [(1, 1), (1, 1)]);
}

#[test]
fn run_names_the_system_that_lacks_a_resource() {
    fn needy(_: Res<Score>) {}
    let error = World::new().run(needy).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingResource);
    assert_names(error, &["needy", "Score"]);
}

#[test]
fn a_warm_schedule_that_stays_on_one_thread_allocates_nothing() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.spawn(Position(0));
    world.insert_resource(Score(0));
    // Each conflicts with the other, so no measurement can send them to the pool.
    schedule.add(|all: View<Entity>, mut hits: MessageWriter<Hit>, commands: &mut Commands| {
        hits.send(Hit(1));
        all.iter().for_each(|e| commands.insert(e, Position(1)));
    });
    schedule.add(|mut hits: MessageReader<Hit>, mut score: ResMut<Score>| score.0 += hits.read().count() as i32);
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(common::allocations(|| (0..40).for_each(|_| schedule.run(&mut world).unwrap())), 0);
    assert_eq!(world.resource::<Score>().unwrap().0, 43);
}

#[test]
fn unread_removals_know_how_many_they_are() {
    let (mut world, mut removed) = (World::new(), transecs::Param::<transecs::Removed<Frozen>>::new());
    world.split((&mut removed,)).unwrap();
    let entities = Vec::from_iter(world.spawn_batch([Frozen; 3]));
    world.despawn_batch(entities).unwrap();
    let (mut removed,) = world.split((&mut removed,)).unwrap();
    let mut unread = removed.read();
    assert_eq!((unread.len(), unread.next().is_some(), unread.len()), (3, true, 2));
}

#[test]
fn parameters_print_as_what_they_hold() {
    let mut world = World::new();
    world.insert_resource(Score(1));
    world.insert_resource(Position(2));
    let print =
        |score: Res<Score>, position: ResMut<Position>, calls: Local<u8>| format!("{:?}", (score, position, calls));
    assert_eq!(world.run(print).unwrap(), "(Score(1), Position(2), 0)");
    assert!(format!("{:?}", transecs::Param::<Res<Score>>::new()).contains("Score"));
}
