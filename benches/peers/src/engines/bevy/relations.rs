//! Hierarchies and other links.

use super::*;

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
            self.w.entity_mut(child).insert(ChildOf(self.parents[c / 4]));
        }
    }

    /// Children whose parent is `expected(c)`, plus children their parents list, plus survivors.
    fn digest(&mut self, expected: fn(usize) -> usize) -> u64 {
        let parent = |c: usize| self.w.get::<ChildOf>(self.children[c]).map(ChildOf::parent);
        let right = (0..CHILDREN).filter(|&c| parent(c) == Some(self.parents[expected(c)])).count() as u64;
        right + sum(&mut self.w, |c: &Children| c.len() as u64) + pos_digest(&mut self.w)
    }
}

fn id_sum(ids: impl IntoIterator<Item = Entity>) -> u64 {
    ids.into_iter().fold(0, |total, e| total.wrapping_add(e.to_bits()))
}

pub fn register(r: &mut Registry) {
    fn link(t: &mut Timer, link: impl Fn(&mut Family)) -> u64 {
        let mut f = Family::unlinked();
        t.time(|| link(&mut f));
        f.digest(|c| c / 4)
    }
    r.add("add_childof", "insert", |t| link(t, Family::link));
    r.add("add_childof", "add_children", |t| {
        link(t, |f| {
            f.parents.iter().zip(f.children.chunks(4)).for_each(|(&p, c)| _ = f.w.entity_mut(p).add_children(c))
        })
    });
    r.add("add_childof", "insert_batch", |t| {
        link(t, |f| {
            f.w.insert_batch(f.children.iter().enumerate().map(|(c, &e)| (e, ChildOf(f.parents[c / 4]))));
            f.w.flush();
        })
    });
    r.add("parent", "world", |t| {
        let f = Family::linked();
        let (ids, expected) = (shuffled(&f.children), id_sum(f.parents.repeat(4)));
        t.repeat(|| (id_sum(ids.iter().map(|&c| f.w.get::<ChildOf>(c).unwrap().parent())) == expected) as u64);
        0
    });
    r.add("parent", "query", |t| {
        let mut f = Family::linked();
        let (ids, expected, mut state) = (shuffled(&f.children), id_sum(f.parents.repeat(4)), f.w.query::<&ChildOf>());
        t.repeat(|| {
            let q = state.query(&f.w);
            (id_sum(ids.iter().map(|&c| q.get(c).unwrap().parent())) == expected) as u64
        });
        0
    });
    r.add("children", "query", |t| {
        let mut f = Family::linked();
        let (ids, expected, mut state) = (shuffled(&f.parents), id_sum(f.children), f.w.query::<&Children>());
        t.repeat(|| {
            let q = state.query(&f.w);
            (id_sum(ids.iter().flat_map(|&p| q.get(p).unwrap().iter())) == expected) as u64
        });
        0
    });
    r.add("reparent", "insert", |t| {
        let mut f = Family::linked();
        let moves = shuffled(&Vec::from_iter((0..CHILDREN).map(|c| (f.children[c], f.parents[new_parent(c)]))));
        t.time(|| moves.iter().for_each(|&(c, p)| _ = f.w.entity_mut(c).insert(ChildOf(p))));
        f.digest(new_parent)
    });
    for (name, trees) in [("despawn_child", false), ("despawn_tree", true)] {
        r.add(name, "default", move |t| {
            let mut f = Family::linked();
            let ids = shuffled(if trees { &f.parents } else { &f.children });
            t.time(|| ids.iter().for_each(|&e| _ = f.w.despawn(e)));
            f.digest(|c| c / 4)
        });
    }
    pairwise(r, "iter_in_hierarchy", || Family::linked().w, integrate);
}
