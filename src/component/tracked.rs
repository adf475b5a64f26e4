//! References to tracked values, which know the ticks of their row.

use crate::base::history::History;
use crate::base::tick::{Run, Summary, Tick};
use core::ops::{Deref, DerefMut};
use core::{fmt, marker::PhantomData};

/// What a write must mark. The summaries of the column and the component were raised when this was made.
pub struct Stamp<'w> {
    pub(crate) added: &'w Tick,
    pub(crate) changed: &'w mut Tick,
    /// `None` if that is raised already too.
    pub(crate) block: Option<&'w Summary>,
    /// The column's, and the value's row there.
    pub(crate) history: Option<&'w History>,
    pub(crate) row: usize,
    pub(crate) run: Run,
}

impl Stamp<'_> {
    #[inline(always)]
    fn is_new(&self, tick: Tick) -> bool {
        self.run.seen.is_new(tick) | History::is_news(self.history, self.row, self.run.seen)
    }
}

/// Mutable access to a tracked value. Writing through it marks the value as changed; reading does not.
pub struct Mut<'w, T> {
    value: &'w mut T,
    stamp: Stamp<'w>,
}

impl<'w, T> Mut<'w, T> {
    #[inline(always)]
    pub(crate) fn new(value: &'w mut T, stamp: Stamp<'w>) -> Self {
        Mut { value, stamp }
    }

    /// Whether the value was added since the query's previous run. Outside a query, always.
    #[inline]
    pub fn is_added(&self) -> bool {
        self.stamp.is_new(*self.stamp.added)
    }

    /// Whether the value was added or written since the query's previous run. Outside a query, always.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.stamp.is_new(*self.stamp.changed)
    }

    /// Marks the value as changed.
    #[inline(always)]
    pub fn set_changed(&mut self) {
        *self.stamp.changed = self.stamp.run.now;
        if let Some(block) = self.stamp.block {
            block.raise(self.stamp.run.now);
        }
    }

    /// Writes `value` unless it equals the current one, and says whether it did.
    #[inline]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = *self.value != value;
        if differs {
            **self = value;
        }
        differs
    }

    /// The value, to write without marking it. The next [checkpoint](crate::Checkpoint) copies its whole column.
    #[inline]
    pub fn bypass(&mut self) -> &mut T {
        self.stamp.history.inspect(|history| history.note_bypass());
        self.value
    }

    /// Marks the value as changed, and gives the plain reference.
    #[inline]
    pub fn into_inner(mut self) -> &'w mut T {
        self.set_changed();
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.set_changed();
        self.value
    }
}

/// A query term, and its item: reads a tracked value, and tells whether it is new.
pub struct Ref<'w, T> {
    value: &'w T,
    added: bool,
    changed: bool,
    invariant: PhantomData<fn(T) -> T>,
}

impl<'w, T> Ref<'w, T> {
    #[inline(always)]
    pub(crate) fn new(value: &'w T, added: bool, changed: bool) -> Self {
        Ref { value, added, changed, invariant: PhantomData }
    }

    /// Whether the value was added since the query's previous run.
    #[inline]
    pub fn is_added(&self) -> bool {
        self.added
    }

    /// Whether the value was added or written since the query's previous run.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.changed
    }

    /// The plain reference.
    #[inline]
    pub fn into_inner(self) -> &'w T {
        self.value
    }
}

impl<T> Clone for Ref<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<'_, T> {}

macro_rules! read_through {
    ($($name:ident)*) => {$(
        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.value
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.value.fmt(f)
            }
        }
    )*};
}
read_through!(Mut Ref);
