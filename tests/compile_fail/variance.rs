// `General` is a subtype of `Special`, yet they are two components with separate columns. No handle on one may turn
// into a handle on the other, and no borrow may grow.
use transecs::prelude::*;
use transecs::{Chunks, ChunksMut, Iter, IterMut, WorldIter, WorldIterMut};

#[derive(Component)]
struct Callback<F>(F);

type General = Callback<for<'a> fn(&'a u8)>;
type Special = Callback<fn(&'static u8)>;

fn query(from: Query<&'static General>) -> Query<&'static Special> {
    from
}

fn filter(from: Query<Entity, With<General>>) -> Query<Entity, With<Special>> {
    from
}

fn view<'w>(from: View<'w, Has<General>>) -> View<'w, Has<Special>> {
    from
}

fn iterator<'w>(from: IterMut<'w, 'w, &'w mut General>) -> IterMut<'w, 'w, &'w mut Special> {
    from
}

fn uncached_iterator<'w>(from: WorldIter<'w, &'w General>) -> WorldIter<'w, &'w Special> {
    from
}

fn chunks<'w>(from: Chunks<'w, &'w General>) -> Chunks<'w, &'w Special> {
    from
}

fn tracked_write(from: Mut<'_, General>) -> Mut<'_, Special> {
    from
}

fn longer_view(from: View<'_, Entity>) -> View<'static, Entity> {
    from
}

fn longer_world<'q>(from: Iter<'_, 'q, Entity>) -> Iter<'static, 'q, Entity> {
    from
}

fn longer_query<'w>(from: IterMut<'w, '_, Entity>) -> IterMut<'w, 'static, Entity> {
    from
}

fn longer_uncached_iterator(from: WorldIterMut<'_, Entity>) -> WorldIterMut<'static, Entity> {
    from
}

fn longer_chunks(from: ChunksMut<'_, Entity>) -> ChunksMut<'static, Entity> {
    from
}

fn longer_tracked_write(from: Mut<'_, General>) -> Mut<'static, General> {
    from
}

fn main() {}
