//! Transform propagation: `ChildOf` links make a scene graph, and `cascade` visits it with parents first.
//!
//! ```sh
//! cargo run --example hierarchy
//! ```

use transecs::{ErrorKind, Result, prelude::*};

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
#[component(requires(Global))]
struct Relative(Transform);

/// Relative to the world. Only `propagate` writes it.
#[derive(Component, Default)]
struct Global(Transform);

/// Radians in each frame.
#[derive(Component)]
struct Spin(f32);

#[derive(Component)]
struct Name(&'static str);

#[derive(Default)]
struct Scene {
    world: World,
    spinners: Query<(&'static mut Relative, &'static Spin)>,
    transforms: Query<(&'static Relative, &'static mut Global)>,
    roots: Query<Entity, Without<Targets<ChildOf>>>,
}

impl Scene {
    fn body(&mut self, name: &'static str, orbit: f32, spin: f32) -> Entity {
        self.world.spawn((Name(name), Relative(Transform { x: orbit, ..Transform::default() }), Spin(spin)))
    }

    fn frame(&mut self) {
        self.spinners.iter_mut(&mut self.world).for_each(|(relative, spin)| relative.0.angle += spin.0);
        self.propagate();
    }

    fn propagate(&mut self) {
        self.transforms.view_mut(&mut self.world).cascade::<ChildOf>(|parent, (relative, global)| {
            global.0 = parent.map_or(relative.0, |(_, parent)| parent.0.then(relative.0));
        });
    }

    /// Prints each tree, and checks every transform against a walk up its ancestors.
    fn show(&mut self, title: &str) -> Result<()> {
        println!("{title}");
        let world = &self.world;
        for entity in self.roots.iter(world).flat_map(|root| [root].into_iter().chain(world.descendants(root))) {
            let (Name(name), Relative(relative), Global(global)) =
                world.fetch::<(&Name, &Relative, &Global)>(entity)?;
            let indent = "  ".repeat(1 + world.ancestors(entity).count());
            println!("{:16} {:7.2} {:7.2}", format!("{indent}{name}"), global.x, global.y);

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
    // Children are spawned first here: `cascade` does not depend on the order of the rows.
    let probe = scene.body("probe", 1.0, 0.0);
    let moon = scene.body("moon", 5.0, 0.05);
    let phobos = scene.body("phobos", 3.0, 0.0);
    let earth = scene.body("earth", 50.0, 0.02);
    let mars = scene.body("mars", 76.0, 0.03);
    let sun = scene.body("sun", 0.0, 0.01);
    for (child, parent) in [(earth, sun), (mars, sun), (moon, earth), (probe, moon), (phobos, mars)] {
        scene.world.relate(child, ChildOf, parent)?;
    }
    (0..60).for_each(|_| scene.frame());
    scene.show("after 60 frames")?;

    // `ChildOf` is exclusive, so a new parent replaces the old. Children keep the order that they are given.
    scene.world.relate(probe, ChildOf, mars)?;
    scene.world.reorder_source::<ChildOf>(mars, probe, 0)?;
    assert!(scene.world.children(mars).eq([probe, phobos]));
    assert_eq!(scene.world.children(moon).count(), 0);
    scene.frame();
    scene.show("the probe reaches mars")?;

    // It is acyclic, so a loop is refused and nothing changes.
    let refusal = scene.world.relate(sun, ChildOf, moon).expect_err("the sun is an ancestor of the moon");
    assert_eq!((refusal.kind(), scene.world.parent(sun)), (ErrorKind::Cycle, None));
    println!("refused: {refusal}");

    // Despawning a parent takes its descendants along, but not a child that was set free.
    scene.world.unrelate::<ChildOf>(probe, mars)?;
    scene.world.despawn(mars)?;
    assert!(!scene.world.contains(phobos) && scene.world.contains(probe));
    scene.frame();
    scene.show("mars is gone")?;
    scene.world.check()
}
