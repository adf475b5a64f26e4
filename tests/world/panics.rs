//! A caught panic from user code leaves a valid world, and no value is dropped twice.

use super::*;

/// Runs `change` on the middle one of three entities, once for each of its values having a `Drop` that panics.
fn with_each_bomb(change: impl Fn(&mut World, Entity, &mut Drops)) {
    for bomb in 0..3 {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let [_, entity, _] = [0, 1, 2].map(|row| {
            let mut token = |at| if (row, at) == (1, bomb) { drops.bomb() } else { drops.token() };
            world.spawn((Counted::<0>(token(0)), Counted::<1>(token(1)), Counted::<2>(token(2)), Plain(row)))
        });
        assert!(!survives(|| change(&mut world, entity, &mut drops)));
        world.check().unwrap();
        for (a, b, c) in world.iter::<(Option<&Counted<0>>, Option<&Counted<1>>, Option<&Counted<2>>)>() {
            assert!([a.map(|a| &a.0), b.map(|b| &b.0), c.map(|c| &c.0)].into_iter().flatten().all(Token::is_alive));
        }
        let next = world.spawn((Counted::<0>(drops.token()), Counted::<1>(drops.token())));
        world.insert(next, (Counted::<2>(drops.token()), Plain(3))).unwrap();
        world.compact();
        world.check().unwrap();
        drop(world);
        assert!(drops.counts().iter().all(|&count| count <= 1), "{:?}", drops.counts());
    }
}

type All = (Counted<0>, Counted<1>, Counted<2>);

fn all(drops: &mut Drops) -> All {
    (Counted(drops.token()), Counted(drops.token()), Counted(drops.token()))
}

#[test]
fn a_drop_may_panic_in_an_overwrite() {
    with_each_bomb(|world, entity, drops| world.insert(entity, all(drops)).unwrap());
    with_each_bomb(|world, entity, drops| world.insert(entity, (all(drops), A(0))).unwrap());
    with_each_bomb(|world, entity, drops| {
        let (a, b, c) = all(drops);
        world.insert(entity, a).and(world.insert(entity, b)).and(world.insert(entity, c)).unwrap();
    });
}

#[test]
fn a_drop_may_panic_in_a_removal() {
    with_each_bomb(|world, entity, _| world.remove::<All>(entity).unwrap());
    with_each_bomb(|world, entity, _| world.remove::<(Plain, All)>(entity).unwrap());
    with_each_bomb(|world, entity, _| world.clear_entity(entity).unwrap());
    with_each_bomb(|world, entity, _| {
        world.remove::<Counted<0>>(entity).unwrap();
        world.remove::<Counted<1>>(entity).unwrap();
        world.remove::<Counted<2>>(entity).unwrap();
    });
}

#[test]
fn a_drop_may_panic_in_a_despawn() {
    with_each_bomb(|world, entity, _| world.despawn(entity).unwrap());
    with_each_bomb(|world, _, _| world.clear());
    with_each_bomb(|world, _, _| drop(std::mem::take(world)));
}

#[test]
fn a_drop_may_panic_in_a_cascade_which_can_then_be_finished() {
    with_each_bomb(|world, entity, _| {
        let [root, parent, sibling] = empties(world);
        for (child, parent) in [(parent, root), (entity, parent), (sibling, parent)] {
            world.relate(child, ChildOf, parent).unwrap();
        }
        let survived = survives(|| world.despawn(root).unwrap());
        world.check().unwrap();
        if world.contains(root) {
            world.despawn(root).unwrap();
        }
        assert!(![root, parent, entity, sibling].iter().any(|&entity| world.contains(entity)));
        if !survived {
            planned_panic();
        }
    });
}

#[test]
fn a_batch_whose_iterator_panics_keeps_what_it_yielded() {
    for &given in SIZES {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let items = (0..given * 2 + 1).map(|n| match n < given {
            true => (A(n), Health(n), Counted::<0>(drops.token())),
            false => planned_panic(),
        });
        assert!(!survives(|| _ = world.spawn_batch(items)));
        world.check().unwrap();
        assert_eq!(sorted(world.iter::<&A>().map(|a| a.0)), list(0..given));
        assert_eq!((world.len(), matching::<Added<Health>>(&world).len()), (given as usize, given as usize));
        drop(world);
        drops.assert_each_once();
    }
}

#[test]
fn after_a_before_hook_panics_the_operation_has_not_happened() {
    let operations: [fn(&mut World, Entity); 7] = [
        |world, entity| world.insert(entity, (B(20), A(10), C(30))).unwrap(),
        |world, entity| world.insert(entity, A(10)).unwrap(),
        |world, entity| world.remove::<(B, A)>(entity).unwrap(),
        |world, entity| _ = world.take::<A>(entity).unwrap(),
        |world, entity| world.clear_entity(entity).unwrap(),
        |world, entity| world.despawn(entity).unwrap(),
        |world, _| world.clear(),
    ];
    for operation in operations {
        let (mut world, log) = (World::new(), Log::new());
        let entity = world.spawn((A(1), B(2)));
        let hooks = [world.on_replace::<A>(|_, _| planned_panic()), world.on_remove::<A>(|_, _| planned_panic())];
        assert!(!survives(|| operation(&mut world, entity)));
        assert_eq!(world.fetch::<(&A, &B, Has<C>)>(entity).unwrap(), (&A(1), &B(2), false));
        world.check().unwrap();

        // Nothing is left marked as being removed.
        assert!(hooks.into_iter().all(|hook| world.unhook(hook)));
        world.on_remove::<A>(log.says("remove"));
        world.insert(entity, C(3)).unwrap();
        assert_eq!(world.take::<A>(entity).unwrap(), A(1));
        world.despawn(entity).unwrap();
        assert_eq!((log.take(), world.len()), (vec!["remove"], 0));
    }
}

#[test]
fn after_an_after_hook_panics_the_operation_has_happened() {
    let mut world = World::new();
    let entity = world.spawn(A(1));
    world.on_add::<B>(|_, _| planned_panic());
    assert!(!survives(|| world.insert(entity, (A(10), B(20))).unwrap()));
    assert!(!survives(|| _ = world.spawn((A(30), B(40)))));
    assert_eq!(sorted(world.iter::<(&A, &B)>().map(|(a, b)| (a.0, b.0))), [(10, 20), (30, 40)]);
    world.check().unwrap();
}

#[test]
fn a_loop_body_may_panic() {
    let mut world = World::new();
    let _ = world.spawn_batch((0..10).map(Health));
    let (mut writer, mut reader) = (Query::<&mut Health>::new(), Query::<&Health, Changed<Health>>::new());
    assert_eq!(reader.iter(&world).count(), 10);
    let mut left = 4;
    assert!(!survives(|| writer.iter_mut(&mut world).for_each(|mut health| {
        left -= 1;
        if left == 0 {
            planned_panic();
        }
        health.0 = 99;
    })));
    assert_eq!(list(reader.iter(&world)), [&Health(99); 3]);
    world.check().unwrap();
}
