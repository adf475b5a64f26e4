//! `derive(SystemParam)`. This module is public so that its parameters can be, with fields of private types.

use crate::{Health, Nth, Position, Velocity};
use std::marker::PhantomData;
use transecs::{ErrorKind, Param, ParamSet, QueryFilter, SystemParam, prelude::*};

#[derive(Component)]
struct Range(i32);

/// A public parameter that shows none of its types.
#[derive(SystemParam)]
pub struct Radar<'a> {
    range: Res<'a, Range>,
    ships: View<'a, &'a Position>,
}

impl Radar<'_> {
    fn contacts(&self) -> usize {
        self.ships.iter().filter(|position| position.0 < self.range.0).count()
    }
}

fn world() -> World {
    let mut world = World::new();
    world.insert_resource(Range(5));
    world.spawn_batch([(Position(1), Health(1)), (Position(9), Health(1))]);
    world
}

#[test]
fn it_works_in_a_system_a_condition_a_param_and_a_single_run() {
    let (mut world, mut schedule) = (world(), Schedule::new());
    let launch = |radar: Radar, commands: &mut Commands| commands.spawn(Position(radar.contacts() as i32));
    schedule.add(launch.run_if(|radar: Radar| radar.contacts() < 3));
    (0..5).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(world.run(|radar: Radar| radar.contacts()).unwrap(), 3);
    assert_eq!(world.split((&mut Param::<Radar>::new(),)).unwrap().0.contacts(), 3);

    world.take_resource::<Range>().unwrap();
    assert_eq!(world.run(|_: Radar| {}).unwrap_err().kind(), ErrorKind::MissingResource);
}

#[test]
fn it_nests_and_keeps_its_state_and_its_buffers_in_order() {
    #[derive(SystemParam)]
    struct Launcher<'a>(Radar<'a>, Spawner<'a>, Local<'a, i32>);
    #[derive(SystemParam)]
    struct Battery<'w, 's> {
        left: Launcher<'w>,
        right: Launcher<'w>,
        commands: &'s mut Commands,
        hurt: View<'s, (), Changed<Health>>,
        orders: MessageReader<'s, u8>,
    }
    fn fire(mut battery: Battery) {
        *battery.left.2 +=
            (battery.left.0.contacts() + 10 * battery.hurt.count() + 100 * battery.orders.clear()) as i32;
        let shot = battery.right.1.spawn(Velocity(0));
        battery.left.1.insert(shot, Velocity(-1));
        battery.commands.insert(shot, Velocity(*battery.left.2));
    }
    let (mut world, mut schedule) = (world(), Schedule::new());
    schedule.add(fire).run(&mut world).unwrap();
    world.send(0_u8);
    schedule.run(&mut world).unwrap();
    assert!(world.iter::<&Velocity>().eq(&[Velocity(21), Velocity(122)]));
}

#[test]
fn it_may_be_generic() {
    #[derive(SystemParam)]
    struct Counter<'a, T: Component, D, const N: usize, F: QueryFilter = ()>
    where
        D: QueryData,
    {
        of_type: View<'a, &'static T, F>,
        of_data: View<'a, D>,
        marker: PhantomData<[T; N]>,
    }
    fn count<T: Component>(counter: Counter<T, &Health, 3>) -> [usize; 2] {
        let Counter { of_type, of_data, marker: PhantomData } = counter;
        [of_type.count(), of_data.count()]
    }
    assert_eq!(world().run(count::<Velocity>).unwrap(), [0, 2]);
}

#[test]
fn it_may_have_no_field_many_fields_or_a_set() {
    #[derive(SystemParam)]
    struct Nothing;
    macro_rules! wide {
        ($($n:literal)*) => {
            #[derive(SystemParam)]
            struct Wide<'a>($(#[allow(dead_code)] Option<ResMut<'a, Nth<$n>>>),*);
        };
    }
    wide!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17);
    #[derive(SystemParam)]
    struct Turns<'a> {
        set: ParamSet<'a, (View<'a, &'a mut Position>, View<'static, &'static Position>, Radar<'a>)>,
    }

    let mut world = world();
    world.insert_resource(Nth::<17>(17));
    let all = |_: Nothing, wide: Wide, mut turns: Turns| {
        turns.set.p0().iter_mut().for_each(|position| position.0 = 0);
        [wide.17.unwrap().0, turns.set.p1().count(), turns.set.p2().contacts()]
    };
    assert_eq!(world.run(all).unwrap(), [17, 2, 2]);
}
