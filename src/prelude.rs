//! The names that most programs need: `use transecs::prelude::*`. The list never grows.

pub use crate::IntoSystems as _;
pub use crate::{
    Added, Bundle, Changed, ChildOf, Commands, Component, Entity, FirstTarget, Has, Local, MessageReader,
    MessageWriter, Mut, On, Or, Query, QueryData, Relation, Res, ResMut, Schedule, Sources, Spawner, Targets, View,
    With, Without, World,
};
#[cfg(feature = "parallel")]
pub use rayon::iter::ParallelIterator as _;
