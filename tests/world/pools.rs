//! A large maybe value lives in a pool, and no path to it shows that. Each is dropped once, which its count of references
//! tells.

use crate::ordinary::*;
use std::sync::Arc;

/// Aligned beyond what the allocator gives unasked.
#[derive(Component, Clone, Debug)]
#[component(maybe, tracked, clone)]
#[repr(align(64))]
struct Large {
    numbers: [u32; 20],
    _counted: Arc<()>,
}

impl Large {
    fn number(&self) -> u32 {
        assert!(std::ptr::from_ref(self).is_aligned() && self.numbers == [self.numbers[0]; 20]);
        self.numbers[0]
    }

    fn add(&mut self, amount: u32) {
        self.numbers = [self.number() + amount; 20];
    }
}

#[derive(Default)]
struct Maker(Arc<()>);

impl Maker {
    fn large(&self, number: u32) -> Large {
        Large { numbers: [number; 20], _counted: self.0.clone() }
    }

    fn living(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    /// Two rows in three have their `Plain`'s number. They get it last row first, so that no pool is in row order.
    fn world(&self, rows: u32) -> (World, Vec<(Entity, u32)>) {
        let mut world = World::new();
        let held = list(world.spawn_batch((0..rows).map(Plain)).zip(0..).filter(|(_, number)| number % 3 != 1));
        held.iter().rev().for_each(|&(e, number)| world.insert(e, self.large(number)).unwrap());
        (world, held)
    }
}

fn numbers(world: &World) -> Vec<(Entity, u32)> {
    world.check().unwrap();
    list(world.iter::<(Entity, &Large)>().map(|(e, large)| (e, large.number())))
}

#[test]
fn a_pooled_value_is_read_written_replaced_moved_and_taken() {
    let (mut world, maker) = (World::new(), Maker::default());
    let [a, b, c] = [1, 2, 3].map(|number| world.spawn(maker.large(number)));
    world.get_mut::<Large>(a).unwrap().add(10);
    world.insert(b, maker.large(20)).unwrap();
    world.insert(a, Plain(0)).unwrap();
    assert_eq!((numbers(&world), maker.living()), (vec![(c, 3), (b, 20), (a, 11)], 3));
    world.insert(c, (Plain(0), maker.large(30))).unwrap();
    assert_eq!(world.fetch::<&Large>(c).unwrap().number(), 30);
    assert_eq!(world.take::<Large>(a).unwrap().number(), 11);
    assert_fails(world.get::<Large>(a), ErrorKind::MissingComponent, &[&"Large"]);
    assert_eq!((numbers(&world), maker.living()), (vec![(b, 20), (c, 30)], 2));
}

#[test]
fn every_way_to_lose_a_pooled_value_drops_it_once() {
    let maker = Maker::default();
    let (mut world, held) = maker.world(9);
    world.remove::<Large>(held[0].0).unwrap();
    world.remove::<(Large, Plain)>(held[1].0).unwrap();
    world.clear_entity(held[2].0).unwrap();
    world.despawn(held[3].0).unwrap();
    assert_fails(world.insert(held[3].0, maker.large(0)), ErrorKind::DeadEntity, &[]);
    assert_eq!((sorted(numbers(&world)), maker.living()), (held[4..].to_vec(), 2));
    world.clear();
    assert_eq!(maker.living(), 0);
    world.spawn_batch((0..5).map(|number| maker.large(number)));
    drop(world);
    assert_eq!(maker.living(), 0);
}

#[test]
fn queries_and_chunks_read_and_write_pooled_values() {
    for &rows in SIZES {
        let (mut world, held) = Maker::default().world(rows);
        let mut query = Query::<(Entity, &mut Large)>::new();
        query.iter_mut(&mut world).for_each(|(_, mut large)| large.add(1));
        for (_, mut large) in world.iter_mut::<(Entity, &mut Large)>() {
            large.add(2);
        }
        held.iter().for_each(|&(e, _)| query.get_mut(&mut world, e).unwrap().1.add(4));
        query.view_mut(&mut world).chunks_mut().flat_map(|chunk| chunk.1).for_each(|large| large.add(8));
        let expected = list(held.iter().map(|&(e, number)| (e, number + 15)));
        assert_eq!(numbers(&world), expected);

        let mut found = Vec::new();
        for (plains, larges) in Query::<(&Plain, Option<&Large>)>::new().view(&world).chunks() {
            assert!(larges.is_none_or(|larges| larges.len() == plains.len()));
            found.extend(plains.iter().enumerate().map(|(at, plain)| (plain.0, larges.map(|it| it[at].number()))));
        }
        assert_eq!(found, list((0..rows).map(|row| (row, (row % 3 != 1).then_some(row + 15)))));
    }
}

#[test]
#[cfg(feature = "parallel")]
fn a_parallel_query_writes_each_pooled_value_once() {
    use rayon::prelude::*;
    let (mut world, held) = Maker::default().world(scaled(10_000));
    let mut query = Query::<(&Plain, &mut Large)>::new();
    query.view_mut(&mut world).par_iter_mut().for_each(|(plain, mut large)| large.add(plain.0));
    assert_eq!(numbers(&world), list(held.iter().map(|&(e, number)| (e, 2 * number))));
}

#[test]
fn changes_to_pooled_values_are_seen_by_row() {
    let maker = Maker::default();
    let (mut world, held) = maker.world(9);
    let (mut changed, mut added) = (Query::<Entity, Changed<Large>>::new(), Query::<Entity, Added<Large>>::new());
    assert_eq!([changed.iter(&world).count(), added.iter(&world).count()], [6, 6]);
    world.get_mut::<Large>(held[1].0).unwrap().add(1);
    world.remove::<Large>(held[2].0).unwrap();
    let new = world.spawn((Plain(0), maker.large(0)));
    world.compact();
    assert_eq!([list(changed.iter(&world)), list(added.iter(&world))], [vec![held[1].0, new], vec![new]]);
}

#[test]
fn a_pooled_value_is_a_resource() {
    let (mut world, maker) = (World::new(), Maker::default());
    let e = world.spawn(maker.large(1));
    world.insert_resource(maker.large(2));
    world.insert_resource(maker.large(3));
    world.resource_mut::<Large>().unwrap().add(10);
    world.run(|mut large: ResMut<Large>| large.add(100)).unwrap();
    world.run(|large: Res<Large>| assert_eq!(large.number(), 113)).unwrap();
    assert_eq!((numbers(&world), maker.living()), (vec![(e, 1)], 2));
    assert_eq!(world.take_resource::<Large>().unwrap().number(), 113);
    assert_eq!(maker.living(), 1);
}

#[test]
fn a_clone_has_a_pooled_value_of_its_own_even_if_the_pool_must_grow() {
    let (mut world, maker) = (World::new(), Maker::default());
    let mut expected = vec![(world.spawn(maker.large(0)), 0)];
    for number in 1..scaled(70) {
        let copy = world.clone_entity(expected[expected.len() - 1].0).unwrap();
        world.get_mut::<Large>(copy).unwrap().add(1);
        expected.push((copy, number));
    }
    assert_eq!((maker.living(), numbers(&world)), (expected.len(), expected));
}

#[test]
fn a_restore_brings_back_pooled_values_but_not_a_transient_one() {
    let maker = Maker::default();
    let (mut world, held) = maker.world(scaled(200));
    world.insert_transient_resource(maker.large(1));
    let snapshot = world.snapshot().unwrap();
    for compacts in [false, true] {
        held.iter().step_by(2).for_each(|&(e, _)| world.despawn(e).unwrap());
        world.iter_mut::<&mut Large>().for_each(|mut large| large.add(1));
        world.spawn_batch((0..10).map(|number| maker.large(number)));
        world.resource_mut::<Large>().unwrap().add(1);
        if compacts {
            world.compact();
        }
        world.restore(&snapshot).unwrap();
        assert_eq!((numbers(&world), maker.living()), (held.clone(), 2 * held.len() + 1));
    }
    assert_eq!(world.resource::<Large>().unwrap().number(), 3);
    drop((world, snapshot));
    assert_eq!(maker.living(), 0);
}

#[test]
fn compacting_gives_back_the_pool_but_for_the_values_that_are_left() {
    let maker = Maker::default();
    let (mut world, mut held) = maker.world(scaled(600));
    world.compact();
    let full = world.stats().bytes();
    let gone = list(held.extract_if(.., |(_, number)| *number % 10 != 0));
    gone.iter().for_each(|&(e, _)| world.remove::<Large>(e).unwrap());
    world.compact();
    assert!(world.stats().bytes() <= full - gone.len() * size_of::<Large>());
    assert_eq!((maker.living(), numbers(&world)), (held.len(), held));
}
