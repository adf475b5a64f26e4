//! Every page of the README, `docs/` and `design/` that shows Rust is run by `src/doctests.rs`.

#![cfg(not(any(miri, target_family = "wasm")))]

use std::{fs, path::Path};

/// Whether a page has a fenced block that rustdoc takes for Rust, as it does one that names no language.
fn shows_rust(page: &str) -> bool {
    let mut openings = page.lines().filter_map(|line| line.trim_start().strip_prefix("```")).step_by(2);
    openings.any(|info| {
        let first = info.split([',', ' ']).next().unwrap_or_default();
        ["", "rust", "compile_fail", "should_panic", "no_run"].contains(&first)
    })
}

#[test]
fn only_the_opening_of_a_block_decides_its_language() {
    assert!(!shows_rust("```sh\nls\n```\n\n```text\nrust\n```"));
    for info in ["", "rust", "rust,no_run", "compile_fail"] {
        assert!(shows_rust(&format!("```sh\nls\n```\n\n```{info}\nlet x = 1;\n```")), "{info}");
    }
}

#[test]
fn every_page_with_a_rust_block_is_a_doctest() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
    let mut pages = Vec::new();
    for folder in ["", "docs/", "design/"] {
        let names = fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        pages.extend(names.map(|name| format!("{folder}{}", name.display())));
    }
    pages.retain(|page| page.ends_with(".md") && shows_rust(&read(page)));
    assert!(pages.contains(&"README.md".into()));

    let source = read("src/doctests.rs");
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let listed: Vec<_> = code.filter_map(|line| line.split('"').nth(1)).collect();
    pages.retain(|page| !listed.contains(&page.as_str()));
    assert!(pages.is_empty(), "list these pages in src/doctests.rs: {pages:?}");
    assert!(read("src/lib.rs").replace('\r', "").contains("#[cfg(doctest)]\nmod doctests;"));
}
