//! What subscriptions read, how long messages are kept, and what is reported when some are lost.

use crate::common::{Drops, Token, heap, panic_message, planned_panic, survives};
use transecs::{Param, Result, Subscription, prelude::*};

fn send(world: &mut World, messages: impl IntoIterator<Item = u32>) {
    messages.into_iter().for_each(|message| world.send(message));
}

fn read(subscription: &mut Subscription<u32>, world: &World) -> Vec<u32> {
    subscription.read(world).copied().collect()
}

#[test]
fn each_message_is_read_once_however_seldom_and_queues_stay_bounded() {
    let mut world = World::new();
    let [mut seldom, mut often] = [(); 2].map(|()| world.subscribe::<u32>());
    let mut wide = world.subscribe::<[u32; 8]>();
    let mut frames = |frames: std::ops::Range<u32>| {
        for frame in frames {
            world.send(frame);
            world.send([frame; 8]);
            assert!(often.read(&world).eq(&[frame]) && wide.read(&world).eq(&[[frame; 8]]));
            if frame % 5 == 4 {
                assert!(seldom.read(&world).copied().eq(frame - 4..=frame));
            }
        }
    };
    frames(0..10);
    assert_eq!(heap(|| frames(10..if cfg!(miri) { 50 } else { 5_000 })).1.allocations, 0);
    assert_eq!(seldom.missed(), 0);
}

#[test]
fn messages_wait_for_the_first_subscription_and_a_new_one_starts_with_the_slowest() {
    let mut world = World::new();
    send(&mut world, 0..4);
    let [mut slow, mut fast] = [(); 2].map(|()| world.subscribe::<u32>());
    assert_eq!(read(&mut fast, &world), [0, 1, 2, 3]);
    assert_eq!(slow.read(&world).next(), Some(&0));
    assert_eq!(read(&mut world.subscribe(), &world), [1, 2, 3]);
}

#[test]
fn an_unfinished_read_consumes_only_what_it_yielded() {
    let mut world = World::new();
    let mut numbers = world.subscribe::<u32>();
    send(&mut world, 0..8);
    assert_eq!(numbers.read(&world).len(), 8);
    assert!(numbers.read(&world).take(2).eq(&[0, 1]));
    world.send(8_u32);

    let mut unread = std::mem::ManuallyDrop::new(numbers.read(&world));
    assert_eq!(unread.next(), Some(&2));
    let panic_at_four = |&number: &u32| {
        if number == 4 {
            planned_panic();
        }
    };
    assert!(!survives(|| numbers.read(&world).for_each(panic_at_four)));
    assert_eq!(read(&mut numbers, &world), [5, 6, 7, 8]);
}

#[test]
fn a_message_is_dropped_once_every_live_subscription_has_read_it() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let [mut keen, mut slow, idle] = [(); 3].map(|()| world.subscribe::<Token>());
    (0..2).for_each(|_| world.send(drops.token()));
    assert!(keen.read(&world).all(Token::is_alive) && slow.read(&world).take(1).all(Token::is_alive));
    world.send(drops.token());
    assert_eq!(drops.counts(), [0, 0, 0]);

    drop(idle);
    world.send(drops.token());
    assert_eq!(drops.counts(), [1, 0, 0, 0]);
    drop(world);
    drops.assert_each_once();
    assert_eq!(keen.missed(), 0);
}

#[test]
fn what_the_last_subscription_left_unread_waits_for_the_next() {
    for (slow_goes_first, expected) in [(true, &[2, 3][..]), (false, &[1, 2, 3])] {
        let mut world = World::new();
        let [mut slow, mut fast] = [(); 2].map(|()| world.subscribe::<u32>());
        send(&mut world, 0..3);
        assert_eq!((slow.read(&world).take(1).count(), fast.read(&world).take(2).count()), (1, 2));
        drop(if slow_goes_first { [slow, fast] } else { [fast, slow] });
        world.send(3_u32);
        assert_eq!(read(&mut world.subscribe(), &world), expected);
    }
}

#[test]
fn a_backlog_past_its_limit_loses_its_oldest_and_says_so_at_once() {
    let mut world = World::new();
    world.set_backlog_limit::<u32>(3);
    let [mut slow, mut fast] = [(); 2].map(|()| world.subscribe::<u32>());
    send(&mut world, 0..3);
    assert_eq!(read(&mut fast, &world), [0, 1, 2]);
    send(&mut world, 3..7);
    assert_eq!((slow.missed(), fast.missed(), world.subscribe::<u32>().missed()), (4, 1, 0));
    assert_eq!(read(&mut slow, &world), [4, 5, 6]);

    world.set_backlog_limit::<u32>(1);
    assert_eq!(read(&mut fast, &world), [6]);
    world.set_backlog_limit::<u32>(0);
    send(&mut world, 7..9);
    assert_eq!((slow.missed(), fast.missed(), slow.read(&world).len()), (6, 5, 0));
}

#[test]
#[cfg_attr(miri, ignore = "a million messages")]
fn the_first_subscriptions_hear_of_what_the_default_limit_lost_before_them() {
    let mut world = World::new();
    send(&mut world, 0..(1 << 20) + 5);
    let [mut first, second] = [(); 2].map(|()| world.subscribe::<u32>());
    assert_eq!((first.missed(), second.missed()), (5, 5));
    assert!(first.read(&world).copied().eq(5..(1 << 20) + 5));
    drop(second);
    assert_eq!(world.subscribe::<u32>().missed(), 0);
}

#[test]
fn zero_sized_messages_are_counted_like_any_others() {
    let mut world = World::new();
    world.set_backlog_limit::<()>(4);
    let mut beats = world.subscribe::<()>();
    (0..6).for_each(|_| world.send(()));
    assert_eq!((beats.read(&world).count(), beats.missed()), (4, 2));
    assert_eq!(beats.read(&world).count(), 0);
}

#[test]
fn reading_another_world_panics_and_loses_nothing() {
    let (mut home, mut abroad) = (World::new(), World::new());
    let mut numbers = home.subscribe::<u32>();
    send(&mut home, [1]);
    for _ in 0..2 {
        assert!(numbers.belongs_to(&home) && !numbers.belongs_to(&abroad));
        assert!(panic_message(|| numbers.read(&abroad).len()).contains("`u32` belongs to another world"));
        send(&mut abroad, [2]);
    }
    assert_eq!(read(&mut numbers, &home), [1]);
}

#[test]
fn writers_and_readers_keep_the_same_rules_as_the_world() -> Result<()> {
    let (mut world, mut drops) = (World::new(), Drops::default());
    world.set_backlog_limit::<Token>(3);
    let (mut writer, mut reader) = (Param::<MessageWriter<Token>>::new(), Param::<MessageReader<Token>>::new());
    for (sent, kept, missed) in [(5, 3, 2), (1, 1, 2), (3, 3, 2), (4, 3, 3)] {
        let (mut tokens,) = world.split((&mut writer,))?;
        (0..sent).for_each(|_| tokens.send(drops.token()));
        assert_eq!(drops.counts().iter().filter(|&&drops| drops == 0).count(), kept);
        let (mut tokens,) = world.split((&mut reader,))?;
        assert_eq!((tokens.read().filter(|token| token.is_alive()).count(), tokens.missed()), (kept, missed));
    }
    Ok(())
}

#[test]
fn a_message_whose_drop_panics_leaves_the_queue_in_order() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let mut messages = world.subscribe::<(u32, Token)>();
    (0_u32..).zip([drops.bomb(), drops.token(), drops.token()]).for_each(|message| world.send(message));
    assert_eq!(messages.read(&world).take(2).count(), 2);
    assert!(!survives(|| world.send((3_u32, drops.token()))));
    world.send((4_u32, drops.token()));
    assert!(messages.read(&world).map(|message| message.0).eq([2, 4]));
    drop(world);
    drops.assert_each_once();
}

#[test]
fn subscriptions_on_several_threads_each_read_everything() {
    let mut world = World::new();
    let mut subscriptions = [(); 3].map(|()| world.subscribe::<u32>());
    for round in [0..40, 40..45, 45..100] {
        send(&mut world, round.clone());
        std::thread::scope(|scope| {
            for subscription in &mut subscriptions {
                scope.spawn(|| assert!(subscription.read(&world).copied().eq(round.clone())));
            }
        });
    }
}

#[test]
fn a_restore_discards_unread_messages_without_counting_them_as_missed() -> Result<()> {
    let mut world = World::new();
    world.set_backlog_limit::<u32>(2);
    let mut numbers = world.subscribe::<u32>();
    let saved = world.snapshot()?;
    send(&mut world, 0..2);
    world.restore(&saved)?;
    send(&mut world, 2..5);
    assert_eq!((read(&mut numbers, &world), numbers.missed()), (vec![3, 4], 1));
    Ok(())
}

#[test]
fn random_sends_reads_and_limits_agree_with_a_plain_log() {
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let (mut world, mut sent, mut limit) = (World::new(), 0, 1 << 20);
    // Each subscription, with the next message that it should read and how many it should have missed.
    let mut readers = vec![(world.subscribe::<usize>(), 0, 0)];
    for _ in 0..if cfg!(miri) { 300 } else { 20_000 } {
        let chosen = below(readers.len());
        match below(20) {
            0 => {
                limit = below(24);
                world.set_backlog_limit::<usize>(limit);
            }
            1 if readers.len() < 4 => {
                let slowest = readers.iter().map(|reader| reader.1).min().unwrap();
                readers.push((world.subscribe(), slowest, 0));
            }
            2 if readers.len() > 1 => drop(readers.remove(chosen)),
            3..8 => {
                let (subscription, next, _) = &mut readers[chosen];
                let count = below(12);
                let end = sent.min(*next + count);
                assert!(subscription.read(&world).take(count).copied().eq(*next..end));
                *next = end;
            }
            _ => {
                world.send(sent);
                sent += 1;
            }
        }
        for (subscription, next, missed) in &mut readers {
            let lost = (sent - *next).saturating_sub(limit);
            (*next, *missed) = (*next + lost, *missed + lost as u64);
            assert_eq!(subscription.missed(), *missed);
        }
    }
}
