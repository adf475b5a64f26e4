//! Writes a run into the README, `docs/performance.md`, its chart, `design/layout.md` and `targets.md`. Only the text
//! between `<!-- begin NAME -->` and `<!-- end NAME -->` in a page is changed.

mod builds;
mod chart;
mod headlines;
mod layout;
mod machine;
mod readme;
mod tables;

pub use builds::OtherBuilds;

use crate::measure::{Effort, Measured};
use crate::targets::{self, Target};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Run<'a> {
    pub results: &'a [Measured],
    pub others: &'a OtherBuilds,
    pub engines: &'a [&'a str],
    pub targets: &'a [Target],
    pub effort: Effort,
}

/// Its name in the markers, and its text.
type Section = (&'static str, fn(&Run) -> Result<String, String>);

const CHART: &str = "docs/performance.svg";
const PAGES: [(&str, &[Section]); 4] = [
    ("README.md", &[("speed", readme::speed)]),
    ("design/layout.md", &[("trade", layout::trade)]),
    (
        "docs/performance.md",
        &[
            ("machine", |run| Ok(machine::describe(run.effort))),
            ("results", |run| Ok(tables::results(run.results, run.engines))),
            ("loops", |run| Ok(tables::loops(run.results))),
            ("builds", |run| tables::builds(run.results, run.others)),
            ("loops-v3", |run| Ok(tables::loops(&run.others.x86_64_v3))),
        ],
    ),
    (
        "benches/peers/targets.md",
        &[("targets", |run| Ok(tables::targets(&targets::score(run.targets, run.results, run.engines))))],
    ),
];

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn replace(page: &str, section: &str, text: &str) -> Result<String, String> {
    let (begin, end) = (format!("<!-- begin {section} -->"), format!("<!-- end {section} -->"));
    let missing = || format!("needs a line `{begin}` and, after it, a line `{end}`");
    let (before, rest) = page.split_once(&begin).ok_or_else(missing)?;
    let (_, after) = rest.split_once(&end).ok_or_else(missing)?;
    Ok(format!("{before}{begin}\n\n{}\n\n{end}{after}", text.trim_end()))
}

/// The path and text of each page as it is now, with its sections filled from `run`, or else emptied.
fn filled(run: Option<&Run>) -> Result<Vec<(&'static str, String)>, String> {
    let mut pages = vec![];
    for (path, sections) in PAGES {
        let mut page = fs::read_to_string(in_repository(path)).map_err(|e| format!("{path}: {e}"))?;
        for (section, text) in sections {
            let text = run.map_or(Ok(String::new()), text)?;
            page = replace(&page, section, &text).map_err(|problem| format!("{path} {problem}"))?;
        }
        pages.push((path, page));
    }
    Ok(pages)
}

/// Fails if a page has no place for a section.
pub fn check_pages() -> Result<(), String> {
    filled(None).map(drop)
}

pub fn write(run: &Run) -> Result<(), String> {
    for (path, text) in filled(Some(run))?.into_iter().chain([(CHART, chart::draw(run.results))]) {
        fs::write(in_repository(path), text).map_err(|e| format!("{path}: {e}"))?;
        eprintln!("wrote {path}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_text_between_the_markers_is_replaced() {
        let page = "before\n<!-- begin a -->\nold\n<!-- end a -->\nafter\n";
        let once = replace(page, "a", "new\n").unwrap();
        assert_eq!(once, "before\n<!-- begin a -->\n\nnew\n\n<!-- end a -->\nafter\n");
        assert_eq!(replace(&once, "a", "new\n").unwrap(), once);
    }

    #[test]
    fn missing_or_reversed_markers_are_refused() {
        for page in ["", "<!-- begin a -->", "<!-- end a --><!-- begin a -->", "<!-- begin b --><!-- end b -->"] {
            assert!(replace(page, "a", "new").is_err_and(|e| e.contains("<!-- begin a -->")), "{page}");
        }
    }

    #[test]
    fn the_pages_have_a_place_for_every_section() {
        check_pages().unwrap();
    }

    #[test]
    fn no_table_has_a_stray_row() {
        for (path, _) in PAGES {
            let page = fs::read_to_string(in_repository(path)).unwrap();
            for pair in Vec::from_iter(page.lines()).windows(2).filter(|p| p.iter().all(|l| l.starts_with('|'))) {
                assert_eq!(pair[0].matches('|').count(), pair[1].matches('|').count(), "{path}: {}", pair[1]);
            }
        }
    }

    #[test]
    #[cfg_attr(not(feature = "default"), ignore = "needs every engine")]
    fn every_headline_and_target_names_variants_that_exist() {
        let results = || {
            let variants = crate::engines::ALL.iter().flat_map(|e| e.variants().into_iter().map(move |v| (e, v)));
            let mut rows = Vec::from_iter(variants.map(|(e, v)| (v.workload.name, e.name, e.role, v.name, 1.0)));
            rows.sort_by_key(|row| row.0);
            Vec::from_iter(rows.into_iter().map(Measured::made_up))
        };
        let run = Run {
            results: &results(),
            others: &OtherBuilds { default_profile: results(), x86_64_v3: results() },
            engines: &Vec::from_iter(crate::engines::ALL.iter().map(|e| e.name)),
            targets: &targets::parse(include_str!("../../targets.tsv")).unwrap(),
            effort: Effort::PUBLISH,
        };
        filled(Some(&run)).unwrap();
        let summary = targets::score(run.targets, run.results, run.engines).summary;
        assert!(!summary.contains("missing"), "{summary}");
    }
}
