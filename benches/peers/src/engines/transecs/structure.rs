//! Spawning, despawning, inserting and removing.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("spawn", "default", |t| {
        let mut w = World::new();
        t.time(|| (0..LARGE).for_each(|i| _ = w.spawn(body(i))));
        pos_digest(&w)
    });
    r.add("spawn_batch", "spawn_batch", |t| {
        let mut w = World::new();
        t.time(|| _ = w.spawn_batch((0..LARGE).map(body)));
        pos_digest(&w)
    });
    r.add("despawn", "default", |t| {
        let (mut w, ids) = populate(LARGE, body);
        let ids = shuffled(&ids);
        t.time(|| ids.iter().for_each(|&e| w.despawn(e).unwrap()));
        pos_digest(&w) + w.len() as u64
    });
    r.add("clear_entity", "clear", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| ids.iter().for_each(|&e| w.clear_entity(e).unwrap()));
        pos_digest(&w) + w.len() as u64
    });
    insert_remove!(r, "table");
}
