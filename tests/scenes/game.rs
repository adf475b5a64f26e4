//! The types of the samples.

use serde::{Deserialize, Serialize};
use transecs::{Registry, prelude::*};

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Position(pub f32, pub f32);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(tracked)]
pub struct Health(pub u32);

/// Neither `Clone` nor in a file.
#[derive(Component, Default, Debug, PartialEq)]
pub struct Sprite(pub u8);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(requires(Sprite))]
pub struct Hero;

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Homing {
    #[component(entities)]
    pub target: Option<Entity>,
    pub speed: f32,
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(maybe)]
pub enum Mood {
    Calm,
    Angry { at: String },
}

#[derive(Component, Serialize, Deserialize)]
pub struct Socket(pub u8);

#[derive(Relation, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Likes(pub f32);

#[derive(Relation, Serialize, Deserialize, Clone)]
#[relation(acyclic)]
pub struct Follows;

pub fn registry() -> Registry {
    Registry::new()
        .component::<Position>("position")
        .component::<Health>("health")
        .component::<Hero>("hero")
        .component::<Homing>("homing")
        .component::<Mood>("mood")
        .component::<Socket>("socket")
        .relation::<Likes>("likes")
        .relation::<Follows>("follows")
        .keyed::<i64>("mana")
        .skip::<Sprite>()
        .dropped("hunger")
}
