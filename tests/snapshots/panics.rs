//! Each `Clone` and each `Drop` of an operation panics in turn.

use crate::common::survives;
use crate::counted::{Counted, Fragile, MaybeCounted, counted, fail_clone, fail_drop, living};
use crate::*;

/// Adds values in every kind of place, and returns the root of a tree that has some.
fn populate(world: &mut World, value: u32) -> Entity {
    world.spawn_batch((0..3).map(|_| (counted(value), Speed(0, value))));
    let [root, child] = [(); 2].map(|()| world.spawn((counted(value), MaybeCounted(counted(value)), Position(0))));
    let key = world.define(&value.to_string());
    world.set_key(child, key, counted(value)).unwrap();
    world.relate(child, ChildOf, root).unwrap();
    world.relate(child, counted(value), root).unwrap();
    world.relate(root, counted(value), child).unwrap();
    world.insert_resource(counted(value));
    root
}

fn contents(world: &World) -> String {
    world.check().unwrap();
    let rows = world.iter::<(Entity, Option<&Counted>, Option<&MaybeCounted>, Option<&Speed>)>();
    let links = world.iter::<Targets<Counted>>().flatten();
    format!("{:?}", (Vec::from_iter(rows), Vec::from_iter(links), world.resource::<Counted>().ok()))
}

/// Calls `attempt` with 0, 1, 2 and so on, until it says that nothing panicked. No value may be left over.
fn for_each_failure(mut attempt: impl FnMut(Option<usize>) -> bool) {
    for after in 0.. {
        let survived = attempt(Some(after));
        assert_eq!(living(), 0);
        if survived {
            return assert!(after > 3, "only {after} calls could panic");
        }
    }
}

fn with_failure(fail: fn(Option<usize>), after: Option<usize>, work: impl FnOnce()) -> bool {
    fail(after);
    let survived = survives(work);
    fail(None);
    survived
}

#[test]
fn a_clone_that_panics_in_restore_changes_nothing() {
    for_each_failure(|after| {
        let mut world = World::new();
        populate(&mut world, 1);
        let (first, saved) = (contents(&world), world.snapshot().unwrap());
        populate(&mut world, 2);
        let (second, values) = (contents(&world), living());
        let survived = with_failure(fail_clone, after, || world.restore(&saved).unwrap());
        if !survived {
            assert_eq!((contents(&world), living(), world.restores()), (second, values, 0));
            world.restore(&saved).unwrap();
        }
        assert_eq!(contents(&world), first);
        survived
    });
}

#[test]
fn a_clone_of_plain_data_that_panics_in_restore_leaves_an_empty_world_that_can_be_restored() {
    for_each_failure(|after| {
        let mut world = World::new();
        let root = populate(&mut world, 1);
        let fragile: Vec<_> = world.spawn_batch((0..5).map(|n| (Fragile(n), name("")))).collect();
        world.add_id(fragile[0], root).unwrap();
        let (first, saved) = (contents(&world), world.snapshot().unwrap());
        // Past the clones that come first, one for each value that is in the snapshot.
        let after = after.map(|after| after + living() / 2);
        let survived = with_failure(fail_clone, after, || world.restore(&saved).unwrap());
        world.check().unwrap();
        assert_eq!((world.is_empty(), world.restores()), (!survived, 1));
        world.restore(&saved).unwrap();
        assert_eq!(contents(&world), first);
        assert!(fragile.iter().map(|&e| world.get::<Fragile>(e).unwrap().0).eq(0..5));
        survived
    });
}

#[test]
fn a_drop_that_panics_in_restore_leaves_the_world_restored() {
    for_each_failure(|after| {
        let mut world = World::new();
        populate(&mut world, 1);
        let (first, saved, values) = (contents(&world), world.snapshot().unwrap(), living());
        populate(&mut world, 2);
        let survived = with_failure(fail_drop, after, || world.restore(&saved).unwrap());
        assert_eq!((contents(&world), living(), world.restores()), (first, values, 1));
        survived
    });
}

#[test]
fn a_panic_in_snapshot_into_leaves_a_snapshot_that_is_refused_until_it_is_filled() {
    for fail in [fail_clone, fail_drop] {
        for_each_failure(|after| {
            let mut world = World::new();
            let root = populate(&mut world, 1);
            let (before, mut saved) = (contents(&world), world.snapshot().unwrap());
            let survived = with_failure(fail, after, || world.snapshot_into(&mut saved).unwrap());
            assert_eq!(world.restore(&saved).is_ok(), survived);
            world.snapshot_into(&mut saved).unwrap();
            world.despawn(root).unwrap();
            world.restore(&saved).unwrap();
            assert_eq!(contents(&world), before);
            survived
        });
    }
}

#[test]
fn a_clone_that_panics_in_snapshot_leaks_nothing() {
    for_each_failure(|after| {
        let mut world = World::new();
        populate(&mut world, 1);
        with_failure(fail_clone, after, || drop(world.snapshot()))
    });
}

#[test]
fn a_drop_that_panics_in_a_snapshot_does_not_stop_the_others() {
    for_each_failure(|after| {
        let mut world = World::new();
        populate(&mut world, 1);
        let saved = world.snapshot().unwrap();
        with_failure(fail_drop, after, || drop(saved))
    });
}

#[test]
fn a_clone_that_panics_in_clone_tree_changes_nothing() {
    for_each_failure(|after| {
        let mut world = World::new();
        let root = populate(&mut world, 1);
        let (before, values) = (contents(&world), living());
        let survived = with_failure(fail_clone, after, || _ = world.clone_tree(root).unwrap());
        assert_eq!((contents(&world) == before, living() == values), (!survived, !survived));
        survived
    });
}
