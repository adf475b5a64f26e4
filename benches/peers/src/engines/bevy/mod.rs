//! bevy_ecs 0.20.1. Variants ending in `_bypass` skip change ticks, which the other engines are not
//! writing in those workloads either.

mod access;
mod batch;
mod battle;
mod change;
mod colony;
mod copies;
mod dynamic;
mod events;
mod game;
mod iterate;
mod joins;
mod loops;
mod relations;
mod schedule;
mod structure;
mod toggle;

use crate::harness::{Registry, Timer};
use crate::workloads::*;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{QueryData, QueryFilter};
use bevy_ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor};
use bevy_ecs::world::CommandQueue;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

/// An `f32` component, so one workload can be written for several storages.
trait Scalar: Component<Mutability = Mutable> {
    fn new(value: f32) -> Self;
    fn get(&self) -> f32;
}

macro_rules! scalars {
    ($attribute:meta; $($name:ident)*) => {$(
        #[derive(Component)]
        #[$attribute]
        pub struct $name(pub f32);

        impl Scalar for $name {
            fn new(value: f32) -> Self {
                $name(value)
            }

            fn get(&self) -> f32 {
                self.0
            }
        }
    )*};
}

macro_rules! vectors {
    ($($name:ident)*) => { $(#[derive(Component)] struct $name(V3);)* };
}

vectors!(Pos Rot Vel P0 P1 P2 P3 P4 V0 V1 V2 V3c V4);
scalars!(component(storage = "Table"); Data Rare Status Hooked C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11);
scalars!(component(summary_tick); Summarised);

mod sparse {
    use super::{Component, Scalar};
    scalars!(component(storage = "SparseSet"); Status Hooked C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11);

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    pub struct Tag;
}

#[derive(Component)]
struct Mat(M4);

#[derive(Component)]
struct Tag;

#[derive(Component)]
#[component(summary_tick)]
struct SummarisedPos(V3);

type Six = (&'static C0, &'static C1, &'static C2, &'static C3, &'static C4, &'static C5);

#[inline(always)]
fn six_digest(c: (&C0, &C1, &C2, &C3, &C4, &C5)) -> u64 {
    bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
}

bundles!();

fn populate<B>(n: usize, bundle: impl Fn(usize) -> B) -> (World, Vec<Entity>)
where
    B: Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>,
{
    let mut w = World::new();
    let ids = w.spawn_batch((0..n).map(bundle)).collect();
    (w, ids)
}

fn fragmented<B: Bundle>(n: usize, base: fn(usize) -> B, mask: impl Fn(usize) -> usize) -> (World, Vec<Entity>) {
    let mut w = World::new();
    let spawn = |i| {
        let mut e = w.spawn(base(i));
        extras(&mut e, i, mask(i));
        e.id()
    };
    let ids = (0..n).map(spawn).collect();
    (w, ids)
}

fn extras(e: &mut EntityWorldMut, i: usize, mask: usize) {
    bits_of(mask).for_each(|k| with_c!(k, C in self => e.insert(C(scalar(i, k)))));
}

fn tables_4096() -> (World, Vec<Entity>) {
    fragmented(FRAGMENTED, mover, |i| i % TABLES)
}

fn sum<T: Component>(w: &mut World, f: impl Fn(&T) -> u64) -> u64 {
    w.query::<&T>().iter(w).map(f).sum()
}

fn scalar_digest<T: Scalar>(w: &mut World) -> u64 {
    sum(w, |c: &T| bits(c.get()))
}

fn pos_digest(w: &mut World) -> u64 {
    sum(w, |p: &Pos| p.0.digest())
}

fn alive(w: &World, ids: &[Entity]) -> u64 {
    ids.iter().filter(|&&e| w.entities().contains_spawned(e)).count() as u64
}

/// Times `run` with a cached query.
fn queried<D: QueryData>(t: &mut Timer, w: &mut World, run: impl Fn(&mut QueryState<D>, &mut World)) {
    let mut q = w.query::<D>();
    t.repeat(|| run(&mut q, w));
}

/// Registers the ways to run `step` over every entity with a `Pos` and a table-stored `B`.
fn pairwise<B: Component>(
    r: &mut Registry,
    name: &'static str,
    build: impl Fn() -> World + Copy + 'static,
    step: impl Fn(&mut Pos, &B) + Copy + 'static,
) {
    r.add(name, "for_each", move |t| {
        let w = &mut build();
        queried::<(&mut Pos, &B)>(t, w, |q, w| q.iter_mut(w).for_each(|(mut p, b)| step(&mut p, b)));
        pos_digest(w)
    });
    r.add(name, "for_each_bypass", move |t| {
        let w = &mut build();
        queried::<(&mut Pos, &B)>(t, w, |q, w| {
            q.iter_mut(w).for_each(|(mut p, b)| step(p.bypass_change_detection(), b))
        });
        pos_digest(w)
    });
    r.add(name, "contiguous_bypass", move |t| {
        let w = &mut build();
        queried::<(&mut Pos, &B)>(t, w, |q, w| {
            q.contiguous_iter_mut(w).unwrap().for_each(|(mut p, b)| zip_each(p.bypass_change_detection(), b, step))
        });
        pos_digest(w)
    });
}

#[inline(always)]
fn integrate(p: &mut Pos, v: &Vel) {
    p.0 += v.0;
}

pub fn register(r: &mut Registry) {
    iterate::register(r);
    loops::register(r);
    game::register(r);
    colony::register(r);
    battle::register(r);
    access::register(r);
    structure::register(r);
    batch::register(r);
    toggle::register(r);
    change::register(r);
    relations::register(r);
    joins::register(r);
    copies::register(r);
    dynamic::register(r);
    events::register(r);
    schedule::register(r);
    r.add("mem_1m", "default", |t| pos_digest(&mut t.bytes(|| populate(MILLION, mover).0)));
    r.add("mem_frag_4096x4", "default", |t| pos_digest(&mut t.bytes(|| tables_4096().0)));
    r.add("mem_hierarchy", "default", |t| pos_digest(&mut t.bytes(|| relations::Family::linked().w)));
    r.add("mem_empty", "default", |t| pos_digest(&mut t.bytes(World::new)));
}

fn add_all<T: Component>(w: &mut World, ids: &[Entity], value: impl Fn() -> T) {
    ids.iter().for_each(|&e| _ = w.entity_mut(e).insert(value()));
}

fn add_batch<T: Component>(w: &mut World, ids: &[Entity], value: impl Fn() -> T) {
    w.insert_batch(ids.iter().map(|&e| (e, value())));
}

fn remove_all<T: Component>(w: &mut World, ids: &[Entity]) {
    ids.iter().for_each(|&e| _ = w.entity_mut(e).remove::<T>());
}

/// Ends a frame, untimed. Bevy logs every removal, and the log would otherwise grow without bound.
fn end_frame(w: &mut World) {
    w.clear_trackers();
    w.clear_trackers();
}

/// Times `frame` once per pass.
fn frames(t: &mut Timer, w: &mut World, frame: impl Fn(&mut World)) {
    for _ in t.passes() {
        t.time(|| frame(w));
        end_frame(w);
    }
}

fn two_threads() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(2).build());
}

fn new_schedule(threads: bool) -> Schedule {
    two_threads();
    let mut schedule = Schedule::default();
    if threads {
        schedule.set_executor(MultiThreadedExecutor::new());
    } else {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    schedule
}
