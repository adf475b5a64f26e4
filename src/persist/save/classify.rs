//! Decides under which name a save or a scene holds each of a world's components, if it does.

use super::codec::{Codec, Kind};
use super::format::{Name, Section};
use super::registry::{Registry, bare_codec, tag_codec};
use crate::base::error::{Error, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::store::record::{Record, Role, Side};
use crate::store::{Store, keys::Unsaved};

/// What becomes of a component, or of an entity that stands for one.
#[derive(Clone, Copy)]
pub(super) enum Fate<T> {
    Saved(T),
    Skipped,
    Unregistered,
}

impl<T> Fate<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Fate<U> {
        match self {
            Fate::Saved(saved) => Fate::Saved(change(saved)),
            Fate::Skipped => Fate::Skipped,
            Fate::Unregistered => Fate::Unregistered,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub(super) section: Section,
    pub(super) name: Name<&'a str>,
    pub(super) component: ComponentId,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) struct Fates<'a> {
    pub(super) store: &'a Store,
    pub(super) registry: &'a Registry,
}

impl<'a> Fates<'a> {
    /// With the codec of the type that the entity stands for, if any.
    pub(super) fn of_entity(&self, entity: Entity) -> Fate<(Name<&'a str>, Option<&'a Codec>)> {
        if !entity.is_type() {
            return Fate::Saved((Name::Entity(entity), None));
        }
        let records = self.store.records();
        let record = &records[records.by_entity[&entity]];
        let stored = match record.role {
            Role::Links(relation, Side::Out) => self.store.relations()[relation].rules.key,
            _ => record.descriptor.value_type,
        };
        match self.registry.name_of_type(stored) {
            _ if self.registry.skips(stored) => Fate::Skipped,
            Some(name) => Fate::Saved((Name::Type(name), self.registry.types.get(name))),
            None => Fate::Unregistered,
        }
    }

    pub(super) fn of_column(&self, component: ComponentId) -> Fate<Column<'a>> {
        let record = &self.store.records()[component];
        let column = |section, name, codec: &Codec| Column { section, name, component, kind: codec.kind };
        match (&record.role, record.entity) {
            _ if record.descriptor.transient => Fate::Skipped,
            (Role::Key(key), _) if record.descriptor.is_bytes() => {
                Fate::Saved(column(Section::Bytes, Name::Type(&key.name), &Codec::of_bytes()))
            }
            (Role::Key(key), _) => match self.registry.keys.get(&*key.name) {
                Some(codec) if codec.stored == record.descriptor.value_type => {
                    Fate::Saved(column(Section::Keys, Name::Type(&key.name), codec))
                }
                _ if self.registry.skips(record.descriptor.value_type) || record.descriptor.stores::<Unsaved>() => {
                    Fate::Skipped
                }
                _ => Fate::Unregistered,
            },
            (&Role::Links(relation, side), _) => {
                let section = if side == Side::Out { Section::Targets } else { Section::Sources };
                self.of_entity(self.store.relation_entity(relation)).map(|(name, codec)| {
                    let own = codec.filter(|codec| matches!(codec.kind, Kind::Link { .. }));
                    column(section, name, own.unwrap_or(&bare_codec()))
                })
            }
            (_, Some(entity)) => (self.of_entity(entity))
                .map(|(name, codec)| column(Section::Components, name, codec.unwrap_or(&tag_codec()))),
            (_, None) => Fate::Skipped,
        }
    }
}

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
