//! Spawning, despawning, inserting and removing.

use super::*;

pub fn register(r: &mut Registry) {
    fn fresh(t: &mut Timer, fill: impl Fn(&World)) -> World {
        let w = World::new();
        _ = (w.component::<Mat>(), w.component::<Pos>(), w.component::<Rot>(), w.component::<Vel>());
        t.time(|| fill(&w));
        w
    }
    fn spawn(w: &World, i: usize) {
        w.entity().set(Pos(pos(i))).set(Rot(pos(i))).set(Vel(vel(i))).set(Mat(matrix(i)));
    }
    r.add("spawn", "set_chain", |t| pos_digest(&fresh(t, |w| (0..LARGE).for_each(|i| spawn(w, i)))));
    r.add("spawn", "bulk_of_one", |t| {
        pos_digest(&fresh(t, |w| {
            for i in 0..LARGE {
                w.entity_bulk(1)
                    .set(&[Mat(matrix(i))])
                    .set(&[Pos(pos(i))])
                    .set(&[Rot(pos(i))])
                    .set(&[Vel(vel(i))])
                    .build();
            }
        }))
    });
    // The API takes finished columns; making them is left untimed.
    r.add("spawn_batch", "bulk", |t| {
        let (m, p): (Vec<_>, Vec<_>) = (0..LARGE).map(|i| (Mat(matrix(i)), Pos(pos(i)))).unzip();
        let (o, v): (Vec<_>, Vec<_>) = (0..LARGE).map(|i| (Rot(pos(i)), Vel(vel(i)))).unzip();
        pos_digest(&fresh(t, |w| _ = w.entity_bulk(LARGE as u32).set(&m).set(&p).set(&o).set(&v).build()))
    });
    r.add("despawn", "default", |t| {
        let w = World::new();
        let ids = shuffled(&bodies(&w, LARGE));
        t.time(|| each(&w, &ids, |e| e.destruct()));
        pos_digest(&w) + count(&w, &ids, |e| e.is_alive())
    });
    for (variant, storage) in STORAGES {
        r.add("add_5th", variant, move |t| {
            let w = storage.world::<Status>();
            let (ids, mut seen) = (bodies(&w, MEDIUM), 0);
            for _ in t.passes() {
                t.time(|| each(&w, &ids, set_status));
                seen += ids.iter().map(|&e| bits(w.entity_from_id(e).cloned::<&Status>().0)).sum::<u64>();
                each(&w, &ids, remove_status);
            }
            seen + pos_digest(&w)
        });
        r.add("remove_5th", variant, move |t| {
            let w = storage.world::<Status>();
            let ids = bodies(&w, MEDIUM);
            for _ in t.passes() {
                each(&w, &ids, set_status);
                t.time(|| each(&w, &ids, remove_status));
            }
            count(&w, &ids, has_status) + pos_digest(&w)
        });
    }
    for (variant, storage) in [TABLE, DONT_FRAGMENT] {
        r.add("add_remove_tag", variant, move |t| {
            let w = storage.world::<Tag>();
            let ids = bodies(&w, MEDIUM);
            t.repeat(|| {
                each(&w, &ids, |e| _ = e.add(Tag::id()));
                each(&w, &ids, |e| _ = e.remove(Tag::id()));
            });
            count(&w, &ids, |e| e.has(Tag::id())) + pos_digest(&w)
        });
        r.add("churn_frag", variant, move |t| {
            let (w, (masks, script)) = (World::new(), churn_script());
            (0..12).for_each(|k| with_c!(k, C in self => storage.apply::<C>(&w)));
            let ids = fragmented(&w, CHURNED, mover, |i| masks[i]);
            t.repeat(|| {
                for op in &script {
                    let e = w.entity_from_id(ids[op.entity as usize]);
                    with_c!(op.component, C in self => if op.insert { e.set(C(1.0)) } else { e.remove(C::id()) });
                }
            });
            let mut total = 0;
            (0..12).for_each(|k| with_c!(k, C in self => total += sum!(w, c: C => bits(c.0))));
            total
        });
    }
    r.add("clear_entity", "clear", |t| {
        let w = World::new();
        let ids = bodies(&w, MEDIUM);
        t.time(|| each(&w, &ids, |e| e.clear()));
        pos_digest(&w) + count(&w, &ids, |e| e.is_alive())
    });
    r.add("commands_spawn_insert", "defer", |t| {
        let w = fresh(t, |w| w.defer(|| (0..MEDIUM).for_each(|i| _ = mover(w, i).set(Rot(pos(i))))));
        pos_digest(&w) + sum!(w, r: Rot => r.0.digest())
    });
}
