//! Finds a component by its name, whether Rust or a script has defined it.
//!
//! All that gives a name its meaning is in the world, so nothing here goes stale in a rewind or a load.

use crate::Fallible;
use crate::schema::{Kind, Schema};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::alloc::Layout;
use transecs::{ByteKey, Component, DynamicChunk, Id, KeyOptions, Registry, Result, World};

#[derive(Component, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[repr(C)]
pub struct Velocity {
    pub x: f32,
    pub y: f32,
}

/// Lets a new Lua state find an entity again, such as one that serves as a relation.
#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(indexed)]
pub struct Name(pub String);

/// The script's components need no entry: they are saved as bytes.
pub fn registry() -> Registry {
    let game = Registry::new().component::<Position>("position").component::<Velocity>("velocity");
    game.component::<Name>("lua.name").component::<Schema>("lua.schema")
}

/// A component as a script sees it: bytes with named fields.
pub struct Exposed {
    pub id: Id,
    /// `None` for a Rust component.
    pub key: Option<ByteKey>,
    pub schema: Schema,
    pub read: for<'a> fn(&DynamicChunk<'a>, usize) -> Result<&'a [u8]>,
    pub write: for<'a> fn(&mut DynamicChunk<'a>, usize) -> Result<&'a mut [u8]>,
}

impl Exposed {
    pub fn find(world: &mut World, name: &str) -> Fallible<Exposed> {
        if let Some(native) = Exposed::native(world, name) {
            return Ok(native);
        }
        let key = world.byte_key(name)?;
        let schema = world.get::<Schema>(key.entity())?.clone();
        if schema.size() != key.layout().size() {
            return Err(format!("the saved fields of `{name}` do not fit its layout").into());
        }
        Ok(Exposed {
            id: key.into(),
            key: Some(key),
            schema,
            read: |chunk, term| chunk.read_bytes(term),
            write: |chunk, term| chunk.write_bytes(term),
        })
    }

    /// The Rust components that scripts may use, under their names in the registry.
    fn native(world: &mut World, name: &str) -> Option<Exposed> {
        match name {
            "position" => Some(Exposed::of::<Position>(world, &[("x", Kind::F32), ("y", Kind::F32)])),
            "velocity" => Some(Exposed::of::<Velocity>(world, &[("x", Kind::F32), ("y", Kind::F32)])),
            _ => None,
        }
    }

    fn of<T: Component + Pod>(world: &mut World, fields: &[(&str, Kind)]) -> Exposed {
        Exposed {
            id: world.component::<T>().into(),
            key: None,
            schema: Schema(fields.iter().map(|&(name, kind)| (name.into(), kind)).collect()),
            read: |chunk, term| chunk.read::<T>(term).map(bytemuck::cast_slice),
            write: |chunk, term| chunk.write::<T>(term).map(bytemuck::cast_slice_mut),
        }
    }
}

/// Makes a script's component. If the world has it already, as after a load, it must be the same in every way.
pub fn define(world: &mut World, name: &str, schema: Schema, options: KeyOptions) -> Fallible<()> {
    if Exposed::native(world, name).is_some() {
        return Err("a Rust component has that name".into());
    }
    let layout = Layout::from_size_align(schema.size(), align_of::<f32>())?;
    let entity = world.define_bytes_with(name, layout, options)?.entity();
    match world.get::<Schema>(entity) {
        Ok(known) if *known == schema => Ok(()),
        Ok(_) => Err("it is defined already, with other fields".into()),
        Err(_) => Ok(world.insert(entity, schema)?),
    }
}
