//! Each engine's code for the workloads, written as its own manual advises, with a variant for each way that might be
//! its fastest.

#[cfg(any(feature = "transecs", feature = "bevy", feature = "flecs", feature = "hecs", feature = "shipyard"))]
mod batch;
mod battle;
#[cfg(feature = "bevy")]
mod bevy;
mod colony;
#[cfg(feature = "flecs")]
mod flecs;
mod floor;
#[cfg(feature = "hecs")]
mod hecs;
#[cfg(feature = "legion")]
mod legion;
#[cfg(feature = "shipyard")]
mod shipyard;
#[cfg(feature = "transecs")]
mod transecs;

use crate::harness::{Engine, Role};

/// The engines that are built in.
pub const ALL: &[Engine] = &[
    #[cfg(feature = "transecs")]
    SUBJECT,
    #[cfg(feature = "bevy")]
    Engine { name: "bevy", role: Role::Peer, register: bevy::register },
    #[cfg(feature = "flecs")]
    Engine { name: "flecs", role: Role::Peer, register: flecs::register },
    #[cfg(feature = "hecs")]
    Engine { name: "hecs", role: Role::Peer, register: hecs::register },
    #[cfg(feature = "legion")]
    Engine { name: "legion", role: Role::Peer, register: legion::register },
    #[cfg(feature = "shipyard")]
    Engine { name: "shipyard", role: Role::Peer, register: shipyard::register },
    Engine { name: "floor", role: Role::Floor, register: floor::register },
];

#[cfg(feature = "transecs")]
pub const SUBJECT: Engine = Engine { name: "transecs", role: Role::Subject, register: transecs::register };

/// Whether no engine was left out of this build.
pub const COMPLETE: bool = cfg!(all(
    feature = "transecs",
    feature = "bevy",
    feature = "flecs",
    feature = "hecs",
    feature = "legion",
    feature = "shipyard"
));
