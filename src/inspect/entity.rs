//! Lists one entity's components and links.
//!
//! Components and relations are sorted by name, and the links of one relation keep their order.

use super::names::{note, noted, printable};
use crate::base::{error::Result, handle::Entity};
use crate::store::Store;
use crate::store::record::Side;
use crate::world::World;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt;

/// What one entity had at one moment. See [`World::inspect`].
///
/// Print it with `{}`, which escapes unprintable characters in names. That form is for people, and may change.
#[derive(Clone, Debug)]
pub struct Inspection {
    entity: End,
    /// Names and notes.
    components: Vec<(String, &'static str)>,
    /// By `Side`: each relation's name, and the other ends of its links.
    links: [Vec<(String, Vec<End>)>; 2],
}

/// An entity as it is shown. The id of a type's entity depends on the order of registration, so it goes by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct End {
    type_name: Option<&'static str>,
    entity: Entity,
}

impl World {
    /// The names of an entity's components, tags and keys, and its links in both directions. It is an error if the
    /// entity is dead.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// let ammo = world.define::<u32>("ammo");
    /// world.set_key(turret, ammo, 40)?;
    ///
    /// let inspection = world.inspect(turret)?;
    /// println!("{inspection}");
    /// assert!(inspection.components().eq(["ammo"]));
    /// assert!(inspection.targets().map(|(_relation, target)| target).eq([ship]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn inspect(&self, entity: Entity) -> Result<Inspection> {
        let store = &self.store;
        self.expect_alive(entity)?;
        let (mut components, mut links) = (Vec::new(), [Vec::new(), Vec::new()]);
        let records = store.components(entity).map(|component| &store.records()[component]);
        components
            .extend(records.filter(|record| record.is_nameable()).map(|record| (record.to_string(), note(record))));
        for (relation, side) in store.sides(entity) {
            let ends = store.linked(relation, side, entity).map(|other| End::of(other, store));
            links[side as usize].push((store.source_record(relation).to_string(), ends.collect()));
        }
        components.sort_unstable();
        links.iter_mut().for_each(|relations| relations.sort_unstable());
        Ok(Inspection { entity: End::of(entity, store), components, links })
    }
}

impl Inspection {
    /// The names of its components, tags and keys, sorted. A Rust type's is its [`type_name`](core::any::type_name).
    pub fn components(&self) -> impl Iterator<Item = &str> {
        self.components.iter().map(|(name, _)| name.as_str())
    }

    /// Its links out: the relation's name, and the target.
    pub fn targets(&self) -> impl Iterator<Item = (&str, Entity)> {
        self.ends(Side::Out)
    }

    /// Its links in: the relation's name, and the source.
    pub fn sources(&self) -> impl Iterator<Item = (&str, Entity)> {
        self.ends(Side::In)
    }

    fn ends(&self, side: Side) -> impl Iterator<Item = (&str, Entity)> {
        self.links[side as usize].iter().flat_map(|(name, ends)| ends.iter().map(|end| (name.as_str(), end.entity)))
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", self.entity.label())?;
        self.components.iter().try_for_each(|(name, note)| write!(f, "\n  {}", noted(name, note)))?;
        for (relations, arrow) in self.links.iter().zip(["->", "<-"]) {
            for (name, ends) in relations {
                let ends: Vec<_> = ends.iter().map(End::label).collect();
                write!(f, "\n  {} {arrow} {}", printable(name), ends.join(", "))?;
            }
        }
        Ok(())
    }
}

impl End {
    fn of(entity: Entity, store: &Store) -> End {
        let component = if entity.is_type() { store.records().by_entity.get(&entity) } else { None };
        End { type_name: component.map(|&component| store.records()[component].descriptor.name), entity }
    }

    fn label(&self) -> String {
        self.type_name.map_or_else(|| self.entity.to_string(), |name| format!("`{}`", printable(name)))
    }
}
