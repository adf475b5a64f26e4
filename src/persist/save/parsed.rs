//! A save that has been parsed but not yet built into a store. It has the right shape, but its ids and links may still
//! be inconsistent.

use super::format::{Name, Section};
use super::{bytes::ByteDefinition, codec::Buffer};
use crate::base::handle::Entity;
use alloc::{boxed::Box, format, string::String, vec::Vec};

/// Apart from `free` and `vacant`, whose runs are expanded, each field is the save's field of the same name.
#[derive(Default)]
pub(super) struct ParsedSave {
    /// The generation that new slots start with. `None` in a save of version 1.
    pub(super) fresh: Option<u32>,
    /// The ids that the next spawns reuse, in order.
    pub(super) free: Vec<Entity>,
    pub(super) retired: Vec<u32>,
    /// The number of external slots, and the indexes of those that have no entity.
    pub(super) external: u32,
    pub(super) vacant: Vec<u32>,
    pub(super) keys: Vec<(Box<str>, Entity)>,
    pub(super) unsaved_keys: Vec<(Box<str>, Entity)>,
    pub(super) bytes: Vec<(Box<str>, (Entity, ByteDefinition))>,
    pub(super) requires: Vec<(Box<str>, Vec<Box<str>>)>,
    pub(super) tables: Vec<Table>,
}

impl ParsedSave {
    /// Describes the first two ids that claim this index, for an error message.
    pub(super) fn ids_in_slot(&self, index: u32) -> String {
        let living = self.tables.iter().flat_map(|table| &table.entities).filter_map(|name| match name {
            Name::Entity(entity) if entity.index() == index => Some(format!("the id {entity}")),
            _ => None,
        });
        let free = self.free.iter().filter(|id| id.index() == index).map(|id| format!("the free id {id}"));
        let retired = self.retired.iter().filter(|&&slot| slot == index).map(|_| format!("the retired index {index}"));
        let vacant = self.vacant.iter().filter(|&&slot| slot == index).map(|_| format!("the vacant index {index}"));
        Vec::from_iter(living.chain(free).chain(retired).chain(vacant).take(2)).join(" and ")
    }
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) entities: Vec<Name>,
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    pub(super) section: Section,
    pub(super) name: Name,
    /// How many values or links each cell has.
    pub(super) lens: Vec<u32>,
    /// The entity at the other end of each link, cell after cell.
    pub(super) ends: Vec<Name>,
    /// The values, in a buffer from the codec that the registry has for this section and name.
    pub(super) values: Box<dyn Buffer>,
}
