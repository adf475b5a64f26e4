//! The game of `workloads::shooter`, as plain code. hecs has no schedule, messages or hierarchy, so those are a
//! function, a `Vec` and two entity fields; it has no change ticks, so every ship is looked at in every frame.

use super::*;
use crate::workloads::shooter::{self as rules, Gun, Shell};
use hecs::{With, Without};

struct Ship {
    slot: usize,
    turret: Entity,
}

struct Turret(Gun);
struct Parent(Entity);
struct Bullet(Entity, Shell);
struct Health(i32);
struct Bar(f32);
struct Burning(f32);

fn launch(w: &World, commands: &mut CommandBuffer, slot: usize) -> Entity {
    let (ship, turret) = (w.reserve_entity(), w.reserve_entity());
    let (at, health) = (rules::start(slot), rules::full_health(slot));
    commands.insert(ship, (Ship { slot, turret }, Pos(at), Vel(V3::default()), Health(health), Bar(0.0)));
    with_c!(rules::class(slot), C in self => commands.insert_one(ship, C(1.0)));
    commands.insert(turret, (Turret(Gun::new(slot)), Pos(at), Parent(ship)));
    ship
}

#[derive(Default)]
struct Game {
    w: World,
    commands: CommandBuffer,
    roster: Vec<Entity>,
    hits: Vec<(Entity, Shell)>,
}

impl Game {
    fn frame(&mut self) -> u64 {
        let Game { w, commands, roster, hits } = self;
        {
            let places = w.view::<&Pos>();
            w.query::<(&Ship, &Pos, &mut Vel)>().iter().for_each(|(ship, at, velocity)| {
                rules::steer(&mut velocity.0, at.0, places.get(roster[rules::rival(ship.slot)]).unwrap().0);
            });
        }
        w.query_mut::<(&mut Pos, &Vel)>().into_iter().for_each(|(at, velocity)| at.0 += velocity.0);
        {
            let ships = w.view::<Without<&Pos, &Turret>>();
            let mut turrets = w.query::<With<(&mut Pos, &Parent), &Turret>>();
            turrets.iter().for_each(|(at, ship)| at.0 = rules::mount(ships.get(ship.0).unwrap().0));
        }
        w.query_mut::<(Entity, &mut Bullet)>().into_iter().for_each(|(e, bullet)| {
            if bullet.1.tick() {
                hits.push((bullet.0, bullet.1));
                commands.despawn(e);
            }
        });
        w.query_mut::<(Entity, &mut Health, &mut Burning)>().into_iter().for_each(|(e, health, burning)| {
            health.0 -= 1;
            burning.0 -= 1.0;
            if burning.0 == 0.0 {
                commands.remove_one::<Burning>(e);
            }
        });
        w.query_mut::<(&mut Turret, &Pos)>().into_iter().for_each(|(turret, at)| {
            if let Some((velocity, shell)) = turret.0.tick() {
                commands.spawn((Bullet(roster[rules::rival(turret.0.slot)], shell), Pos(at.0), Vel(velocity)));
            }
        });
        commands.run_on(w);

        {
            let mut ships = w.view_mut::<&mut Health>();
            for (ship, shell) in hits.drain(..) {
                if let Some(health) = ships.get_mut(ship) {
                    health.0 -= shell.damage;
                    if shell.ignites() {
                        commands.insert_one(ship, Burning(rules::BURN_TIME));
                    }
                }
            }
        }
        commands.run_on(w);

        w.query::<(Entity, &Ship, &Health)>().iter().for_each(|(e, ship, health)| {
            if health.0 <= 0 {
                commands.despawn(ship.turret);
                commands.despawn(e);
                roster[ship.slot] = launch(w, commands, ship.slot);
            }
        });
        commands.run_on(w);

        w.query_mut::<(&mut Bar, &Health)>().into_iter().for_each(|(bar, health)| bar.0 = rules::bar(health.0));
        w.query_mut::<&Pos>().into_iter().map(|at| rules::in_view(at.0) as u64).sum()
    }
}

pub fn register(r: &mut Registry) {
    r.add("game_frame", "default", |t| {
        let mut game = Game { w: populate(rules::SCENERY, |i| (Pos(rules::start(i)),)).0, ..Game::default() };
        game.roster = (0..rules::SHIPS).map(|slot| launch(&game.w, &mut game.commands, slot)).collect();
        game.commands.run_on(&mut game.w);
        (0..rules::LEAD_IN).for_each(|_| _ = game.frame());
        t.repeat(|| game.frame());

        let ships = game.w.query_mut::<(&Health, &Bar, Option<&Burning>)>().into_iter();
        ships.map(|(h, bar, b)| rules::ship_digest(h.0, bar.0, b.map(|b| b.0))).sum::<u64>() + pos_digest(&game.w)
    });
}
