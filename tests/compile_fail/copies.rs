// The right to write cannot be duplicated.
use transecs::prelude::*;
use transecs::{ChunksMut, IterMut, KeyIterMut, LinksMut, WorldIterMut};

#[derive(Component, Clone)]
struct Position(f32);

#[derive(QueryData)]
struct Moved<'a>(&'a mut Position);

fn duplicate<T: Clone>() {}

fn main() {
    duplicate::<View<&mut Position>>();
    duplicate::<IterMut<&mut Position>>();
    duplicate::<WorldIterMut<&mut Position>>();
    duplicate::<ChunksMut<&mut Position>>();
    duplicate::<Mut<Position>>();
    duplicate::<MovedItem>();
    duplicate::<KeyIterMut<u8>>();
    duplicate::<LinksMut<ChildOf>>();
    duplicate::<ResMut<Position>>();
    duplicate::<MessageWriter<u8>>();
}
