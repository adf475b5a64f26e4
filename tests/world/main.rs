//! The world as a user sees it: entities, components, queries, ids, relations and hooks.
//!
//! `maybe` must never change what a program means, so the areas that it touches are compiled twice: once with the
//! components `A`, `B`, `C` and so on ordinary, and once with all of them maybe components.

#[path = "../common/battle.rs"]
mod battle;
#[path = "../common/mod.rs"]
mod common;
#[macro_use]
mod support;

#[path = "."]
mod ordinary {
    components!();
    mod allocation;
    mod bulk;
    mod bytes;
    mod changes;
    mod components;
    mod dynamic;
    mod dynamic_changes;
    mod hooks;
    mod id_hooks;
    mod indexes;
    mod iteration;
    mod joins;
    mod many;
    mod panics;
    mod queries;
    mod reentry;
    mod refusals;
    mod removals;
    mod sorting;
}

#[path = "."]
#[allow(clippy::duplicate_mod)]
mod maybe {
    components!(maybe);
    mod allocation;
    mod bulk;
    mod bytes;
    mod changes;
    mod components;
    mod dynamic;
    mod dynamic_changes;
    mod hooks;
    mod id_hooks;
    mod indexes;
    mod iteration;
    mod joins;
    mod many;
    mod panics;
    mod queries;
    mod reentry;
    mod refusals;
    mod removals;
    mod sorting;
}

mod entities;
mod growth;
mod hierarchy;
mod ids;
mod key_options;
mod keys;
mod link_hooks;
mod linked;
mod lists;
mod observers;
mod order;
mod pools;
mod relations;
mod relinks;
mod requires;
mod resources;
mod scale;
mod split;
mod tables;
mod transient;
mod trees;
mod widening;
