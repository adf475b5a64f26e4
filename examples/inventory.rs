//! Inventories: links that carry data, and an index that hooks keep up to date.
//!
//! ```sh
//! cargo run --example inventory
//! ```

use std::collections::BTreeMap;
use transecs::{Error, Result, prelude::*};

/// Links an owner to a kind of item, and says how many it holds.
#[derive(Relation)]
struct Holds(u32);

/// Of one item, in grams.
#[derive(Component)]
struct Weight(u32);

/// Unique in this game. It is immutable, so it changes only by `insert`, and the hooks see every change.
#[derive(Component)]
#[component(immutable)]
struct Name(&'static str);

/// A resource that finds an entity by its name.
#[derive(Component, Default)]
struct Names(BTreeMap<&'static str, Entity>);

fn index_names(world: &mut World) {
    fn name_and_index(world: &mut World, entity: Entity) -> (&'static str, &mut Names) {
        let name = world.get::<Name>(entity).expect("a hook can read its component").0;
        (name, world.resource_mut::<Names>().expect("the index is never taken out"))
    }
    fn enter(world: &mut World, entity: Entity) {
        let (name, index) = name_and_index(world, entity);
        index.0.insert(name, entity);
    }
    fn forget(world: &mut World, entity: Entity) {
        let (name, index) = name_and_index(world, entity);
        index.0.remove(name);
    }

    world.insert_resource(Names::default());
    // These two run before the old name goes, whether it is overwritten, removed or despawned.
    world.on_replace::<Name>(forget);
    world.on_remove::<Name>(forget);
    // This runs after every new name is in place.
    world.on_set::<Name>(enter);
}

fn find(world: &World, name: &str) -> Result<Entity> {
    let found = world.resource::<Names>()?.0.get(name).copied();
    found.ok_or_else(|| Error::other(format!("nothing is called {name}")))
}

fn count(world: &World, owner: Entity, item: Entity) -> u32 {
    world.link::<Holds>(owner, item).map_or(0, |holds| holds.0)
}

/// Moves items between owners, or fails and moves none.
fn give(world: &mut World, from: &str, amount: u32, what: &str, to: &str) -> Result<()> {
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

fn main() -> Result<()> {
    let mut world = World::new();
    index_names(&mut world);
    let [arrow, potion, sword] = [("arrow", 30), ("potion", 250), ("odd sword", 1400)]
        .map(|(name, grams)| world.spawn((Name(name), Weight(grams))));
    let [chest, archer, knight] = ["chest", "archer", "knight"].map(|name| world.spawn(Name(name)));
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
    let scanned: BTreeMap<_, _> = world.iter::<(&Name, Entity)>().map(|(name, entity)| (name.0, entity)).collect();
    assert_eq!(world.resource::<Names>()?.0, scanned);
    world.check()
}
