//! Mistakes whose messages must point the right way.

use std::time::Duration;
use transecs::prelude::*;

#[derive(Component)]
struct A;

#[derive(transecs::SystemParam)]
struct Mixed<'a> {
    fine: Res<'a, A>,
    plain: u32,
}

fn a_foreign_type(world: &mut World) {
    world.spawn(Duration::ZERO);
}

fn a_filter_among_the_data(world: &mut World) {
    world.iter_mut::<(&A, With<A>)>();
}

fn a_tuple_of_17(world: &mut World) {
    world.spawn((A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A, A));
}

fn main() {}
