// Nothing outlives the borrow that it came from.
use transecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
#[component(tracked)]
struct Health(u32);

#[derive(QueryData)]
struct Placed<'a>(&'a Position);

fn item_after_the_world(query: &mut Query<&'static Position>) -> f32 {
    let world = World::new();
    let item = query.iter(&world).next();
    drop(world);
    item.unwrap().0
}

fn derived_item_after_a_despawn(world: &mut World, e: Entity) -> f32 {
    let item = world.fetch::<Placed<'static>>(e).unwrap();
    world.despawn(e).unwrap();
    item.0.0
}

fn item_after_its_view(mut view: View<&mut Position>, e: Entity) {
    let item = view.get_mut(e).unwrap();
    drop(view);
    item.0 = 1.0;
}

fn spawn_while_iterating(world: &mut World, query: &mut Query<&mut Position>) {
    for _ in query.iter_mut(world) {
        world.spawn(());
    }
}

fn view_after_a_change(world: &mut World, query: &mut Query<&Position>) -> usize {
    let view = query.view(world);
    world.compact();
    view.count()
}

fn view_after_its_query(world: &World) -> usize {
    let mut query = Query::<&Position>::new();
    let view = query.view(world);
    drop(query);
    view.count()
}

fn iterator_after_its_query_moved_on(world: &World, other: &World, query: &mut Query<&Position>) -> usize {
    let rows = query.iter(world);
    query.iter(other).count() + rows.count()
}

fn chunk_after_a_clear(world: &mut World, query: &mut Query<&Position>) -> usize {
    let view = query.view(world);
    let chunk = view.chunks().next().unwrap();
    world.clear();
    chunk.len()
}

fn tracked_write_after_a_remove(world: &mut World, e: Entity) {
    let mut health = world.get_mut::<Health>(e).unwrap();
    world.remove::<Health>(e).unwrap();
    health.0 = 1;
}

fn split_part_after_a_change(world: &mut World, query: &mut Query<&Position>) -> usize {
    let (view,) = world.split((query,)).unwrap();
    world.clear();
    view.count()
}

fn links_after_a_despawn(world: &mut World, e: Entity) -> usize {
    let children = world.fetch::<Sources<ChildOf>>(e).unwrap();
    world.despawn(e).unwrap();
    children.count()
}

fn borrowed_component(world: &mut World, name: &str) {
    #[derive(Component)]
    struct Name<'a>(&'a str);
    world.spawn(Name(name));
}

fn main() {}
