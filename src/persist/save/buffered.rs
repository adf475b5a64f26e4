//! Detects when a deserializer that claims to be human-readable is really serde's buffer over a binary format.
//!
//! serde reads a tagged, untagged or flattened type into a buffer first, and that buffer always claims to be
//! human-readable. If the format is binary, an `Entity` in the buffer is a pair of numbers. If it is text, a pair is
//! never an `Entity`, and accepting it as one would pick the wrong variant of an untagged enum.
//!
//! The only sign of the real format is the buffer's error type. During a load, erased-serde hides that too, so each
//! load records the kind of its format in a `LoadScope`.

use super::format::crate_of;
pub(super) use scope::LoadScope;

/// Whether `E` is the error type of a binary format. An unknown format counts as text.
pub(super) fn is_binary<E>() -> bool {
    match crate_of::<E>() {
        "erased_serde" => LoadScope::is_binary(),
        name => name == "rmp_serde" || name.contains("cbor") || name == "ciborium",
    }
}

#[cfg(feature = "std")]
mod scope {
    use core::cell::Cell;

    std::thread_local! {
        static IS_BINARY: Cell<bool> = const { Cell::new(false) };
    }

    /// Records, until it is dropped, whether the load on this thread is binary. Scopes can nest.
    pub(in super::super) struct LoadScope {
        outer: bool,
    }

    impl LoadScope {
        pub(in super::super) fn begin(is_binary: bool) -> LoadScope {
            LoadScope { outer: IS_BINARY.replace(is_binary) }
        }

        pub(super) fn is_binary() -> bool {
            IS_BINARY.get()
        }
    }

    impl Drop for LoadScope {
        fn drop(&mut self) {
            IS_BINARY.set(self.outer);
        }
    }
}

/// Without `std` there are no thread-locals, so this counts the loads on all threads. While a text load and a binary
/// load overlap, both count as text.
#[cfg(not(feature = "std"))]
mod scope {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static TEXT_LOADS: AtomicUsize = AtomicUsize::new(0);
    static BINARY_LOADS: AtomicUsize = AtomicUsize::new(0);

    /// Counts as a load in progress until it is dropped.
    pub(in super::super) struct LoadScope(&'static AtomicUsize);

    impl LoadScope {
        pub(in super::super) fn begin(is_binary: bool) -> LoadScope {
            let count = if is_binary { &BINARY_LOADS } else { &TEXT_LOADS };
            count.fetch_add(1, Relaxed);
            LoadScope(count)
        }

        pub(super) fn is_binary() -> bool {
            BINARY_LOADS.load(Relaxed) > 0 && TEXT_LOADS.load(Relaxed) == 0
        }
    }

    impl Drop for LoadScope {
        fn drop(&mut self) {
            self.0.fetch_sub(1, Relaxed);
        }
    }
}
