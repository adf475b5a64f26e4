//! A meadow run by a `Schedule`: rabbits graze, breed and starve.
//!
//! ```sh
//! cargo run --release --example schedule
//! ```
//!
//! It prints the order of the systems and their conflicts, then plays the same seasons on 1, 2 and 8 threads. The
//! census is the same each time, down to the rabbits' entity ids.

use transecs::{Result, prelude::*};

const PATCHES: u32 = 20_000;
const DAYS: u32 = 200;

#[derive(Component)]
struct Grass(u32);

/// The patch that a rabbit is on.
#[derive(Component)]
struct At(u32);

#[derive(Component)]
struct Energy(u32);

/// The patches' entities, by number.
#[derive(Component)]
struct Meadow(Vec<Entity>);

#[derive(Component)]
struct Day(u32);

#[derive(Component, Debug, Default, PartialEq)]
struct Census {
    born: usize,
    starved: usize,
    youngest: Option<Entity>,
}

struct Born(Entity);
struct Starved;

fn dawn(mut day: ResMut<Day>) {
    day.0 += 1;
}

fn is_summer(day: Res<Day>) -> bool {
    day.0 % 40 < 30
}

fn grow(mut patches: View<&mut Grass>) {
    patches.par_iter_mut().for_each(|grass| grass.0 = (grass.0 + 1).min(12));
}

/// It shares nothing with `grow`, so the two can run at the same time.
fn hop(rabbits: View<(Entity, &mut At)>, day: Res<Day>) {
    for (rabbit, at) in rabbits {
        let dice = (rabbit.to_bits() ^ (u64::from(day.0) << 20)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 57;
        at.0 = (at.0 + dice as u32) % PATCHES;
    }
}

/// A system can fail. The schedule's error then names it.
fn graze(rabbits: View<(&At, &mut Energy)>, mut patches: View<&mut Grass>, meadow: Res<Meadow>) -> Result<()> {
    for (at, energy) in rabbits {
        let grass = patches.get_mut(meadow.0[at.0 as usize])?;
        energy.0 = (energy.0 + std::mem::take(&mut grass.0)).saturating_sub(4);
    }
    Ok(())
}

/// A `Spawner` knows the id at once, though the rabbit appears only when the commands are applied.
fn breed(rabbits: View<(&At, &mut Energy)>, mut spawner: Spawner, mut births: MessageWriter<Born>) {
    for (at, energy) in rabbits.into_iter().filter(|(_, energy)| energy.0 >= 40) {
        energy.0 -= 25;
        births.send(Born(spawner.spawn((At(at.0), Energy(15)))));
    }
}

fn starve(rabbits: View<(Entity, &Energy)>, commands: &mut Commands, mut deaths: MessageWriter<Starved>) {
    for (rabbit, _) in rabbits.iter().filter(|(_, energy)| energy.0 == 0) {
        commands.despawn(rabbit);
        deaths.send(Starved);
    }
}

fn count(mut census: ResMut<Census>, mut births: MessageReader<Born>, mut deaths: MessageReader<Starved>) {
    for birth in births.read() {
        census.born += 1;
        census.youngest = Some(birth.0);
    }
    census.starved += deaths.read().count();
}

fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(dawn).add(grow.run_if(is_summer)).add(graze).add(hop.before(graze));
    schedule.add((breed.run_if(is_summer), starve)).flush().add(count);
    schedule
}

fn play() -> Result<Census> {
    let mut world = World::new();
    let meadow = Meadow(world.spawn_batch((0..PATCHES).map(|_| Grass(6))).collect());
    world.spawn_batch((0..PATCHES).step_by(50).map(|patch| (At(patch), Energy(20))));
    world.insert_resource(meadow);
    world.insert_resource(Day(0));
    world.insert_resource(Census::default());

    let mut schedule = schedule();
    (0..DAYS).try_for_each(|_| schedule.run(&mut world))?;
    world.take_resource()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{}", schedule());

    let mut censuses = Vec::new();
    for threads in [1, 2, 8] {
        // A schedule uses the pool that it is called in. Outside any, that is rayon's global one.
        let census = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(play)?;
        println!("threads: {threads}, {census:?}");
        censuses.push(census);
    }
    assert!(censuses.iter().all(|census| *census == censuses[0]));
    Ok(())
}
