//! Change detection.

use super::*;

pub fn register(r: &mut Registry) {
    fn detect(t: &mut Timer, (w, ids): (World, Vec<EntityId>), written: usize) -> u64 {
        let written = subset(ids.len(), written);
        for pass in t.passes() {
            view_mut::<Watched>(&w).clear_all_modified();
            let mut watched = view_mut::<Watched>(&w);
            written.iter().for_each(|&i| *(&mut watched).get(ids[i]).unwrap() = Watched(scalar(i, pass)));
            drop(watched);
            t.time(|| view::<Watched>(&w).modified().iter().fold(0, |total, v| total + bits(v.0)));
        }
        0
    }
    let watched = |i| (Watched(scalar(i, 0)),);
    for (name, n) in CHANGED_SHARES {
        r.add(name, "modified", move |t| detect(t, populate(MEDIUM, watched), n));
    }
    r.add("none_changed_100_tables", "modified", move |t| {
        detect(t, fragment(populate(LARGE, watched), |i| i / 1000), 0)
    });
    r.add("all_added", "inserted", |t| {
        let (w, _) = populate(MEDIUM, |i| (Fresh(scalar(i, 0)),));
        t.time(|| view::<Fresh>(&w).inserted().iter().fold(0, |total, v| total + bits(v.0)));
        0
    });
    r.add("tracked_write", "for_each", |t| {
        let (w, _) = populate(SMALL, |i| (WatchedPos(pos(i)), Vel(vel(i))));
        view_mut::<WatchedPos>(&w).clear_all_modified();
        t.repeat(|| (&mut view_mut::<WatchedPos>(&w), &view::<Vel>(&w)).iter().for_each(|(mut p, v)| p.0 += v.0));
        view::<WatchedPos>(&w).modified().iter().map(|p| p.0.digest()).sum()
    });
}
