//! Calls that LLVM inlines late, which is what makes two kinds of user loop fast.
//!
//! `late!` calls a function through a pointer that only GVN sees through: that pass alone forwards a copy of a constant
//! array into a local that escapes. By then the callee has been optimised by itself, and the caller's loops rotated.
//!
//! This rests on LLVM's order of passes, so the `assembly` step of `.ci/deep` checks both gains. If that order changes,
//! speed is lost and nothing else. A build with debug assertions is not optimised that far, so it calls directly.

/// Calls `$function`, which is `#[inline(always)]`. Its last parameter is an extra `Escape`, which it ignores.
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

pub(super) type Escape = *mut ();

/// Calls `each` from a place of its own, so that it is inlined into a loop however large it is.
///
/// A fold has several copies of its loop, and LLVM inlines a large closure only where that has one caller. This is
/// the one caller until the closure is in it, and is then inlined into every copy.
#[inline(always)]
pub(super) fn call_inlined<B, T, G: FnMut(B, T) -> B>(each: &mut G, value: B, item: T) -> B {
    #[inline(always)]
    fn call<B, T, G: FnMut(B, T) -> B>(each: &mut G, value: B, item: T, _: Escape) -> B {
        each(value, item)
    }
    late!(call::<B, T, G> as fn(&mut G, B, T, Escape) -> B, each, value, item)
}
