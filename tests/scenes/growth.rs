//! Memory follows the size of the input, and depth takes no stack.

#![cfg(not(miri))]

use crate::common::heap;
use crate::*;

/// Each entity is a child of the next, and the last follows all others.
fn chain(count: usize, top: &str) -> String {
    let link = |n| {
        format!(r#""e{n}": {{"components": {{"health": {n}}}, "links": {{"transecs:child_of": ["e{}"]}}}},"#, n + 1)
    };
    let others = Vec::from_iter((0..count).map(|n| format!("\"e{n}\""))).join(",");
    let entities = String::from_iter((0..count).map(link));
    format!(r#"{{"entities": {{{entities} "e{count}": {{"links": {{"follows": [{others}]{top}}}}}}}}}"#)
}

#[test]
fn reading_and_spawning_take_memory_in_proportion() {
    for count in [3_000, 30_000] {
        let text = chain(count, "");
        let ((world, labels), used) = heap(|| spawned(&read(&text).unwrap()));
        assert_eq!(world.ancestors(labels.get("e0").unwrap()).count(), count);
        assert!(used.peak < 20 * text.len(), "{} bytes of input took {}", text.len(), used.peak);
    }
}

#[test]
fn a_long_cycle_is_found() {
    assert_says(read(&chain(30_000, r#", "transecs:child_of": ["e0"]"#)).unwrap_err(), &["`e30000`", "cycle"]);
}

#[test]
fn a_count_that_the_input_only_claims_takes_no_memory() {
    let bytes = [&[1, 8][..], b"entities", &[0xff, 0xff, 0xff, 0x7f, 1, b'a', 0]].concat();
    let registry = registry();
    let (outcome, used) = heap(|| Scene::read(&registry, &mut postcard::Deserializer::from_bytes(&bytes)));
    assert!(outcome.is_err() && used.peak < 10_000, "{} bytes", used.peak);
}
