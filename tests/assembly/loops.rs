//! Two loops as users write them. `.ci/deep assembly` compiles this file and reads the result; nothing runs it.

use transecs::prelude::*;

#[derive(Component)]
pub struct Position(f32, f32);
#[derive(Component)]
pub struct Velocity(f32, f32);

type Movers = Query<(&'static mut Position, &'static Velocity)>;

/// Should add four floats at a time.
#[unsafe(no_mangle)]
pub fn plain_for(movers: &mut Movers, world: &mut World) {
    for (position, velocity) in movers.iter_mut(world) {
        position.0 += velocity.0;
        position.1 += velocity.1;
    }
}

unsafe extern "C" {
    safe fn closure_starts();
    safe fn step(value: f32) -> f32;
}

/// Should have a copy of the closure, and so a call of `closure_starts`, in each copy of the loop.
#[unsafe(no_mangle)]
pub fn large_closure(movers: &mut Movers, world: &mut World) {
    macro_rules! four_times {
        ($($code:tt)*) => { $($code)* $($code)* $($code)* $($code)* };
    }
    movers.iter_mut(world).for_each(|(position, velocity)| {
        closure_starts();
        four_times! { four_times! { four_times! { position.0 = step(position.0 + velocity.0); } } }
    });
}
