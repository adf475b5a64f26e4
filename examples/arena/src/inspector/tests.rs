//! The inspector's logic, without a window, on a world of its own.

use super::details::{Line, lines};
use super::state::State;
use serde::{Deserialize, Serialize};
use transecs::{Checkpoint, Disabled, Registry, prelude::*};

#[derive(Component, Clone, Serialize, Deserialize)]
struct Fuel(f32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Gun {
    range: (f32, f32),
    shots: u32,
}

#[derive(Component, Clone)]
struct Secret;

/// A tank that is selected, with a turret.
struct Rig {
    world: World,
    registry: Registry,
    state: State,
    tank: Entity,
    turret: Entity,
}

impl Rig {
    fn new() -> Rig {
        let registry = Registry::new().component::<Fuel>("fuel").component::<Gun>("gun");
        let (mut world, mut state) = (World::new(), State::default());
        let tank = world.spawn(Fuel(10.0));
        let turret = world.spawn_child(tank, Gun { range: (1.0, 9.5), shots: 3 }).unwrap();
        state.select(&world, tank);
        Rig { world, registry, state, tank, turret }
    }

    fn rows(&self) -> Vec<(Entity, usize)> {
        self.state.tree.rows(&self.world).iter().map(|row| (row.entity, row.depth)).collect()
    }

    fn lines(&self, entity: Entity) -> Vec<Line> {
        lines(&self.world, &self.registry, entity).unwrap()
    }

    fn type_fuel(&mut self, text: &str) {
        self.state.edit(&self.world, &self.registry, "fuel");
        self.state.draft.as_mut().unwrap().text = text.into();
    }

    /// A frame in which Enter is pressed.
    fn enter(&mut self) {
        self.state.follow(&self.world, &self.registry);
        self.state.apply(&mut self.world, &self.registry);
    }

    fn fuel(&self) -> f32 {
        self.world.get::<Fuel>(self.tank).unwrap().0
    }

    fn checkpoint(&mut self) -> Checkpoint {
        let mut checkpoint = Checkpoint::default();
        self.world.checkpoint_into(&mut checkpoint).unwrap();
        checkpoint
    }
}

#[test]
fn the_tree_lists_disabled_entities_and_the_children_of_unfolded_ones() {
    let mut rig = Rig::new();
    let template = rig.world.spawn(Disabled);
    assert_eq!(rig.rows(), [(rig.tank, 0), (template, 0)]);
    rig.state.select(&rig.world, rig.turret);
    assert_eq!(rig.rows(), [(rig.tank, 0), (rig.turret, 1), (template, 0)]);
    rig.state.tree.toggle(rig.tank);
    assert_eq!(rig.rows(), [(rig.tank, 0), (template, 0)]);
}

#[test]
fn an_entity_shows_its_values_and_its_links_in_both_directions() {
    let mut rig = Rig::new();
    rig.world.insert(rig.turret, Secret).unwrap();
    let value = |name: &str, text: &str| Line::Value { name: name.into(), text: text.into() };
    let link = |outward, other| Line::Link { relation: "ChildOf".into(), outward, other };
    assert_eq!(rig.lines(rig.tank), [value("fuel", "10.0"), link(false, rig.turret)]);
    let gun = value("gun", "(range: (1.0, 9.5), shots: 3)");
    assert_eq!(rig.lines(rig.turret), [gun, Line::Unregistered(1), link(true, rig.tank)]);

    for _ in 0..99 {
        rig.world.spawn_child(rig.tank, ()).unwrap();
    }
    assert_eq!(rig.lines(rig.tank)[1..], [Line::ManyLinks { relation: "ChildOf".into(), outward: false, count: 100 }]);
}

#[test]
fn an_edit_changes_the_value() {
    let mut rig = Rig::new();
    rig.type_fuel(" 25 ");
    rig.enter();
    assert_eq!(rig.fuel(), 25.0);
    assert!(rig.state.draft.is_none() && rig.state.problem.is_none());
}

#[test]
fn a_bad_edit_is_reported_and_changes_nothing() {
    let mut rig = Rig::new();
    rig.world.on_set::<Fuel>(|_, _| panic!("a bad edit was inserted"));
    for text in ["", "full", "(1, 2)", "25 litres", "25 26", "25,", "25)", "25u8", "25 /*", "#![enable("] {
        rig.type_fuel(text);
        rig.enter();
        assert!(rig.state.problem.is_some(), "`{text}` was accepted");
        assert_eq!(rig.state.draft.as_ref().unwrap().text, text);
        assert_eq!(rig.fuel(), 10.0);
    }
}

#[test]
fn a_selection_that_dies_is_dropped_with_its_draft() {
    let mut rig = Rig::new();
    rig.type_fuel("25");
    rig.world.despawn(rig.tank).unwrap();
    rig.enter();
    assert!(rig.state.selected.is_none() && rig.state.draft.is_none());
    assert_eq!(rig.state.problem, Some(format!("entity {} is gone", rig.tank)));
}

#[test]
fn a_draft_does_not_bring_back_a_component_that_the_game_removed() {
    let mut rig = Rig::new();
    rig.type_fuel("25");
    rig.world.remove::<Fuel>(rig.tank).unwrap();
    rig.enter();
    assert!(!rig.world.has::<Fuel>(rig.tank) && rig.state.problem.is_some());
}

#[test]
fn a_rewind_or_a_load_keeps_the_selection_and_drops_the_draft() {
    let mut rig = Rig::new();
    let (past, save) = (rig.checkpoint(), serde_json::to_string(&rig.world.save(&rig.registry)).unwrap());
    for load in [false, true] {
        rig.type_fuel("25");
        match load {
            false => rig.world.rewind(&past).unwrap(),
            true => rig.world.load(&rig.registry, &mut serde_json::Deserializer::from_str(&save)).unwrap(),
        }
        rig.enter();
        assert_eq!((rig.state.selected, rig.fuel()), (Some(rig.tank), 10.0));
        assert!(rig.state.draft.is_none() && rig.state.problem.is_some());
    }
}

#[test]
fn a_handle_that_is_issued_again_after_a_rewind_is_not_selected() {
    let mut rig = Rig::new();
    let past = rig.checkpoint();
    let shell = rig.world.spawn(());
    rig.state.select(&rig.world, shell);
    rig.world.rewind(&past).unwrap();
    rig.enter();
    assert_eq!(rig.world.spawn(Fuel(1.0)), shell);
    rig.enter();
    assert_eq!(rig.state.selected, None);
}

#[test]
fn a_component_can_be_removed_unless_its_entity_is_disabled() {
    let mut rig = Rig::new();
    rig.world.insert(rig.tank, Disabled).unwrap();
    rig.state.remove(&mut rig.world, &rig.registry, "fuel");
    assert!(rig.world.has::<Fuel>(rig.tank));
    rig.world.remove::<Disabled>(rig.tank).unwrap();
    rig.state.remove(&mut rig.world, &rig.registry, "fuel");
    assert!(!rig.world.has::<Fuel>(rig.tank));
}
