//! `View::iter_many` and `for_each_many_mut`, which look up a list of entities.

use super::*;

/// Entities whose `A` and `Health` are their position, spread over four tables.
fn numbered(world: &mut World, count: u32) -> Vec<Entity> {
    let tags: [Entity; 2] = empties(world);
    let entities = list(world.spawn_batch((0..count).map(|n| (A(n), Health(n)))));
    (0..).zip(&entities).for_each(|(n, &entity)| tag_by_bits(world, entity, &tags, n));
    entities
}

/// The entities that both methods visit, in order.
#[track_caller]
fn visited<F: QueryFilter>(world: &mut World, mut query: Query<(Entity, &A), F>, entities: &[Entity]) -> Vec<Entity> {
    let (mut view, mut written) = (query.view_mut(world), Vec::new());
    view.for_each_many_mut(entities.iter().copied(), |(entity, _)| written.push(entity));
    assert_eq!(list(view.iter_many(entities.iter().copied()).map(|item| item.0)), written);
    written
}

#[test]
fn entities_come_in_the_order_given_and_as_often_as_they_are_named() {
    let mut world = World::new();
    let entities = numbered(&mut world, 6);
    let (named, mut query) = ([5, 0, 0, 3, 5, 0].map(|n| entities[n]), Query::<&mut A>::new());
    let (mut view, mut seen) = (query.view_mut(&mut world), Vec::new());
    assert_eq!(list(view.iter_many(named).map(|a| a.0)), [5, 0, 0, 3, 5, 0]);
    assert_eq!(view.iter_many([]).count(), 0);

    view.for_each_many_mut(named, |a| {
        seen.push(a.0);
        a.0 += 10;
    });
    assert_eq!(seen, [5, 0, 10, 3, 15, 20]);
    assert_eq!(list(view.iter_many(entities).map(|a| a.0)), [30, 1, 2, 13, 4, 25]);
}

#[test]
fn entities_that_are_dead_or_do_not_match_are_passed_over() {
    let mut world = World::new();
    let gone = world.spawn(A(0));
    world.despawn(gone).unwrap();
    let (heir, marked) = (world.spawn(A(1)), world.spawn((A(2), Marker)));
    let (lacking, disabled) = (world.spawn(B(3)), world.spawn((A(4), Disabled)));
    world.insert_resource(A(5));
    let (of_type, reserved) = (world.component::<A>(), world.reserve());
    let far = World::new().spawn_batch((0..100).map(A)).next_back().unwrap();

    let all = [gone, marked, lacking, disabled, of_type, reserved, far, heir, gone];
    assert_eq!(visited::<()>(&mut world, Query::new(), &all), [marked, heir]);
    assert_eq!(visited::<Without<Marker>>(&mut world, Query::new(), &all), [heir]);
    assert_eq!(visited::<With<Disabled>>(&mut world, Query::new(), &all), [disabled]);
    assert_eq!(visited::<With<C>>(&mut world, Query::new(), &all), []);
}

#[test]
fn ids_narrow_what_is_visited() {
    let mut world = World::new();
    let [tag, target] = empties(&mut world);
    let [a, b, c] = [0, 1, 2].map(|n| world.spawn(A(n)));
    world.add_id(b, tag).unwrap();
    world.relate(a, Likes(0), target).unwrap();
    let likes = Id::pair(world.relation::<Likes>(), target);
    assert_eq!(visited::<()>(&mut world, Query::new().without_id(tag), &[c, b, a]), [c, a]);
    assert_eq!(visited::<()>(&mut world, Query::new().with_id(likes), &[a, c, b, a]), [a, a]);
    assert_eq!(visited::<()>(&mut world, Query::new().without_id(likes), &[a, c, b]), [c, b]);
}

#[test]
fn only_the_values_that_are_written_count_as_changed() {
    let mut world = World::new();
    let entities = numbered(&mut world, 200);
    let (mut changed, mut query) = (Query::<Entity, Changed<Health>>::new(), Query::<&mut Health>::new());
    assert_eq!(changed.iter(&world).count(), 200);
    assert_eq!(query.view_mut(&mut world).iter_many(entities.clone()).count(), 200);
    assert_eq!(changed.iter(&world).count(), 0);

    query.view_mut(&mut world).for_each_many_mut(entities.clone(), |mut health| {
        if health.0 % 99 == 0 {
            health.0 += 1;
        }
    });
    assert_eq!(sorted(changed.iter(&world)), [0, 99, 198].map(|n| entities[n]));
    world.check().unwrap();
}

#[test]
fn a_change_filter_asks_what_has_changed_since_the_last_run() {
    let mut world = World::new();
    let entities = numbered(&mut world, 4);
    let mut query = Query::<(Entity, &mut Health), Changed<Health>>::new();
    assert_eq!(query.view_mut(&mut world).iter_many([entities[0]]).count(), 1);
    world.get_mut::<Health>(entities[2]).unwrap().0 = 0;

    let (twice, mut seen) = (entities.repeat(2), Vec::new());
    query.view_mut(&mut world).for_each_many_mut(twice.clone(), |(entity, mut health)| {
        seen.push(entity);
        health.0 += 1;
    });
    assert_eq!(seen, [entities[2]; 2]);
    assert_eq!(query.view_mut(&mut world).iter_many(twice).count(), 0);
}

#[test]
fn a_list_of_any_length_gives_what_a_get_for_each_entity_does() {
    let (mut world, mut random) = (World::new(), Random(1));
    let entities = numbered(&mut world, scaled(1000));
    world.despawn_batch(entities.iter().copied().step_by(5)).unwrap();
    entities.iter().step_by(3).for_each(|&entity| _ = world.remove::<A>(entity));

    let mut query = Query::<(Entity, &A)>::new();
    for len in (0..scaled(70)).chain([scaled(5000)]) {
        let named = list((0..len).map(|_| random.one_of(&entities)));
        let view = query.view(&world);
        let expected = list(named.iter().filter_map(|&entity| view.get(entity).ok()));
        assert_eq!(list(view.iter_many(named.clone())), expected);

        // Begun with `next`, and ended with `fold`.
        let mut rest = view.iter_many(named.clone());
        let mut found = list(rest.by_ref().take(3));
        let (least, most) = rest.size_hint();
        assert!((least..=most.unwrap_or(usize::MAX)).contains(&(expected.len() - found.len())));
        rest.for_each(|item| found.push(item));
        assert_eq!(found, expected);

        let expected = list(expected.iter().map(|item| item.0));
        assert_eq!(visited::<()>(&mut world, Query::new(), &named), expected);
    }
}

#[test]
fn an_endless_list_is_read_only_a_little_ahead() {
    let mut world = World::new();
    let (entities, mut taken) = (numbered(&mut world, 3), 0);
    let endless = entities.iter().copied().cycle().inspect(|_| taken += 1);
    assert_eq!(list(Query::<&A>::new().view(&world).iter_many(endless).take(5).map(|a| a.0)), [0, 1, 2, 0, 1]);
    assert!(taken < 1000);
}

#[test]
fn dead_entities_count_towards_what_is_read_ahead() {
    let mut world = World::new();
    let (entities, mut taken) = (numbered(&mut world, 2), 0);
    world.despawn(entities[1]).unwrap();
    let mut query = Query::<&A>::new();
    let (view, dead) = (query.view(&world), std::iter::repeat_n(entities[1], 10_000));
    let tail = std::iter::once(entities[0]).chain(dead.clone()).inspect(|_| taken += 1);
    assert_eq!(view.iter_many(tail).next(), Some(&A(0)));
    assert!(taken < 1000);
    assert_eq!(list(view.iter_many(dead.chain([entities[0]]))), [&A(0)]);
}

#[test]
fn a_list_ends_at_its_first_none() {
    let mut world = World::new();
    let entities = numbered(&mut world, 2);
    let with_gap = || {
        let mut answers = [Some(entities[0]), None, Some(entities[1])].into_iter();
        std::iter::from_fn(move || answers.next()?)
    };
    let (mut query, mut seen) = (Query::<&A>::new(), Vec::new());
    let mut view = query.view(&world);
    view.for_each_many_mut(with_gap(), |&a| seen.push(a));
    assert_eq!([seen, list(view.iter_many(with_gap()).copied())], [[A(0)]; 2]);
}

/// The view may have taken entities that it has not visited yet, so only some of those before the panic are promised.
#[test]
fn an_iterator_that_panics_leaves_a_prefix_written_and_the_view_usable() {
    for given in [0, 1, 5, 150] {
        let mut world = World::new();
        let entities = numbered(&mut world, 200);
        let (mut changed, mut query) = (Query::<Entity, Changed<Health>>::new(), Query::<&mut Health>::new());
        assert_eq!(changed.iter(&world).count(), 200);

        let failing = || entities[..given].iter().copied().chain(std::iter::from_fn(|| planned_panic()));
        let mut view = query.view_mut(&mut world);
        assert!(!survives(|| view.iter_many(failing()).for_each(drop)));
        assert!(!survives(|| view.for_each_many_mut(failing(), |mut health| health.0 += 1000)));
        let values = list(view.iter_many(entities.clone()).map(|health| health.0));
        let written = values.iter().filter(|&&value| value >= 1000).count();
        assert!(written <= given);
        assert_eq!(values, list((0..200).map(|n| if n < written as u32 { n + 1000 } else { n })));
        assert_eq!(sorted(changed.iter(&world)), entities[..written]);
        world.check().unwrap();
    }
}

#[test]
fn a_closure_that_panics_leaves_the_later_entities_alone() {
    let mut world = World::new();
    let (entities, mut query) = (numbered(&mut world, 100), Query::<&mut A>::new());
    let mut view = query.view_mut(&mut world);
    let raise = |a: &mut A| if a.0 == 40 { planned_panic() } else { a.0 += 1000 };
    assert!(!survives(|| view.for_each_many_mut(entities.clone(), raise)));
    assert_eq!(list(view.iter_many(entities).map(|a| a.0)), list((1000..1040).chain(40..100)));
}

#[test]
fn a_kept_query_finds_the_values_wherever_their_columns_have_gone() {
    fn grow(world: &mut World) {
        (0..300).for_each(|n| _ = world.spawn((Plain(n), A(n), Health(n))));
    }
    let upheavals: [fn(&mut World); 10] = [
        grow,
        |world| _ = Query::<&A>::new().insert_all(world, (Marker, Sometimes(1))),
        |world| _ = Query::<&A>::new().remove_all::<Plain>(world),
        |world| _ = Query::<&A>::new().insert_all(world, Plain(0)),
        |world| _ = Query::<&A>::new().remove_all::<(Marker, Sometimes)>(world),
        |world| world.compact(),
        |world| _ = Query::<&A>::new().despawn_all(world),
        |world| *world = World::new(),
        |world| {
            let snapshot = world.snapshot().unwrap();
            grow(world);
            world.compact();
            world.restore(&snapshot).unwrap();
        },
        |world| {
            let [tag] = empties(world);
            matching::<With<A>>(world).into_iter().for_each(|entity| world.add_id(entity, tag).unwrap());
            world.despawn(tag).unwrap();
        },
    ];
    type Data = (&'static A, &'static Health, Option<&'static Plain>, Option<&'static Sometimes>);
    let addresses = |(a, health, plain, sometimes): (&A, &Health, Option<&Plain>, Option<&Sometimes>)| {
        use std::ptr::from_ref;
        (from_ref(a), from_ref(health), plain.map(from_ref), sometimes.map(from_ref))
    };
    let (mut world, mut query, mut random) = (World::new(), Query::<Data>::new(), Random(2));
    for _ in 0..scaled(200) {
        random.one_of(&upheavals)(&mut world);
        world.spawn((Plain(0), A(0), Health(0)));
        world.check().unwrap();
        let (entities, expected): (Vec<_>, Vec<_>) =
            Query::<(Entity, Data)>::new().iter(&world).map(|(entity, item)| (entity, addresses(item))).unzip();
        assert_eq!(list(query.view(&world).iter_many(entities).map(addresses)), expected);
    }
}
