//! Saves in JSON, postcard, bincode, MessagePack, CBOR and RON.

#[allow(dead_code)]
#[path = "../common/allocator.rs"]
mod allocator;

mod entities;
mod errors;
mod format;
mod values;
