//! Commands, messages, observers and the schedule.

use super::{C0, C1, C2, C3, C4, C5, C6, C7, Mat, Rot, body, eight, in_pool, mover, populate, pos_digest, sum};
use crate::harness::{Registry, Timer};
use crate::workloads::*;
use std::hint::black_box;
use transecs::{Systems, prelude::*};

pub fn register(r: &mut Registry) {
    commands(r);
    events(r);
    schedule(r);
}

fn commands(r: &mut Registry) {
    fn queued(t: &mut Timer, queue: impl Fn(&mut World, &mut Commands)) -> u64 {
        let (mut w, mut commands) = (World::new(), Commands::new());
        t.time(|| {
            queue(&mut w, &mut commands);
            commands.apply(&mut w).unwrap();
        });
        pos_digest(&w) + sum(&w, |r: &Rot| r.0.digest())
    }
    r.add("commands_spawn_insert", "spawner", |t| {
        queued(t, |w, commands| {
            let (mut spawner,) = w.split((commands,)).unwrap();
            for i in 0..MEDIUM {
                let e = spawner.spawn(mover(i));
                spawner.insert(e, Rot(pos(i)));
            }
        })
    });
    r.add("commands_spawn_insert", "reserve", |t| {
        queued(t, |w, commands| {
            for i in 0..MEDIUM {
                let e = w.reserve();
                commands.insert(e, mover(i));
                commands.insert(e, Rot(pos(i)));
            }
        })
    });
}

struct Note(Payload);
struct Bubble;

fn events(r: &mut Registry) {
    // There is no frame to end: a message goes once every subscription has read it.
    fn send_read(t: &mut Timer, mut send: impl FnMut(&mut World)) -> u64 {
        let mut w = World::new();
        let mut notes = w.subscribe::<Note>();
        t.repeat(|| {
            send(&mut w);
            notes.read(black_box(&w)).map(|m| payload_digest(&m.0)).sum::<u64>()
        });
        0
    }
    for (name, n) in MESSAGE_COUNTS {
        r.add(name, "world", move |t| send_read(t, |w| (0..n).for_each(|i| w.send(Note(payload(i))))));
        r.add(name, "writer", move |t| {
            let mut param = transecs::Param::<MessageWriter<Note>>::new();
            send_read(t, |w| {
                let (mut writer,) = w.split((&mut param,)).unwrap();
                (0..n).for_each(|i| writer.send(Note(payload(i))));
            })
        });
    }

    for (variant, per_entity) in [("global", false), ("per_entity", true)] {
        r.add("observer_propagate", variant, move |t| {
            let (mut w, chain) = populate(DEPTH, mover);
            chain.windows(2).for_each(|pair| w.relate(pair[1], ChildOf, pair[0]).unwrap());
            if per_entity {
                chain.iter().for_each(|&e| _ = w.observe_entity::<Bubble>(e, |_, _| tally(1)).unwrap());
            } else {
                w.observe::<Bubble>(|_, _| tally(1));
            }
            take_tally();
            t.repeat(|| _ = w.bubble::<ChildOf, _>(chain[DEPTH - 1], Bubble).unwrap());
            take_tally()
        });
    }
}

/// The `k`th of the four systems on eights.
pub fn accumulate(k: usize) -> Systems {
    macro_rules! accumulate {
        ($A:ident, $B:ident) => {
            (|mut view: View<(&mut $A, &$B)>| view.chunks_mut().for_each(|(a, b)| zip_each(a, b, |a, b| a.0 += b.0)))
                .into_systems()
        };
    }
    match k % 4 {
        0 => accumulate!(C0, C4),
        1 => accumulate!(C1, C5),
        2 => accumulate!(C2, C6),
        _ => accumulate!(C3, C7),
    }
}

pub fn accumulated(w: &World) -> u64 {
    w.iter::<(&C0, &C1, &C2, &C3)>().flat_map(|c| [c.0.0, c.1.0, c.2.0, c.3.0]).map(bits).sum()
}

/// Enters the workloads that run a schedule. `add` is given each system, and the number of its group of four.
pub fn run_schedules(r: &mut Registry, variant: &'static str, threads: usize, add: fn(&mut Schedule, usize, Systems)) {
    let run = move |t: &mut Timer, w: &mut World, count: usize, system: fn(usize) -> Systems| {
        in_pool(threads, || {
            let mut schedule = Schedule::new();
            (0..count).for_each(|k| add(&mut schedule, k / 4, system(k)));
            t.repeat(|| schedule.run(w).unwrap());
        })
    };
    r.add("schedule_empty_100", variant, move |t| {
        run(t, &mut World::new(), 100, |_| (|| {}).into_systems());
        0
    });
    r.add("schedule_small", variant, move |t| {
        let w = &mut populate(SCHEDULED, eight).0;
        run(t, w, 20, accumulate);
        accumulated(w)
    });
}

fn schedule(r: &mut Registry) {
    for (variant, threads) in [("one_thread", 1), ("two_threads", 2)] {
        run_schedules(r, variant, threads, |s, _, systems| _ = s.add(systems));
    }
    r.add("par_heavy", "par_iter", |t| {
        let (mut w, mut q) = (populate(SCHEDULED, body).0, Query::<&mut Mat>::new());
        in_pool(2, || t.repeat(|| q.view_mut(&mut w).par_iter_mut().for_each(|m| heavy(&mut m.0))));
        sum(&w, |m: &Mat| matrix_digest(&m.0))
    });
}
