//! What a `ParamSet` lends cannot be held together, and a derived parameter gets only what it declares.

use transecs::{NonSend, ParamSet, SystemParam, prelude::*};

#[derive(Component)]
struct Position(f32);

fn two_at_once(mut set: ParamSet<(View<&mut Position>, &World)>) {
    let (mut view, world) = (set.p0(), set.p1());
    view.iter_mut().zip(world.iter::<&Position>()).for_each(drop);
}

type Wide = for<'a> fn(&'a u8);
type Narrow = fn(&'static u8);

fn another_type<'a>(set: ParamSet<'a, (NonSend<'static, Wide>,)>) -> ParamSet<'a, (NonSend<'static, Narrow>,)> {
    set
}

#[derive(SystemParam)]
struct Forever {
    world: &'static World,
}

macro_rules! two_faced {
    ('static) => { View<'static, &'static Position> };
    ($other:lifetime) => { View<$other, &'static mut Position> };
}

#[derive(SystemParam)]
struct Undeclared<'a> {
    view: (two_faced!('a),),
}

fn main() {}
