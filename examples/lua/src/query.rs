//! A script's query, which calls its Lua function once for each chunk.

use crate::column::{Column, Loan};
use crate::components::Exposed;
use crate::host::{Handle, Host};
use crate::{Fallible, explain};
use mlua::{FromLua, Function, Lua, UserData, UserDataMethods, Value, Variadic};
use serde::Deserialize;
use std::{cell::RefCell, rc::Rc};
use transecs::{DynamicChunk, DynamicQuery, Id, World};

/// How much all queries have handed to Lua.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub chunks: usize,
    pub rows: usize,
}

/// The argument of `world:query`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Terms {
    write: Vec<String>,
    read: Vec<String>,
    optional: Vec<String>,
    with: Vec<String>,
    without: Vec<String>,
    changed: Vec<String>,
}

#[derive(Clone, Copy)]
enum Access {
    Write,
    Read,
}

pub struct Query {
    host: Rc<Host>,
    /// The names of all its terms, for errors.
    label: String,
    /// Borrowed only while the world is.
    query: RefCell<DynamicQuery>,
    /// The terms that lend values. A place here is the term's number in a chunk.
    lent: Vec<(String, Exposed, Access)>,
}

impl Query {
    pub fn new(host: &Rc<Host>, terms: Terms) -> mlua::Result<Query> {
        let kinds: [(_, fn(DynamicQuery, Id) -> DynamicQuery, _); _] = [
            (terms.write, DynamicQuery::write, Some(Access::Write)),
            (terms.read, DynamicQuery::read, Some(Access::Read)),
            (terms.optional, DynamicQuery::optional, Some(Access::Read)),
            (terms.with, DynamicQuery::with, None),
            (terms.without, DynamicQuery::without, None),
            (terms.changed, DynamicQuery::changed, None),
        ];
        let label = Vec::from_iter(kinds.iter().flat_map(|(names, ..)| names.clone())).join(", ");
        let (mut query, mut lent) = (DynamicQuery::new(), Vec::new());
        host.enter("query", &label, |world| {
            for (names, add, access) in kinds {
                for name in names {
                    let component = Exposed::find(world, &name)?;
                    query = add(std::mem::take(&mut query), component.id);
                    lent.extend(access.map(|access| (name, component, access)));
                }
            }
            // Without this, `changed` would match other rows in a replay than it did the first time.
            query.rewind_with(world);
            Ok(query.check(world)?)
        })?;
        Ok(Query { host: host.clone(), label, query: RefCell::new(query), lent })
    }

    /// Calls `each(entities, columns...)`. An optional column that the chunk lacks is `nil`.
    fn visit(&self, lua: &Lua, each: &Function, mut chunk: DynamicChunk<'_>) -> mlua::Result<()> {
        let (Tally { chunks, rows }, entities) = (self.host.tally.get(), chunk.entities());
        self.host.tally.set(Tally { chunks: chunks + 1, rows: rows + entities.len() });
        lua.scope(|scope| {
            let mut columns = Variadic::new();
            for (term, (name, component, access)) in self.lent.iter().enumerate() {
                let loan = explain("borrow", name, || match access {
                    Access::Write => Ok(Some(Loan::Write((component.write)(&mut chunk, term)?))),
                    Access::Read if chunk.has(term) => Ok(Some(Loan::Read((component.read)(&chunk, term)?))),
                    Access::Read => Ok(None),
                })?;
                columns.push(loan.map(|loan| Column::new(scope, name, &component.schema, loan)).transpose()?);
            }
            each.call((lua.create_sequence_from(entities.iter().copied().map(Handle))?, columns))
        })
    }

    fn run(&self, lua: &Lua, world: &mut World, each: Function) -> Fallible<()> {
        let visit = |chunk: DynamicChunk<'_>| self.visit(lua, &each, chunk).map_err(transecs::Error::other);
        Ok(self.query.borrow_mut().for_each_chunk(world, visit)?)
    }
}

impl UserData for Query {
    fn add_methods<M: UserDataMethods<Query>>(methods: &mut M) {
        methods.add_method("each", |lua, query, each: Value| {
            query.host.enter("query", &query.label, |world| query.run(lua, world, Function::from_lua(each, lua)?))
        });
    }
}
