//! Keeps values that are not `Send` in a world that is.
//!
//! Each value records the thread that inserted it. No other thread can borrow, move or drop it, so only the pointer to
//! it ever crosses threads. If the world is dropped on another thread, the value is leaked.

#![allow(unsafe_code)]

use super::error::{Result, error};
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId, type_name};
use core::{cell::UnsafeCell, mem::ManuallyDrop};
use std::thread::{self, ThreadId};

struct Entry {
    type_id: TypeId,
    owner: ThreadId,
    /// Its type is `type_id`. It is `None` only while the entry is being taken apart.
    value: ManuallyDrop<Option<Box<UnsafeCell<dyn Any>>>>,
}

// SAFETY: `NonSendValues::find` and `drop` reach `value` only on the owner's thread, and std never reuses a `ThreadId`.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    fn is_on_this_thread(&self) -> bool {
        self.owner == thread::current().id()
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.is_on_this_thread() {
            *self.value = None;
        }
    }
}

/// At most one value of each type. A program has few, so a lookup is a linear search.
#[derive(Default)]
pub(crate) struct NonSendValues(Vec<Entry>);

impl NonSendValues {
    #[cfg(feature = "parallel")]
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert<T: 'static>(&mut self, value: T) {
        let replaced = self.position::<T>().map(|position| self.0.remove(position));
        let value = ManuallyDrop::new(Some(Box::new(UnsafeCell::new(value)) as _));
        self.0.push(Entry { type_id: TypeId::of::<T>(), owner: thread::current().id(), value });
        drop(replaced);
    }

    fn position<T: 'static>(&self) -> Option<usize> {
        self.0.iter().position(|entry| entry.type_id == TypeId::of::<T>())
    }

    pub(crate) fn contains<T: 'static>(&self) -> bool {
        self.position::<T>().is_some()
    }

    /// The position of the `T`, or an error if there is none or it belongs to another thread.
    fn find<T: 'static>(&self) -> Result<usize> {
        let name = type_name::<T>();
        match self.position::<T>() {
            None => Err(error!(MissingResource, "the world has no non-`Send` `{name}`; add it with `insert_non_send`")),
            Some(position) if self.0[position].is_on_this_thread() => Ok(position),
            Some(_) => Err(error!(WrongThread, "`{name}` can be used only on the thread that inserted it")),
        }
    }

    /// The cell that holds the `T`. This does not access the value, so it is allowed while the value is borrowed.
    pub(crate) fn cell<T: 'static>(&self) -> Result<&UnsafeCell<T>> {
        let cell: &UnsafeCell<dyn Any> = self.0[self.find::<T>()?].value.as_ref().expect("a listed entry has a value");
        // SAFETY: `find` matched the entry's `type_id`, which `insert` took from the value.
        Ok(unsafe { &*core::ptr::from_ref(cell).cast() })
    }

    pub(crate) fn get<T: 'static>(&self) -> Result<&T> {
        // SAFETY: only a `NonSendMut` writes through `&self`, and the access check of whoever makes one rules out this
        // call while it lives.
        self.cell().map(|cell| unsafe { &*cell.get() })
    }

    pub(crate) fn get_mut<T: 'static>(&mut self) -> Result<&mut T> {
        // SAFETY: `&mut self` excludes every other borrow of the value.
        self.cell().map(|cell| unsafe { &mut *cell.get() })
    }

    pub(crate) fn take<T: 'static>(&mut self) -> Result<T> {
        let boxed = self.0.remove(self.find::<T>()?).value.take().expect("a listed entry has a value");
        // SAFETY: `find` matched the entry's `type_id`, so `insert` made the box for a `T`.
        Ok(unsafe { Box::from_raw(Box::into_raw(boxed).cast::<UnsafeCell<T>>()) }.into_inner())
    }
}
