//! What a frame gave, or what a world holds, in a form that can be compared.

use super::types::*;
use std::any::type_name;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use transecs::*;

/// Lists of an entity and a number, under what gave them and the type that they are about. Systems that may run at the
/// same time write to different lists.
#[derive(Clone, Default)]
pub struct Report(BTreeMap<(&'static str, &'static str), Vec<(Option<Entity>, u64)>>);

/// The ids of the entities that stand for types are not promised, so they all count as none.
fn promised(entity: Entity) -> Option<Entity> {
    (entity.index() < 1 << 31).then_some(entity)
}

/// An entity, for the place of a number.
pub fn bits(entity: Entity) -> u64 {
    promised(entity).map_or(0, Entity::to_bits)
}

impl Report {
    pub fn list<T>(&mut self, what: &'static str, items: impl IntoIterator<Item = (Entity, u64)>) {
        let list = self.0.entry((what, type_name::<T>())).or_default();
        list.extend(items.into_iter().map(|(entity, number)| (promised(entity), number)));
    }

    pub fn numbers<T>(&mut self, what: &'static str, numbers: impl IntoIterator<Item = u64>) {
        self.0.entry((what, type_name::<T>())).or_default().extend(numbers.into_iter().map(|number| (None, number)));
    }

    pub fn get<T>(&self, what: &'static str) -> impl Iterator<Item = u64> {
        self.0.get(&(what, type_name::<T>())).into_iter().flatten().map(|item| item.1)
    }

    #[track_caller]
    pub fn assert_is(&self, expected: &Report, when: &str) {
        if self.0 != expected.0 {
            let key =
                self.0.keys().chain(expected.0.keys()).find(|key| self.0.get(key) != expected.0.get(key)).unwrap();
            let [found, expected] = [self, expected].map(|it| it.0.get(key).map_or(&[][..], Vec::as_slice));
            let same = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
            let [found, expected] = [found, expected].map(|list| &list[same..list.len().min(same + 6)]);
            panic!("{when}, {key:?} differs from item {same} on\n   found: {found:?}\nexpected: {expected:?}");
        }
    }

    /// All that the world holds, in its order. `hosts` are entities that stand for types.
    pub fn of(world: &World, hosts: &[Entity]) -> Report {
        let mut report = Report::default();
        let entities = Vec::from_iter(world.iter::<(Entity, Has<Disabled>)>().map(|it| (it.0, it.1.into())));
        report.list::<Disabled>("entities", entities);
        report.list::<Aim>("values", world.iter::<(Entity, &Aim, Has<Disabled>)>().map(|it| (it.0, bits(it.1.0))));
        macro_rules! each {
            ($method:ident: $($name:ident)*) => { $(report.$method::<$name>(world, hosts);)* };
        }
        each!(values: Position Health Plan Name Burn Chill Cargo Route Flag Stun Team Zone Score Weather Novelty);
        each!(links: ChildOf Likes CarriedBy Envies);
        for class in 0..CLASSES {
            report.list::<Team>("find", world.find(&Team::new(class)).map(|entity| (entity, class.into())));
            report.list::<Zone>("find", world.find(&Zone::new(class)).map(|entity| (entity, class.into())));
        }
        for key in KEYS.into_iter().filter_map(|name| world.key::<String>(name).ok()) {
            let values = world.iter_key(key).map(|(entity, digits)| (entity, digits.parse().unwrap()));
            report.list::<String>("keys", [(key.entity(), 0)].into_iter().chain(values));
        }
        super::scripts::report(&mut report, world);
        let book = world.resource::<Book>().unwrap();
        report.numbers::<Book>("flags", [book.hooked, book.extended].map(u64::from));
        for id in book.tags.map(Id::from).into_iter().chain(book.relations.map(Id::any_target)) {
            report.list::<Id>("holders", world.each(id).map(|entity| (entity, 0)).chain([(book.template, 1)]));
        }
        for (relation, target) in book.relations.into_iter().flat_map(|it| book.tags.map(|tag| (it, tag))) {
            report.list::<Id>("pairs", world.each(Id::pair(relation, target)).map(|entity| (entity, bits(target))));
        }
        // It also covers which ids come next.
        #[cfg(feature = "serde")]
        report.numbers::<World>("checksum", [world.checksum(registry()).unwrap()]);
        report
    }

    fn values<T: Value>(&mut self, world: &World, hosts: &[Entity]) {
        let number = |value: Result<&T>| value.map_or(u64::MAX, |value| value.get().into());
        self.list::<T>("values", world.iter::<(Entity, &T, Has<Disabled>)>().map(|it| (it.0, it.1.get().into())));
        self.numbers::<T>("on types", hosts.iter().map(|&host| world.get(host)).chain([world.resource()]).map(number));
    }

    fn links<R: Relation + Number>(&mut self, world: &World, hosts: &[Entity]) {
        let sources = world.iter::<(Entity, Targets<R>, Has<Disabled>)>().map(|it| it.0).chain(hosts.iter().copied());
        let links = sources.flat_map(|source| world.targets::<R>(source).map(move |target| (source, target)));
        let value = |source, target| u64::from(world.link::<R>(source, target).unwrap().get());
        self.list::<R>("targets", links.flat_map(|(from, to)| [(from, bits(to)), (to, value(from, to))]));
        let targets = world.iter::<(Entity, Sources<R>, Has<Disabled>)>().map(|it| it.0).chain(hosts.iter().copied());
        self.list::<R>("sources", targets.flat_map(|to| world.sources::<R>(to).map(move |from| (to, bits(from)))));
    }
}

/// The report of the running frame. It is a transient resource, so that systems and hooks reach it without writing to
/// the world.
#[derive(Component, Clone, Default)]
pub struct Log(Arc<Mutex<Report>>);

impl Log {
    pub fn of(world: &World) -> Log {
        world.resource::<Log>().unwrap().clone()
    }

    pub fn list<T>(&self, what: &'static str, items: impl IntoIterator<Item = (Entity, u64)>) {
        self.0.lock().unwrap().list::<T>(what, items);
    }

    pub fn numbers<T>(&self, what: &'static str, numbers: impl IntoIterator<Item = u64>) {
        self.0.lock().unwrap().numbers::<T>(what, numbers);
    }

    pub fn take(&self) -> Report {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
