//! Hierarchies and other links.

use super::*;

pub struct Family {
    parents: Vec<Entity>,
    children: Vec<Entity>,
}

impl Family {
    fn unlinked(w: &World) -> Self {
        let mut parents = movers(w, PARENTS + CHILDREN);
        let children = parents.split_off(PARENTS);
        Family { parents, children }
    }

    pub fn linked(w: &World) -> Self {
        let family = Self::unlinked(w);
        family.link(w);
        family
    }

    fn link(&self, w: &World) {
        self.children.iter().enumerate().for_each(|(c, &e)| _ = w.entity_from_id(e).child_of(self.parents[c / 4]));
    }

    /// Children whose parent is `expected(c)`, plus children their parents list, plus survivors.
    fn digest(&self, w: &World, expected: fn(usize) -> usize) -> u64 {
        let living = |e: Entity| Some(w.entity_from_id(e)).filter(|e| e.is_alive());
        let parent = |c: usize| living(self.children[c])?.parent().map(|p| p.id());
        let mut total = (0..CHILDREN).filter(|&c| parent(c) == Some(self.parents[expected(c)])).count() as u64;
        self.parents.iter().filter_map(|&p| living(p)).for_each(|p| _ = p.each_child(|_| total += 1));
        total + pos_digest(w)
    }
}

fn id_sum(ids: impl IntoIterator<Item = Entity>) -> u64 {
    ids.into_iter().fold(0, |total, e| total.wrapping_add(*e))
}

pub fn register(r: &mut Registry) {
    r.add("add_childof", "child_of", |t| {
        let w = World::new();
        let f = Family::unlinked(&w);
        t.time(|| f.link(&w));
        f.digest(&w, |c| c / 4)
    });
    r.add("parent", "parent", |t| {
        let w = World::new();
        let f = Family::linked(&w);
        let (ids, expected) = (shuffled(&f.children), id_sum(f.parents.repeat(4)));
        t.repeat(|| (id_sum(ids.iter().map(|&c| w.entity_from_id(c).parent().unwrap().id())) == expected) as u64);
        0
    });
    r.add("children", "each_child", |t| {
        let w = World::new();
        let f = Family::linked(&w);
        let (ids, expected) = (shuffled(&f.parents), id_sum(f.children));
        t.repeat(|| {
            let mut total = 0u64;
            ids.iter().for_each(|&p| _ = w.entity_from_id(p).each_child(|c| total = total.wrapping_add(*c.id())));
            (total == expected) as u64
        });
        0
    });
    r.add("reparent", "child_of", |t| {
        let w = World::new();
        let f = Family::linked(&w);
        let moves = shuffled(&Vec::from_iter((0..CHILDREN).map(|c| (f.children[c], f.parents[new_parent(c)]))));
        t.time(|| moves.iter().for_each(|&(c, p)| _ = w.entity_from_id(c).child_of(p)));
        f.digest(&w, new_parent)
    });
    for (name, trees) in [("despawn_child", false), ("despawn_tree", true)] {
        r.add(name, "default", move |t| {
            let w = World::new();
            let f = Family::linked(&w);
            let ids = shuffled(if trees { &f.parents } else { &f.children });
            t.time(|| each(&w, &ids, |e| e.destruct()));
            f.digest(&w, |c| c / 4)
        });
    }
    pairwise!(r, "iter_in_hierarchy", Family::linked, |p, v: Vel| p.0 += v.0);

    /// Each source with its four targets.
    fn plan(w: &World) -> Vec<(Entity, [Entity; 4])> {
        let targets = Vec::from_iter((0..PAIR_TARGETS).map(|_| w.entity().id()));
        movers(w, SMALL).into_iter().zip(pair_targets()).map(|(e, four)| (e, four.map(|k| targets[k]))).collect()
    }
    fn each_pair(w: &World, plan: &[(Entity, [Entity; 4])], mut f: impl FnMut(EntityView, Entity)) {
        plan.iter().for_each(|(e, four)| four.iter().for_each(|&target| f(w.entity_from_id(*e), target)));
    }
    fn add(e: EntityView, target: Entity) {
        e.add((Likes::id(), target));
    }
    for (variant, storage) in [TABLE, DONT_FRAGMENT] {
        r.add("pair_add", variant, move |t| {
            let w = storage.world::<Likes>();
            let (plan, mut held) = (plan(&w), 0);
            t.time(|| each_pair(&w, &plan, add));
            each_pair(&w, &plan, |e, target| held += e.has((Likes::id(), target)) as u64);
            held
        });
        r.add("pair_target", variant, move |t| {
            let w = storage.world::<Likes>();
            let plan = plan(&w);
            each_pair(&w, &plan, add);
            let ids = shuffled(&Vec::from_iter(plan.iter().map(|p| p.0)));
            let expected = id_sum(plan.iter().flat_map(|p| p.1));
            let targets = |&e: &Entity| [0, 1, 2, 3].map(|k| w.entity_from_id(e).target(Likes::id(), k).unwrap().id());
            t.repeat(|| (id_sum(ids.iter().flat_map(targets)) == expected) as u64);
            0
        });
        r.add("pair_set", variant, move |t| {
            let w = storage.world::<Weight>();
            let (plan, mut held) = (plan(&w), 0);
            t.time(|| each_pair(&w, &plan, |e, target| _ = e.set_first(Weight(1.0), target)));
            each_pair(&w, &plan, |e, target| held += e.has((Weight::id(), target)) as u64);
            held
        });
    }
}
