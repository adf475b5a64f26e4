//! Scenes: entities under labels, in a form that people write. `docs/scenes.md` defines the format.
//!
//! `read` parses one, and `check` follows its links and measures its bytes. A `Scene` that exists has passed both,
//! so only the world can keep it from being spawned.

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
use crate::store::{Store, newcomers::Newcomers, staged::Staged};
use crate::world::World;
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::fmt;
use labels::{LabelSet, Position};
use serde::Deserializer;

/// The version that is written. Every one from 1 up is read.
const VERSION: u64 = 1;
const SCENE_FIELDS: [&str; 3] = ["version", "bytes", "entities"];
/// The fields of an entity, and what each holds.
const ENTITY_FIELDS: [(&str, Section); 4] = [
    ("components", Section::Components),
    ("keys", Section::Keys),
    ("bytes", Section::Bytes),
    ("links", Section::Targets),
];

/// Entities that have been read from a file and checked, to spawn into any world any number of times.
///
/// It can be JSON, RON or TOML. `docs/scenes.md`, in the source, defines the format.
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
    /// The values of all entities, in order, each with its owner.
    values: Vec<(Position, Value)>,
    /// In the order of the file, and so of their sources.
    links: Vec<Link>,
}

/// All the values that a scene has under one name.
struct Column {
    section: Section,
    name: Box<str>,
    /// For a byte component, its descriptor is the one that the scene defines.
    codec: Codec,
    values: Box<dyn Buffer>,
}

#[derive(Clone, Copy)]
struct Value {
    column: usize,
    /// Its place among the column's values. Those of a type without data are not kept.
    row: Option<usize>,
}

struct Link<Target = Position> {
    source: Position,
    target: Target,
    value: Value,
}

impl Scene {
    /// Parses a scene, and checks all of it. Whether anything follows it in the input is for the caller to ask the
    /// deserializer.
    ///
    /// # Errors
    /// If the input is malformed or of a newer version, if it has an unknown or repeated field, name or label, if its
    /// links break their relation's rules, or if one of its types is not `Clone`. The message names the entity's label
    /// and the component.
    pub fn read<'de>(registry: &Registry, deserializer: impl Deserializer<'de>) -> Result<Scene> {
        read::read(registry, deserializer)
    }

    /// How many entities it has.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Stages every value for the entities that `labels` will stand for. `components` has the world's for each column.
    fn stage(&self, store: &mut Store, staged: &mut Staged, components: &[ComponentId], labels: &Labels) -> Newcomers {
        let mut newcomers = Newcomers::default();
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
            newcomers.rows.push(staged.len());
        }
        for link in &self.links {
            let Role::Links(relation, _) = store.records()[components[link.value.column]].role else {
                unreachable!("a link's column is a relation's")
            };
            stage(store, staged, link.value);
            newcomers.links.push((relation, labels.at(link.source), labels.at(link.target)));
        }
        newcomers
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("entities", &self.len()).field("links", &self.links.len()).finish_non_exhaustive()
    }
}

impl World {
    /// Spawns a copy of each entity of a scene, in order, and says which entity each label has become.
    ///
    /// Required components get their defaults, and keys that the world lacks are [defined](World::define). Once
    /// everything is in place, hooks run as for [`instantiate`](World::instantiate). After a panic in a `Clone`, a
    /// `Default` or a `map_entities`, none of the scene's entities has been spawned.
    ///
    /// [`Scene`] has an example.
    ///
    /// # Errors
    /// If the world has one of the scene's byte components with another layout, or one of its keys has hooks and is
    /// being despawned. Nothing is spawned or defined then.
    pub fn spawn_scene(&mut self, scene: &Scene) -> Result<Labels> {
        self.prepare_change();
        let admitted = scene.columns.iter().try_for_each(|column| self.admit_column(column));
        admitted.map_err(|why| why.within(format_args!("a scene cannot be spawned")))?;
        let components = Vec::from_iter(scene.columns.iter().map(|column| self.component_for_column(column)));
        let upcoming = (0..scene.len() as u64).map(|skipped| self.store.entities().upcoming(skipped));
        let labels = Labels::new(scene.labels.clone(), upcoming.collect());
        self.store.staging(|store, staged| {
            let mut newcomers = scene.stage(store, staged, &components, &labels);
            store.commit_all(staged, &mut newcomers);
        });
        self.announce_newcomers(labels.iter().map(|(_, entity)| entity));
        Ok(labels)
    }

    fn admit_column(&self, Column { section, name, codec, .. }: &Column) -> Result<()> {
        if matches!(section, Section::Keys | Section::Bytes) {
            self.store.expect_same_layout(name, &codec.values)?;
            self.expect_key_staying(name, codec.stored)?;
        }
        Ok(())
    }

    fn component_for_column(&mut self, column: &Column) -> ComponentId {
        match (column.codec.kind, column.section) {
            (Kind::Link { register, .. }, _) => {
                let relation = register(&mut self.store);
                self.store.relations()[relation].column(Side::Out)
            }
            (_, Section::Keys | Section::Bytes) => self.define_component(&column.name, column.codec.values),
            _ => self.store.register_type(column.codec.values),
        }
    }

    /// Some entities and all that would be despawned with them, to hand to a serde format as a [`Scene`].
    ///
    /// Entities are labelled by their ids, and children and targets keep their order. Run-time tags and relations are
    /// left out, as are links that lead outside, transient components and types that the registry skips. Serializing
    /// fails if a root is dead, or if a type is neither named nor skipped; see [`SceneView::check`].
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
