//! What is not a system, a condition or a part.

use transecs::prelude::*;

#[derive(Component)]
struct Score(u32);

fn takes_a_query(_: Query<&'static Score>) {}
fn takes_the_world_and_more(_: &mut World, _: Res<Score>) {}
fn returns_a_number() -> u32 {
    1
}
fn writing_condition(_: ResMut<Score>) -> bool {
    true
}

#[derive(transecs::SystemParam)]
struct Scorer<'a>(ResMut<'a, Score>);

fn main() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add(takes_a_query);
    schedule.add(takes_the_world_and_more);
    schedule.add(returns_a_number);
    schedule.add((|| {}).run_if(writing_condition));
    world.run(takes_a_query);
    schedule.add(takes_a_query.run_if(|| true));
    schedule.add((|| {}, returns_a_number));
    schedule.add((|| {}).run_if(|_: Scorer| true));
    schedule.add((|| {}).after_set(|| {}));
}
