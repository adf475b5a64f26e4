//! Cached queries that run only now and then, so that each has tables and changes to catch up with.

use super::compare::sorted;
use super::model::{Held, Kind, Model, Rel, Row, Ticks};
use super::types::{Anchor, Small, Unit, Value, Watched, Wide};
use std::collections::BTreeSet;
use transecs::*;

/// An entity of the model, as a query that last ran at `seen` should see it.
pub struct Candidate<'a> {
    model: &'a Model,
    pub entity: Entity,
    pub row: &'a Row,
    seen: u64,
}

impl<'a> Candidate<'a> {
    pub fn all(model: &'a Model, seen: u64) -> impl Iterator<Item = Candidate<'a>> {
        model.rows.iter().map(move |(&entity, row)| Candidate { model, entity, row, seen })
    }

    fn other(&self, entity: Entity) -> Candidate<'a> {
        Candidate { entity, row: &self.model.rows[&entity], ..*self }
    }

    pub fn target(&self, rel: Rel) -> Option<Candidate<'a>> {
        self.model.target(self.entity, rel).map(|target| self.other(target))
    }

    pub fn ancestor(&self, passes: impl Fn(&Candidate<'a>) -> bool) -> Option<Candidate<'a>> {
        self.model.ancestors(self.entity).map(|ancestor| self.other(ancestor)).find(passes)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.row.has(kind)
    }

    fn ticks(&self, kind: Kind) -> Ticks {
        self.model.ticks.get(&Held::Value(self.entity, kind)).copied().filter(|_| self.has(kind)).unwrap_or_default()
    }

    pub fn added(&self, kind: Kind) -> bool {
        self.ticks(kind).added > self.seen
    }

    pub fn changed(&self, kind: Kind) -> bool {
        self.ticks(kind).changed > self.seen
    }
}

pub type Item<const M: bool> = (Entity, Option<&'static mut Watched<M>>);

/// An entity, with its `Watched`: the number, and whether it is added and changed.
pub type Seen = (Entity, Option<(u32, bool, bool)>);

/// Whether a writing run writes to this entity.
fn is_written(entity: Entity) -> bool {
    entity.index() % 3 != 1
}

trait Cached {
    /// Not a run.
    fn accepts(&mut self, world: &World, entity: Entity) -> bool;

    fn run(&mut self, world: &mut World, path: usize, write: Option<u32>) -> Vec<Seen>;

    fn insert_units(&mut self, world: &mut World) -> usize;

    fn join_rewinds(&mut self, world: &mut World);
}

impl<const M: bool, F: QueryFilter> Cached for Query<Item<M>, F> {
    fn accepts(&mut self, world: &World, entity: Entity) -> bool {
        self.get(world, entity).is_ok()
    }

    fn run(&mut self, world: &mut World, path: usize, write: Option<u32>) -> Vec<Seen> {
        walk(self.view_mut(world), path, write)
    }

    fn insert_units(&mut self, world: &mut World) -> usize {
        self.insert_all(world, Unit::<M>::new(0))
    }

    fn join_rewinds(&mut self, world: &mut World) {
        self.rewind_with(world);
    }
}

/// Visits every item by one of a view's paths.
pub fn walk<const M: bool, F: QueryFilter>(
    mut view: View<'_, Item<M>, F>,
    path: usize,
    write: Option<u32>,
) -> Vec<Seen> {
    let mut seen = Vec::new();
    let mut visit = |(entity, watched): (Entity, Option<Mut<'_, Watched<M>>>)| {
        seen.push((entity, watched.as_ref().map(|it| (it.number(), it.is_added(), it.is_changed()))));
        if let (Some(mut watched), Some(number), true) = (watched, write, is_written(entity)) {
            *watched = Watched::new(number);
        }
    };
    let count = view.count();
    match path % 5 {
        0 => {
            for item in view.iter_mut() {
                visit(item);
            }
        }
        1 => view.iter_mut().for_each(visit),
        2 => {
            let mut items = view.iter_mut();
            std::iter::from_fn(|| items.next()).take(path / 5).for_each(&mut visit);
            items.for_each(visit);
        }
        3 => {
            let matches: BTreeSet<Entity> = view.iter().map(|item| item.0).collect();
            let mut asked = with_strangers(&matches);
            let twice = || asked.iter().chain(&asked).copied();
            let found: Vec<Entity> = view.iter_many(twice()).map(|item| item.0).collect();
            assert_eq!(found, Vec::from_iter(twice().filter(|it| matches.contains(it))), "what `iter_many` gives");
            view.for_each_many_mut(asked.iter().copied(), &mut visit);
            asked.retain(|it| matches.contains(it));
            assert!(seen.iter().map(|it| it.0).eq(asked), "the order of `for_each_many_mut`");
        }
        _ => {
            let entities: Vec<Entity> = view.chunks().flat_map(|chunk| chunk.0).copied().collect();
            entities.into_iter().for_each(|entity| visit(view.get_mut(entity).unwrap()));
        }
    }
    assert_eq!(count, seen.len());
    seen
}

/// The entities, among handles that are dead or may be other entities', each once and in no order of the world's.
fn with_strangers(entities: &BTreeSet<Entity>) -> Vec<Entity> {
    let near = entities.iter().flat_map(|entity| [0, 1, 2 << 32].map(|step| entity.to_bits() + step));
    let all: BTreeSet<u64> = near.chain([1 << 32, 1 << 32 | 0x8000_0000, u64::MAX]).collect();
    let mut all: Vec<Entity> = all.into_iter().filter_map(Entity::from_bits).collect();
    all.sort_by_key(|entity| entity.index().reverse_bits());
    all
}

pub struct Reader {
    query: Box<dyn Cached>,
    twin: Twin,
}

/// A query, for the model.
pub struct Twin {
    pub filter: fn(&Candidate<'_>) -> bool,
    /// The model's clock after the last run.
    pub seen: u64,
}

impl Twin {
    fn expected(&self, model: &Model) -> Vec<Seen> {
        let candidates = Candidate::all(model, self.seen);
        let item = |it: Candidate<'_>| {
            let watched = it.row.values.get(&Kind::Watched);
            (it.entity, watched.map(|&number| (number, it.added(Kind::Watched), it.changed(Kind::Watched))))
        };
        candidates.filter(|it| !it.has(Kind::Disabled) && (self.filter)(it)).map(item).collect()
    }

    /// Asserts that a run yielded what the model says, and gives the model what it wrote.
    pub fn follow(&mut self, model: &mut Model, found: Vec<Seen>, write: Option<u32>) {
        let expected = self.expected(model);
        assert_eq!(sorted(found), expected);
        for (entity, watched) in expected {
            if let (Some(_), Some(number), true) = (watched, write, is_written(entity)) {
                model.put(Held::Value(entity, Kind::Watched), number);
            }
        }
        self.seen = model.clock;
    }
}

pub fn all<const M: bool>() -> Vec<Reader> {
    fn reader<const M: bool, F: QueryFilter + 'static>(filter: fn(&Candidate<'_>) -> bool) -> Reader {
        Reader { query: Box::new(Query::<Item<M>, F>::new()), twin: Twin { filter, seen: 0 } }
    }
    vec![
        reader::<M, ()>(|_| true),
        reader::<M, Added<Watched<M>>>(|it| it.added(Kind::Watched)),
        reader::<M, Changed<Watched<M>>>(|it| it.changed(Kind::Watched)),
        reader::<M, (Changed<Wide<M>>, Without<Small<M>>)>(|it| it.changed(Kind::Wide) && !it.has(Kind::Small)),
        reader::<M, Or<(Added<Wide<M>>, (Changed<Watched<M>>, With<Unit<M>>))>>(|it| {
            it.added(Kind::Wide) || (it.changed(Kind::Watched) && it.has(Kind::Unit))
        }),
        reader::<M, (With<Small<M>>, Or<(Without<Anchor<M>>, With<Targets<ChildOf>>)>)>(|it| {
            it.has(Kind::Small) && (!it.has(Kind::Anchor) || !it.row.targets[Rel::ChildOf as usize].is_empty())
        }),
    ]
}

impl Reader {
    /// Runs the query by one of its paths, and asserts that it yields what the model says.
    pub fn run(&mut self, world: &mut World, model: &mut Model, path: usize, write: Option<u32>) {
        let accepted = model.rows.keys().filter(|&&entity| self.query.accepts(world, entity));
        let expected = self.twin.expected(model);
        assert_eq!(sorted(accepted), sorted(expected.iter().map(|it| &it.0)), "those that `get` finds");
        self.twin.follow(model, self.query.run(world, path, write), write);
    }

    /// Who the next run should match, by ascending slot. The model takes that run as made.
    pub fn begin_run(&mut self, model: &Model) -> Vec<Entity> {
        let mut matches: Vec<Entity> = self.twin.expected(model).into_iter().map(|it| it.0).collect();
        matches.sort_by_key(|entity| entity.index());
        self.twin.seen = model.clock;
        matches
    }

    /// A run that gives each match a `Unit`, and returns how many those were.
    pub fn insert_units(&mut self, world: &mut World) -> usize {
        self.query.insert_units(world)
    }

    /// Makes it rewind with the world, and returns what it has seen.
    pub fn join_rewinds(&mut self, world: &mut World) -> u64 {
        self.query.join_rewinds(world);
        self.twin.seen
    }

    pub fn rewind(&mut self, seen: u64) {
        self.twin.seen = seen;
    }

    /// Sees every change so far, for a model whose clock starts again.
    pub fn catch_up(&mut self, world: &mut World) {
        self.query.run(world, 0, None);
        self.twin.seen = 0;
    }
}
