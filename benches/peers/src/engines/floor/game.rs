//! The game of `workloads::shooter` on plain vectors. A ship and its turret are at the index of their slot.

use super::{column, digest};
use crate::harness::Registry;
use crate::workloads::shooter::{self as rules, Gun, SHIPS, Shell};
use crate::workloads::{V3, zip_each};

struct Bullet {
    slot: u32,
    /// How many ships had died in the slot when the bullet was fired.
    deaths: u32,
    shell: Shell,
}

#[derive(Default)]
struct Game {
    scenery: Vec<V3>,
    ships: Vec<V3>,
    velocities: Vec<V3>,
    health: Vec<i32>,
    bars: Vec<f32>,
    /// Zero for a ship that is not burning.
    burning: Vec<f32>,
    deaths: Vec<u32>,
    turrets: Vec<V3>,
    guns: Vec<Gun>,
    bullets: Vec<Bullet>,
    bullet_places: Vec<V3>,
    bullet_velocities: Vec<V3>,
    hits: Vec<Bullet>,
}

impl Game {
    fn new() -> Game {
        Game {
            scenery: column(rules::SCENERY, rules::start),
            ships: column(SHIPS, rules::start),
            velocities: vec![V3::default(); SHIPS],
            health: column(SHIPS, rules::full_health),
            bars: vec![0.0; SHIPS],
            burning: vec![0.0; SHIPS],
            deaths: vec![0; SHIPS],
            turrets: column(SHIPS, rules::start),
            guns: column(SHIPS, Gun::new),
            ..Game::default()
        }
    }

    fn places(&self) -> [&[V3]; 4] {
        [&self.scenery, &self.ships, &self.turrets, &self.bullet_places]
    }

    fn frame(&mut self) -> u64 {
        let ships = &self.ships[..SHIPS];
        for (slot, (velocity, &at)) in self.velocities.iter_mut().zip(ships).enumerate() {
            rules::steer(velocity, at, ships[rules::rival(slot)]);
        }
        zip_each(&mut self.ships, &self.velocities, |at, velocity| *at += *velocity);
        zip_each(&mut self.bullet_places, &self.bullet_velocities, |at, velocity| *at += *velocity);
        zip_each(&mut self.turrets, &self.ships, |at, ship| *at = rules::mount(*ship));
        for i in (0..self.bullets.len()).rev() {
            if self.bullets[i].shell.tick() {
                self.hits.push(self.bullets.swap_remove(i));
                self.bullet_places.swap_remove(i);
                self.bullet_velocities.swap_remove(i);
            }
        }
        for (health, burning) in self.health.iter_mut().zip(&mut self.burning) {
            *health -= i32::from(*burning > 0.0);
            *burning = (*burning - 1.0).max(0.0);
        }
        for (gun, &at) in self.guns.iter_mut().zip(&self.turrets) {
            if let Some((velocity, shell)) = gun.tick() {
                let rival = rules::rival(gun.slot);
                self.bullets.push(Bullet { slot: rival as u32, deaths: self.deaths[rival], shell });
                self.bullet_places.push(at);
                self.bullet_velocities.push(velocity);
            }
        }
        for Bullet { slot, deaths, shell } in self.hits.drain(..) {
            if self.deaths[slot as usize] == deaths {
                self.health[slot as usize] -= shell.damage;
                if shell.ignites() {
                    self.burning[slot as usize] = rules::BURN_TIME;
                }
            }
        }
        for (slot, health) in self.health.iter_mut().enumerate().filter(|(_, health)| **health <= 0) {
            *health = rules::full_health(slot);
            (self.ships[slot], self.turrets[slot]) = (rules::start(slot), rules::start(slot));
            (self.velocities[slot], self.burning[slot], self.guns[slot]) = (V3::default(), 0.0, Gun::new(slot));
            self.deaths[slot] += 1;
        }
        zip_each(&mut self.bars, &self.health, |bar, health| *bar = rules::bar(*health));
        self.places().into_iter().flatten().map(|&at| rules::in_view(at) as u64).sum()
    }
}

pub fn register(r: &mut Registry) {
    r.add("game_frame", "columns", |t| {
        let mut game = Game::new();
        (0..rules::LEAD_IN).for_each(|_| _ = game.frame());
        t.repeat(|| game.frame());
        let ships = (0..SHIPS).map(|i| rules::ship_digest(game.health[i], game.bars[i], Some(game.burning[i])));
        ships.chain(game.places().map(digest)).sum()
    });
}
