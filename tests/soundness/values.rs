//! Values of awkward layouts keep their bytes, their alignment and their one owner wherever they are moved.

use crate::common::{Drops, Token};
use transecs::{Disabled, prelude::*};

/// A pointer that straddles the pieces in which small values are copied.
#[derive(Component, Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, &'static u32, u16);

#[derive(Component, Clone)]
#[repr(align(256))]
struct Aligned(Box<usize>);

#[derive(Component, Clone, Copy)]
#[component(maybe)]
#[repr(align(64))]
struct AlignedUnit;

#[derive(Component, Clone, Copy)]
#[component(maybe, tracked)]
struct Padded(u8, u32);

#[test]
fn awkward_layouts_survive_growing_moving_packing_and_restoring() {
    let mut world = World::new();
    // Past the largest column that a slab holds.
    let bundles = (0..140).map(|row| (Packed(1, &7, row as u16), Aligned(Box::new(row)), AlignedUnit, Padded(2, 3)));
    let entities: Vec<_> = bundles.map(|bundle| world.spawn(bundle)).collect();
    for &entity in entities.iter().step_by(20) {
        world.remove::<Padded>(entity).unwrap();
        world.insert(entity, Disabled).unwrap();
    }
    let saved = world.snapshot().unwrap();
    world.compact();
    world.restore(&saved).unwrap();

    for (row, &entity) in entities.iter().enumerate() {
        let (&Packed(one, seven, number), aligned, unit, padded) =
            world.fetch::<(&Packed, &Aligned, &AlignedUnit, Option<&Padded>)>(entity).unwrap();
        assert_eq!((one, *seven, usize::from(number), *aligned.0), (1, 7, row, row));
        assert!(core::ptr::from_ref(aligned).is_aligned() && core::ptr::from_ref(unit).is_aligned());
        assert_eq!(padded.map(|padded| (padded.0, padded.1)), (row % 20 != 0).then_some((2, 3)));
    }
    world.check().unwrap();
}

#[test]
fn a_value_that_is_left_in_the_hole_is_dropped_once() {
    #[derive(Component)]
    #[component(maybe)]
    struct Held(Token);

    let (mut world, mut drops) = (World::new(), Drops::default());
    let [first, middle, last] = [(); 3].map(|()| world.spawn(Held(drops.token())));
    // The row that fills the hole has no value to swap the old one with.
    world.remove::<Held>(last).unwrap();
    world.despawn(first).unwrap();
    assert_eq!(drops.counts(), [1, 0, 1]);
    assert!(world.get::<Held>(middle).unwrap().0.is_alive() && !world.has::<Held>(last));
    drop(world);
    drops.assert_each_once();
}

#[test]
fn a_restored_maybe_resource_counts_as_added() {
    let (mut world, mut resource) = (World::new(), transecs::Param::<Res<Padded>>::new());
    world.insert_resource(Padded(2, 3));
    let saved = world.snapshot().unwrap();
    let mut news = |world: &mut World| {
        let (resource,) = world.split((&mut resource,)).unwrap();
        (resource.is_added(), resource.is_changed())
    };
    assert_eq!([news(&mut world), news(&mut world)], [(true, true), (false, false)]);
    world.restore(&saved).unwrap();
    assert_eq!(news(&mut world), (true, true));
}
