//! `QueryData`. None of these structs is ever built, and none may be reported as dead code.

use crate::{Health, Nth, Position, Velocity};
use transecs::prelude::*;
use transecs::{Mutable, Ref};

#[derive(QueryData)]
struct Moving<'a> {
    entity: Entity,
    position: &'a mut Position,
    velocity: &'a Velocity,
    health: Option<&'a mut Health>,
}

impl MovingItem<'_> {
    fn step(&mut self) {
        self.position.0 += self.velocity.0;
    }
}

impl MovingRead<'_> {
    fn next(&self) -> i32 {
        self.position.0 + self.velocity.0
    }
}

#[derive(QueryData)]
struct Placed<'w> {
    position: &'w Position,
    moves: Has<Velocity>,
}

#[test]
fn items_write_and_reads_read() {
    let mut world = World::new();
    let e = world.spawn((Position(1), Velocity(2)));
    world.spawn(Position(0));
    let mut query = Query::<Moving>::new();
    query.iter_mut(&mut world).for_each(|mut item| item.step());
    assert_eq!(query.iter(&world).map(|read| (read.entity, read.next())).collect::<Vec<_>>(), [(e, 5)]);
}

#[test]
fn a_tracked_field_is_marked_only_when_written() {
    let mut world = World::new();
    let [hurt, _] = [1, 2].map(|n| world.spawn((Position(0), Velocity(0), Health(n))));
    let mut changed = Query::<Entity, Changed<Health>>::new();
    assert_eq!(changed.iter(&world).count(), 2);
    for MovingItem { entity, health, .. } in world.iter_mut::<Moving>() {
        if entity == hurt {
            health.unwrap().0 = 0;
        }
    }
    assert_eq!(changed.iter(&world).collect::<Vec<_>>(), [hurt]);
}

#[test]
fn a_struct_that_only_reads_is_read_only_through_any_nesting() {
    #[derive(QueryData)]
    struct Outer<'a, 'b: 'a>(Placed<'a>, Option<(Placed<'b>, Ref<'b, Health>)>);

    let mut world = World::new();
    world.spawn((Position(4), Health(1)));
    let item: OuterItem = world.iter::<Outer>().next().unwrap();
    let read: OuterRead = item;
    let PlacedItem { position, moves } = read.0;
    assert_eq!((position, moves, read.1.unwrap().1.0), (&Position(4), false, 1));
}

#[test]
fn items_can_be_built_copied_printed_and_shortened() {
    fn shorten<'short>(item: PlacedItem<'static>) -> PlacedItem<'short> {
        item
    }
    #[derive(QueryData)]
    struct Pair<'a>(Placed<'a>, Has<Health>);

    let item = shorten(PlacedItem { position: &Position(1), moves: true });
    let copies = [item, item];
    assert_eq!(format!("{:?}", copies[1]), "Placed { position: Position(1), moves: true }");
    let mut world = World::new();
    let e = world.spawn(Position(2));
    let printed = format!("{:?}", world.fetch::<Pair>(e).unwrap());
    assert_eq!(printed, "Pair(Placed { position: Position(2), moves: false }, false)");
}

#[test]
fn a_generic_struct_takes_components_terms_constants_and_associated_types() {
    trait Layer {
        type Marker: Component;
    }
    impl Layer for u8 {
        type Marker = Velocity;
    }
    #[derive(QueryData)]
    struct Any<'a, T: Mutable, D, L: Layer = u8, const N: usize = 3>
    where
        D: QueryData,
        T: 'a,
        Self: Sized,
    {
        written: &'a mut T,
        term: D,
        marker: &'a L::Marker,
        r#in: &'a Nth<N>,
    }
    fn overwrite<T: Mutable>(mut item: AnyItem<'_, T, Entity>, value: T) -> (Entity, i32, usize) {
        *item.written = value;
        (item.term, item.marker.0, item.r#in.0)
    }

    let mut world = World::new();
    let e = world.spawn((Health(1), Velocity(2), Nth::<3>(4)));
    assert_eq!(overwrite::<Health>(world.fetch_mut::<Any<Health, Entity>>(e).unwrap(), Health(5)), (e, 2, 4));
    assert_eq!(world.get::<Health>(e).unwrap(), &Health(5));
}

#[test]
fn a_struct_without_fields_matches_every_entity() {
    #[derive(QueryData)]
    struct Bare;
    #[derive(QueryData)]
    struct Parentheses();

    let mut world = World::new();
    world.spawn(());
    world.spawn(Position(0));
    assert_eq!(world.iter::<(Bare, Parentheses)>().count(), 2);
}

#[test]
fn a_struct_can_have_more_fields_than_a_tuple() {
    macro_rules! check {
        ($($field:ident $n:literal)*) => {
            #[derive(QueryData)]
            struct Wide<'a> { $($field: &'a Nth<$n>),* }

            let mut world = World::new();
            let e = world.spawn(());
            $(world.insert(e, Nth::<$n>($n)).unwrap();)*
            let item = world.fetch::<Wide>(e).unwrap();
            $(assert_eq!(item.$field.0, $n);)*
        };
    }
    check!(a 0 b 1 c 2 d 3 e 4 f 5 g 6 h 7 i 8 j 9 k 10 l 11 m 12 n 13 o 14 p 15 q 16 r 17);
}

#[test]
fn relation_terms_are_fields_like_any_other() {
    #[derive(QueryData)]
    struct Middle {
        parent: FirstTarget<ChildOf>,
        children: Sources<ChildOf>,
    }

    let mut world = World::new();
    let [top, middle, bottom] = [(); 3].map(|()| world.spawn(()));
    world.relate(middle, ChildOf, top).unwrap();
    world.relate(bottom, ChildOf, middle).unwrap();
    let found: Vec<_> = world.iter::<Middle>().map(|item| (item.parent, item.children.collect::<Vec<_>>())).collect();
    assert_eq!(found, [(top, vec![bottom])]);
}

#[test]
#[should_panic(expected = "Position")]
fn fields_that_alias_panic_with_the_name_of_the_type() {
    #[derive(QueryData)]
    struct Aliased<'a>(Moving<'a>, Placed<'a>);

    World::new().iter_mut::<Aliased>().count();
}
