//! What one entity has, as a list of lines.

use super::text;
use transecs::{Entity, Registry, Result, World};

/// More links of one relation, in one direction, are counted and not listed.
const MOST_LINKS: usize = 4;

#[derive(Debug, PartialEq)]
pub enum Line {
    /// A component or a key that the registry names.
    Value {
        name: String,
        text: String,
    },
    /// A link to or from `other`.
    Link {
        relation: String,
        outward: bool,
        other: Entity,
    },
    ManyLinks {
        relation: String,
        outward: bool,
        count: usize,
    },
    /// How many components, tags and keys the registry has no name for.
    Unregistered(usize),
}

pub fn lines(world: &World, registry: &Registry, entity: Entity) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for name in registry.names_of(world, entity)? {
        let text = text::get(world, registry, entity, name).unwrap_or_else(|error| format!("<{error}>"));
        lines.push(Line::Value { name: name.into(), text });
    }
    let unregistered = world.ids(entity)?.filter(|id| id.as_pair().is_none()).count() - lines.len();
    if unregistered > 0 {
        lines.push(Line::Unregistered(unregistered));
    }

    // `World::ids` has only the links out.
    let inspection = world.inspect(entity)?;
    for (outward, links) in [(true, Vec::from_iter(inspection.targets())), (false, inspection.sources().collect())] {
        for links in links.chunk_by(|a, b| a.0 == b.0) {
            let relation = || without_path(links[0].0).to_owned();
            if links.len() > MOST_LINKS {
                lines.push(Line::ManyLinks { relation: relation(), outward, count: links.len() });
            } else {
                lines.extend(links.iter().map(|&(_, other)| Line::Link { relation: relation(), outward, other }));
            }
        }
    }
    Ok(lines)
}

/// `game::Likes<game::Food>` becomes `Likes<game::Food>`.
fn without_path(type_name: &str) -> &str {
    let head = type_name.split('<').next().unwrap_or(type_name);
    &type_name[head.rfind("::").map_or(0, |colons| colons + 2)..]
}
