//! The game of `workloads::shooter`, as a schedule of systems.

#[cfg(feature = "stand_ins")]
use super::stand_ins::*;
use super::{C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, Pos, Vel, in_pool, pos_digest};
use crate::harness::Registry;
use crate::workloads::V3;
use crate::workloads::shooter::{self as rules, Gun, Shell};
use transecs::prelude::*;

components! {
    usize: Ship;
    Gun: Turret;
    f32: Bar;
    u64: InView;
    #[component(tracked)] i32: Health;
    #[component(maybe)] f32: Burning;
}

#[derive(Component)]
struct Roster(Vec<Entity>);

#[derive(Component)]
struct Bullet(Entity, Shell);

struct Hit(Entity, Shell);

fn launch(spawner: &mut Spawner, slot: usize) -> Entity {
    let at = rules::start(slot);
    let ship = spawner.spawn((Ship(slot), Pos(at), Vel(V3::default()), Health(rules::full_health(slot)), Bar(0.0)));
    with_c!(rules::class(slot), C in self => spawner.insert(ship, C(1.0)));
    spawner.spawn_child(ship, (Turret(Gun::new(slot)), Pos(at)));
    ship
}

fn steer(mut ships: View<(&Ship, &Pos, &mut Vel)>, places: View<&Pos>, roster: Res<Roster>) {
    ships.iter_mut().for_each(|(ship, at, velocity)| {
        rules::steer(&mut velocity.0, at.0, places.get(roster.0[rules::rival(ship.0)]).unwrap().0);
    });
}

fn movement(mut movers: View<(&mut Pos, &Vel)>) {
    movers.iter_mut().for_each(|(at, velocity)| at.0 += velocity.0);
}

fn follow(mut turrets: View<(&mut Pos, FirstTarget<ChildOf>), With<Turret>>, ships: View<&Pos, Without<Turret>>) {
    turrets.iter_mut().for_each(|(at, ship)| at.0 = rules::mount(ships.get(ship).unwrap().0));
}

fn fuse(mut bullets: View<(Entity, &mut Bullet)>, mut hits: MessageWriter<Hit>, commands: &mut Commands) {
    bullets.iter_mut().for_each(|(e, bullet)| {
        if bullet.1.tick() {
            hits.send(Hit(bullet.0, bullet.1));
            commands.despawn(e);
        }
    });
}

fn burn(mut ships: View<(Entity, &mut Health, &mut Burning)>, commands: &mut Commands) {
    ships.iter_mut().for_each(|(e, mut health, burning)| {
        health.0 -= 1;
        burning.0 -= 1.0;
        if burning.0 == 0.0 {
            commands.remove::<Burning>(e);
        }
    });
}

fn fire(mut turrets: View<(&mut Turret, &Pos)>, roster: Res<Roster>, commands: &mut Commands) {
    turrets.iter_mut().for_each(|(turret, at)| {
        if let Some((velocity, shell)) = turret.0.tick() {
            commands.spawn((Bullet(roster.0[rules::rival(turret.0.slot)], shell), Pos(at.0), Vel(velocity)));
        }
    });
}

fn damage(mut hits: MessageReader<Hit>, mut ships: View<&mut Health>, commands: &mut Commands) {
    for &Hit(ship, shell) in hits.read() {
        if let Ok(mut health) = ships.get_mut(ship) {
            health.0 -= shell.damage;
            if shell.ignites() {
                commands.insert(ship, Burning(rules::BURN_TIME));
            }
        }
    }
}

fn respawn(ships: View<(Entity, &Ship, &Health), Changed<Health>>, mut roster: ResMut<Roster>, mut spawner: Spawner) {
    ships.iter().for_each(|(e, ship, health)| {
        if health.0 <= 0 {
            spawner.despawn(e);
            roster.0[ship.0] = launch(&mut spawner, ship.0);
        }
    });
}

fn bars(mut ships: View<(&mut Bar, &Health), Changed<Health>>) {
    ships.iter_mut().for_each(|(bar, health)| bar.0 = rules::bar(health.0));
}

fn cull(things: View<&Pos>, mut in_view: ResMut<InView>) {
    in_view.0 = things.iter().map(|at| rules::in_view(at.0) as u64).sum();
}

pub fn register(r: &mut Registry) {
    for (variant, threads) in [("one_thread", 1), ("two_threads", 2)] {
        r.add("game_frame", variant, move |t| {
            let mut w = World::new();
            _ = w.spawn_batch((0..rules::SCENERY).map(|i| Pos(rules::start(i))));
            let roster = w.run(|mut s: Spawner| Vec::from_iter((0..rules::SHIPS).map(|slot| launch(&mut s, slot))));
            w.insert_resource(Roster(roster.unwrap()));
            w.insert_resource(InView(0));

            let mut schedule = Schedule::new();
            schedule.add((steer, movement, follow, fuse, burn, fire)).flush();
            schedule.add(damage).flush().add(respawn).flush().add((bars, cull));
            let mut frame = || {
                schedule.run(&mut w).unwrap();
                w.resource::<InView>().unwrap().0
            };
            in_pool(threads, || {
                (0..rules::LEAD_IN).for_each(|_| _ = frame());
                t.repeat(frame);
            });

            let ships = w.iter::<(&Health, &Bar, Option<&Burning>)>();
            pos_digest(&w) + ships.map(|(h, bar, b)| rules::ship_digest(h.0, bar.0, b.map(|b| b.0))).sum::<u64>()
        });
    }
}
