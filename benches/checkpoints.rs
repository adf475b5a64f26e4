//! Checkpoints and rewinds beside snapshots and restores, after a frame that has written some or all of a large world.
//!
//! A name is a `String`, whose clone allocates, or sixteen bytes, which make a snapshot little more than a `memcpy`.

mod common;

use common::*;
use criterion::Criterion;
use transecs::{Checkpoint, prelude::*};

const ROWS: usize = 200_000;
/// So many kinds of marker spread the entities over 64 tables.
const MARKERS: usize = 6;
/// The depth of a rollback game's ring.
const RING: usize = 8;

#[derive(Component, Clone, Copy)]
#[component(tracked)]
struct Health(u32);

/// Keeps the few entities that move in tables of their own.
#[derive(Component, Clone, Copy)]
struct Awake;

#[derive(Component, Clone, Copy, Default)]
struct Marker<const N: usize>;

#[derive(Component, Clone)]
struct HeapName(String);

#[derive(Component, Clone, Copy)]
struct InlineName([u8; 16]);

trait Name: Component<Mode = transecs::ReadWrite> {
    const KIND: &str;

    fn new(number: usize) -> Self;

    fn edit(&mut self);
}

impl Name for HeapName {
    const KIND: &str = "String names";

    fn new(number: usize) -> Self {
        HeapName(format!("unit {number}"))
    }

    fn edit(&mut self) {
        self.0.make_ascii_uppercase();
    }
}

impl Name for InlineName {
    const KIND: &str = "Copy names";

    fn new(number: usize) -> Self {
        InlineName((number as u128).to_le_bytes())
    }

    fn edit(&mut self) {
        self.0[15] ^= 1;
    }
}

struct Game {
    world: World,
    entities: Vec<Entity>,
    rng: Rng,
}

impl Game {
    fn new<N: Name>() -> Game {
        let mut world = World::new();
        let entities: Vec<_> = world.spawn_batch((0..ROWS).map(|n| (body(), Health(100), N::new(n)))).collect();
        let marks = [mark::<0>, mark::<1>, mark::<2>, mark::<3>, mark::<4>, mark::<5>];
        for (n, &entity) in entities.iter().enumerate().skip(1) {
            (0..MARKERS).filter(|bit| n >> bit & 1 == 1).for_each(|bit| marks[bit](&mut world, entity));
            world.relate(entity, ChildOf, entities[(n - 1) / 4]).unwrap();
        }
        sample(&entities, 0.01).into_iter().for_each(|entity| world.insert(entity, Awake).unwrap());
        world.compact();
        Game { world, entities, rng: Rng::default() }
    }

    fn move_the_awake(&mut self) {
        let movers = self.world.iter_mut::<(&mut Position, &Velocity, &Awake)>();
        movers.for_each(|(position, velocity, _)| position.advance(velocity));
    }

    /// Also replaces one of them, so that a table's rows, the free ids and the hierarchy change.
    fn move_and_replace_one<N: Name>(&mut self) {
        self.move_the_awake();
        let mut leaves = self.world.iter::<(Entity, &Awake, Has<Sources<ChildOf>>)>().filter(|row| !row.2);
        let (leaf, ..) = leaves.next().unwrap();
        self.world.despawn(leaf).unwrap();
        self.world.spawn_child(self.entities[0], (body(), Health(100), N::new(0), Awake)).unwrap();
    }

    fn hurt_a_few(&mut self) {
        for _ in 0..ROWS / 100 {
            self.world.get_mut::<Health>(self.entities[self.rng.below(ROWS)]).unwrap().0 ^= 1;
        }
    }

    fn write_everything<N: Name>(&mut self) {
        let all = self.world.iter_mut::<(&mut Position, &mut Velocity, &mut Health, &mut N)>();
        all.for_each(|(position, velocity, mut health, name)| {
            position.advance(velocity);
            (velocity.0[0], health.0) = (-velocity.0[0], health.0 ^ 1);
            name.edit();
        });
    }
}

fn mark<const N: usize>(world: &mut World, entity: Entity) {
    world.insert(entity, Marker::<N>).unwrap();
}

fn main() {
    run(&[frames::<HeapName>, frames::<InlineName>]);
}

fn frames<N: Name>(criterion: &mut Criterion) {
    let frames: [(&str, fn(&mut Game)); 4] = [
        ("1% in own tables", Game::move_the_awake),
        ("1% and a spawn", Game::move_and_replace_one::<N>),
        ("1% scattered", Game::hurt_a_few),
        ("everything", Game::write_everything::<N>),
    ];
    for (name, frame) in frames {
        let mut group = group(criterion, &format!("{}/{name}", N::KIND), ROWS);
        let mut game = Game::new::<N>();

        let mut snapshot = game.world.snapshot().unwrap();
        let capture = |(game, saved): &mut (&mut Game, &mut _)| game.world.snapshot_into(saved).unwrap();
        after(&mut group, "snapshot_into", (&mut game, &mut snapshot), |state| frame(state.0), capture);
        after(&mut group, "restore", &mut game, |game| frame(game), |game| game.world.restore(&snapshot).unwrap());
        drop(snapshot);

        for depth in [1, RING] {
            let mut ring = vec![Checkpoint::default(); depth];
            ring.iter_mut().for_each(|saved| game.world.checkpoint_into(saved).unwrap());
            let play = |(game, ring): &mut (&mut Game, &mut Vec<Checkpoint>)| {
                frame(game);
                ring.rotate_left(1);
            };
            let capture =
                |(game, ring): &mut (&mut Game, &mut Vec<_>)| game.world.checkpoint_into(&mut ring[0]).unwrap();
            after(&mut group, &format!("checkpoint_into/{depth}"), (&mut game, &mut ring), play, capture);
            let play = |game: &mut &mut Game| (0..depth).for_each(|_| frame(game));
            after(&mut group, &format!("rewind/{depth}"), &mut game, play, |game| game.world.rewind(&ring[0]).unwrap());
        }
    }
}
