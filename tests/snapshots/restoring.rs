//! What comes back, and what is refused.

use crate::*;
use transecs::{ErrorKind, Id, Snapshot};

#[test]
fn a_snapshot_can_be_restored_any_number_of_times() {
    let mut world = World::new();
    let e = world.spawn((Position(1), name("first"), Stunned(2)));
    let saved = world.snapshot().unwrap();
    for round in 1..=3 {
        world.get_mut::<Name>(e).unwrap().0.push('!');
        world.remove::<(Position, Stunned)>(e).unwrap();
        let later = world.spawn(name("later"));
        restore(&mut world, &saved);
        assert_eq!(
            world.fetch::<(&Position, &Name, &Stunned)>(e).unwrap(),
            (&Position(1), &name("first"), &Stunned(2))
        );
        assert_eq!((world.contains(later), world.len(), world.restores()), (false, 1, round));
    }
}

#[test]
fn handles_in_components_name_the_same_living_and_dead_entities() {
    #[derive(Component, Clone, Copy)]
    struct Remembers([Entity; 3]);

    let mut world = World::new();
    let [replaced, dead] = empties(&mut world);
    world.despawn(replaced).unwrap();
    let recycled = world.spawn(name("recycled"));
    let holder = world.spawn(Remembers([replaced, dead, recycled]));
    world.despawn(dead).unwrap();
    let saved = world.snapshot().unwrap();

    world.despawn(recycled).unwrap();
    let next: [_; 3] = empties(&mut world);
    restore(&mut world, &saved);
    let [replaced, dead, recycled] = world.get::<Remembers>(holder).unwrap().0;
    assert_eq!((replaced.index(), world.get::<Name>(recycled).unwrap()), (recycled.index(), &name("recycled")));
    assert!(!world.contains(replaced) && !world.contains(dead));
    assert_eq!(world.spawn(()), next[1]);
    assert!(!world.contains(dead));
}

#[test]
fn ids_reserved_before_a_snapshot_are_in_it_and_later_ones_are_not() {
    let mut world = World::new();
    let before = world.reserve();
    let saved = world.snapshot().unwrap();
    let after = world.reserve();
    restore(&mut world, &saved);
    assert_eq!(entities(&world), [before]);
    assert_eq!(world.spawn(()), after);
}

#[test]
fn tables_made_since_do_not_decide_the_order() {
    let mut world = World::new();
    let saved = world.snapshot().unwrap();
    world.spawn(Nth::<1>(0));
    restore(&mut world, &saved);
    let spawned = [world.spawn(Nth::<0>(0)), world.spawn(Nth::<1>(0))];
    assert_eq!(entities(&world), spawned);
}

#[test]
fn empty_tables_that_were_compacted_away_come_back_in_their_place() {
    let mut world = World::new();
    let gone = world.spawn(Nth::<0>(0));
    let second = world.spawn(Nth::<1>(0));
    world.despawn(gone).unwrap();
    let saved = world.snapshot().unwrap();
    world.compact();
    restore(&mut world, &saved);
    let first = world.spawn(Nth::<0>(0));
    assert_eq!(entities(&world), [first, second]);
}

#[test]
fn a_dead_tag_comes_back_after_a_type_has_taken_its_record() {
    let mut world = World::new();
    let [tag, holder] = empties(&mut world);
    world.add_id(holder, tag).unwrap();
    let saved = world.snapshot().unwrap();
    world.despawn(tag).unwrap();
    world.insert(holder, name("new type")).unwrap();
    restore(&mut world, &saved);
    assert!(world.each(tag).eq([holder]) && !world.has::<Name>(holder));
    world.despawn(tag).unwrap();
    assert!(!world.has_id(holder, tag));
    world.check().unwrap();
}

#[test]
fn a_handle_that_is_given_out_again_inherits_nothing() {
    let mut world = World::new();
    let holder = world.spawn(());
    let saved = world.snapshot().unwrap();
    let key = world.define::<String>("key");
    world.set_key(holder, key, "text".into()).unwrap();
    world.add_id(holder, Id::pair(key.entity(), holder)).unwrap();
    let with_strings = world.snapshot().unwrap();

    restore(&mut world, &saved);
    assert!(world.key::<String>("key").is_err());
    let again = world.define::<u8>("key");
    assert_eq!(again.entity(), key.entity());
    assert!(!world.has_id(holder, again) && !world.has_id(holder, Id::any_target(again.entity())));
    world.set_key(holder, again, 1).unwrap();

    restore(&mut world, &with_strings);
    assert_eq!(world.get_key(holder, key).unwrap(), "text");
    assert_eq!(world.get_key(holder, again).unwrap_err().kind(), ErrorKind::InvalidId);
}

#[test]
fn links_come_back_in_order_on_both_sides() {
    let mut world = World::new();
    let all: [_; 12] = empties(&mut world);
    for &other in all.iter().rev() {
        world.relate(all[0], likes("out"), other).unwrap();
        world.relate(other, likes("in"), all[1]).unwrap();
    }
    let order = |world: &World| [world.targets::<Likes>(all[0]), world.sources::<Likes>(all[1])].map(Vec::from_iter);
    let (before, saved) = (order(&world), world.snapshot().unwrap());
    world.despawn(all[5]).unwrap();
    world.sort_sources_by_key::<Likes, _>(all[1], |_, source| source).unwrap();
    world.relate(all[2], ChildOf, all[3]).unwrap();
    restore(&mut world, &saved);
    assert_eq!(order(&world), before);
    assert_eq!((world.link::<Likes>(all[0], all[5]).unwrap(), world.parent(all[2])), (&likes("out"), None));
}

#[test]
fn resources_and_what_else_type_entities_hold_come_back() {
    let mut world = World::new();
    let ([tag, friend], host) = (empties(&mut world), world.component::<Position>());
    world.insert_resource(name("kept"));
    world.insert(host, Speed(1, 2)).unwrap();
    world.add_id(host, tag).unwrap();
    world.relate(host, likes("much"), friend).unwrap();
    let saved = world.snapshot().unwrap();

    world.take_resource::<Name>().unwrap();
    world.insert_resource(Health(3));
    let late = world.component::<Health>();
    world.clear();
    world.clear_entity(host).unwrap();
    restore(&mut world, &saved);
    assert_eq!((world.resource::<Name>().unwrap(), world.get::<Speed>(host).unwrap()), (&name("kept"), &Speed(1, 2)));
    assert!(world.has_id(host, tag) && world.sources::<Likes>(friend).eq([host]));
    assert!(!world.has_resource::<Health>() && world.component::<Health>() == late);
}

#[test]
fn transient_resources_stay_as_they_are_and_need_not_be_clone() {
    let mut world = World::new();
    world.insert_transient_resource(Socket(1));
    world.insert_transient_resource(Stunned(1));
    world.insert_resource(name("not yet transient"));
    let e = world.spawn((Stunned(5), name("entity")));
    let saved = world.snapshot().unwrap();

    world.resource_mut::<Socket>().unwrap().0 = 2;
    world.take_resource::<Stunned>().unwrap();
    world.insert_transient_resource(name("transient"));
    world.insert_transient_resource(Health(4));
    let host = world.component::<Socket>();
    world.add_id(host, e).unwrap();
    world.despawn(e).unwrap();
    restore(&mut world, &saved);
    assert_eq!((world.resource::<Socket>().unwrap(), world.resource::<Health>().unwrap()), (&Socket(2), &Health(4)));
    assert_eq!((world.resource::<Name>().unwrap(), world.has_resource::<Stunned>()), (&name("transient"), false));
    assert_eq!(world.fetch::<(&Stunned, &Name)>(e).unwrap(), (&Stunned(5), &name("entity")));
}

#[test]
fn a_stored_value_that_is_not_clone_is_named_and_the_old_snapshot_is_intact() {
    let mut world = World::new();
    let e = world.spawn(Position(1));
    let mut saved = world.snapshot().unwrap();
    let cases: [(fn(&mut World, Entity), _); 4] = [
        (|world, e| world.insert(e, Socket(1)).unwrap(), "Socket"),
        (|world, e| world.relate(e, Plugged, e).unwrap(), "Plugged"),
        (|world, _| world.insert_resource(Socket(1)), "insert_transient_resource"),
        (
            |world, _| {
                let host = world.component::<Position>();
                world.insert(host, Socket(1)).unwrap();
            },
            "Socket",
        ),
    ];
    for (store, expected) in cases {
        store(&mut world, e);
        let error = world.snapshot_into(&mut saved).unwrap_err();
        assert!(error.kind() == ErrorKind::NotClone && error.to_string().contains(expected), "{error}");
        restore(&mut world, &saved);
        assert_eq!(world.get::<Position>(e).unwrap(), &Position(1));
    }
}

#[test]
fn a_type_that_is_not_clone_matters_only_while_a_value_is_stored() {
    #[derive(Component)]
    #[component(maybe)]
    struct Lease;

    let mut world = World::new();
    let e = world.spawn((Socket(1), Lease));
    world.remove::<Socket>(e).unwrap();
    world.relate(e, Plugged, e).unwrap();
    world.unrelate::<Plugged>(e, e).unwrap();
    assert!(world.snapshot().is_err());
    world.remove::<Lease>(e).unwrap();
    let saved = world.snapshot().unwrap();
    world.insert(e, Lease).unwrap();
    restore(&mut world, &saved);
    assert!(!world.has::<Lease>(e));
}

#[test]
fn a_foreign_or_empty_snapshot_is_refused_but_can_be_filled() {
    let (mut world, mut other) = (World::new(), World::new());
    other.spawn((name("other"), Health(1)));
    let e = world.spawn(Position(1));
    for mut saved in [other.snapshot().unwrap(), Snapshot::default()] {
        let restores = world.restores();
        assert_eq!(world.restore(&saved).unwrap_err().kind(), ErrorKind::ForeignWorld);
        assert_eq!((entities(&world), world.restores()), (vec![e], restores));
        world.snapshot_into(&mut saved).unwrap();
        world.despawn(e).unwrap();
        restore(&mut world, &saved);
        assert_eq!(world.get::<Position>(e).unwrap(), &Position(1));
    }
}

#[test]
fn over_aligned_values_come_back_aligned() {
    #[derive(Component, Clone)]
    #[repr(align(4096))]
    struct Page(u8);
    #[derive(Component, Clone)]
    #[repr(align(32))]
    struct Nothing;

    let mut world = World::new();
    world.spawn_batch((0..130).map(|n| (Page(n), Nothing)));
    let ((), heap) = common::heap(|| {
        let saved = world.snapshot().unwrap();
        world.clear();
        world.compact();
        restore(&mut world, &saved);
    });
    assert_eq!(heap.empty_allocations, 0);
    assert!(world.iter::<&Page>().map(|page| page.0).eq(0..130));
    assert!(
        world.iter::<(&Page, &Nothing)>().all(|(a, b)| (&raw const *a).is_aligned() && (&raw const *b).is_aligned())
    );
}

#[test]
fn a_snapshot_can_cross_threads() {
    fn assert_shareable<T: Send + Sync>() {}
    assert_shareable::<Snapshot>();
}
