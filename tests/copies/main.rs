//! Templates, appending, builders, clones of worlds and external ids.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

mod appending;
mod builders;
mod external;
mod handles;
mod panics;
mod templates;
mod worlds;

use std::sync::{Arc, Mutex};
use transecs::{Error, ErrorKind, prelude::*};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(tracked)]
struct Health(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Name(String);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(maybe)]
struct Stunned(u16);

/// Large enough to be kept in a pool.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(maybe)]
struct Plan([u32; 32]);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(requires(Health))]
struct Alive;

#[derive(Component, Clone, Debug, PartialEq)]
struct Wields(#[component(entities)] Entity);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(indexed)]
struct Owner(#[component(entities)] Entity);

#[derive(Component, Debug, PartialEq)]
struct Socket(u32);

#[derive(Relation, Clone, Debug, PartialEq)]
struct Likes(String);

#[derive(Relation, Clone, Debug, PartialEq)]
struct Guards(#[relation(entities)] Entity);

#[derive(Relation, Clone)]
#[relation(despawn_sources)]
struct CarriedBy;

fn name(text: &str) -> Name {
    Name(text.into())
}

fn likes(text: &str) -> Likes {
    Likes(text.into())
}

fn empties<const N: usize>(world: &mut World) -> [Entity; N] {
    [(); N].map(|()| world.spawn(()))
}

fn id(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error") };
    assert!(error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)), "{error:?}");
}

/// What hooks have heard.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<(&'static str, Entity)>>>);

impl Log {
    fn hook(&self, event: &'static str) -> impl Fn(&mut World, Entity) + Send + Sync + use<> {
        let log = self.clone();
        move |_, entity| log.0.lock().unwrap().push((event, entity))
    }

    fn take(&self) -> Vec<(&'static str, Entity)> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
