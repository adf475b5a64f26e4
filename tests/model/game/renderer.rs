//! What watches the game without rewinding, and gives its entities transient components. The game that runs straight
//! has no renderer, so nothing that one does may show in a frame's results.

use super::log::Report;
use super::types::*;
use crate::common::{Drops, Random};
use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet};
use transecs::*;

type Numbers = BTreeMap<Entity, u32>;

fn numbers<T: Component>(world: &World, get: fn(&T) -> u32) -> Numbers {
    world.iter::<(Entity, &T, Has<Disabled>)>().map(|it| (it.0, get(it.1))).collect()
}

fn disabled(world: &World) -> BTreeSet<Entity> {
    world.iter::<(Entity, &Disabled)>().map(|it| it.0).collect()
}

trait Mirror {
    fn numbers(&self, world: &World) -> Numbers;

    /// Forgets each value that is not what it was `before`, so that it must be reported again.
    fn forget_altered(&mut self, world: &World, before: &Numbers);

    /// A query misses what happened just before a row was disabled, if it runs before that is enabled. So the rows
    /// that are `missed` and still disabled are copied unasked.
    fn read(&mut self, world: &mut World, missed: &BTreeSet<Entity>);

    /// Who counts as changed or as added after `tick`.
    fn news(&mut self, world: &World, tick: Tick) -> Vec<Entity>;
}

/// Three copies of every `T`, which learn of values only from the queries.
struct Copies<T: Tracked> {
    get: fn(&T) -> u32,
    changed: Query<(Entity, &'static T), Changed<T>>,
    added: Query<(Entity, &'static T, Has<Disabled>), Added<T>>,
    /// The twin of `changed`.
    dynamic: Option<DynamicQuery>,
    tick: Option<Tick>,
    by_changed: Numbers,
    by_tick: Numbers,
    by_added: BTreeSet<Entity>,
}

fn mirror<T: Tracked>(get: fn(&T) -> u32) -> Box<dyn Mirror> {
    let (changed, added, by_changed, by_tick, by_added) = Default::default();
    Box::new(Copies { get, changed, added, dynamic: None, tick: None, by_changed, by_tick, by_added })
}

impl<T: Tracked> Mirror for Copies<T> {
    fn numbers(&self, world: &World) -> Numbers {
        numbers(world, self.get)
    }

    fn forget_altered(&mut self, world: &World, before: &Numbers) {
        for (entity, _) in self.numbers(world).iter().filter(|it| before.get(it.0) != Some(it.1)) {
            self.by_changed.remove(entity);
            self.by_tick.remove(entity);
            self.by_added.remove(entity);
        }
    }

    fn read(&mut self, world: &mut World, missed: &BTreeSet<Entity>) {
        let (name, get, truth, disabled) = (type_name::<T>(), self.get, self.numbers(world), disabled(world));
        match self.tick.replace(world.tick()) {
            // This is no run, so it takes nothing from the next.
            Some(tick) => self.by_tick.extend(self.changed.view_since(world, tick).iter().map(|it| (it.0, get(it.1)))),
            None => self.by_tick.clone_from(&truth),
        }
        let (changed, mut twins) = (Vec::from_iter(self.changed.iter(world).map(|it| (it.0, get(it.1)))), Vec::new());
        let id = world.component::<T>();
        let list = |chunk: DynamicChunk<'_>| {
            twins.extend(chunk.entities().iter().copied().zip(chunk.read(0)?.iter().map(get)));
            Ok(())
        };
        self.dynamic
            .get_or_insert_with(|| DynamicQuery::new().read(id).changed(id))
            .for_each_chunk(world, list)
            .unwrap();
        assert_eq!(twins, changed, "what a dynamic query finds changed of {name}");
        self.by_changed.extend(changed);
        self.by_added.extend(self.added.iter(world).map(|it| it.0));
        self.by_added.retain(|entity| truth.contains_key(entity));
        assert_eq!(truth.keys().find(|it| !self.by_added.contains(it)), None, "`Added` has missed a {name}");
        for (copy, reader) in [(&mut self.by_changed, "Changed"), (&mut self.by_tick, "view_since")] {
            copy.retain(|entity, _| truth.contains_key(entity));
            copy.extend(missed.intersection(&disabled).filter_map(|it| truth.get_key_value(it)));
            for (entity, number) in truth.iter().filter(|it| !disabled.contains(it.0)) {
                let copied = copy.get(entity).map(|it| it & !HIDDEN);
                assert_eq!(copied, Some(number & !HIDDEN), "`{reader}` has missed the {name} of {entity}");
            }
        }
    }

    fn news(&mut self, world: &World, tick: Tick) -> Vec<Entity> {
        let mut news = Vec::from_iter(self.changed.view_since(world, tick).iter().map(|it| it.0));
        news.extend(self.added.view_since(world, tick).iter().map(|it| it.0));
        news
    }
}

/// How the world's contents are replaced.
#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Rewind,
    Restore,
    #[cfg(feature = "serde")]
    Load,
}

pub struct Renderer {
    mirrors: Vec<Box<dyn Mirror>>,
    disabled: BTreeSet<Entity>,
    /// Those that the game has disabled since the last read.
    missed: BTreeSet<Entity>,
    score: Param<Option<Res<'static, Score>>>,
    /// `None` if a read must report it.
    known_score: Option<u32>,
    hits: Subscription<Hit>,
    noises: Subscription<Noise>,
    unread: Vec<u64>,
    losses: Param<(Removed<'static, Health>, Relinked<'static, ChildOf>)>,
    /// Whether the game has done nothing since the last jump.
    has_jumped: bool,
    tick: Tick,
    drops: Drops,
    serial: u32,
    /// The entity of a type, which gets transient values too.
    host: Entity,
}

fn transients(world: &World, host: Entity) -> [Numbers; 2] {
    let sprite = |it: &Sprite| Some(it.0).filter(|_| it.1.is_alive()).expect("a stored value was dropped");
    let mesh = |it: &Mesh| Some(it.0[19]).filter(|_| it.1.is_alive()).expect("a stored value was dropped");
    let mut values = [numbers(world, sprite), numbers(world, mesh)];
    values[0].extend(world.get(host).map(|it| (host, sprite(it))));
    values[1].extend(world.get(host).map(|it| (host, mesh(it))));
    values
}

fn score(world: &World) -> Option<u32> {
    world.resource::<Score>().ok().map(Score::get)
}

impl Renderer {
    pub fn new(world: &mut World) -> Renderer {
        let mirrors = [mirror(Health::get), mirror(Chill::get), mirror(Route::get), mirror(Team::get)];
        let mut renderer = Renderer {
            mirrors: mirrors.into_iter().chain([mirror(|mesh: &Mesh| mesh.0[19])]).collect(),
            disabled: disabled(world),
            missed: disabled(world),
            score: Param::new(),
            known_score: None,
            hits: world.subscribe(),
            noises: world.subscribe(),
            unread: Vec::new(),
            losses: Param::new(),
            has_jumped: false,
            tick: world.tick(),
            drops: Drops::default(),
            serial: 0,
            host: world.component::<Score>(),
        };
        renderer.hits.read(world).for_each(drop);
        renderer.noises.read(world).for_each(drop);
        renderer.read(world);
        renderer
    }

    /// After each action.
    pub fn follow(&mut self, world: &mut World) {
        let before = std::mem::replace(&mut self.disabled, disabled(world));
        self.missed.extend(self.disabled.difference(&before));
        self.has_jumped = false;
        self.follow_tick(world);
    }

    /// After each frame.
    pub fn expect_messages(&mut self, report: &Report) {
        self.unread.extend(report.get::<Hit>("sent"));
    }

    fn follow_tick(&mut self, world: &mut World) {
        let before = std::mem::replace(&mut self.tick, world.tick());
        assert!(before <= self.tick, "the tick went back");
    }

    pub fn read(&mut self, world: &mut World) {
        self.mirrors.iter_mut().for_each(|mirror| mirror.read(world, &self.missed));
        self.missed.clear();

        let (score, (mut removed, mut relinked)) = world.split((&mut self.score, &mut self.losses)).unwrap();
        let losses = removed.read().count() + relinked.read().count();
        assert!(!self.has_jumped || losses == 0, "removals or relinks outlived a jump");
        assert_eq!((removed.missed(), relinked.missed()), (0, 0));
        let known = std::mem::replace(&mut self.known_score, score.as_ref().map(|it| it.get() & !HIDDEN));
        assert!(score.is_none_or(|it| it.is_changed()) || known == self.known_score, "`Res` has missed a change");

        assert_eq!(Vec::from_iter(self.hits.read(world).map(|it| u64::from(it.0))), self.unread, "the kept messages");
        assert_eq!(Vec::from_iter(self.noises.read(world).map(|it| u64::from(it.0))), self.unread, "other messages");
        assert_eq!((self.hits.missed(), self.noises.missed()), (0, 0));
        self.unread.clear();
    }

    /// Gives a few entities a transient value, or takes it away.
    pub fn dress(&mut self, world: &mut World, random: &mut Random) {
        let mut entities = Vec::from_iter(world.iter::<(Entity, Has<Disabled>)>().map(|it| it.0));
        let youngest = entities.iter().copied().max_by_key(|it| (it.to_bits() >> 32, it.index()));
        entities.extend(self.disabled.iter().chain(&[self.host; 4]));
        for entity in (0..4).map(|_| random.one_of(&entities)).chain(youngest) {
            self.serial += 1;
            match self.serial % 9 {
                0 => world.remove::<(Sprite, Mesh)>(entity),
                1..5 => world.insert(entity, Sprite(self.serial, self.drops.token())),
                _ => world.insert(entity, Mesh([self.serial; 20], self.drops.token())),
            }
            .unwrap();
        }
    }

    /// Makes the jump, unless a panic stops it, and returns who counts as changed or as added because of it.
    pub fn jump(&mut self, world: &mut World, kind: Jump, jump: impl FnOnce(&mut World)) -> Vec<Entity> {
        let before = Vec::from_iter(self.mirrors.iter().map(|mirror| mirror.numbers(world)));
        let (mut expected, old_score, restores, tick) =
            (transients(world, self.host), score(world), world.restores(), world.tick());
        jump(world);
        world.check().unwrap();
        self.follow_tick(world);
        if world.restores() == restores {
            assert_eq!(transients(world, self.host), expected, "the transient values");
            return Vec::new();
        }

        let stays = matches!(kind, Jump::Rewind | Jump::Restore);
        expected.iter_mut().for_each(|values| values.retain(|&entity, _| stays && world.contains(entity)));
        assert_eq!(transients(world, self.host), expected, "the transient values");
        let living = self.drops.counts().into_iter().filter(|&drops| drops == 0).count();
        assert_eq!(living, expected[0].len() + expected[1].len(), "the transient values that are not dropped");

        self.mirrors.iter_mut().zip(&before).for_each(|(mirror, before)| mirror.forget_altered(world, before));
        self.known_score.take_if(|_| score(world) != old_score);
        (self.disabled, self.has_jumped) = (disabled(world), true);
        self.unread.clear();
        self.mirrors.iter_mut().flat_map(|mirror| mirror.news(world, tick)).collect()
    }

    pub fn finish(self, world: World) {
        drop(world);
        self.drops.assert_each_once();
    }
}
