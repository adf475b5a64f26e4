//! Transient components: copies leave them out, moves carry them, and they change no id and no order.

use crate::common::panic_message;
use std::sync::{Arc, Mutex};
use transecs::{ReadWrite, Requirements, prelude::*};

/// Not `Clone`.
#[derive(Component, Default, Debug, PartialEq)]
#[component(transient)]
struct Sprite(u8);

#[derive(Component, Clone, Default)]
#[component(maybe, transient)]
struct Glow;

#[derive(Component, Clone, Default)]
struct Unit;

#[derive(Component, Clone)]
struct Frozen;

#[derive(Component, Clone)]
#[component(maybe)]
struct Spared;

#[derive(Component, Clone)]
#[component(requires(Sprite, Unit))]
struct Knight;

#[test]
fn copies_leave_transient_values_out() {
    let mut world = World::new();
    let root = world.spawn((Unit, Sprite(1), Glow));
    world.spawn_child(root, (Unit, Sprite(2), Glow)).unwrap();
    world.on_add::<Sprite>(|_, _| panic!("no copy has one"));

    world.clone_entity(root).unwrap();
    world.clone_tree(root).unwrap();
    world.instantiate(root, ()).unwrap();
    assert_eq!(world.iter::<&Unit>().count(), 7);
    assert_eq!((world.iter::<&Sprite>().count(), world.iter::<&Glow>().count()), (2, 2));
}

#[test]
fn a_copy_gets_the_default_of_a_transient_component_that_it_requires() {
    let mut world = World::new();
    let root = world.spawn((Knight, Sprite(1)));
    let child = world.spawn_child(root, (Knight, Sprite(2))).unwrap();
    world.remove::<Unit>(child).unwrap();

    let copies = [(world.clone_tree(root).unwrap(), 0), (world.instantiate(root, Sprite(7)).unwrap(), 7)];
    for (copy, sprite) in copies {
        let child = world.children(copy).next().unwrap();
        assert_eq!([copy, child].map(|entity| world.get::<Sprite>(entity).unwrap().0), [sprite, 0]);
        assert!(!world.has::<Unit>(child), "another requirement that was removed stays removed");
    }
    world.check().unwrap();
}

#[test]
fn moves_between_worlds_carry_transient_values() {
    let (mut world, mut other) = (World::new(), World::new());
    let [taken, appended] = [1, 2].map(|n| other.spawn(Sprite(n)));
    let taken = world.spawn_built(&mut other.take_entity(taken).unwrap());
    let appended = world.append(&mut other).unwrap().get(appended).unwrap();
    assert_eq!([taken, appended].map(|entity| world.get::<Sprite>(entity).unwrap().0), [1, 2]);
}

#[test]
fn a_transient_value_on_a_key_changes_no_id_of_an_append() {
    let (mut world, mut other) = (World::new(), World::new());
    let (ours, theirs) = (world.define::<u8>("mana").entity(), other.define::<u8>("mana").entity());
    other.insert(theirs, Sprite(1)).unwrap();
    assert_eq!((world.append(&mut other).unwrap().get(theirs), world.len()), (Some(ours), 1));
    [world, other].iter().for_each(|world| world.check().unwrap());
}

/// Two tables of units whose rows are not in the order of their slots, and the last of which has some that are spared.
fn army(world: &mut World) -> Vec<Entity> {
    let units: Vec<_> = world.spawn_batch((0..24).map(|_| Unit)).collect();
    [3, 9, 1].into_iter().for_each(|n| world.despawn(units[n]).unwrap());
    world.spawn_batch((0..3).map(|_| Unit));
    let tag = world.spawn(());
    [20, 12, 17, 14, 22, 13, 19].into_iter().for_each(|n| world.add_id(units[n], tag).unwrap());
    [20, 14, 13].into_iter().for_each(|n| world.insert(units[n], Spared).unwrap());
    world.iter::<(Entity, &Unit)>().map(|(entity, _)| entity).collect()
}

/// The order of the rows, and the ids to come.
fn outcome(world: &mut World) -> Vec<Entity> {
    world.check().unwrap();
    let rows: Vec<_> = world.iter::<Entity>().collect();
    rows.into_iter().chain(world.spawn_batch((0..30).map(|_| ()))).collect()
}

#[test]
fn the_hooks_of_a_transient_component_change_no_id_and_no_order_of_a_bulk_call() {
    type Units = Query<(), (With<Unit>, Without<Spared>)>;
    let calls: [fn(&mut World) -> usize; 3] = [
        |world| Units::new().despawn_all(world),
        |world| Units::new().insert_all(world, (Frozen, Glow)),
        |world| Units::new().remove_all::<(Unit, Glow)>(world),
    ];
    for (nth, call) in calls.into_iter().enumerate() {
        let (mut server, mut client, heard) = (World::new(), World::new(), Arc::new(Mutex::new(0)));
        army(&mut server);
        army(&mut client).into_iter().step_by(2).for_each(|unit| client.insert(unit, Glow).unwrap());
        let [on_set, on_remove] = [heard.clone(), heard.clone()];
        client.on_set::<Glow>(move |_, _| *on_set.lock().unwrap() += 1);
        client.on_remove::<Glow>(move |_, _| *on_remove.lock().unwrap() += 1);
        let glowing = Query::<&Glow, Without<Spared>>::new().iter(&client).count();

        assert_eq!((call(&mut server), call(&mut client)), (21, 21));
        assert_eq!(outcome(&mut client), outcome(&mut server), "call {nth}");
        assert_eq!(*heard.lock().unwrap(), if nth == 1 { 21 } else { glowing }, "call {nth}");
    }
}

#[test]
fn the_hook_of_a_transient_component_may_spawn_during_a_bulk_despawn() {
    let mut world = World::new();
    let spare: Vec<_> = world.spawn_batch((0..20).map(|_| ())).collect();
    world.spawn_batch((0..4).map(|_| (Unit, Glow)));
    spare.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    world.on_remove::<Glow>(|world, _| _ = (world.spawn_batch((0..3).map(|_| Frozen)).count(), world.reserve()));

    assert_eq!(Query::<(), With<Unit>>::new().despawn_all(&mut world), 4);
    assert_eq!((world.len(), world.iter::<&Frozen>().count()), (16, 12));
    world.check().unwrap();
}

#[test]
fn a_transient_component_with_requirements_is_refused_before_anything_changes() {
    #[derive(Default)]
    struct Demanding;

    impl Component for Demanding {
        type Mode = ReadWrite;
        const MAYBE: bool = true;
        const TRANSIENT: bool = true;

        fn requires(requirements: &mut Requirements) {
            requirements.add::<Unit>();
        }
    }

    #[derive(Component)]
    #[component(requires(Demanding))]
    struct Indirect;

    let mut world = World::new();
    let before = world.stats();
    for message in [panic_message(|| world.spawn(Demanding)), panic_message(|| world.component::<Indirect>())] {
        assert!(message.contains("the transient component") && message.contains("Demanding` requires"), "{message}");
    }
    assert_eq!(world.stats(), before);
    world.check().unwrap();
}
