//! The values that the world stores. Each is counted when made and dropped, and each piece of user code can be the
//! one that panics. The counts are per thread.

use super::handles::remap;
use crate::common::planned_panic;
use std::cell::RefCell;
use transecs::{Entity, MapEntities};

#[derive(Default)]
struct Ledger {
    /// By serial number.
    dropped: Vec<bool>,
    dropped_twice: bool,
    payloads: usize,
    units: usize,
    /// How many more calls into user code return before one panics.
    fuse: Option<usize>,
}

thread_local!(static LEDGER: RefCell<Ledger> = RefCell::default());

/// Forgets all values. With a `fuse`, that many calls into user code return, and the next one panics.
pub fn reset(fuse: Option<usize>) {
    LEDGER.set(Ledger { fuse, ..Ledger::default() });
}

/// Whether a panic is yet to come.
pub fn is_fused() -> bool {
    LEDGER.with_borrow(|ledger| ledger.fuse.is_some())
}

/// Runs the test's own checks, which call user code too, without burning the fuse.
pub fn unfused<R>(work: impl FnOnce() -> R) -> R {
    let fuse = LEDGER.with_borrow_mut(|ledger| ledger.fuse.take());
    let result = work();
    LEDGER.with_borrow_mut(|ledger| ledger.fuse = fuse);
    result
}

/// Called by every `Drop`, `Clone`, `Default`, `Hash`, `Eq`, `Serialize`, `Deserialize`, `map_entities`, iterator step,
/// sort key, hook, command and system.
pub fn user_code() {
    let burnt = LEDGER.with_borrow_mut(|ledger| {
        let burnt = ledger.fuse == Some(0);
        ledger.fuse = ledger.fuse.and_then(|fuse| fuse.checked_sub(1));
        burnt
    });
    if burnt && !std::thread::panicking() {
        planned_panic();
    }
}

/// How many values were made and not dropped.
pub fn living() -> usize {
    assert_none_dropped_twice();
    LEDGER.with_borrow(|ledger| ledger.payloads + ledger.units)
}

pub fn assert_none_dropped_twice() {
    assert!(!LEDGER.with_borrow(|ledger| ledger.dropped_twice), "a value was dropped twice");
}

/// A number whose drop is counted. It owns no memory, so a second drop is reported instead of corrupting the heap.
pub struct Payload {
    serial: u32,
    number: u32,
}

impl Payload {
    pub fn new(number: u32) -> Payload {
        LEDGER.with_borrow_mut(|ledger| {
            ledger.dropped.push(false);
            ledger.payloads += 1;
            Payload { serial: ledger.dropped.len() as u32 - 1, number }
        })
    }

    pub fn number(&self) -> u32 {
        assert!(!LEDGER.with_borrow(|ledger| ledger.dropped[self.serial as usize]), "read a dropped value");
        self.number
    }
}

impl Default for Payload {
    fn default() -> Payload {
        user_code();
        Payload::new(0)
    }
}

impl Clone for Payload {
    fn clone(&self) -> Payload {
        user_code();
        Payload::new(self.number())
    }
}

impl MapEntities for Payload {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        user_code();
        self.number = remap(self.number(), map);
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        LEDGER.with_borrow_mut(|ledger| match std::mem::replace(&mut ledger.dropped[self.serial as usize], true) {
            true => ledger.dropped_twice = true,
            false => ledger.payloads -= 1,
        });
        user_code();
    }
}

/// A number that is `Copy`, and so not counted.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Plain(pub u32);

impl MapEntities for Plain {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        user_code();
        self.0 = remap(self.0, map);
    }
}

/// A zero-sized value whose drop is counted.
pub struct Nothing(());

impl Nothing {
    pub fn new() -> Nothing {
        LEDGER.with_borrow_mut(|ledger| ledger.units += 1);
        Nothing(())
    }
}

impl Clone for Nothing {
    fn clone(&self) -> Nothing {
        user_code();
        Nothing::new()
    }
}

impl MapEntities for Nothing {
    fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {
        user_code();
    }
}

impl Drop for Nothing {
    fn drop(&mut self) {
        LEDGER.with_borrow_mut(|ledger| match ledger.units.checked_sub(1) {
            Some(units) => ledger.units = units,
            None => ledger.dropped_twice = true,
        });
        user_code();
    }
}
