//! All that a save does with a Rust type, as plain functions that know neither the format nor the registry.
//!
//! The functions of one `Codec` agree on the type, and a buffer goes back only to the codec that made it.

use super::sum::cells::{self, EncodeCells};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::component::{bundle::Parcel, descriptor::Descriptor, traits::Relation};
use crate::store::relations::side_type;
use crate::store::{Store, record::Side, staged::Staged};
use alloc::{boxed::Box, collections::VecDeque};
use core::any::{Any, TypeId};
use core::mem::MaybeUninit;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Serialize, Serializer};

/// The values of one column, between being read and being stored.
pub(super) trait Buffer: Any + Send + Sync {
    fn read_one(&mut self, deserializer: &mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()>;
    fn drop_first(&mut self);
    fn len(&self) -> usize;
    fn get(&self, position: usize) -> &dyn Any;
    /// Whether it passes over values without knowing their type.
    fn ignores(&self) -> bool;
}

impl<V: DeserializeOwned + Send + Sync + 'static> Buffer for VecDeque<V> {
    fn read_one(&mut self, deserializer: &mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()> {
        erased_serde::deserialize(deserializer).map(|value| self.push_back(value))
    }

    fn drop_first(&mut self) {
        self.pop_front();
    }

    fn len(&self) -> usize {
        VecDeque::len(self)
    }

    fn get(&self, position: usize) -> &dyn Any {
        &self[position]
    }

    fn ignores(&self) -> bool {
        TypeId::of::<V>() == TypeId::of::<IgnoredAny>()
    }
}

pub(super) fn new_buffer<V: DeserializeOwned + Send + Sync + 'static>() -> Box<dyn Buffer> {
    Box::new(VecDeque::<V>::new())
}

pub(super) fn take_first<V: 'static>(buffer: &mut dyn Buffer) -> V {
    let values = (buffer as &mut dyn Any).downcast_mut::<VecDeque<V>>();
    values.and_then(VecDeque::pop_front).expect("a buffer has its codec's type, and a value for each that was read")
}

/// A value in a world, to serialize.
#[derive(Clone, Copy)]
pub(super) enum Value<'w> {
    Typed(&'w dyn erased_serde::Serialize),
    Bytes(&'w [u8]),
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Value::Typed(value) => value.serialize(serializer),
            Value::Bytes(bytes) => serializer.serialize_bytes(bytes),
        }
    }
}

crate::base::opaque_debug!([] Value<'_>);

pub(super) type GetValue = fn(&Store, Entity, ComponentId) -> Option<Value<'_>>;
pub(super) type PutValue = fn(&mut dyn Buffer, &Store, &mut Staged, ComponentId);
pub(super) type GetLink = fn(&Store, RelationId, Entity, Entity) -> Value<'_>;
/// Links a source to a target with the buffer's first value, and says whether the link is new.
pub(super) type PutLink = fn(&mut dyn Buffer, &mut Store, RelationId, Entity, Entity) -> bool;

#[derive(Clone, Copy)]
pub(super) struct Codec {
    /// The type that a world stores: the value's own, or for a relation the key of its sources.
    pub(super) stored: TypeId,
    /// That of the values, or of a relation's links' values.
    pub(super) values: Descriptor,
    pub(super) buffer: fn() -> Box<dyn Buffer>,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Value {
        get: GetValue,
        put: PutValue,
        encode: EncodeCells,
    },
    Link {
        register: fn(&mut Store) -> RelationId,
        get: GetLink,
        put: PutLink,
        encode: EncodeCells,
        exclusive: bool,
        acyclic: bool,
    },
}

impl Codec {
    /// For a component, a key or a tag, whose descriptor is that of `V`.
    pub(super) fn of_value<V: Serialize + DeserializeOwned + Send + Sync + 'static>(values: Descriptor) -> Codec {
        let kind = Kind::Value {
            get: |store, entity, component| Some(Value::Typed(store.value::<V>(entity, component)?)),
            encode: cells::values::<V>,
            put: |buffer, store, staged, component| {
                store.stage(staged, component, Parcel::new(&mut MaybeUninit::uninit(), take_first::<V>(buffer)));
            },
        };
        Codec { stored: TypeId::of::<V>(), values, buffer: new_buffer::<V>, kind }
    }

    pub(super) fn of_link<R: Relation + Serialize + DeserializeOwned>() -> Codec {
        let kind = Kind::Link {
            register: Store::register_relation::<R>,
            exclusive: R::EXCLUSIVE,
            acyclic: R::ACYCLIC,
            encode: cells::links::<R>,
            get: |store, relation, source, target| {
                Value::Typed(store.link::<R>(relation, source, target).expect("the link is listed"))
            },
            put: |buffer, store, relation, source, target| {
                store.put_link(
                    relation,
                    source,
                    Parcel::new(&mut MaybeUninit::uninit(), take_first::<R>(buffer)),
                    target,
                )
            },
        };
        Codec { stored: side_type::<R>(Side::Out), values: Descriptor::of_link::<R>(), buffer: new_buffer::<R>, kind }
    }

    /// The entity that stands for a component's or a relation's type.
    pub(super) fn entity(&self, store: &mut Store) -> Entity {
        match self.kind {
            Kind::Value { .. } => {
                let component = store.register_type(self.values);
                store.records()[component].entity.expect("every Rust type has an entity")
            }
            Kind::Link { register, .. } => {
                let relation = register(store);
                store.relation_entity(relation)
            }
        }
    }
}
