//! An `Entity` is read in the form that was written, also where serde buffers it.

use crate::format::{Format::*, *};
use crate::values::*;
use serde::{Deserialize, Deserializer, Serialize};
use std::{collections::BTreeMap, panic::catch_unwind};
use transecs::Entity;

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(untagged)]
enum Aim {
    Unit(Entity),
    Cell(u32, u32),
    Ground(f32, f32),
}

#[test]
fn the_written_form_is_a_string_in_text_and_a_pair_otherwise() {
    for &format in ALL {
        let form = if TEXT.contains(&format) { format.write(&"12v3") } else { format.write(&(3_u32, 12_u32)) };
        assert_eq!(format.write(&id(12, 3)), form, "{format:?}");
    }
}

#[test]
fn an_entity_survives_as_a_value_and_as_a_maps_key() {
    assert_survive(ALL, [id(0, 1), id(1 << 30, u32::MAX)]);
    assert_survive(ALL, [BTreeMap::from([(id(12, 3), Some(id(0, 1)))])]);
    assert_survive(SELF_DESCRIBING, [Internal::Struct { value: BTreeMap::from([(id(12, 3), vec![id(0, 1)])]) }]);
}

#[test]
fn an_entity_survives_in_every_representation_of_an_enum() {
    assert_survives_inside(SELF_DESCRIBING, id(12, 3));
}

#[test]
fn an_entity_survives_in_a_flattened_enum() {
    let variants = [External::Newtype(id(12, 3)), External::Tuple(id(12, 3), 2), External::Struct { value: id(12, 3) }];
    assert_survive(&[Json, MessagePackNamed, Cbor], variants.map(|rest| Flat { own: 1, rest }));
}

#[test]
fn an_entity_is_not_read_as_a_later_variant() {
    assert_survive(SELF_DESCRIBING, [Aim::Unit(id(12, 3)), Aim::Ground(3.0, 12.5)]);
}

#[test]
fn a_pair_of_integers_is_never_an_entity_in_text() {
    assert_survive(&[Json, Ron], [Aim::Cell(3, 12)]);
    assert!(serde_json::from_str::<Entity>("[3, 12]").is_err());
    assert_eq!(serde_json::from_value::<Aim>(serde_json::json!([3, 12])).unwrap(), Aim::Cell(3, 12));
}

#[test]
fn in_a_binary_format_the_first_variant_that_fits_a_pair_takes_it() {
    for format in [MessagePackNamed, MessagePackCompact, Cbor] {
        assert_eq!(reload(format, Aim::Cell(3, 12)).unwrap(), Aim::Unit(id(12, 3)));
        assert_survive(&[format], [Aim::Cell(2, 12), Aim::Cell(0, 12)]);
    }
}

/// Loads other saves while it is being read, of which one panics.
#[derive(Serialize, Clone, Debug)]
struct Meddler;

impl<'de> Deserialize<'de> for Meddler {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Meddler, D::Error> {
        #[derive(Serialize, Clone, Debug)]
        struct Bomb;
        impl<'de> Deserialize<'de> for Bomb {
            fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Bomb, D::Error> {
                std::panic::resume_unwind(Box::new(()))
            }
        }
        assert!(Json.carries(&Aim::Cell(3, 12)) && Cbor.carries(&Aim::Unit(id(12, 3))));
        assert_eq!(reload(Json, Aim::Cell(3, 12)).unwrap(), Aim::Cell(3, 12));
        assert_eq!(reload(Cbor, Aim::Unit(id(12, 3))).unwrap(), Aim::Unit(id(12, 3)));
        let other_kind = if input.is_human_readable() { Cbor } else { Json };
        assert!(catch_unwind(|| reload(other_kind, Bomb)).is_err());
        <()>::deserialize(input).map(|()| Meddler)
    }
}

#[test]
fn a_load_inside_a_load_changes_how_neither_reads_a_pair() {
    assert_eq!(reload(Json, (Meddler, Aim::Cell(3, 12))).unwrap().1, Aim::Cell(3, 12));
    assert_eq!(reload(Cbor, (Meddler, Aim::Unit(id(12, 3)))).unwrap().1, Aim::Unit(id(12, 3)));
}
