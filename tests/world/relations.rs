//! Links between entities: their data, their order, and the query terms that read them.

use crate::ordinary::*;

#[test]
fn links_hold_data_and_keep_their_order_at_both_ends() {
    let mut world = World::new();
    let [a, b, c, d] = empties(&mut world);
    for (n, (source, target)) in (0..).zip([(b, d), (a, d), (a, b), (c, d), (a, a)]) {
        world.relate(source, Likes(n), target).unwrap();
    }
    world.relate(a, Likes(10), d).unwrap();
    world.link_mut::<Likes>(a, b).unwrap().0 += 20;
    assert_eq!((list(world.targets::<Likes>(a)), list(world.sources::<Likes>(d))), (vec![d, b, a], vec![b, a, c]));
    assert_eq!([d, b, a].map(|target| world.link::<Likes>(a, target).unwrap().0), [10, 22, 4]);
    assert_eq!((world.target::<Likes>(a), world.target::<Likes>(d)), (Some(d), None));
    assert_fails(world.link::<Likes>(d, a), ErrorKind::MissingLink, &[&d, &a, &"Likes"]);
    assert_fails(world.link_mut::<Aims>(a, d), ErrorKind::MissingLink, &[&a, &d, &"Aims"]);
    world.check().unwrap();
}

#[test]
fn order_and_data_survive_unlinking_at_any_number_of_links() {
    for size in [1, 2, 7, 8, 9, 10, 17, scaled(200)] {
        let mut world = World::new();
        let [hub] = empties(&mut world);
        let mut spokes = Vec::new();
        for (round, stride) in (0..).zip([2, 3, 1, 5]) {
            for n in round * size..(round + 1) * size {
                let spoke = world.spawn(());
                world.relate(hub, Likes(n), spoke).unwrap();
                world.relate(spoke, Likes(n + 1), hub).unwrap();
                spokes.push((spoke, n));
            }
            for (spoke, n) in spokes.extract_if(.., |(_, n)| *n % stride == 0) {
                world.unrelate::<Likes>(hub, spoke).unwrap();
                if n % 4 == 0 { world.despawn(spoke) } else { world.unrelate::<Likes>(spoke, hub) }.unwrap();
                assert!(world.link::<Likes>(hub, spoke).is_err());
            }
            let order = list(spokes.iter().map(|&(spoke, _)| spoke));
            assert_eq!(list(world.targets::<Likes>(hub)), order);
            assert_eq!(list(world.sources::<Likes>(hub)), order);
            assert_eq!(world.target::<Likes>(hub), order.first().copied());
            for &(spoke, n) in &spokes {
                assert_eq!(world.link::<Likes>(hub, spoke).unwrap(), &Likes(n));
                assert_eq!(world.link::<Likes>(spoke, hub).unwrap(), &Likes(n + 1));
            }
            world.check().unwrap();
            if round == 1 {
                world.compact();
            }
        }
    }
}

#[test]
fn a_link_made_again_goes_last() {
    let mut world = World::new();
    let [source, a, b] = empties(&mut world);
    world.relate(source, Likes(0), a).unwrap();
    world.relate(source, Likes(0), b).unwrap();
    for _ in 0..2 {
        world.unrelate::<Likes>(source, a).unwrap();
    }
    world.relate(source, Likes(0), a).unwrap();
    assert_eq!(list(world.targets::<Likes>(source)), [b, a]);
}

#[test]
fn an_exclusive_relation_keeps_only_the_newest_target() {
    let mut world = World::new();
    let [source, other, old, new] = empties(&mut world);
    world.relate(source, Aims(1), old).unwrap();
    world.relate(source, Aims(2), new).unwrap();
    world.relate(other, Aims(3), new).unwrap();
    world.relate(source, Aims(4), new).unwrap();
    world.unrelate::<Aims>(source, old).unwrap();
    assert_eq!((list(world.targets::<Aims>(source)), world.sources::<Aims>(old).count()), (vec![new], 0));
    assert_eq!(list(world.sources::<Aims>(new)), [source, other]);
    assert_eq!(world.link::<Aims>(source, new).unwrap(), &Aims(4));
    assert!(world.link::<Aims>(source, old).is_err());
    world.check().unwrap();
}

#[test]
fn despawning_either_end_removes_only_the_link() {
    let mut world = World::new();
    let [a, b, c] = empties(&mut world);
    world.relate(a, Likes(0), b).unwrap();
    world.relate(b, Likes(0), c).unwrap();
    world.despawn(b).unwrap();
    let heir = world.spawn(());
    for entity in [a, b, c, heir] {
        assert_eq!(world.targets::<Likes>(entity).count() + world.sources::<Likes>(entity).count(), 0);
    }
    assert_eq!(matching::<Or<(With<Targets<Likes>>, With<Sources<Likes>>)>>(&world), []);
    assert_eq!((world.len(), world.stats().links()), (3, 0));
    world.check().unwrap();
}

#[test]
fn a_links_value_is_dropped_once_however_the_link_ends() {
    #[derive(Relation)]
    struct Many(#[allow(dead_code)] Token);
    #[derive(Relation)]
    #[relation(exclusive, acyclic)]
    struct One(#[allow(dead_code)] Token);

    fn exercise<R: Relation>(value: fn(Token) -> R) {
        let endings: [fn(&mut World, Entity, Entity, R); 8] = [
            |world, source, target, new| world.relate(source, new, target).unwrap(),
            |world, source, target, _| world.unrelate::<R>(source, target).unwrap(),
            |world, source, _, _| world.despawn(source).unwrap(),
            |world, _, target, _| world.despawn(target).unwrap(),
            |world, source, _, _| world.clear_entity(source).unwrap(),
            |world, _, _, _| world.clear(),
            |world, _, _, _| drop(std::mem::take(world)),
            |world, source, target, new| {
                let other = world.spawn(());
                world.relate(source, new, other).unwrap();
                world.unrelate::<R>(source, target).unwrap();
            },
        ];
        for ending in endings {
            for panics in [false, true] {
                let (mut world, mut drops) = (World::new(), Drops::default());
                let [source, target] = empties(&mut world);
                world.relate(source, value(if panics { drops.bomb() } else { drops.token() }), target).unwrap();
                assert_eq!(survives(|| ending(&mut world, source, target, value(drops.token()))), !panics);
                assert_eq!(drops.counts()[0], 1);
                world.check().unwrap();
                drop(world);
                drops.assert_each_once();
            }
        }
    }
    exercise(Many);
    exercise(One);
}

#[test]
fn a_loop_is_refused_through_any_of_several_targets() {
    let mut world = World::new();
    let [top, left, right, bottom, aside] = empties(&mut world);
    for (source, target) in [(bottom, aside), (bottom, left), (bottom, right), (left, top), (right, top)] {
        world.relate(source, Needs, target).unwrap();
    }
    assert_fails(world.relate(top, Needs, bottom), ErrorKind::Cycle, &[&top, &"Needs"]);
    assert_fails(world.relate(right, Needs, bottom), ErrorKind::Cycle, &[&right]);
    world.relate(left, Needs, right).unwrap();
    world.relate(top, Needs, aside).unwrap();
    world.check().unwrap();
}

#[test]
fn the_check_for_a_loop_visits_each_entity_once() {
    // 2^60 paths lead through these diamonds.
    let mut world = World::new();
    let layers = list((0..scaled(60)).map(|_| empties::<2>(&mut world)));
    for pair in layers.windows(2) {
        for (source, target) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            world.relate(pair[0][source], Needs, pair[1][target]).unwrap();
        }
    }
    let [source, its_source] = empties(&mut world);
    world.relate(its_source, Needs, source).unwrap();
    world.relate(source, Needs, layers[0][0]).unwrap();
    assert_fails(world.relate(layers.last().unwrap()[1], Needs, its_source), ErrorKind::Cycle, &[]);
}

#[test]
fn link_terms_match_entities_with_at_least_one_link() {
    let mut world = World::new();
    let [a, b, c, lapsed] = empties(&mut world);
    for (source, n, target) in [(a, 1, c), (a, 2, b), (b, 3, c), (lapsed, 4, lapsed)] {
        world.relate(source, Likes(n), target).unwrap();
    }
    world.unrelate::<Likes>(lapsed, lapsed).unwrap();
    for targets in Query::<TargetsMut<Likes>>::new().iter_mut(&mut world) {
        targets.for_each(|(_, likes)| likes.0 *= 10);
    }

    assert_eq!(sorted(world.iter::<(Entity, FirstTarget<Likes>)>()), [(a, c), (b, c)]);
    let targets = world.iter::<(Entity, Targets<Likes>)>();
    let targets = targets.map(|(source, targets)| (source, list(targets.map(|(target, likes)| (target, likes.0)))));
    assert_eq!(sorted(targets), [(a, vec![(c, 10), (b, 20)]), (b, vec![(c, 30)])]);
    let sources = world.iter::<(Entity, Sources<Likes>)>().map(|(target, sources)| (target, list(sources)));
    assert_eq!(sorted(sources), [(b, vec![a]), (c, vec![a, b])]);
    assert_eq!(matching::<With<Targets<Likes>>>(&world), [a, b]);
    assert_eq!(matching::<Without<Targets<Likes>>>(&world), [c, lapsed]);
    assert_eq!(matching::<(With<Sources<Likes>>, Without<Sources<Aims>>)>(&world), [b, c]);
    assert_eq!(world.fetch::<Option<FirstTarget<Likes>>>(lapsed).unwrap(), None);
    assert!(world.fetch::<FirstTarget<Likes>>(c).unwrap_err().to_string().contains("Likes"));
}

#[test]
fn link_terms_read_an_exclusive_relation_too() {
    let mut world = World::new();
    let [source, target] = empties(&mut world);
    world.relate(source, Aims(1), target).unwrap();
    world.insert(source, A(0)).unwrap();
    world.fetch_mut::<TargetsMut<Aims>>(source).unwrap().for_each(|(_, aims)| aims.0 += 1);
    assert_eq!(list(world.fetch::<Targets<Aims>>(source).unwrap()), [(target, &Aims(2))]);
    assert_eq!(list(world.iter::<FirstTarget<Aims>>()), [target]);
    assert_eq!(list(world.fetch::<Sources<Aims>>(target).unwrap()), [source]);
}

#[test]
fn a_query_for_a_pair_follows_the_links() {
    let mut world = World::new();
    let [target, other] = empties(&mut world);
    let [a, b, off] = [world.spawn(A(1)), world.spawn((A(2), B(0))), world.spawn((A(3), Disabled))];
    let pair = Id::pair(world.relation::<Aims>(), target);
    let mut query = Query::<&A>::new().with_id(pair);
    assert_eq!(query.iter(&world).count(), 0);
    [a, b, off, other].into_iter().for_each(|source| world.relate(source, Aims(0), target).unwrap());
    assert_eq!(sorted(query.iter(&world).map(|a| a.0)), [1, 2]);
    assert_eq!(sorted(world.each(pair)), [other, a, b, off]);
    world.relate(a, Aims(0), other).unwrap();
    assert_fails(query.get(&world, a), ErrorKind::Filtered, &[&a]);
    assert_eq!(list(query.iter(&world)), [&A(2)]);
}

#[test]
fn one_type_can_be_both_a_component_and_a_relation() {
    #[derive(Component, Relation, Debug, PartialEq)]
    struct Both(u32);
    let mut world = World::new();
    let [a, b] = [1, 2].map(|n| world.spawn(Both(n)));
    world.relate(a, Both(3), b).unwrap();
    assert_eq!((world.get::<Both>(a).unwrap(), world.link::<Both>(a, b).unwrap()), (&Both(1), &Both(3)));
    world.remove::<Both>(a).unwrap();
    assert_eq!(world.target::<Both>(a), Some(b));
    world.check().unwrap();
}

#[test]
fn unrelate_all_breaks_one_relations_links_out_and_no_others() {
    let mut world = World::new();
    let [a, b, c] = empties(&mut world);
    for (source, target) in [(a, b), (a, c), (b, a)] {
        world.relate(source, Likes(0), target).unwrap();
    }
    world.relate(a, ChildOf, b).unwrap();
    world.unrelate_all::<Likes>(a).unwrap();
    assert_eq!((list(world.targets::<Likes>(a)), list(world.sources::<Likes>(a))), (vec![], vec![b]));
    assert_eq!(world.parent(a), Some(b));
    world.unrelate_all::<Likes>(a).unwrap();
    world.despawn(c).unwrap();
    assert_fails(world.unrelate_all::<Likes>(c), ErrorKind::DeadEntity, &[&c]);
    world.check().unwrap();
}
