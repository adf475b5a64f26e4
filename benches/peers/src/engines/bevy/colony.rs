//! The game of `workloads::colony`, as `for_each` on kept query states, with no schedule. Its statuses are in sparse
//! sets if `SPARSE`, and else in tables. Nothing is watched for changes, so every write skips its tick.

use super::*;
use crate::engines::colony::enter;
use crate::workloads::colony::{self as rules, Birth, Body, Change, Countdown, Host, Turn};
use bevy_ecs::component::StorageType;
use bevy_ecs::system::SystemState;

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

struct Asleep<const SPARSE: bool>(Countdown);
struct Sick<const SPARSE: bool>(Countdown);
struct Ripe<const SPARSE: bool>;
struct Stored<const SPARSE: bool>;

macro_rules! in_either_storage {
    ($($name:ident)*) => {$(
        impl<const SPARSE: bool> Component for $name<SPARSE> {
            const STORAGE_TYPE: StorageType = if SPARSE { StorageType::SparseSet } else { StorageType::Table };
            type Mutability = Mutable;
        }
    )*};
}

in_either_storage!(Asleep Sick Ripe Stored);

/// A query to loop over, and one to look up in meanwhile.
type Both<D, F, L, G = ()> = SystemState<(Query<'static, 'static, D, F>, Query<'static, 'static, L, G>)>;
type Steered = (&'static mut Vel, &'static Pos, &'static Errand, Option<&'static C1>);

struct Game<const SPARSE: bool> {
    growing: QueryState<(Entity, &'static mut Growth, Option<&'static C0>), Without<Ripe<SPARSE>>>,
    tiring: QueryState<(Entity, &'static mut Stamina, Option<&'static C0>), Without<Asleep<SPARSE>>>,
    sleeping: QueryState<(Entity, &'static mut Asleep<SPARSE>)>,
    mingling: Both<(Entity, &'static mut Bond), Without<Sick<SPARSE>>, &'static Sick<SPARSE>>,
    ailing: QueryState<(Entity, &'static mut Life, &'static mut Sick<SPARSE>)>,
    steering: Both<Steered, Without<Asleep<SPARSE>>, &'static Pos>,
    walking: QueryState<(&'static mut Pos, &'static Vel), Without<Asleep<SPARSE>>>,
    working: Both<(Entity, &'static mut Errand), Without<Asleep<SPARSE>>, Has<Ripe<SPARSE>>>,
    carried: Both<(&'static mut Pos, &'static ChildOf), Without<Stored<SPARSE>>, &'static Pos, Without<ChildOf>>,
    spoiling: QueryState<(Entity, &'static mut Freshness, Option<&'static C0>)>,
    living: QueryState<&'static mut Life>,
    places: QueryState<&'static Pos>,
    w: World,
    load: Vec<Entity>,
}

impl<const SPARSE: bool> Game<SPARSE> {
    fn new() -> Self {
        let mut w = World::new();
        Game {
            growing: w.query_filtered(),
            tiring: w.query_filtered(),
            sleeping: w.query(),
            mingling: SystemState::new(&mut w),
            ailing: w.query(),
            steering: SystemState::new(&mut w),
            walking: w.query_filtered(),
            working: SystemState::new(&mut w),
            carried: SystemState::new(&mut w),
            spoiling: w.query(),
            living: w.query(),
            places: w.query(),
            w,
            load: vec![],
        }
    }
}

impl<const SPARSE: bool> Host for Game<SPARSE> {
    type Entity = Entity;

    fn spawn(&mut self, Birth { at, traits, body }: Birth<Entity>) -> Entity {
        let (w, at, still) = (&mut self.w, Pos(at), Vel(V3::default()));
        let mut e = match body {
            Body::Store(life) => w.spawn((at, Life(life))),
            Body::Plant(life, growth) => w.spawn((at, Life(life), Growth(growth))),
            Body::Animal(life, stamina, errand) => w.spawn((at, still, Life(life), Stamina(stamina), Errand(errand))),
            Body::Colonist(life, stamina, errand, bond) => {
                w.spawn((at, still, Life(life), Stamina(stamina), Errand(errand), Bond(bond)))
            }
            Body::Tool { parent } => w.spawn((at, ChildOf(parent))),
            Body::Goods { parent, freshness } => w.spawn((at, ChildOf(parent), Freshness(freshness))),
        };
        bits_of(traits).for_each(|k| with_c!(k, C in self => e.insert(C(rules::trait_value(k)))));
        e.id()
    }

    fn change(&mut self, change: Change<Entity>) {
        let Game { w, load, .. } = self;
        match change {
            Change::Ripen(e) => _ = w.entity_mut(e).insert(Ripe::<SPARSE>),
            Change::Pick(e) => _ = w.entity_mut(e).remove::<Ripe<SPARSE>>(),
            Change::Doze(e, left) => _ = w.entity_mut(e).insert(Asleep::<SPARSE>(left)),
            Change::Wake(e) => _ = w.entity_mut(e).remove::<Asleep<SPARSE>>(),
            Change::Infect(e, left) => _ = w.entity_mut(e).insert(Sick::<SPARSE>(left)),
            Change::Cure(e) => _ = w.entity_mut(e).remove::<Sick<SPARSE>>(),
            Change::Deliver { colonist, store } => {
                let held = w.get::<Children>(colonist).unwrap();
                load.extend(held.iter().filter(|&child| w.entity(child).contains::<Freshness>()));
                load.drain(..).for_each(|goods| _ = w.entity_mut(goods).insert((ChildOf(store), Stored::<SPARSE>)));
            }
            Change::Despawn(e) => assert!(w.despawn(e)),
        }
    }

    fn loops(&mut self, turn: &mut Turn<Entity>) -> u64 {
        let w = &mut self.w;
        self.growing.iter_mut(w).for_each(|(e, mut growth, knack)| {
            turn.grow(e, &mut growth.bypass_change_detection().0, knack.map(|k| k.0));
        });
        self.tiring.iter_mut(w).for_each(|(e, mut stamina, knack)| {
            turn.tire(e, &mut stamina.bypass_change_detection().0, knack.map(|k| k.0));
        });
        self.sleeping.iter_mut(w).for_each(|(e, mut sleep)| turn.sleep(e, &mut sleep.bypass_change_detection().0));
        let (mut mingling, sicknesses) = self.mingling.get_mut(w).unwrap();
        mingling.iter_mut().for_each(|(e, mut bond)| {
            let sickness = sicknesses.get(bond.0.friend).ok().map(|sick| sick.0);
            turn.mingle(e, &mut bond.bypass_change_detection().0, sickness);
        });
        self.ailing.iter_mut(w).for_each(|(e, mut life, mut sick)| {
            turn.ail(e, &mut life.bypass_change_detection().0, &mut sick.bypass_change_detection().0);
        });
        let (mut steering, places) = self.steering.get_mut(w).unwrap();
        steering.iter_mut().for_each(|(mut velocity, at, errand, knack)| {
            let target = places.get(errand.0.target).ok().map(|at| at.0);
            rules::steer(&mut velocity.bypass_change_detection().0, at.0, target, knack.map(|k| k.0));
        });
        self.walking.iter_mut(w).for_each(|(mut at, v)| rules::walk(&mut at.bypass_change_detection().0, v.0));
        let (mut working, ripeness) = self.working.get_mut(w).unwrap();
        working.iter_mut().for_each(|(e, mut errand)| {
            turn.work(e, &mut errand.bypass_change_detection().0, |target| ripeness.get(target).ok());
        });
        let (mut carried, holders) = self.carried.get_mut(w).unwrap();
        carried.iter_mut().for_each(|(mut at, link)| {
            rules::carry(&mut at.bypass_change_detection().0, holders.get(link.parent()).unwrap().0);
        });
        self.spoiling.iter_mut(w).for_each(|(e, mut freshness, knack)| {
            turn.spoil(e, &mut freshness.bypass_change_detection().0, knack.map(|k| k.0));
        });
        self.living.iter_mut(w).for_each(|mut life| turn.age(&mut life.bypass_change_detection().0));
        self.places.iter(w).map(|at| rules::census(at.0)).sum()
    }

    fn upkeep(&mut self) {
        self.w.clear_trackers();
    }

    fn digest(&mut self) -> u64 {
        let mut total = pos_digest(&mut self.w) + sum(&mut self.w, |_: &Stored<SPARSE>| 1);
        (0..rules::TRAITS).for_each(|k| with_c!(k, C in self => total += scalar_digest::<C>(&mut self.w)));
        total
    }
}

pub fn register(r: &mut Registry) {
    enter(r, "table_bypass", Game::<false>::new);
    enter(r, "sparse_bypass", Game::<true>::new);
}
