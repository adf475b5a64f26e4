//! Lists one entity's components and links.
//!
//! Components and relations are sorted by name, and the links of one relation keep their order.

use super::names::{note, printable, with_note};
use super::sorted;
use crate::base::handle::Entity;
use crate::store::Store;
use crate::store::record::Side;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt;

/// The components and links that one entity had when [`World::inspect`](crate::World::inspect) was called.
///
/// Print it with `{}`, which escapes unprintable characters in names. The printed form is for people to read, and may
/// change between releases.
#[derive(Clone, Debug)]
pub struct Inspection {
    entity: End,
    /// Each component's name, and its `note`.
    components: Vec<(String, &'static str)>,
    /// Indexed by `Side`: each relation's name, and the entities at the other ends of its links.
    links: [Vec<(String, Vec<End>)>; 2],
}

/// An entity to display. One that stands for a type is shown by the type's name, because its id depends on the order in
/// which types were registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct End {
    type_name: Option<&'static str>,
    entity: Entity,
}

impl Inspection {
    /// `entity` must be alive.
    pub(super) fn new(store: &Store, entity: Entity) -> Inspection {
        let (mut components, mut links) = (Vec::new(), [Vec::new(), Vec::new()]);
        for component in store.components(entity) {
            let record = &store.records()[component];
            if record.is_nameable() {
                components.push((record.to_string(), note(record)));
            }
        }
        for (relation, side) in store.sides(entity) {
            let ends = store.linked(relation, side, entity).map(|other| End::of(other, store));
            links[side as usize].push((store.source_record(relation).to_string(), ends.collect()));
        }
        Inspection { entity: End::of(entity, store), components: sorted(components), links: links.map(sorted) }
    }

    /// The names of the entity's components, tags and keys, sorted. The name of a Rust type is its
    /// [`type_name`](core::any::type_name).
    pub fn components(&self) -> impl Iterator<Item = &str> {
        self.components.iter().map(|(name, _)| name.as_str())
    }

    /// The entity's outgoing links, each as the relation's name and the target.
    pub fn targets(&self) -> impl Iterator<Item = (&str, Entity)> {
        self.ends(Side::Out)
    }

    /// The entity's incoming links, each as the relation's name and the source.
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
        for (name, note) in &self.components {
            write!(f, "\n  {}", with_note(name, note))?;
        }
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
