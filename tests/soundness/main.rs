//! Safe code that leans on the invariants of `design/safety.md`. Each test checks values too, so it means something in
//! an ordinary build, and more under a sanitizer or Miri.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

mod borrows;
mod caches;
mod impls;
mod memory;
mod values;
