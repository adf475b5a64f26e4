//! Bad input is an error that names the cause, and leaves the world as it was.

use crate::common::heap;
use crate::game::*;
use crate::samples::{JSON, SAMPLES, sample_registry};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use transecs::{Component, Entity, ErrorKind, Registry, World};

/// Replaces a piece of the sample, and expects a refusal that says all of `parts`.
#[track_caller]
fn refuse_edit(old: &str, new: &str, parts: &[&str]) -> ErrorKind {
    assert!(JSON.contains(old), "the sample has no {old}");
    let error = Format::Json.refuse(&sample_registry(), JSON.replacen(old, new, 1).as_bytes());
    assert_says(&error, parts);
    error.kind()
}

fn stride() -> usize {
    if cfg!(miri) { 97 } else { 1 }
}

#[test]
fn every_truncation_is_refused() {
    for (format, bytes) in SAMPLES {
        let bytes = if matches!(format, Format::Json) { bytes.trim_ascii_end() } else { bytes };
        for len in (0..bytes.len()).step_by(stride()) {
            let error = format.refuse(&sample_registry(), &bytes[..len]);
            assert_eq!(error.kind(), ErrorKind::InvalidSave);
            assert_says(error, &["truncated"]);
        }
    }
}

#[test]
fn a_flipped_bit_gives_an_error_or_a_valid_world() {
    let registry = sample_registry();
    for (format, bytes) in SAMPLES {
        let mut world = World::new();
        format.load(&mut world, &registry, bytes).unwrap();
        let (mut refused, mut accepted, mut before) = (0, 0, format.save(&world, &registry));
        // Every bit of the short sample, and a changing bit of each byte of the long one.
        let step = if matches!(format, Format::Json) { 7 } else { 1 };
        for flip in (0..bytes.len() * 8).step_by(step * stride()) {
            let mut damaged = bytes.to_vec();
            damaged[flip / 8] ^= 1 << (flip % 8);
            let outcome = format.load(&mut world, &registry, &damaged);
            let after = format.save(&world, &registry);
            assert!(outcome.is_ok() || after == before, "{format:?}, bit {flip}");
            *(if outcome.is_ok() { &mut accepted } else { &mut refused }) += 1;
            before = after;
        }
        assert!(refused > accepted, "{format:?}: {refused} refused, {accepted} accepted");
    }
}

#[test]
fn a_newer_version_is_named_wherever_it_stands() {
    assert_eq!(refuse_edit("\"version\": 1", "\"version\": 3", &["version 3", "newer"]), ErrorKind::InvalidSave);
    let last = r#"{"chunks": [1], "tables": [{"components": {"transecs:new": [[5]]}, "ticks": 3}], "version": 7}"#;
    assert_says(Format::Json.refuse(&registry(), last.as_bytes()), &["version 7", "newer"]);
    assert_says(Format::Postcard.refuse(&registry(), &[3, 0xff, 0xff]), &["version 3", "newer"]);
    refuse_edit("\"version\": 1", "\"version\": 0", &["version 0"]);
}

#[test]
fn missing_repeated_and_unknown_fields_are_named() {
    refuse_edit("\"version\": 1,", "", &["`version`", "missing"]);
    refuse_edit("\"keys\": {},", "", &["`keys`", "missing", "table 0"]);
    refuse_edit("\"retired\": [10],", "\"retired\": [10], \"retired\": [],", &["duplicate", "retired"]);
    refuse_edit("\"free\"", "\"fee\"", &["unknown field `fee`"]);
    assert_says(Format::Json.refuse(&registry(), b"[]"), &["a save"]);
}

#[test]
fn an_unknown_name_is_named_in_both_formats() {
    for (format, bytes) in SAMPLES {
        let error = format.refuse(&registry(), bytes);
        assert_eq!(error.kind(), ErrorKind::Unregistered);
        assert_says(error, &["unknown", "`knight`", "dropped"]);
    }
    refuse_edit("{\"mana\": \"7v1\"}", "{\"mana\": \"7v1\", \"luck\": \"6v1\"}", &["`luck`", "keyed"]);
    refuse_edit("[\"score\"]", "[\"scores\"]", &["`scores`"]);
    refuse_edit("[\"armor\"]", "[\"ARMOR\"]", &["`ARMOR`"]);
    refuse_edit("{\"knight\": [\"armor", "{\"night\": [\"armor", &["`night`"]);
}

#[test]
fn a_duplicate_id_is_named() {
    refuse_edit("\"5v1\", \"6v1\"]", "\"5v1\", \"6v1\", \"1v1\"]", &["duplicate", "1v1"]);
    refuse_edit("\"5v1\", \"6v1\"]", "\"5v1\", \"6v1\", \"1v5\"]", &["duplicate", "1v5"]);
    refuse_edit("\"9v3\"", "\"9v3\", \"0v3\"", &["duplicate", "0v1"]);
    refuse_edit("[10]", "[10, 9]", &["duplicate", "9"]);
    let again = r#""tables": [{"entities": ["score"], "components": {}, "keys": {}, "targets": {}, "sources": {}},"#;
    refuse_edit("\"tables\": [", again, &["duplicate", "`score`"]);
}

#[test]
fn an_impossible_id_is_refused() {
    refuse_edit("\"9v3\"", "\"9v2\"", &["9v2", "odd"]);
    refuse_edit("\"9v3\"", "\"9v1\"", &["9v1", "never been used"]);
    refuse_edit("\"5v1\": [[null]", "\"5v2\": [[null]", &["5v2"]);
    refuse_edit("[\"0v1\"],", "[\"0v1\", \"health\"],", &["`health`", "shares its table"]);
}

#[test]
fn a_dead_link_end_tag_or_key_is_named() {
    refuse_edit("[\"3v1\", -1]", "[\"3v3\", -1]", &["dead", "3v3", "`likes` target of 2v3"]);
    refuse_edit("[\"3v1\", -1]", "[\"9v3\", -1]", &["dead", "9v3"]);
    refuse_edit("[\"3v1\", -1]", "[\"2147483648v1\", -1]", &["dead", "2147483648v1"]);
    refuse_edit("[[\"1v1\", \"2v3\"]]", "[[\"1v1\", \"2v1\"]]", &["dead", "2v1", "`likes` source of 0v1"]);
    refuse_edit("\"5v1\": [[null]", "\"5v3\": [[null]", &["dead", "5v3", "tag"]);
    refuse_edit("\"mana\": \"7v1\"", "\"mana\": \"8v5\"", &["dead", "8v5", "`mana`"]);
}

#[test]
fn the_two_ends_of_a_link_must_agree() {
    refuse_edit("[[\"1v1\", \"2v3\"]]", "[[\"1v1\"]]", &["0v1", "`likes`", "exactly once"]);
    refuse_edit("[[\"1v1\", \"2v3\"]]", "[[\"1v1\", \"1v1\"]]", &["0v1", "`likes`", "exactly once"]);
    refuse_edit("[[\"1v1\", \"2v3\"]]", "[[\"1v1\", \"3v1\"]]", &["3v1", "does not list it as a target"]);
    refuse_edit("[\"3v1\", -1]", "[\"5v1\", -1]", &["5v1", "does not list it as a source"]);
    refuse_edit("[\"3v1\", -1]", "[\"0v1\", -1]", &["from 2v3 to 0v1", "twice"]);
}

#[test]
fn an_exclusive_relation_with_two_targets_is_refused() {
    let two = "[[[\"0v1\", null], [\"3v1\", null]], [";
    refuse_edit("[[[\"0v1\", null]], [", two, &["2v3", "2 `transecs:child_of` targets", "exclusive"]);
}

#[test]
fn a_cycle_is_refused_only_where_the_relation_is_acyclic() {
    for len in [1, 2, 5] {
        let ring = |name: &str, value: Value| {
            let at = |step: u32| (0..len).map(move |index| id((index + step) % len, 1));
            let targets: Vec<_> = at(1).map(|target| json!([[target, value]])).collect();
            let sources: Vec<_> = at(len - 1).map(|source| [source]).collect();
            let table = json!({"entities": Vec::from_iter(at(0)), "components": {}, "keys": {},
                "targets": {name: targets}, "sources": {name: sources}});
            with_tables(json!([table]))
        };
        let error = Format::Json.refuse(&registry(), &ring("transecs:child_of", Value::Null));
        assert_says(error, &["cycle", "`transecs:child_of`"]);
        Format::Json.load(&mut World::new(), &registry(), &ring("likes", json!(1))).unwrap();
    }
}

fn with_tables(tables: Value) -> Vec<u8> {
    json!({"version": 1, "free": [], "retired": [], "keys": {}, "requires": {}, "tables": tables}).to_string().into()
}

#[test]
fn a_column_that_does_not_fit_its_table_is_refused() {
    refuse_edit("[[100]]", "[[100], [100]]", &["`health`", "2 cells for 1 entities"]);
    refuse_edit("[[100]]", "[[100, 101]]", &["too many values", "row 0 of `health` in table 3"]);
    refuse_edit("[[100]]", "[[\"full\"]]", &["row 0 of `health` in table 3", "expected u32"]);
    refuse_edit("\"health\": [[100]]", "\"health\": [[100]], \"health\": [[1]]", &["two columns of `health`"]);
    refuse_edit("\"health\": []", "\"likes\": []", &["`likes`", "relation"]);
    refuse_edit("\"health\": []", "\"7v1\": []", &["7v1", "both a tag and the key `mana`"]);
    refuse_edit("{\"mana\": \"7v1\"}", "{}", &["`mana`", "no entity"]);
    refuse_edit("{\"mana\": \"7v1\"}", "{\"mana\": \"7v1\", \"mana\": \"6v1\"}", &["`mana`", "twice"]);
    refuse_edit("{\"knight\": [\"armor\"]}", "{\"knight\": [], \"knight\": []}", &["`knight`", "twice"]);
}

/// Loads into a new world, and asserts that the memory in use never exceeds a fixed multiple of the input's size.
#[track_caller]
fn load_in_proportion(format: Format, registry: &Registry, bytes: &[u8]) -> transecs::Result<World> {
    let mut world = World::new();
    let (outcome, used) = heap(|| format.load(&mut world, registry, bytes));
    assert!(used.peak <= 32_000 + 64 * bytes.len(), "{} bytes of input took {}", bytes.len(), used.peak);
    outcome.map(|()| world)
}

#[test]
fn the_peak_counts_memory_that_was_freed_again() {
    let block = |len| drop(std::hint::black_box(vec![1_u8; len]));
    let (inner, outer) = heap(|| (block(500), heap(|| block(100)).1).1);
    assert_eq!((inner.peak, outer.peak, outer.bytes), (100, 500, 0));
}

#[test]
fn a_huge_index_claims_no_memory() {
    for index in [1 << 30, (1 << 31) - 1, 1 << 31, u32::MAX] {
        let named = [&*index.to_string(), "only 11 ids"];
        for (old, new) in [
            ("\"9v3\"", format!("\"{index}v3\"")),
            ("[10]", format!("[{index}]")),
            ("\"6v1\"]", format!("\"{index}v1\"]")),
        ] {
            refuse_edit(old, &new, &named);
            _ = load_in_proportion(Format::Json, &sample_registry(), JSON.replacen(old, &new, 1).as_bytes());
        }
    }
}

#[test]
fn a_huge_count_claims_no_memory_or_time() {
    const HUGE: [u8; 5] = [0xff, 0xff, 0xff, 0xff, 0x0f];
    // One entity with a `Player`, whose values take no bytes.
    let start = [&[1, 0, 0, 0, 0, 1, 1, 1, 0, 1, 6][..], b"player"].concat();
    Format::Postcard.load(&mut World::new(), &registry(), &[&start[..], &[1, 1, 0, 0, 0]].concat()).unwrap();
    let cell = [&start[..], &[1], &HUGE].concat();
    assert_says(Format::Postcard.refuse(&registry(), &cell), &["too many values", "`player`"]);

    let registry = sample_registry();
    for bytes in [SAMPLES[1].1, SAMPLES[3].1] {
        for position in (0..bytes.len()).step_by(stride()) {
            let damaged = [&bytes[..position], &HUGE, &bytes[position + 1..]].concat();
            let world = load_in_proportion(Format::Postcard, &registry, &damaged).unwrap_or_default();
            assert!(world.stats().bytes() < 100_000);
        }
    }
}

#[test]
fn rows_times_columns_must_be_paid_for_in_input() {
    let entities: Vec<Entity> = (0..if cfg!(miri) { 10 } else { 20_000 }).map(|index| id(index, 1)).collect();
    let columns: serde_json::Map<_, _> = entities.iter().map(|entity| (entity.to_string(), json!([]))).collect();
    for section in ["components", "targets", "sources"] {
        let mut table = json!({"entities": entities, "components": {}, "keys": {}, "targets": {}, "sources": {}});
        table[section] = columns.clone().into();
        let bytes = with_tables(json!([table]));
        assert_says(Format::Json.refuse(&registry(), &bytes), &["0 cells"]);
        _ = load_in_proportion(Format::Json, &registry(), &bytes);
    }
}

/// Large in memory, and only there.
#[derive(Component)]
struct Chunk([u8; 1 << 14]);

impl Serialize for Chunk {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.0[0].serialize(output)
    }
}

impl<'de> Deserialize<'de> for Chunk {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Chunk, D::Error> {
        u8::deserialize(input).map(|byte| Chunk([byte; _]))
    }
}

#[test]
fn empty_cells_of_an_ordinary_component_claim_no_memory() {
    let registry = registry().component::<Chunk>("chunk");
    let entities: Vec<Entity> = (0..if cfg!(miri) { 100 } else { 2_000 }).map(|index| id(index, 1)).collect();
    // One row has a chunk, and it may lack another value, which leaves the table as saved without rows.
    for health in [json!([5]), json!([])] {
        let (mut chunks, mut healths) = (vec![json!([]); entities.len()], vec![json!([5]); entities.len()]);
        (chunks[7], healths[7]) = (json!([9]), health);
        let components = json!({"chunk": chunks, "health": healths});
        let table = json!({"entities": entities, "components": components, "keys": {}, "targets": {}, "sources": {}});
        let world = load_in_proportion(Format::Json, &registry, &with_tables(json!([table]))).unwrap();
        assert_eq!((world.iter::<&Chunk>().count(), world.get::<Chunk>(entities[7]).unwrap().0[1]), (1, 9));
    }
}
