//! Six inner loops of different shapes, so that no choice of code generation is judged by one of them.
//!
//! Each module has the same items: `step` changes an entity's `State` by its `Input`.

use super::{M4, V3, bits, matrix, matrix_digest, pos, scalar, vel};

/// Expands `$body` once per loop, with `$L` naming that loop's module.
macro_rules! each_loop {
    ($L:ident => $body:block) => {
        each_loop!(@ $L, $body, vec2 vec4 branch large wide heap)
    };
    (@ $L:ident, $body:block, $($module:ident)*) => {$({
        use $crate::workloads::inner_loops::$module as $L;
        $body
    })*};
}

const DT: f32 = 1.0 / 64.0;

macro_rules! vector_loop {
    ($module:ident, $name:literal, $lanes:literal) => {
        pub mod $module {
            use super::*;

            pub const NAME: &str = $name;
            pub type State = [f32; $lanes];
            pub type Input = [f32; $lanes];

            pub fn state(i: usize) -> State {
                std::array::from_fn(|k| scalar(i, k))
            }

            pub fn input(i: usize) -> Input {
                std::array::from_fn(|k| (i % 4 + k) as f32)
            }

            #[inline(always)]
            pub fn step(at: &mut State, velocity: &Input) {
                for k in 0..$lanes {
                    at[k] += velocity[k] * DT;
                }
            }

            pub fn digest(at: &State) -> u64 {
                at.iter().map(|&x| bits(x)).sum()
            }
        }
    };
}

vector_loop!(vec2, "loop_vec2", 2);
vector_loop!(vec4, "loop_vec4", 4);

pub mod branch {
    use super::*;

    pub const NAME: &str = "loop_branch";
    /// The time left, and how often it has run out.
    pub type State = (f32, u32);
    /// The period.
    pub type Input = f32;

    pub fn state(_: usize) -> State {
        (0.0, 0)
    }

    /// Two to nine steps, scattered so that neighbours run out at unrelated times.
    pub fn input(i: usize) -> Input {
        let hash = (i as u32).wrapping_mul(0x9E37_79B9);
        (2 + ((hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B) >> 29)) as f32 * DT
    }

    #[inline(always)]
    pub fn step((left, laps): &mut State, period: &Input) {
        *left -= DT;
        if *left <= 0.0 {
            *left += period;
            *laps += 1;
        }
    }

    pub fn digest(&(left, laps): &State) -> u64 {
        bits(left) + laps as u64
    }
}

pub mod large {
    use super::*;

    pub const NAME: &str = "loop_large";
    /// Position and velocity.
    pub type State = ([f32; 3], [f32; 3]);
    /// Where it wants to be.
    pub type Input = [f32; 3];

    pub fn state(i: usize) -> State {
        ([scalar(i, 0), 1.0, 2.0], [1.0, (i % 7) as f32, 2.0])
    }

    pub fn input(i: usize) -> Input {
        [(i % 301) as f32, (i % 53) as f32 - 20.0, (i % 97) as f32]
    }

    #[inline(always)]
    fn length([x, y, z]: [f32; 3]) -> f32 {
        (x * x + y * y + z * z).sqrt()
    }

    #[inline(always)]
    pub fn step((at, velocity): &mut State, goal: &Input) {
        let away = [goal[0] - at[0], goal[1] - at[1], goal[2] - at[2]];
        let distance = length(away) + 0.01;
        let near = if distance < 32.0 { distance / 32.0 } else { 1.0 };
        let pull = near * near * (3.0 - 2.0 * near) * 40.0 / distance;
        let drag = 0.02 * length(*velocity);
        let gravity = [0.0, -9.8, 0.0];
        for k in 0..3 {
            velocity[k] += (away[k] * pull - velocity[k] * drag + gravity[k]) * DT;
        }
        let speed = length(*velocity);
        let limit = if speed > 20.0 { 20.0 / speed } else { 1.0 };
        for k in 0..3 {
            velocity[k] *= limit;
            at[k] += velocity[k] * DT;
        }
        if at[1] < 0.0 {
            at[1] = -at[1];
            velocity[1] *= -0.8;
        }
    }

    pub fn digest((at, velocity): &State) -> u64 {
        at.iter().chain(velocity).map(|&x| bits(x)).sum()
    }
}

pub mod wide {
    use super::*;

    pub const NAME: &str = "loop_64_bytes";
    pub type State = M4;
    pub type Input = V3;

    pub fn state(i: usize) -> State {
        matrix(i)
    }

    pub fn input(i: usize) -> Input {
        vel(i)
    }

    /// Moves along the matrix's own axes.
    #[inline(always)]
    pub fn step([x, y, z, origin]: &mut State, by: &Input) {
        for k in 0..4 {
            origin[k] += x[k] * by.x + y[k] * by.y + z[k] * by.z;
        }
    }

    pub fn digest(m: &State) -> u64 {
        matrix_digest(m)
    }
}

pub mod heap {
    use super::*;

    pub const NAME: &str = "loop_heap";
    pub type State = Vec<f32>;
    pub type Input = f32;

    pub fn state(i: usize) -> State {
        (0..=i * 7 % 16).map(|k| scalar(i, k)).collect()
    }

    pub fn input(i: usize) -> Input {
        pos(i).x
    }

    #[inline(always)]
    pub fn step(trail: &mut State, drift: &Input) {
        trail.iter_mut().for_each(|x| *x += drift);
    }

    pub fn digest(trail: &State) -> u64 {
        trail.iter().map(|&x| bits(x)).sum()
    }
}
