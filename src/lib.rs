//! An entity component system in which each component owns its columns.
//!
//! Entities with the same components share a table. In most engines a table owns its columns; here each
//! component keeps its columns of all tables together. So a query over thousands of small tables reads a few dense
//! streams of memory.
//!
//! The goals, in order:
//!
//! 1. **Sound.** Safe code cannot reach undefined behaviour, even by panicking or by changing the world from a hook.
//! 2. **Fast**, however fragmented the world is. Change detection, presence bits and hooks are paid for by the
//!    components that ask for them.
//! 3. **Small enough to read.** There is one storage, and one kind of id.
//!
//! ```
//! use transecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Position(f32);
//! #[derive(Component)]
//! struct Velocity(f32);
//!
//! let mut world = World::new();
//! let ship = world.spawn((Position(0.0), Velocity(2.0)));
//!
//! let mut movers = Query::<(&mut Position, &Velocity)>::new();
//! for (position, velocity) in movers.iter_mut(&mut world) {
//!     position.0 += velocity.0;
//! }
//! assert_eq!(world.get::<Position>(ship)?.0, 2.0);
//! # Ok::<(), transecs::Error>(())
//! ```
//!
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | store data | [`World`], [`Entity`], [`trait@Component`], [`trait@Bundle`], [`World::insert_resource`] |
//! | find it | [`Query`], [`View`], [`trait@QueryData`], [`QueryFilter`], [`World::split`], [`World::find`] |
//! | link entities | [`trait@Relation`], [`ChildOf`], [`Via`], [`Up`], [`View::cascade`] |
//! | react | [`Changed`], [`Removed`], [`World::on_add`], [`World::observe`], [`World::subscribe`] |
//! | run a frame | [`Schedule`], [`SystemSet`], [`trait@SystemParam`], [`Commands`] |
//! | make components at run time | [`Id`], [`World::define`], [`World::define_bytes`], [`DynamicQuery`] |
//! | spawn from templates and levels | [`World::instantiate`], [`World::append`], [`EntityBuilder`] |
//! | change many entities at once | [`Query::insert_all`], [`Query::despawn_all`], [`World::insert_batch`] |
//! | roll back | [`World::snapshot`] for an undo, [`Checkpoint`] for an exact replay |
//! | save, hash, or read a level | With `serde`: `Registry`, `World::save`, `World::checksum`, `Scene` |
//! | debug | [`World::layout`], [`World::inspect`] |
//!
//! If you know bevy_ecs: a system takes a [`View`] where it would take a `Query`, and takes `&mut Commands`. A resource
//! derives `Component`. Systems run in the order in which they were added, and ordering them adds no
//! [flush](Schedule::flush) of their commands.
//!
//! What depends on a world's state fails with an [`Error`]. What is wrong in the types alone, such as a query that
//! aliases itself, panics at first use. The manual, in the `docs` folder of the source, says what each thing costs.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `std` | yes | Values that are not `Send`, and choosing AVX2 loops at run time. Without it the crate needs only `alloc`. |
//! | `derive` | yes | The derives `Component`, `Bundle`, `Relation`, `QueryData` and `SystemParam`. |
//! | `parallel` | yes | `View::par_iter`, and threads for the [`Schedule`], through rayon. It turns `std` on. |
//! | `serde` | no | `World::save`, `World::load` and `Scene`, in a serde format such as JSON, postcard, MessagePack or RON. |
//! | `tracing` | no | A span for each system. |

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// The folders, each of which imports only from those above it.
mod base;

mod entity;

mod component;

mod column;

mod message;

mod store;

mod links;

mod query;

mod hook;

mod world;

mod command;

mod system;

mod schedule;

mod persist;

mod inspect;

pub mod prelude;

#[cfg(doctest)]
mod doctests;

pub use base::error::{Error, ErrorKind, Result};
pub use base::{handle::Entity, tick::Tick};
pub use command::*;
pub use component::bundle::Bundle;
pub use component::cloning::Cloning;
pub use component::descriptor::Requirements;
pub use component::indexed::Indexed;
pub use component::mapping::MapEntities;
pub use component::mode::{Mode, Mutable, ReadOnly, ReadOnlyTracked, ReadWrite, ReadWriteTracked, Tracked, Write};
pub use component::options::KeyOptions;
pub use component::tracked::{Mut, Ref};
pub use component::traits::{ChildOf, Component, Disabled, Relation};
pub use entity::map::{EntityMap, Moved};
pub use hook::{lists::HookId, observers::On};
pub use inspect::{Inspection, Layout};
pub use links::id::{Each, Id, Ids};
pub use links::walk::{Ancestors, Descendants};
pub use message::*;
pub use persist::*;
pub use query::chunks::{Chunk, ChunkData, ChunkMut, Chunks, ChunksMut};
pub use query::data::{Has, QueryData, ReadOnlyQueryData};
pub use query::dynamic::{DynamicQuery, chunk::DynamicChunk};
pub use query::filters::{Added, Changed, Or, QueryFilter, With, Without};
pub use query::iter::{Iter, IterMut, WorldIter, WorldIterMut};
pub use query::join::{Up, Via};
#[cfg(feature = "parallel")]
pub use query::par::*;
pub use query::related::{FirstTarget, Sources, Targets, TargetsMut};
pub use query::{handle::Query, many::IterMany, sorted::Sorted, view::View};
pub use schedule::*;
pub use store::builder::EntityBuilder;
pub use store::holders::{KeyIter, KeyIterMut};
pub use store::journal::members::Find;
pub use store::relations::{iter::Linked, values::Links, values::LinksMut};
pub use system::*;
#[cfg(feature = "derive")]
pub use transecs_derive::{Bundle, Component, QueryData, Relation, SystemParam};
pub use world::{World, bytes::ByteKey, keys::Key, spawn::Spawned, upkeep::Stats};

/// What the derives expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::base::tick::Runs;
    pub use crate::component::bundle::Unpacked;
    pub use crate::component::cloning::{Probe, ProbeFallback};
    pub use crate::component::descriptor::{Descriptor, NewIndex};
    pub use crate::query::data::{RawItem, RawRead};
    pub use crate::store::journal::index::new_index;
    pub use crate::system::param::{Derived, fetch_field};
    pub use crate::system::uses::Uses;
}
