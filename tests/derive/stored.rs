//! `Component` and `Relation`.

use crate::{Position, Velocity};
use std::any::TypeId;
use std::marker::PhantomData;
use transecs::{Component, ReadOnly, ReadOnlyTracked, ReadWrite, ReadWriteTracked, Relation, World};

#[test]
fn component_options_combine_in_any_order_and_across_attributes() {
    #[derive(Component)]
    #[component()]
    struct Plain;
    #[derive(Component)]
    #[component(maybe)]
    struct Maybe;
    #[derive(Component)]
    #[component(tracked)]
    struct Tracked;
    #[derive(Component)]
    #[component(immutable)]
    struct Immutable;
    #[derive(Component)]
    #[component(immutable, maybe)]
    #[cfg_attr(test, component(tracked))]
    struct All;

    fn options<T: Component>() -> (TypeId, bool) {
        (TypeId::of::<T::Mode>(), T::MAYBE)
    }
    assert_eq!(options::<Plain>(), (TypeId::of::<ReadWrite>(), false));
    assert_eq!(options::<Maybe>(), (TypeId::of::<ReadWrite>(), true));
    assert_eq!(options::<Tracked>(), (TypeId::of::<ReadWriteTracked>(), false));
    assert_eq!(options::<Immutable>(), (TypeId::of::<ReadOnly>(), false));
    assert_eq!(options::<All>(), (TypeId::of::<ReadOnlyTracked>(), true));
}

#[test]
fn each_relation_option_sets_only_its_own_constant() {
    #[derive(Relation)]
    struct Plain;
    #[derive(Relation)]
    #[relation(exclusive)]
    struct Exclusive;
    #[derive(Relation)]
    #[relation(acyclic)]
    struct Acyclic;
    #[derive(Relation)]
    #[relation(despawn_sources)]
    struct Owned;

    fn options<R: Relation>() -> [bool; 3] {
        [R::EXCLUSIVE, R::ACYCLIC, R::DESPAWN_SOURCES]
    }
    assert_eq!(options::<Plain>(), [false, false, false]);
    assert_eq!(options::<Exclusive>(), [true, false, false]);
    assert_eq!(options::<Acyclic>(), [false, true, false]);
    assert_eq!(options::<Owned>(), [false, false, true]);
}

#[test]
fn requires_adds_the_defaults_that_are_missing() {
    #[derive(Component)]
    #[component(requires(Position, T), requires(Velocity))]
    struct Body<T: Component + Default>(PhantomData<T>);
    #[derive(Component, Default)]
    struct Shadow;

    let mut world = World::new();
    let e = world.spawn((Body::<Shadow>(PhantomData), Position(7)));
    assert_eq!(world.fetch::<(&Position, &Velocity)>(e).unwrap(), (&Position(7), &Velocity(0)));
    assert!(world.has::<Shadow>(e));
}

#[test]
fn only_a_struct_without_fields_can_be_made_from_nothing() {
    #[derive(Component, Relation)]
    struct Bare;
    #[derive(Component)]
    struct Braces {}
    #[derive(Component)]
    struct Parentheses();
    #[derive(Component)]
    struct Numbered<const N: u8>;
    #[derive(Component, Relation)]
    struct Token(());
    #[derive(Component)]
    enum Never {}

    fn can_add<T: Component>() -> bool {
        let mut world = World::new();
        let (e, id) = (world.spawn(()), world.component::<T>());
        world.add_id(e, id).is_ok() && world.has::<T>(e)
    }
    assert!(can_add::<Bare>() && can_add::<Braces>() && can_add::<Parentheses>() && can_add::<Numbered<1>>());
    assert!(!can_add::<Token>() && !can_add::<Never>() && !can_add::<Position>());
    assert!(<Bare as Relation>::UNIT.is_some() && <Token as Relation>::UNIT.is_none());
}

#[test]
fn an_enum_can_be_a_component_and_a_relation_at_once() {
    #[derive(Component, Relation, Debug, PartialEq)]
    #[component(maybe)]
    #[relation(exclusive)]
    enum Mood<T> {
        Calm,
        Angry { at: T },
    }

    let mut world = World::new();
    let (a, b) = (world.spawn(Mood::<u8>::Calm), world.spawn(()));
    world.relate(a, Mood::Angry { at: 1u8 }, b).unwrap();
    assert_eq!(world.get::<Mood<u8>>(a).unwrap(), &Mood::Calm);
    assert_eq!(world.link::<Mood<u8>>(a, b).unwrap(), &Mood::Angry { at: 1 });
}

#[test]
fn generic_types_keep_their_lifetimes_defaults_and_bounds() {
    #[derive(Component, Debug, PartialEq)]
    struct Named<'a, T: ?Sized = str, const N: usize = 2>([&'a T; N])
    where
        T: PartialEq;

    let mut world = World::new();
    let e = world.spawn((Named(["a", "b"]), Named([&1u8])));
    assert_eq!(world.get::<Named>(e).unwrap(), &Named(["a", "b"]));
    assert_eq!(world.get::<Named<u8, 1>>(e).unwrap(), &Named([&1]));
}
