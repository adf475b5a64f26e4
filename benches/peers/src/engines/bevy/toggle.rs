//! A component that comes and goes.

use super::*;

pub fn register(r: &mut Registry) {
    fn give<S: Scalar, const BATCH: bool>(w: &mut World, ids: &[Entity]) {
        if BATCH { add_batch(w, ids, || S::new(1.0)) } else { add_all(w, ids, || S::new(1.0)) }
    }
    fn cycle<S: Scalar, const BATCH: bool>(t: &mut Timer) -> u64 {
        let (mut w, ids) = populate(SMALL, eight);
        frames(t, &mut w, |w| {
            give::<S, BATCH>(w, &ids);
            remove_all::<S>(w, &ids);
        });
        sum(&mut w, |_: &S| 1)
    }
    r.add("toggle", "table", cycle::<Status, false>);
    r.add("toggle", "sparse", cycle::<sparse::Status, false>);
    r.add("toggle", "sparse_batch", cycle::<sparse::Status, true>);

    fn first<S: Scalar, const BATCH: bool>(t: &mut Timer) -> u64 {
        let (mut w, ids) = populate(SMALL, eight);
        t.time(|| give::<S, BATCH>(&mut w, &ids));
        sum(&mut w, |_: &S| 1)
    }
    r.add("first_insert", "table", first::<Status, false>);
    r.add("first_insert", "table_batch", first::<Status, true>);
    r.add("first_insert", "sparse", first::<sparse::Status, false>);
    r.add("first_insert", "sparse_batch", first::<sparse::Status, true>);

    fn holders<S: Scalar>(count: usize) -> World {
        let (mut w, ids) = populate(LARGE, mover);
        w.insert_batch(subset(LARGE, count).into_iter().map(|i| (ids[i], S::new(1.0))));
        w
    }
    for (name, count) in STATUS_SHARES {
        pairwise(r, name, move || holders::<Status>(count), |p, s: &Status| p.0.x += s.0);
        r.add(name, "sparse_bypass", move |t| {
            let w = &mut holders::<sparse::Status>(count);
            queried::<(&mut Pos, &sparse::Status)>(t, w, |q, w| {
                q.iter_mut(w).for_each(|(mut p, s)| p.bypass_change_detection().0.x += s.0)
            });
            pos_digest(w)
        });
    }
}
