//! What `Scene::read` refuses, and what it says.

use crate::*;
use transecs::ErrorKind::{self, Cycle, InvalidSave, NotClone, Unregistered};

#[track_caller]
fn refuse(json: &str, kind: ErrorKind, parts: &[&str]) {
    let error = read(json).expect_err("the scene is refused");
    assert_eq!(error.kind(), kind, "{error}");
    assert_says(error, parts);
}

/// Expects the error to name the entity too.
#[track_caller]
fn refuse_knight(knight: &str, kind: ErrorKind, parts: &[&str]) {
    let json = format!(r#"{{"entities": {{"horse": {{}}, "knight": {knight}, "squire": {{}}}}}}"#);
    refuse(&json, kind, &[parts, &["`knight`"]].concat());
}

#[test]
fn an_unknown_name_gets_the_nearest_registered_one() {
    refuse_knight(r#"{"components": {"helth": 1}}"#, Unregistered, &["`helth`", "mean `health`"]);
    refuse_knight(r#"{"components": {"POSITION": 1}}"#, Unregistered, &["mean `position`"]);
    refuse_knight(r#"{"components": {"disabled": {}}}"#, Unregistered, &["mean `transecs:disabled`"]);
    refuse_knight(r#"{"components": {"pos": 1}}"#, Unregistered, &["mean `position`"]);
    refuse_knight(r#"{"links": {"ChildOf": []}}"#, Unregistered, &["mean `transecs:child_of`"]);
    refuse_knight(r#"{"keys": {"manna": 1}}"#, Unregistered, &["no key", "mean `mana`"]);
    refuse_knight(r#"{"links": {"child_of": ["horse"]}}"#, Unregistered, &["mean `transecs:child_of`"]);
}

#[test]
fn a_name_in_the_wrong_part_is_told_where_it_belongs() {
    refuse_knight(r#"{"components": {"likes": 1}}"#, Unregistered, &["`likes`", "into `links`"]);
    refuse_knight(r#"{"components": {"mana": 1}}"#, Unregistered, &["`mana`", "into `keys`"]);
    refuse_knight(r#"{"links": {"health": []}}"#, Unregistered, &["`health`", "into `components`"]);
    refuse_knight(r#"{"health": 1}"#, InvalidSave, &["unknown field `health`", "into `components`"]);
    refuse_knight(r#"{"component": {}}"#, InvalidSave, &["unknown field `component`", "`components`, `keys`"]);
}

#[test]
fn a_wrong_value_is_named_with_its_cause_and_its_place() {
    refuse_knight(r#"{"components": {"health": "ten"}}"#, InvalidSave, &["`health`", "ten", "u32", "line 1 column"]);
    refuse_knight(r#"{"components": {"homing": {}}}"#, InvalidSave, &["`homing`", "`speed`"]);
    refuse_knight(
        r#"{"components": {"homing": {"target": "horse"}}}"#,
        InvalidSave,
        &["`homing`", "horse", "12v3", "label"],
    );
    refuse_knight(r#"{"components": {"hero": false}}"#, InvalidSave, &["`hero`", "no data"]);
    refuse_knight(r#"{"components": {"hero": {"level": 3}}}"#, InvalidSave, &["`hero`", "`level`"]);
    refuse_knight(r#"{"components": ["hero"]}"#, InvalidSave, &["`components`", "a map"]);
    refuse_knight(r#"{"links": {"likes": {"horse": "a lot"}}}"#, InvalidSave, &["`likes`", "a lot"]);
    refuse_knight(r#"{"links": {"likes": ["horse"]}}"#, InvalidSave, &["`likes`", "link's value"]);
    refuse_knight(r#"{"links": {"follows": "horse"}}"#, InvalidSave, &["`follows`", "list of labels"]);
    refuse_knight(r#"{"links": {"follows": [0]}}"#, InvalidSave, &["`follows`", "in quotes"]);
}

#[test]
fn whatever_is_repeated_is_named() {
    refuse(r#"{"entities": {"orc": {}, "elf": {}, "orc": {}}}"#, InvalidSave, &["two entities", "`orc`"]);
    refuse(r#"{"entities": {}, "entities": {}}"#, InvalidSave, &["`entities` twice"]);
    refuse_knight(r#"{"keys": {}, "keys": {}}"#, InvalidSave, &["`keys` twice"]);
    refuse_knight(r#"{"components": {"health": 1, "hero": {}, "health": 2}}"#, InvalidSave, &["`health` twice"]);
    refuse_knight(r#"{"links": {"follows": ["horse"], "follows": ["squire"]}}"#, InvalidSave, &["`follows` twice"]);
    refuse_knight(r#"{"links": {"likes": {"horse": 1, "squire": 1, "horse": 2}}}"#, InvalidSave, &["`horse` twice"]);
}

#[test]
fn links_that_lead_nowhere_or_break_their_rules_are_named() {
    refuse_knight(r#"{"links": {"follows": ["hors"]}}"#, InvalidSave, &["`follows`", "`hors`", "mean `horse`"]);
    let two = r#"{"links": {"transecs:child_of": ["horse", "squire"]}}"#;
    refuse_knight(two, InvalidSave, &["`transecs:child_of`", "`horse`", "`squire`", "exclusive"]);
    refuse_knight(r#"{"links": {"follows": ["knight"]}}"#, Cycle, &["`follows`", "cycle"]);

    let scene = |last: &str| {
        let links = [("tail", r#""a""#), ("a", r#""b", "c""#), ("b", r#""d""#), ("c", r#""d""#), ("d", last)];
        let entities = links.map(|(label, targets)| format!(r#""{label}": {{"links": {{"follows": [{targets}]}}}}"#));
        format!(r#"{{"entities": {{{}}}}}"#, entities.join(","))
    };
    assert_eq!(read(&scene("")).unwrap().len(), 5);
    refuse(&scene(r#""a""#), Cycle, &["entity `d`", "`follows`", "to `a`"]);
}

#[test]
fn a_type_that_is_not_clone_is_named() {
    refuse_knight(r#"{"components": {"socket": 1}}"#, NotClone, &["`socket`", "Socket", "`Clone`"]);
}

#[test]
fn a_newer_version_is_the_cause_wherever_it_stands() {
    refuse(r#"{"version": 2, "entities": 5}"#, InvalidSave, &["version 2", "newer"]);
    refuse(
        r#"{"entities": {"a": {"tags": [], "components": {"x": 1}}}, "y": 1, "version": 7}"#,
        InvalidSave,
        &["newer"],
    );
    refuse(r#"{"version": 0, "entities": {}}"#, InvalidSave, &["version 0"]);
    refuse(r#"{"version": "1", "entities": {}}"#, InvalidSave, &["`version`", "string"]);
}

#[test]
fn input_that_is_no_scene_is_refused() {
    refuse("{}", InvalidSave, &["`entities`"]);
    refuse("null", InvalidSave, &["`entities`"]);
    refuse("[]", InvalidSave, &["a scene"]);
    refuse(r#"{"knight": {}}"#, InvalidSave, &["unknown field `knight`", "`entities`"]);
    refuse(r#"{"entities": [{}]}"#, InvalidSave, &["`entities`", "labels"]);
    refuse(&serde_json::to_string(&World::new().save(&registry())).unwrap(), InvalidSave, &["`World::load`"]);
    let text = samples::JSON.trim_end();
    text.char_indices().for_each(|(end, _)| refuse(&text[..end], InvalidSave, &["EOF"]));
}
