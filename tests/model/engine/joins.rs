//! Queries that follow links, and a view's walks along links and by key. They only read.

use super::compare::sorted;
use super::model::{Kind, Model, Rel};
use super::readers::Candidate;
use super::types::{Numbered, Small, Unit, Value, Watched, Wide};
use super::values::user_code;
use std::{cell::RefCell, rc::Rc};
use transecs::*;

/// What every join here takes from the other end.
type Far<const M: bool> = (Entity, Option<&'static Small<M>>);

/// An entity, and the other end with its number.
type Joined = (Entity, Option<(Entity, Option<u32>)>);

/// A join's item, optional or not.
trait End {
    fn end(self) -> Option<(Entity, Option<u32>)>;
}

impl<const M: bool> End for (Entity, Option<&Small<M>>) {
    fn end(self) -> Option<(Entity, Option<u32>)> {
        Some((self.0, self.1.map(Small::number)))
    }
}

impl<T: End> End for Option<T> {
    fn end(self) -> Option<(Entity, Option<u32>)> {
        self?.end()
    }
}

/// The other end of a join, for the model.
type Follow = for<'a> fn(&Candidate<'a>) -> Option<Candidate<'a>>;

struct Join {
    /// One run, by one of its paths.
    run: Box<dyn FnMut(&World, &Model, usize) -> Vec<Joined>>,
    join_rewinds: Box<dyn Fn(&mut World)>,
    follow: Follow,
    is_optional: bool,
    seen: u64,
}

macro_rules! join {
    ($term:ty, optional: $is_optional:literal, ticks: $ticks:literal, $follow:expr) => {{
        let query = Rc::new(RefCell::new(Query::<(Entity, $term)>::new()));
        let shared = query.clone();
        let join_rewinds = Box::new(move |world: &mut World| _ = shared.borrow_mut().rewind_with(world));
        let run = move |world: &World, model: &Model, path: usize| -> Vec<Joined> {
            let (mut query, living) = (query.borrow_mut(), || model.rows.keys().copied());
            let got: Vec<Joined> =
                living().filter_map(|it| query.get(world, it).ok().map(|it| (it.0, it.1.end()))).collect();
            let (view, mut found) = (query.view(world), Vec::new());
            match path % 5 {
                0 => view.iter().for_each(|it| found.push((it.0, it.1.end()))),
                1 => found.extend(view.iter_many(living().rev()).map(|it| (it.0, it.1.end()))),
                2 if !$ticks => found.extend(world.iter::<(Entity, $term)>().map(|it| (it.0, it.1.end()))),
                // The ledger of values is per thread, so the other threads read none.
                #[cfg(feature = "parallel")]
                3 => {
                    let items: Vec<_> = rayon::iter::ParallelIterator::collect(view.par_iter());
                    found.extend(items.into_iter().map(|it| (it.0, it.1.end())));
                }
                _ => found.extend(view.iter().map(|it| (it.0, it.1.end()))),
            }
            assert_eq!((sorted(got), view.count()), (sorted(found.clone()), found.len()), "`get`, `count` and a run");
            found
        };
        Join { run: Box::new(run), join_rewinds, follow: $follow, is_optional: $is_optional, seen: 0 }
    }};
}

pub struct Joins {
    joins: Vec<Join>,
    walks: Box<dyn FnMut(&mut World, &Model, usize)>,
}

impl Joins {
    pub fn new<const M: bool>() -> Joins {
        let joins = vec![
            join!(Via<Numbered<1>, Far<M>, Without<Unit<M>>>, optional: false, ticks: false, |it| {
                it.target(Rel::Likes).filter(|far| !far.has(Kind::Unit))
            }),
            join!(Option<Up<ChildOf, Far<M>, With<Watched<M>>>>, optional: true, ticks: false, |it| {
                it.ancestor(|far| far.has(Kind::Watched))
            }),
            join!(Via<Numbered<2>, Up<ChildOf, Far<M>, With<Small<M>>>>, optional: false, ticks: false, |it| {
                it.target(Rel::Aims)?.ancestor(|far| far.has(Kind::Small))
            }),
            join!(Option<Via<ChildOf, Far<M>, Changed<Watched<M>>>>, optional: true, ticks: true, |it| {
                it.target(Rel::ChildOf).filter(|far| far.changed(Kind::Watched))
            }),
            join!(Up<ChildOf, Far<M>, Or<(Added<Wide<M>>, With<Disabled>)>>, optional: false, ticks: true, |it| {
                it.ancestor(|far| far.added(Kind::Wide) || far.has(Kind::Disabled))
            }),
        ];
        let mut query = Query::<Far<M>, Without<Unit<M>>>::new();
        Joins { joins, walks: Box::new(move |world, model, path| walks(query.view_mut(world), model, path)) }
    }

    /// Runs some of them, and asserts that they yield what the model says.
    pub fn run(&mut self, world: &mut World, model: &Model, which: usize, path: usize) {
        for (_, join) in self.joins.iter_mut().enumerate().filter(|(nth, _)| which >> nth & 1 == 1) {
            let item = |it: Candidate<'_>| {
                let end = (join.follow)(&it).map(|far| (far.entity, far.row.values.get(&Kind::Small).copied()));
                (!it.has(Kind::Disabled) && (join.is_optional || end.is_some())).then_some((it.entity, end))
            };
            let expected = Vec::from_iter(Candidate::all(model, join.seen).filter_map(item));
            assert_eq!(sorted((join.run)(world, model, path)), expected);
            join.seen = model.clock;
        }
        (self.walks)(world, model, path);
    }

    /// Makes them rewind with the world, and returns what each has seen.
    pub fn join_rewinds(&mut self, world: &mut World) -> Vec<u64> {
        self.joins.iter().inspect(|join| (join.join_rewinds)(world)).map(|join| join.seen).collect()
    }

    pub fn rewind(&mut self, seen: Vec<u64>) {
        self.joins.iter_mut().zip(seen).for_each(|(join, seen)| join.seen = seen);
    }

    /// Sees every change so far, for a model whose clock starts again.
    pub fn catch_up(&mut self, world: &World, model: &Model) {
        for join in &mut self.joins {
            (join.run)(world, model, 0);
            join.seen = 0;
        }
    }
}

fn walks<const M: bool>(mut view: View<'_, Far<M>, Without<Unit<M>>>, model: &Model, path: usize) {
    let order: Vec<Entity> = view.iter().map(|it| it.0).collect();
    let matches = |entity: &Entity| !model.rows[entity].has(Kind::Unit) && !model.rows[entity].has(Kind::Disabled);

    let (mut expected, mut links) = (Vec::new(), Vec::new());
    for &source in &order {
        let targets = model.rows[&source].targets[Rel::Likes as usize].iter().map(|link| link.0);
        expected.extend(targets.filter(|target| *target != source && matches(target)).map(|target| (source, target)));
    }
    view.for_each_link_mut::<Numbered<1>>(|source, target| links.push((source.0, target.0)));
    assert_eq!(links, expected, "`for_each_link_mut`");

    let key = |entity: Entity| (entity.index() as usize ^ path) % 4;
    let mut expected = order.clone();
    expected.sort_by_key(|&entity| key(entity));
    let by_key = view.sorted_by_key(|it| {
        if order.last() == Some(&it.0) {
            user_code();
        }
        key(it.0)
    });
    assert_eq!(Vec::from_iter(by_key.map(|it| it.0)), expected, "`sorted_by_key`");

    let roots = Vec::from_iter(model.rows.keys().copied().filter(|&entity| key(entity) == 0));
    let mut expected = sorted(roots.iter().flat_map(|&root| model.tree(root)).filter(matches));
    expected.dedup();
    let mut visited = Vec::new();
    view.cascade_from::<ChildOf>(roots.iter().rev().chain(&roots).copied(), |above, it| {
        let above = above.map(|it| it.0);
        assert_eq!(above, model.ancestors(it.0).find(matches), "the nearest ancestor of {}", it.0);
        assert!(above.is_none_or(|above| visited.contains(&above) == expected.contains(&above)), "ancestors first");
        visited.push(it.0);
    });
    assert_eq!(sorted(visited), expected, "`cascade_from`");
}
