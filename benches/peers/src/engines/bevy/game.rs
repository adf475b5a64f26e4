//! The game of `workloads::shooter`, as a schedule of systems. `F` is the burning status, in either storage. Only
//! health is watched for changes, so the other writes skip their ticks.

use super::*;
use crate::workloads::shooter::{self as rules, Gun, Shell};

#[derive(Component)]
struct Ship(usize);

#[derive(Component)]
struct Turret(Gun);

#[derive(Component)]
struct Bullet(Entity, Shell);

#[derive(Component)]
struct Health(i32);

#[derive(Component)]
struct Bar(f32);

#[derive(Resource)]
struct Roster(Vec<Entity>);

#[derive(Resource)]
struct InView(u64);

#[derive(Message)]
struct Hit(Entity, Shell);

fn launch(commands: &mut Commands, slot: usize) -> Entity {
    let (at, health) = (rules::start(slot), rules::full_health(slot));
    let mut ship = commands.spawn((Ship(slot), Pos(at), Vel(V3::default()), Health(health), Bar(0.0)));
    with_c!(rules::class(slot), C in self => ship.insert(C(1.0)));
    let ship = ship.id();
    commands.spawn((Turret(Gun::new(slot)), Pos(at), ChildOf(ship)));
    ship
}

fn steer(mut ships: Query<(&Ship, &Pos, &mut Vel)>, places: Query<&Pos>, roster: Res<Roster>) {
    ships.iter_mut().for_each(|(ship, at, mut velocity)| {
        let rival = places.get(roster.0[rules::rival(ship.0)]).unwrap();
        rules::steer(&mut velocity.bypass_change_detection().0, at.0, rival.0);
    });
}

fn movement(mut movers: Query<(&mut Pos, &Vel)>) {
    movers.iter_mut().for_each(|(mut at, velocity)| at.bypass_change_detection().0 += velocity.0);
}

fn follow(mut turrets: Query<(&mut Pos, &ChildOf), With<Turret>>, ships: Query<&Pos, Without<Turret>>) {
    turrets.iter_mut().for_each(|(mut at, ship)| {
        at.bypass_change_detection().0 = rules::mount(ships.get(ship.parent()).unwrap().0);
    });
}

fn fuse(mut bullets: Query<(Entity, &mut Bullet)>, mut hits: MessageWriter<Hit>, mut commands: Commands) {
    bullets.iter_mut().for_each(|(e, mut bullet)| {
        if bullet.bypass_change_detection().1.tick() {
            hits.write(Hit(bullet.0, bullet.1));
            commands.entity(e).despawn();
        }
    });
}

fn burn<F: Scalar>(mut ships: Query<(Entity, &mut Health, &mut F)>, mut commands: Commands) {
    ships.iter_mut().for_each(|(e, mut health, mut burning)| {
        health.0 -= 1;
        let left = burning.get() - 1.0;
        *burning.bypass_change_detection() = F::new(left);
        if left == 0.0 {
            commands.entity(e).remove::<F>();
        }
    });
}

fn fire(mut turrets: Query<(&mut Turret, &Pos)>, roster: Res<Roster>, mut commands: Commands) {
    turrets.iter_mut().for_each(|(mut turret, at)| {
        if let Some((velocity, shell)) = turret.bypass_change_detection().0.tick() {
            commands.spawn((Bullet(roster.0[rules::rival(turret.0.slot)], shell), Pos(at.0), Vel(velocity)));
        }
    });
}

fn damage<F: Scalar>(mut hits: MessageReader<Hit>, mut ships: Query<&mut Health>, mut commands: Commands) {
    for &Hit(ship, shell) in hits.read() {
        if let Ok(mut health) = ships.get_mut(ship) {
            health.0 -= shell.damage;
            if shell.ignites() {
                commands.entity(ship).insert(F::new(rules::BURN_TIME));
            }
        }
    }
}

fn respawn(
    ships: Query<(Entity, &Ship, &Health), Changed<Health>>,
    mut roster: ResMut<Roster>,
    mut commands: Commands,
) {
    ships.iter().for_each(|(e, ship, health)| {
        if health.0 <= 0 {
            commands.entity(e).despawn();
            roster.0[ship.0] = launch(&mut commands, ship.0);
        }
    });
}

fn bars(mut ships: Query<(&mut Bar, &Health), Changed<Health>>) {
    ships.iter_mut().for_each(|(mut bar, health)| bar.bypass_change_detection().0 = rules::bar(health.0));
}

fn cull(things: Query<&Pos>, mut in_view: ResMut<InView>) {
    in_view.0 = things.iter().map(|at| rules::in_view(at.0) as u64).sum();
}

fn play<F: Scalar>(t: &mut Timer, threads: bool) -> u64 {
    let w = &mut populate(rules::SCENERY, |i| Pos(rules::start(i))).0;
    let roster = (0..rules::SHIPS).map(|slot| launch(&mut w.commands(), slot)).collect();
    w.flush();
    w.insert_resource(Roster(roster));
    w.insert_resource(InView(0));
    w.init_resource::<Messages<Hit>>();

    let mut schedule = new_schedule(threads);
    let first = ((steer, movement, follow, fire).chain(), fuse, burn::<F>);
    schedule.add_systems((first, damage::<F>, respawn, (bars, cull)).chain());
    let mut frame = || {
        schedule.run(w);
        w.resource_mut::<Messages<Hit>>().update();
        w.clear_trackers();
        w.resource::<InView>().0
    };
    (0..rules::LEAD_IN).for_each(|_| _ = frame());
    t.repeat(frame);

    let mut ships = w.query::<(&Health, &Bar, Option<&F>)>();
    ships.iter(w).map(|(h, bar, b)| rules::ship_digest(h.0, bar.0, b.map(F::get))).sum::<u64>() + pos_digest(w)
}

pub fn register(r: &mut Registry) {
    r.add("game_frame", "table", |t| play::<Status>(t, false));
    r.add("game_frame", "sparse", |t| play::<sparse::Status>(t, false));
    r.add("game_frame", "sparse_multi_threaded", |t| play::<sparse::Status>(t, true));
}
