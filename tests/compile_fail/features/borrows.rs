// A parallel iterator and a save keep what they came from borrowed.
use transecs::prelude::*;
use transecs::{ParIter, ParIterMut, Registry};

#[derive(Component)]
struct Position(f32);

fn read_during_a_parallel_write(mut view: View<&mut Position>, e: Entity) {
    view.par_iter_mut().for_each(|position| position.0 = view.get(e).unwrap().0);
}

fn parallel_items_after_a_clear(world: &mut World, query: &mut Query<&Position>) -> usize {
    let view = query.view(world);
    let items: Vec<_> = view.par_iter().collect();
    world.clear();
    items.len()
}

fn longer_parallel_read(from: ParIter<'_, Entity>) -> ParIter<'static, Entity> {
    from
}

fn longer_parallel_write(from: ParIterMut<'_, Entity>) -> ParIterMut<'static, Entity> {
    from
}

fn save_after_a_clear(world: &mut World, registry: &Registry) -> String {
    let save = world.save(registry);
    world.clear();
    format!("{save:?}")
}

fn main() {}
