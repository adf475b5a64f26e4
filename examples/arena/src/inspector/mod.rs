//! An inspector for any world: its entities as a tree, and the components and links of one, to read and to edit.
//!
//! It knows no type of the game, only a `World` and a `Registry`. `tree.rs`, `details.rs`, `text.rs` and `state.rs` are
//! its logic, and need no window. `panel.rs` shows them, with the help of `widgets.rs`.

mod details;
mod panel;
mod state;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod widgets;

pub use panel::Inspector;
