//! `ParamSet`: parameters that overlap, one at a time.

use crate::common::{allocations, panic_message};
use crate::*;
use transecs::{ErrorKind, Param, ParamSet};

type Healers<'a> =
    ParamSet<'a, (View<'a, &'static mut Health, Changed<Health>>, View<'a, &'static Health, Changed<Health>>)>;

#[test]
fn each_view_is_one_run_however_often_it_is_lent() {
    let (mut world, mut healers) = (World::new(), Param::<Healers>::new());
    let hero = world.spawn(Health(1));
    let (mut set,) = world.split((&mut healers,)).unwrap();
    assert_eq!([set.p0().count(), set.p0().count()], [1, 1]);
    let (mut set,) = world.split((&mut healers,)).unwrap();
    assert_eq!([set.p0().count(), set.p1().count()], [0, 0]);

    world.get_mut::<Health>(hero).unwrap().0 = 2;
    let (mut set,) = world.split((&mut healers,)).unwrap();
    assert_eq!([set.p1().count(), set.p0().count(), set.p1().count()], [1, 1, 1]);
}

#[test]
fn what_one_member_writes_is_news_to_the_other_and_not_to_itself() {
    let (mut world, mut healers) = (World::new(), Param::<Healers>::new());
    world.spawn(Health(1));
    let (mut set,) = world.split((&mut healers,)).unwrap();
    assert_eq!(set.p1().count(), 1);
    (0..2).for_each(|_| set.p0().iter_mut().for_each(|mut health| health.0 += 1));
    for expected in [[0, 1], [0, 0]] {
        let (mut set,) = world.split((&mut healers,)).unwrap();
        assert_eq!([set.p0().count(), set.p1().count()], expected);
    }
}

#[test]
fn any_parameter_is_a_member_up_to_eight_and_sets_nest() {
    type Inner<'a> = ParamSet<'a, (ResMut<'a, Health>, Res<'a, Health>)>;
    fn all(
        mut set: ParamSet<(
            MessageWriter<Hit>,
            MessageReader<Hit>,
            Spawner,
            &World,
            &mut Commands,
            Local<i32>,
            Inner,
            (Res<Health>, ResMut<Score>),
        )>,
    ) {
        *set.p5() += 1;
        let runs = *set.p5();
        set.p0().send(Hit(runs));
        assert!(set.p1().read().eq([&Hit(runs)]));
        let spawned = set.p2().spawn(Frozen);
        assert!(!set.p3().contains(spawned));
        set.p4().insert(spawned, Position(runs));
        set.p6().p0().0 += runs;
        assert!(set.p6().p1().is_changed());
        let (health, mut score) = set.p7();
        score.0 = health.0;
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Health(0));
    assert_eq!(schedule.add(all).run(&mut world).unwrap_err().kind(), ErrorKind::MissingResource);
    world.insert_resource(Score(0));
    (0..3).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(world.resource::<Score>().unwrap().0, 6);
    assert_eq!(world.iter::<(&Frozen, &Position)>().count(), 3);
}

#[test]
fn a_member_may_overlap_neither_itself_nor_what_is_outside_the_set() {
    type Both<'a> = ParamSet<'a, (Res<'static, Score>, ResMut<'static, Score>)>;
    let mut world = World::new();
    assert_names(panic_message(|| world.run(|_: Both, _: Res<Score>| {})), &["`ResMut<Score>` and `Res<Score>`"]);
    assert_names(panic_message(|| world.run(|_: Res<Score>, _: Both| {})), &["`Res<Score>` and `ResMut<Score>`"]);
    assert_names(panic_message(|| world.run(|_: Both, _: Both| {})), &["Score"]);
    assert_names(panic_message(|| world.run(|_: ParamSet<(Local<u8>, (Res<Score>, ResMut<Score>))>| {})), &["Score"]);
    let (mut set, mut other) = (Param::<Both>::new(), Param::<Res<Score>>::new());
    assert_names(panic_message(|| _ = world.split((&mut set, &mut other))), &["overlap", "Score"]);
}

#[test]
fn a_set_of_readers_is_a_condition_and_a_warm_set_allocates_nothing() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let hero = world.spawn(Health(0));
    let heal =
        |mut set: ParamSet<(View<&mut Health>, View<&Health>)>| set.p0().iter_mut().for_each(|mut hurt| hurt.0 += 1);
    let hurt = |mut set: ParamSet<(View<&Health>, &World)>| set.p0().iter().any(|health| health.0 < 5);
    schedule.add(heal.run_if(hurt)).run(&mut world).unwrap();
    assert_eq!(allocations(|| (0..9).for_each(|_| schedule.run(&mut world).unwrap())), 0);
    assert_eq!(world.get::<Health>(hero).unwrap().0, 5);
}

#[test]
fn the_buffers_of_several_spawners_apply_in_the_order_of_the_parameters() {
    let mut world = World::new();
    let both = |mut first: Spawner, mut second: Spawner| {
        let early = second.spawn(Position(2));
        first.insert(early, (Position(1), Frozen));
        (early, first.spawn(()))
    };
    let (early, late) = world.run(both).unwrap();
    assert!(early != late && world.contains(late) && world.has::<Frozen>(early));
    assert_eq!(world.get::<Position>(early).unwrap().0, 2);
}
