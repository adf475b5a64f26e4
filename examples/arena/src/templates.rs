//! Brings the templates of `templates.ron` into a world.

use crate::{Fallible, parts::*};
use transecs::{Result, Scene, prelude::*};

/// Spawns the scene, and keeps its roots as the resource [`Templates`].
pub fn spawn(world: &mut World) -> Fallible<()> {
    let scene = read(include_str!("../templates.ron")).map_err(|error| format!("templates.ron: {error}"))?;
    let labels = world.spawn_scene(&scene)?;
    let find = |label| labels.get(label).ok_or_else(|| format!("templates.ron has no entity `{label}`"));
    let (ship, shot, hive, drone) = (find("ship")?, find("shot")?, find("hive")?, find("drone")?);
    world.insert_resource(Templates { ship, shot, hive, drone });
    Ok(check(world).map_err(|error| format!("templates.ron: {error}"))?)
}

fn read(text: &str) -> Fallible<Scene> {
    let mut ron = ron::Deserializer::from_str(text)?;
    let scene = Scene::read(&registry(), &mut ron).map_err(|error| match ron.remainder().trim() {
        // A wrong name or link is reported once all has been read, so RON's position says nothing of it.
        "" => error.to_string(),
        _ => ron.span_error(ron::Error::Message(error.to_string())).to_string(),
    })?;
    ron.end().map_err(|error| ron.span_error(error))?;
    Ok(scene)
}

/// Fails unless the templates are there, with all that the game reads from them.
pub fn check(world: &World) -> Result<()> {
    let &Templates { ship, shot, hive, drone } = world.resource()?;
    world.get::<Health>(ship)?;
    world.get::<Weapon>(shot)?;
    world.fetch::<(&Enemy, &Health)>(hive)?;
    world.get::<Enemy>(drone)?;
    Ok(())
}
