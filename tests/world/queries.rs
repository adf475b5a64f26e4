//! What a query matches, what its lookups report, and how its cache follows the world.

use super::*;

#[test]
fn a_query_that_matched_nothing_sees_later_tables() {
    let mut world = World::new();
    let mut query = Query::<(Entity, &A, Option<&B>), Without<C>>::new();
    assert_eq!(query.iter(&world).count(), 0);
    let gone = world.spawn((Plain(0), Marker));
    let first = world.spawn(A(1));
    assert_eq!(list(query.iter(&world)), [(first, &A(1), None)]);

    world.despawn(gone).unwrap();
    world.despawn(first).unwrap();
    world.compact();
    assert_eq!(query.iter(&world).count(), 0);
    let second = world.spawn((A(2), B(3)));
    let excluded = world.spawn((A(4), C(5)));
    assert_eq!(query.get(&world, second).unwrap(), (second, &A(2), Some(&B(3))));
    assert!(query.get(&world, excluded).is_err());
    assert_eq!(list(query.iter(&world)), [(second, &A(2), Some(&B(3)))]);
}

#[test]
fn every_method_of_a_query_answers_for_the_world_that_it_is_given() {
    let (mut first, mut second) = (World::new(), World::new());
    let in_first = first.spawn((A(1), B(2)));
    second.spawn((C(0), Plain(0)));
    second.spawn(B(0));
    second.spawn((C(0), B(0), A(0)));
    let in_second = second.spawn((Marker, B(20), A(10)));

    type Q = Query<(&'static mut A, &'static B), Without<C>>;
    let methods: [fn(&mut Q, &mut World, Entity) -> Vec<u32>; 9] = [
        |query, world, _| list(query.iter(world).map(|(a, b)| a.0 + b.0)),
        |query, world, _| list(query.iter_mut(world).map(|(a, b)| a.0 + b.0)),
        |query, world, entity| list(query.get(world, entity).map(|(a, b)| a.0 + b.0)),
        |query, world, entity| list(query.get_mut(world, entity).map(|(a, b)| a.0 + b.0)),
        |query, world, _| list(query.single(world).map(|(a, b)| a.0 + b.0)),
        |query, world, _| list(query.single_mut(world).map(|(a, b)| a.0 + b.0)),
        |query, world, entity| list(query.view_mut(world).get(entity).map(|(a, b)| a.0 + b.0)),
        |query, world, _| list(query.view_mut(world).chunks().map(|(a, b)| a[0].0 + b[0].0)),
        |query, world, _| list(world.split((query,)).unwrap().0.iter().map(|(a, b)| a.0 + b.0)),
    ];
    let mut query = Q::new();
    for on_first in methods {
        for on_second in methods {
            assert_eq!(on_first(&mut query, &mut first, in_first), [3]);
            assert_eq!(on_second(&mut query, &mut second, in_second), [30]);
        }
    }
}

#[test]
fn a_query_does_not_mistake_a_new_world_for_one_that_was_in_its_place() {
    let mut query = Query::<&A>::new();
    let mut world = World::new();
    world.spawn(A(1));
    assert_eq!(list(query.view(&world)), [&A(1)]);
    world = World::new();
    world.spawn(B(2));
    assert_eq!(query.view(&world).count(), 0);
}

#[test]
fn a_query_can_be_a_field_beside_its_world_and_its_items_outlive_it() {
    #[derive(Default)]
    struct Game {
        world: World,
        movers: Query<(&'static mut A, &'static B)>,
    }
    let mut game = Game::default();
    game.world.spawn((A(1), B(2)));
    game.movers.iter_mut(&mut game.world).for_each(|(a, b)| a.0 += b.0);
    let items = list(game.movers.iter(&game.world));
    drop(game.movers);
    assert_eq!(items, [(&A(3), &B(2))]);
}

#[test]
fn a_filter_that_turns_an_entity_away_says_so() {
    let mut world = World::new();
    let entity = world.spawn((A(1), B(2)));
    assert_fails(Query::<&A, Without<B>>::new().get(&world, entity), ErrorKind::Filtered, &[&entity]);
    assert_fails(Query::<&A, Without<B>>::new().view(&world).get(entity), ErrorKind::Filtered, &[&entity]);
}

#[test]
fn a_refusal_says_disabled_only_when_that_is_the_reason() {
    let mut world = World::new();
    let (filtered, disabled) = (world.spawn((A(1), B(2))), world.spawn((A(1), Disabled)));
    let named = world.spawn((A(1), B(2), Disabled));
    let says_so = |result: Result<&A>| result.unwrap_err().to_string().contains("has `Disabled`");
    assert!(says_so(Query::<&A, Without<B>>::new().get(&world, disabled)));
    assert!(!says_so(Query::<&A, Without<B>>::new().get(&world, filtered)));
    assert!(!says_so(Query::<&A, (With<Disabled>, Without<B>)>::new().get(&world, named)));
}

#[test]
fn a_query_and_its_view_print_their_types() {
    let mut query = Query::<&A, Without<B>>::new();
    for text in [format!("{query:?}"), format!("{:?}", query.view(&World::new()))] {
        assert!(text.contains("::A") && text.contains("Without<") && text.contains("::B"), "{text}");
    }
}

#[test]
fn single_wants_exactly_one_match() {
    let mut world = World::new();
    let mut query = Query::<&mut A>::new();
    assert_fails(query.single(&world), ErrorKind::NotSingle, &[&"no entity", &"::A"]);
    let first = world.spawn(A(1));
    query.single_mut(&mut world).unwrap().0 += 1;
    assert_eq!(query.view_mut(&mut world).single_mut().unwrap(), &mut A(2));
    world.spawn((A(3), Plain(0)));
    assert_fails(query.single_mut(&mut world), ErrorKind::NotSingle, &[&"more than one", &"::A"]);
    world.remove::<A>(first).unwrap();
    assert_eq!(query.single(&world).unwrap(), &A(3));
}

#[test]
fn disjoint_gets_refuse_a_repeated_or_unmatched_entity() {
    let mut world = World::new();
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn(A(n)));
    let (other, gone) = (world.spawn(B(0)), dead(&mut world));
    let mut query = Query::<&mut A>::new();
    let mut view = query.view_mut(&mut world);
    let [first, last] = view.get_disjoint_mut([a, c]).unwrap();
    std::mem::swap(first, last);
    assert_eq!(view.get_disjoint_mut([a, b, c]).unwrap().map(|a| a.0), [3, 2, 1]);
    assert!(view.get_disjoint_mut([]).is_ok());
    assert_fails(view.get_disjoint_mut([a, b, a]), ErrorKind::RepeatedEntity, &[&a]);
    assert_fails(view.get_disjoint_mut([a, other]), ErrorKind::MissingComponent, &[&other]);
    assert_fails(view.get_disjoint_mut([gone, a]), ErrorKind::DeadEntity, &[&gone]);
}

#[test]
fn a_query_that_aliases_itself_panics_naming_the_type() {
    let mut world = World::new();
    let entity = world.spawn((A(1), Health(1)));
    let name = std::any::type_name::<A>();
    for _ in 0..2 {
        assert_panics(name, || Query::<(&mut A, &A)>::new().iter_mut(&mut world).count());
        assert_panics(name, || Query::<(&mut A, (Entity, Option<&mut A>))>::new().view_mut(&mut world).count());
        assert_panics(name, || Query::<(&A, &mut A)>::new().get_mut(&mut world, entity).is_ok());
        assert_panics(name, || world.iter_mut::<(&mut A, &mut A)>().count());
        assert_panics(name, || world.fetch_mut::<(Option<&A>, &mut A)>(entity).is_ok());
        assert_panics(name, || World::new().iter_mut::<(&mut A, &A)>().count());
        assert_panics("Health", || world.fetch_mut::<(&mut Health, Ref<Health>)>(entity).is_ok());
        assert_panics("Likes", || world.iter_mut::<(TargetsMut<Likes>, Targets<Likes>)>().count());
    }
    assert_eq!(world.fetch_mut::<(&A, &A)>(entity).unwrap(), (&A(1), &A(1)));
    assert_eq!(world.fetch_mut::<(&mut A, Has<A>)>(entity).unwrap(), (&mut A(1), true));
}

#[test]
fn a_query_that_panicked_at_first_use_panics_again() {
    let mut world = World::new();
    world.spawn(A(1));
    let mut query = Query::<(&mut A, &mut A)>::new();
    for _ in 0..2 {
        assert_panics("::A", || query.iter_mut(&mut world).count());
    }
}

#[test]
#[allow(clippy::forget_non_drop)]
fn forgetting_a_view_or_an_iterator_leaves_the_world_usable() {
    use std::mem::forget;
    let mut world = World::new();
    let entity = world.spawn((A(1), Health(1)));
    let mut query = Query::<(&mut A, &mut Health)>::new();
    forget(query.view_mut(&mut world));
    forget(query.view_mut(&mut world).chunks_mut());
    forget(world.split((&mut query,)));
    forget(world.iter_mut::<&mut A>());
    forget(world.spawn_batch([B(1), B(2)]));
    forget(world.get_mut::<Health>(entity));
    let mut items = query.iter_mut(&mut world);
    items.next().unwrap().0.0 = 2;
    forget(items);
    world.insert(entity, B(3)).unwrap();
    assert_eq!(list(query.iter(&world)), [(&A(2), &Health(1))]);
    assert_eq!(world.iter::<&B>().count(), 3);
    world.check().unwrap();
}

#[test]
fn queries_skip_disabled_entities_unless_they_name_the_component() {
    let mut world = World::new();
    let (on, off) = (world.spawn(A(1)), world.spawn((A(2), Disabled)));
    let mut query = Query::<&A>::new();
    assert_eq!(list(query.iter(&world)), [&A(1)]);
    assert_fails(query.get(&world, off), ErrorKind::Filtered, &[&off, &"Disabled"]);
    assert_eq!(list(world.iter::<Entity>()), [on]);
    assert_eq!(list(world.iter_mut::<&mut A>()), [&mut A(1)]);

    assert_eq!(matching::<With<Disabled>>(&world), [off]);
    assert_eq!(matching::<Without<Disabled>>(&world), [on]);
    assert_eq!(matching::<Or<(With<A>, With<Disabled>)>>(&world), [on, off]);
    assert_eq!(sorted(world.iter::<(Entity, Has<Disabled>)>()), [(on, false), (off, true)]);
    assert_eq!(Query::<Option<&Disabled>>::new().iter(&world).count(), 2);
    assert_eq!(world.iter::<&Disabled>().count(), 1);
    let disabled = world.component::<Disabled>();
    assert_eq!(list(Query::<Entity>::new().with_id(disabled).iter(&world)), [off]);

    world.remove::<Disabled>(off).unwrap();
    assert_eq!(query.iter(&world).count(), 2);
}

#[test]
fn lookups_on_the_world_see_disabled_entities() {
    let mut world = World::new();
    let entity = world.spawn((A(1), Disabled));
    let (a, key) = (world.component::<A>(), world.define::<u8>("key"));
    world.set_key(entity, key, 2).unwrap();
    assert_eq!((world.get::<A>(entity).unwrap(), world.fetch::<&A>(entity).unwrap()), (&A(1), &A(1)));
    assert_eq!(world.fetch_mut::<&mut A>(entity).unwrap(), &mut A(1));
    assert_eq!(list(world.each(a)), [entity]);
    assert_eq!(list(world.iter_key(key)), [(entity, &2)]);
    assert_eq!(world.len(), 2);
}

#[test]
fn a_derived_query_yields_named_fields() {
    #[derive(QueryData)]
    struct Drawn<'a> {
        entity: Entity,
        a: &'a mut A,
        b: Option<&'a B>,
    }
    let mut world = World::new();
    let (both, one) = (world.spawn((A(1), B(2))), world.spawn(A(3)));
    let mut query = Query::<Drawn>::new();
    query.iter_mut(&mut world).for_each(|item: DrawnItem<'_>| item.a.0 += item.b.map_or(10, |b| b.0));
    let found = query.iter(&world).map(|item: DrawnRead<'_>| (item.entity, item.a.0, item.b.is_some()));
    assert_eq!(sorted(found), [(both, 3, true), (one, 13, false)]);
}
