//! What is selected and what is being typed, and the changes that come of it.
//!
//! After `follow`, the selection is alive, and a draft is for a component that it has.

use super::{text, tree::Tree};
use transecs::{Disabled, Entity, Registry, World};

/// A new value for a component of the selected entity, as far as it has been typed.
pub struct Draft {
    pub name: String,
    pub text: String,
}

#[derive(Default)]
pub struct State {
    pub tree: Tree,
    pub selected: Option<Entity>,
    pub draft: Option<Draft>,
    /// What last went wrong.
    pub problem: Option<String>,
    restores: u64,
}

impl State {
    /// Catches up with whatever the game has done to the world.
    pub fn follow(&mut self, world: &World, registry: &Registry) {
        let replaced = std::mem::replace(&mut self.restores, world.restores()) != world.restores();
        self.tree.forget_dead(world);
        let Some(entity) = self.selected else { return };
        if !world.contains(entity) {
            // After a rewind the same handle may be given to another entity, so it is not kept in case it comes back.
            self.selected = None;
            self.abandon(format!("entity {entity} is gone"));
        } else if let Some(Draft { name, .. }) = &self.draft {
            if replaced {
                self.abandon("the world was rewound or loaded, so the edit was dropped".into());
            } else if let Err(error) = registry.get(world, entity, name) {
                self.abandon(error.to_string());
            }
        }
    }

    fn abandon(&mut self, problem: String) {
        (self.draft, self.problem) = (None, Some(problem));
    }

    pub fn select(&mut self, world: &World, entity: Entity) {
        self.cancel();
        self.selected = Some(entity);
        self.tree.reveal(world, entity);
    }

    /// Starts a draft from the present value.
    pub fn edit(&mut self, world: &World, registry: &Registry, name: &str) {
        let Some(entity) = self.selected else { return };
        match text::get(world, registry, entity, name) {
            Ok(text) => (self.draft, self.problem) = (Some(Draft { name: name.into(), text }), None),
            Err(error) => self.abandon(error.to_string()),
        }
    }

    /// A draft that is refused stays, to be corrected.
    pub fn apply(&mut self, world: &mut World, registry: &Registry) {
        let (Some(entity), Some(draft)) = (self.selected, &self.draft) else { return };
        match text::set(world, registry, entity, &draft.name, &draft.text) {
            Ok(()) => self.cancel(),
            Err(error) => self.problem = Some(error.to_string()),
        }
    }

    pub fn cancel(&mut self) {
        (self.draft, self.problem) = (None, None);
    }

    /// A disabled entity may be a template, whose components a game counts on finding.
    pub fn can_remove(&self, world: &World) -> bool {
        self.selected.is_some_and(|entity| !world.has::<Disabled>(entity))
    }

    pub fn remove(&mut self, world: &mut World, registry: &Registry, name: &str) {
        if let Some(entity) = self.selected.filter(|_| self.can_remove(world)) {
            self.draft = None;
            self.problem = registry.remove(world, entity, name).err().map(|error| error.to_string());
        }
    }
}
