//! Adds the links of a save once every entity has its row, and checks them against their relations' rules.
//!
//! A save lists each link at both ends, because the order of a source's targets and the order of a target's sources
//! must both be restored. The two lists must agree.

use super::build::Builder;
use super::codec::PutLink;
use super::format::{Name, Section, damaged};
use super::parsed::Column;
use crate::base::error::Result;
use crate::base::{handle::Entity, hash::Set, ids::RelationId};
use alloc::vec::Vec;

pub(super) struct LinkColumn {
    pub(super) relation: RelationId,
    pub(super) put: PutLink,
    pub(super) column: Column,
}

/// Pairs each row's entity with the link ends in its cell.
fn cells<'c>(rows: &[Entity], lens: &[u32], mut ends: &'c [Name]) -> impl Iterator<Item = (Entity, &'c [Name])> {
    rows.iter().zip(lens).map_while(move |(&entity, &len)| Some((entity, ends.split_off(..len as usize)?)))
}

impl Builder<'_> {
    pub(super) fn relink(&mut self, mut tables: Vec<(Vec<Entity>, Vec<LinkColumn>)>) -> Result<()> {
        let mut with_sources = Set::default();
        for (rows, columns) in &tables {
            for links in columns.iter().filter(|links| links.column.section == Section::Sources) {
                let targets = rows.iter().zip(&links.column.lens).filter(|&(_, &len)| len > 0);
                with_sources.extend(targets.map(|(&target, _)| (links.relation, target)));
            }
        }
        for (rows, columns) in &mut tables {
            for links in columns.iter_mut().filter(|links| links.column.section == Section::Targets) {
                self.link_targets(rows, links, &with_sources)?;
            }
        }
        let mut checked = Set::default();
        for (rows, columns) in &tables {
            for links in columns.iter().filter(|links| links.column.section == Section::Sources) {
                self.order_sources(rows, links)?;
                let (relation, name) = (links.relation, &links.column.name);
                if self.store.relations()[relation].rules.acyclic
                    && checked.insert(relation)
                    && self.store.has_cycle(relation)
                {
                    return Err(damaged!("the `{name}` links form a cycle, but that relation allows no loop"));
                }
            }
        }
        Ok(())
    }

    /// Makes the links in a column of targets. `with_sources` has each target that lists at least one source, with the
    /// relation.
    fn link_targets(
        &mut self,
        rows: &[Entity],
        links: &mut LinkColumn,
        with_sources: &Set<(RelationId, Entity)>,
    ) -> Result<()> {
        let (relation, Column { name, lens, ends, values, .. }) = (links.relation, &mut links.column);
        let exclusive = self.store.relations()[relation].rules.exclusive;
        for (source, targets) in cells(rows, lens, ends) {
            if exclusive && targets.len() > 1 {
                let count = targets.len();
                return Err(damaged!("entity {source} has {count} `{name}` targets, but that relation is exclusive"));
            }
            for end in targets {
                let Some(target) = self.resolve(end, format_args!("a `{name}` target of {source}"))? else {
                    values.drop_first();
                    continue;
                };
                if !with_sources.contains(&(relation, target)) {
                    return Err(damaged!("{end} is a `{name}` target of {source}, but does not list it as a source"));
                }
                if !(links.put)(&mut **values, &mut self.store, relation, source, target) {
                    return Err(damaged!("the `{name}` link from {source} to {end} is listed twice"));
                }
            }
        }
        Ok(())
    }

    /// Puts each target's sources in the saved order, and checks that they match the links that were made.
    fn order_sources(&mut self, rows: &[Entity], links: &LinkColumn) -> Result<()> {
        let (relation, Column { name, lens, ends, .. }) = (links.relation, &links.column);
        let mut listed = Vec::new();
        for (target, sources) in cells(rows, lens, ends) {
            listed.clear();
            for end in sources {
                let Some(source) = self.resolve(end, format_args!("a `{name}` source of {target}"))? else { continue };
                if !self.store.is_linked(relation, source, target) {
                    return Err(damaged!("{end} is a `{name}` source of {target}, but does not list it as a target"));
                }
                listed.push(source);
            }
            if !self.store.arrange(relation, target, &listed) {
                return Err(damaged!("entity {target} does not list each of its `{name}` sources exactly once"));
            }
        }
        Ok(())
    }
}
