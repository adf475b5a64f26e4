//! Sizes at which recursion would overflow the stack, and a cost that grows per item would not finish.

use crate::ordinary::*;

/// An unoptimised build takes half a minute over the million; `cargo test --release --test world scale` runs it.
const HUGE: u32 = scaled(if cfg!(debug_assertions) { 200_000 } else { 1_000_000 });
const MANY: u32 = scaled(100_000);

#[test]
fn a_very_deep_chain_is_built_walked_cascaded_and_despawned() {
    let mut world = World::new();
    let chain = list(world.spawn_batch((0..HUGE).map(|_| A(1))));
    let (root, leaf) = (chain[0], chain[chain.len() - 1]);
    // The lower half grows down and the upper half up, so that neither end of a new link can be walked each time.
    let middle = chain.len() / 2;
    for at in (middle..chain.len()).chain((1..middle).rev()) {
        world.relate(chain[at], ChildOf, chain[at - 1]).unwrap();
    }
    assert!(world.descendants(root).eq(chain[1..].iter().copied()));
    assert_eq!(world.ancestors(leaf).count(), chain.len() - 1);
    assert_fails(world.relate(root, ChildOf, leaf), ErrorKind::Cycle, &[]);
    let mut query = Query::<&mut A>::new();
    query.view_mut(&mut world).cascade::<ChildOf>(|parent, depth| depth.0 += parent.map_or(0, |parent| parent.0));
    assert_eq!(world.get::<A>(leaf).unwrap(), &A(HUGE));
    world.despawn(root).unwrap();
    assert_eq!(world.len(), 0);
}

#[test]
fn a_deep_chain_with_hooks_is_checked_bubbled_through_and_despawned() {
    let (mut world, log) = (World::new(), Log::new());
    let chain = list(world.spawn_batch((0..HUGE / 4).map(A)));
    chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
    world.check().unwrap();
    world.observe::<u32>(|_, on| *on.event_mut() += 1);
    assert_eq!(world.bubble::<ChildOf, _>(chain[chain.len() - 1], 0u32).unwrap(), HUGE / 4);
    world.on_remove::<A>(log.hook(|world, entity| {
        world.insert_resource(B(0));
        entity
    }));
    world.despawn(chain[0]).unwrap();
    assert!(log.take().into_iter().eq(chain.into_iter().rev()));
}

#[test]
fn very_many_children_are_despawned_one_at_a_time() {
    let mut world = World::new();
    let [parent] = empties(&mut world);
    let children = list(world.spawn_batch((0..HUGE).map(|_| ())));
    children.iter().for_each(|&child| world.relate(child, ChildOf, parent).unwrap());
    // From the front, from the middle and from the back, so that no scan and no shift is cheap for all three.
    let (front, rest) = children.split_at(children.len() / 3);
    for &child in front {
        assert_eq!(world.children(parent).next(), Some(child));
        world.despawn(child).unwrap();
    }
    let (middle, back) = rest[1..].split_at(rest.len() / 2);
    middle.iter().chain(back.iter().rev()).for_each(|&child| world.despawn(child).unwrap());
    assert_eq!(list(world.children(parent)), [rest[0]]);
    world.check().unwrap();
}

#[test]
fn one_source_has_a_hundred_thousand_targets() {
    let mut world = World::new();
    let [source] = empties(&mut world);
    let targets = list((0..).zip(world.spawn_batch((0..MANY).map(|_| ()))));
    targets.iter().for_each(|&(n, target)| world.relate(source, Likes(n), target).unwrap());
    assert!(targets.iter().all(|&(n, target)| world.link::<Likes>(source, target).unwrap().0 == n));
    for pair in targets.chunks(2).take(targets.len() / 4) {
        assert_eq!(world.target::<Likes>(source), Some(pair[0].1));
        world.unrelate::<Likes>(source, pair[0].1).unwrap();
        world.despawn(pair[1].1).unwrap();
    }
    world.check().unwrap();

    let log = Log::new();
    let write = log.writer();
    world.on_unrelate::<Likes>(move |world, _, target| {
        world.insert(target, A(0)).unwrap();
        write(target);
    });
    world.despawn(source).unwrap();
    assert_eq!((log.take().len(), world.stats().links()), (targets.len() / 2, 0));
}

#[test]
fn a_hundred_thousand_tags_with_a_table_each_take_linear_memory() {
    let mut world = World::new();
    let mut grow = |count: u32| {
        for n in 0..count {
            let (tag, holder) = (world.spawn(()), world.spawn(A(n)));
            world.add_id(holder, tag).unwrap();
        }
        world.stats().bytes()
    };
    let ((tenth, whole), used) = heap(|| (grow(MANY / 10), grow(MANY - MANY / 10)));
    assert!(whole <= 200_000_000 && used.bytes <= 200_000_000, "{whole} bytes by stats, {} allocated", used.bytes);
    // Ten times, and up to twice that for where each vector is in its doubling.
    assert!(whole <= 20 * tenth, "{tenth} bytes became {whole}");
    assert_eq!((world.stats().tables(), world.iter::<&A>().count()), (MANY as usize + 2, MANY as usize));

    for tag in matching::<Without<A>>(&world) {
        assert_eq!(world.each(tag).count(), 1);
        world.despawn(tag).unwrap();
    }
    assert_eq!((world.stats().tables(), world.len()), (2, MANY as usize));
    world.check().unwrap();
}
