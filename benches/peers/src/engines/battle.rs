//! Enters an engine's `Calls` for the three workloads of the battle.

use crate::harness::Registry;
use crate::workloads::battle::{Battle, Calls, MINUTE};

pub fn enter<W: 'static, E: Copy + 'static>(r: &mut Registry, variant: &'static str, calls: Calls<W, E>) {
    let calls = std::rc::Rc::new(calls);
    for (name, minutes) in [("mem_battle_1min", 1), ("mem_battle_10min", 10)] {
        let calls = calls.clone();
        r.add(name, variant, move |t| {
            let frames = t.age(minutes * MINUTE);
            let mut world = t.bytes(|| Battle::aged(&calls, frames).world);
            calls.queries(&mut world)(&mut world)
        });
    }
    r.add("battle_aged", variant, move |t| {
        let mut battle = Battle::aged(&calls, t.age(10 * MINUTE));
        let mut queries = calls.queries(&mut battle.world);
        t.repeat(|| {
            battle.fight();
            queries(&mut battle.world)
        });
        0
    });
}
