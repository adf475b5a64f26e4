//! Enters an engine for the workloads that change all the matches of a query. Each timed call finds its own matches.

use crate::harness::Registry;

/// `W` is the engine's world.
pub struct Tagging<W> {
    /// `LARGE` bodies, then `SMALL` movers.
    pub crowd: fn() -> W,
    /// Tags whatever has a `Rot`.
    pub insert: fn(&mut W),
    /// Untags whatever is tagged.
    pub remove: fn(&mut W),
    /// Untimed, after each pass: the sum of the digests of the positions of the tagged.
    pub tagged: fn(&mut W) -> u64,
}

pub fn enter_tagging<W: 'static>(r: &mut Registry, variant: &'static str, calls: Tagging<W>) {
    let Tagging { crowd, insert, remove, tagged } = calls;
    r.add("insert_all", variant, move |t| {
        let (mut w, mut seen) = (crowd(), 0);
        for _ in t.passes() {
            t.time(|| insert(&mut w));
            seen += tagged(&mut w);
            remove(&mut w);
        }
        seen
    });
    r.add("remove_all", variant, move |t| {
        let (mut w, mut seen) = (crowd(), 0);
        for _ in t.passes() {
            insert(&mut w);
            seen += tagged(&mut w);
            t.time(|| remove(&mut w));
            seen -= tagged(&mut w);
        }
        seen
    });
}
