//! User code that fails or panics during a load leaves a valid world, and every value is dropped once.

use crate::common::{Drops, Token, planned_panic, survives};
use crate::game::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::cell::{Cell, RefCell};
use transecs::{Registry, prelude::*};

thread_local! {
    static DROPS: RefCell<Drops> = RefCell::default();
    /// How many more values can be made, and whether the one after that panics or only fails.
    static FUSE: Cell<(usize, bool)> = const { Cell::new((usize::MAX, false)) };
}

struct Counted(Token);

impl Counted {
    fn try_new() -> Option<Counted> {
        let (left, panics) = FUSE.get();
        if left == 0 && panics {
            planned_panic();
        }
        FUSE.set((left.checked_sub(1)?, panics));
        Some(Counted(DROPS.with_borrow_mut(Drops::token)))
    }

    fn bomb() -> Counted {
        Counted(DROPS.with_borrow_mut(Drops::bomb))
    }
}

impl Default for Counted {
    fn default() -> Counted {
        Counted::try_new().unwrap_or_else(|| planned_panic())
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        assert!(self.0.is_alive());
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Counted, D::Error> {
        <()>::deserialize(deserializer)?;
        Counted::try_new().ok_or_else(|| de::Error::custom("out of tokens"))
    }
}

#[derive(Component, Serialize, Deserialize, Default)]
#[component(requires(Cache))]
struct Plain(Counted);

#[derive(Component, Serialize, Deserialize, Default)]
#[component(maybe, tracked)]
struct Maybe(Counted);

#[derive(Component, Default)]
struct Cache(#[expect(dead_code, reason = "only dropped")] Counted);

#[derive(Component, Default)]
struct Device(Counted);

#[derive(Relation, Serialize, Deserialize, Default)]
struct Link(Counted);

fn registry() -> Registry {
    Registry::new().component::<Plain>("plain").component::<Maybe>("maybe").relation::<Link>("link").skip::<Cache>()
}

/// A load of this world deserializes 7 values, and then makes 2 defaults.
fn world() -> (World, [Entity; 2]) {
    let mut world = World::new();
    let [a, b] = [(); 2].map(|()| world.spawn((Plain::default(), Maybe::default())));
    world.relate(a, Link::default(), b).unwrap();
    world.relate(b, Link::default(), a).unwrap();
    world.insert_resource(Maybe::default());
    world.insert_transient_resource(Device::default());
    (world, [a, b])
}

#[test]
fn a_deserialize_or_default_that_fails_half_way_changes_nothing() {
    for format in FORMATS {
        let (mut world, [a, _]) = world();
        let saved = format.save(&world, &registry());
        world.despawn(a).unwrap();
        let before = format.save(&world, &registry());
        for made in 0..9 {
            FUSE.set((made, true));
            assert!(!survives(|| _ = format.load(&mut world, &registry(), &saved)));
            if made < 7 {
                FUSE.set((made, false));
                // postcard has no room for the message of a `Deserialize`, but the place is known in any format.
                let cause = if matches!(format, Format::Json) { "out of tokens" } else { "in table" };
                assert_says(format.load(&mut world, &registry(), &saved).unwrap_err(), &["in row", cause]);
            }
            world.check().unwrap();
            assert_eq!(format.save(&world, &registry()), before);
        }
        FUSE.set((usize::MAX, false));
        format.load(&mut world, &registry(), &saved).unwrap();
        assert!(world.contains(a) && world.resource::<Device>().unwrap().0.0.is_alive());
    }
    DROPS.with_borrow(Drops::assert_each_once);
}

#[test]
fn an_old_value_whose_drop_panics_leaves_the_loaded_world() {
    let plants: [fn(&mut World, Entity); 4] = [
        |world, entity| world.insert(entity, Plain(Counted::bomb())).unwrap(),
        |world, _| world.insert_resource(Maybe(Counted::bomb())),
        |world, entity| world.relate(entity, Link(Counted::bomb()), entity).unwrap(),
        |world, _| world.send(Counted::bomb()),
    ];
    for plant in plants {
        let (mut world, [a, b]) = world();
        let saved = Format::Json.save(&world, &registry());
        plant(&mut world, a);
        world.despawn(b).unwrap();
        assert!(!survives(|| _ = Format::Json.load(&mut world, &registry(), &saved)));
        world.check().unwrap();
        assert!(world.link::<Link>(a, b).unwrap().0.0.is_alive() && world.get::<Plain>(a).unwrap().0.0.is_alive());
        assert!(world.resource::<Device>().unwrap().0.0.is_alive());
    }
    DROPS.with_borrow(Drops::assert_each_once);
}
