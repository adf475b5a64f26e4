//! The world's methods for values that are not `Send`.

use super::World;
use crate::base::error::Result;

impl World {
    /// Keeps a value that need not be `Send` or `Sync`, such as a window, in place of any other of its type.
    ///
    /// Only this thread can have it back, directly or through [`NonSend`](crate::NonSend) and
    /// [`NonSendMut`](crate::NonSendMut). The world can still go to another thread, but a value that is replaced or
    /// dropped there is leaked. It is no resource: it has no entity or hooks, and snapshots and saves leave it alone.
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

    /// The value that [`insert_non_send`](World::insert_non_send) was given.
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) if there is none, and
    /// [`WrongThread`](crate::ErrorKind::WrongThread) if another thread inserted it.
    pub fn non_send<T: 'static>(&self) -> Result<&T> {
        self.non_send.get()
    }

    /// [`non_send`](World::non_send), to write.
    ///
    /// # Errors
    /// As for `non_send`.
    pub fn non_send_mut<T: 'static>(&mut self) -> Result<&mut T> {
        self.non_send.get_mut()
    }

    /// Removes the value that [`insert_non_send`](World::insert_non_send) was given, and returns it.
    ///
    /// # Errors
    /// As for [`non_send`](World::non_send). The value then stays where it is.
    pub fn take_non_send<T: 'static>(&mut self) -> Result<T> {
        self.non_send.take()
    }
}
