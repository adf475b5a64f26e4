//! A component that comes and goes.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("toggle", "table", |t| {
        let (mut w, ids) = populate(SMALL, |i| {
            let c = six(i);
            (c.0, c.1, c.2, c.3, c.4, c.5, C6(scalar(i, 6)), C7(scalar(i, 7)))
        });
        t.repeat(|| {
            add_all(&mut w, &ids, || Status(1.0));
            remove_all::<Status>(&mut w, &ids);
        });
        sum(&w, |_: &Status| 1)
    });
    for (name, count) in STATUS_SHARES {
        let build = move || {
            let (mut w, ids) = populate(LARGE, mover);
            subset(LARGE, count).into_iter().for_each(|i| w.insert_one(ids[i], Status(1.0)).unwrap());
            w
        };
        pairwise(r, name, build, |p: &mut Pos, s: &Status| p.0.x += s.0);
    }
}
