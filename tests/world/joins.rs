//! `Via`, `Up` and `for_each_link_mut`.

use super::*;

#[test]
fn via_yields_the_first_target_and_only_if_that_matches() {
    let mut world = World::new();
    let (bare, held, marked) = (world.spawn(()), world.spawn(B(1)), world.spawn((B(2), Marker)));
    let [lonely, first, second, third] = [0, 1, 2, 3].map(|n| world.spawn(A(n)));
    for (source, target) in [(first, held), (first, marked), (second, bare), (second, held), (third, marked)] {
        world.relate(source, Likes(0), target).unwrap();
    }

    let mut query = Query::<(&A, Via<Likes, (Entity, &B)>)>::new();
    assert_eq!(list(query.iter(&world)), [(&A(1), (held, &B(1))), (&A(3), (marked, &B(2)))]);
    assert_eq!(list(world.iter::<Via<Likes, &B, Without<Marker>>>()), [&B(1)]);
    assert_eq!(
        list(world.iter::<(&A, Option<Via<Likes, &B>>)>().map(|it| it.1)),
        [None, Some(&B(1)), None, Some(&B(2))]
    );
    assert_eq!(world.fetch::<Via<Likes, &B>>(third).unwrap(), &B(2));
    assert_fails(query.get(&world, lonely), ErrorKind::MissingComponent, &[&lonely, &"Likes"]);
    assert_fails(
        query.get(&world, second),
        ErrorKind::Filtered,
        &[&second, &"transecs::Via<", &"first target does not"],
    );
    assert_fails(world.fetch::<Via<Likes, &B>>(second), ErrorKind::Filtered, &[&second, &"transecs::Via<"]);

    world.despawn(bare).unwrap();
    world.remove::<B>(marked).unwrap();
    assert_eq!(list(query.iter(&world).map(|it| it.0)), [&A(1), &A(2)]);
}

#[test]
fn joins_nest_and_can_be_fields_of_a_derived_struct() {
    #[derive(QueryData)]
    struct Owner<'a> {
        entity: Entity,
        faction: Up<ChildOf, &'a C>,
    }
    #[derive(QueryData)]
    struct Item<'a> {
        weight: &'a mut A,
        owner: Via<Aims, Owner<'a>>,
    }
    let mut world = World::new();
    let faction = world.spawn(C(7));
    let squad = world.spawn_child(faction, ()).unwrap();
    let (unit, stray) = (world.spawn_child(squad, ()).unwrap(), world.spawn(()));
    let items = [unit, stray].map(|owner| world.spawn_linked(A(0), Aims(0), owner).unwrap());

    for item in world.iter_mut::<Item>() {
        assert_eq!(item.owner.entity, unit);
        item.weight.0 = item.owner.faction.0;
    }
    assert_eq!(items.map(|item| world.get::<A>(item).unwrap().0), [7, 0]);
}

#[test]
fn what_a_join_names_says_nothing_of_the_own_row() {
    let mut world = World::new();
    let parent = world.spawn((B(1), Disabled));
    let shown = world.spawn_child(parent, ()).unwrap();
    let hidden = world.spawn_child(parent, (B(2), Disabled)).unwrap();

    assert_eq!(list(world.iter::<(Entity, Via<ChildOf, &B, With<Disabled>>)>()), [(shown, &B(1))]);
    assert_eq!(list(Query::<(Entity, Up<ChildOf, Has<Disabled>>), Without<B>>::new().iter(&world)), [(shown, true)]);
    assert_eq!(world.iter::<Via<ChildOf, (), Without<Disabled>>>().count(), 0);
    assert_eq!(world.fetch::<Via<ChildOf, &B>>(hidden).unwrap(), &B(1));
}

#[test]
fn the_other_end_is_never_a_types_entity_but_a_climb_goes_past_one() {
    let mut world = World::new();
    world.insert_resource(B(9));
    let (top, resource) = (world.spawn(B(1)), world.component::<B>());
    let child = world.spawn_child(resource, ()).unwrap();
    assert_eq!((world.iter::<Via<ChildOf, Entity>>().count(), world.iter::<Up<ChildOf, &B>>().count()), (0, 0));

    world.relate(resource, ChildOf, top).unwrap();
    assert_eq!(list(world.iter::<(Entity, Up<ChildOf, &B>)>()), [(child, &B(1))]);
    let write_beside_a_join =
        |mut resource: ResMut<B>, view: View<Up<ChildOf, &B>>| resource.0 += view.single().unwrap().0;
    world.run(write_beside_a_join).unwrap();
    assert_eq!(world.resource::<B>().unwrap(), &B(10));
}

#[test]
fn a_link_to_itself_reads_the_own_row() {
    let mut world = World::new();
    let narcissus = world.spawn((A(0), B(5)));
    world.relate(narcissus, Likes(0), narcissus).unwrap();
    world.iter_mut::<(&mut A, Via<Likes, &B, With<A>>)>().for_each(|(a, b)| a.0 = b.0);
    assert_eq!(world.get::<A>(narcissus).unwrap(), &A(5));
}

#[test]
fn tick_filters_of_a_join_refer_to_the_querys_own_runs() {
    for &size in SIZES {
        let mut world = World::new();
        let parents = list(world.spawn_batch((0..size).map(Health)));
        let children = list(parents.iter().map(|&parent| world.spawn_child(parent, A(0)).unwrap()));
        let mut required = Query::<(Entity, Via<ChildOf, Ref<Health>, Changed<Health>>)>::new();
        let mut optional = Query::<Option<Up<ChildOf, &Health, Changed<Health>>>, With<A>>::new();
        assert!(required.iter(&world).all(|(_, health)| health.is_added()));
        assert_eq!(optional.iter(&world).flatten().count(), size as usize);
        assert_eq!((required.iter(&world).count(), optional.iter(&world).flatten().count()), (0, 0));

        parents.iter().step_by(3).for_each(|&parent| world.get_mut::<Health>(parent).unwrap().0 += 1000);
        let expected = list(children.iter().copied().step_by(3));
        assert_eq!(list(children.iter().copied().filter(|&child| required.get(&world, child).is_ok())), expected);
        assert_eq!(list(required.iter(&world).filter(|it| !it.1.is_added()).map(|it| it.0)), expected);
        let seen = list(optional.iter(&world).map(|health| health.map(|health| health.0)));
        assert_eq!(seen, list((0..size).map(|n| (n % 3 == 0).then_some(n + 1000))));
    }
}

#[test]
fn up_finds_the_nearest_in_a_deep_chain_and_forgets_it_between_views() {
    for top_down in [true, false] {
        let (mut world, depth) = (World::new(), scaled(20_000) as usize);
        let mut chain = list(world.spawn_batch((0..depth).map(|_| A(0))));
        if !top_down {
            chain.reverse();
        }
        chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
        let mut query = Query::<(Entity, Up<ChildOf, Entity, With<Marker>>)>::new();
        assert_eq!(query.iter(&world).count(), 0);

        world.insert(chain[0], Marker).unwrap();
        assert_eq!(query.iter(&world).filter(|it| it.1 == chain[0]).count(), depth - 1);
        world.insert(chain[10], Marker).unwrap();
        assert_eq!(query.get(&world, chain[depth - 1]).unwrap().1, chain[10]);
        world.remove::<Marker>(chain[0]).unwrap();
        let expected = sorted(chain[11..].iter().map(|&entity| (entity, chain[10])));
        assert_eq!(sorted(query.iter(&world)), expected);
        let uncached = world.iter::<(Entity, Up<ChildOf, Entity, With<Marker>>)>();
        let copy = uncached.clone();
        drop(uncached);
        assert_eq!(sorted(copy), expected);
    }
}

#[test]
fn two_climbs_in_one_query_keep_their_answers_apart() {
    let mut world = World::new();
    let mut last = world.spawn(A(1));
    for depth in 1..8 {
        last = world.spawn_child(last, ()).unwrap();
        if depth == 2 {
            world.insert(last, B(2)).unwrap();
        }
    }
    let mut query = Query::<(Up<ChildOf, &A>, Up<ChildOf, (&B, Up<ChildOf, &A>)>)>::new();
    assert_eq!(list(query.iter(&world)), [(&A(1), (&B(2), &A(1))); 5]);
    assert_eq!(allocations(|| assert_eq!(query.iter(&world).count(), 5)), 0);
}

#[test]
fn writing_what_a_join_reads_panics_and_says_what_to_use() {
    let mut world = World::new();
    assert_panics("for_each_link_mut", || world.iter_mut::<(&mut A, Via<Likes, &A>)>().count());
    assert_panics("for_each_link_mut", || world.iter_mut::<(Option<Up<ChildOf, &A>>, &mut A)>().count());
    assert_panics("for_each_link_mut", || world.iter_mut::<(&mut Health, Via<Likes, (), Changed<Health>>)>().count());
    assert_panics("Likes", || world.iter_mut::<(TargetsMut<Likes>, Via<Aims, Targets<Likes>>)>().count());
}

#[test]
fn with_and_without_do_not_tell_a_join_from_a_writer() {
    fn overlap<D: QueryData, F: QueryFilter>(mut writer: Query<&mut Health, impl QueryFilter>) {
        let mut reader = Query::<D, F>::new();
        assert_panics("a join can read any row", || World::new().split((&mut writer, &mut reader)).map(drop));
        assert_panics("a join can read any row", || World::new().split((&mut reader, &mut writer)).map(drop));
    }
    let marked = Query::<&mut Health, With<Marker>>::new;
    overlap::<Via<Likes, &Health>, Without<Marker>>(marked());
    overlap::<Via<Likes, &Health, Without<Marker>>, ()>(marked());
    overlap::<Option<Up<ChildOf, (), Changed<Health>>>, Without<Marker>>(marked());
    overlap::<Via<Likes, &Health>, ()>(Query::<&mut Health, With<Disabled>>::new());

    let (mut world, mut own) = (World::new(), Query::<(&Health, Via<Likes, (), Without<Marker>>)>::new());
    assert_panics("Health", || world.split((&mut marked(), &mut own)).map(drop));
    let mut apart = Query::<(&Health, Via<Likes, &A, With<Health>>), Without<Marker>>::new();
    world.split((&mut marked(), &mut apart)).unwrap();
}

#[test]
#[cfg(feature = "parallel")]
fn threads_share_a_join() {
    use transecs::prelude::*;
    let mut world = World::new();
    let mut nodes = vec![world.spawn(B(3))];
    for n in 1..scaled(5000) as usize {
        nodes.push(world.spawn_child(nodes[n - 1 - n % 3 % n], A(0)).unwrap());
    }
    let mut query = Query::<(&mut A, Up<ChildOf, &B>)>::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| query.view_mut(&mut world).par_iter_mut().for_each(|(a, b)| a.0 += b.0));
    assert_eq!(world.iter::<&A>().filter(|a| a.0 == 3).count(), nodes.len() - 1);
}

#[test]
fn for_each_link_mut_lends_both_ends_of_each_link_in_order() {
    let mut world = World::new();
    let [a, b, c] = [1, 10, 100].map(|health| world.spawn(Health(health)));
    let (outsider, hidden) = (world.spawn(()), world.spawn((Health(0), Disabled)));
    for (source, target) in [(b, a), (a, c), (a, a), (a, outsider), (a, b), (outsider, a), (a, hidden), (hidden, a)] {
        world.relate(source, Likes(0), target).unwrap();
    }
    let mut changed = Query::<Entity, Changed<Health>>::new();
    changed.iter(&world).count();

    let (mut query, mut links) = (Query::<(Entity, &mut Health)>::new(), Vec::new());
    query.view_mut(&mut world).for_each_link_mut::<Likes>(|(source, from), (target, mut to)| {
        links.push((source, target));
        if target != a {
            to.0 += from.0;
        }
    });
    assert_eq!(links, [(a, c), (a, b), (b, a)]);
    assert_eq!(list(world.iter::<&Health>().map(|it| it.0)), [1, 11, 101]);
    assert_eq!(list(changed.iter(&world)), [b, c]);
    query.view_mut(&mut world).for_each_link_mut::<Needs>(|_, _| panic!("there is no such link"));
}
