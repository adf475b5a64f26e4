//! flecs_ecs 0.2.2 (flecs 4.1.2), with C asserts and the binding's aliasing locks off.
//!
//! Components have no `Default`, so flecs runs no constructor hook for them.

use crate::harness::{Registry, Timer};
use crate::workloads::*;
use flecs_ecs::prelude::*;

macro_rules! components {
    ($($inner:ty: $($name:ident)*;)*) => { $($(#[derive(Component, Clone, Copy)] #[allow(dead_code)] struct $name($inner);)*)* };
}

components! {
    M4: Mat;
    V3: Pos Rot Vel P0 P1 P2 P3 P4 V0 V1 V2 V3c V4;
    f32: Data Rare Status Weight C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11;
    Payload: Note;
}

#[derive(Component)]
struct Tag;

#[derive(Component)]
struct Likes;

#[derive(Component)]
struct Bubble;

/// Spawns `$n` entities in one call; each component's value is an expression of the index `$i`.
macro_rules! bulk {
    ($w:expr, $n:expr, $i:ident => $($value:expr),*) => {
        $w.entity_bulk($n as u32)$(.set(&Vec::from_iter((0..$n).map(|$i| $value))))*.build()
    };
}

fn bodies(w: &World, n: usize) -> Vec<Entity> {
    bulk!(w, n, i => Mat(matrix(i)), Pos(pos(i)), Rot(pos(i)), Vel(vel(i)))
}

fn movers(w: &World, n: usize) -> Vec<Entity> {
    bulk!(w, n, i => Pos(pos(i)), Vel(vel(i)))
}

fn sixes(w: &World) -> Vec<Entity> {
    bulk!(w, MEDIUM, i => C0(scalar(i, 0)), C1(scalar(i, 1)), C2(scalar(i, 2)), C3(scalar(i, 3)), C4(scalar(i, 4)), C5(scalar(i, 5)))
}

fn eights(w: &World, n: usize) -> Vec<Entity> {
    bulk!(w, n, i => C0(scalar(i, 0)), C1(scalar(i, 1)), C2(scalar(i, 2)), C3(scalar(i, 3)),
        C4(scalar(i, 4)), C5(scalar(i, 5)), C6(scalar(i, 6)), C7(scalar(i, 7)))
}

fn mover(w: &World, i: usize) -> EntityView<'_> {
    w.entity().set(Pos(pos(i))).set(Vel(vel(i)))
}

fn datum(w: &World, i: usize) -> EntityView<'_> {
    w.entity().set(Data(scalar(i, 0)))
}

fn fragmented(
    w: &World,
    n: usize,
    base: fn(&World, usize) -> EntityView,
    mask: impl Fn(usize) -> usize,
) -> Vec<Entity> {
    let spawn = |i| {
        let e = base(w, i);
        bits_of(mask(i)).for_each(|k| with_c!(k, C in self => e.set(C(scalar(i, k)))));
        e.id()
    };
    (0..n).map(spawn).collect()
}

fn tables_4096(w: &World) -> Vec<Entity> {
    fragmented(w, FRAGMENTED, mover, |i| i % TABLES)
}

/// Sums an expression over every instance of a component.
macro_rules! sum {
    ($w:expr, $c:ident: $T:ty => $term:expr) => {{
        let mut total = 0;
        $w.new_query::<&$T>().each(|$c| total += $term);
        total
    }};
}

fn pos_digest(w: &World) -> u64 {
    sum!(w, p: Pos => p.0.digest())
}

fn count(w: &World, ids: &[Entity], test: impl Fn(EntityView) -> bool) -> u64 {
    ids.iter().filter(|&&e| test(w.entity_from_id(e))).count() as u64
}

fn each(w: &World, ids: &[Entity], f: impl Fn(EntityView)) {
    ids.iter().for_each(|&e| f(w.entity_from_id(e)));
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Table,
    Sparse,
    DontFragment,
}

const TABLE: (&str, Storage) = ("table", Storage::Table);
const DONT_FRAGMENT: (&str, Storage) = ("dont_fragment", Storage::DontFragment);
const STORAGES: [(&str, Storage); 3] = [TABLE, ("sparse", Storage::Sparse), DONT_FRAGMENT];

impl Storage {
    fn apply<T: ComponentId>(self, w: &World) {
        let component = w.entity_from::<T>();
        match self {
            Storage::Table => {}
            Storage::Sparse => _ = component.add_trait::<flecs::Sparse>(),
            Storage::DontFragment => _ = component.add_trait::<flecs::DontFragment>(),
        }
    }

    fn world<T: ComponentId>(self) -> World {
        let w = World::new();
        self.apply::<T>(&w);
        w
    }
}

/// Registers the two ways to run a step over every entity with a `Pos` and a table-stored `$B`.
macro_rules! pairwise {
    ($r:expr, $name:expr, $build:expr, |$p:ident, $b:ident: $B:ty| $step:expr) => {
        $r.add($name, "each", move |t| {
            let w = World::new();
            $build(&w);
            let q = w.query::<(&mut Pos, &$B)>().set_cached().build();
            t.repeat(|| q.each(|($p, $b)| $step));
            pos_digest(&w)
        });
        $r.add($name, "run", move |t| {
            let w = World::new();
            $build(&w);
            let q = w.query::<(&mut Pos, &$B)>().set_cached().build();
            t.repeat(|| {
                q.run(|mut it| {
                    while it.next() {
                        zip_each(it.field_mut::<Pos>(0).as_mut_slice(), it.field::<$B>(1).as_slice(), |$p, $b| $step);
                    }
                })
            });
            pos_digest(&w)
        });
    };
}

mod access;
mod batch;
mod battle;
mod change;
mod colony;
mod copies;
mod dynamic;
mod events;
mod iterate;
mod joins;
mod loops;
mod memory;
mod relations;
mod schedule;
mod structure;
mod toggle;

pub fn register(r: &mut Registry) {
    // First, because the counter has to be in place before any world is made.
    memory::register(r);
    iterate::register(r);
    loops::register(r);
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
}

fn set_status(e: EntityView) {
    e.set(Status(1.0));
}

fn remove_status(e: EntityView) {
    e.remove(Status::id());
}

fn has_status(e: EntityView) -> bool {
    e.has(Status::id())
}
