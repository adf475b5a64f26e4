//! Inserting, reading and removing the components of one entity.

use super::*;

#[test]
fn insert_adds_what_is_missing_and_overwrites_the_rest() {
    let mut world = World::new();
    let [before, entity, after] = [1, 2, 3].map(|n| world.spawn((A(n), C(n))));
    world.insert(entity, (B(20), A(21))).unwrap();
    assert_eq!(world.fetch::<(&A, &B, &C)>(entity).unwrap(), (&A(21), &B(20), &C(2)));
    assert_eq!(world.fetch::<(&A, Has<B>, &C)>(before).unwrap(), (&A(1), false, &C(1)));
    assert_eq!(world.fetch::<(&A, Has<B>, &C)>(after).unwrap(), (&A(3), false, &C(3)));
    world.check().unwrap();
}

#[test]
fn remove_takes_those_of_the_bundle_that_the_entity_has() {
    let mut world = World::new();
    let entity = world.spawn((A(1), C(3)));
    world.remove::<(A, B)>(entity).unwrap();
    world.remove::<A>(entity).unwrap();
    world.remove::<()>(entity).unwrap();
    world.insert(entity, ()).unwrap();
    assert_eq!(world.fetch::<(Has<A>, Has<B>, &C)>(entity).unwrap(), (false, false, &C(3)));
    world.check().unwrap();
}

#[test]
fn a_missing_component_is_an_error_that_names_it_and_the_entity() {
    let mut world = World::new();
    world.spawn((A(0), B(0)));
    let never_had = world.spawn(A(1));
    let lost = world.spawn((A(2), B(2)));
    world.remove::<B>(lost).unwrap();
    for entity in [never_had, lost] {
        let names: &[&dyn ToString] = &[&entity, &std::any::type_name::<B>()];
        assert_fails(world.get::<B>(entity), ErrorKind::MissingComponent, names);
        assert_fails(world.get_mut::<B>(entity), ErrorKind::MissingComponent, names);
        assert_fails(world.take::<B>(entity), ErrorKind::MissingComponent, names);
        assert_fails(world.fetch::<(&A, &B)>(entity), ErrorKind::MissingComponent, names);
        assert_fails(world.fetch_mut::<(&mut B, &A)>(entity), ErrorKind::MissingComponent, names);
        assert_fails(Query::<(&A, &B)>::new().get(&world, entity), ErrorKind::MissingComponent, names);
        assert_fails(world.get::<Marker>(entity), ErrorKind::MissingComponent, &[&entity, &"Marker"]);
        assert_fails(world.fetch::<&Marker>(entity), ErrorKind::MissingComponent, &[&entity, &"Marker"]);
    }
}

#[test]
fn writes_reach_the_stored_value() {
    let mut world = World::new();
    let entity = world.spawn((A(1), B(2), Health(3)));
    let a: &mut A = world.get_mut::<A>(entity).unwrap();
    a.0 += 10;
    let mut health: Mut<Health> = world.get_mut::<Health>(entity).unwrap();
    health.0 += 10;
    let (a, b) = world.fetch_mut::<(&A, &mut B)>(entity).unwrap();
    b.0 += a.0;
    assert_eq!(world.fetch::<(&A, &B, &Health)>(entity).unwrap(), (&A(11), &B(13), &Health(13)));
}

#[test]
fn each_value_is_dropped_once_when_it_leaves() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let entities = [(); 7].map(|()| world.spawn(Counted::<0>(drops.token())));
    entities.iter().for_each(|&entity| world.insert(entity, Plain(0)).unwrap());
    assert_eq!(drops.counts(), [0; 7]);
    world.insert(entities[0], Counted::<0>(drops.token())).unwrap();
    world.remove::<Counted<0>>(entities[1]).unwrap();
    world.despawn(entities[2]).unwrap();
    world.clear_entity(entities[3]).unwrap();
    let taken = world.take::<Counted<0>>(entities[4]).unwrap();
    world.insert(entities[2], Counted::<0>(drops.token())).unwrap_err();
    world.compact();
    assert_eq!(drops.counts(), [1, 1, 1, 1, 0, 0, 0, 0, 1]);
    world.clear();
    assert!(taken.0.is_alive());
    assert_eq!(drops.counts(), [1, 1, 1, 1, 0, 1, 1, 1, 1]);
    let [_, emptied] = [(); 2].map(|()| world.spawn(Counted::<0>(drops.token())));
    world.remove::<Counted<0>>(emptied).unwrap();
    drop((world, taken));
    drops.assert_each_once();
}

#[test]
fn a_bundle_that_names_a_type_twice_panics_and_changes_nothing() {
    #[derive(Bundle)]
    struct Nested {
        first: Counted<0>,
        rest: (B, (Counted<0>,)),
    }
    let (mut world, mut drops) = (World::new(), Drops::default());
    let entity = world.spawn(A(1));
    let tables = world.stats().tables();
    let mut value = || Counted::<0>(drops.token());
    for _ in 0..2 {
        assert_panics("Counted<0>", || world.spawn((value(), value())));
        assert_panics("Counted<0>", || world.spawn(Nested { first: value(), rest: (B(0), (value(),)) }));
        assert_panics("Counted<0>", || world.spawn_batch([(value(), value())]).count());
        assert_panics("Counted<0>", || world.insert(entity, (value(), (A(2), value()))));
        assert_panics("::A", || world.remove::<(A, (B, A))>(entity));
    }
    drops.assert_each_once();
    assert_eq!(list(world.iter::<(Entity, &A, Has<B>)>()), [(entity, &A(1), false)]);
    assert_eq!((world.len(), world.stats().tables()), (1, tables));
    world.check().unwrap();
}

#[test]
fn sixteen_components_of_every_size_keep_their_values_through_moves() {
    fn value<const SIZE: usize>(n: u32) -> Holder<[u8; SIZE]> {
        Holder(std::array::from_fn(|at| (n * 31 + at as u32) as u8))
    }
    macro_rules! with_sizes {
        ($($name:ident $size:literal)*) => {
            let mut world = World::new();
            let entities = list((0..scaled(70)).map(|n| world.spawn(($(value::<$size>(n),)*))));
            entities.iter().step_by(2).for_each(|&entity| world.insert(entity, Plain(0)).unwrap());
            entities.iter().step_by(3).for_each(|&entity| world.remove::<Plain>(entity).unwrap());
            for (n, entity) in (0..).zip(entities) {
                let ($($name,)*) = world.fetch::<($(&Holder<[u8; $size]>,)*)>(entity).unwrap();
                $(assert_eq!($name.0, value::<$size>(n).0);)*
            }
            world.check().unwrap();
        };
    }
    with_sizes!(a 0 b 1 c 2 d 3 e 4 f 7 g 8 h 9 i 12 j 16 k 17 l 31 m 32 o 33 p 64 q 257);
}

#[test]
fn references_are_aligned_and_nothing_allocates_zero_bytes() {
    #[repr(align(32))]
    struct Nothing;
    #[repr(align(4096))]
    struct Page(u32);
    fn aligned<T>(value: &T) -> bool {
        std::hint::black_box(std::ptr::from_ref(value)).is_aligned()
    }

    let ((), used) = heap(|| {
        let mut world = World::new();
        let entities = list((0..scaled(70)).map(|n| world.spawn((Holder(Nothing), Holder(Page(n))))));
        entities.iter().step_by(9).for_each(|&entity| world.insert(entity, Plain(0)).unwrap());
        for _ in 0..2 {
            for (n, &entity) in (0..).zip(&entities) {
                assert!(aligned(world.get::<Holder<Nothing>>(entity).unwrap()));
                let page = world.get_mut::<Holder<Page>>(entity).unwrap();
                assert!(aligned(page) && page.0.0 == n);
            }
            let items = world.iter::<(&Holder<Nothing>, &Holder<Page>)>();
            assert_eq!(items.filter(|&(nothing, page)| aligned(nothing) && aligned(page)).count(), entities.len());
            world.compact();
        }
        world.clear();
        world.compact();
    });
    assert_eq!(used.empty_allocations, 0);
}

#[test]
fn a_zero_sized_value_is_dropped_once() {
    thread_local!(static DROPS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    struct Nothing;
    impl Drop for Nothing {
        fn drop(&mut self) {
            DROPS.set(DROPS.get() + 1);
        }
    }
    let mut world = World::new();
    let [moved, overwritten, removed, despawned] = [(); 4].map(|()| world.spawn(Holder(Nothing)));
    world.insert(moved, Plain(0)).unwrap();
    assert_eq!(DROPS.get(), 0);
    world.insert(overwritten, Holder(Nothing)).unwrap();
    world.remove::<Holder<Nothing>>(removed).unwrap();
    world.despawn(despawned).unwrap();
    assert_eq!(DROPS.get(), 3);
    drop(world);
    assert_eq!(DROPS.get(), 5);
}

#[test]
fn a_component_written_by_hand_needs_one_line() {
    struct Mass(u32);
    impl Component for Mass {
        type Mode = ReadWrite;
    }
    fn heavier<T: Mutable>(world: &mut World, entity: Entity, change: impl Fn(&mut T)) {
        change(&mut world.get_mut::<T>(entity).unwrap());
    }
    let mut world = World::new();
    let entity = world.spawn((Mass(1), Health(1)));
    heavier(&mut world, entity, |mass: &mut Mass| mass.0 += 1);
    heavier(&mut world, entity, |health: &mut Health| health.0 += 2);
    assert_eq!((world.get::<Mass>(entity).unwrap().0, world.get::<Health>(entity).unwrap().0), (2, 3));
}
