//! Prints the transposed table of a small game, and draws it.
//!
//! `cargo run --example layout` writes `design/layout.svg`. With a path it writes there instead, and with a number
//! after the path it adds that many tables: `cargo run --example layout -- wide.svg 4096`.

// The fields are here for their sizes.
#![allow(dead_code)]

use std::{env, error::Error, fs};
use transecs::prelude::*;

#[derive(Component)]
struct Position(f32, f32);
#[derive(Component)]
struct Velocity(f32, f32);
#[derive(Component)]
#[component(tracked)]
struct Health(u32);
#[derive(Component)]
#[component(maybe)]
struct OnFire(f32);
#[derive(Component)]
struct Turret(f32);
#[derive(Component)]
struct Player;

/// Returns one of the ships.
fn populate(world: &mut World) -> transecs::Result<Entity> {
    let at = |i: usize| Position(i as f32, 0.0);
    let ship = |i| (at(i), Velocity(0.0, 1.0), Health(100));
    world.spawn_batch((0..200).map(at));
    world.spawn_batch((0..1000).map(|i| (at(i), Velocity(9.0, 0.0))));
    world.spawn((ship(0), Player));

    let ships: Vec<_> = world.spawn_batch((0..60).map(ship)).collect();
    for &ship in &ships[..40] {
        for i in 0..3 {
            world.spawn_child(ship, (at(i), Turret(0.0)))?;
        }
    }
    // These ships move once, to a table with the column. Putting a fire out only clears a bit.
    for &ship in &ships[..24] {
        world.insert(ship, OnFire(1.0))?;
    }
    for &ship in &ships[9..24] {
        world.remove::<OnFire>(ship)?;
    }
    Ok(ships[0])
}

/// Gives each of `tables` entities a different set of run-time components: the bits of its number.
fn fragment(world: &mut World, tables: u32) -> transecs::Result<()> {
    let keys: Vec<_> = (0..u32::BITS).map(|bit| world.define::<f32>(&format!("trait {bit:02}"))).collect();
    for number in 1..=tables {
        let e = world.spawn(Position(0.0, 0.0));
        for (bit, &key) in keys.iter().enumerate() {
            if number >> bit & 1 == 1 {
                world.set_key(e, key, 1.0)?;
            }
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let path = arguments.next().unwrap_or_else(|| concat!(env!("CARGO_MANIFEST_DIR"), "/design/layout.svg").into());

    let mut world = World::new();
    let ship = populate(&mut world)?;
    if let Some(tables) = arguments.next() {
        fragment(&mut world, tables.parse().map_err(|_| format!("`{tables}` is not a number of tables"))?)?;
    }
    world.compact();

    let layout = world.layout();
    println!("{layout}\n\n{}", world.inspect(ship)?);
    fs::write(&path, layout.to_svg()).map_err(|error| format!("cannot write {path}: {error}"))?;
    Ok(())
}
