//! Two worlds get the same random calls. One of them is saved and loaded again and again, and must never differ.

use crate::common::Random;
use crate::game::*;
use std::fmt::Write;
use transecs::{Disabled, Id, prelude::*};

fn types(world: &mut World) -> [Entity; 3] {
    [world.component::<Score>(), world.relation::<Likes>(), world.component::<Player>()]
}

/// Makes one call, and returns the entity that it made, if any, or else whether it succeeded.
pub fn step(world: &mut World, random: &mut Random, known: &[Entity]) -> Result<Entity, bool> {
    // Mostly among a few recent entities, so that they meet.
    let [a, b, c] = [(); 3].map(|()| match random.below(12) {
        0 => types(world)[random.below(3)],
        1 => known[random.below(known.len())],
        _ => known[known.len() - 1 - random.below(known.len().min(8))],
    });
    let n = random.below(100) as i32;
    let outcome = match random.below(30) {
        0 => return Ok(world.spawn(())),
        1 => return Ok(world.spawn((Position(n, 0), Health(1)))),
        2 => return Ok(world.spawn((Label(n.to_string()), Player))),
        3 => return Ok(world.reserve()),
        4 | 5 => world.despawn(a),
        6 => world.insert(a, Position(0, n)),
        7 => world.insert(a, Health(n as u32)),
        8 | 9 => world.insert(a, Label(n.to_string())),
        10 => world.remove::<Position>(a),
        11 => world.remove::<Label>(a),
        12 => world.remove::<(Health, Player, Disabled)>(a),
        13..=16 => world.relate(a, Likes(n), b),
        17 => world.unrelate::<Likes>(a, b),
        18 | 19 => world.relate(a, ChildOf, b),
        20 => world.reorder_source::<Likes>(b, a, 0),
        21 => world.add_id(a, b),
        22 | 23 => world.add_id(a, Id::pair(c, b)),
        24 => world.remove_id(a, Id::any_target(c)).and(world.remove_id(a, b)),
        25 => {
            let mana = world.define::<i64>("mana");
            _ = world.set_key(a, mana, n.into());
            return Ok(mana.entity());
        }
        26 if n < 50 => return Err(world.take_resource::<Score>().is_ok()),
        26 => {
            world.insert_resource(Score(n as u64));
            Ok(())
        }
        27 => world.insert(a, Disabled),
        28 if n < 15 => {
            world.compact();
            Ok(())
        }
        _ => world.clear_entity(a),
    };
    Err(outcome.is_ok())
}

/// All that the world shows, without the help of a save.
fn describe(world: &mut World, known: &[Entity]) -> String {
    let (types, mut text) = (types(world), String::new());
    let name = |e: Entity| types.iter().position(|&t| t == e).map_or(e.to_string(), |nth| format!("type {nth}"));
    let names = |entities: &mut dyn Iterator<Item = Entity>| entities.map(name).collect::<Vec<_>>();
    let living: Vec<_> = world.iter::<(Entity, Has<Disabled>)>().map(|(entity, _)| entity).collect();
    for &e in living.iter().chain(&types) {
        let values = (world.get::<Position>(e).ok(), world.get::<Health>(e).ok(), world.get::<Label>(e).ok());
        let mana = world.key::<i64>("mana").and_then(|mana| world.get_key(e, mana)).ok();
        let more = (world.get::<Score>(e).ok(), world.has::<Player>(e), world.has::<Disabled>(e), mana);
        let likes: Vec<_> = world.targets::<Likes>(e).map(|t| (name(t), world.link::<Likes>(e, t).unwrap())).collect();
        let inward = (names(&mut world.sources::<Likes>(e)), names(&mut world.children(e)));
        let ids = (names(&mut world.each(e)), names(&mut world.each(Id::any_target(e))));
        let pairs: Vec<_> = known.iter().rev().take(8).map(|&t| names(&mut world.each(Id::pair(e, t)))).collect();
        writeln!(text, "{} {values:?} {more:?} {likes:?} {inward:?} {ids:?} {pairs:?}", name(e)).unwrap();
    }
    text
}

#[test]
fn a_loaded_world_goes_on_like_one_that_never_left() {
    let (seeds, steps) = if cfg!(miri) { (1, 60) } else { (16, 500) };
    for seed in 0..seeds {
        let (mut stayed, mut travelled) = (World::new(), shuffled_world());
        let mut known = vec![stayed.spawn(())];
        travelled.spawn(());
        let mut random = Random(seed);
        for count in 1..=steps {
            let outcome = step(&mut travelled, &mut random.clone(), &known);
            assert_eq!(outcome, step(&mut stayed, &mut random, &known), "seed {seed}, step {count}");
            known.extend(outcome);
            if random.below(20) != 0 && count != steps {
                continue;
            }
            let format = FORMATS[random.below(2)];
            let saved = format.save(&travelled, &shuffled_registry());
            assert_eq!(saved, format.save(&stayed, &registry()), "seed {seed}, step {count}");
            match random.below(3) {
                0 => travelled = World::new(),
                1 => travelled = shuffled_world(),
                _ => (0..10).for_each(|_| _ = step(&mut travelled, &mut random, &known)),
            }
            format.load(&mut travelled, &registry(), &saved).unwrap();
            // A change, so that reserved ids are alive in both.
            known.push(stayed.spawn(()));
            assert_eq!(known.last(), Some(&travelled.spawn(())));
            assert_eq!(describe(&mut travelled, &known), describe(&mut stayed, &known), "seed {seed}, step {count}");
            assert_eq!(travelled.stats().tables(), stayed.stats().tables());
        }
    }
}
