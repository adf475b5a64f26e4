//! Calls that LLVM inlines late in its pipeline. They let it vectorise a plain `for` loop over a query, and inline a
//! large closure into `for_each`. See `design/loops.md`.
//!
//! `late!` calls a function through a pointer, which it reads from a local copy of a constant array. The local's
//! address escapes, so only the GVN pass can forward the constant and make the call direct. By then the callee has been
//! optimised on its own, and the caller's loops have been rotated.
//!
//! This depends on LLVM's order of passes, so the `assembly` step of `.ci/deep` checks both effects. If the order
//! changes, only speed is lost. A build with debug assertions is not optimised that far, so it makes a direct call.

/// Calls `$function`, which must be `#[inline(always)]`, and must take an extra last parameter of type `Escape` and
/// ignore it.
macro_rules! late {
    ($function:path as $pointer:ty, $($argument:expr),*) => {
        if cfg!(debug_assertions) {
            $function($($argument,)* core::ptr::null_mut())
        } else {
            let mut pointers = const { [$function as $pointer; 3] };
            pointers[1]($($argument,)* (&raw mut pointers).cast())
        }
    };
}
pub(super) use late;

/// The argument through which `late!` lets the address of its local escape.
pub(super) type Escape = *mut ();

/// Calls `each` so that it is inlined into the caller's loop, however large it is.
///
/// A fold has several copies of its loop, but LLVM inlines a large closure only if it has a single call site. `call` is
/// that single site. Once the closure has been inlined into it, `call` is inlined into every copy of the loop.
#[inline(always)]
pub(super) fn call_inlined<B, T, G: FnMut(B, T) -> B>(each: &mut G, value: B, item: T) -> B {
    #[inline(always)]
    fn call<B, T, G: FnMut(B, T) -> B>(each: &mut G, value: B, item: T, _: Escape) -> B {
        each(value, item)
    }
    late!(call::<B, T, G> as fn(&mut G, B, T, Escape) -> B, each, value, item)
}
