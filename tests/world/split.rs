//! Several views at once, and what proves that they do not overlap.

use crate::ordinary::*;

/// Splits a world, empty and then not, into two new queries. Returns the panic's message if they overlap.
fn refusal<D: QueryData, F: QueryFilter, E: QueryData, G: QueryFilter>() -> Option<String> {
    let (mut first, mut second) = (Query::<D, F>::new(), Query::<E, G>::new());
    let mut full = World::new();
    full.spawn((A(0), B(0), C(0), Health(0), Sometimes(0)));
    let outcomes = [World::new(), full].map(|mut world| {
        let forward = std::panic::AssertUnwindSafe(|| _ = world.split((&mut first, &mut second)).unwrap());
        let refused = std::panic::catch_unwind(forward).is_err();
        let mut backward = || _ = world.split((&mut second, &mut first)).unwrap();
        if refused {
            return Some(panic_message(backward));
        }
        backward();
        None
    });
    assert_eq!(outcomes[0], outcomes[1]);
    outcomes[0].clone()
}

#[track_caller]
fn assert_overlap<T>(refusal: Option<String>) {
    let message = refusal.expect("the views were accepted");
    assert!(message.contains(std::any::type_name::<T>()), "{message}");
}

#[test]
fn a_write_overlaps_any_other_use_of_the_component() {
    assert_overlap::<B>(refusal::<&mut B, (), &mut B, ()>());
    assert_overlap::<B>(refusal::<(&A, &mut B), (), (&A, &B), ()>());
    assert_overlap::<B>(refusal::<Option<&mut B>, With<A>, Option<&B>, With<C>>());
    assert_overlap::<Health>(refusal::<&mut Health, (), Ref<Health>, ()>());
    assert_overlap::<Health>(refusal::<&mut Health, (), Entity, Changed<Health>>());
    assert_overlap::<Health>(refusal::<&mut Health, (), Entity, Or<(Added<Health>, With<A>)>>());
    assert_overlap::<Likes>(refusal::<TargetsMut<Likes>, (), Targets<Likes>, ()>());
}

#[test]
fn an_option_or_one_arm_of_an_or_proves_nothing() {
    assert_overlap::<B>(refusal::<(&mut B, Option<&A>), (), &mut B, Without<A>>());
    assert_overlap::<B>(refusal::<(&mut B, Has<A>), (), &mut B, Without<A>>());
    assert_overlap::<B>(refusal::<&mut B, Or<(With<A>, With<B>)>, &mut B, Without<A>>());
    assert_overlap::<B>(refusal::<&mut B, With<A>, &mut B, Or<(Without<A>, With<C>)>>());
    assert_overlap::<B>(refusal::<&mut B, Or<(Changed<Health>, With<B>)>, &mut B, Without<Health>>());
}

#[test]
fn the_two_ends_of_a_relation_prove_nothing_about_each_other() {
    assert_overlap::<B>(refusal::<&mut B, With<Targets<ChildOf>>, &mut B, Without<Sources<ChildOf>>>());
    assert_overlap::<B>(refusal::<(&mut B, Sources<ChildOf>), (), &mut B, Without<Targets<ChildOf>>>());
}

#[test]
fn ids_prove_nothing() {
    let mut world = World::new();
    let a = world.component::<A>();
    let (mut with, mut without) = (Query::<&mut B>::new().with_id(a), Query::<&mut B>::new().without_id(a));
    assert_panics("::B", || drop(world.split((&mut with, &mut without))));
}

#[test]
fn reads_presence_tests_and_opposite_filters_do_not_overlap() {
    assert_eq!(refusal::<(&A, &mut B), (), (&A, &mut C), ()>(), None);
    assert_eq!(refusal::<&mut B, (), (Entity, Has<B>), With<B>>(), None);
    assert_eq!(refusal::<&mut B, With<A>, &mut B, Without<A>>(), None);
    assert_eq!(refusal::<(&mut B, &A), (), &B, (With<C>, Without<A>)>(), None);
    assert_eq!(refusal::<&mut B, Changed<Health>, &mut B, Without<Health>>(), None);
    assert_eq!(refusal::<(&mut B, FirstTarget<ChildOf>), (), &mut B, Without<Targets<ChildOf>>>(), None);
}

#[test]
fn a_pair_that_was_accepted_does_not_vouch_for_another() {
    let mut world = World::new();
    let (mut writer, mut other, mut reader) = (Query::<&mut A>::new(), Query::<&B>::new(), Query::<&A>::new());
    world.split((&mut writer, &mut other)).unwrap();
    world.split((&mut other, &mut reader)).unwrap();
    assert_panics("::A", || drop(world.split((&mut writer, &mut other, &mut reader))));
}

#[test]
fn views_told_apart_by_a_maybe_component_interleave_in_one_column() {
    let mut world = World::new();
    let entities = list(world.spawn_batch((0..130).map(|n| (Health(n), Sometimes(0)))));
    entities.iter().step_by(2).for_each(|&entity| world.remove::<Sometimes>(entity).unwrap());
    let mut with = Query::<&mut Health, With<Sometimes>>::new();
    let mut without = Query::<&mut Health, Without<Sometimes>>::new();
    let (mut odd, mut even) = world.split((&mut with, &mut without)).unwrap();
    assert!(odd.get_mut(entities[0]).is_err() && even.get_mut(entities[1]).is_err());
    for (mut odd, even) in list(odd.iter_mut()).into_iter().zip(list(even.chunks_mut())) {
        std::mem::swap(&mut *odd, &mut even[0]);
    }
    assert!((0..).zip(entities).all(|(n, entity)| world.get::<Health>(entity).unwrap().0 == n ^ 1));
}

#[test]
fn a_split_has_up_to_eight_parts() {
    let mut world = World::new();
    world.spawn((A(1), B(2)));
    let mut writer = Query::<&mut A>::new();
    let [mut b, mut c, mut d, mut e, mut f, mut g, mut h] = [(); 7].map(|()| Query::<&B>::new());
    let (mut a, b, c, d, e, f, g, h) =
        world.split((&mut writer, &mut b, &mut c, &mut d, &mut e, &mut f, &mut g, &mut h)).unwrap();
    let sum = a.single_mut().unwrap();
    [b, c, d, e, f, g, h].iter().for_each(|view| sum.0 += view.single().unwrap().0);
    assert_eq!(writer.single(&world).unwrap(), &A(15));
}
