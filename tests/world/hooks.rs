//! When component hooks fire, in what order, and what they can see.

use super::*;

/// Logs every hook of `T`, with the value that it can read.
fn log_all<T: Component + std::fmt::Debug>(world: &mut World, log: &Log<String>) {
    let entry = |event| log.hook(move |world, entity| format!("{event} {:?}", world.get::<T>(entity).unwrap()));
    // Against the order of firing, which must not depend on this.
    world.on_remove::<T>(entry("remove"));
    world.on_set::<T>(entry("set"));
    world.on_add::<T>(entry("add"));
    world.on_replace::<T>(entry("replace"));
}

fn logged() -> (World, Log<String>) {
    let (mut world, log) = (World::new(), Log::new());
    log_all::<A>(&mut world, &log);
    log_all::<B>(&mut world, &log);
    (world, log)
}

#[test]
fn a_first_insert_fires_add_and_set_and_an_overwrite_replace_and_set() {
    let (mut world, log) = logged();
    let entity = world.spawn(A(1));
    assert_eq!(log.take(), ["add A(1)", "set A(1)"]);
    world.insert(entity, A(2)).unwrap();
    assert_eq!(log.take(), ["replace A(1)", "set A(2)"]);
    world.remove::<A>(entity).unwrap();
    world.insert(entity, A(3)).unwrap();
    assert_eq!(log.take(), ["remove A(2)", "add A(3)", "set A(3)"]);
}

#[test]
fn writes_moves_and_failed_calls_fire_nothing() {
    let (mut world, log) = logged();
    let (entity, gone) = (world.spawn(A(1)), dead(&mut world));
    log.take();
    world.get_mut::<A>(entity).unwrap().0 += 1;
    world.insert(entity, Plain(0)).unwrap();
    world.remove::<(Plain, B)>(entity).unwrap();
    world.take::<B>(entity).unwrap_err();
    world.insert(gone, A(0)).unwrap_err();
    world.compact();
    drop(world);
    assert_eq!(log.take(), [""; 0]);
}

#[test]
fn every_way_to_lose_a_component_fires_remove_while_it_is_readable() {
    let removals: [fn(&mut World, Entity); 6] = [
        |world, entity| world.remove::<A>(entity).unwrap(),
        |world, entity| assert_eq!(world.take::<A>(entity).unwrap(), A(1)),
        |world, entity| world.clear_entity(entity).unwrap(),
        |world, entity| world.despawn(entity).unwrap(),
        |world, _| world.clear(),
        |world, entity| {
            let id = world.component::<A>();
            world.remove_id(entity, id).unwrap();
        },
    ];
    let (mut world, log) = logged();
    for removal in removals {
        let entity = world.spawn((A(1), B(2)));
        world.remove::<B>(entity).unwrap();
        log.take();
        removal(&mut world, entity);
        assert_eq!(log.take(), ["remove A(1)"]);
        assert!(!world.has::<A>(entity));
    }
}

#[test]
fn removing_a_bundle_fires_only_for_what_the_entity_has() {
    let (mut world, log) = logged();
    let entity = world.spawn(A(1));
    log.take();
    world.remove::<(A, B)>(entity).unwrap();
    assert_eq!(log.take(), ["remove A(1)"]);
}

#[test]
fn an_operation_runs_before_hooks_then_every_add_then_every_set() {
    let (mut world, log) = logged();
    let entity = world.spawn((B(2), A(1)));
    assert_eq!(log.take(), ["add A(1)", "add B(2)", "set A(1)", "set B(2)"]);
    world.remove::<B>(entity).unwrap();
    log.take();
    world.insert(entity, (B(20), A(10))).unwrap();
    assert_eq!(log.take(), ["replace A(1)", "add B(20)", "set A(10)", "set B(20)"]);
}

#[test]
fn an_old_value_is_dropped_between_the_before_and_after_hooks() {
    let (mut world, mut drops, log) = (World::new(), Drops::default(), Log::new());
    let entity = world.spawn(Counted::<0>(drops.token()));
    let new = Counted::<0>(drops.token());
    let drops = std::sync::Arc::new(drops);
    let counts = || {
        let drops = drops.clone();
        log.hook(move |_, _| drops.counts())
    };
    world.on_replace::<Counted<0>>(counts());
    world.on_add::<A>(counts());
    world.insert(entity, (new, A(0))).unwrap();
    assert_eq!(log.take(), [[0, 0], [1, 0]]);
}

#[test]
fn hooks_of_different_types_run_in_the_order_registered() {
    let (mut world, log) = (World::new(), Log::new());
    world.spawn((A(0), B(0), C(0)));
    macro_rules! register {
        ($($method:ident)*) => {$(
            world.$method::<B>(log.says(1));
            world.$method::<C>(log.says(2));
            world.$method::<A>(log.says(3));
            world.$method::<B>(log.says(4));
        )*};
    }
    register!(on_add on_set on_replace on_remove);
    let entity = world.spawn((A(0), B(0), C(0)));
    world.insert(entity, (C(0), B(0), A(0))).unwrap();
    world.remove::<(A, C, B)>(entity).unwrap();
    world.insert(entity, (C(0), A(0), B(0))).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(log.take(), [1, 2, 3, 4].repeat(8));
}

#[test]
fn a_batch_fires_hooks_as_a_loop_would() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_add::<A>(log.hook(|world, entity| (entity, world.len())));
    let spawned = list(world.spawn_batch((0..3).map(A)));
    assert_eq!(log.take(), list(spawned.into_iter().zip(1..)));
}

#[test]
fn a_batch_returns_its_own_entities_when_hooks_spawn_and_move() {
    let mut world = World::new();
    world.on_add::<A>(|world, entity| {
        world.spawn(B(0));
        world.insert(entity, Plain(0)).unwrap();
    });
    let spawned = list(world.spawn_batch((0..70).map(A)));
    assert_eq!(list(spawned.iter().map(|&entity| world.get::<A>(entity).unwrap().0)), list(0..70));
    assert_eq!(world.len(), 140);
    world.check().unwrap();
}

#[test]
fn adding_a_unit_type_by_id_fires_its_hooks() {
    let (mut world, log) = (World::new(), Log::new());
    log_all::<Marker>(&mut world, &log);
    let (entity, id) = (world.spawn(()), world.component::<Marker>());
    world.add_id(entity, id).unwrap();
    assert_eq!(log.take(), ["add Marker", "set Marker"]);
}

#[test]
fn a_hook_registered_late_fires_from_then_on() {
    let (mut world, log) = (World::new(), Log::new());
    let exercise = |world: &mut World| {
        let entity = world.spawn(A(1));
        world.insert(entity, A(2)).unwrap();
        world.remove::<A>(entity).unwrap();
        world.insert(entity, (A(3), Plain(0))).unwrap();
        world.despawn(entity).unwrap();
    };
    exercise(&mut world);
    log_all::<A>(&mut world, &log);
    exercise(&mut world);
    let expected = "add A(1), set A(1), replace A(1), set A(2), remove A(2), add A(3), set A(3), remove A(3)";
    assert_eq!(log.take().join(", "), expected);
}

#[test]
fn unhooking_one_hook_leaves_the_others() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_add::<A>(log.says("a"));
    let first = world.on_add::<B>(log.says("first b"));
    let second = world.on_add::<B>(log.says("second b"));
    assert!(world.unhook(first));
    world.spawn((A(0), B(0)));
    assert!(world.unhook(second));
    world.on_add::<C>(log.says("c"));
    assert!(!world.unhook(first) && !world.unhook(second));
    world.spawn((A(0), B(0), C(0)));
    assert_eq!(log.take(), ["a", "second b", "a", "c"]);
}

#[test]
fn a_running_hook_can_unhook_itself_and_those_after_it() {
    #[derive(Component)]
    struct Doomed(Vec<HookId>);
    let (mut world, log) = (World::new(), Log::new());
    let own = world.on_add::<B>(log.hook(|world, _| {
        let doomed = world.take_resource::<Doomed>().unwrap();
        assert!(doomed.0.into_iter().all(|hook| world.unhook(hook)));
        "unhooking"
    }));
    let later = world.on_add::<B>(log.says("b"));
    world.on_add::<A>(log.says("a"));
    world.insert_resource(Doomed(vec![own, later]));
    world.spawn((A(0), B(0)));
    world.spawn((A(0), B(0)));
    assert_eq!(log.take(), ["unhooking", "a", "a"]);
}

#[test]
fn unhooking_drops_the_closure() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let token = drops.token();
    let hook = world.on_add::<A>(move |_, _| assert!(token.is_alive()));
    world.spawn(A(0));
    world.unhook(hook);
    drops.assert_each_once();
}

#[test]
fn hooks_outlast_clear_and_compact() {
    let (mut world, log) = logged();
    world.clear();
    world.compact();
    world.spawn(A(1));
    assert_eq!(log.take(), ["add A(1)", "set A(1)"]);
}
