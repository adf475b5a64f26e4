//! The one form of a value that is hashed and compared. It is the same on every platform.
//!
//! Every value starts with a `Tag` and shows where it ends, so values that differ in any serde format have different
//! bytes, and a row of them can be split in only one way. Numbers are little-endian, and floats are their bits. The
//! names of fields and variants count, and those of types do not.

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::fmt::{self, Write};
use serde::ser::{self, Serialize, Serializer};

macro_rules! tags {
    ($first:ident $($tag:ident)*) => {
        /// No character of UTF-8 starts with one of these bytes, so a tag also ends the text before it.
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub(super) enum Tag {
            $first = 0x80,
            $($tag),*
        }

        impl Tag {
            pub(super) fn of(byte: u8) -> Option<Tag> {
                [Tag::$first, $(Tag::$tag),*].get(usize::from(byte.checked_sub(Tag::$first as u8)?)).copied()
            }
        }
    };
}
tags!(End Unit None Some Bool Char Text Bytes List Tuple Map Struct Variant Entity
      U8 U16 U32 U64 U128 I8 I16 I32 I64 I128 F32 F64);

/// `READABLE` is what it tells a value that asks. That is only for messages, where an entity should read `12v3`.
#[derive(Default)]
pub(in crate::persist::save) struct Encoder<const READABLE: bool = false> {
    pub(super) bytes: Vec<u8>,
}

/// What a value's `Serialize` said when it failed.
#[derive(Debug)]
pub(in crate::persist::save) struct Failure(Box<str>);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ser::StdError for Failure {}

impl ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        Failure(message.to_string().into())
    }
}

type Done = Result<(), Failure>;

impl<const READABLE: bool> Encoder<READABLE> {
    #[inline(always)]
    pub(super) fn tag(&mut self, tag: Tag) {
        self.bytes.extend_from_slice(&[tag as u8]);
    }

    /// A tag and what follows it, for one test of the capacity.
    #[inline(always)]
    pub(super) fn scalar<const N: usize>(&mut self, tag: Tag, bytes: [u8; N]) {
        let mut both = [tag as u8; 1 + size_of::<u128>()];
        both[1..=N].copy_from_slice(&bytes);
        self.bytes.extend_from_slice(&both[..=N]);
    }

    #[inline(always)]
    pub(super) fn text(&mut self, text: &str) {
        self.tag(Tag::Text);
        self.bytes.extend_from_slice(text.as_bytes());
        self.tag(Tag::End);
    }

    #[inline(always)]
    fn open(&mut self, tag: Tag) -> Result<&mut Self, Failure> {
        self.tag(tag);
        Ok(self)
    }

    /// Some formats hold the index and some the name. What the variant holds comes next.
    #[inline(always)]
    fn variant(&mut self, index: u32, name: &str) -> &mut Self {
        self.scalar(Tag::Variant, index.to_le_bytes());
        self.bytes.extend_from_slice(name.as_bytes());
        self
    }
}

impl<const READABLE: bool> Write for Encoder<READABLE> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident $type:ident $tag:ident)*) => {$(
        #[inline(always)]
        fn $method(self, number: $type) -> Done {
            self.scalar(Tag::$tag, number.to_le_bytes());
            Ok(())
        }
    )*};
}

impl<const READABLE: bool> Serializer for &mut Encoder<READABLE> {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers! {
        serialize_u8 u8 U8  serialize_u16 u16 U16  serialize_u32 u32 U32  serialize_u64 u64 U64
        serialize_i8 i8 I8  serialize_i16 i16 I16  serialize_i32 i32 I32  serialize_i64 i64 I64
        serialize_u128 u128 U128  serialize_i128 i128 I128  serialize_f32 f32 F32  serialize_f64 f64 F64
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        READABLE
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Done {
        self.scalar(Tag::Bool, [u8::from(value)]);
        Ok(())
    }

    #[inline]
    fn serialize_char(self, value: char) -> Done {
        self.scalar(Tag::Char, u32::from(value).to_le_bytes());
        Ok(())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Done {
        self.text(text);
        Ok(())
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, text: &T) -> Done {
        self.tag(Tag::Text);
        write!(self, "{text}").map_err(ser::Error::custom)?;
        self.open(Tag::End).map(drop)
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.scalar(Tag::Bytes, (bytes.len() as u64).to_le_bytes());
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.open(Tag::None).map(drop)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self.open(Tag::Some)?)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.open(Tag::Unit).map(drop)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &str) -> Done {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, index: u32, name: &str) -> Done {
        self.variant(index, name).serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, index: u32, name: &str, value: &T) -> Done {
        value.serialize(self.variant(index, name))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Failure> {
        self.open(Tag::List)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Failure> {
        self.open(Tag::Tuple)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Failure> {
        self.open(Tag::Tuple)
    }

    #[inline]
    fn serialize_tuple_variant(self, _: &str, index: u32, name: &str, _: usize) -> Result<Self, Failure> {
        self.variant(index, name).open(Tag::Tuple)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Self, Failure> {
        self.open(Tag::Map)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Failure> {
        self.open(Tag::Struct)
    }

    #[inline]
    fn serialize_struct_variant(self, _: &str, index: u32, name: &str, _: usize) -> Result<Self, Failure> {
        self.variant(index, name).open(Tag::Struct)
    }
}

/// Implements serde's traits for values with parts. A part follows its name, if it has one, and `End` follows the last.
macro_rules! compounds {
    ($($trait:ident: $($method:ident($($name:ident)?)),*;)*) => {$(
        impl<const READABLE: bool> ser::$trait for &mut Encoder<READABLE> {
            type Ok = ();
            type Error = Failure;

            $(
                #[inline(always)]
                fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? part: &T) -> Done {
                    $(self.bytes.extend_from_slice($name.as_bytes());)?
                    part.serialize(&mut **self)
                }
            )*

            #[inline(always)]
            fn end(self) -> Done {
                self.open(Tag::End).map(drop)
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(name);
    SerializeStructVariant: serialize_field(name);
}
