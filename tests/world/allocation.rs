//! What allocates nothing once it is warm, and that a world gives all its memory back.

use super::*;
use std::hint::black_box;

/// Asserts that `work` allocates nothing after its first two calls.
#[track_caller]
fn assert_warm(mut work: impl FnMut()) {
    work();
    work();
    assert_eq!(allocations(|| (0..scaled(50)).for_each(|_| work())), 0);
}

fn varied() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let tags: [_; 4] = empties(&mut world);
    let entities = list((0..scaled(200)).map(|n| world.spawn((A(n), B(n), Health(n)))));
    for (n, &entity) in (0..).zip(&entities) {
        tag_by_bits(&mut world, entity, &tags, n);
        world.relate(entity, ChildOf, tags[n as usize % 4]).unwrap();
    }
    entities.iter().step_by(3).for_each(|&entity| world.remove::<B>(entity).unwrap());
    (world, entities)
}

#[test]
fn the_allocator_counts() {
    let (kept, used) = heap(|| black_box(vec![0u8; 100]));
    assert_eq!((used.allocations, used.bytes), (1, 100));
    assert_eq!(heap(|| drop(kept)).1.bytes, -100);
}

#[test]
fn warm_queries_allocate_nothing() {
    let (mut world, entities) = varied();
    let mut writer = Query::<(&mut Health, Option<&B>), Or<(With<A>, Without<C>)>>::new();
    let mut reader = Query::<(&A, Has<B>), Changed<Health>>::new();
    assert_warm(|| {
        writer.iter_mut(&mut world).for_each(|(mut health, _)| health.0 += 1);
        assert_eq!(reader.iter(&world).count(), entities.len());
        assert!(writer.get_mut(&mut world, entities[1]).is_ok());
        let mut view = writer.view_mut(&mut world);
        assert_eq!(view.chunks_mut().map(|(health, _)| health.len()).sum::<usize>(), view.count());
        assert!(view.get_disjoint_mut([entities[0], entities[1]]).is_ok());
    });
}

#[test]
fn warm_queries_by_id_allocate_nothing() {
    let (mut world, entities) = varied();
    let parent = world.parent(entities[0]).unwrap();
    let mut children = Query::<&mut A>::new().with_id(Id::pair(world.relation::<ChildOf>(), parent));
    let mut tagged = Query::<&A>::new().with_id(parent);
    assert_warm(|| {
        assert_eq!(children.iter_mut(&mut world).count(), entities.len() / 4);
        assert_eq!(tagged.iter(&world).count(), entities.len() / 2);
    });
}

#[test]
fn a_warm_split_allocates_nothing() {
    let (mut world, entities) = varied();
    let (mut with, mut without) = (Query::<&mut A, With<B>>::new(), Query::<&mut A, Without<B>>::new());
    assert_warm(|| {
        let (with, without) = world.split((&mut with, &mut without)).unwrap();
        assert_eq!(with.count() + without.count(), entities.len());
    });
}

#[test]
fn warm_toggles_allocate_nothing() {
    let (mut world, entities) = varied();
    assert_warm(|| {
        entities.iter().for_each(|&entity| world.insert(entity, (C(0), Cell(0))).unwrap());
        entities.iter().for_each(|&entity| world.remove::<Cell>(entity).unwrap());
        entities.iter().for_each(|&entity| _ = world.take::<C>(entity).unwrap());
    });
}

#[test]
fn warm_toggles_with_hooks_allocate_nothing() {
    let (mut world, entities) = varied();
    world.on_add::<C>(|world, entity| world.get_mut::<A>(entity).unwrap().0 += 1);
    world.on_remove::<C>(|world, entity| world.get_mut::<A>(entity).unwrap().0 += 1);
    assert_warm(|| {
        world.insert(entities[0], C(0)).unwrap();
        world.remove::<C>(entities[0]).unwrap();
    });
    assert_eq!(world.get::<A>(entities[0]).unwrap().0, 2 * (2 + scaled(50)));
}

#[test]
fn a_lookup_that_misses_allocates_nothing_even_the_first_time() {
    let (mut world, entities) = varied();
    let (key, gone, entity) = (world.define::<u8>("key"), dead(&mut world), entities[0]);
    let mut query = Query::<&B, Without<Plain>>::new();
    world.insert(entities[1], Plain(0)).unwrap();
    world.insert(entities[2], Disabled).unwrap();
    query.view(&world);
    let count = allocations(|| {
        for entity in [entity, gone] {
            assert!(world.get::<B>(entity).is_err() && world.get::<Marker>(entity).is_err());
            assert!(world.get_mut::<B>(entity).is_err() && world.get_mut::<Marker>(entity).is_err());
            assert!(world.take::<B>(entity).is_err() && world.take::<Marker>(entity).is_err());
            assert!(world.fetch::<(&A, &B)>(entity).is_err() && world.fetch_mut::<(&mut A, &Marker)>(entity).is_err());
            assert!(world.link::<ChildOf>(entity, entity).is_err() && world.link_mut::<Likes>(entity, entity).is_err());
            assert!(query.get(&world, entity).is_err());
            assert!(world.get_key(entity, key).is_err() && world.get_key_mut(entity, key).is_err());
        }
        assert!(query.get(&world, entities[1]).is_err() && query.get(&world, entities[2]).is_err());
        assert!(query.single(&world).is_err());
        assert!(world.resource::<A>().is_err() && world.resource_mut::<Marker>().is_err());
    });
    assert_eq!(count, 0);
}

#[test]
fn a_dropped_world_frees_everything() {
    let build = || {
        let (mut world, entities) = varied();
        let key = world.define::<String>("name");
        for &entity in &entities {
            world.insert(entity, Holder(vec![1u8; 9])).unwrap();
            world.set_key(entity, key, entity.to_string()).unwrap();
            world.relate(entities[0], Likes(0), entity).unwrap();
        }
        world.compact();
        world.despawn(world.parent(entities[1]).unwrap()).unwrap();
        world.insert_resource(Holder(String::from("resource")));
        world.on_add::<A>(move |_, _| _ = black_box(&entities));
    };
    // The first call pays for whatever the process sets up once.
    build();
    assert_eq!(heap(build).1.bytes, 0);
}
