//! Where the versions of the format differ: tables that version 1 kept apart, and the fields that version 2 has added.

use crate::common::heap;
use crate::game::*;
use crate::samples::{JSON, JSON_2, SAMPLES, sample_registry};
use serde_json::{Value, json};
use transecs::{ErrorKind, prelude::*};

/// Gives a field of a sample another value, and expects a refusal that says all of `parts`.
#[track_caller]
fn refuse_field(sample: &str, field: &str, value: Value, parts: &[&str]) {
    let mut save: Value = serde_json::from_str(sample).unwrap();
    save[field] = value;
    let (error, used) = heap(|| Format::Json.refuse(&sample_registry(), save.to_string().as_bytes()));
    assert_eq!(error.kind(), ErrorKind::InvalidSave);
    assert_says(error, parts);
    assert!(used.peak < 200_000, "the refusal took {} bytes", used.peak);
}

#[test]
fn tables_of_version_1_that_differ_only_in_maybe_columns_become_one() {
    let table = |entities: &[&str], components: Value, targets: Value, sources: Value| json!({"entities": entities, "components": components, "keys": {}, "targets": targets, "sources": sources});
    let none = || json!({});
    let tables = [
        table(&["6v1"], none(), none(), none()),
        table(&["3v1"], json!({"health": [[3]]}), none(), none()),
        table(&["5v1"], json!({"position": [[[5, 5]]]}), none(), none()),
        table(&["2v1", "0v1"], json!({"health": [[2], [0]], "label": [[], ["zero"]]}), none(), none()),
        table(&[], json!({"position": [], "label": []}), none(), none()),
        table(&["4v1"], json!({"label": [["four"]]}), none(), json!({"likes": [["1v1"]]})),
        table(&["1v1"], json!({"health": [[1]]}), json!({"likes": [[["4v1", 9]]]}), none()),
    ];
    let save = json!({"version": 1, "free": [], "retired": [], "keys": {}, "requires": {}, "tables": tables});
    let mut world = World::new();
    Format::Json.load(&mut world, &registry(), save.to_string().as_bytes()).unwrap();

    for world in [Format::Postcard.reload(&world), world] {
        assert_eq!(order(&world), [6, 4, 3, 2, 0, 1, 5].map(|index| id(index, 1)));
        assert_eq!(world.stats().tables(), 3);
        assert!(world.iter::<&Health>().eq(&[3, 2, 0, 1].map(Health)));
        let labels = world.iter::<(Entity, &Label)>().map(|(e, label)| (e.index(), &*label.0));
        assert!(labels.eq([(4, "four"), (0, "zero")]));
        assert_eq!(world.link::<Likes>(id(1, 1), id(4, 1)).unwrap(), &Likes(9));
    }
}

#[test]
fn a_run_that_is_empty_too_long_or_out_of_range_is_named() {
    let runs = [("9v3", 0), ("9v3", 4097), ("5000v3", -4097), ("9v3", i32::MAX), ("9v3", i32::MIN), ("9v3", -11)];
    for (first, count) in runs.into_iter().chain([("4294967295v3", 2)]) {
        refuse_field(JSON_2, "reusable", json!([[first, count]]), &["run", first, &format!("count {count}")]);
    }
    refuse_field(JSON_2, "reusable", json!([["8v3", 2], ["2147483646v3", 5]]), &["2147483646v3", "only 18 ids"]);
    refuse_field(JSON_2, "reusable", json!([["8v3", 2], ["12v3", 4], ["18v3", 1]]), &["18v3", "only 18 ids"]);
}

#[test]
fn a_run_that_overlaps_another_or_a_slot_in_use_is_refused() {
    refuse_field(JSON_2, "reusable", json!([["8v3", 2], ["12v3", 3], ["16v5", -3]]), &["duplicate", "14v3", "14v5"]);
    refuse_field(JSON_2, "reusable", json!([["9v3", -3], ["12v3", 5]]), &["duplicate", "7v1", "7v3"]);
    refuse_field(JSON_2, "reusable", json!([["8v3", 3], ["12v3", 5]]), &["duplicate", "10v3"]);
}

#[test]
fn a_run_of_an_impossible_generation_is_refused() {
    refuse_field(JSON_2, "reusable", json!([["8v3", 2], ["12v1", 5]]), &["12v1", "never been used"]);
    refuse_field(JSON_2, "reusable", json!([["8v3", 2], ["12v4", 5]]), &["12v4", "odd"]);
}

#[test]
fn an_even_fresh_generation_is_refused() {
    refuse_field(JSON_2, "fresh", json!(0), &["`fresh` is 0", "odd"]);
    refuse_field(JSON_2, "fresh", json!(8), &["`fresh` is 8", "odd"]);
}

#[test]
fn a_field_of_the_other_version_is_named() {
    refuse_field(JSON_2, "free", json!([]), &["`free`", "another version"]);
    for (field, value) in [("fresh", json!(1)), ("reusable", json!([])), ("unsaved_keys", json!([]))] {
        refuse_field(JSON, field, value, &[&format!("`{field}`"), "another version"]);
    }
    refuse_field(JSON, "version", json!(2), &["`fresh`", "missing"]);
    refuse_field(JSON_2, "version", json!(1), &["`free`", "missing"]);
    for (sample, version) in [(SAMPLES[1].1, 2), (SAMPLES[3].1, 1)] {
        Format::Postcard.refuse(&sample_registry(), &[&[version], &sample[1..]].concat());
    }
}

#[test]
fn a_duplicate_or_dead_unsaved_key_is_named() {
    let refuse = |keys, parts| refuse_field(JSON_2, "unsaved_keys", keys, parts);
    refuse(json!([["scratch", "11v1"], ["scratch", "11v1"]]), &["11v1", "twice", "`scratch`"]);
    refuse(json!([["scratch", "11v1"], ["other", "11v1"]]), &["11v1", "twice", "`other`"]);
    refuse(json!([["scratch", "7v1"]]), &["7v1", "twice", "`scratch`"]);
    refuse(json!([["scratch", "5v1"]]), &["5v1", "both a tag and the key `scratch`"]);
    for dead in ["11v3", "9v3", "10v1", "99v1"] {
        refuse_field(JSON_2, "unsaved_keys", json!([["scratch", dead]]), &["dead", dead, "`scratch`"]);
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_load_takes_a_bounded_amount_of_memory_for_each_run() {
    for runs in [1, 30] {
        let reusable = Vec::from_iter((0..runs).map(|run| (id(run * 4096, 3), 4096)));
        let save = json!({"version": 2, "fresh": 1, "reusable": reusable, "retired": [], "keys": {},
            "unsaved_keys": [], "requires": {}, "tables": []});
        let (mut world, registry, text) = (World::new(), registry(), save.to_string());
        let ((), used) = heap(|| world.load(&registry, &mut serde_json::Deserializer::from_str(&text)).unwrap());
        assert!(used.peak < 32_000 + runs as usize * 4096 * 40, "{runs} runs took {} bytes", used.peak);
        assert_eq!(world.spawn_batch((0..=runs * 4096).map(|_| ())).next_back(), Some(id(runs * 4096, 1)));
    }
}
