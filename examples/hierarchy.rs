//! Transform propagation: `ChildOf` links make a scene graph, and `cascade_from` visits what has moved, with parents
//! first. `Up` gives each body the light of the nearest star above it.
//!
//! ```sh
//! cargo run --example hierarchy
//! ```

use transecs::{ErrorKind, Param, Relinked, Result, Up, prelude::*};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Transform {
    x: f32,
    y: f32,
    angle: f32,
}

impl Transform {
    /// Where something is that lies at `inner` as seen from `self`.
    fn then(self, inner: Transform) -> Transform {
        let (sin, cos) = self.angle.sin_cos();
        Transform {
            x: self.x + inner.x * cos - inner.y * sin,
            y: self.y + inner.x * sin + inner.y * cos,
            angle: self.angle + inner.angle,
        }
    }
}

/// Relative to the parent. Whatever has one gets a `Global` too.
#[derive(Component)]
#[component(tracked, requires(Global))]
struct Relative(Transform);

/// Relative to the world. Only `propagate` writes it.
#[derive(Component, Default)]
struct Global(Transform);

/// Radians in each frame.
#[derive(Component)]
struct Spin(f32);

#[derive(Component)]
struct Name(&'static str);

#[derive(Component)]
struct Star;

#[derive(Default)]
struct Scene {
    world: World,
    spinners: Query<(&'static mut Relative, &'static Spin)>,
    moved: Query<Entity, Changed<Relative>>,
    reparented: Param<Relinked<'static, ChildOf>>,
    transforms: Query<(&'static Relative, &'static mut Global)>,
    roots: Query<Entity, Without<Targets<ChildOf>>>,
}

impl Scene {
    fn body(&mut self, name: &'static str, orbit: f32, spin: f32) -> Entity {
        self.world.spawn((Name(name), Relative(Transform { x: orbit, ..Transform::default() }), Spin(spin)))
    }

    /// Returns how many transforms it has had to update.
    fn frame(&mut self) -> Result<usize> {
        for (mut relative, spin) in self.spinners.iter_mut(&mut self.world).filter(|(_, spin)| spin.0 != 0.0) {
            relative.0.angle += spin.0;
        }
        self.propagate()
    }

    fn propagate(&mut self) -> Result<usize> {
        let (moved, mut reparented, mut transforms) =
            self.world.split((&mut self.moved, &mut self.reparented, &mut self.transforms))?;
        let mut updated = 0;
        transforms.cascade_from::<ChildOf>(moved.iter().chain(reparented.read()), |parent, (relative, global)| {
            global.0 = parent.map_or(relative.0, |(_, parent)| parent.0.then(relative.0));
            updated += 1;
        });
        Ok(updated)
    }

    /// Prints each tree, and checks every transform against a walk up its ancestors.
    fn show(&mut self, title: &str) -> Result<()> {
        println!("{title}");
        let world = &self.world;
        for entity in self.roots.iter(world).flat_map(|root| [root].into_iter().chain(world.descendants(root))) {
            let (Name(name), Relative(relative), Global(global), star) =
                world.fetch::<(&Name, &Relative, &Global, Option<Up<ChildOf, &Name, With<Star>>>)>(entity)?;
            let light = star.map_or(String::new(), |star| format!("  lit by the {}", star.0));
            let indent = "  ".repeat(1 + world.ancestors(entity).count());
            println!("{:16} {:7.2} {:7.2}{light}", format!("{indent}{name}"), global.x, global.y);

            let mut expected = *relative;
            for ancestor in world.ancestors(entity) {
                expected = world.get::<Relative>(ancestor)?.0.then(expected);
            }
            assert!((global.x - expected.x).hypot(global.y - expected.y) < 1e-3, "{name} belongs at {expected:?}");
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut scene = Scene::default();
    // Children are spawned first here: a cascade does not depend on the order of the rows.
    let probe = scene.body("probe", 1.0, 0.0);
    let moon = scene.body("moon", 5.0, 0.05);
    let phobos = scene.body("phobos", 3.0, 0.0);
    let earth = scene.body("earth", 50.0, 0.02);
    let mars = scene.body("mars", 76.0, 0.03);
    let sun = scene.body("sun", 0.0, 0.01);
    scene.world.insert(sun, Star)?;
    for (child, parent) in [(earth, sun), (mars, sun), (moon, earth), (probe, moon), (phobos, mars)] {
        scene.world.relate(child, ChildOf, parent)?;
    }
    (0..60).try_for_each(|_| scene.frame().map(drop))?;
    scene.show("after 60 frames")?;

    // `ChildOf` is exclusive, so a new parent replaces the old. Children keep the order that they are given.
    scene.world.relate(probe, ChildOf, mars)?;
    scene.world.reorder_source::<ChildOf>(mars, probe, 0)?;
    assert!(scene.world.children(mars).eq([probe, phobos]));
    assert_eq!(scene.world.children(moon).count(), 0);
    assert_eq!(scene.propagate()?, 1, "nothing else has moved");
    scene.show("the probe reaches mars")?;

    // It is acyclic, so a loop is refused and nothing changes.
    let refusal = scene.world.relate(sun, ChildOf, moon).expect_err("the sun is an ancestor of the moon");
    assert_eq!((refusal.kind(), scene.world.parent(sun)), (ErrorKind::Cycle, None));
    println!("refused: {refusal}");

    // Despawning a parent takes its descendants along, but not a child that was set free.
    scene.world.unrelate::<ChildOf>(probe, mars)?;
    scene.world.despawn(mars)?;
    assert!(!scene.world.contains(phobos) && scene.world.contains(probe));
    scene.frame()?;
    scene.show("mars is gone")?;
    scene.world.check()
}
