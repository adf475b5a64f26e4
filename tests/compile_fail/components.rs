// Only thread-safe, owned types are stored, and each is used as its options allow.
use std::rc::Rc;
use transecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
#[component(immutable)]
struct Cell(i32);

#[derive(Component)]
struct Wrapper<T>(T);

struct ByHand(Rc<u32>);

impl Component for ByHand {
    type Mode = transecs::ReadWrite;
}

fn rc_in_a_generic_component(world: &mut World) {
    world.spawn(Wrapper(Rc::new(1)));
}

fn not_a_component(world: &mut World) {
    world.spawn(1.0f32);
}

fn changes_of_an_untracked_component(_: Changed<Position>) {}

fn additions_of_an_untracked_component(_: Added<Position>) {}

fn get_mut_of_an_immutable_component(world: &mut World, e: Entity) {
    let _ = world.get_mut::<Cell>(e);
}

fn query_that_writes_an_immutable_component(_: Query<&mut Cell>) {}

fn main() {}
