//! Maps a Rust type to an id, in a small table addressed by the `TypeId`'s own bits.
//!
//! A key is at one of two addresses, both constants in the caller's code, so a lookup has no loop and no call, and can be
//! hoisted out of the caller's. The table has a power-of-two length and is at most a quarter full, so most keys are at
//! their first address.

#![allow(unsafe_code)]

use alloc::{boxed::Box, vec};
use core::any::TypeId;
use core::hash::{Hash, Hasher};

enum Vacant {}
const VACANT: TypeId = TypeId::of::<Vacant>();

/// Aligned so that its size is a power of two, and its offset takes one mask.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Entry<V>(TypeId, V);

#[derive(Clone)]
pub(crate) struct TypeMap<V> {
    entries: Box<[Entry<V>]>,
    /// The offset in bytes of the last entry.
    mask: usize,
    len: usize,
}

impl<V: Copy + Default> TypeMap<V> {
    const SIZE: usize = size_of::<Entry<V>>();

    fn with_room(room: usize) -> Self {
        assert!(room.is_power_of_two() && Self::SIZE.is_power_of_two());
        TypeMap { entries: vec![Entry(VACANT, V::default()); room].into(), mask: (room - 1) * Self::SIZE, len: 0 }
    }

    #[inline(always)]
    fn offsets(&self, key: TypeId) -> [usize; 2] {
        [bits(key) as usize & self.mask, (bits(key) >> 32) as usize & self.mask]
    }

    /// The value for `key`, or the default one.
    #[inline(always)]
    pub(crate) fn get(&self, key: TypeId) -> V {
        // SAFETY: an offset is masked, so it is that of an entry.
        let [first, second] = self.offsets(key).map(|offset| unsafe { &*self.entries.as_ptr().byte_add(offset) });
        if first.0 == key {
            return first.1;
        }
        core::hint::cold_path();
        if second.0 == key { second.1 } else { V::default() }
    }

    /// Adds a key that is not there yet. If both its addresses are taken, it sends an entry on to its other one.
    pub(crate) fn insert(&mut self, key: TypeId, value: V) {
        let (mut homeless, mut vacated) = (Entry(key, value), usize::MAX);
        let attempts = if self.len * 4 < self.entries.len() { 32 } else { 0 };
        for _ in 0..attempts {
            let [first, second] = self.offsets(homeless.0).map(|offset| offset / Self::SIZE);
            let is_vacant = |address: usize| self.entries[address].0 == VACANT;
            vacated = if first == vacated || (!is_vacant(first) && is_vacant(second)) { second } else { first };
            homeless = core::mem::replace(&mut self.entries[vacated], homeless);
            if homeless.0 == VACANT {
                self.len += 1;
                return;
            }
        }
        let old = core::mem::replace(self, Self::with_room(self.entries.len() * 2));
        let entries = old.entries.into_iter().chain([homeless]).filter(|entry| entry.0 != VACANT);
        entries.for_each(|Entry(key, value)| self.insert(key, value));
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
    }
}

impl<V: Copy + Default> Default for TypeMap<V> {
    fn default() -> Self {
        Self::with_room(64)
    }
}

/// Some of the bits of `key`, which are a hash already.
#[inline(always)]
pub(crate) fn bits(key: TypeId) -> u64 {
    struct Bits(u64);
    impl Hasher for Bits {
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
        }
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut bits = Bits(0);
    key.hash(&mut bits);
    bits.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    #[test]
    fn every_key_is_found_while_the_table_grows() {
        fn sixteen<T: 'static>() -> [TypeId; 16] {
            macro_rules! arrays {
                ($($n:literal)*) => { [$(TypeId::of::<[T; $n]>()),*] };
            }
            arrays!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
        }
        macro_rules! keys {
            ($($T:ty)*) => { [$(sixteen::<$T>(), sixteen::<($T,)>(), sixteen::<Option<$T>>(), sixteen::<&$T>()),*] };
        }
        let keys: Vec<_> = keys!(u8 u16 u32 u64 i8 i16 i32 i64).concat();
        let mut map = TypeMap::<Option<usize>>::default();
        for (position, &key) in keys.iter().enumerate() {
            assert_eq!(map.get(key), None);
            map.insert(key, Some(position));
            assert_eq!(map.get(keys[position / 2]), Some(position / 2));
        }
        assert!(keys.iter().enumerate().all(|(position, &key)| map.get(key) == Some(position)));
    }
}
