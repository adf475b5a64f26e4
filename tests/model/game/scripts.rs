//! Actions of a script: keys with options, byte components, dynamic queries and hooks on ids.
//!
//! An action may despawn a key like any other entity, so each finds or defines its key anew.

use super::log::{Log, Report};
use super::play::{Actions, Game};
use super::types::*;
use std::{alloc::Layout, any::TypeId};
use transecs::*;

/// A run-time component whose values hold a number.
trait Scripted: 'static {
    const NAME: &str;
    const TRACKED: bool;

    fn find(world: &World) -> Option<Id>;
    fn define(world: &mut World) -> Id;
    fn get(world: &World, entity: Entity) -> Result<u32>;
    fn set(world: &mut World, entity: Entity, number: u32) -> Result<()>;
    fn stir(world: &mut World, entity: Entity, by: u32) -> Result<()>;
    /// Stirs each value of the first term.
    fn stir_chunk(chunk: &mut DynamicChunk<'_>, by: u32) -> Result<()>;
}

fn options(maybe: bool, tracked: bool) -> KeyOptions {
    let options = if maybe { KeyOptions::new().maybe() } else { KeyOptions::new() };
    if tracked { options.tracked() } else { options }
}

fn stir_values<T: Number>(chunk: &mut DynamicChunk<'_>, by: u32) -> Result<()> {
    chunk.write::<T>(0).map(|values| values.iter_mut().for_each(|value| stir(value, by)))
}

/// A value's number is in its last four bytes.
fn number_in(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(*bytes.last_chunk().unwrap())
}

fn stir_bytes(bytes: &mut [u8], by: u32) {
    *bytes.last_chunk_mut().unwrap() = number_in(bytes).wrapping_mul(3).wrapping_add(by).to_le_bytes();
}

/// Defines the components, and the functions that go through all of them.
macro_rules! scripted {
    (
        keys: $($key:ident($value:ty, $key_maybe:expr, $key_tracked:expr))*;
        bytes: $($bytes:ident($size:expr, $maybe:expr, $tracked:expr))*;
    ) => {
        $(struct $key;

        impl Scripted for $key {
            const NAME: &str = stringify!($key);
            const TRACKED: bool = $key_tracked;

            fn find(world: &World) -> Option<Id> {
                world.key::<$value>(Self::NAME).ok().map(Id::from)
            }

            fn define(world: &mut World) -> Id {
                world.define_with::<$value>(Self::NAME, options($key_maybe, $key_tracked)).unwrap().into()
            }

            fn get(world: &World, entity: Entity) -> Result<u32> {
                world.get_key(entity, world.key(Self::NAME)?).map(<$value>::get)
            }

            fn set(world: &mut World, entity: Entity, number: u32) -> Result<()> {
                world.set_key(entity, world.key(Self::NAME)?, <$value>::new(number))
            }

            fn stir(world: &mut World, entity: Entity, by: u32) -> Result<()> {
                world.get_key_mut::<$value>(entity, world.key(Self::NAME)?).map(|value| stir(value, by))
            }

            fn stir_chunk(chunk: &mut DynamicChunk<'_>, by: u32) -> Result<()> {
                stir_values::<$value>(chunk, by)
            }
        })*

        $(struct $bytes;

        impl Scripted for $bytes {
            const NAME: &str = stringify!($bytes);
            const TRACKED: bool = $tracked;

            fn find(world: &World) -> Option<Id> {
                world.byte_key(Self::NAME).ok().map(Id::from)
            }

            fn define(world: &mut World) -> Id {
                let layout = Layout::new::<[u8; $size]>();
                world.define_bytes_with(Self::NAME, layout, options($maybe, $tracked)).unwrap().into()
            }

            fn get(world: &World, entity: Entity) -> Result<u32> {
                world.get_bytes(entity, world.byte_key(Self::NAME)?).map(number_in)
            }

            fn set(world: &mut World, entity: Entity, number: u32) -> Result<()> {
                let mut bytes = [7; $size];
                stir_bytes(&mut bytes, number);
                world.set_bytes(entity, world.byte_key(Self::NAME)?, &bytes)
            }

            fn stir(world: &mut World, entity: Entity, by: u32) -> Result<()> {
                world.get_bytes_mut(entity, world.byte_key(Self::NAME)?).map(|bytes| stir_bytes(bytes, by))
            }

            fn stir_chunk(chunk: &mut DynamicChunk<'_>, by: u32) -> Result<()> {
                chunk.write_bytes(0).map(|all| all.chunks_mut($size).for_each(|bytes| stir_bytes(bytes, by)))
            }
        })*

        const ALL: &[Calls] = &[$(Calls::of::<$key>(),)* $(Calls::of::<$bytes>(),)*];

        #[cfg(feature = "serde")]
        pub fn register(registry: Registry) -> Registry {
            registry$(.keyed_with::<$value>($key::NAME, options($key_maybe, $key_tracked)))*
        }

        fn key_actions(actions: &mut Actions) {
            $(actions.add::<$key>(&[("iter_key_mut", |game| {
                let Ok(key) = game.world.key::<$value>($key::NAME) else { return };
                let (count, by) = (game.one_of(&[1, usize::MAX]), game.number());
                game.world.iter_key_mut(key).take(count).for_each(|it| stir(it.1, by));
            })]);)*
        }
    };
}

// With whether each is maybe, and whether it is tracked.
scripted! {
    keys: Heat(Position, false, true) Loot(Cargo, true, true);
    bytes: Raw(6, false, false) Rare(6, true, false) Blob(80, true, true);
}

/// What is done with each of them in turn.
struct Calls {
    find: fn(&World) -> Option<Id>,
    hook: fn(&mut Game, Id),
    report: fn(&mut Report, &World),
    give: fn(&mut Game, Entity),
    read_changes: fn(&mut Game),
    actions: fn(&mut Actions),
}

impl Calls {
    const fn of<T: Scripted>() -> Calls {
        Calls {
            find: T::find,
            hook: hook::<T>,
            report: report_values::<T>,
            give: give::<T>,
            read_changes: changes::<T>,
            actions: by_id::<T>,
        }
    }
}

pub fn report(report: &mut Report, world: &World) {
    ALL.iter().for_each(|calls| (calls.report)(report, world));
}

/// Gives the entity a value of each.
pub fn equip(game: &mut Game, entity: Entity) {
    ALL.iter().for_each(|calls| (calls.give)(game, entity));
}

/// Which of them the world defines.
pub fn defined(world: &World) -> Vec<bool> {
    ALL.iter().map(|calls| (calls.find)(world).is_some()).collect()
}

/// A restore or a load brings a despawned key back without its hooks, so the game registers them again.
pub fn hook_returned_keys(game: &mut Game, was_defined: &[bool]) {
    for (calls, _) in ALL.iter().zip(was_defined).filter(|&(_, &was_defined)| !was_defined) {
        if let Some(id) = (calls.find)(&game.world) {
            (calls.hook)(game, id);
        }
    }
}

pub fn read_changes(game: &mut Game) {
    ALL.iter().for_each(|calls| (calls.read_changes)(game));
}

fn report_values<T: Scripted>(report: &mut Report, world: &World) {
    let Some(id) = T::find(world) else { return };
    let values = world.each(id).map(|entity| (entity, T::get(world, entity).unwrap().into()));
    report.list::<T>("values", [(id.entity().unwrap(), 0)].into_iter().chain(values));
}

/// A key that is defined here gets hooks. They are registered only once, so a rewind must bring them back with it.
fn define<T: Scripted>(game: &mut Game) -> Id {
    T::find(&game.world).unwrap_or_else(|| {
        let id = T::define(&mut game.world);
        hook::<T>(game, id);
        id
    })
}

fn hook<T: Scripted>(game: &mut Game, id: Id) {
    let log = |what| {
        move |world: &mut World, entity| {
            Log::of(world).list::<T>(what, [(entity, T::get(world, entity).unwrap().into())]);
        }
    };
    if game.has_hooks {
        game.world.on_set_id(id, log("set")).and(game.world.on_remove_id(id, log("removed"))).unwrap();
    }
}

fn give<T: Scripted>(game: &mut Game, entity: Entity) {
    let (_, number) = (define::<T>(game), game.number());
    game.call(|world| T::set(world, entity, number));
}

fn holder<T: Scripted>(game: &mut Game) -> Entity {
    game.among(T::find(&game.world).map_or(Vec::new(), |id| game.world.each(id).collect()))
}

fn changes<T: Scripted>(game: &mut Game) {
    let Some(id) = T::find(&game.world).filter(|_| T::TRACKED) else { return };
    let Game { world, log, watchers, .. } = game;
    let queries = watchers.entry((TypeId::of::<T>(), id)).or_insert_with(|| {
        let mut queries = [DynamicQuery::new().added(id), DynamicQuery::new().changed(id)];
        queries.iter_mut().for_each(|query| query.rewind_with(world));
        queries
    });
    for (what, query) in ["added", "changed"].into_iter().zip(queries) {
        let list = |chunk: DynamicChunk<'_>| {
            log.list::<T>(what, chunk.entities().iter().map(|&entity| (entity, 0)));
            Ok(())
        };
        query.for_each_chunk(world, list).unwrap();
    }
}

/// Writes every chunk through a query that is kept from frame to frame.
fn write_chunks<T: 'static>(game: &mut Game, id: Id, write: fn(&mut DynamicChunk<'_>, u32) -> Result<()>) {
    let (by, statue) = (game.number(), game.world.component::<Statue>());
    let query =
        game.writers.entry((TypeId::of::<T>(), id)).or_insert_with(|| DynamicQuery::new().write(id).without(statue));
    query.for_each_chunk(&mut game.world, |mut chunk| write(&mut chunk, by)).unwrap();
}

fn by_id<T: Scripted>(actions: &mut Actions) {
    actions.add::<T>(&[
        ("set", |game| {
            let entity = game.entity();
            give::<T>(game, entity);
        }),
        ("set over", |game| {
            let entity = holder::<T>(game);
            give::<T>(game, entity);
        }),
        ("write in place", |game| {
            let (entity, by) = (holder::<T>(game), game.number());
            game.call(|world| T::stir(world, entity, by));
        }),
        ("write chunks of", |game| _ = T::find(&game.world).map(|id| write_chunks::<T>(game, id, T::stir_chunk))),
        ("remove", |game| {
            let entity = holder::<T>(game);
            T::find(&game.world).map(|id| game.call(|world| world.remove_id(entity, id)));
        }),
        ("replace the key", |game| {
            T::find(&game.world).and_then(Id::entity).map(|key| game.call(|world| world.despawn(key)));
            let entity = game.entity();
            give::<T>(game, entity);
        }),
    ]);
}

/// Writes a Rust component through a dynamic query.
pub fn by_chunks<T: Value>(actions: &mut Actions) {
    actions.add::<T>(&[("write chunks of", |game| {
        let id = game.world.component::<T>().into();
        write_chunks::<T>(game, id, stir_values::<T>);
    })]);
}

pub fn actions(actions: &mut Actions) {
    key_actions(actions);
    ALL.iter().for_each(|calls| (calls.actions)(actions));
}
