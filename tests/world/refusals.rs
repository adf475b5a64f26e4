//! A failed `get` names the part of the query that turned the entity away.

use super::*;

/// Asserts that each way to get the entity blames just this, and allocates nothing to do so.
#[track_caller]
fn assert_blames<F: QueryFilter>(world: &mut World, query: &mut Query<Entity, F>, entity: Entity, blamed: &str) {
    let expected = format!("entity {entity} is turned away by `{blamed}`");
    let unqualified = |error: Error| error.to_string().replace(&module_path!().replace("refusals", ""), "");
    assert_eq!(unqualified(query.get(world, entity).unwrap_err()), expected);
    let (error, used) = heap(|| query.get(world, entity).unwrap_err());
    assert_eq!((error.kind(), used.allocations), (ErrorKind::Filtered, 0));
    assert_eq!(unqualified(query.view(world).get(entity).unwrap_err()), expected);
}

#[test]
fn the_filter_that_refuses_is_named() {
    let mut world = World::new();
    let entity = world.spawn((A(0), B(0), Health(0)));
    assert_blames(&mut world, &mut Query::<_, (With<A>, Without<C>, Without<B>)>::new(), entity, "Without<B>");
    let mut either = Query::<_, (Without<C>, Or<(With<Marker>, Without<A>)>)>::new();
    assert_blames(&mut world, &mut either, entity, "transecs::Or<(transecs::With<Marker>, transecs::Without<A>)>");

    let (mut changed, mut added) = (Query::<_, (Without<C>, Changed<Health>)>::new(), Query::<_, Added<Health>>::new());
    assert_eq!(changed.iter(&world).count() + added.iter(&world).count(), 2);
    assert_blames(&mut world, &mut changed, entity, "Changed<Health>");
    // The block is new now, so only the row's own tick says no.
    world.spawn((A(0), B(0), Health(0)));
    assert_blames(&mut world, &mut added, entity, "Added<Health>");
}

#[test]
fn the_id_that_refuses_is_named() {
    let mut world = World::new();
    let [red, blue, guards, gate] = empties(&mut world);
    let (entity, a, b, likes) =
        (world.spawn(A(0)), world.component::<A>(), world.component::<B>(), world.relation::<Likes>());
    world.add_id(entity, red).unwrap();
    world.add_id(entity, Id::pair(guards, gate)).unwrap();

    let with_red = || Query::<Entity>::new().with_id(red);
    for (mut query, blamed) in [
        (with_red().with_id(blue), format!("with_id({blue})")),
        (with_red().without_id(blue).without_id(red), format!("without_id({red})")),
        (with_red().with_id(b), "with_id(B)".into()),
        (with_red().without_id(a), "without_id(A)".into()),
        (with_red().with_id(Id::pair(guards, blue)), format!("with_id(Id::pair({guards}, {blue}))")),
        (with_red().without_id(Id::any_target(guards)), format!("without_id(Id::any_target({guards}))")),
        (with_red().with_id(Id::pair(likes, gate)), format!("with_id(Id::pair(world::support::Likes, {gate}))")),
    ] {
        assert_blames(&mut world, &mut query, entity, &blamed);
    }
}

#[test]
fn what_is_missing_comes_before_being_disabled_and_that_before_a_filter() {
    let mut world = World::new();
    let (lacking, hidden) = (world.spawn((B(0), Disabled)), world.spawn((A(0), B(0), Disabled)));
    let mut query = Query::<&A, Without<B>>::new();
    assert_fails(query.get(&world, lacking), ErrorKind::MissingComponent, &[&"::A`"]);
    assert_fails(query.get(&world, hidden), ErrorKind::Filtered, &[&"has `Disabled`"]);
    let disabled = world.component::<Disabled>();
    assert_fails(query.with_id(disabled).get(&world, hidden), ErrorKind::Filtered, &[&"Without<"]);
}

#[test]
fn a_resources_entity_is_said_to_stand_for_a_type() {
    let mut world = World::new();
    world.insert_resource(A(0));
    let resource = world.component::<A>();
    assert_fails(
        Query::<&A>::new().get(&world, resource),
        ErrorKind::Filtered,
        &[&resource, &"stands for a Rust type"],
    );
}
