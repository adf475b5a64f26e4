//! The game of `workloads::colony`, as `for_each` on prepared queries. hecs has no hierarchy, so a child names its
//! parent and a parent lists its children.

use super::*;
use crate::engines::colony::enter;
use crate::workloads::colony::{
    self as rules, Birth, Body, Change, Countdown, Freshness, Growth, Host, Life, Stamina, Turn,
};
use hecs::{Satisfies, With, Without};

type Errand = rules::Errand<Entity>;
type Bond = rules::Bond<Entity>;

struct Asleep(Countdown);
struct Sick(Countdown);
struct Ripe;
struct Stored;
struct Parent(Entity);
struct Children(Vec<Entity>);

type Unless<Q, T> = PreparedQuery<Without<Q, &'static T>>;

#[derive(Default)]
struct Game {
    w: World,
    growing: Unless<(Entity, &'static mut Growth, Option<&'static C0>), Ripe>,
    tiring: Unless<(Entity, &'static mut Stamina, Option<&'static C0>), Asleep>,
    sleeping: PreparedQuery<(Entity, &'static mut Asleep)>,
    mingling: Unless<(Entity, &'static mut Bond), Sick>,
    sicknesses: PreparedQuery<&'static Sick>,
    ailing: PreparedQuery<(Entity, &'static mut Life, &'static mut Sick)>,
    steering: Unless<(&'static mut Vel, &'static Pos, &'static Errand, Option<&'static C1>), Asleep>,
    places: PreparedQuery<&'static Pos>,
    walking: Unless<(&'static mut Pos, &'static Vel), Asleep>,
    working: Unless<(Entity, &'static mut Errand), Asleep>,
    carried: Unless<(&'static mut Pos, &'static Parent), Stored>,
    holders: PreparedQuery<With<&'static Pos, &'static Bond>>,
    spoiling: PreparedQuery<(Entity, &'static mut Freshness, Option<&'static C0>)>,
    living: PreparedQuery<&'static mut Life>,
    load: Vec<Entity>,
}

fn children(w: &mut World, parent: Entity) -> &mut Vec<Entity> {
    &mut w.query_one_mut::<&mut Children>(parent).unwrap().0
}

impl Game {
    fn spawn_child(&mut self, parent: Entity, bundle: impl hecs::Bundle) -> Entity {
        let child = self.w.spawn(bundle);
        children(&mut self.w, parent).push(child);
        child
    }
}

impl Host for Game {
    type Entity = Entity;

    fn spawn(&mut self, Birth { at, traits, body }: Birth<Entity>) -> Entity {
        let (at, still, childless) = (Pos(at), Vel(V3::default()), Children(vec![]));
        let e = match body {
            Body::Store(life) => self.w.spawn((at, life, childless)),
            Body::Plant(life, growth) => self.w.spawn((at, life, growth)),
            Body::Animal(life, stamina, errand) => self.w.spawn((at, still, life, stamina, errand)),
            Body::Colonist(life, stamina, errand, bond) => {
                self.w.spawn((at, still, life, stamina, errand, bond, childless))
            }
            Body::Tool { parent } => self.spawn_child(parent, (at, Parent(parent))),
            Body::Goods { parent, freshness } => self.spawn_child(parent, (at, Parent(parent), freshness)),
        };
        bits_of(traits).for_each(|k| with_c!(k, C in self => self.w.insert_one(e, C(rules::trait_value(k))).unwrap()));
        e
    }

    fn change(&mut self, change: Change<Entity>) {
        let Game { w, load, .. } = self;
        match change {
            Change::Ripen(e) => w.insert_one(e, Ripe).unwrap(),
            Change::Pick(e) => _ = w.remove_one::<Ripe>(e),
            Change::Doze(e, left) => w.insert_one(e, Asleep(left)).unwrap(),
            Change::Wake(e) => _ = w.remove_one::<Asleep>(e).unwrap(),
            Change::Infect(e, left) => w.insert_one(e, Sick(left)).unwrap(),
            Change::Cure(e) => _ = w.remove_one::<Sick>(e).unwrap(),
            Change::Deliver { colonist, store } => {
                let is_goods = |&mut child: &mut Entity| w.satisfies::<&Freshness>(child);
                load.extend(w.get::<&mut Children>(colonist).unwrap().0.extract_if(.., is_goods));
                load.iter().for_each(|&goods| w.insert(goods, (Parent(store), Stored)).unwrap());
                children(w, store).append(load);
            }
            Change::Despawn(e) => {
                match w.query_one_mut::<(Option<&Parent>, Option<&mut Children>)>(e).unwrap() {
                    (Some(&Parent(parent)), _) => children(w, parent).retain(|&child| child != e),
                    (_, Some(held)) => load.append(&mut held.0),
                    (None, None) => {}
                }
                load.drain(..).chain([e]).for_each(|e| w.despawn(e).unwrap());
            }
        }
    }

    fn loops(&mut self, turn: &mut Turn<Entity>) -> u64 {
        let w = &mut self.w;
        self.growing.query_mut(w).for_each(|(e, growth, knack)| turn.grow(e, growth, knack.map(|k| k.0)));
        self.tiring.query_mut(w).for_each(|(e, stamina, knack)| turn.tire(e, stamina, knack.map(|k| k.0)));
        self.sleeping.query_mut(w).for_each(|(e, sleep)| turn.sleep(e, &mut sleep.0));
        {
            let mut sicknesses = self.sicknesses.query(w);
            let sicknesses = sicknesses.view();
            self.mingling.query(w).iter().for_each(|(e, bond)| {
                turn.mingle(e, bond, sicknesses.get(bond.friend).map(|sick| sick.0));
            });
        }
        self.ailing.query_mut(w).for_each(|(e, life, sick)| turn.ail(e, life, &mut sick.0));
        {
            let mut places = self.places.query(w);
            let places = places.view();
            self.steering.query(w).iter().for_each(|(velocity, at, errand, knack)| {
                rules::steer(&mut velocity.0, at.0, places.get(errand.target).map(|at| at.0), knack.map(|k| k.0));
            });
        }
        self.walking.query_mut(w).for_each(|(at, velocity)| rules::walk(&mut at.0, velocity.0));
        // Too few errands end in a frame to pay for making a view.
        let is_ripe = |target| w.query_one::<Satisfies<&Ripe>>(target).get().ok();
        self.working.query(w).iter().for_each(|(e, errand)| turn.work(e, errand, is_ripe));
        {
            let mut holders = self.holders.query(w);
            let holders = holders.view();
            let mut carried = self.carried.query(w);
            carried.iter().for_each(|(at, parent)| rules::carry(&mut at.0, holders.get(parent.0).unwrap().0));
        }
        self.spoiling.query_mut(w).for_each(|(e, freshness, knack)| turn.spoil(e, freshness, knack.map(|k| k.0)));
        self.living.query_mut(w).for_each(|life| turn.age(life));
        self.places.query_mut(w).map(|at| rules::census(at.0)).sum()
    }

    fn digest(&mut self) -> u64 {
        let mut total = pos_digest(&self.w) + sum(&self.w, |_: &Stored| 1);
        (0..rules::TRAITS).for_each(|k| with_c!(k, C in self => total += sum(&self.w, |c: &C| bits(c.0))));
        total
    }
}

pub fn register(r: &mut Registry) {
    enter(r, "prepared", Game::default);
}
