//! Maybe components against ordinary ones: where the presence bit wins, and where it is the wrong choice.

mod common;

use common::*;
use criterion::Criterion;
use std::marker::PhantomData;
use transecs::prelude::*;

/// The same data, declared either way.
trait Effect: Component + Copy {
    /// As many different components of this kind and size as a benchmark needs.
    type Nth<const N: usize>: Effect;
    const NAME: &str;
    const VALUE: Self;
    fn strength(&self) -> f32;
}

#[derive(Component, Clone, Copy)]
struct Ordinary<const FLOATS: usize, const N: usize = 0>([f32; FLOATS]);

#[derive(Component, Clone, Copy)]
#[component(maybe)]
struct Maybe<const FLOATS: usize, const N: usize = 0>([f32; FLOATS]);

macro_rules! effects {
    ($($kind:ident $name:literal),*) => {$(
        impl<const FLOATS: usize, const N: usize> Effect for $kind<FLOATS, N> {
            type Nth<const M: usize> = $kind<FLOATS, M>;
            const NAME: &str = $name;
            const VALUE: Self = $kind([1.0; FLOATS]);
            fn strength(&self) -> f32 {
                self.0[0]
            }
        }
    )*};
}
effects!(Ordinary "ordinary", Maybe "maybe");

fn main() {
    run(&[
        toggle::<Ordinary<1>>,
        toggle::<Maybe<1>>,
        first_insert::<Ordinary<1>>,
        first_insert::<Maybe<1>>,
        two_of_28::<Ordinary<1>>,
        two_of_28::<Maybe<1>>,
        iterate::<Ordinary<1>>,
        iterate::<Maybe<1>>,
        given_once::<Ordinary<1>>,
        given_once::<Maybe<1>>,
        large::<Ordinary<256>>,
        large::<Maybe<256>>,
        rare::<Ordinary<4>>,
        rare::<Maybe<4>>,
        large_and_rare::<Ordinary<256>>,
        large_and_rare::<Maybe<256>>,
    ]);
}

type Crowd = (World, Vec<Entity>);

/// One table of entities with four components.
fn crowd(rows: usize) -> Crowd {
    let mut world = World::new();
    let entities = spawn_many(&mut world, rows, (body(), Value::<0>(0), Value::<1>(0)));
    (world, entities)
}

fn give<E: Effect>(world: &mut World, entities: &[Entity]) {
    entities.iter().for_each(|&e| world.insert(e, E::VALUE).unwrap());
}

fn give_and_take<E: Effect>(world: &mut World, entities: &[Entity]) {
    give::<E>(world, entities);
    entities.iter().for_each(|&e| world.remove::<E>(e).unwrap());
}

/// In the order of the rows, and then shuffled: among rows that fit in the cache, and among rows that do not.
fn toggle<E: Effect>(criterion: &mut Criterion) {
    let mut toggle = |name, (mut world, entities): Crowd| {
        let mut group = group(criterion, name, 2 * entities.len());
        group.bench_function(E::NAME, |b| b.iter(|| give_and_take::<E>(&mut world, &entities)));
    };
    toggle("toggle", crowd(ENTITIES));
    for (name, rows) in [("toggle_among_16k", 16_000), ("toggle_among_1m", 1_000_000)] {
        let (world, entities) = crowd(rows);
        toggle(name, (world, shuffled(&entities)));
    }
}

/// Times `work` on a new world each time.
fn on_new<E: Effect>(criterion: &mut Criterion, name: &str, new: impl Fn() -> Crowd, work: fn(&mut World, &[Entity])) {
    let mut group = group(criterion, name, ENTITIES);
    after(&mut group, E::NAME, new(), |state| *state = new(), |(world, entities)| work(world, entities));
}

/// Into a world that has never held the component.
fn first_insert<E: Effect>(criterion: &mut Criterion) {
    on_new::<E>(criterion, "first_insert", || crowd(ENTITIES), give::<E>);
}

/// Despawns and moves rows that each hold 2 of 28 effects. Neither should pay for the 26 that only other rows hold.
fn two_of_28<E: Effect>(criterion: &mut Criterion) {
    macro_rules! givers {
        ($($n:literal)*) => { [$(give::<E::Nth<$n>> as fn(&mut World, &[Entity])),*] };
    }
    let givers = givers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27);
    let new = || {
        let ((mut world, entities), mut rng) = (crowd(ENTITIES), Rng::default());
        for &e in &entities {
            let first = rng.below(28);
            [first, (first + 1 + rng.below(27)) % 28].into_iter().for_each(|n| givers[n](&mut world, &[e]));
        }
        (world, entities)
    };
    on_new::<E>(criterion, "despawn_2_of_28", new, |world, all| all.iter().for_each(|&e| world.despawn(e).unwrap()));
    on_new::<E>(criterion, "move_2_of_28", new, give::<Ordinary<2>>);
}

fn iterate<E: Effect>(criterion: &mut Criterion) {
    for percent in [1, 50, 100] {
        Held::<E>::after_toggling(f64::from(percent) / 100.0).walk(criterion, &format!("iterate_{percent}_percent"));
    }
}

/// A value that a tenth of the entities were given, and no other ever had.
fn given_once<E: Effect>(criterion: &mut Criterion) {
    Held::<E>::new(crowd(100_000), 0.1, |_, _| ()).walk(criterion, "given_once");
}

/// A kibibyte that every entity has had, and one in a hundred has now.
fn large<E: Effect>(criterion: &mut Criterion) {
    Held::<E>::after_toggling(0.01).walk(criterion, "large");
}

/// Sixteen bytes that every entity has had, and one in a thousand has now.
fn rare<E: Effect>(criterion: &mut Criterion) {
    Held::<E>::after_toggling(0.001).walk(criterion, "rare");
}

/// A kibibyte that one entity in a thousand was given.
fn large_and_rare<E: Effect>(criterion: &mut Criterion) {
    let mut held = Held::<E>::new(crowd(100_000), 0.001, |_, _| ());
    held.walk(criterion, "large_and_rare");
    let Held { world, holders, .. } = held;
    group(criterion, "large_and_rare_get", holders.len()).bench_function(E::NAME, |b| {
        b.iter(|| holders.iter().map(|&e| world.get::<E>(e).unwrap().strength()).sum::<f32>());
    });
}

/// A compacted crowd of which a random share holds an effect.
struct Held<E> {
    world: World,
    holders: Vec<Entity>,
    /// What the effect adds to the world.
    bytes: usize,
    effect: PhantomData<E>,
}

impl<E: Effect> Held<E> {
    /// `history` is what happens to the whole crowd first.
    fn new((mut world, entities): Crowd, share: f64, history: fn(&mut World, &[Entity])) -> Self {
        world.compact();
        let (without, holders) = (world.stats().bytes(), sample(&entities, share));
        history(&mut world, &entities);
        give::<E>(&mut world, &holders);
        world.compact();
        Held { bytes: world.stats().bytes().saturating_sub(without), world, holders, effect: PhantomData }
    }

    fn after_toggling(share: f64) -> Self {
        Self::new(crowd(ENTITIES), share, give_and_take::<E>)
    }

    /// Times a walk over the holders, and prints the memory that the effect takes.
    fn walk(&mut self, criterion: &mut Criterion, name: &str) {
        let (world, holders, bytes, size) = (&mut self.world, self.holders.len(), self.bytes, size_of::<E>());
        let mut query = Query::<(&mut Position, &E)>::new();
        assert_eq!(query.iter(world).count(), holders);
        let mut ran = false;
        group(criterion, name, holders).bench_function(E::NAME, |b| {
            ran = true;
            b.iter(|| query.iter_mut(world).for_each(|(position, effect)| position.0[0] += effect.strength()));
        });
        if ran {
            println!("{name}/{}: {bytes} bytes after `compact`, for {holders} values of {size} bytes\n", E::NAME);
        }
    }
}
