//! Lets ron see serde's buffer, which erased-serde hides.
//!
//! serde reads a tagged, untagged or flattened type into a buffer first. ron keeps the names of variants only for a
//! visitor whose value has the type of that buffer, and an erased visitor's never has. That type is private, but serde
//! hands its own visitor to any deserializer of an untagged enum, and so lends the type to `Lender`.
//!
//! ron then takes the name of a struct for that of a variant too. Saves that have such names must keep loading, so in
//! them the buffer stays hidden.

use super::format::crate_of;
use super::relay::{Failure, Log};
use alloc::string::ToString;
use serde::de::{Deserializer, Expected, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

/// Whether `E` is ron's error.
pub(super) fn is_format_of<E>() -> bool {
    crate_of::<E>() == "ron"
}

/// Whether this is one of the visitors that fill serde's buffer. What it expects is all that erasure leaves of it.
pub(super) fn fills_buffer(visitor: &dyn Expected) -> bool {
    let expected = visitor.to_string();
    expected == "any value" || expected.starts_with("a type tag `")
}

/// Calls `deserialize_any` with a visitor that does what `visitor` does, but whose value has the buffer's type.
pub(super) fn read_as_buffer<'de, D: Deserializer<'de>, V: Visitor<'de>>(
    log: &Log,
    input: D,
    visitor: V,
) -> Result<V::Value, Failure> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Buffered {
        Unit,
    }

    let mut value = None;
    Buffered::deserialize(Lender { log, input, visitor, value: &mut value })?;
    Ok(value.expect("a buffer is made only after the value is stored"))
}

/// Reads the input into `value`, and gives serde a buffer that holds the unit.
struct Lender<'a, 'de, D, V: Visitor<'de>> {
    log: &'a Log,
    input: D,
    visitor: V,
    value: &'a mut Option<V::Value>,
}

impl<'de, D: Deserializer<'de>, V: Visitor<'de>> Deserializer<'de> for Lender<'_, 'de, D, V> {
    type Error = Failure;

    fn deserialize_any<B: Visitor<'de>>(self, buffer: B) -> Result<B::Value, Failure> {
        let unit = buffer.visit_unit::<Failure>()?;
        let finish = |value| {
            *self.value = Some(value);
            unit
        };
        self.log.reveal(self.input.deserialize_any(self.log.visit(self.visitor, finish)))
    }

    forward_to_deserialize_any! {
        <W: Visitor<'de>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
