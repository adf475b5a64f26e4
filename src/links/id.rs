//! `Id`, which names an entity, a key, a pair or a wildcard at run time, and how a store resolves one.
//!
//! An `Id` holds no component id, so it stays safe to use after its entities have died or the store has been replaced.

use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::base::refusal::{Named, Refusal, Wording};
use crate::store::holders::Holders;
use crate::store::keys::RawKey;
use crate::store::record::{Record, Role, Side};
use crate::store::{Store, relations::iter::Linked};
use alloc::vec::{self, Vec};
use alloc::{format, string::String, string::ToString};
use core::hash::{Hash, Hasher};
use core::{fmt, iter::FusedIterator};

/// Something that an entity can have, named at run time: a component, a tag, a link to one target, or a link to any
/// target.
///
/// An [`Entity`], a [`Key`](crate::Key) and a [`ByteKey`](crate::ByteKey) each convert into one. See
/// [`World::add_id`](crate::World::add_id) and [`Query::with_id`](crate::Query::with_id).
///
/// A key's id equals that of its entity. After a restore, a rewind or a load that entity may stand for another key, so
/// keep what belongs to a key under its name, and not under its id alone.
///
/// ```
/// # use transecs::prelude::*;
/// # let mut world = World::new();
/// use transecs::Id;
///
/// let [guards, soldier, gate] = [(); 3].map(|()| world.spawn(()));
/// world.add_id(soldier, Id::pair(guards, gate))?;
/// assert!(world.has_id(soldier, Id::any_target(guards)));
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Id(pub(crate) Form);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Plain(Entity),
    /// A run-time component. It is valid only while its entity stands for that same component.
    Key(RawKey),
    Pair(Entity, Entity),
    AnyTarget(Entity),
}

impl Id {
    /// A link of `relation` to `target`. The relation is any entity, or [`World::relation`](crate::World::relation).
    pub const fn pair(relation: Entity, target: Entity) -> Id {
        Id(Form::Pair(relation, target))
    }

    /// A wildcard for a link of `relation` to any target.
    pub const fn any_target(relation: Entity) -> Id {
        Id(Form::AnyTarget(relation))
    }

    /// The entity that stands for a component, a tag or a key. `None` for a pair or a wildcard.
    pub const fn entity(self) -> Option<Entity> {
        match self.0 {
            Form::Plain(entity) | Form::Key(RawKey { entity, .. }) => Some(entity),
            Form::Pair(..) | Form::AnyTarget(_) => None,
        }
    }

    /// The relation and the target of a [pair](Id::pair). `None` for any other id.
    pub const fn as_pair(self) -> Option<(Entity, Entity)> {
        if let Form::Pair(relation, target) = self.0 { Some((relation, target)) } else { None }
    }

    /// The form that `Eq` and `Hash` use, in which a key equals its entity.
    fn compared(self) -> Form {
        if let Form::Key(key) = self.0 { Form::Plain(key.entity) } else { self.0 }
    }

    /// Describes a filter on this id, for the error about an entity that the filter rejected.
    pub(crate) fn refusal(self, wording: Wording) -> Refusal {
        let (target, any_target) = match self.0 {
            Form::Pair(_, target) => (Some(target), false),
            form => (None, matches!(form, Form::AnyTarget(_))),
        };
        Refusal { wording, any_target, subject: Named::Entity(self.entities()[0]), target }
    }

    /// The entities in the id: a pair's relation and target, or else the only one twice.
    pub(crate) fn entities(self) -> [Entity; 2] {
        match self.0 {
            Form::Plain(only) | Form::Key(RawKey { entity: only, .. }) | Form::AnyTarget(only) => [only, only],
            Form::Pair(relation, target) => [relation, target],
        }
    }
}

impl PartialEq for Id {
    fn eq(&self, other: &Id) -> bool {
        self.compared() == other.compared()
    }
}

impl Eq for Id {}

impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.compared().hash(state);
    }
}

impl From<Entity> for Id {
    fn from(entity: Entity) -> Id {
        Id(Form::Plain(entity))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Form::Plain(entity) | Form::Key(RawKey { entity, .. }) => write!(f, "{entity}"),
            Form::Pair(relation, target) => write!(f, "({relation}, {target})"),
            Form::AnyTarget(relation) => write!(f, "({relation}, *)"),
        }
    }
}

/// An `Id` translated to a store's ids. It is valid until the store next changes.
#[derive(Clone, Copy)]
pub(crate) struct Resolved {
    /// The component that every holder has, or `UNKNOWN` if nothing can have the id. For a mapped relation, this
    /// component has no columns.
    pub(crate) component: ComponentId,
    /// The relation in which a holder must have a link, and the target, or `None` for any target.
    pub(crate) link: Option<(RelationId, Option<Entity>)>,
}

impl Store {
    pub(crate) fn resolve(&self, id: Id) -> Resolved {
        let links = |entity, target| {
            let &relation = self.relations().by_entity.get(&entity)?;
            Some(Resolved { component: self.relations()[relation].column(Side::Out), link: Some((relation, target)) })
        };
        let resolved = match id.0 {
            Form::Plain(entity) => (self.records().by_entity.get(&entity))
                .filter(|&&component| self.records()[component].is_nameable())
                .map(|&component| Resolved { component, link: None }),
            Form::Key(key) => self.records().keyed(key).map(|component| Resolved { component, link: None }),
            Form::Pair(relation, target) => links(relation, Some(target)),
            Form::AnyTarget(relation) => links(relation, None),
        };
        resolved.unwrap_or(Resolved { component: ComponentId::UNKNOWN, link: None })
    }

    /// Fails if an entity in the id is dead, or the id is a key that names no component here.
    pub(crate) fn expect_id(&self, id: Id) -> Result<()> {
        let dead = id.entities().into_iter().find(|&entity| self.entities().locate(entity).is_none());
        match (id.0, dead) {
            (Form::Key(key), _) if self.records().keyed(key).is_none() => Err(error!(
                InvalidId,
                "the key {id:?} names no component here; find it again with `World::key` or `World::byte_key`"
            )),
            (_, Some(dead)) => Err(Error::dead(dead).within(format_args!("the id {id:?} cannot be used"))),
            _ => Ok(()),
        }
    }

    /// The component that an id names, or `UNKNOWN` for an entity that has not yet been used as a tag. It fails as
    /// `expect_id` does, and also for a pair, a wildcard or a relation's type.
    pub(crate) fn expect_component(&self, id: Id) -> Result<ComponentId> {
        self.expect_id(id)?;
        let known = id.entity().map(|entity| self.records().by_entity.get(&entity).copied());
        match known {
            Some(None) => Ok(ComponentId::UNKNOWN),
            Some(Some(component)) if self.records()[component].is_nameable() => Ok(component),
            _ => {
                Err(error!(InvalidId, "`{}` stands for links, and not for a component, a tag or a key", self.label(id)))
            }
        }
    }

    pub(crate) fn name_of(&self, id: Id) -> Option<String> {
        self.expect_id(id).ok()?;
        let record = &self.records()[*self.records().by_entity.get(&id.entities()[0])?];
        Some(match id.0 {
            _ if matches!(record.role, Role::Tag) => return None,
            Form::Plain(_) | Form::Key(_) => record.to_string(),
            Form::Pair(_, target) => format!("({record}, {target})"),
            Form::AnyTarget(_) => format!("({record}, *)"),
        })
    }

    /// The text for an id in an error message: its name, or else its `Debug` form.
    pub(crate) fn label(&self, id: Id) -> String {
        self.name_of(id).unwrap_or_else(|| format!("{id:?}"))
    }

    /// The `Id` of a Rust component, a tag or a key. `None` for any other record, such as a relation's.
    pub(crate) fn id_for(&self, record: &Record) -> Option<Id> {
        let plain = record.entity.filter(|_| record.is_nameable()).map(Form::Plain);
        self.key_of(record).map(Form::Key).or(plain).map(Id)
    }

    pub(crate) fn ids(&self, entity: Entity) -> Ids {
        let mut ids = Vec::from_iter(self.components(entity).filter_map(|held| self.id_for(&self.records()[held])));
        for (relation, side) in self.sides(entity).filter(|&(_, side)| side == Side::Out) {
            let pair = |target| Id::pair(self.relation_entity(relation), target);
            ids.extend(self.linked(relation, side, entity).map(pair));
        }
        // Sort them, because the order of a row's components can differ after a restore.
        ids.sort_by_key(|id| (id.as_pair().is_some(), id.entities()[0]));
        Ids(ids.into_iter())
    }

    pub(crate) fn has_id(&self, entity: Entity, id: Resolved) -> bool {
        match id.link {
            Some((relation, Some(target))) => self.is_linked(relation, entity, target),
            Some((relation, None)) => self.list(relation, Side::Out, entity).is_some(),
            None => self.has(entity, id.component),
        }
    }

    /// Whether the id belongs to a mapped relation, whose links are in hash maps instead of columns.
    pub(crate) fn is_mapped(&self, id: Resolved) -> bool {
        id.link.is_some_and(|(relation, _)| self.relations()[relation].rules.mapped)
    }

    pub(crate) fn each(&self, id: Resolved) -> Each<'_> {
        Each(match id.link {
            Some((relation, Some(target))) => EachInner::Sources(self.linked(relation, Side::In, target)),
            Some((relation, None)) if self.is_mapped(id) => {
                let mut sources = Vec::new();
                self.list_mapped_sources(relation, &mut sources);
                EachInner::Listed(sources.into_iter())
            }
            _ => EachInner::Holders(self.holders(id.component)),
        })
    }
}

/// The entities that have an id. See [`World::each`](crate::World::each).
#[derive(Clone)]
pub struct Each<'w>(EachInner<'w>);

#[derive(Clone)]
enum EachInner<'w> {
    Holders(Holders<'w>),
    Sources(Linked<'w>),
    Listed(vec::IntoIter<Entity>),
}

impl Iterator for Each<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        match &mut self.0 {
            EachInner::Holders(holders) => holders.next().map(|(entity, ..)| entity),
            EachInner::Sources(sources) => sources.find(|source| !source.is_type()),
            EachInner::Listed(sources) => sources.next(),
        }
    }
}

impl FusedIterator for Each<'_> {}

crate::base::opaque_debug!([] Each<'_>);

/// The ids that an entity had when [`World::ids`](crate::World::ids) was called.
#[derive(Clone, Debug)]
pub struct Ids(vec::IntoIter<Id>);

impl Iterator for Ids {
    type Item = Id;

    fn next(&mut self) -> Option<Id> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Ids {}
impl FusedIterator for Ids {}
