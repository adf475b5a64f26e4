//! What is measured: the list of workloads, defined once for every engine.
//!
//! The worlds the definitions name (entity `i` counts from 0 in spawn order):
//! - body: `Mat(matrix(i))`, `Pos(pos(i))`, `Rot(pos(i))`, `Vel(vel(i))`.
//! - mover: `Pos(pos(i))`, `Vel(vel(i))`.
//! - fragmented: movers, each then given `Ck(scalar(i, k))` for every bit `k` of a mask, lowest first.
//! - six / eight: `C0..C5` / `C0..C7`, holding `scalar(i, k)`.
//! - crowd: `LARGE` bodies, then `SMALL` movers.
//! - family: `PARENTS` movers, then `CHILDREN` movers; child `c` belongs to parent `c / 4`.
//! - forest: `LARGE` nodes with a local and a global offset, in trees of 100 with four children to a node.
//! - grid: `LARGE` movers, each in a random one of `CELLS` cells, by which they can be found.

#[macro_use]
#[allow(unused_macros, reason = "the floor has no components")]
pub mod battle;
pub mod colony;
pub mod copies;
mod data;
#[macro_use]
pub mod inner_loops;
pub mod joins;
mod scripts;
pub mod shooter;

pub use data::*;
pub use scripts::*;

#[derive(Clone, Copy)]
pub enum Plan {
    /// One world per round: a discarded warm-up sample, then `samples` samples of `reps` bodies each.
    Warm { samples: usize, reps: usize },
    /// As `Warm`, for a world that is slow to build: there is one for every `rounds` rounds.
    Aged { samples: usize, reps: usize, rounds: usize },
    /// The body uses its world up: `worlds` new worlds per round, one body each.
    Fresh { worlds: usize },
    /// Heap bytes, measured once.
    Bytes,
}

pub struct Workload {
    pub group: &'static str,
    pub name: &'static str,
    /// What one body's time (or byte count) is divided by.
    pub ops: usize,
    pub per: &'static str,
    pub plan: Plan,
    pub definition: &'static str,
}

impl Workload {
    /// Whether `filter` is this workload's name, its group, or a prefix of its name and `*`.
    pub fn is_selected_by(&self, filter: &str) -> bool {
        filter == self.name
            || filter == self.group
            || filter.strip_suffix('*').is_some_and(|p| self.name.starts_with(p))
    }

    pub fn unit(&self) -> String {
        format!("{}/{}", if matches!(self.plan, Plan::Bytes) { "B" } else { "ns" }, self.per)
    }
}

pub const SMALL: usize = 10_000;
pub const MEDIUM: usize = 50_000;
pub const LARGE: usize = 100_000;
pub const MILLION: usize = 1_000_000;
pub const TABLES: usize = 4096;
pub const FRAGMENTED: usize = TABLES * 4;
/// The masks whose entities also get `Rare(1.0)` in `iter_sparse_match`.
pub const RARE_MASKS: [usize; 5] = [7, 900, 2048, 3001, 4095];
pub const CHURNED: usize = 20_000;
pub const CHURN_OPS: usize = 50_000;
pub const PARENTS: usize = 16_000;
pub const CHILDREN: usize = PARENTS * 4;
pub const PAIR_TARGETS: usize = 16;
pub const DEPTH: usize = 64;
pub const SCHEDULED: usize = 1000;
/// The systems and the sets of `schedule_plan`.
pub const PLANNED: usize = 2000;
pub const PLANNED_SETS: usize = 200;
/// Workload name, and how many of `LARGE` entities have the status.
pub const STATUS_SHARES: [(&str, usize); 3] =
    [("toggle_iter_1pct", LARGE / 100), ("toggle_iter_50pct", LARGE / 2), ("toggle_iter_100pct", LARGE)];
/// Workload name, and how many of `MEDIUM` entities are written before each pass.
pub const CHANGED_SHARES: [(&str, usize); 4] =
    [("none_changed", 0), ("rare_changed", MEDIUM / 1000), ("few_changed", MEDIUM / 10), ("all_changed", MEDIUM)];
/// Workload name, and how many entities there are, over how many tables. Entity `i` has the mask `i % tables`.
pub const DYNAMIC_WORLDS: [(&str, usize, usize); 2] =
    [("dynamic_move", LARGE, 1), ("dynamic_frag_4096x4", FRAGMENTED, TABLES)];
/// A peer enters its gets of six components in both.
pub const WIDE_GETS: [&str; 2] = ["query_get_wide", "iter_many"];
pub const MESSAGE_COUNTS: [(&str, usize); 2] = [("events_send_read_100", 100), ("events_send_read_10k", SMALL)];

/// The set of the `k`th system. Each is given five systems at a time, and not in the sets' order, as by modules.
pub fn planned_set(k: usize) -> usize {
    k / 5 * 7 % PLANNED_SETS
}

const fn warm(samples: usize, reps: usize) -> Plan {
    Plan::Warm { samples, reps }
}

const fn aged(samples: usize, reps: usize, rounds: usize) -> Plan {
    Plan::Aged { samples, reps, rounds }
}

const fn fresh(worlds: usize) -> Plan {
    Plan::Fresh { worlds }
}

macro_rules! list {
    ($($group:ident { $($name:ident: $ops:expr, $per:literal, $plan:expr, $definition:literal;)* })*) => {
        &[$($(Workload {
            group: stringify!($group), name: stringify!($name), ops: $ops, per: $per, plan: $plan, definition: $definition,
        },)*)*]
    };
}

pub const ALL: &[Workload] = list! {
    iterate {
        iter_simple: SMALL, "entity", warm(20, 20), "10k bodies; pos += vel by any API";
        iter_simple_for: SMALL, "entity", warm(20, 20), "the same as one plain `for` loop over entities";
        iter_wide: SMALL, "entity", warm(20, 5), "10k entities of ten V3s; Pk += Vk for five pairs in one query";
        iter_1m: MILLION, "entity", warm(8, 1), "1M movers; pos += vel";
        iter_frag_26x20: 26 * 20, "entity", warm(20, 200), "26 tables of 20 entities; data += 1";
        iter_frag_4096x4: FRAGMENTED, "entity", warm(15, 2), "fragmented, mask i % 4096, 4 per table; pos += vel";
        iter_sparse_match: 5 * 4, "entity", warm(20, 1000), "that world, 5 tables also having Rare; pos.x += rare";
        query_create: 1, "query", warm(10, 1), "that world; make a query and run pos += vel once (drop untimed)";
        iter_aged: FRAGMENTED, "entity", warm(15, 2), "16k movers after 100k random inserts, removals and respawns; pos += vel";
    }
    loops {
        loop_vec2: SMALL, "entity", warm(20, 10), "10k entities; vec2 += vec2 * dt";
        loop_vec4: SMALL, "entity", warm(20, 10), "10k entities; vec4 += vec4 * dt";
        loop_branch: SMALL, "entity", warm(20, 10), "10k timers count down, and restart when they run out";
        loop_large: SMALL, "entity", warm(20, 2), "10k entities; a large closure: steer, limit speed, move and bounce";
        loop_64_bytes: SMALL, "entity", warm(20, 5), "10k entities; a 4x4 matrix is translated by a vec3";
        loop_heap: SMALL, "entity", warm(20, 2), "10k entities each own a Vec of 1 to 16 floats; add to all of them";
    }
    access {
        world_get: MEDIUM, "entity", warm(10, 1), "50k sixes, shuffled; read C0 through the world, nothing cached";
        world_get_wide: MEDIUM, "entity", warm(6, 1), "the same, reading all six components";
        world_get_frag: MEDIUM, "entity", warm(10, 1), "50k fragmented, mask i % 256, shuffled; read Pos through the world";
        query_get: MEDIUM, "entity", warm(10, 1), "50k sixes, shuffled; read C0 through a cached query or view";
        query_get_wide: MEDIUM, "entity", warm(6, 1), "the same, reading all six components";
        query_get_many_5: MEDIUM, "entity", warm(10, 1), "the same, reading C0 of five entities at a time";
        query_get_miss: MEDIUM, "entity", warm(10, 1), "as query_get, reading a Status that a random half lack";
        has: MEDIUM, "entity", warm(10, 1), "50k sixes, a random half tagged, shuffled; count the tagged";
        contains: MEDIUM, "entity", warm(10, 1), "50k sixes, a random half despawned, shuffled; count the living";
        set_overwrite: MEDIUM, "entity", warm(10, 1), "50k sixes, shuffled; overwrite C0";
    }
    structure {
        spawn: LARGE, "entity", fresh(2), "100k bodies one at a time into a new world, nothing reserved";
        spawn_batch: LARGE, "entity", fresh(3), "100k bodies in one call into a new world";
        despawn: LARGE, "entity", fresh(2), "despawn 100k bodies in shuffled order";
        add_5th: MEDIUM, "op", warm(3, 1), "insert Status on 50k bodies in spawn order (removal untimed)";
        remove_5th: MEDIUM, "op", warm(3, 1), "remove Status from 50k bodies in spawn order (insertion untimed)";
        add_remove_tag: MEDIUM * 2, "op", warm(3, 1), "add a zero-sized tag to 50k bodies, then remove it";
        clear_entity: MEDIUM, "entity", fresh(2), "strip 50k bodies of all components in spawn order; they stay alive";
        churn_frag: CHURN_OPS, "op", warm(2, 1), "20k fragmented with random masks; replay churn_script()";
        commands_spawn_insert: MEDIUM, "entity", fresh(2), "new world; queue 50k x (spawn mover, insert Rot), then apply";
    }
    batches {
        iter_many: MEDIUM, "entity", warm(6, 1), "query_get_wide, with the whole list in one call if there is one";
        insert_all: LARGE, "match", warm(3, 1), "crowd; add a tag to all that have Rot (removal untimed)";
        remove_all: LARGE, "match", warm(3, 1), "crowd; remove that tag from all that have it (insertion untimed)";
        despawn_all: LARGE, "match", fresh(2), "crowd; despawn all that have Rot";
    }
    toggle {
        toggle: SMALL * 2, "op", warm(8, 1), "insert Status on 10k eights, then remove it";
        first_insert: SMALL, "entity", fresh(4), "insert Status on 10k eights, in a world that has never held one";
        toggle_iter_1pct: LARGE / 100, "match", warm(10, 10), "100k movers, a random 1% with Status; pos.x += status";
        toggle_iter_50pct: LARGE / 2, "match", warm(10, 1), "the same with 50%";
        toggle_iter_100pct: LARGE, "match", warm(10, 1), "the same with 100%";
    }
    change {
        none_changed: MEDIUM, "entity", warm(10, 50), "50k tracked f32s, none written; sum the changed ones";
        rare_changed: MEDIUM, "entity", warm(20, 1), "the same, a random 0.1% written (untimed) before each pass";
        few_changed: MEDIUM, "entity", warm(20, 1), "the same with 10%";
        all_changed: MEDIUM, "entity", warm(10, 1), "the same with all";
        all_added: MEDIUM, "entity", fresh(10), "50k tracked f32s just spawned; sum the added ones";
        none_changed_100_tables: LARGE, "entity", warm(10, 20), "100 tables of 1000, none written; sum the changed ones";
        tracked_write: SMALL, "entity", warm(20, 20), "10k entities; pos += vel, every row then reported as changed";
    }
    relations {
        add_childof: CHILDREN, "child", fresh(1), "link an unlinked family, children in spawn order";
        parent: CHILDREN, "child", warm(5, 1), "family; the parent of each child, shuffled";
        children: CHILDREN, "child", warm(5, 1), "family; the child ids of each parent, parents shuffled";
        reparent: CHILDREN, "child", fresh(1), "family; move each child, shuffled, to new_parent(c)";
        despawn_child: CHILDREN, "child", fresh(1), "family; despawn each child, shuffled";
        despawn_tree: PARENTS + CHILDREN, "entity", fresh(1), "family; despawn each parent, shuffled, children going with it";
        iter_in_hierarchy: PARENTS + CHILDREN, "entity", warm(10, 1), "family; pos += vel on all 80k";
        pair_add: SMALL * 4, "pair", fresh(1), "10k movers each gain a dataless relation to 4 of 16 targets";
        pair_target: SMALL * 4, "pair", warm(5, 1), "list the 4 targets of each of those, shuffled";
        pair_set: SMALL * 4, "pair", fresh(1), "pair_add with an f32 on each pair";
    }
    joins {
        parent_value: CHILDREN, "child", warm(10, 1), "family; each child's pos += its parent's vel";
        up_shallow: SMALL, "entity", warm(10, 4), "10k movers in a tree 7 deep, below a root that has Rare; pos.x += that";
        up_deep: SMALL, "entity", warm(10, 4), "the same in a chain 10k deep";
        up_deep_leaf_first: SMALL, "entity", warm(10, 4), "that chain, with each child spawned before its parent";
        transforms_dirty: 1, "frame", warm(12, 1), "forest, a random 1% of local offsets written (untimed); update the global ones";
        index_find: SMALL, "lookup", warm(10, 1), "grid; read the entities in each of 10k random cells";
        index_neighbours: SMALL, "lookup", warm(10, 1), "the same, reading the Pos of each";
        index_upkeep: SMALL, "move", warm(12, 1), "grid; a random 10% are each given another cell";
        index_shared_10k: SMALL * 2, "op", warm(6, 1), "give 10k movers one and the same cell, shuffled, and take it off again";
        index_shared_100k: LARGE * 2, "op", warm(2, 1), "the same with 100k";
        sorted_nearly: MEDIUM, "entity", warm(12, 1), "50k spawned by depth, a random 1% drifting each frame (untimed); visit by depth";
        sorted_shuffled: MEDIUM, "entity", warm(12, 1), "the same, spawned in random order";
    }
    copies {
        instantiate: SMALL, "instance", fresh(2), "10k copies of a hidden tree of five with a handle inside it";
        append: LARGE, "entity", fresh(3), "move 100k bodies from one world into a new one";
        append_into: LARGE, "entity", fresh(3), "the same into a world that has 1000 bodies";
        append_tree: LARGE, "entity", fresh(2), "append, in families of a parent and four children";
        spawn_built: LARGE, "entity", fresh(2), "100k movers from one builder, with up to three random extras";
    }
    dynamic {
        static_move: LARGE, "entity", warm(20, 2), "100k movers; pos += vel, as the measure of the next";
        dynamic_move: LARGE, "entity", warm(20, 2), "the same, with both components and the query made at run time";
        dynamic_frag_4096x4: FRAGMENTED, "entity", warm(15, 2), "the same in the world of iter_frag_4096x4";
    }
    events {
        events_send_read_100: 100, "message", warm(10, 100), "send 100 16-byte messages one by one, read them, end the frame";
        events_send_read_10k: SMALL, "message", warm(10, 2), "the same with 10k";
        hook_add_remove: SMALL * 2, "op", warm(5, 1), "insert then remove an f32 on 10k movers, a callback counting each";
        observer_propagate: DEPTH, "hop", warm(10, 20), "one event climbs a chain of 64, a callback counting each hop";
    }
    schedule {
        schedule_empty_100: 100, "system", warm(10, 20), "run a schedule of 100 empty systems";
        schedule_small: 20, "system", warm(10, 20), "1000 eights; five copies each of the four systems Ck += C(k+4)";
        schedule_plan: PLANNED, "system", fresh(1), "plan 2000 such systems in 200 ordered sets, and bind them to a world";
        par_heavy: SCHEDULED, "entity", warm(10, 1), "1000 bodies; heavy() on each Mat, on 2 threads";
    }
    game {
        game_frame: 1, "frame", warm(8, 4), "one frame of a shooter with about 20k entities and ten systems";
        colony_frame: 1, "frame", aged(16, 4, 4), "an aged colony of about 50k entities; a frame of twelve plain loops";
        battle_aged: 1, "frame", aged(40, 4, usize::MAX), "1000 units, 24 statuses; 25 queries after ten minutes";
    }
    memory {
        mem_1m: MILLION, "entity", Plan::Bytes, "1M movers (24 B payload), batch spawned";
        mem_frag_4096x4: 1, "world", Plan::Bytes, "the iter_frag_4096x4 world (786,432 B payload), no queries";
        mem_hierarchy: 1, "world", Plan::Bytes, "the family (1,920,000 B payload), no queries";
        mem_battle_1min: 1, "world", Plan::Bytes, "the battle_aged world after one minute (3,600 frames), no queries";
        mem_battle_10min: 1, "world", Plan::Bytes, "the same after ten";
        mem_empty: 1, "world", Plan::Bytes, "a new world; this much is part of the figures above";
    }
};

pub fn named(name: &str) -> Result<&'static Workload, String> {
    ALL.iter().find(|w| w.name == name).ok_or(format!("no workload is called {name}"))
}

/// The workloads that any of `filters` selects, or all of them if there is no filter.
pub fn select(filters: &[String]) -> Result<Vec<&'static Workload>, String> {
    if let Some(unknown) = filters.iter().find(|f| !ALL.iter().any(|w| w.is_selected_by(f))) {
        return Err(format!("{unknown} is not an option, workload or group"));
    }
    Ok(ALL.iter().filter(|w| filters.is_empty() || filters.iter().any(|f| w.is_selected_by(f))).collect())
}

/// Defines the `i`th body, mover, six and eight as tuples of the calling engine's own component types.
#[allow(unused_macros, reason = "the floor and flecs have no tuple bundles")]
macro_rules! bundles {
    () => {
        fn body(i: usize) -> (Mat, Pos, Rot, Vel) {
            (Mat(matrix(i)), Pos(pos(i)), Rot(pos(i)), Vel(vel(i)))
        }

        fn mover(i: usize) -> (Pos, Vel) {
            (Pos(pos(i)), Vel(vel(i)))
        }

        fn six(i: usize) -> (C0, C1, C2, C3, C4, C5) {
            let s = |k| scalar(i, k);
            (C0(s(0)), C1(s(1)), C2(s(2)), C3(s(3)), C4(s(4)), C5(s(5)))
        }

        fn eight(i: usize) -> (C0, C1, C2, C3, C4, C5, C6, C7) {
            let c = six(i);
            (c.0, c.1, c.2, c.3, c.4, c.5, C6(scalar(i, 6)), C7(scalar(i, 7)))
        }
    };
}

/// Evaluates `$body` with `$T` naming the component `$module::C<k>`, for a run-time `k` below 12.
#[allow(unused_macros, reason = "the floor has no components")]
macro_rules! with_c {
    ($k:expr, $T:ident in $module:ident => $body:expr) => {
        with_c!(@ $k, $T, $module, $body, 0 C0 1 C1 2 C2 3 C3 4 C4 5 C5 6 C6 7 C7 8 C8 9 C9 10 C10 11 C11)
    };
    (@ $k:expr, $T:ident, $module:ident, $body:expr, $($i:literal $C:ident)*) => {
        match $k {
            $($i => {
                use $module::$C as $T;
                $body;
            })*
            _ => unreachable!(),
        }
    };
}
