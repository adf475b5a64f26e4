//! The checks that need the whole scene: that links have targets and obey their relations' rules, and that byte values
//! match their definitions.

use super::labels::Position;
use super::{Link, Scene};
use crate::base::error::{Result, error};
use crate::persist::save::bytes::{ByteDefinition, ByteValue};
use crate::persist::save::{codec::Kind, format::Section, nearest::suggestion};
use alloc::{boxed::Box, collections::BTreeMap, vec, vec::Vec};

impl Scene {
    /// Gives each byte component's column its descriptor, and checks that every value has the defined size.
    pub(super) fn define_bytes(&mut self, definitions: &[(Box<str>, ByteDefinition)]) -> Result<()> {
        let mut descriptors = BTreeMap::new();
        for (name, definition) in definitions {
            let descriptor = definition.descriptor(name).map_err(|why| error!(InvalidSave, "in the scene, {why}"))?;
            if descriptors.insert(&**name, descriptor).is_some() {
                return Err(error!(InvalidSave, "the scene defines the byte component `{name}` twice"));
            }
        }
        for &(owner, value) in &self.values {
            let (label, column) = (&self.labels[owner], &mut self.columns[value.column]);
            let (Section::Bytes, Some(row), name) = (column.section, value.row, &*column.name) else { continue };
            let Some(&descriptor) = descriptors.get(name) else {
                let hint = suggestion(name, descriptors.keys().copied());
                return Err(error!(
                    InvalidSave,
                    "the scene's entity `{label}` has `{name}`, which the scene's own `bytes` do not define{hint}"
                ));
            };
            let (size, len) = (descriptor.layout.size(), ByteValue::at(&*column.values, row).len());
            if len != size {
                return Err(error!(
                    InvalidSave,
                    "the `{name}` of the scene's entity `{label}` has {len} bytes, but the component has {size}"
                ));
            }
            column.codec.descriptor = descriptor;
        }
        Ok(())
    }

    /// Resolves each link's target label and adds the link. The links of one source in one relation must be adjacent in
    /// `links`.
    pub(super) fn link(&mut self, links: &[Link<Box<str>>]) -> Result<()> {
        // For each target, the number of the last list of links that named it, to detect a repeated link.
        let mut listed_by = vec![None; self.len()];
        let lists = links.chunk_by(|a, b| (a.source, a.value.column) == (b.source, b.value.column));
        for (number, list) in lists.enumerate() {
            let (label, column) = (&self.labels[list[0].source], &self.columns[list[0].value.column]);
            let name = &column.name;
            for &Link { source, target: ref text, value } in list {
                let Some(target) = self.labels.find(text) else {
                    let hint = suggestion(text, self.labels.positions().map(|position| &self.labels[position]));
                    return Err(error!(
                        InvalidSave,
                        "the scene's entity `{label}` has a `{name}` link to `{text}`, which is no entity's label{hint}"
                    ));
                };
                if listed_by[target.0].replace(number) == Some(number) {
                    return Err(error!(
                        InvalidSave,
                        "the scene's entity `{label}` has its `{name}` link to `{text}` twice"
                    ));
                }
                self.links.push(Link { source, target, value });
            }
            if let (Kind::Link { exclusive: true, .. }, [first, second, ..]) = (column.codec.kind, list) {
                return Err(error!(
                    InvalidSave,
                    "the scene's entity `{label}` has `{name}` links to `{}` and `{}`, but that relation is exclusive",
                    first.target,
                    second.target
                ));
            }
        }
        for (position, column) in self.columns.iter().enumerate() {
            if let Kind::Link { acyclic: true, .. } = column.codec.kind
                && let Some(link) = self.link_in_cycle(position)
            {
                return Err(error!(
                    Cycle,
                    "the scene's entity `{}` has a `{}` link to `{}` that closes a cycle, but that relation is acyclic",
                    &self.labels[link.source],
                    column.name,
                    &self.labels[link.target]
                ));
            }
        }
        Ok(())
    }

    /// Finds a link that closes a cycle among the links of one column, by depth-first search.
    fn link_in_cycle(&self, column: usize) -> Option<&Link> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            Unseen,
            OnPath,
            Done,
        }
        let links = Vec::from_iter(self.links.iter().filter(|link| link.value.column == column));
        let links_of = |source: Position| {
            let rest = &links[links.partition_point(|link| link.source < source)..];
            (source, rest.iter().take_while(move |link| link.source == source))
        };
        let (mut marks, mut path) = (vec![Mark::Unseen; self.len()], Vec::new());
        for start in links.iter().map(|link| link.source) {
            path.extend((marks[start.0] == Mark::Unseen).then(|| links_of(start)));
            while let Some((entity, rest)) = path.last_mut() {
                marks[entity.0] = Mark::OnPath;
                match rest.next().map(|&link| (link, marks[link.target.0])) {
                    Some((link, Mark::OnPath)) => return Some(link),
                    Some((link, Mark::Unseen)) => path.push(links_of(link.target)),
                    Some((_, Mark::Done)) => {}
                    None => {
                        marks[entity.0] = Mark::Done;
                        path.pop();
                    }
                }
            }
        }
        None
    }
}
