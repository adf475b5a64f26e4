//! Iteration over one table, many tables and few matches.

use super::*;

pub fn register(r: &mut Registry) {
    pairwise(r, "iter_simple", PLAIN, || populate(SMALL, body).0, integrate);
    for_loop(r, "iter_simple_for", "for", || populate(SMALL, body).0, integrate);
    pairwise(r, "iter_1m", PLAIN, || populate(MILLION, mover).0, integrate);
    pairwise(r, "iter_frag_4096x4", PLAIN, || tables_4096().0, integrate);
    let compacted = ["compacted_for", "compacted", "compacted_chunks"];
    pairwise(r, "iter_frag_4096x4", compacted, compacted_4096, integrate);
    pairwise(r, "iter_aged", PLAIN, aged, integrate);
    let aged_and_compacted = || {
        let mut w = aged();
        w.compact();
        w
    };
    pairwise(r, "iter_aged", compacted, aged_and_compacted, integrate);
    let with_rare = || {
        let (mut w, ids) = tables_4096();
        for i in (0..FRAGMENTED).filter(|i| RARE_MASKS.contains(&(i % TABLES))) {
            w.insert(ids[i], Rare(1.0)).unwrap();
        }
        w
    };
    pairwise(r, "iter_sparse_match", PLAIN, with_rare, |p, rare: &Rare| p.0.x += rare.0);

    type Wide<'a> =
        (&'a mut P0, &'a mut P1, &'a mut P2, &'a mut P3, &'a mut P4, &'a V0, &'a V1, &'a V2, &'a V3c, &'a V4);
    fn wide(t: &mut Timer, run: impl Fn(&mut Query<Wide<'static>>, &mut World)) -> u64 {
        let (mut w, _) = populate(SMALL, |i| {
            let (p, v) = (pos(i), vel(i));
            (P0(p), P1(p), P2(p), P3(p), P4(p), V0(v), V1(v), V2(v), V3c(v), V4(v))
        });
        let mut q = Query::new();
        t.repeat(|| run(&mut q, &mut w));
        let all = w.iter::<(&P0, &P1, &P2, &P3, &P4)>();
        all.flat_map(|p| [p.0.0, p.1.0, p.2.0, p.3.0, p.4.0]).map(V3::digest).sum()
    }
    #[inline(always)]
    fn wide_step(c: Wide) {
        c.0.0 += c.5.0;
        c.1.0 += c.6.0;
        c.2.0 += c.7.0;
        c.3.0 += c.8.0;
        c.4.0 += c.9.0;
    }
    r.add("iter_wide", "for", |t| {
        wide(t, |q, w| {
            for c in q.iter_mut(w) {
                wide_step(c);
            }
        })
    });
    r.add("iter_wide", "for_each", |t| wide(t, |q, w| q.iter_mut(w).for_each(wide_step)));
    r.add("iter_wide", "chunks", |t| {
        wide(t, |q, w| {
            for c in q.view_mut(w).chunks_mut() {
                zip_each(c.0, c.5, |p, v| p.0 += v.0);
                zip_each(c.1, c.6, |p, v| p.0 += v.0);
                zip_each(c.2, c.7, |p, v| p.0 += v.0);
                zip_each(c.3, c.8, |p, v| p.0 += v.0);
                zip_each(c.4, c.9, |p, v| p.0 += v.0);
            }
        })
    });

    fn tables_26(t: &mut Timer, run: impl Fn(&mut Query<&'static mut Data>, &mut World)) -> u64 {
        let (mut w, mut q) = (fragmented(26 * 20, |i| Data(scalar(i, 0)), |i| i / 20).0, Query::new());
        t.repeat(|| run(&mut q, &mut w));
        sum(&w, |d: &Data| bits(d.0))
    }
    r.add("iter_frag_26x20", "for", |t| {
        tables_26(t, |q, w| {
            for d in q.iter_mut(w) {
                d.0 += 1.0;
            }
        })
    });
    r.add("iter_frag_26x20", "for_each", |t| tables_26(t, |q, w| q.iter_mut(w).for_each(|d| d.0 += 1.0)));
    r.add("iter_frag_26x20", "chunks", |t| {
        tables_26(t, |q, w| q.view_mut(w).chunks_mut().for_each(|c| c.iter_mut().for_each(|d| d.0 += 1.0)))
    });

    r.add("query_create", "cached", |t| {
        let mut w = tables_4096().0;
        for _ in t.passes() {
            let mut slot = None;
            t.time(|| {
                let q = slot.insert(Query::<(&mut Pos, &Vel)>::new());
                q.iter_mut(&mut w).for_each(|(p, v)| integrate(p, v));
            });
        }
        pos_digest(&w)
    });
    r.add("query_create", "uncached", |t| {
        let mut w = tables_4096().0;
        t.repeat(|| w.iter_mut::<(&mut Pos, &Vel)>().for_each(|(p, v)| integrate(p, v)));
        pos_digest(&w)
    });
}

fn aged() -> World {
    let (mut w, mut ids) = populate(FRAGMENTED, mover);
    for (i, step) in aging_script() {
        match step {
            Aging::Insert(k) => with_c!(k, C in self => w.insert(ids[i], C(1.0)).unwrap()),
            Aging::Remove(k) => with_c!(k, C in self => w.remove::<C>(ids[i]).unwrap()),
            Aging::Replace => {
                w.despawn(ids[i]).unwrap();
                ids[i] = w.spawn(mover(i));
            }
        }
    }
    w
}
