// Resources, messages, spawners, keys and links borrow the world as components do.
use transecs::prelude::*;
use transecs::{Key, KeyIterMut, LinksMut, Param, Snapshot, Subscription, TargetsMut};

#[derive(Component)]
struct Score(u32);

#[derive(Relation)]
struct Likes(f32);

fn spawner_after_a_clear(world: &mut World, commands: &mut Commands) {
    let (mut spawner,) = world.split((commands,)).unwrap();
    world.clear();
    spawner.spawn(());
}

fn resource_after_a_take(world: &mut World, param: &mut Param<ResMut<Score>>) {
    let (mut score,) = world.split((param,)).unwrap();
    world.take_resource::<Score>().unwrap();
    score.0 = 1;
}

fn local_from_two_splits(world: &mut World, other: &mut World, param: &mut Param<Local<u32>>) {
    let (mut first,) = world.split((&mut *param,)).unwrap();
    let (second,) = other.split((&mut *param,)).unwrap();
    *first = *second;
}

fn send_while_reading(world: &mut World, hits: &mut Subscription<u32>) {
    for hit in hits.read(world) {
        world.send(*hit);
    }
}

fn reader_after_a_send(world: &mut World, param: &mut Param<MessageReader<u32>>) -> usize {
    let (mut reader,) = world.split((param,)).unwrap();
    world.send(1u32);
    reader.read().count()
}

fn writer_beside_a_read(world: &mut World, param: &mut Param<MessageWriter<u32>>, hits: &mut Subscription<u32>) {
    let (mut writer,) = world.split((param,)).unwrap();
    let hit = hits.read(world).next().unwrap();
    writer.send(*hit);
}

fn component_after_a_restore(world: &mut World, saved: &Snapshot, e: Entity) -> u32 {
    let score = world.get::<Score>(e).unwrap();
    world.restore(saved).unwrap();
    score.0
}

fn key_read_while_writing(world: &mut World, key: Key<u32>) {
    for (e, value) in world.iter_key_mut(key) {
        *value = *world.get_key(e, key).unwrap();
    }
}

fn link_read_while_writing(world: &mut World, e: Entity) {
    for (target, likes) in world.fetch_mut::<TargetsMut<Likes>>(e).unwrap() {
        likes.0 = world.link::<Likes>(e, target).unwrap().0;
    }
}

fn shorter_key_values<'w>(from: KeyIterMut<'w, &'static u8>) -> KeyIterMut<'w, &'w u8> {
    from
}

fn shorter_link_values<'w>(from: LinksMut<'w, &'static u8>) -> LinksMut<'w, &'w u8> {
    from
}

fn shorter_messages<'w>(from: MessageWriter<'w, &'static u8>) -> MessageWriter<'w, &'w u8> {
    from
}

fn main() {}
