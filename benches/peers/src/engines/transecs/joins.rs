//! Joins, partial cascades, indexes and sorting.

use super::relations::Family;
use super::{Pos, Rare, Vel, mover, populate, pos_digest, sum};
use crate::harness::{Registry, Timer};
use crate::workloads::joins::*;
use crate::workloads::*;
use transecs::{Up, Via, prelude::*};

components! {
    #[component(tracked)] V3: LocalOffset;
    V3: GlobalOffset;
    u64: Depth;
}

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(indexed)]
struct Cell((i32, i32));

pub fn register(r: &mut Registry) {
    links(r);
    transforms(r);
    indexes(r);
    for (name, in_random_order) in SORTS {
        r.add(name, "sorted_by_key", move |t| {
            let depths = first_depths(in_random_order);
            let (mut w, ids) = populate(MEDIUM, |i| (Depth(depths[i]), Pos(pos(i))));
            let mut q = Query::<(&Depth, &Pos)>::new();
            for pass in t.passes() {
                for (i, step) in drifts(pass) {
                    let depth = w.get_mut::<Depth>(ids[i]).unwrap();
                    depth.0 = depth.0.wrapping_add_signed(step);
                }
                t.time(|| q.view(&w).sorted_by_key(|(d, _)| d.0).map(|(_, p)| bits(p.0.x)).fold((0, 0), in_order).1);
            }
            0
        });
    }
}

fn links(r: &mut Registry) {
    r.add("parent_value", "via", |t| {
        let (mut w, mut q) = (Family::linked().w, Query::<(&mut Pos, Via<ChildOf, &Vel>)>::new());
        t.repeat(|| q.iter_mut(&mut w).for_each(|(p, v)| p.0 += v.0));
        pos_digest(&w)
    });
    r.add("parent_value", "via_for", |t| {
        let (mut w, mut q) = (Family::linked().w, Query::<(&mut Pos, Via<ChildOf, &Vel>)>::new());
        t.repeat(|| {
            for (p, v) in q.iter_mut(&mut w) {
                p.0 += v.0;
            }
        });
        pos_digest(&w)
    });
    r.add("parent_value", "up", |t| {
        let (mut w, mut q) = (Family::linked().w, Query::<(&mut Pos, Up<ChildOf, &Vel>)>::new());
        t.repeat(|| q.iter_mut(&mut w).for_each(|(p, v)| p.0 += v.0));
        pos_digest(&w)
    });
    for (name, parent) in CLIMBS {
        r.add(name, "up", move |t| {
            let (mut w, ids) = populate(SMALL, mover);
            let root = w.spawn(Rare(1.0));
            (0..SMALL).for_each(|i| w.relate(ids[i], ChildOf, parent(i).map_or(root, |p| ids[p])).unwrap());
            let mut q = Query::<(&mut Pos, Up<ChildOf, &Rare>)>::new();
            t.repeat(|| q.iter_mut(&mut w).for_each(|(p, rare)| p.0.x += rare.0));
            pos_digest(&w)
        });
    }
}

type Offsets<'a> = (&'a LocalOffset, &'a mut GlobalOffset);

#[inline(always)]
fn place(parent: Option<(&LocalOffset, &GlobalOffset)>, (local, global): Offsets) {
    global.0 = local.0;
    global.0 += parent.map_or(V3::default(), |(_, parent)| parent.0);
}

fn transforms(r: &mut Registry) {
    fn forest(t: &mut Timer, mut update: impl FnMut(&mut World)) -> u64 {
        let (mut w, ids) = populate(LARGE, |i| (LocalOffset(vel(i)), GlobalOffset(V3::default())));
        (0..LARGE).for_each(|i| forest_parent(i).into_iter().for_each(|p| w.relate(ids[i], ChildOf, ids[p]).unwrap()));
        update(&mut w);
        for pass in t.passes() {
            for i in draws(pass, LARGE / 100, LARGE) {
                w.get_mut::<LocalOffset>(ids[i]).unwrap().0.x += 1.0;
            }
            t.time(|| update(&mut w));
        }
        sum(&w, |global: &GlobalOffset| global.0.digest())
    }
    r.add("transforms_dirty", "cascade_from", |t| {
        let (mut moved, mut offsets) = (Query::<Entity, Changed<LocalOffset>>::new(), Query::<Offsets>::new());
        forest(t, |w| {
            let (moved, mut offsets) = w.split((&mut moved, &mut offsets)).unwrap();
            offsets.cascade_from::<ChildOf>(moved, place);
        })
    });
    r.add("transforms_dirty", "cascade", |t| {
        let mut offsets = Query::<Offsets>::new();
        forest(t, |w| offsets.view_mut(w).cascade::<ChildOf>(place))
    });
}

fn indexes(r: &mut Registry) {
    fn grid() -> (World, Vec<Entity>) {
        let cells = first_cells();
        populate(LARGE, |i| (mover(i), Cell(cells[i])))
    }
    fn look(w: &World, cells: &[(i32, i32)]) -> u64 {
        census(cells, |cell| w.find(&Cell(cell)).map(Entity::to_bits))
    }
    r.add("index_find", "find", |t| {
        let w = grid().0;
        for cells in t.passes().map(wanted_cells) {
            t.time(|| look(&w, &cells));
        }
        0
    });
    r.add("index_neighbours", "find_get", |t| {
        let (w, mut q) = (grid().0, Query::<&Pos>::new());
        for cells in t.passes().map(wanted_cells) {
            t.time(|| {
                let view = q.view(&w);
                cells.iter().flat_map(|&cell| w.find(&Cell(cell))).map(|e| bits(view.get(e).unwrap().0.x)).sum::<u64>()
            });
        }
        0
    });
    r.add("index_upkeep", "insert", |t| {
        let (mut w, ids) = grid();
        for pass in t.passes() {
            let moves = moves(pass);
            t.time(|| moves.iter().for_each(|&(i, cell)| w.insert(ids[i], Cell(cell)).unwrap()));
        }
        look(&w, &wanted_cells(0))
    });
    for (name, count) in SHARERS {
        r.add(name, "insert", move |t| {
            let (mut w, ids) = populate(count, mover);
            let ids = shuffled(&ids);
            t.repeat(|| {
                ids.iter().for_each(|&e| w.insert(e, Cell((0, 0))).unwrap());
                let shared = w.find(&Cell((0, 0))).len();
                ids.iter().for_each(|&e| w.remove::<Cell>(e).unwrap());
                (shared + w.find(&Cell((0, 0))).len()) as u64
            });
            0
        });
    }
}
