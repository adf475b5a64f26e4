//! Iteration over one table, many tables and few matches.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("iter_simple", "for_each", |t| iterated(t, populate(SMALL, body).0, integrate));
    r.add("iter_1m", "for_each", |t| iterated(t, populate(MILLION, mover).0, integrate));
    r.add("iter_frag_4096x4", "for_each", |t| iterated(t, tables_4096().0, integrate));
    r.add("iter_aged", "for_each", |t| iterated(t, aged(), integrate));
    r.add("query_create", "for_each", |t| iterated(t, tables_4096().0, integrate));
    r.add("iter_simple_for", "for", |t| {
        iterated(t, populate(SMALL, body).0, |w| {
            for (p, v) in (&mut view_mut::<Pos>(w), &view::<Vel>(w)).iter() {
                p.0 += v.0;
            }
        })
    });
    r.add("iter_sparse_match", "for_each", |t| {
        let (mut w, ids) = tables_4096();
        for i in (0..FRAGMENTED).filter(|i| RARE_MASKS.contains(&(i % TABLES))) {
            w.add_component(ids[i], Rare(1.0));
        }
        iterated(t, w, |w| (&mut view_mut::<Pos>(w), &view::<Rare>(w)).iter().for_each(|(p, rare)| p.0.x += rare.0))
    });
    r.add("iter_wide", "for_each", |t| {
        let (w, _) = populate(SMALL, |i| {
            let (p, v) = (pos(i), vel(i));
            (P0(p), P1(p), P2(p), P3(p), P4(p), V0(v), V1(v), V2(v), V3c(v), V4(v))
        });
        t.repeat(|| {
            let mut p = w.borrow::<(ViewMut<P0>, ViewMut<P1>, ViewMut<P2>, ViewMut<P3>, ViewMut<P4>)>().unwrap();
            let v = w.borrow::<(View<V0>, View<V1>, View<V2>, View<V3c>, View<V4>)>().unwrap();
            (&mut p.0, &mut p.1, &mut p.2, &mut p.3, &mut p.4, &v.0, &v.1, &v.2, &v.3, &v.4).iter().for_each(|c| {
                c.0.0 += c.5.0;
                c.1.0 += c.6.0;
                c.2.0 += c.7.0;
                c.3.0 += c.8.0;
                c.4.0 += c.9.0;
            })
        });
        let p = w.borrow::<(View<P0>, View<P1>, View<P2>, View<P3>, View<P4>)>().unwrap();
        let all = (&p.0, &p.1, &p.2, &p.3, &p.4).iter();
        all.flat_map(|p| [p.0.0, p.1.0, p.2.0, p.3.0, p.4.0]).map(V3::digest).sum()
    });
    r.add("iter_frag_26x20", "for_each", |t| {
        let (w, _) = fragment(populate(26 * 20, |i| (Data(scalar(i, 0)),)), |i| i / 20);
        t.repeat(|| (&mut view_mut::<Data>(&w)).iter().for_each(|d| d.0 += 1.0));
        sum(&w, |d: &Data| bits(d.0))
    });
}

fn aged() -> World {
    let (mut w, mut ids) = populate(FRAGMENTED, mover);
    for (i, step) in aging_script() {
        match step {
            Aging::Insert(k) => with_c!(k, C in self => w.add_component(ids[i], C(1.0))),
            Aging::Remove(k) => with_c!(k, C in self => w.delete_component::<C>(ids[i])),
            Aging::Replace => {
                w.delete_entity(ids[i]);
                ids[i] = w.add_entity(mover(i));
            }
        }
    }
    w
}
