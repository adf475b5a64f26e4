//! A component that comes and goes.

use super::*;

pub fn register(r: &mut Registry) {
    for (variant, views) in ROUTES {
        r.add("toggle", variant, move |t| {
            let (mut w, ids) = populate(SMALL, eight);
            t.repeat(|| {
                add_each(&mut w, &ids, views, || Status(1.0));
                remove_each::<Status>(&mut w, &ids, views);
            });
            sum(&w, |_: &Status| 1)
        });
        r.add("first_insert", variant, move |t| {
            let (mut w, ids) = populate(SMALL, eight);
            t.time(|| add_each(&mut w, &ids, views, || Status(1.0)));
            sum(&w, |_: &Status| 1)
        });
    }
    for (name, count) in STATUS_SHARES {
        r.add(name, "for_each", move |t| {
            let (w, ids) = populate(LARGE, mover);
            subset(LARGE, count).into_iter().for_each(|i| view_mut(&w).add_component_unchecked(ids[i], Status(1.0)));
            iterated(t, w, |w| (&mut view_mut::<Pos>(w), &view::<Status>(w)).iter().for_each(|(p, s)| p.0.x += s.0))
        });
    }
}
