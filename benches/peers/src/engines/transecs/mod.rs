//! transecs, the subject.

#[macro_use]
mod macros;

mod access;
mod batch;
mod battle;
mod colony;
#[cfg(not(feature = "before_copies"))]
mod copies;
#[cfg(not(feature = "before_dynamic"))]
mod dynamic;
mod game;
mod iterate;
#[cfg(not(feature = "before_joins"))]
mod joins;
mod loops;
mod maybe;
mod relations;
#[cfg(not(feature = "before_sets"))]
mod sets;
#[cfg(feature = "stand_ins")]
mod stand_ins;
mod structure;
mod systems;

use crate::harness::{Registry, Timer};
use crate::workloads::*;
use transecs::prelude::*;

#[derive(Component)]
struct Tag;

components! {
    M4: Mat;
    V3: Pos Rot Vel P0 P1 P2 P3 P4 V0 V1 V2 V3c V4;
    f32: Data Rare Status C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11;
}

type Six<'a> = (&'a C0, &'a C1, &'a C2, &'a C3, &'a C4, &'a C5);
type Populated = (World, Vec<Entity>);

#[inline(always)]
fn six_digest(c: Six) -> u64 {
    bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
}

bundles!();

fn populate<B: Bundle>(n: usize, bundle: impl Fn(usize) -> B) -> Populated {
    let mut w = World::new();
    let ids = w.spawn_batch((0..n).map(bundle)).collect();
    (w, ids)
}

fn fragmented<B: Bundle>(n: usize, base: fn(usize) -> B, mask: impl Fn(usize) -> usize) -> Populated {
    let mut w = World::new();
    let spawn = |i| {
        let e = w.spawn(base(i));
        bits_of(mask(i)).for_each(|k| with_c!(k, C in self => w.insert(e, C(scalar(i, k))).unwrap()));
        e
    };
    let ids = (0..n).map(spawn).collect();
    (w, ids)
}

fn tables_4096() -> Populated {
    fragmented(FRAGMENTED, mover, |i| i % TABLES)
}

fn compacted_4096() -> World {
    let mut w = tables_4096().0;
    w.compact();
    w
}

fn sum<T: Component>(w: &World, f: impl Fn(&T) -> u64) -> u64 {
    w.iter::<&T>().map(f).sum()
}

fn pos_digest(w: &World) -> u64 {
    sum(w, |p: &Pos| p.0.digest())
}

#[inline(always)]
fn integrate(p: &mut Pos, v: &Vel) {
    p.0 += v.0;
}

const PLAIN: [&str; 3] = ["for", "for_each", "chunks"];

/// Registers the three ways to run `step` over every entity with a `Pos` and a `B`.
fn pairwise<B: Component>(
    r: &mut Registry,
    name: &'static str,
    [plain_loop, for_each, chunks]: [&'static str; 3],
    build: impl Fn() -> World + Copy + 'static,
    step: impl Fn(&mut Pos, &B) + Copy + 'static,
) {
    for_loop(r, name, plain_loop, build, step);
    r.add(name, for_each, move |t| {
        let (mut w, mut q) = (build(), Query::<(&mut Pos, &B)>::new());
        t.repeat(|| q.iter_mut(&mut w).for_each(|(p, b)| step(p, b)));
        pos_digest(&w)
    });
    r.add(name, chunks, move |t| {
        let (mut w, mut q) = (build(), Query::<(&mut Pos, &B)>::new());
        t.repeat(|| q.view_mut(&mut w).chunks_mut().for_each(|(p, b)| zip_each(p, b, step)));
        pos_digest(&w)
    });
}

fn for_loop<B: Component>(
    r: &mut Registry,
    name: &'static str,
    variant: &'static str,
    build: impl Fn() -> World + 'static,
    step: impl Fn(&mut Pos, &B) + 'static,
) {
    r.add(name, variant, move |t| {
        let (mut w, mut q) = (build(), Query::<(&mut Pos, &B)>::new());
        t.repeat(|| {
            for (p, b) in q.iter_mut(&mut w) {
                step(p, b);
            }
        });
        pos_digest(&w)
    });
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
    r.add("mem_1m", "default", |t| pos_digest(&t.bytes(|| populate(MILLION, mover).0)));
    r.add("mem_frag_4096x4", "default", |t| pos_digest(&t.bytes(|| tables_4096().0)));
    r.add("mem_frag_4096x4", "compacted", |t| pos_digest(&t.bytes(compacted_4096)));
    r.add("mem_empty", "default", |t| pos_digest(&t.bytes(World::new)));
    maybe::register(r);
    relations::register(r);
    systems::register(r);
    // Last, and in the order in which the library gained them, so that the others have the same numbers without them.
    #[cfg(not(feature = "before_joins"))]
    joins::register(r);
    #[cfg(not(feature = "before_sets"))]
    sets::register(r);
    #[cfg(not(feature = "before_copies"))]
    copies::register(r);
    #[cfg(not(feature = "before_dynamic"))]
    dynamic::register(r);
}

fn add_all<T: Component>(w: &mut World, ids: &[Entity], value: impl Fn() -> T) {
    ids.iter().for_each(|&e| w.insert(e, value()).unwrap());
}

fn remove_all<T: Component>(w: &mut World, ids: &[Entity]) {
    ids.iter().for_each(|&e| w.remove::<T>(e).unwrap());
}

/// Runs from inside a pool, so that no run pays to wake a thread and wait for it.
fn in_pool<T: Send>(threads: usize, f: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(f)
}
