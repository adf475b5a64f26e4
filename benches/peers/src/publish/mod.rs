//! Writes a run into `docs/performance.md` and `docs/performance.svg`. Of the page, only what stands between
//! `<!-- begin NAME -->` and `<!-- end NAME -->` is changed.

mod chart;
mod machine;
mod tables;

use crate::measure::Measured;
use crate::targets::Score;
use std::fs;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/performance.md");
const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/performance.svg");
const SECTIONS: [&str; 4] = ["machine", "results", "loops", "targets"];

fn replace(page: &str, section: &str, text: &str) -> Result<String, String> {
    let (begin, end) = (format!("<!-- begin {section} -->"), format!("<!-- end {section} -->"));
    let missing = || format!("docs/performance.md needs a line `{begin}` and, after it, a line `{end}`");
    let (before, rest) = page.split_once(&begin).ok_or_else(missing)?;
    let (_, after) = rest.split_once(&end).ok_or_else(missing)?;
    Ok(format!("{before}{begin}\n\n{}\n\n{end}{after}", text.trim_end()))
}

/// The page as it is now, with `texts` in its `SECTIONS`.
fn filled(texts: [String; 4]) -> Result<String, String> {
    let page = fs::read_to_string(PAGE).map_err(|e| format!("{PAGE}: {e}"))?;
    SECTIONS.iter().zip(texts).try_fold(page, |page, (section, text)| replace(&page, section, &text))
}

/// Fails if the page has no place for a section.
pub fn check_page() -> Result<(), String> {
    filled(Default::default()).map(drop)
}

pub fn write(results: &[Measured], engines: &[&str], score: &Score, rounds: usize) -> Result<(), String> {
    let page = filled([
        machine::describe(rounds),
        tables::results(results, engines),
        tables::loops(results),
        tables::targets(score),
    ])?;
    for (path, text) in [(PAGE, page), (CHART, chart::draw(results))] {
        fs::write(path, text).map_err(|e| format!("{path}: {e}"))?;
    }
    eprintln!("wrote docs/performance.md and docs/performance.svg");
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
    fn the_page_has_a_place_for_every_section() {
        check_page().unwrap();
    }
}
