// A value that is borrowed mutably can be reached in no second way.
use transecs::prelude::*;

#[derive(Component)]
struct Position(f32);

fn two_gets_from_a_view(mut view: View<&mut Position>, a: Entity, b: Entity) {
    let first = view.get_mut(a).unwrap();
    let second = view.get_mut(b).unwrap();
    first.0 = second.0;
}

fn two_gets_from_a_query(world: &mut World, query: &mut Query<&mut Position>, a: Entity, b: Entity) {
    let first = query.get_mut(world, a).unwrap();
    let second = query.get_mut(world, b).unwrap();
    first.0 = second.0;
}

fn two_gets_from_the_world(world: &mut World, a: Entity, b: Entity) {
    let first = world.fetch_mut::<&mut Position>(a).unwrap();
    let second = world.get::<Position>(b).unwrap();
    first.0 = second.0;
}

fn get_while_iterating(mut view: View<&mut Position>, e: Entity) {
    for position in &mut view {
        position.0 = view.get(e).unwrap().0;
    }
}

fn write_while_reading(mut view: View<&mut Position>) {
    let read = view.iter().next().unwrap();
    view.single_mut().unwrap().0 += 1.0;
    assert!(read.0 > 0.0);
}

fn chunk_and_row(mut view: View<&mut Position>) {
    let chunk = view.chunks_mut().next().unwrap();
    chunk[0].0 = view.iter_mut().next().unwrap().0;
    chunk[0].0 += 1.0;
}

fn disjoint_gets_twice(mut view: View<&mut Position>, e: Entity) {
    let [first] = view.get_disjoint_mut([e]).unwrap();
    let [second] = view.get_disjoint_mut([e]).unwrap();
    first.0 = second.0;
}

fn two_views_without_split(world: &mut World, a: &mut Query<&mut Position>, b: &mut Query<&Position>) -> usize {
    let (writer, reader) = (a.view_mut(world), b.view(world));
    writer.count() + reader.count()
}

fn item_kept_from_a_pair(mut view: View<&mut Position>) {
    let mut kept = Vec::new();
    view.for_each_pair_mut(|a, _| kept.push(a));
}

fn parent_kept_from_a_cascade(mut view: View<&mut Position>) {
    let mut kept = Vec::new();
    view.cascade::<ChildOf>(|parent, _| kept.push(parent));
}

fn write_through_a_shared_view(view: &View<&mut Position>, e: Entity) {
    view.get(e).unwrap().0 = 1.0;
    view.chunks().next().unwrap()[0].0 = 1.0;
}

fn main() {}
