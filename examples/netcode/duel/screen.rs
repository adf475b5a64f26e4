//! A renderer without a window. Its query does not rewind, so it hears of whatever a rewind has altered.

use crate::{Fallible, parts::Position};
use transecs::prelude::*;

/// Stands for a handle into a graphics library. It is not `Clone`, and no checkpoint, save or checksum has it.
#[derive(Component)]
#[component(transient)]
struct Sprite {
    cell: i32,
}

#[derive(Default)]
pub struct Screen {
    moved: Query<(Entity, &'static Position, Option<&'static mut Sprite>), Changed<Position>>,
    commands: Commands,
}

impl Screen {
    /// Moves or makes the sprites of what has changed, and fails unless all are then in place.
    pub fn draw(&mut self, world: &mut World) -> Fallible<()> {
        for (entity, at, sprite) in self.moved.iter_mut(world) {
            match sprite {
                Some(sprite) => sprite.cell = at.0,
                None => self.commands.insert(entity, Sprite { cell: at.0 }),
            }
        }
        self.commands.apply(world)?;

        for (entity, at, sprite) in world.iter::<(Entity, &Position, Option<&Sprite>)>() {
            if sprite.is_none_or(|sprite| sprite.cell != at.0) {
                return Err(format!("the screen does not show where {entity} is").into());
            }
        }
        Ok(())
    }
}
