//! Hooks that change the world under the operation that called them. It carries on from what it finds.

use super::*;

#[test]
fn a_remove_hook_may_remove_an_unknown_type_add_a_component_or_refill_the_row() {
    let meddlings: [fn(&mut World, Entity, Entity); 5] = [
        |world, entity, _| world.remove::<Holder<char>>(entity).unwrap(),
        |world, entity, _| _ = world.insert(entity, (Holder(1u64), Plain(9))),
        |world, _, neighbour| world.insert(neighbour, Plain(9)).unwrap(),
        |world, _, _| _ = world.spawn_batch((100..300).map(|n| (A(n), B(n)))),
        |world, entity, _| {
            world.remove::<B>(entity).unwrap();
            world.compact();
        },
    ];
    let removals: [fn(&mut World, Entity); 4] = [
        |world, entity| world.remove::<A>(entity).unwrap(),
        |world, entity| assert_eq!(world.take::<A>(entity).unwrap(), A(2)),
        |world, entity| world.clear_entity(entity).unwrap(),
        |world, entity| world.despawn(entity).unwrap(),
    ];
    for meddle in meddlings {
        for remove in removals {
            let mut world = World::new();
            let [first, middle, last] = [0, 1, 2].map(|n| world.spawn((A(n), B(n))));
            world.on_remove::<A>(move |world, entity| meddle(world, entity, first));
            remove(&mut world, last);
            assert!(!world.has::<A>(last));
            assert_eq!(world.fetch::<(&A, &B)>(first).unwrap(), (&A(0), &B(0)));
            assert_eq!(world.fetch::<(&A, &B)>(middle).unwrap(), (&A(1), &B(1)));
            world.check().unwrap();
        }
    }
}

#[test]
fn what_a_remove_hook_adds_stays() {
    let mut world = World::new();
    world.on_remove::<A>(|world, entity| world.insert(entity, (B(2), Plain(3))).unwrap());
    let entity = world.spawn(A(1));
    world.remove::<A>(entity).unwrap();
    assert_eq!(world.fetch::<(Has<A>, &B, &Plain)>(entity).unwrap(), (false, &B(2), &Plain(3)));
}

#[test]
fn what_a_remove_hook_adds_of_the_bundle_goes_too_with_its_hook() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<B>(log.says("b"));
    world.on_remove::<A>(|world, entity| world.insert(entity, B(2)).unwrap());
    let entity = world.spawn(A(1));
    world.remove::<(A, B)>(entity).unwrap();
    assert_eq!((world.has::<B>(entity), log.take()), (false, vec!["b"]));
    world.insert(entity, A(1)).unwrap();
    world.clear_entity(entity).unwrap();
    assert_eq!((world.has::<B>(entity), log.take()), (false, vec!["b"]));
}

#[test]
fn an_add_hook_may_insert_in_the_middle_of_a_bundle() {
    let mut world = World::new();
    world.on_add::<A>(|world, entity| {
        let b = world.get::<B>(entity).unwrap().0;
        world.insert(entity, Plain(b + 100)).unwrap();
    });
    let [inserted] = empties(&mut world);
    world.insert(inserted, (C(3), A(1), B(2))).unwrap();
    for entity in [inserted, world.spawn((A(1), B(2), C(3)))] {
        assert_eq!(world.fetch::<(&A, &B, &C, &Plain)>(entity).unwrap(), (&A(1), &B(2), &C(3), &Plain(102)));
    }
    world.check().unwrap();
}

#[test]
fn an_overwrite_whose_hook_removes_the_value_becomes_an_add() {
    let (mut world, log) = (World::new(), Log::new());
    let entity = world.spawn((A(1), Plain(0)));
    world.on_replace::<A>(|world, entity| world.remove::<(A, Plain)>(entity).unwrap());
    world.on_replace::<A>(log.says("replace"));
    world.on_remove::<A>(log.says("remove"));
    world.on_add::<A>(log.says("add"));
    world.insert(entity, A(2)).unwrap();
    assert_eq!((world.get::<A>(entity).unwrap(), log.take()), (&A(2), vec!["remove", "add"]));
}

#[test]
fn a_value_that_a_replace_hook_adds_is_overwritten_with_its_hook() {
    let (mut world, log) = (World::new(), Log::new());
    let entity = world.spawn(A(1));
    world.on_replace::<B>(log.hook(|world, entity| world.get::<B>(entity).unwrap().0));
    world.on_replace::<A>(|world, entity| world.insert(entity, B(2)).unwrap());
    world.insert(entity, (A(10), B(20))).unwrap();
    assert_eq!((world.get::<B>(entity).unwrap(), log.take()), (&B(20), vec![2]));
}

#[test]
fn after_hooks_do_not_fire_for_a_value_that_an_earlier_hook_removed() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_add::<A>(|world, entity| world.remove::<B>(entity).unwrap());
    world.on_add::<B>(log.says("add b"));
    world.on_set::<B>(log.says("set b"));
    world.on_set::<A>(log.says("set a"));
    world.spawn((A(1), B(2)));
    assert_eq!(log.take(), ["set a"]);
}

#[test]
fn once_an_after_hook_despawns_the_entity_no_further_hook_runs() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_add::<A>(|world, entity| {
        world.despawn(entity).unwrap();
        world.spawn(Plain(0));
    });
    world.on_add::<A>(log.says("add"));
    world.on_set::<B>(log.says("set"));
    let [inserted] = empties(&mut world);
    world.insert(inserted, (A(1), B(2))).unwrap();
    let spawned = world.spawn((A(1), B(2)));
    assert!(!world.contains(inserted) && !world.contains(spawned));
    assert_eq!(log.take(), [""; 0]);
    world.check().unwrap();
}

#[test]
fn an_insert_whose_before_hook_despawns_the_entity_drops_its_bundle() {
    let (mut world, mut drops, log) = (World::new(), Drops::default(), Log::new());
    let entity = world.spawn(Counted::<0>(drops.token()));
    world.on_replace::<Counted<0>>(|world, entity| {
        world.despawn(entity).unwrap();
        world.spawn(Plain(0));
    });
    world.on_replace::<Counted<0>>(log.says("replace"));
    world.on_set::<Counted<0>>(log.says("set"));
    world.insert(entity, (Counted::<0>(drops.token()), Counted::<1>(drops.token()))).unwrap();
    drops.assert_each_once();
    assert_eq!(log.take(), [""; 0]);
}

#[test]
fn a_despawn_from_a_remove_hook_runs_the_remaining_hooks_once() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<A>(log.says("first a"));
    world.on_remove::<A>(log.hook(|world, entity| {
        world.despawn(entity).unwrap();
        "despawned"
    }));
    world.on_remove::<A>(log.says("last a"));
    world.on_remove::<B>(log.says("b"));
    world.on_remove::<C>(log.says("c"));
    let entity = world.spawn((A(1), B(2), C(3)));
    world.remove::<(A, B)>(entity).unwrap();
    assert_eq!(log.take(), ["first a", "last a", "b", "c", "despawned"]);
    assert!(!world.contains(entity));
    world.check().unwrap();
}

#[test]
fn a_take_whose_hook_despawns_the_entity_has_nothing_to_give() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    world.on_remove::<Counted<0>>(|world, entity| world.despawn(entity).unwrap());
    let entity = world.spawn(Counted::<0>(drops.token()));
    assert_fails(world.take::<Counted<0>>(entity), ErrorKind::DeadEntity, &[&entity]);
    drops.assert_each_once();
}

#[test]
fn removing_the_same_value_from_its_own_hook_does_nothing() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<A>(log.hook(|world, entity| {
        world.remove::<A>(entity).unwrap();
        world.remove::<(B, A)>(entity).unwrap();
        world.clear_entity(entity).unwrap();
        assert_fails(world.take::<A>(entity), ErrorKind::InProgress, &[&entity, &"::A"]);
        world.get::<A>(entity).unwrap().0
    }));
    let [removed, taken, cleared, despawned] = [1, 2, 3, 4].map(|n| world.spawn((A(n), B(n))));
    world.remove::<A>(removed).unwrap();
    assert_eq!(world.take::<A>(taken).unwrap(), A(2));
    world.clear_entity(cleared).unwrap();
    world.despawn(despawned).unwrap();
    assert_eq!(log.take(), [1, 2, 3, 4]);
    assert_eq!(matching::<Or<(With<A>, With<B>)>>(&world), []);
    world.check().unwrap();
}

#[test]
fn two_hooks_that_remove_each_others_component_fire_once_each() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<A>(log.hook(|world, entity| world.remove::<B>(entity).map(|()| "a").unwrap()));
    world.on_remove::<B>(log.hook(|world, entity| world.remove::<A>(entity).map(|()| "b").unwrap()));
    let [one, both, despawned] = [(); 3].map(|()| world.spawn((A(0), B(0))));
    world.remove::<B>(one).unwrap();
    assert_eq!(sorted(log.take()), ["a", "b"]);
    world.remove::<(A, B)>(both).unwrap();
    assert_eq!(sorted(log.take()), ["a", "b"]);
    world.despawn(despawned).unwrap();
    assert_eq!(sorted(log.take()), ["a", "b"]);
    assert_eq!(matching::<Or<(With<A>, With<B>)>>(&world), []);
}

#[test]
fn an_entity_that_is_being_despawned_takes_nothing_new() {
    let (mut world, log) = (World::new(), Log::new());
    let ([other, relation], key) = (empties(&mut world), world.define::<u8>("key"));
    world.on_remove::<A>(log.hook(move |world, entity| {
        world.despawn(entity).unwrap();
        let results = [
            world.insert(entity, B(0)),
            world.insert(entity, A(0)),
            world.insert(entity, (B(0), Plain(0))),
            world.add_id(entity, other),
            world.add_id(entity, Id::pair(relation, other)),
            world.add_id(other, Id::pair(relation, entity)),
            world.set_key(entity, key, 0),
            world.relate(entity, Likes(0), other),
            world.relate(other, ChildOf, entity),
        ];
        results.into_iter().for_each(|result| assert_fails(result, ErrorKind::InProgress, &[&entity]));
        world.get::<A>(entity).unwrap().0
    }));
    let entity = world.spawn((A(1), B(2)));
    world.remove::<B>(entity).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(log.take(), [1]);
    assert!(world.contains(other) && !world.contains(entity));
    world.check().unwrap();
}

#[test]
fn a_hook_may_reserve_an_entity_while_another_is_despawned() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<A>(log.hook(|world, _| world.reserve()));
    let entity = world.spawn(A(1));
    dead(&mut world);
    world.despawn(entity).unwrap();
    let next = world.spawn(());
    assert_eq!(matching::<()>(&world), sorted([log.take()[0], next]));
    world.check().unwrap();
}

#[test]
fn a_hook_may_clear_the_world() {
    let (mut world, log) = (World::new(), Log::new());
    world.on_remove::<A>(log.hook(|world, entity| {
        world.clear();
        entity
    }));
    let entities = [1, 2, 3].map(|n| world.spawn(A(n)));
    world.despawn(entities[1]).unwrap();
    assert_eq!((sorted(log.take()), world.len()), (entities.to_vec(), 0));
    world.check().unwrap();
}

/// Makes each new `A(n)` spawn an `A(n - 1)` from its hook, so that `A(n)` nests `n + 1` hooks.
fn counting_down() -> World {
    let mut world = World::new();
    world.on_add::<A>(|world, entity| {
        if let Some(next) = world.get::<A>(entity).unwrap().0.checked_sub(1) {
            world.spawn(A(next));
        }
    });
    world
}

#[test]
fn hooks_nest_256_deep_and_panic_beyond_naming_the_component() {
    let mut world = counting_down();
    world.spawn(A(255));
    assert_eq!(world.len(), 256);
    assert_panics(std::any::type_name::<A>(), || world.spawn(A(256)));
    world.check().unwrap();
    world.clear();
    world.spawn(A(255));
    assert_eq!(world.len(), 256);
}

#[test]
fn endless_hooks_panic_before_the_stack_overflows() {
    let mut world = World::new();
    world.on_replace::<A>(|world, entity| world.insert(entity, A(2)).unwrap());
    world.on_remove::<B>(|world, _| {
        let [parent, next] = [world.spawn(()), world.spawn(B(0))];
        world.relate(next, ChildOf, parent).unwrap();
        world.despawn(parent).unwrap();
    });
    let entity = world.spawn((A(1), B(1)));
    assert_panics(std::any::type_name::<A>(), || world.insert(entity, A(3)));
    assert_panics(std::any::type_name::<B>(), || world.despawn(entity));
    assert_eq!(world.fetch::<(&A, &B)>(entity).unwrap(), (&A(1), &B(1)));
    world.check().unwrap();
}

#[test]
fn a_hook_that_swaps_the_world_panics_and_both_worlds_stay_valid() {
    use std::sync::{Arc, Mutex};
    type Swap = Box<dyn Fn(&mut World, Entity) + Send + Sync>;
    let cases: [fn(&mut World, Entity, Swap) -> Result<()>; 10] = [
        |world, entity, swap| (world.on_add::<B>(swap), world.insert(entity, B(0))).1,
        |world, _, swap| (world.on_set::<B>(swap), world.spawn_batch([B(0), B(1)]).count(), Ok(())).2,
        |world, entity, swap| (world.on_replace::<A>(swap), world.insert(entity, (A(0), B(0)))).1,
        |world, entity, swap| (world.on_remove::<A>(swap), world.remove::<A>(entity)).1,
        |world, entity, swap| (world.on_remove::<A>(swap), world.take::<A>(entity).map(drop)).1,
        |world, entity, swap| (world.on_remove::<A>(swap), world.despawn(entity)).1,
        |world, _, swap| (world.on_remove::<A>(swap), world.clear(), Ok(())).2,
        |world, entity, swap| {
            world.on_relate::<Likes>(move |world, source, _| swap(world, source));
            world.relate(entity, Likes(0), entity)
        },
        |world, entity, swap| {
            world.on_unrelate::<Likes>(move |world, source, _| swap(world, source));
            world.relate(entity, Likes(0), entity).and(world.unrelate::<Likes>(entity, entity))
        },
        |world, entity, swap| {
            world.observe::<()>(move |world, on| swap(world, on.entity()));
            world.trigger(entity, ())
        },
    ];
    for case in cases {
        let (mut world, mut other) = (World::new(), World::new());
        let (entity, twin) = (world.spawn(A(1)), other.spawn(Holder(String::from("other"))));
        let aside = Arc::new(Mutex::new(other));
        let place = aside.clone();
        let swap = Box::new(move |world: &mut World, _| std::mem::swap(world, &mut place.lock().unwrap()));
        assert_panics("world", || case(&mut world, entity, swap));

        assert_eq!(world.get::<Holder<String>>(twin).unwrap().0, "other");
        world.check().unwrap();
        world.insert(twin, A(5)).unwrap();
        world.despawn(twin).unwrap();
        let original = std::mem::take(&mut *aside.lock().unwrap());
        assert_eq!(original.get::<A>(entity).unwrap(), &A(1));
        original.check().unwrap();
    }
}

#[test]
fn a_hook_that_drops_its_own_world_can_finish() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let token = drops.token();
    world.on_add::<A>(move |world, _| {
        *world = World::new();
        assert!(token.is_alive(), "freed while running");
    });
    assert_panics("world", || world.spawn(A(1)));
    drops.assert_each_once();
    assert_eq!(world.len(), 0);
    world.check().unwrap();
}

#[test]
fn a_world_that_a_hook_swapped_out_is_no_longer_in_the_middle_of_anything() {
    use std::sync::{Arc, Mutex};
    let afterwards: [fn(&mut World, Entity, &Snapshot) -> bool; 5] = [
        |world, entity, _| world.despawn(entity).is_ok() && !world.contains(entity),
        |world, entity, _| world.remove::<A>(entity).is_ok() && !world.has::<A>(entity),
        |world, entity, _| world.take::<A>(entity).is_ok(),
        |world, entity, _| world.insert(entity, A(2)).is_ok() && world.get::<A>(entity).unwrap() == &A(2),
        |world, entity, empty| world.restore(empty).is_ok() && !world.contains(entity),
    ];
    for call in afterwards {
        let (mut world, aside) = (World::new(), Arc::new(Mutex::new(World::new())));
        let (empty, place) = (world.snapshot().unwrap(), aside.clone());
        let hook = world.on_remove::<A>(move |world, _| std::mem::swap(world, &mut place.lock().unwrap()));
        let entity = world.spawn(A(1));
        assert_panics("world", || world.despawn(entity));

        world = std::mem::take(&mut *aside.lock().unwrap());
        world.unhook(hook);
        assert!(call(&mut world, entity, &empty));
        world.check().unwrap();
    }
}

#[test]
fn an_outer_hook_may_swap_back_the_world_that_an_inner_one_swapped_out() {
    use std::sync::{Arc, Mutex};
    let (mut world, aside) = (World::new(), Arc::new(Mutex::new(World::new())));
    let swap = move |world: &mut World| std::mem::swap(world, &mut aside.lock().unwrap());
    let inner = swap.clone();
    let hook = world.on_remove::<A>(move |world, _| inner(world));
    world.on_add::<B>(move |world, entity| {
        assert_panics("world", || world.despawn(entity));
        swap(world);
    });
    let entity = world.spawn((A(1), B(2)));
    world.unhook(hook);
    // From a callback, a despawn does nothing if the entity is still marked as dying.
    world.observe::<()>(|world, on| world.despawn(on.entity()).unwrap());
    world.trigger(entity, ()).unwrap();
    assert!(!world.contains(entity));
    world.restore(&world.snapshot().unwrap()).unwrap();
}

#[test]
fn a_total_that_hooks_keep_survives_an_overwrite_in_on_remove() {
    use std::sync::{Arc, atomic::AtomicI64, atomic::Ordering::Relaxed};
    let removals: [fn(&mut World, Entity); 3] = [
        |world, entity| world.remove::<A>(entity).unwrap(),
        |world, entity| assert_eq!(world.take::<A>(entity).unwrap(), A(50)),
        |world, entity| world.clear_entity(entity).unwrap(),
    ];
    for remove in removals {
        for overwrite_first in [false, true] {
            let (mut world, total) = (World::new(), Arc::new(AtomicI64::new(0)));
            let add = |sign: i64| {
                let total = total.clone();
                move |world: &mut World, e| _ = total.fetch_add(sign * i64::from(world.get::<A>(e).unwrap().0), Relaxed)
            };
            let overwrite = |world: &mut World, entity| world.insert(entity, (A(7), Plain(1))).unwrap();
            world.on_set::<A>(add(1));
            world.on_replace::<A>(add(-1));
            overwrite_first.then(|| world.on_remove::<A>(overwrite));
            world.on_remove::<A>(add(-1));
            (!overwrite_first).then(|| world.on_remove::<A>(overwrite));
            let entity = world.spawn(A(50));
            remove(&mut world, entity);
            assert_eq!((total.load(Relaxed), world.has::<A>(entity)), (0, false));
        }
    }
}

#[test]
fn an_insert_over_a_value_that_is_leaving_drops_the_new_one_and_keeps_the_rest() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let late = std::sync::Mutex::new(Some(drops.token()));
    world.on_remove::<Counted<0>>(move |world, entity| {
        world.insert(entity, (B(2), Counted::<0>(late.lock().unwrap().take().unwrap()), C(3))).unwrap();
    });
    let entity = world.spawn(Counted::<0>(drops.token()));
    world.remove::<Counted<0>>(entity).unwrap();
    assert_eq!(world.fetch::<(&B, &C, Has<Counted<0>>)>(entity).unwrap(), (&B(2), &C(3), false));
    drops.assert_each_once();
}

#[test]
fn clearing_an_entity_leaves_the_value_that_is_being_taken_even_if_its_hook_is_gone() {
    use std::sync::{Arc, OnceLock};
    let (mut world, id) = (World::new(), Arc::new(OnceLock::new()));
    let own = id.clone();
    let hook = world.on_remove::<A>(move |world, entity| {
        world.unhook(*own.get().unwrap());
        world.clear_entity(entity).unwrap();
    });
    id.set(hook).unwrap();
    let entity = world.spawn((A(1), B(2)));
    assert_eq!(world.take::<A>(entity).unwrap(), A(1));
    assert!(!world.has::<B>(entity));
}

#[test]
fn a_remove_hook_that_another_registers_hears_of_the_same_removal() {
    let removals: [fn(&mut World, Entity); 2] =
        [|world, entity| world.remove::<A>(entity).unwrap(), |world, entity| world.despawn(entity).unwrap()];
    for remove in removals {
        let (mut world, log) = (World::new(), Log::new());
        let write = log.writer();
        world.on_remove::<A>(move |world, _| {
            let write = write.clone();
            world.on_remove::<A>(move |_, entity| write(entity));
        });
        let entity = world.spawn(A(1));
        remove(&mut world, entity);
        assert_eq!(log.take(), [entity]);
    }
}
