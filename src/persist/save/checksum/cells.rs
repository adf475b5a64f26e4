//! Encodes the cells of a column, in a loop that is compiled for each registered type.
//!
//! A cell is either one value, or a list of links followed by `Tag::End`. An empty cell is just `Tag::End`, in every
//! kind of column.

use super::encode::{Cursor, Failure, Tag};
use crate::base::error::{Error, Result};
use crate::base::{handle::Entity, ids::RelationId};
use crate::persist::save::classify::Column;
use crate::persist::save::codec::Kind;
use crate::persist::save::format::Name;
use crate::persist::save::plan::Plan;
use crate::store::record::{Role, Side};
use alloc::string::ToString;
use core::{convert::identity, hint::cold_path};
use serde::{Serialize, Serializer};

/// Encodes the cells of a column for some rows, which must be consecutive rows of one table.
pub(in crate::persist::save) type EncodeCells =
    for<'b> fn(&Plan<'_>, &Column<'_>, &[Entity], Cursor<'b>) -> Result<Cursor<'b>>;

impl Cursor<'_> {
    pub(super) fn cells(self, plan: &Plan<'_>, column: &Column<'_>, rows: &[Entity]) -> Result<Self> {
        let (Kind::Value { encode, .. } | Kind::Link { encode, .. }) = column.kind;
        encode(plan, column, rows, self)
    }

    /// Encodes the ids of some rows of a table. A type's entity, which goes by name, is always alone in its table.
    pub(super) fn rows(self, plan: &Plan<'_>, rows: &[Entity]) -> Self {
        match *rows {
            [only] => self.name(plan.row(only)),
            _ => self.words(rows.iter().map(|entity| entity.to_bits())),
        }
    }

    /// Encodes the entity at the other end of a link. Returns the cursor unchanged in `Err` if that entity stands for a
    /// type that is left out.
    #[inline(always)]
    fn end(self, plan: &Plan<'_>, entity: Entity) -> Result<Self, Self> {
        if !entity.is_type() {
            return Ok(self.name(Name::Entity(entity)));
        }
        cold_path();
        if let Some(name) = plan.name(entity) { Ok(self.name(name)) } else { Err(self) }
    }

    #[inline(always)]
    pub(super) fn name(self, name: Name<&str>) -> Self {
        match name {
            Name::Entity(entity) => self.scalar(Tag::Entity, entity.to_bits().to_le_bytes()),
            Name::Type(name) => self.text(name),
        }
    }
}

pub(in crate::persist::save) fn values<'b, V: Serialize + 'static>(
    plan: &Plan<'_>,
    column: &Column<'_>,
    rows: &[Entity],
    mut cursor: Cursor<'b>,
) -> Result<Cursor<'b>> {
    if let Some(values) = plan.store.dense_values_of_rows::<V>(column.component, rows) {
        for (value, entity) in values.iter().zip(rows) {
            cursor = value.serialize(cursor).map_err(|why| failed(plan, column, *entity, why))?;
        }
        return Ok(cursor);
    }
    for (value, entity) in plan.store.values_of_rows::<V>(column.component, rows).zip(rows) {
        cursor = match value {
            Some(value) => value.serialize(cursor).map_err(|why| failed(plan, column, *entity, why))?,
            None => cursor.tag(Tag::End),
        };
    }
    Ok(cursor)
}

pub(in crate::persist::save) fn bytes<'b>(
    plan: &Plan<'_>,
    column: &Column<'_>,
    rows: &[Entity],
    cursor: Cursor<'b>,
) -> Result<Cursor<'b>> {
    rows.iter().try_fold(cursor, |cursor, &entity| match plan.store.value_bytes(entity, column.component) {
        Some(value) => cursor.serialize_bytes(value).map_err(|why| failed(plan, column, entity, why)),
        None => Ok(cursor.tag(Tag::End)),
    })
}

pub(in crate::persist::save) fn links<'b, R: Serialize + 'static>(
    plan: &Plan<'_>,
    column: &Column<'_>,
    rows: &[Entity],
    mut cursor: Cursor<'b>,
) -> Result<Cursor<'b>> {
    let Role::Links(relation, side) = plan.store.records()[column.component].role else {
        unreachable!("the plan gives a relation's codec only to a relation's columns")
    };
    if side == Side::In {
        return Ok(sources(plan, relation, rows, cursor));
    }
    let lists = plan.store.lists_of_rows(relation, Side::Out, rows).with_values::<R>();
    for (row, entity) in rows.iter().enumerate() {
        if let Some(links) = lists.links(row) {
            for (target, value) in links {
                cursor = match cursor.end(plan, target) {
                    Ok(cursor) => value.serialize(cursor).map_err(|why| failed(plan, column, *entity, why))?,
                    Err(unchanged) => unchanged,
                };
            }
        }
        cursor = cursor.tag(Tag::End);
    }
    Ok(cursor)
}

fn sources<'b>(plan: &Plan<'_>, relation: RelationId, rows: &[Entity], mut cursor: Cursor<'b>) -> Cursor<'b> {
    let lists = plan.store.lists_of_rows(relation, Side::In, rows);
    for row in 0..rows.len() {
        if let Some(sources) = lists.others(row) {
            cursor = sources.fold(cursor, |cursor, source| cursor.end(plan, source).unwrap_or_else(identity));
        }
        cursor = cursor.tag(Tag::End);
    }
    cursor
}

#[cold]
fn failed(plan: &Plan<'_>, column: &Column<'_>, entity: Entity, why: Failure) -> Error {
    let (error, name) = (Error::other(why.to_string()), column.name);
    error.within(format_args!("the `{name}` of {} cannot be serialized", super::describe::holder(plan.row(entity))))
}
