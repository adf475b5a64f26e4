//! Hooks on tags and keys, whose records can go while a hook runs.

use super::*;
use std::sync::Arc;

/// Logs the three moments of an id as `+`, `=` and `-`, with the entity. At each, the entity has the id.
fn listen(world: &mut World, id: impl Into<Id>) -> Log<(char, Entity)> {
    let (id, log) = (id.into(), Log::new());
    let hook = |moment| log.hook(move |world, e| (if world.has_id(e, id) { moment } else { '?' }, e));
    world.on_add_id(id, hook('+')).unwrap();
    world.on_set_id(id, hook('=')).unwrap();
    world.on_remove_id(id, hook('-')).unwrap();
    log
}

fn define(world: &mut World, name: &str) -> Key<u32> {
    world.define_with(name, OPTIONS).unwrap()
}

fn holders<const N: usize>(world: &mut World, key: Key<u32>) -> [Entity; N] {
    empties(world).map(|e| world.set_key(e, key, 1).map(|()| e).unwrap())
}

#[test]
fn each_way_of_gaining_and_losing_a_key_is_heard_once() {
    let mut world = World::new();
    let key = define(&mut world, "key");
    let (log, e) = (listen(&mut world, key), world.spawn(A(0)));
    world.set_key(e, key, 1).unwrap();
    world.set_key(e, key, 2).unwrap();
    *world.get_key_mut(e, key).unwrap() += 1;
    assert_eq!(log.take(), [('+', e), ('=', e), ('=', e)]);

    let losses: [fn(&mut World, Entity, Key<u32>); 5] = [
        |world, e, key| world.remove_id(e, key).and_then(|()| world.remove_id(e, key)).unwrap(),
        |world, e, _| world.clear_entity(e).unwrap(),
        |world, e, _| world.despawn(e).unwrap(),
        |world, e, _| drop(world.take_entity(e).unwrap()),
        |world, e, _| _ = world.insert(e, B(0)).map(|()| Query::<(), With<B>>::new().despawn_all(world)),
    ];
    for lose in losses {
        let copy = world.clone_entity(e).unwrap();
        lose(&mut world, copy, key);
        assert_eq!(log.take(), [('+', copy), ('=', copy), ('-', copy)]);
        assert!(world.each(key).eq([e]));
    }
    world.check().unwrap();
}

#[test]
fn a_tags_hooks_outlast_its_holders_and_compact() {
    let mut world = World::new();
    let [tag, e] = empties(&mut world);
    let log = listen(&mut world, tag);
    for _ in 0..2 {
        world.compact();
        world.add_id(e, tag).and_then(|()| world.add_id(e, tag)).unwrap();
        world.remove_id(e, tag).unwrap();
        assert_eq!(log.take(), [('+', e), ('=', e), ('-', e)]);
    }
}

#[test]
fn the_entity_of_a_rust_component_takes_hooks_too() {
    let mut world = World::new();
    let a = world.component::<A>();
    let (log, e) = (listen(&mut world, a), world.spawn(A(0)));
    world.remove_id(e, a).unwrap();
    assert_eq!(log.take(), [('+', e), ('=', e), ('-', e)]);
}

#[test]
fn despawning_an_id_tells_of_each_holder_by_index_and_then_drops_its_hooks() {
    type Despawn = fn(&mut World, Entity);
    let by_parent: Despawn = |world, id| world.despawn(world.parent(id).unwrap()).unwrap();
    let by_query: Despawn = |world, _| assert_eq!(Query::<(), With<Marker>>::new().despawn_all(world), 1);
    for despawn in [|world: &mut World, id| world.despawn(id).unwrap(), by_parent, by_query] {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let (key, [parent]) = (define(&mut world, "key"), empties(&mut world));
        let all @ [first, second, _] = holders(&mut world, key);
        world.insert(first, (Plain(0), Disabled)).unwrap();
        world.insert(key.entity(), Marker).unwrap();
        world.relate(key.entity(), ChildOf, parent).unwrap();
        let (log, token) = (listen(&mut world, key), drops.token());
        let hook = world.on_remove_id(key, move |_, _| assert!(token.is_alive())).unwrap();

        despawn(&mut world, key.entity());
        assert_eq!(log.take(), all.map(|e| ('-', e)));
        drops.assert_each_once();
        assert!(!world.unhook(hook));
        let next = define(&mut world, "key");
        world.set_key(second, next, 1).unwrap();
        assert_eq!(log.take(), []);
        world.check().unwrap();
    }
}

#[test]
fn a_hook_is_refused_on_what_is_no_living_component() {
    let mut world = World::new();
    let ([e], gone, likes) = (empties(&mut world), dead(&mut world), world.relation::<Likes>());
    let foreign = World::new().define::<u8>("key");
    for id in [Id::pair(likes, e), Id::any_target(e), likes.into(), foreign.into()] {
        assert_fails(world.on_add_id(id, |_, _| ()), ErrorKind::InvalidId, &[&"hook"]);
    }
    assert_fails(world.on_remove_id(gone, |_, _| ()), ErrorKind::DeadEntity, &[&gone]);
}

#[test]
fn an_id_that_is_being_despawned_gains_no_holder() {
    let mut world = World::new();
    let key = define(&mut world, "key");
    let ([holder], [other]) = (holders(&mut world, key), empties(&mut world));
    let log = listen(&mut world, key);
    let meddle = move |world: &mut World, e| {
        let mut level = World::new();
        let theirs = define(&mut level, "key");
        holders::<1>(&mut level, theirs);
        assert_fails(world.set_key(other, key, 1), ErrorKind::InProgress, &[&"key", &other]);
        assert_fails(world.on_add_id(key, |_, _| ()), ErrorKind::InProgress, &[&"key"]);
        assert_fails(world.clone_entity(e), ErrorKind::InProgress, &[&"key", &e]);
        assert_fails(world.instantiate(e, ()), ErrorKind::InProgress, &[&"key", &e]);
        assert_fails(world.append(&mut level), ErrorKind::InProgress, &[&"key"]);
    };
    world.on_remove_id(key, meddle).unwrap();
    world.despawn(key.entity()).unwrap();
    assert_eq!((log.take(), world.len()), (vec![('-', holder)], 2));
    world.check().unwrap();
}

#[test]
fn a_hook_may_despawn_its_own_id_and_define_another_in_its_place() {
    let operations: [fn(&mut World, Entity, Key<u32>) -> Result<()>; 3] =
        [|world, e, key| world.remove_id(e, key), |world, e, _| world.clear_entity(e), |world, e, _| world.despawn(e)];
    for (nth, (operation, compacts)) in operations.into_iter().flat_map(|one| [(one, false), (one, true)]).enumerate() {
        let mut world = World::new();
        let key = define(&mut world, "key");
        let [e, other] = holders(&mut world, key);
        let replace = move |world: &mut World, holder| {
            if holder == e {
                world.despawn(key.entity()).unwrap();
                if compacts {
                    return world.compact();
                }
                // It has the old one's record. Taking it off shows that it is not mistaken for that.
                let next = define(world, "next");
                if world.set_key(e, next, 2).is_ok() {
                    world.remove_id(e, next).unwrap();
                    assert!(!world.has_id(e, next));
                    world.set_key(e, next, 3).unwrap();
                }
            }
        };
        world.on_remove_id(key, replace).unwrap();
        let log = listen(&mut world, key);
        operation(&mut world, e, key).unwrap();
        assert_eq!(log.take(), [('-', e), ('-', other)]);
        let kept = world.key::<u32>("next").map_or(Vec::new(), |next| list(world.each(next)));
        assert_eq!(kept, if nth == 0 { vec![e] } else { vec![] });
        world.check().unwrap();
    }
}

#[test]
fn on_add_may_despawn_the_id_before_on_set_has_run() {
    let mut world = World::new();
    let (key, [e]) = (define(&mut world, "key"), empties(&mut world));
    world.on_add_id(key, move |world, _| world.despawn(key.entity()).map(|()| world.compact()).unwrap()).unwrap();
    let log = listen(&mut world, key);
    world.set_key(e, key, 1).unwrap();
    assert_eq!(log.take(), [('-', e)]);
    world.check().unwrap();
}

#[test]
fn a_value_that_on_remove_has_heard_of_is_not_overwritten() {
    let mut world = World::new();
    let key = define(&mut world, "key");
    let [e] = holders(&mut world, key);
    let log = Log::new();
    world.on_remove_id(key, move |world, e| world.set_key(e, key, 9).unwrap()).unwrap();
    world.on_remove_id(key, log.hook(move |world, e| *world.get_key(e, key).unwrap())).unwrap();
    world.remove_id(e, key).unwrap();
    assert_eq!((log.take(), world.has_id(e, key)), (vec![1], false));
}

#[test]
fn after_a_panic_in_a_hook_the_id_can_be_despawned_again() {
    let mut world = World::new();
    let key = define(&mut world, "key");
    let [first, second] = holders(&mut world, key);
    let bomb = world
        .on_remove_id(key, move |_, e| {
            if e == second {
                planned_panic()
            }
        })
        .unwrap();
    let log = listen(&mut world, key);
    assert!(!survives(|| world.despawn(key.entity()).unwrap()));
    assert!(world.each(key).eq([second]) && world.unhook(bomb));
    world.despawn(key.entity()).unwrap();
    assert_eq!(log.take(), [('-', first), ('-', second)]);
}

#[test]
fn hooks_stay_through_a_restore_if_their_id_does() {
    let mut world = World::new();
    let (key, [tag, e]) = (define(&mut world, "key"), empties(&mut world));
    let before = world.snapshot().unwrap();
    let [late] = empties(&mut world);
    let logs = [Id::from(key), tag.into(), late.into()].map(|id| listen(&mut world, id));
    world.restore(&before).unwrap();
    world.check().unwrap();

    assert_eq!(world.spawn(()), late);
    world.set_key(e, key, 1).unwrap();
    [late, tag].into_iter().for_each(|id| world.add_id(e, id).unwrap());
    assert_eq!(logs.map(|log| log.take().len()), [2, 2, 0]);
}

#[test]
fn a_tags_hooks_do_not_pass_to_a_key_that_a_restore_puts_on_its_entity() {
    let mut world = World::new();
    let (e, empty) = (world.spawn(()), world.snapshot().unwrap());
    let (key, with_key) = (define(&mut world, "key"), world.snapshot().unwrap());
    world.restore(&empty).unwrap();
    let tag = world.spawn(());
    let log = listen(&mut world, tag);
    world.restore(&with_key).unwrap();
    world.set_key(e, key, 1).unwrap();
    assert_eq!((tag, log.take()), (key.entity(), vec![]));
}

#[test]
fn a_rewind_brings_hooks_back_with_their_id_and_leaves_the_others() {
    let mut world = World::new();
    let (key, [tag, e]) = (define(&mut world, "key"), empties(&mut world));
    let (log, other) = (listen(&mut world, key), Log::new());
    let unhooked = world.on_add_id(tag, other.says("unhooked")).unwrap();
    let mut checkpoint = Checkpoint::default();
    world.checkpoint_into(&mut checkpoint).unwrap();
    world.unhook(unhooked);
    world.on_add_id(tag, other.says("later")).unwrap();
    for despawns in [true, false, true] {
        despawns.then(|| world.despawn(key.entity()).unwrap());
        log.take();
        world.rewind(&checkpoint).unwrap();
        world.check().unwrap();
        world.set_key(e, key, 1).unwrap();
        world.add_id(e, tag).unwrap();
        assert_eq!((log.take(), other.take()), (vec![('+', e), ('=', e)], vec!["later"]));
    }
}

#[test]
fn a_rewind_to_another_branch_gives_a_reused_handle_the_hooks_that_it_had_there() {
    let (mut world, log) = (World::new(), Log::new());
    let ([e], mut checkpoints) = (empties(&mut world), [(); 3].map(|()| Checkpoint::default()));
    world.checkpoint_into(&mut checkpoints[0]).unwrap();
    let tags = [1, 2].map(|branch| {
        world.rewind(&checkpoints[0]).unwrap();
        let tag = world.spawn(());
        world.on_add_id(tag, log.says(branch)).unwrap();
        world.checkpoint_into(&mut checkpoints[branch]).map(|()| tag).unwrap()
    });
    assert_eq!(tags[0], tags[1]);
    for branch in [1, 2, 2, 1] {
        world.rewind(&checkpoints[branch]).unwrap();
        world.add_id(e, tags[0]).unwrap();
        assert_eq!(log.take(), [branch]);
        world.check().unwrap();
    }
}

#[test]
fn a_hook_that_was_unhooked_does_not_come_back_with_its_id() {
    let (mut world, log, mut checkpoint) = (World::new(), Log::new(), Checkpoint::default());
    let [tag, e] = empties(&mut world);
    let [unhooked, _] = ["unhooked", "kept"].map(|name| world.on_add_id(tag, log.says(name)).unwrap());
    world.checkpoint_into(&mut checkpoint).unwrap();
    world.unhook(unhooked);
    world.despawn(tag).unwrap();
    world.rewind(&checkpoint).unwrap();
    world.add_id(e, tag).unwrap();
    assert_eq!(log.take(), ["kept"]);
}

#[test]
fn a_keys_hooks_follow_its_name_through_a_restore_and_are_not_doubled_by_a_rewind() {
    let (mut world, log, mut checkpoint) = (World::new(), Log::new(), Checkpoint::default());
    let (old, [e]) = (define(&mut world, "key"), empties(&mut world));
    world.on_add_id(old, log.says("old")).unwrap();
    let snapshot = world.checkpoint_into(&mut checkpoint).and_then(|()| world.snapshot()).unwrap();
    for (rewinds, expected) in [(false, "new"), (true, "old")] {
        world.despawn(old.entity()).unwrap();
        let new = define(&mut world, "key");
        world.on_add_id(new, log.says("new")).unwrap();
        if rewinds { world.rewind(&checkpoint) } else { world.restore(&snapshot) }.unwrap();
        world.set_key(e, old, 1).unwrap();
        assert_eq!(log.take(), [expected]);
    }
}

#[test]
fn warm_checkpoints_of_hooked_ids_allocate_nothing() {
    let mut world = World::new();
    let key = define(&mut world, "key");
    let ([e], mut checkpoint) = (holders(&mut world, key), Checkpoint::default());
    world.on_set_id(key, |_, _| ()).unwrap();
    let mut frame = |world: &mut World| {
        world.checkpoint_into(&mut checkpoint).unwrap();
        world.set_key(e, key, 2).unwrap();
        world.rewind(&checkpoint).unwrap();
    };
    (0..2).for_each(|_| frame(&mut world));
    assert_eq!(allocations(|| frame(&mut world)), 0);
}

#[test]
fn append_runs_this_worlds_hooks_and_drops_those_of_the_others_ids() {
    let (mut world, mut level) = (World::new(), World::new());
    let [ours, theirs] = [&mut world, &mut level].map(|world| define(world, "key"));
    let ([e], log, captured) = (holders(&mut level, theirs), listen(&mut world, ours), Arc::new(()));
    let held = captured.clone();
    level.on_remove_id(theirs, move |_, _| panic!("{held:?}")).unwrap();
    let moved = world.append(&mut level).unwrap().get(e).unwrap();
    assert_eq!((log.take(), Arc::strong_count(&captured)), (vec![('+', moved), ('=', moved)], 1));
    level.check().unwrap();
}
