//! What readers find after a rewind: those that go back with the world, and those that do not.

use crate::*;
use transecs::{Disabled, Param, Ref, Relinked, Removed};

#[derive(Component, Clone, Default, Debug, PartialEq)]
struct Heard(Vec<u32>);

fn hear(mut messages: MessageReader<u32>, mut heard: ResMut<Heard>) {
    heard.0.extend(messages.read());
}

fn heard(world: &World) -> &[u32] {
    &world.resource::<Heard>().unwrap().0
}

fn hurt(world: &mut World, entity: Entity) {
    world.get_mut::<Health>(entity).unwrap().0 += 1;
}

#[test]
fn a_query_keeps_its_place_when_it_joins_and_has_never_run_before_that() {
    let mut world = World::new();
    let [a, b] = [0, 1].map(|n| world.spawn(Health(n)));
    let mut changed = Query::<Entity, Changed<Health>>::new();
    assert!(changed.iter(&world).eq([a, b]));
    let before = checkpoint(&mut world);
    hurt(&mut world, b);
    changed.rewind_with(&mut world);
    let after = checkpoint(&mut world);
    for (saved, expected) in [(&after, &[b][..]), (&before, &[a, b]), (&after, &[b])] {
        rewind(&mut world, saved);
        assert_eq!(changed.iter(&world).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_renderer_sees_what_a_rewind_has_altered_wherever_it_moves() {
    let mut world = World::new();
    let [a, b, hidden] = [0, 1, 2].map(|n| world.spawn((Health(n), Position(0))));
    let untouched = world.spawn(Health(3));
    world.insert(hidden, Disabled).unwrap();
    let (mut added, mut refs) = (Query::<Entity, Added<Health>>::new(), Query::<Ref<Health>>::new());
    let saved = checkpoint(&mut world);
    [b, hidden].into_iter().for_each(|e| hurt(&mut world, e));
    assert_eq!((added.iter(&world).count(), refs.iter(&world).count()), (3, 3));
    let tick = world.tick();

    rewind(&mut world, &saved);
    world.insert(b, Speed(0, 0)).unwrap();
    assert!(world.tick() > tick);
    assert!(added.view_since(&world, tick).iter().eq([b]));
    let is_new = |e| refs.get(&world, e).map(|health| (health.is_added(), health.is_changed())).unwrap();
    assert_eq!([a, b, untouched].map(is_new), [(false, false), (true, true), (false, false)]);
    assert!(added.iter(&world).eq([b]));
    world.remove::<Disabled>(hidden).unwrap();
    assert!(added.iter(&world).eq([hidden]));
}

#[test]
fn a_tracked_resource_goes_back_for_one_parameter_and_is_news_to_another() {
    let mut world = World::new();
    world.insert_resource(Health(0));
    let [mut logic, mut renderer] = [(); 2].map(|()| Param::<Res<Health>>::new());
    logic.rewind_with(&mut world);
    let mut look = |world: &mut World| {
        let (logic, renderer) = world.split((&mut logic, &mut renderer)).unwrap();
        (logic.0, logic.is_changed(), renderer.is_changed())
    };
    assert_eq!(look(&mut world), (0, true, true));
    let saved = checkpoint(&mut world);
    let futures: [fn(&mut World); 2] =
        [|world| world.resource_mut::<Health>().unwrap().0 = 1, |world| _ = world.take_resource::<Health>()];
    for future in futures {
        future(&mut world);
        rewind(&mut world, &saved);
        assert_eq!([look(&mut world), look(&mut world)], [(0, false, true), (0, false, false)]);
    }
}

#[test]
fn messages_come_back_only_if_kept_and_only_for_readers_that_rewind() {
    let mut world = World::new();
    world.keep_messages::<u32>();
    world.set_backlog_limit::<u32>(2);
    let ([mut logic, mut renderer], mut other) = ([(); 2].map(|()| world.subscribe::<u32>()), world.subscribe::<u8>());
    logic.rewind_with(&mut world);
    other.rewind_with(&mut world);
    (1..=3_u32).for_each(|n| world.send(n));
    world.send(1_u8);
    assert_eq!(logic.read(&world).next(), Some(&2));
    let saved = checkpoint(&mut world);
    (4..=9_u32).for_each(|n| world.send(n));
    let missed = renderer.missed();

    rewind(&mut world, &saved);
    world.send(10_u32);
    assert!(logic.read(&world).eq(&[3, 10]) && renderer.read(&world).eq(&[10]) && other.read(&world).len() == 0);
    assert_eq!([logic.missed(), renderer.missed(), other.missed()], [1, missed, 0]);
}

#[test]
fn a_reader_that_first_ran_after_the_checkpoint_starts_again_at_its_next_run() {
    let mut world = World::new();
    let [early, late] = [(); 2].map(|()| world.spawn(Position(0)));
    let mut lost = Param::<(Removed<Position>, Relinked<ChildOf>)>::new();
    lost.rewind_with(&mut world);
    let mut read = |world: &mut World| {
        let ((mut removed, mut relinked),) = world.split((&mut lost,)).unwrap();
        (Vec::from_iter(removed.read()), Vec::from_iter(relinked.read()))
    };
    let start = checkpoint(&mut world);
    let mut play = |world: &mut World| {
        world.remove::<Position>(early).unwrap();
        assert_eq!(read(world), (vec![], vec![]));
        world.remove::<Position>(late).unwrap();
        world.relate(late, ChildOf, early).unwrap();
        checkpoint(world)
    };
    let first = play(&mut world);
    rewind(&mut world, &start);
    let second = play(&mut world);
    for end in [&first, &second] {
        rewind(&mut world, &start);
        world.compact();
        rewind(&mut world, end);
        assert_eq!(read(&mut world), (vec![late], vec![late]));
    }
}

#[test]
fn a_schedule_that_had_not_run_finds_the_messages_that_a_renderer_has_lost() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Heard::default());
    world.keep_messages::<u32>();
    let mut renderer = world.subscribe::<u32>();
    schedule.rewind_with(&mut world);
    schedule.add(hear);
    world.send(1_u32);
    let saved = checkpoint(&mut world);
    for _replay in 0..2 {
        world.send(2_u32);
        schedule.run(&mut world).unwrap();
        assert_eq!(renderer.read(&world).last(), Some(&2));
        assert_eq!(heard(&world), [1, 2]);
        rewind(&mut world, &saved);
    }
}

#[test]
fn a_schedule_that_starts_late_finds_again_only_what_was_left_by_then() {
    let (mut world, mut late) = (World::new(), Schedule::new());
    world.insert_resource(Heard::default());
    world.keep_messages::<u32>();
    let mut early = world.subscribe::<u32>();
    early.rewind_with(&mut world);
    late.add(hear).rewind_with(&mut world);
    let saved = checkpoint(&mut world);
    for _replay in 0..2 {
        world.send(1_u32);
        assert!(early.read(&world).eq(&[1]));
        world.send(2_u32);
        late.run(&mut world).unwrap();
        assert_eq!(heard(&world), [2]);
        rewind(&mut world, &saved);
    }
}

#[test]
#[should_panic(expected = "belongs to another world")]
fn a_subscription_cannot_rewind_with_another_world() {
    World::new().subscribe::<u32>().rewind_with(&mut World::new());
}

#[test]
fn a_reader_hears_what_is_sent_after_a_rewind_in_the_same_run() {
    let mut world = World::new();
    world.insert_resource(Heard::default());
    let mut other = world.subscribe::<u32>();
    other.rewind_with(&mut world);
    let saved = checkpoint(&mut world);
    let mut schedule = Schedule::new();
    schedule.add((move |world: &mut World| rewind(world, &saved), |world: &mut World| world.send(1_u32), hear));
    schedule.rewind_with(&mut world);
    for _ in 0..2 {
        schedule.run(&mut world).unwrap();
        assert_eq!(heard(&world), [1]);
    }
}
