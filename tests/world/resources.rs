//! Resources: components kept on their own type's entity.

use crate::ordinary::*;

#[test]
fn a_resource_is_inserted_overwritten_written_and_taken() {
    let mut world = World::new();
    world.insert_resource(A(1));
    world.insert_resource(A(2));
    world.insert_transient_resource(Sometimes(3));
    world.insert_resource(Health(4));
    world.resource_mut::<A>().unwrap().0 += 10;
    let mut health: Mut<Health> = world.resource_mut::<Health>().unwrap();
    health.0 += 10;
    assert_eq!(world.resource::<Health>().unwrap(), &Health(14));
    assert_eq!(world.take_resource::<A>().unwrap(), A(12));
    assert_eq!(world.take_resource::<Sometimes>().unwrap(), Sometimes(3));
    assert!(world.resource::<A>().is_err() && world.resource::<Sometimes>().is_err());
    world.check().unwrap();
}

#[test]
fn a_missing_resource_is_an_error_that_names_it() {
    let mut world = World::new();
    for _ in 0..2 {
        assert_fails(world.resource::<Marker>(), ErrorKind::MissingResource, &[&"Marker"]);
        assert_fails(world.resource_mut::<Marker>(), ErrorKind::MissingResource, &[&"Marker"]);
        assert_fails(world.take_resource::<Marker>(), ErrorKind::MissingResource, &[&"Marker"]);
        world.spawn(Marker);
    }
}

#[test]
fn a_resource_is_the_component_of_its_types_entity() {
    let mut world = World::new();
    let (a, b) = (world.component::<A>(), world.component::<B>());
    world.insert_resource(A(1));
    world.insert(b, (B(2), A(3))).unwrap();
    world.insert(a, C(4)).unwrap();
    assert_eq!((world.get::<A>(a).unwrap(), world.resource::<A>().unwrap()), (&A(1), &A(1)));
    assert_eq!(world.resource::<B>().unwrap(), &B(2));
    assert!(world.resource::<C>().is_err());
}

#[test]
fn resources_are_unseen_by_queries_and_outlast_clear() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    world.insert_resource(Counted::<0>(drops.token()));
    world.insert_resource(Counted::<0>(drops.token()));
    assert_eq!((world.len(), world.iter::<&Counted<0>>().count()), (0, 0));
    assert_eq!(matching::<With<Counted<0>>>(&world), []);
    world.spawn(Counted::<0>(drops.token()));
    world.clear();
    world.compact();
    assert_eq!(drops.counts(), [1, 0, 1]);
    assert!(world.resource::<Counted<0>>().unwrap().0.is_alive());
    drop(world);
    drops.assert_each_once();
}
