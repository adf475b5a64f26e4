//! Decides whether a save or a scene includes each of a world's components, and under which name.
//!
//! Saves, scenes, checksums and diffs all ask here, so they agree.

use super::codec::{Codec, Kind};
use super::format::{Name, Section};
use super::registry::{Registry, bare_codec, tag_codec};
use crate::base::error::{Error, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::store::record::{Record, Role, Side};
use crate::store::{Store, keys::Unsaved};

/// Whether a component, or an entity that stands for one, is saved.
#[derive(Clone, Copy)]
pub(super) enum Inclusion<T> {
    Saved(T),
    Skipped,
    Unregistered,
}

impl<T> Inclusion<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Inclusion<U> {
        match self {
            Inclusion::Saved(saved) => Inclusion::Saved(change(saved)),
            Inclusion::Skipped => Inclusion::Skipped,
            Inclusion::Unregistered => Inclusion::Unregistered,
        }
    }
}

/// A component that is saved: where it is written, and the functions that read its values.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub(super) section: Section,
    pub(super) name: Name<&'a str>,
    pub(super) component: ComponentId,
    pub(super) kind: Kind,
}

/// Looks up a store's components in a registry.
#[derive(Clone, Copy)]
pub(super) struct Classifier<'a> {
    pub(super) store: &'a Store,
    pub(super) registry: &'a Registry,
}

impl<'a> Classifier<'a> {
    /// The name under which an entity is saved, and the codec of the type that it stands for, if it stands for one.
    pub(super) fn of_entity(&self, entity: Entity) -> Inclusion<(Name<&'a str>, Option<&'a Codec>)> {
        if !entity.is_type() {
            return Inclusion::Saved((Name::Entity(entity), None));
        }
        let records = self.store.records();
        let record = &records[records.by_entity[&entity]];
        let type_id = match record.role {
            Role::Links(relation, Side::Out) => self.store.relations()[relation].rules.type_id,
            _ => record.descriptor.value_type,
        };
        match self.registry.name_of_type(type_id) {
            _ if self.registry.skips(type_id) => Inclusion::Skipped,
            Some(name) => Inclusion::Saved((Name::Type(name), self.registry.types.get(name))),
            None => Inclusion::Unregistered,
        }
    }

    pub(super) fn of_column(&self, component: ComponentId) -> Inclusion<Column<'a>> {
        let record = &self.store.records()[component];
        let column = |section, name, codec: &Codec| Column { section, name, component, kind: codec.kind };
        match (&record.role, record.entity) {
            _ if record.descriptor.transient => Inclusion::Skipped,
            (Role::Key(key), _) if record.descriptor.is_bytes() => {
                Inclusion::Saved(column(Section::Bytes, Name::Type(&key.name), &Codec::of_bytes()))
            }
            (Role::Key(key), _) => match self.registry.keys.get(&*key.name) {
                Some(codec) if codec.type_id == record.descriptor.value_type => {
                    Inclusion::Saved(column(Section::Keys, Name::Type(&key.name), codec))
                }
                _ if self.registry.skips(record.descriptor.value_type) || record.descriptor.stores::<Unsaved>() => {
                    Inclusion::Skipped
                }
                _ => Inclusion::Unregistered,
            },
            (&Role::Links(relation, side), _) => {
                let section = if side == Side::Out { Section::Targets } else { Section::Sources };
                self.of_entity(self.store.relation_entity(relation)).map(|(name, codec)| {
                    let own = codec.filter(|codec| matches!(codec.kind, Kind::Link { .. }));
                    column(section, name, own.unwrap_or(&bare_codec()))
                })
            }
            (_, Some(entity)) => self
                .of_entity(entity)
                .map(|(name, codec)| column(Section::Components, name, codec.unwrap_or(&tag_codec()))),
            (_, None) => Inclusion::Skipped,
        }
    }
}

/// The error for a component that the registry neither names nor skips.
pub(super) fn unregistered(record: &Record) -> Error {
    let call = match record.role {
        Role::Key { .. } => {
            let value = record.descriptor.name;
            return error!(
                Unregistered,
                "the world has the run-time component `{record}`, which the registry does not know; \
                 add it with `keyed::<{value}>`, or leave it out with `skip::<{value}>`"
            );
        }
        Role::Links(..) => "relation",
        _ => "component",
    };
    error!(
        Unregistered,
        "the world stores `{record}`, which the registry does not know; \
         name it with `{call}`, or leave it out with `skip`"
    )
}
