//! Large values on a small stack, and tables that outgrow the address space.

use transecs::{Disabled, prelude::*};

const LARGE: usize = 64 << 10;

#[derive(Component, Relation, Clone)]
struct Chunk([u8; LARGE]);

#[derive(Component, Clone)]
#[component(maybe, tracked)]
struct Overlay([u8; LARGE], String);

#[derive(Component, Clone, Copy)]
struct Small(u8);

#[derive(Component)]
#[component(requires(Chunk))]
struct Needy;

#[derive(Bundle)]
struct Region {
    ground: (Chunk, Small),
    hidden: Disabled,
}

impl Default for Chunk {
    fn default() -> Chunk {
        Chunk([7; LARGE])
    }
}

fn chunk() -> Chunk {
    Chunk::default()
}

fn holds_chunk(world: &World, entity: Entity) -> bool {
    world.get::<Chunk>(entity).is_ok_and(|chunk| chunk.0 == [7; LARGE])
}

/// Each call stores or fetches a 64 KB value, and says whether it arrived.
const CALLS: &[(&str, fn(&mut World, Entity) -> bool)] = &[
    ("spawn", |world, _| {
        let entity = world.spawn((chunk(), Small(0)));
        holds_chunk(world, entity)
    }),
    ("spawn_batch", |world, _| {
        let entities: Vec<_> = world.spawn_batch((0..9).map(|n| (chunk(), Small(n)))).collect();
        entities.into_iter().all(|entity| holds_chunk(world, entity))
    }),
    ("insert", |world, e| world.insert(e, (chunk(), Small(0))).is_ok() && holds_chunk(world, e)),
    ("overwrite", |world, e| {
        (0..2).for_each(|_| world.insert(e, Overlay([1; LARGE], "new".into())).unwrap());
        world.get::<Overlay>(e).is_ok_and(|overlay| overlay.0[0] == 1 && overlay.1 == "new")
    }),
    ("derived", |world, e| {
        world.insert(e, Region { ground: (chunk(), Small(1)), hidden: Disabled }).unwrap();
        holds_chunk(world, e) && world.get::<Small>(e).unwrap().0 == 1
    }),
    ("required", |world, e| world.insert(e, Needy).is_ok() && holds_chunk(world, e)),
    ("take", |world, e| world.insert(e, Needy).is_ok() && world.take::<Chunk>(e).is_ok_and(|chunk| chunk.0[0] == 7)),
    ("insert_resource", |world, _| {
        world.insert_resource(chunk());
        world.has_resource::<Chunk>()
    }),
    ("take_resource", |world, _| {
        let own = world.component::<Chunk>();
        world.insert(own, Needy).is_ok() && world.take_resource::<Chunk>().is_ok()
    }),
    ("set_key", |world, e| {
        let key = world.define("chunk");
        world.set_key(e, key, chunk()).is_ok() && world.has_id(e, key)
    }),
    ("relate", |world, e| world.relate(e, chunk(), e).is_ok() && world.link::<Chunk>(e, e).is_ok()),
    ("send", |world, _| {
        world.send(chunk());
        world.subscribe::<Chunk>().read(world).len() == 1
    }),
    ("trigger", |world, e| world.trigger(e, chunk()).is_ok()),
    ("clone and restore", |world, e| {
        world.insert(e, Needy).and(world.remove::<Needy>(e)).unwrap();
        let (copy, snapshot) = (world.clone_entity(e).unwrap(), world.snapshot().unwrap());
        world.restore(&snapshot).is_ok() && holds_chunk(world, copy)
    }),
    ("Commands::spawn", |world, _| {
        world.run(|commands: &mut Commands| commands.spawn((chunk(), Small(0)))).unwrap();
        world.iter::<&Chunk>().count() == 1
    }),
    ("Commands::insert", |world, e| {
        let mut commands = Commands::new();
        commands.insert(e, (chunk(), Small(0)));
        commands.apply(world).is_ok() && holds_chunk(world, e)
    }),
    ("Commands::relate", |world, e| {
        let mut commands = Commands::new();
        commands.relate(e, chunk(), e);
        commands.apply(world).is_ok() && world.link::<Chunk>(e, e).is_ok()
    }),
    ("Commands::insert_resource", |world, _| {
        let mut commands = Commands::new();
        commands.insert_resource(chunk());
        commands.apply(world).is_ok() && world.has_resource::<Chunk>()
    }),
    ("Spawner::spawn", |world, _| {
        let entity = world.run(|mut spawner: Spawner| spawner.spawn((chunk(), Small(0)))).unwrap();
        holds_chunk(world, entity)
    }),
];

/// Windows gives `main` 1 MB. An overflow ends the process, with the name of the call as that of its thread.
#[test]
#[cfg_attr(any(miri, transecs_sanitized), ignore = "frames are padded")]
fn a_64_kb_value_fits_through_every_call_on_a_stack_of_1_mb() {
    for &(name, call) in CALLS {
        for hooked in [false, true] {
            let run = move || {
                let mut world = World::new();
                if hooked {
                    world.on_set::<Chunk>(|_, _| {});
                    world.on_replace::<Overlay>(|_, _| {});
                    world.on_remove::<Chunk>(|_, _| {});
                    world.on_relate::<Chunk>(|_, _, _| {});
                }
                let entity = world.spawn(());
                call(&mut world, entity) && world.check().is_ok()
            };
            let thread = std::thread::Builder::new().name(name.into()).stack_size(1 << 20).spawn(run).unwrap();
            assert!(thread.join().unwrap(), "{name}");
        }
    }
}

/// 65,536 rows of 16 KiB take 1 GiB, and twice that is more than an allocation can have.
#[cfg(target_pointer_width = "32")]
mod address_space {
    use crate::common::panic_message;
    use std::sync::Mutex;
    use transecs::prelude::*;

    #[derive(Component, Relation, Clone)]
    struct Tile(#[allow(dead_code)] [u8; 16 << 10]);
    #[derive(Component, Clone)]
    struct Name(String);

    const FULL: usize = 1 << 16;
    const TILE: Tile = Tile([0; 16 << 10]);

    /// There is room for one of these tests at a time.
    static ALONE: Mutex<()> = Mutex::new(());

    #[test]
    fn a_table_that_cannot_grow_panics_with_the_world_unchanged() {
        let (_alone, mut world) = (ALONE.lock(), World::new());
        let [hub, outsider] = [(); 2].map(|()| world.spawn(()));
        let all: Vec<_> = (0..FULL).map(|_| world.spawn(TILE)).collect();
        assert!(panic_message(|| world.spawn(TILE)).contains("address space"));
        assert!(panic_message(|| world.insert(outsider, TILE)).contains("address space"));
        assert!(panic_message(|| world.clone_entity(all[0])).contains("address space"));
        world.relate(all[0], ChildOf, hub).unwrap();
        assert_eq!((world.len(), world.has::<Tile>(outsider)), (FULL + 2, false));
        world.check().unwrap();
    }

    #[test]
    fn a_link_whose_value_has_no_room_is_not_half_made() {
        let (_alone, mut world) = (ALONE.lock(), World::new());
        let all: Vec<_> = (0..=FULL).map(|_| world.spawn(())).collect();
        let refused = all.iter().position(|&source| {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.relate(source, TILE, all[0]))).is_err()
        });
        assert_eq!(world.sources::<Tile>(all[0]).len(), refused.unwrap());
        world.check().unwrap();
    }

    #[test]
    fn a_pool_that_cannot_double_grows_by_less() {
        #[derive(Component)]
        #[component(maybe)]
        struct Decal(#[allow(dead_code)] Tile);

        let (_alone, mut world) = (ALONE.lock(), World::new());
        (0..=FULL).for_each(|_| _ = world.spawn(Decal(TILE)));
        assert_eq!(world.iter::<&Decal>().count(), FULL + 1);
        world.check().unwrap();
    }

    #[test]
    fn a_restore_has_room_for_a_table_that_could_not_double() {
        let (_alone, mut world) = (ALONE.lock(), World::new());
        let all: Vec<_> = world.spawn_batch((0..=FULL + 1).map(|_| (Name("a name".into()), TILE))).collect();
        let snapshot = world.snapshot().unwrap();
        world.despawn(all[FULL]).unwrap();
        world.compact();
        world.restore(&snapshot).unwrap();
        assert!(all.iter().all(|&entity| world.get::<Name>(entity).unwrap().0 == "a name"));
        world.check().unwrap();
    }
}
