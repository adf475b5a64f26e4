//! `Added`, `Changed`, `Mut` and `Ref`: each handle sees each change once.

use super::*;

/// A pair of handles that have seen everything so far.
struct Watch {
    added: Query<Entity, Added<Health>>,
    changed: Query<Entity, Changed<Health>>,
}

impl Watch {
    fn new(world: &World) -> Watch {
        let mut watch = Watch { added: Query::new(), changed: Query::new() };
        watch.added.view(world);
        watch.changed.view(world);
        watch
    }

    /// Asserts what is new, and that it is new only once.
    #[track_caller]
    fn sees(&mut self, world: &World, added: &[Entity], changed: &[Entity]) {
        assert_eq!(sorted(self.added.iter(world)), sorted(added.to_vec()), "added");
        assert_eq!(sorted(self.changed.iter(world)), sorted(changed.to_vec()), "changed");
        assert_eq!((self.added.iter(world).count(), self.changed.iter(world).count()), (0, 0), "seen twice");
    }
}

fn world_of(size: u32) -> (World, Vec<Entity>, Watch) {
    let mut world = World::new();
    let entities = list(world.spawn_batch((0..size).map(|n| (Health(n), A(n)))));
    let watch = Watch::new(&world);
    (world, entities, watch)
}

#[test]
fn a_first_run_sees_everything() {
    let (world, entities, _) = world_of(70);
    assert_eq!(matching::<Added<Health>>(&world), entities);
    assert_eq!(matching::<Changed<Health>>(&world), entities);
}

#[test]
fn a_first_insert_is_added_and_changed_and_an_overwrite_only_changed() {
    let (mut world, entities, mut watch) = world_of(2);
    let (spawned, [inserted]) = (world.spawn(Health(0)), empties(&mut world));
    let batched = world.spawn_batch([Health(0)]).next().unwrap();
    world.insert(inserted, Health(0)).unwrap();
    world.insert(entities[0], Health(0)).unwrap();
    world.insert(entities[1], (Health(0), Plain(0))).unwrap();
    watch.sees(&world, &[spawned, inserted, batched], &[spawned, inserted, batched, entities[0], entities[1]]);
}

#[test]
fn a_value_overwritten_before_a_reader_runs_is_added_once() {
    let (mut world, _, mut watch) = world_of(0);
    let entity = world.spawn(Health(1));
    world.insert(entity, Health(2)).unwrap();
    watch.sees(&world, &[entity], &[entity]);
}

#[test]
fn a_component_removed_and_inserted_again_is_added_again() {
    let (mut world, entities, mut watch) = world_of(3);
    world.get_mut::<Health>(entities[0]).unwrap().0 += 1;
    world.remove::<Health>(entities[0]).unwrap();
    world.remove::<Health>(entities[1]).unwrap();
    world.insert(entities[1], Health(0)).unwrap();
    watch.sees(&world, &[entities[1]], &[entities[1]]);
}

#[test]
fn leaving_a_loop_early_marks_only_the_rows_written() {
    for &size in SIZES {
        let (mut world, _, mut watch) = world_of(300);
        let mut written = Vec::new();
        for (entity, mut health) in Query::<(Entity, &mut Health)>::new().iter_mut(&mut world) {
            if written.len() == size as usize {
                break;
            }
            health.0 += 1;
            written.push(entity);
        }
        watch.sees(&world, &[], &written);
    }
}

#[test]
fn every_way_to_write_marks_just_that_row() {
    let writes: [fn(&mut World, Entity); 7] = [
        |world, entity| world.get_mut::<Health>(entity).unwrap().0 += 1,
        |world, entity| world.fetch_mut::<Option<&mut Health>>(entity).unwrap().unwrap().0 += 1,
        |world, entity| world.iter_mut::<(Entity, &mut Health)>().find(|item| item.0 == entity).unwrap().1.0 += 1,
        |world, entity| Query::<&mut Health>::new().get_mut(world, entity).unwrap().0 += 1,
        |world, entity| Query::<&mut Health>::new().view_mut(world).get_mut(entity).unwrap().0 += 1,
        |world, entity| Query::<&mut Health>::new().view_mut(world).get_disjoint_mut([entity]).unwrap()[0].0 += 1,
        |world, entity| {
            let mut query = Query::<(Entity, &mut Health)>::new();
            query.iter_mut(world).filter(|item| item.0 == entity).for_each(|(_, mut health)| health.0 += 1);
        },
    ];
    let (mut world, entities, mut watch) = world_of(301);
    for write in writes {
        for &row in SIZES {
            write(&mut world, entities[row as usize]);
            watch.sees(&world, &[], &[entities[row as usize]]);
        }
    }
}

#[test]
fn reading_through_mut_or_setting_an_equal_value_marks_nothing() {
    let (mut world, entities, mut watch) = world_of(3);
    assert_eq!(world.iter_mut::<&mut Health>().map(|health| health.0).sum::<u32>(), 3);
    assert!(!world.get_mut::<Health>(entities[1]).unwrap().set_if_neq(Health(1)));
    assert!(world.get_mut::<Health>(entities[2]).unwrap().set_if_neq(Health(9)));
    watch.sees(&world, &[], &[entities[2]]);
    assert_eq!(world.get::<Health>(entities[2]).unwrap(), &Health(9));
}

#[test]
fn a_mutable_chunk_is_marked_whole_and_the_rows_between_chunks_are_not() {
    let (mut world, entities, mut watch) = world_of(200);
    entities[60..70].iter().for_each(|&entity| world.remove::<A>(entity).unwrap());
    let mut query = Query::<&mut Health, With<A>>::new();
    assert_eq!(query.view_mut(&mut world).chunks().map(<[Health]>::len).sum::<usize>(), 190);
    watch.sees(&world, &[], &[]);
    assert_eq!(query.view_mut(&mut world).chunks_mut().map(|chunk: &mut [Health]| chunk.len()).sum::<usize>(), 190);
    watch.sees(&world, &[], &[&entities[..60], &entities[70..]].concat());
}

#[test]
fn moving_a_row_is_no_change_and_loses_none() {
    for &size in SIZES.iter().filter(|&&size| size > 2) {
        let (mut world, entities, mut watch) = world_of(size);
        let (first, second, last) = (entities[0], entities[1], entities[size as usize - 1]);
        world.insert(second, Plain(0)).unwrap();
        world.remove::<Plain>(second).unwrap();
        watch.sees(&world, &[], &[]);

        // One changed row leaves for an old table, and another is swapped into its hole, in another block.
        for entity in [first, second, last] {
            world.get_mut::<Health>(entity).unwrap().0 += 1;
        }
        let new = world.spawn((Health(0), A(0)));
        world.insert(first, Plain(0)).unwrap();
        world.despawn(entities[2]).unwrap();
        watch.sees(&world, &[new], &[first, second, last, new]);
    }
}

#[test]
fn compacting_neither_hides_nor_makes_changes() {
    let (mut world, entities, mut watch) = world_of(200);
    entities[..100].iter().for_each(|&entity| world.despawn(entity).unwrap());
    entities[100..].iter().for_each(|&entity| world.insert(entity, Plain(0)).unwrap());
    world.get_mut::<Health>(entities[190]).unwrap().0 += 1;
    world.compact();
    watch.sees(&world, &[], &[entities[190]]);
    let new = world.spawn(Health(0));
    world.get_mut::<Health>(entities[100]).unwrap().0 += 1;
    watch.sees(&world, &[new], &[new, entities[100]]);
}

#[test]
fn a_handle_does_not_see_its_own_writes_but_others_do() {
    let (mut world, entities, mut watch) = world_of(3);
    let mut own = Query::<&mut Health, Changed<Health>>::new();
    assert_eq!(own.iter_mut(&mut world).map(|mut health| health.0 += 1).count(), 3);
    assert_eq!(own.iter_mut(&mut world).count(), 0);
    watch.sees(&world, &[], &entities);
    world.get_mut::<Health>(entities[1]).unwrap().0 = 50;
    assert_eq!(list(own.iter(&world)), [&Health(50)]);
}

#[test]
fn each_handle_keeps_its_own_place() {
    let (mut world, entities, mut often) = world_of(3);
    let mut seldom = Watch::new(&world);
    for &entity in &entities[..2] {
        world.get_mut::<Health>(entity).unwrap().0 += 1;
        often.sees(&world, &[], &[entity]);
    }
    seldom.sees(&world, &[], &entities[..2]);
}

#[test]
fn get_applies_the_filter_and_is_not_a_run() {
    let (mut world, entities, mut watch) = world_of(2);
    world.get_mut::<Health>(entities[0]).unwrap().0 += 1;
    for _ in 0..2 {
        assert!(watch.changed.get(&world, entities[0]).is_ok());
        assert!(watch.changed.get_mut(&mut world, entities[0]).is_ok());
        assert_fails(watch.changed.get(&world, entities[1]), ErrorKind::Filtered, &[&entities[1]]);
    }
    watch.sees(&world, &[], &[entities[0]]);
    assert!(watch.changed.get(&world, entities[0]).is_err());
}

#[test]
fn a_write_through_get_mut_is_no_run_so_the_handle_sees_it() {
    let (mut world, entities, _) = world_of(2);
    let mut own = Query::<&mut Health>::new();
    assert_eq!(own.iter_mut(&mut world).count(), 2);
    own.get_mut(&mut world, entities[0]).unwrap().0 = 7;
    assert_eq!(list(own.iter_mut(&mut world).filter(Mut::is_changed).map(|health| health.0)), [7]);
}

#[test]
fn view_iter_single_and_split_are_each_one_run() {
    let runs: [fn(&mut Query<Entity, Changed<Health>>, &mut World); 7] = [
        |query, world| _ = query.view(world),
        |query, world| _ = query.view_mut(world),
        |query, world| _ = query.iter(world),
        |query, world| _ = query.iter_mut(world),
        |query, world| _ = query.single(world).unwrap(),
        |query, world| _ = query.single_mut(world).unwrap(),
        |query, world| _ = world.split((query,)).unwrap(),
    ];
    let (mut world, entities, mut watch) = world_of(2);
    for run in runs {
        world.get_mut::<Health>(entities[0]).unwrap().0 += 1;
        run(&mut watch.changed, &mut world);
        watch.sees(&world, &[], &[]);
    }
}

#[test]
fn every_path_through_one_view_sees_the_same_changes() {
    let (mut world, entities, mut watch) = world_of(300);
    let changed = [0, 1, 63, 64, 65, 191, 299].map(|row| entities[row]);
    changed.iter().for_each(|&entity| world.get_mut::<Health>(entity).unwrap().0 += 1);
    let view = watch.changed.view(&world);
    let mut stepped = view.iter();
    assert_eq!(sorted(std::iter::from_fn(|| stepped.next())), changed);
    assert_eq!(sorted(view.iter().fold(Vec::new(), |seen, entity| [seen, vec![entity]].concat())), changed);
    assert_eq!(sorted(view.chunks().flatten().copied()), changed);
    assert_eq!(list(entities.iter().copied().filter(|&entity| view.contains(entity))), changed);
    assert_eq!((view.count(), view.is_empty()), (7, false));
}

#[test]
fn ref_and_mut_tell_what_is_new() {
    let (mut world, entities, _) = world_of(2);
    let (mut reader, mut writer) = (Query::<Ref<Health>>::new(), Query::<&mut Health>::new());
    assert!(reader.iter(&world).all(|health| health.is_added() && health.is_changed()));
    assert!(writer.iter_mut(&mut world).all(|health| health.is_added() && health.is_changed()));
    world.insert(entities[1], Health(1)).unwrap();
    world.spawn(Health(2));
    let expected = [(0, false, false), (1, false, true), (2, true, true)];
    assert_eq!(sorted(reader.iter(&world).map(|it| (it.0, it.is_added(), it.is_changed()))), expected);
    assert_eq!(sorted(writer.iter_mut(&mut world).map(|it| (it.0, it.is_added(), it.is_changed()))), expected);
}

#[test]
fn change_filters_combine_with_or() {
    let mut world = World::new();
    let [_, health, cell, _] = [(); 4].map(|()| world.spawn((Health(0), Cell(0))));
    let (only_cell, marked) = (world.spawn(Cell(0)), world.spawn(Marker));
    let mut either = Query::<Entity, Or<(Changed<Health>, Changed<Cell>, With<Marker>)>>::new();
    let mut both = Query::<Entity, (Changed<Health>, Changed<Cell>)>::new();
    assert_eq!((either.iter(&world).count(), both.iter(&world).count()), (6, 4));
    assert_eq!(list(either.iter(&world)), [marked]);
    world.insert(health, Health(1)).unwrap();
    world.insert(cell, Cell(1)).unwrap();
    world.insert(only_cell, Cell(1)).unwrap();
    assert_eq!(sorted(either.iter(&world)), [health, cell, only_cell, marked]);
    assert_eq!(both.iter(&world).count(), 0);
}

#[test]
fn a_handle_starts_afresh_on_another_world() {
    let (mut old, entities, mut watch) = world_of(1);
    for _ in 0..5 {
        old.get_mut::<Health>(entities[0]).unwrap().0 += 1;
        watch.sees(&old, &[], &entities);
    }
    let (new, entities, _) = world_of(2);
    watch.sees(&new, &entities, &entities);
}

#[test]
fn what_another_part_of_a_split_writes_comes_after_the_run() {
    for reader_first in [true, false] {
        let (mut world, entities, _) = world_of(1);
        let mut reader = Query::<Entity, (Changed<Health>, Without<A>)>::new();
        let mut writer = Query::<&mut Health, With<A>>::new();
        let mut view = match reader_first {
            true => world.split((&mut reader, &mut writer)).unwrap().1,
            false => world.split((&mut writer, &mut reader)).unwrap().0,
        };
        view.single_mut().unwrap().0 += 1;
        world.remove::<A>(entities[0]).unwrap();
        assert_eq!(list(reader.iter(&world)), entities, "reader first: {reader_first}");
    }
}

/// Who is new to `Added<Health>`, to `Changed<Health>` and to `Changed<Cell>`, since the last call.
fn news() -> impl FnMut(&World) -> [Vec<Entity>; 3] {
    let (mut added, mut changed) = (Query::<Entity, Added<Health>>::new(), Query::<Entity, Changed<Health>>::new());
    let mut other = Query::<Entity, Changed<Cell>>::new();
    move |world| [list(added.iter(world)), list(changed.iter(world)), list(other.iter(world))]
}

#[test]
fn what_is_added_to_a_disabled_entity_counts_from_its_enabling() {
    let additions: [fn(&mut World, Entity); 3] = [
        |world, e| world.insert(e, (Health(1), Disabled)).unwrap(),
        |world, e| world.insert(e, (Disabled, Health(1))).unwrap(),
        |world, e| {
            world.insert(e, Disabled).and(world.insert(e, Health(1))).unwrap();
            world.insert(e, (Disabled, Plain(0))).unwrap();
        },
    ];
    let enablings: [fn(&mut World, Entity); 3] = [
        |world, e| world.remove::<(Disabled, Plain)>(e).unwrap(),
        |world, e| _ = world.take::<Disabled>(e).unwrap(),
        |world, e| {
            let id = world.component::<Disabled>();
            world.remove_id(e, id).unwrap();
        },
    ];
    for (add, enable) in additions.into_iter().flat_map(|add| enablings.map(|enable| (add, enable))) {
        let (mut world, mut news) = (World::new(), news());
        let e = world.spawn(Cell(0));
        news(&world);
        add(&mut world, e);
        assert_eq!(news(&world), [[]; 3]);
        enable(&mut world, e);
        assert_eq!(news(&world), [vec![e], vec![e], vec![]]);
        world.insert(e, Disabled).unwrap();
        enable(&mut world, e);
        assert_eq!(news(&world), [[]; 3]);
        world.check().unwrap();
    }
}

#[test]
fn what_is_written_to_a_disabled_entity_is_changed_and_not_added() {
    let (mut world, mut news) = (World::new(), news());
    let [written, idle] = [(); 2].map(|()| world.spawn((Health(1), Cell(0))));
    [written, idle].into_iter().for_each(|e| world.get_mut::<Health>(e).unwrap().0 += 1);
    news(&world);
    [written, idle].into_iter().for_each(|e| world.insert(e, Disabled).unwrap());
    world.get_mut::<Health>(written).unwrap().0 += 1;
    assert_eq!(news(&world), [[]; 3]);
    [written, idle].into_iter().for_each(|e| world.remove::<Disabled>(e).unwrap());
    assert_eq!(news(&world), [vec![], vec![written], vec![]]);
}

#[test]
fn an_entity_that_is_spawned_cloned_or_restored_disabled_is_new_once_enabled() {
    let (mut world, mut news) = (World::new(), news());
    let restored = world.spawn(Health(0));
    world.insert(restored, Disabled).unwrap();
    world.restore(&world.snapshot().unwrap()).unwrap();
    let mut all = vec![restored, world.clone_entity(restored).unwrap(), world.spawn((Health(1), Disabled))];
    all.extend(world.spawn_batch((0..9).map(|n| (Health(n), Disabled))));
    assert_eq!(news(&world), [[]; 3]);
    all.iter().for_each(|&e| world.remove::<Disabled>(e).unwrap());
    assert_eq!(news(&world), [all.clone(), all, vec![]]);
}
