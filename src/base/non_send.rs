//! Values that may not leave the thread that made them, kept in a world that may.
//!
//! Each is tagged with its thread. On any other it is never lent, moved out or dropped, so only the pointer to it travels.

#![allow(unsafe_code)]

use super::error::{Result, error};
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId, type_name};
use core::{cell::UnsafeCell, mem::ManuallyDrop};
use std::thread::{self, ThreadId};

struct Slot {
    key: TypeId,
    owner: ThreadId,
    /// Of the type `key`. `None` only while the slot is being taken apart.
    value: ManuallyDrop<Option<Box<UnsafeCell<dyn Any>>>>,
}

// SAFETY: every use of `value` first checks that it is on the owner's thread, and a `ThreadId` is never issued again.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

impl Slot {
    fn is_here(&self) -> bool {
        self.owner == thread::current().id()
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if self.is_here() {
            *self.value = None;
        }
    }
}

/// At most one value of each type. A program has few, so they are searched one by one.
#[derive(Default)]
pub(crate) struct NonSendValues(Vec<Slot>);

impl NonSendValues {
    #[cfg(feature = "parallel")]
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert<T: 'static>(&mut self, value: T) {
        let replaced = self.position::<T>().map(|position| self.0.remove(position));
        let value = ManuallyDrop::new(Some(Box::new(UnsafeCell::new(value)) as _));
        self.0.push(Slot { key: TypeId::of::<T>(), owner: thread::current().id(), value });
        drop(replaced);
    }

    fn position<T: 'static>(&self) -> Option<usize> {
        self.0.iter().position(|slot| slot.key == TypeId::of::<T>())
    }

    pub(crate) fn contains<T: 'static>(&self) -> bool {
        self.position::<T>().is_some()
    }

    /// The position of a value that this thread may use.
    fn find<T: 'static>(&self) -> Result<usize> {
        let name = type_name::<T>();
        match self.position::<T>() {
            None => Err(error!(MissingResource, "the world has no non-`Send` `{name}`; add it with `insert_non_send`")),
            Some(position) if self.0[position].is_here() => Ok(position),
            Some(_) => Err(error!(WrongThread, "`{name}` can be used only on the thread that inserted it")),
        }
    }

    /// The value, without a look at it.
    pub(crate) fn cell<T: 'static>(&self) -> Result<&UnsafeCell<T>> {
        let cell: &UnsafeCell<dyn Any> = self.0[self.find::<T>()?].value.as_ref().expect("a listed slot has a value");
        // SAFETY: the slot's key says that the value is a `T`.
        Ok(unsafe { &*core::ptr::from_ref(cell).cast() })
    }

    pub(crate) fn get<T: 'static>(&self) -> Result<&T> {
        // SAFETY: only a `NonSendMut` writes through `&self`, and whoever makes one keeps this call away meanwhile.
        self.cell().map(|cell| unsafe { &*cell.get() })
    }

    pub(crate) fn get_mut<T: 'static>(&mut self) -> Result<&mut T> {
        // SAFETY: all the values are borrowed mutably.
        self.cell().map(|cell| unsafe { &mut *cell.get() })
    }

    pub(crate) fn take<T: 'static>(&mut self) -> Result<T> {
        let boxed = self.0.remove(self.find::<T>()?).value.take().expect("a listed slot has a value");
        // SAFETY: the slot's key says that the box was made for a `T`.
        Ok(unsafe { Box::from_raw(Box::into_raw(boxed).cast::<UnsafeCell<T>>()) }.into_inner())
    }
}
