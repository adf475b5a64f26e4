//! Collects what the parameters of one function use, and says what to do about two that overlap.

use super::param::SystemParam;
use crate::base::without_paths;
use crate::query::access::{Access, Cause, Conflict, Single};
use alloc::{string::String, vec::Vec};
use core::{any::type_name, fmt};

/// A parameter, as a message names it.
#[derive(Clone, Copy)]
struct Owner {
    name: &'static str,
    /// The derived parameter that it is in, and its field there.
    field: Option<(&'static str, &'static str)>,
}

/// A type's name as people write it.
pub(super) fn short(name: &str) -> String {
    without_paths(name).replace("'_, ", "").replace("<'_>", "")
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", short(self.name))?;
        self.field.map_or(Ok(()), |(parent, field)| write!(f, " (in `{}::{field}`)", short(parent)))
    }
}

/// What the parameters that have been declared so far use.
#[derive(Default)]
pub struct Uses {
    listed: Vec<(Access, Owner)>,
    field: Option<(&'static str, &'static str)>,
    /// The first two that cannot be lent together.
    overlap: Option<(Owner, Owner, Conflict)>,
}

impl Uses {
    /// Notes that the parameter `P` has an access.
    pub(super) fn add<P>(&mut self, access: Access) {
        let owner = Owner { name: type_name::<P>(), field: self.field };
        let overlap = self.listed.iter().find_map(|(other, earlier)| {
            // One function reserves ids in one order, through however many spawners.
            let conflict = other.conflict(&access).filter(|conflict| conflict.cause != Cause::Spawners)?;
            Some((*earlier, owner, conflict))
        });
        self.overlap = self.overlap.or(overlap);
        self.listed.push((access, owner));
    }

    /// Declares the parameter `P`, which is a field of the derived parameter `Parent`.
    pub fn field<Parent, P: SystemParam>(&mut self, name: &'static str) {
        let outer = self.field.replace((type_name::<Parent>(), name));
        P::declare(self);
        self.field = outer;
    }

    /// Declares parameters that are never lent together, so that each may overlap the others, and nothing else.
    pub(super) fn alternatives(&mut self, members: &[fn(&mut Uses)]) {
        let (before, mut all) = (self.listed.len(), Vec::new());
        for declare in members {
            declare(self);
            all.extend(self.listed.drain(before..));
        }
        self.listed.append(&mut all);
    }
}

/// What `P` uses. Panics if two parts of it overlap; `role` and `name` say whose parameters they are.
#[track_caller]
pub(super) fn accesses_of<P: SystemParam>(role: &str, name: &str) -> Vec<Access> {
    let mut uses = Uses::default();
    P::declare(&mut uses);
    if let Some((first, second, Conflict { name: thing, cause })) = uses.overlap {
        panic!(
            "{role} `{name}` writes `{thing}` through one parameter and uses it through another: {first} and {second}; {}",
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
