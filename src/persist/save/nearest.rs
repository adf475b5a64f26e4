//! Finds the known name that is nearest to a mistyped one, for error messages.

use alloc::{format, string::String, vec::Vec};

/// Only this many characters of the mistyped name are compared, so the search is linear in the length of the known
/// names.
const COMPARED: usize = 64;

/// Returns "; did you mean ..?" with the nearest of `known`, or an empty string if `known` is empty.
pub(super) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let part = String::from_iter(letters(typed).take(COMPARED));
    let typed = Vec::from_iter(part.chars());
    let nearest = known.min_by_key(|name| {
        // People often leave out a prefix such as `transecs:`, so compare without it too.
        let [whole, last] =
            [name, name.rsplit(':').next().unwrap_or(name)].map(|text| String::from_iter(letters(text)));
        let edits = distance(&typed, &whole).min(distance(&typed, &last));
        (if whole.contains(&part) { edits.min(1) } else { edits }, edits)
    });
    nearest.map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// The letters and digits of a name, in lower case.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// The edit distance: how many characters must be added, removed or replaced.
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
