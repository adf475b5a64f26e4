//! Replication: a server keeps a client's world like its own, over a link that loses and reorders packets and acks.
//!
//! ```sh
//! cargo run --release --example replication
//! ```
//!
//! Each packet has the present state of all that has changed since the last packet that the client acknowledged. So it
//! is right for a client that has applied that packet or any later one, and nothing is ever sent again.

use std::collections::{BTreeMap, BTreeSet};
use transecs::{Param, Relinked, Removed, Result, Tick, prelude::*};

/// The server plays so many frames, and then only sends.
const FRAMES: u32 = 400;
const UNITS: usize = 200;

/// Every replicated entity has one for life, so its removal is a despawn.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Position(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked, maybe)]
struct Burning(u32);

#[derive(Default)]
struct Packet {
    number: u32,
    despawned: Vec<Entity>,
    positions: Vec<(Entity, Position)>,
    fires: Vec<(Entity, Option<Burning>)>,
    parents: Vec<(Entity, Option<Entity>)>,
}

impl Packet {
    fn entries(&self) -> usize {
        self.despawned.len() + self.positions.len() + self.fires.len() + self.parents.len()
    }
}

/// What no query can find afterwards.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Entity,
    Fire,
    Parent,
}

struct Server {
    world: World,
    // These hold no place of their own, so they would serve any number of clients.
    moved: Query<(Entity, &'static Position), Changed<Position>>,
    lit: Query<(Entity, &'static Burning), Changed<Burning>>,
    readers: Param<(Removed<'static, Position>, Removed<'static, Burning>, Relinked<'static, ChildOf>)>,
    /// A reader yields an entity once. It waits here, with the number of the next packet, until the client has that.
    losses: BTreeMap<(Loss, Entity), u32>,
    /// The tick of each packet that the client may yet acknowledge.
    sent: BTreeMap<u32, Tick>,
    acknowledged: Tick,
}

impl Server {
    fn new() -> Result<Server> {
        let (mut world, mut readers) = (World::new(), Param::new());
        // The readers hear of what happens from here on.
        world.split((&mut readers,))?;
        let (moved, lit, acknowledged) = (Query::new(), Query::new(), world.tick());
        Ok(Server { world, moved, lit, readers, losses: BTreeMap::new(), sent: BTreeMap::new(), acknowledged })
    }

    fn packet(&mut self, number: u32) -> Result<Packet> {
        let ((mut despawned, mut put_out, mut relinked),) = self.world.split((&mut self.readers,))?;
        self.losses.extend(despawned.read().map(|entity| ((Loss::Entity, entity), number)));
        self.losses.extend(put_out.read().map(|entity| ((Loss::Fire, entity), number)));
        self.losses.extend(relinked.read().map(|entity| ((Loss::Parent, entity), number)));

        let (world, mut packet) = (&self.world, Packet { number, ..Packet::default() });
        for &(loss, entity) in self.losses.keys() {
            match loss {
                Loss::Entity => packet.despawned.push(entity),
                _ if !world.contains(entity) => {}
                // One that burns again is among the changed.
                Loss::Fire if world.has::<Burning>(entity) => {}
                Loss::Fire => packet.fires.push((entity, None)),
                Loss::Parent => packet.parents.push((entity, world.parent(entity))),
            }
        }
        packet.positions.extend(self.moved.view_since(world, self.acknowledged).iter().map(|(e, &at)| (e, at)));
        packet.fires.extend(self.lit.view_since(world, self.acknowledged).iter().map(|(e, &fire)| (e, Some(fire))));
        self.sent.insert(number, self.world.tick());
        Ok(packet)
    }

    /// An ack that a later one has overtaken is ignored.
    fn acknowledge(&mut self, number: u32) {
        let Some(&tick) = self.sent.get(&number) else { return };
        self.acknowledged = tick;
        self.sent.retain(|&sent, _| sent > number);
        self.losses.retain(|_, &mut sent| sent > number);
    }
}

/// The client's side. It may have applied any of this before, or never have heard of an entity that has died.
fn apply(world: &mut World, packet: &Packet) -> Result<()> {
    // Old links go first. A child that has moved out must not die with its old parent, or close a loop with a new link.
    for &(child, _) in &packet.parents {
        if world.contains(child) {
            world.unrelate_all::<ChildOf>(child)?;
        }
    }
    // Despawns come before spawns, which may reuse their indexes.
    for &entity in &packet.despawned {
        if world.contains(entity) {
            world.despawn(entity)?;
        }
    }
    for &(entity, position) in &packet.positions {
        if world.contains(entity) { world.insert(entity, position)? } else { world.spawn_at(entity, position)? }
    }
    for &(entity, fire) in &packet.fires {
        match fire {
            Some(fire) => world.insert(entity, fire)?,
            None => world.remove::<Burning>(entity)?,
        }
    }
    for &(child, parent) in &packet.parents {
        parent.map_or(Ok(()), |parent| world.relate(child, ChildOf, parent))?;
    }
    Ok(())
}

/// The game: a few units appear, move, burn, change hands or die with all that they carry.
fn play(world: &mut World, dice: &mut Dice) -> Result<()> {
    for _ in 0..12 {
        let units = Vec::from_iter(world.iter::<(Entity, &Position)>().map(|(unit, _)| unit));
        if units.len() < UNITS {
            world.spawn(Position(dice.below(1000)));
        }
        if units.is_empty() {
            continue;
        }
        let [unit, other] = [(); 2].map(|()| units[dice.below(units.len() as u32) as usize]);
        match dice.below(12) {
            0 => world.despawn(unit)?,
            1 => world.insert(unit, Burning(dice.below(9)))?,
            2 | 3 => world.remove::<Burning>(unit)?,
            4 | 5 => world.unrelate_all::<ChildOf>(unit)?,
            6 | 7 if unit != other && world.ancestors(other).all(|above| above != unit) => {
                world.relate(unit, ChildOf, other)?;
            }
            _ => world.get_mut::<Position>(unit)?.0 += 1,
        }
    }
    Ok(())
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as u32 % limit
    }
}

/// One direction of the network: what is on its way, with the frame in which it arrives.
struct Link<T>(Vec<(u32, T)>);

impl<T> Link<T> {
    /// Loses three in ten, and delays the rest by 1 to 6 frames.
    fn send(&mut self, message: T, now: u32, dice: &mut Dice) {
        if dice.below(10) >= 3 {
            self.0.push((now + 1 + dice.below(6), message));
        }
    }

    fn receive(&mut self, now: u32) -> impl Iterator<Item = T> {
        self.0.extract_if(.., move |(due, _)| *due <= now).map(|(_, message)| message)
    }
}

/// All that is replicated. The order of rows, and of siblings, is not.
fn contents(world: &World) -> BTreeMap<Entity, (Position, Option<Burning>, Option<Entity>)> {
    let rows = world.iter::<(Entity, &Position, Option<&Burning>, Option<FirstTarget<ChildOf>>)>();
    rows.map(|(entity, &at, fire, parent)| (entity, (at, fire.copied(), parent))).collect()
}

fn main() -> Result<()> {
    let (mut server, mut client) = (Server::new()?, World::with_external_ids(1024));
    let (mut packets, mut acks, mut dice) = (Link(Vec::new()), Link(Vec::new()), Dice(1));
    let (mut truth, mut applied) = (Vec::new(), BTreeSet::new());
    let (mut overtaken, mut entries, mut whole) = (0, 0, 0);

    for now in 0.. {
        acks.receive(now).for_each(|number| server.acknowledge(number));
        if now < FRAMES {
            play(&mut server.world, &mut dice)?;
        }
        let packet = server.packet(now)?;
        if now >= FRAMES && packet.entries() == 0 {
            break;
        }
        assert!(now < 2 * FRAMES, "the server never runs out of news");
        truth.push(contents(&server.world));
        (entries, whole) = (entries + packet.entries(), whole + server.world.len());
        packets.send(packet, now, &mut dice);

        for packet in packets.receive(now) {
            if applied.last().is_some_and(|&latest| latest > packet.number) {
                overtaken += 1;
                continue;
            }
            apply(&mut client, &packet)?;
            assert_eq!(contents(&client), truth[packet.number as usize], "after packet {}", packet.number);
            applied.insert(packet.number);
            acks.send(packet.number, now, &mut dice);
        }
    }

    assert_eq!(contents(&client), contents(&server.world), "the server has no news, but the worlds differ");
    let (sent, applied) = (truth.len(), applied.len());
    println!("the worlds agree on {} entities, {} frames after the last change", client.len(), sent as u32 - FRAMES);
    println!("of {sent} packets, {applied} were applied and {overtaken} came too late; the rest never arrived");
    println!("a packet had {} entries on average, for {} entities", entries / sent, whole / sent);
    assert!(overtaken > 0 && applied + overtaken < sent * 9 / 10, "the link was too kind to prove anything");
    Ok(())
}
