//! Byte components in saves and scenes. They are not in the registry, so each file includes their definitions.

use super::checksum::cells;
use super::codec::{Buffer, Codec, Kind, Value, new_buffer, take_first};
use crate::base::error::Result;
use crate::component::descriptor::{Bytes, Descriptor};
use crate::component::options::{ByteLayout, KeyOptions};
use alloc::vec::Vec;
use core::{any::TypeId, fmt};
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

/// A byte component's definition, as it is written in a file.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename = "Bytes", deny_unknown_fields)]
pub(super) struct ByteDefinition {
    size: u64,
    align: u64,
    #[serde(default)]
    maybe: bool,
    #[serde(default)]
    tracked: bool,
}

impl ByteDefinition {
    pub(super) fn of(descriptor: &Descriptor) -> ByteDefinition {
        let (layout, KeyOptions { maybe, tracked }) = (descriptor.layout, descriptor.options());
        ByteDefinition { size: layout.size() as u64, align: layout.align() as u64, maybe, tracked }
    }

    /// Fails if the layout is one that `World::define_bytes` would refuse.
    pub(super) fn descriptor(self, name: &str) -> Result<Descriptor> {
        let ByteDefinition { size, align, maybe, tracked } = self;
        Ok(Descriptor::of_bytes(ByteLayout::new(name, size, align)?, KeyOptions { maybe, tracked }))
    }
}

impl fmt::Display for ByteDefinition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ByteDefinition { size, align, maybe, tracked } = *self;
        write!(f, "{size} bytes aligned to {align}, {}", KeyOptions { maybe, tracked }.description())
    }
}

/// A byte component's value that has been read. Its length has not been checked yet.
#[derive(Clone)]
pub(super) struct ByteValue(Vec<u8>);

impl ByteValue {
    /// The bytes at a position of a buffer, which must come from `Codec::of_bytes`.
    pub(super) fn at(buffer: &dyn Buffer, position: usize) -> &[u8] {
        &buffer.get(position).downcast_ref::<ByteValue>().expect("a buffer has its codec's type").0
    }
}

/// Also accepts a list of numbers, which is how a format without a type for bytes, such as JSON, writes them.
impl<'de> Deserialize<'de> for ByteValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<ByteValue, D::Error> {
        deserializer.deserialize_byte_buf(ByteValue(Vec::new()))
    }
}

impl<'de> Visitor<'de> for ByteValue {
    type Value = ByteValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes, or a list of numbers from 0 to 255")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<ByteValue, E> {
        Ok(ByteValue(bytes.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<ByteValue, A::Error> {
        while let Some(byte) = items.next_element()? {
            self.0.push(byte);
        }
        Ok(self)
    }
}

impl Codec {
    /// The codec that all byte components share. Its descriptor describes `ByteValue`, and not any one component.
    /// Before `put`, the caller must check that the value has the component's size.
    pub(super) fn of_bytes() -> Codec {
        let kind = Kind::Value {
            get: |store, entity, component| store.value_bytes(entity, component).map(Value::Bytes),
            put: |buffer, store, staged, component| {
                store.stage_bytes(staged, component, &take_first::<ByteValue>(buffer).0)
            },
            encode: cells::bytes,
        };
        let descriptor = Descriptor::of_value::<ByteValue>();
        Codec { type_id: TypeId::of::<Bytes>(), descriptor, new_buffer: new_buffer::<ByteValue>, kind }
    }
}
