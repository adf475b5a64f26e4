//! Tables of the calls on each type, so that the rest can pick a type by its place in a table, and need not be generic.

use super::hooks::{Event, Moment};
use super::keys::lend;
use super::model::{Kind, Rel, Stock};
use super::types::*;
use super::values::{Payload, user_code};
use std::any::type_name;
use std::ops::Range;
use transecs::*;

pub struct StockCalls {
    pub get: fn(&World) -> Option<u32>,
    pub insert: fn(&mut World, u32),
    pub write: fn(&mut World, u32) -> Result<()>,
    pub take: fn(&mut World) -> Result<u32>,
}

fn stock_calls<const N: usize>() -> StockCalls {
    StockCalls {
        get: |world| world.resource::<Store<N>>().ok().map(|it| it.0.number()),
        insert: |world, number| match Stock::ALL[N] {
            Stock::Saved => world.insert_resource(Store::<N>(Payload::new(number))),
            Stock::Transient => world.insert_transient_resource(Store::<N>(Payload::new(number))),
        },
        write: |world, number| world.resource_mut::<Store<N>>().map(|mut it| it.0 = Payload::new(number)),
        take: |world| world.take_resource::<Store<N>>().map(|it| it.0.number()),
    }
}

/// A hook of any sort. A link's hook gets the target too.
pub type Callback = Box<dyn Fn(&mut World, Entity, Option<Entity>) + Send + Sync>;

pub struct KindCalls {
    pub name: &'static str,
    pub id: fn(&mut World) -> Entity,
    pub get: fn(&World, Entity) -> Result<u32>,
    pub all: fn(&World) -> Vec<(Entity, u32)>,
    pub take: fn(&mut World, Entity) -> Result<u32>,
    pub built: fn(&EntityBuilder) -> Option<u32>,
    pub lend: fn(&mut DynamicChunk<'_>, usize, Option<u32>) -> Result<Vec<u32>>,
    /// For an indexed component, which cannot be written in place, this is `None` and `find` is not.
    pub write: Option<fn(&mut World, Entity, u32) -> Result<()>>,
    pub find: Option<fn(&World, u32) -> Vec<Entity>>,
    pub listen: fn() -> Box<dyn Listen>,
    hook: fn(&mut World, Moment, Callback) -> HookId,
}

/// A `Removed` or a `Relinked`.
pub trait Listen {
    /// The first call subscribes.
    fn read(&mut self, world: &mut World) -> Vec<Entity>;

    fn join_rewinds(&mut self, world: &mut World);
}

macro_rules! listen {
    ($($name:ident: $bound:ident),*) => {$(
        impl<T: $bound> Listen for Param<$name<'static, T>> {
            fn read(&mut self, world: &mut World) -> Vec<Entity> {
                world.split((self,)).unwrap().0.read().collect()
            }

            fn join_rewinds(&mut self, world: &mut World) {
                self.rewind_with(world);
            }
        }
    )*};
}
listen!(Removed: Component, Relinked: Relation);

fn kind_calls<T: Value + Mutable>() -> KindCalls {
    let write = |world: &mut World, entity, number| world.get_mut::<T>(entity).map(|mut value| *value = T::new(number));
    KindCalls { write: Some(write), ..common_calls::<T>() }
}

fn indexed_calls<T: Value + Indexed>() -> KindCalls {
    KindCalls { find: Some(|world, number| world.find(&T::new(number)).collect()), ..common_calls::<T>() }
}

fn common_calls<T: Value>() -> KindCalls {
    KindCalls {
        name: type_name::<T>(),
        id: World::component::<T>,
        get: |world, entity| world.get::<T>(entity).map(T::number),
        all: |world| world.iter::<(Entity, &T, Has<Disabled>)>().map(|item| (item.0, item.1.number())).collect(),
        take: |world, entity| world.take::<T>(entity).map(|value| value.number()),
        built: |builder| builder.has::<T>().then(|| builder.get::<T>().unwrap().number()),
        lend: |chunk, term, write| lend(chunk, term, write, (T::new, T::number)),
        write: None,
        find: None,
        listen: || Box::new(Param::<Removed<T>>::new()),
        hook: |world, moment, callback| {
            let hook = move |world: &mut World, entity| callback(world, entity, None);
            match moment {
                Moment::Add => world.on_add::<T>(hook),
                Moment::Set => world.on_set::<T>(hook),
                Moment::Replace => world.on_replace::<T>(hook),
                Moment::Remove => world.on_remove::<T>(hook),
            }
        },
    }
}

pub struct Shape {
    pub kinds: Vec<Kind>,
    /// What some of its calls go through, for the trace.
    way: &'static str,
    pub spawn: fn(&mut World, u32) -> Entity,
    pub spawn_at: fn(&mut World, Entity, u32) -> Result<()>,
    pub instantiate: fn(&mut World, Entity, u32) -> Result<Entity>,
    pub batch: fn(&mut World, Range<u32>) -> Vec<Entity>,
    pub insert: fn(&mut World, Entity, u32) -> Result<()>,
    pub remove: fn(&mut World, Entity) -> Result<()>,
    pub insert_batch: fn(&mut World, &mut dyn Iterator<Item = (Entity, u32)>) -> Result<()>,
    pub insert_all: fn(&mut Query<()>, &mut World, u32) -> usize,
    pub remove_all: fn(&mut Query<()>, &mut World) -> usize,
    pub spawn_linked: [SpawnLinked; 2],
    pub reserve: fn(&mut Spawner<'_>, u32) -> Entity,
    pub reserve_instance: fn(&mut Spawner<'_>, Entity, u32) -> Entity,
    pub queue_instantiate: fn(&mut Commands, Entity, u32),
    pub queue_spawn: fn(&mut Commands, u32),
    pub queue_insert: fn(&mut Commands, Entity, u32),
    pub queue_remove: fn(&mut Commands, Entity),
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.way, self.kinds)
    }
}

fn shape<B: Values>() -> Shape {
    Shape {
        kinds: B::kinds(),
        way: "",
        spawn: |world, number| world.spawn(B::make(number)),
        spawn_at: |world, entity, number| world.spawn_at(entity, B::make(number)),
        instantiate: |world, template, number| world.instantiate(template, B::make(number)),
        batch: |world, numbers| world.spawn_batch(numbers.inspect(|_| user_code()).map(B::make)).collect(),
        insert: |world, entity, number| world.insert(entity, B::make(number)),
        remove: |world, entity| world.remove::<B>(entity),
        insert_batch: |world, items| world.insert_batch(items.map(|(entity, number)| (entity, B::make(number)))),
        insert_all: |query, world, number| query.insert_all(world, B::make(number)),
        remove_all: Query::remove_all::<B>,
        spawn_linked: [spawn_linked::<B, ChildOf>(), spawn_linked::<B, Numbered<1>>()],
        reserve: |spawner, number| spawner.spawn(B::make(number)),
        reserve_instance: |spawner, template, number| spawner.instantiate(template, B::make(number)),
        queue_instantiate: |commands, template, number| commands.instantiate(template, B::make(number)),
        queue_spawn: |commands, number| commands.spawn(B::make(number)),
        queue_insert: |commands, entity, number| commands.insert(entity, B::make(number)),
        queue_remove: Commands::remove::<B>,
    }
}

/// The same shape, which must behave the same when it comes from a builder.
fn built<B: Values>() -> Shape {
    fn builder<B: Values>(number: u32) -> EntityBuilder {
        let mut builder = EntityBuilder::new();
        if number.is_multiple_of(4) {
            builder.add(B::make(number + 1));
        }
        assert_eq!(builder.add(B::make(number)).len(), B::kinds().len());
        builder
    }
    Shape {
        way: "built ",
        spawn: |world, number| {
            let mut builder = builder::<B>(number);
            let entity = world.spawn_built(&mut builder);
            assert!(builder.is_empty());
            entity
        },
        insert: |world, entity, number| {
            let mut builder = builder::<B>(number);
            let result = world.insert_built(entity, &mut builder);
            assert_eq!(builder.len(), if result.is_ok() { 0 } else { B::kinds().len() });
            result
        },
        ..shape::<B>()
    }
}

/// The shape of one component, which must behave the same when a registry inserts and removes it by name.
#[cfg(feature = "serde")]
fn named<T: Value + Encoded, const M: bool>() -> Shape {
    use super::saves::{name_of, set};
    Shape {
        way: "named ",
        insert: |world, entity, number| {
            set(&Types::get(M).registry, world, entity, &name_of(T::KIND).unwrap(), T::new(number))
        },
        remove: |world, entity| Types::get(M).registry.remove(world, entity, &name_of(T::KIND).unwrap()),
        ..shape::<T>()
    }
}

/// The ways to spawn one shape with a link of one relation. Each takes the number of the values, and the target.
pub struct SpawnLinked {
    pub rel: Rel,
    pub now: fn(&mut World, u32, Entity) -> Result<Entity>,
    pub queue: fn(&mut Commands, u32, Entity),
}

impl std::fmt::Debug for SpawnLinked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.rel.fmt(f)
    }
}

fn spawn_linked<B: Values, R: Link>() -> SpawnLinked {
    SpawnLinked {
        rel: R::REL,
        now: |world, number, target| world.spawn_linked(B::make(number), R::new(number), target),
        queue: |commands, number, target| commands.spawn_linked(B::make(number), R::new(number), target),
    }
}

pub struct RelCalls {
    pub name: &'static str,
    pub id: fn(&mut World) -> Entity,
    pub relate: fn(&mut World, Entity, u32, Entity) -> Result<()>,
    pub unrelate: fn(&mut World, Entity, Entity) -> Result<()>,
    pub queue_relate: fn(&mut Commands, Entity, u32, Entity),
    pub queue_unrelate: fn(&mut Commands, Entity, Entity),
    pub link: fn(&World, Entity, Entity) -> Result<u32>,
    pub targets: fn(&World, Entity) -> Vec<Entity>,
    pub sources: fn(&World, Entity) -> Vec<Entity>,
    /// Every source with its links, and every target with its sources, by the query terms.
    pub all_targets: fn(&World) -> Vec<(Entity, Vec<(Entity, u32)>)>,
    pub all_sources: fn(&World) -> Vec<(Entity, Vec<Entity>)>,
    pub reorder: fn(&mut World, Entity, Entity, usize) -> Result<()>,
    pub sort: fn(&mut World, Entity) -> Result<()>,
    pub listen: fn() -> Box<dyn Listen>,
    hook: fn(&mut World, Moment, Callback) -> HookId,
}

/// Has ties, to show whether a sort is stable.
pub fn sort_key(source: Entity) -> u32 {
    source.index() % 3
}

fn rel_calls<R: Link>() -> RelCalls {
    RelCalls {
        name: type_name::<R>(),
        id: World::relation::<R>,
        relate: |world, source, number, target| world.relate(source, R::new(number), target),
        unrelate: World::unrelate::<R>,
        queue_relate: |commands, source, number, target| commands.relate(source, R::new(number), target),
        queue_unrelate: Commands::unrelate::<R>,
        link: |world, source, target| world.link::<R>(source, target).map(R::number),
        targets: |world, source| world.targets::<R>(source).collect(),
        sources: |world, target| world.sources::<R>(target).collect(),
        all_targets: |world| {
            let items = world.iter::<(Entity, Targets<R>, Has<Disabled>)>();
            items.map(|item| (item.0, item.1.map(|(target, link)| (target, link.number())).collect())).collect()
        },
        all_sources: |world| {
            world.iter::<(Entity, Sources<R>, Has<Disabled>)>().map(|item| (item.0, item.1.collect())).collect()
        },
        reorder: World::reorder_source::<R>,
        listen: || Box::new(Param::<Relinked<R>>::new()),
        sort: |world, target| {
            world.sort_sources_by_key::<R, _>(target, |_, source| {
                user_code();
                sort_key(source)
            })
        },
        hook: |world, moment, callback| {
            let hook = move |world: &mut World, source, target| callback(world, source, Some(target));
            if moment == Moment::Add { world.on_relate::<R>(hook) } else { world.on_unrelate::<R>(hook) }
        },
    }
}

#[cfg(feature = "serde")]
use serde::{Serialize as Encoded, de::DeserializeOwned as Decoded};
#[cfg(not(feature = "serde"))]
use {Send as Encoded, Sync as Decoded};

/// The tables of one run.
pub struct Types {
    /// Whether the components other than `Anchor` and `Disabled` are maybe components.
    pub maybe: bool,
    /// In the order of `Kind::ALL`.
    kinds: [KindCalls; Kind::ALL.len()],
    /// In the order of `Rel::ALL`.
    rels: [RelCalls; Rel::ALL.len()],
    /// In the order of `Stock::ALL`.
    stocks: [StockCalls; Stock::ALL.len()],
    pub shapes: Vec<Shape>,
    #[cfg(feature = "serde")]
    pub registry: Registry,
}

impl Types {
    pub fn get(maybe: bool) -> &'static Types {
        static BOTH: std::sync::LazyLock<[Types; 2]> = std::sync::LazyLock::new(|| {
            [Types::new::<false, Badge, Cell, 0>(), Types::new::<true, MaybeBadge, MaybeCell, 20>()]
        });
        &BOTH[usize::from(maybe)]
    }

    fn new<const M: bool, B, C, const PADDING: usize>() -> Types
    where
        B: Value + Indexed + Encoded + Decoded,
        C: Value + Indexed + Encoded + Decoded,
    {
        Types {
            maybe: M,
            kinds: [
                kind_calls::<Small<M>>(),
                kind_calls::<Watched<M>>(),
                kind_calls::<Wide<M>>(),
                kind_calls::<Unit<M>>(),
                kind_calls::<Spare<M>>(),
                kind_calls::<Anchor<M>>(),
                kind_calls::<Disabled>(),
                indexed_calls::<B>(),
                indexed_calls::<C>(),
                kind_calls::<Sprite<PADDING>>(),
            ],
            rels: [
                rel_calls::<ChildOf>(),
                rel_calls::<Numbered<1>>(),
                rel_calls::<Numbered<2>>(),
                rel_calls::<Numbered<3>>(),
                rel_calls::<Numbered<4>>(),
            ],
            stocks: [stock_calls::<0>(), stock_calls::<1>()],
            #[cfg(feature = "serde")]
            registry: super::saves::registry::<M>().component::<B>("badge").component::<C>("cell"),
            shapes: vec![
                shape::<Small<M>>(),
                shape::<Watched<M>>(),
                shape::<Wide<M>>(),
                shape::<Unit<M>>(),
                shape::<Spare<M>>(),
                shape::<Anchor<M>>(),
                shape::<Disabled>(),
                shape::<B>(),
                shape::<C>(),
                shape::<Sprite<PADDING>>(),
                shape::<()>(),
                shape::<(Watched<M>, Sprite<PADDING>)>(),
                shape::<((Small<M>, B), (Anchor<M>, C))>(),
                shape::<(Small<M>, Watched<M>)>(),
                shape::<(Watched<M>, (Unit<M>, Wide<M>))>(),
                shape::<(Anchor<M>, Small<M>)>(),
                shape::<(Watched<M>, Disabled)>(),
                shape::<(((Wide<M>, Anchor<M>), (Small<M>, Unit<M>)), (Spare<M>, Watched<M>))>(),
                built::<Spare<M>>(),
                built::<((Small<M>, B), (Anchor<M>, C))>(),
                built::<(Watched<M>, (Unit<M>, Wide<M>))>(),
                built::<(Watched<M>, Disabled)>(),
                #[cfg(feature = "serde")]
                named::<Wide<M>, M>(),
                #[cfg(feature = "serde")]
                named::<Anchor<M>, M>(),
                #[cfg(feature = "serde")]
                named::<B, M>(),
            ],
        }
    }

    pub fn kind(&self, kind: Kind) -> &KindCalls {
        &self.kinds[kind as usize]
    }

    pub fn rel(&self, rel: Rel) -> &RelCalls {
        &self.rels[rel as usize]
    }

    pub fn stock(&self, stock: Stock) -> &StockCalls {
        &self.stocks[stock as usize]
    }

    pub fn hook(&self, world: &mut World, event: Event, callback: Callback) -> Result<HookId> {
        match event {
            Event::Value(moment, kind) => Ok((self.kind(kind).hook)(world, moment, callback)),
            Event::Link(moment, rel) => Ok((self.rel(rel).hook)(world, moment, callback)),
            Event::Id(moment, tag) => {
                let hook = move |world: &mut World, entity| callback(world, entity, None);
                match moment {
                    Moment::Add => world.on_add_id(tag, hook),
                    Moment::Set => world.on_set_id(tag, hook),
                    Moment::Remove => world.on_remove_id(tag, hook),
                    Moment::Replace => unreachable!("ids have no such hook"),
                }
            }
        }
    }
}
