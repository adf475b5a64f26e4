//! Makes each Rust block of the README, `docs/` and `design/` a doctest.
//!
//! `tests/pages.rs` fails if a page that has such a block is missing here.

/// Each line is a name for the tests, a page, and the features that its blocks need besides `derive`.
macro_rules! pages {
    ($($name:ident $path:literal $($feature:literal)*;)*) => {$(
        #[cfg(all(feature = "derive" $(, feature = $feature)*))]
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md";

    batches "docs/batches.md";
    changes "docs/changes.md";
    commands "docs/commands.md";
    derives "docs/derives.md";
    entities "docs/entities.md";
    hooks "docs/hooks.md";
    ids "docs/ids.md";
    indexes "docs/indexes.md";
    inspect "docs/inspect.md";
    netcode "docs/netcode.md" "serde";
    queries "docs/queries.md";
    recipes "docs/recipes.md";
    relations "docs/relations.md";
    saves "docs/saves.md" "serde";
    scenes "docs/scenes.md" "serde";
    scripts "docs/scripts.md" "serde";
    snapshots "docs/snapshots.md";
    systems "docs/systems.md";
    templates "docs/templates.md";

    design_readme "design/README.md";
    design_batches "design/batches.md";
    design_changes "design/changes.md";
    design_checksums "design/checksums.md";
    design_copies "design/copies.md";
    design_hooks "design/hooks.md";
    design_joins "design/joins.md";
    design_journal "design/journal.md";
    design_layout "design/layout.md";
    design_loops "design/loops.md";
    design_maybe "design/maybe.md";
    design_messages "design/messages.md";
    design_moves "design/moves.md";
    design_relations "design/relations.md";
    design_safety "design/safety.md";
    design_scheduling "design/scheduling.md";
    design_snapshots "design/snapshots.md";
}
