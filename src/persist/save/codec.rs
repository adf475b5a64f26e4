//! `Codec`: the type-erased functions that save, load and hash the values of one Rust type, in any format.
//!
//! All the functions of a codec are for the same type, and a `Buffer` is only ever passed back to the codec that made
//! it.

use super::checksum::cells::{self, EncodeCells};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::component::{bundle::StackBox, descriptor::Descriptor, traits::Relation};
use crate::store::relations::side_type;
use crate::store::{Store, record::Side, staged::Staged};
use alloc::{boxed::Box, collections::VecDeque};
use core::any::{Any, TypeId};
use core::mem::MaybeUninit;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Serialize, Serializer};

/// A queue of the values of one column, which have been read but not yet stored.
pub(super) trait Buffer: Any + Send + Sync {
    fn read_one(&mut self, deserializer: &mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()>;
    fn drop_first(&mut self);
    fn len(&self) -> usize;
    fn get(&self, position: usize) -> &dyn Any;
    /// Whether this buffer discards values without knowing their type.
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

/// A reference to a value in a world, which can be serialized.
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

/// Finds an entity's value of a component.
pub(super) type GetValue = fn(&Store, Entity, ComponentId) -> Option<Value<'_>>;
/// Takes the buffer's first value, and stages it as a value of the component.
pub(super) type PutValue = fn(&mut dyn Buffer, &Store, &mut Staged, ComponentId);
/// Finds the value of the link from a source to a target. The link must exist.
pub(super) type GetLink = fn(&Store, RelationId, Entity, Entity) -> Value<'_>;
/// Takes the buffer's first value, and links a source to a target with it. Returns whether the link is new.
pub(super) type PutLink = fn(&mut dyn Buffer, &mut Store, RelationId, Entity, Entity) -> bool;

#[derive(Clone, Copy)]
pub(super) struct Codec {
    /// The type id by which a store finds the component: that of the values, or for a relation that of its outgoing
    /// side.
    pub(super) type_id: TypeId,
    /// Describes the component's values, or the values of the relation's links.
    pub(super) descriptor: Descriptor,
    pub(super) new_buffer: fn() -> Box<dyn Buffer>,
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
    /// The codec of a component, a key or a tag. `descriptor` must describe `V`.
    pub(super) fn of_value<V: Serialize + DeserializeOwned + Send + Sync + 'static>(descriptor: Descriptor) -> Codec {
        let kind = Kind::Value {
            get: |store, entity, component| Some(Value::Typed(store.value::<V>(entity, component)?)),
            encode: cells::values::<V>,
            put: |buffer, store, staged, component| {
                store.stage(staged, component, StackBox::new(&mut MaybeUninit::uninit(), take_first::<V>(buffer)));
            },
        };
        Codec { type_id: TypeId::of::<V>(), descriptor, new_buffer: new_buffer::<V>, kind }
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
                let room = &mut MaybeUninit::uninit();
                store.put_link(relation, source, StackBox::new(room, take_first::<R>(buffer)), target)
            },
        };
        let descriptor = Descriptor::of_link::<R>();
        Codec { type_id: side_type::<R>(Side::Out), descriptor, new_buffer: new_buffer::<R>, kind }
    }

    /// The entity that stands for the component's or the relation's type. It registers the type if need be.
    pub(super) fn entity(&self, store: &mut Store) -> Entity {
        match self.kind {
            Kind::Value { .. } => {
                let component = store.register_type(self.descriptor);
                store.records()[component].entity.expect("every Rust type has an entity")
            }
            Kind::Link { register, .. } => {
                let relation = register(store);
                store.relation_entity(relation)
            }
        }
    }
}
