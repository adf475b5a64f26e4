//! Wraps a format's deserializer so that error messages pass through the format unchanged.
//!
//! erased-serde converts an error to text and back at each level of nesting. A format that escapes the text, as CBOR
//! does, would make the message grow exponentially with depth, and postcard would discard it. So the format is only
//! ever given the placeholder `MARK`, while the real message waits in the `RelayState`. Whatever the format adds around
//! the placeholder, such as a line and a column, is kept once.
//!
//! The wrapper also applies the workaround in `ron.rs`.

use super::ron;
use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::cell::{Cell, RefCell};
use core::{convert::identity, fmt};
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess, VariantAccess, Visitor,
};

/// An error that displays exactly the text that it was made from.
pub(super) type Failure = de::value::Error;

const MARK: &str = "<cause>";

/// The state that all the relays of one load share. A `Deserialize` may ignore an error and continue, so an error that
/// is stored here does not mean that the load has failed.
#[derive(Default)]
pub(super) struct RelayState {
    /// The real error, while `MARK` is passing through the format in its place.
    hidden: Cell<Option<Failure>>,
    /// The last message that the format added its own text to. An error that contains it needs no second position.
    positioned: RefCell<Option<String>>,
    /// Whether the input is RON that was written with struct names.
    pub(super) ron_names_structs: Cell<bool>,
}

impl RelayState {
    #[inline]
    pub(super) fn relay<T>(&self, inner: T) -> Relay<'_, T> {
        Relay { inner, state: self, is_map_value: false }
    }

    /// Wraps a visitor to hand to the format. The wrapper's value is `finish` applied to the value of `inner`.
    #[inline]
    pub(super) fn visit<V, F>(&self, inner: V, finish: F) -> Visit<'_, V, F> {
        Visit { inner, state: self, finish }
    }

    /// Stores an error, and returns the placeholder to give the format instead.
    #[cold]
    fn hide<E: de::Error>(&self, cause: Failure) -> E {
        self.hidden.set(Some(cause));
        E::custom(MARK)
    }

    /// Converts the result of a call to the format, putting the real error back in place of the placeholder.
    #[inline]
    pub(super) fn reveal<T>(&self, outcome: Result<T, impl fmt::Display>) -> Result<T, Failure> {
        outcome.map_err(|error| self.explain(&error))
    }

    #[cold]
    fn explain(&self, error: &dyn fmt::Display) -> Failure {
        let (mut message, mut positioned) = (error.to_string(), self.positioned.borrow_mut());
        if let Some(cause) = self.hidden.take() {
            let has_position = positioned.as_deref().is_some_and(|positioned| cause.to_string().contains(positioned));
            match message.split_once(MARK) {
                Some((before, after)) if !has_position && message != MARK => {
                    message = format!("{before}{cause}{after}")
                }
                _ => return cause,
            }
        }
        Failure::custom(positioned.insert(message))
    }
}

/// Wraps a format's deserializer, one of its accessors such as `SeqAccess`, or a seed that is handed to the format.
pub(super) struct Relay<'l, T> {
    inner: T,
    state: &'l RelayState,
    is_map_value: bool,
}

/// Implements methods that hand a visitor to the format.
macro_rules! relay_requests {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Failure> {
            self.state.reveal(self.inner.$method($($argument,)* self.state.visit(visitor, identity)))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Relay<'_, D> {
    type Error = Failure;

    relay_requests! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(len: usize)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if ron::is_format_of::<D::Error>() && !self.state.ron_names_structs.get() && ron::fills_buffer(&visitor) {
            return ron::read_as_buffer(self.state, self.inner, visitor);
        }
        self.state.reveal(self.inner.deserialize_any(self.state.visit(visitor, identity)))
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        // An identifier that is a map's value is the tag of an internally tagged enum. RON quotes it, unlike other
        // identifiers.
        if self.is_map_value && ron::is_format_of::<D::Error>() {
            return ron::read_as_buffer(self.state, self.inner, visitor);
        }
        self.state.reveal(self.inner.deserialize_identifier(self.state.visit(visitor, identity)))
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Relay<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<S::Value, D::Error> {
        let Relay { inner, state, is_map_value } = self;
        inner.deserialize(Relay { inner: input, state, is_map_value }).map_err(|cause| state.hide(cause))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Relay<'_, A> {
    type Error = Failure;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Failure> {
        self.state.reveal(self.inner.next_element_seed(self.state.relay(seed)))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Relay<'_, A> {
    type Error = Failure;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Failure> {
        self.state.reveal(self.inner.next_key_seed(self.state.relay(seed)))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Failure> {
        self.state.reveal(self.inner.next_value_seed(Relay { inner: seed, state: self.state, is_map_value: true }))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, 'l, A: EnumAccess<'de>> EnumAccess<'de> for Relay<'l, A> {
    type Error = Failure;
    type Variant = Relay<'l, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), Failure> {
        let (name, variant) = self.state.reveal(self.inner.variant_seed(self.state.relay(seed)))?;
        Ok((name, self.state.relay(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Relay<'_, A> {
    type Error = Failure;

    relay_requests! { tuple_variant(len: usize) struct_variant(fields: &'static [&'static str]) }

    fn unit_variant(self) -> Result<(), Failure> {
        self.state.reveal(self.inner.unit_variant())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Failure> {
        self.state.reveal(self.inner.newtype_variant_seed(self.state.relay(seed)))
    }
}

/// A wrapped visitor. See [`RelayState::visit`].
pub(super) struct Visit<'l, V, F> {
    inner: V,
    state: &'l RelayState,
    finish: F,
}

/// Implements visitor methods that receive a plain value.
macro_rules! relay_values {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        #[inline]
        fn $method<E: de::Error>(self $(, $value: $type)?) -> Result<T, E> {
            self.inner.$method($($value)?).map(self.finish).map_err(|cause| self.state.hide(cause))
        }
    )*};
}

/// Implements visitor methods that receive a deserializer or an accessor, which must be wrapped in turn.
macro_rules! relay_parts {
    ($($method:ident($bound:ident))*) => {$(
        #[inline]
        fn $method<P: $bound<'de>>(self, part: P) -> Result<T, P::Error> {
            self.inner.$method(self.state.relay(part)).map(self.finish).map_err(|cause| self.state.hide(cause))
        }
    )*};
}

impl<'de, V: Visitor<'de>, T, F: FnOnce(V::Value) -> T> Visitor<'de> for Visit<'_, V, F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    relay_values! {
        visit_none() visit_unit() visit_bool(value: bool) visit_char(value: char)
        visit_i8(value: i8) visit_i16(value: i16) visit_i32(value: i32) visit_i64(value: i64) visit_i128(value: i128)
        visit_u8(value: u8) visit_u16(value: u16) visit_u32(value: u32) visit_u64(value: u64) visit_u128(value: u128)
        visit_f32(value: f32) visit_f64(value: f64)
        visit_str(value: &str) visit_borrowed_str(value: &'de str) visit_string(value: String)
        visit_bytes(value: &[u8]) visit_borrowed_bytes(value: &'de [u8]) visit_byte_buf(value: Vec<u8>)
    }

    relay_parts! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}
