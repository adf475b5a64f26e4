//! The game: ships on a ring shoot at each other. It knows of no network.
//!
//! Its rules lean on all that a checkpoint holds beyond a snapshot: change ticks, the places of readers, a message that
//! is read a frame later, and entities' observers.

mod game;
mod history;
mod parts;
mod rules;
mod screen;
mod script;

pub use game::{Game, Oversight};
pub use history::History;
pub use parts::{Hull, Input, Ship, Tally};
pub use screen::Screen;
pub use script::{noise, pressed};

/// The result of anything that may fail for several reasons.
pub type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
