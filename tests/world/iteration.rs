//! Every way to walk a query agrees on every row, wherever in a presence word the row lies.

use super::*;

/// Which rows have a component.
const PATTERNS: [fn(u32) -> bool; 7] = [
    |_| true,
    |_| false,
    |n| n % 2 == 0,
    |n| n % 64 == 63,
    |n| n % 64 != 0,
    |n| (60..131).contains(&n),
    |n| n.wrapping_mul(0x9e37_79b9) >> 30 != 0,
];

/// An entity with `Plain(number)`, and with `A(number)` and `B(number)` if it says so.
#[derive(Clone, Copy)]
struct Row {
    entity: Entity,
    number: u32,
    a: bool,
    b: bool,
}

/// Calls `test` on worlds of every size and pattern. Where `A` and `B` are maybe components, all rows share a table.
fn for_each_world(test: impl Fn(&mut World, &[Row])) {
    for &size in SIZES {
        for (has_a, has_b) in PATTERNS.iter().zip(PATTERNS.iter().cycle().skip(4)) {
            let mut world = World::new();
            let rows = list((0..size).map(|number| {
                let entity = world.spawn((Plain(number), A(number), B(number)));
                Row { entity, number, a: has_a(number), b: has_b(number) }
            }));
            rows.iter().filter(|row| !row.a).for_each(|row| world.remove::<A>(row.entity).unwrap());
            rows.iter().filter(|row| !row.b).for_each(|row| world.remove::<B>(row.entity).unwrap());
            test(&mut world, &rows);
            world.check().unwrap();
        }
    }
}

type Data = (Entity, &'static Plain, Option<&'static A>, Has<B>);
type Seen = (Entity, u32, Option<u32>, bool);

fn seen((entity, plain, a, b): (Entity, &Plain, Option<&A>, bool)) -> Seen {
    (entity, plain.0, a.map(|a| a.0), b)
}

/// Asserts that every path through `query` yields just the rows that `wanted` accepts, and in one order.
fn assert_paths<F: QueryFilter>(world: &World, rows: &[Row], mut query: Query<Data, F>, wanted: fn(&Row) -> bool) {
    let of = |row: &Row| (row.entity, row.number, row.a.then_some(row.number), row.b);
    let view = query.view(world);
    let mut order = Vec::new();
    for item in &view {
        order.push(seen(item));
    }
    assert_eq!(sorted(order.clone()), sorted(rows.iter().filter(|row| wanted(row)).map(of)));
    assert_eq!((view.count(), view.iter().count(), view.is_empty()), (order.len(), order.len(), order.is_empty()));

    for stepped in [0, 1, 63, 64, 65, 1000] {
        let mut items = view.iter();
        let mut all = list(std::iter::from_fn(|| items.next()).take(stepped).map(seen));
        let ((least, most), left) = (items.size_hint(), order.len() - all.len());
        assert!(least <= left && most.is_none_or(|most| left <= most));
        items.for_each(|item| all.push(seen(item)));
        assert_eq!(all, order, "{stepped} steps, then a fold");
    }

    let mut chunked = Vec::new();
    for (entities, plains, a, b) in view.chunks() {
        assert!(!entities.is_empty() && plains.len() == entities.len() && a.is_none_or(|a| a.len() == entities.len()));
        chunked.extend((0..entities.len()).map(|at| seen((entities[at], &plains[at], a.map(|a| &a[at]), b))));
    }
    assert_eq!(chunked, order);

    for row in rows {
        assert_eq!(view.get(row.entity).ok().map(seen), wanted(row).then(|| of(row)));
        assert_eq!(view.contains(row.entity), wanted(row));
    }
    assert_eq!(view.single().ok().map(seen), (order.len() == 1).then(|| order[0]));
    assert_eq!(list(query.iter(world).map(seen)), order);
    assert!(rows.iter().all(|row| query.get(world, row.entity).is_ok() == wanted(row)));
}

#[test]
fn option_and_has_are_right_on_every_path() {
    for_each_world(|world, rows| {
        assert_paths::<()>(world, rows, Query::new(), |_| true);
        assert_eq!(list(world.iter::<Data>().map(seen)), list(Query::<Data>::new().iter(world).map(seen)));
    });
}

#[test]
fn with_and_without_are_right_on_every_path() {
    for_each_world(|world, rows| {
        assert_paths::<With<A>>(world, rows, Query::new(), |row| row.a);
        assert_paths::<Without<A>>(world, rows, Query::new(), |row| !row.a);
        assert_paths::<(With<B>, Without<A>)>(world, rows, Query::new(), |row| row.b && !row.a);
        assert_paths::<(With<A>, Without<A>)>(world, rows, Query::new(), |_| false);
    });
}

#[test]
fn or_is_right_on_every_path() {
    for_each_world(|world, rows| {
        assert_paths::<Or<(With<A>, With<B>)>>(world, rows, Query::new(), |row| row.a || row.b);
        assert_paths::<Or<(Without<A>, With<C>)>>(world, rows, Query::new(), |row| !row.a);
        type Same = Or<((With<A>, With<B>), Or<((Without<A>, Without<B>),)>)>;
        assert_paths::<Same>(world, rows, Query::new(), |row| row.a == row.b);
    });
}

#[test]
fn ids_are_right_on_every_path() {
    for_each_world(|world, rows| {
        let (a, b) = (world.component::<A>(), world.component::<B>());
        assert_paths::<()>(world, rows, Query::new().without_id(a), |row| !row.a);
        assert_paths::<()>(world, rows, Query::new().with_id(a).without_id(b), |row| row.a && !row.b);
        assert_eq!(sorted(world.each(a)), sorted(rows.iter().filter(|row| row.a).map(|row| row.entity)));
    });
}

#[test]
fn pairs_are_right_on_every_path() {
    for_each_world(|world, rows| {
        let [relation, even, third] = empties(world);
        let [even, third] = [even, third].map(|target| Id::pair(relation, target));
        rows.iter().rev().filter(|row| row.number % 2 == 0).for_each(|row| world.add_id(row.entity, even).unwrap());
        rows.iter().filter(|row| row.number % 3 == 0).for_each(|row| world.add_id(row.entity, third).unwrap());
        assert_paths::<With<A>>(world, rows, Query::new().with_id(even), |row| row.a && row.number % 2 == 0);
        assert_paths::<()>(world, rows, Query::new().with_id(even).with_id(third), |row| row.number % 6 == 0);
        assert_paths::<()>(world, rows, Query::new().without_id(third), |row| row.number % 3 != 0);
        let only_third = Query::new().with_id(Id::any_target(relation)).without_id(even);
        assert_paths::<()>(world, rows, only_third, |row| row.number % 6 == 3);
    });
}

#[test]
fn an_optional_tuple_needs_all_its_parts() {
    for_each_world(|world, rows| {
        let found = world.iter::<(&Plain, Option<(&A, Option<&B>)>, Option<(&A, &B)>)>();
        let found = found.map(|(plain, nested, both)| (plain.0, nested.map(|(_, b)| b.is_some()), both.is_some()));
        assert_eq!(sorted(found), list(rows.iter().map(|row| (row.number, row.a.then_some(row.b), row.a && row.b))));
    });
}

#[test]
fn every_writing_path_visits_each_matching_row_once() {
    for_each_world(|world, rows| {
        fn step((a, b): (&mut A, Option<&mut B>)) {
            a.0 += 1;
            b.into_iter().for_each(|b| b.0 += 1);
        }
        let mut query = Query::<(&mut A, Option<&mut B>)>::new();
        for item in query.iter_mut(world) {
            step(item);
        }
        query.iter_mut(world).for_each(step);
        world.iter_mut::<(&mut A, Option<&mut B>)>().for_each(step);
        // All the items at once, so that two for one row would show under Miri.
        list(query.iter_mut(world)).into_iter().for_each(step);
        rows.iter().for_each(|row| query.get_mut(world, row.entity).into_iter().for_each(step));

        let mut view = query.view_mut(world);
        let mut items = view.iter_mut();
        items.next().into_iter().for_each(step);
        items.for_each(step);
        rows.iter().for_each(|row| view.get_mut(row.entity).into_iter().for_each(step));
        for (a, b) in view.chunks_mut() {
            a.iter_mut().for_each(|a| a.0 += 1);
            b.into_iter().flatten().for_each(|b| b.0 += 1);
        }
        (&mut view).into_iter().for_each(step);
        view.into_iter().for_each(step);

        for row in rows {
            let (a, b) = world.fetch::<(Option<&A>, Option<&B>)>(row.entity).unwrap();
            let expected = row.number + if row.a { 10 } else { 0 };
            assert_eq!((a.copied(), b.copied()), (row.a.then_some(A(expected)), row.b.then_some(B(expected))));
        }
    });
}

#[test]
fn rows_keep_their_values_as_neighbours_leave() {
    for_each_world(|world, rows| {
        let mut rows = rows.to_vec();
        for stride in [5, 3, 2] {
            rows.iter().step_by(stride + 2).for_each(|row| world.insert(row.entity, Sometimes(0)).unwrap());
            rows.extract_if(.., |row| row.number as usize % stride == 1).for_each(|row| {
                world.despawn(row.entity).unwrap();
            });
            if stride == 3 {
                world.compact();
                for row in rows.iter_mut().step_by(2) {
                    world.remove::<Plain>(row.entity).unwrap();
                    world.insert(row.entity, (Plain(row.number), A(row.number))).unwrap();
                    row.a = true;
                }
            }
            assert_paths::<()>(world, &rows, Query::new(), |_| true);
        }
    });
}

#[test]
fn each_unordered_pair_is_visited_once() {
    for size in [0, 1, 2, 3, scaled(140)] {
        let mut world = World::new();
        let entities = list((0..size).map(|n| world.spawn((A(n), B(0), Marker))));
        entities.iter().skip(2).step_by(3).for_each(|&entity| world.remove::<Marker>(entity).unwrap());
        entities.iter().step_by(4).for_each(|&entity| world.insert(entity, Plain(0)).unwrap());
        let numbers = list((0..size).filter(|n| n % 3 != 2));

        let mut pairs = Vec::new();
        let mut query = Query::<(&A, &mut B), With<Marker>>::new();
        query.view_mut(&mut world).for_each_pair_mut(|(a, met_by_a), (b, met_by_b)| {
            pairs.push((a.0.min(b.0), a.0.max(b.0)));
            met_by_a.0 += 1;
            met_by_b.0 += 1;
        });
        let expected = numbers.iter().flat_map(|&a| numbers.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
        assert_eq!(sorted(pairs), list(expected));
        assert!(query.iter(&world).all(|(_, met)| met.0 as usize == numbers.len() - 1));
    }
}
