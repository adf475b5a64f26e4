//! What a program writes in place of joins, partial cascades and indexes; and sorted iteration.

use super::*;
use crate::workloads::joins::*;
use bevy_ecs::entity::EntityHashSet;
use bevy_platform::collections::HashMap;
use smallvec::SmallVec;

#[derive(Component)]
struct LocalOffset(V3);

#[derive(Component)]
struct GlobalOffset(V3);

#[derive(Component)]
struct Depth(u64);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(immutable)]
struct Cell((i32, i32));

pub fn register(r: &mut Registry) {
    links(r);
    transforms(r);
    grids::<Vec<Entity>>(r, "hooks_vec");
    grids::<SmallVec<[Entity; 4]>>(r, "hooks_smallvec");
    for (name, count) in SHARERS {
        r.add(name, "hooks_set", move |t| {
            let (mut w, ids) = populate(count, mover);
            keep_index::<EntityHashSet>(&mut w);
            let ids = shuffled(&ids);
            let sharers =
                |w: &World| w.resource::<Grid<EntityHashSet>>().0.get(&Cell((0, 0))).map_or(0, |set| set.len());
            for _ in t.passes() {
                t.time(|| {
                    add_all(&mut w, &ids, || Cell((0, 0)));
                    let shared = sharers(&w);
                    remove_all::<Cell>(&mut w, &ids);
                    (shared + sharers(&w)) as u64
                });
                end_frame(&mut w);
            }
            0
        });
    }

    type Drawn = QueryState<(&'static Depth, &'static Pos)>;
    fn sorted(t: &mut Timer, in_random_order: bool, visit: impl Fn(&mut Drawn, &World) -> u64) -> u64 {
        let depths = first_depths(in_random_order);
        let (mut w, ids) = populate(MEDIUM, |i| (Depth(depths[i]), Pos(pos(i))));
        let mut q = w.query();
        for pass in t.passes() {
            for (i, step) in drifts(pass) {
                let mut depth = w.get_mut::<Depth>(ids[i]).unwrap();
                depth.0 = depth.0.wrapping_add_signed(step);
            }
            t.time(|| visit(&mut q, &w));
        }
        0
    }
    macro_rules! sorts {
        ($($method:ident)*) => {$(
            for (name, in_random_order) in SORTS {
                r.add(name, stringify!($method), move |t| {
                    sorted(t, in_random_order, |q, w| {
                        q.iter(w).$method::<&Depth, _>(|d| d.0).map(|(_, p)| bits(p.0.x)).fold((0, 0), in_order).1
                    })
                });
            }
        )*};
    }
    sorts!(sort_by_key sort_unstable_by_key sort_by_cached_key);
}

/// Runs a system, which is given its queries once each time.
fn system<M, S: IntoSystem<(), (), M>>(w: &mut World, system: S) -> impl FnMut(&mut World) + use<M, S> {
    let mut system = IntoSystem::into_system(system);
    system.initialize(w);
    move |w| system.run((), w).unwrap()
}

fn links(r: &mut Registry) {
    r.add("parent_value", "second_query_bypass", |t| {
        let mut w = relations::Family::linked().w;
        let mut run = system(&mut w, |mut children: Query<(&mut Pos, &ChildOf)>, parents: Query<&Vel>| {
            children.iter_mut().for_each(|(mut p, link)| {
                if let Ok(v) = parents.get(link.parent()) {
                    p.bypass_change_detection().0 += v.0;
                }
            })
        });
        t.repeat(|| run(&mut w));
        pos_digest(&mut w)
    });
    // In the deep chain this climb would be quadratic.
    let (name, parent) = CLIMBS[0];
    r.add(name, "iter_ancestors_bypass", move |t| {
        let (mut w, ids) = populate(SMALL, mover);
        let root = w.spawn(Rare(1.0)).id();
        (0..SMALL).for_each(|i| _ = w.entity_mut(ids[i]).insert(ChildOf(parent(i).map_or(root, |p| ids[p]))));
        let mut run =
            system(&mut w, |mut nodes: Query<(Entity, &mut Pos)>, links: Query<&ChildOf>, rares: Query<&Rare>| {
                nodes.iter_mut().for_each(|(e, mut p)| {
                    if let Some(rare) = links.iter_ancestors(e).find_map(|ancestor| rares.get(ancestor).ok()) {
                        p.bypass_change_detection().0.x += rare.0;
                    }
                })
            });
        t.repeat(|| run(&mut w));
        pos_digest(&mut w)
    });
}

fn transforms(r: &mut Registry) {
    /// Finds the changed nodes that have no changed ancestor, and goes down from those, level by level.
    fn update(
        moved: Query<(Entity, Option<&ChildOf>), Changed<LocalOffset>>,
        above: Query<(Ref<LocalOffset>, Option<&ChildOf>)>,
        mut nodes: Query<(&LocalOffset, &mut GlobalOffset, Option<&Children>)>,
        mut waiting: Local<Vec<(Entity, V3)>>,
    ) {
        waiting.clear();
        moved.iter().for_each(|(e, link)| {
            let mut next = link;
            while let Some(link) = next {
                let (local, further) = above.get(link.parent()).unwrap();
                if local.is_changed() {
                    return;
                }
                next = further;
            }
            waiting.push((e, link.map_or(V3::default(), |link| nodes.get(link.parent()).unwrap().1.0)));
        });
        let mut next = 0;
        while let Some(&(e, parent)) = waiting.get(next) {
            let (local, mut global, children) = nodes.get_mut(e).unwrap();
            let global = global.bypass_change_detection();
            global.0 = local.0;
            global.0 += parent;
            children.into_iter().for_each(|children| waiting.extend(children.iter().map(|child| (child, global.0))));
            next += 1;
        }
    }
    r.add("transforms_dirty", "subtrees_bypass", |t| {
        let (mut w, ids) = populate(LARGE, |i| (LocalOffset(vel(i)), GlobalOffset(V3::default())));
        (0..LARGE)
            .for_each(|i| forest_parent(i).into_iter().for_each(|p| _ = w.entity_mut(ids[i]).insert(ChildOf(ids[p]))));
        let mut run = system(&mut w, update);
        run(&mut w);
        for pass in t.passes() {
            for i in draws(pass, LARGE / 100, LARGE) {
                w.get_mut::<LocalOffset>(ids[i]).unwrap().0.x += 1.0;
            }
            t.time(|| run(&mut w));
        }
        sum(&mut w, |global: &GlobalOffset| global.0.digest())
    });
}

/// The entities of one cell, in no order.
trait Sharers: Default + Send + Sync + 'static {
    fn join(&mut self, e: Entity);
    /// Says whether it was the last.
    fn leave(&mut self, e: Entity) -> bool;
}

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl Sharers for $list {
            fn join(&mut self, e: Entity) {
                self.push(e);
            }

            fn leave(&mut self, e: Entity) -> bool {
                self.swap_remove(self.as_slice().iter().position(|&other| other == e).unwrap());
                self.is_empty()
            }
        }
    )*};
}
lists!(Vec<Entity>, SmallVec<[Entity; 4]>);

impl Sharers for EntityHashSet {
    fn join(&mut self, e: Entity) {
        self.insert(e);
    }

    fn leave(&mut self, e: Entity) -> bool {
        self.remove(&e);
        self.is_empty()
    }
}

#[derive(Resource)]
struct Grid<S: Sharers>(HashMap<Cell, S>);

fn keep_index<S: Sharers>(w: &mut World) {
    w.insert_resource(Grid::<S>(HashMap::default()));
    w.register_component_hooks::<Cell>()
        .on_insert(|mut w, context| {
            let cell = *w.get::<Cell>(context.entity).unwrap();
            w.resource_mut::<Grid<S>>().bypass_change_detection().0.entry(cell).or_default().join(context.entity);
        })
        .on_discard(|mut w, context| {
            let cell = *w.get::<Cell>(context.entity).unwrap();
            let mut grid = w.resource_mut::<Grid<S>>();
            let grid = &mut grid.bypass_change_detection().0;
            if grid.get_mut(&cell).unwrap().leave(context.entity) {
                grid.remove(&cell);
            }
        });
}

fn grids<S: Sharers + AsRef<[Entity]>>(r: &mut Registry, variant: &'static str) {
    let grid = || {
        let (mut w, cells) = (World::new(), first_cells());
        keep_index::<S>(&mut w);
        let ids = Vec::from_iter((0..LARGE).map(|i| w.spawn((mover(i), Cell(cells[i]))).id()));
        (w, ids)
    };
    let look = |w: &World, cells: &[(i32, i32)]| -> u64 {
        let grid = &w.resource::<Grid<S>>().0;
        census(cells, |cell| grid.get(&Cell(cell)).map_or(&[][..], S::as_ref).iter().map(|e| e.to_bits()))
    };
    r.add("index_find", variant, move |t| {
        let w = grid().0;
        for cells in t.passes().map(wanted_cells) {
            t.time(|| look(&w, &cells));
        }
        0
    });
    r.add("index_neighbours", variant, move |t| {
        let mut w = grid().0;
        let mut state = w.query::<&Pos>();
        for cells in t.passes().map(wanted_cells) {
            t.time(|| {
                let (q, grid) = (state.query(&w), &w.resource::<Grid<S>>().0);
                let found = cells.iter().filter_map(|&cell| grid.get(&Cell(cell))).flat_map(S::as_ref);
                found.map(|&e| bits(q.get(e).unwrap().0.x)).sum::<u64>()
            });
        }
        0
    });
    r.add("index_upkeep", variant, move |t| {
        let (mut w, ids) = grid();
        for pass in t.passes() {
            let moves = moves(pass);
            t.time(|| moves.iter().for_each(|&(i, cell)| _ = w.entity_mut(ids[i]).insert(Cell(cell))));
        }
        look(&w, &wanted_cells(0))
    });
}
