//! The game of `workloads::colony`, as `each` on cached queries. `ChildOf` would give nearly every tool and good a
//! table of its own, so instead a child names its parent and a parent lists its children. Statuses are in tables:
//! with `DontFragment` ones, these queries do not reach the other engines' checksum.

use super::*;
use crate::engines::colony::enter;
use crate::workloads::colony::{self as rules, Birth, Body, Change, Countdown, Host, Turn};

type Task = rules::Errand<Entity>;
type Friendship = rules::Bond<Entity>;

components! {
    rules::Life: Life;
    rules::Growth: Growth;
    rules::Stamina: Stamina;
    rules::Freshness: Freshness;
    Task: Errand;
    Friendship: Bond;
    Countdown: Asleep Sick;
    Entity: Parent;
}

#[derive(Component)]
struct Ripe;
#[derive(Component)]
struct Stored;
#[derive(Component)]
struct Children(Vec<Entity>);

struct Game {
    growing: Query<(&'static mut Growth, Option<&'static C0>)>,
    tiring: Query<(&'static mut Stamina, Option<&'static C0>)>,
    sleeping: Query<&'static mut Asleep>,
    mingling: Query<&'static mut Bond>,
    ailing: Query<(&'static mut Life, &'static mut Sick)>,
    steering: Query<(&'static mut Vel, &'static Pos, &'static Errand, Option<&'static C1>)>,
    walking: Query<(&'static mut Pos, &'static Vel)>,
    working: Query<&'static mut Errand>,
    carried: Query<(&'static mut Pos, &'static Parent)>,
    spoiling: Query<(&'static mut Freshness, Option<&'static C0>)>,
    living: Query<&'static mut Life>,
    places: Query<&'static Pos>,
    /// After the queries, which have to be dropped first.
    w: World,
    load: Vec<Entity>,
}

impl Game {
    fn new() -> Game {
        let w = World::new();
        Game {
            growing: w.query().without(Ripe::id()).set_cached().build(),
            tiring: w.query().without(Asleep::id()).set_cached().build(),
            sleeping: w.query().set_cached().build(),
            mingling: w.query().without(Sick::id()).set_cached().build(),
            ailing: w.query().set_cached().build(),
            steering: w.query().without(Asleep::id()).set_cached().build(),
            walking: w.query().without(Asleep::id()).set_cached().build(),
            working: w.query().without(Asleep::id()).set_cached().build(),
            carried: w.query().without(Stored::id()).set_cached().build(),
            spoiling: w.query().set_cached().build(),
            living: w.query().set_cached().build(),
            places: w.query().set_cached().build(),
            w,
            load: vec![],
        }
    }
}

fn with_children(w: &World, parent: Entity, edit: impl FnOnce(&mut Vec<Entity>)) {
    w.entity_from_id(parent).get::<&mut Children>(|children| edit(&mut children.0));
}

impl Host for Game {
    type Entity = Entity;

    fn spawn(&mut self, Birth { at, traits, body }: Birth<Entity>) -> Entity {
        let e = self.w.entity().set(Pos(at));
        let creature =
            |life, stamina, errand| e.set(Vel(V3::default())).set(Life(life)).set(Stamina(stamina)).set(Errand(errand));
        let child = |parent| {
            with_children(&self.w, parent, |children| children.push(e.id()));
            e.set(Parent(parent))
        };
        match body {
            Body::Store(life) => e.set(Life(life)).set(Children(vec![])),
            Body::Plant(life, growth) => e.set(Life(life)).set(Growth(growth)),
            Body::Animal(life, stamina, errand) => creature(life, stamina, errand),
            Body::Colonist(life, stamina, errand, bond) => {
                creature(life, stamina, errand).set(Bond(bond)).set(Children(vec![]))
            }
            Body::Tool { parent } => child(parent),
            Body::Goods { parent, freshness } => child(parent).set(Freshness(freshness)),
        };
        bits_of(traits).for_each(|k| with_c!(k, C in self => e.set(C(rules::trait_value(k)))));
        e.id()
    }

    fn change(&mut self, change: Change<Entity>) {
        let Game { w, load, .. } = self;
        match change {
            Change::Ripen(e) => _ = w.entity_from_id(e).add(Ripe::id()),
            Change::Pick(e) => _ = w.entity_from_id(e).remove(Ripe::id()),
            Change::Doze(e, left) => _ = w.entity_from_id(e).set(Asleep(left)),
            Change::Wake(e) => _ = w.entity_from_id(e).remove(Asleep::id()),
            Change::Infect(e, left) => _ = w.entity_from_id(e).set(Sick(left)),
            Change::Cure(e) => _ = w.entity_from_id(e).remove(Sick::id()),
            Change::Deliver { colonist, store } => {
                let is_goods = |&mut child: &mut Entity| w.entity_from_id(child).has(Freshness::id());
                with_children(w, colonist, |held| load.extend(held.extract_if(.., is_goods)));
                each(w, load, |goods| _ = goods.set(Parent(store)).add(Stored::id()));
                with_children(w, store, |stock| stock.append(load));
            }
            Change::Despawn(e) => {
                let dying = w.entity_from_id(e);
                if let Some(Parent(parent)) = dying.try_cloned::<&Parent>() {
                    with_children(w, parent, |children| children.retain(|&child| child != e));
                }
                dying.try_get::<&mut Children>(|held| load.append(&mut held.0));
                load.drain(..).chain([e]).for_each(|e| w.entity_from_id(e).destruct());
            }
        }
    }

    fn loops(&mut self, turn: &mut Turn<Entity>) -> u64 {
        let w = &self.w;
        let living = |e: Entity| Some(w.entity_from_id(e)).filter(|e| e.is_alive());
        self.growing.each_entity(|e, (growth, knack)| turn.grow(e.id(), &mut growth.0, knack.map(|k| k.0)));
        self.tiring.each_entity(|e, (stamina, knack)| turn.tire(e.id(), &mut stamina.0, knack.map(|k| k.0)));
        self.sleeping.each_entity(|e, sleep| turn.sleep(e.id(), &mut sleep.0));
        self.mingling.each_entity(|e, Bond(bond)| {
            let sick = living(bond.friend).and_then(|friend| friend.try_cloned::<&Sick>());
            turn.mingle(e.id(), bond, sick.map(|sick| sick.0));
        });
        self.ailing.each_entity(|e, (life, sick)| turn.ail(e.id(), &mut life.0, &mut sick.0));
        self.steering.each(|(velocity, at, errand, knack)| {
            let target = living(errand.0.target).map(|target| target.cloned::<&Pos>().0);
            rules::steer(&mut velocity.0, at.0, target, knack.map(|k| k.0));
        });
        self.walking.each(|(at, velocity)| rules::walk(&mut at.0, velocity.0));
        let is_ripe = |target| living(target).map(|target| target.has(Ripe::id()));
        self.working.each_entity(|e, errand| turn.work(e.id(), &mut errand.0, is_ripe));
        self.carried.each(|(at, parent)| rules::carry(&mut at.0, w.entity_from_id(parent.0).cloned::<&Pos>().0));
        self.spoiling.each_entity(|e, (freshness, knack)| turn.spoil(e.id(), &mut freshness.0, knack.map(|k| k.0)));
        self.living.each(|life| turn.age(&mut life.0));
        let mut in_view = 0;
        self.places.each(|at| in_view += rules::census(at.0));
        in_view
    }

    fn digest(&mut self) -> u64 {
        let mut total = pos_digest(&self.w);
        self.spoiling.each_entity(|goods, _| total += u64::from(goods.has(Stored::id())));
        (0..rules::TRAITS).for_each(|k| with_c!(k, C in self => total += sum!(self.w, c: C => bits(c.0))));
        total
    }
}

pub fn register(r: &mut Registry) {
    enter(r, "table", Game::new);
}
