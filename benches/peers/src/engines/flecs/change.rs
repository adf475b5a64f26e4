//! Change detection.

use super::*;

/// Flecs tracks whole columns, so it enters only where none or all of a table's rows change.
pub fn register(r: &mut Registry) {
    fn detect(t: &mut Timer, w: &World, written: &[Entity]) -> u64 {
        let q = w.query::<&Data>().set_cached().detect_changes().build();
        let read = || {
            let mut total = 0;
            if q.is_changed() {
                q.run(|mut it| {
                    while it.next() {
                        if it.is_changed() {
                            total += it.field::<Data>(0).as_slice().iter().map(|d| bits(d.0)).sum::<u64>();
                        }
                    }
                });
            }
            total
        };
        read();
        for pass in t.passes() {
            written.iter().enumerate().for_each(|(i, &e)| _ = w.entity_from_id(e).set(Data(scalar(i, pass))));
            t.time(read);
        }
        0
    }
    for (name, all) in [("none_changed", false), ("all_changed", true)] {
        r.add(name, "table_level", move |t| {
            let w = World::new();
            let ids = bulk!(w, MEDIUM, i => Data(scalar(i, 0)));
            detect(t, &w, if all { &ids } else { &[] })
        });
    }
    r.add("none_changed_100_tables", "table_level", |t| {
        let w = World::new();
        fragmented(&w, LARGE, datum, |i| i / 1000);
        detect(t, &w, &[])
    });
    r.add("tracked_write", "table_level", |t| {
        let w = World::new();
        movers(&w, SMALL);
        let watcher = w.query::<&Pos>().set_cached().detect_changes().build();
        watcher.is_changed();
        watcher.each(|_| {});
        assert!(!watcher.is_changed());
        let q = w.query::<(&mut Pos, &Vel)>().set_cached().build();
        t.repeat(|| {
            q.run(|mut it| {
                while it.next() {
                    zip_each(it.field_mut::<Pos>(0).as_mut_slice(), it.field::<Vel>(1).as_slice(), |p, v| p.0 += v.0);
                }
            })
        });
        if watcher.is_changed() { pos_digest(&w) } else { 0 }
    });
}
