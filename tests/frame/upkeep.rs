//! What a spike leaves behind in messages, hooks, observers and command buffers, and when that is given back.

use crate::Number;
use crate::common::{Drops, Token, allocations, heap, survives};
use transecs::{Param, prelude::*};

const SPIKE: u32 = if cfg!(miri) { 50 } else { 20_000 };
/// What the records of the types that a test uses may take.
const RECORDS: usize = 10_000;

type Wide = [u64; 128];

/// Checks that `stats` counts what `spike` leaves in a world, and that `compact` gives it back. The same entities have
/// come and gone before, so the store has nothing to add. What `spike` returns lives through `compact`.
#[track_caller]
fn assert_counted_and_given_back<R>(spike: impl FnOnce(&mut World) -> R) {
    let mut world = World::new();
    world.spawn_batch((0..=SPIKE).map(Number));
    world.clear();
    world.compact();
    let before = world.stats().bytes();
    let (_kept, grown) = heap(|| spike(&mut world));
    let told = world.stats().bytes() - before;
    assert!(told.abs_diff(grown.bytes as usize) < RECORDS, "stats say {told} bytes, the allocator {}", grown.bytes);

    let left = grown.bytes + heap(|| world.compact()).1.bytes;
    assert!(left < RECORDS as isize, "{left} of {} bytes are left", grown.bytes);
    assert!(world.stats().bytes() < before + RECORDS);
    world.check().unwrap();
}

#[test]
fn compact_gives_back_a_read_message_queue() {
    assert_counted_and_given_back(|world| {
        let mut reader = world.subscribe::<[u64; 8]>();
        (0..SPIKE).for_each(|_| world.send([0_u64; 8]));
        reader.read(world).for_each(drop);
        reader
    });
}

#[test]
fn compact_gives_back_dropped_subscriptions() {
    assert_counted_and_given_back(|world| (0..SPIKE).map(|_| world.subscribe::<u8>()).collect::<Vec<_>>().remove(0));
}

#[test]
fn compact_gives_back_the_lists_of_removed_hooks_and_of_their_calls() {
    assert_counted_and_given_back(|world| {
        let hooks: Vec<_> = (0..SPIKE).map(|_| world.on_set::<Number>(|_, _| {})).collect();
        world.spawn(Number(0));
        assert!(hooks[1..].iter().all(|&hook| world.unhook(hook)));
    });
}

#[test]
fn compact_gives_back_the_lists_of_removed_observers() {
    assert_counted_and_given_back(|world| {
        let entities: Vec<_> = world.spawn_batch((0..SPIKE).map(Number)).collect();
        let mut observers = Vec::new();
        for &e in &entities {
            world.observe_entity::<u8>(e, |_, _| {}).unwrap();
            observers
                .extend([world.observe::<u8>(|_, _| {}), world.observe_entity::<u8>(entities[0], |_, _| {}).unwrap()]);
        }
        assert!(observers[2..].iter().all(|&observer| world.unhook(observer)));
        entities[1..].iter().for_each(|&e| world.despawn(e).unwrap());
    });
}

#[test]
fn stats_count_what_a_hooked_batch_and_a_cascade_keep() {
    let mut world = World::new();
    world.on_remove::<Number>(|_, _| {});
    world.on_unrelate::<ChildOf>(|_, _, _| {});
    let before = world.stats().bytes();
    let ((), grown) = heap(|| {
        let chain: Vec<_> = world.spawn_batch((0..SPIKE).map(Number)).collect();
        chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
        world.despawn(chain[0]).unwrap();
    });
    assert!((world.stats().bytes() - before).abs_diff(grown.bytes as usize) < RECORDS);
}

#[test]
fn what_a_waiting_buffer_keeps_of_its_timeline_is_counted_and_given_back() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    world.spawn_batch((0..SPIKE).map(|_| ()));
    let snapshot = world.snapshot().unwrap();
    world.split((&mut commands,)).unwrap().0.spawn(());
    world.restore(&snapshot).unwrap();
    world.compact();
    let waiting = world.stats().bytes();
    drop(commands);
    world.compact();
    assert!(waiting - world.stats().bytes() >= SPIKE as usize * size_of::<u32>());
}

#[test]
fn compact_drops_read_messages_and_keeps_unread_ones_within_their_limit() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    world.set_backlog_limit::<(u32, Token)>(4);
    let [mut slow, mut fast] = [(); 2].map(|()| world.subscribe::<(u32, Token)>());
    (0_u32..).zip([drops.bomb(), drops.token(), drops.token(), drops.token()]).for_each(|message| world.send(message));
    assert_eq!((slow.read(&world).take(1).count(), fast.read(&world).take(3).count()), (1, 3));
    assert!(!survives(|| world.compact()));
    assert_eq!(drops.counts(), [1, 0, 0, 0]);

    world.send((4_u32, drops.token()));
    world.compact();
    world.send((5_u32, drops.token()));
    assert!(slow.read(&world).map(|message| message.0).eq(2..6) && slow.missed() == 1);
    assert!(fast.read(&world).map(|message| message.0).eq(3..6) && fast.missed() == 0);
    world.compact();
    drops.assert_each_once();
}

#[test]
fn a_queue_that_stays_short_gives_back_a_spike() {
    let mut world = World::new();
    let mut reader = world.subscribe::<Wide>();
    let mut frame = |count| {
        (0..count).for_each(|_| world.send::<Wide>([7; _]));
        assert_eq!(reader.read(&world).filter(|message| message[127] == 7).count(), count);
    };
    assert!(heap(|| [500].into_iter().chain([2; 10]).for_each(&mut frame)).1.bytes < 20_000);
    assert_eq!(allocations(|| [2; 50].into_iter().for_each(&mut frame)), 0);
}

#[test]
#[cfg_attr(miri, ignore = "megabytes of messages")]
fn a_queue_keeps_its_memory_for_a_burst_that_keeps_coming() {
    let mut world = World::new();
    let mut reader = world.subscribe::<Wide>();
    let mut period = || {
        for count in [500].into_iter().chain([1; 59]) {
            (0..count).for_each(|_| world.send::<Wide>([0; _]));
            reader.read(&world).for_each(drop);
        }
    };
    (0..2).for_each(|_| period());
    assert_eq!(allocations(|| (0..40).for_each(|_| period())), 0);
}

#[test]
fn subscriptions_that_come_and_go_beside_an_idle_one_leave_nothing() {
    let mut world = World::new();
    let _idle = world.subscribe::<u8>();
    assert!(heap(|| (0..SPIKE).for_each(|_| drop(world.subscribe::<u8>()))).1.bytes < 1_000);
}

fn fill(commands: &mut Commands) {
    for _ in 0..200 {
        let ballast: Wide = [0; _];
        commands.queue(move |_| assert_eq!(ballast[127], 0));
    }
}

#[test]
fn a_buffer_that_is_applied_empty_gives_back_its_arena_and_its_claims() {
    let (mut world, mut commands, mut part) = (World::new(), Commands::new(), Commands::new());
    let e = world.spawn(Number(0));
    let ((), used) = heap(|| {
        fill(&mut commands);
        for _ in 0..SPIKE {
            world.split((&mut part,)).unwrap().0.insert(e, Number(1));
            commands.append(&mut part);
        }
        (0..10).for_each(|_| _ = commands.apply(&mut world).unwrap());
    });
    assert!(used.bytes < RECORDS as isize, "{} bytes are kept", used.bytes);
}

#[test]
fn an_idle_param_gives_back_its_arena() {
    let (mut world, mut param) = (World::new(), Param::<&mut Commands>::new());
    let ((), used) = heap(|| {
        fill(world.split((&mut param,)).unwrap().0);
        (0..10).for_each(|_| param.apply(&mut world).unwrap());
    });
    assert!(used.bytes < RECORDS as isize, "{} bytes are kept", used.bytes);
}
