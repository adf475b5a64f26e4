//! Finding the entity handles inside a value, so that they can follow the entities that are copied or moved with it.

use crate::base::handle::Entity;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::{boxed::Box, vec::Vec};
use core::mem;

/// A value that holds entity handles.
///
/// When entities are copied or moved together, the fields that are marked `#[component(entities)]` or
/// `#[relation(entities)]` are made to lead to the new entities. Such a field needs this trait, which [`Entity`] and
/// the usual containers have. A map's keys and values both count, so both need it.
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
/// ```
///
/// With `entities` among the options of the whole type, the derive uses the type's own implementation.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is marked as `entities`, but does not implement `MapEntities`",
    label = "its handles cannot be found",
    note = "`Entity` and containers of it have the trait; implement it for a type of your own"
)]
pub trait MapEntities {
    /// Replaces each handle with what `map` gives for it.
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

/// For containers whose shape depends on their items. Items that become equal are merged.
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

/// Plain data has no handles. It has the trait so that it can stand beside one, as in `Vec<(Entity, f32)>`.
macro_rules! plain {
    ($($type:ty)*) => {$(
        impl MapEntities for $type {
            #[inline]
            fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
        }
    )*};
}
plain!(bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize alloc::string::String);
