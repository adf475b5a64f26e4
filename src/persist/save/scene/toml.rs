//! Detects values that TOML would silently leave out.
//!
//! TOML has no null, so it drops a map entry whose value is `None`. That is right for a struct's field, but here it
//! would make an entity lose a whole component or link.

use crate::persist::save::{format::crate_of, relay::Failure};
use serde::ser::{Error, Impossible, Serialize, Serializer};

/// Whether `S` writes TOML and the value is a `None`, possibly wrapped in newtypes or in `Some`.
pub(super) fn would_drop<S: Serializer>(value: &dyn erased_serde::Serialize) -> bool {
    crate_of::<S::Error>().starts_with("toml") && value.serialize(OnlyNone).is_ok()
}

/// A serializer that succeeds for such a `None`, and fails for every other value.
struct OnlyNone;

macro_rules! refuse {
    ($($method:ident($($argument:ty),*) -> $output:ident;)*) => {$(
        fn $method(self $(, _: $argument)*) -> Result<Self::$output, Failure> {
            Err(Failure::custom(""))
        }
    )*};
}

impl Serializer for OnlyNone {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Impossible<(), Failure>;
    type SerializeTuple = Self::SerializeSeq;
    type SerializeTupleStruct = Self::SerializeSeq;
    type SerializeTupleVariant = Self::SerializeSeq;
    type SerializeMap = Self::SerializeSeq;
    type SerializeStruct = Self::SerializeSeq;
    type SerializeStructVariant = Self::SerializeSeq;

    fn serialize_none(self) -> Result<(), Failure> {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Failure> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<(), Failure> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Result<(), Failure> {
        self.serialize_unit()
    }

    refuse! {
        serialize_bool(bool) -> Ok; serialize_char(char) -> Ok; serialize_f32(f32) -> Ok; serialize_f64(f64) -> Ok;
        serialize_i8(i8) -> Ok; serialize_i16(i16) -> Ok; serialize_i32(i32) -> Ok; serialize_i64(i64) -> Ok;
        serialize_u8(u8) -> Ok; serialize_u16(u16) -> Ok; serialize_u32(u32) -> Ok; serialize_u64(u64) -> Ok;
        serialize_str(&str) -> Ok; serialize_bytes(&[u8]) -> Ok;
        serialize_unit() -> Ok; serialize_unit_struct(&str) -> Ok; serialize_unit_variant(&str, u32, &str) -> Ok;
        serialize_seq(Option<usize>) -> SerializeSeq;
        serialize_tuple(usize) -> SerializeTuple;
        serialize_tuple_struct(&str, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(&str, u32, &str, usize) -> SerializeTupleVariant;
        serialize_map(Option<usize>) -> SerializeMap;
        serialize_struct(&str, usize) -> SerializeStruct;
        serialize_struct_variant(&str, u32, &str, usize) -> SerializeStructVariant;
    }
}
