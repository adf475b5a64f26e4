//! Writes some entities of either world as a scene, reads that, and spawns it. As with `append`, a rehearsal on a clone
//! says which ids the entities will have.

use super::annex::Annex;
use super::arrivals::Mapping;
use super::compare::sorted;
use super::decode::Calls;
use super::driver::Shared;
use super::handles::NEVER_ALIVE;
use super::keys::Name;
use super::model::{Rel, Row, RuntimeId, with_required};
use super::saves::Format;
use super::values::unfused;
use std::collections::{BTreeMap, BTreeSet};
use transecs::{Entity, Scene, World};

/// A scene, and what the model had when it was written.
struct Written {
    scene: Scene,
    /// By label.
    rows: BTreeMap<String, (Entity, Row)>,
    keys: BTreeMap<Entity, Name>,
}

impl Shared {
    pub fn scene(&self, world: &mut World, annex: Option<&mut Annex>, mut calls: Calls) {
        let written = match annex.filter(|_| calls.below(3) == 0) {
            Some(annex) => {
                annex.fill(&mut calls, 3, false);
                annex.state.write_scene(&annex.world, &mut calls)
            }
            None => self.write_scene(world, &mut calls),
        };
        let Some(written) = written else { return };
        for _ in 0..=calls.below(4) / 3 {
            self.spawn_scene(world, &written);
        }
    }

    /// `None` if a root is dead, or the scene would be large.
    fn write_scene(&self, world: &World, calls: &mut Calls) -> Option<Written> {
        let mut state = self.lock();
        let roots = Vec::from_iter((0..=calls.below(3)).map(|_| calls.entity(&mut state)));
        let (registry, format) = (&state.types.registry, [Format::Json, Format::Postcard][calls.below(2)]);
        state.note(format_args!("a scene of {roots:?} in {format:?}"));
        let view = world.scene(registry, roots.iter().copied());
        let are_alive = roots.iter().all(|&root| state.model.is_alive(root));
        assert_eq!(view.check().is_ok(), are_alive);
        let mut family = BTreeSet::from_iter(roots);
        state.model.spread_doom(&mut family);
        if !are_alive || family.len() > if state.has_room() { 20 } else { 2 } {
            return None;
        }
        let rows = family.iter().map(|it| (it.to_string(), (*it, state.model.rows[it].without_transients()))).collect();
        let keys = Name::ALL.into_iter().filter_map(|name| Some((state.living_key(name)?, name))).collect();
        drop(state);
        Some(Written { scene: format.read_scene(registry, &format.write(&view)), rows, keys })
    }

    fn spawn_scene(&self, world: &mut World, Written { scene, rows, keys: names }: &Written) {
        let (labels, keys) = unfused(|| {
            let mut clone = world.try_clone().unwrap();
            let labels = clone.spawn_scene(scene).unwrap();
            let key = |(&old, name): (_, &Name)| Some((old, name.find(&clone)?.entity()));
            (labels, names.iter().filter_map(key).collect::<Mapping>())
        });
        assert_eq!(sorted(labels.iter().map(|it| it.0)), sorted(rows.keys().map(|it| &it[..])), "the labels");
        let inside: Mapping = rows.iter().map(|(label, it)| (it.0, labels.get(label).unwrap())).collect();
        let spawned = |(label, entity): (&str, Entity)| {
            let mut row = rows[label].1.clone();
            row.ids.retain(|id, _| id.tag().is_some_and(|tag| names.contains_key(&tag)));
            row.targets.iter_mut().for_each(|links| links.retain(|link| inside.contains_key(&link.0)));
            // Sources other than children come in the order of the file.
            Rel::ALL.into_iter().filter(|&rel| rel != Rel::ChildOf).for_each(|rel| row.sources[rel as usize].clear());
            with_required(&mut row.values);
            let handle = |old| *inside.get(&old).unwrap_or(&NEVER_ALIVE);
            (entity, row.mapped(&inside, handle, |id| RuntimeId::Tag(keys[&id.entities()[0]])))
        };
        let found = self.arrive(world, labels.iter().map(spawned).collect(), |world| world.spawn_scene(scene).unwrap());
        assert!(found.iter().eq(labels.iter()), "the clone gave {labels:?}, not {found:?}");
    }
}
