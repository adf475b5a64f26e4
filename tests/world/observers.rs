//! Events that are triggered on an entity, or bubble up from it.

use crate::ordinary::*;

/// The observers that saw it.
type Trail = Vec<u32>;

fn sign(number: u32) -> impl Fn(&mut World, &mut On<Trail>) + Send + Sync {
    move |_, on| on.event_mut().push(number)
}

/// A root, its child and its grandchild.
fn family(world: &mut World) -> [Entity; 3] {
    let [root, middle, leaf] = empties(world);
    world.relate(middle, ChildOf, root).unwrap();
    world.relate(leaf, ChildOf, middle).unwrap();
    [root, middle, leaf]
}

#[test]
fn global_and_entity_observers_share_one_order() {
    let mut world = World::new();
    let [a, b] = empties(&mut world);
    assert_eq!(world.trigger(a, vec![0u32]).unwrap(), [0]);
    world.observe_entity::<Trail>(a, sign(1)).unwrap();
    world.observe::<Trail>(sign(2));
    world.observe_entity::<Trail>(b, sign(3)).unwrap();
    world.observe_entity::<Trail>(a, sign(4)).unwrap();
    world.observe::<u8>(|_, _| panic!("another type of event"));
    world.observe::<Trail>(sign(5));
    assert_eq!(world.trigger(a, Trail::new()).unwrap(), [1, 2, 4, 5]);
    assert_eq!(world.trigger(b, Trail::new()).unwrap(), [2, 3, 5]);
}

#[test]
fn an_event_need_not_be_send() {
    let mut world = World::new();
    let [entity] = empties(&mut world);
    world.observe::<std::rc::Rc<u32>>(|world, on| world.insert(on.entity(), A(**on.event())).unwrap());
    world.trigger(entity, std::rc::Rc::new(7u32)).unwrap();
    assert_eq!(world.get::<A>(entity).unwrap(), &A(7));
}

#[test]
fn only_bubble_climbs_and_it_remembers_the_origin() {
    type Path = Vec<(Entity, Entity)>;
    let mut world = World::new();
    let [root, middle, leaf] = family(&mut world);
    world.observe::<Path>(|_, on| {
        let step = (on.entity(), on.origin());
        on.event_mut().push(step);
    });
    assert_eq!(world.trigger(leaf, Path::new()).unwrap(), [(leaf, leaf)]);
    assert_eq!(world.bubble::<ChildOf, _>(leaf, Path::new()).unwrap(), [(leaf, leaf), (middle, leaf), (root, leaf)]);
}

#[test]
fn stop_lets_the_current_entitys_observers_finish() {
    let mut world = World::new();
    let [root, middle, leaf] = family(&mut world);
    world.observe_entity::<Trail>(middle, |_, on| on.stop()).unwrap();
    for (number, entity) in (1..).zip([leaf, middle, root]) {
        world.observe_entity::<Trail>(entity, sign(number)).unwrap();
    }
    world.observe::<Trail>(sign(0));
    assert_eq!(world.bubble::<ChildOf, _>(leaf, Trail::new()).unwrap(), [1, 0, 2, 0]);
}

#[test]
fn bubble_reads_each_parent_after_that_levels_observers() {
    let mut world = World::new();
    let ([root, _, leaf], [adopter]) = (family(&mut world), empties(&mut world));
    world.observe_entity::<Trail>(leaf, move |world, on| world.relate(on.entity(), ChildOf, adopter).unwrap()).unwrap();
    world.observe_entity::<Trail>(root, sign(1)).unwrap();
    world.observe_entity::<Trail>(adopter, sign(2)).unwrap();
    assert_eq!(world.bubble::<ChildOf, _>(leaf, Trail::new()).unwrap(), [2]);
}

#[test]
fn an_observer_that_despawns_the_entity_ends_the_event() {
    let mut world = World::new();
    let [_, middle, leaf] = family(&mut world);
    world.observe::<Trail>(sign(1));
    world.observe_entity::<Trail>(middle, |world, on| world.despawn(on.entity()).unwrap()).unwrap();
    world.observe::<Trail>(sign(2));
    assert_eq!(world.bubble::<ChildOf, _>(leaf, Trail::new()).unwrap(), [1, 2, 1]);
    world.check().unwrap();
}

#[test]
fn an_entitys_observers_go_with_it() {
    let endings: [fn(&mut World, Entity); 3] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, _| world.clear(),
        |world, entity| {
            let parent = world.spawn(());
            world.relate(entity, ChildOf, parent).unwrap();
            world.despawn(parent).unwrap();
        },
    ];
    for ending in endings {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let ([entity], token) = (empties(&mut world), drops.token());
        let observer = world.observe_entity::<Trail>(entity, move |_, _| panic!("{token:?} outlived its entity"));
        world.observe::<Trail>(sign(1));
        ending(&mut world, entity);
        drops.assert_each_once();
        for heir in empties::<2>(&mut world) {
            assert_eq!(world.trigger(heir, Trail::new()).unwrap(), [1]);
        }
        assert!(!world.unhook(observer.unwrap()));
        world.check().unwrap();
    }
}

#[test]
fn observers_can_be_unhooked() {
    let mut world = World::new();
    let [entity] = empties(&mut world);
    let hooks = [world.observe::<Trail>(sign(1)), world.observe_entity::<Trail>(entity, sign(2)).unwrap()];
    world.observe_entity::<Trail>(entity, sign(3)).unwrap();
    assert_eq!([hooks, hooks].map(|hooks| hooks.map(|hook| world.unhook(hook))), [[true; 2], [false; 2]]);
    assert_eq!(world.trigger(entity, Trail::new()).unwrap(), [3]);
}

#[test]
fn endless_observers_panic_naming_the_event() {
    struct Echo;
    let mut world = World::new();
    let [entity] = empties(&mut world);
    world.observe::<Echo>(|world, on| _ = world.trigger(on.entity(), Echo));
    assert_panics("Echo", || world.trigger(entity, Echo));
    world.observe::<Trail>(sign(1));
    assert_eq!(world.trigger(entity, Trail::new()).unwrap(), [1]);
}
