//! An error points at what is wrong: the format, an id, or a value however deep.

use crate::game::*;
use crate::samples::{JSON, SAMPLES, sample_registry};
use serde::{Deserialize, Deserializer, Serialize, de};
use transecs::{Component, ErrorKind, World};

const FOREIGN: &str = "not a save, or in another format";

#[test]
fn input_in_another_format_is_not_called_newer_or_damaged() {
    let indented = ["\n", "\r\n", "\t", " "].map(|space| format!("{space}{JSON}"));
    let mut inputs = vec![(Format::Postcard, JSON.as_bytes()), (Format::Json, SAMPLES[1].1)];
    inputs.extend(indented.iter().map(|text| (Format::Postcard, text.as_bytes())));
    inputs.extend([&[0; 40][..], &[0xff; 40], b"\x89PNG\r\n"].map(|bytes| (Format::Postcard, bytes)));
    let texts = ["{}", "[]", "7", "[1920, 1080]", r#"{"name": "x"}"#, r#"{"version": "1.2"}"#, r#"{"keys": 5}"#];
    inputs.extend(texts.map(|text| (Format::Json, text.as_bytes())));
    for (format, bytes) in inputs {
        let error = format.refuse(&sample_registry(), bytes);
        assert_eq!(error.kind(), ErrorKind::InvalidSave);
        assert_says(&error, &[FOREIGN]);
        assert!(["newer", "damaged"].iter().all(|word| !error.to_string().contains(word)), "{error}");
    }
}

#[test]
fn a_version_in_eight_bytes_is_another_format_whatever_follows() {
    for version in [1_u64, 2] {
        for rest in 0..=u8::MAX {
            let bytes = [&version.to_le_bytes()[..], &[rest; 16]].concat();
            assert_says(Format::Postcard.refuse(&registry(), &bytes), &[FOREIGN]);
        }
    }
}

#[test]
fn a_named_or_small_version_is_called_newer() {
    assert_says(Format::Json.refuse(&registry(), br#"{"version": 123}"#), &["version 123", "newer"]);
    for version in [3, 4, 8, 20] {
        assert_says(Format::Postcard.refuse(&registry(), &[version]), &[&format!("version {version}"), "newer"]);
    }
}

#[test]
fn damage_is_not_blamed_on_the_format_when_the_version_stands_last() {
    let sorted = serde_json::from_str::<serde_json::Value>(JSON).unwrap().to_string();
    let error = Format::Json.refuse(&sample_registry(), &sorted.as_bytes()[..sorted.len() / 2]).to_string();
    assert!(error.contains("truncated") && !error.contains(FOREIGN), "{error}");
}

#[test]
fn a_mistyped_id_is_named_wherever_it_stands() {
    let is_id = |text: &str| text.split_once('v').is_some_and(|(index, _)| index.parse::<u32>().is_ok());
    let pieces: Vec<&str> = JSON.split('"').collect();
    let places: Vec<usize> = (0..pieces.len()).filter(|&place| is_id(pieces[place])).collect();
    assert!(places.len() > 20);
    for &place in places.iter().step_by(if cfg!(miri) { 9 } else { 1 }) {
        for typo in ["0V1", " 0v1", "0v1 ", "0v", "v1", "01", "0v2", "-1v1", "77v1", "4294967296v1"] {
            // A handle inside a value may be that of a dead entity.
            if typo == "77v1" && pieces[place - 2] == "prey" {
                continue;
            }
            let mut pieces = pieces.clone();
            pieces[place] = typo;
            assert_says(Format::Json.refuse(&sample_registry(), pieces.join("\"").as_bytes()), &[typo]);
        }
    }
}

#[test]
fn an_id_that_is_mistyped_as_another_is_named() {
    for (typo, parts) in [("1v5", ["duplicate", "1v1", "1v5"]), ("0v3", ["dead", "0v1", "0v3"])] {
        let json = JSON.replacen("[\"0v1\"],", &format!("[\"{typo}\"],"), 1);
        assert_says(Format::Json.refuse(&sample_registry(), json.as_bytes()), &parts);
    }
}

#[test]
fn an_impossible_id_is_named_in_postcard() {
    assert_says(Format::Postcard.refuse(&registry(), &[1, 1, 2, 12]), &["12v2", "odd"]);
}

/// Refuses every number, in a call of its own and not in a visitor.
#[derive(Serialize)]
struct Picky(u8);

impl<'de> Deserialize<'de> for Picky {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Picky, D::Error> {
        Err(de::Error::custom(format_args!("{} is \"unlucky\"", u8::deserialize(input)?)))
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Nested(Vec<Vec<Picky>>);

#[test]
fn the_message_of_a_deserialize_is_kept_with_one_place() {
    let (mut world, registry) = (World::new(), registry().component::<Nested>("nested"));
    world.spawn(Nested(vec![vec![Picky(13)]]));
    for format in FORMATS {
        let message = format.refuse(&registry, &format.save(&world, &registry)).to_string();
        assert_says(&message, &["row 0 of `nested`", "13 is \"unlucky\""]);
        assert_eq!(message.matches(" at line 1 column ").count(), usize::from(matches!(format, Format::Json)));
    }
}

#[test]
fn only_an_unknown_name_that_looks_like_an_id_is_taken_for_a_mistyped_one() {
    for (name, is_like_id) in [("12x3", true), ("123", true), ("level2", false), ("x", false)] {
        let mut world = World::new();
        world.spawn(Position(1, 2));
        let save = serde_json::to_vec(&world.save(&transecs::Registry::new().component::<Position>(name))).unwrap();
        let error = Format::Json.refuse(&transecs::Registry::new(), &save).to_string();
        assert_eq!(error.contains("mistyped entity"), is_like_id, "{error}");
    }
}
