//! The bound of the components that can be found by value.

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
/// `indexed` implies `immutable`, so a value changes only by `insert`. As in a `HashMap`, equal values must hash alike,
/// and neither may change behind a shared reference; otherwise `find` gives wrong answers, and nothing worse happens.
/// If `Hash`, `Eq` or `Clone` panics in an insert, the value may be in place though its hooks have not run. `find`
/// still has it.
///
/// Only the derive may implement this: its hidden item is not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an indexed component",
    label = "has no index",
    note = "add `#[component(indexed)]` to `{Self}`, and derive `Clone`, `PartialEq`, `Eq` and `Hash`"
)]
// No view can write it, which is what lets `Index` compare values while systems run.
pub trait Indexed: Component<Mode: ReadOnlyMode> + Clone + Eq + Hash {
    #[doc(hidden)]
    const __DERIVED: ();
}
