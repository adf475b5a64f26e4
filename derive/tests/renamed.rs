//! The derives in a `no_std` crate that knows transecs only as `my-ecs`.

#![no_std]

use my_ecs::{Bundle, Component, Entity, QueryData, Relation, World};

#[derive(Component, Default, Debug, PartialEq)]
struct Position(i32);

#[derive(Component)]
#[component(tracked, requires(Position))]
struct Health(u32);

#[derive(Relation)]
#[relation(exclusive)]
struct Follows;

#[derive(Bundle)]
struct Unit(Health);

#[derive(QueryData)]
struct Seen<'a> {
    entity: Entity,
    position: &'a Position,
    health: &'a Health,
}

#[test]
fn every_derive_finds_the_renamed_dependency() {
    let mut world = World::new();
    let (leader, unit) = (world.spawn(()), world.spawn(Unit(Health(3))));
    world.relate(unit, Follows, leader).unwrap();
    let seen = world.fetch::<Seen>(unit).unwrap();
    assert_eq!((seen.entity, seen.position, seen.health.0), (unit, &Position(0), 3));
    assert_eq!(world.target::<Follows>(unit), Some(leader));
}
