//! The shape of `src/`: its folders import in one direction, and those that run user callbacks hold no unsafe code.

#![cfg(not(any(miri, target_family = "wasm")))]

use std::fs;
use std::path::{Path, PathBuf};

/// Each imports only from those before it.
const LAYERS: [&str; 14] = [
    "base",
    "entity",
    "component",
    "column",
    "store",
    "links",
    "query",
    "message",
    "hook",
    "world",
    "command",
    "system",
    "persist",
    "inspect",
];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The Rust files in and under a folder.
fn sources(folder: &Path) -> Vec<PathBuf> {
    let all = entries(folder).flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Words and single punctuation marks, less comments: documentation may link to anything.
fn tokens(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in source.lines().map(str::trim_start).filter(|line| !line.starts_with("//")) {
        let mut rest = line;
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (token, after) = rest.split_at(word.max(first.len_utf8()));
            tokens.push(token);
            rest = after.trim_start();
        }
    }
    tokens
}

/// The names that a source takes from the crate's root. Its module lies `depth` levels below the root.
fn root_imports(source: &str, depth: usize) -> Vec<&str> {
    let tokens = tokens(source);
    let mut names = Vec::new();
    // For each open brace, whether it opened an inline module.
    let mut scopes = Vec::new();
    for at in 0..tokens.len() {
        match tokens[at] {
            "{" => scopes.push(at >= 2 && tokens[at - 2] == "mod"),
            "}" => drop(scopes.pop()),
            _ => {}
        }
        let climb = ["super", ":", ":"].repeat(depth + scopes.iter().filter(|&&module| module).count());
        let rest = &tokens[at..];
        match rest.strip_prefix(&["crate", ":", ":"]).or_else(|| rest.strip_prefix(&climb[..])) {
            Some(group @ ["{", ..]) => names.extend(heads(group)),
            Some([name, ..]) => names.push(*name),
            _ => {}
        }
    }
    names
}

/// The first name of each path in a group such as `{a::{b, c}, d}`.
fn heads<'a>(group: &[&'a str]) -> Vec<&'a str> {
    let (mut heads, mut nesting) = (Vec::new(), 0);
    for pair in group.windows(2) {
        nesting += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        match (nesting, pair) {
            (0, _) => break,
            (1, ["{" | ",", name]) if *name != "}" => heads.push(*name),
            _ => {}
        }
    }
    heads
}

#[test]
fn the_scanner_finds_every_form_of_import() {
    let source = "
        /// See [`World`](crate::World).
        use crate::a::b;
        use crate::{c::{x, y},
            D,
        };
        use super::sibling;
        use super::super::e;
        pub(crate) fn f() { $crate::g::h!() }
        mod tests { use super::super::sibling; use super::super::super::*; }";
    assert_eq!(root_imports(source, 2), ["a", "c", "D", "e", "g", "*"]);
}

#[test]
fn every_folder_has_a_place_in_the_order() {
    for folder in entries(&src()).filter(|path| path.is_dir()) {
        assert!(LAYERS.iter().any(|layer| folder.ends_with(layer)), "add {} to `LAYERS`", folder.display());
    }
}

/// A name that the root re-exports counts as a fault too, since it hides the folder that it comes from.
#[test]
fn folders_import_only_from_those_before_them() {
    let mut faults = Vec::new();
    for (rank, layer) in LAYERS.iter().enumerate() {
        for path in sources(&src().join(layer)) {
            let file = path.strip_prefix(src()).unwrap();
            let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
            let source = fs::read_to_string(&path).unwrap();
            let upward = root_imports(&source, depth).into_iter().filter(|name| !LAYERS[..=rank].contains(name));
            faults.extend(upward.map(|name| format!("src/{} uses `crate::{name}`", file.display())));
        }
    }
    assert!(faults.is_empty(), "a folder may name only those before it in {LAYERS:?}:\n{}", faults.join("\n"));
}

#[test]
fn the_folders_that_run_callbacks_cannot_hold_unsafe_code() {
    let root = fs::read_to_string(src().join("lib.rs")).unwrap();
    assert!(root.lines().any(|line| line == "#![deny(unsafe_code)]"));
    assert_eq!(tokens(&root).iter().filter(|&&token| token == "unsafe_code").count(), 1, "src/lib.rs lifts the ban");
    for path in ["world", "hook"].iter().flat_map(|folder| sources(&src().join(folder))) {
        let source = fs::read_to_string(&path).unwrap();
        assert!(!tokens(&source).contains(&"unsafe_code"), "{} allows unsafe code", path.display());
    }
}
