//! The run-time components under test, one for each way of storing a value, and the calls that they all have.

use super::types::Padded;
use super::values::Payload;
use std::alloc::Layout;
use transecs::{ByteKey, Commands, DynamicChunk, Entity, Id, Key, KeyOptions, Result, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    /// Has no options in either run. The others are maybe components in the maybe run.
    Plain,
    Tracked,
    Pooled,
    Bytes,
    PooledBytes,
}

impl Name {
    pub const ALL: [Name; 5] = [Name::Plain, Name::Tracked, Name::Pooled, Name::Bytes, Name::PooledBytes];

    pub fn text(self) -> &'static str {
        ["plain", "tracked", "pooled", "bytes", "pooled_bytes"][self as usize]
    }

    pub fn is_tracked(self) -> bool {
        !matches!(self, Name::Plain | Name::Bytes)
    }

    pub fn is_bytes(self) -> bool {
        matches!(self, Name::Bytes | Name::PooledBytes)
    }

    pub fn options(self, maybe: bool) -> KeyOptions {
        let options = if self.is_tracked() { KeyOptions::new().tracked() } else { KeyOptions::new() };
        if maybe && self != Name::Plain { options.maybe() } else { options }
    }

    pub fn define(self, world: &mut World, maybe: bool) -> Result<AnyKey> {
        let (text, options) = (self.text(), self.options(maybe));
        let typed = match self {
            Name::Plain => Typed::Small(world.define(text)),
            Name::Tracked => Typed::Small(world.define_with(text, options)?),
            Name::Pooled => Typed::Wide(world.define_with(text, options)?),
            Name::Bytes => Typed::Bytes(world.define_bytes_with(text, Layout::new::<[u8; 7]>(), options)?),
            Name::PooledBytes => Typed::Bytes(world.define_bytes_with(text, Layout::new::<Padded>(), options)?),
        };
        Ok(AnyKey { name: self, typed })
    }

    pub fn find(self, world: &World) -> Option<AnyKey> {
        let typed = match self {
            Name::Plain | Name::Tracked => world.key(self.text()).map(Typed::Small),
            Name::Pooled => world.key(self.text()).map(Typed::Wide),
            Name::Bytes | Name::PooledBytes => world.byte_key(self.text()).map(Typed::Bytes),
        };
        Some(AnyKey { name: self, typed: typed.ok()? })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Typed {
    Small(Key<Payload>),
    Wide(Key<Padded>),
    Bytes(ByteKey),
}

/// A key of any type, whose values hold a number.
#[derive(Clone, Copy, PartialEq)]
pub struct AnyKey {
    pub name: Name,
    typed: Typed,
}

impl std::fmt::Debug for AnyKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}({})", self.name, self.entity())
    }
}

/// Evaluates `$typed` with `$V` as the type of a `Key`'s values, or `$bytes` for a `ByteKey`.
macro_rules! by_type {
    ($any:expr, $key:ident, $V:ident => $typed:expr, $bytes:expr) => {
        match $any.typed {
            #[allow(unused_variables)]
            Typed::Small($key) => {
                type $V = Payload;
                $typed
            }
            #[allow(unused_variables)]
            Typed::Wide($key) => {
                type $V = Padded;
                $typed
            }
            #[allow(unused_variables)]
            Typed::Bytes($key) => $bytes,
        }
    };
}

/// The number, over and over.
fn encode(key: ByteKey, number: u32) -> Vec<u8> {
    let mut bytes = number.to_le_bytes().repeat(key.layout().size().div_ceil(4));
    bytes.truncate(key.layout().size());
    bytes
}

fn decode(key: ByteKey, bytes: &[u8]) -> u32 {
    let number = u32::from_le_bytes(*bytes.first_chunk().unwrap());
    assert_eq!((bytes, bytes.as_ptr().addr() % key.layout().align()), (&encode(key, number)[..], 0));
    number
}

/// The numbers of a term's values. With `write`, the term is lent for writing, and each value then gets that number.
pub fn lend<T: 'static>(
    chunk: &mut DynamicChunk<'_>,
    term: usize,
    write: Option<u32>,
    (new, number): (fn(u32) -> T, fn(&T) -> u32),
) -> Result<Vec<u32>> {
    let Some(write) = write else { return Ok(chunk.read(term)?.iter().map(number).collect()) };
    Ok(chunk.write(term)?.iter_mut().map(|value| number(&std::mem::replace(value, new(write)))).collect())
}

impl AnyKey {
    pub fn id(self) -> Id {
        by_type!(self, key, _V => key.into(), key.into())
    }

    pub fn entity(self) -> Entity {
        by_type!(self, key, _V => key.entity(), key.entity())
    }

    pub fn get(self, world: &World, entity: Entity) -> Result<u32> {
        by_type!(self, key, V => world.get_key(entity, key).map(V::number), {
            world.get_bytes(entity, key).map(|bytes| decode(key, bytes))
        })
    }

    pub fn all(self, world: &World) -> Vec<(Entity, u32)> {
        by_type!(self, key, V => world.iter_key(key).map(|it| (it.0, V::number(it.1))).collect(), {
            world.each(key).map(|entity| (entity, self.get(world, entity).unwrap())).collect()
        })
    }

    pub fn set(self, world: &mut World, entity: Entity, number: u32) -> Result<()> {
        by_type!(self, key, V => world.set_key(entity, key, V::new(number)), {
            world.set_bytes(entity, key, &encode(key, number))
        })
    }

    pub fn queue_set(self, commands: &mut Commands, entity: Entity, number: u32) {
        by_type!(self, key, V => commands.set_key(entity, key, V::new(number)), {
            commands.set_bytes(entity, key, &encode(key, number))
        })
    }

    pub fn write(self, world: &mut World, entity: Entity, number: u32) -> Result<()> {
        by_type!(self, key, V => world.get_key_mut(entity, key).map(|value| *value = V::new(number)), {
            world.get_bytes_mut(entity, key).map(|bytes| bytes.copy_from_slice(&encode(key, number)))
        })
    }

    pub fn write_all(self, world: &mut World, number: u32) {
        by_type!(self, key, V => world.iter_key_mut(key).for_each(|it| *it.1 = V::new(number)), {
            self.all(world).into_iter().for_each(|it| self.write(world, it.0, number).unwrap())
        })
    }

    /// As the function `lend`.
    pub fn lend(self, chunk: &mut DynamicChunk<'_>, term: usize, write: Option<u32>) -> Result<Vec<u32>> {
        by_type!(self, key, V => lend(chunk, term, write, (V::new, V::number)), {
            let numbers = |bytes: &[u8]| bytes.chunks(key.layout().size()).map(|it| decode(key, it)).collect();
            let Some(write) = write else { return chunk.read_bytes(term).map(numbers) };
            let bytes = chunk.write_bytes(term)?;
            let old = numbers(bytes);
            bytes.copy_from_slice(&encode(key, write).repeat(chunk.entities().len()));
            Ok(old)
        })
    }
}
