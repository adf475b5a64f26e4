//! `insert_batch`, `despawn_batch`, and the methods of a query that change all its matches.

use super::*;

/// Always an ordinary tag, so adding or removing it moves whole tables.
#[derive(Component, Clone, Copy)]
struct Tag;

fn order(world: &World) -> Vec<Entity> {
    list(world.iter::<(Entity, Has<Disabled>)>().map(|item| item.0))
}

/// Entities with an ordinary value, a tracked one, and in every third row a maybe one.
fn crowd(world: &mut World, numbers: std::ops::Range<u32>, extra: impl Bundle + Copy) -> Vec<Entity> {
    let entities = list(world.spawn_batch(numbers.clone().map(|n| (Plain(n), A(n), Health(n), extra))));
    for (n, &entity) in numbers.zip(&entities).filter(|it| it.0 % 3 == 0) {
        world.insert(entity, Sometimes(n)).unwrap();
    }
    entities
}

#[track_caller]
fn assert_intact(world: &World, entities: &[Entity]) {
    world.check().unwrap();
    for (n, &entity) in (0..).zip(entities) {
        let found = world.fetch::<(&Plain, &A, &Health, Option<&Sometimes>)>(entity).unwrap();
        assert_eq!(found, (&Plain(n), &A(n), &Health(n), (n % 3 == 0).then_some(&Sometimes(n))));
        assert_eq!(world.get::<Plain>(entity).unwrap(), &Plain(n));
    }
}

#[test]
fn a_batch_reports_its_first_dead_entity_and_does_the_others() {
    let mut world = World::new();
    let [a, b, c] = empties(&mut world);
    let [first, second] = [(); 2].map(|()| dead(&mut world));
    let items = [(a, A(1)), (first, A(2)), (b, A(3)), (second, A(4)), (a, A(5))];
    assert_fails(world.insert_batch(items), ErrorKind::DeadEntity, &[&first, &"A"]);
    assert_eq!([a, b].map(|it| *world.get::<A>(it).unwrap()), [A(5), A(3)]);

    assert_fails(world.despawn_batch([a, second, b, a]), ErrorKind::DeadEntity, &[&second]);
    assert_eq!(order(&world), [c]);
    let of_type = world.component::<A>();
    assert_fails(world.despawn_batch([of_type, c]), ErrorKind::InvalidId, &[&of_type]);
    assert!(world.is_empty());
}

#[test]
fn whole_tables_keep_their_values_and_their_order_however_full_the_other_table_is() {
    for &moving in SIZES {
        for &waiting in SIZES {
            let mut world = World::new();
            let entities = [crowd(&mut world, 0..waiting, Tag), crowd(&mut world, waiting..waiting + moving, ())];
            let entities = entities.concat();
            let mut untagged = Query::<&Plain, Without<Tag>>::new();
            assert_eq!(untagged.insert_all(&mut world, (Tag, B(7))), moving as usize);
            assert_intact(&world, &entities);
            assert_eq!(matching::<With<B>>(&world), entities[waiting as usize..]);

            let mut all = Query::<(Entity, &Plain)>::new();
            for _ in 0..2 {
                assert_eq!(all.remove_all::<(Tag, B)>(&mut world), entities.len());
                assert_intact(&world, &entities);
                assert_eq!(matching::<Or<(With<Tag>, With<B>)>>(&world), []);
                let before = list(all.iter(&world).map(|it| (it.0, *it.1)));
                assert_eq!(all.insert_all(&mut world, Tag), entities.len());
                assert_intact(&world, &entities);
                assert_eq!(list(all.iter(&world).map(|it| (it.0, *it.1))), before);
            }
            assert_eq!(all.despawn_all(&mut world), entities.len());
            assert!(world.is_empty() && entities.iter().all(|&entity| !world.contains(entity)));
            let again = crowd(&mut world, 0..moving, Tag);
            assert_intact(&world, &again);
        }
    }
}

#[test]
fn a_large_table_moves_to_an_empty_one_without_a_value_being_copied() {
    let mut world = World::new();
    let entities = crowd(&mut world, 0..200, ());
    let addresses = |world: &World| {
        let (plain, sometimes) = world.fetch::<(&Plain, &Sometimes)>(entities[0]).unwrap();
        (std::ptr::from_ref(plain), std::ptr::from_ref(sometimes))
    };
    let (before, mut query) = (addresses(&world), Query::<&Plain>::new());
    query.insert_all(&mut world, Tag);
    assert_eq!(addresses(&world), before);
    query.remove_all::<Tag>(&mut world);
    assert_eq!(addresses(&world), before);
}

#[test]
fn a_table_that_takes_in_rows_gives_each_match_one_value() {
    for target_first in [false, true] {
        let (mut world, mut drops) = (World::new(), Drops::default());
        for has in [target_first, !target_first] {
            for n in 0..5 {
                let entity = world.spawn(Plain(n));
                if has {
                    world.insert(entity, Cloned::new(drops.token())).unwrap();
                }
            }
        }
        let value = Cloned::new(drops.token());
        let clones = value.clones.clone();
        assert_eq!(Query::<&Plain>::new().insert_all(&mut world, value), 10);
        assert_eq!((clones.lock().unwrap().counts(), world.iter::<&Cloned>().count()), (vec![0; 10], 10));
        drops.assert_each_once();
    }
}

#[test]
fn only_the_rows_that_match_are_changed() {
    for &size in SIZES {
        let mut world = World::new();
        let entities = crowd(&mut world, 0..size, ());
        let thirds = list(entities.iter().copied().step_by(3));
        assert_eq!(Query::<&Sometimes>::new().insert_all(&mut world, (Tag, B(1))), thirds.len());
        assert_eq!(matching::<(With<Tag>, With<B>)>(&world), thirds);
        assert_intact(&world, &entities);

        let id = world.component::<Sometimes>();
        assert_eq!(Query::<()>::new().without_id(id).remove_all::<A>(&mut world), entities.len() - thirds.len());
        assert_eq!(matching::<With<A>>(&world), thirds);
        assert_eq!(Query::<(), Without<A>>::new().despawn_all(&mut world), entities.len() - thirds.len());
        assert_eq!(sorted(order(&world)), thirds);
        world.check().unwrap();
    }
}

#[test]
fn tables_that_a_query_walks_as_one_are_each_changed() {
    let mut world = World::new();
    let tags: [Entity; 3] = empties(&mut world);
    let entities = list((0..24).map(|n| world.spawn(Plain(n))));
    (0..).zip(&entities).for_each(|(n, &entity)| tag_by_bits(&mut world, entity, &tags, n % 8));
    let mut query = Query::<&Plain>::new();
    world.compact();
    assert_eq!(query.insert_all(&mut world, Tag), 24);
    assert_eq!(matching::<With<Tag>>(&world), entities);
    world.check().unwrap();
    world.compact();
    assert_eq!(query.despawn_all(&mut world), 24);
    assert_eq!(order(&world), tags);
    world.check().unwrap();
}

#[test]
fn a_sweep_in_the_middle_loses_no_table() {
    let mut world = World::new();
    let tags: [Entity; 11] = empties(&mut world);
    let entities = list((0..scaled(300)).map(|n| world.spawn(Plain(n))));
    (0..).zip(&entities).for_each(|(n, &entity)| tag_by_bits(&mut world, entity, &tags, n));
    let (mut query, mut counts) = (Query::<&Plain>::new(), Vec::new());
    macro_rules! insert_each {
        ($($n:literal)*) => {$(
            assert_eq!(query.insert_all(&mut world, Nth::<$n>), entities.len());
            assert_eq!(matching::<With<Nth<$n>>>(&world), entities);
            counts.push(world.stats().tables());
        )*};
    }
    #[derive(Component, Clone)]
    struct Nth<const N: usize>;
    insert_each!(0 1 2 3 4 5 6);
    assert!(cfg!(miri) || !counts.is_sorted(), "the empty tables were never swept: {counts:?}");
    world.check().unwrap();
}

#[test]
fn moved_rows_keep_their_ticks_and_new_values_are_news() {
    for (moving, waiting) in [(5, 0), (200, 0), (200, 37)] {
        let mut world = World::new();
        crowd(&mut world, 0..waiting, Tag);
        let entities = crowd(&mut world, 0..moving, ());
        let mut changed = Query::<Entity, Changed<Health>>::new();
        let mut added = Query::<Entity, Or<(Added<Health>, Added<Cell>)>>::new();
        assert_eq!(changed.iter(&world).count(), added.iter(&world).count());

        let written = list(entities.iter().copied().skip(3).step_by(61));
        written.iter().for_each(|&entity| world.get_mut::<Health>(entity).unwrap().0 += 1);
        Query::<(), Without<Tag>>::new().insert_all(&mut world, Tag);
        assert_eq!((list(changed.iter(&world)), list(added.iter(&world))), (written, vec![]));

        let all = order(&world);
        Query::<()>::new().insert_all(&mut world, Health(1));
        assert_eq!((list(changed.iter(&world)), list(added.iter(&world))), (all.clone(), vec![]));
        Query::<()>::new().insert_all(&mut world, Cell(1));
        assert_eq!((list(changed.iter(&world)), list(added.iter(&world))), (vec![], all));
        world.check().unwrap();
    }
}

#[test]
fn each_call_is_one_run() {
    let mut world = World::new();
    let entities = crowd(&mut world, 0..100, ());
    let mut hurt = Query::<(), Changed<Health>>::new();
    assert_eq!(hurt.insert_all(&mut world, B(0)), 100);
    assert_eq!(hurt.remove_all::<B>(&mut world), 0);
    world.get_mut::<Health>(entities[70]).unwrap().0 = 0;
    assert_eq!(hurt.insert_all(&mut world, Health(0)), 1);
    assert_eq!(hurt.despawn_all(&mut world), 1);
    assert!(!world.contains(entities[70]));
}

#[test]
fn disabled_entities_are_left_alone_and_enabling_shows_what_happened_meanwhile() {
    let mut world = World::new();
    let entities = crowd(&mut world, 0..200, ());
    let mut changed = Query::<Entity, Changed<Health>>::new();
    assert_eq!(changed.iter(&world).count(), 200);
    assert_eq!(Query::<()>::new().insert_all(&mut world, Disabled), 200);
    assert_eq!(Query::<()>::new().despawn_all(&mut world), 0);

    world.get_mut::<Health>(entities[150]).unwrap().0 = 150;
    assert_eq!(changed.iter(&world).count(), 0);
    assert_eq!(Query::<(), With<Disabled>>::new().remove_all::<Disabled>(&mut world), 200);
    assert_eq!(list(changed.iter(&world)), [entities[150]]);
    assert_intact(&world, &entities);
}

#[test]
fn resources_and_reserved_entities_do_not_match() {
    let mut world = World::new();
    world.insert_resource(A(9));
    let [old] = empties(&mut world);
    let reserved = world.reserve();
    assert_eq!(Query::<()>::new().insert_all(&mut world, A(1)), 1);
    assert_eq!(matching::<With<A>>(&world), [old]);
    let later = world.reserve();
    assert_eq!(Query::<()>::new().despawn_all(&mut world), 2);
    assert!(!world.contains(reserved) && world.contains(later));
    assert_eq!(world.resource::<A>().unwrap(), &A(9));
    world.check().unwrap();
}

#[test]
fn requirements_are_added_where_they_are_missing() {
    #[derive(Component, Clone)]
    #[component(requires(B))]
    struct Needy;

    let mut world = World::new();
    let entities = [world.spawn(A(0)), world.spawn((A(0), B(5)))];
    assert_eq!(Query::<&A>::new().insert_all(&mut world, Needy), 2);
    assert_eq!(entities.map(|entity| *world.get::<B>(entity).unwrap()), [B(0), B(5)]);
}

#[test]
fn a_table_that_has_what_the_bundle_requires_moves_whole() {
    #[derive(Component, Default)]
    struct Base;
    #[derive(Component, Clone)]
    #[component(requires(Base))]
    struct Needy;

    let mut world = World::new();
    let mut entities = crowd(&mut world, 0..200, ());
    world.insert_batch(entities.iter().map(|&entity| (entity, Base))).unwrap();
    entities.extend(crowd(&mut world, 200..203, Tag));
    let address = |world: &World| std::ptr::from_ref(world.get::<Plain>(entities[0]).unwrap());
    let (before, mut query) = (address(&world), Query::<&Plain>::new());
    assert_eq!(query.insert_all(&mut world, Needy), 203);
    assert_eq!(address(&world), before);
    assert_eq!(matching::<(With<Base>, With<Needy>)>(&world), entities);
    assert_intact(&world, &entities);
}

#[test]
fn a_hook_on_what_a_bundle_requires_does_not_keep_it_from_being_removed_whole() {
    #[derive(Component)]
    #[component(requires(B))]
    struct Needy;

    let mut world = World::new();
    let entities = list(world.spawn_batch((0..200).map(|n| (Plain(n), Needy))));
    world.on_remove::<B>(|_, _| unreachable!("a requirement stays"));
    let address = |world: &World| std::ptr::from_ref(world.get::<Plain>(entities[0]).unwrap());
    let before = address(&world);
    assert_eq!(Query::<&Plain>::new().remove_all::<Needy>(&mut world), 200);
    assert_eq!(address(&world), before);
    assert_eq!(matching::<(With<B>, Without<Needy>)>(&world), entities);
}

#[test]
fn keys_links_and_pooled_values_go_with_their_rows() {
    #[derive(Component)]
    #[component(maybe)]
    struct Large(Token, [u64; 40]);
    #[derive(Relation)]
    struct Owes(Token);

    for size in [3, 200] {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let (key, [bank]) = (world.define::<std::sync::Arc<Token>>("token"), empties(&mut world));
        let entities = crowd(&mut world, 0..size, ());
        for (n, &entity) in (0..).zip(&entities) {
            world.set_key(entity, key, drops.token().into()).unwrap();
            world.insert(entity, (Large(drops.token(), [n; 40]), Counted::<0>(drops.token()))).unwrap();
            world.relate(entity, Owes(drops.token()), bank).unwrap();
            world.relate(bank, Likes(0), entity).unwrap();
            world.relate(entity, Owes(drops.token()), entities[0]).unwrap();
        }
        let mut query = Query::<&Plain>::new();
        query.insert_all(&mut world, Tag);
        assert_intact(&world, &entities);
        for (n, &entity) in (0..).zip(&entities) {
            let large = world.get::<Large>(entity).unwrap();
            assert!(large.0.is_alive() && large.1 == [n; 40] && world.get_key(entity, key).unwrap().is_alive());
            assert!(world.link::<Owes>(entity, bank).unwrap().0.is_alive());
        }
        query.remove_all::<(Tag, Large, Counted<0>)>(&mut world);
        assert_eq!(drops.counts(), [0, 1, 1, 0, 0].repeat(size as usize));
        query.despawn_all(&mut world);
        assert_eq!((world.stats().links(), world.sources::<Owes>(bank).len()), (0, 0));
        drops.assert_each_once();
        world.check().unwrap();
    }
}

#[test]
fn despawning_all_takes_dependants_and_cleans_up_after_tags_and_observers() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let [parent, tag, observed, _] = [(); 4].map(|()| world.spawn(A(0)));
    let [holder] = empties(&mut world);
    world.spawn_child(parent, ()).unwrap();
    world.spawn_child(parent, A(1)).unwrap();
    world.add_id(holder, tag).unwrap();
    let token = drops.token();
    world.observe_entity(observed, move |_, _: &mut On<u8>| assert!(token.is_alive())).unwrap();

    assert_eq!(Query::<&A>::new().despawn_all(&mut world), 5);
    assert!(order(&world) == [holder] && !world.has_id(holder, tag));
    drops.assert_each_once();
    world.check().unwrap();
}

#[test]
fn despawning_all_finds_the_one_tag_in_a_table_wherever_its_index_lies() {
    for position in [0, 1, 62, 63, 64, 65, 130, 199] {
        let mut world = World::new();
        let entities = list(world.spawn_batch((0..200).map(A)));
        let [holder] = empties(&mut world);
        world.add_id(holder, entities[position]).unwrap();

        assert_eq!(Query::<&A>::new().despawn_all(&mut world), 200);
        assert_eq!(world.ids(holder).unwrap().count(), 0, "the tag was at {position}");
        world.check().unwrap();
    }
}

#[test]
fn despawning_all_of_a_cycle_runs_each_hook_once_dependants_first() {
    let (mut world, log) = (World::new(), Log::new());
    let [low, high] = [world.spawn(A(0)), world.spawn(A(1))];
    world.relate(low, DiesWith, high).unwrap();
    world.relate(high, DiesWith, low).unwrap();
    world.on_remove::<A>(log.hook(move |world, entity| (entity, world.contains(low))));

    assert_eq!(Query::<&A>::new().despawn_all(&mut world), 2);
    assert_eq!(log.take(), [(low, true), (high, false)]);
    assert!(world.is_empty());
    world.check().unwrap();
}

#[test]
fn hooks_fire_once_for_each_match_that_is_still_there() {
    let (mut world, log) = (World::new(), Log::new());
    let entities = [world.spawn((A(0), Tag)), world.spawn(A(1)), world.spawn((A(2), Tag)), world.spawn(A(3))];
    world.on_add::<B>(log.hook(move |world, entity| {
        _ = world.despawn(entities[2]);
        world.spawn(A(9));
        entity
    }));
    assert_eq!(Query::<&A>::new().insert_all(&mut world, B(0)), 4);
    let left = [entities[0], entities[1], entities[3]];
    assert_eq!(log.take(), left);

    let hook = world.on_remove::<B>(log.hook(|_, entity| entity));
    assert_eq!(Query::<&A>::new().remove_all::<B>(&mut world), 6);
    assert_eq!(log.take(), left);
    world.unhook(hook);

    world.on_remove::<Tag>(log.hook(|_, entity| entity));
    assert_eq!(Query::<&A>::new().despawn_all(&mut world), 6);
    assert!(log.take() == [entities[0]] && world.is_empty());
}

#[test]
fn a_hook_may_change_all_the_matches_of_a_query() {
    let (mut world, log) = (World::new(), Log::new());
    let entities = list(world.spawn_batch((0..3).map(|n| (A(n), Tag))));
    world.on_remove::<Tag>(log.hook(|world, _| {
        let mut query = Query::<&A>::new();
        [query.insert_all(world, B(0)), query.remove_all::<Tag>(world), query.despawn_all(world)]
    }));
    world.despawn(entities[1]).unwrap();
    assert_eq!((log.take().len(), world.len()), (3, 0));
    world.check().unwrap();
}

#[test]
fn the_slots_of_despawned_matches_are_used_again_from_the_lowest_up() {
    for (count, others) in [(scaled(500), 0), (6, scaled(2000))] {
        let mut world = World::new();
        let entities = list(world.spawn_batch((0..count).map(A)));
        world.spawn_batch((0..others).map(Plain));
        entities.iter().step_by(3).for_each(|&entity| world.insert(entity, (Tag, B(0))).unwrap());
        Query::<&A>::new().despawn_all(&mut world);
        assert!(world.spawn_batch((0..count).map(A)).map(Entity::index).eq(0..count));
    }
}

#[test]
fn a_restored_world_replays_the_same_whatever_its_capacities_and_vacant_columns() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Kept;
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Moved;

    let mut world = World::new();
    world.spawn_batch((0..150).map(|_| Kept));
    let snapshot = world.snapshot().unwrap();
    let play = |world: &mut World| {
        Query::<&Kept>::new().insert_all(world, Moved);
        world.spawn_batch((0..70).map(|_| Kept));
        Query::<&Kept>::new().remove_all::<Moved>(world);
        let moved = order(world);
        Query::<&Kept>::new().despawn_all(world);
        (moved, list(world.spawn_batch((0..300).map(|_| ()))))
    };
    let first = play(&mut world);
    world.spawn_batch((0..scaled(5000)).map(|n| (Kept, Sometimes(n))));
    world.restore(&snapshot).unwrap();
    assert_eq!(play(&mut world), first);
    world.check().unwrap();
}

#[test]
fn a_link_that_an_entity_once_had_does_not_change_how_a_restored_world_replays() {
    let mut world = World::new();
    let [relation, target] = empties(&mut world);
    let entities = list(world.spawn_batch((0..9).map(Plain)));
    entities.iter().step_by(2).for_each(|&entity| world.insert(entity, Sometimes(0)).unwrap());
    world.add_id(entities[4], Id::pair(relation, target)).unwrap();
    world.remove_id(entities[4], Id::pair(relation, target)).unwrap();
    let snapshot = world.snapshot().unwrap();
    let play = |world: &mut World| {
        Query::<&Sometimes>::new().despawn_all(world);
        (order(world), empties::<5>(world))
    };
    let first = play(&mut world);
    world.restore(&snapshot).unwrap();
    assert_eq!(play(&mut world), first);
}

/// Each clone has a token of its own. The one after `limit` panics.
#[derive(Component)]
struct Cloned {
    _token: Token,
    clones: std::sync::Arc<std::sync::Mutex<Drops>>,
    limit: usize,
}

impl Cloned {
    fn new(token: Token) -> Cloned {
        Cloned { _token: token, clones: Default::default(), limit: usize::MAX }
    }
}

impl Clone for Cloned {
    fn clone(&self) -> Cloned {
        if self.clones.lock().unwrap().counts().len() == self.limit {
            planned_panic();
        }
        Cloned::new(self.clones.lock().unwrap().token())
    }
}

#[test]
fn a_clone_that_panics_leaves_every_row_whole() {
    for limit in [0, 2, 4, 7] {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let entities = [crowd(&mut world, 0..4, ()), crowd(&mut world, 4..8, Tag)].concat();
        let value = Cloned { limit, ..Cloned::new(drops.token()) };
        let clones = value.clones.clone();
        assert!(!survives(|| _ = Query::<&A>::new().insert_all(&mut world, (B(0), value))));
        assert_intact(&world, &entities);
        assert_eq!(matching::<With<B>>(&world), matching::<With<Cloned>>(&world));
        drop(world);
        drops.assert_each_once();
        clones.lock().unwrap().assert_each_once();
    }
}

#[test]
fn a_drop_or_a_hook_that_panics_leaves_a_valid_world_and_drops_nothing_twice() {
    let changes: [fn(&mut World, Vec<Entity>, &mut Drops); 5] = [
        |world, _, _| _ = Query::<&A>::new().despawn_all(world),
        |world, _, _| _ = Query::<&A>::new().remove_all::<(Cloned, Counted<0>)>(world),
        |world, _, drops| _ = Query::<&A>::new().insert_all(world, (Cloned::new(drops.token()), Tag)),
        |world, entities, _| _ = world.despawn_batch(entities),
        |world, entities, drops| _ = world.insert_batch(entities.into_iter().map(|e| (e, Cloned::new(drops.token())))),
    ];
    for (change, size, hooked) in changes.into_iter().flat_map(|it| [(it, 5, false), (it, 200, false), (it, 5, true)]) {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let entities = list(world.spawn_batch((0..size).map(|n| {
            let token = if n == 2 && !hooked { drops.bomb() } else { drops.token() };
            (A(n), Cloned::new(token), Counted::<0>(drops.token()))
        })));
        if hooked {
            let victim = entities[2];
            let hook = move |_: &mut World, entity| {
                if entity == victim {
                    planned_panic()
                }
            };
            world.on_remove::<Cloned>(hook);
            world.on_replace::<Cloned>(hook);
        }
        assert!(!survives(|| change(&mut world, entities, &mut drops)));
        world.check().unwrap();
        assert!(world.iter::<&Counted<0>>().all(|it| it.0.is_alive()));
        drop(world);
        drops.assert_each_once();
    }
}

#[test]
fn an_iterator_that_panics_leaves_the_items_before_it_done() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let entities: [Entity; 4] = empties(&mut world);
    let until = |end: usize| {
        entities.into_iter().inspect(move |&it| {
            if it == entities[end] {
                planned_panic()
            }
        })
    };
    assert!(!survives(|| _ = world.insert_batch(until(3).map(|entity| (entity, Counted::<0>(drops.token()))))));
    assert_eq!(matching::<With<Counted<0>>>(&world), entities[..3]);
    assert!(!survives(|| _ = world.despawn_batch(until(2))));
    assert_eq!((sorted(order(&world)), drops.counts()), (entities[2..].to_vec(), vec![1, 1, 0]));
    world.check().unwrap();
}
