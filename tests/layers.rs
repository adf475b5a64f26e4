//! The shape of `src/`: its folders import in one direction, and nothing outside the storage folders can corrupt the store.

#![cfg(not(any(miri, target_family = "wasm")))]

use std::fs;
use std::path::{Path, PathBuf};

/// Each imports only from those before it.
const LAYERS: [&str; 15] = [
    "base",
    "entity",
    "component",
    "column",
    "message",
    "store",
    "links",
    "query",
    "hook",
    "world",
    "command",
    "system",
    "schedule",
    "persist",
    "inspect",
];

/// The folders that know how values are stored.
const STORAGE: [&str; 6] = ["base", "entity", "component", "column", "store", "query"];

/// The folders and files that may allow unsafe code. Those that run user callbacks or read input are not among them.
const UNSAFE: [&str; 22] = [
    "base/non_send.rs",
    "base/type_map.rs",
    "component/bundle.rs",
    "component/descriptor.rs",
    "column",
    "store",
    "query",
    "message/channels.rs",
    "message/queue.rs",
    "command/arena.rs",
    "system/basic.rs",
    "system/changes.rs",
    "system/function.rs",
    "system/lookup.rs",
    "system/non_send.rs",
    "system/param.rs",
    "system/resource.rs",
    "system/set.rs",
    "system/split.rs",
    "schedule/handle.rs",
    "schedule/node.rs",
    "schedule/stage.rs",
];

/// The parts of the store whose safe methods and fields can break its rules.
const SEALED: [&str; 8] = ["Entities", "Records", "Record", "Tables", "Relations", "RelationRecord", "Lists", "Pool"];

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
            let source = fs::read_to_string(&path).unwrap();
            let upward = root_imports(&source, depth(file)).into_iter().filter(|name| !LAYERS[..=rank].contains(name));
            faults.extend(upward.map(|name| format!("src/{} uses `crate::{name}`", file.display())));
        }
    }
    assert!(faults.is_empty(), "a folder may name only those before it in {LAYERS:?}:\n{}", faults.join("\n"));
}

/// Asserts that `check` finds no fault in any folder's files. It is given a file's path within `src/`, and its source.
#[track_caller]
fn assert_no_faults(rule: &str, check: fn(&Path, &str) -> Vec<String>) {
    let mut faults = Vec::new();
    for path in LAYERS.iter().flat_map(|layer| sources(&src().join(layer))) {
        let file = path.strip_prefix(src()).unwrap();
        let found = check(file, &fs::read_to_string(&path).unwrap());
        faults.extend(found.iter().map(|fault| format!("src/{}: {fault}", file.display())));
    }
    assert!(faults.is_empty(), "{rule}:\n{}", faults.join("\n"));
}

/// How many levels below the root a file's module lies.
fn depth(file: &Path) -> usize {
    file.iter().count() - usize::from(file.ends_with("mod.rs"))
}

/// The tokens before the first of `ends` that is outside all brackets, or before a bracket that closes an outer one.
fn until<'t, 'a>(tokens: &'t [&'a str], ends: &[&str]) -> &'t [&'a str] {
    let mut nesting = 0;
    for (at, token) in tokens.iter().enumerate() {
        match *token {
            _ if nesting == 0 && ends.contains(token) => return &tokens[..at],
            ">" if at > 0 && tokens[at - 1] == "-" => {}
            ")" | "]" | "}" | ">" if nesting == 0 => return &tokens[..at],
            ")" | "]" | "}" | ">" => nesting -= 1,
            "(" | "[" | "{" | "<" => nesting += 1,
            _ => {}
        }
    }
    tokens
}

/// What follows each occurrence of `start`.
fn after<'t, 'a>(tokens: &'t [&'a str], start: &[&'a str]) -> Vec<&'t [&'a str]> {
    (0..tokens.len()).filter_map(|at| tokens[at..].strip_prefix(start)).collect()
}

/// Whether the struct that a source defines has a field that is not private.
fn has_public_field(source: &str, name: &str) -> bool {
    let tokens = tokens(source);
    let [definition] = after(&tokens, &["struct", name])[..] else { panic!("`{name}` is not defined here") };
    until(&definition[1..], &[]).contains(&"pub")
}

#[test]
fn the_fields_of_the_store_are_private() {
    assert!(!has_public_field(&fs::read_to_string(src().join("store/mod.rs")).unwrap(), "Store"));
    assert!(has_public_field("pub struct Store { a: Vec<fn() -> u8>, pub(super) b: u8 }", "Store"));
    assert!(!has_public_field("pub struct Store { a: u8 } pub struct Other { pub b: u8 }", "Store"));
}

/// The functions of the store that other folders can call, and that return a sealed part mutably or give it to a closure.
fn lenders(file: &Path, source: &str) -> Vec<String> {
    let (tokens, mut lenders) = (tokens(source), Vec::new());
    for item in after(&tokens, &["pub"]).into_iter().filter(|_| file.starts_with("store")) {
        let item = match item {
            ["(", "super", ")", ..] if depth(file) > 1 => continue,
            ["(", "in", "crate", ":", ":", "store", ..] => continue,
            ["(", scope @ ..] => &scope[until(scope, &[]).len() + 1..],
            _ => item,
        };
        let qualifiers = item.iter().take_while(|token| ["const", "unsafe"].contains(token)).count();
        let ["fn", name, rest @ ..] = &item[qualifiers..] else { continue };
        let signature = until(rest, &["{", ";"]);
        let outputs = [&["-", ">"][..], &["Fn", "("], &["FnMut", "("], &["FnOnce", "("], &["fn", "("]];
        let lent = outputs.iter().flat_map(|start| after(signature, start)).map(|output| until(output, &[]));
        let mut mutable = lent.flat_map(|output| [after(output, &["mut"]), after(output, &["IterMut"])].concat());
        if mutable.any(|target| until(target, &[","]).iter().any(|token| SEALED.contains(token))) {
            lenders.push(name.to_string());
        }
    }
    lenders
}

#[test]
fn the_store_lends_none_of_its_parts_mutably() {
    assert_no_faults("other folders may have only shared references to the store's parts", lenders);
    let texts = Vec::from_iter(sources(&src()).iter().map(|file| fs::read_to_string(file).unwrap()));
    for part in SEALED {
        let is_defined = texts.iter().any(|source| !after(&tokens(source), &["struct", part]).is_empty());
        assert!(is_defined, "`SEALED` names `{part}`, which no longer exists");
    }
    let source = "
        pub fn a(&mut self) -> &mut Tables {}
        pub(crate) unsafe fn b<'a>(&'a mut self, at: [u8; 2]) -> Option<(u8, &'a mut [Record])> {}
        pub(crate) fn c(&mut self, each: impl FnMut(u8, &mut Pool)) {}
        pub(super) fn d(&mut self) -> impl Iterator<Item = &mut Lists> {}
        pub(crate) fn takes(&mut self, record: &mut Record) -> (&mut u8, &Tables) {}
        fn private(&mut self) -> &mut Tables {}";
    assert_eq!(lenders(Path::new("store/rows.rs"), source), ["a", "b", "c"]);
    assert_eq!(lenders(Path::new("store/mod.rs"), source), ["a", "b", "c", "d"]);
}

/// What is wrong with a file that allows unsafe code. Outside the storage folders, that code has no way into a column.
fn unsafe_faults(file: &Path, source: &str) -> Vec<String> {
    let (tokens, mut faults) = (tokens(source), Vec::new());
    if !tokens.contains(&"unsafe_code") {
        return faults;
    }
    if !UNSAFE.iter().any(|allowed| file.starts_with(allowed)) {
        faults.push("allows unsafe code".into());
    }
    if !STORAGE.iter().any(|folder| file.starts_with(folder)) {
        if root_imports(source, depth(file)).contains(&"column") {
            faults.push("uses `column`".into());
        }
        // A file may have a `Record` of its own.
        let is_own = !after(&tokens, &["struct", "Record"]).is_empty();
        if tokens.contains(&"Record") && !is_own || !after(&tokens, &["record", ":", ":"]).is_empty() {
            faults.push("uses `store::record`".into());
        }
    }
    faults
}

#[test]
fn only_the_listed_modules_hold_unsafe_code_and_only_storage_reaches_columns_with_it() {
    let root = fs::read_to_string(src().join("lib.rs")).unwrap();
    assert!(root.lines().any(|line| line == "#![deny(unsafe_code)]"));
    assert_eq!(tokens(&root).iter().filter(|&&token| token == "unsafe_code").count(), 1, "src/lib.rs lifts the ban");
    assert_no_faults("unsafe code belongs in `UNSAFE`, and may touch columns only in `STORAGE`", unsafe_faults);

    let allow = "#![allow(unsafe_code)]";
    for folder in ["world", "hook", "links", "persist", "inspect"] {
        assert_eq!(unsafe_faults(&Path::new(folder).join("mod.rs"), allow), ["allows unsafe code"]);
    }
    let source = format!("{allow} use crate::{{column::pool::Pool, store::record::Record}};");
    assert_eq!(unsafe_faults(Path::new("system/param.rs"), &source), ["uses `column`", "uses `store::record`"]);
    assert_eq!(unsafe_faults(Path::new("query/leaf.rs"), &source), [""; 0]);
}

/// The ways in which a file other than the descriptor's own makes one, or gives it methods.
fn descriptor_makers(file: &Path, source: &str) -> Vec<String> {
    let tokens = tokens(source);
    let ways = [["Descriptor", "("], ["DescriptorFields", "{"], ["impl", "Descriptor"], ["for", "Descriptor"]];
    let found = ways.iter().filter(|way| !after(&tokens, &way[..]).is_empty());
    found.filter(|_| file != Path::new("component/descriptor.rs")).map(|way| way.join(" ")).collect()
}

#[test]
fn a_descriptor_is_made_only_in_its_own_file() {
    let own = fs::read_to_string(src().join("component/descriptor.rs")).unwrap();
    assert!(!has_public_field(&own, "Descriptor") && !tokens(&own).contains(&"DerefMut"));
    assert_no_faults("unsafe code believes what a descriptor says", descriptor_makers);

    assert!(has_public_field("pub struct Descriptor(pub(crate) DescriptorFields);", "Descriptor"));
    let source = "fn f() -> Descriptor { Descriptor(DescriptorFields { drop: None, ..*Descriptor::of_tag() }) }";
    assert_eq!(descriptor_makers(Path::new("store/keys.rs"), source), ["Descriptor (", "DescriptorFields {"]);
}
