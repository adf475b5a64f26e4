//! A layout as a picture, whose size is bounded however many tables and components there are.
//!
//! Text reaches the picture only through `Escaped`, and only as an element's content, so no name becomes markup.

use super::grid::{Cell, Grid};
use super::layout::{Layout, Line};
use super::names::{counted, noted, printable, size};
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::cmp::Reverse;
use core::fmt::{self, Write};

const MOST_BANDS: usize = 64;
const MOST_LINES: usize = 40;
/// The characters of a name that are shown. Its tooltip has them all.
const LONGEST_NAME: usize = 28;

// In pixels. `CHARACTER` is a little more than the width of one in a 12-pixel monospace font.
const CHARACTER: usize = 8;
const LINE: usize = 24;
const MARGIN: usize = 16;
const WIDEST_GRID: usize = 896;
/// Each of the two totals on the right.
const TOTAL: usize = 11 * CHARACTER;

const STYLE: &str = "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1c2430}\
    .title{font-weight:bold}.note{fill:#5d6877}.mid{text-anchor:middle}.end{text-anchor:end}\
    .column{fill:#5b9fe3;stroke:#3b7cc0}.maybe{fill:#f2a541;stroke:#c9801c}.rest{fill:#98a2b0;stroke:#7b8594}\
    .gap{fill:#f2f4f7}.rows{fill:#98a2b0}";

impl Layout {
    /// The layout as an SVG document, with a tooltip on each name and cell.
    ///
    /// Past 64 tables, neighbours are added up. Past 40 components, those with the most bytes keep their lines and the
    /// others share the last.
    pub fn to_svg(&self) -> String {
        Picture::new(self).to_string()
    }
}

/// One line of the picture: a component, or all that have no line of their own.
struct Strip {
    label: String,
    note: &'static str,
    tooltip: String,
    class: &'static str,
    cells: Vec<Cell>,
}

impl Strip {
    fn of(line: &Line, grid: &Grid<'_>) -> Strip {
        let mut label = printable(&line.short_name);
        if label.chars().count() > LONGEST_NAME {
            label = label.chars().take(LONGEST_NAME - 1).chain(['…']).collect();
        }
        let class = if line.maybe { "maybe" } else { "column" };
        Strip { label, note: line.note, tooltip: noted(&line.name, line.note), class, cells: grid.cells([line]) }
    }

    fn all(lines: &[Line], grid: &Grid<'_>) -> Vec<Strip> {
        let mut named: Vec<_> = lines.iter().collect();
        named.sort_by_cached_key(|line| Reverse((line.bytes(), line.values())));
        let others = named.split_off(if lines.len() > MOST_LINES { MOST_LINES - 1 } else { lines.len() });
        named.sort_by_key(|&line| (&line.short_name, line));
        let mut strips: Vec<_> = named.into_iter().map(|line| Strip::of(line, grid)).collect();
        if !others.is_empty() {
            let label = format!("{} others", others.len());
            strips.push(Strip { tooltip: label.clone(), label, note: "", class: "rest", cells: grid.cells(others) });
        }
        strips
    }
}

struct Picture<'a> {
    layout: &'a Layout,
    grid: Grid<'a>,
    strips: Vec<Strip>,
    /// Where the notes and the first band begin, and the width of a band.
    notes: usize,
    left: usize,
    band: usize,
    /// Whether a band is wide enough for its numbers.
    roomy: bool,
}

impl<'a> Picture<'a> {
    fn new(layout: &'a Layout) -> Picture<'a> {
        let grid = Grid::new(layout, MOST_BANDS);
        let strips = Strip::all(&layout.lines, &grid);
        let notes = MARGIN + room_for(strips.iter().map(|strip| &*strip.label).chain(["table"]));
        let left = notes + room_for(strips.iter().map(|strip| strip.note));
        let numbers = strips.iter().flat_map(|strip| &strip.cells).map(Cell::label);
        let wanted = room_for(numbers.chain(grid.rows.iter().map(usize::to_string)).chain([size(9_999_000)]));
        let band = wanted.min(WIDEST_GRID / grid.rows.len());
        Picture { layout, grid, strips, notes, left, band, roomy: band == wanted }
    }

    fn x(&self, band: usize) -> usize {
        self.left + band * self.band
    }

    /// Where the totals end: that of values, and that of bytes.
    fn totals(&self) -> [usize; 2] {
        [1, 2].map(|total| self.x(self.grid.rows.len()) + total * TOTAL)
    }

    fn headings(&self, f: &mut fmt::Formatter<'_>, y: usize) -> fmt::Result {
        text(f, (MARGIN, y), "note", "table")?;
        let every = if self.roomy { 1 } else { room_for([self.layout.rows.len().to_string()]).div_ceil(self.band) };
        for band in (0..self.grid.rows.len()).step_by(every.next_power_of_two()) {
            text(f, (self.x(band) + self.band / 2, y), "note mid", &(band * self.grid.span).to_string())?;
        }
        self.totals().into_iter().zip(["all", "bytes"]).try_for_each(|(x, name)| text(f, (x, y), "note end", name))
    }

    /// A line with a figure for each band and their sum: as numbers where there is room, and otherwise as bars.
    fn figures(
        &self,
        f: &mut fmt::Formatter<'_>,
        y: usize,
        (name, sum_x): (&str, usize),
        figures: &[usize],
        show: fn(usize) -> String,
    ) -> fmt::Result {
        text(f, (MARGIN, y), "note", name)?;
        let most = figures.iter().copied().fold(1, usize::max) as u64;
        for (band, &figure) in figures.iter().enumerate() {
            if self.roomy {
                text(f, (self.x(band) + self.band / 2, y), "mid", &show(figure))?;
            } else {
                let height = (figure as u64 * (LINE as u64 - 4)).div_ceil(most) as usize;
                let tooltip = format!("{name} in table {}: {}", self.grid.heading(band), show(figure));
                self.rect(f, (band, y), height, ("rows", 1.0), &tooltip)?;
            }
        }
        text(f, (sum_x, y), "end", &show(figures.iter().sum()))
    }

    fn strip(&self, f: &mut fmt::Formatter<'_>, y: usize, strip: &Strip) -> fmt::Result {
        writeln!(f, "<g><title>{}</title>", Escaped(&strip.tooltip))?;
        text(f, (MARGIN, y), "name", &strip.label)?;
        text(f, (self.notes, y), "note", strip.note)?;
        let (left, width) = (self.left, self.x(strip.cells.len()) - self.left);
        writeln!(f, r#"<rect class="gap" x="{left}" y="{}" width="{width}" height="{}"/>"#, y + 1, LINE - 2)?;
        for (band, cell) in strip.cells.iter().enumerate().filter(|(_, cell)| cell.columns > 0) {
            let share = (cell.values as f32 / self.grid.rows[band].max(1) as f32).min(1.0);
            let (tables, columns) = (self.grid.heading(band), counted(cell.columns, "column", "columns"));
            let tooltip = format!("table {tables}: {} values in {columns}, {}", cell.label(), size(cell.bytes));
            self.rect(f, (band, y), LINE - 4, (strip.class, share), &tooltip)?;
            if self.roomy {
                text(f, (self.x(band) + self.band / 2, y), "mid", &cell.label())?;
            }
        }
        let [values, bytes] = self.totals();
        text(f, (values, y), "end", &strip.cells.iter().map(|cell| cell.values).sum::<usize>().to_string())?;
        text(f, (bytes, y), "end", &size(strip.cells.iter().map(|cell| cell.bytes).sum()))?;
        writeln!(f, "</g>")
    }

    /// A box that stands on the bottom of a band's place in a line.
    fn rect(
        &self,
        f: &mut fmt::Formatter<'_>,
        (band, y): (usize, usize),
        height: usize,
        (class, shade): (&str, f32),
        tooltip: &str,
    ) -> fmt::Result {
        let (x, y, width) = (self.x(band) + 2, y + LINE - 2 - height, self.band - 4);
        write!(f, r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="{height}" "#)?;
        writeln!(f, r#"fill-opacity="{shade:.2}"><title>{}</title></rect>"#, Escaped(tooltip))
    }
}

impl fmt::Display for Picture<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (summary, [all, bytes]) = (self.layout.summary(), self.totals());
        let mut key =
            String::from("Blue: a column. Orange: with presence bits. Shade: the share of rows with a value.");
        if self.grid.span > 1 {
            write!(key, " A cell adds up {} tables.", self.grid.span)?;
        }
        let y = |line: usize| MARGIN / 2 + line * LINE;
        let below = 3 + self.strips.len();
        let (width, height) = (MARGIN + bytes.max(MARGIN + room_for([&summary, &key])), y(below + 2) + MARGIN / 2);

        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
        writeln!(f, r#"viewBox="0 0 {width} {height}" role="img"><title>{}</title>"#, Escaped(&summary))?;
        writeln!(f, r#"<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>"#)?;
        text(f, (MARGIN, y(0)), "title", &summary)?;
        self.headings(f, y(1))?;
        self.figures(f, y(2), ("rows", all), &self.grid.rows, |rows| rows.to_string())?;
        self.strips.iter().enumerate().try_for_each(|(line, strip)| self.strip(f, y(3 + line), strip))?;
        let sizes: Vec<_> = self.grid.cells(&self.layout.lines).iter().map(|cell| cell.bytes).collect();
        self.figures(f, y(below), ("bytes", bytes), &sizes, size)?;
        text(f, (MARGIN, y(below + 1)), "note", &key)?;
        writeln!(f, "</svg>")
    }
}

/// The width of the longest text, and a space.
fn room_for(texts: impl IntoIterator<Item: AsRef<str>>) -> usize {
    // Outside the alphabets of Europe and western Asia, a glyph may take two places.
    let places = |text: &str| text.chars().map(|c| if c < '\u{1100}' { 1 } else { 2 }).sum();
    (texts.into_iter().map(|text| places(text.as_ref())).fold(0, usize::max) + 1) * CHARACTER
}

/// Writes printable text in the line whose top is `y`.
fn text(f: &mut fmt::Formatter<'_>, (x, y): (usize, usize), class: &str, content: &str) -> fmt::Result {
    writeln!(f, r#"<text class="{class}" x="{x}" y="{}">{}</text>"#, y + LINE * 2 / 3, Escaped(content))
}

/// Printable text as the content of an element.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            _ => f.write_char(c),
        })
    }
}
