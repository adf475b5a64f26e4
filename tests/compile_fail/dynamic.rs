//! A chunk's slices end with the call that it was given to, and the world is borrowed meanwhile.

use transecs::{DynamicQuery, World};

fn main() {
    let (mut world, mut query) = (World::new(), DynamicQuery::new());
    let mut kept = Vec::new();
    _ = query.for_each_chunk(&mut world, |mut chunk| chunk.write::<u32>(0).map(|values| kept.push(values)));
    _ = query.for_each_chunk(&mut world, |chunk| world.despawn(chunk.entities()[0]));
}
