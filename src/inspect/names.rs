//! Formats names and numbers for display.
//!
//! The name of a key can contain any character, so every name goes through `printable` before it is shown.

use crate::component::traits::Disabled;
use crate::store::record::{Record, Role, Side};
use alloc::{format, string::String, string::ToString};

/// Escapes backslashes and unprintable characters as Rust does. The result has no line break, no terminal control code,
/// and no character that XML forbids.
pub(super) fn printable(name: &str) -> String {
    name.escape_debug().to_string().replace("\\\"", "\"").replace("\\'", "'")
}

/// The remark that is shown after a component's name, such as `maybe`. It is empty for a plain type or a tag.
pub(super) fn note(record: &Record) -> &'static str {
    match (&record.role, record.descriptor.storage.maybe, record.descriptor.storage.tracked) {
        (Role::Links(_, Side::Out), ..) => "links out",
        (Role::Links(_, Side::In), ..) => "links in",
        (Role::Key { .. }, ..) => "key",
        // `Disabled` has ticks for internal use, but is not `tracked`.
        _ if record.descriptor.stores::<Disabled>() => "",
        (_, true, true) => "maybe, tracked",
        (_, true, false) => "maybe",
        (_, false, true) => "tracked",
        (_, false, false) => "",
    }
}

/// A printable name, with its note in brackets.
pub(super) fn with_note(name: &str, note: &str) -> String {
    if note.is_empty() { printable(name) } else { format!("{} ({note})", printable(name)) }
}

/// A number and its noun: `1 table`, `2 tables`.
pub(super) fn with_noun(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// A number of bytes with its unit, rounded down to at most four digits.
pub(super) fn size(bytes: usize) -> String {
    match bytes {
        0..10_000 => format!("{bytes} B"),
        10_000..10_000_000 => format!("{} kB", bytes / 1_000),
        _ if bytes / 1_000_000 < 10_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{} GB", bytes / 1_000_000_000),
    }
}
