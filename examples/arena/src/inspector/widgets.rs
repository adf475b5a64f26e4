//! The panel's look: coloured text, flat buttons and long lists, made of macroquad's widgets.
//!
//! Positions are in the pixels of the game's window.

use macroquad::prelude::*;
use macroquad::ui::{Id, Skin, Ui, widgets};

pub const ROW: f32 = 18.0;
/// The width of a character of macroquad's font, at `FONT_SIZE`.
pub const LETTER: f32 = 7.0;
const FONT_SIZE: u16 = 16;
const BASELINE: f32 = 13.0;
const SCROLL_BAR: f32 = 10.0;

const PAPER: Color = Color::new(0.045, 0.055, 0.11, 1.0);
const BAND: Color = Color::new(0.1, 0.125, 0.23, 1.0);
const CHOSEN: Color = Color::new(0.14, 0.27, 0.46, 1.0);

#[derive(Clone, Copy)]
pub enum Ink {
    Plain,
    Dim,
    Accent,
    Alarm,
}

/// A skin for each `Ink`, since a label takes its colour from the skin.
pub struct Skins([Skin; 4]);

impl Skins {
    pub fn new(ui: &mut Ui) -> Skins {
        let skins = [0xf0f4ff, 0x8c9ec7, 0x8ce6ff, 0xff9a5c].map(Color::from_hex).map(|ink| {
            let text = || ui.style_builder().font_size(FONT_SIZE).text_color(ink);
            let button = text().color(BLANK).color_hovered(BAND).color_clicked(CHOSEN);
            Skin {
                label_style: text().build(),
                button_style: button.color_selected(CHOSEN).color_selected_hovered(CHOSEN).build(),
                editbox_style: text().color(BLACK).color_clicked(BLACK).color_selected(CHOSEN).build(),
                window_style: text().color(PAPER).build(),
                margin: 0.0,
                ..ui.default_skin()
            }
        });
        // A new letter can make the font's texture grow, which garbles the frame, so all are measured beforehand.
        ui.push_skin(&skins[0]);
        ui.calc_size(&String::from_iter(' '..='~'));
        ui.pop_skin();
        Skins(skins)
    }

    /// Calls `fill` inside a fixed window.
    pub fn window(&self, ui: &mut Ui, area: Rect, fill: impl FnOnce(&mut Pen)) {
        ui.push_skin(&self.0[Ink::Plain as usize]);
        let window = widgets::Window::new(1, area.point(), area.size()).titlebar(false).movable(false);
        window.ui(ui, |ui| fill(&mut Pen { ui, skins: self, origin: area.point() }));
        ui.pop_skin();
    }
}

pub struct Pen<'a> {
    ui: &'a mut Ui,
    skins: &'a Skins,
    origin: Vec2,
}

impl Pen<'_> {
    /// One line, cut short if it does not fit.
    pub fn text(&mut self, area: Rect, ink: Ink, text: &str) {
        if text.is_empty() {
            return;
        }
        let room = (area.w / LETTER) as usize;
        let cut = text.chars().count() > room;
        let text = if cut { format!("{text:.0$}..", room.saturating_sub(2)) } else { text.into() };
        // A label centres its letters, however tall they are, and a row needs one baseline.
        let TextDimensions { width, height, offset_y } = measure_text(&text, None, FONT_SIZE, 1.0);
        let corner = vec2(area.x, area.y + BASELINE - offset_y) - self.origin;
        self.ui.push_skin(&self.skins.0[ink as usize]);
        widgets::Label::new(text).position(corner).size(vec2(width, height)).ui(self.ui);
        self.ui.pop_skin();
    }

    /// As many lines as fit, broken between words.
    pub fn paragraph(&mut self, mut area: Rect, ink: Ink, text: &str) {
        let mut line = String::new();
        for word in text.split_whitespace() {
            if (line.len() + word.len()) as f32 * LETTER > area.w && area.h >= 2.0 * ROW {
                self.text(cut_top(&mut area, ROW), ink, std::mem::take(&mut line).trim_end());
            }
            line.extend([word, " "]);
        }
        self.text(area, ink, line.trim_end());
    }

    pub fn heading(&mut self, area: Rect, title: &str, remark: &str) {
        self.ui.canvas().rect(area, None, BAND);
        let mut line = Rect::new(area.x + LETTER, area.center().y - ROW / 2.0, area.w - 2.0 * LETTER, ROW);
        self.text(cut_right(&mut line, remark.len() as f32 * LETTER), Ink::Dim, remark);
        self.text(line, Ink::Accent, title);
    }

    /// A button without a caption, to write on. Returns whether it was clicked.
    pub fn button(&mut self, area: Rect, selected: bool) -> bool {
        widgets::Button::new("").position(area.point() - self.origin).size(area.size()).selected(selected).ui(self.ui)
    }

    /// A text field that has the keyboard. Its caret and its undo history belong to the id.
    pub fn field(&mut self, id: Id, area: Rect, text: &mut String, select_all: bool) {
        self.ui.set_input_focus(id);
        let field = widgets::Editbox::new(id, area.size()).multiline(false).position(area.point());
        if select_all { field.select_all() } else { field }.ui(self.ui, text);
    }
}

/// How far a list is scrolled. Only the rows in sight are drawn, so a list can be of any length.
#[derive(Default)]
pub struct Scroll {
    first: usize,
    pub dragging: bool,
}

impl Scroll {
    /// Scrolls as little as brings a row into sight.
    pub fn show(&mut self, area: Rect, index: usize) {
        self.first = self.first.max((index + 1).saturating_sub((area.h / ROW) as usize)).min(index);
    }

    /// Follows the wheel and the scroll bar, and returns the items in sight, each with its place.
    pub fn list<'i, T>(&mut self, pen: &mut Pen, mut area: Rect, items: &'i [T]) -> Vec<(Rect, &'i T)> {
        let (mouse, wheel, room) = (Vec2::from(mouse_position()), mouse_wheel().1, (area.h / ROW) as usize);
        if area.contains(mouse) && wheel != 0.0 {
            // The size of a notch differs between platforms.
            self.first = self.first.saturating_add_signed(-3 * wheel.signum() as isize);
        }
        let (bar, last) = (cut_right(&mut area, SCROLL_BAR), items.len().saturating_sub(room));
        let height = (bar.h * room as f32 / items.len() as f32).max(ROW);
        self.dragging &= is_mouse_button_down(MouseButton::Left);
        self.dragging |= is_mouse_button_pressed(MouseButton::Left) && bar.contains(mouse);
        if self.dragging {
            self.first = ((mouse.y - bar.y - height / 2.0) / (bar.h - height) * last as f32).round() as usize;
        }
        self.first = self.first.min(last);
        if last > 0 {
            let top = bar.y + (bar.h - height) * self.first as f32 / last as f32;
            pen.ui.canvas().rect(Rect::new(bar.x + 2.0, top, bar.w - 4.0, height), None, CHOSEN);
        }
        items[self.first..].iter().take(room).map(|item| (cut_top(&mut area, ROW), item)).collect()
    }
}

/// Takes a strip off an area, and returns it. So do the next three.
pub fn cut_top(area: &mut Rect, height: f32) -> Rect {
    (area.y, area.h) = (area.y + height, area.h - height);
    Rect { y: area.y - height, h: height, ..*area }
}

pub fn cut_bottom(area: &mut Rect, height: f32) -> Rect {
    area.h -= height;
    Rect { y: area.bottom(), h: height, ..*area }
}

pub fn cut_left(area: &mut Rect, width: f32) -> Rect {
    (area.x, area.w) = (area.x + width, area.w - width);
    Rect { x: area.x - width, w: width, ..*area }
}

pub fn cut_right(area: &mut Rect, width: f32) -> Rect {
    area.w -= width;
    Rect { x: area.right(), w: width, ..*area }
}
