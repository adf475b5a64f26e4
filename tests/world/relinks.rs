//! `Relinked` and `Graph`.

use crate::support::*;

/// Reads what has changed since the last call.
fn listener<R: Relation>(world: &mut World) -> impl FnMut(&mut World) -> Vec<Entity> + use<R> {
    let mut relinked = Param::<Relinked<R>>::new();
    let mut read = move |world: &mut World| list(world.split((&mut relinked,)).unwrap().0.read());
    assert_eq!(read(world), []);
    read
}

#[test]
fn the_source_is_listed_for_each_link_that_is_made_overwritten_or_broken() {
    let mut world = World::new();
    let [a, b, c] = empties(&mut world);
    let (mut likes, mut aims) = (listener::<Likes>(&mut world), listener::<Aims>(&mut world));
    for (source, target) in [(a, b), (a, c), (b, c), (a, b)] {
        world.relate(source, Likes(0), target).unwrap();
    }
    assert_eq!(likes(&mut world), [a, a, b, a]);

    world.link_mut::<Likes>(a, b).unwrap().0 = 1;
    world.reorder_source::<Likes>(c, b, 0).unwrap();
    world.unrelate::<Likes>(c, a).unwrap();
    assert_eq!(likes(&mut world), []);

    world.relate(a, Aims(0), b).unwrap();
    world.relate(a, Aims(0), c).unwrap();
    assert_eq!(aims(&mut world), [a, a, a]);
    let copy = world.clone_entity(b).unwrap();
    world.unrelate::<Likes>(a, b).unwrap();
    assert_eq!(likes(&mut world), [copy, a]);
    world.despawn(c).unwrap();
    assert_eq!((sorted(likes(&mut world)), aims(&mut world)), (vec![a, b, copy], vec![a]));
}

#[test]
fn a_source_that_stands_for_a_type_is_listed_too() {
    let mut world = World::new();
    let (parent, source, snapshot) = (world.spawn(()), world.component::<Plain>(), world.snapshot().unwrap());
    let mut moved = listener::<ChildOf>(&mut world);
    world.relate(source, ChildOf, parent).unwrap();
    assert_eq!(moved(&mut world), [source]);
    world.restore(&snapshot).unwrap();
    assert_eq!(moved(&mut world), []);
}

#[test]
fn a_refused_link_and_a_pair_that_is_there_already_are_not_listed() {
    let mut world = World::new();
    let (parent, child_of) = (world.spawn(()), world.relation::<ChildOf>());
    let child = world.spawn_child(parent, ()).unwrap();
    let mut moved = listener::<ChildOf>(&mut world);
    world.relate(parent, ChildOf, child).unwrap_err();
    world.add_id(child, Id::pair(child_of, parent)).unwrap();
    assert_eq!(moved(&mut world), []);
}

#[test]
fn a_despawn_lists_links_out_first_whichever_side_came_first() {
    for out_first in [true, false] {
        let mut world = World::new();
        let (fan, idol, middle) = (world.spawn(()), world.spawn(()), world.spawn(Plain(0)));
        let mut links = [(middle, idol), (middle, middle), (fan, middle)];
        if !out_first {
            links.reverse();
        }
        links.into_iter().for_each(|(source, target)| world.relate(source, Likes(0), target).unwrap());
        let mut likes = listener::<Likes>(&mut world);
        world.despawn(middle).unwrap();
        assert_eq!(likes(&mut world), [middle, middle, fan]);
    }
}

#[test]
fn a_graph_walks_any_hierarchy_beside_a_writer_of_its_links() {
    #[derive(Relation)]
    #[relation(exclusive, acyclic)]
    struct Reports(u32);
    let mut world = World::new();
    let boss = world.spawn(());
    let [left, right] = [0, 1].map(|n| world.spawn_linked((), Reports(n), boss).unwrap());
    let intern = world.spawn_linked((), Reports(2), left).unwrap();

    let promote = |graph: Graph<Reports>, links: View<TargetsMut<Reports>>, unused: Graph<ChildOf>| {
        for (target, link) in links.into_iter().flatten() {
            link.0 = graph.sources(target).len() as u32;
        }
        assert_eq!((graph.target(intern), list(graph.targets(right))), (Some(left), vec![boss]));
        assert_eq!(list(graph.ancestors(intern)), [left, boss]);
        assert_eq!(list(graph.descendants(boss)), [left, intern, right]);
        assert_eq!(unused.descendants(boss).count() + unused.ancestors(intern).count(), 0);
    };
    world.run(promote).unwrap();
    assert_eq!(world.link::<Reports>(right, boss).unwrap().0, 2);
}
