//! Dynamic queries that are kept, and run only now and then. Each must yield what the model says, in the order of a
//! typed query. A few have fixed terms and a typed twin, which must yield the very same; the bytes choose the others.

use super::compare::sorted;
use super::decode::Calls;
use super::driver::{Shared, State};
use super::keys::AnyKey;
use super::model::{Held, Kind, Model, RuntimeId};
use super::types::{Anchor, Small, Value, Watched, Wide};
use std::collections::BTreeMap;
use transecs::*;

/// How many queries with chosen terms are kept.
const CHOSEN: usize = 4;

/// Those up to `Optional` have a number, and those from `Added` on read ticks.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Usage {
    Write,
    OptionalWrite,
    Read,
    Optional,
    With,
    Without,
    Added,
    Changed,
}

impl Usage {
    fn writes(self) -> bool {
        self <= Usage::OptionalWrite
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Column {
    Kind(Kind),
    Key(AnyKey),
    /// Its values are not looked at.
    Id(RuntimeId),
}

type Term = (Usage, Column);

/// An entity, with the number of each numbered term that it has.
type Item = (Entity, Vec<Option<u32>>);

/// When each query that rewinds last ran, by its serial number.
pub type Runs = BTreeMap<usize, Option<u64>>;

impl Column {
    fn held(self, entity: Entity) -> Held {
        match self {
            Column::Kind(kind) => Held::Value(entity, kind),
            Column::Key(key) => Held::Id(entity, key.entity()),
            Column::Id(id) => Held::Id(entity, id.entities()[0]),
        }
    }

    fn number(self, model: &Model, entity: Entity) -> Option<u32> {
        match self {
            Column::Id(id) => model.rows[&entity].has_id(id).then_some(0),
            _ => model.number(self.held(entity)),
        }
    }

    fn id(self, world: &mut World, state: &State) -> Id {
        match self {
            Column::Kind(kind) => (state.types.kind(kind).id)(world).into(),
            Column::Key(key) => key.id(),
            Column::Id(id) => id.into(),
        }
    }

    fn allows(self, usage: Usage) -> bool {
        match (self, usage) {
            (_, Usage::With | Usage::Without) => true,
            (Column::Kind(kind), Usage::Write | Usage::OptionalWrite) => !kind.is_indexed(),
            (Column::Kind(kind), Usage::Added | Usage::Changed) => kind.is_tracked(),
            (Column::Key(key), Usage::Added | Usage::Changed) => key.name.is_tracked(),
            (Column::Id(id), _) => matches!(id, RuntimeId::Tag(_)) && usage == Usage::Optional,
            _ => true,
        }
    }
}

trait Twin {
    fn run(&mut self, world: &World) -> Vec<Item>;

    fn join_rewinds(&mut self, world: &mut World);
}

impl<A: Value, B: Value, F: QueryFilter> Twin for Query<(Entity, &'static A, Option<&'static B>), F> {
    fn run(&mut self, world: &World) -> Vec<Item> {
        self.iter(world).map(|it| (it.0, vec![Some(it.1.number()), it.2.map(B::number)])).collect()
    }

    fn join_rewinds(&mut self, world: &mut World) {
        self.rewind_with(world);
    }
}

/// The terms of a query, and its twin if it has one.
type Twinned = (Vec<Term>, Option<Box<dyn Twin>>);

fn twinned<const M: bool>(nth: usize) -> Twinned {
    fn of<A: Value, B: Value, F: QueryFilter + 'static>(first: Usage, filters: &[(Usage, Kind)]) -> Twinned {
        let terms = [&[(first, A::KIND), (Usage::Optional, B::KIND)], filters].concat();
        let twin = Query::<(Entity, &A, Option<&B>), F>::new();
        (terms.into_iter().map(|(usage, kind)| (usage, Column::Kind(kind))).collect(), Some(Box::new(twin)))
    }
    match nth {
        0 => of::<Watched<M>, Wide<M>, Changed<Watched<M>>>(Usage::Write, &[(Usage::Changed, Kind::Watched)]),
        1 => of::<Small<M>, Watched<M>, Without<Anchor<M>>>(Usage::Write, &[(Usage::Without, Kind::Anchor)]),
        _ => of::<Wide<M>, Small<M>, Added<Watched<M>>>(Usage::Read, &[(Usage::Added, Kind::Watched)]),
    }
}

/// Up to four terms, of which one is now and then not allowed. Those often match nothing, so one that `watches` has
/// just two, on a tracked key.
fn choose(state: &State, calls: &mut Calls, watches: bool) -> Vec<Term> {
    use Usage::*;
    let living = Vec::from_iter(state.keys.iter().copied().filter(|key| state.model.is_alive(key.entity())));
    let any_key = |calls: &mut Calls| living.get(calls.below(living.len().max(1))).copied();
    if let Some(key) = any_key(calls).filter(|key| watches && key.name.is_tracked()) {
        let usages = [[Read, Write][calls.below(2)], [Added, Changed, Changed][calls.below(3)]];
        return usages.map(|usage| (usage, Column::Key(key))).into();
    }
    let mut terms = Vec::new();
    for _ in 0..=calls.below(4) {
        let (key, nth) = (any_key(calls), calls.below(256));
        let column = match (nth % 8, key, state.id_queries.get(nth / 8 % 4), terms.last()) {
            (0..2, .., Some(&(_, last))) => last,
            (0..5, Some(key), ..) => Column::Key(key),
            (5, _, Some(named), _) => Column::Id(named.0),
            _ => Column::Kind(calls.kind(state)),
        };
        let usages =
            [Write, Write, OptionalWrite, Read, Optional, Optional, With, Without, Added, Changed, Changed, Changed];
        // Whether a tag's entity will be a key's, and so allow more, is not known.
        let is_strict = calls.below(16) > 0 || matches!(column, Column::Id(_));
        let usages = Vec::from_iter(usages.into_iter().filter(|&usage| !is_strict || column.allows(usage)));
        terms.push((usages[calls.below(usages.len())], column));
    }
    terms
}

struct Kept {
    serial: usize,
    terms: Vec<Term>,
    query: DynamicQuery,
    twin: Option<Box<dyn Twin>>,
    /// Has or lacks the same ids, and so has the same order.
    outline: Query<(Entity, Has<Disabled>)>,
    /// The model's clock after the last run.
    seen: Option<u64>,
}

impl Kept {
    fn new(world: &mut World, state: &State, serial: usize, (terms, twin): Twinned) -> Kept {
        let (mut query, mut outline) = (DynamicQuery::new(), Query::new());
        for &(usage, column) in &terms {
            let id = column.id(world, state);
            (query, outline) = match usage {
                Usage::Write => (query.write(id), outline.with_id(id)),
                Usage::OptionalWrite => (query.optional_write(id), outline),
                Usage::Read => (query.read(id), outline.with_id(id)),
                Usage::Optional => (query.optional(id), outline),
                Usage::With => (query.with(id), outline.with_id(id)),
                Usage::Without => (query.without(id), outline.without_id(id)),
                Usage::Added => (query.added(id), outline.with_id(id)),
                Usage::Changed => (query.changed(id), outline.with_id(id)),
            };
        }
        Kept { serial, terms, query, twin, outline, seen: None }
    }

    fn numbered(&self) -> Vec<Term> {
        self.terms.iter().copied().filter(|term| term.0 <= Usage::Optional).collect()
    }

    fn is_refused(&self, state: &State) -> bool {
        let is_alive = |column| match column {
            Column::Kind(_) => true,
            Column::Key(key) => state.living_key(key.name) == Some(key.entity()),
            Column::Id(id) => id.entities().into_iter().all(|entity| state.model.is_alive(entity)),
        };
        let (numbered, any) = (self.numbered(), Entity::from_bits(1 << 32).unwrap());
        let loans = |column: Column| numbered.iter().filter(|it| it.1.held(any) == column.held(any)).count();
        let is_sound = |&(usage, column): &Term| column.allows(usage) && (!usage.writes() || loans(column) == 1);
        !self.terms.iter().all(|term| is_alive(term.1) && is_sound(term))
    }

    fn expected(&self, model: &Model) -> Vec<Item> {
        let passes = |entity, &(usage, column): &Term| {
            let has = column.number(model, entity).is_some();
            let ticks = || model.ticks.get(&column.held(entity)).copied().unwrap_or_default();
            match usage {
                Usage::Optional | Usage::OptionalWrite => true,
                Usage::Without => !has,
                Usage::Added => has && Some(ticks().added) > self.seen,
                Usage::Changed => has && Some(ticks().changed) > self.seen,
                _ => has,
            }
        };
        let names_disabled = self.terms.iter().any(|term| term.1 == Column::Kind(Kind::Disabled));
        let visible = model.rows.iter().filter(|it| names_disabled || !it.1.has(Kind::Disabled)).map(|it| *it.0);
        let numbered = self.numbered();
        let item = |entity| (entity, numbered.iter().map(|term| term.1.number(model, entity)).collect());
        visible.filter(|&entity| self.terms.iter().all(|term| passes(entity, term))).map(item).collect()
    }

    /// Without `write`, the written terms are not lent, and so not marked. Their numbers then come from the model.
    fn walk(&mut self, world: &mut World, state: &Shared, write: Option<u32>) -> Result<Vec<Item>> {
        let (types, numbered, mut items) = (state.lock().types, self.numbered(), Vec::new());
        self.query.for_each_chunk(world, |mut chunk| {
            let (entities, first) = (chunk.entities(), items.len());
            assert!(!entities.is_empty() && !chunk.has(numbered.len()));
            items.extend(entities.iter().map(|&entity| (entity, Vec::new())));
            for (term, &(usage, column)) in numbered.iter().enumerate() {
                let write = write.filter(|_| usage.writes());
                let numbers = match column {
                    _ if usage.writes() && write.is_none() => {
                        entities.iter().map(|&entity| column.number(&state.lock().model, entity)).collect()
                    }
                    Column::Kind(kind) => (types.kind(kind).lend)(&mut chunk, term, write).ok(),
                    Column::Key(key) => key.lend(&mut chunk, term, write).ok(),
                    Column::Id(_) => chunk.has(term).then(|| vec![0; entities.len()]),
                };
                assert_eq!(numbers.as_ref().map(Vec::len), chunk.has(term).then_some(entities.len()), "term {term}");
                for (row, item) in items[first..].iter_mut().enumerate() {
                    item.1.push(numbers.as_ref().map(|numbers| numbers[row]));
                }
            }
            Ok(())
        })?;
        Ok(items)
    }

    /// Returns whether the query could run.
    fn run(&mut self, world: &mut World, state: &Shared, write: Option<u32>) -> bool {
        let typed = self.twin.as_mut().map(|twin| twin.run(world));
        if write.is_none() {
            // A run that an error ends takes nothing from the next.
            _ = self.query.for_each_chunk(world, |chunk| chunk.read::<()>(usize::MAX).map(drop));
        }
        let result = self.walk(world, state, write);
        let mut state = state.lock();
        assert_eq!(result.is_err(), self.is_refused(&state), "{:?} gave {result:?}", self.terms);
        assert_eq!(self.query.check(world).is_ok(), result.is_ok());
        let Ok(found) = result else { return false };
        let expected = self.expected(&state.model);
        assert_eq!(sorted(&found), sorted(&expected), "what {:?} yields", self.terms);
        assert!(typed.as_ref().is_none_or(|typed| *typed == found), "the twin gave {typed:?}, not {found:?}");
        let mut order = self.outline.iter(world);
        assert!(found.iter().all(|item| order.any(|it| it.0 == item.0)), "the order of {:?}", self.terms);

        for (&(_, column), number) in self.terms.iter().filter(|it| it.0.writes()).zip(write.iter().cycle()) {
            for held in expected.iter().map(|item| column.held(item.0)) {
                state.model.number(held).inspect(|_| _ = state.model.put(held, *number));
            }
        }
        // A query passes over its own writes, so its twin must.
        self.twin.iter_mut().for_each(|twin| _ = twin.run(world));
        self.seen = Some(state.model.clock);
        true
    }

    fn join_rewinds(&mut self, world: &mut World) -> (usize, Option<u64>) {
        self.query.rewind_with(world);
        self.twin.iter_mut().for_each(|twin| twin.join_rewinds(world));
        (self.serial, self.seen)
    }
}

#[derive(Default)]
pub struct Dynamics {
    /// Those from `CHOSEN` on have twins.
    by_slot: BTreeMap<usize, Kept>,
    made: usize,
    rewinds: bool,
}

impl Dynamics {
    /// Fills or refills a slot, and runs its query and most of the others.
    pub fn run(&mut self, world: &mut World, state: &Shared, mut calls: Calls) {
        let (slot, others, writers) = (calls.below(CHOSEN + 3), calls.below(256), calls.below(256));
        if !self.by_slot.contains_key(&slot) || (slot < CHOSEN && calls.below(3) == 0) {
            let state = state.lock();
            let terms = match slot.checked_sub(CHOSEN) {
                Some(nth) if state.types.maybe => twinned::<true>(nth),
                Some(nth) => twinned::<false>(nth),
                None => (choose(&state, &mut calls, slot % 2 == 0), None),
            };
            self.made += 1;
            let mut kept = Kept::new(world, &state, self.made, terms);
            self.rewinds.then(|| kept.join_rewinds(world));
            self.by_slot.insert(slot, kept);
        }
        self.by_slot.retain(|&nth, kept| {
            if nth != slot && others >> nth & 3 == 0 {
                return true;
            }
            let write = (writers >> nth & 1 == 1).then(|| state.lock().numbers(1).start);
            state.lock().note(format_args!("dynamic query {}: {:?}, writing {write:?}", kept.serial, kept.terms));
            // One that is refused may stay, since going back can revive its ids.
            kept.run(world, state, write) || write.is_none()
        });
    }

    /// Makes all rewind with the world, those to come too.
    pub fn join_rewinds(&mut self, world: &mut World) -> Runs {
        self.rewinds = true;
        self.by_slot.values_mut().map(|kept| kept.join_rewinds(world)).collect()
    }

    pub fn rewind(&mut self, runs: &Runs) {
        self.by_slot.values_mut().for_each(|kept| kept.seen = runs.get(&kept.serial).copied().flatten());
    }

    /// Sees every change so far, for a model whose clock starts again. Those that cannot run are dropped.
    pub fn catch_up(&mut self, world: &mut World) {
        self.by_slot.retain(|_, kept| {
            kept.seen = Some(0);
            kept.twin.iter_mut().for_each(|twin| _ = twin.run(world));
            kept.query.for_each_chunk(world, |_| Ok(())).is_ok()
        });
    }
}
