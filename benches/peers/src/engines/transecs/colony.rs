//! The game of `workloads::colony`, as plain `for` loops on kept queries. Its statuses are `maybe` components
//! if `MAYBE`.

#[cfg(feature = "stand_ins")]
use super::stand_ins::*;
use super::{C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, Pos, Vel, pos_digest, sum};
use crate::engines::colony::enter;
use crate::harness::Registry;
use crate::workloads::colony::{self as rules, Birth, Body, Change, Countdown, Host, Turn};
use crate::workloads::{V3, bits, bits_of};
use transecs::prelude::*;

#[derive(Component)]
struct Life(rules::Life);
#[derive(Component)]
struct Growth(rules::Growth);
#[derive(Component)]
struct Stamina(rules::Stamina);
#[derive(Component)]
struct Errand(rules::Errand<Entity>);
#[derive(Component)]
struct Bond(rules::Bond<Entity>);
#[derive(Component)]
struct Freshness(rules::Freshness);

struct Asleep<const MAYBE: bool>(Countdown);
struct Sick<const MAYBE: bool>(Countdown);
struct Ripe<const MAYBE: bool>;
struct Stored<const MAYBE: bool>;

macro_rules! in_either_storage {
    ($($name:ident)*) => {$(
        impl<const MAYBE: bool> Component for $name<MAYBE> {
            type Mode = transecs::ReadWrite;
            const MAYBE: bool = MAYBE;
        }
    )*};
}

in_either_storage!(Asleep Sick Ripe Stored);

#[derive(Default)]
struct Game<const MAYBE: bool> {
    w: World,
    growing: Query<(Entity, &'static mut Growth, Option<&'static C0>), Without<Ripe<MAYBE>>>,
    tiring: Query<(Entity, &'static mut Stamina, Option<&'static C0>), Without<Asleep<MAYBE>>>,
    sleeping: Query<(Entity, &'static mut Asleep<MAYBE>)>,
    mingling: Query<(Entity, &'static mut Bond), Without<Sick<MAYBE>>>,
    sicknesses: Query<&'static Sick<MAYBE>>,
    ailing: Query<(Entity, &'static mut Life, &'static mut Sick<MAYBE>)>,
    steering: Query<(&'static mut Vel, &'static Pos, &'static Errand, Option<&'static C1>), Without<Asleep<MAYBE>>>,
    places: Query<&'static Pos>,
    walking: Query<(&'static mut Pos, &'static Vel), Without<Asleep<MAYBE>>>,
    working: Query<(Entity, &'static mut Errand), Without<Asleep<MAYBE>>>,
    ripeness: Query<Has<Ripe<MAYBE>>>,
    carried: Query<(&'static mut Pos, FirstTarget<ChildOf>), (Without<Stored<MAYBE>>, Without<Life>)>,
    holders: Query<&'static Pos, With<Life>>,
    spoiling: Query<(Entity, &'static mut Freshness, Option<&'static C0>)>,
    living: Query<&'static mut Life>,
    load: Vec<Entity>,
}

impl<const MAYBE: bool> Host for Game<MAYBE> {
    type Entity = Entity;

    fn spawn(&mut self, Birth { at, traits, body }: Birth<Entity>) -> Entity {
        let (at, still) = (Pos(at), Vel(V3::default()));
        let e = match body {
            Body::Store(life) => self.w.spawn((at, Life(life))),
            Body::Plant(life, growth) => self.w.spawn((at, Life(life), Growth(growth))),
            Body::Animal(life, stamina, errand) => {
                self.w.spawn((at, still, Life(life), Stamina(stamina), Errand(errand)))
            }
            Body::Colonist(life, stamina, errand, bond) => {
                self.w.spawn((at, still, Life(life), Stamina(stamina), Errand(errand), Bond(bond)))
            }
            Body::Tool { parent } => self.w.spawn_child(parent, at).unwrap(),
            Body::Goods { parent, freshness } => self.w.spawn_child(parent, (at, Freshness(freshness))).unwrap(),
        };
        bits_of(traits).for_each(|k| with_c!(k, C in self => self.w.insert(e, C(rules::trait_value(k))).unwrap()));
        e
    }

    fn change(&mut self, change: Change<Entity>) {
        let Game { w, load, .. } = self;
        match change {
            Change::Ripen(e) => w.insert(e, Ripe::<MAYBE>).unwrap(),
            Change::Pick(e) => w.remove::<Ripe<MAYBE>>(e).unwrap(),
            Change::Doze(e, left) => w.insert(e, Asleep::<MAYBE>(left)).unwrap(),
            Change::Wake(e) => w.remove::<Asleep<MAYBE>>(e).unwrap(),
            Change::Infect(e, left) => w.insert(e, Sick::<MAYBE>(left)).unwrap(),
            Change::Cure(e) => w.remove::<Sick<MAYBE>>(e).unwrap(),
            Change::Deliver { colonist, store } => {
                load.extend(w.children(colonist).filter(|&child| w.has::<Freshness>(child)));
                for goods in load.drain(..) {
                    w.relate(goods, ChildOf, store).unwrap();
                    w.insert(goods, Stored::<MAYBE>).unwrap();
                }
            }
            Change::Despawn(e) => w.despawn(e).unwrap(),
        }
    }

    fn loops(&mut self, turn: &mut Turn<Entity>) -> u64 {
        let w = &mut self.w;
        for (e, growth, knack) in self.growing.iter_mut(w) {
            turn.grow(e, &mut growth.0, knack.map(|k| k.0));
        }
        for (e, stamina, knack) in self.tiring.iter_mut(w) {
            turn.tire(e, &mut stamina.0, knack.map(|k| k.0));
        }
        for (e, sleep) in self.sleeping.iter_mut(w) {
            turn.sleep(e, &mut sleep.0);
        }
        let (mingling, sicknesses) = w.split((&mut self.mingling, &mut self.sicknesses)).unwrap();
        for (e, Bond(bond)) in mingling {
            turn.mingle(e, bond, sicknesses.get(bond.friend).ok().map(|sick| sick.0));
        }
        for (e, life, sick) in self.ailing.iter_mut(w) {
            turn.ail(e, &mut life.0, &mut sick.0);
        }
        let (steering, places) = w.split((&mut self.steering, &mut self.places)).unwrap();
        for (velocity, at, errand, knack) in steering {
            let target = places.get(errand.0.target).ok().map(|at| at.0);
            rules::steer(&mut velocity.0, at.0, target, knack.map(|k| k.0));
        }
        for (at, velocity) in self.walking.iter_mut(w) {
            rules::walk(&mut at.0, velocity.0);
        }
        let (working, ripeness) = w.split((&mut self.working, &mut self.ripeness)).unwrap();
        for (e, errand) in working {
            turn.work(e, &mut errand.0, |target| ripeness.get(target).ok());
        }
        let (carried, holders) = w.split((&mut self.carried, &mut self.holders)).unwrap();
        for (at, parent) in carried {
            rules::carry(&mut at.0, holders.get(parent).unwrap().0);
        }
        for (e, freshness, knack) in self.spoiling.iter_mut(w) {
            turn.spoil(e, &mut freshness.0, knack.map(|k| k.0));
        }
        for life in self.living.iter_mut(w) {
            turn.age(&mut life.0);
        }
        let mut in_view = 0;
        for at in self.places.iter(w) {
            in_view += rules::census(at.0);
        }
        in_view
    }

    fn digest(&mut self) -> u64 {
        let mut total = pos_digest(&self.w) + sum(&self.w, |_: &Stored<MAYBE>| 1);
        (0..rules::TRAITS).for_each(|k| with_c!(k, C in self => total += sum(&self.w, |c: &C| bits(c.0))));
        total
    }
}

pub fn register(r: &mut Registry) {
    enter(r, "maybe", Game::<true>::default);
    enter(r, "table", Game::<false>::default);
}
