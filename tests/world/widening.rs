//! Cached queries stay right while the tables that they know gain and shed maybe columns.

use crate::maybe::*;

/// A cached query, with the test that says by lookups whether an entity matches it.
struct Probe<F: QueryFilter> {
    query: Query<Values, F>,
    matches: Box<dyn Fn(&World, Entity) -> bool>,
    /// The pair that it requires, whose links then decide the order.
    pair: Option<Id>,
}

/// Every probe reads these, so that a stale column shows as a wrong value.
type Values = (Entity, Option<&'static A>, Option<&'static B>);

trait Compare {
    fn run(&mut self, world: &World);
    fn get(&mut self, world: &World, entity: Entity);
}

fn values(world: &World, entity: Entity) -> (Entity, Option<&A>, Option<&B>) {
    (entity, world.get(entity).ok(), world.get(entity).ok())
}

impl<F: QueryFilter> Compare for Probe<F> {
    fn run(&mut self, world: &World) {
        let order = self.pair.map_or_else(|| list(world.iter::<Entity>()), |pair| list(world.each(pair)));
        let expected = order.into_iter().filter(|&e| (self.matches)(world, e)).map(|e| values(world, e));
        assert_eq!(list(self.query.iter(world)), list(expected), "{}", std::any::type_name::<F>());
    }

    fn get(&mut self, world: &World, entity: Entity) {
        assert_eq!(self.query.get(world, entity).ok(), (self.matches)(world, entity).then(|| values(world, entity)));
    }
}

fn probe<F: QueryFilter + 'static>(
    query: Query<Values, F>,
    pair: Option<Id>,
    matches: impl Fn(&World, Entity) -> bool + 'static,
) -> Box<dyn Compare> {
    Box::new(Probe { query, matches: Box::new(matches), pair })
}

fn probes(world: &mut World, relation: Entity, hub: Entity) -> Vec<Box<dyn Compare>> {
    let mut probes = vec![
        probe::<()>(Query::new(), None, |_, _| true),
        probe::<With<A>>(Query::new(), None, World::has::<A>),
        probe::<(With<B>, Without<A>)>(Query::new(), None, |world, e| world.has::<B>(e) && !world.has::<A>(e)),
        probe::<Or<(With<A>, With<C>)>>(Query::new(), None, |world, e| world.has::<A>(e) || world.has::<C>(e)),
        probe::<With<Targets<Likes>>>(Query::new(), None, |world, e| world.target::<Likes>(e).is_some()),
    ];
    let likes = world.relation::<Likes>();
    let pairs = [likes, relation].map(|relation| Id::pair(relation, hub));
    let others = [Id::any_target(likes), Id::any_target(relation), world.component::<C>().into()];
    for id in pairs.into_iter().chain(others) {
        let pair = pairs.contains(&id).then_some(id);
        probes.push(probe::<()>(Query::new().with_id(id), pair, move |world, e| world.has_id(e, id)));
        probes.push(probe::<()>(Query::new().without_id(id), None, move |world, e| !world.has_id(e, id)));
        probes.push(probe::<With<A>>(Query::new().with_id(id), pair, move |world, e| {
            world.has_id(e, id) && world.has::<A>(e)
        }));
    }
    probes
}

/// Makes a table grow to hold so many more rows, and so shed its vacant columns. Unlike `compact`, that does not reset caches.
fn grow<const N: usize>(world: &mut World, rows: usize) {
    let filler = list(world.spawn_batch((0..rows).map(|_| Table::<N>)));
    filler.into_iter().rev().for_each(|e| world.despawn(e).unwrap());
}

/// Gives an entity a table by its number.
#[derive(Component)]
struct Table<const N: usize>;

#[test]
fn cached_queries_follow_columns_that_are_added_shed_and_renamed() {
    for seed in 0..u64::from(scaled(25)) {
        let (mut world, mut random) = (World::new(), Random(seed));
        let [relation, hub] = empties(&mut world);
        let mut all = Vec::new();
        for _ in 0..2 {
            all.extend([
                world.spawn(Table::<0>),
                world.spawn(Table::<1>),
                world.spawn(Table::<2>),
                world.spawn(Table::<3>),
            ]);
        }
        let (mut probes, mut rows) = (probes(&mut world, relation, hub), [4; 4]);
        for number in 0..scaled(150) {
            let (nth, pair) = (random.below(all.len()), Id::pair(relation, hub));
            let e = all[nth];
            match random.below(12) {
                0 | 1 => world.insert(e, A(number)).unwrap(),
                2 => world.insert(e, (B(number), C(number))).unwrap(),
                3 => world.relate(e, Likes(number), hub).unwrap(),
                4 => world.add_id(e, pair).unwrap(),
                5 | 6 => world.remove::<A>(e).unwrap(),
                7 => world.remove::<(B, C)>(e).unwrap(),
                8 => world.unrelate::<Likes>(e, hub).and(world.remove_id(e, pair)).unwrap(),
                _ if rows[nth % 4] <= 256 => {
                    [grow::<0>, grow::<1>, grow::<2>, grow::<3>][nth % 4](&mut world, rows[nth % 4]);
                    rows[nth % 4] *= 2;
                }
                _ => {}
            }
            // Each query misses some changes, and meets others first in a `get`.
            for probe in &mut probes {
                match random.below(8) {
                    0 => probe.run(&world),
                    1 | 2 => probe.get(&world, random.one_of(&all)),
                    _ => {}
                }
            }
        }
        world.check().unwrap();
    }
}

#[test]
fn a_query_reads_the_column_that_has_taken_the_id_of_a_shed_one() {
    let mut world = World::new();
    let [first, second] = [world.spawn((Table::<0>, A(1))), world.spawn((Table::<1>, A(2)))];
    let [mut by_run, mut by_get] = [(); 2].map(|()| Query::<&A>::new());
    assert!(by_run.iter(&world).eq(&[A(1), A(2)]) && by_get.get(&world, second).unwrap() == &A(2));

    world.remove::<A>(first).unwrap();
    grow::<0>(&mut world, 100);
    let third = world.spawn((Table::<2>, A(3)));
    assert!(by_run.iter(&world).eq(&[A(2), A(3)]));
    assert_eq!([first, second, third].map(|e| by_get.get(&world, e).ok()), [None, Some(&A(2)), Some(&A(3))]);

    world.insert(first, A(4)).unwrap();
    assert!(by_run.iter(&world).eq(&[A(4), A(2), A(3)]));
    assert_eq!(by_get.get(&world, first).unwrap(), &A(4));
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_query_that_has_missed_more_columns_than_the_log_keeps_is_right() {
    // Each link adds two columns, so these lie on both sides of the log's length, and far past it.
    for links in (120..135).chain([400]) {
        let mut world = World::new();
        let [relation, hub] = empties(&mut world);
        let all = [world.spawn(Table::<0>), world.spawn(Table::<1>), world.spawn(Table::<2>)];
        let [mut by_run, mut by_get] = [(); 2].map(|()| probes(&mut world, relation, hub));
        by_run.iter_mut().chain(&mut by_get).for_each(|probe| probe.run(&world));

        world.insert(all[0], (A(1), C(1))).unwrap();
        world.add_id(all[0], Id::pair(relation, hub)).unwrap();
        for other in list(world.spawn_batch(vec![(); links])) {
            world.add_id(all[1], Id::pair(other, all[1])).unwrap();
        }
        world.insert(all[2], B(2)).unwrap();
        world.relate(all[2], Likes(2), hub).unwrap();
        by_run.iter_mut().for_each(|probe| probe.run(&world));
        by_get.iter_mut().for_each(|probe| all.iter().for_each(|&e| probe.get(&world, e)));
    }
}
