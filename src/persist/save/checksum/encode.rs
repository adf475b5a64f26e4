//! The byte encoding in which values are hashed and compared. It is the same on every platform.
//!
//! Every value starts with a `Tag`, and its end can be found from its bytes. So a sequence of values splits in only one
//! way, and values that differ in any serde format have different bytes here. Numbers are little-endian, and floats are
//! encoded as their bits. The names of fields and variants are included, and the names of types are not.

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::fmt::{self, Write};
use core::{hint::cold_path, mem};
use serde::ser::{self, Serialize, Serializer};

macro_rules! tags {
    ($first:ident $($tag:ident)*) => {
        /// The byte that starts an encoded value. No UTF-8 character starts with one of these, so a tag also marks the
        /// end of the text before it.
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

/// A buffer of encoded values.
#[derive(Default)]
pub(super) struct Encoder {
    /// The first `len` bytes are in use. The rest are initialised too, so that a `Cursor` can be a plain slice.
    buffer: Vec<u8>,
    len: usize,
}

impl Encoder {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    /// Appends the output of `write`. If that does not fit, the buffer grows and `write` is called again.
    #[inline]
    pub(super) fn append<const READABLE: bool, E>(
        &mut self,
        write: impl Fn(Cursor<'_, READABLE>) -> Result<Cursor<'_, READABLE>, E>,
    ) -> Result<(), E> {
        loop {
            let left = write(Cursor(&mut self.buffer[self.len..]))?.0.len();
            if left > 0 {
                self.len = self.buffer.len() - left;
                return Ok(());
            }
            self.buffer.resize((2 * self.buffer.len()).max(MIN_BUFFER), 0);
        }
    }
}

const MIN_BUFFER: usize = 16 * 1024;

/// A `Serializer` that writes to the unused part of an `Encoder`'s buffer. It is passed and returned by value, so that
/// it stays in registers.
///
/// When a write does not fit, the cursor becomes empty and stays empty, and `Encoder::append` retries. Overflow is not
/// reported as an error, because a value's `Serialize` could replace that error with its own.
///
/// `READABLE` is the answer to `is_human_readable`. It is true only for the messages of a diff, so that they show an
/// entity as `12v3`.
pub(in crate::persist::save) struct Cursor<'b, const READABLE: bool = false>(&'b mut [u8]);

/// The message of a failed `Serialize`. It is boxed twice to be one word, so that a `Result<Cursor, Failure>` fits in
/// two registers.
#[derive(Debug)]
pub(in crate::persist::save) struct Failure(Box<Box<str>>);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ser::StdError for Failure {}

impl ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        Failure(Box::new(message.to_string().into()))
    }
}

impl<const READABLE: bool> Cursor<'_, READABLE> {
    #[inline(always)]
    fn raw(self, bytes: &[u8]) -> Self {
        let Some((room, rest)) = self.0.split_at_mut_checked(bytes.len()) else {
            cold_path();
            return Cursor(&mut []);
        };
        room.copy_from_slice(bytes);
        Cursor(rest)
    }

    #[inline(always)]
    pub(super) fn tag(self, tag: Tag) -> Self {
        self.raw(&[tag as u8])
    }

    /// Writes a tag and its payload, with one bounds check.
    #[inline(always)]
    pub(super) fn scalar<const N: usize>(self, tag: Tag, bytes: [u8; N]) -> Self {
        let Some((room, rest)) = self.0.split_at_mut_checked(1 + N) else {
            cold_path();
            return Cursor(&mut []);
        };
        room[0] = tag as u8;
        room[1..].copy_from_slice(&bytes);
        Cursor(rest)
    }

    #[inline(always)]
    pub(super) fn text(self, text: &str) -> Self {
        let Some(([first, room @ .., last], rest)) = self.0.split_at_mut_checked(text.len() + 2) else {
            cold_path();
            return Cursor(&mut []);
        };
        (*first, *last) = (Tag::Text as u8, Tag::End as u8);
        room.copy_from_slice(text.as_bytes());
        Cursor(rest)
    }

    /// Writes numbers as one byte string, without a tag for each.
    #[inline(always)]
    pub(super) fn words(self, words: impl ExactSizeIterator<Item = u64>) -> Self {
        let len = words.len() * size_of::<u64>();
        let Some((room, rest)) = self.scalar(Tag::Bytes, (len as u64).to_le_bytes()).0.split_at_mut_checked(len) else {
            return Cursor(&mut []);
        };
        room.as_chunks_mut().0.iter_mut().zip(words).for_each(|(room, word)| *room = word.to_le_bytes());
        Cursor(rest)
    }

    /// Starts a tuple or a struct with this many fields. It demands more room than most such values need, which lets
    /// the compiler remove the bounds check before each field.
    #[inline(always)]
    fn open(self, tag: Tag, fields: usize) -> Self {
        if self.0.len() < 32 * fields.min(32) {
            cold_path();
            return Cursor(&mut []);
        }
        self.tag(tag)
    }

    /// Starts an enum variant, whose contents come next. Both the index and the name are written, since some formats
    /// store one and some the other.
    #[inline(always)]
    fn variant(self, index: u32, name: &str) -> Self {
        self.scalar(Tag::Variant, index.to_le_bytes()).raw(name.as_bytes())
    }

    /// Moves the cursor out of a reference, for the methods of serde and `fmt` that take `&mut self`. The caller must
    /// put a cursor back.
    #[inline(always)]
    fn take(&mut self) -> Self {
        Cursor(mem::take(&mut self.0))
    }
}

impl<const READABLE: bool> Write for Cursor<'_, READABLE> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        *self = self.take().raw(text.as_bytes());
        Ok(())
    }
}

/// Implements `Serializer` methods that cannot fail. Each line gives a method, and the expression for the cursor that
/// it returns.
macro_rules! infallible {
    ($($method:ident($this:ident $(, $argument:tt: $type:ty)*) => $after:expr;)*) => {$(
        #[inline(always)]
        fn $method($this $(, $argument: $type)*) -> Result<Self, Failure> {
            Ok($after)
        }
    )*};
}

macro_rules! numbers {
    ($($method:ident $type:ident $tag:ident)*) => {
        infallible! { $($method(self, number: $type) => self.scalar(Tag::$tag, number.to_le_bytes());)* }
    };
}

impl<const READABLE: bool> Serializer for Cursor<'_, READABLE> {
    type Ok = Self;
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

    infallible! {
        serialize_bool(self, value: bool) => self.scalar(Tag::Bool, [u8::from(value)]);
        serialize_char(self, value: char) => self.scalar(Tag::Char, u32::from(value).to_le_bytes());
        serialize_str(self, text: &str) => self.text(text);
        serialize_bytes(self, bytes: &[u8]) => self.scalar(Tag::Bytes, (bytes.len() as u64).to_le_bytes()).raw(bytes);
        serialize_none(self) => self.tag(Tag::None);
        serialize_unit(self) => self.tag(Tag::Unit);
        serialize_unit_struct(self, _: &str) => self.tag(Tag::Unit);
        serialize_unit_variant(self, _: &str, index: u32, name: &str) => self.variant(index, name).tag(Tag::Unit);
        serialize_seq(self, _: Option<usize>) => self.tag(Tag::List);
        serialize_tuple(self, fields: usize) => self.open(Tag::Tuple, fields);
        serialize_tuple_struct(self, _: &str, fields: usize) => self.open(Tag::Tuple, fields);
        serialize_tuple_variant(self, _: &str, index: u32, name: &str, _: usize) =>
            self.variant(index, name).tag(Tag::Tuple);
        serialize_map(self, _: Option<usize>) => self.tag(Tag::Map);
        serialize_struct(self, _: &str, fields: usize) => self.open(Tag::Struct, fields);
        serialize_struct_variant(self, _: &str, index: u32, name: &str, _: usize) =>
            self.variant(index, name).tag(Tag::Struct);
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        READABLE
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, text: &T) -> Result<Self, Failure> {
        let mut cursor = self.tag(Tag::Text);
        write!(cursor, "{text}").map_err(ser::Error::custom)?;
        Ok(cursor.tag(Tag::End))
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Self, Failure> {
        value.serialize(self.tag(Tag::Some))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Self, Failure> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        name: &str,
        value: &T,
    ) -> Result<Self, Failure> {
        value.serialize(self.variant(index, name))
    }
}

/// Implements serde's traits for compound values. Each part is written after its name, if it has one, and `Tag::End`
/// follows the last part.
macro_rules! compounds {
    ($($trait:ident: $($method:ident($($name:ident)?)),*;)*) => {$(
        impl<const READABLE: bool> ser::$trait for Cursor<'_, READABLE> {
            type Ok = Self;
            type Error = Failure;

            $(
                #[inline(always)]
                fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? part: &T) -> Result<(), Failure> {
                    *self = part.serialize(self.take()$(.raw($name.as_bytes()))?)?;
                    Ok(())
                }
            )*

            #[inline(always)]
            fn end(self) -> Result<Self, Failure> {
                Ok(self.tag(Tag::End))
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
