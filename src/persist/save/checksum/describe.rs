//! Formats cells as text, for the message of a `Difference`. Nothing here decides whether two cells differ.

use super::encode::{Encoder, Tag};
use crate::base::handle::Entity;
use crate::persist::save::classify::Column;
use crate::persist::save::codec::{Kind, Value};
use crate::persist::save::format::Name;
use crate::persist::save::plan::Plan;
use crate::store::record::{Role, Side};
use alloc::{format, string::String, string::ToString, vec::Vec};
use serde::Serialize;

/// A long text is cut to `SHOWN` characters, starting `BEFORE` characters before the first one that differs.
const BEFORE: usize = 48;
const SHOWN: usize = 96;

pub(super) fn holder(row: Name<&str>) -> String {
    match row {
        Name::Entity(entity) => format!("entity {entity}"),
        Name::Type(name) => format!("the entity of `{name}`"),
    }
}

/// Formats what an entity has in a column. With `READABLE`, values take the form that they have in a text format.
pub(super) fn cell<const READABLE: bool>(plan: &Plan<'_>, column: &Column<'_>, entity: Entity) -> String {
    let store = plan.store;
    match (column.kind, &store.records()[column.component].role) {
        (Kind::Link { get, .. }, &Role::Links(relation, side)) => {
            let links = store.linked(relation, side, entity).filter_map(|other| {
                let name = plan.name(other)?;
                let value = (side == Side::Out).then(|| value::<READABLE>(get(store, relation, entity, other)));
                Some(value.filter(|value| value != "()").map_or(name.to_string(), |value| format!("{name}: {value}")))
            });
            format!("[{}]", Vec::from_iter(links).join(", "))
        }
        (Kind::Value { get, .. }, _) => {
            get(store, entity, column.component).map(value::<READABLE>).unwrap_or_else(|| "absent".into())
        }
        _ => unreachable!("the plan gives a relation's codec only to a relation's columns"),
    }
}

fn value<const READABLE: bool>(value: Value<'_>) -> String {
    let (mut encoder, mut text) = (Encoder::default(), String::new());
    let encoded = encoder.append::<READABLE, _>(|cursor| value.serialize(cursor));
    let written = encoded.ok().and_then(|()| Decoder(encoder.bytes()).value(&mut text));
    written.map_or_else(|| "?".into(), |()| text)
}

/// Cuts two texts down to the part around the first character in which they differ.
pub(super) fn around_difference(texts: [String; 2]) -> [String; 2] {
    let same = texts[0].chars().zip(texts[1].chars()).take_while(|(ours, theirs)| ours == theirs).count();
    let is_long = texts.iter().any(|text| text.chars().nth(SHOWN).is_some());
    let skipped = if is_long { same.saturating_sub(BEFORE) } else { 0 };
    texts.map(|text| {
        let mut rest = text.chars().skip(skipped);
        let shown = String::from_iter(rest.by_ref().take(SHOWN));
        let dots = |is_cut| if is_cut { "..." } else { "" };
        format!("{}{shown}{}", dots(skipped > 0), dots(rest.next().is_some()))
    })
}

/// Turns an `Encoder`'s bytes back into text. It holds the bytes that are still to be read.
struct Decoder<'b>(&'b [u8]);

impl<'b> Decoder<'b> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn peek(&self) -> Option<Tag> {
        Tag::of(*self.0.first()?)
    }

    /// Reads the text up to the next tag.
    fn text(&mut self) -> Option<&'b str> {
        let mut len = 0;
        while Tag::of(*self.0.get(len)?).is_none() {
            len += self.0[len].leading_ones().max(1) as usize;
        }
        str::from_utf8(self.0.split_off(..len)?).ok()
    }

    /// Reads the next value, and appends it to `out` much as `Debug` would print it.
    fn value(&mut self, out: &mut String) -> Option<()> {
        macro_rules! number {
            ($type:ident) => {
                $type::from_le_bytes(self.take()?).to_string()
            };
            (float $type:ident) => {
                match $type::from_le_bytes(self.take()?) {
                    float if float.is_nan() => format!("NaN({:#x})", float.to_bits()),
                    float => format!("{float:?}"),
                }
            };
        }
        let text = match Tag::of(self.take::<1>()?[0])? {
            Tag::End | Tag::Entity => return None,
            Tag::Unit => "()".into(),
            Tag::None => "None".into(),
            Tag::Some => return self.wrapped("Some", out),
            Tag::Bool => (self.take()? == [1]).to_string(),
            Tag::Char => format!("{:?}", char::from_u32(u32::from_le_bytes(self.take()?))?),
            Tag::Text => format!("{:?}", (self.text()?, self.take::<1>()?).0),
            Tag::Bytes => {
                let len = u64::from_le_bytes(self.take()?) as usize;
                format!("{:?}", self.0.split_off(..len)?)
            }
            tag @ (Tag::List | Tag::Tuple | Tag::Map | Tag::Struct) => return self.parts(tag, out),
            Tag::Variant => return self.variant(out),
            Tag::U8 => number!(u8),
            Tag::U16 => number!(u16),
            Tag::U32 => number!(u32),
            Tag::U64 => number!(u64),
            Tag::U128 => number!(u128),
            Tag::I8 => number!(i8),
            Tag::I16 => number!(i16),
            Tag::I32 => number!(i32),
            Tag::I64 => number!(i64),
            Tag::I128 => number!(i128),
            Tag::F32 => number!(float f32),
            Tag::F64 => number!(float f64),
        };
        out.push_str(&text);
        Some(())
    }

    fn wrapped(&mut self, name: &str, out: &mut String) -> Option<()> {
        out.extend([name, "("]);
        self.value(out)?;
        out.push(')');
        Some(())
    }

    fn variant(&mut self, out: &mut String) -> Option<()> {
        let (_index, name) = (self.take::<4>()?, self.text()?);
        match self.peek()? {
            Tag::Unit => self.take::<1>().map(|_| out.push_str(name)),
            Tag::Tuple | Tag::Struct => {
                out.push_str(name);
                self.value(out)
            }
            _ => self.wrapped(name, out),
        }
    }

    fn parts(&mut self, of: Tag, out: &mut String) -> Option<()> {
        let [open, close] = match of {
            Tag::List => ['[', ']'],
            Tag::Tuple => ['(', ')'],
            _ => ['{', '}'],
        };
        out.push(open);
        let mut separator = "";
        while self.peek() != Some(Tag::End) {
            out.push_str(core::mem::replace(&mut separator, ", "));
            match of {
                Tag::Struct => out.extend([self.text()?, ": "]),
                Tag::Map => self.value(out).map(|()| out.push_str(": "))?,
                _ => {}
            }
            self.value(out)?;
        }
        self.take::<1>().map(|_| out.push(close))
    }
}
