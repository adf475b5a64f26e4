//! The options of a component that is defined at run time, and the limits on a byte component's layout.

use crate::base::error::{Result, error};
use core::{alloc::Layout, fmt};

/// The largest size and the largest alignment of a byte component's value.
pub(crate) const MAX_SIZE: usize = 64 * 1024;
pub(crate) const MAX_ALIGN: usize = 4096;

/// How a run-time component is stored. See [`World::define_with`](crate::World::define_with).
///
/// Each option means what it does on a [`Component`](trait@crate::Component).
///
/// ```
/// # use transecs::{KeyOptions, prelude::*};
/// let mut world = World::new();
/// let heat = world.define_with::<f32>("heat", KeyOptions::new().maybe().tracked())?;
/// let forge = world.spawn(());
/// world.set_key(forge, heat, 900.0)?;
/// assert_eq!(*world.get_key(forge, heat)?, 900.0);
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyOptions {
    pub(crate) maybe: bool,
    pub(crate) tracked: bool,
}

impl KeyOptions {
    /// No options, as for a component from [`World::define`](crate::World::define).
    pub const fn new() -> KeyOptions {
        KeyOptions { maybe: false, tracked: false }
    }

    /// Adding and removing a value flips a presence bit, instead of moving the entity to another table.
    #[must_use]
    pub const fn maybe(self) -> KeyOptions {
        KeyOptions { maybe: true, ..self }
    }

    /// Keeps change ticks, for [`DynamicQuery::changed`](crate::DynamicQuery::changed) and
    /// [`added`](crate::DynamicQuery::added).
    #[must_use]
    pub const fn tracked(self) -> KeyOptions {
        KeyOptions { tracked: true, ..self }
    }

    /// Describes the options, for an error message.
    pub(crate) fn description(self) -> &'static str {
        match (self.maybe, self.tracked) {
            (true, true) => "maybe and tracked",
            (true, false) => "maybe",
            (false, true) => "tracked",
            (false, false) => "no options",
        }
    }
}

/// The layout of a byte component's values. Its size and alignment are within the limits, and the size is a nonzero
/// multiple of the alignment, so a column has no padding between values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ByteLayout(Layout);

impl ByteLayout {
    /// Checks a size and an alignment. `name` is the component's name, for the error message.
    pub(crate) fn new(name: &str, size: u64, align: u64) -> Result<ByteLayout> {
        let refuse = |rule: fmt::Arguments<'_>| {
            let what = format_args!("the byte component `{name}` cannot have size {size} and alignment {align}");
            Err(error!(InvalidValue, "{what}: {rule}"))
        };
        if size == 0 {
            refuse(format_args!("for no data, use an entity as a tag, or a key of `()`"))
        } else if size > MAX_SIZE as u64 {
            refuse(format_args!("the size is at most {MAX_SIZE}"))
        } else if align > MAX_ALIGN as u64 || !align.is_power_of_two() {
            refuse(format_args!("the alignment is a power of two, and at most {MAX_ALIGN}"))
        } else if !size.is_multiple_of(align) {
            refuse(format_args!("the size must be a multiple of the alignment"))
        } else {
            Ok(ByteLayout(Layout::from_size_align(size as usize, align as usize).expect("both are within the limits")))
        }
    }

    pub(crate) fn get(self) -> Layout {
        self.0
    }
}
