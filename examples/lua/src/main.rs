//! A Lua script with components of its own, which survives a rewind and a save. The program checks its own results.
//!
//! `scripts/game.lua` is the game, and `scripts/mistakes.lua` tries bad input. Of the binding, read `host` first.

#![forbid(unsafe_code)]

mod column;
mod components;
mod host;
mod query;
mod schema;

use components::Position;
use host::{Api, Host};
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua};
use std::{ops::Range, rc::Rc};
use transecs::{Checkpoint, World};

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Turns a failure into a Lua error that says what was tried, and on which component.
fn explain<T>(verb: &str, name: &str, attempt: impl FnOnce() -> Fallible<T>) -> mlua::Result<T> {
    attempt().map_err(|cause| mlua::Error::runtime(format!("cannot {verb} `{name}`: {cause}")))
}

/// A world, and a Lua state that has run the game's definitions on it.
struct Game {
    lua: Lua,
    host: Rc<Host>,
}

impl Game {
    fn new(world: World) -> Fallible<Game> {
        let (lua, host) = (Lua::new(), Rc::new(Host::new(world)));
        lua.globals().set("world", Api(host.clone()))?;
        lua.load(include_str!("../scripts/game.lua")).set_name("@game.lua").exec()?;
        Ok(Game { lua, host })
    }

    fn call<T: FromLuaMulti>(&self, function: &str, arguments: impl IntoLuaMulti) -> mlua::Result<T> {
        self.lua.globals().get::<Function>(function)?.call(arguments)
    }

    fn checksum(&self) -> Fallible<u64> {
        Ok(self.host.world.borrow().checksum(&self.host.registry)?)
    }

    /// Returns the checksum afterwards, and how many rows the queries have matched.
    fn play(&self, mut frames: Range<u32>) -> Fallible<(u64, usize)> {
        let before = self.host.tally.get().rows;
        frames.try_for_each(|frame| self.call::<()>("update", frame))?;
        Ok((self.checksum()?, self.host.tally.get().rows - before))
    }
}

const SHIPS: usize = 1000;
const OPENING: Range<u32> = 0..15;
const ENDING: Range<u32> = 15..30;

fn main() -> Fallible<()> {
    let game = Game::new(World::new())?;
    game.call::<()>("start", SHIPS)?;
    let (halfway, _) = game.play(OPENING)?;
    let mut checkpoint = Checkpoint::default();
    game.host.world.borrow_mut().checkpoint_into(&mut checkpoint)?;
    let save = postcard::to_allocvec(&game.host.world.borrow().save(&game.host.registry))?;
    let (end, matched) = game.play(ENDING)?;
    assert_ne!(end, halfway);

    let (tally, calls) = (game.host.tally.get(), game.lua.globals().get::<usize>("calls")?);
    assert_eq!(calls, tally.chunks, "Lua is called once for each chunk");
    assert!(tally.rows > 20 * calls, "a chunk has many rows");
    println!("{} frames: {} rows in {} chunks, and {calls} calls into Lua", ENDING.end, tally.rows, tally.chunks);

    let fires = game.call::<usize>("count_fires", ())?;
    let moved = game.host.world.borrow().iter::<&Position>().filter(|position| position.x > 0.0).count();
    assert!(fires > 0);
    assert_eq!(moved, SHIPS + fires, "Rust sees what the script has written");
    println!("{SHIPS} ships have moved; {fires} are burning, each with the smoke that a hook has linked to it");

    game.host.world.borrow_mut().rewind(&checkpoint)?;
    assert_eq!(game.checksum()?, halfway);
    assert_eq!(game.play(ENDING)?, (end, matched), "a replay matches the same rows, and ends the same");
    println!("rewound to frame {} and replayed: checksum {end:016x} again", ENDING.start);

    // The load comes first, so that the script's definitions are checked against those in the save.
    let mut world = World::new();
    world.load(&components::registry(), &mut postcard::Deserializer::from_bytes(&save))?;
    let loaded = Game::new(world)?;
    assert_eq!(loaded.checksum()?, halfway);
    assert_eq!(loaded.play(ENDING)?.0, end, "a loaded game ends the same");
    println!("loaded {} bytes into a new world with a new Lua state: checksum {end:016x} again", save.len());

    println!("mistakes, each caught with pcall:");
    loaded.lua.load(include_str!("../scripts/mistakes.lua")).set_name("@mistakes.lua").exec()?;
    Ok(())
}
