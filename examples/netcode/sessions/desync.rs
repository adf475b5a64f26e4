//! Plants a desync, and traces it to its frame, entity and component.

use crate::party::{self, Ending};
use crate::{check, peer::Peer};
use duel::{Fallible, Game, Hull, Ship};
use transecs::{Entity, World};

const PLANTED: i32 = 100;

pub fn run() -> Fallible<()> {
    let mut peers = [Peer::new(Game::new(None)?), Peer::new(Game::new(None)?)];
    peers[1].bug = Some((PLANTED, mend_own_ship));
    let Ending::Desync(reported) = party::play(&mut peers, 2 * PLANTED)? else { Err("ggrs saw no desync")? };

    // Checksums get lost like any packet, and a difference spreads. So go back to where it began.
    let mut first = reported;
    while differ_before(&mut peers, first - 1)? {
        first -= 1;
    }
    differ_before(&mut peers, first)?;
    println!("  ggrs reports frame {reported}; the worlds first differ after frame {}:", first - 1);

    // Between machines, the other world comes as a save.
    let (ours, theirs) = (&peers[0].game, Game::load(&peers[1].game.save()?)?);
    let differences = ours.world.diff(&theirs.world, &ours.registry)?;
    differences.iter().for_each(|difference| println!("    {difference}"));

    check(first - 1 == PLANTED, "that is the frame of the bug")?;
    let found = Vec::from_iter(differences.iter().map(|difference| (difference.entity(), difference.name())));
    check(found == [(second_ship(&ours.world), "hull")], "the diff names the mended hull, and nothing else")
}

/// Takes both peers to just before a frame, and compares them.
fn differ_before([ours, theirs]: &mut [Peer; 2], frame: i32) -> Fallible<bool> {
    ours.rewind(frame)?;
    theirs.rewind(frame)?;
    Ok(ours.game.checksum()? != theirs.game.checksum()?)
}

fn second_ship(world: &World) -> Option<Entity> {
    world.iter::<(Entity, &Ship)>().find(|(_, ship)| ship.player == 1).map(|(entity, _)| entity)
}

fn mend_own_ship(world: &mut World) {
    if let Some(Ok(mut hull)) = second_ship(world).map(|ship| world.get_mut::<Hull>(ship)) {
        hull.0 += 1;
    }
}
