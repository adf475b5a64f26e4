//! Runs each job at a game's size and at ten times that, and prints its time and memory per item.
//!
//! ```sh
//! cargo bench --bench scale             # or name some: `-- tables churn`
//! ```
//!
//! Work that is linear has a growth near 1, or a few times that where the larger world leaves the processor's cache.
//! Quadratic work has 10. Each time is the best of three runs. Memory is what the job holds after the step, as the
//! allocator counts it, less the benchmark's own lists of entities.
//!
//! The job `battle` grows older instead of larger, and prints a table of its own.

#[allow(dead_code)]
#[path = "../tests/common/allocator.rs"]
mod allocator;
#[path = "scale/battle.rs"]
mod battle;
mod common;

use common::{Position, Value, Velocity, body, shuffled, spawn_many};
use std::time::Instant;
use transecs::{Id, prelude::*};

/// Each with its larger size.
const JOBS: [(&str, usize, fn(&mut Log)); 17] = [
    ("entities", 10_000_000, entities),
    ("tables", 100_000, tables),
    ("tags", 100_000, tags),
    ("keys", 100_000, keys),
    ("relations", 100_000, relations),
    ("queries", 1_000, queries),
    ("chain", 1_000_000, chain),
    ("hooked", 1_000_000, hooked),
    ("children", 1_000_000, children),
    ("targets", 1_000_000, targets),
    ("churn", 1_000_000, churn),
    ("bystanders", 100_000, bystanders),
    ("segments", 10_000, segments),
    ("hooks", 10_000, hooks),
    ("blackboard", 1_000, blackboard),
    ("pairs", 2_000, pairs),
    ("systems", 500, systems),
];

fn main() {
    let (options, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let known = [&JOBS.map(|job| job.0)[..], &["battle"]].concat();
    let is_chosen = |job: &str| names.is_empty() || names.iter().any(|name| name == job);
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        // `cargo bench FILTER` gives its filter to every benchmark, so this is no failure.
        println!("scale: no job is called `{unknown}`; there are {known:?}");
    }
    // `cargo test --benches` only checks that each job works.
    let shrink = if options.iter().any(|option| option == "--bench") { 1 } else { 100 };

    for (name, size, job) in JOBS.into_iter().filter(|job| is_chosen(job.0)) {
        let [small, large] = [size / shrink / 10, size / shrink].map(|items| Log::best_of_three(job, items.max(1)));
        let title = format!("{name}: {}, {}", small.items, large.items);
        println!("\n{title:32}{:>20}{:>8}{:>20}{:>20}", "ns/item", "growth", "bytes/item", "KiB held");
        for (a, b) in small.steps.iter().zip(&large.steps) {
            let [time_a, time_b] = [a.nanos / small.items as f64, b.nanos / large.items as f64];
            let [bytes_a, bytes_b] = [a.held / small.items as f64, b.held / large.items as f64];
            print!("  {:30}{time_a:10.1}{time_b:10.1}{:8.1}", a.name, time_b / time_a);
            println!("{bytes_a:10.1}{bytes_b:10.1}{:10.0}{:10.0}", a.held / 1024.0, b.held / 1024.0);
        }
    }
    if is_chosen("battle") {
        battle::report(shrink);
    }
}

/// One run of a job.
struct Log {
    items: usize,
    held: isize,
    steps: Vec<Step>,
}

struct Step {
    name: &'static str,
    nanos: f64,
    held: f64,
}

impl Log {
    fn best_of_three(job: fn(&mut Log), items: usize) -> Log {
        let [mut best, others @ ..] = [(); 3].map(|()| {
            let mut log = Log { items, held: 0, steps: Vec::new() };
            job(&mut log);
            log
        });
        for other in others {
            best.steps.iter_mut().zip(other.steps).for_each(|(best, other)| best.nanos = best.nanos.min(other.nanos));
        }
        best
    }

    fn step(&mut self, name: &'static str, work: impl FnOnce()) {
        let start = Instant::now();
        self.held += allocator::heap(work).1.bytes;
        self.steps.push(Step { name, nanos: start.elapsed().as_nanos() as f64, held: self.held as f64 });
    }

    /// A first step: spawns an entity for each item.
    fn spawn(&mut self, world: &mut World, bundle: impl Bundle + Copy) -> Vec<Entity> {
        let items = self.items;
        let mut entities = Vec::with_capacity(items);
        self.step("spawn", || entities.extend((0..items).map(|_| world.spawn(bundle))));
        entities
    }

    fn despawn(&mut self, name: &'static str, world: &mut World, entities: &[Entity]) {
        self.step(name, || entities.iter().for_each(|&e| world.despawn(e).unwrap()));
    }
}

type Movers = Query<(&'static mut Position, &'static Velocity)>;

/// Returns how many moved.
fn advance(movers: &mut Movers, world: &mut World) -> usize {
    movers.iter_mut(world).fold(0, |count, (position, velocity)| {
        position.advance(velocity);
        count + 1
    })
}

fn entities(log: &mut Log) {
    let (mut world, mut movers) = (World::new(), Movers::new());
    let all = log.spawn(&mut world, body());
    log.step("iterate", || assert_eq!(advance(&mut movers, &mut world), all.len()));
    log.step("get", || assert!(all.iter().all(|&e| world.get::<Position>(e).unwrap().0[0] == 1.0)));
    log.step("insert", || all.iter().for_each(|&e| world.insert(e, Value::<0>(0)).unwrap()));
    log.despawn("despawn", &mut world, &all);
    log.step("compact", || world.compact());
}

/// Gives each entity the tags that are the bits of its number, and so a table of its own.
fn tell_apart(world: &mut World, entities: &[Entity], tags: &[Entity]) {
    for (number, &e) in entities.iter().enumerate() {
        let own = tags.iter().enumerate().filter(|(bit, _)| number >> bit & 1 == 1);
        own.for_each(|(_, &tag)| world.add_id(e, tag).unwrap());
    }
}

/// Many tables from few components.
fn tables(log: &mut Log) {
    let (mut world, mut movers) = (World::new(), Movers::new());
    let tags = spawn_many(&mut world, 17, ());
    let all = log.spawn(&mut world, body());
    log.step("make", || tell_apart(&mut world, &all, &tags));
    log.step("first run of a query", || assert_eq!(advance(&mut movers, &mut world), all.len()));
    log.step("second run", || assert_eq!(advance(&mut movers, &mut world), all.len()));
    log.step("compact", || world.compact());
    log.despawn("despawn", &mut world, &all);
    log.step("compact", || world.compact());
}

/// Many tables from many components: each entity has a tag of its own.
fn tags(log: &mut Log) {
    let (mut world, mut movers) = (World::new(), Movers::new());
    let (all, tags) = (log.spawn(&mut world, body()), log.spawn(&mut world, ()));
    let pairs = || all.iter().copied().zip(tags.iter().copied());
    log.step("add_id", || pairs().for_each(|(e, tag)| world.add_id(e, tag).unwrap()));
    log.step("has_id", || assert!(pairs().all(|(e, tag)| world.has_id(e, tag))));
    log.step("each", || assert!(pairs().all(|(e, tag)| world.each(tag).eq([e]))));
    log.step("a new query with_id", || {
        assert!(pairs().all(|(e, tag)| Query::<Entity>::new().with_id(tag).iter(&world).eq([e])));
    });
    log.step("iterate", || assert_eq!(advance(&mut movers, &mut world), all.len()));
    log.despawn("despawn the tags", &mut world, &shuffled(&tags));
    log.step("iterate", || assert_eq!(advance(&mut movers, &mut world), all.len()));
    log.step("compact", || world.compact());
}

/// Each entity has a run-time component of its own.
fn keys(log: &mut Log) {
    let mut world = World::new();
    let all = log.spawn(&mut world, body());
    let names: Vec<_> = all.iter().map(Entity::to_string).collect();
    let mut keys = Vec::with_capacity(all.len());
    log.step("define", || keys.extend(names.iter().map(|name| world.define::<u64>(name))));
    log.step("find by name", || assert!(names.iter().all(|name| world.key::<u64>(name).is_ok())));
    log.step("set_key", || all.iter().zip(&keys).for_each(|(&e, &key)| world.set_key(e, key, 7).unwrap()));
    log.step("get_key", || assert!(all.iter().zip(&keys).all(|(&e, &key)| *world.get_key(e, key).unwrap() == 7)));
    let keys: Vec<_> = keys.iter().map(|key| key.entity()).collect();
    log.despawn("despawn the keys", &mut world, &shuffled(&keys));
    log.step("compact", || world.compact());
}

/// Each entity is linked to another by a run-time relation of its own.
fn relations(log: &mut Log) {
    let mut world = World::new();
    let [sources, targets, relations] = [(); 3].map(|()| log.spawn(&mut world, ()));
    let links = || sources.iter().zip(relations.iter().zip(&targets).map(|(&r, &target)| Id::pair(r, target)));
    log.step("add_id", || links().for_each(|(&e, pair)| world.add_id(e, pair).unwrap()));
    log.step("has_id", || assert!(links().all(|(&e, pair)| world.has_id(e, pair))));
    log.despawn("despawn the targets", &mut world, &targets);
    log.despawn("despawn the relations", &mut world, &relations);
    log.step("compact", || world.compact());
}

/// Each query matches 10 tables of its own, so the world grows with the number of queries and what each finds does not.
fn queries(log: &mut Log) {
    let mut world = World::new();
    let tags = spawn_many(&mut world, log.items, ());
    let add_tables = |world: &mut World| {
        for kind in spawn_many(world, 10, ()) {
            for &tag in &tags {
                let e = world.spawn(body());
                [kind, tag].into_iter().for_each(|id| world.add_id(e, id).unwrap());
            }
        }
    };
    let mut queries = Vec::new();
    let run = |queries: &mut [Movers], world: &mut World, rows| {
        queries.iter_mut().for_each(|query| assert_eq!(advance(query, world), rows));
    };
    log.step("make 10 tables", || add_tables(&mut world));
    log.step("new", || queries.extend(tags.iter().map(|&tag| Movers::new().with_id(tag))));
    log.step("first run", || run(&mut queries, &mut world, 10));
    log.step("second run", || run(&mut queries, &mut world, 10));
    log.step("make 10 more tables", || add_tables(&mut world));
    log.step("run after that", || run(&mut queries, &mut world, 20));
    log.step("compact", || world.compact());
    log.step("run after that", || run(&mut queries, &mut world, 20));
}

/// Each entity is the child of the one before.
fn chain(log: &mut Log) {
    let mut world = World::new();
    let all = log.spawn(&mut world, Value::<0>(0));
    let (root, leaf, links) = (all[0], all[all.len() - 1], all.len() - 1);
    log.step("link from the top", || all.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap()));
    log.step("unlink", || all.windows(2).for_each(|pair| world.unrelate::<ChildOf>(pair[1], pair[0]).unwrap()));
    log.step("link from the bottom", || {
        all.windows(2).rev().for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
    });
    log.step("ancestors", || assert_eq!(world.ancestors(leaf).count(), links));
    log.step("descendants", || assert_eq!(world.descendants(root).count(), links));
    log.step("cascade", || {
        let mut depths = Query::<&mut Value<0>>::new();
        depths.view_mut(&mut world).cascade::<ChildOf>(|parent, depth| depth.0 = parent.map_or(0, |depth| depth.0 + 1));
    });
    assert_eq!(world.get::<Value<0>>(leaf).unwrap().0, links as u64);
    log.despawn("despawn the root", &mut world, &[root]);
    assert!(world.is_empty());
    log.step("compact", || world.compact());
}

/// A chain whose every entity and link has a hook that runs as it goes.
fn hooked(log: &mut Log) {
    let mut world = World::new();
    world.insert_resource(Value::<1>(0));
    let count = |world: &mut World| world.resource_mut::<Value<1>>().unwrap().0 += 1;
    world.on_remove::<Value<0>>(move |world, _| count(world));
    world.on_unrelate::<ChildOf>(move |world, _, _| count(world));
    let all = log.spawn(&mut world, Value::<0>(0));
    log.step("link", || all.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap()));
    log.despawn("despawn the root", &mut world, &all[..1]);
    assert_eq!(world.resource::<Value<1>>().unwrap().0, 2 * all.len() as u64 - 1);
}

/// All entities have the same parent.
fn children(log: &mut Log) {
    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.spawn(()));
    let all = log.spawn(&mut world, ());
    let mixed = shuffled(&all);
    log.step("link", || all.iter().for_each(|&e| world.relate(e, ChildOf, first).unwrap()));
    log.step("walk", || assert!(world.children(first).eq(all.iter().copied())));
    log.step("reparent, shuffled", || mixed.iter().for_each(|&e| world.relate(e, ChildOf, second).unwrap()));
    log.step("walk", || assert!(world.children(second).eq(mixed.iter().copied())));
    log.despawn("despawn one by one", &mut world, &all);
    log.step("compact", || world.compact());
}

#[derive(Relation)]
struct Likes(u64);

/// One source is linked to all entities.
fn targets(log: &mut Log) {
    let mut world = World::new();
    let source = world.spawn(());
    let all = log.spawn(&mut world, ());
    let mixed = shuffled(&all);
    log.step("link", || all.iter().for_each(|&e| world.relate(source, Likes(7), e).unwrap()));
    log.step("find, shuffled", || assert!(mixed.iter().all(|&e| world.link::<Likes>(source, e).unwrap().0 == 7)));
    log.step("unlink, shuffled", || mixed.iter().for_each(|&e| world.unrelate::<Likes>(source, e).unwrap()));
    log.step("link again", || all.iter().for_each(|&e| world.relate(source, Likes(7), e).unwrap()));
    log.despawn("despawn the source", &mut world, &[source]);
    log.step("compact", || world.compact());
}

/// An item is a frame, in which a tag and an entity that holds it are born, and the oldest of each die. What the world
/// holds should not grow with the number of frames, and nothing compacts it.
fn churn(log: &mut Log) {
    frames(log, World::new());
}

/// The same frames, in a world that also has as many run-time components as there are frames, which none of them uses.
fn bystanders(log: &mut Log) {
    let (mut world, keys) = (World::new(), log.items);
    log.step("define", || (0..keys).for_each(|number| _ = world.define::<u64>(&number.to_string())));
    frames(log, world);
}

fn frames(log: &mut Log, mut world: World) {
    const ALIVE: usize = 64;
    let (frames, mut living, mut movers) = (log.items, [None; ALIVE], Movers::new());
    log.step("frames", || {
        for frame in 0..frames {
            let (tag, entity) = (world.spawn(()), world.spawn(body()));
            world.add_id(entity, tag).unwrap();
            world.relate(entity, Likes(0), tag).unwrap();
            if let Some(oldest) = living[frame % ALIVE].replace([tag, entity]) {
                oldest.into_iter().for_each(|e| world.despawn(e).unwrap());
            }
            assert_eq!(advance(&mut movers, &mut world), ALIVE.min(frame + 1));
        }
    });
}

/// A chain whose every segment has a child before it is linked, so that each link has to be checked for a cycle.
fn segments(log: &mut Log) {
    let mut world = World::new();
    let [all, sprites] = [(); 2].map(|()| log.spawn(&mut world, ()));
    log.step("add the children", || {
        sprites.iter().zip(&all).for_each(|(&sprite, &segment)| world.relate(sprite, ChildOf, segment).unwrap());
    });
    log.step("link from the top", || all.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap()));
    assert_eq!(world.descendants(all[0]).count(), 2 * all.len() - 1);
}

/// An item is a hook, and all are on one type.
fn hooks(log: &mut Log) {
    let (mut world, hooks) = (World::new(), log.items);
    world.insert_resource(Value::<1>(0));
    let count = |world: &mut World, _| world.resource_mut::<Value<1>>().unwrap().0 += 1;
    log.step("add", || (0..hooks).for_each(|_| _ = world.on_set::<Value<0>>(count)));
    log.step("fire", || _ = world.spawn(Value::<0>(0)));
    assert_eq!(world.resource::<Value<1>>().unwrap().0, hooks as u64);
}

/// An item is a run-time component, and one entity has them all.
fn blackboard(log: &mut Log) {
    let mut world = World::new();
    let board = world.spawn(());
    let keys: Vec<_> = (0..log.items).map(|number| world.define::<u64>(&number.to_string())).collect();
    log.step("set_key", || keys.iter().for_each(|&key| world.set_key(board, key, 7).unwrap()));
    log.step("get_key", || assert!(keys.iter().all(|&key| *world.get_key(board, key).unwrap() == 7)));
}

/// An item is a table with one child in it, and a query for the children of that child's parent.
fn pairs(log: &mut Log) {
    let mut world = World::new();
    let tags = spawn_many(&mut world, 11, ());
    let (children, parents) = (log.spawn(&mut world, body()), log.spawn(&mut world, ()));
    log.step("make the tables", || tell_apart(&mut world, &children, &tags));
    log.step("link", || children.iter().zip(&parents).for_each(|(&e, &to)| world.relate(e, ChildOf, to).unwrap()));
    let (child_of, mut queries) = (world.relation::<ChildOf>(), Vec::new());
    log.step("new", || queries.extend(parents.iter().map(|&to| Movers::new().with_id(Id::pair(child_of, to)))));
    for name in ["first run", "second run"] {
        log.step(name, || queries.iter_mut().for_each(|query| assert_eq!(advance(query, &mut world), 1)));
    }
}

/// Half of the systems run after all of the other half. Those constraints are quadratic in number, so planning may be.
fn systems(log: &mut Log) {
    fn script(_: View<&Position>) {}
    fn input(_: View<Entity>) {}
    let (mut world, mut schedule, half) = (World::new(), Schedule::new(), log.items / 2);
    log.step("add", || {
        (0..half).for_each(|_| _ = schedule.add(script.after(input)));
        (0..half).for_each(|_| _ = schedule.add(input));
    });
    for name in ["plan and run", "second run"] {
        log.step(name, || schedule.run(&mut world).unwrap());
    }
}
