//! Measures transecs against other engines (`compare`), and against its own earlier revisions (`ab`).
//!
//! `workloads` says what is measured and `engines` does it. Both sides of every ratio are timed in turns in one
//! process, and count only if their checksums agree.

#![cfg_attr(feature = "stand_ins", allow(unused_imports, reason = "only old revisions need the stand-ins"))]

#[macro_use]
pub mod workloads;

pub mod ab;
pub mod compare;
mod engines;
pub mod harness;
mod heap;
mod measure;
mod publish;
mod report;
mod targets;

use std::process::ExitCode;

/// Runs a command on the program's arguments. The status is 1 if it finds a failure, and 2 if it cannot do its work.
pub fn exit_status(command: fn(Vec<String>) -> Result<bool, String>) -> ExitCode {
    match command(std::env::args().skip(1).collect()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(problem) => {
            eprintln!("{problem}");
            ExitCode::from(2)
        }
    }
}

/// The value of an option that counts something.
fn parse_count(option: &str, value: Option<String>) -> Result<usize, String> {
    value.and_then(|n| n.parse().ok()).filter(|&n| n > 0).ok_or(format!("{option} takes a positive number"))
}
