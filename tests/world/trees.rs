//! `cascade_from`, `disable_tree` and `enable_tree`.

use crate::support::*;

/// A chain, from the top down.
fn chain<const N: usize>(world: &mut World) -> [Entity; N] {
    let chain = [0; N].map(|n| world.spawn(Plain(n)));
    chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
    chain
}

/// Each entity that is visited, after the one whose item it is given.
fn visits(world: &mut World, roots: &[Entity]) -> Vec<(Option<Entity>, Entity)> {
    let (mut query, mut visits) = (Query::<(Entity, &mut Plain)>::new(), Vec::new());
    let roots = roots.iter().copied();
    query.view_mut(world).cascade_from::<ChildOf>(roots, |above, it| visits.push((above.map(|it| it.0), it.0)));
    visits
}

#[test]
fn roots_may_repeat_be_dead_or_lie_below_each_other() {
    let mut world = World::new();
    let ([a, b, c, d], gone) = (chain(&mut world), dead(&mut world));
    let never = Entity::from_bits(1 << 32 | 9999).unwrap();
    assert_eq!(visits(&mut world, &[d, gone, b, never, d, b]), [(Some(a), b), (Some(b), c), (Some(c), d)]);
    assert_eq!(visits(&mut world, &[]), []);
    assert_eq!(visits(&mut world, &[a])[0], (None, a));
}

#[test]
fn the_nearest_matching_ancestor_is_given_whether_or_not_it_is_visited() {
    let mut world = World::new();
    let [a, b, c, d, e, f] = chain(&mut world);
    world.remove::<Plain>(b).unwrap();
    world.insert(c, Disabled).unwrap();
    world.remove::<Plain>(e).unwrap();
    assert_eq!(visits(&mut world, &[d]), [(Some(a), d), (Some(d), f)]);
    assert_eq!(visits(&mut world, &[b]), [(Some(a), d), (Some(d), f)]);
}

#[test]
fn a_types_entity_can_be_a_root_or_lie_between() {
    let mut world = World::new();
    let ([top], [bottom], between) = (chain(&mut world), chain(&mut world), world.component::<Plain>());
    world.insert_resource(Plain(0));
    world.relate(between, ChildOf, top).unwrap();
    world.relate(bottom, ChildOf, between).unwrap();
    assert_eq!(visits(&mut world, &[bottom, between]), [(Some(top), bottom)]);
}

#[test]
fn every_node_of_a_deep_chain_can_be_a_root() {
    let (mut world, depth) = (World::new(), scaled(100_000) as usize);
    let mut nodes = vec![world.spawn(Plain(0))];
    (1..depth).for_each(|n| nodes.push(world.spawn_child(nodes[n - 1], Plain(0)).unwrap()));
    let mut query = Query::<&mut Plain>::new();
    let mut deepen = |world: &mut World, roots: &[Entity]| {
        let deepen = |above: Option<&Plain>, it: &mut Plain| it.0 = above.map_or(0, |above| above.0 + 1);
        query.view_mut(world).cascade_from::<ChildOf>(roots.iter().copied(), deepen);
    };
    deepen(&mut world, &list(nodes.iter().rev().copied()));
    assert_eq!(world.get::<Plain>(nodes[depth - 1]).unwrap().0 as usize, depth - 1);
    assert_eq!(allocations(|| deepen(&mut world, &nodes)), 0);
}

#[test]
fn a_cascade_that_panics_leaves_the_next_one_whole() {
    let (mut world, mut query) = (World::new(), Query::<Entity>::new());
    let [a, b, c] = chain(&mut world);
    let (mut view, mut visited) = (query.view_mut(&mut world), Vec::new());
    assert!(!survives(|| view.cascade_from::<ChildOf>([a], |_, _| planned_panic())));
    view.cascade_from::<ChildOf>([b], |_, entity| visited.push(entity));
    assert_eq!(visited, [b, c]);
}

#[test]
fn a_tree_is_disabled_and_enabled_from_the_top_down() {
    let (mut world, log) = (World::new(), Log::new());
    let ([a, b, c, d], gone) = (chain(&mut world), dead(&mut world));
    world.insert(c, Disabled).unwrap();
    world.on_set::<Disabled>(log.hook(|_, entity| entity));
    world.on_remove::<Disabled>(log.hook(|_, entity| entity));

    world.disable_tree(b).unwrap();
    assert_eq!((log.take(), matching::<()>(&world)), (vec![b, d], vec![a]));
    let mut commands = Commands::new();
    commands.enable_tree(a);
    commands.disable_tree(gone);
    commands.disable_tree(d);
    assert_eq!(commands.apply(&mut world).unwrap().skipped(), 1);
    assert_eq!((log.take(), matching::<()>(&world)), (vec![b, c, d, d], vec![a, b, c]));
    assert_fails(world.disable_tree(gone), ErrorKind::DeadEntity, &[&gone]);
    assert_fails(world.enable_tree(gone), ErrorKind::DeadEntity, &[&gone]);
}

#[test]
fn a_hook_may_despawn_part_of_a_tree_that_is_being_disabled() {
    let mut world = World::new();
    let [a, b, _] = chain(&mut world);
    let last = world.spawn_child(a, ()).unwrap();
    world.on_add::<Disabled>(move |world, _| _ = world.despawn(b));
    world.disable_tree(a).unwrap();
    assert_eq!((matching::<With<Disabled>>(&world), world.len()), (vec![a, last], 2));
}
