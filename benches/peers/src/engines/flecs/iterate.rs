//! Iteration over one table, many tables and few matches.

use super::*;

pub fn register(r: &mut Registry) {
    pairwise!(r, "iter_simple", |w| bodies(w, SMALL), |p, v: Vel| p.0 += v.0);
    pairwise!(r, "iter_1m", |w| movers(w, MILLION), |p, v: Vel| p.0 += v.0);
    pairwise!(r, "iter_frag_4096x4", tables_4096, |p, v: Vel| p.0 += v.0);
    pairwise!(r, "iter_aged", aged, |p, v: Vel| p.0 += v.0);
    fn with_rare(w: &World) {
        let ids = tables_4096(w);
        for i in (0..FRAGMENTED).filter(|i| RARE_MASKS.contains(&(i % TABLES))) {
            w.entity_from_id(ids[i]).set(Rare(1.0));
        }
    }
    pairwise!(r, "iter_sparse_match", with_rare, |p, rare: Rare| p.0.x += rare.0);

    for (variant, columns) in [("each", false), ("run", true)] {
        r.add("iter_wide", variant, move |t| {
            let w = World::new();
            bulk!(w, SMALL, i => P0(pos(i)), P1(pos(i)), P2(pos(i)), P3(pos(i)), P4(pos(i)),
                V0(vel(i)), V1(vel(i)), V2(vel(i)), V3c(vel(i)), V4(vel(i)));
            let q = w.query::<(&mut P0, &mut P1, &mut P2, &mut P3, &mut P4, &V0, &V1, &V2, &V3c, &V4)>().set_cached().build();
            if columns {
                t.repeat(|| {
                    q.run(|mut it| {
                        while it.next() {
                            macro_rules! pairs {
                                ($($k:literal $P:ident $V:ident),*) => {$(
                                    zip_each(it.field_mut::<$P>($k).as_mut_slice(), it.field::<$V>($k + 5).as_slice(), |p, v| p.0 += v.0);
                                )*};
                            }
                            pairs!(0 P0 V0, 1 P1 V1, 2 P2 V2, 3 P3 V3c, 4 P4 V4);
                        }
                    })
                });
            } else {
                t.repeat(|| {
                    q.each(|c| {
                        c.0.0 += c.5.0;
                        c.1.0 += c.6.0;
                        c.2.0 += c.7.0;
                        c.3.0 += c.8.0;
                        c.4.0 += c.9.0;
                    })
                });
            }
            let mut total = 0;
            q.each(|p| total += [p.0.0, p.1.0, p.2.0, p.3.0, p.4.0].map(V3::digest).iter().sum::<u64>());
            total
        });
        r.add("iter_frag_26x20", variant, move |t| {
            let w = World::new();
            fragmented(&w, 26 * 20, datum, |i| i / 20);
            let q = w.query::<&mut Data>().set_cached().build();
            if columns {
                t.repeat(|| {
                    q.run(|mut it| {
                        while it.next() {
                            it.field_mut::<Data>(0).as_mut_slice().iter_mut().for_each(|d| d.0 += 1.0);
                        }
                    })
                });
            } else {
                t.repeat(|| q.each(|d| d.0 += 1.0));
            }
            sum!(w, d: Data => bits(d.0))
        });
    }

    for (variant, kind) in [("cached", QueryCacheKind::Auto), ("uncached", QueryCacheKind::None)] {
        r.add("query_create", variant, move |t| {
            let w = World::new();
            tables_4096(&w);
            for _ in t.passes() {
                let mut slot = None;
                t.time(|| {
                    slot.insert(w.query::<(&mut Pos, &Vel)>().set_cache_kind(kind).build()).each(|(p, v)| p.0 += v.0)
                });
                // A cached query lives until its entity is deleted. `Query::destruct` crashes in this version.
                if variant == "cached" {
                    let entity = slot.take().unwrap().entity().id();
                    w.entity_from_id(entity).destruct();
                }
            }
            pos_digest(&w)
        });
    }
}

fn aged(w: &World) {
    let mut ids = movers(w, FRAGMENTED);
    for (i, step) in aging_script() {
        match step {
            Aging::Insert(k) => with_c!(k, C in self => w.entity_from_id(ids[i]).set(C(1.0))),
            Aging::Remove(k) => with_c!(k, C in self => w.entity_from_id(ids[i]).remove(C::id())),
            Aging::Replace => {
                w.entity_from_id(ids[i]).destruct();
                ids[i] = mover(w, i).id();
            }
        }
    }
}
