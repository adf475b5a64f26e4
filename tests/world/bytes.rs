//! Components that are plain bytes.

use super::*;
use std::alloc::Layout;

fn layout(size: usize, align: usize) -> Layout {
    Layout::from_size_align(size, align).unwrap()
}

fn pattern(seed: usize, size: usize) -> Vec<u8> {
    list((0..size).map(|at| (seed * 31 + at) as u8))
}

#[test]
fn values_keep_their_bytes_and_their_alignment_through_moves_and_copies() {
    let largest = [(ByteKey::MAX_ALIGN, ByteKey::MAX_ALIGN), (ByteKey::MAX_SIZE, 8)];
    for (size, align) in [(1, 1), (3, 1), (12, 4), (64, 64), (72, 8)].into_iter().chain(largest) {
        let mut world = World::new();
        let key = world.define_bytes_with("blob", layout(size, align), OPTIONS).unwrap();
        let count = if size > 100 { 6 } else { scaled(140) };
        let entities = list(world.spawn_batch((0..count).map(Plain)));
        for (n, &e) in entities.iter().enumerate() {
            // From an odd address.
            world.set_bytes(e, key, &[&[0][..], &pattern(n, size)].concat()[1..]).unwrap();
        }
        entities.iter().step_by(2).for_each(|&e| world.remove::<Plain>(e).unwrap());
        let copy = world.clone_entity(entities[1]).unwrap();
        let check = |world: &mut World| {
            for (n, &e) in entities.iter().enumerate().chain([(1, &copy)]) {
                let value = world.get_bytes(e, key).unwrap();
                assert!(
                    value == pattern(n, size) && value.as_ptr().addr().is_multiple_of(align),
                    "{size} aligned to {align}"
                );
            }
            let measure = |chunk: DynamicChunk<'_>| {
                let bytes = chunk.read_bytes(0)?;
                assert_eq!((bytes.len(), bytes.as_ptr().addr() % align), (chunk.entities().len() * size, 0));
                Ok(())
            };
            DynamicQuery::new().read(key).for_each_chunk(world, measure).unwrap();
            world.check().unwrap();
        };
        check(&mut world);
        check(&mut world.try_clone().unwrap());
        world.compact();
        let snapshot = world.snapshot().unwrap();
        let wipe = |mut chunk: DynamicChunk<'_>| chunk.write_bytes(0).map(|bytes| bytes.fill(0xee));
        DynamicQuery::new().write(key).for_each_chunk(&mut world, wipe).unwrap();
        assert_eq!(world.get_bytes(copy, key).unwrap(), vec![0xee; size]);
        world.despawn(key.entity()).unwrap();
        world.restore(&snapshot).unwrap();
        check(&mut world);
    }
}

#[test]
fn a_layout_outside_the_limits_is_refused() {
    let mut world = World::new();
    for (size, align, why) in [
        (0, 1, "tag"),
        (ByteKey::MAX_SIZE + 1, 1, "at most 65536"),
        (isize::MAX as usize, 1, "at most 65536"),
        (8192, 8192, "at most 4096"),
        (1, 1 << 29, "at most 4096"),
        (6, 4, "multiple"),
    ] {
        let outcome = world.define_bytes_with("blob", layout(size, align), OPTIONS);
        assert_fails(outcome, ErrorKind::InvalidValue, &[&"blob", &size, &why]);
    }
    assert!(world.is_empty());
    assert_fails(world.byte_key("blob"), ErrorKind::InvalidId, &[&"blob"]);
}

#[test]
fn a_name_is_defined_again_only_in_the_same_way() {
    let mut world = World::new();
    let key = world.define_bytes_with("blob", layout(8, 4), OPTIONS).unwrap();
    world.define::<u64>("typed");
    assert_eq!(
        [world.define_bytes_with("blob", layout(8, 4), OPTIONS).unwrap(), world.byte_key("blob").unwrap()],
        [key; 2]
    );
    assert_eq!(key.layout(), layout(8, 4));
    for (name, layout, options, says) in [
        ("blob", layout(12, 4), OPTIONS, "12 bytes"),
        ("blob", layout(8, 8), OPTIONS, "aligned to 8"),
        ("blob", layout(8, 4), OPTIONS.tracked(), "tracked"),
        ("typed", layout(8, 8), KeyOptions::new(), "u64"),
    ] {
        assert_fails(world.define_bytes_with(name, layout, options), ErrorKind::InvalidId, &[&name, &says]);
    }
    assert_fails(world.define_with::<u64>("blob", OPTIONS), ErrorKind::InvalidId, &[&"blob", &"8 bytes"]);
    assert!(world.byte_key("typed").is_err() && world.key::<[u8; 8]>("blob").is_err());
    assert_eq!(world.len(), 2);
}

#[test]
fn a_wrong_length_entity_or_key_is_refused_and_changes_nothing() {
    let (mut world, mut other) = (World::new(), World::new());
    let [key, foreign] = [&mut world, &mut other].map(|w| w.define_bytes_with("blob", layout(2, 1), OPTIONS).unwrap());
    let ([holder, bare], gone) = (empties(&mut world), dead(&mut world));
    world.set_bytes(holder, key, &[1, 2]).unwrap();
    for wrong in [&[][..], &[9], &[9; 3]] {
        assert_fails(world.set_bytes(holder, key, wrong), ErrorKind::InvalidValue, &[&"blob", &holder, &wrong.len()]);
        assert_fails(world.set_bytes(bare, key, wrong), ErrorKind::InvalidValue, &[&"blob"]);
    }
    assert_fails(world.set_bytes(gone, key, &[9; 2]), ErrorKind::DeadEntity, &[&"blob", &gone]);
    assert_fails(world.remove_id(gone, key), ErrorKind::DeadEntity, &[&"blob", &gone]);
    assert_fails(world.add_id(gone, key), ErrorKind::DeadEntity, &[&"blob", &gone]);
    assert_fails(world.get_bytes(bare, key), ErrorKind::MissingComponent, &[&"blob", &bare]);
    assert_fails(world.get_bytes_mut(gone, key), ErrorKind::DeadEntity, &[&"blob", &gone]);
    assert_fails(world.set_bytes(holder, foreign, &[9; 2]), ErrorKind::InvalidId, &[&"byte_key"]);
    assert_fails(world.add_id(bare, key), ErrorKind::InvalidId, &[&"blob", &"set_bytes"]);
    assert!(world.each(key).eq([holder]));
    assert_eq!(world.get_bytes(holder, key).unwrap(), [1, 2]);
}

#[test]
fn a_key_does_not_name_another_layout_that_a_restore_has_put_in_its_place() {
    let mut world = World::new();
    let (e, empty) = (world.spawn(()), world.snapshot().unwrap());
    let mut define = |size| {
        world.restore(&empty).unwrap();
        let key = world.define_bytes_with("blob", layout(size, 1), OPTIONS).unwrap();
        world.set_bytes(e, key, &pattern(size, size)).unwrap();
        (key, world.snapshot().unwrap())
    };
    let [(small, with_small), (large, with_large)] = [define(2), define(200)];
    assert_eq!(small.entity(), large.entity());
    for (snapshot, key, stale) in [(&with_small, small, large), (&with_large, large, small)] {
        world.restore(snapshot).unwrap();
        assert_eq!(world.get_bytes(e, key).unwrap(), pattern(key.layout().size(), key.layout().size()));
        assert_fails(world.get_bytes(e, stale), ErrorKind::InvalidId, &[]);
    }
}

#[test]
fn append_matches_by_name_and_refuses_another_layout() {
    let mut world = World::new();
    let key = world.define_bytes_with("blob", layout(2, 1), OPTIONS).unwrap();
    let level = |size, options| {
        let mut level = World::new();
        let (key, e) = (level.define_bytes_with("blob", layout(size, 1), options).unwrap(), level.spawn(()));
        level.set_bytes(e, key, &pattern(1, size)).unwrap();
        (level, e)
    };
    for (mut other, _) in [level(3, OPTIONS), level(2, OPTIONS.tracked())] {
        assert_fails(world.append(&mut other), ErrorKind::InvalidId, &[&"blob"]);
        assert_eq!((world.len(), other.len()), (1, 2));
    }
    let (mut other, e) = level(2, OPTIONS);
    let moved = world.append(&mut other).unwrap().get(e).unwrap();
    assert_eq!(world.get_bytes(moved, key).unwrap(), pattern(1, 2));
}

#[test]
fn commands_set_keys_and_bytes_and_skip_those_that_have_died() {
    let mut world = World::new();
    let blob = world.define_bytes_with("blob", layout(2, 1), OPTIONS).unwrap();
    let [name, doomed] = ["name", "doomed"].map(|name| world.define_with::<String>(name, OPTIONS).unwrap());
    let (e, mut commands) = (world.spawn(()), Commands::new());
    commands.set_key(e, name, "Ada".into());
    commands.set_bytes(e, blob, &[1, 2]);
    commands.despawn(doomed.entity());
    commands.set_key(e, doomed, "lost".into());
    assert_eq!(commands.apply(&mut world).unwrap().skipped(), 1);
    assert_eq!((world.get_key(e, name).unwrap().as_str(), world.get_bytes(e, blob).unwrap()), ("Ada", &[1, 2][..]));

    commands.set_bytes(e, blob, &[1]);
    assert_fails(commands.apply(&mut world), ErrorKind::InvalidValue, &[&"blob", &"bytes.rs"]);
}
