//! The `world` of a script.
//!
//! Lua can call back at almost any time, so the world is only ever tried for, and a busy one is an error. No Lua runs
//! inside a hook: it could neither return an error there, nor be sent to another thread as a hook may be.

use crate::components::{self, Exposed, Name};
use crate::query::{Query, Tally};
use crate::schema::{Kind, Schema};
use crate::{Fallible, explain};
use mlua::{FromLua, Function, IntoLua, Lua, LuaSerdeExt, UserData, UserDataMethods, Value};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use transecs::{Entity, Id, KeyOptions, Registry, World};

/// An entity in Lua. It is an integer, so it costs no allocation and can be a table's key.
pub struct Handle(pub Entity);

impl IntoLua for Handle {
    fn into_lua(self, _: &Lua) -> mlua::Result<Value> {
        Ok(Value::Integer(self.0.to_bits().cast_signed()))
    }
}

fn entity(value: &Value) -> Fallible<Entity> {
    let entity = value.as_integer().and_then(|bits| Entity::from_bits(bits.cast_unsigned()));
    entity.ok_or_else(|| format!("this {} is no entity", value.type_name()).into())
}

fn named(world: &World, name: &str) -> Fallible<Entity> {
    world.find(&Name(name.into())).next().ok_or_else(|| "no entity has that name".into())
}

/// A place in `Host::handlers`.
#[derive(Clone, Copy)]
struct HandlerId(usize);

pub struct Host {
    pub world: RefCell<World>,
    pub registry: Registry,
    pub tally: Cell<Tally>,
    handlers: RefCell<Vec<Function>>,
    /// What hooks have seen and handlers have not. It is empty between frames, so a checkpoint misses nothing.
    events: (Sender<(HandlerId, Entity)>, Receiver<(HandlerId, Entity)>),
}

impl Host {
    pub fn new(world: World) -> Host {
        let (world, registry) = (RefCell::new(world), components::registry());
        Host { world, registry, tally: Cell::default(), handlers: RefCell::default(), events: channel() }
    }

    /// Does one thing that a script has asked for, and then calls the handlers of the hooks that it has fired.
    pub fn enter<T>(&self, verb: &str, name: &str, act: impl FnOnce(&mut World) -> Fallible<T>) -> mlua::Result<T> {
        let result = explain(verb, name, || {
            let mut world = self.world.try_borrow_mut().map_err(|_| "a query is running; wait until it has ended")?;
            act(&mut world)
        })?;
        // A handler that fails does not keep the others waiting. The first error is the one reported.
        let mut outcome = Ok(());
        for (HandlerId(index), entity) in self.events.1.try_iter() {
            let handler = self.handlers.borrow()[index].clone();
            outcome = outcome.and(handler.call::<()>(Handle(entity)));
        }
        outcome.map(|()| result)
    }
}

/// The global `world`.
pub struct Api(pub Rc<Host>);

impl UserData for Api {
    fn add_methods<M: UserDataMethods<Api>>(methods: &mut M) {
        definitions(methods);
        values(methods);
        entities(methods);
    }
}

fn definitions(methods: &mut impl UserDataMethods<Api>) {
    methods.add_method("define", |lua, Api(host), (name, fields, flags): (String, Value, Value)| {
        host.enter("define", &name, |world| {
            // Sorted by name, since the order of a Lua table differs from run to run.
            let fields = BTreeMap::<String, String>::from_lua(fields, lua)?;
            let fields = fields.into_iter().map(|(field, kind)| Ok((field, Kind::parse(&kind)?)));
            let mut options = KeyOptions::new();
            for flag in Option::<Vec<String>>::from_lua(flags, lua)?.unwrap_or_default() {
                options = match flag.as_str() {
                    "maybe" => options.maybe(),
                    "tracked" => options.tracked(),
                    _ => return Err(format!("an option is `maybe` or `tracked`, not `{flag}`").into()),
                };
            }
            components::define(world, &name, Schema(fields.collect::<Fallible<_>>()?), options)
        })
    });
    methods.add_method("query", |lua, Api(host), terms: Value| Query::new(host, lua.from_value(terms)?));
    methods.add_method("on_add", |lua, Api(host), (name, handler): (String, Value)| {
        host.enter("watch", &name, |world| {
            let (id, handler) = (Exposed::find(world, &name)?.id, Function::from_lua(handler, lua)?);
            let (events, handler_id) = (host.events.0.clone(), HandlerId(host.handlers.borrow().len()));
            // Sending fails only if the world has outlived its script.
            world.on_add_id(id, move |_, entity| _ = events.send((handler_id, entity)))?;
            host.handlers.borrow_mut().push(handler);
            Ok(())
        })
    });
}

/// A Rust component goes through serde, by its name in the registry. A script's goes through its schema.
fn values(methods: &mut impl UserDataMethods<Api>) {
    methods.add_method("get", |lua, Api(host), (holder, name): (Value, String)| {
        host.enter("get", &name, |world| {
            let (holder, Exposed { key, schema, .. }) = (entity(&holder)?, Exposed::find(world, &name)?);
            Ok(match key {
                Some(key) => Value::Table(lua.create_table_from(schema.decode(world.get_bytes(holder, key)?))?),
                None => lua.to_value(&host.registry.get(world, holder, &name)?)?,
            })
        })
    });
    methods.add_method("set", |lua, Api(host), (holder, name, value): (Value, String, Value)| {
        host.enter("set", &name, |world| {
            let (holder, Exposed { key, schema, .. }) = (entity(&holder)?, Exposed::find(world, &name)?);
            Ok(match key {
                Some(key) => world.set_bytes(holder, key, &schema.encode(&FromLua::from_lua(value, lua)?)?),
                None => host.registry.set(world, holder, &name, mlua::serde::Deserializer::new(value)),
            }?)
        })
    });
    methods.add_method("remove", |_, Api(host), (holder, name): (Value, String)| {
        host.enter("remove", &name, |world| {
            let id = Exposed::find(world, &name)?.id;
            Ok(world.remove_id(entity(&holder)?, id)?)
        })
    });
}

fn entities(methods: &mut impl UserDataMethods<Api>) {
    methods.add_method("spawn", |_, Api(host), ()| host.enter("call", "spawn", |world| Ok(Handle(world.spawn(())))));
    methods.add_method("despawn", |_, Api(host), doomed: Value| {
        host.enter("call", "despawn", |world| Ok(world.despawn(entity(&doomed)?)?))
    });
    methods.add_method("named", |_, Api(host), name: String| {
        host.enter("find or spawn", &name, |world| {
            Ok(Handle(named(world, &name).unwrap_or_else(|_| world.spawn(Name(name.clone())))))
        })
    });
    methods.add_method("link", |_, Api(host), (source, relation, target): (Value, String, Value)| {
        host.enter("link by", &relation, |world| {
            Ok(world.add_id(entity(&source)?, Id::pair(named(world, &relation)?, entity(&target)?))?)
        })
    });
    methods.add_method("sources", |_, Api(host), (relation, target): (String, Value)| {
        host.enter("follow", &relation, |world| {
            Ok(Vec::from_iter(world.sources_id(entity(&target)?, named(world, &relation)?).map(Handle)))
        })
    });
}
