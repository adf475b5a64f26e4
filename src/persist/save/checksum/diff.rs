//! Finds how two saves would differ, without writing either.
//!
//! Entities are matched by id and not by position, so one that has moved does not make all the later ones differ. Every
//! part of a save is compared: first the entities, then the keys and the unused ids, and last the order of the rows and
//! how they are divided into tables.

use super::describe::{self, around_difference, holder};
use super::encode::{Encoder, Tag};
use crate::base::error::{Error, Result};
use crate::base::{handle::Entity, hash::Map};
use crate::persist::save::classify::Column;
use crate::persist::save::format::{Name, Section, from_run};
use crate::persist::save::plan::{Plan, SavedTable};
use crate::persist::save::{ids::IdState, registry::Registry};
use crate::store::Store;
use alloc::collections::BTreeSet;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt;

const IDS: &str = "transecs:ids";
const ORDER: &str = "transecs:order";

/// One way in which two worlds differ. See [`World::diff`](crate::World::diff).
///
/// It prints as one line that shows both sides. "Here" means the world that `diff` was called on:
///
/// ```text
/// `position` of entity 12v3: {x: 4.0, y: 0.5} here, {x: 4.0, y: 0.25} in the other world
/// ```
#[derive(Clone, Debug)]
pub struct Difference {
    entity: Option<Entity>,
    name: String,
    message: String,
}

impl Difference {
    /// The entity that differs, or that only one world has.
    ///
    /// It is `None` for a difference in the ids that later spawns will get, in order, in the definition of a run-time
    /// component, or in what a type's entity holds, such as a resource.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The registered name of the component, resource, relation or run-time component.
    ///
    /// For an entity that serves as a tag or a relation, this is its id, such as `12v3`. It is `transecs:ids` if only
    /// one world has the entity, or if later spawns would get different ids. It is `transecs:order` for a difference in
    /// the order of rows or tables.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The section and the name of a column, by which columns are sorted.
type Heading<'p> = (Section, Name<&'p str>);

/// An entity of one world, and the table of the save that has it.
type Place<'p> = (Entity, SavedTable<'p>);

/// What a save of one of the worlds would hold.
struct Contents<'p> {
    plan: &'p Plan<'p>,
    ids: &'p IdState,
    places: Map<Name<&'p str>, Place<'p>>,
}

impl<'p> Contents<'p> {
    fn new(plan: &'p Plan<'p>, ids: &'p IdState) -> Contents<'p> {
        let mut contents = Contents { plan, ids, places: Map::default() };
        contents.places.reserve(contents.tables().map(|table| table.rows.len()).sum());
        for table in contents.tables() {
            contents.places.extend(table.rows.iter().map(|&entity| (plan.row(entity), (entity, table))));
        }
        contents
    }

    fn tables(&self) -> impl Iterator<Item = SavedTable<'p>> + use<'p> {
        self.plan.tables(&self.ids.reserved)
    }

    fn rows(&self, table: SavedTable<'p>) -> impl Iterator<Item = Name<&'p str>> + use<'p> {
        let plan = self.plan;
        table.rows.iter().map(move |&entity| plan.row(entity))
    }

    fn all_rows(&self) -> impl Iterator<Item = Name<&'p str>> {
        self.tables().flat_map(|table| self.rows(table))
    }

    fn columns(&self, table: SavedTable<'p>) -> impl Iterator<Item = &'p Column<'p>> + use<'p> {
        let plan = self.plan;
        table.columns.iter().map(move |&component| plan.column(component))
    }

    fn headings(&self, table: SavedTable<'p>) -> impl Iterator<Item = Heading<'p>> + use<'p> {
        self.columns(table).map(heading)
    }

    fn describe_table(&self, table: SavedTable<'p>) -> String {
        let names = Vec::from_iter(self.headings(table).map(|(_, name)| format!("`{name}`"))).join(", ");
        format!("{} rows of [{names}]", table.rows.len())
    }
}

fn heading<'p>(column: &Column<'p>) -> Heading<'p> {
    (column.section, column.name)
}

fn ordinary(row: Name<&str>) -> Option<Entity> {
    if let Name::Entity(entity) = row { Some(entity) } else { None }
}

/// Finds the first position at which two sequences differ, with the item that each has there.
fn first_mismatch<T>(
    [mut ours, mut theirs]: [impl Iterator<Item = T>; 2],
    is_same: impl Fn(&T, &T) -> bool,
) -> Option<(usize, [Option<T>; 2])> {
    let pairs = core::iter::repeat_with(|| [ours.next(), theirs.next()]);
    let mut pairs = pairs.take_while(|pair| pair.iter().any(Option::is_some)).enumerate();
    pairs.find(|(_, pair)| !matches!(pair, [Some(ours), Some(theirs)] if is_same(ours, theirs)))
}

fn or_none(item: Option<impl ToString>) -> String {
    item.map_or_else(|| "none".into(), |item| item.to_string())
}

/// A comparison in progress. In each pair, this world comes first and the other world second.
struct Comparison<'p> {
    worlds: [&'p Contents<'p>; 2],
    encoders: [Encoder; 2],
    found: Vec<Difference>,
    /// Whether a difference that was already reported explains why the worlds' tables have different rows or columns.
    tables_explained: bool,
}

pub(super) fn diff(ours: &Store, theirs: &Store, registry: &Registry) -> Result<Vec<Difference>> {
    let plans = [Plan::new(ours, registry)?, Plan::new(theirs, registry).map_err(in_the_other)?];
    let ids = [ours, theirs].map(|store| IdState::new(store, store.entities().reserved()));
    let [ours, theirs] = &[0, 1].map(|world| Contents::new(&plans[world], &ids[world]));
    let mut comparison =
        Comparison { worlds: [ours, theirs], encoders: Default::default(), found: Vec::new(), tables_explained: false };
    for row in ours.all_rows().chain(theirs.all_rows().filter(|row| !ours.places.contains_key(row))) {
        comparison.entity(row)?;
    }
    // `requires` need not be compared: with one registry, it follows from which columns there are.
    comparison.keys();
    comparison.ids();
    comparison.order();
    Ok(comparison.found)
}

fn in_the_other(error: Error) -> Error {
    error.within(format_args!("in the other world"))
}

impl<'p> Comparison<'p> {
    fn report(&mut self, entity: Option<Entity>, name: impl ToString, what: impl fmt::Display, sides: [String; 2]) {
        let [ours, theirs] = around_difference(sides);
        let message = format!("{what}: {ours} here, {theirs} in the other world");
        self.found.push(Difference { entity, name: name.to_string(), message });
    }

    fn entity(&mut self, row: Name<&'p str>) -> Result<()> {
        let places = self.worlds.map(|world| world.places.get(&row).copied());
        // A type's entity counts as present in both worlds, though a save lists it only if it holds something.
        let is_in_both = ordinary(row).is_none() || places.iter().all(Option::is_some);
        let mut columns = [0, 1].map(|at| {
            let table = places[at].map_or(SavedTable { rows: &[], columns: &[] }, |(_, table)| table);
            self.worlds[at].columns(table).peekable()
        });
        let mut held = Vec::new();
        while let Some(next) = columns.iter_mut().filter_map(|rest| rest.peek().map(|&column| heading(column))).min() {
            let cells = [0, 1].map(|at| Some((columns[at].next_if(|&column| heading(column) == next)?, places[at]?.0)));
            self.encode(0, cells[0])?;
            self.encode(1, cells[1]).map_err(in_the_other)?;
            if self.encoders[0].bytes() != self.encoders[1].bytes() {
                self.tables_explained |= self.encoders.iter().any(|encoder| encoder.bytes() == [Tag::End as u8]);
                if is_in_both { self.report_cells(row, next, cells) } else { held.push(format!("`{}`", next.1)) }
            }
        }
        if !is_in_both {
            self.tables_explained = true;
            let place = if places[0].is_some() { "here" } else { "in the other world" };
            let held = if held.is_empty() { "nothing".into() } else { held.join(", ") };
            let message = format!("the ids differ: entity {row}, with {held}, is alive only {place}");
            self.found.push(Difference { entity: ordinary(row), name: IDS.into(), message });
        }
        Ok(())
    }

    fn encode(&mut self, world: usize, cell: Option<(&Column<'_>, Entity)>) -> Result<()> {
        let (encoder, plan) = (&mut self.encoders[world], self.worlds[world].plan);
        encoder.clear();
        encoder.append(|cursor| match cell {
            Some((column, entity)) => cursor.cells(plan, column, &[entity]),
            None => Ok(cursor.tag(Tag::End)),
        })
    }

    fn report_cells(&mut self, row: Name<&str>, heading: Heading<'_>, cells: [Option<(&Column<'_>, Entity)>; 2]) {
        let (section, name) = heading;
        let (what, empty) = match section {
            Section::Components if row == name && ordinary(row).is_none() => (format!("resource `{name}`"), "absent"),
            Section::Components | Section::Keys | Section::Bytes => (format!("`{name}` of {}", holder(row)), "absent"),
            Section::Targets => (format!("`{name}` targets of {}", holder(row)), "[]"),
            Section::Sources => (format!("`{name}` sources of {}", holder(row)), "[]"),
        };
        let texts = |describe: fn(&Plan<'_>, &Column<'_>, Entity) -> String| {
            let text = |at: usize| cells[at].map(|(column, entity)| describe(self.worlds[at].plan, column, entity));
            [0, 1].map(|at| text(at).unwrap_or_else(|| empty.into()))
        };
        let readable = texts(describe::cell::<true>);
        let texts = if readable[0] == readable[1] { texts(describe::cell::<false>) } else { readable };
        self.report(ordinary(row), name, what, texts);
    }

    fn keys(&mut self) {
        let keys = self.worlds.map(|world| {
            let saved = world.plan.keys.iter().map(|(&name, entity)| (name, entity.to_string()));
            let unsaved = world.plan.unsaved_keys.iter().map(|&(name, entity)| (name, format!("{entity} (skipped)")));
            let bytes = world.plan.bytes.iter().map(|(&name, (entity, how))| (name, format!("{entity} ({how})")));
            BTreeSet::from_iter(saved.chain(unsaved).chain(bytes))
        });
        for name in BTreeSet::from_iter(keys[0].symmetric_difference(&keys[1]).map(|key| key.0)) {
            let entities = keys.each_ref().map(|keys| {
                let named = keys.iter().filter(|key| key.0 == name).map(|key| key.1.clone());
                or_none(named.reduce(|all, next| format!("{all} and {next}")))
            });
            self.report(None, name, format_args!("the entity of the run-time component `{name}`"), entities);
        }
    }

    /// Compares the unused ids. It reports only the first mismatch in each list, because everything after it has
    /// usually shifted.
    fn ids(&mut self) {
        let ids = self.worlds.map(|world| world.ids);
        // This pattern fails to compile if a field is added. The reserved ids were compared as entities.
        let IdState { reserved: _, fresh: _, reusable: _, retired: _, external: _, vacant: _ } = ids[0];
        let reusable = ids.map(|ids| ids.reusable.iter().filter_map(|&run| from_run(run)).flatten());
        if let Some((nth, pair)) = first_mismatch(reusable, PartialEq::eq) {
            let what = format_args!("the ids differ in the one that is reused after {nth} more spawns");
            self.report(None, IDS, what, pair.map(or_none));
        }
        self.first_id("the generation of new slots", ids.map(|ids| [ids.fresh].into_iter()));
        self.first_id("the next retired index", ids.map(|ids| ids.retired.iter().copied()));
        self.first_id("how many are external", ids.map(|ids| [ids.external].into_iter()));
        let vacant = ids.map(|ids| ids.vacant.iter().flat_map(|&(first, count)| first..first + count));
        self.first_id("the next vacant external index", vacant);
    }

    fn first_id(&mut self, what: &str, numbers: [impl Iterator<Item = u32>; 2]) {
        if let Some((_, pair)) = first_mismatch(numbers, PartialEq::eq) {
            self.report(None, IDS, format_args!("the ids differ in {what}"), pair.map(or_none));
        }
    }

    fn order(&mut self) {
        let [ours, theirs] = self.worlds;
        let shared = [(ours, theirs), (theirs, ours)]
            .map(|(world, other)| world.all_rows().filter(move |row| other.places.contains_key(row)));
        if let Some((nth, pair)) = first_mismatch(shared, PartialEq::eq) {
            let what = format_args!("the order of the entities differs after the first {nth}");
            return self.report(None, ORDER, what, pair.map(or_none));
        }
        let is_same = |&a: &SavedTable<'p>, &b: &SavedTable<'p>| {
            ours.rows(a).eq(theirs.rows(b)) && ours.headings(a).eq(theirs.headings(b))
        };
        if !self.tables_explained
            && let Some((nth, [a, b])) = first_mismatch([ours.tables(), theirs.tables()], is_same)
        {
            let tables = [a.map(|table| ours.describe_table(table)), b.map(|table| theirs.describe_table(table))];
            let what = format_args!("the order of the tables differs after the first {nth}");
            self.report(None, ORDER, what, tables.map(or_none));
        }
    }
}
