//! A space battle without a window: about 100,000 ships and missiles move, home in on each other, spawn and die.
//!
//! ```sh
//! cargo run --release --example game_loop
//! ```
//!
//! The checksum is the same on every run and every platform: the world's ids and order depend only on the calls made,
//! the dice are seeded, and the arithmetic is that which IEEE 754 defines exactly (`sqrt`, but no `sin` or `powf`).

use transecs::{Result, prelude::*};

const SHIPS: u32 = 80_000;
const FRAMES: u32 = 300;
/// The arena is a square from 0 to this.
const ARENA: f32 = 1000.0;

#[derive(Component, Clone, Copy)]
struct Position(f32, f32);

#[derive(Component)]
struct Velocity(f32, f32);

/// Steers towards another entity. Ships and missiles both can.
#[derive(Component)]
struct Homing {
    target: Entity,
    speed: f32,
}

#[derive(Component)]
struct Ship {
    /// Its place in `Game::fleet`.
    berth: usize,
    hull: f32,
}

#[derive(Component)]
struct Missile {
    fuel: u32,
}

/// Frames until the next shot.
#[derive(Component)]
struct Launcher(u32);

/// The share of a hit that gets through.
#[derive(Component)]
struct Armour(f32);

/// Hull regained in each frame.
#[derive(Component)]
struct Repair(f32);

/// The share of its velocity that a ship keeps in each frame.
#[derive(Component)]
struct Drag(f32);

#[derive(Component)]
struct Fireproof;

/// Frames until the fire goes out.
#[derive(Component)]
struct Burning(u32);

/// A query is a cache that borrows nothing, so the game keeps each beside the world and reuses it in every frame.
#[derive(Default)]
struct Game {
    world: World,
    dice: Dice,
    /// The living ships. A new one takes the berth of each that dies.
    fleet: Vec<Entity>,
    tally: Tally,

    movers: Query<(&'static mut Position, &'static mut Velocity)>,
    dragged: Query<(&'static mut Velocity, &'static Drag)>,
    seekers: Query<(&'static Position, &'static mut Velocity, &'static mut Homing)>,
    positions: Query<&'static Position>,
    launchers: Query<(&'static Position, &'static mut Launcher)>,
    missiles: Query<(Entity, &'static Position, &'static Homing, &'static mut Missile)>,
    victims: Query<(&'static Position, &'static mut Ship, Option<&'static Armour>, Has<Fireproof>)>,
    fires: Query<(Entity, &'static mut Ship, &'static mut Burning)>,
    repairs: Query<(&'static mut Ship, &'static Repair), Without<Burning>>,
    ships: Query<&'static Ship>,
}

#[derive(Default)]
struct Tally {
    launched: usize,
    hits: usize,
    misses: usize,
    wrecks: usize,
}

impl Game {
    fn new() -> Result<Game> {
        let mut game = Game::default();
        game.fleet.extend(game.world.spawn_batch((0..SHIPS).map(|_| ())));
        for berth in 0..game.fleet.len() {
            game.equip(berth)?;
        }
        Ok(game)
    }

    /// Makes a ship of the entity in a berth. Six optional parts give 64 kinds.
    fn equip(&mut self, berth: usize) -> Result<()> {
        let Game { world, dice, fleet, .. } = self;
        let ship = fleet[berth];
        let position = Position(dice.between(0.0, ARENA), dice.between(0.0, ARENA));
        let velocity = Velocity(dice.between(-1.0, 1.0), dice.between(-1.0, 1.0));
        world.insert(ship, (Ship { berth, hull: dice.between(20.0, 100.0) }, position, velocity))?;
        if dice.one_in(2) {
            world.insert(ship, Launcher(dice.below(100)))?;
        }
        if dice.one_in(4) {
            world.insert(ship, Homing { target: dice.pick(fleet), speed: 2.0 })?;
        }
        if dice.one_in(3) {
            world.insert(ship, Armour(dice.between(0.3, 0.8)))?;
        }
        if dice.one_in(3) {
            world.insert(ship, Repair(0.1))?;
        }
        if dice.one_in(5) {
            world.insert(ship, Drag(0.99))?;
        }
        if dice.one_in(2) {
            world.insert(ship, Fireproof)?;
        }
        Ok(())
    }

    fn frame(&mut self) -> Result<()> {
        self.launch();
        self.steer()?;
        self.fly();
        self.strike()?;
        self.burn_and_repair()?;
        self.replace_wrecks()
    }

    fn launch(&mut self) {
        // A loop borrows the world, so what it wants to spawn waits in a list.
        let mut shots = Vec::new();
        self.launchers.iter_mut(&mut self.world).for_each(|(&position, launcher)| {
            launcher.0 = launcher.0.checked_sub(1).unwrap_or_else(|| {
                let homing = Homing { target: self.dice.pick(&self.fleet), speed: 12.0 };
                shots.push((Missile { fuel: 80 }, position, Velocity(0.0, 0.0), homing));
                100
            });
        });
        self.tally.launched += shots.len();
        self.world.spawn_batch(shots);
    }

    fn steer(&mut self) -> Result<()> {
        // `split` gives several views at once, since neither writes what the other uses.
        let (mut seekers, positions) = self.world.split((&mut self.seekers, &mut self.positions))?;
        seekers.iter_mut().for_each(|(from, velocity, homing)| match positions.get(homing.target) {
            Ok(to) => {
                let scale = homing.speed / distance(from, to).max(homing.speed);
                velocity.0 += ((to.0 - from.0) * scale - velocity.0) * 0.25;
                velocity.1 += ((to.1 - from.1) * scale - velocity.1) * 0.25;
            }
            // A dead entity's handle stays dead, even once its slot has been reused.
            Err(_) => homing.target = self.dice.pick(&self.fleet),
        });
        Ok(())
    }

    fn fly(&mut self) {
        self.dragged.iter_mut(&mut self.world).for_each(|(velocity, drag)| {
            *velocity = Velocity(velocity.0 * drag.0, velocity.1 * drag.0);
        });
        self.movers.iter_mut(&mut self.world).for_each(|(position, velocity)| {
            let bounce = |at: f32, speed: f32| if (0.0..=ARENA).contains(&(at + speed)) { speed } else { -speed };
            *velocity = Velocity(bounce(position.0, velocity.0), bounce(position.1, velocity.1));
            *position = Position(position.0 + velocity.0, position.1 + velocity.1);
        });
    }

    fn strike(&mut self) -> Result<()> {
        let (mut spent, mut ignited) = (Vec::new(), Vec::new());
        let (mut missiles, mut victims) = self.world.split((&mut self.missiles, &mut self.victims))?;
        for (entity, from, homing, missile) in &mut missiles {
            missile.fuel -= 1;
            if let Ok((to, ship, armour, fireproof)) = victims.get_mut(homing.target)
                && distance(from, to) < homing.speed
            {
                ship.hull -= 40.0 * armour.map_or(1.0, |armour| armour.0);
                if !fireproof {
                    ignited.push(homing.target);
                }
                self.tally.hits += 1;
                spent.push(entity);
            } else if missile.fuel == 0 {
                self.tally.misses += 1;
                spent.push(entity);
            }
        }
        ignited.into_iter().try_for_each(|ship| self.world.insert(ship, Burning(30)))?;
        spent.into_iter().try_for_each(|missile| self.world.despawn(missile))
    }

    fn burn_and_repair(&mut self) -> Result<()> {
        let mut quenched = Vec::new();
        // Both views write `Ship`, but `Without<Burning>` proves that they share no entity.
        let (mut fires, mut repairs) = self.world.split((&mut self.fires, &mut self.repairs))?;
        fires.iter_mut().for_each(|(entity, ship, fire)| {
            ship.hull -= 0.5;
            fire.0 -= 1;
            if fire.0 == 0 {
                quenched.push(entity);
            }
        });
        repairs.iter_mut().for_each(|(ship, repair)| ship.hull = (ship.hull + repair.0).min(100.0));
        quenched.into_iter().try_for_each(|ship| self.world.remove::<Burning>(ship))
    }

    fn replace_wrecks(&mut self) -> Result<()> {
        let wrecks = self.ships.iter(&self.world).filter(|ship| ship.hull <= 0.0);
        for berth in wrecks.map(|ship| ship.berth).collect::<Vec<_>>() {
            self.world.despawn(self.fleet[berth])?;
            self.fleet[berth] = self.world.spawn(());
            self.equip(berth)?;
            self.tally.wrecks += 1;
        }
        Ok(())
    }

    /// Checks that every ship and missile is accounted for, and hashes them in the order of iteration.
    fn audit(&self) -> Result<u64> {
        let (world, Tally { launched, hits, misses, wrecks }) = (&self.world, &self.tally);
        world.check()?;
        assert!([hits, misses, wrecks].iter().all(|&&count| count > 0), "there was no battle");
        assert_eq!(world.iter::<&Missile>().count(), launched - hits - misses);
        assert_eq!(world.len(), self.fleet.len() + launched - hits - misses);
        for (berth, &ship) in self.fleet.iter().enumerate() {
            assert_eq!(world.get::<Ship>(ship)?.berth, berth);
        }
        let words = world.iter::<(Entity, &Position, Option<&Ship>)>().flat_map(|(entity, position, ship)| {
            let [x, y, hull] = [position.0, position.1, ship.map_or(0.0, |ship| ship.hull)].map(f32::to_bits);
            [entity.to_bits(), x.into(), y.into(), hull.into()]
        });
        Ok(words.fold(0, |hash, word| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    }
}

fn distance(a: &Position, b: &Position) -> f32 {
    let (x, y) = (b.0 - a.0, b.1 - a.1);
    (x * x + y * y).sqrt()
}

/// A linear congruential generator. It never computes in `usize`, whose width depends on the platform.
#[derive(Default)]
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * u64::from(limit)) >> 32) as u32
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.below(chances) == 0
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.below(1 << 24) as f32 / (1 << 24) as f32)
    }

    fn pick(&mut self, entities: &[Entity]) -> Entity {
        entities[self.below(entities.len() as u32) as usize]
    }
}

/// Plays the whole battle, and returns its checksum. As WebAssembly, which has no clock and prints nothing, the program
/// exports this.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
extern "C" fn battle_checksum() -> u64 {
    let play = || {
        let mut game = Game::new()?;
        (0..FRAMES).try_for_each(|_| game.frame())?;
        game.audit()
    };
    play().expect("the battle names only living entities")
}

#[cfg(target_family = "wasm")]
fn main() {
    println!("checksum {:016x}", battle_checksum());
}

#[cfg(not(target_family = "wasm"))]
fn main() -> Result<()> {
    let mut game = Game::new()?;
    let mut times = Vec::new();
    for frame in 1..=FRAMES {
        let start = std::time::Instant::now();
        game.frame()?;
        let time = start.elapsed();
        times.push(time);
        if frame % 50 == 0 {
            let stats = game.world.stats();
            println!("frame {frame:3}: {time:.2?}, {} entities in {} tables", stats.entities(), stats.tables());
        }
    }
    times.sort();
    let [best, median, worst] = [0, times.len() / 2, times.len() - 1].map(|rank| times[rank]);
    println!("frame times: best {best:.2?}, median {median:.2?}, worst {worst:.2?}");

    let Tally { launched, hits, misses, wrecks } = game.tally;
    println!("{launched} missiles launched: {hits} hit, {misses} ran out of fuel; {wrecks} ships replaced");
    let checksum = game.audit()?;
    assert_eq!(checksum, battle_checksum(), "a replay in a new world ended differently");
    println!("checksum {checksum:016x}");
    Ok(())
}
