//! `ChildOf` and its like: walks, loops, recursive despawns, and the order of children.

use crate::ordinary::*;

/// Entities with `A(0)`, `A(1)` and so on. The first is the root, and entity `n + 1` is a child of `parents[n]`.
fn tree(world: &mut World, parents: &[usize]) -> Vec<Entity> {
    let nodes = list((0..=parents.len() as u32).map(|n| world.spawn(A(n))));
    nodes[1..].iter().zip(parents).for_each(|(&child, &parent)| world.relate(child, ChildOf, nodes[parent]).unwrap());
    nodes
}

fn numbers(world: &World, entities: impl Iterator<Item = Entity>) -> Vec<u32> {
    list(entities.map(|entity| world.get::<A>(entity).unwrap().0))
}

#[test]
fn walks_leave_out_the_start_and_go_nearest_first() {
    let mut world = World::new();
    let nodes = tree(&mut world, &[0, 0, 1, 2, 1, 3]);
    assert_eq!(numbers(&world, world.children(nodes[1])), [3, 5]);
    assert_eq!(numbers(&world, world.ancestors(nodes[6])), [3, 1, 0]);
    assert_eq!(numbers(&world, world.descendants(nodes[0])), [1, 3, 6, 5, 2, 4]);
    assert_eq!(numbers(&world, world.descendants(nodes[1])), [3, 6, 5]);
    assert_eq!((world.ancestors(nodes[0]).count(), world.descendants(nodes[6]).count()), (0, 0));
    assert_eq!(matching::<Without<Targets<ChildOf>>>(&world), [nodes[0]]);
}

#[test]
fn a_dead_entity_has_no_parent_and_no_children() {
    let mut world = World::new();
    let gone = dead(&mut world);
    let [heir, parent, child] = empties(&mut world);
    world.relate(heir, ChildOf, parent).unwrap();
    world.relate(child, ChildOf, heir).unwrap();
    assert_eq!(world.parent(gone), None);
    assert_eq!(world.children(gone).chain(world.ancestors(gone)).chain(world.descendants(gone)).count(), 0);
}

#[test]
fn closing_a_loop_by_any_call_is_refused_and_the_old_parent_stays() {
    let (mut world, log) = (World::new(), Log::new());
    let nodes = tree(&mut world, &[0, 1, 2, 3]);
    let write = log.writer();
    world.on_unrelate::<ChildOf>(move |_, source, _| write(source));
    let child_of = world.relation::<ChildOf>();
    for &target in &nodes[1..] {
        assert_fails(world.relate(nodes[1], ChildOf, target), ErrorKind::Cycle, &[&nodes[1], &"ChildOf"]);
        assert_fails(world.add_id(nodes[1], Id::pair(child_of, target)), ErrorKind::Cycle, &[&nodes[1]]);
    }
    assert_fails(world.relate(nodes[4], ChildOf, nodes[4]), ErrorKind::Cycle, &[&nodes[4]]);
    assert_eq!((numbers(&world, world.ancestors(nodes[4])), log.take()), (vec![3, 2, 1, 0], vec![]));
    world.check().unwrap();
}

#[test]
fn a_loop_through_two_relations_is_accepted_and_ends() {
    #[derive(Relation)]
    #[relation(exclusive, acyclic, despawn_sources)]
    struct CarriedBy;
    for first in 0..2 {
        let mut world = World::new();
        let [a, b] = empties(&mut world);
        world.relate(a, ChildOf, b).unwrap();
        world.relate(b, CarriedBy, a).unwrap();
        assert_eq!((list(world.ancestors(a)), list(world.descendants(b))), (vec![b], vec![a]));
        world.despawn([a, b][first]).unwrap();
        assert_eq!(world.len(), 0);
        world.check().unwrap();
    }
}

#[test]
fn entities_that_die_with_each_other_all_go_once() {
    for size in [1, 2, 5] {
        for hooked in [false, true] {
            let (mut world, log) = (World::new(), Log::new());
            let ring = list(world.spawn_batch((0..size).map(A)));
            for (&source, &target) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                world.relate(source, DiesWith, target).unwrap();
                world.relate(target, DiesWith, source).unwrap();
            }
            if hooked {
                world.on_remove::<A>(log.hook(|_, entity| entity));
            }
            world.despawn(ring[0]).unwrap();
            assert_eq!((world.len(), sorted(log.take())), (0, if hooked { ring } else { vec![] }));
            world.check().unwrap();
        }
    }
}

#[test]
fn despawning_takes_the_subtree_and_nothing_else() {
    let mut world = World::new();
    let nodes = tree(&mut world, &[0, 0, 1, 2, 1, 3]);
    world.insert(nodes[3], Disabled).unwrap();
    world.relate(nodes[4], Likes(0), nodes[6]).unwrap();
    world.add_id(nodes[2], nodes[5]).unwrap();
    world.despawn(nodes[1]).unwrap();
    assert_eq!((world.len(), numbers(&world, world.descendants(nodes[0]))), (3, vec![2, 4]));
    assert!(world.target::<Likes>(nodes[4]).is_none() && !world.has_id(nodes[2], nodes[5]));
    world.check().unwrap();
}

#[test]
fn children_are_gone_before_their_parents_hooks_run() {
    let despawns: [fn(&mut World, Entity); 2] = [|world, root| world.despawn(root).unwrap(), |world, _| world.clear()];
    for despawn in despawns {
        let (mut world, log) = (World::new(), Log::new());
        let nodes = tree(&mut world, &[0, 0, 1, 2, 1, 3]);
        world.on_remove::<A>(log.hook(|world, entity| {
            assert_eq!(world.children(entity).count(), 0);
            (world.get::<A>(entity).unwrap().0, world.ancestors(entity).count())
        }));
        despawn(&mut world, nodes[0]);
        assert_eq!(sorted(log.take()), [(0, 0), (1, 1), (2, 1), (3, 2), (4, 2), (5, 2), (6, 3)]);
    }
}

#[test]
fn a_hook_that_despawns_the_parent_makes_each_go_once() {
    for start in 0..4 {
        let (mut world, log) = (World::new(), Log::new());
        let nodes = tree(&mut world, &[0, 1, 1]);
        world.on_remove::<A>(log.hook(|world, entity| {
            world.parent(entity).into_iter().for_each(|parent| world.despawn(parent).unwrap());
            entity
        }));
        world.despawn(nodes[start]).unwrap();
        assert_eq!((sorted(log.take()), world.len()), (nodes, 0));
        world.check().unwrap();
    }
}

#[test]
fn a_root_that_a_hook_cuts_loose_is_not_despawned_again_by_a_descendant() {
    let mut world = World::new();
    let [root, middle, hooked, last] = empties(&mut world);
    for (source, target) in [(middle, root), (hooked, middle), (last, middle), (root, last)] {
        world.relate(source, DiesWith, target).unwrap();
    }
    world.insert(hooked, A(0)).unwrap();
    world.on_remove::<A>(move |world, _| world.unrelate::<DiesWith>(middle, root).unwrap());
    // The root is dying, so it outlives its dependants even though it is now a source of one, and has none of its own.
    let log = Log::new();
    world.insert(last, B(0)).unwrap();
    world.on_remove::<B>(log.hook(move |world, _| world.contains(root)));
    world.despawn(root).unwrap();
    assert_eq!((world.len(), log.take()), (0, vec![true]));
    world.check().unwrap();
}

#[test]
fn a_hook_can_rescue_a_sibling_whose_turn_has_not_come() {
    let mut world = World::new();
    let nodes = tree(&mut world, &[0, 0]);
    let (refuge, parent) = (world.spawn(()), nodes[0]);
    world.on_remove::<A>(move |world, entity| {
        let sibling = world.children(parent).find(|&child| child != entity);
        sibling.into_iter().for_each(|sibling| world.relate(sibling, ChildOf, refuge).unwrap());
    });
    world.despawn(parent).unwrap();
    assert_eq!((world.len(), world.children(refuge).count()), (2, 1));
    world.check().unwrap();
}

#[test]
fn a_child_can_be_moved_to_any_place_among_its_siblings() {
    for size in [1, 2, 5, 12] {
        let mut world = World::new();
        let nodes = tree(&mut world, &vec![0; size + 1]);
        world.despawn(nodes[1]).unwrap();
        let mut order = nodes[2..].to_vec();
        for (from, to) in (0..size).flat_map(|from| (0..size).map(move |to| (from, to))) {
            let child = order.remove(from);
            order.insert(to, child);
            world.reorder_source::<ChildOf>(nodes[0], child, to).unwrap();
            assert_eq!(list(world.children(nodes[0])), order);
        }
        world.check().unwrap();
        world.despawn(order.remove(size / 2)).unwrap();
        assert_eq!(list(world.children(nodes[0])), order);
        assert_fails(world.reorder_source::<ChildOf>(nodes[0], nodes[0], 0), ErrorKind::MissingLink, &[&nodes[0]]);
    }
}

#[test]
fn sorting_sources_is_stable_and_keeps_each_links_data() {
    let mut world = World::new();
    let ([target], gone) = (empties(&mut world), dead(&mut world));
    let sources = list(world.spawn_batch((0..12).map(A)));
    (0..).zip(&sources).for_each(|(n, &source)| world.relate(source, Likes(n), target).unwrap());
    world.unrelate::<Likes>(sources[4], target).unwrap();
    world.sort_sources_by_key::<Likes, _>(target, |world, source| world.get::<A>(source).unwrap().0 % 3).unwrap();
    assert!(!survives(|| _ = world.sort_sources_by_key::<Likes, u8>(target, |_, _| planned_panic())));
    world.unrelate::<Likes>(sources[3], target).unwrap();
    let data = world.sources::<Likes>(target).map(|source| world.link::<Likes>(source, target).unwrap().0);
    assert_eq!(list(data), [0, 6, 9, 1, 7, 10, 2, 5, 8, 11]);
    world.sort_sources_by_key::<Aims, _>(target, |_, source| source).unwrap();
    assert_fails(world.sort_sources_by_key::<Likes, _>(gone, |_, source| source), ErrorKind::DeadEntity, &[&gone]);
    world.check().unwrap();
}

#[test]
fn cascade_visits_each_row_once_after_its_ancestors() {
    let mut world = World::new();
    let size = scaled(150);
    let nodes = list(world.spawn_batch((0..size).map(|n| (A(n), B(1)))));
    // Later entities are the parents, so that the order of rows is the wrong one.
    for (n, &child) in nodes.iter().enumerate() {
        nodes.get(n + 1 + n % 3).into_iter().for_each(|&parent| world.relate(child, ChildOf, parent).unwrap());
    }
    nodes.iter().step_by(7).for_each(|&node| world.remove::<A>(node).unwrap());
    world.insert(nodes[10], Disabled).unwrap();
    let alone = world.spawn((A(0), B(1)));

    let mut visited = Vec::new();
    let mut query = Query::<(Entity, &mut B), With<A>>::new();
    query.view_mut(&mut world).cascade::<ChildOf>(|parent, (entity, depth)| {
        depth.0 += parent.map_or(0, |(_, depth)| depth.0);
        visited.push((entity, parent.map(|(parent, _)| parent)));
    });

    let matches = |entity: &Entity| world.has::<A>(*entity) && !world.has::<Disabled>(*entity);
    assert_eq!(sorted(visited.iter().map(|visit| visit.0)), list(nodes.into_iter().chain([alone]).filter(matches)));
    for (at, &(entity, parent)) in visited.iter().enumerate() {
        assert_eq!(parent, world.parent(entity).filter(matches));
        assert_eq!(world.get::<B>(entity).unwrap().0 as usize, 1 + world.ancestors(entity).take_while(matches).count());
        let ancestors = list(world.ancestors(entity));
        assert!(visited[at..].iter().all(|later| !ancestors.contains(&later.0)), "{entity} came before an ancestor");
    }
}

#[test]
fn cascade_marks_only_what_it_writes() {
    let mut world = World::new();
    let [parent, child] = [1, 2].map(|n| world.spawn(Health(n)));
    world.relate(child, ChildOf, parent).unwrap();
    let mut changed = Query::<&Health, Changed<Health>>::new();
    assert_eq!(changed.iter(&world).count(), 2);
    Query::<&mut Health>::new().view_mut(&mut world).cascade::<ChildOf>(|parent, mut health| {
        parent.into_iter().for_each(|parent| health.0 += parent.0);
    });
    assert_eq!(list(changed.iter(&world)), [&Health(3)]);
}
