//! Items that are alive together reach different rows, however they were made.

use transecs::{Id, prelude::*};

#[derive(Component)]
#[component(tracked)]
struct Count(usize);

#[derive(Component)]
struct Plain(usize);

#[derive(Component)]
#[component(maybe)]
struct Odd;

/// Two whole words of rows, and part of a third.
const ROWS: usize = 150;

#[test]
fn items_outlive_the_loop_that_lent_their_rows() {
    let mut world = World::new();
    world.spawn_batch((0..ROWS).map(|row| (Count(row), Plain(row))));
    let mut changed = Query::<&Count, Changed<Count>>::new();
    assert_eq!(changed.iter(&world).count(), ROWS);

    let (mut query, mut kept) = (Query::<(&mut Count, &mut Plain), Changed<Count>>::new(), Vec::new());
    query.iter_mut(&mut world).for_each(|(mut count, plain)| {
        // A write raises the block, so that the rest of it is lent.
        if plain.0 % 32 == 0 {
            count.set_changed();
        }
        kept.push((count, plain));
    });
    for (count, plain) in kept.iter_mut().rev() {
        (count.0, plain.0) = (count.0 + 1, plain.0 + 2);
    }

    assert!(changed.iter(&world).map(|count| count.0).eq(1..=ROWS));
    assert!(world.iter::<&Plain>().map(|plain| plain.0).eq(2..ROWS + 2));
    world.check().unwrap();
}

#[test]
fn views_that_interleave_in_a_column_write_on_two_threads() {
    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch((0..ROWS).map(|row| (Count(row), Odd))).collect();
    entities.iter().step_by(2).for_each(|&entity| world.remove::<Odd>(entity).unwrap());

    let mut odd = Query::<&mut Count, (With<Odd>, Changed<Count>)>::new();
    let mut even = Query::<&mut Count, (Without<Odd>, Or<(Changed<Count>, Added<Count>)>)>::new();
    let (odd, mut even) = world.split((&mut odd, &mut even)).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| odd.into_iter().for_each(|mut count| count.0 += 1000));
        even.chunks_mut().flatten().for_each(|count| count.0 += 2000);
    });

    let expected = (0..ROWS).map(|row| row + if row % 2 == 1 { 1000 } else { 2000 });
    assert!(world.iter::<&Count>().map(|count| count.0).eq(expected));
    world.check().unwrap();
}

#[test]
fn a_merged_run_leaves_out_the_tables_of_another_view() {
    #[derive(Component)]
    struct Theirs;

    let mut world = World::new();
    for row in 0..12 {
        let (tag, entity) = (world.spawn(()), world.spawn(Plain(row)));
        world.add_id(entity, tag).unwrap();
        if row % 3 == 2 {
            world.insert(entity, Theirs).unwrap();
        }
    }
    world.compact();

    let (mut ours, mut theirs) =
        (Query::<&mut Plain, Without<Theirs>>::new(), Query::<&mut Plain, With<Theirs>>::new());
    let (mut ours, theirs) = world.split((&mut ours, &mut theirs)).unwrap();
    let theirs: Vec<_> = theirs.into_iter().collect();
    let ours: Vec<_> = ours.chunks_mut().flatten().collect();
    assert!(ours.into_iter().map(|plain| plain.0).eq([0, 1, 3, 4, 6, 7, 9, 10]));
    assert!(theirs.into_iter().map(|plain| plain.0).eq([2, 5, 8, 11]));
}

#[test]
fn a_row_that_several_ids_pick_is_given_once() {
    let mut world = World::new();
    let [likes, fish, milk] = [(); 3].map(|()| world.spawn(()));
    let [to_fish, to_milk] = [fish, milk].map(|target| Id::pair(likes, target));
    for row in 0..4 {
        let cat = world.spawn(Plain(row));
        [to_fish, to_milk, to_fish].into_iter().for_each(|id| world.add_id(cat, id).unwrap());
    }
    let mut query = Query::<&mut Plain>::new().with_id(to_fish).with_id(to_milk).with_id(to_fish);
    let items: Vec<_> = query.iter_mut(&mut world).collect();
    assert!(items.into_iter().map(|plain| plain.0).eq(0..4));
}

#[test]
fn a_view_never_reaches_a_resource() {
    let mut world = World::new();
    world.insert_resource(Plain(7));
    let (holder, parent) = (world.component::<Plain>(), world.spawn(()));
    world.relate(holder, ChildOf, parent).unwrap();
    let pair = Id::pair(world.relation::<ChildOf>(), parent);

    for mut query in [Query::<&mut Plain>::new(), Query::new().with_id(pair)] {
        let mut resource = transecs::Param::<ResMut<Plain>>::new();
        let (mut view, resource) = world.split((&mut query, &mut resource)).unwrap();
        assert!(view.get_mut(holder).is_err() && view.is_empty());
        assert_eq!(resource.0, 7);
    }
}
