//! Indexed components, and `find`.

use super::*;
use std::cell::Cell as Counter;
use std::hash::{Hash, Hasher};

thread_local! {
    /// How often a `Name` has been compared, and the one whose `Hash` panics.
    static COMPARISONS: Counter<usize> = const { Counter::new(0) };
    static CURSED: Counter<&'static str> = const { Counter::new("") };
}

#[derive(Component, Clone, Debug, Default)]
#[component(indexed)]
struct Name(String);

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0 == other.0
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if !self.0.is_empty() && self.0 == CURSED.get() {
            planned_panic();
        }
        self.0.hash(state);
    }
}

fn name(name: impl ToString) -> Name {
    Name(name.to_string())
}

#[test]
fn find_yields_by_ascending_index_with_disabled_entities_and_no_resource() {
    let mut world = World::new();
    assert_eq!(list(world.find(&Slot(1))), []);
    let recycled = dead(&mut world);
    let [first, second, third, other] = empties(&mut world);
    assert!(first.index() == recycled.index() && first > second);
    world.insert(third, (Slot(1), A(0))).unwrap();
    world.insert(first, Slot(1)).unwrap();
    world.insert(second, (Slot(1), Disabled)).unwrap();
    world.insert(other, Slot(2)).unwrap();
    world.insert_resource(Slot(1));

    let found = world.find(&Slot(1));
    assert_eq!((found.len(), list(found)), (3, vec![first, second, third]));
    world.insert(first, Slot(2)).unwrap();
    assert_eq!(world.take::<Slot>(third).unwrap(), Slot(1));
    assert_eq!([1, 2].map(|slot| list(world.find(&Slot(slot)))), [vec![second], vec![first, other]]);
}

#[test]
fn a_value_that_many_share_keeps_its_order_as_they_come_and_go() {
    let (mut world, mut random) = (World::new(), Random(3));
    let entities = list(world.spawn_batch((0..scaled(600)).map(A)));
    for share in [9, 1, 10, 0, 5] {
        for _ in 0..3 * entities.len() {
            let entity = entities[random.below(entities.len())];
            if random.below(10) < share { world.insert(entity, Slot(0)) } else { world.remove::<Slot>(entity) }
                .unwrap();
        }
        assert_eq!(list(world.find(&Slot(0))), list(entities.iter().copied().filter(|&it| world.has::<Slot>(it))));
        world.check().unwrap();
    }
}

#[test]
fn every_way_to_write_leaves_the_value_filed() {
    #[derive(Component, Clone)]
    #[component(requires(Name))]
    struct Named;
    let mut world = World::new();
    let [a, b, parent] = [A(0), A(1), A(2)].map(|a| world.spawn(a));
    let assert_filed = |world: &World, value: &str, count: usize| {
        COMPARISONS.set(0);
        assert_eq!((world.find(&name("nobody")).len(), COMPARISONS.get()), (0, 0), "some value waits");
        assert_eq!(world.find(&name(value)).len(), count);
        world.check().unwrap();
    };
    let original = world.spawn(name("x"));
    assert_filed(&world, "x", 1);
    world.spawn_batch([name("x"), name("x")]);
    assert_filed(&world, "x", 3);
    world.spawn_child(parent, name("x")).unwrap();
    assert_filed(&world, "x", 4);
    world.clone_entity(original).unwrap();
    assert_filed(&world, "x", 5);
    world.insert(a, (name("x"), B(0))).unwrap();
    assert_filed(&world, "x", 6);
    world.insert(b, Named).unwrap();
    assert_filed(&world, "", 1);
    let named = world.component::<Named>();
    world.add_id(parent, named).unwrap();
    world.spawn(Named);
    assert_filed(&world, "", 3);
    let snapshot = world.snapshot().unwrap();
    Query::<()>::new().insert_all(&mut world, name("y"));
    assert_filed(&world, "y", 9);
    world.restore(&snapshot).unwrap();
    assert_filed(&world, "x", 6);
    world.clear();
    assert_filed(&world, "x", 0);
}

#[test]
fn hooks_find_what_they_can_read() {
    let (mut world, log) = (World::new(), Log::new());
    let sizes = |world: &mut World, _| [1, 2].map(|slot| world.find(&Slot(slot)).len());
    world.on_add::<Slot>(log.hook(sizes));
    world.on_replace::<Slot>(log.hook(sizes));
    world.on_set::<Slot>(log.hook(sizes));
    world.on_remove::<Slot>(log.hook(sizes));
    let entity = world.spawn(Slot(1));
    world.insert(entity, Slot(2)).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(log.take(), [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1]]);
}

#[test]
fn a_hash_that_panics_loses_no_entity_and_does_not_trouble_later_changes() {
    let mut world = World::new();
    let [early, cursed, late] = [name("bad"), name("ok"), name("ok")].map(|name| world.spawn(name));
    CURSED.set("bad");
    assert!(!survives(|| _ = world.insert(cursed, name("bad"))));
    world.insert(late, name("fine")).unwrap();
    world.compact();
    assert_eq!(list(world.find(&name("ok"))), []);
    CURSED.set("");
    assert_eq!(list(world.find(&name("bad"))), [early, cursed]);
    world.check().unwrap();

    CURSED.set("all");
    assert!(!survives(|| _ = Query::<()>::new().insert_all(&mut world, name("all"))));
    CURSED.set("");
    world.despawn(early).unwrap();
    assert_eq!(list(world.find(&name("all"))), [cursed, late]);
    world.check().unwrap();
}

#[test]
fn an_index_stays_the_same_size_while_values_come_and_go() {
    let mut world = World::new();
    let entities = list(world.spawn_batch((0..100).map(Slot)));
    let mut sizes = (1..scaled(200)).map(|round| {
        entities.iter().for_each(|&entity| world.insert(entity, Slot(round * 1000 + entity.index() / 2)).unwrap());
        world.stats().bytes()
    });
    let warm = sizes.by_ref().take(10).max();
    assert!(sizes.all(|size| Some(size) <= warm));

    let size_after = |count| {
        let mut world = World::new();
        world.spawn_batch((0..count).map(Slot));
        world.clear();
        world.compact();
        world.stats().bytes()
    };
    assert_eq!(size_after(scaled(10_000)), size_after(10));
}

#[test]
fn a_generic_component_can_be_indexed() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(indexed, tracked)]
    struct Label<T>(T);
    fn holders<T: Indexed>(value: T) -> impl Fn(Index<T>) -> Vec<Entity> {
        move |index| list(index.find(&value))
    }
    let mut world = World::new();
    let (number, text) = (world.spawn(Label(1u8)), world.spawn(Label("one")));
    assert_eq!(world.run(holders(Label(1u8))).unwrap(), [number]);
    assert_eq!(world.run(holders(Label("one"))).unwrap(), [text]);
}
