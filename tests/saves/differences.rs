//! What `diff` says of each way in which two worlds can differ.

use crate::game::*;
use transecs::{Id, prelude::*};

type Found = (Option<Entity>, String, String);

fn between(ours: &World, theirs: &World) -> Vec<Found> {
    assert_ne!(ours.checksum(&registry()).unwrap(), theirs.checksum(&registry()).unwrap());
    let found = ours.diff(theirs, &registry()).unwrap();
    found.iter().map(|found| (found.entity(), found.name().to_owned(), found.to_string())).collect()
}

/// The differences between two worlds of four entities, after one change that is told which world it is in.
fn after(change: impl Fn(&mut World, [Entity; 4], bool)) -> Vec<Found> {
    let [ours, theirs] = [(World::new(), true), (shuffled_world(), false)].map(|(mut world, is_ours)| {
        let entities = [0, 1, 2, 3].map(|n| world.spawn(Position(n, 0)));
        change(&mut world, entities, is_ours);
        world
    });
    between(&ours, &theirs)
}

fn of(index: u32, name: &str, message: &str) -> Found {
    (Some(id(index, 1)), name.into(), format!("{message} in the other world"))
}

fn general(name: &str, message: &str) -> Found {
    (None, name.into(), format!("{message} in the other world"))
}

#[test]
fn a_value_is_shown_with_its_entity_and_its_name() {
    let found = after(|world, e, ours| {
        world.get_mut::<Position>(e[2]).unwrap().1 = ours.into();
        world.insert(e[usize::from(ours)], Label("x".into())).unwrap();
    });
    let expected = [
        of(0, "label", r#"`label` of entity 0v1: absent here, "x""#),
        of(1, "label", r#"`label` of entity 1v1: "x" here, absent"#),
        of(2, "position", "`position` of entity 2v1: (2, 1) here, (2, 0)"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_long_value_is_cut_down_to_where_it_differs() {
    let padding = "é".repeat(500);
    let found = after(|world, e, ours| world.insert(e[0], Label(format!("{padding}<{ours}>{padding}"))).unwrap());
    assert_says(&found[0].2, &[": ...éé", "é<true>é", "é... here", "é<false>é"]);
    assert!(found[0].2.chars().count() < 300);
}

#[test]
fn resources_keys_and_tags_are_named() {
    let found = after(|world, _, ours| world.insert_resource(Score(ours.into())));
    assert_eq!(found, [general("score", "resource `score`: 1 here, 0")]);
    let found = after(|world, _, ours| _ = ours.then(|| world.insert_resource(Score(1))));
    assert_eq!(found, [general("score", "resource `score`: 1 here, absent")]);

    let found = after(|world, e, ours| {
        let mana = world.define::<i64>("mana");
        world.set_key(e[3], mana, ours.into()).unwrap();
    });
    assert_eq!(found, [of(3, "mana", "`mana` of entity 3v1: 1 here, 0")]);
    let found = after(|world, _, ours| _ = if ours { world.define::<i64>("mana").entity() } else { world.spawn(()) });
    assert_eq!(found, [general("mana", "the entity of the run-time component `mana`: 4v1 here, none")]);

    let found = after(|world, e, ours| _ = ours.then(|| world.add_id(e[3], e[0])));
    assert_eq!(found, [of(3, "0v1", "`0v1` of entity 3v1: () here, absent")]);
}

#[test]
fn links_are_shown_with_their_values_and_in_their_order() {
    let found = after(|world, e, ours| world.relate(e[0], Likes(ours.into()), e[1]).unwrap());
    assert_eq!(found, [of(0, "likes", "`likes` targets of entity 0v1: [1v1: 1] here, [1v1: 0]")]);

    let found = after(|world, e, ours| {
        if ours { [1, 2] } else { [2, 1] }.into_iter().for_each(|n| world.relate(e[n], ChildOf, e[0]).unwrap());
    });
    let message = "`transecs:child_of` sources of entity 0v1: [1v1, 2v1] here, [2v1, 1v1]";
    assert_eq!(found, [of(0, "transecs:child_of", message)]);

    let found = after(|world, e, ours| _ = ours.then(|| world.add_id(e[0], Id::pair(e[3], e[1]))));
    let ends = ["`3v1` targets of entity 0v1: [1v1] here, []", "`3v1` sources of entity 1v1: [0v1] here, []"];
    assert_eq!(found, [of(0, "3v1", ends[0]), of(1, "3v1", ends[1])]);
}

#[test]
fn an_entity_that_one_world_lacks_is_one_difference() {
    let found = after(|world, _, ours| _ = (!ours).then(|| world.spawn((Position(0, 0), Health(1)))));
    assert_eq!(found, [of(4, "transecs:ids", "the ids differ: entity 4v1, with `health`, `position`, is alive only")]);
}

#[test]
fn the_ids_to_come_differ_though_the_entities_do_not() {
    let found = after(|world, e, ours| {
        if ours { [2, 3] } else { [3, 2] }.into_iter().for_each(|n| world.despawn(e[n]).unwrap());
    });
    let message = "the ids differ in the one that is reused after 0 more spawns: 3v3 here, 2v3";
    assert_eq!(found, [general("transecs:ids", message)]);

    let found = between(&World::with_external_ids(2), &World::new());
    assert_eq!(found[0], general("transecs:ids", "the ids differ in how many are external: 2 here, 0"));
}

#[test]
fn the_order_of_rows_and_of_empty_tables_differs_though_the_values_do_not() {
    let detour = |world: &mut World, entity| {
        world.insert(entity, Player).unwrap();
        world.remove::<Player>(entity).unwrap();
    };
    let found = after(|world, e, ours| detour(world, e[if ours { 1 } else { 3 }]));
    let message = "the order of the entities differs after the first 1: 3v1 here, 1v1";
    assert_eq!(found, [general("transecs:order", message)]);

    let found = after(|world, e, ours| _ = ours.then(|| detour(world, e[3])));
    let message = "the order of the tables differs after the first 2: 0 rows of [`player`, `position`] here, none";
    assert_eq!(found, [general("transecs:order", message)]);
}
