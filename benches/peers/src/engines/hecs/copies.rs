//! Moves between worlds, and builders. The ids to move are listed beforehand, untimed.

use super::*;
use crate::workloads::copies::*;
use hecs::EntityBuilder;

/// With `Children`, the hierarchy that a program keeps for itself.
struct Parent(Entity);
struct Children(Vec<Entity>);

fn bodies_digest(w: &World) -> u64 {
    let body =
        |(m, p, r, v): (&Mat, &Pos, &Rot, &Vel)| matrix_digest(&m.0) + p.0.digest() + r.0.digest() + v.0.digest();
    w.query::<(&Mat, &Pos, &Rot, &Vel)>().iter().map(body).sum()
}

fn append(t: &mut Timer, residents: usize, append: impl Fn(&mut World, &mut World, &[Entity])) -> u64 {
    let mut w = if residents == 0 { World::new() } else { populate(residents, body).0 };
    let (mut other, ids) = populate(LARGE, body);
    t.time(|| append(&mut w, &mut other, &ids));
    bodies_digest(&w) + other.len() as u64
}

fn take_each<'a>(w: &mut World, other: &mut World, ids: impl Iterator<Item = &'a Entity>) {
    w.reserve::<(Mat, Pos, Rot, Vel)>(other.len());
    ids.for_each(|&e| _ = w.spawn(other.take(e).unwrap()));
}

/// Only for a program that knows every type in the other world, and can copy each.
fn copy_columns(w: &mut World, other: &mut World) {
    let mut layout = ColumnBatchType::new();
    layout.add_bundle::<(Mat, Pos, Rot, Vel)>();
    let batch = layout.into_batch(other.len());
    macro_rules! fill {
        ($($T:ident)*) => {$({
            let mut writer = batch.writer::<$T>().unwrap();
            other.query_mut::<&$T>().into_iter().for_each(|c| _ = writer.push($T(c.0)));
        })*};
    }
    fill!(Mat Pos Rot Vel);
    w.spawn_column_batch(batch.build().unwrap());
    other.clear();
}

fn append_tree(t: &mut Timer) -> u64 {
    let (mut w, (mut other, ids)) = (World::new(), populate(LARGE, body));
    for (i, &e) in ids.iter().enumerate() {
        match tree_parent(i) {
            Some(parent) => other.insert_one(e, Parent(ids[parent])).unwrap(),
            None => other.insert_one(e, Children(ids[i + 1..i + 5].to_vec())).unwrap(),
        }
    }
    t.time(|| {
        w.reserve::<(Mat, Pos, Rot, Vel, Children)>(LARGE as u32 / 5);
        w.reserve::<(Mat, Pos, Rot, Vel, Parent)>(LARGE as u32 / 5 * 4);
        let mut moved = vec![Entity::DANGLING; LARGE];
        ids.iter().rev().for_each(|&e| moved[e.id() as usize] = w.spawn(other.take(e).unwrap()));
        let map = |e: &mut Entity| *e = moved[e.id() as usize];
        w.query_mut::<&mut Parent>().into_iter().for_each(|parent| map(&mut parent.0));
        w.query_mut::<&mut Children>().into_iter().for_each(|children| children.0.iter_mut().for_each(map));
    });
    let place = |&e: &Entity| w.get::<&Pos>(e).unwrap().0.digest();
    let links = sum(&w, |p: &Parent| place(&p.0)) + 3 * sum(&w, |c: &Children| c.0.iter().map(place).sum());
    links + bodies_digest(&w) + other.len() as u64
}

fn spawn_built(t: &mut Timer, add_mover: impl Fn(&mut EntityBuilder, usize)) -> u64 {
    let (mut w, mut builder, chosen) = (World::new(), EntityBuilder::new(), chosen_extras());
    t.time(|| {
        for (i, extras) in chosen.iter().enumerate() {
            add_mover(&mut builder, i);
            if extras.rot {
                builder.add(Rot(pos(i)));
            }
            if extras.data {
                builder.add(Data(scalar(i, 0)));
            }
            if extras.tag {
                builder.add(Tag);
            }
            w.spawn(builder.build());
        }
    });
    (pos_digest(&w) + sum(&w, |c: &Vel| c.0.digest()))
        + (sum(&w, |c: &Rot| c.0.digest()) + sum(&w, |c: &Data| bits(c.0)) + sum(&w, |_: &Tag| 1))
}

pub fn register(r: &mut Registry) {
    for (name, n) in APPENDS {
        r.add(name, "take", move |t| append(t, n, |w, other, ids| take_each(w, other, ids.iter())));
        // Taking a table's last row leaves no hole to fill.
        r.add(name, "take_last_first", move |t| append(t, n, |w, other, ids| take_each(w, other, ids.iter().rev())));
        r.add(name, "column_batch", move |t| append(t, n, |w, other, _| copy_columns(w, other)));
    }
    r.add("append_tree", "take_last_first", append_tree);
    r.add("spawn_built", "add", |t| spawn_built(t, |b, i| _ = b.add(Pos(pos(i))).add(Vel(vel(i)))));
    r.add("spawn_built", "add_bundle", |t| spawn_built(t, |b, i| _ = b.add_bundle(mover(i))));
}
