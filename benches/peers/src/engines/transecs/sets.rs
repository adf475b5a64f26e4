//! Schedules whose systems are in ordered sets.

use super::systems::{accumulate, accumulated, run_schedules};
use super::*;

pub fn register(r: &mut Registry) {
    run_schedules(r, "two_threads_in_sets", 2, |s, set, systems| {
        _ = s.add(systems.in_set(set)).order_sets([set, set + 1])
    });
    r.add("schedule_plan", "bind", |t| {
        let w = &mut populate(SCHEDULED, eight).0;
        let mut schedule = Schedule::new();
        (0..PLANNED).for_each(|k| _ = schedule.add(accumulate(k).in_set(planned_set(k))));
        schedule.order_sets(0..PLANNED_SETS);
        t.time(|| schedule.bind(w).unwrap());
        in_pool(1, || schedule.run(w).unwrap());
        accumulated(w)
    });
}
