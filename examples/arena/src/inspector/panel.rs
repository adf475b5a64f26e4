//! Lays the inspector out, and turns clicks and keys into calls on its `State`.

use super::details::{self, Line};
use super::state::State;
use super::tree::Row;
use super::widgets::{Ink, LETTER, Pen, ROW, Scroll, Skins, cut_bottom, cut_left, cut_right, cut_top};
use macroquad::prelude::*;
use macroquad::ui::{Id, root_ui};
use transecs::{Disabled, Entity, Registry, World};

const HEADING: f32 = 24.0;
const NAME_COLUMN: f32 = 18.0 * LETTER;

/// It needs the window, from `new` on.
pub struct Inspector {
    open: bool,
    skins: Skins,
    panel: Panel,
}

impl Inspector {
    pub fn new() -> Inspector {
        Inspector { open: false, skins: Skins::new(&mut root_ui()), panel: Panel::default() }
    }

    /// Whether a value is being typed, so that no key is meant for the game.
    pub fn has_keyboard(&self) -> bool {
        self.panel.state.draft.is_some()
    }

    pub fn has_mouse(&self) -> bool {
        let dragging = self.panel.tree_scroll.dragging || self.panel.details_scroll.dragging;
        self.open && (dragging || area().contains(mouse_position().into()))
    }

    /// Call it in every frame, after the game has read its keys: the Enter that ends an edit is then still hidden.
    pub fn run(&mut self, world: &mut World, registry: &Registry) {
        self.open ^= is_key_pressed(KeyCode::F1);
        let clicked_away = is_mouse_button_pressed(MouseButton::Left) && !self.has_mouse();
        if !self.open || clicked_away || is_key_pressed(KeyCode::Escape) {
            self.panel.state.cancel();
        }
        self.panel.state.follow(world, registry);
        if self.open {
            self.skins.window(&mut root_ui(), area(), |pen| self.panel.show(pen, world, registry));
        }
    }
}

fn area() -> Rect {
    Rect::new(10.0, 56.0, 490.0, (screen_height() - 92.0).max(360.0))
}

#[derive(Default)]
struct Panel {
    state: State,
    tree_scroll: Scroll,
    details_scroll: Scroll,
    /// An entity to scroll the tree to.
    sought: Option<Entity>,
    /// Counts the drafts, so that each gets a text field with no history.
    drafts: Id,
    draft_is_new: bool,
}

impl Panel {
    fn show(&mut self, pen: &mut Pen, world: &mut World, registry: &Registry) {
        let mut area = area();
        let footer = cut_bottom(&mut area, 2.0 * HEADING + 3.0 * ROW + 8.0);
        let details = cut_bottom(&mut area, HEADING + 7.0 * ROW + 4.0);
        self.tree(pen, area, world, registry);
        self.details(pen, details, world, registry);
        self.footer(pen, footer);
        if is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::KpEnter) {
            self.state.apply(world, registry);
        }
    }

    fn tree(&mut self, pen: &mut Pen, mut area: Rect, world: &World, registry: &Registry) {
        pen.heading(cut_top(&mut area, HEADING), &format!("{} entities", world.len()), "F1: close");
        cut_top(&mut area, 2.0);
        let rows = self.state.tree.rows(world);
        if let Some(index) = self.sought.take().and_then(|sought| rows.iter().position(|row| row.entity == sought)) {
            self.tree_scroll.show(area, index);
        }
        for (mut line, &Row { entity, depth }) in self.tree_scroll.list(pen, area, &rows) {
            cut_left(&mut line, depth as f32 * 2.0 * LETTER);
            let (mut fold, children) = (cut_left(&mut line, 3.0 * LETTER), world.children(entity).len());
            if children > 0 {
                if pen.button(fold, false) {
                    self.state.tree.toggle(entity);
                }
                cut_left(&mut fold, LETTER);
                pen.text(fold, Ink::Accent, if self.state.tree.is_unfolded(entity) { "-" } else { "+" });
            }
            if pen.button(line, self.state.selected == Some(entity)) {
                self.state.select(world, entity);
            }

            let disabled = world.has::<Disabled>(entity);
            let remark = match (disabled, children) {
                (false, 0) => String::new(),
                (true, 0) => " disabled ".into(),
                (false, _) => format!(" ({children}) "),
                (true, _) => format!(" disabled ({children}) "),
            };
            let mut names = registry.names_of(world, entity).unwrap_or_default();
            names.retain(|&name| name != "transecs:disabled");
            let (id_ink, ink) = if disabled { (Ink::Dim, Ink::Dim) } else { (Ink::Accent, Ink::Plain) };
            let id = format!("{:<7} ", entity.to_string());
            cut_left(&mut line, 3.0);
            pen.text(cut_left(&mut line, id.len() as f32 * LETTER), id_ink, &id);
            pen.text(cut_right(&mut line, remark.len() as f32 * LETTER), Ink::Dim, &remark);
            pen.text(line, ink, &names.join(" "));
        }
    }

    fn details(&mut self, pen: &mut Pen, mut area: Rect, world: &mut World, registry: &Registry) {
        let heading = cut_top(&mut area, HEADING);
        let Some(entity) = self.state.selected else { return pen.heading(heading, "No selection", "") };
        pen.heading(heading, &format!("Entity {entity}"), "");
        cut_top(&mut area, 2.0);
        let lines = details::lines(world, registry, entity).unwrap_or_default();
        for (mut area, line) in self.details_scroll.list(pen, area, &lines) {
            let arrow = |outward| if outward { "->" } else { "<-" };
            let mut remove = cut_right(&mut area, 3.0 * LETTER);
            let (left, right) = match line {
                Line::Value { name, text } => {
                    if pen.button(area, self.state.draft.as_ref().is_some_and(|draft| draft.name == *name)) {
                        self.state.edit(world, registry, name);
                        (self.drafts, self.draft_is_new) = (self.drafts + 1, true);
                    }
                    if self.state.can_remove(world) {
                        if pen.button(remove, false) {
                            self.state.remove(world, registry, name);
                        }
                        cut_left(&mut remove, LETTER);
                        pen.text(remove, Ink::Dim, "x");
                    }
                    (name.as_str(), text.clone())
                }
                &Line::Link { ref relation, outward, other } => {
                    if pen.button(area, false) {
                        self.state.select(world, other);
                        self.sought = Some(other);
                    }
                    (relation.as_str(), format!("{} {other}", arrow(outward)))
                }
                &Line::ManyLinks { ref relation, outward, count } => {
                    (relation.as_str(), format!("{} {count} entities", arrow(outward)))
                }
                Line::Unregistered(count) => ("", format!("and {count} that the registry does not name")),
            };
            cut_left(&mut area, LETTER);
            let ink = if matches!(line, Line::Value { .. }) { Ink::Accent } else { Ink::Dim };
            pen.text(cut_left(&mut area, NAME_COLUMN), ink, left);
            pen.text(area, Ink::Plain, &right);
        }
    }

    fn footer(&mut self, pen: &mut Pen, mut area: Rect) {
        let heading = cut_top(&mut area, HEADING);
        area = Rect::new(area.x + LETTER, area.y + 6.0, area.w - 2.0 * LETTER, area.h - 6.0);
        if let Some(draft) = &mut self.state.draft {
            pen.heading(heading, &format!("New {}, in RON", draft.name), "Enter: apply    Esc: cancel");
            // The click that starts a draft is outside the field, and would undo the selection.
            let select_all = !is_mouse_button_pressed(MouseButton::Left) && std::mem::take(&mut self.draft_is_new);
            // Id 1 is the window's.
            pen.field(1 + self.drafts, cut_top(&mut area, HEADING - 2.0), &mut draft.text, select_all);
            cut_top(&mut area, 4.0);
        } else if self.state.selected.is_none() {
            pen.heading(heading, "", "Click an entity to select it, or + to unfold it");
        } else {
            pen.heading(heading, "", "Click a value to edit it, or a link to follow it");
        }
        if let Some(problem) = &self.state.problem {
            pen.paragraph(area, Ink::Alarm, problem);
        }
    }
}
