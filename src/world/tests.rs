//! Tests that need private access, because they set the world's clock.

use super::World;
use crate::base::handle::Entity;
use crate::base::tick::Tick;
use crate::component::{mode::ReadWriteTracked, traits::Component};
use crate::query::{filters::Added, filters::Changed, handle::Query};
use alloc::vec::Vec;

struct Health(u32);

impl Component for Health {
    type Mode = ReadWriteTracked;
}

#[test]
fn each_write_is_seen_once_while_the_clock_passes_two_to_the_32() {
    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch((0..200).map(Health)).collect();
    let (mut busy, mut idle) = (Query::<Entity, Changed<Health>>::new(), Query::<Entity, Changed<Health>>::new());
    let mut added = Query::<Entity, Added<Health>>::new();
    assert_eq!([busy.iter(&world).count(), idle.iter(&world).count(), added.iter(&world).count()], [200; 3]);

    world.store.lease((1 << 32) - 10 - world.store.clock().now().0);
    let written: Vec<_> = entities.into_iter().step_by(10).collect();
    for &entity in &written {
        world.get_mut::<Health>(entity).unwrap().0 += 1;
        assert!(busy.iter(&world).eq([entity]));
        assert_eq!(busy.iter(&world).count(), 0);
    }
    assert!(world.store.clock().now() > Tick(1 << 32));
    assert!(idle.iter(&world).eq(written));
    assert_eq!([idle.iter(&world).count(), added.iter(&world).count()], [0; 2]);
    world.check().unwrap();
}
