//! `maybe` components and change detection.

use super::{Populated, Vel, add_all, body, eight, fragmented, mover, pairwise, populate, pos_digest, remove_all, sum};
use crate::harness::{Registry, Timer};
use crate::workloads::*;
use transecs::prelude::*;

#[derive(Component)]
#[component(maybe)]
struct Tag;

components! {
    #[component(maybe)] f32: Status C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11;
    #[component(tracked)] f32: Watched;
    #[component(tracked)] V3: WatchedPos;
}

pub fn register(r: &mut Registry) {
    insert_remove!(r, "maybe");
    toggle(r);
    change(r);
}

/// No table variants: one configuration has to win at both toggling and iterating.
fn toggle(r: &mut Registry) {
    r.add("toggle", "maybe", |t| {
        let (mut w, ids) = populate(SMALL, eight);
        t.repeat(|| {
            add_all(&mut w, &ids, || Status(1.0));
            remove_all::<Status>(&mut w, &ids);
        });
        sum(&w, |_: &Status| 1)
    });
    r.add("first_insert", "maybe", |t| {
        let (mut w, ids) = populate(SMALL, eight);
        t.time(|| add_all(&mut w, &ids, || Status(1.0)));
        sum(&w, |_: &Status| 1)
    });
    for (name, count) in STATUS_SHARES {
        let build = move || {
            let (mut w, ids) = populate(LARGE, mover);
            subset(LARGE, count).into_iter().for_each(|i| w.insert(ids[i], Status(1.0)).unwrap());
            w
        };
        pairwise(r, name, ["maybe_for", "maybe", "maybe_chunks"], build, |p, s: &Status| p.0.x += s.0);
    }
}

fn change(r: &mut Registry) {
    fn watched(i: usize) -> Watched {
        Watched(scalar(i, 0))
    }
    fn detect(t: &mut Timer, (mut w, ids): Populated, written: usize) -> u64 {
        let (mut q, written) = (Query::<&Watched, Changed<Watched>>::new(), subset(ids.len(), written));
        // A first run matches everything, and even the warm-up pass joins the checksum.
        assert_eq!(q.iter(&w).count(), ids.len());
        for pass in t.passes() {
            written.iter().for_each(|&i| *w.get_mut::<Watched>(ids[i]).unwrap() = Watched(scalar(i, pass)));
            t.time(|| q.iter(&w).map(|v| bits(v.0)).sum::<u64>());
        }
        0
    }
    for (name, n) in CHANGED_SHARES {
        r.add(name, "filter", move |t| detect(t, populate(MEDIUM, watched), n));
    }
    r.add("none_changed_100_tables", "filter", |t| detect(t, fragmented(LARGE, watched, |i| i / 1000), 0));
    r.add("all_added", "filter", |t| {
        let (mut w, mut q) = (World::new(), Query::<&Watched, Added<Watched>>::new());
        // Binds the query to the world untimed, as the peers do when they make theirs.
        assert_eq!(q.iter(&w).count(), 0);
        _ = w.spawn_batch((0..MEDIUM).map(watched));
        t.time(|| q.iter(&w).map(|v| bits(v.0)).sum::<u64>());
        0
    });

    type Movers = Query<(&'static mut WatchedPos, &'static Vel)>;
    fn tracked_write(t: &mut Timer, run: impl Fn(&mut Movers, &mut World)) -> u64 {
        let mut w = populate(SMALL, |i| (WatchedPos(pos(i)), Vel(vel(i)))).0;
        let (mut q, mut changed) = (Movers::new(), Query::<&WatchedPos, Changed<WatchedPos>>::new());
        assert_eq!(changed.iter(&w).count(), SMALL);
        t.repeat(|| run(&mut q, &mut w));
        changed.iter(&w).map(|p| p.0.digest()).sum()
    }
    r.add("tracked_write", "for", |t| {
        tracked_write(t, |q, w| {
            for (mut p, v) in q.iter_mut(w) {
                p.0 += v.0;
            }
        })
    });
    r.add("tracked_write", "for_each", |t| tracked_write(t, |q, w| q.iter_mut(w).for_each(|(mut p, v)| p.0 += v.0)));
    r.add("tracked_write", "chunks", |t| {
        tracked_write(t, |q, w| q.view_mut(w).chunks_mut().for_each(|(p, v)| zip_each(p, v, |p, v| p.0 += v.0)))
    });
}
