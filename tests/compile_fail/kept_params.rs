//! A system parameter lasts for one call.

use std::sync::Mutex;
use transecs::prelude::*;

#[derive(Component)]
struct Score(u32);

static KEPT: Mutex<Option<Res<'static, Score>>> = Mutex::new(None);

fn in_a_static(schedule: &mut Schedule) {
    schedule.add(|score: Res<'static, Score>| *KEPT.lock().unwrap() = Some(score));
}

fn item_in_a_local(schedule: &mut Schedule) {
    schedule.add(|scores: View<&Score>, mut kept: Local<Option<&'static Score>>| *kept = scores.into_iter().next());
}

fn in_a_local(schedule: &mut Schedule) {
    fn keep(score: Res<'static, Score>, mut kept: Local<Option<Res<'static, Score>>>) {
        *kept = Some(score);
    }
    schedule.add(keep);
}

fn in_a_variable(world: &mut World) {
    let mut kept = None;
    world.run(|score: Res<Score>| kept = Some(score)).unwrap();
}

fn main() {}
