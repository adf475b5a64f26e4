//! Says whether a deserializer that claims to be for people may be serde's buffer over a binary format.
//!
//! serde reads a tagged, untagged or flattened type into a buffer first, and the buffer always makes that claim. An
//! `Entity` in it is a pair if the format is binary. In a text format a pair is never an `Entity`, and to take it for
//! one would pick the wrong variant of an untagged enum.
//!
//! The buffer keeps one trace of its format: the type of its errors. In a load that is erased too, so the load says
//! which kind of format it reads.

use super::format::crate_of;
pub(super) use scope::Loading;

/// Whether `E` is the error of a binary format. One that is not known counts as text.
pub(super) fn is_binary<E>() -> bool {
    match crate_of::<E>() {
        "erased_serde" => Loading::is_binary(),
        name => name == "rmp_serde" || name.contains("cbor") || name == "ciborium",
    }
}

#[cfg(feature = "std")]
mod scope {
    use core::cell::Cell;

    std::thread_local! {
        static IS_BINARY: Cell<bool> = const { Cell::new(false) };
    }

    /// Lives while this thread reads a save. A load inside another has its own.
    pub(in super::super) struct Loading {
        outer: bool,
    }

    impl Loading {
        pub(in super::super) fn begin(is_binary: bool) -> Loading {
            Loading { outer: IS_BINARY.replace(is_binary) }
        }

        pub(super) fn is_binary() -> bool {
            IS_BINARY.get()
        }
    }

    impl Drop for Loading {
        fn drop(&mut self) {
            IS_BINARY.set(self.outer);
        }
    }
}

/// Without `std` threads cannot be told apart. While loads of both kinds overlap, all count as text.
#[cfg(not(feature = "std"))]
mod scope {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static TEXT_LOADS: AtomicUsize = AtomicUsize::new(0);
    static BINARY_LOADS: AtomicUsize = AtomicUsize::new(0);

    /// Lives while a save is read.
    pub(in super::super) struct Loading(&'static AtomicUsize);

    impl Loading {
        pub(in super::super) fn begin(is_binary: bool) -> Loading {
            let count = if is_binary { &BINARY_LOADS } else { &TEXT_LOADS };
            count.fetch_add(1, Relaxed);
            Loading(count)
        }

        pub(super) fn is_binary() -> bool {
            BINARY_LOADS.load(Relaxed) > 0 && TEXT_LOADS.load(Relaxed) == 0
        }
    }

    impl Drop for Loading {
        fn drop(&mut self) {
            self.0.fetch_sub(1, Relaxed);
        }
    }
}
