//! Spawning, despawning, inserting and removing.

use super::*;

pub fn register(r: &mut Registry) {
    r.add("spawn", "default", |t| {
        let mut w = World::new();
        t.time(|| (0..LARGE).for_each(|i| _ = w.spawn(body(i))));
        pos_digest(&w)
    });
    r.add("spawn_batch", "spawn_batch", |t| {
        let mut w = World::new();
        t.time(|| drop(w.spawn_batch((0..LARGE).map(body))));
        pos_digest(&w)
    });
    r.add("spawn_batch", "column_batch", |t| {
        let mut w = World::new();
        t.time(|| {
            let mut layout = ColumnBatchType::new();
            layout.add_bundle::<(Mat, Pos, Rot, Vel)>();
            let batch = layout.into_batch(LARGE as u32);
            macro_rules! fill {
                ($($T:ident $value:ident),*) => {$({
                    let mut writer = batch.writer::<$T>().unwrap();
                    (0..LARGE).for_each(|i| _ = writer.push($T($value(i))));
                })*};
            }
            fill!(Mat matrix, Pos pos, Rot pos, Vel vel);
            w.spawn_column_batch(batch.build().unwrap());
        });
        pos_digest(&w)
    });
    r.add("despawn", "default", |t| {
        let (mut w, ids) = populate(LARGE, body);
        let ids = shuffled(&ids);
        t.time(|| ids.iter().for_each(|&e| w.despawn(e).unwrap()));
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
    r.add("clear_entity", "spawn_at", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| ids.iter().for_each(|&e| w.spawn_at(e, ())));
        pos_digest(&w) + w.len() as u64
    });
    r.add("clear_entity", "remove_known", |t| {
        let (mut w, ids) = populate(MEDIUM, body);
        t.time(|| ids.iter().for_each(|&e| _ = w.remove::<(Mat, Pos, Rot, Vel)>(e).unwrap()));
        pos_digest(&w) + w.len() as u64
    });
    r.add("churn_frag", "table", |t| {
        let (masks, script) = churn_script();
        let (mut w, ids) = fragmented(CHURNED, mover, |i| masks[i]);
        t.repeat(|| {
            for op in &script {
                let e = ids[op.entity as usize];
                with_c!(op.component, C in self => if op.insert {
                    w.insert_one(e, C(1.0)).unwrap();
                } else {
                    w.remove_one::<C>(e).unwrap();
                });
            }
        });
        let mut total = 0;
        (0..12).for_each(|k| with_c!(k, C in self => total += sum(&w, |c: &C| bits(c.0))));
        total
    });
    r.add("commands_spawn_insert", "command_buffer", |t| {
        let (mut w, mut commands) = (World::new(), CommandBuffer::new());
        t.time(|| {
            for i in 0..MEDIUM {
                let e = w.reserve_entity();
                commands.insert(e, mover(i));
                commands.insert_one(e, Rot(pos(i)));
            }
            commands.run_on(&mut w);
        });
        pos_digest(&w) + sum(&w, |r: &Rot| r.0.digest())
    });
}
