//! The game: a world, and the actions that a frame's input chooses among.
//!
//! An action does one kind of thing, so that no other write hides one that a checkpoint fails to notice. It depends
//! only on its seed and on what a rewind brings back.

use super::log::{Log, Report, bits};
use super::logic::Logic;
use super::types::*;
use crate::common::Random;
use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;
use transecs::*;

pub struct Action {
    pub name: String,
    pub run: fn(&mut Game),
}

#[derive(Default)]
pub struct Actions {
    pub all: Vec<Action>,
    /// How many at the start are of `logic`, without which nothing would be read.
    pub reactions: usize,
    /// Those that write through a view that may take several tables as one.
    pub walks: Range<usize>,
}

impl Actions {
    /// Adds actions that are about `T`.
    pub fn add<T>(&mut self, actions: &[(&str, fn(&mut Game))]) {
        let about = type_name::<T>().split('<').next().unwrap().rsplit("::").next().unwrap();
        self.all.extend(actions.iter().map(|&(name, run)| Action { name: format!("{name} {about}"), run }));
    }
}

pub static ACTIONS: LazyLock<Actions> = LazyLock::new(|| {
    let mut actions = Actions::default();
    super::logic::actions(&mut actions);
    actions.reactions = actions.all.len();
    super::writes::actions(&mut actions);
    super::structure::actions(&mut actions);
    super::links::actions(&mut actions);
    super::scripts::actions(&mut actions);
    actions
});

/// A place in `ACTIONS`, and a seed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Move(pub usize, pub u64);

impl Move {
    pub fn named(name: &str, seed: u64) -> Move {
        Move(ACTIONS.all.iter().position(|action| action.name == name).expect(name), seed)
    }
}

impl std::fmt::Debug for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&ACTIONS.all[self.0].name)
    }
}

/// How many ids only `spawn_at` gives out.
pub const EXTERNAL_IDS: u32 = 4;

/// What a dynamic query is kept for. The id is not enough, since ids are equal if their entities are, and on two
/// branches of a game one entity can be two different keys.
type Subject = (TypeId, Id);

pub struct Game {
    pub world: World,
    pub log: Log,
    pub logic: Logic,
    /// Entities that stand for types, and are given values and links.
    pub hosts: [Entity; 2],
    /// Is set by an action that may have touched the statues' table.
    pub disturbed: bool,
    /// Queries whose caches outlive rewinds. None of them asks what has changed.
    queries: HashMap<TypeId, Box<dyn Any>>,
    /// The same for dynamic queries, by the id that they write.
    pub writers: HashMap<Subject, DynamicQuery>,
    /// Those that ask what was added and what has changed of a key. They rewind.
    pub watchers: HashMap<Subject, [DynamicQuery; 2]>,
    /// Whether it has hooks from the start, and gives its keys some.
    pub has_hooks: bool,
    random: Random,
    /// Is added to every number, so that two games can differ in nothing but their values.
    salt: u32,
}

impl Game {
    pub fn new(seed: u64, salt: u32) -> Game {
        let (mut world, log) = (World::with_external_ids(EXTERNAL_IDS), Log::default());
        world.insert_transient_resource(log.clone());
        world.spawn_batch((0..3).map(|number| (Statue, Health::new(number + salt), Chill::new(number))));
        let [template, a, b, c, d, e] = [(); 6].map(|()| world.spawn(()));
        world.insert_resource(Book { tags: [a, b, c], relations: [d, e], template, hooked: false, extended: false });
        world.insert_resource(Score::new(salt));
        world.insert_resource(Weather::new(salt));
        let hosts = [world.component::<Score>(), world.relation::<Likes>()];
        let (has_hooks, (queries, writers, watchers)) = (seed.is_multiple_of(2), Default::default());
        let logic = Logic::new(&mut world, has_hooks);
        let mut game = Game {
            world,
            log,
            logic,
            hosts,
            disturbed: false,
            queries,
            writers,
            watchers,
            has_hooks,
            random: Random(seed),
            salt,
        };
        for number in 0..70 {
            let entity = game.world.spawn((Crowd, Position::new(number + salt), Health::new(number)));
            if number % 9 == 0 {
                game.world.insert(entity, (Chill::new(number), Burn::new(number))).unwrap();
            }
        }
        (0..3).for_each(|_| super::structure::populate(&mut game));
        super::structure::make_template(&mut game);
        game.log.take();
        game
    }

    /// Brings reserved entities to life. A checkpoint does that, so each frame starts with it.
    pub fn wake(&mut self) {
        Commands::new().apply(&mut self.world).unwrap();
    }

    pub fn act(&mut self, Move(action, seed): Move) {
        self.logic.follow_book(&mut self.world);
        self.random = Random(seed);
        (ACTIONS.all[action].run)(self);
    }

    pub fn contents(&self) -> Report {
        Report::of(&self.world, &self.hosts)
    }

    pub fn book(&self) -> Book {
        *self.world.resource::<Book>().unwrap()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.random.below(limit)
    }

    pub fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        self.random.one_of(items)
    }

    pub fn number(&mut self) -> u32 {
        1 + self.below(1000) as u32 + self.salt
    }

    pub fn value<T: Number>(&mut self) -> T {
        T::new(self.number())
    }

    /// Chooses every entity, or some.
    pub fn some(&mut self) -> impl Fn(Entity) -> bool + Copy + Sync + use<> {
        let (step, offset) = (self.one_of(&[1, 2, 3, 7]), self.below(7) as u32);
        move |entity| (entity.index() + offset).is_multiple_of(step)
    }

    /// One of these that is no statue, and mostly not of the crowd; or any entity, if there is none.
    pub fn among(&mut self, mut entities: Vec<Entity>) -> Entity {
        if entities.is_empty() {
            entities.extend(self.world.iter::<(Entity, Has<Disabled>)>().map(|it| it.0));
        }
        entities.push(self.book().template);
        let last = entities.len().max(2) - 1;
        for patience in (0..12).rev() {
            let entity = entities[self.below(last)];
            if !self.world.has::<Statue>(entity) && (patience < 8 || !self.world.has::<Crowd>(entity)) {
                return entity;
            }
        }
        self.book().template
    }

    /// Now and then it stands for a type.
    pub fn entity(&mut self) -> Entity {
        match self.below(16) {
            nth @ 0..2 => self.hosts[nth],
            _ => self.among(Vec::new()),
        }
    }

    /// An entity that has `T`, if any has.
    pub fn holder<T: Component>(&mut self) -> Entity {
        let holders = self.world.iter::<(Entity, &T, Has<Disabled>)>().map(|it| it.0);
        let hosts = self.hosts.into_iter().filter(|&host| self.world.has::<T>(host));
        self.among(holders.chain(hosts).collect())
    }

    /// A query that is kept from frame to frame, and passes over the statues.
    pub fn query<D: QueryData + 'static>(&mut self) -> (&mut Query<D, Without<Statue>>, &mut World) {
        let query =
            self.queries.entry(TypeId::of::<D>()).or_insert_with(|| Box::new(Query::<D, Without<Statue>>::new()));
        (query.downcast_mut().unwrap(), &mut self.world)
    }

    /// Makes a call, and logs whether it failed, and how.
    pub fn call<R>(&mut self, call: impl FnOnce(&mut World) -> Result<R>) -> Option<R> {
        let result = call(&mut self.world);
        self.log.numbers::<Error>("results", [result.as_ref().map_or_else(|error| 1 + error.kind() as u64, |_| 0)]);
        result.ok()
    }

    /// Makes a call, and logs the entity that it gives.
    pub fn make(&mut self, call: impl FnOnce(&mut World) -> Result<Entity>) -> Option<Entity> {
        self.call(call).inspect(|&entity| self.log.numbers::<Entity>("results", [bits(entity)]))
    }
}
