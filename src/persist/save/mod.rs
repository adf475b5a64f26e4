//! Saves a world in a serde format, and loads it again. `docs/saves.md` defines the format.
//!
//! A save refers to types only by their names in a `Registry`, and holds nothing that depends on the order in which a
//! world registered them.
//!
//! A load has three steps: `read` parses the input into buffers, `build` checks those while it builds a new store, and
//! only then does the new store replace the old. So a load that fails changes nothing.

// These come first, and in this order, because rustdoc lists their `impl` blocks in the order of the modules.
mod registry;

mod seed;

mod named;

mod world;

mod scene;

mod checksum;

mod buffered;
mod build;
mod bytes;
mod classify;
mod codec;
mod format;
mod ids;
mod nearest;
mod parsed;
mod plan;
mod read;
mod relay;
mod relink;
mod ron;
mod write;

pub use scene::{Labelled, Labels, Scene, SceneView};
pub use seed::{Loaded, SaveSeed};
pub use {checksum::Difference, named::NamedValue, registry::Registry, write::Save};
