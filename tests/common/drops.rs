//! Values that count their drops.
//!
//! A token owns no memory, so dropping one twice is counted instead of corrupting the heap.

use super::panics::planned_panic;
use std::sync::Mutex;

/// How often each token was dropped, for every `Drops` of the process.
static COUNTS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Makes tokens, and tells what became of them.
#[derive(Default)]
pub struct Drops(Vec<usize>);

/// A value whose drops are counted.
#[derive(Debug)]
pub struct Token {
    serial: usize,
    panics: bool,
}

impl Drops {
    /// A new token.
    pub fn token(&mut self) -> Token {
        let mut counts = COUNTS.lock().unwrap();
        self.0.push(counts.len());
        counts.push(0);
        Token { serial: counts.len() - 1, panics: false }
    }

    /// A new token whose `Drop` counts and then panics, unless the thread is unwinding already.
    pub fn bomb(&mut self) -> Token {
        let mut token = self.token();
        token.panics = true;
        token
    }

    /// How often each token was dropped, in the order in which they were made.
    pub fn counts(&self) -> Vec<u32> {
        let counts = COUNTS.lock().unwrap();
        self.0.iter().map(|&serial| counts[serial]).collect()
    }

    /// Asserts that every token was dropped exactly once.
    #[track_caller]
    pub fn assert_each_once(&self) {
        assert_eq!(self.counts(), vec![1; self.0.len()], "drops of each token");
    }
}

impl Token {
    /// Whether this token has not been dropped, as must be true of any that can be reached.
    pub fn is_alive(&self) -> bool {
        COUNTS.lock().unwrap()[self.serial] == 0
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        COUNTS.lock().unwrap()[self.serial] += 1;
        if self.panics && !std::thread::panicking() {
            planned_panic();
        }
    }
}
