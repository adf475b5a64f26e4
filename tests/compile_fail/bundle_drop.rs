// A bundle's own `Drop` would run when it is inserted. With only `Copy` fields, or none, the language allows one.

use transecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Mass(f32);

#[derive(Bundle)]
struct Guarded(Mass);

impl Drop for Guarded {
    fn drop(&mut self) {}
}

#[derive(Bundle)]
struct Empty;

impl Drop for Empty {
    fn drop(&mut self) {}
}

fn main() {}
