//! A component that comes and goes.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("toggle", "table", |t| {
        let (mut w, ids) = populate(SMALL, eight);
        t.repeat(|| {
            add_all(&mut w, &ids, || Status(1.0));
            remove_all::<Status>(&mut w, &ids);
        });
        sum(&w, |_: &Status| 1)
    });
    r.add("first_insert", "table", |t| {
        let (mut w, ids) = populate(SMALL, eight);
        t.time(|| add_all(&mut w, &ids, || Status(1.0)));
        sum(&w, |_: &Status| 1)
    });
    for (name, count) in STATUS_SHARES {
        let build = move || {
            let (mut w, ids) = populate(LARGE, mover);
            subset(LARGE, count).into_iter().for_each(|i| add(&mut w, ids[i], Status(1.0)));
            w
        };
        pairwise(r, name, PLAIN, build, |p, s: &Status| p.0.x += s.0);
    }
}
