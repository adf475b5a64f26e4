//! How planning grows with a schedule's systems.

use crate::Log;
use transecs::prelude::*;

/// A cubic plan takes minutes at this size.
#[test]
fn thousands_of_systems_that_wait_for_each_other_are_planned() {
    const HALF: u32 = if cfg!(miri) { 5 } else { 1_200 };
    fn logger<const KIND: u8>(log: &Log<(u8, u32)>, n: u32) -> impl FnMut() + Send + use<KIND> {
        let log = log.clone();
        move || log.push((KIND, n))
    }
    let (log, mut schedule) = (Log::pair().0, Schedule::new());
    (0..HALF).for_each(|n| _ = schedule.add(logger::<1>(&log, n).after(logger::<0>(&log, 0))));
    (0..HALF).for_each(|n| _ = schedule.add(logger::<0>(&log, n)));
    schedule.run(&mut World::new()).unwrap();
    let ran = log.take();
    assert!(ran.len() == 2 * HALF as usize && ran.is_sorted_by_key(|&(kind, _)| kind));
}
