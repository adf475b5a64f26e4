//! `Param` and `Commands` as parts of `World::split`.

use crate::common::{allocations, panic_message};
use crate::*;
use transecs::{ErrorKind, Param};

#[derive(Default)]
struct Game {
    movers: Query<(Entity, &'static mut Position)>,
    score: Param<ResMut<'static, Score>>,
    hits: Param<MessageWriter<'static, Hit>>,
    heard: Param<MessageReader<'static, Hit>>,
    commands: Commands,
}

impl Game {
    fn frame(&mut self, world: &mut World) -> usize {
        let (movers, mut score, mut hits, mut spawner) =
            world.split((&mut self.movers, &mut self.score, &mut self.hits, &mut self.commands)).unwrap();
        for (e, position) in movers {
            score.0 += position.0;
            hits.send(Hit(position.0));
            spawner.despawn(e);
            spawner.spawn(Position(position.0));
        }
        self.commands.apply(world).unwrap();
        world.split((&mut self.heard,)).unwrap().0.read().count()
    }
}

#[test]
fn parts_of_every_kind_work_together_and_allocate_nothing_once_warm() {
    let (mut world, mut game) = (World::new(), Game::default());
    world.insert_resource(Score(0));
    world.spawn_batch([Position(1), Position(2)]);
    (0..4).for_each(|_| assert_eq!(game.frame(&mut world), 2));
    assert_eq!(allocations(|| assert_eq!(game.frame(&mut world), 2)), 0);
    assert_eq!((world.resource::<Score>().unwrap().0, world.len()), (15, 2));
}

#[test]
fn a_missing_resource_is_an_error_and_no_query_has_run() {
    let mut world = World::new();
    world.spawn(Health(1));
    let (mut new, mut score) = (Query::<(), Added<Health>>::new(), Param::<Res<Score>>::new());
    assert_eq!(world.split((&mut new, &mut score)).unwrap_err().kind(), ErrorKind::MissingResource);
    assert_eq!(new.view(&world).count(), 1);
}

#[test]
fn parts_that_overlap_panic_with_the_type() {
    let mut world = World::new();
    world.insert_resource(Score(0));
    let (mut read, mut write) = (Param::<Res<Score>>::new(), Param::<ResMut<Score>>::new());
    assert_names(panic_message(|| drop(world.split((&mut read, &mut write)))), &["Score"]);

    let (mut query, mut view) = (Query::<&mut Position>::new(), Param::<View<&Position>>::new());
    assert_names(panic_message(|| drop(world.split((&mut query, &mut view)))), &["Position"]);

    let mut both = Param::<(Res<Score>, ResMut<Score>)>::new();
    (0..2).for_each(|_| assert_names(panic_message(|| drop(world.split((&mut both,)))), &["Score"]));

    let (mut commands, mut spawner) = (Commands::new(), Param::<Spawner>::new());
    assert_names(panic_message(|| drop(world.split((&mut commands, &mut spawner)))), &["Spawner"]);
}

#[test]
fn a_buffer_filled_through_a_spawner_is_refused_by_another_world_until_it_is_applied() {
    let (mut home, mut other, mut commands) = (World::new(), World::new(), Commands::new());
    let e = home.split((&mut commands,)).unwrap().0.spawn(Frozen);
    assert_eq!(other.split((&mut commands,)).unwrap_err().kind(), ErrorKind::ForeignWorld);
    commands.apply(&mut home).unwrap();
    assert!(home.has::<Frozen>(e));
    other.split((&mut commands,)).unwrap();
}

#[test]
fn a_param_keeps_its_commands_until_it_is_applied() {
    let (mut world, mut param) = (World::new(), Param::<(Spawner, &mut Commands)>::new());
    let ((mut spawner, commands),) = world.split((&mut param,)).unwrap();
    let e = spawner.spawn(Position(1));
    commands.insert(e, Position(2));
    assert!(!world.has::<Position>(e));
    param.apply(&mut world).unwrap();
    assert_eq!(world.get::<Position>(e).unwrap().0, 2);
}

#[test]
fn a_tracked_resource_does_not_see_its_own_writes_wherever_it_stands_in_the_split() {
    let mut world = World::new();
    world.insert_resource(Health(0));
    let (mut query, mut health) = (Query::<&mut Health>::new(), Param::<ResMut<Health>>::new());
    let mut reader = Param::<Res<Health>>::new();
    for first in [true, false, false] {
        let (_, mut health) = world.split((&mut query, &mut health)).unwrap();
        assert_eq!(health.is_changed(), first);
        health.0 += 1;
        assert!(world.split((&mut reader,)).unwrap().0.is_changed());
    }
}
