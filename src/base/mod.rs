//! Small things that every other folder uses: ids, errors, ticks, versions and two lookup tables.

pub(crate) mod commit;
pub(crate) mod error;
pub(crate) mod handle;
pub(crate) mod hash;
pub(crate) mod history;
pub(crate) mod ids;
#[cfg(feature = "std")]
pub(crate) mod non_send;
pub(crate) mod reader;
pub(crate) mod refusal;
pub(crate) mod sync;
pub(crate) mod table_index;
pub(crate) mod tick;
pub(crate) mod type_map;
pub(crate) mod version;
pub(crate) mod word;

use alloc::{string::String, vec::Vec};
use bitvec::vec::BitVec;

/// A Rust type's name without its paths: `Timer<Fuse>` for `game::Timer<game::bombs::Fuse>`.
pub(crate) fn without_paths(name: &str) -> String {
    let paths = name.split_inclusive(|c: char| !c.is_alphanumeric() && !"_:{}".contains(c));
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}

/// The bytes that a vector has allocated, used or not.
pub(crate) fn vec_bytes<T>(vec: &Vec<T>) -> usize {
    vec.capacity() * size_of::<T>()
}

/// Overwrites `to` with a copy of `from`, reusing its allocation.
pub(crate) fn copy_into<T: Copy>(to: &mut Vec<T>, from: &[T]) {
    to.clear();
    to.extend_from_slice(from);
}

/// `copy_into`, for bits.
pub(crate) fn copy_bits(to: &mut BitVec, from: &BitVec) {
    to.resize(from.len(), false);
    to.as_raw_mut_slice().copy_from_slice(from.as_raw_slice());
}

/// Sorts `keys`, which must be distinct. Each swap is reported to `swap`, so that parallel arrays can follow.
pub(crate) fn sort_along<K: Ord + Copy>(keys: &mut [K], mut swap: impl FnMut(usize, usize)) {
    if keys.is_sorted() {
        return;
    }
    let mut sorted = keys.to_vec();
    sorted.sort_unstable();
    for position in 0..keys.len() {
        while let Ok(home) = sorted.binary_search(&keys[position])
            && home != position
        {
            keys.swap(position, home);
            swap(position, home);
        }
    }
}

/// Calls `$each!` with the contents of the first group, then with those of the first two, and so on.
macro_rules! for_prefixes {
    (@ $each:ident [$($done:tt)*]) => {};
    (@ $each:ident [$($done:tt)*] ($($next:tt)*) $($rest:tt)*) => {
        $each!($($done)* $($next)*);
        $crate::base::for_prefixes!(@ $each [$($done)* $($next)*] $($rest)*);
    };
    ($each:ident $($groups:tt)*) => {
        $crate::base::for_prefixes!(@ $each [] $($groups)*);
    };
}
pub(crate) use for_prefixes;

/// Calls `$each!` with the type names and field numbers of every tuple of 0 to 16 elements.
macro_rules! for_tuples {
    ($each:ident) => {
        $crate::base::for_prefixes!($each ()
            (T0 0) (T1 1) (T2 2) (T3 3) (T4 4) (T5 5) (T6 6) (T7 7)
            (T8 8) (T9 9) (T10 10) (T11 11) (T12 12) (T13 13) (T14 14) (T15 15));
    };
}
pub(crate) use for_tuples;

/// Implements `Debug` as the type's name alone, so that a struct which holds one can derive it.
macro_rules! opaque_debug {
    ([$($generics:tt)*] $name:ident $($arguments:tt)*) => {
        impl<$($generics)*> core::fmt::Debug for $name $($arguments)* {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use opaque_debug;
