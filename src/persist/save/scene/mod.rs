//! Scenes: files of labelled entities, which people write by hand. `docs/scenes.md` defines the format.
//!
//! `read` parses a scene, and `check` resolves its links and checks the sizes of its byte values. Every `Scene` has
//! passed both, so spawning one can fail only because of the world's state.

mod check;
mod labels;
mod read;
mod toml;
mod write;

pub use labels::{Labelled, Labels};
pub use write::SceneView;

use super::codec::{Buffer, Codec, Kind};
use super::{bytes::ByteValue, format::Section, registry::Registry};
use crate::base::error::Result;
use crate::base::{handle::Entity, ids::ComponentId};
use crate::store::record::{Role, Side};
use crate::store::{Store, staged::Staged, staged_entities::StagedEntities};
use crate::world::World;
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::fmt;
use labels::{LabelSet, Position};
use serde::Deserializer;

/// The version that is written. All versions from 1 up to this one can be read.
const VERSION: u64 = 1;
const SCENE_FIELDS: [&str; 3] = ["version", "bytes", "entities"];
/// The fields of an entity, each with the section that it corresponds to in a save.
const ENTITY_FIELDS: [(&str, Section); 4] = [
    ("components", Section::Components),
    ("keys", Section::Keys),
    ("bytes", Section::Bytes),
    ("links", Section::Targets),
];

/// A group of entities that has been read from a file and checked. [`World::spawn_scene`] spawns it into any world, any
/// number of times.
///
/// The file can be in JSON, RON or TOML. Its `entities` are a map from labels, which you choose, to entities. Types go
/// by their names in the [`Registry`]. `docs/scenes.md`, in the source, defines the whole format.
///
/// | To give an entity | Write, in JSON |
/// |---|---|
/// | components | `"components": {"health": 10, "hero": {}}` |
/// | [`Disabled`](crate::Disabled), as each entity of a template needs | `"components": {"transecs:disabled": {}}` |
/// | run-time components | `"keys": {"mana": 40}` |
/// | a parent, or other links without data | `"links": {"transecs:child_of": ["knight"]}` |
/// | links with values | `"links": {"likes": {"horse": 0.9}}` |
/// | a [marked handle](crate::MapEntities) to the entity labelled `7v1` | `"components": {"wields": "7v1"}` |
///
/// A link can name any label. A handle inside a value can name only a label that is spelled like an entity, with an odd
/// number after the `v`.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use transecs::{Registry, Scene, prelude::*};
///
/// #[derive(Component, Clone, Serialize, Deserialize)]
/// struct Health(u32);
///
/// let text = r#"{"entities": {
///     "knight": {"components": {"health": 10}},
///     "sword": {"links": {"transecs:child_of": ["knight"]}}
/// }}"#;
/// let registry = Registry::new().component::<Health>("health");
/// let mut input = serde_json::Deserializer::from_str(text);
/// let scene = Scene::read(&registry, &mut input)?;
/// input.end()?;
///
/// let mut world = World::new();
/// let names = world.spawn_scene(&scene)?;
/// assert_eq!(world.parent(names.get("sword").unwrap()), names.get("knight"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Scene {
    labels: Arc<LabelSet>,
    columns: Vec<Column>,
    /// Every component, key and byte value with the entity that has it, in the order of the file.
    values: Vec<(Position, Value)>,
    /// In the order of the file, which means that they are sorted by source.
    links: Vec<Link>,
}

/// All the values that a scene has under one name.
struct Column {
    section: Section,
    name: Box<str>,
    /// For a byte component, the codec's descriptor is made from the scene's definition.
    codec: Codec,
    values: Box<dyn Buffer>,
}

/// Where a value is stored in `Scene::columns`.
#[derive(Clone, Copy)]
struct Value {
    column: usize,
    /// The value's position in the column. `None` for a type without data, whose values are not stored.
    row: Option<usize>,
}

/// A link between two of the scene's entities. While the scene is being parsed, the target is still a label.
struct Link<Target = Position> {
    source: Position,
    target: Target,
    value: Value,
}

impl Scene {
    /// Parses a scene and checks all of it. This needs no world, so it can run on any thread.
    ///
    /// It does not check whether anything follows the scene in the input. Ask the deserializer for that.
    ///
    /// # Errors
    /// The message names the entity's label and the component.
    /// - [`InvalidSave`](crate::ErrorKind::InvalidSave) if the input is malformed or has a newer version; if a field or
    ///   a label is unknown, or anything is repeated; if bytes do not match their definition; or if an entity has
    ///   several targets in an exclusive relation.
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the registry does not know a name, or has it as another
    ///   kind of thing.
    /// - [`NotClone`](crate::ErrorKind::NotClone) if one of the scene's types is not `Clone`.
    /// - [`Cycle`](crate::ErrorKind::Cycle) if the links of an acyclic relation form a cycle.
    pub fn read<'de>(registry: &Registry, deserializer: impl Deserializer<'de>) -> Result<Scene> {
        read::read(registry, deserializer)
    }

    /// The number of entities in the scene.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether the scene has no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Stages a clone of every value, with its handles mapped to the entities in `labels`, which are about to be
    /// spawned. `components` has the world's component for each of the scene's columns.
    fn stage(
        &self,
        store: &mut Store,
        staged: &mut Staged,
        components: &[ComponentId],
        labels: &Labels,
    ) -> StagedEntities {
        let mut staged_entities = StagedEntities::default();
        let map = &mut |handle| labels.spelled_as(handle).unwrap_or(handle.never_alive());
        let mut stage = |store: &Store, staged: &mut Staged, Value { column, row }| match row {
            Some(row) if self.columns[column].section == Section::Bytes => {
                store.stage_bytes(staged, components[column], ByteValue::at(&*self.columns[column].values, row));
            }
            Some(row) => {
                let value = (self.columns[column].values.get(row), components[column]);
                assert!(store.stage_clone_of(staged, value, map), "`read` refuses other types");
            }
            None => store.stage_unit(staged, components[column]),
        };
        let mut values = self.values.iter().peekable();
        for owner in self.labels.positions() {
            let first = staged.len();
            while let Some(&(_, value)) = values.next_if(|value| value.0 == owner) {
                stage(store, staged, value);
            }
            store.stage_required(staged, first..staged.len(), None);
            staged_entities.rows.push(staged.len());
        }
        for link in &self.links {
            let Role::Links(relation, _) = store.records()[components[link.value.column]].role else {
                unreachable!("a link's column is a relation's")
            };
            stage(store, staged, link.value);
            staged_entities.links.push((relation, labels.at(link.source), labels.at(link.target)));
        }
        staged_entities
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("entities", &self.len()).field("links", &self.links.len()).finish_non_exhaustive()
    }
}

/// # Scenes
impl World {
    /// Spawns a copy of each entity of a scene, in the order of the file. Returns the new entities by label. [`Scene`]
    /// has an example.
    ///
    /// Required components get their defaults, and keys that the world lacks are [defined](World::define). Hooks run
    /// once everything is in place, as for [`instantiate`](World::instantiate).
    ///
    /// # Errors
    /// Nothing is spawned or defined after an error.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the world has one of the scene's byte components with another
    ///   layout.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if one of the scene's keys has hooks and is being despawned.
    ///
    /// # Panics
    /// If a value's `Clone`, `Default` or `map_entities` panics. None of the scene's entities has been spawned then.
    pub fn spawn_scene(&mut self, scene: &Scene) -> Result<Labels> {
        self.prepare_change();
        let admitted = scene.columns.iter().try_for_each(|column| self.check_column(column));
        admitted.map_err(|why| why.within(format_args!("a scene cannot be spawned")))?;
        let components = Vec::from_iter(scene.columns.iter().map(|column| self.component_for_column(column)));
        let upcoming = (0..scene.len() as u64).map(|skipped| self.store.entities().upcoming(skipped));
        let labels = Labels::new(scene.labels.clone(), upcoming.collect());
        self.store.staging(|store, staged| {
            let mut staged_entities = scene.stage(store, staged, &components, &labels);
            store.commit_all(staged, &mut staged_entities);
        });
        self.run_new_entity_hooks(labels.iter().map(|(_, entity)| entity));
        Ok(labels)
    }

    /// Fails if the world has the column's key or byte component, and cannot give it the scene's values.
    fn check_column(&self, Column { section, name, codec, .. }: &Column) -> Result<()> {
        if matches!(section, Section::Keys | Section::Bytes) {
            self.store.expect_same_layout(name, &codec.descriptor)?;
            self.expect_key_not_despawning(name, codec.type_id)?;
        }
        Ok(())
    }

    fn component_for_column(&mut self, column: &Column) -> ComponentId {
        match (column.codec.kind, column.section) {
            (Kind::Link { register, .. }, _) => {
                let relation = register(&mut self.store);
                self.store.relations()[relation].column(Side::Out)
            }
            (_, Section::Keys | Section::Bytes) => self.define_component(&column.name, column.codec.descriptor),
            _ => self.store.register_type(column.codec.descriptor),
        }
    }

    /// Prepares some entities to be written as a [`Scene`]: the `roots`, and everything that would be despawned with
    /// them. Pass the result to a serde format.
    ///
    /// Entities are labelled by their ids, and children and targets keep their order. The scene leaves out run-time
    /// tags and relations, links to entities outside it, transient components, and types that the registry skips.
    /// Serializing fails if a root is dead, or if the registry neither names nor skips a type; see
    /// [`SceneView::check`].
    ///
    /// ```
    /// # use transecs::{Registry, prelude::*};
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// world.spawn_child(ship, ())?;
    ///
    /// let json = serde_json::to_string(&world.scene(&Registry::new(), [ship]))?;
    /// assert_eq!(json, r#"{"version":1,"entities":{"0v1":{},"1v1":{"links":{"transecs:child_of":["0v1"]}}}}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn scene<'a>(&'a self, registry: &'a Registry, roots: impl IntoIterator<Item = Entity>) -> SceneView<'a> {
        SceneView::new(&self.store, registry, roots.into_iter().collect())
    }
}
