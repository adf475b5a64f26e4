//! Worlds on different threads share nothing. Only ThreadSanitizer can see these tests fail.

use std::sync::Barrier;
use transecs::prelude::*;

#[derive(Component, Default)]
struct Marker;

#[derive(Component)]
#[component(requires(Marker))]
struct Ship(u32);

/// Each required value is made in its world's arena, which stays empty if they have no size.
#[test]
fn two_worlds_make_required_markers_at_once() {
    let barrier = Barrier::new(2);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let mut world = World::new();
                barrier.wait();
                for number in 0..1000 {
                    world.spawn(Ship(number));
                }
                assert_eq!(world.iter::<(&Ship, &Marker)>().map(|(ship, _)| ship.0).sum::<u32>(), 499_500);
            });
        }
    });
}
