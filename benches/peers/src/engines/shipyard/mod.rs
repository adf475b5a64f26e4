//! shipyard 0.11.5. `world` variants go through `World` for every call; `view` variants borrow the
//! storages once per timed body, as a system does.

mod access;
mod batch;
mod battle;
mod change;
mod iterate;
mod loops;
mod schedule;
mod structure;
mod toggle;

use crate::harness::{Registry, Timer};
use crate::workloads::*;
use rayon::prelude::*;
use shipyard::advanced::reserve::BulkEntityIter;
use shipyard::sparse_set::BulkAddEntity;
use shipyard::{
    AddComponent, Component, Delete, EntitiesView, EntitiesViewMut, EntityId, Get, IntoIter, View, ViewMut, Workload,
    World, track,
};

macro_rules! components {
    ($($tracking:ident $inner:ty: $($name:ident)*;)*) => {$($(
        #[allow(dead_code)]
        struct $name($inner);

        impl Component for $name {
            type Tracking = track::$tracking;
        }
    )*)*};
}

components! {
    Untracked M4: Mat;
    Untracked V3: Pos Rot Vel P0 P1 P2 P3 P4 V0 V1 V2 V3c V4;
    Untracked f32: Data Rare Status C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11;
    Modification f32: Watched;
    Modification V3: WatchedPos;
    Insertion f32: Fresh;
}

#[derive(Component)]
struct Tag;

bundles!();

fn populate<B, F: Fn(usize) -> B>(n: usize, bundle: F) -> (World, Vec<EntityId>)
where
    std::iter::Map<std::ops::Range<usize>, F>: BulkAddEntity,
{
    let mut w = World::new();
    let ids: BulkEntityIter = w.bulk_add_entity((0..n).map(bundle));
    let ids = ids.collect();
    (w, ids)
}

fn fragment((mut w, ids): (World, Vec<EntityId>), mask: impl Fn(usize) -> usize) -> (World, Vec<EntityId>) {
    for (i, &e) in ids.iter().enumerate() {
        bits_of(mask(i)).for_each(|k| with_c!(k, C in self => w.add_component(e, C(scalar(i, k)))));
    }
    (w, ids)
}

fn tables_4096() -> (World, Vec<EntityId>) {
    fragment(populate(FRAGMENTED, mover), |i| i % TABLES)
}

fn view<T: Component + Send + Sync>(w: &World) -> View<'_, T> {
    w.borrow::<View<T>>().unwrap()
}

fn view_mut<T: Component + Send + Sync>(w: &World) -> ViewMut<'_, T> {
    w.borrow::<ViewMut<T>>().unwrap()
}

fn sum<T: Component + Send + Sync>(w: &World, f: impl Fn(&T) -> u64) -> u64 {
    view::<T>(w).as_slice().iter().map(f).sum()
}

fn pos_digest(w: &World) -> u64 {
    sum(w, |p: &Pos| p.0.digest())
}

fn alive(w: &World) -> u64 {
    w.borrow::<EntitiesView>().unwrap().iter().count() as u64
}

fn integrate(w: &World) {
    (&mut view_mut::<Pos>(w), &view::<Vel>(w)).iter().for_each(|(p, v)| p.0 += v.0);
}

fn iterated(t: &mut Timer, w: World, run: impl Fn(&World)) -> u64 {
    t.repeat(|| run(&w));
    pos_digest(&w)
}

pub fn register(r: &mut Registry) {
    iterate::register(r);
    loops::register(r);
    battle::register(r);
    access::register(r);
    structure::register(r);
    batch::register(r);
    toggle::register(r);
    change::register(r);
    schedule::register(r);
    r.add("hook_add_remove", "view", |t| {
        let (w, ids) = populate(SMALL, mover);
        view_mut::<Status>(&w).on_insertion(|_, _| tally(1));
        view_mut::<Status>(&w).on_removal(|_, _| tally(3));
        take_tally();
        t.repeat(|| {
            add_all(&w, &ids, || Status(1.0));
            remove_all::<Status>(&w, &ids);
        });
        take_tally()
    });
    r.add("mem_1m", "default", |t| pos_digest(&t.bytes(|| populate(MILLION, mover).0)));
    r.add("mem_frag_4096x4", "default", |t| pos_digest(&t.bytes(|| tables_4096().0)));
    r.add("mem_empty", "default", |t| pos_digest(&t.bytes(World::new)));
}

/// Inserts through a view, checking that each entity is alive as the other engines do.
fn add_all<T: Component + Send + Sync>(w: &World, ids: &[EntityId], value: impl Fn() -> T) {
    let (entities, mut storage) = (w.borrow::<EntitiesView>().unwrap(), view_mut::<T>(w));
    ids.iter().for_each(|&e| entities.add_component(e, &mut storage, value()));
}

fn remove_all<T: Component + Send + Sync>(w: &World, ids: &[EntityId]) {
    let mut storage = view_mut::<T>(w);
    ids.iter().for_each(|&e| _ = storage.delete(e));
}

fn add_each<T: Component + Send + Sync>(w: &mut World, ids: &[EntityId], views: bool, value: impl Fn() -> T) {
    if views { add_all(w, ids, value) } else { ids.iter().for_each(|&e| w.add_component(e, value())) }
}

fn remove_each<T: Component + Send + Sync>(w: &mut World, ids: &[EntityId], views: bool) {
    if views { remove_all::<T>(w, ids) } else { ids.iter().for_each(|&e| w.delete_component::<T>(e)) }
}

const ROUTES: [(&str, bool); 2] = [("world", false), ("view", true)];
