//! Iteration over one table, many tables and few matches.

use super::*;

pub fn register(r: &mut Registry) {
    let step = |p: &mut Pos, v: &Vel| p.0 += v.0;
    let (loose_4096, packed_4096) = (|| copy(&TABLES_4096, vec![]).0, || packed::<(Pos, Vel)>(&TABLES_4096));
    pairwise(r, "iter_simple", PLAIN, || populate(SMALL, body).0, step);
    pairwise(r, "iter_1m", PLAIN, || populate(MILLION, mover).0, step);
    pairwise(r, "iter_frag_4096x4", PLAIN, loose_4096, step);
    pairwise(r, "iter_frag_4096x4", PACKED, packed_4096, step);
    // Aged anew in every round: a copy would not be scattered.
    pairwise(r, "iter_aged", PLAIN, || aged().0, step);
    static AGED: LazyLock<Populated> = LazyLock::new(aged);
    pairwise(r, "iter_aged", PACKED, || packed::<(Pos, Vel)>(&AGED), step);
    let rare_step = |p: &mut Pos, rare: &Rare| p.0.x += rare.0;
    pairwise(r, "iter_sparse_match", PLAIN, || copy(&WITH_RARE, vec![]).0, rare_step);
    pairwise(r, "iter_sparse_match", PACKED, || packed::<(Pos, Rare)>(&WITH_RARE), rare_step);

    r.add("iter_simple_for", "for", |t| {
        let (mut w, mut q) = (populate(SMALL, body).0, <(&mut Pos, &Vel)>::query());
        t.repeat(|| {
            for (p, v) in q.iter_mut(&mut w) {
                p.0 += v.0;
            }
        });
        pos_digest(&w)
    });

    type Wide<'a> =
        (&'a mut P0, &'a mut P1, &'a mut P2, &'a mut P3, &'a mut P4, &'a V0, &'a V1, &'a V2, &'a V3c, &'a V4);
    fn wide(t: &mut Timer, mut run: impl FnMut(&mut World)) -> u64 {
        let (mut w, _) = populate(SMALL, |i| {
            let (p, v) = (pos(i), vel(i));
            (P0(p), P1(p), P2(p), P3(p), P4(p), V0(v), V1(v), V2(v), V3c(v), V4(v))
        });
        t.repeat(|| run(&mut w));
        let mut all = <(&P0, &P1, &P2, &P3, &P4)>::query();
        all.iter(&w).flat_map(|p| [p.0.0, p.1.0, p.2.0, p.3.0, p.4.0]).map(V3::digest).sum()
    }
    r.add("iter_wide", "for_each", |t| {
        let mut q = Wide::query();
        wide(t, |w| {
            q.for_each_mut(w, |c| {
                c.0.0 += c.5.0;
                c.1.0 += c.6.0;
                c.2.0 += c.7.0;
                c.3.0 += c.8.0;
                c.4.0 += c.9.0;
            })
        })
    });
    r.add("iter_wide", "chunks", |t| {
        let mut q = Wide::query();
        wide(t, |w| {
            for chunk in q.iter_chunks_mut(w) {
                let c = chunk.into_components();
                zip_each(c.0, c.5, |p, v| p.0 += v.0);
                zip_each(c.1, c.6, |p, v| p.0 += v.0);
                zip_each(c.2, c.7, |p, v| p.0 += v.0);
                zip_each(c.3, c.8, |p, v| p.0 += v.0);
                zip_each(c.4, c.9, |p, v| p.0 += v.0);
            }
        })
    });

    for ([rows, chunks], packs) in [(PLAIN, false), (PACKED, true)] {
        let tables_26 = move || {
            let built = fragment(populate(26 * 20, |i| (Data(scalar(i, 0)),)), |i| i / 20);
            if packs { packed::<(Data,)>(&built) } else { built.0 }
        };
        r.add("iter_frag_26x20", rows, move |t| {
            let (mut w, mut q) = (tables_26(), <&mut Data>::query());
            t.repeat(|| q.for_each_mut(&mut w, |d| d.0 += 1.0));
            sum(&w, |d: &Data| bits(d.0))
        });
        r.add("iter_frag_26x20", chunks, move |t| {
            let (mut w, mut q) = (tables_26(), <&mut Data>::query());
            t.repeat(|| q.for_each_chunk_mut(&mut w, |c| c.into_components().iter_mut().for_each(|d| d.0 += 1.0)));
            sum(&w, |d: &Data| bits(d.0))
        });
        r.add("query_create", rows, move |t| {
            let mut w = if packs { packed_4096() } else { loose_4096() };
            for _ in t.passes() {
                let mut slot = None;
                t.time(|| slot.insert(<(&mut Pos, &Vel)>::query()).for_each_mut(&mut w, |(p, v)| p.0 += v.0));
            }
            pos_digest(&w)
        });
    }
}

fn aged() -> Populated {
    let (mut w, mut ids) = populate(FRAGMENTED, mover);
    for (i, step) in aging_script() {
        match step {
            Aging::Insert(k) => with_c!(k, C in self => add(&mut w, ids[i], C(1.0))),
            Aging::Remove(k) => with_c!(k, C in self => w.entry(ids[i]).unwrap().remove_component::<C>()),
            Aging::Replace => {
                w.remove(ids[i]);
                ids[i] = w.push(mover(i));
            }
        }
    }
    (w, ids)
}
