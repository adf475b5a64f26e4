//! Suggests what a mistyped name was meant to be.

use alloc::{format, string::String, vec::Vec};

/// So many characters of the mistyped name count, which keeps the search linear in the known names.
const COMPARED: usize = 64;

/// The end of a message, which names the nearest of `known`, or nothing if there is none.
pub(super) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let part = String::from_iter(letters(typed).take(COMPARED));
    let typed = Vec::from_iter(part.chars());
    let nearest = known.min_by_key(|name| {
        // What stands before a colon, as in `transecs:child_of`, is easily left out.
        let [whole, last] =
            [name, name.rsplit(':').next().unwrap_or(name)].map(|text| String::from_iter(letters(text)));
        let edits = distance(&typed, &whole).min(distance(&typed, &last));
        (if whole.contains(&part) { edits.min(1) } else { edits }, edits)
    });
    nearest.map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// A name without its case and its punctuation.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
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
