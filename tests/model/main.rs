//! Random operations against a plain model, and in `game` a game with rollback against itself without.
//!
//! The seed is fixed. `MODEL_SEED` chooses another. `MODEL_CASES` says how many scripts each test runs, and
//! `MODEL_GAMES` how many games.
//! A failure shrinks its script, and prints the calls that are left. A game prints its last steps.

#![cfg(not(target_family = "wasm"))]

#[path = "../common/mod.rs"]
mod common;
mod engine;
mod game;

use engine::{Op, Options};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Runs `test` on `cases` scripts. Each registers up to `hooks` hooks, and then has up to `length` operations.
/// Up to `bursts` bursts come early among those. `focus` makes the first operation.
fn for_scripts(
    focus: fn([u8; Op::SIZE]) -> Op,
    cases: u32,
    hooks: usize,
    bursts: usize,
    length: usize,
    test: impl Fn(&[Op], Options),
) {
    let config = Config {
        cases: setting("MODEL_CASES").map_or(if cfg!(miri) { 1 } else { cases }, |cases| cases as u32),
        rng_seed: RngSeed::Fixed(setting("MODEL_SEED").unwrap_or(0)),
        failure_persistence: None,
        max_shrink_iters: 3000,
        ..Config::default()
    };
    let bytes = || any::<[u8; Op::SIZE]>().no_shrink();
    let hooks = prop::collection::vec(bytes().prop_map(Op::hook), 0..=hooks);
    let rest = prop::collection::vec(bytes().prop_map(Op), 0..=if cfg!(miri) { 12 } else { length });
    let bursts = prop::collection::vec(bytes().prop_map(Op::burst), bursts.min(1)..=bursts);
    let scripts = (bytes().prop_map(focus), hooks, bursts, rest).prop_map(|(focus, hooks, bursts, rest)| {
        let (early, late) = rest.split_at(rest.len() / 6);
        [&[focus], &hooks[..], early, &bursts, late].concat()
    });
    let outcome = TestRunner::new(config).run(&scripts, |script| {
        test(&script, Options::default());
        Ok(())
    });
    if let Err(TestError::Fail(_, script)) = &outcome {
        println!("\nThe shrunk script:");
        test(script, Options { print: true, ..Options::default() });
    }
    outcome.unwrap();
}

#[test]
fn the_world_agrees_with_the_model() {
    for_scripts(Op::focus, 20, 0, 0, 250, |script, options| {
        engine::run_both(script, Options { no_hooks: true, ..options })
    });
}

#[test]
fn the_world_agrees_with_the_model_while_hooks_change_it() {
    for_scripts(Op::focus, 170, 14, 0, 80, engine::run_both);
}

#[test]
fn the_world_agrees_with_the_model_among_many_columns_long_lists_and_swept_tables() {
    for_scripts(Op::focus, 18, 4, 3, 70, engine::run_both);
}

#[test]
fn the_world_agrees_with_the_model_on_tags_keys_and_dynamic_queries() {
    for_scripts(Op::focus_on_ids, 70, 6, 0, 140, engine::run_both);
}

#[test]
fn any_call_into_user_code_may_panic() {
    for_scripts(Op::focus, 23, 6, 0, 40, engine::run_with_each_panic);
    for_scripts(Op::focus_on_ids, 4, 4, 0, 30, engine::run_with_each_panic);
}

#[test]
fn a_fuzzers_bytes_are_a_script() {
    let bytes: Vec<u8> = (0..if cfg!(miri) { 100 } else { 2001u32 }).map(|n| (n * n / 7) as u8).collect();
    let script = Op::script(&bytes);
    assert_eq!(script.len(), bytes.len().div_ceil(Op::SIZE));
    engine::run_both(&script, Options::default());
}
