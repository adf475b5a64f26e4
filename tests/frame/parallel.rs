//! Parallel iteration gives the rows that `iter` gives, in its order, on any number of threads.

use crate::{Burning, Health, Number};
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use std::sync::{Condvar, Mutex};
use std::time::Duration;
use transecs::{Id, QueryFilter, Result, prelude::*};

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn on_each_pool(test: impl Fn() -> Result<()> + Sync) -> Result<()> {
    [1, 2, 8].into_iter().try_for_each(|threads| pool(threads).install(&test))
}

/// Tables of many sizes, one of them emptied. Entity `n` has `Number(n)`, and burns if `burns(n)`.
fn varied_world() -> Result<(World, Vec<Entity>)> {
    let (mut world, mut entities) = (World::new(), Vec::new());
    for size in [1, 3, if cfg!(miri) { 70 } else { 1_001 }, 0, 2, 64, 5, 1, 1] {
        let tag = world.spawn(());
        for row in 0..=size {
            let number = entities.len() as u32;
            let e = world.spawn((Number(number), Health(0), Burning(number)));
            world.add_id(e, tag)?;
            if row == size { world.despawn(e)? } else { entities.push(e) }
        }
    }
    for (&e, _) in entities.iter().zip(0..).filter(|&(_, number)| !burns(number)) {
        world.remove::<Burning>(e)?;
    }
    Ok((world, entities))
}

/// Scattered rows, and a run that fills whole words.
fn burns(number: u32) -> bool {
    number.is_multiple_of(3) || (200..500).contains(&number)
}

/// Asserts that the query gives just the `wanted` numbers, in `iter`'s order, both row by row and in the tight loop.
#[track_caller]
fn assert_rows<F: QueryFilter>(world: &mut World, query: &mut Query<&Number, F>, wanted: impl Fn(u32) -> bool) {
    let expected: Vec<_> = world.iter::<&Number>().map(|number| number.0).filter(|&number| wanted(number)).collect();
    let mut view = query.view_mut(world);
    let serial: Vec<_> = view.iter().map(|number| number.0).collect();
    assert_eq!(view.par_iter().map(|number| number.0).collect::<Vec<_>>(), serial);
    assert_eq!(view.par_iter_mut().map(|number| number.0).collect::<Vec<_>>(), serial);
    assert_eq!(view.par_iter().map(|number| number.0).sum::<u32>(), serial.iter().sum::<u32>());
    assert_eq!(view.par_iter().find_first(|number| number.0 > 70), view.iter().find(|number| number.0 > 70));
    let [found, expected] = [serial, expected].map(|mut numbers| {
        numbers.sort();
        numbers
    });
    assert_eq!(found, expected);
}

#[test]
fn rows_are_collected_in_order_before_and_after_compact() -> Result<()> {
    on_each_pool(|| {
        let ((mut world, _), mut query) = (varied_world()?, Query::<&Number>::new());
        assert_rows(&mut World::new(), &mut query, |_| true);
        assert_rows(&mut world, &mut query, |_| true);
        world.compact();
        assert_rows(&mut world, &mut query, |_| true);
        Ok(())
    })
}

#[test]
fn a_maybe_component_is_right_for_each_row() -> Result<()> {
    on_each_pool(|| {
        let (mut world, entities) = varied_world()?;
        let burning = world.component::<Burning>();
        assert_rows(&mut world, &mut Query::<_, With<Burning>>::new(), burns);
        assert_rows(&mut world, &mut Query::<_, Without<Burning>>::new(), |number| !burns(number));
        assert_rows(&mut world, &mut Query::<_>::new().with_id(burning), burns);
        assert_rows(&mut world, &mut Query::<_>::new().without_id(burning), |number| !burns(number));

        let mut query = Query::<(&Number, Option<&mut Burning>, Has<Burning>)>::new();
        let mut view = query.view_mut(&mut world);
        view.par_iter_mut().for_each(|(number, burning, has)| {
            assert_eq!((burning.is_some(), has), (burns(number.0), burns(number.0)));
            burning.into_iter().for_each(|burning| burning.0 += 1);
        });
        let right = |(number, burning, _): &(&Number, Option<&Burning>, bool)| {
            burning.map(|burning| burning.0) == burns(number.0).then_some(number.0 + 1)
        };
        assert_eq!(view.par_iter().filter(right).count(), entities.len());
        Ok(())
    })
}

#[test]
fn a_pair_picks_the_sources_of_its_target() -> Result<()> {
    on_each_pool(|| {
        let (mut world, entities) = varied_world()?;
        let [likes, target] = [(); 2].map(|()| world.spawn(()));
        entities.iter().step_by(5).rev().try_for_each(|&e| world.add_id(e, Id::pair(likes, target)))?;
        let mut query = Query::<_, With<Burning>>::new().with_id(Id::pair(likes, target));
        assert_rows(&mut world, &mut query, |number| number.is_multiple_of(5) && burns(number));
        Ok(())
    })
}

#[test]
fn just_the_rows_written_in_parallel_count_as_changed() -> Result<()> {
    on_each_pool(|| {
        let (mut world, _) = varied_world()?;
        let mut changed = Query::<_, Changed<Health>>::new();
        assert_rows(&mut world, &mut changed, |_| true);
        assert_rows(&mut world, &mut changed, |_| false);

        let mut writer = Query::<(&Number, &mut Health)>::new();
        let mut view = writer.view_mut(&mut world);
        view.par_iter_mut().filter(|(number, _)| burns(number.0)).for_each(|(_, mut health)| health.0 += 1);
        assert_rows(&mut world, &mut changed, burns);
        Ok(())
    })
}

#[test]
fn a_view_can_write_what_it_filters_on() -> Result<()> {
    on_each_pool(|| {
        let (mut world, entities) = varied_world()?;
        let mut query = Query::<&mut Health, Changed<Health>>::new();
        query.view_mut(&mut world).par_iter_mut().for_each(|mut health| health.0 += 1);
        entities.iter().step_by(7).for_each(|&e| world.get_mut::<Health>(e).unwrap().0 += 10);
        for _ in 0..2 {
            query.view_mut(&mut world).par_iter_mut().for_each(|mut health| health.0 += 100);
        }
        for (position, &e) in entities.iter().enumerate() {
            assert_eq!(world.get::<Health>(e)?.0, if position % 7 == 0 { 111 } else { 1 });
        }
        world.check()
    })
}

#[test]
fn one_table_is_shared_among_the_threads_of_the_callers_pool() {
    let (pool, mut world) = (pool(2), World::new());
    world.spawn_batch((0..2).map(Number));
    let mut query = Query::<&Number>::new();
    let view = query.view(&world);
    // Each row waits for the other, so one thread cannot finish both. The timeout only turns a hang into a failure.
    let (arrived, bell) = (Mutex::new(0), Condvar::new());
    pool.install(|| {
        view.par_iter().for_each(|_| {
            assert!(pool.current_thread_index().is_some());
            let mut count = arrived.lock().unwrap();
            *count += 1;
            bell.notify_all();
            let (count, _) = bell.wait_timeout_while(count, Duration::from_secs(120), |count| *count < 2).unwrap();
            assert_eq!(*count, 2);
        });
    });
}

#[test]
fn small_tables_are_walked_together() -> Result<()> {
    let mut world = World::new();
    for number in 0..64 {
        let [tag, e] = [world.spawn(()), world.spawn(Number(number))];
        world.add_id(e, tag)?;
    }
    let mut query = Query::<&Number>::new();
    let view = query.view(&world);
    let shares: Vec<usize> = pool(1).install(|| view.par_iter().fold(|| 0, |rows, _| rows + 1).collect());
    assert!(shares.len() <= 4 && shares.iter().sum::<usize>() == 64, "{shares:?}");
    Ok(())
}
