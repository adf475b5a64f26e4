//! Compacting, measuring and verifying a world. None of these changes a value or a link.

use super::World;
use crate::base::error::{Result, ensure};
use crate::base::vec_bytes;
use crate::store::relations::RelationRecord;

/// The size of a world. See [`World::stats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    entities: usize,
    tables: usize,
    columns: usize,
    edges: usize,
    links: usize,
    bytes: usize,
}

impl Stats {
    /// The number of living entities, as [`World::len`] gives it.
    pub fn entities(&self) -> usize {
        self.entities
    }

    /// The number of tables of ordinary entities, including empty tables. The table without components always exists.
    pub fn tables(&self) -> usize {
        self.tables
    }

    /// The number of columns in those tables. A `maybe` column counts only while some row holds a value in it.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of cached moves between tables.
    pub fn edges(&self) -> usize {
        self.edges
    }

    /// The number of links, in all relations.
    pub fn links(&self) -> usize {
        self.links
    }

    /// The heap bytes of entities, columns, tables, edges, links, messages, hooks and observers, including spare
    /// capacity. Memory that the values themselves own is not counted.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// # Upkeep
impl World {
    /// Frees the memory that the world no longer needs, and lays each component's small columns end to end.
    ///
    /// It frees empty tables, `maybe` columns that no row uses, the space of dead entities and links, the messages that
    /// every subscription has read, and the spare capacity of everything else. Queries then walk neighbouring small
    /// tables as one, for as long as those tables keep their length. The order of the existing entities does not
    /// change.
    ///
    /// It costs a pass over the world and resets every query's cache, so call it after loading a level, not every
    /// frame.
    ///
    /// Later ids and later iteration order can differ from what they would be without the call: a freed table that is
    /// needed again comes last, and free slots are reused from the lowest up. A dead handle stays dead. Worlds that
    /// must stay in step must all call this at the same point.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..10_000).map(Health));
    /// world.clear();
    /// let before = world.stats().bytes();
    /// world.compact();
    /// assert!(world.stats().bytes() < before);
    /// ```
    pub fn compact(&mut self) {
        self.prepare_change();
        self.store.compact();
        self.in_progress.shrink_to_fit();
        self.hooks.compact();
        self.observers.compact();
        self.timelines.compact();
        self.readers.compact();
        (self.spawned, self.despawn_stack, self.copier, self.matches) = Default::default();
        // Last, since dropping a message can panic.
        self.channels.compact();
    }

    /// Counts the world's entities, tables, columns, links and bytes.
    ///
    /// It takes a step for each column, hook and observer, and for each row of a table that has `maybe` columns.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// world.spawn_child(ship, ())?;
    /// assert_eq!((world.stats().entities(), world.stats().links()), (2, 1));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn stats(&self) -> Stats {
        let (store, relations) = (&self.store, self.store.relations());
        let tables = store.tables().ordinary();
        Stats {
            entities: self.len(),
            tables: tables.clone().count(),
            columns: tables
                .map(|table| store.tables().components_among(table, 0..store.tables().len(table)).count())
                .sum(),
            edges: store.edge_count(),
            links: relations.records.iter().map(RelationRecord::len).sum(),
            bytes: store.bytes() + self.bytes_around_store(),
        }
    }

    fn bytes_around_store(&self) -> usize {
        let callbacks = self.hooks.bytes() + self.observers.bytes() + self.in_progress.bytes();
        let kept = vec_bytes(&self.spawned) + vec_bytes(&self.despawn_stack) + self.matches.bytes();
        let copier = self.copier.as_ref().map_or(0, |copier| copier.bytes());
        callbacks + self.channels.bytes() + self.timelines.bytes() + self.readers.bytes() + kept + copier
    }

    /// Verifies every internal invariant. It is slow, and meant for tests.
    ///
    /// # Errors
    /// [`Corrupt`](crate::ErrorKind::Corrupt) if an invariant is broken, which is a bug in this crate.
    pub fn check(&self) -> Result<()> {
        for entity in self.observers.entities() {
            let cleaned_up = entity.is_type() || self.store.records().needs_cleanup(entity);
            ensure!(self.contains(entity) && cleaned_up, "the observers of entity {entity} can outlive it");
        }
        for (entity, component) in self.hooks.hooked_ids() {
            let record = self.store.records().all.get(component.index());
            let is_listed = record.is_some_and(|record| record.hooked && record.entity == Some(entity));
            ensure!(is_listed, "the hooks of the id {entity} are listed under another component");
        }
        self.store.check()
    }
}
