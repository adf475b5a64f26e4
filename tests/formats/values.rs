//! Whatever a format carries alone survives a save, as a component, a key, a link's value and a resource.

use crate::format::{Format::*, *};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{collections::BTreeMap, fmt, net::IpAddr, ops::Range};
use transecs::{Registry, World};

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit;

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum External<T> {
    Unit,
    Newtype(T),
    Tuple(T, u8),
    Struct { value: T },
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(tag = "type")]
pub enum Internal<T> {
    Unit,
    Newtype(Named<T>),
    Struct { value: T },
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(tag = "type", content = "content")]
pub enum Adjacent<T> {
    Unit,
    Newtype(T),
    Tuple(T, u8),
    Struct { value: T },
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(untagged)]
pub enum Untagged<T> {
    Newtype(T),
    Tuple(T, u8),
    Struct { other: T },
    Unit,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Named<T> {
    pub value: T,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub struct Flat<T> {
    pub own: u8,
    #[serde(flatten)]
    pub rest: T,
}

fn variants<T: Clone>(value: T) -> [External<T>; 4] {
    [External::Unit, External::Newtype(value.clone()), External::Tuple(value.clone(), 2), External::Struct { value }]
}

/// Puts a value in each representation of an enum, and in a flattened struct. `carriers` must carry all that serde
/// buffers.
#[track_caller]
pub fn assert_survives_inside<T: Value>(carriers: &[Format], value: T) {
    let v = || value.clone();
    assert_survive(&[], variants(v()));
    assert_survive(
        carriers,
        [Internal::Unit, Internal::Newtype(Named { value: v() }), Internal::Struct { value: v() }],
    );
    assert_survive(carriers, [Adjacent::Newtype(v()), Adjacent::Tuple(v(), 2)]);
    assert_survive(&[], [Adjacent::Unit, Adjacent::Struct { value: v() }]);
    assert_survive(carriers, [Untagged::Newtype(v()), Untagged::Tuple(v(), 2)]);
    // Compact MessagePack writes a struct as a list, which serde does not read as an untagged variant.
    let named = Vec::from_iter(carriers.iter().copied().filter(|&format| format != MessagePackCompact));
    assert_survive(&named, [Untagged::Struct { other: v() }]);
    assert_survive(carriers, [Flat { own: 1, rest: Named { value: v() } }]);
}

#[test]
fn numbers_of_every_width_survive() {
    assert_survive(ALL, [(u128::MAX, i128::MIN), (0, -1), (1 << 64, 1 << 64)]);
    assert_survive(ALL, [(u8::MAX, u16::MAX, u32::MAX, u64::MAX, i8::MIN, i16::MIN, i32::MIN, i64::MIN, true)]);
}

#[test]
fn floats_that_are_not_finite_survive() {
    assert_survive(ALL, [(0.1_f32, -0.0_f64), (f32::MAX, f64::MIN_POSITIVE)]);
    assert_survive(&ALL[1..], [(f32::NAN, f64::NAN), (f32::INFINITY, f64::NEG_INFINITY)]);
}

#[test]
fn chars_and_strings_survive() {
    assert_survive(ALL, ['a', '\0', '\'', '"', '\\', '🦀']);
    assert_survive(ALL, ["", "12v3", "\"\\\n🦀", &"long".repeat(2000)].map(String::from));
}

#[derive(Clone, Debug)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Bytes, D::Error> {
        input.deserialize_byte_buf(Bytes(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Bytes {
    type Value = Bytes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
        Ok(Bytes(bytes.into()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Bytes, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Bytes)
    }
}

#[test]
fn bytes_survive() {
    assert_survive(ALL, [Bytes(vec![]), Bytes(vec![0, 0xff, b'"']), Bytes(vec![7; 5000])]);
}

#[test]
fn nested_options_and_units_survive() {
    assert_survive(&[Ron, Postcard, Bincode], [None, Some(None), Some(Some(()))]);
    assert_survive(ALL, [Unit]);
    assert_survive(ALL, [((), Unit, [0_u8; 0], vec![(); 3], Some(Some(5)))]);
}

#[test]
fn maps_with_odd_keys_survive() {
    assert_survive(ALL, [(BTreeMap::from([(-1_i128, 'a')]), BTreeMap::from([(true, 1)]), BTreeMap::from([('k', ())]))]);
    assert_survive(&ALL[1..], [BTreeMap::from(variants((1, Some('a'))).map(|key| (key, 1)))]);
}

#[test]
fn types_that_depend_on_the_format_survive() {
    assert_survive::<(IpAddr, Range<u8>)>(ALL, [([127, 0, 0, 1].into(), 1..5)]);
    assert_survive(&[Json, Ron, Cbor], [serde_json::json!({"a": [1, null, {"b": -2.5}], "c": "d"})]);
    assert_survive(&[Ron], [ron::from_str::<ron::Value>("{1: [Some('a'), ()]}").unwrap()]);
    assert_survive(&[Cbor], [ciborium::tag::Required::<u8, 77>(5)]);
}

#[test]
fn fields_that_are_left_out_survive() {
    #[derive(Serialize, Deserialize, Clone, Debug)]
    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first: Option<u8>,
        second: u8,
    }
    assert_survive(&[Json, Ron, MessagePackNamed, Cbor], [None, Some(1)].map(|first| Sparse { first, second: 2 }));
}

#[test]
fn every_representation_of_an_enum_survives() {
    assert_survive(ALL, variants('c'));
    assert_survives_inside(SELF_DESCRIBING, 'c');
    assert_survive(&[Json, Ron, Cbor], [Untagged::<char>::Unit]);
}

#[test]
fn an_enum_inside_a_buffered_type_keeps_its_variant() {
    for inner in variants('c') {
        assert_survives_inside(&[Json, Ron], inner.clone());
        assert_survive(&[], [Flat { own: 1, rest: inner.clone() }]);
        assert_survive(&[], [Flat { own: 1, rest: Internal::Struct { value: inner.clone() } }]);
        assert_survive(&[], [Internal::Struct { value: BTreeMap::from([(inner, Some(Unit))]) }]);
    }
}

#[test]
fn an_enum_as_a_key_beside_a_tag_survives() {
    #[derive(Serialize, Deserialize, Clone, Debug)]
    #[serde(tag = "type")]
    enum Keyed {
        Map(BTreeMap<External<char>, u8>),
    }
    assert_survive(&[Json, Ron, Cbor], [Keyed::Map([(External::Unit, 1)].into())]);
}

#[test]
fn a_dropped_type_is_passed_over_in_each_format_that_describes_itself() {
    for &format in SELF_DESCRIBING {
        let bytes = save_of(format, (variants('c'), Internal::Struct { value: id(1, 1) })).unwrap();
        let loaded = format.load(&Registry::new().dropped("held"), &bytes);
        assert_eq!(loaded.as_ref().map(World::len), Ok(1), "{format:?}");
    }
}

#[test]
fn ron_with_the_names_of_structs_keeps_structs_in_a_buffered_type() {
    let structs = Named { value: (Unit, id(12, 3)) };
    let value = (
        variants(structs.clone()),
        Untagged::Newtype(structs.clone()),
        Internal::Struct { value: structs.clone() },
        Adjacent::Newtype(variants('c')),
        Flat { own: 1, rest: Named { value: structs } },
    );
    assert_eq!(format!("{:?}", reload(RonNamed, value.clone()).unwrap()), format!("{value:?}"));
}

#[test]
fn ron_with_the_names_of_structs_loses_variants_in_a_buffered_type() {
    assert!(reload(RonNamed, Internal::Struct { value: External::<char>::Unit }).is_err());
    assert!(matches!(reload(RonNamed, Untagged::Newtype(External::<char>::Unit)), Ok(Untagged::Unit)));
}

#[test]
fn byte_components_survive_in_every_format() {
    let mut world = World::new();
    let (e, registry) = (world.spawn(()), Registry::new());
    let values = [("text", b"<cause>".to_vec()), ("long", Vec::from_iter((0..=255).cycle().take(5000)))];
    for (name, value) in &values {
        let key = world.define_bytes(name, std::alloc::Layout::for_value(&value[..])).unwrap();
        world.set_bytes(e, key, value).unwrap();
    }
    for &format in ALL.iter().chain([&RonNamed]) {
        let loaded = format.load(&registry, &format.write(&world.save(&registry)).unwrap());
        let loaded = loaded.unwrap_or_else(|error| panic!("in {format:?}: {error}"));
        for (name, value) in &values {
            assert_eq!(loaded.get_bytes(e, loaded.byte_key(name).unwrap()).unwrap(), value, "in {format:?}");
        }
    }
}
