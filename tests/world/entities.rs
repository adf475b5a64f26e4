//! Handles, and the life of an entity from `spawn` or `reserve` to `despawn` or `clear`.

use crate::ordinary::*;
use std::collections::BTreeSet;

#[test]
fn a_handle_is_eight_bytes_even_when_optional() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
}

#[test]
fn a_handle_survives_the_trip_through_bits() {
    let mut world = World::new();
    for entity in [dead(&mut world), world.spawn(()), world.spawn(()), world.component::<A>()] {
        assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    }
    assert_eq!(Entity::from_bits(0), None);
}

#[test]
fn worlds_queries_and_errors_cross_threads() {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let (mut world, mut query) = (shared(World::default()), shared(Query::<&A>::default()));
    let entity = world.spawn(A(7));
    let error = shared(world.get::<B>(entity).unwrap_err());
    let seen = std::thread::spawn(move || (*query.single(&world).unwrap(), error.kind())).join().unwrap();
    assert_eq!(seen, (A(7), ErrorKind::MissingComponent));
}

#[test]
fn a_world_prints_for_debugging() {
    assert!(format!("{:?}", World::new()).starts_with("World"));
}

#[test]
fn an_error_of_the_users_own_keeps_its_message_and_source() {
    let error = Error::other(std::fmt::Error);
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Other, std::fmt::Error.to_string()));
    assert!(std::error::Error::source(&error).unwrap().is::<std::fmt::Error>());
}

#[test]
fn a_query_yields_the_current_generation_of_a_recycled_slot() {
    let mut world = World::new();
    let [a, b] = empties(&mut world);
    world.despawn(a).unwrap();
    world.despawn(b).unwrap();
    let c = dead(&mut world);
    let d = world.spawn(());
    assert!(![a, b, c].contains(&d));
    assert_eq!(matching::<()>(&world), [d]);
    assert_eq!(list(world.iter::<Entity>()), [d]);
}

#[test]
fn despawning_twice_spares_the_slots_next_owner() {
    let mut world = World::new();
    let a = world.spawn(A(1));
    world.despawn(a).unwrap();
    let b = world.spawn((A(2), B(3)));
    assert_eq!(a.index(), b.index());
    assert_fails(world.despawn(a), ErrorKind::DeadEntity, &[&a]);
    assert_eq!(world.fetch::<(&A, &B)>(b).unwrap(), (&A(2), &B(3)));
    assert_eq!(world.len(), 1);
}

#[test]
fn handles_from_before_clear_stay_dead() {
    let mut world = World::new();
    let old = list(world.spawn_batch((0..70).map(A)));
    world.clear();
    assert_eq!(world.len(), 0);
    let new = list((0..70).map(|n| world.spawn(A(n))));
    assert!(old.iter().all(|&entity| !world.contains(entity)));
    assert_eq!(matching::<With<A>>(&world), sorted(new));
    world.check().unwrap();
}

#[test]
fn every_call_refuses_a_dead_forged_or_foreign_handle() {
    let mut world = World::new();
    let key = world.define::<u8>("key");
    let [kept, gone, replaced] = [1, 2, 3].map(|n| world.spawn(A(n)));
    world.despawn(replaced).unwrap();
    world.spawn(A(4));
    world.despawn(gone).unwrap();
    let foreign = World::new().spawn_batch((0..50).map(A)).next_back().unwrap();
    let near = (1..5).flat_map(|step| [kept, gone].map(|entity| entity.to_bits() + (step << 32)));
    let far = [u64::MAX, 1 << 32 | 0x7fff_ffff, 1 << 32 | 0xffff_ffff, 1 << 32 | 0x8000_1000, 3 << 32 | 0x8000_0000];
    let forged = near.chain(far).filter_map(Entity::from_bits);
    let mut query = Query::<&mut A>::new();
    let tables = world.stats().tables();

    for bad in [gone, replaced, foreign].into_iter().chain(forged) {
        assert!(!world.contains(bad) && !world.has::<A>(bad) && !world.has_id(bad, kept), "{bad}");
        let results = [
            world.despawn(bad),
            world.clear_entity(bad),
            world.insert(bad, (B(0), C(0))),
            world.insert(bad, Sometimes(0)),
            world.insert(bad, ()),
            world.remove::<A>(bad),
            world.remove::<Sometimes>(bad),
            world.remove::<Holder<u8>>(bad),
            world.take::<A>(bad).map(drop),
            world.get::<A>(bad).map(drop),
            world.get::<Holder<u16>>(bad).map(drop),
            world.get_mut::<A>(bad).map(drop),
            world.fetch::<Entity>(bad).map(drop),
            world.fetch_mut::<Option<&mut A>>(bad).map(drop),
            query.get(&world, bad).map(drop),
            query.get_mut(&mut world, bad).map(drop),
            world.add_id(bad, kept),
            world.remove_id(bad, kept),
            world.set_key(bad, key, 1),
            world.get_key(bad, key).map(drop),
            world.relate(bad, Likes(0), kept),
            world.relate(kept, Likes(0), bad),
            world.unrelate::<Likes>(bad, kept),
            world.link::<Likes>(bad, kept).map(drop),
            world.trigger(bad, ()),
            world.bubble::<ChildOf, _>(bad, ()),
            world.observe_entity::<()>(bad, |_, _| {}).map(drop),
        ];
        results.into_iter().for_each(|result| assert_fails(result, ErrorKind::DeadEntity, &[&bad]));
    }
    assert_eq!(sorted(world.iter::<&A>().map(|a| a.0)), [1, 4]);
    assert_eq!(world.stats().tables(), tables);
    world.check().unwrap();
}

#[test]
fn clearing_an_entity_leaves_it_alive_with_only_the_links_into_it() {
    let mut world = World::new();
    let [parent, child, tag, relation] = empties(&mut world);
    let key = world.define::<u8>("key");
    let entity = world.spawn((A(1), Sometimes(2), Disabled));
    world.add_id(entity, tag).unwrap();
    world.add_id(entity, Id::pair(relation, tag)).unwrap();
    world.set_key(entity, key, 3).unwrap();
    world.relate(entity, ChildOf, parent).unwrap();
    world.relate(child, ChildOf, entity).unwrap();
    world.add_id(child, entity).unwrap();

    world.clear_entity(entity).unwrap();
    assert_eq!(world.fetch::<(Has<A>, Has<Sometimes>, Has<Disabled>)>(entity).unwrap(), (false, false, false));
    assert!(![tag.into(), key.into(), Id::any_target(relation)].iter().any(|&id| world.has_id(entity, id)));
    assert_eq!((world.parent(entity), world.children(parent).count()), (None, 0));
    assert_eq!(list(world.children(entity)), [child]);
    assert!(world.has_id(child, entity));
    world.check().unwrap();
}

/// Gives `items`, whatever `hint` says.
struct Lying<I> {
    items: I,
    hint: (usize, Option<usize>),
}

impl<I: Iterator> Iterator for Lying<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.hint
    }
}

#[test]
fn a_batch_spawns_what_it_is_given_whatever_it_was_promised() {
    for (hint, given) in
        [((50, Some(50)), 25), ((0, None), 100), ((3, Some(3)), 130), ((0, Some(0)), 1), ((9, None), 0)]
    {
        let mut world = World::new();
        let items = (0..given).map(|n| (A(n), Sometimes(n), Health(n)));
        let spawned = list(world.spawn_batch(Lying { items, hint }));
        assert_eq!((spawned.len(), world.len()), (given as usize, given as usize));
        for (n, entity) in (0..).zip(spawned) {
            assert_eq!(world.fetch::<(&A, &Sometimes, &Health)>(entity).unwrap(), (&A(n), &Sometimes(n), &Health(n)));
        }
        world.check().unwrap();
    }
}

#[test]
fn a_batch_is_spawned_even_if_its_handles_are_not_read() {
    let mut world = World::new();
    let _ = world.spawn_batch((0..5).map(A));
    assert_eq!(sorted(world.iter::<&A>().map(|a| a.0)), [0, 1, 2, 3, 4]);
}

#[test]
fn a_batch_gives_the_handles_and_order_of_a_loop() {
    let [mut batched, mut looped] = [(); 2].map(|()| {
        let mut world = World::new();
        let first = list((0..10).map(|n| world.spawn(A(n))));
        [7, 2, 5].into_iter().for_each(|n| world.despawn(first[n]).unwrap());
        world
    });
    assert_eq!(list(batched.spawn_batch((10..20).map(A))), list((10..20).map(|n| looped.spawn(A(n)))));
    assert_eq!(list(batched.iter::<(Entity, &A)>()), list(looped.iter::<(Entity, &A)>()));
}

#[test]
fn a_reserved_entity_is_alive_and_empty_from_the_next_change_on() {
    let changes: [fn(&mut World, Entity); 7] = [
        |world, _| _ = world.spawn(B(0)),
        |world, _| _ = world.spawn_batch([B(0)]),
        |world, other| world.insert(other, B(0)).unwrap(),
        |world, other| world.insert(other, Sometimes(1)).unwrap(),
        |world, other| world.remove::<Sometimes>(other).unwrap(),
        |world, other| world.despawn(other).unwrap(),
        |world, other| world.relate(other, Likes(0), other).unwrap(),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut world = World::new();
        let other = world.spawn((A(0), Sometimes(0)));
        dead(&mut world);
        let reserved = [world.reserve(), world.reserve()];
        change(&mut world, other);
        let empty = matching::<(Without<A>, Without<B>)>(&world);
        assert_eq!(empty, sorted(reserved), "change {number}");
        world.check().unwrap();
    }
}

#[test]
fn reordering_sources_is_a_change_that_brings_reserved_entities_to_life() {
    let mut world = World::new();
    let [child, parent] = empties(&mut world);
    world.relate(child, ChildOf, parent).unwrap();
    let reserved = world.reserve();
    world.reorder_source::<ChildOf>(parent, child, 0).unwrap();
    assert!(world.contains(reserved));
    let reserved = world.reserve();
    world.sort_sources_by_key::<ChildOf, _>(reserved, |_, source| source).unwrap();
}

#[test]
fn a_reserved_entity_can_be_the_subject_of_the_next_change() {
    let mut world = World::new();
    let a = world.reserve();
    world.insert(a, A(1)).unwrap();
    let b = world.reserve();
    world.relate(a, ChildOf, b).unwrap();
    let tag = world.reserve();
    world.add_id(a, tag).unwrap();
    let c = world.reserve();
    world.despawn(c).unwrap();
    assert_eq!(matching::<()>(&world), sorted([a, b, tag]));
    let last = world.reserve();
    world.clear();
    let next = world.spawn(());
    assert!(!world.contains(last));
    assert_eq!(matching::<()>(&world), [next]);
    world.check().unwrap();
}

#[test]
fn threads_reserve_distinct_entities() {
    let mut world = World::new();
    let old = list(world.spawn_batch((0..scaled(500)).map(A)));
    world.clear();
    let reserved: BTreeSet<Entity> = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| list((0..scaled(300)).map(|_| world.reserve()))));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(reserved.len(), 4 * scaled(300) as usize);
    world.spawn(A(0));
    assert_eq!(matching::<Without<A>>(&world), list(reserved));
    assert!(old.iter().all(|&entity| !world.contains(entity)));
    world.check().unwrap();
}
