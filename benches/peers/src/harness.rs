//! What an engine's code sees, `Registry` and `Timer`, and the one function that runs it. All timing is done here.

use crate::heap;
use crate::workloads::{self, Plan, Workload};
use std::{hint::black_box, ops::Range, time::Instant};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Competes for "best peer".
    Peer,
    /// Plain vectors: shown, never ranked.
    Floor,
    /// transecs: reported as a ratio to the best peer.
    Subject,
}

pub struct Engine {
    pub name: &'static str,
    pub role: Role,
    pub register: fn(&mut Registry),
}

impl Engine {
    pub fn variants(&self) -> Vec<Variant> {
        let mut registry = Registry(vec![]);
        (self.register)(&mut registry);
        registry.0
    }
}

/// One way in which one engine does a workload.
pub struct Variant {
    pub workload: &'static Workload,
    pub name: &'static str,
    run: Box<dyn Fn(&mut Timer) -> u64>,
}

pub struct Registry(Vec<Variant>);

impl Registry {
    /// `run` builds its world, hands the timed body to the `Timer`, and returns a checksum of the
    /// final state. It is called afresh for every world of the plan.
    pub fn add(&mut self, workload: &'static str, name: &'static str, run: impl Fn(&mut Timer) -> u64 + 'static) {
        let workload = workloads::named(workload).unwrap();
        self.0.push(Variant { workload, name, run: Box::new(run) });
    }
}

/// What a timed body may return: nothing, or a number that joins the checksum.
pub trait Output {
    fn value(self) -> u64;
}

impl Output for () {
    fn value(self) -> u64 {
        0
    }
}

impl Output for u64 {
    fn value(self) -> u64 {
        self
    }
}

pub struct Timer {
    passes: usize,
    reps: usize,
    ops: f64,
    mode: Mode,
    samples: Vec<f64>,
    outputs: u64,
}

impl Timer {
    /// Loop over this, calling `time` once per pass, when passes need untimed work between them.
    pub fn passes(&self) -> Range<usize> {
        0..self.passes
    }

    /// How many of `frames` to age a world by: all, or a hundredth where only a checksum is wanted.
    pub fn age(&self, frames: usize) -> usize {
        if self.mode.once { frames / 100 } else { frames }
    }

    /// Takes one sample: `body` run back to back as many times as the workload's plan says.
    pub fn time<R: Output>(&mut self, mut body: impl FnMut() -> R) {
        self.sample(&mut || body().value());
    }

    /// Takes every sample of the plan with nothing in between.
    pub fn repeat<R: Output>(&mut self, mut body: impl FnMut() -> R) {
        for _ in self.passes() {
            self.time(&mut body);
        }
    }

    /// For the memory group: records the heap bytes that `build` leaves allocated.
    pub fn bytes<T>(&mut self, build: impl FnOnce() -> T) -> T {
        let (built, bytes) = heap::measure(build);
        self.samples.push(bytes as f64 / self.ops);
        built
    }

    #[inline(never)]
    fn sample(&mut self, body: &mut dyn FnMut() -> u64) {
        // An opaque call, so repetitions cannot be merged or hoisted.
        let body = black_box(body);
        let mut outputs = self.outputs;
        let start = Instant::now();
        for _ in 0..self.reps {
            outputs = outputs.wrapping_add(body());
        }
        if self.mode.handicap > 0.0 {
            let end = start.elapsed().mul_f64(1.0 + self.mode.handicap);
            while start.elapsed() < end {}
        }
        let ns = start.elapsed().as_nanos() as f64;
        self.outputs = outputs;
        self.samples.push(ns / self.reps as f64 / self.ops);
    }
}

/// The sum of the timed bodies' outputs, and the variant's own final-state checksum.
pub type Checksum = (u64, u64);

/// How a variant is run.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Mode {
    /// One body and no warm-up, whatever the plan: enough for a checksum, not for a time.
    pub once: bool,
    /// The share by which every timed sample is drawn out, to test that `ab` notices.
    pub handicap: f64,
}

/// Runs one variant on one new world, and returns its kept samples.
pub fn execute(variant: &Variant, mode: Mode) -> (Vec<f64>, Checksum) {
    let workload = variant.workload;
    let (warm_ups, kept, reps) = match workload.plan {
        Plan::Warm { samples, reps } | Plan::Aged { samples, reps, .. } if !mode.once => (1, samples, reps),
        _ => (0, 1, 1),
    };
    let passes = warm_ups + kept;
    let samples = Vec::with_capacity(passes);
    let mut timer = Timer { passes, reps, ops: workload.ops as f64, mode, samples, outputs: 0 };
    let state = (variant.run)(&mut timer);
    assert_eq!(timer.samples.len(), passes, "{} {}: wrong number of samples", workload.name, variant.name);
    (timer.samples.split_off(warm_ups), (timer.outputs, state))
}
