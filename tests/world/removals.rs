//! `Removed`.

use super::*;

type Reader = Param<Removed<'static, A>>;

fn read(world: &mut World, reader: &mut Reader) -> Vec<Entity> {
    list(world.split((reader,)).unwrap().0.read())
}

fn reader(world: &mut World) -> Reader {
    let mut reader = Reader::new();
    assert_eq!(read(world, &mut reader), []);
    reader
}

#[test]
fn every_way_to_lose_a_value_is_listed_once() {
    let ways: [fn(&mut World, Entity); 10] = [
        |world, entity| world.remove::<A>(entity).unwrap(),
        |world, entity| world.remove::<(B, A, C)>(entity).unwrap(),
        |world, entity| _ = world.take::<A>(entity).unwrap(),
        |world, entity| {
            let a = world.component::<A>();
            world.remove_id(entity, a).unwrap()
        },
        |world, entity| world.clear_entity(entity).unwrap(),
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| world.despawn(world.parent(entity).unwrap()).unwrap(),
        |world, _| _ = Query::<()>::new().remove_all::<A>(world),
        |world, _| _ = Query::<(), With<B>>::new().despawn_all(world),
        |world, _| world.clear(),
    ];
    for (nth, lose) in ways.into_iter().enumerate() {
        let mut world = World::new();
        let parent = world.spawn(B(0));
        let entity = world.spawn_child(parent, (A(0), B(0))).unwrap();
        let mut removed = reader(&mut world);
        world.insert(entity, (A(1), Plain(0))).unwrap();
        world.remove::<Plain>(entity).unwrap();
        world.remove::<A>(parent).unwrap();
        assert_eq!(read(&mut world, &mut removed), []);
        lose(&mut world, entity);
        assert_eq!(read(&mut world, &mut removed), [entity], "way {nth}");
        assert_eq!(read(&mut world, &mut removed), []);
        world.check().unwrap();
    }
}

#[test]
fn each_reader_starts_at_the_present_and_keeps_its_own_place() {
    let mut world = World::new();
    let [a, b, c] = [0, 1, 2].map(|n| world.spawn(A(n)));
    world.despawn(a).unwrap();
    let mut early = reader(&mut world);
    world.remove::<A>(b).unwrap();
    let mut late = reader(&mut world);
    world.insert(b, A(0)).unwrap();
    world.despawn_batch([c, b]).unwrap();
    world.compact();

    assert_eq!(world.split((&mut early,)).unwrap().0.read().next(), Some(b));
    assert_eq!([read(&mut world, &mut late), read(&mut world, &mut early)], [[c, b], [c, b]]);
    assert_eq!(read(&mut World::new(), &mut late), []);
}

#[test]
fn a_resource_is_not_listed_and_a_restore_discards_what_is_unread() {
    let mut world = World::new();
    let mut removed = reader(&mut world);
    world.insert_resource(A(0));
    world.take_resource::<A>().unwrap();
    assert_eq!(read(&mut world, &mut removed), []);

    let kept = world.spawn(A(0));
    let snapshot = world.snapshot().unwrap();
    world.spawn(A(1));
    world.despawn(kept).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(read(&mut world, &mut removed), []);
    world.despawn(kept).unwrap();
    assert_eq!(read(&mut world, &mut removed), [kept]);
}

#[test]
fn nothing_is_kept_for_a_type_without_a_reader() {
    let churn = |world: &mut World| {
        for _ in 0..scaled(5000) {
            let entity = world.spawn(A(0));
            world.despawn(entity).unwrap();
        }
        world.stats().bytes()
    };
    let (mut world, mut unread) = (World::new(), World::new());
    let plain = churn(&mut unread);
    let idle = reader(&mut world);
    assert!(churn(&mut world) >= plain + 8 * scaled(5000) as usize);
    drop(idle);
    assert!(churn(&mut world) < plain + 500);
    world.compact();
    unread.compact();
    assert_eq!(world.stats().bytes(), unread.stats().bytes());
    world.check().unwrap();
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_reader_that_falls_far_behind_is_told_how_many_it_missed() {
    let mut world = World::new();
    let mut removed = reader(&mut world);
    for count in [1 << 20, 5] {
        world.spawn_batch((0..count).map(A));
        Query::<()>::new().despawn_all(&mut world);
    }
    let (mut removed,) = world.split((&mut removed,)).unwrap();
    assert_eq!((removed.missed(), removed.read().len()), (5, 1 << 20));
}

#[test]
fn a_system_hears_of_what_earlier_ones_removed_in_its_first_run() {
    let (mut world, mut schedule, log) = (World::new(), Schedule::new(), Log::new());
    let (entity, write) = (world.spawn(A(0)), log.writer());
    let remove = move |commands: &mut Commands| commands.remove::<A>(entity);
    let listen = move |mut removed: Removed<A>, _: View<&mut A>| removed.read().for_each(&write);
    schedule.add(remove).flush().add(listen.run_if(|mut removed: Removed<A>| removed.read().count() > 0));
    for _ in 0..2 {
        schedule.run(&mut world).unwrap();
    }
    assert_eq!(log.take(), [entity]);
}
