//! A steady population whose combinations of components keep changing, after a minute and after an hour. Neither the
//! tables, the memory nor the time of a frame should grow between the two.
//!
//! In each frame 20 of 1,000 units gain one of 24 statuses for 100 frames, and 2 die and are replaced. A timed frame
//! also runs a query for each status, and one over all units. The frames before it run none.

use crate::common::{Rng, spawn_many};
use std::{collections::VecDeque, hint::black_box, time::Instant};
use transecs::prelude::*;

const UNITS: usize = 1000;
const GAINS: usize = 20;
const DURATION: usize = 100;
const DEATHS: usize = 2;
/// In frames.
const MINUTE: usize = 3600;

#[derive(Component, Clone, Copy)]
struct Health(f32);

#[derive(Component)]
struct Ordinary<const N: usize>(f32);

#[derive(Component)]
#[component(maybe)]
struct Maybe<const N: usize>(f32);

/// Links a unit to the cause of its status.
#[derive(Relation)]
struct Link<const N: usize>(f32);

/// One kind of status, in one form. The second entity is the cause, which only a link keeps.
struct Status {
    gain: fn(&mut World, Entity, Entity),
    /// The unit may be dead, or have lost the status already.
    lose: fn(&mut World, Entity, Entity),
    /// Subtracts the status from the health of its holders.
    drain: Box<dyn FnMut(&mut World)>,
}

macro_rules! component {
    ($kind:ident, $n:literal) => {{
        let mut query = Query::<(&mut Health, &$kind<$n>)>::new();
        Status {
            gain: |world, unit, _| world.insert(unit, $kind::<$n>(1.0)).unwrap(),
            lose: |world, unit, _| _ = world.remove::<$kind<$n>>(unit),
            drain: Box::new(move |world| query.iter_mut(world).for_each(|(health, status)| health.0 -= status.0)),
        }
    }};
}

macro_rules! link {
    ($kind:ident, $n:literal) => {{
        let mut query = Query::<(&mut Health, Targets<$kind<$n>>)>::new();
        Status {
            gain: |world, unit, cause| world.relate(unit, $kind::<$n>(1.0), cause).unwrap(),
            lose: |world, unit, cause| _ = world.unrelate::<$kind<$n>>(unit, cause),
            drain: Box::new(move |world| {
                query.iter_mut(world).for_each(|(health, links)| links.for_each(|(_, status)| health.0 -= status.0));
            }),
        }
    }};
}

macro_rules! statuses {
    ($form:ident, $kind:ident) => {
        statuses!($form, $kind, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)
    };
    ($form:ident, $kind:ident, $($n:literal)*) => { vec![$($form!($kind, $n)),*] };
}

/// Prints a row for each form of status. Every span of time is divided by `shrink`.
pub fn report(shrink: usize) {
    println!("\n{:32}{:>20}{:>20}{:>20}", "battle: a minute, an hour", "tables", "KiB held", "µs/frame");
    let forms = [
        ("ordinary statuses", statuses!(component, Ordinary)),
        ("maybe statuses", statuses!(component, Maybe)),
        ("statuses as links", statuses!(link, Link)),
    ];
    let totals = forms.map(|(name, statuses)| {
        let (mut battle, minute) = (Battle::new(statuses), MINUTE / shrink);
        let [a, b] = [minute, 60 * minute].map(|frame| battle.reading(frame, minute / 6));
        print!("  {name:30}{:10}{:10}{:10}{:10}", a.tables, b.tables, a.bytes / 1024, b.bytes / 1024);
        println!("{:10.1}{:10.1}", a.micros, b.micros);
        battle.run_queries()
    });
    assert_eq!(totals, [totals[0]; 3], "the forms fight the same battle");
}

struct Reading {
    tables: usize,
    /// As the world counts them, which leaves out the queries.
    bytes: usize,
    micros: f64,
}

struct Battle {
    world: World,
    statuses: Vec<Status>,
    everyone: Query<&'static Health>,
    cause: Entity,
    units: Vec<Entity>,
    /// Who gained which status, oldest first.
    gained: VecDeque<(Entity, usize)>,
    rng: Rng,
    frame: usize,
}

impl Battle {
    fn new(statuses: Vec<Status>) -> Battle {
        let mut world = World::new();
        let (cause, units) = (world.spawn(()), spawn_many(&mut world, UNITS, Health(0.0)));
        let (everyone, gained, rng) = (Query::new(), VecDeque::new(), Rng::default());
        Battle { world, statuses, everyone, cause, units, gained, rng, frame: 0 }
    }

    /// Fights until `frame`. The time is the mean of the last `timed` frames, so that occasional work counts.
    fn reading(&mut self, frame: usize, timed: usize) -> Reading {
        (self.frame..frame - timed).for_each(|_| self.fight());
        // The queries catch up with the frames that they missed.
        self.run_queries();
        let start = Instant::now();
        for _ in 0..timed {
            self.fight();
            black_box(self.run_queries());
        }
        let (micros, stats) = (start.elapsed().as_secs_f64() * 1e6 / timed as f64, self.world.stats());
        Reading { tables: stats.tables(), bytes: stats.bytes(), micros }
    }

    fn fight(&mut self) {
        let Battle { world, statuses, cause, units, gained, rng, .. } = self;
        for _ in 0..GAINS {
            let (unit, kind) = (units[rng.below(UNITS)], rng.below(statuses.len()));
            (statuses[kind].gain)(world, unit, *cause);
            gained.push_back((unit, kind));
        }
        for (unit, kind) in gained.drain(..gained.len().saturating_sub(GAINS * DURATION)) {
            (statuses[kind].lose)(world, unit, *cause);
        }
        for _ in 0..DEATHS {
            let unit = &mut units[rng.below(UNITS)];
            world.despawn(*unit).unwrap();
            *unit = world.spawn(Health(0.0));
        }
        self.frame += 1;
    }

    /// Returns a digest of all health.
    fn run_queries(&mut self) -> u64 {
        self.statuses.iter_mut().for_each(|status| (status.drain)(&mut self.world));
        self.everyone.iter(&self.world).map(|health| u64::from(health.0.to_bits())).sum()
    }
}
