//! All that the modules know of each other's systems.

/// The parts of a frame, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    /// Learns what the player wants, and how much time has passed.
    Read,
    /// Turns that time into steps. It is skipped while the game is paused.
    Clock,
    /// Does the steps, and whatever else was asked.
    Advance,
    Draw,
    /// Shows the inspector, and makes the changes that are asked of it.
    Inspect,
}

/// The parts of one step of the simulation, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Steer,
    Move,
    Fight,
    Reap,
}
