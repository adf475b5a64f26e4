//! Saving and loading, in JSON and in postcard.

#![cfg(all(feature = "serde", feature = "derive"))]

#[path = "../common/mod.rs"]
mod common;

mod damage;
mod errors;
mod evolution;
mod game;
mod panics;
mod replacing;
mod round_trip;
mod samples;
mod twins;
