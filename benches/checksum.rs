//! `World::checksum` beside a hash of the same values written by hand, a save that is hashed, and `World::diff`.

mod common;

use bytemuck::{Pod, Zeroable, cast_slice};
use common::{group, run};
use criterion::Criterion;
use serde::{Deserialize, Serialize};
use std::hash::Hasher;
use std::hint::black_box;
use transecs::{FirstTarget, Registry, Sources, prelude::*};
use twox_hash::XxHash3_64;

const ROWS: usize = 200_000;
/// Each tree has a root with three children, each of which has two.
const PARENTS: [usize; 9] = [0, 0, 0, 1, 1, 2, 2, 3, 3];

#[derive(Component, Clone, Serialize, Deserialize)]
struct Name(String);

macro_rules! floats {
    ($($name:ident: $($field:ident)*;)*) => {$(
        #[derive(Component, Clone, Copy, Serialize, Deserialize, Pod, Zeroable)]
        #[repr(C)]
        struct $name {
            $($field: f32),*
        }
    )*};
}
floats! {
    Position: x y z;
    Velocity: x y z;
    Health: points;
}

fn main() {
    run(&[checksum]);
}

fn populated() -> World {
    let mut world = World::new();
    let body = |n: usize| {
        let x = n as f32;
        let motion = (Position { x, y: -x, z: 0.5 }, Velocity { x: 1.0, y: x, z: 3.0 });
        (Name(format!("unit number {n}")), motion, Health { points: 100.0 })
    };
    let entities: Vec<_> = world.spawn_batch((0..ROWS).map(body)).collect();
    for tree in entities.chunks(1 + PARENTS.len()) {
        tree[1..].iter().zip(PARENTS).for_each(|(&child, parent)| world.relate(child, ChildOf, tree[parent]).unwrap());
    }
    world
}

/// Columns of floats go to the hash as they lie, and the rest by way of a buffer. It leaves out the ids to come, and
/// depends on the byte order.
#[derive(Default)]
struct ByHand {
    floats: Query<(&'static Position, &'static Velocity, &'static Health)>,
    rest: Query<(Entity, &'static Name, Option<FirstTarget<ChildOf>>, Option<Sources<ChildOf>>)>,
}

impl ByHand {
    #[inline(never)]
    fn hash(&mut self, world: &World) -> u64 {
        let (mut hasher, mut buffer) = (XxHash3_64::new(), Vec::with_capacity(16 * 1024));
        for (positions, velocities, healths) in self.floats.view(world).chunks() {
            let columns = [cast_slice(positions), cast_slice(velocities), cast_slice(healths)];
            columns.into_iter().for_each(|bytes| hasher.write(bytes));
        }
        self.rest.iter(world).for_each(|(entity, name, parent, children)| {
            buffer.extend_from_slice(&entity.to_bits().to_le_bytes());
            buffer.extend_from_slice(&parent.map_or(0, Entity::to_bits).to_le_bytes());
            buffer.extend_from_slice(name.0.as_bytes());
            buffer.push(0xff);
            if let Some(children) = children {
                children.for_each(|child| buffer.extend_from_slice(&child.to_bits().to_le_bytes()));
            }
            if buffer.len() >= 8 * 1024 {
                hasher.write(&buffer);
                buffer.clear();
            }
        });
        hasher.write(&buffer);
        hasher.finish()
    }
}

fn checksum(criterion: &mut Criterion) {
    let registry = Registry::new().component::<Name>("name").component::<Health>("health");
    let registry = registry.component::<Position>("position").component::<Velocity>("velocity");
    let (world, other, mut by_hand) = (populated(), populated(), ByHand::default());
    let mut group = group(criterion, "checksum", ROWS);

    group.bench_function("by hand", |b| b.iter(|| by_hand.hash(black_box(&world))));
    group.bench_function("checksum", |b| b.iter(|| black_box(&world).checksum(&registry).unwrap()));
    let save = || postcard::to_allocvec(&black_box(&world).save(&registry)).unwrap();
    group.bench_function("hashed save", |b| b.iter(|| XxHash3_64::oneshot(&save())));
    group.bench_function("diff", |b| b.iter(|| assert!(black_box(&world).diff(&other, &registry).unwrap().is_empty())));
}
