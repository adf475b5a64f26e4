//! Iteration over one table, many tables and few matches.

use super::*;

pub fn register(r: &mut Registry) {
    pairwise(r, "iter_simple", || populate(SMALL, body).0, integrate);
    pairwise(r, "iter_1m", || populate(MILLION, mover).0, integrate);
    pairwise(r, "iter_frag_4096x4", || tables_4096().0, integrate);
    pairwise(r, "iter_aged", aged, integrate);
    let with_rare = || {
        let (mut w, ids) = tables_4096();
        for i in (0..FRAGMENTED).filter(|i| RARE_MASKS.contains(&(i % TABLES))) {
            w.entity_mut(ids[i]).insert(Rare(1.0));
        }
        w
    };
    pairwise(r, "iter_sparse_match", with_rare, |p, rare: &Rare| p.0.x += rare.0);

    r.add("iter_simple_for", "for", |t| {
        let w = &mut populate(SMALL, body).0;
        queried::<(&mut Pos, &Vel)>(t, w, |q, w| {
            for (mut p, v) in q.iter_mut(w) {
                p.0 += v.0;
            }
        });
        pos_digest(w)
    });
    r.add("iter_simple_for", "for_bypass", |t| {
        let w = &mut populate(SMALL, body).0;
        queried::<(&mut Pos, &Vel)>(t, w, |q, w| {
            for (mut p, v) in q.iter_mut(w) {
                p.bypass_change_detection().0 += v.0;
            }
        });
        pos_digest(w)
    });

    type Wide<'a> =
        (&'a mut P0, &'a mut P1, &'a mut P2, &'a mut P3, &'a mut P4, &'a V0, &'a V1, &'a V2, &'a V3c, &'a V4);
    fn wide(t: &mut Timer, run: impl Fn(&mut QueryState<Wide<'static>>, &mut World)) -> u64 {
        let (mut w, _) = populate(SMALL, |i| {
            let (p, v) = (pos(i), vel(i));
            (P0(p), P1(p), P2(p), P3(p), P4(p), V0(v), V1(v), V2(v), V3c(v), V4(v))
        });
        queried(t, &mut w, run);
        let mut all = w.query::<(&P0, &P1, &P2, &P3, &P4)>();
        all.iter(&w).flat_map(|p| [p.0.0, p.1.0, p.2.0, p.3.0, p.4.0]).map(V3::digest).sum()
    }
    r.add("iter_wide", "for_each", |t| {
        wide(t, |q, w| {
            q.iter_mut(w).for_each(|mut c| {
                c.0.0 += c.5.0;
                c.1.0 += c.6.0;
                c.2.0 += c.7.0;
                c.3.0 += c.8.0;
                c.4.0 += c.9.0;
            })
        })
    });
    r.add("iter_wide", "contiguous_bypass", |t| {
        wide(t, |q, w| {
            for mut c in q.contiguous_iter_mut(w).unwrap() {
                zip_each(c.0.bypass_change_detection(), c.5, |p, v| p.0 += v.0);
                zip_each(c.1.bypass_change_detection(), c.6, |p, v| p.0 += v.0);
                zip_each(c.2.bypass_change_detection(), c.7, |p, v| p.0 += v.0);
                zip_each(c.3.bypass_change_detection(), c.8, |p, v| p.0 += v.0);
                zip_each(c.4.bypass_change_detection(), c.9, |p, v| p.0 += v.0);
            }
        })
    });

    fn tables_26(t: &mut Timer, run: impl Fn(&mut QueryState<&'static mut Data>, &mut World)) -> u64 {
        let w = &mut fragmented(26 * 20, |i| Data(scalar(i, 0)), |i| i / 20).0;
        queried(t, w, run);
        scalar_digest::<Data>(w)
    }
    r.add("iter_frag_26x20", "for_each", |t| tables_26(t, |q, w| q.iter_mut(w).for_each(|mut d| d.0 += 1.0)));
    r.add("iter_frag_26x20", "contiguous_bypass", |t| {
        tables_26(t, |q, w| {
            for mut column in q.contiguous_iter_mut(w).unwrap() {
                column.bypass_change_detection().iter_mut().for_each(|d| d.0 += 1.0);
            }
        })
    });

    r.add("query_create", "for_each_bypass", |t| {
        let w = &mut tables_4096().0;
        for _ in t.passes() {
            let mut slot = None;
            t.time(|| {
                let q = slot.insert(w.query::<(&mut Pos, &Vel)>());
                q.iter_mut(w).for_each(|(mut p, v)| integrate(p.bypass_change_detection(), v));
            });
        }
        pos_digest(w)
    });
}

fn aged() -> World {
    let (mut w, mut ids) = populate(FRAGMENTED, mover);
    for (i, step) in aging_script() {
        match step {
            Aging::Insert(k) => with_c!(k, C in self => w.entity_mut(ids[i]).insert(C(1.0))),
            Aging::Remove(k) => with_c!(k, C in self => w.entity_mut(ids[i]).remove::<C>()),
            Aging::Replace => {
                w.despawn(ids[i]);
                ids[i] = w.spawn(mover(i)).id();
            }
        }
    }
    w
}
