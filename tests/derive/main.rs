//! The derives, as a user writes them. Their output must pass the lints below.

#![cfg(feature = "derive")]
#![forbid(unsafe_code)]
#![deny(missing_docs, unused, unused_qualifications, unused_lifetimes, nonstandard_style)]

mod bundle;
mod cloning;
mod query_data;
pub mod scopes;
mod stored;
pub mod system_param;

use transecs::Component;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Position(i32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Velocity(i32);

#[derive(Component, Debug, PartialEq)]
#[component(tracked)]
struct Health(u32);

/// As many distinct components as a wide struct needs.
#[derive(Component, Debug, PartialEq)]
struct Nth<const N: usize>(usize);
