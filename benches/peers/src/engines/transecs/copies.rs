//! Templates, moves between worlds, and builders.

use super::*;
use crate::workloads::copies::*;
use transecs::EntityBuilder;

components! {
    #[derive(Clone)] V3: Place Speed Facing;
    #[derive(Clone)] f32: Health;
}

#[derive(Component, Clone)]
struct Aim(#[component(entities)] Entity);

fn template(w: &mut World) -> Entity {
    let mut members = vec![];
    for (m, parent) in MEMBERS.into_iter().enumerate() {
        let common = (Place(pos(m)), Health(scalar(m, 0)));
        members.push(match parent {
            None => w.spawn((common, Speed(vel(m)))),
            Some(parent) => w.spawn_child(members[parent], (common, Facing(vel(m)))).unwrap(),
        });
    }
    w.insert(members[AIMER], Aim(members[AIMED_AT])).unwrap();
    w.disable_tree(members[0]).unwrap();
    members[0]
}

fn instances_digest(w: &World, roots: &[Entity]) -> u64 {
    let place = |e| w.get::<Place>(e).unwrap().0.digest();
    let instance = |&root: &Entity| {
        let aim = |e| w.get::<Aim>(e).ok().map(|aim| aim.0).filter(|&target| w.parent(target) == Some(root));
        tree_digest(root, &|e| w.children(e).collect(), &|e| place(e) + aim(e).map_or(0, place))
    };
    roots.iter().map(instance).sum::<u64>()
        + sum(w, |c: &Health| bits(c.0))
        + sum(w, |c: &Speed| c.0.digest())
        + sum(w, |c: &Facing| c.0.digest())
}

fn bodies_digest(w: &World) -> u64 {
    let body =
        |(m, p, r, v): (&Mat, &Pos, &Rot, &Vel)| matrix_digest(&m.0) + p.0.digest() + r.0.digest() + v.0.digest();
    w.iter::<(&Mat, &Pos, &Rot, &Vel)>().map(body).sum()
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
            w.spawn_built(&mut builder);
        }
    });
    (pos_digest(&w) + sum(&w, |c: &Vel| c.0.digest()))
        + (sum(&w, |c: &Rot| c.0.digest()) + sum(&w, |c: &Data| bits(c.0)) + sum(&w, |_: &Tag| 1))
}

pub fn register(r: &mut Registry) {
    r.add("instantiate", "default", |t| {
        let (mut w, mut roots) = (World::new(), Vec::with_capacity(SMALL));
        let template = template(&mut w);
        t.time(|| roots.extend((0..SMALL).map(|_| w.instantiate(template, ()).unwrap())));
        instances_digest(&w, &roots)
    });
    for (name, residents) in APPENDS {
        r.add(name, "default", move |t| {
            let mut w = if residents == 0 { World::new() } else { populate(residents, body).0 };
            let mut other = populate(LARGE, body).0;
            t.time(|| _ = w.append(&mut other).unwrap());
            bodies_digest(&w) + other.len() as u64
        });
    }
    r.add("append_tree", "default", |t| {
        let (mut w, (mut other, ids)) = (World::new(), populate(LARGE, body));
        for (child, parent) in (0..LARGE).filter_map(|i| Some((i, tree_parent(i)?))) {
            other.relate(ids[child], ChildOf, ids[parent]).unwrap();
        }
        t.time(|| _ = w.append(&mut other).unwrap());
        let place = |e| w.get::<Pos>(e).unwrap().0.digest();
        let links = |e| w.parent(e).map_or(0, place) + 3 * w.children(e).map(place).sum::<u64>();
        w.iter::<(Entity, &Pos)>().map(|(e, _)| links(e)).sum::<u64>() + bodies_digest(&w) + other.len() as u64
    });
    r.add("spawn_built", "add", |t| spawn_built(t, |b, i| _ = b.add(Pos(pos(i))).add(Vel(vel(i)))));
    r.add("spawn_built", "add_bundle", |t| spawn_built(t, |b, i| _ = b.add(mover(i))));
}
