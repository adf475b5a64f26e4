//! All that a save does with a Rust type, as plain functions that know neither the format nor the registry.
//!
//! The functions of one `Codec` agree on the type, and a buffer goes back only to the codec that made it.

use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, LinkId, RelationId};
use crate::component::{descriptor::Descriptor, traits::Relation};
use crate::links::{Contents, payload::Values, relation::RelationRecord};
use crate::store::{Store, rebuild::NewRow};
use alloc::{boxed::Box, collections::VecDeque};
use core::any::{Any, TypeId, type_name};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

/// The values of one column, between being read and being stored.
pub(super) trait Buffer: Any {
    fn read_one(&mut self, deserializer: &mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()>;
    fn drop_first(&mut self);
    /// Whether it passes over values without knowing their type.
    fn ignores(&self) -> bool;
}

impl<V: DeserializeOwned + 'static> Buffer for VecDeque<V> {
    fn read_one(&mut self, deserializer: &mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()> {
        erased_serde::deserialize(deserializer).map(|value| self.push_back(value))
    }

    fn drop_first(&mut self) {
        self.pop_front();
    }

    fn ignores(&self) -> bool {
        TypeId::of::<V>() == TypeId::of::<IgnoredAny>()
    }
}

pub(super) fn new_buffer<V: DeserializeOwned + 'static>() -> Box<dyn Buffer> {
    Box::new(VecDeque::<V>::new())
}

fn take_first<V: 'static>(buffer: &mut dyn Buffer) -> V {
    let values = (buffer as &mut dyn Any).downcast_mut::<VecDeque<V>>();
    values.and_then(VecDeque::pop_front).expect("a buffer has its codec's type, and a value for each that was read")
}

pub(super) type GetValue = fn(&Store, Entity, ComponentId) -> Option<&dyn erased_serde::Serialize>;
pub(super) type PutValue = fn(&mut dyn Buffer, &mut NewRow<'_>, ComponentId);
pub(super) type GetLink = fn(&RelationRecord, LinkId) -> &dyn erased_serde::Serialize;
/// Links a source to a target with the buffer's first value, and says whether the link is new.
pub(super) type PutLink = fn(&mut dyn Buffer, &mut Contents, RelationId, Entity, Entity) -> bool;

#[derive(Clone, Copy)]
pub(super) struct Codec {
    /// The type that a world stores: the value's own, or for a relation that of its payload.
    pub(super) stored: TypeId,
    pub(super) type_name: &'static str,
    pub(super) buffer: fn() -> Box<dyn Buffer>,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Value { descriptor: Descriptor, get: GetValue, put: PutValue },
    Link { register: fn(&mut Contents) -> RelationId, get: GetLink, put: PutLink },
}

impl Codec {
    /// For a component, a key or a tag, whose descriptor is that of `V`.
    pub(super) fn of_value<V: Serialize + DeserializeOwned + 'static>(descriptor: Descriptor) -> Codec {
        let kind = Kind::Value {
            descriptor,
            get: |store, entity, component| Some(store.value::<V>(entity, component)?),
            put: |buffer, row, component| row.put(component, take_first::<V>(buffer)),
        };
        Codec { stored: TypeId::of::<V>(), type_name: type_name::<V>(), buffer: new_buffer::<V>, kind }
    }

    pub(super) fn of_link<R: Relation + Serialize + DeserializeOwned>() -> Codec {
        let kind = Kind::Link {
            register: Contents::register_relation::<R>,
            get: |record, link| record.values::<R>().get(link).expect("a living link has a value"),
            put: |buffer, contents, relation, source, target| {
                contents.put_link(relation, source, take_first::<R>(buffer), target)
            },
        };
        Codec { stored: TypeId::of::<Values<R>>(), type_name: type_name::<R>(), buffer: new_buffer::<R>, kind }
    }

    /// The entity that stands for a component's or a relation's type.
    pub(super) fn entity(&self, contents: &mut Contents) -> Entity {
        match self.kind {
            Kind::Value { descriptor, .. } => {
                let component = contents.store.register_type(descriptor);
                contents.store.registry[component].entity.expect("every Rust type has an entity")
            }
            Kind::Link { register, .. } => {
                let relation = register(contents);
                contents.relation_entity(relation)
            }
        }
    }
}
