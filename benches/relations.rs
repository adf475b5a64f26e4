//! Relations and hooks: building, changing, walking and despawning a hierarchy, links with data, and a hook's price.

mod common;

use common::*;
use criterion::Criterion;
use std::hint::black_box;
use transecs::prelude::*;

/// Children of each parent, and targets of each source.
const FAN: usize = 4;

#[derive(Relation)]
struct Likes(u64);

fn main() {
    run(&[change, walk, many_to_many, hooks]);
}

/// Entities that make one tree once they are linked, in which each parent comes before its children.
struct Tree {
    world: World,
    nodes: Vec<Entity>,
}

impl Tree {
    fn unlinked() -> Tree {
        let mut world = World::new();
        let nodes = spawn_many(&mut world, ENTITIES, body());
        Tree { world, nodes }
    }

    fn link(&mut self) {
        for (place, &child) in self.nodes[1..].iter().enumerate() {
            self.world.relate(child, ChildOf, self.nodes[place / FAN]).unwrap();
        }
    }

    fn fresh() -> Tree {
        let mut tree = Tree::unlinked();
        tree.link();
        tree
    }

    /// The same shape, reached by reparenting every node, so that neither rows nor links lie in the tree's order.
    fn aged() -> Tree {
        let mut tree = Tree::fresh();
        for _ in 0..3 {
            // Each node gets a parent whose own ancestors are final, so no link closes a loop.
            tree.nodes = shuffled(&tree.nodes);
            tree.world.unrelate::<ChildOf>(tree.nodes[0], tree.world.parent(tree.nodes[0]).unwrap()).unwrap();
            tree.link();
        }
        tree
    }
}

fn change(criterion: &mut Criterion) {
    let mut group = group(criterion, "hierarchy", ENTITIES);
    after(&mut group, "build", Tree::unlinked(), |tree| *tree = Tree::unlinked(), Tree::link);
    for (name, make) in [("despawn/fresh", Tree::fresh as fn() -> Tree), ("despawn/aged", Tree::aged)] {
        after(&mut group, name, make(), |tree| *tree = make(), |tree| tree.world.despawn(tree.nodes[0]).unwrap());
    }

    let Tree { mut world, nodes } = Tree::unlinked();
    let parents = spawn_many(&mut world, ENTITIES / FAN, body());
    let (children, mut shift) = (shuffled(&nodes), 0);
    group.bench_function("reparent", |b| {
        b.iter(|| {
            shift = (shift + 1) % parents.len();
            for (&child, &parent) in children.iter().zip(parents.iter().cycle().skip(shift)) {
                world.relate(child, ChildOf, parent).unwrap();
            }
        });
    });
}

fn walk(criterion: &mut Criterion) {
    let index = |entity: Entity| u64::from(entity.index());
    let mut movers = Query::<(&mut Position, &Velocity)>::new();
    let mut flat = Tree::unlinked().world;
    group(criterion, "walk/no_hierarchy", ENTITIES).bench_function("iterate", |b| {
        b.iter(|| movers.iter_mut(&mut flat).for_each(|(p, v)| p.advance(v)));
    });

    for (name, Tree { mut world, mut nodes }) in [("walk/fresh", Tree::fresh()), ("walk/aged", Tree::aged())] {
        let mut group = group(criterion, name, ENTITIES);
        let root = nodes[0];
        assert_eq!(world.descendants(root).count(), ENTITIES - 1);
        nodes.sort_by_key(|node| node.index());
        group.bench_function("iterate", |b| b.iter(|| movers.iter_mut(&mut world).for_each(|(p, v)| p.advance(v))));
        group.bench_function("parent", |b| {
            b.iter(|| nodes.iter().filter_map(|&node| world.parent(node)).map(index).sum::<u64>());
        });
        group.bench_function("children", |b| {
            b.iter(|| nodes.iter().flat_map(|&node| world.children(node)).map(index).sum::<u64>());
        });
        let mut parents = Query::<Sources<ChildOf>>::new();
        group.bench_function("sources_term", |b| b.iter(|| parents.iter(&world).flatten().map(index).sum::<u64>()));
        group.bench_function("descendants", |b| b.iter(|| world.descendants(root).map(index).sum::<u64>()));
        group.bench_function("cascade", |b| {
            b.iter(|| {
                movers.view_mut(&mut world).cascade::<ChildOf>(|parent, (position, offset)| {
                    *position = parent.map_or(Position::default(), |(position, _)| *position);
                    position.advance(offset);
                });
            });
        });
    }
}

fn many_to_many(criterion: &mut Criterion) {
    let mut group = group(criterion, "many_to_many", ENTITIES * FAN);
    let Tree { mut world, nodes } = Tree::unlinked();
    let targets = shuffled(&nodes);
    let pair = |link: usize| (nodes[link / FAN], targets[link % ENTITIES]);
    let pairs: Vec<_> = (0..ENTITIES * FAN).map(pair).collect();
    let relate = |world: &mut &mut World| pairs.iter().for_each(|&(s, t)| world.relate(s, Likes(1), t).unwrap());
    let unrelate = |world: &mut &mut World| pairs.iter().for_each(|&(s, t)| world.unrelate::<Likes>(s, t).unwrap());
    after(&mut group, "relate", &mut world, unrelate, relate);
    after(&mut group, "unrelate", &mut world, relate, unrelate);

    relate(&mut &mut world);
    group.bench_function("link", |b| {
        b.iter(|| pairs.iter().map(|&(s, t)| world.link::<Likes>(s, t).unwrap().0).sum::<u64>());
    });
    let mut sources = Query::<Targets<Likes>>::new();
    group.bench_function("targets_term", |b| {
        b.iter(|| sources.iter(&world).flatten().map(|(_, likes)| likes.0).sum::<u64>());
    });
}

/// An insert and a remove, and a link made and broken, with hooks that do nothing.
fn hooks(criterion: &mut Criterion) {
    let setups: [(&str, fn(&mut World)); 3] =
        [("none", |_| ()), ("on_other_types", listen::<Velocity, ChildOf>), ("hooked", listen::<Value<0>, Likes>)];
    for (name, setup) in setups {
        let mut group = group(criterion, &format!("hooks/{name}"), 2 * ENTITIES);
        let Tree { mut world, nodes } = Tree::unlinked();
        setup(&mut world);
        group.bench_function("insert_remove", |b| {
            b.iter(|| {
                nodes.iter().for_each(|&e| world.insert(e, Value::<0>(0)).unwrap());
                nodes.iter().for_each(|&e| world.remove::<Value<0>>(e).unwrap());
            });
        });
        let target = world.spawn(());
        group.bench_function("relate_unrelate", |b| {
            b.iter(|| {
                nodes.iter().for_each(|&e| world.relate(e, Likes(0), target).unwrap());
                nodes.iter().for_each(|&e| world.unrelate::<Likes>(e, target).unwrap());
            });
        });
    }
}

fn listen<T: Component, R: Relation>(world: &mut World) {
    world.on_add::<T>(|_, e| _ = black_box(e));
    world.on_remove::<T>(|_, e| _ = black_box(e));
    world.on_relate::<R>(|_, source, _| _ = black_box(source));
    world.on_unrelate::<R>(|_, source, _| _ = black_box(source));
}
