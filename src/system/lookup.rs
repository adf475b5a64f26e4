//! `Index` and `Graph`: parameters that find entities by component value and by link.
//!
//! Indexes and the endpoints of links change only through `&mut World`, so these parameters declare no access and
//! conflict with nothing.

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
    /// The entities whose `T` equals `value`, by ascending index. See [`World::find`].
    #[inline]
    pub fn find(&self, value: &T) -> Find<'a> {
        self.0.find(value)
    }
}

/// A system parameter that follows the links of `R`. It gives no access to their values, so it conflicts with nothing.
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
    /// The first target of `source`, if it has one. See [`World::target`].
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.0.target::<R>(source)
    }

    /// The entities that `source` links to. See [`World::targets`].
    #[inline]
    pub fn targets(&self, source: Entity) -> Linked<'a> {
        self.0.targets::<R>(source)
    }

    /// The entities that link to `target`. See [`World::sources`].
    #[inline]
    pub fn sources(&self, target: Entity) -> Linked<'a> {
        self.0.sources::<R>(target)
    }

    /// The entity's target, that target's target, and so on, like [`World::ancestors`]. `R` must be exclusive and
    /// acyclic.
    #[inline]
    pub fn ancestors(&self, entity: Entity) -> Ancestors<'a, R> {
        Ancestors::new(&self.0.store, entity)
    }

    /// The entity's sources, their sources, and so on, like [`World::descendants`]. `R` must be exclusive and acyclic.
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
