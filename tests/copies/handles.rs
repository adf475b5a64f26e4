//! Which handles are mapped.

use crate::*;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use transecs::MapEntities;

/// What `make` gives for an entity and its child, once that tree has been cloned, and the entities of the copy.
fn cloned<T: Component + Clone>(make: impl Fn(Entity, Entity) -> T) -> (T, [Entity; 2]) {
    let mut world = World::new();
    let root = world.spawn(());
    let child = world.spawn_child(root, ()).unwrap();
    world.insert(root, make(root, child)).unwrap();
    let copy = world.clone_tree(root).unwrap();
    (world.get::<T>(copy).unwrap().clone(), [copy, world.children(copy).next().unwrap()])
}

#[track_caller]
fn assert_follows<T: Component + Clone + PartialEq + std::fmt::Debug>(make: impl Fn(Entity, Entity) -> T) {
    let (value, [root, child]) = cloned(&make);
    assert_eq!(value, make(root, child));
}

#[test]
fn only_marked_fields_are_mapped() {
    #[derive(Component, Clone)]
    struct Homing {
        launcher: Entity,
        #[component(entities)]
        target: Option<Entity>,
    }
    let (homing, [_, child]) = cloned(|root, child| Homing { launcher: root, target: Some(child) });
    assert_eq!((homing.launcher, homing.target), (id(0, 1), Some(child)));
}

#[test]
fn the_fields_of_variants_are_mapped() {
    #[derive(Component, Clone, Debug, PartialEq)]
    enum Task {
        Idle,
        Chase(u8, #[component(entities)] Entity),
        Carry {
            #[component(entities)]
            what: Entity,
            #[component(entities)]
            to: Entity,
        },
    }
    assert_follows(|_, _| Task::Idle);
    assert_follows(|_, child| Task::Chase(1, child));
    assert_follows(|root, child| Task::Carry { what: child, to: root });
}

#[test]
fn handles_in_containers_are_mapped() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(clone)]
    struct Holds<T: Clone>(#[component(entities)] T);

    assert_follows(|a, b| Holds(vec![Some(a), None, Some(b)]));
    assert_follows(|a, b| Holds([(a, 0.5), (b, 1.5)]));
    assert_follows(|a, b| Holds((VecDeque::from([a]), Box::<[_]>::from([b]))));
    assert_follows(|a, b| Holds((BTreeSet::from([a, b]), BTreeMap::from([(a, 1), (b, 2)]))));
    #[cfg(feature = "std")]
    {
        use std::collections::{HashMap, HashSet};
        assert_follows(|a, b| Holds((HashSet::from([a, b]), HashMap::from([("hand".to_owned(), b)]))));
    }
}

#[test]
fn a_type_can_map_itself() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(entities)]
    struct Packed(u64);

    impl MapEntities for Packed {
        fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
            self.0 = map(Entity::from_bits(self.0).unwrap()).to_bits();
        }
    }
    assert_follows(|_, child| Packed(child.to_bits()));
}

#[test]
fn a_handle_that_leads_outside_the_copies_stays() {
    let mut world = World::new();
    let [outside, dead] = empties(&mut world);
    world.despawn(dead).unwrap();
    let root = world.spawn(Wields(outside));
    assert_eq!(root.index(), dead.index());
    world.spawn_child(root, Wields(dead)).unwrap();

    let copy = world.clone_tree(root).unwrap();
    assert_eq!(world.get::<Wields>(copy).unwrap().0, outside);
    assert_eq!(world.get::<Wields>(world.children(copy).next().unwrap()).unwrap().0, dead);
}

#[test]
fn clone_entity_maps_no_handle_just_as_it_maps_no_link() {
    let mut world = World::new();
    let original = world.spawn(());
    world.insert(original, Wields(original)).unwrap();
    let copy = world.clone_entity(original).unwrap();
    assert_eq!(world.get::<Wields>(copy).unwrap().0, original);
}
