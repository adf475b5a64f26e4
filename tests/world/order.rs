//! The same calls give the same ids and the same order, whenever types were registered and queries made.

use crate::ordinary::*;

#[derive(Relation)]
#[relation(exclusive, acyclic, despawn_sources)]
struct CarriedBy;

const REGISTRATIONS: [fn(&mut World); 11] = [
    |world| _ = world.component::<A>(),
    |world| _ = world.component::<B>(),
    |world| _ = world.component::<Health>(),
    |world| _ = world.component::<Sometimes>(),
    |world| _ = world.component::<Holder<u8>>(),
    |world| _ = world.relation::<ChildOf>(),
    |world| _ = world.relation::<CarriedBy>(),
    |world| _ = world.relation::<DiesWith>(),
    |world| _ = world.relation::<Likes>(),
    |world| _ = Query::<(&mut C, &B)>::new().iter_mut(world).count(),
    |world| world.insert_resource(B(0)),
];

type Pair = Query<(Entity, &'static A, Option<&'static B>)>;

/// Plays a fixed game, and returns every id and order that could be seen. `each_turn` may only read.
fn play(mut world: World, hooks: bool, mut each_turn: impl FnMut(&World, &mut Pair)) -> Vec<Vec<Entity>> {
    let (log, mut seen, mut pair) = (Log::new(), Vec::new(), Pair::new());
    if hooks {
        let write = log.writer();
        world.on_remove::<B>(log.hook(|_, entity| entity));
        world.on_unrelate::<Likes>(move |_, source, target| [source, target].into_iter().for_each(&write));
        world.on_remove::<A>(log.hook(|_, entity| entity));
    }
    let mut state = 1u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    let mut living = Vec::new();
    for turn in 0..scaled(1500) {
        living.retain(|&entity| world.contains(entity));
        while living.len() < 24 {
            living.push(world.spawn(A(turn)));
        }
        let [a, b, c] = [24, 6, 3].map(|below| living[random(below)]);
        // Loops are refused, the same ones each time.
        let _ = match random(14) {
            0 => world.insert(a, (B(0), Sometimes(0))),
            1 => world.insert(a, (Health(0), C(0))),
            2 => world.remove::<(Sometimes, C)>(a),
            3 => world.remove::<B>(a),
            4 => world.add_id(a, b),
            5 => world.add_id(a, Id::pair(c, b)),
            6 => world.relate(a, ChildOf, b),
            7 => world.relate(a, CarriedBy, b),
            8 => world.relate(a, DiesWith, b),
            9 | 10 => world.relate(a, Likes(0), b),
            11 => world.clear_entity(a),
            12 => world.despawn(b),
            _ => world.relate(b, Likes(0), a),
        };
        match turn % 500 {
            250 => world.compact(),
            400 => world.clear(),
            _ => {}
        }
        each_turn(&world, &mut pair);
        if turn % 10 == 9 {
            seen.extend([living.clone(), log.take(), list(world.iter::<Entity>()), list(world.each(b))]);
            seen.push(list(pair.iter(&world).map(|item| item.0)));
            seen.push(list(Query::<Entity, (With<Health>, With<B>)>::new().iter(&world)));
            seen.push(list(Query::<Entity>::new().with_id(Id::pair(c, b)).iter(&world)));
        }
    }
    world.check().unwrap();
    seen
}

#[track_caller]
fn assert_same(left: &[Vec<Entity>], right: &[Vec<Entity>]) {
    assert_eq!(left.len(), right.len());
    left.iter().zip(right).enumerate().for_each(|(at, (left, right))| assert_eq!(left, right, "observation {at}"));
}

#[test]
fn the_order_in_which_types_were_registered_shows_nowhere() {
    for hooks in [false, true] {
        let expected = play(World::new(), hooks, |_, _| {});
        for stride in [1, 3, 7, 10] {
            let mut world = World::new();
            (0..11).for_each(|n| REGISTRATIONS[n * stride % 11](&mut world));
            assert_same(&play(world, hooks, |_, _| {}), &expected);
        }
    }
}

#[test]
fn the_time_at_which_a_query_ran_shows_nowhere() {
    let seldom = play(World::new(), false, |_, _| {});
    assert_same(&play(World::new(), false, |world, pair| _ = pair.iter(world).count()), &seldom);
    assert_same(&play(World::new(), false, |_, pair| *pair = Pair::new()), &seldom);
}

#[test]
fn what_follows_clear_does_not_depend_on_the_tables() {
    fn after_clear<T: Component + Default>() -> [Vec<Entity>; 2] {
        let (mut world, log) = (World::new(), Log::new());
        let entities = list((0..4).map(|n| world.spawn((Plain(n), T::default()))));
        world.remove::<T>(entities[1]).unwrap();
        world.on_remove::<Plain>(log.hook(|_, entity| entity));
        world.clear();
        [log.take(), empties::<4>(&mut world).to_vec()]
    }
    assert_eq!(after_clear::<A>(), after_clear::<crate::maybe::A>());
}
