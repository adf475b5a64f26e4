//! `Mut` and `Ref`: references to tracked values, which also know whether the value has changed.
//!
//! Every write through a `Mut`, except by `bypass`, sets the row's changed tick and leaves no summary older than that
//! tick.

use crate::base::history::History;
use crate::base::tick::{Run, Summary, Tick};
use core::ops::{Deref, DerefMut};
use core::{fmt, marker::PhantomData};

/// The ticks of one value, through which a `Mut` records a write. `Stamp::new`, in `store/cells.rs`, makes it.
///
/// Whoever makes one must already have raised the summaries of the column and of the component to `run.now`.
pub struct Stamp<'w> {
    pub(crate) added: &'w Tick,
    pub(crate) changed: &'w mut Tick,
    /// The summary of the row's block, or `None` if that has been raised already too.
    pub(crate) block: Option<&'w Summary>,
    /// The column's rewind history, if it has one, and the value's row in it.
    pub(crate) history: Option<&'w History>,
    pub(crate) row: usize,
    pub(crate) run: Run,
}

impl Stamp<'_> {
    #[inline(always)]
    fn is_new(&self, tick: Tick) -> bool {
        self.run.seen.is_new(tick) | History::is_rewound_since(self.history, self.row, self.run.seen)
    }
}

/// Mutable access to the value of a `#[component(tracked)]`. Writing through it marks the value as
/// [changed](crate::Changed); reading does not.
///
/// A `&mut T` query term and [`World::get_mut`](crate::World::get_mut) yield it in place of `&mut T`. Bind it with
/// `mut`:
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Component)]
/// #[component(tracked)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let [hurt, _] = [3, 10].map(|health| world.spawn(Health(health)));
/// let mut changed = Query::<Entity, Changed<Health>>::new();
/// assert_eq!(changed.iter(&world).count(), 2);
///
/// for mut health in world.iter_mut::<&mut Health>() {
///     if health.0 < 10 {
///         health.0 += 1;
///     }
/// }
/// assert!(changed.iter(&world).eq([hurt]));
/// ```
pub struct Mut<'w, T> {
    value: &'w mut T,
    stamp: Stamp<'w>,
}

impl<'w, T> Mut<'w, T> {
    #[inline(always)]
    pub(crate) fn new(value: &'w mut T, stamp: Stamp<'w>) -> Self {
        Mut { value, stamp }
    }

    /// Whether the value has been added since the query's previous run. It is always true if the `Mut` did not come
    /// from a [`Query`](crate::Query) or a [`View`](crate::View).
    #[inline]
    pub fn is_added(&self) -> bool {
        self.stamp.is_new(*self.stamp.added)
    }

    /// Whether the value has been added or written since the query's previous run. It is always true if the `Mut` did
    /// not come from a [`Query`](crate::Query) or a [`View`](crate::View).
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.stamp.is_new(*self.stamp.changed)
    }

    /// Marks the value as changed, without writing it.
    #[inline(always)]
    pub fn set_changed(&mut self) {
        *self.stamp.changed = self.stamp.run.now;
        if let Some(block) = self.stamp.block {
            block.raise(self.stamp.run.now);
        }
    }

    /// Writes `value` and marks it as changed, unless it equals the current value. Returns whether it wrote.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, PartialEq)] #[component(tracked)] struct Health(u32);
    /// # let mut world = World::new();
    /// let elf = world.spawn(Health(8));
    /// let mut health = world.get_mut::<Health>(elf)?;
    /// assert!(!health.set_if_neq(Health(8)));
    /// assert!(health.set_if_neq(Health(7)));
    /// # Ok::<(), transecs::Error>(())
    /// ```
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

    /// Returns the value for writing, without marking it as changed.
    ///
    /// Since no tick records the write, the next [checkpoint](crate::Checkpoint) copies the value's whole column.
    #[inline]
    pub fn bypass(&mut self) -> &mut T {
        self.stamp.history.inspect(|history| history.note_bypass());
        self.value
    }

    /// Marks the value as changed, and returns a plain reference with the full lifetime.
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

/// A query term, and the item that it yields: read access to a tracked value, which also tells whether the value has
/// changed.
///
/// Unlike the filter [`Changed`](crate::Changed), it matches every entity that has a `T`.
///
/// ```
/// # use transecs::{Ref, prelude::*};
/// # #[derive(Component)] #[component(tracked)] struct Health(u32);
/// # let mut world = World::new();
/// let orc = world.spawn(Health(10));
/// let mut query = Query::<Ref<Health>>::new();
/// assert!(query.single(&world)?.is_added());
///
/// world.get_mut::<Health>(orc)?.0 -= 1;
/// let health = query.single(&world)?;
/// assert!(health.0 == 9 && health.is_changed() && !health.is_added());
/// # Ok::<(), transecs::Error>(())
/// ```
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

    /// Returns a plain reference with the full lifetime.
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
