//! Names and numbers as people read them.
//!
//! The name of a key can hold any characters, so every name is made `printable` before it is shown.

use crate::component::traits::Disabled;
use crate::store::record::{Record, Role, Side};
use alloc::{format, string::String, string::ToString};

/// The name with backslashes and unprintable characters escaped as in Rust, so that it stays on its line, moves no
/// cursor, and holds nothing that XML forbids.
pub(super) fn printable(name: &str) -> String {
    name.escape_debug().to_string().replace("\\\"", "\"").replace("\\'", "'")
}

/// What sort of component a record is, beyond its name. Empty for a plain type or a tag.
pub(super) fn note(record: &Record) -> &'static str {
    match (&record.role, record.descriptor.storage.maybe, record.descriptor.storage.tracked) {
        (Role::Links(_, Side::Out), ..) => "links out",
        (Role::Links(_, Side::In), ..) => "links in",
        (Role::Key { .. }, ..) => "key",
        // Its ticks are not for users.
        _ if record.descriptor.stores::<Disabled>() => "",
        (_, true, true) => "maybe, tracked",
        (_, true, false) => "maybe",
        (_, false, true) => "tracked",
        (_, false, false) => "",
    }
}

/// A printable name, with its note in brackets.
pub(super) fn noted(name: &str, note: &str) -> String {
    if note.is_empty() { printable(name) } else { format!("{} ({note})", printable(name)) }
}

/// A number and its noun: `1 table`, `2 tables`.
pub(super) fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// A size, rounded down to at most four digits.
pub(super) fn size(bytes: usize) -> String {
    match bytes {
        0..10_000 => format!("{bytes} B"),
        10_000..10_000_000 => format!("{} kB", bytes / 1_000),
        _ if bytes / 1_000_000 < 10_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{} GB", bytes / 1_000_000_000),
    }
}
