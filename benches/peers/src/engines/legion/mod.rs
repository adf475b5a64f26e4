//! legion 0.4.0. Variants starting with `packed` group the queried components and call `World::pack`, which lays each
//! component's tables end to end in the order the query visits them.

mod access;
mod copies;
mod iterate;
mod loops;
mod structure;
mod toggle;

use crate::harness::{Registry, Timer};
use crate::workloads::*;
use legion::storage::{Component, GroupDef, IntoComponentSource, PackOptions};
use legion::systems::CommandBuffer;
use legion::world::Duplicate;
use legion::{Entity, EntityStore, GroupSource, IntoQuery, IntoSoa, Resources, World, WorldOptions, any};
use std::sync::LazyLock;

macro_rules! components {
    ($($inner:ty: $($name:ident)*;)*) => {
        $($(#[derive(Clone, Copy)] #[allow(dead_code)] struct $name($inner);)*)*

        fn copier() -> Duplicate {
            let mut copier = Duplicate::default();
            $($(copier.register_copy::<$name>();)*)*
            copier
        }
    };
}

components! {
    M4: Mat;
    V3: Pos Rot Vel P0 P1 P2 P3 P4 V0 V1 V2 V3c V4;
    f32: Data Rare Status C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11;
}
struct Tag;

type Six<'a> = (&'a C0, &'a C1, &'a C2, &'a C3, &'a C4, &'a C5);
type Populated = (World, Vec<Entity>);

#[inline(always)]
fn six_digest(c: Six) -> u64 {
    bits(c.0.0 + c.1.0 + c.2.0 + c.3.0 + c.4.0 + c.5.0)
}

bundles!();

/// One `extend`, because every `push` takes a block of 16 ids for itself and that slows later lookups.
fn populate<B>(n: usize, bundle: impl Fn(usize) -> B) -> Populated
where
    Vec<B>: IntoComponentSource,
{
    let mut w = World::default();
    let ids = w.extend(Vec::from_iter((0..n).map(bundle))).to_vec();
    (w, ids)
}

fn add<T: Component>(w: &mut World, e: Entity, value: T) {
    w.entry(e).unwrap().add_component(value);
}

fn fragment((mut w, ids): Populated, mask: impl Fn(usize) -> usize) -> Populated {
    for (i, &e) in ids.iter().enumerate() {
        bits_of(mask(i)).for_each(|k| with_c!(k, C in self => add(&mut w, e, C(scalar(i, k)))));
    }
    (w, ids)
}

fn tables_4096() -> Populated {
    fragment(populate(FRAGMENTED, mover), |i| i % TABLES)
}

// Every insert searches all tables, so these worlds take seconds to build. They are built once and copied each round.
static TABLES_4096: LazyLock<Populated> = LazyLock::new(tables_4096);
static WITH_RARE: LazyLock<Populated> = LazyLock::new(|| {
    let (mut w, ids) = copy(&TABLES_4096, vec![]);
    (0..FRAGMENTED).filter(|i| RARE_MASKS.contains(&(i % TABLES))).for_each(|i| add(&mut w, ids[i], Rare(1.0)));
    (w, ids)
});
static CHURN_START: LazyLock<Populated> = LazyLock::new(|| {
    let masks = churn_script().0;
    fragment(populate(CHURNED, mover), |i| masks[i])
});

fn copy((source, ids): &Populated, groups: Vec<GroupDef>) -> Populated {
    let mut w = World::new(WorldOptions { groups });
    let new_ids = w.clone_from(source, &any(), &mut copier());
    (w, ids.iter().map(|e| new_ids[e]).collect())
}

fn packed<G: GroupSource>(source: &Populated) -> World {
    let mut w = copy(source, vec![G::to_group()]).0;
    pack(&mut w);
    w
}

fn pack(w: &mut World) {
    w.pack(PackOptions::force());
}

fn sum<T: Component>(w: &World, f: impl Fn(&T) -> u64) -> u64 {
    <&T>::query().iter(w).map(f).sum()
}

fn pos_digest(w: &World) -> u64 {
    sum(w, |p: &Pos| p.0.digest())
}

const PLAIN: [&str; 2] = ["for_each", "chunks"];
const PACKED: [&str; 2] = ["packed_for_each", "packed_chunks"];

/// Registers the two ways to run `step` over every entity with a `Pos` and a `B`.
fn pairwise<B: Component>(
    r: &mut Registry,
    name: &'static str,
    [rows, chunks]: [&'static str; 2],
    build: impl Fn() -> World + Copy + 'static,
    step: impl Fn(&mut Pos, &B) + Copy + 'static,
) {
    r.add(name, rows, move |t| {
        let (mut w, mut q) = (build(), <(&mut Pos, &B)>::query());
        t.repeat(|| q.for_each_mut(&mut w, |(p, b)| step(p, b)));
        pos_digest(&w)
    });
    r.add(name, chunks, move |t| {
        let (mut w, mut q) = (build(), <(&mut Pos, &B)>::query());
        t.repeat(|| {
            for chunk in q.iter_chunks_mut(&mut w) {
                let (p, b) = chunk.into_components();
                zip_each(p, b, step);
            }
        });
        pos_digest(&w)
    });
}

pub fn register(r: &mut Registry) {
    iterate::register(r);
    loops::register(r);
    access::register(r);
    structure::register(r);
    toggle::register(r);
    copies::register(r);
    r.add("mem_1m", "default", |t| pos_digest(&t.bytes(|| populate(MILLION, mover).0)));
    r.add("mem_frag_4096x4", "default", |t| pos_digest(&t.bytes(|| tables_4096().0)));
    r.add("mem_frag_4096x4", "packed", |t| {
        let source = &*TABLES_4096;
        pos_digest(&t.bytes(|| packed::<(Pos, Vel)>(source)))
    });
    r.add("mem_empty", "default", |t| pos_digest(&t.bytes(World::default)));
}

fn add_all<T: Component>(w: &mut World, ids: &[Entity], value: impl Fn() -> T) {
    ids.iter().for_each(|&e| add(w, e, value()));
}

fn remove_all<T: Component>(w: &mut World, ids: &[Entity]) {
    ids.iter().for_each(|&e| w.entry(e).unwrap().remove_component::<T>());
}
