//! Runs a script on a world and on a plain model, and panics where they differ.
//!
//! It needs only `crate::common`, so a fuzz target can include it and call [`run_both`] on [`Op::script`].
//!
//! A new operation is a variant of `Call`, with an arm in `decode` (how bytes choose it), in `perform` (what it does to
//! the world), and in `rules` (when it is refused, and what it does to the model). One that must not run inside a
//! hook is a variant of `Step` instead, with its arm in `Driver::step`. Commands and systems make the same calls.
//!
//! Keys of every type are one `AnyKey`, and a tag or a key that an entity holds is a `Held` like any value.
//!
//! Copies, `append` and scenes each work out the rows that should come, and `arrivals` gives those to the model.

mod annex;
mod arrivals;
mod batches;
mod bursts;
mod calls;
mod cloning;
mod commands;
mod compare;
mod decode;
mod driver;
mod dynamic;
mod handles;
mod history;
mod hooks;
mod id_hooks;
mod inspection;
mod joins;
mod keys;
mod listeners;
mod model;
mod placement;
mod readers;
mod rules;
#[cfg(feature = "serde")]
mod saves;
#[cfg(feature = "serde")]
mod scenes;
mod systems;
mod tables;
mod types;
mod unclonable;
mod values;

pub use decode::Op;

use crate::common::survives;
use driver::Driver;

/// How to run a script.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Prints each call.
    pub print: bool,
    /// Skips the operations that register hooks, so that the paths without hooks get long runs too.
    pub no_hooks: bool,
}

/// Runs `script` with ordinary components and with maybe components. Each must match the model after every
/// operation, and the two must give the same handles, errors and hooks, in the same order.
pub fn run_both(script: &[Op], options: Options) {
    let [ordinary, maybe] = [false, true].map(|maybe| {
        values::reset(None);
        let mut driver = Driver::new(maybe, options, script);
        for &op in script {
            driver.step(op);
            driver.compare();
        }
        let trace = driver.finish();
        assert_eq!(values::living(), 0, "values that outlived the world");
        trace
    });
    for (ordinary, maybe) in ordinary.iter().zip(&maybe) {
        assert_eq!(ordinary, maybe, "`maybe` changed the meaning");
    }
    assert_eq!(ordinary.len(), maybe.len());
}

/// Runs `script` once for each time that it calls user code, with a panic at that call.
pub fn run_with_each_panic(script: &[Op], options: Options) {
    for maybe in [false, true] {
        let mut nth = 0;
        while panics_at(nth, script, maybe, options) {
            nth += 1;
        }
    }
}

/// Returns whether the script called user code that often. After the panic the world must be valid, and the model
/// starts again from what the world holds.
fn panics_at(nth: usize, script: &[Op], maybe: bool, options: Options) -> bool {
    /// Enough to trip over what a panic left behind, without each run costing the whole script.
    const AFTERWARDS: usize = 5;

    values::reset(Some(nth));
    let mut driver = Driver::new(maybe, Options { no_hooks: false, ..options }, script);
    driver.shrink_batches();
    let panicked = script.iter().position(|&op| !survives(|| driver.step(op)));
    if let Some(at) = panicked {
        driver.recover();
        // The operation that panicked comes first, since it meets the same entities.
        for &op in script[at..].iter().take(AFTERWARDS) {
            driver.step(op);
        }
        driver.compare();
    }
    let dropped_quietly = survives(|| drop(driver.finish()));
    values::assert_none_dropped_twice();
    panicked.is_some() || !dropped_quietly
}
