//! Relations and hooks.

use super::{PLAIN, Status, add_all, integrate, mover, pairwise, populate, pos_digest, remove_all};
use crate::harness::{Registry, Timer};
use crate::workloads::*;
use transecs::prelude::*;

#[derive(Relation)]
struct Likes;

#[derive(Relation)]
struct Weight(#[allow(dead_code)] f32);

pub struct Family {
    pub w: World,
    parents: Vec<Entity>,
    children: Vec<Entity>,
}

impl Family {
    fn unlinked() -> Self {
        let (w, mut parents) = populate(PARENTS + CHILDREN, mover);
        let children = parents.split_off(PARENTS);
        Family { w, parents, children }
    }

    pub fn linked() -> Self {
        let mut family = Self::unlinked();
        family.link();
        family
    }

    fn link(&mut self) {
        for (c, &child) in self.children.iter().enumerate() {
            self.w.relate(child, ChildOf, self.parents[c / 4]).unwrap();
        }
    }

    /// Children whose parent is `expected(c)`, plus children their parents list, plus survivors.
    fn digest(&self, expected: fn(usize) -> usize) -> u64 {
        let right = (0..CHILDREN).filter(|&c| self.w.parent(self.children[c]) == Some(self.parents[expected(c)]));
        let listed = self.parents.iter().filter(|&&p| self.w.contains(p)).map(|&p| self.w.children(p).count());
        (right.count() + listed.sum::<usize>()) as u64 + pos_digest(&self.w)
    }
}

fn id_sum(ids: impl IntoIterator<Item = Entity>) -> u64 {
    ids.into_iter().fold(0, |total, e| total.wrapping_add(e.to_bits()))
}

pub fn register(r: &mut Registry) {
    hierarchy(r);
    pairs(r);
    hooks(r);
    r.add("mem_hierarchy", "default", |t| pos_digest(&t.bytes(|| Family::linked().w)));
}

fn hierarchy(r: &mut Registry) {
    r.add("add_childof", "relate", |t| {
        let mut f = Family::unlinked();
        t.time(|| f.link());
        f.digest(|c| c / 4)
    });

    fn parents(t: &mut Timer, mut total: impl FnMut(&World, &[Entity]) -> u64) -> u64 {
        let f = Family::linked();
        let (ids, expected) = (shuffled(&f.children), id_sum(f.parents.repeat(4)));
        t.repeat(|| (total(&f.w, &ids) == expected) as u64);
        0
    }
    r.add("parent", "world", |t| parents(t, |w, ids| id_sum(ids.iter().map(|&c| w.parent(c).unwrap()))));
    r.add("parent", "view", |t| {
        let mut q = Query::<FirstTarget<ChildOf>>::new();
        parents(t, |w, ids| {
            let view = q.view(w);
            id_sum(ids.iter().map(|&c| view.get(c).unwrap()))
        })
    });

    fn children(t: &mut Timer, mut total: impl FnMut(&World, &[Entity]) -> u64) -> u64 {
        let f = Family::linked();
        let (ids, expected) = (shuffled(&f.parents), id_sum(f.children));
        t.repeat(|| (total(&f.w, &ids) == expected) as u64);
        0
    }
    r.add("children", "world", |t| children(t, |w, ids| id_sum(ids.iter().flat_map(|&p| w.children(p)))));
    r.add("children", "view", |t| {
        let mut q = Query::<Sources<ChildOf>>::new();
        children(t, |w, ids| {
            let view = q.view(w);
            id_sum(ids.iter().flat_map(|&p| view.get(p).unwrap()))
        })
    });

    r.add("reparent", "relate", |t| {
        let mut f = Family::linked();
        let moves = shuffled(&Vec::from_iter((0..CHILDREN).map(|c| (f.children[c], f.parents[new_parent(c)]))));
        t.time(|| moves.iter().for_each(|&(c, p)| f.w.relate(c, ChildOf, p).unwrap()));
        f.digest(new_parent)
    });
    for (name, trees) in [("despawn_child", false), ("despawn_tree", true)] {
        r.add(name, "default", move |t| {
            let mut f = Family::linked();
            let ids = shuffled(if trees { &f.parents } else { &f.children });
            t.time(|| ids.iter().for_each(|&e| f.w.despawn(e).unwrap()));
            f.digest(|c| c / 4)
        });
    }
    pairwise(r, "iter_in_hierarchy", PLAIN, || Family::linked().w, integrate);
}

fn pairs(r: &mut Registry) {
    /// Each source with its four targets.
    type Plan = Vec<(Entity, [Entity; 4])>;

    fn unrelated() -> (World, Plan) {
        let (mut w, targets) = populate(PAIR_TARGETS, |_| ());
        let sources = w.spawn_batch((0..SMALL).map(mover));
        let plan = sources.zip(pair_targets()).map(|(e, four)| (e, four.map(|k| targets[k]))).collect();
        (w, plan)
    }
    fn each_pair(plan: &Plan, mut f: impl FnMut(Entity, Entity)) {
        plan.iter().for_each(|(e, four)| four.iter().for_each(|&target| f(*e, target)));
    }
    fn relate<R: Relation>(t: &mut Timer, value: impl Fn() -> R) -> u64 {
        let ((mut w, plan), mut held) = (unrelated(), 0);
        t.time(|| each_pair(&plan, |e, target| w.relate(e, value(), target).unwrap()));
        each_pair(&plan, |e, target| held += w.link::<R>(e, target).is_ok() as u64);
        held
    }
    fn targets(t: &mut Timer, mut total: impl FnMut(&World, &[Entity]) -> u64) -> u64 {
        let (mut w, plan) = unrelated();
        each_pair(&plan, |e, target| w.relate(e, Likes, target).unwrap());
        let ids = shuffled(&Vec::from_iter(plan.iter().map(|p| p.0)));
        let expected = id_sum(plan.iter().flat_map(|p| p.1));
        t.repeat(|| (total(&w, &ids) == expected) as u64);
        0
    }

    r.add("pair_add", "relate", |t| relate(t, || Likes));
    r.add("pair_set", "relate", |t| relate(t, || Weight(1.0)));
    r.add("pair_target", "world", |t| targets(t, |w, ids| id_sum(ids.iter().flat_map(|&e| w.targets::<Likes>(e)))));
    r.add("pair_target", "view", |t| {
        let mut q = Query::<Targets<Likes>>::new();
        targets(t, |w, ids| {
            let view = q.view(w);
            id_sum(ids.iter().flat_map(|&e| view.get(e).unwrap()).map(|(target, _)| target))
        })
    });
}

fn hooks(r: &mut Registry) {
    fn hooked<T: Component>(t: &mut Timer, value: impl Fn() -> T) -> u64 {
        let (mut w, ids) = populate(SMALL, mover);
        w.on_add::<T>(|_, _| tally(1));
        w.on_remove::<T>(|_, _| tally(3));
        take_tally();
        t.repeat(|| {
            add_all(&mut w, &ids, &value);
            remove_all::<T>(&mut w, &ids);
        });
        take_tally()
    }
    r.add("hook_add_remove", "table", |t| hooked(t, || Status(1.0)));
    r.add("hook_add_remove", "maybe", |t| {
        components! { #[component(maybe)] f32: Hooked; }
        hooked(t, || Hooked(1.0))
    });
}
