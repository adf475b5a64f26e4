//! An error is short and names its cause, in each format and at any depth.

use crate::allocator::heap;
use crate::format::{Format::*, *};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

const CAUSE: &str = r#"the "\leaf" is unlucky"#;

/// 13 cannot be read, and 14 cannot be written.
#[derive(Clone, Debug)]
struct Leaf(u8);

impl Serialize for Leaf {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        if self.0 == 14 { Err(ser::Error::custom(CAUSE)) } else { self.0.serialize(output) }
    }
}

impl<'de> Deserialize<'de> for Leaf {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Leaf, D::Error> {
        u8::deserialize(input).and_then(|leaf| if leaf == 13 { Err(de::Error::custom(CAUSE)) } else { Ok(Leaf(leaf)) })
    }
}

/// Each level goes through a variant, a struct, an option and a list.
#[derive(Serialize, Deserialize, Clone, Debug)]
enum Tree<T> {
    Leaf(T),
    Branch { next: Option<Vec<Tree<T>>> },
}

fn tree<T>(depth: usize, leaf: T) -> Tree<T> {
    (0..depth).fold(Tree::Leaf(leaf), |inner, _| Tree::Branch { next: Some(vec![inner]) })
}

/// The error of loading a save as one of `T`. Asserts that the load took little memory.
#[track_caller]
fn refuse<T: Value>(format: Format, bytes: &[u8]) -> String {
    let registry = registry::<T>();
    let (message, used) = heap(|| format.load(&registry, bytes).expect_err("the load is refused"));
    assert!(message.len() < 1000 && used.peak < 32_000, "{format:?}: {} and {}", message.len(), used.peak);
    message
}

#[test]
fn an_error_from_a_deserialize_does_not_grow_with_its_depth() {
    for &format in ALL {
        let [shallow, _, deep] = [0, 2, 12].map(|depth| {
            let message = refuse::<Tree<Leaf>>(format, &save_of(format, tree(depth, Leaf(13))).unwrap());
            assert!(message.contains(CAUSE) && message.contains("row 0 of `held`"), "{format:?}: {message}");
            message
        });
        assert!(deep.len() <= shallow.len() + 2, "{format:?}: {deep}");
    }
}

#[test]
fn an_error_from_the_format_does_not_grow_with_its_depth() {
    for &format in ALL {
        let [shallow, _, deep] =
            [0, 2, 12].map(|depth| refuse::<Tree<bool>>(format, &save_of(format, tree(depth, 7_u8)).unwrap()));
        assert!(deep.to_lowercase().contains("bool") && deep.len() <= shallow.len() + 2, "{format:?}: {deep}");
    }
}

#[test]
fn json_keeps_the_line_and_column_of_the_cause() {
    let json = String::from_utf8(save_of(Json, tree(3, 7_u8)).unwrap()).unwrap().replace("7", "\n  7\n");
    let message = refuse::<Tree<bool>>(Json, json.as_bytes());
    assert!(message.ends_with("expected a boolean at line 2 column 3"), "{message}");
}

#[test]
fn what_a_deserialize_adds_to_an_error_is_kept_once() {
    #[derive(Serialize, Deserialize, Clone, Debug)]
    struct Chain(Leaf, #[serde(deserialize_with = "with_context")] Vec<Chain>);

    fn with_context<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Chain>, D::Error> {
        Vec::deserialize(input).map_err(|error| de::Error::custom(format_args!("in \"next\": {error}")))
    }

    for &format in ALL {
        let chain = (0..12).fold(Chain(Leaf(13), vec![]), |inner, _| Chain(Leaf(1), vec![inner]));
        let message = refuse::<Chain>(format, &save_of(format, chain).unwrap());
        assert!(message.contains(CAUSE) && message.matches("in \"next\"").count() == 12, "{format:?}: {message}");
    }
}

#[test]
fn an_error_that_was_swallowed_neither_fails_the_load_nor_hides_the_next() {
    #[derive(Serialize, Clone, Debug)]
    #[serde(transparent)]
    struct Lenient(Option<i8>);

    impl<'de> Deserialize<'de> for Lenient {
        fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Lenient, D::Error> {
            let number = Option::<std::num::NonZeroI8>::deserialize(input).unwrap_or(None);
            Ok(Lenient(number.map(Into::into)))
        }
    }

    // RON cannot go on from the middle of an option.
    for format in [Json, MessagePackNamed, Cbor, Postcard, Bincode] {
        let save = |leaf| save_of(format, (Lenient(Some(0)), tree(2, Leaf(leaf)))).unwrap();
        format.load(&registry::<(Lenient, Tree<Leaf>)>(), &save(1)).unwrap();
        let message = refuse::<(Lenient, Tree<Leaf>)>(format, &save(13));
        assert!(message.contains(CAUSE) && !message.contains("nonzero"), "{format:?}: {message}");
        assert_eq!(message.contains("at line 1"), format == Json, "{message}");
    }
}

#[test]
fn an_error_in_writing_is_the_one_that_the_format_gives_alone() {
    for &format in ALL {
        for depth in [0, 2, 12] {
            assert_eq!(save_of(format, tree(depth, Leaf(14))).unwrap_err(), format.write(&Leaf(14)).unwrap_err());
        }
    }
}

#[test]
fn a_value_that_is_nested_past_the_formats_limit_is_refused() {
    for format in [Json, Cbor] {
        let message = refuse::<Tree<u8>>(format, &save_of(format, tree(100, 1_u8)).unwrap());
        assert!(message.to_lowercase().contains("recursion"), "{message}");
    }
}

#[test]
fn a_save_in_one_format_is_not_a_save_in_another() {
    let families =
        [&[Json][..], &[Ron, RonExtended], &[MessagePackNamed, MessagePackCompact], &[Cbor], &[Postcard], &[Bincode]];
    for family in families {
        for &written in family {
            let bytes = save_of(written, 1_u8).unwrap();
            for &read in ALL.iter().filter(|read| !family.contains(read)) {
                // ron refuses what is not text before a load begins.
                if matches!(read, Ron | RonExtended) && str::from_utf8(&bytes).is_err() {
                    continue;
                }
                let message = refuse::<u8>(read, &bytes);
                let is_right = message.contains("not a save, or in another format") && !message.contains("newer");
                assert!(is_right, "{written:?} as {read:?}: {message}");
            }
        }
    }
}

#[test]
fn every_truncation_is_called_one() {
    // RON's first lines are read before the load begins.
    for &format in ALL.iter().filter(|&&format| format != RonExtended) {
        let bytes = save_of(format, tree(1, id(12, 3))).unwrap();
        for len in 0..bytes.len() {
            let message = refuse::<Tree<transecs::Entity>>(format, &bytes[..len]);
            assert!(message.contains("truncated"), "{format:?} cut to {len}: {message}");
        }
    }
}
