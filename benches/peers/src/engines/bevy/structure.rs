//! Spawning, despawning, inserting and removing.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("spawn", "default", |t| {
        let w = &mut World::new();
        t.time(|| (0..LARGE).for_each(|i| _ = w.spawn(body(i))));
        pos_digest(w)
    });
    r.add("spawn_batch", "spawn_batch", |t| {
        let w = &mut World::new();
        t.time(|| drop(w.spawn_batch((0..LARGE).map(body))));
        pos_digest(w)
    });
    r.add("despawn", "default", |t| {
        let (mut w, ids) = populate(LARGE, body);
        let ids = shuffled(&ids);
        t.time(|| ids.iter().for_each(|&e| _ = w.despawn(e)));
        pos_digest(&mut w) + alive(&w, &ids)
    });

    fn add_5th<S: Scalar>(t: &mut Timer, add: impl Fn(&mut World, &[Entity])) -> u64 {
        let ((mut w, ids), mut seen) = (populate(MEDIUM, body), 0);
        for _ in t.passes() {
            t.time(|| add(&mut w, &ids));
            seen += scalar_digest::<S>(&mut w);
            remove_all::<S>(&mut w, &ids);
            end_frame(&mut w);
        }
        seen + pos_digest(&mut w)
    }
    r.add("add_5th", "table", |t| add_5th::<Status>(t, |w, ids| add_all(w, ids, || Status(1.0))));
    r.add("add_5th", "table_batch", |t| add_5th::<Status>(t, |w, ids| add_batch(w, ids, || Status(1.0))));
    r.add("add_5th", "sparse", |t| add_5th::<sparse::Status>(t, |w, ids| add_all(w, ids, || sparse::Status(1.0))));
    r.add("add_5th", "sparse_batch", |t| {
        add_5th::<sparse::Status>(t, |w, ids| add_batch(w, ids, || sparse::Status(1.0)))
    });

    fn remove_5th<S: Scalar>(t: &mut Timer) -> u64 {
        let (mut w, ids) = populate(MEDIUM, body);
        for _ in t.passes() {
            add_batch(&mut w, &ids, || S::new(1.0));
            t.time(|| remove_all::<S>(&mut w, &ids));
            end_frame(&mut w);
        }
        sum(&mut w, |_: &S| 1) + pos_digest(&mut w)
    }
    r.add("remove_5th", "table", remove_5th::<Status>);
    r.add("remove_5th", "sparse", remove_5th::<sparse::Status>);

    fn add_remove_tag<T: Component>(t: &mut Timer, batch: bool, tag: impl Fn() -> T) -> u64 {
        let (mut w, ids) = populate(MEDIUM, body);
        frames(t, &mut w, |w| {
            if batch {
                add_batch(w, &ids, &tag)
            } else {
                add_all(w, &ids, &tag)
            }
            remove_all::<T>(w, &ids);
        });
        sum(&mut w, |_: &T| 1) + pos_digest(&mut w)
    }
    r.add("add_remove_tag", "table", |t| add_remove_tag(t, false, || Tag));
    r.add("add_remove_tag", "table_batch", |t| add_remove_tag(t, true, || Tag));
    r.add("add_remove_tag", "sparse", |t| add_remove_tag(t, false, || sparse::Tag));
    r.add("add_remove_tag", "sparse_batch", |t| add_remove_tag(t, true, || sparse::Tag));

    fn clear(t: &mut Timer, strip: impl Fn(&mut EntityWorldMut)) -> u64 {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| ids.iter().for_each(|&e| strip(&mut w.entity_mut(e))));
        pos_digest(&mut w) + alive(&w, &ids)
    }
    r.add("clear_entity", "clear", |t| clear(t, |e| _ = e.clear()));
    r.add("clear_entity", "remove_known", |t| clear(t, |e| _ = e.remove::<(Mat, Pos, Rot, Vel)>()));

    macro_rules! churn {
        ($storage:ident) => {
            |t| {
                let (masks, script) = churn_script();
                let mut w = World::new();
                let spawn = |i| {
                    let mut e = w.spawn(mover(i));
                    bits_of(masks[i]).for_each(|k| with_c!(k, C in $storage => e.insert(C(scalar(i, k)))));
                    e.id()
                };
                let ids: Vec<Entity> = (0..CHURNED).map(spawn).collect();
                frames(t, &mut w, |w| {
                    for op in &script {
                        let mut e = w.entity_mut(ids[op.entity as usize]);
                        with_c!(op.component, C in $storage => if op.insert { e.insert(C(1.0)) } else { e.remove::<C>() });
                    }
                });
                let mut total = 0;
                (0..12).for_each(|k| with_c!(k, C in $storage => total += scalar_digest::<C>(&mut w)));
                total
            }
        };
    }
    r.add("churn_frag", "table", churn!(self));
    r.add("churn_frag", "sparse", churn!(sparse));

    r.add("commands_spawn_insert", "commands", |t| {
        let (w, mut queue) = (&mut World::new(), CommandQueue::default());
        t.time(|| {
            let mut commands = Commands::new(&mut queue, w);
            (0..MEDIUM).for_each(|i| _ = commands.spawn(mover(i)).insert(Rot(pos(i))));
            queue.apply(w);
        });
        pos_digest(w) + sum(w, |r: &Rot| r.0.digest())
    });
}
