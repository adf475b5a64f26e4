//! `append`.

use crate::*;
use transecs::{Disabled, EntityMap, Id};

#[track_caller]
fn append(world: &mut World, other: &mut World) -> EntityMap {
    let before = world.len();
    let map = world.append(other).unwrap();
    world.check().unwrap();
    other.check().unwrap();
    assert!(other.is_empty() && world.len() == before + map.len());
    assert!(map.iter().all(|(old, new)| !other.contains(old) && world.contains(new) && map.get(old) == Some(new)));
    map
}

/// Entities in one table, with every kind of storage, and gaps between their indexes.
fn level(world: &mut World, count: u32) -> Vec<(Entity, u32)> {
    let all = Vec::from_iter((0..count).map(|n| (world.spawn((Health(n), name(&n.to_string()))), n)));
    for &(entity, n) in &all {
        match n % 7 {
            1 => world.insert(entity, Stunned(n as u16)).unwrap(),
            2 => world.insert(entity, Plan([n; 32])).unwrap(),
            3 => world.despawn(entity).unwrap(),
            _ => {}
        }
    }
    all.into_iter().filter(|&(entity, _)| world.contains(entity)).collect()
}

#[test]
fn values_of_every_storage_arrive_whether_columns_are_traded_or_copied() {
    let large = if cfg!(miri) { 160 } else { 1000 };
    for (here, there) in [(0, 9), (9, 9), (0, large), (9, large), (large, 9), (large, large)] {
        let (mut world, mut other) = (World::new(), World::new());
        let mut expected = level(&mut world, here);
        // Twice, so that the other world is used again after it has given up its columns.
        for _ in 0..2 {
            let theirs = level(&mut other, there);
            let map = append(&mut world, &mut other);
            expected.extend(theirs.into_iter().map(|(old, n)| (map.get(old).unwrap(), n)));
        }
        for (entity, n) in expected {
            let (stunned, plan) = ((n % 7 == 1).then_some(Stunned(n as u16)), (n % 7 == 2).then_some(Plan([n; 32])));
            assert_eq!(
                world.fetch::<(&Health, &Name, Option<&Stunned>, Option<&Plan>)>(entity).unwrap(),
                (&Health(n), &name(&n.to_string()), stunned.as_ref(), plan.as_ref())
            );
        }
    }
}

#[test]
fn a_column_is_handed_over_to_an_empty_table_and_queries_of_both_worlds_follow() {
    let (mut world, mut other) = (World::new(), World::new());
    let (mut ours, mut theirs) = (Query::<&Socket>::new(), Query::<&Socket>::new());
    let gone = world.spawn(Socket(0));
    assert_eq!(ours.view(&world).get(gone).unwrap().0, 0);
    world.despawn(gone).unwrap();
    let first = other.spawn_batch((1..=200).map(Socket)).next().unwrap();
    let address: *const Socket = theirs.view(&other).get(first).unwrap();

    let first = append(&mut world, &mut other).get(first).unwrap();
    assert!(std::ptr::eq(ours.view(&world).get(first).unwrap(), address));
    let next = other.spawn(Socket(7));
    assert_eq!((theirs.view(&other).get(next).unwrap().0, world.get::<Socket>(first).unwrap().0), (7, 1));
}

#[test]
fn new_ids_are_those_of_spawning_in_the_order_of_the_old_ones() {
    let (mut world, mut other) = (World::new(), World::new());
    let [freed, _] = empties(&mut world);
    world.despawn(freed).unwrap();
    let olds = [other.spawn(Health(1)), other.spawn(()), other.spawn(Health(2)), other.reserve()];
    let map = append(&mut world, &mut other);
    assert!(map.iter().eq(olds.into_iter().zip([id(0, 3), id(2, 1), id(3, 1), id(4, 1)])));
    assert_eq!([id(0, 3), id(4, 1)].map(|stranger| map.get(stranger)), [None; 2]);
    assert!(append(&mut world, &mut other).is_empty());
}

#[test]
fn links_and_tags_lead_to_the_new_entities_in_the_same_order() {
    let (mut world, mut other) = (World::new(), World::new());
    empties::<3>(&mut world);
    let olds @ [a, b, c, team, follows] = empties(&mut other);
    for (source, target, text) in [(c, a, "ca"), (b, c, "bc"), (b, a, "ba"), (a, a, "aa")] {
        other.relate(source, likes(text), target).unwrap();
        other.add_id(source, Id::pair(follows, target)).unwrap();
    }
    other.relate(a, Guards(c), b).unwrap();
    other.add_id(b, team).unwrap();

    let map = append(&mut world, &mut other);
    let [a, b, c, team, follows] = olds.map(|old| map.get(old).unwrap());
    assert!(world.sources::<Likes>(a).eq([c, b, a]) && world.targets::<Likes>(b).eq([c, a]));
    assert!(world.each(Id::pair(follows, a)).eq([c, b, a]) && world.each(team).eq([b]));
    assert_eq!((world.link(b, a).unwrap(), world.link(a, b).unwrap()), (&likes("ba"), &Guards(c)));
    assert_eq!((world.stats().links(), other.stats().links()), (9, 0));
}

#[test]
fn a_handle_to_no_moved_entity_is_never_alive() {
    let (mut world, mut other) = (World::new(), World::new());
    empties::<4>(&mut world);
    let [sword, dead] = empties(&mut other);
    let of_type = other.component::<Health>();
    let holders = [sword, dead, of_type].map(|handle| other.spawn((Wields(handle), Owner(handle))));
    other.despawn(dead).unwrap();

    let map = append(&mut world, &mut other);
    let [armed, rest @ ..] = holders.map(|old| map.get(old).unwrap());
    assert!(world.find(&Owner(map.get(sword).unwrap())).eq([armed]));
    empties::<8>(&mut world);
    assert!(rest.iter().all(|&holder| !world.contains(world.get::<Wields>(holder).unwrap().0)));
}

#[test]
fn handles_that_are_never_alive_still_differ() {
    #[derive(Component)]
    struct Grudges(#[component(entities)] std::collections::BTreeMap<Entity, u32>);

    let (mut world, mut other) = (World::new(), World::new());
    other.spawn(Grudges([(id(5, 1), 1), (id(5, 3), 2), (id(6, 1), 3)].into()));
    append(&mut world, &mut other);
    let grudges = &world.iter::<&Grudges>().next().unwrap().0;
    assert!(grudges.len() == 3 && grudges.keys().all(|&enemy| !world.contains(enemy)));
}

#[test]
fn keys_are_matched_by_name_and_type() {
    let (mut world, mut other) = (World::new(), World::new());
    let (mana, _) = (world.define::<u32>("mana"), world.define::<u8>("heat"));
    let (their_mana, their_heat) = (other.define::<u32>("mana"), other.define::<f32>("heat"));
    let wizard = other.spawn(());
    other.set_key(wizard, their_mana, 40).unwrap();
    other.set_key(wizard, their_heat, 0.5).unwrap();

    let map = append(&mut world, &mut other);
    let (wizard, heat) = (map.get(wizard).unwrap(), world.key::<f32>("heat").unwrap());
    assert_eq!((world.get_key(wizard, mana).unwrap(), world.get_key(wizard, heat).unwrap()), (&40, &0.5));
    assert_eq!(map.get(their_mana.entity()), Some(mana.entity()));
    // So unloading what was moved leaves the keys that the world had.
    assert!(map.iter().map(|(_, new)| new).eq([heat.entity(), wizard]));
    assert!(other.key::<u32>("mana").is_err());
}

#[test]
fn a_matched_keys_entity_that_holds_something_arrives_as_an_ordinary_one() {
    let (mut world, mut other) = (World::new(), World::new());
    let (ours, theirs) = (world.define::<u32>("mana"), other.define::<u32>("mana"));
    other.set_key(theirs.entity(), theirs, 3).unwrap();
    let moved = append(&mut world, &mut other).get(theirs.entity()).unwrap();
    assert!(moved != ours.entity() && world.iter_key(ours).eq([(moved, &3)]));
}

#[test]
fn the_entities_of_types_stay_and_links_to_them_are_kept() {
    let (mut world, mut other) = (World::new(), World::new());
    world.component::<Name>();
    other.insert_resource(Health(5));
    let ([fan, tag], theirs) = (empties(&mut other), other.component::<Health>());
    other.relate(fan, likes("up"), theirs).unwrap();
    other.add_id(fan, Id::pair(theirs, tag)).unwrap();
    for (text, target) in [("down", fan), ("self", theirs)] {
        other.relate(theirs, likes(text), target).unwrap();
    }
    other.add_id(theirs, tag).unwrap();
    other.add_id(theirs, Id::pair(tag, theirs)).unwrap();

    let map = append(&mut world, &mut other);
    let ([fan, tag], ours) = ([fan, tag].map(|old| map.get(old).unwrap()), world.component::<Health>());
    assert_eq!(world.link::<Likes>(fan, ours).unwrap().0, "up");
    assert!(world.has_id(fan, Id::pair(ours, tag)) && world.stats().links() == 2 && !world.has_resource::<Health>());
    assert!(other.targets::<Likes>(theirs).eq([theirs]) && other.stats().links() == 1);
    assert_eq!(other.resource::<Health>().unwrap().0, 5);
}

#[test]
fn only_this_worlds_hooks_run_and_they_find_everything_in_place() {
    let (mut world, mut other, log) = (World::new(), World::new(), Log::default());
    empties::<2>(&mut world);
    let [knight, sword] = [other.spawn(Health(1)), other.spawn(Health(2))];
    other.relate(sword, ChildOf, knight).unwrap();
    other.insert(knight, Wields(sword)).unwrap();
    other.on_remove::<Health>(log.hook("theirs"));
    other.observe_entity::<u8>(knight, |_, _| unreachable!("its entity has gone")).unwrap();
    world.on_add::<Health>(log.hook("add"));
    world.on_add::<Wields>(|world, knight| {
        assert_eq!(world.parent(world.get::<Wields>(knight).unwrap().0), Some(knight))
    });
    let related = log.hook("relate");
    world.on_relate::<ChildOf>(move |world, source, _| related(world, source));

    append(&mut world, &mut other);
    assert_eq!(log.take(), [("add", id(2, 1)), ("add", id(3, 1)), ("relate", id(3, 1))]);
    let next = other.spawn(Health(3));
    other.trigger(next, 0_u8).unwrap();
    other.despawn(next).unwrap();
    assert_eq!(log.take(), [("theirs", next)]);
}

#[test]
fn tracked_values_count_as_added_and_disabled_ones_once_they_are_enabled() {
    let (mut world, mut other) = (World::new(), World::new());
    let mut added = Query::<&Health, Added<Health>>::new();
    world.spawn_batch((0..100).map(|_| Health(0)));
    assert_eq!(added.iter(&world).count(), 100);
    let [_, hidden] = [other.spawn(Health(1)), other.spawn((Health(2), Disabled))];

    let hidden = append(&mut world, &mut other).get(hidden).unwrap();
    assert!(added.iter(&world).eq([&Health(1)]));
    world.remove::<Disabled>(hidden).unwrap();
    assert!(added.iter(&world).eq([&Health(2)]));
}

#[test]
fn a_world_cannot_be_appended_inside_its_own_hook() {
    let mut other = World::new();
    other.on_add::<Health>(|other, _| assert_refused(World::new().append(other), ErrorKind::InProgress, &["hook"]));
    other.spawn(Health(1));
    assert_eq!(other.len(), 1);
}

#[test]
#[cfg_attr(miri, ignore)]
fn streaming_chunks_with_tags_and_keys_keeps_memory_flat() {
    let (mut world, mut other) = (World::new(), World::new());
    world.define::<u32>("mana");
    let mut stream = |chunks: usize| {
        for _ in 0..chunks {
            let (mana, [team, follows]) = (other.define::<u32>("mana"), empties(&mut other));
            for (entity, n) in level(&mut other, 20) {
                other.set_key(entity, mana, n).unwrap();
                other.add_id(entity, team).unwrap();
                other.add_id(entity, Id::pair(follows, team)).unwrap();
            }
            world.append(&mut other).unwrap().iter().for_each(|(_, new)| world.despawn(new).unwrap());
        }
        world.stats().bytes() + other.stats().bytes()
    };
    let early = (0..200).map(|_| stream(1)).max().unwrap();
    let late = stream(1500);
    assert!(late <= early + early / 4, "{early} bytes have become {late}");
}
