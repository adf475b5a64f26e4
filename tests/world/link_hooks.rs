//! `on_relate` and `on_unrelate`, also when they change the links at hand.

use crate::ordinary::*;

type Entry = (&'static str, Entity, Entity);

/// Logs both hooks of `R`, each of which must find its link in place.
fn log_links<R: Relation>(world: &mut World) -> Log<Entry> {
    let log = Log::new();
    let hook = |event| {
        let write = log.writer();
        move |world: &mut World, source, target| {
            world.link::<R>(source, target).unwrap();
            write((event, source, target));
        }
    };
    world.on_relate::<R>(hook("relate"));
    world.on_unrelate::<R>(hook("unrelate"));
    log
}

#[test]
fn only_a_new_link_fires_relate() {
    let mut world = World::new();
    let (log, [a, b]) = (log_links::<Likes>(&mut world), empties(&mut world));
    world.relate(a, Likes(1), b).unwrap();
    world.relate(a, Likes(2), b).unwrap();
    world.relate(a, Aims(0), b).unwrap();
    world.unrelate::<Likes>(b, a).unwrap();
    assert_eq!(log.take(), [("relate", a, b)]);
}

#[test]
fn every_way_to_lose_a_link_fires_unrelate_once() {
    let endings: [fn(&mut World, Entity, Entity, Entity); 7] = [
        |world, _, source, target| world.unrelate::<Needs>(source, target).unwrap(),
        |world, needs, source, target| world.remove_id(source, Id::pair(needs, target)).unwrap(),
        |world, needs, source, _| world.remove_id(source, Id::any_target(needs)).unwrap(),
        |world, _, source, _| world.clear_entity(source).unwrap(),
        |world, _, source, _| world.despawn(source).unwrap(),
        |world, _, _, target| world.despawn(target).unwrap(),
        |world, _, _, _| world.clear(),
    ];
    let mut world = World::new();
    let (log, needs) = (log_links::<Needs>(&mut world), world.relation::<Needs>());
    for ending in endings {
        let [source, target] = empties(&mut world);
        world.add_id(source, Id::pair(needs, target)).unwrap();
        ending(&mut world, needs, source, target);
        assert_eq!(log.take(), [("relate", source, target), ("unrelate", source, target)]);
        assert_eq!(world.stats().links(), 0);
    }
}

#[test]
fn a_link_of_an_entity_to_itself_fires_unrelate_once() {
    let mut world = World::new();
    let (log, [entity]) = (log_links::<Likes>(&mut world), empties(&mut world));
    world.relate(entity, Likes(0), entity).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(log.take(), [("relate", entity, entity), ("unrelate", entity, entity)]);
}

#[test]
fn replacing_an_exclusive_target_fires_both_hooks_every_time() {
    let mut world = World::new();
    let (log, [source, mut old]) = (log_links::<Aims>(&mut world), empties(&mut world));
    world.relate(source, Aims(0), old).unwrap();
    log.take();
    for n in 0..scaled(100) {
        let new = world.spawn(());
        world.relate(source, Aims(n), new).unwrap();
        world.relate(source, Aims(n), new).unwrap();
        assert_eq!(log.take(), [("unrelate", source, old), ("relate", source, new)]);
        old = new;
    }
    world.unrelate::<Aims>(source, old).unwrap();
    assert_eq!((world.target::<Aims>(source), world.stats().links()), (None, 0));
}

#[test]
fn a_despawn_runs_component_and_link_hooks_in_the_order_registered() {
    let (mut world, log) = (World::new(), Log::new());
    let says = |entry| {
        let write = log.writer();
        move |_: &mut World, _, _| write(entry)
    };
    world.on_unrelate::<Aims>(says(1));
    world.on_remove::<A>(log.says(2));
    world.on_unrelate::<Likes>(says(3));
    world.on_remove::<B>(log.says(4));
    let (entity, other) = (world.spawn((B(0), A(0))), world.spawn(()));
    world.relate(entity, Likes(0), other).unwrap();
    world.relate(other, Aims(0), entity).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(log.take(), [1, 2, 3, 4]);
}

#[test]
fn unlinking_the_same_link_from_its_own_hook_does_nothing() {
    let mut world = World::new();
    world.on_unrelate::<Aims>(|world, source, target| world.unrelate::<Aims>(source, target).unwrap());
    let (log, [a, b, c]) = (log_links::<Aims>(&mut world), empties(&mut world));
    world.relate(a, Aims(0), b).unwrap();
    world.relate(a, Aims(0), c).unwrap();
    world.unrelate::<Aims>(a, c).unwrap();
    assert_eq!(log.take(), [("relate", a, b), ("unrelate", a, b), ("relate", a, c), ("unrelate", a, c)]);
}

#[test]
fn a_hook_that_despawns_an_end_of_its_link_fires_once() {
    for end in 0..2 {
        let mut world = World::new();
        world.on_unrelate::<Likes>(move |world, source, target| world.despawn([source, target][end]).unwrap());
        let (log, [a, b]) = (log_links::<Likes>(&mut world), empties(&mut world));
        world.relate(a, Likes(0), b).unwrap();
        world.unrelate::<Likes>(a, b).unwrap();
        assert_eq!((log.take(), world.len()), (vec![("relate", a, b), ("unrelate", a, b)], 1));
        world.check().unwrap();
    }
}

#[test]
fn a_loop_that_a_hook_prepares_is_still_refused() {
    let mut world = World::new();
    let [child, old, new] = empties(&mut world);
    world.relate(child, ChildOf, old).unwrap();
    world.on_unrelate::<ChildOf>(move |world, source, _| world.relate(new, ChildOf, source).unwrap());
    assert_fails(world.relate(child, ChildOf, new), ErrorKind::Cycle, &[&child]);
    assert_eq!(list(world.ancestors(new)), [child, old]);
    world.check().unwrap();
}

#[test]
fn a_new_target_that_a_hook_despawns_is_not_linked() {
    let mut world = World::new();
    let [source, old, new] = empties(&mut world);
    world.relate(source, Aims(1), old).unwrap();
    world.on_unrelate::<Aims>(move |world, _, _| world.despawn(new).unwrap());
    assert_fails(world.relate(source, Aims(2), new), ErrorKind::DeadEntity, &[&new]);
    assert_eq!(world.link::<Aims>(source, old).unwrap(), &Aims(1));
    world.check().unwrap();
}

/// Four entities, of which the first aims at the second.
fn aiming_at_the_second() -> (World, [Entity; 4]) {
    let mut world = World::new();
    let entities = empties(&mut world);
    world.relate(entities[0], Aims(0), entities[1]).unwrap();
    (world, entities)
}

#[test]
fn a_target_that_a_hook_slips_in_is_replaced_with_its_hooks() {
    let (mut world, [source, old, slipped, new]) = aiming_at_the_second();
    let log = log_links::<Aims>(&mut world);
    world.on_unrelate::<Aims>(move |world, source, target| {
        if target == old {
            world.relate(source, Aims(0), slipped).unwrap();
        }
    });
    world.relate(source, Aims(0), new).unwrap();
    let events = [("unrelate", old), ("relate", slipped), ("unrelate", slipped), ("relate", new)];
    assert_eq!(log.take(), events.map(|(event, target)| (event, source, target)));
    assert_eq!(list(world.targets::<Aims>(source)), [new]);
    world.check().unwrap();
}

#[test]
fn after_an_unrelate_hook_panics_the_link_is_still_there() {
    let mut world = World::new();
    let [child, parent, other] = empties(&mut world);
    world.relate(child, ChildOf, parent).unwrap();
    let hook = world.on_unrelate::<ChildOf>(|_, _, _| planned_panic());
    assert!(!survives(|| _ = world.unrelate::<ChildOf>(child, parent)));
    assert!(!survives(|| _ = world.relate(child, ChildOf, other)));
    assert!(!survives(|| _ = world.despawn(parent)));
    assert_eq!(world.parent(child), Some(parent));
    world.check().unwrap();
    world.unhook(hook);
    world.relate(parent, ChildOf, other).unwrap();
    world.despawn(other).unwrap();
    assert_eq!(world.len(), 0);
}

#[test]
fn a_link_that_a_hook_replaces_and_makes_again_is_a_new_link() {
    let mut world = World::new();
    let [source, old, other] = empties(&mut world);
    world.relate(source, Aims(0), old).unwrap();
    let log = log_links::<Aims>(&mut world);
    world.on_unrelate::<Aims>(move |world, source, target| {
        if world.link::<Aims>(source, target).unwrap() == &Aims(0) {
            world.relate(source, Aims(1), other).unwrap();
            world.relate(source, Aims(2), old).unwrap();
        }
    });
    world.unrelate::<Aims>(source, old).unwrap();
    let events = [("unrelate", old), ("relate", other), ("unrelate", other), ("relate", old), ("unrelate", old)];
    assert_eq!(log.take(), events.map(|(event, target)| (event, source, target)));
    assert_eq!(world.target::<Aims>(source), None);
}

#[test]
fn a_hook_that_ran_for_a_refused_inner_call_does_not_run_again() {
    let (mut world, log) = (World::new(), Log::new());
    let [source, old, new] = empties(&mut world);
    world.relate(source, Aims(0), old).unwrap();
    world.on_unrelate::<Aims>(move |world, source, _| _ = world.relate(source, Aims(1), new).unwrap_err());
    let write = log.writer();
    world.on_unrelate::<Aims>(move |world, _, _| write(world.despawn(new).is_ok()));
    world.unrelate::<Aims>(source, old).unwrap();
    assert_eq!((log.take(), world.target::<Aims>(source)), (vec![true], None));
}

#[test]
fn a_link_that_outlives_a_refused_relate_is_announced_again_when_it_goes() {
    let (mut world, [source, old, slipped, new]) = aiming_at_the_second();
    let log = log_links::<Aims>(&mut world);
    world.on_unrelate::<Aims>(move |world, source, target| {
        if target == old {
            world.relate(source, Aims(1), slipped).unwrap();
            assert_fails(world.relate(source, Aims(2), new), ErrorKind::DeadEntity, &[&new]);
            assert_eq!(world.target::<Aims>(source), Some(slipped));
        } else {
            _ = world.despawn(new);
        }
    });
    world.unrelate_all::<Aims>(source).unwrap();
    let events = [("unrelate", old), ("relate", slipped), ("unrelate", slipped), ("unrelate", slipped)];
    assert_eq!(log.take(), events.map(|(event, target)| (event, source, target)));
    assert_eq!(world.target::<Aims>(source), None);
}

#[test]
fn removing_many_links_at_once_fires_for_each_every_time() {
    let mut world = World::new();
    let (log, likes) = (log_links::<Likes>(&mut world), world.relation::<Likes>());
    let ([source], mut targets) = (empties(&mut world), empties::<40>(&mut world));
    for _ in 0..3 {
        targets.iter().for_each(|&target| world.relate(source, Likes(0), target).unwrap());
        log.take();
        world.remove_id(source, Id::any_target(likes)).unwrap();
        assert_eq!(log.take(), targets.map(|target| ("unrelate", source, target)));
        targets.rotate_left(7);
    }
}
