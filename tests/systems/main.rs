//! Systems, `Param` and the schedule, through the public API.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

mod conditions;
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
mod determinism;
mod editing;
mod factories;
mod failures;
mod growth;
#[cfg(feature = "std")]
mod non_send;
mod order;
mod param_sets;
mod params;
mod sets;
#[cfg(all(feature = "tracing", feature = "std"))]
mod spans;
mod split;
#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
mod threads;
mod warnings;
mod whole_world;

use std::sync::{Arc, Mutex};
use transecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Position(i32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Health(i32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Frozen;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Score(i32);

#[derive(Debug, PartialEq)]
struct Hit(i32);

/// A list that systems write to behind the schedule's back, so that it makes no conflict.
struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    /// Two handles to one list: one to move into a system, and one to read.
    fn pair() -> (Log<T>, Log<T>) {
        let log = Log(Arc::default());
        (log.clone(), log)
    }

    fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Log(self.0.clone())
    }
}

/// A resource in which systems leave their marks.
#[derive(Component, Default)]
struct Trail(String);

fn mark<const LETTER: char>(mut trail: ResMut<Trail>) {
    trail.0.push(LETTER);
}

/// Leaves its mark when its commands are applied.
fn queue<const LETTER: char>(commands: &mut Commands) {
    commands.queue(|world| world.resource_mut::<Trail>().unwrap().0.push(LETTER));
}

/// The marks that one run leaves in a new world.
fn trail(schedule: &mut Schedule) -> String {
    let mut world = World::new();
    world.insert_resource(Trail::default());
    schedule.run(&mut world).unwrap();
    world.check().unwrap();
    world.take_resource::<Trail>().unwrap().0
}

#[track_caller]
fn assert_names(message: impl ToString, names: &[&str]) {
    let message = message.to_string();
    assert!(names.iter().all(|name| message.contains(name)), "{message:?} should name {names:?}");
}
