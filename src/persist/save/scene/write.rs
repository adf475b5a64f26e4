//! Writes some of a world's entities as a scene.
//!
//! Empty parts are left out and names are sorted. The scene's own structure contains no null, because TOML has none.

use super::{ENTITY_FIELDS, SCENE_FIELDS, VERSION, toml};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, hash::Set};
use crate::component::traits::ChildOf;
use crate::links::family::Family;
use crate::persist::save::classify::{Classifier, Inclusion, unregistered};
use crate::persist::save::codec::{Kind, Value};
use crate::persist::save::format::{Name, Section};
use crate::persist::save::{bytes::ByteDefinition, registry::Registry, write::Text};
use crate::store::Store;
use crate::store::record::{Role, Side};
use alloc::{collections::BTreeMap, vec, vec::Vec};
use core::fmt;
use serde::ser::{self, Serialize, SerializeStruct, Serializer};

/// Some entities of a world, ready to be serialized as a scene. [`World::scene`](crate::World::scene) makes one.
#[derive(Clone)]
#[must_use = "nothing is written until this is serialized"]
pub struct SceneView<'a> {
    classifier: Classifier<'a>,
    roots: Vec<Entity>,
}

/// A scene as a tree that is ready to serialize. It borrows the values from the world.
enum Node<'a> {
    Struct(&'static str, Vec<(&'static str, Node<'a>)>),
    Map(Vec<(Name<&'a str>, Node<'a>)>),
    Labels(Vec<Entity>),
    Version,
    Definitions(BTreeMap<&'a str, ByteDefinition>),
    /// A value, with its entity and its name for an error message.
    Value(Value<'a>, Entity, Name<&'a str>),
}

impl<'a> SceneView<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry, roots: Vec<Entity>) -> SceneView<'a> {
        SceneView { classifier: Classifier { store, registry }, roots }
    }

    /// Checks that the entities can be written as a scene, without serializing anything.
    ///
    /// Serializing makes the same check before it writes, but some formats, such as postcard, discard the error's
    /// message.
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if a root is not alive.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if a root stands for a Rust type.
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if an entity has a type that the registry neither names nor
    ///   skips.
    pub fn check(&self) -> Result<()> {
        self.scene().map(drop)
    }

    fn scene(&self) -> Result<Node<'a>> {
        let store = self.classifier.store;
        for &root in &self.roots {
            store.entities().locate(root).ok_or_else(|| Error::dead_for(root, "World::scene"))?;
            if root.is_type() {
                return Err(error!(InvalidId, "entity {root} stands for a Rust type, and cannot be in a scene"));
            }
        }
        let mut family = Family::default();
        family.gather(store, &self.roots);
        let inside = Set::from_iter(family.members.iter().copied());
        // Spawning a scene orders children as the file lists them, so list each tree from its top, in child order.
        let parents = store.side_of::<ChildOf>(Side::Out);
        let is_top = |&entity: &Entity| parents.first(entity).is_none_or(|parent| !inside.contains(&parent));
        let tops = Vec::from_iter(family.members.iter().copied().filter(is_top));
        family.gather_tree(store, &tops);

        let entities = family.members.iter().map(|&entity| Ok((Name::Entity(entity), self.entity(entity, &inside)?)));
        let entities = Node::Map(entities.collect::<Result<_>>()?);
        let mut definitions = BTreeMap::new();
        for component in family.members.iter().flat_map(|&entity| store.components(entity)) {
            let record = &store.records()[component];
            if let Some(name) = record.role.name().filter(|_| record.descriptor.is_bytes()) {
                definitions.insert(name, ByteDefinition::of(&record.descriptor));
            }
        }
        let [version_field, bytes_field, entities_field] = SCENE_FIELDS;
        let mut fields = vec![(version_field, Node::Version)];
        if !definitions.is_empty() {
            fields.push((bytes_field, Node::Definitions(definitions)));
        }
        fields.push((entities_field, entities));
        Ok(Node::Struct("Scene", fields))
    }

    fn entity(&self, entity: Entity, inside: &Set<Entity>) -> Result<Node<'a>> {
        let (store, mut parts) = (self.classifier.store, Vec::new());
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
            let column = match self.classifier.of_column(component) {
                Inclusion::Saved(column) => column,
                Inclusion::Skipped => continue,
                Inclusion::Unregistered => {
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
            // A binary format may identify a struct's fields by position, so that none can be left out. Use a map
            // instead.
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
