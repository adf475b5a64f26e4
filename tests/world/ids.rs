//! Entities as tags and relations, and the entities that stand for Rust types.

use crate::ordinary::*;

#[test]
fn any_entity_can_be_a_tag() {
    let mut world = World::new();
    let [tag, other] = empties(&mut world);
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn(A(n)));
    let (mut with, mut without) = (Query::<&A>::new().with_id(tag), Query::<&A>::new().without_id(tag));
    assert_eq!((with.iter(&world).count(), without.iter(&world).count(), world.each(tag).count()), (0, 3, 0));
    for holder in [a, c, a, tag] {
        world.add_id(holder, tag).unwrap();
    }
    assert!(world.has_id(a, tag) && !world.has_id(b, tag) && !world.has_id(a, other));
    assert_eq!(sorted(world.each(tag)), [tag, a, c]);
    assert_eq!((sorted(with.iter(&world).map(|a| a.0)), list(without.iter(&world))), (vec![1, 3], vec![&A(2)]));
    for _ in 0..2 {
        world.remove_id(a, tag).unwrap();
    }
    assert_eq!(list(with.iter(&world)), [&A(3)]);
    world.check().unwrap();
}

#[test]
fn an_id_added_to_a_used_query_takes_effect() {
    let mut world = World::new();
    let [tag, holder] = empties(&mut world);
    world.add_id(holder, tag).unwrap();
    let mut query = Query::<Entity>::new();
    assert_eq!(query.iter(&world).count(), 2);
    assert_eq!(list(query.with_id(tag).iter(&world)), [holder]);
}

#[test]
fn a_despawned_tag_leaves_every_holder_and_its_slots_next_owner_inherits_nothing() {
    let mut world = World::new();
    let [tag] = empties(&mut world);
    let holders = [world.spawn(A(1)), world.spawn((A(2), Sometimes(2), Health(2))), world.spawn((A(3), Disabled))];
    holders.iter().chain([&tag]).for_each(|&holder| world.add_id(holder, tag).unwrap());
    let (mut with, mut without) = (Query::<&A>::new().with_id(tag), Query::<&A>::new().without_id(tag));
    let mut changed = Query::<Entity, Changed<Health>>::new();
    assert_eq!((with.iter(&world).count(), without.iter(&world).count(), changed.iter(&world).count()), (2, 0, 1));

    world.despawn(tag).unwrap();
    let heir = world.spawn(());
    assert_eq!(heir.index(), tag.index());
    assert!(holders.iter().all(|&holder| !world.has_id(holder, tag) && !world.has_id(holder, heir)));
    assert_eq!((world.each(tag).count(), world.each(heir).count()), (0, 0));
    world.add_id(holders[0], heir).unwrap();
    assert!(!world.has_id(holders[0], tag));
    assert_eq!((with.iter(&world).count(), without.iter(&world).count(), changed.iter(&world).count()), (0, 2, 0));
    assert_eq!(holders.map(|holder| world.get::<A>(holder).unwrap().0), [1, 2, 3]);
    assert_eq!(world.get::<Sometimes>(holders[1]).unwrap(), &Sometimes(2));
    world.check().unwrap();
}

#[test]
fn tags_that_come_and_go_leave_memory_flat() {
    let mut world = World::new();
    let holder = world.spawn(A(1));
    let mut query = Query::<&A>::new();
    let mut churn = |world: &mut World| {
        let sizes = (0..scaled(2000)).map(|_| {
            let tag = world.spawn(());
            world.add_id(holder, tag).unwrap();
            world.add_id(holder, Id::pair(tag, holder)).unwrap();
            assert_eq!(list(query.iter(world)), [&A(1)]);
            world.despawn(tag).unwrap();
            world.stats().bytes()
        });
        sizes.max().unwrap()
    };
    let (first, _, third) = (churn(&mut world), churn(&mut world), churn(&mut world));
    assert!(cfg!(miri) || third <= first + first / 4, "{first} bytes became {third}");
    world.check().unwrap();
}

#[test]
fn any_entity_can_be_a_relation_with_many_targets() {
    let mut world = World::new();
    let [eats, fears, apple, pear, a, b] = empties(&mut world);
    for (source, target) in [(a, apple), (a, pear), (b, pear), (a, apple)] {
        world.add_id(source, Id::pair(eats, target)).unwrap();
    }
    assert!(world.has_id(a, Id::pair(eats, apple)) && world.has_id(b, Id::any_target(eats)));
    assert!(!world.has_id(b, Id::pair(eats, apple)) && !world.has_id(a, Id::pair(fears, apple)));
    assert!(!world.has_id(a, eats) && !world.has_id(a, apple) && !world.has_id(apple, Id::any_target(eats)));
    assert_eq!(sorted(world.each(Id::pair(eats, pear))), [a, b]);
    assert_eq!(sorted(world.each(Id::any_target(eats))), [a, b]);

    world.remove_id(b, Id::pair(eats, apple)).unwrap();
    world.remove_id(b, Id::pair(eats, pear)).unwrap();
    assert_eq!(list(world.each(Id::any_target(eats))), [a]);
    world.remove_id(a, Id::any_target(eats)).unwrap();
    assert_eq!((world.each(Id::any_target(eats)).count(), world.stats().links()), (0, 0));
    world.check().unwrap();
}

#[test]
fn one_entity_can_be_tag_relation_source_and_target_at_once() {
    let mut world = World::new();
    let [all, other] = empties(&mut world);
    for holder in [all, other] {
        for id in [all.into(), Id::pair(all, all), Id::pair(all, other), Id::pair(other, all)] {
            world.add_id(holder, id).unwrap();
        }
    }
    world.remove_id(other, all).unwrap();
    assert!(world.has_id(other, Id::pair(all, all)));
    world.despawn(all).unwrap();
    assert!(!world.has_id(other, Id::any_target(other)));
    assert_eq!(world.stats().links(), 0);
    world.check().unwrap();
}

#[test]
fn a_pair_goes_with_its_relation_or_its_target() {
    for doomed in 0..2 {
        let mut world = World::new();
        let [relation, target, source] = empties(&mut world);
        world.add_id(source, Id::pair(relation, target)).unwrap();
        let mut queries =
            [Id::pair(relation, target), Id::any_target(relation)].map(|id| Query::<Entity>::new().with_id(id));
        assert!(queries.iter_mut().all(|query| list(query.iter(&world)) == [source]));

        let mut ends = [relation, target];
        world.despawn(ends[doomed]).unwrap();
        ends[doomed] = world.spawn(());
        assert!(!world.has_id(source, Id::pair(ends[0], ends[1])) && !world.has_id(source, Id::any_target(ends[0])));
        world.add_id(source, Id::pair(ends[0], ends[1])).unwrap();
        assert!(!world.has_id(source, Id::pair(relation, target)));
        assert_eq!(queries.each_mut().map(|query| query.iter(&world).count()), [0, doomed]);
        world.check().unwrap();
    }
}

#[test]
fn an_id_that_is_dead_a_wildcard_or_needs_data_cannot_be_added() {
    let mut world = World::new();
    let ([entity, other], gone) = (empties(&mut world), dead(&mut world));
    let (a, likes, key) = (world.component::<A>(), world.relation::<Likes>(), world.define::<u8>("mana"));
    for id in [gone.into(), Id::pair(gone, other), Id::pair(other, gone)] {
        assert!(world.add_id(entity, id).unwrap_err().to_string().contains(&gone.to_string()));
    }
    assert_fails(world.add_id(entity, Id::any_target(other)), ErrorKind::InvalidId, &[]);
    assert_fails(world.add_id(entity, a), ErrorKind::InvalidId, &[&"::A"]);
    assert_fails(world.add_id(entity, likes), ErrorKind::InvalidId, &[&"Likes", &"Id::pair"]);
    assert_fails(world.add_id(entity, Id::pair(likes, other)), ErrorKind::InvalidId, &[&"Likes"]);
    assert_fails(world.add_id(entity, key), ErrorKind::InvalidId, &[&"mana"]);
    assert_eq!((world.stats().tables(), world.stats().links()), (1, 0));
    world.check().unwrap();
}

#[test]
fn the_entity_of_a_type_is_its_id() {
    let mut world = World::new();
    let entity = world.spawn(A(1));
    let (a, marker) = (world.component::<A>(), world.component::<Marker>());
    assert!(a == world.component::<A>() && a != marker);
    world.add_id(entity, marker).unwrap();
    assert!(world.has::<Marker>(entity) && world.has_id(entity, a));
    world.remove_id(entity, a).unwrap();
    assert!(!world.has::<A>(entity));
    assert_eq!(list(world.each(marker)), [entity]);
}

#[test]
fn a_pair_of_a_typed_relation_keeps_that_relations_rules() {
    let mut world = World::new();
    let [child, first, second] = empties(&mut world);
    let child_of = world.relation::<ChildOf>();
    world.add_id(child, Id::pair(child_of, first)).unwrap();
    world.add_id(child, Id::pair(child_of, second)).unwrap();
    assert_eq!((world.parent(child), world.children(first).count()), (Some(second), 0));
    assert!(world.has_id(child, Id::any_target(child_of)));
    world.remove_id(child, Id::any_target(child_of)).unwrap();
    assert_eq!(world.parent(child), None);
}

#[test]
fn the_entity_of_a_type_holds_components_out_of_sight() {
    let mut world = World::new();
    let (a, ordinary) = (world.component::<A>(), world.spawn(B(1)));
    world.insert(a, (B(2), Sometimes(3))).unwrap();
    let mut query = Query::<&mut B>::new();
    assert_eq!((list(query.iter(&world)), list(world.iter::<Entity>())), (vec![&B(1)], vec![ordinary]));
    assert!(query.get(&world, a).is_err() && query.view_mut(&mut world).get_mut(a).is_err());
    assert!(Query::<Entity>::new().get(&world, a).is_err());
    assert_eq!((world.len(), world.stats().entities()), (1, 1));
    assert_fails(world.despawn(a), ErrorKind::InvalidId, &[&a, &"::A"]);
    let likes = world.relation::<Likes>();
    assert_fails(world.despawn(likes), ErrorKind::InvalidId, &[&likes, &"Likes"]);
    world.clear();
    world.compact();
    assert_eq!(world.fetch::<(&B, &Sometimes)>(a).unwrap(), (&B(2), &Sometimes(3)));
    world.check().unwrap();
}

#[test]
fn the_entity_of_a_type_loses_dead_tags_and_targets_and_never_goes_with_them() {
    let mut world = World::new();
    let (a, [tag, parent]) = (world.component::<A>(), empties(&mut world));
    world.add_id(a, tag).unwrap();
    world.relate(a, Likes(1), parent).unwrap();
    world.relate(a, ChildOf, parent).unwrap();
    let likes = Id::pair(world.relation::<Likes>(), parent);
    assert_eq!(Query::<Entity>::new().with_id(likes).iter(&world).count(), 0);
    world.despawn(parent).unwrap();
    world.clear();
    assert!(world.contains(a) && !world.has_id(a, tag));
    assert_eq!((world.parent(a), world.target::<Likes>(a)), (None, None));
    world.check().unwrap();
}

#[test]
fn ids_lists_all_that_an_entity_has_in_a_form_that_the_other_calls_take() {
    let mut world = World::new();
    let [tag, guards, gate, tower] = empties(&mut world);
    let (mana, e) = (world.define::<u8>("mana"), world.spawn((Plain(0), Sometimes(0))));
    world.set_key(e, mana, 1).unwrap();
    world.add_id(e, tag).unwrap();
    world.relate(e, Likes(1), gate).unwrap();
    world.relate(tower, Likes(1), e).unwrap();
    [gate, tower].into_iter().for_each(|target| world.add_id(e, Id::pair(guards, target)).unwrap());

    let (ids, likes) = (list(world.ids(e).unwrap()), world.relation::<Likes>());
    let plain = [tag, mana.entity(), world.component::<Plain>(), world.component::<Sometimes>()];
    assert_eq!(sorted(ids.iter().filter_map(|id| id.entity())), sorted(plain));
    assert_eq!(
        sorted(ids.iter().filter_map(|id| id.as_pair())),
        sorted([(likes, gate), (guards, gate), (guards, tower)])
    );
    assert_eq!((ids.len(), Id::any_target(guards).entity(), Id::any_target(guards).as_pair()), (7, None, None));
    for id in world.ids(e).unwrap() {
        assert!(world.has_id(e, id));
        world.remove_id(e, id).unwrap();
    }
    assert_eq!(world.ids(e).unwrap().len(), 0);
    let gone = dead(&mut world);
    assert_fails(world.ids(gone), ErrorKind::DeadEntity, &[&gone]);
}

#[test]
fn only_types_keys_and_their_pairs_have_names() {
    let mut world = World::new();
    let ([tag, e], mana) = (empties(&mut world), world.define::<u8>("mana"));
    world.add_id(e, tag).unwrap();
    world.add_id(e, Id::pair(tag, e)).unwrap();
    let (plain, likes) = (world.component::<Plain>(), world.relation::<Likes>());
    assert_eq!([world.name_of(mana), world.name_of(mana.entity())], [Some("mana".into()), Some("mana".into())]);
    assert_eq!(world.name_of(plain).unwrap(), std::any::type_name::<Plain>());
    assert_eq!(world.name_of(likes).unwrap(), std::any::type_name::<Likes>());
    assert_eq!(world.name_of(Id::pair(likes, e)).unwrap(), format!("({}, {e})", std::any::type_name::<Likes>()));
    let foreign = World::new().define::<u8>("mana");
    world.despawn(mana.entity()).unwrap();
    for id in [tag.into(), e.into(), Id::pair(tag, e), mana.into(), foreign.into(), Id::pair(likes, mana.entity())] {
        assert_eq!(world.name_of(id), None, "{id:?}");
    }
}

#[test]
fn links_are_listed_by_a_relation_of_either_kind() {
    let mut world = World::new();
    let ([guards, unused, e, gate, tower], gone) = (empties(&mut world), dead(&mut world));
    for target in [tower, gate] {
        world.add_id(e, Id::pair(guards, target)).unwrap();
        world.relate(e, Likes(0), target).unwrap();
    }
    for relation in [guards, world.relation::<Likes>()] {
        assert!(world.targets_id(e, relation).eq([tower, gate]) && world.sources_id(gate, relation).eq([e]));
        assert_eq!([world.targets_id(gate, relation).len(), world.sources_id(gone, relation).len()], [0; 2]);
    }
    assert_eq!([unused, gone].map(|relation| world.targets_id(e, relation).len()), [0; 2]);
}
