//! The marked handle that a value's number holds. Being part of the number, it is compared wherever that is.
//!
//! The low 16 bits count, the next 10 are an index, and the top 6 a generation. With generation 0 there is no handle.

use transecs::Entity;

/// Stands for any handle that is never alive.
pub const NEVER_ALIVE: Entity = Entity::from_bits(u64::MAX).unwrap();

/// The number with another handle. One that does not fit, such as any that is never alive, leaves only a mark.
pub fn with_handle(number: u32, handle: Entity) -> u32 {
    let (index, generation) = (handle.index(), (handle.to_bits() >> 32) as u32);
    let code = if index < 1 << 10 && generation < 1 << 6 { generation << 10 | index } else { 1 };
    code << 16 | number & 0xffff
}

/// The number with what `map` gives for its handle.
pub fn remap(number: u32, map: impl FnOnce(Entity) -> Entity) -> u32 {
    let handle = Entity::from_bits(u64::from(number >> 26) << 32 | u64::from(number >> 16 & 0x3ff));
    handle.map_or(number, |handle| with_handle(number, map(handle)))
}
