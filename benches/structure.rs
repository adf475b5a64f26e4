//! Structural changes: spawning, despawning, and moving rows between tables.

mod common;

use common::*;
use criterion::Criterion;
use transecs::prelude::*;

fn main() {
    run(&[lifetimes, moves, overwrite, all_matches]);
}

fn lifetimes(criterion: &mut Criterion) {
    let one_by_one = |world: &mut World| (0..ENTITIES).for_each(|_| _ = world.spawn(body()));
    let batch = |world: &mut World| _ = world.spawn_batch((0..ENTITIES).map(|_| body()));
    let renew = |world: &mut World| *world = World::new();
    let mut spawn = group(criterion, "spawn", ENTITIES);
    after(&mut spawn, "new_world/one_by_one", World::new(), renew, one_by_one);
    after(&mut spawn, "new_world/batch", World::new(), renew, batch);
    after(&mut spawn, "cleared_world/one_by_one", World::new(), World::clear, one_by_one);
    after(&mut spawn, "cleared_world/batch", World::new(), World::clear, batch);
    spawn.finish();

    let mut despawn = group(criterion, "despawn", ENTITIES);
    for (name, order) in [("in_order", <[Entity]>::to_vec as fn(&[Entity]) -> Vec<Entity>), ("shuffled", shuffled)] {
        after(
            &mut despawn,
            name,
            (World::new(), Vec::new()),
            |(world, entities)| *entities = order(&spawn_many(world, ENTITIES, body())),
            |(world, entities)| entities.iter().for_each(|&e| world.despawn(e).unwrap()),
        );
    }
    after(&mut despawn, "clear", World::new(), batch, World::clear);
}

/// Inserts a component on every entity and removes it again: two moves each, which carry the named number of columns.
///
/// In one table the same two edges serve every move. In 4,096, each move takes another edge than the one before.
fn moves(criterion: &mut Criterion) {
    fn carry<B: Bundle + Copy + Default>(group: &mut Group, tables: usize, columns: usize) {
        let (mut world, entities) = spread(tables, B::default());
        group.bench_function(format!("{columns}_columns"), |b| {
            b.iter(|| {
                entities.iter().for_each(|&e| world.insert(e, Position::default()).unwrap());
                entities.iter().for_each(|&e| world.remove::<Position>(e).unwrap());
            });
        });
    }

    for tables in [1, 4096] {
        let group = &mut group(criterion, &format!("move/{tables}_tables"), 2 * ENTITIES);
        carry::<Value<0>>(group, tables, 1);
        carry::<(Value<0>, Value<1>)>(group, tables, 2);
        carry::<(Value<0>, Value<1>, Value<2>)>(group, tables, 3);
        carry::<Eight>(group, tables, 8);
        carry::<(Eight<0>, Eight<1>, Eight<2>, Eight<3>)>(group, tables, 32);
    }
}

/// An insert that moves nothing.
fn overwrite(criterion: &mut Criterion) {
    let mut group = group(criterion, "overwrite", ENTITIES);
    for tables in [1, 4096] {
        let (mut world, entities) = spread(tables, body());
        group.bench_function(format!("{tables}_tables"), |b| {
            b.iter(|| entities.iter().for_each(|&e| world.insert(e, Position::default()).unwrap()));
        });
    }
}

/// Changes every match of a query, in one call. A tag comes and goes; a value is cloned for each entity as well.
fn all_matches(criterion: &mut Criterion) {
    #[derive(Component, Clone)]
    struct Tag;

    fn come_and_go<B: Bundle + Clone>(group: &mut Group, name: &str, tables: usize, bundle: B) {
        let (mut world, mut query) = (spread(tables, body()).0, Query::<&Position>::new());
        group.bench_function(format!("{name}/{tables}_tables"), |b| {
            b.iter(|| query.insert_all(&mut world, bundle.clone()) + query.remove_all::<B>(&mut world));
        });
    }

    let group = &mut group(criterion, "all_matches", ENTITIES);
    for tables in [1, 4096] {
        come_and_go(group, "tag", tables, Tag);
        come_and_go(group, "value", tables, Value::<0>(1));
    }
    after(
        group,
        "despawn",
        (World::new(), Query::<&Position>::new()),
        |(world, _)| _ = spawn_many(world, ENTITIES, body()),
        |(world, query)| _ = query.despawn_all(world),
    );
}
