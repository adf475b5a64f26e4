//! `Indexed`, the trait of components that can be looked up by value.

use super::mode::ReadOnlyMode;
use super::traits::Component;
use core::hash::Hash;

/// A component whose entities can be found by value, with [`World::find`](crate::World::find) or an
/// [`Index`](crate::Index).
///
/// ```
/// # use transecs::{Indexed, prelude::*};
/// #[derive(Component, Clone, PartialEq, Eq, Hash)]
/// #[component(indexed)]
/// struct NetworkId(u64);
///
/// fn only<T: Indexed>(world: &World, value: &T) -> Option<Entity> {
///     world.find(value).next()
/// }
///
/// let mut world = World::new();
/// let player = world.spawn(NetworkId(7));
/// assert_eq!(only(&world, &NetworkId(7)), Some(player));
/// ```
///
/// `indexed` implies `immutable`, so a value changes only by `insert`. (That is all that the bound on `Mode` says.)
///
/// As in a `HashMap`, equal values must have equal hashes, and a value's hash and equality must not change through
/// interior mutability. Otherwise `find` gives wrong answers, though never undefined behaviour.
///
/// If `Hash`, `Eq` or `Clone` panics during an insert, the value may have been stored without its hooks having run.
/// `find` still finds it.
///
/// Do not implement this trait by hand: its hidden item is not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an indexed component",
    label = "has no index",
    note = "add `#[component(indexed)]` to `{Self}`, and derive `Clone`, `PartialEq`, `Eq` and `Hash`"
)]
// The bound on `Mode` means that no view can write the values, so `Index` can safely read them while other systems run.
pub trait Indexed: Component<Mode: ReadOnlyMode> + Clone + Eq + Hash {
    #[doc(hidden)]
    const __DERIVED: ();
}
