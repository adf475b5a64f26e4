//! A save between being read and being built: well formed, but not yet known to be a world.

use super::format::{Name, Section};
use super::{bytes::ByteDefinition, codec::Buffer};
use crate::base::handle::Entity;
use alloc::{boxed::Box, format, string::String, vec::Vec};

#[derive(Default)]
pub(super) struct Saved {
    /// The generation of new slots. A save of version 1 does not say.
    pub(super) fresh: Option<u32>,
    pub(super) free: Vec<Entity>,
    pub(super) retired: Vec<u32>,
    /// How many slots are external, and those of them that no entity has.
    pub(super) external: u32,
    pub(super) vacant: Vec<u32>,
    pub(super) keys: Vec<(Box<str>, Entity)>,
    pub(super) unsaved_keys: Vec<(Box<str>, Entity)>,
    pub(super) bytes: Vec<(Box<str>, (Entity, ByteDefinition))>,
    pub(super) requires: Vec<(Box<str>, Vec<Box<str>>)>,
    pub(super) tables: Vec<Table>,
}

impl Saved {
    /// The first two ids that claim this index, for an error.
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
    /// The other end of each link, cell after cell.
    pub(super) ends: Vec<Name>,
    /// Made by the codec that the registry has for the section and the name.
    pub(super) values: Box<dyn Buffer>,
}
