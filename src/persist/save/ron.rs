//! Makes enums inside tagged, untagged and flattened types work in RON, despite erased-serde.
//!
//! serde reads such a type into a buffer first. ron passes on the names of variants only if the visitor's `Value` is
//! that buffer's type, which is never so for an erased visitor. The buffer's type is private to serde. But
//! deserializing an untagged enum hands the buffer's visitor to the deserializer, which is how `BufferTypeProbe`
//! obtains the type.
//!
//! With this workaround, ron also mistakes the name of a struct for that of a variant. Saves that have struct names
//! must keep loading, so the workaround is turned off for them.

use super::format::crate_of;
use super::relay::{Failure, RelayState};
use alloc::string::ToString;
use serde::de::{Deserializer, Expected, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

/// Whether `E` is ron's error type.
pub(super) fn is_format_of<E>() -> bool {
    crate_of::<E>() == "ron"
}

/// Whether this is one of the visitors that fill serde's buffer. After erasure, only its `expecting` text shows that.
pub(super) fn fills_buffer(visitor: &dyn Expected) -> bool {
    let expected = visitor.to_string();
    expected == "any value" || expected.starts_with("a type tag `")
}

/// Calls `deserialize_any` with a visitor that forwards to `visitor`, but whose `Value` is the buffer's type.
pub(super) fn read_as_buffer<'de, D: Deserializer<'de>, V: Visitor<'de>>(
    state: &RelayState,
    input: D,
    visitor: V,
) -> Result<V::Value, Failure> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Buffered {
        Unit,
    }

    let mut value = None;
    Buffered::deserialize(BufferTypeProbe { state, input, visitor, value: &mut value })?;
    Ok(value.expect("a buffer is made only after the value is stored"))
}

/// A deserializer that reads the real input into `value`, and returns to serde a buffer that holds only the unit.
struct BufferTypeProbe<'a, 'de, D, V: Visitor<'de>> {
    state: &'a RelayState,
    input: D,
    visitor: V,
    value: &'a mut Option<V::Value>,
}

impl<'de, D: Deserializer<'de>, V: Visitor<'de>> Deserializer<'de> for BufferTypeProbe<'_, 'de, D, V> {
    type Error = Failure;

    fn deserialize_any<B: Visitor<'de>>(self, buffer: B) -> Result<B::Value, Failure> {
        let unit = buffer.visit_unit::<Failure>()?;
        let finish = |value| {
            *self.value = Some(value);
            unit
        };
        self.state.reveal(self.input.deserialize_any(self.state.visit(self.visitor, finish)))
    }

    forward_to_deserialize_any! {
        <W: Visitor<'de>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
