//! hecs 0.11.2.

mod access;
mod batch;
mod battle;
mod colony;
mod copies;
mod game;
mod iterate;
mod loops;
mod structure;
mod toggle;

use crate::harness::{Registry, Timer};
use crate::workloads::*;
use hecs::{ColumnBatchType, CommandBuffer, Component, Entity, PreparedQuery, World};

macro_rules! components {
    ($($inner:ty: $($name:ident)*;)*) => { $($(#[allow(dead_code)] struct $name($inner);)*)* };
}

components! {
    M4: Mat;
    V3: Pos Rot Vel P0 P1 P2 P3 P4 V0 V1 V2 V3c V4;
    f32: Data Rare Status C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11;
}
struct Tag;

type Six<'a> = (&'a C0, &'a C1, &'a C2, &'a C3, &'a C4, &'a C5);

#[inline(always)]
fn six_digest(c: Six) -> u64 {
    bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
}

bundles!();

fn populate<B: hecs::Bundle + 'static>(n: usize, bundle: impl Fn(usize) -> B) -> (World, Vec<Entity>) {
    let mut w = World::new();
    let ids = w.spawn_batch((0..n).map(bundle)).collect();
    (w, ids)
}

fn fragmented<B: hecs::Bundle>(n: usize, base: fn(usize) -> B, mask: impl Fn(usize) -> usize) -> (World, Vec<Entity>) {
    let mut w = World::new();
    let spawn = |i| {
        let e = w.spawn(base(i));
        for k in bits_of(mask(i)) {
            with_c!(k, C in self => w.insert_one(e, C(scalar(i, k))).unwrap());
        }
        e
    };
    let ids = (0..n).map(spawn).collect();
    (w, ids)
}

fn tables_4096() -> (World, Vec<Entity>) {
    fragmented(FRAGMENTED, mover, |i| i % TABLES)
}

fn sum<T: Component>(w: &World, f: impl Fn(&T) -> u64) -> u64 {
    w.query::<&T>().iter().map(f).sum()
}

fn pos_digest(w: &World) -> u64 {
    sum(w, |p: &Pos| p.0.digest())
}

/// Registers the three ways to run `step` over every entity with an `A` and a `B`.
fn pairwise<A: Component, B: Component>(
    r: &mut Registry,
    name: &'static str,
    build: impl Fn() -> World + Copy + 'static,
    step: impl Fn(&mut A, &B) + Copy + 'static,
) {
    r.add(name, "for_each", move |t| {
        let mut w = build();
        t.repeat(|| w.query_mut::<(&mut A, &B)>().into_iter().for_each(|(a, b)| step(a, b)));
        pos_digest(&w)
    });
    r.add(name, "prepared", move |t| {
        let (mut w, mut q) = (build(), PreparedQuery::<(&mut A, &B)>::new());
        t.repeat(|| q.query_mut(&mut w).for_each(|(a, b)| step(a, b)));
        pos_digest(&w)
    });
    // Visits every table each time, so it is only worth having where most tables match.
    if name != "iter_sparse_match" {
        r.add(name, "columns", move |t| {
            let w = build();
            t.repeat(|| {
                for table in w.archetypes() {
                    if let (Some(mut a), Some(b)) = (table.get::<&mut A>(), table.get::<&B>()) {
                        zip_each(&mut a, &b, step);
                    }
                }
            });
            pos_digest(&w)
        });
    }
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
    copies::register(r);
    r.add("mem_1m", "default", |t| pos_digest(&t.bytes(|| populate(MILLION, mover).0)));
    r.add("mem_frag_4096x4", "default", |t| pos_digest(&t.bytes(|| tables_4096().0)));
    r.add("mem_empty", "default", |t| pos_digest(&t.bytes(World::new)));
}

fn add_all<T: Component>(w: &mut World, ids: &[Entity], value: impl Fn() -> T) {
    ids.iter().for_each(|&e| w.insert_one(e, value()).unwrap());
}

fn remove_all<T: Component>(w: &mut World, ids: &[Entity]) {
    ids.iter().for_each(|&e| drop(w.remove_one::<T>(e).unwrap()));
}
