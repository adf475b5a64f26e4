//! `try_clone`.

use crate::*;
use transecs::Id;

#[test]
fn a_clone_has_the_same_contents_and_goes_on_in_the_same_way() {
    let mut world = World::new();
    let ([team, follows, dead], mana) = (empties(&mut world), world.define::<u32>("mana"));
    let hero = world.spawn((Health(1), name("hero"), Plan([1; 32]), Owner(team)));
    world.relate(hero, likes("much"), team).unwrap();
    world.add_id(hero, team).unwrap();
    world.add_id(hero, Id::pair(follows, team)).unwrap();
    world.set_key(hero, mana, 40).unwrap();
    world.insert_resource(Health(9));
    world.despawn(dead).unwrap();
    let reserved = world.reserve();

    let clone = world.try_clone().unwrap();
    let ends = [world, clone].map(|mut world| {
        world.check().unwrap();
        assert_eq!(world.fetch::<(&Name, &Plan)>(hero).unwrap(), (&name("hero"), &Plan([1; 32])));
        assert!(world.link::<Likes>(hero, team).is_ok() && world.has_id(hero, Id::pair(follows, team)));
        assert!(world.find(&Owner(team)).eq([hero]) && world.resource::<Health>().unwrap().0 == 9);
        for key in [mana, world.key("mana").unwrap(), world.define("mana")] {
            assert_eq!(world.get_key(hero, key).unwrap(), &40);
        }
        world.despawn(team).unwrap();
        assert!(world.contains(reserved) && !world.has_id(hero, team));
        (empties::<3>(&mut world), Vec::from_iter(world.iter::<Entity>()))
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn a_clone_is_another_world_without_hooks_or_transient_resources() {
    let (mut world, log) = (World::new(), Log::default());
    world.on_remove::<Health>(log.hook("remove"));
    world.insert_transient_resource(Socket(1));
    let (e, mut healths) = (world.spawn(Health(1)), Query::<&Health>::new());
    assert_eq!(healths.iter(&world).count(), 1);

    let mut clone = world.try_clone().unwrap();
    assert_refused(clone.restore(&world.snapshot().unwrap()), ErrorKind::ForeignWorld, &[]);
    clone.despawn(e).unwrap();
    assert!(log.take().is_empty() && !clone.has_resource::<Socket>() && clone.restores() == 0);
    assert_eq!((healths.iter(&clone).count(), healths.iter(&world).count()), (0, 1));
}

#[test]
fn a_value_that_is_not_clone_is_named() {
    let mut world = World::new();
    world.spawn(Socket(1));
    assert_refused(world.try_clone(), ErrorKind::NotClone, &["0v1", "Socket"]);
}
