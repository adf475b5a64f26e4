//! `Index` and `Graph`: parameters that look entities up in what no view can change, and so conflict with nothing.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, SystemParam};
use crate::base::{handle::Entity, tick::Runs};
use crate::component::{indexed::Indexed, traits::Relation};
use crate::links::walk::{Ancestors, Descendants};
use crate::store::{journal::members::Find, relations::iter::Linked};
use crate::world::World;
use core::marker::PhantomData;

/// A system parameter that finds entities by the value of an [indexed](Indexed) component. It conflicts with nothing.
///
/// ```
/// # use transecs::{Index, prelude::*};
/// # #[derive(Component)] struct Mine;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Component, Clone, PartialEq, Eq, Hash)]
/// #[component(indexed)]
/// struct Cell(i32, i32);
///
/// fn explode(mines: View<&Cell, With<Mine>>, cells: Index<Cell>, mut victims: View<&mut Health>) {
///     for cell in mines {
///         victims.for_each_many_mut(cells.find(cell), |health| health.0 = 0);
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn((Mine, Cell(2, 3)));
/// let walker = world.spawn((Health(9), Cell(2, 3)));
/// world.run(explode)?;
/// assert_eq!(world.get::<Health>(walker)?.0, 0);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Index<'a, T>(&'a World, PhantomData<fn() -> T>);

impl<'a, T: Indexed> Index<'a, T> {
    /// As [`World::find`].
    #[inline]
    pub fn find(&self, value: &T) -> Find<'a> {
        self.0.find(value)
    }
}

/// A system parameter that says who links to whom in `R`. It gives no link's value, so it conflicts with nothing.
///
/// ```
/// # use transecs::{Graph, prelude::*};
/// # #[derive(Component)] struct Mass(u32);
/// # #[derive(Component)] struct Load(u32);
/// fn weigh(carriers: View<(Entity, &mut Load)>, tree: Graph<ChildOf>, masses: View<&Mass>) {
///     for (carrier, load) in carriers {
///         load.0 = masses.iter_many(tree.descendants(carrier)).map(|mass| mass.0).sum();
///     }
/// }
///
/// let mut world = World::new();
/// let mule = world.spawn(Load(0));
/// let sack = world.spawn_child(mule, Mass(1))?;
/// world.spawn_child(sack, Mass(20))?;
/// world.run(weigh)?;
/// assert_eq!(world.get::<Load>(mule)?.0, 21);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Graph<'a, R>(&'a World, PhantomData<fn() -> R>);

impl<'a, R: Relation> Graph<'a, R> {
    /// As [`World::target`].
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.0.target::<R>(source)
    }

    /// As [`World::targets`].
    #[inline]
    pub fn targets(&self, source: Entity) -> Linked<'a> {
        self.0.targets::<R>(source)
    }

    /// As [`World::sources`].
    #[inline]
    pub fn sources(&self, target: Entity) -> Linked<'a> {
        self.0.sources::<R>(target)
    }

    /// As [`World::ancestors`], in `R`, which must be exclusive and acyclic.
    #[inline]
    pub fn ancestors(&self, entity: Entity) -> Ancestors<'a, R> {
        Ancestors::new(&self.0.store, entity)
    }

    /// As [`World::descendants`], in `R`, which must be exclusive and acyclic.
    #[inline]
    pub fn descendants(&self, entity: Entity) -> Descendants<'a, R> {
        Descendants::new(&self.0.store, entity)
    }
}

macro_rules! lookups {
    ($($name:ident: $bound:ident)*) => {$(
        impl<T> Sealed for $name<'_, T> {}

        impl<T: $bound> SystemParam for $name<'_, T> {
            type Item<'a> = $name<'a, T>;
            type State = ();

            #[inline]
            unsafe fn fetch<'a>(_: &'a mut (), world: &'a World, _: &mut impl Runs) -> $name<'a, T> {
                $name(world, PhantomData)
            }
        }

        impl<T: $bound> ReadOnlySystemParam for $name<'_, T> {}

        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<'_, T> {}

        crate::base::opaque_debug!([T] $name<'_, T>);
    )*};
}
lookups!(Index: Indexed Graph: Relation);
