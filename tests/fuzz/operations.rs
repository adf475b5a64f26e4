//! Any bytes are a script of operations, after each of which a world must agree with the model of `tests/model`.
//!
//! With `MODEL_PRINT` set, it prints the calls that an input stands for.

#![no_main]

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../model/engine/mod.rs"]
mod engine;

use engine::{Op, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let print = std::env::var_os("MODEL_PRINT").is_some();
    engine::run_both(&Op::script(bytes), Options { print, ..Options::default() });
});
