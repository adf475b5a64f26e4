//! Loom models of the atomics that subscriptions share with their channel. Spawning and joining a thread stand in for
//! handing over a borrow of the world.

use super::{Channels, Subscription};
use alloc::{sync::Arc, vec::Vec};
use loom::thread;

fn send(channels: &mut Channels, message: u8) {
    channels.get_mut().for_sending().send(message);
}

fn read(channels: &Channels, subscription: &mut Subscription<u8>, count: usize) -> Vec<u8> {
    subscription.read_from(channels.get().unwrap()).take(count).copied().collect()
}

/// The messages that are still kept, as a new subscription finds them.
fn kept(channels: &mut Channels) -> Vec<u8> {
    let mut subscription = Subscription::new(channels);
    read(channels, &mut subscription, usize::MAX)
}

#[test]
fn subscriptions_dropped_during_a_send_release_their_backlog() {
    loom::model(|| {
        let mut channels = Channels::default();
        let [mut keen, idle, other] = [(); 3].map(|()| Subscription::new(&mut channels));
        send(&mut channels, 1);
        assert_eq!(read(&channels, &mut keen, 1), [1]);

        let threads = [idle, other].map(|subscription| thread::spawn(move || drop(subscription)));
        send(&mut channels, 2);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(kept(&mut channels), [2]);
    });
}

#[test]
fn parallel_readers_release_just_what_both_have_read() {
    loom::model(|| {
        let mut channels = Channels::default();
        let subscriptions = [1, 2].map(|count| (Subscription::new(&mut channels), count));
        (1..=3).for_each(|message| send(&mut channels, message));

        let channels = Arc::new(channels);
        let threads = subscriptions.map(|(mut subscription, count)| {
            let channels = channels.clone();
            thread::spawn(move || {
                assert_eq!(read(&channels, &mut subscription, count), [1, 2][..count]);
                subscription
            })
        });
        let [mut slow, mut fast] = threads.map(|thread| thread.join().unwrap());

        let mut channels = Arc::into_inner(channels).unwrap();
        send(&mut channels, 4);
        assert_eq!(kept(&mut channels), [2, 3, 4]);
        assert_eq!(read(&channels, &mut slow, usize::MAX), [2, 3, 4]);
        assert_eq!(read(&channels, &mut fast, usize::MAX), [3, 4]);
    });
}

#[test]
fn missed_only_grows_while_another_thread_overflows_the_backlog() {
    loom::model(|| {
        let mut channels = Channels::default();
        channels.get_mut::<u8>().set_limit(1);
        let subscription = Subscription::<u8>::new(&mut channels);
        let watcher = thread::spawn(move || {
            let counts = [subscription.missed(), subscription.missed()];
            assert!(counts[0] <= counts[1] && counts[1] <= 2);
            subscription
        });
        (1..=3).for_each(|message| send(&mut channels, message));

        let mut subscription = watcher.join().unwrap();
        assert_eq!((subscription.missed(), read(&channels, &mut subscription, usize::MAX)), (2, [3].into()));
    });
}
