//! Iteration over one table, many tables and few matches.

use super::*;

pub fn register(r: &mut Registry) {
    let step = |p: &mut Pos, v: &Vel| p.0 += v.0;
    pairwise(r, "iter_simple", || populate(SMALL, body).0, step);
    pairwise(r, "iter_1m", || populate(MILLION, mover).0, step);
    pairwise(r, "iter_frag_4096x4", || tables_4096().0, step);
    pairwise(r, "iter_aged", aged, step);
    let with_rare = || {
        let (mut w, ids) = tables_4096();
        for i in (0..FRAGMENTED).filter(|i| RARE_MASKS.contains(&(i % TABLES))) {
            w.insert_one(ids[i], Rare(1.0)).unwrap();
        }
        w
    };
    pairwise(r, "iter_sparse_match", with_rare, |p: &mut Pos, rare: &Rare| p.0.x += rare.0);

    r.add("iter_simple_for", "query_mut", |t| {
        let mut w = populate(SMALL, body).0;
        t.repeat(|| {
            for (p, v) in w.query_mut::<(&mut Pos, &Vel)>() {
                p.0 += v.0;
            }
        });
        pos_digest(&w)
    });
    r.add("iter_simple_for", "prepared", |t| {
        let (mut w, mut q) = (populate(SMALL, body).0, PreparedQuery::<(&mut Pos, &Vel)>::new());
        t.repeat(|| {
            for (p, v) in q.query_mut(&mut w) {
                p.0 += v.0;
            }
        });
        pos_digest(&w)
    });

    fn wide(t: &mut Timer, run: impl Fn(&mut World)) -> u64 {
        let (mut w, _) = populate(SMALL, |i| {
            let (p, v) = (pos(i), vel(i));
            (P0(p), P1(p), P2(p), P3(p), P4(p), V0(v), V1(v), V2(v), V3c(v), V4(v))
        });
        t.repeat(|| run(&mut w));
        let all = w.query_mut::<(&P0, &P1, &P2, &P3, &P4)>().into_iter();
        all.flat_map(|p| [p.0.0, p.1.0, p.2.0, p.3.0, p.4.0]).map(V3::digest).sum()
    }
    r.add("iter_wide", "for_each", |t| {
        wide(t, |w| {
            let q = w.query_mut::<(&mut P0, &mut P1, &mut P2, &mut P3, &mut P4, &V0, &V1, &V2, &V3c, &V4)>();
            q.into_iter().for_each(|c| {
                c.0.0 += c.5.0;
                c.1.0 += c.6.0;
                c.2.0 += c.7.0;
                c.3.0 += c.8.0;
                c.4.0 += c.9.0;
            })
        })
    });
    r.add("iter_wide", "columns", |t| {
        wide(t, |w| {
            for table in w.archetypes() {
                macro_rules! pairs {
                    ($($P:ident $V:ident),*) => {$(
                        if let (Some(mut p), Some(v)) = (table.get::<&mut $P>(), table.get::<&$V>()) {
                            zip_each(&mut p, &v, |p, v| p.0 += v.0);
                        }
                    )*};
                }
                pairs!(P0 V0, P1 V1, P2 V2, P3 V3c, P4 V4);
            }
        })
    });

    let tables_26 = || fragmented(26 * 20, |i| (Data(scalar(i, 0)),), |i| i / 20).0;
    r.add("iter_frag_26x20", "for_each", move |t| {
        let mut w = tables_26();
        t.repeat(|| w.query_mut::<&mut Data>().into_iter().for_each(|d| d.0 += 1.0));
        sum(&w, |d: &Data| bits(d.0))
    });
    r.add("iter_frag_26x20", "prepared", move |t| {
        let (mut w, mut q) = (tables_26(), PreparedQuery::<&mut Data>::new());
        t.repeat(|| q.query_mut(&mut w).for_each(|d| d.0 += 1.0));
        sum(&w, |d: &Data| bits(d.0))
    });

    // `query_mut` is no candidate: the world caches it by type, so only its first use is new.
    r.add("query_create", "prepared", |t| {
        let mut w = tables_4096().0;
        for _ in t.passes() {
            let mut slot = None;
            t.time(|| {
                let q = slot.insert(PreparedQuery::<(&mut Pos, &Vel)>::new());
                q.query_mut(&mut w).for_each(|(p, v)| p.0 += v.0);
            });
        }
        pos_digest(&w)
    });
}

fn aged() -> World {
    let (mut w, mut ids) = populate(FRAGMENTED, mover);
    for (i, step) in aging_script() {
        match step {
            Aging::Insert(k) => with_c!(k, C in self => w.insert_one(ids[i], C(1.0)).unwrap()),
            Aging::Remove(k) => with_c!(k, C in self => w.remove_one::<C>(ids[i]).unwrap()),
            Aging::Replace => {
                w.despawn(ids[i]).unwrap();
                ids[i] = w.spawn(mover(i));
            }
        }
    }
    w
}
