//! Inventories: links that carry data, a join across them, and an index of names.
//!
//! ```sh
//! cargo run --example inventory
//! ```

use std::collections::BTreeMap;
use transecs::{Error, Result, Via, prelude::*};

/// Links an owner to a kind of item, and says how many it holds.
#[derive(Relation)]
struct Holds(u32);

/// Of one item, in grams.
#[derive(Component)]
struct Weight(u32);

/// Links an owner to its party.
#[derive(Relation)]
#[relation(exclusive)]
struct MemberOf;

/// Unique in this game. It is indexed, so the world finds an entity by it.
#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(indexed)]
struct Name(&'static str);

fn find(world: &World, name: &'static str) -> Result<Entity> {
    world.find(&Name(name)).next().ok_or_else(|| Error::other(format!("nothing is called {name}")))
}

fn count(world: &World, owner: Entity, item: Entity) -> u32 {
    world.link::<Holds>(owner, item).map_or(0, |holds| holds.0)
}

/// Moves items between owners, or fails and moves none.
fn give(world: &mut World, from: &'static str, amount: u32, what: &'static str, to: &'static str) -> Result<()> {
    let (giver, item, taker) = (find(world, from)?, find(world, what)?, find(world, to)?);
    match count(world, giver, item).checked_sub(amount) {
        None => return Err(Error::other(format!("{from} does not have {amount} of {what}"))),
        Some(0) => world.unrelate::<Holds>(giver, item)?,
        Some(left) => world.link_mut::<Holds>(giver, item)?.0 = left,
    }
    // `relate` makes the link, or overwrites its value.
    world.relate(taker, Holds(count(world, taker, item) + amount), item)
}

/// Prints every inventory that is not empty, and returns the weight of each by its owner's name.
fn weigh(world: &World) -> Result<BTreeMap<&'static str, u32>> {
    let mut loads = BTreeMap::new();
    for (owner, stacks) in world.iter::<(&Name, Targets<Holds>)>() {
        for (item, &Holds(amount)) in stacks {
            let (name, weight) = world.fetch::<(&Name, &Weight)>(item)?;
            println!("  {} holds {amount} x {}", owner.0, name.0);
            *loads.entry(owner.0).or_default() += amount * weight.0;
        }
    }
    Ok(loads)
}

/// How many items the members of each party hold between them.
fn count_by_party(world: &World) -> BTreeMap<&'static str, u32> {
    let mut counts = BTreeMap::new();
    for (stacks, party) in world.iter::<(Targets<Holds>, Via<MemberOf, &Name>)>() {
        *counts.entry(party.0).or_default() += stacks.map(|(_, holds)| holds.0).sum::<u32>();
    }
    counts
}

fn main() -> Result<()> {
    let mut world = World::new();
    let [arrow, potion, sword] = [("arrow", 30), ("potion", 250), ("odd sword", 1400)]
        .map(|(name, grams)| world.spawn((Name(name), Weight(grams))));
    let [chest, heroes] = ["chest", "heroes"].map(|name| world.spawn(Name(name)));
    let archer = world.spawn_linked(Name("archer"), MemberOf, heroes)?;
    let knight = world.spawn_linked(Name("knight"), MemberOf, heroes)?;
    for (item, amount) in [(arrow, 40), (potion, 3), (sword, 1)] {
        world.relate(chest, Holds(amount), item)?;
    }

    println!("the chest is looted");
    give(&mut world, "chest", 25, "arrow", "archer")?;
    give(&mut world, "chest", 15, "arrow", "archer")?;
    give(&mut world, "chest", 2, "potion", "knight")?;
    give(&mut world, "chest", 1, "odd sword", "knight")?;
    give(&mut world, "knight", 1, "potion", "archer")?;
    let refusal = give(&mut world, "chest", 2, "potion", "archer").expect_err("only one is left");
    println!("  refused: {refusal}");
    assert_eq!(weigh(&world)?, [("archer", 1450), ("chest", 250), ("knight", 1650)].into());
    assert_eq!(count_by_party(&world), [("heroes", 43)].into());
    // A link can be followed from either end.
    assert!(world.sources::<Holds>(potion).eq([chest, knight, archer]));

    println!("the sword is identified, and the potions spoil");
    world.insert(sword, Name("frost sword"))?;
    // Despawning an item breaks every link to it.
    world.despawn(potion)?;
    assert_eq!(weigh(&world)?, [("archer", 1200), ("knight", 1400)].into());

    // Nothing above touched the index, and it is right.
    assert_eq!(find(&world, "frost sword")?, sword);
    assert!(find(&world, "odd sword").is_err() && find(&world, "potion").is_err());
    world.check()
}
