//! Lists of links behave like vectors at every length: with one link, short, long, and on the way between those.

use crate::ordinary::*;

const LONGEST: usize = scaled(300) as usize;

/// Asserts that an iterator gives `expected` from the front, from the back and from both in turn, and knows its length.
#[track_caller]
fn assert_lists<T: PartialEq + Copy + std::fmt::Debug>(
    mut items: impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone,
    expected: &[T],
) {
    assert_eq!(list(items.clone()), expected);
    assert!(items.clone().rev().eq(expected.iter().rev().copied()));
    let mut expected = expected.iter().copied();
    for turn in 0..=expected.len() {
        assert_eq!(items.len(), expected.len());
        match turn % 3 {
            0 => assert_eq!(items.next_back(), expected.next_back()),
            _ => assert_eq!(items.next(), expected.next()),
        }
    }
}

/// An entity, with what its two lists should be: the other ends, and the links' values.
#[derive(Clone)]
struct Hub {
    entity: Entity,
    sources: Vec<(Entity, u32)>,
    targets: Vec<(Entity, u32)>,
}

impl Hub {
    /// Adds a link to or from `other`, or overwrites its value.
    fn relate(&mut self, world: &mut World, inward: bool, other: Entity, value: u32) {
        let (links, source, target) =
            if inward { (&mut self.sources, other, self.entity) } else { (&mut self.targets, self.entity, other) };
        world.relate(source, Likes(value), target).unwrap();
        match links.iter_mut().find(|link| link.0 == other) {
            Some(link) => link.1 = value,
            None => links.push((other, value)),
        }
    }

    /// Removes the first link, the last or any.
    fn unrelate(&mut self, world: &mut World, inward: bool, random: &mut Random) {
        let links = if inward { &mut self.sources } else { &mut self.targets };
        let Some(last) = links.len().checked_sub(1) else { return };
        let anywhere = random.below(links.len());
        let other = links.remove(random.one_of(&[0, last, anywhere, anywhere])).0;
        let (source, target) = if inward { (other, self.entity) } else { (self.entity, other) };
        world.unrelate::<Likes>(source, target).unwrap();
        assert_fails(world.link::<Likes>(source, target), ErrorKind::MissingLink, &[]);
    }

    /// Moves a source to either end, past the end, or anywhere.
    fn reorder(&mut self, world: &mut World, random: &mut Random) {
        let Some(last) = self.sources.len().checked_sub(1) else { return };
        let (link, anywhere) = (self.sources.remove(random.below(last + 1)), random.below(last + 1));
        let position = random.one_of(&[0, last, usize::MAX, anywhere, anywhere]);
        world.reorder_source::<Likes>(self.entity, link.0, position).unwrap();
        self.sources.insert(position.min(last), link);
    }

    fn compare(&self, world: &World) {
        let ends = |links: &[(Entity, u32)]| list(links.iter().map(|link| link.0));
        assert_lists(world.sources::<Likes>(self.entity), &ends(&self.sources));
        assert_lists(world.targets::<Likes>(self.entity), &ends(&self.targets));
        assert_eq!(world.target::<Likes>(self.entity), self.targets.first().map(|link| link.0));
        match world.fetch::<Targets<Likes>>(self.entity) {
            Ok(links) => assert_lists(links.map(|(target, likes)| (target, likes.0)), &self.targets),
            Err(_) => assert_eq!(self.targets, []),
        }
        let value = |source, target| world.link::<Likes>(source, target).unwrap().0;
        assert!(self.sources.iter().all(|&(source, expected)| value(source, self.entity) == expected));
        assert!(self.targets.iter().all(|&(target, expected)| value(self.entity, target) == expected));
    }
}

#[test]
fn lists_of_sources_and_targets_follow_vectors_as_they_grow_and_shrink() {
    let (mut world, mut random) = (World::new(), Random(1));
    // Two, so that their blocks lie between each other's.
    let mut hubs = empties::<2>(&mut world).map(|entity| Hub { entity, sources: Vec::new(), targets: Vec::new() });
    let mut others = list(world.spawn_batch(vec![(); 2 * LONGEST]));
    let mut kept = (world.snapshot().unwrap(), hubs.clone(), others.clone());
    for goal in [2, 0, 5, 34, 30, 36, 1, LONGEST, 33, 150, 0, 70, 0].map(|goal| goal.min(LONGEST)) {
        // Each list stays about its goal for a while, so that gaps pile up at a steady length.
        let mut steps_at_goal = 0;
        while steps_at_goal < scaled(150) {
            let (hub, inward) = (&mut hubs[random.below(2)], random.below(2) == 0);
            let len = if inward { hub.sources.len() } else { hub.targets.len() };
            match random.below(200) {
                0 => world.compact(),
                1 => {
                    world.snapshot_into(&mut kept.0).unwrap();
                    (kept.1, kept.2) = (hubs.clone(), others.clone());
                }
                2 if steps_at_goal > 0 && steps_at_goal < 20 => {
                    world.restore(&kept.0).unwrap();
                    (hubs, others) = (kept.1.clone(), kept.2.clone());
                }
                3..7 => {
                    let dead = std::mem::replace(&mut others[random.below(2 * LONGEST)], world.spawn(()));
                    world.despawn(dead).unwrap();
                    let lists = hubs.iter_mut().flat_map(|hub| [&mut hub.sources, &mut hub.targets]);
                    lists.for_each(|links| links.retain(|link| link.0 != dead));
                }
                7..40 => hub.reorder(&mut world, &mut random),
                roll if (len < goal) == (roll >= 60) => {
                    hub.relate(&mut world, inward, random.one_of(&others), random.below(1 << 20) as u32);
                }
                _ => hub.unrelate(&mut world, inward, &mut random),
            }
            steps_at_goal += u32::from(steps_at_goal > 0 || len == goal);
            if len < 40 || random.below(8) == 0 {
                hubs.iter().for_each(|hub| hub.compare(&world));
            }
        }
        assert_eq!(world.stats().links(), hubs.iter().map(|hub| hub.sources.len() + hub.targets.len()).sum::<usize>());
        world.check().unwrap();
    }
}

/// Each entity's children, by its index.
type Families = Vec<Vec<Entity>>;

fn descendants(families: &Families, root: Entity) -> Vec<Entity> {
    list(families[root.index() as usize].iter().flat_map(|&child| [vec![child], descendants(families, child)].concat()))
}

#[test]
fn descendants_are_found_in_order_through_nested_wide_families() {
    let (mut world, mut random, mut families) = (World::new(), Random(2), Families::new());
    let root = world.spawn(());
    // Each family is below one member of the last, which may stand anywhere among its siblings.
    let mut heads = vec![root];
    for _ in 0..scaled(40) {
        let size = scaled(random.one_of(&[1, 2, 15, 17, 18, 32, 33, 70]));
        let (head, children) = (heads[heads.len() - 1], list(world.spawn_batch((0..size).map(|_| ()))));
        children.iter().for_each(|&child| world.relate(child, ChildOf, head).unwrap());
        heads.push(random.one_of(&children));
        families.resize(world.len(), Vec::new());
        families[head.index() as usize] = children;
    }
    for step in 0..scaled(600) {
        let from = random.one_of(&heads[..heads.len() - 1]);
        let siblings = &mut families[from.index() as usize];
        if siblings.is_empty() {
            continue;
        }
        let child = siblings.remove(random.below(siblings.len()));
        if heads.contains(&child) || random.below(2) == 0 {
            let position = random.below(siblings.len() + 1);
            siblings.insert(position, child);
            world.reorder_source::<ChildOf>(from, child, position).unwrap();
        } else {
            let to = random.one_of(&list(heads.iter().copied().filter(|&head| head != from)));
            families[to.index() as usize].push(child);
            world.relate(child, ChildOf, to).unwrap();
        }
        assert_lists(world.children(from), &families[from.index() as usize]);
        if step % 200 == 199 {
            world.compact();
        }
        if step % 20 == 0 {
            assert_eq!(list(world.descendants(root)), descendants(&families, root));
            assert_eq!(list(world.descendants(from)), descendants(&families, from));
        }
    }
    world.check().unwrap();
}
