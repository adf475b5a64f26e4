//! Named numeric fields within the bytes of a value.

use crate::Fallible;
use mlua::Value;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use transecs::Component;

/// The type of a field. Each has four bytes, in the machine's order, as the fields of a Rust component do.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    F32,
    I32,
}

impl Kind {
    const SIZE: usize = 4;

    pub fn parse(name: &str) -> Fallible<Kind> {
        match name {
            "f32" => Ok(Kind::F32),
            "i32" => Ok(Kind::I32),
            _ => Err(format!("a field is `f32` or `i32`, not `{name}`").into()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    name: &'a str,
    kind: Kind,
    offset: usize,
}

impl Field<'_> {
    /// Reads the field from one value of its schema.
    pub fn read(self, value: &[u8]) -> Value {
        let bytes = &value[self.offset..][..Kind::SIZE];
        match self.kind {
            Kind::F32 => Value::Number(bytemuck::pod_read_unaligned::<f32>(bytes).into()),
            Kind::I32 => Value::Integer(bytemuck::pod_read_unaligned::<i32>(bytes).into()),
        }
    }

    /// Writes the field in one value of its schema.
    pub fn write(self, value: &mut [u8], new: &Value) -> Fallible<()> {
        let name = self.name;
        let number = match *new {
            Value::Number(number) => number,
            Value::Integer(integer) => integer as f64,
            _ => return Err(format!("`{name}` takes a number, not a {}", new.type_name()).into()),
        };
        let bytes = match self.kind {
            Kind::F32 => (number as f32).to_ne_bytes(),
            Kind::I32 if f64::from(number as i32) == number => (number as i32).to_ne_bytes(),
            Kind::I32 => return Err(format!("`{name}` takes a 32-bit integer, not {number}").into()),
        };
        value[self.offset..][..Kind::SIZE].copy_from_slice(&bytes);
        Ok(())
    }
}

/// The fields of a component, in the order of their bytes.
///
/// That of a script's component is stored on the component's own entity. So it rewinds and is saved with the values,
/// and a script whose fields have changed cannot misread an old save.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema(pub Vec<(String, Kind)>);

impl Schema {
    /// The size of one value.
    pub fn size(&self) -> usize {
        self.0.len() * Kind::SIZE
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.0.iter().enumerate().map(|(nth, (name, kind))| Field { name, kind: *kind, offset: nth * Kind::SIZE })
    }

    pub fn field(&self, name: &str) -> Fallible<Field<'_>> {
        self.fields().find(|field| field.name == name).ok_or_else(|| format!("it has no field `{name}`").into())
    }

    pub fn decode(&self, value: &[u8]) -> Vec<(&str, Value)> {
        self.fields().map(|field| (field.name, field.read(value))).collect()
    }

    /// One value, from a table that has every field and no other.
    pub fn encode(&self, table: &BTreeMap<String, Value>) -> Fallible<Vec<u8>> {
        table.keys().try_for_each(|name| self.field(name).map(drop))?;
        let mut value = vec![0; self.size()];
        self.fields().try_for_each(|field| field.write(&mut value, table.get(field.name).unwrap_or(&Value::Nil)))?;
        Ok(value)
    }
}
