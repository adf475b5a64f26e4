//! `View::sorted_by_key`.

use super::*;
use std::cmp::{Ordering, Reverse};

#[test]
fn the_order_is_that_of_a_stable_sort_whatever_came_before() {
    let (mut world, mut random) = (World::new(), Random(1));
    let mut query = Query::<(Entity, &A), Without<Marker>>::new();
    let mut entities = list(world.spawn_batch((0..scaled(500)).map(|n| A(n % 50))));
    for round in 0..scaled(60) as usize {
        for _ in 0..[0, 1, 5, 300][round % 4] {
            let (entity, value) = (entities[random.below(entities.len())], A(random.below(50) as u32));
            match random.below(6) {
                0 => entities.push(world.spawn((value, B(0)))),
                1 => _ = world.despawn(entity),
                2 => _ = world.insert(entity, Marker),
                3 => _ = world.remove::<Marker>(entity),
                _ => _ = world.insert(entity, value),
            }
        }
        if round % 7 == 0 {
            world.compact();
        }
        let mut view = query.view(&world);
        let mut expected = list(view.iter().map(|(entity, &a)| (entity, a)));
        if round % 5 == 0 {
            expected.sort_by_key(|it| Reverse(it.1.0));
            assert_eq!(list(view.sorted_by_key(|it| Reverse(it.1.0)).map(|(entity, &a)| (entity, a))), expected);
        } else {
            expected.sort_by_key(|it| it.1.0);
            assert_eq!(list(view.sorted_by_key(|it| it.1.0).map(|(entity, &a)| (entity, a))), expected);
        }
    }
}

#[test]
fn items_can_be_kept_and_written_from_either_end() {
    let mut world = World::new();
    let entities = [3, 1, 2].map(|health| world.spawn(Health(health)));
    let (mut query, mut changed) =
        (Query::<&mut Health, Changed<Health>>::new(), Query::<Entity, Changed<Health>>::new());
    changed.iter(&world).count();
    let mut view = query.view_mut(&mut world);
    let mut rows = view.sorted_by_key(|health| health.0);
    assert_eq!(rows.len(), 3);
    let (mut least, mut most) = (rows.next().unwrap(), rows.next_back().unwrap());
    (least.0, most.0) = (10, 30);
    assert_eq!(list(rows.map(|health| health.0)), [2]);
    assert_eq!(entities.map(|entity| world.get::<Health>(entity).unwrap().0), [30, 10, 2]);
    assert_eq!(list(changed.iter(&world)), entities[..2]);
}

#[test]
fn a_warm_sort_allocates_nothing_and_compares_little() {
    #[derive(PartialEq, Eq)]
    struct Tallied(u32);
    thread_local!(static COMPARISONS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    impl Ord for Tallied {
        fn cmp(&self, other: &Self) -> Ordering {
            COMPARISONS.set(COMPARISONS.get() + 1);
            self.0.cmp(&other.0)
        }
    }
    impl PartialOrd for Tallied {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }
    let (mut world, mut random, size) = (World::new(), Random(2), scaled(5000));
    let entities = list(world.spawn_batch((0..size).map(|_| A(random.below(1 << 20) as u32))));
    let mut query = Query::<&A>::new();
    let mut sort = |world: &World| assert!(query.view(world).sorted_by_key(|a| Tallied(a.0)).is_sorted_by_key(|a| a.0));
    sort(&world);

    world.despawn(entities[0]).unwrap();
    entities[1..].iter().step_by(200).for_each(|&entity| world.get_mut::<A>(entity).unwrap().0 /= 2);
    COMPARISONS.set(0);
    assert_eq!(allocations(|| sort(&world)), 0);
    assert!(COMPARISONS.get() < 3 * size, "{} comparisons", COMPARISONS.get());
    world.iter_mut::<&mut A>().for_each(|a| a.0 = a.0.reverse_bits());
    assert_eq!(allocations(|| sort(&world)), 0);
}

#[test]
fn no_key_outlives_the_call_even_if_one_panics() {
    let mut world = World::new();
    world.spawn_batch((0..9).rev().map(A));
    let (mut query, shared) = (Query::<&A>::new(), std::sync::Arc::new(()));
    let mut view = query.view(&world);
    assert!(!survives(|| _ = view.sorted_by_key(|a| if a.0 == 4 { planned_panic() } else { (a.0, shared.clone()) })));
    assert_eq!(list(view.sorted_by_key(|a| (a.0, shared.clone())).map(|a| a.0)), list(0..9));
    assert_eq!(std::sync::Arc::strong_count(&shared), 1);
}

#[test]
fn keys_that_lie_still_give_each_row_once() {
    #[derive(PartialEq, Eq)]
    struct Fickle(u32);
    impl Ord for Fickle {
        fn cmp(&self, other: &Self) -> Ordering {
            (self.0.wrapping_mul(31) ^ other.0.wrapping_mul(17)).count_ones().cmp(&4)
        }
    }
    impl PartialOrd for Fickle {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }
    let mut completed = 0;
    for size in 0..40 {
        let (mut world, mut query) = (World::new(), Query::<&mut A>::new());
        world.spawn_batch((0..size).map(A));
        let mut view = query.view_mut(&mut world);
        let sort = std::panic::AssertUnwindSafe(|| sorted(view.sorted_by_key(|a| Fickle(a.0)).map(|a| a.0)));
        // The standard library's sort may notice.
        if let Ok(rows) = std::panic::catch_unwind(sort) {
            assert_eq!(rows, list(0..size));
            completed += 1;
        }
    }
    assert!(completed > 20);
}
