//! The derives mean the same wherever they are used. This module is public so that `missing_docs` applies.

use transecs::World;

/// No prelude, and the names that generated code might want are taken.
#[no_implicit_prelude]
#[allow(non_camel_case_types, non_upper_case_globals, dead_code, unused_macros)]
pub mod shadowed {
    macro_rules! take {
        ($($name:ident)*) => {$(struct $name;)*};
    }
    take!(Option Some None Result Ok Send Sync Sized Clone Copy Debug Default FnMut bool u64 S F0 sink raw each f);
    take!(Component Relation Bundle QueryData Cloning ReadWrite Requirements Probe World Sink Descriptor core transecs);

    /// A component.
    #[derive(::transecs::Component, ::core::default::Default)]
    pub struct Flag;

    /// A component with every option.
    #[derive(::transecs::Component, ::core::clone::Clone)]
    #[component(maybe, tracked, immutable, clone, requires(Flag))]
    pub struct Value<T>(pub T);

    /// A relation with every option.
    #[derive(::transecs::Relation, ::core::clone::Clone)]
    #[relation(exclusive, acyclic, despawn_sources, clone)]
    pub struct Link;

    /// A bundle.
    #[derive(::transecs::Bundle)]
    pub struct Group<S>(pub S);

    /// Query data.
    #[derive(::transecs::QueryData)]
    #[non_exhaustive]
    pub struct Terms<'a> {
        /// A public field, which needs documentation.
        pub value: &'a Value<u8>,
        flag: &'a Flag,
    }

    /// A system parameter.
    #[derive(::transecs::SystemParam)]
    pub struct Values<'a>(pub ::transecs::View<'a, Terms<'a>>);
}

#[test]
fn shadowed_names_change_nothing() {
    use shadowed::{Group, Link, Terms, TermsItem, Value};

    let mut world = World::new();
    let (e, target) = (world.spawn(Group(Value(3u8))), world.spawn(()));
    let TermsItem { value, .. } = world.fetch::<Terms>(e).unwrap();
    assert_eq!(value.0, 3);
    assert_eq!(world.run(|values: shadowed::Values| values.0.count()).unwrap(), 1);
    world.relate(e, Link, target).unwrap();
    world.despawn(target).unwrap();
    assert!(!world.contains(e));
}

/// An engine that re-exports the library.
pub mod engine {
    pub use transecs as ecs;
}

#[test]
fn the_crate_option_takes_any_path_to_the_library() {
    macro_rules! component {
        ($name:ident) => {
            #[derive(engine::ecs::Component, engine::ecs::Relation)]
            #[component(crate = $crate::scopes::engine::ecs, maybe)]
            #[relation(crate = ::transecs)]
            struct $name(u8);
        };
    }
    component!(Speed);
    #[derive(engine::ecs::Bundle)]
    #[bundle(crate = engine::ecs)]
    struct Group(Speed);
    #[derive(engine::ecs::QueryData)]
    #[query_data(crate = self::engine::ecs)]
    struct Terms<'a>(&'a Speed);
    #[derive(engine::ecs::SystemParam)]
    #[system_param(crate = engine::ecs)]
    struct Whole<'a>(&'a World);

    let mut world = World::new();
    let e = world.spawn(Group(Speed(2)));
    assert_eq!(world.fetch::<Terms>(e).unwrap().0.0, 2);
    assert!(world.run(|whole: Whole| whole.0.contains(e)).unwrap());
}
