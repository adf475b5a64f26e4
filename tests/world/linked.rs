//! Spawning an entity together with a link, at once and through commands.

use crate::support::*;

#[derive(Component, Debug)]
struct Owned(#[allow(dead_code)] Token);

#[derive(Relation)]
struct Owes(#[allow(dead_code)] Token);

/// The ways to spawn `Plain(1)` as a child. Each returns how many commands were skipped, or calls refused.
const WAYS: [fn(&mut World, Entity) -> usize; 3] = [
    |world, parent| usize::from(world.spawn_child(parent, Plain(1)).is_err()),
    |world, parent| {
        let mut commands = Commands::new();
        commands.spawn_child(parent, Plain(1));
        commands.apply(world).unwrap().skipped()
    },
    |world, parent| {
        let mut commands = Commands::new();
        world.split((&mut commands,)).unwrap().0.spawn_child(parent, Plain(1));
        commands.apply(world).unwrap().skipped()
    },
];

#[test]
fn every_hook_finds_both_the_components_and_the_link() {
    for spawn in WAYS {
        let (mut world, log) = (World::new(), Log::new());
        let [parent] = empties(&mut world);
        let see = |name| log.hook(move |world, e| (name, world.parent(e), world.has::<Plain>(e)));
        world.on_set::<Plain>(see("set"));
        let on_relate = see("relate");
        world.on_relate::<ChildOf>(move |world, child, _| on_relate(world, child));
        world.on_add::<Plain>(see("add"));
        assert_eq!(spawn(&mut world, parent), 0);
        assert_eq!(log.take(), ["relate", "add", "set"].map(|name| (name, Some(parent), true)));
        world.check().unwrap();
    }
}

#[test]
fn a_dead_parent_leaves_no_entity_and_runs_no_hook() {
    for spawn in WAYS {
        let (mut world, log) = (World::new(), Log::new());
        world.on_add::<Plain>(log.says(()));
        let parent = dead(&mut world);
        assert_eq!(spawn(&mut world, parent), 1);
        assert!(world.is_empty() && log.take().is_empty());
        world.check().unwrap();
    }
}

#[test]
fn a_refused_spawn_drops_what_it_was_given_and_uses_no_id() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let target = dead(&mut world);
    let result = world.spawn_linked(Owned(drops.token()), Owes(drops.token()), target);
    assert_fails(result, ErrorKind::DeadEntity, &[&target, &"Owes"]);
    drops.assert_each_once();
    assert_eq!(world.spawn(()).to_bits(), target.to_bits() + (2 << 32));
}

#[test]
fn a_parent_that_is_being_despawned_gets_no_child() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<Plain>(log.hook(|world, parent| {
        let mut commands = Commands::new();
        world.split((&mut commands,)).unwrap().0.spawn_child(parent, ());
        [world.spawn_child(parent, ()).unwrap_err().kind(), commands.apply(world).unwrap_err().kind()]
    }));
    let parent = world.spawn(Plain(0));
    world.despawn(parent).unwrap();
    assert!(log.take() == [[ErrorKind::InProgress; 2]] && world.is_empty());
}

#[test]
fn a_reserved_entity_can_be_a_parent() {
    let mut world = World::new();
    let parent = world.reserve();
    let children = [1, 2].map(|n| world.spawn_child(parent, Plain(n)).unwrap());
    assert_eq!(list(world.children(parent)), children);
}

#[test]
fn a_tree_that_is_queued_under_a_dead_parent_is_skipped_whole() {
    let (mut world, mut commands, mut drops) = (World::new(), Commands::new(), Drops::default());
    let [ship] = empties(&mut world);
    let (mut spawner,) = world.split((&mut commands,)).unwrap();
    spawner.despawn(ship);
    let turret = spawner.spawn_child(ship, Owned(drops.token()));
    let barrel = spawner.spawn_linked(Owned(drops.token()), Owes(drops.token()), turret);
    spawner.insert(barrel, Plain(0));
    assert_eq!(commands.apply(&mut world).unwrap().skipped(), 3);
    assert!(world.is_empty());
    drops.assert_each_once();
}

#[test]
fn a_reserved_child_that_was_changed_meanwhile_is_overwritten_with_hooks() {
    let (mut world, mut commands, log) = (World::new(), Commands::new(), Log::new());
    let [old, new] = empties(&mut world);
    let child = world.split((&mut commands,)).unwrap().0.spawn_child(new, (Plain(2), Sometimes(2)));
    world.insert(child, Plain(1)).unwrap();
    world.relate(child, ChildOf, old).unwrap();
    let write = log.writer();
    world.on_unrelate::<ChildOf>(move |_, _, parent| write(("unrelate", Some(parent))));
    world.on_replace::<Plain>(log.hook(|world, e| ("replace", world.parent(e))));
    world.on_add::<Sometimes>(log.hook(|world, e| ("add", world.parent(e))));
    assert_eq!(commands.apply(&mut world).unwrap().skipped(), 0);
    assert_eq!(log.take(), [("unrelate", Some(old)), ("replace", Some(new)), ("add", Some(new))]);
    assert_eq!(world.get::<Plain>(child).unwrap(), &Plain(2));
}

#[test]
fn a_reserved_child_that_has_died_is_skipped() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let [parent] = empties(&mut world);
    let child = world.split((&mut commands,)).unwrap().0.spawn_child(parent, Plain(1));
    world.despawn(child).unwrap();
    assert_eq!((commands.apply(&mut world).unwrap().skipped(), world.len()), (1, 1));
}

#[test]
fn a_stranger_with_the_id_of_a_parent_or_a_child_is_left_alone_after_a_restore() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let snapshot = world.snapshot().unwrap();
    let [parent] = empties(&mut world);
    let child = world.split((&mut commands,)).unwrap().0.spawn_child(parent, Plain(1));
    world.restore(&snapshot).unwrap();
    assert_eq!(empties(&mut world), [parent, child]);
    assert_eq!(commands.apply(&mut world).unwrap().skipped(), 1);
    assert!(world.len() == 2 && world.parent(child).is_none() && !world.has::<Plain>(child));
}

#[test]
fn a_hook_that_panics_leaves_the_child_linked() {
    for spawn in WAYS {
        let mut world = World::new();
        let [parent] = empties(&mut world);
        world.on_add::<Plain>(|_, _| planned_panic());
        assert!(!survives(|| _ = spawn(&mut world, parent)));
        assert_eq!(list(world.children(parent)), matching::<With<Plain>>(&world));
        assert_eq!(world.len(), 2);
        world.check().unwrap();
    }
}
