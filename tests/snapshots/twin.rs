//! A world mispredicts with every kind of operation and is restored. It must then be, and stay, like a twin that has
//! only ever done what counts.

use crate::counted::{Counted, MaybeCounted, counted, living};
use crate::{Health, Likes, Name, Nth, Position, Speed, Stunned, restore};
use std::fmt::Write;
use transecs::{Disabled, Id, Key, Snapshot, prelude::*};

struct Rng(u64);

impl Rng {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// What a game remembers outside its world. Some of it may be dead.
#[derive(Clone, Default)]
struct Known {
    entities: Vec<Entity>,
    /// Those that have served as tags or relations.
    ids: Vec<Entity>,
    numbers: Vec<Key<u32>>,
    values: Vec<Key<Counted>>,
}

const KEY_NAMES: [&str; 3] = ["a", "b", "c"];

/// The entities of a few types. Their ids differ between the twins.
fn type_entity(world: &mut World, nth: usize) -> Entity {
    match nth {
        0 => world.component::<Position>(),
        1 => world.component::<Counted>(),
        _ => world.relation::<Likes>(),
    }
}

/// Mostly a recent entity, now and then an old one or a type's.
fn pick(world: &mut World, known: &Known, rng: &mut Rng) -> Entity {
    match (rng.below(12), known.entities.len()) {
        (0, _) | (_, 0) => type_entity(world, rng.below(3)),
        (1 | 2, len) => known.entities[rng.below(len)],
        (_, len) => known.entities[len - 1 - rng.below(len.min(10))],
    }
}

fn pick_id(world: &mut World, known: &mut Known, rng: &mut Rng) -> Entity {
    if known.ids.is_empty() || rng.below(4) == 0 {
        known.ids.push(world.spawn(()));
    }
    known.ids[known.ids.len() - 1 - rng.below(known.ids.len().min(4))]
}

fn toggle<T: Component>(world: &mut World, entity: Entity, value: T) {
    _ = if world.has::<T>(entity) { world.remove::<T>(entity) } else { world.insert(entity, value) };
}

/// Does one thing. Failures are part of the game.
fn step(world: &mut World, known: &mut Known, rng: &mut Rng) {
    let (a, b, n) = (pick(world, known, rng), pick(world, known, rng), rng.below(1000) as u32);
    match rng.below(40) {
        0 | 1 => known.entities.push(world.spawn((Position(n as i32), Health(n)))),
        2 | 3 => known.entities.push(world.spawn((Speed(1, n), counted(n), MaybeCounted(counted(n))))),
        4 => known.entities.push(world.reserve()),
        5 if n < 150 => {
            let batch = (0..n).map(|n| (Speed(2, n), counted(n), Stunned(n as u16), MaybeCounted(counted(n))));
            known.entities.extend(world.spawn_batch(batch).step_by(30));
        }
        5..=7 => _ = world.despawn(a),
        8 => toggle(world, a, Position(n as i32)),
        9 => toggle(world, a, Name(n.to_string())),
        10 => toggle(world, a, Stunned(n as u16)),
        11 => toggle(world, a, MaybeCounted(counted(n))),
        12 => toggle(world, a, counted(n)),
        13 => toggle(world, a, Disabled),
        14 if n < 300 => toggle(world, a, Nth::<0>(n)),
        14 if n < 600 => toggle(world, a, Nth::<1>(n)),
        14 => _ = world.insert(a, (Nth::<2>(n), Health(n))),
        15 => world.iter_mut::<&mut Speed>().for_each(|speed| speed.1 += n),
        16 | 17 => _ = world.relate(a, ChildOf, b),
        18 => _ = world.relate(a, Likes(n.to_string()), b),
        19 => known.entities.iter().rev().take(11).for_each(|&b| _ = world.relate(a, counted(n), b)),
        20 => _ = world.targets::<Counted>(a).nth(n as usize % 3).map(|b| world.unrelate::<Counted>(a, b)),
        21 => _ = world.sources::<Counted>(a).next_back().map(|b| world.reorder_source::<Counted>(a, b, 0)),
        22..=27 => {
            let id = pick_id(world, known, rng);
            _ = match rng.below(8) {
                0..=2 => world.add_id(a, id),
                3 | 4 => world.add_id(a, Id::pair(id, b)),
                5 => world.remove_id(a, id).and(world.remove_id(b, Id::any_target(id))),
                _ => world.despawn(id),
            };
        }
        28 => known.numbers.push(world.define(KEY_NAMES[rng.below(3)])),
        29 => known.values.push(world.define(KEY_NAMES[rng.below(3)])),
        30 => _ = known.numbers.last().map(|&key| world.set_key(a, key, n)),
        31 => _ = known.values.last().map(|&key| world.set_key(a, key, counted(n))),
        32 if n < 500 => _ = known.numbers.last().map(|key| world.despawn(key.entity())),
        32 => _ = known.values.last().map(|key| world.despawn(key.entity())),
        33 if n < 300 => _ = world.take_resource::<Counted>(),
        33 if n < 600 => world.insert_resource(counted(n)),
        33 => world.insert_resource(MaybeCounted(counted(n))),
        34 => known.entities.extend(world.clone_entity(a)),
        35 => known.entities.extend(world.clone_tree(a)),
        36 if n < 500 => world.compact(),
        36 => _ = world.clear_entity(a),
        37 => {
            let relation = type_entity(world, 0);
            _ = world.add_id(a, Id::pair(relation, b));
        }
        38 if n < 50 => world.clear(),
        // Enough dead tables for a sweep.
        39 if n < 100 => {
            for _ in 0..100 {
                let tag = world.spawn(());
                _ = world.add_id(a, tag);
                world.despawn(tag).unwrap();
            }
        }
        _ => _ = world.get_mut::<Health>(a).map(|mut health| health.0 += 1),
    }
}

fn play(world: &mut World, known: &mut Known, seed: u64) {
    let mut rng = Rng(seed);
    (0..1 + rng.below(30)).for_each(|_| step(world, known, &mut rng));
}

type Row<'a> = (
    (Option<&'a Position>, Option<&'a Speed>, Option<&'a Name>, Option<&'a Health>, Option<&'a Stunned>),
    (Option<&'a Counted>, Option<&'a MaybeCounted>, Option<&'a Nth<0>>, Option<&'a Nth<1>>, Option<&'a Nth<2>>),
    Has<Disabled>,
);

/// All that can be seen of a world, in order, as lines.
fn describe(world: &mut World, known: &Known) -> Vec<String> {
    // Any change brings reserved entities to life.
    let types = [0, 1, 2].map(|nth| type_entity(world, nth));
    world.remove::<()>(types[0]).unwrap();
    let label = |e: Entity| types.iter().position(|&t| t == e).map_or(e.to_string(), |nth| format!("type {nth}"));
    let list = |entities: &mut dyn Iterator<Item = Entity>| entities.map(label).collect::<Vec<_>>();

    let stats = world.stats();
    let mut lines = vec![format!("{:?}", (stats.entities(), stats.tables(), stats.columns(), stats.links()))];
    lines.push(format!("{:?}", world.resource::<MaybeCounted>().ok()));
    for e in world.iter::<(Entity, Has<Disabled>)>().map(|(e, _)| e).chain(types) {
        let mut line = format!("{}: {:?}", label(e), world.fetch::<Row>(e).unwrap());
        let likes = world.targets::<Likes>(e).map(|to| (label(to), world.link::<Likes>(e, to).unwrap()));
        let counts = world.targets::<Counted>(e).map(|to| (label(to), world.link::<Counted>(e, to).unwrap()));
        write!(line, "{:?}{:?}", likes.collect::<Vec<_>>(), counts.collect::<Vec<_>>()).unwrap();
        let sources = [world.children(e), world.sources::<Likes>(e), world.sources::<Counted>(e)];
        write!(line, "{:?}", sources.map(|mut sources| list(&mut sources))).unwrap();
        lines.push(line);
    }
    for &id in known.ids.iter().chain(&types[..1]) {
        let holders = [Id::from(id), Id::any_target(id)].map(|id| list(&mut world.each(id)));
        let recent = known.entities.iter().rev().take(12);
        let pairs: Vec<_> = recent.map(|&target| list(&mut world.each(Id::pair(id, target)))).collect();
        let on_types = types.map(|e| (world.has_id(e, id), world.has_id(e, Id::any_target(id))));
        lines.push(format!("id {}: {holders:?} {pairs:?} {on_types:?}", label(id)));
    }
    for &key in &known.numbers {
        let on_types = types.map(|e| world.get_key(e, key).ok());
        lines.push(format!("{key:?}: {:?} {on_types:?}", world.iter_key(key).collect::<Vec<_>>()));
    }
    for &key in &known.values {
        let on_types = types.map(|e| world.get_key(e, key).ok());
        lines.push(format!("{key:?}: {:?} {on_types:?}", world.iter_key(key).collect::<Vec<_>>()));
    }
    lines.push(format!("{:?}", KEY_NAMES.map(|name| (world.key::<u32>(name).ok(), world.key::<Counted>(name).ok()))));
    lines
}

#[derive(Default)]
struct Game {
    world: World,
    known: Known,
    /// The seeds of the frames that lead to this state.
    history: Vec<u64>,
}

impl Game {
    fn play(&mut self, seed: u64) {
        play(&mut self.world, &mut self.known, seed);
        self.history.push(seed);
    }

    #[track_caller]
    fn assert_like(&mut self, twin: &mut Game, seed: u64) {
        let (found, expected) = (describe(&mut self.world, &self.known), describe(&mut twin.world, &twin.known));
        found.iter().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected, "seed {seed}"));
        assert_eq!(found.len(), expected.len(), "seed {seed}");
    }
}

fn run(seed: u64, rounds: usize) {
    let (mut rng, mut game) = (Rng(seed), Game::default());
    let mut saves: Vec<(Snapshot, Known, Vec<u64>)> = Vec::new();
    let mut cached = Query::<(Entity, &Speed, Option<&Counted>)>::new();
    for _ in 0..rounds {
        let mut snapshot = if saves.len() == 3 { saves.swap_remove(rng.below(3)).0 } else { Snapshot::default() };
        game.world.snapshot_into(&mut snapshot).unwrap();
        saves.push((snapshot, game.known.clone(), game.history.clone()));
        (0..rng.below(3)).for_each(|_| game.play(rng.below(1 << 30) as u64));
        cached.iter(&game.world).for_each(drop);

        // Any of them, so also one from a future that was abandoned.
        let (snapshot, known, history) =
            &saves[if rng.below(3) == 0 { rng.below(saves.len()) } else { saves.len() - 1 }];
        restore(&mut game.world, snapshot);
        (game.known, game.history) = (known.clone(), history.clone());
        let fresh: Vec<_> = game.world.iter::<(Entity, &Speed, Option<&Counted>)>().collect();
        assert_eq!(format!("{:?}", cached.iter(&game.world).collect::<Vec<_>>()), format!("{fresh:?}"), "seed {seed}");

        let mut twin = Game::default();
        history.iter().for_each(|&seed| twin.play(seed));
        game.assert_like(&mut twin, seed);
        let next = rng.below(1 << 30) as u64;
        game.play(next);
        twin.play(next);
        game.assert_like(&mut twin, seed);
        game.world.check().unwrap();
    }
}

#[test]
fn a_world_that_mispredicted_and_was_restored_stays_like_its_twin() {
    let (seeds, rounds) = if cfg!(miri) { (1, 3) } else { (30, 12) };
    for seed in 0..seeds {
        run(seed, rounds);
        assert_eq!(living(), 0, "seed {seed}");
    }
}
