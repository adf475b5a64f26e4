//! Encodes the cells of a column, with one loop for each registered type.
//!
//! A cell is a value, or links followed by `End`. So an empty cell is `End` in every kind of column.

use super::encode::{Encoder, Failure, Tag};
use crate::base::error::{Error, Result};
use crate::base::{handle::Entity, ids::RelationId};
use crate::persist::save::codec::Kind;
use crate::persist::save::fate::Column;
use crate::persist::save::format::Name;
use crate::persist::save::plan::Plan;
use crate::store::record::{Role, Side};
use alloc::string::ToString;
use serde::Serialize;

pub(super) const EMPTY: &[u8] = &[Tag::End as u8];

/// Encodes what consecutive rows of a table have in a column.
pub(in crate::persist::save) type EncodeCells = fn(&Plan<'_>, &Column<'_>, &[Entity], &mut Encoder) -> Result<()>;

impl Encoder {
    pub(super) fn cells(&mut self, plan: &Plan<'_>, column: &Column<'_>, rows: &[Entity]) -> Result<()> {
        let (Kind::Value { encode, .. } | Kind::Link { encode, .. }) = column.kind;
        encode(plan, column, rows, self)
    }

    #[inline(always)]
    pub(super) fn name(&mut self, name: Name<&str>) {
        match name {
            Name::Entity(entity) => self.scalar(Tag::Entity, entity.to_bits().to_le_bytes()),
            Name::Type(name) => self.text(name),
        }
    }
}

pub(in crate::persist::save) fn values<V: Serialize + 'static>(
    plan: &Plan<'_>,
    column: &Column<'_>,
    rows: &[Entity],
    encoder: &mut Encoder,
) -> Result<()> {
    for (row, value) in plan.store.values_of_rows::<V>(column.component, rows).enumerate() {
        match value {
            Some(value) => value.serialize(&mut *encoder).map_err(|why| failed(plan, column, rows[row], why))?,
            None => encoder.tag(Tag::End),
        }
    }
    Ok(())
}

pub(in crate::persist::save) fn links<R: Serialize + 'static>(
    plan: &Plan<'_>,
    column: &Column<'_>,
    rows: &[Entity],
    encoder: &mut Encoder,
) -> Result<()> {
    let Role::Links(relation, side) = plan.store.registry()[column.component].role else {
        unreachable!("the plan gives a relation's codec only to a relation's columns")
    };
    if side == Side::In {
        sources(plan, relation, rows, encoder);
        return Ok(());
    }
    for (row, links) in plan.store.links_of_rows::<R>(relation, rows).enumerate() {
        if let Some(links) = links {
            for (name, value) in links.filter_map(|(target, value)| Some((plan.name(target)?, value))) {
                encoder.name(name);
                value.serialize(&mut *encoder).map_err(|why| failed(plan, column, rows[row], why))?;
            }
        }
        encoder.tag(Tag::End);
    }
    Ok(())
}

fn sources(plan: &Plan<'_>, relation: RelationId, rows: &[Entity], encoder: &mut Encoder) {
    let lists = plan.store.relations()[relation].lists(Side::In);
    for list in plan.store.lists_of_rows(relation, Side::In, rows) {
        if let Some(list) = list {
            lists.others(list).filter_map(|source| plan.name(source)).for_each(|name| encoder.name(name));
        }
        encoder.tag(Tag::End);
    }
}

#[cold]
fn failed(plan: &Plan<'_>, column: &Column<'_>, entity: Entity, why: Failure) -> Error {
    let (error, name) = (Error::other(why.to_string()), column.name);
    error.within(format_args!("the `{name}` of {} cannot be serialized", super::describe::holder(plan.row(entity))))
}
