//! Components that bring others with them.

use crate::ordinary::*;

#[derive(Component, Debug, PartialEq)]
#[component(requires(Body, B))]
struct Ship(u32);

#[derive(Component, Debug, Default, PartialEq)]
#[component(requires(A, B, Hull))]
struct Body;

#[derive(Component, Debug, PartialEq)]
#[component(maybe, tracked)]
struct Hull(u32);

impl Default for Hull {
    fn default() -> Hull {
        Hull(100)
    }
}

#[test]
fn every_way_to_insert_brings_the_requirements_transitively() {
    let mut world = World::new();
    let [inserted, by_id] = empties(&mut world);
    let body = world.component::<Body>();
    world.insert(inserted, Ship(1)).unwrap();
    world.add_id(by_id, body).unwrap();
    let batched = list(world.spawn_batch([Ship(1), Ship(2)]));
    for entity in [inserted, by_id, world.spawn(Ship(1)), batched[0], batched[1]] {
        assert_eq!(world.fetch::<(&Body, &A, &B, &Hull)>(entity).unwrap(), (&Body, &A(0), &B(0), &Hull(100)));
    }
    assert_eq!(matching::<Added<Hull>>(&world).len(), 5);
    world.check().unwrap();
}

#[test]
fn requirements_arrive_in_one_move() {
    let mut world = World::new();
    let [entity] = empties(&mut world);
    world.insert(entity, Ship(1)).unwrap();
    assert_eq!(world.stats().tables(), 2);
}

#[test]
fn a_value_that_is_present_or_in_the_bundle_beats_the_default() {
    let mut world = World::new();
    let entity = world.spawn((A(1), Hull(2)));
    let mut changed = Query::<Entity, Changed<Hull>>::new();
    assert_eq!(changed.iter(&world).count(), 1);
    world.insert(entity, (Ship(0), B(3))).unwrap();
    assert_eq!(world.fetch::<(&A, &Hull, &B)>(entity).unwrap(), (&A(1), &Hull(2), &B(3)));
    assert_eq!(changed.iter(&world).count(), 0);
}

#[test]
fn removing_leaves_the_requirements_and_inserting_again_restores_them() {
    let mut world = World::new();
    let entity = world.spawn((Ship(1), Hull(2), A(3)));
    world.remove::<(Hull, B)>(entity).unwrap();
    assert_eq!(world.fetch::<(Has<Ship>, Has<Hull>, Has<B>)>(entity).unwrap(), (true, false, false));
    world.insert(entity, Ship(4)).unwrap();
    world.remove::<Ship>(entity).unwrap();
    assert_eq!(world.fetch::<(&Hull, &A, &B)>(entity).unwrap(), (&Hull(100), &A(3), &B(0)));
}

#[test]
fn a_maybe_component_brings_its_requirements_even_when_its_column_is_there() {
    #[derive(Component)]
    #[component(maybe, requires(Hull))]
    struct Burning;
    let mut world = World::new();
    let entity = world.spawn(Burning);
    world.remove::<(Burning, Hull)>(entity).unwrap();
    world.insert(entity, Burning).unwrap();
    assert_eq!(world.get::<Hull>(entity).unwrap(), &Hull(100));
}

#[test]
fn components_may_require_each_other() {
    #[derive(Component, Default)]
    #[component(requires(Egg))]
    struct Hen(u32);
    #[derive(Component, Default)]
    #[component(requires(Hen, Egg))]
    struct Egg(u32);
    let mut world = World::new();
    world.spawn(Hen(1));
    world.spawn(Egg(2));
    assert_eq!(sorted(world.iter::<(&Hen, &Egg)>().map(|(hen, egg)| (hen.0, egg.0))), [(0, 2), (1, 0)]);
}

#[test]
fn a_requirement_fires_hooks_only_when_it_is_inserted() {
    let (mut world, log) = (World::new(), Log::new());
    let entity = world.spawn(B(1));
    world.on_add::<A>(log.says("add a"));
    world.on_set::<A>(log.says("set a"));
    world.on_add::<Ship>(log.says("add ship"));
    world.on_replace::<B>(log.says("replace b"));
    world.on_set::<B>(log.says("set b"));
    world.insert(entity, Ship(0)).unwrap();
    world.insert(entity, Ship(0)).unwrap();
    assert_eq!(log.take(), ["add a", "add ship", "set a"]);
}

#[test]
fn a_default_that_panics_leaves_the_world_unchanged() {
    #[derive(Component)]
    struct Broken;
    impl Default for Broken {
        fn default() -> Broken {
            planned_panic()
        }
    }
    #[derive(Component)]
    #[component(requires(B, Broken, C))]
    struct Needy(#[allow(dead_code)] Token);

    let (mut world, mut drops) = (World::new(), Drops::default());
    let entity = world.spawn(A(1));
    assert!(!survives(|| _ = world.insert(entity, (A(2), Needy(drops.token())))));
    assert!(!survives(|| _ = world.spawn(Needy(drops.token()))));
    drops.assert_each_once();
    assert_eq!(list(world.iter::<(Option<&A>, Has<B>, Has<Needy>)>()), [(Some(&A(1)), false, false)]);
    world.check().unwrap();
    world.insert(entity, Broken).unwrap();
    world.insert(entity, Needy(drops.token())).unwrap();
}
