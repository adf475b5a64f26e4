//! Rollback netcode on the ggrs crate, in four parts that each check their own result.
//!
//! ```sh
//! cargo run --manifest-path examples/netcode/Cargo.toml
//! ```
//!
//! `peer.rs` is all that joins ggrs to a world, and `../duel/game.rs` sets the world up for it. No socket is opened.

mod desync;
mod link;
mod online;
mod party;
mod peer;
mod sync_test;

use duel::Fallible;
use std::process::ExitCode;

fn main() -> ExitCode {
    let parts: [(&str, fn() -> Fallible<()>); 4] = [
        ("sync test", sync_test::run),
        ("two peers", online::two_peers),
        ("late joiner", online::late_joiner),
        ("planted desync", desync::run),
    ];
    for (name, part) in parts {
        println!("{name}:");
        if let Err(error) = part() {
            eprintln!("{name} failed: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn check(holds: bool, claim: &str) -> Fallible<()> {
    if holds { Ok(()) } else { Err(format!("it is not so that {claim}").into()) }
}
