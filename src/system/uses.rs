//! Collects the accesses of one function's parameters, and panics with advice if two of them overlap.
//!
//! Every access is compared with all those declared before it, except with other members of the same `ParamSet`.

use super::param::SystemParam;
use crate::base::without_paths;
use crate::query::access::{Access, Cause, Conflict, Single};
use alloc::{string::String, vec::Vec};
use core::{any::type_name, fmt};

/// Identifies a parameter in a panic message.
#[derive(Clone, Copy)]
struct ParamName {
    name: &'static str,
    /// If the parameter is a field of a derived struct: the names of the struct and the field.
    field: Option<(&'static str, &'static str)>,
}

/// A type's name without module paths and elided lifetimes.
pub(super) fn short_name(name: &str) -> String {
    without_paths(name).replace("'_, ", "").replace("<'_>", "")
}

impl fmt::Display for ParamName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", short_name(self.name))?;
        self.field.map_or(Ok(()), |(parent, field)| write!(f, " (in `{}::{field}`)", short_name(parent)))
    }
}

/// The accesses of the parameters that have been declared so far.
#[derive(Default)]
pub struct Uses {
    listed: Vec<(Access, ParamName)>,
    /// The derived struct and the field of it that is being declared, if any.
    field: Option<(&'static str, &'static str)>,
    /// The first pair of parameters that was found to overlap.
    overlap: Option<(ParamName, ParamName, Conflict)>,
}

impl Uses {
    /// Records an access of the parameter `P`.
    pub(super) fn add<P>(&mut self, access: Access) {
        self.add_named(type_name::<P>(), access);
    }

    fn add_named(&mut self, name: &'static str, access: Access) {
        let param = ParamName { name, field: self.field };
        let overlap = self.listed.iter().find_map(|(other, earlier)| {
            // Spawners of one function do not conflict, since the function reserves its ids in a fixed order.
            let conflict = other.conflict(&access).filter(|conflict| conflict.cause != Cause::Spawners)?;
            Some((*earlier, param, conflict))
        });
        self.overlap = self.overlap.or(overlap);
        self.listed.push((access, param));
    }

    /// Declares the parameter `P`, which is a field of the derived parameter `Parent`.
    pub fn field<Parent, P: SystemParam>(&mut self, name: &'static str) {
        let outer = self.field.replace((type_name::<Parent>(), name));
        P::declare(self);
        self.field = outer;
    }

    /// Declares the members of a `ParamSet`. They are never borrowed together, so they may overlap each other, but not
    /// any other parameter.
    pub(super) fn alternatives(&mut self, members: &[fn(&mut Uses)]) {
        let (before, mut all) = (self.listed.len(), Vec::new());
        for declare in members {
            declare(self);
            all.extend(self.listed.drain(before..));
        }
        self.listed.append(&mut all);
    }
}

/// The accesses of `P`. Panics if two parts of `P` overlap; the message calls their owner `role` and `name`.
#[track_caller]
pub(super) fn accesses_of<P: SystemParam>(role: &str, name: &str) -> Vec<Access> {
    declared_accesses(P::declare, role, name)
}

#[track_caller]
fn declared_accesses(declare: fn(&mut Uses), role: &str, name: &str) -> Vec<Access> {
    let mut uses = Uses::default();
    declare(&mut uses);
    if let Some((first, second, Conflict { name: thing, cause })) = uses.overlap {
        panic!(
            "{role} `{name}` writes `{thing}` through one parameter and uses it through another: \
             {first} and {second}; {}",
            advice(cause)
        );
    }
    uses.listed.into_iter().map(|(access, _)| access).collect()
}

/// What the user can do about an overlap.
pub(super) fn advice(cause: Cause) -> &'static str {
    match cause {
        Cause::Rows => "tell the views apart with `With` and `Without`, or take turns with a `ParamSet`",
        Cause::Join => {
            "a join can read any row, so no filter keeps them apart; see `View::for_each_link_mut`, or take turns with \
             a `ParamSet`"
        }
        Cause::Single(Single::Messages) => "keep one of them, or take turns with a `ParamSet`",
        Cause::Single(_) => "keep only the one that writes, since it can read too, or take turns with a `ParamSet`",
        Cause::Spawners => "share one `Spawner`",
        Cause::World => "`&World` reads everything, so take turns with a `ParamSet`, or ask for only what is read",
    }
}
