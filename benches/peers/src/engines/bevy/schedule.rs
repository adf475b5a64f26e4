//! Systems and threads.

use super::*;
use bevy_ecs::schedule::ScheduleBuildSettings;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Phase(usize);

pub fn register(r: &mut Registry) {
    fn run(t: &mut Timer, w: &mut World, threads: bool, fill: fn(&mut Schedule)) {
        let mut schedule = new_schedule(threads);
        fill(&mut schedule);
        t.repeat(|| schedule.run(w));
    }
    fn accumulate<A: Scalar, B: Scalar>(mut q: Query<(&mut A, &B)>) {
        for (mut a, b) in q.contiguous_iter_mut().unwrap() {
            zip_each(a.bypass_change_detection(), b, |a, b| *a = A::new(a.get() + b.get()));
        }
    }
    fn accumulated(w: &mut World) -> u64 {
        scalar_digest::<C0>(w) + scalar_digest::<C1>(w) + scalar_digest::<C2>(w) + scalar_digest::<C3>(w)
    }
    for (variant, threads) in [("single_threaded", false), ("multi_threaded", true)] {
        r.add("schedule_empty_100", variant, move |t| {
            run(t, &mut World::new(), threads, |s| (0..100).for_each(|_| _ = s.add_systems(|| {})));
            0
        });
        r.add("schedule_small", variant, move |t| {
            let w = &mut populate(SCHEDULED, eight).0;
            run(t, w, threads, |s| {
                for _ in 0..5 {
                    s.add_systems((
                        accumulate::<C0, C4>,
                        accumulate::<C1, C5>,
                        accumulate::<C2, C6>,
                        accumulate::<C3, C7>,
                    ));
                }
            });
            accumulated(w)
        });
        r.add("schedule_plan", variant, move |t| {
            let w = &mut populate(SCHEDULED, eight).0;
            let mut s = new_schedule(threads);
            // No system has commands, so the search for sync points is turned off.
            s.set_build_settings(ScheduleBuildSettings { auto_insert_apply_deferred: false, ..Default::default() });
            for k in 0..PLANNED {
                let set = Phase(planned_set(k));
                match k % 4 {
                    0 => s.add_systems(accumulate::<C0, C4>.in_set(set)),
                    1 => s.add_systems(accumulate::<C1, C5>.in_set(set)),
                    2 => s.add_systems(accumulate::<C2, C6>.in_set(set)),
                    _ => s.add_systems(accumulate::<C3, C7>.in_set(set)),
                };
            }
            (1..PLANNED_SETS).for_each(|set| _ = s.configure_sets(Phase(set).after(Phase(set - 1))));
            t.time(|| _ = s.initialize(w).unwrap());
            s.run(w);
            accumulated(w)
        });
    }
    r.add("par_heavy", "par_iter", |t| {
        two_threads();
        let w = &mut populate(SCHEDULED, body).0;
        queried::<&mut Mat>(t, w, |q, w| q.par_iter_mut(w).for_each(|mut m| heavy(&mut m.0)));
        sum(w, |m: &Mat| matrix_digest(&m.0))
    });
}
