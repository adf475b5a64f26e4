//! The world's methods for values that are not `Send`. `NonSendValues` checks the thread on every access.

use super::World;
use crate::base::error::Result;

/// # Values that are not `Send`
impl World {
    /// Stores a value that need not be `Send` or `Sync`, such as a window. It replaces any other value of its type.
    ///
    /// Only the calling thread can access it, directly or through [`NonSend`](crate::NonSend) and
    /// [`NonSendMut`](crate::NonSendMut). The world can still move to another thread, but a value that is replaced or
    /// dropped there is leaked. The value is not a resource: it has no entity and no hooks, and snapshots and saves
    /// leave it alone.
    ///
    /// ```
    /// # use transecs::{ErrorKind, prelude::*};
    /// # use std::{rc::Rc, thread};
    /// let mut world = World::new();
    /// world.insert_non_send(Rc::new(7));
    /// assert_eq!(**world.non_send::<Rc<i32>>()?, 7);
    ///
    /// thread::scope(|scope| {
    ///     scope.spawn(|| assert_eq!(world.non_send::<Rc<i32>>().unwrap_err().kind(), ErrorKind::WrongThread));
    /// });
    /// assert_eq!(*world.take_non_send::<Rc<i32>>()?, 7);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn insert_non_send<T: 'static>(&mut self, value: T) {
        self.non_send.insert(value);
    }

    /// Borrows the value that [`insert_non_send`](World::insert_non_send) stored.
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) if there is none, and
    /// [`WrongThread`](crate::ErrorKind::WrongThread) if another thread inserted it.
    pub fn non_send<T: 'static>(&self) -> Result<&T> {
        self.non_send.get()
    }

    /// Like [`non_send`](World::non_send), for writing.
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) or [`WrongThread`](crate::ErrorKind::WrongThread), as for
    /// `non_send`.
    pub fn non_send_mut<T: 'static>(&mut self) -> Result<&mut T> {
        self.non_send.get_mut()
    }

    /// Removes the value that [`insert_non_send`](World::insert_non_send) stored, and returns it.
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) or [`WrongThread`](crate::ErrorKind::WrongThread), as for
    /// [`non_send`](World::non_send). A value of another thread stays in the world.
    pub fn take_non_send<T: 'static>(&mut self) -> Result<T> {
        self.non_send.take()
    }
}
