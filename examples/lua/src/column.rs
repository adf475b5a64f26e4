//! One component's values in one chunk. A script moves a whole field in or out at a time, as a Lua array.
//!
//! Only a scoped function holds the slice, and mlua destroys that when the chunk ends. So a column that a script keeps
//! cannot reach the world's memory.

use crate::schema::Schema;
use crate::{Fallible, explain};
use mlua::{FromLua, Function, Lua, Scope, Table, UserData, UserDataMethods, Value};
use std::rc::{Rc, Weak};

pub enum Loan<'a> {
    Read(&'a [u8]),
    Write(&'a mut [u8]),
}

impl Loan<'_> {
    fn get(&self, lua: &Lua, schema: &Schema, field: &str) -> Fallible<Table> {
        let field = schema.field(field)?;
        let bytes: &[u8] = match self {
            Loan::Read(bytes) => bytes,
            Loan::Write(bytes) => bytes,
        };
        Ok(lua.create_sequence_from(bytes.chunks_exact(schema.size()).map(|value| field.read(value)))?)
    }

    /// Changes nothing unless every element is good.
    fn set(&mut self, schema: &Schema, field: &str, array: &[Value]) -> Fallible<()> {
        let Loan::Write(bytes) = self else { return Err("the query only reads it; list it under `write`".into()) };
        let (field, rows) = (schema.field(field)?, bytes.len() / schema.size());
        if array.len() != rows {
            return Err(format!("the array has length {}, and the chunk {rows}", array.len()).into());
        }
        let mut scratch = vec![0; schema.size()];
        array.iter().try_for_each(|new| field.write(&mut scratch, new))?;
        bytes.chunks_exact_mut(schema.size()).zip(array).try_for_each(|(value, new)| field.write(value, new))
    }
}

pub struct Column {
    name: String,
    /// Takes a verb, a field and, to set that, an array.
    access: Function,
    /// Dies with `access`, whose own error would not name the component.
    lease: Weak<()>,
}

impl Column {
    pub fn new<'s>(
        scope: &'s Scope<'s, '_>,
        name: &'s str,
        schema: &'s Schema,
        mut loan: Loan<'s>,
    ) -> mlua::Result<Self> {
        let held = Rc::new(());
        let lease = Rc::downgrade(&held);
        let access = scope.create_function_mut(move |lua, (verb, field, array): (String, Value, Value)| {
            let _held = &held;
            explain(&verb, name, || match (verb.as_str(), String::from_lua(field, lua)?) {
                ("get", field) => loan.get(lua, schema, &field).map(Some),
                (_, field) => loan.set(schema, &field, &Vec::from_lua(array, lua)?).map(|()| None),
            })
        })?;
        Ok(Column { name: name.into(), access, lease })
    }
}

impl UserData for Column {
    fn add_methods<M: UserDataMethods<Column>>(methods: &mut M) {
        for verb in ["get", "set"] {
            methods.add_method(verb, move |_, column, (field, array): (Value, Value)| {
                explain(verb, &column.name, || Ok(column.lease.upgrade().ok_or("the column's chunk has ended")?))?;
                column.access.call::<Value>((verb, field, array))
            });
        }
    }
}
