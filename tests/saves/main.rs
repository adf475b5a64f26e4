//! Saving and loading, in JSON and in postcard.

#![cfg(all(feature = "serde", feature = "derive"))]

#[path = "../common/battle.rs"]
mod battle;
#[path = "../common/mod.rs"]
mod common;

mod bytes;
mod checksums;
mod damage;
mod differences;
mod errors;
mod evolution;
mod external;
mod game;
mod growth;
mod named;
mod panics;
mod replacing;
mod round_trip;
mod samples;
mod steps;
mod transient;
mod twins;
mod versions;
