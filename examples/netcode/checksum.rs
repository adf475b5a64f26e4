//! Prints one number for a whole game, with rewinds and a load in it, to compare between platforms.

use duel::{Fallible, Game, History};

const FRAMES: i32 = 300;
const DEPTH: i32 = 7;

/// Folds in the checksum of every frame, the mispredicted ones too.
fn play() -> Fallible<u64> {
    let (mut game, mut history, mut sum) = (Game::new(None)?, History::new(1), 0_u64);
    for players in [2, 3] {
        for frame in 0..FRAMES {
            history.record(&mut game.world, frame)?;
            game.play_script(players, FRAMES + frame..FRAMES + frame + frame % DEPTH)?;
            sum = sum.rotate_left(1) ^ game.checksum()?;
            history.rewind(&mut game.world, frame)?;
            game.play_script(players, frame..frame + 1)?;
            sum = sum.rotate_left(1) ^ game.checksum()?;
        }
        game = Game::load(&game.save()?)?;
    }
    Ok(sum)
}

/// As WebAssembly, which prints nothing, the program exports this.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
extern "C" fn duel_checksum() -> u64 {
    play().expect("the script plays without an error")
}

fn main() {
    println!("{:016x}", duel_checksum());
}
