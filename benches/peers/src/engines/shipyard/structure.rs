//! Spawning, despawning, inserting and removing.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("spawn", "world", |t| {
        let mut w = World::new();
        t.time(|| (0..LARGE).for_each(|i| _ = w.add_entity(body(i))));
        pos_digest(&w)
    });
    r.add("spawn", "view", |t| {
        let w = World::new();
        t.time(|| {
            let mut v =
                w.borrow::<(EntitiesViewMut, ViewMut<Mat>, ViewMut<Pos>, ViewMut<Rot>, ViewMut<Vel>)>().unwrap();
            (0..LARGE).for_each(|i| _ = v.0.add_entity((&mut v.1, &mut v.2, &mut v.3, &mut v.4), body(i)));
        });
        pos_digest(&w)
    });
    r.add("spawn_batch", "bulk", |t| {
        let mut w = World::new();
        t.time(|| _ = w.bulk_add_entity((0..LARGE).map(body)));
        pos_digest(&w)
    });
    r.add("despawn", "world", |t| {
        let (mut w, ids) = populate(LARGE, body);
        let ids = shuffled(&ids);
        t.time(|| ids.iter().for_each(|&e| _ = w.delete_entity(e)));
        pos_digest(&w) + alive(&w)
    });
    for (variant, views) in ROUTES {
        r.add("add_5th", variant, move |t| {
            let ((mut w, ids), mut seen) = (populate(MEDIUM, body), 0);
            for _ in t.passes() {
                t.time(|| add_each(&mut w, &ids, views, || Status(1.0)));
                seen += sum(&w, |s: &Status| bits(s.0));
                remove_all::<Status>(&w, &ids);
            }
            seen + pos_digest(&w)
        });
        r.add("remove_5th", variant, move |t| {
            let (mut w, ids) = populate(MEDIUM, body);
            for _ in t.passes() {
                add_all(&w, &ids, || Status(1.0));
                t.time(|| remove_each::<Status>(&mut w, &ids, views));
            }
            sum(&w, |_: &Status| 1) + pos_digest(&w)
        });
        r.add("add_remove_tag", variant, move |t| {
            let (mut w, ids) = populate(MEDIUM, body);
            t.repeat(|| {
                add_each(&mut w, &ids, views, || Tag);
                remove_each::<Tag>(&mut w, &ids, views);
            });
            sum(&w, |_: &Tag| 1) + pos_digest(&w)
        });
    }
    r.add("clear_entity", "strip", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| ids.iter().for_each(|&e| w.strip(e)));
        pos_digest(&w) + alive(&w)
    });
    r.add("clear_entity", "bulk_strip", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| w.bulk_strip(ids.iter().copied()));
        pos_digest(&w) + alive(&w)
    });

    fn churn(t: &mut Timer, replay: impl Fn(&mut World, &[EntityId], &[ChurnOp])) -> u64 {
        let (masks, script) = churn_script();
        let (mut w, ids) = fragment(populate(CHURNED, mover), |i| masks[i]);
        t.repeat(|| replay(&mut w, &ids, &script));
        let mut total = 0;
        (0..12).for_each(|k| with_c!(k, C in self => total += sum(&w, |c: &C| bits(c.0))));
        total
    }
    r.add("churn_frag", "world", |t| {
        churn(t, |w, ids, script| {
            for op in script {
                let e = ids[op.entity as usize];
                with_c!(op.component, C in self => if op.insert { w.add_component(e, C(1.0)) } else { w.delete_component::<C>(e) });
            }
        })
    });
    r.add("churn_frag", "view", |t| {
        churn(t, |w, ids, script| {
            macro_rules! replay {
                ($($k:tt $C:ident)*) => {
                    let (entities, mut views) = (w.borrow::<EntitiesView>().unwrap(), ($(view_mut::<$C>(w),)*));
                    for op in script {
                        let e = ids[op.entity as usize];
                        match op.component {
                            $($k => if op.insert { entities.add_component(e, &mut views.$k, $C(1.0)) } else { views.$k.delete(e); })*
                            _ => unreachable!(),
                        }
                    }
                };
            }
            replay!(0 C0 1 C1 2 C2 3 C3 4 C4 5 C5 6 C6 7 C7 8 C8 9 C9 10 C10 11 C11);
        })
    });
}
