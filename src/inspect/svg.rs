//! Draws a layout as an SVG picture, whose size is bounded however many tables and components there are.
//!
//! All text goes through `Escaped` and is written only as an element's content, so a name cannot inject markup.

use super::grid::{Cell, Grid};
use super::layout::{Layout, Line};
use super::names::{printable, size, with_note, with_noun};
use super::sorted;
use alloc::{format, string::String, string::ToString, vec::Vec};
use core::cmp::Reverse;
use core::fmt::{self, Write};

const MAX_BANDS: usize = 64;
const MAX_LINES: usize = 40;
/// A name with more characters than this is cut short. Its tooltip has the whole name.
const MAX_NAME: usize = 28;

// Sizes in pixels. `CHARACTER` is slightly more than the width of a character in a 12-pixel monospace font.
const CHARACTER: usize = 8;
const LINE: usize = 24;
const MARGIN: usize = 16;
const MAX_GRID_WIDTH: usize = 896;
/// The width of each of the two totals on the right.
const TOTAL: usize = 11 * CHARACTER;

const STYLE: &str = "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1c2430}\
    .title{font-weight:bold}.note{fill:#5d6877}.mid{text-anchor:middle}.end{text-anchor:end}\
    .column{fill:#5b9fe3;stroke:#3b7cc0}.maybe{fill:#f2a541;stroke:#c9801c}.rest{fill:#98a2b0;stroke:#7b8594}\
    .gap{fill:#f2f4f7}.rows{fill:#98a2b0}";

impl Layout {
    /// Draws the layout as an SVG document, with a tooltip on each name and cell.
    /// [`World::layout`](crate::World::layout) has an example.
    ///
    /// With more than 64 tables, each cell adds up several adjacent tables. With more than 40 components, the 39 that
    /// take the most bytes get a line each, and the rest share the last line.
    pub fn to_svg(&self) -> String {
        Picture::new(self).to_string()
    }
}

/// One line of the picture: a component, or the sum of the components that have no line of their own.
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
        if label.chars().count() > MAX_NAME {
            label = label.chars().take(MAX_NAME - 1).chain(['…']).collect();
        }
        let class = if line.maybe { "maybe" } else { "column" };
        Strip { label, note: line.note, tooltip: with_note(&line.name, line.note), class, cells: grid.cells(&[line]) }
    }

    fn all(lines: &[Line], grid: &Grid<'_>) -> Vec<Strip> {
        let by_size = lines.iter().map(|line| (Reverse((line.bytes(), line.values())), line));
        let mut named: Vec<_> = sorted(by_size.collect()).into_iter().map(|(_, line)| line).collect();
        let others = named.split_off(if lines.len() > MAX_LINES { MAX_LINES - 1 } else { lines.len() });
        let mut strips = Vec::new();
        for (_, line) in sorted(named.into_iter().map(|line| (&line.short_name, line)).collect()) {
            strips.push(Strip::of(line, grid));
        }
        if !others.is_empty() {
            let label = format!("{} others", others.len());
            strips.push(Strip { tooltip: label.clone(), label, note: "", class: "rest", cells: grid.cells(&others) });
        }
        strips
    }
}

struct Picture<'a> {
    layout: &'a Layout,
    grid: Grid<'a>,
    strips: Vec<Strip>,
    /// The x coordinates of the notes and of the first band, and the width of a band.
    notes: usize,
    left: usize,
    band: usize,
    /// Whether a band is wide enough to show numbers.
    shows_numbers: bool,
}

impl<'a> Picture<'a> {
    fn new(layout: &'a Layout) -> Picture<'a> {
        let grid = Grid::new(layout, MAX_BANDS);
        let strips = Strip::all(&layout.lines, &grid);
        let (mut label_width, mut note_width) = (width_for("table"), width_for(""));
        let mut wanted = width_for(&size(9_999_000));
        for strip in &strips {
            label_width = label_width.max(width_for(&strip.label));
            note_width = note_width.max(width_for(strip.note));
            for cell in &strip.cells {
                wanted = wanted.max(width_for(&cell.label()));
            }
        }
        for rows in &grid.rows {
            wanted = wanted.max(width_for(&rows.to_string()));
        }
        let (notes, left) = (MARGIN + label_width, MARGIN + label_width + note_width);
        let band = wanted.min(MAX_GRID_WIDTH / grid.rows.len());
        Picture { layout, grid, strips, notes, left, band, shows_numbers: band == wanted }
    }

    fn x(&self, band: usize) -> usize {
        self.left + band * self.band
    }

    /// The x coordinates at which the two totals end: that of values, and that of bytes.
    fn totals(&self) -> [usize; 2] {
        [1, 2].map(|total| self.x(self.grid.rows.len()) + total * TOTAL)
    }

    fn headings(&self, f: &mut fmt::Formatter<'_>, y: usize) -> fmt::Result {
        text(f, (MARGIN, y), "note", "table")?;
        let every =
            if self.shows_numbers { 1 } else { width_for(&self.layout.rows.len().to_string()).div_ceil(self.band) };
        for band in (0..self.grid.rows.len()).step_by(every.next_power_of_two()) {
            text(f, (self.x(band) + self.band / 2, y), "note mid", &(band * self.grid.span).to_string())?;
        }
        let [all, bytes] = self.totals();
        text(f, (all, y), "note end", "all")?;
        text(f, (bytes, y), "note end", "bytes")
    }

    /// Draws a line with one figure for each band, followed by their sum. The figures are numbers if they fit, and
    /// otherwise bars.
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
            if self.shows_numbers {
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
            let (tables, columns) = (self.grid.heading(band), with_noun(cell.columns, "column", "columns"));
            let tooltip = format!("table {tables}: {} values in {columns}, {}", cell.label(), size(cell.bytes));
            self.rect(f, (band, y), LINE - 4, (strip.class, share), &tooltip)?;
            if self.shows_numbers {
                text(f, (self.x(band) + self.band / 2, y), "mid", &cell.label())?;
            }
        }
        let [values, bytes] = self.totals();
        text(f, (values, y), "end", &strip.cells.iter().map(|cell| cell.values).sum::<usize>().to_string())?;
        text(f, (bytes, y), "end", &size(strip.cells.iter().map(|cell| cell.bytes).sum()))?;
        writeln!(f, "</g>")
    }

    /// Draws a rectangle in a band, standing on the bottom of the line whose top is `y`.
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
        let mut legend =
            String::from("Blue: a column. Orange: with presence bits. Shade: the share of rows with a value.");
        if self.grid.span > 1 {
            write!(legend, " A cell adds up {} tables.", self.grid.span)?;
        }
        let y = |line: usize| MARGIN / 2 + line * LINE;
        let below = 3 + self.strips.len();
        let width = MARGIN + bytes.max(MARGIN + width_for(&summary).max(width_for(&legend)));
        let height = y(below + 2) + MARGIN / 2;

        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
        writeln!(f, r#"viewBox="0 0 {width} {height}" role="img"><title>{}</title>"#, Escaped(&summary))?;
        writeln!(f, r#"<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>"#)?;
        text(f, (MARGIN, y(0)), "title", &summary)?;
        self.headings(f, y(1))?;
        self.figures(f, y(2), ("rows", all), &self.grid.rows, |rows| rows.to_string())?;
        for (line, strip) in self.strips.iter().enumerate() {
            self.strip(f, y(3 + line), strip)?;
        }
        let sizes = self.grid.bytes();
        self.figures(f, y(below), ("bytes", bytes), &sizes, size)?;
        text(f, (MARGIN, y(below + 1)), "note", &legend)?;
        writeln!(f, "</svg>")
    }
}

/// The width in pixels of a text, plus one space.
fn width_for(text: &str) -> usize {
    // From U+1100 on, where the East Asian scripts begin, a glyph may be two characters wide.
    let characters: usize = text.chars().map(|c| if c < '\u{1100}' { 1 } else { 2 }).sum();
    (characters + 1) * CHARACTER
}

/// Writes printable text in the line whose top is `y`.
fn text(f: &mut fmt::Formatter<'_>, (x, y): (usize, usize), class: &str, content: &str) -> fmt::Result {
    writeln!(f, r#"<text class="{class}" x="{x}" y="{}">{}</text>"#, y + LINE * 2 / 3, Escaped(content))
}

/// Escapes printable text for use as the content of an XML element.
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
