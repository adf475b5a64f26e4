//! So many hooks, observers and subscriptions that a pass over them all for each one would not finish.

use crate::{Number, log, logged, logging_world};
use std::sync::{Arc, OnceLock};
use transecs::{HookId, prelude::*};

const MANY: u32 = if cfg!(miri) { 20 } else { 200_000 };

/// Unhooks from the middle outwards, so that neither a search from one end nor a shift towards it is short.
fn unhook_all(world: &mut World, ids: &[HookId]) {
    let (early, late) = ids.split_at(ids.len() / 2);
    assert!(early.iter().rev().zip(late).all(|(&a, &b)| world.unhook(a) && world.unhook(b) && !world.unhook(a)));
}

#[test]
fn many_hooks_on_one_type_fire_in_order_and_are_removed() {
    let mut world = logging_world();
    let mut hooks: Vec<_> = (0..MANY).map(|n| world.on_set::<Number>(move |world, _| log(world, n))).collect();
    hooks.extend((MANY..2 * MANY).map(|n| world.on_remove::<Number>(move |world, _| log(world, n))));
    let e = world.spawn(Number(0));
    world.despawn(e).unwrap();
    unhook_all(&mut world, &hooks);
    world.spawn(Number(0));
    assert!(logged(&world).iter().copied().eq(0..2 * MANY));
}

#[test]
fn many_observers_fire_in_order_among_those_of_another_event_and_are_removed() {
    let mut world = logging_world();
    let e = world.spawn(());
    let mut observers = Vec::new();
    for n in 0..MANY {
        let observer = move |world: &mut World, _: &mut On<u8>| log(world, n);
        let is_own = n > MANY / 2 && n % 3 == 0;
        observers.push(if is_own { world.observe_entity(e, observer).unwrap() } else { world.observe(observer) });
        observers.push(world.observe_entity::<u16>(e, |_, _| unreachable!()).unwrap());
    }
    world.trigger(e, 0_u8).unwrap();
    unhook_all(&mut world, &observers);
    world.trigger(e, 0_u8).unwrap();
    assert!(logged(&world).iter().copied().eq(0..MANY));
    world.check().unwrap();
}

/// Registers callbacks that each unhook themselves and the next two, while the lists close up under them.
fn assert_every_third_runs(register: impl Fn(&mut World, Entity, Box<dyn Fn(&mut World) + Send + Sync>) -> HookId) {
    let (mut world, ids) = (logging_world(), Arc::new(OnceLock::<Vec<HookId>>::new()));
    let e = world.spawn(());
    let callback = |n: u32| {
        let ids = ids.clone();
        Box::new(move |world: &mut World| {
            log(world, n);
            assert!(ids.get().unwrap()[n as usize..].iter().take(3).all(|&id| world.unhook(id)));
            if n == 6 {
                world.compact();
            }
        })
    };
    ids.set((0..MANY / 2).map(|n| register(&mut world, e, callback(n))).collect()).unwrap();
    world.insert(e, Number(0)).unwrap();
    world.trigger(e, ()).unwrap();
    assert!(logged(&world).iter().copied().eq((0..MANY / 2).step_by(3)));
    assert_eq!(Arc::strong_count(&ids), 1);
}

#[test]
fn callbacks_that_unhook_themselves_and_others_leave_the_rest_in_order() {
    assert_every_third_runs(|world, _, callback| world.on_add::<Number>(move |world, _| callback(world)));
    assert_every_third_runs(|world, _, callback| world.observe::<()>(move |world, _| callback(world)));
    assert_every_third_runs(|world, e, callback| {
        world.observe_entity::<()>(e, move |world, _| callback(world)).unwrap()
    });
}

#[test]
fn many_subscriptions_join_read_and_leave_between_sends() {
    let mut world = World::new();
    let mut first = world.subscribe::<u32>();
    world.send(0_u32);
    let join = |_| {
        let mut subscription = world.subscribe::<u32>();
        assert!(subscription.read(&world).eq(&[0]));
        subscription
    };
    let mut crowd: Vec<_> = (0..MANY).map(join).collect();
    let mut last = world.subscribe::<u32>();
    assert!(first.read(&world).eq(&[0]));
    while crowd.pop().is_some() {
        world.send(1_u32);
    }
    assert_eq!(last.read(&world).count(), MANY as usize + 1);
    assert_eq!(world.subscribe::<u32>().read(&world).len(), MANY as usize);
}
