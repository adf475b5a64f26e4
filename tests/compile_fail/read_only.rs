// A shared borrow of the world or of a view never yields anything that writes.
use transecs::prelude::*;
use transecs::TargetsMut;

#[derive(Component)]
struct Position(f32);

#[derive(Relation)]
struct Likes(f32);

#[derive(QueryData)]
struct Inner<'a>(Option<&'a mut Position>);

#[derive(QueryData)]
struct Outer<'a>(Entity, Inner<'a>);

fn iter(world: &World) {
    world.iter::<&mut Position>();
}

fn fetch_of_a_nested_write(world: &World, e: Entity) {
    world.fetch::<Outer>(e);
}

fn links(world: &World) {
    world.iter::<TargetsMut<Likes>>();
}

fn view(world: &World, query: &mut Query<&mut Position>) {
    query.view(world);
}

fn main() {}
