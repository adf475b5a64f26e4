//! Heap bytes, with the allocations of the C library counted too.

use super::*;
use crate::heap;
use flecs_ecs::core::ecs_os_api::add_init_hook;
use std::ffi::c_void;

pub fn register(r: &mut Registry) {
    count_allocations();
    fn bytes<T>(t: &mut Timer, build: impl Fn(&World) -> T) -> u64 {
        pos_digest(&t.bytes(|| {
            let w = World::new();
            build(&w);
            w
        }))
    }
    r.add("mem_1m", "default", |t| bytes(t, |w| movers(w, MILLION)));
    r.add("mem_frag_4096x4", "default", |t| bytes(t, tables_4096));
    r.add("mem_hierarchy", "default", |t| bytes(t, relations::Family::linked));
    r.add("mem_empty", "default", |t| bytes(t, |_| ()));
}

/// Routes flecs's OS API allocations past the rig's byte counter; they still go to the C allocator.
fn count_allocations() {
    unsafe extern "C" {
        fn malloc(size: usize) -> *mut c_void;
        fn calloc(count: usize, size: usize) -> *mut c_void;
        fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
        fn free(block: *mut c_void);
    }
    unsafe fn noted(block: *mut c_void, sign: isize) -> *mut c_void {
        // SAFETY: the callers below pass only null or a live block of the C allocator.
        unsafe { heap::note(block, sign) };
        block
    }
    unsafe extern "C-unwind" fn on_malloc(size: i32) -> *mut c_void {
        // SAFETY: the C allocator returns null or a live block.
        unsafe { noted(malloc(size as usize), 1) }
    }
    unsafe extern "C-unwind" fn on_calloc(size: i32) -> *mut c_void {
        // SAFETY: the C allocator returns null or a live block.
        unsafe { noted(calloc(1, size as usize), 1) }
    }
    unsafe extern "C-unwind" fn on_realloc(block: *mut c_void, size: i32) -> *mut c_void {
        // SAFETY: flecs passes only null or a live block that came from these functions.
        unsafe { noted(realloc(noted(block, -1), size as usize), 1) }
    }
    unsafe extern "C-unwind" fn on_free(block: *mut c_void) {
        // SAFETY: flecs passes only null or a live block that came from these functions.
        unsafe { free(noted(block, -1)) }
    }
    add_init_hook(Box::new(|api| {
        api.malloc_ = Some(on_malloc);
        api.calloc_ = Some(on_calloc);
        api.realloc_ = Some(on_realloc);
        api.free_ = Some(on_free);
    }));
}
