//! Writes some of a world's entities as a scene.
//!
//! Empty parts are left out, names are sorted, and nothing is a null, which TOML lacks.

use super::{ENTITY_FIELDS, SCENE_FIELDS, VERSION, toml};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, hash::Set};
use crate::component::traits::ChildOf;
use crate::links::family::Family;
use crate::persist::save::codec::{Kind, Value};
use crate::persist::save::fate::{Fate, Fates, unregistered};
use crate::persist::save::format::{Name, Section};
use crate::persist::save::{bytes::ByteDefinition, registry::Registry, write::Text};
use crate::store::Store;
use crate::store::record::{Role, Side};
use alloc::{collections::BTreeMap, vec, vec::Vec};
use core::fmt;
use serde::ser::{self, Serialize, SerializeStruct, Serializer};

/// Some entities of a world and a registry, ready for a serde format. See [`World::scene`](crate::World::scene).
#[derive(Clone)]
#[must_use = "nothing is written until this is serialized"]
pub struct SceneView<'a> {
    fates: Fates<'a>,
    roots: Vec<Entity>,
}

/// A part of a scene. It borrows the values.
enum Node<'a> {
    Struct(&'static str, Vec<(&'static str, Node<'a>)>),
    Map(Vec<(Name<&'a str>, Node<'a>)>),
    Labels(Vec<Entity>),
    Version,
    Definitions(BTreeMap<&'a str, ByteDefinition>),
    /// With its entity and its name.
    Value(Value<'a>, Entity, Name<&'a str>),
}

impl<'a> SceneView<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry, roots: Vec<Entity>) -> SceneView<'a> {
        SceneView { fates: Fates { store, registry }, roots }
    }

    /// Says whether serializing would find anything wrong. Some formats, such as postcard, lose the message of that.
    ///
    /// # Errors
    /// If a root is dead or stands for a type, or an entity has a type that the registry neither names nor skips.
    pub fn check(&self) -> Result<()> {
        self.scene().map(drop)
    }

    fn scene(&self) -> Result<Node<'a>> {
        let store = self.fates.store;
        for &root in &self.roots {
            store.entities().locate(root).ok_or_else(|| Error::dead_for(root, "World::scene"))?;
            if root.is_type() {
                return Err(error!(InvalidId, "entity {root} stands for a Rust type, and cannot be in a scene"));
            }
        }
        let mut family = Family::default();
        family.gather(store, &self.roots);
        let inside = Set::from_iter(family.members.iter().copied());
        // A scene gives children the order in which it lists them, so each tree is listed from its top.
        let parents = store.side_of::<ChildOf>(Side::Out);
        let is_top = |&entity: &Entity| parents.first(entity).is_none_or(|parent| !inside.contains(&parent));
        let tops = Vec::from_iter(family.members.iter().copied().filter(is_top));
        family.gather_tree(store, &tops);

        let entities = family.members.iter().map(|&entity| Ok((Name::Entity(entity), self.entity(entity, &inside)?)));
        let entities = Node::Map(entities.collect::<Result<_>>()?);
        let held =
            family.members.iter().flat_map(|&entity| store.components(entity)).map(|held| &store.records()[held]);
        let mut definitions = BTreeMap::new();
        definitions.extend(
            held.filter(|record| record.descriptor.is_bytes())
                .filter_map(|record| Some((record.role.name()?, ByteDefinition::of(&record.descriptor)))),
        );
        let parts =
            [Some(Node::Version), (!definitions.is_empty()).then_some(Node::Definitions(definitions)), Some(entities)];
        Ok(Node::Struct(
            "Scene",
            SCENE_FIELDS.into_iter().zip(parts).filter_map(|(field, part)| Some((field, part?))).collect(),
        ))
    }

    fn entity(&self, entity: Entity, inside: &Set<Entity>) -> Result<Node<'a>> {
        let (store, mut parts) = (self.fates.store, Vec::new());
        for component in store.components(entity) {
            let record = &store.records()[component];
            let targets = match record.role {
                Role::Type | Role::Key(_) => Vec::new(),
                Role::Links(relation, Side::Out) => {
                    let targets = store.linked(relation, Side::Out, entity);
                    let targets = Vec::from_iter(targets.filter(|target| inside.contains(target)));
                    if targets.is_empty() {
                        continue;
                    }
                    targets
                }
                Role::Hidden | Role::Tag | Role::Links(_, Side::In) => continue,
            };
            let column = match self.fates.of_column(component) {
                Fate::Saved(column) => column,
                Fate::Skipped => continue,
                Fate::Unregistered => {
                    return Err(unregistered(record).within(format_args!("entity {entity} cannot be in a scene")));
                }
            };
            let value = |value| Node::Value(value, entity, column.name);
            let node = match (column.kind, &record.role, store.staged_type(component).unit.is_none()) {
                (Kind::Link { get, .. }, &Role::Links(relation, _), true) => {
                    let link = |target| (Name::Entity(target), value(get(store, relation, entity, target)));
                    Node::Map(targets.into_iter().map(link).collect())
                }
                (Kind::Link { .. }, ..) => Node::Labels(targets),
                (Kind::Value { get, .. }, _, true) => value(get(store, entity, component).expect("it is held")),
                (Kind::Value { .. }, ..) => Node::Map(vec![]),
            };
            parts.push((column.section, column.name, node));
        }
        parts.sort_unstable_by_key(|part| part.1);
        let mut section = |wanted: Section| {
            let entries = parts.extract_if(.., |part| part.0 == wanted).map(|(_, name, node)| (name, node));
            Some(Vec::from_iter(entries)).filter(|entries| !entries.is_empty()).map(Node::Map)
        };
        let fields = ENTITY_FIELDS.into_iter().filter_map(|(field, wanted)| Some((field, section(wanted)?)));
        Ok(Node::Struct("Entity", fields.collect()))
    }
}

impl fmt::Debug for SceneView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneView").field("roots", &self.roots).finish_non_exhaustive()
    }
}

impl Serialize for SceneView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.scene().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Node::Struct(name, fields) if serializer.is_human_readable() => {
                let mut written = serializer.serialize_struct(name, fields.len())?;
                fields.iter().try_for_each(|(field, node)| written.serialize_field(field, node))?;
                written.end()
            }
            // A binary format may know a struct's fields only by position, and then none can be left out.
            Node::Struct(_, fields) => serializer.collect_map(fields.iter().map(|(field, node)| (field, node))),
            Node::Map(entries) => serializer.collect_map(entries.iter().map(|(name, node)| (Text(*name), node))),
            Node::Labels(targets) => serializer.collect_seq(targets.iter().map(|&target| Text(Name::Entity(target)))),
            Node::Definitions(definitions) => definitions.serialize(serializer),
            Node::Version => serializer.serialize_u64(VERSION),
            Node::Value(value, entity, name) if toml::would_drop::<S>(value) => Err(ser::Error::custom(format_args!(
                "the `{name}` of entity {entity} is a `None`, which TOML can hold only as a struct's missing field"
            ))),
            Node::Value(value, ..) => value.serialize(serializer),
        }
    }
}
