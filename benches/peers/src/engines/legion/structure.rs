//! Spawning, despawning, inserting and removing.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("spawn", "default", |t| {
        let mut w = World::default();
        t.time(|| (0..LARGE).for_each(|i| _ = w.push(body(i))));
        pos_digest(&w)
    });
    r.add("spawn_batch", "extend", |t| {
        let mut w = World::default();
        t.time(|| _ = w.extend((0..LARGE).map(body)));
        pos_digest(&w)
    });
    r.add("spawn_batch", "soa", |t| {
        fn column<T>(f: impl Fn(usize) -> T) -> Vec<T> {
            (0..LARGE).map(f).collect()
        }
        let mut w = World::default();
        t.time(|| {
            let (m, p) = (column(|i| Mat(matrix(i))), column(|i| Pos(pos(i))));
            w.extend((m, p, column(|i| Rot(pos(i))), column(|i| Vel(vel(i)))).into_soa());
        });
        pos_digest(&w)
    });
    r.add("despawn", "default", |t| {
        let (mut w, ids) = populate(LARGE, body);
        let ids = shuffled(&ids);
        t.time(|| ids.iter().for_each(|&e| _ = w.remove(e)));
        pos_digest(&w) + w.len() as u64
    });
    r.add("add_5th", "table", |t| {
        let ((mut w, ids), mut seen) = (populate(MEDIUM, body), 0);
        for _ in t.passes() {
            t.time(|| add_all(&mut w, &ids, || Status(1.0)));
            seen += sum(&w, |s: &Status| bits(s.0));
            remove_all::<Status>(&mut w, &ids);
        }
        seen + pos_digest(&w)
    });
    r.add("remove_5th", "table", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        for _ in t.passes() {
            add_all(&mut w, &ids, || Status(1.0));
            t.time(|| remove_all::<Status>(&mut w, &ids));
        }
        sum(&w, |_: &Status| 1) + pos_digest(&w)
    });
    r.add("add_remove_tag", "table", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.repeat(|| {
            add_all(&mut w, &ids, || Tag);
            remove_all::<Tag>(&mut w, &ids);
        });
        sum(&w, |_: &Tag| 1) + pos_digest(&w)
    });
    r.add("clear_entity", "push_with_id", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| ids.iter().for_each(|&e| w.push_with_id(e, ())));
        pos_digest(&w) + w.len() as u64
    });
    r.add("churn_frag", "table", |t| {
        let ((mut w, ids), script) = (copy(&CHURN_START, vec![]), churn_script().1);
        t.repeat(|| {
            for op in &script {
                let mut e = w.entry(ids[op.entity as usize]).unwrap();
                with_c!(op.component, C in self => if op.insert {
                    e.add_component(C(1.0));
                } else {
                    e.remove_component::<C>();
                });
            }
        });
        let mut total = 0;
        (0..12).for_each(|k| with_c!(k, C in self => total += sum(&w, |c: &C| bits(c.0))));
        total
    });
    r.add("commands_spawn_insert", "command_buffer", |t| {
        let mut w = World::default();
        let (mut commands, mut resources) = (CommandBuffer::new(&w), Resources::default());
        t.time(|| {
            for i in 0..MEDIUM {
                let e = commands.push(mover(i));
                commands.add_component(e, Rot(pos(i)));
            }
            commands.flush(&mut w, &mut resources);
        });
        pos_digest(&w) + sum(&w, |r: &Rot| r.0.digest())
    });
}
