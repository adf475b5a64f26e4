//! `MapEntities`: finds the entity handles inside a value, so that they can be updated when entities are copied or
//! moved.

use crate::base::handle::Entity;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::{boxed::Box, vec::Vec};
use core::mem;

/// A value that holds entity handles.
///
/// When a group of entities is copied or moved, the handles in fields marked `#[component(entities)]` or
/// `#[relation(entities)]` are updated to refer to the new entities. The type of such a field must implement this
/// trait, as [`Entity`] and the standard containers do. In a map, both the keys and the values must implement it.
///
/// ```
/// use transecs::{MapEntities, prelude::*};
///
/// #[derive(Clone)]
/// struct Threat { enemy: Entity, level: f32 }
///
/// impl MapEntities for Threat {
///     fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
///         self.enemy = map(self.enemy);
///     }
/// }
///
/// #[derive(Component, Clone)]
/// struct Aggro(#[component(entities)] Vec<Threat>);
///
/// let mut world = World::new();
/// let camp = world.spawn(());
/// let guard = world.spawn_child(camp, Aggro(vec![Threat { enemy: camp, level: 1.0 }]))?;
///
/// let copy = world.clone_tree(camp)?;
/// let new_guard = world.children(copy).next().unwrap();
/// assert_eq!(world.get::<Aggro>(guard)?.0[0].enemy, camp);
/// assert_eq!(world.get::<Aggro>(new_guard)?.0[0].enemy, copy);
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// If the `entities` option is on the whole type instead of on a field, the derive uses the type's own implementation
/// of this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is marked as `entities`, but does not implement `MapEntities`",
    label = "its handles cannot be found",
    note = "`Entity` and containers of it have the trait; implement it for a type of your own"
)]
pub trait MapEntities {
    /// Replaces each handle in `self` with the result of calling `map` on it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

impl MapEntities for Entity {
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

impl<T: MapEntities + ?Sized> MapEntities for Box<T> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        T::map_entities(self, map);
    }
}

macro_rules! in_place {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<T: MapEntities, $($generics)*> MapEntities for $type {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.iter_mut().for_each(|item| item.map_entities(map));
            }
        }
    )*};
}
in_place! { [] Option<T>; [] [T]; [const N: usize] [T; N]; [] Vec<T>; [] VecDeque<T>; }

/// For sets and maps, which must be rebuilt when their items change. Items that become equal are merged.
macro_rules! rebuilt {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> MapEntities for $type {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                let old = mem::take(self);
                self.extend(old.into_iter().map(|mut item| {
                    item.map_entities(map);
                    item
                }));
            }
        }
    )*};
}
rebuilt! {
    [T: MapEntities + Ord] BTreeSet<T>;
    [K: MapEntities + Ord, V: MapEntities] BTreeMap<K, V>;
}

#[cfg(feature = "std")]
rebuilt! {
    [T: MapEntities + Eq + core::hash::Hash, S: core::hash::BuildHasher + Default] std::collections::HashSet<T, S>;
    [K: MapEntities + Eq + core::hash::Hash, V: MapEntities, S: core::hash::BuildHasher + Default]
        std::collections::HashMap<K, V, S>;
}

macro_rules! tuple {
    ($($T:ident $i:tt)*) => {
        #[allow(unused_variables)]
        impl<$($T: MapEntities),*> MapEntities for ($($T,)*) {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                $(self.$i.map_entities(map);)*
            }
        }
    };
}
crate::base::for_tuples!(tuple);

/// For types that hold no handles, so that they can be in a container with one, as in `Vec<(Entity, f32)>`.
macro_rules! plain {
    ($($type:ty)*) => {$(
        impl MapEntities for $type {
            #[inline]
            fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
        }
    )*};
}
plain!(bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize alloc::string::String);
