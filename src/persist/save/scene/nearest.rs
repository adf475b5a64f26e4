//! Suggests what a mistyped name was meant to be.

use alloc::{format, string::String, vec::Vec};

/// So many characters of the mistyped name count, which keeps the search linear in the known names.
const COMPARED: usize = 64;

/// The end of a message, which names the nearest of `known`, or nothing if there is none.
pub(super) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let typed = Vec::from_iter(typed.chars().flat_map(char::to_lowercase).take(COMPARED));
    // A name that has all of what was typed, as `transecs:child_of` has `child_of`, is nearer than its length says.
    let part = String::from_iter(&typed);
    let nearest = known.min_by_key(|name| {
        let name = name.to_lowercase();
        let edits = distance(&typed, &name);
        (if name.contains(&part) { edits.min(2) } else { edits }, edits)
    });
    nearest.map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// How many characters must be added, removed or replaced.
fn distance(from: &[char], to: &str) -> usize {
    let mut costs = Vec::from_iter(0..=from.len());
    for wanted in to.chars() {
        let mut diagonal = costs[0];
        costs[0] += 1;
        for (position, &found) in from.iter().enumerate() {
            let cost = (diagonal + usize::from(found != wanted)).min(costs[position].min(costs[position + 1]) + 1);
            diagonal = core::mem::replace(&mut costs[position + 1], cost);
        }
    }
    costs[from.len()]
}
