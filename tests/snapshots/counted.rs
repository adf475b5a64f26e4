//! A value whose clones and drops are counted, and can be made to panic. Each thread has its own counts.

use crate::common::planned_panic;
use std::cell::{Cell, RefCell};
use transecs::prelude::*;

thread_local! {
    /// Whether each value that was ever made is still alive.
    static ALIVE: RefCell<Vec<bool>> = const { RefCell::new(Vec::new()) };
    static CLONES_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
    static DROPS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

#[derive(Component, Relation)]
pub struct Counted {
    pub value: u32,
    serial: usize,
}

#[derive(Component, Clone, Debug)]
#[component(maybe, tracked)]
pub struct MaybeCounted(pub Counted);

/// Needs no dropping, but its `Clone` can panic.
#[derive(Component, Debug)]
pub struct Fragile(pub u32);

pub fn counted(value: u32) -> Counted {
    ALIVE.with_borrow_mut(|alive| {
        alive.push(true);
        Counted { value, serial: alive.len() - 1 }
    })
}

/// How many `Counted` there are.
pub fn living() -> usize {
    ALIVE.with_borrow(|alive| alive.iter().filter(|&&alive| alive).count())
}

/// How many `Counted` some work makes.
pub fn made(work: impl FnOnce()) -> usize {
    let before = ALIVE.with_borrow(Vec::len);
    work();
    ALIVE.with_borrow(Vec::len) - before
}

/// Makes one clone panic, after so many that do not. `None` calls that off.
pub fn fail_clone(after: Option<usize>) {
    CLONES_LEFT.set(after);
}

/// Makes one drop panic, after so many that do not. `None` calls that off.
pub fn fail_drop(after: Option<usize>) {
    DROPS_LEFT.set(after);
}

fn count_down(left: &Cell<Option<usize>>) {
    if left.replace(left.get().and_then(|left| left.checked_sub(1))) == Some(0) {
        planned_panic();
    }
}

impl Counted {
    fn assert_alive(&self) {
        assert!(ALIVE.with_borrow(|alive| alive[self.serial]), "a value is used after it was dropped");
    }
}

impl Clone for Counted {
    fn clone(&self) -> Counted {
        self.assert_alive();
        CLONES_LEFT.with(count_down);
        counted(self.value)
    }
}

impl Clone for Fragile {
    fn clone(&self) -> Fragile {
        CLONES_LEFT.with(count_down);
        Fragile(self.0)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.assert_alive();
        ALIVE.with_borrow_mut(|alive| alive[self.serial] = false);
        DROPS_LEFT.with(count_down);
    }
}

impl std::fmt::Debug for Counted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.assert_alive();
        self.value.fmt(f)
    }
}
