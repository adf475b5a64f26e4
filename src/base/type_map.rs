//! Maps a Rust type to an id, in a small cuckoo hash table that uses the `TypeId`'s own bits as the hash.
//!
//! A type is in one of two entries, whose hashes are constants in the caller's code. So a lookup has no loop and no
//! call, and the compiler can hoist it out of the caller's loop. The table's length is a power of two, and it is at
//! most a quarter full, so most types are in their first entry.

#![allow(unsafe_code)]

use alloc::{boxed::Box, vec};
use core::any::TypeId;
use core::hash::{Hash, Hasher};

enum Vacant {}
const VACANT: TypeId = TypeId::of::<Vacant>();

/// Aligned so that its size is a power of two, which lets one mask turn a hash into a byte offset.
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

    fn with_capacity(capacity: usize) -> Self {
        assert!(capacity.is_power_of_two() && Self::SIZE.is_power_of_two());
        TypeMap {
            entries: vec![Entry(VACANT, V::default()); capacity].into(),
            mask: (capacity - 1) * Self::SIZE,
            len: 0,
        }
    }

    #[inline(always)]
    fn offsets(&self, type_id: TypeId) -> [usize; 2] {
        [bits(type_id) as usize & self.mask, (bits(type_id) >> 32) as usize & self.mask]
    }

    /// The value for `type_id`, or `V::default()` if there is none.
    #[inline(always)]
    pub(crate) fn get(&self, type_id: TypeId) -> V {
        // SAFETY: `offsets` applies `mask`, which `with_capacity` chose so that every result is the offset of an entry.
        let [first, second] = self.offsets(type_id).map(|offset| unsafe { &*self.entries.as_ptr().byte_add(offset) });
        if first.0 == type_id {
            return first.1;
        }
        core::hint::cold_path();
        if second.0 == type_id { second.1 } else { V::default() }
    }

    /// Adds a type, which must not be in the map yet. If both of its entries are taken, it displaces an occupant to
    /// that occupant's other entry, and so on. The table doubles if that takes too many steps.
    pub(crate) fn insert(&mut self, type_id: TypeId, value: V) {
        let (mut displaced, mut vacated) = (Entry(type_id, value), usize::MAX);
        let attempts = if self.len * 4 < self.entries.len() { 32 } else { 0 };
        for _ in 0..attempts {
            let [first, second] = self.offsets(displaced.0).map(|offset| offset / Self::SIZE);
            let is_vacant = |address: usize| self.entries[address].0 == VACANT;
            vacated = if first == vacated || (!is_vacant(first) && is_vacant(second)) { second } else { first };
            displaced = core::mem::replace(&mut self.entries[vacated], displaced);
            if displaced.0 == VACANT {
                self.len += 1;
                return;
            }
        }
        let old = core::mem::replace(self, Self::with_capacity(self.entries.len() * 2));
        let entries = old.entries.into_iter().chain([displaced]).filter(|entry| entry.0 != VACANT);
        entries.for_each(|Entry(type_id, value)| self.insert(type_id, value));
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
    }
}

impl<V: Copy + Default> Default for TypeMap<V> {
    fn default() -> Self {
        Self::with_capacity(64)
    }
}

/// 64 bits of a `TypeId`, which is already a hash.
#[inline(always)]
pub(crate) fn bits(type_id: TypeId) -> u64 {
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
    type_id.hash(&mut bits);
    bits.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    #[test]
    fn every_type_is_found_while_the_table_grows() {
        fn sixteen<T: 'static>() -> [TypeId; 16] {
            macro_rules! arrays {
                ($($n:literal)*) => { [$(TypeId::of::<[T; $n]>()),*] };
            }
            arrays!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
        }
        macro_rules! type_ids {
            ($($T:ty)*) => { [$(sixteen::<$T>(), sixteen::<($T,)>(), sixteen::<Option<$T>>(), sixteen::<&$T>()),*] };
        }
        let type_ids: Vec<_> = type_ids!(u8 u16 u32 u64 i8 i16 i32 i64).concat();
        let mut map = TypeMap::<Option<usize>>::default();
        for (position, &type_id) in type_ids.iter().enumerate() {
            assert_eq!(map.get(type_id), None);
            map.insert(type_id, Some(position));
            assert_eq!(map.get(type_ids[position / 2]), Some(position / 2));
        }
        assert!(type_ids.iter().enumerate().all(|(position, &type_id)| map.get(type_id) == Some(position)));
    }
}
