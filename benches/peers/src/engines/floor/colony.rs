//! The game of `workloads::colony` on one vector for each component, all indexed by the same row. A resident's row is
//! its slot, so nothing ever moves, and a lookup is one index. Each loop walks a set of bits.

use crate::engines::colony::enter;
use crate::harness::Registry;
use crate::workloads::colony::{self as rules, *};
use crate::workloads::{V3, bits, bits_of};

#[derive(Clone, Copy)]
struct Handle {
    row: u32,
    /// How many had died in the row before.
    deaths: u32,
}

/// Rows that were never given a value are never read, so any value can fill the gap.
fn put<T: Clone>(column: &mut Vec<T>, row: usize, value: T) {
    if column.len() <= row {
        column.resize(row + 1, value.clone());
    }
    column[row] = value;
}

#[derive(Default)]
struct Rows(Vec<u64>);

impl Rows {
    fn set(&mut self, row: usize, member: bool) {
        if self.0.len() <= row / 64 {
            self.0.resize(row / 64 + 1, 0);
        }
        self.0[row / 64] = self.0[row / 64] & !(1 << (row % 64)) | u64::from(member) << (row % 64);
    }

    fn has(&self, row: usize) -> bool {
        self.0.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(usize)) {
        for (i, mut word) in self.0.iter().copied().enumerate() {
            while word != 0 {
                visit(i * 64 + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}

/// Moves a row from one set to another.
fn pass(e: Handle, from: &mut Rows, to: &mut Rows) {
    from.set(e.row as usize, false);
    to.set(e.row as usize, true);
}

#[derive(Default)]
struct Game {
    handles: Vec<Handle>,
    /// The dead lie at the origin, which is out of view.
    places: Vec<V3>,
    velocities: Vec<V3>,
    traits: Vec<usize>,
    /// The values of the first two traits, or 1.
    knacks: [Vec<f32>; 2],
    lives: Vec<Life>,
    growth: Vec<Growth>,
    stamina: Vec<Stamina>,
    errands: Vec<Errand<Handle>>,
    bonds: Vec<Bond<Handle>>,
    freshness: Vec<Freshness>,
    sleep: Vec<Countdown>,
    sickness: Vec<Countdown>,
    parents: Vec<u32>,
    children: Vec<Vec<u32>>,
    growing: Rows,
    awake: Rows,
    asleep: Rows,
    well: Rows,
    sick: Rows,
    carried: Rows,
    goods: Rows,
    /// Rows after the roster's that are free for tools and goods.
    vacant: Vec<usize>,
}

impl Game {
    fn vacate(&mut self, row: usize) {
        let Game { growing, awake, asleep, well, sick, carried, goods, .. } = self;
        [growing, awake, asleep, well, sick, carried, goods].into_iter().for_each(|rows| rows.set(row, false));
        self.handles[row].deaths += 1;
        (self.places[row], self.traits[row]) = (V3::default(), 0);
        if row >= SLOTS {
            self.vacant.push(row);
        }
    }

    fn settle(&mut self, life: Life) -> usize {
        put(&mut self.lives, life.slot as usize, life);
        life.slot as usize
    }

    fn creature(&mut self, life: Life, stamina: Stamina, errand: Errand<Handle>) -> usize {
        let row = self.settle(life);
        put(&mut self.velocities, row, V3::default());
        put(&mut self.stamina, row, stamina);
        put(&mut self.errands, row, errand);
        self.awake.set(row, true);
        row
    }

    fn thing(&mut self, parent: Handle) -> usize {
        let row = self.vacant.pop().unwrap_or(self.handles.len());
        put(&mut self.parents, row, parent.row);
        self.children[parent.row as usize].push(row as u32);
        self.carried.set(row, true);
        row
    }
}

impl Host for Game {
    type Entity = Handle;

    fn spawn(&mut self, Birth { at, traits, body }: Birth<Handle>) -> Handle {
        let row = match body {
            Body::Store(life) => self.settle(life),
            Body::Plant(life, growth) => {
                let row = self.settle(life);
                put(&mut self.growth, row, growth);
                self.growing.set(row, true);
                row
            }
            Body::Animal(life, stamina, errand) => self.creature(life, stamina, errand),
            Body::Colonist(life, stamina, errand, bond) => {
                let row = self.creature(life, stamina, errand);
                put(&mut self.bonds, row, bond);
                self.well.set(row, true);
                row
            }
            Body::Tool { parent } => self.thing(parent),
            Body::Goods { parent, freshness } => {
                let row = self.thing(parent);
                put(&mut self.freshness, row, freshness);
                self.goods.set(row, true);
                row
            }
        };
        if row == self.handles.len() {
            self.handles.push(Handle { row: row as u32, deaths: 0 });
        }
        put(&mut self.places, row, at);
        put(&mut self.traits, row, traits);
        for (k, knacks) in self.knacks.iter_mut().enumerate() {
            put(knacks, row, if traits >> k & 1 == 1 { trait_value(k) } else { 1.0 });
        }
        self.handles[row]
    }

    fn change(&mut self, change: Change<Handle>) {
        match change {
            Change::Ripen(e) => self.growing.set(e.row as usize, false),
            Change::Pick(e) => self.growing.set(e.row as usize, true),
            Change::Doze(e, left) => {
                put(&mut self.sleep, e.row as usize, left);
                pass(e, &mut self.awake, &mut self.asleep);
            }
            Change::Wake(e) => pass(e, &mut self.asleep, &mut self.awake),
            Change::Infect(e, left) => {
                put(&mut self.sickness, e.row as usize, left);
                pass(e, &mut self.well, &mut self.sick);
            }
            Change::Cure(e) => pass(e, &mut self.sick, &mut self.well),
            Change::Deliver { colonist, store } => {
                let [held, stock] =
                    self.children.get_disjoint_mut([colonist.row, store.row].map(|r| r as usize)).unwrap();
                for goods in held.extract_if(.., |&mut child| self.goods.has(child as usize)) {
                    self.parents[goods as usize] = store.row;
                    self.carried.set(goods as usize, false);
                    stock.push(goods);
                }
            }
            Change::Despawn(e) => {
                let row = e.row as usize;
                if row < SLOTS {
                    while let Some(child) = self.children[row].pop() {
                        self.vacate(child as usize);
                    }
                } else {
                    self.children[self.parents[row] as usize].retain(|&child| child != e.row);
                }
                self.vacate(row);
            }
        }
    }

    fn loops(&mut self, turn: &mut Turn<Handle>) -> u64 {
        // Slices in locals, so that no loop reads a vector's address and length again for each row.
        let (handles, places, velocities) = (&self.handles[..], &mut self.places[..], &mut self.velocities[..]);
        let (lives, growth, stamina) = (&mut self.lives[..], &mut self.growth[..], &mut self.stamina[..]);
        let (errands, bonds, freshness) = (&mut self.errands[..], &mut self.bonds[..], &mut self.freshness[..]);
        let (sleep, sickness, parents) = (&mut self.sleep[..], &mut self.sickness[..], &self.parents[..]);
        let [knacks, paces] = self.knacks.each_ref().map(Vec::as_slice);
        let living = |e: Handle| (handles[e.row as usize].deaths == e.deaths).then_some(e.row as usize);

        self.growing.each(|i| turn.grow(handles[i], &mut growth[i], Some(knacks[i])));
        self.awake.each(|i| turn.tire(handles[i], &mut stamina[i], Some(knacks[i])));
        self.asleep.each(|i| turn.sleep(handles[i], &mut sleep[i]));
        self.well.each(|i| {
            let friend = Some(bonds[i].friend).filter(|friend| self.sick.has(friend.row as usize)).and_then(living);
            turn.mingle(handles[i], &mut bonds[i], friend.map(|row| sickness[row]));
        });
        self.sick.each(|i| turn.ail(handles[i], &mut lives[i], &mut sickness[i]));
        self.awake.each(|i| {
            let target = living(errands[i].target).map(|row| places[row]);
            rules::steer(&mut velocities[i], places[i], target, Some(paces[i]));
        });
        self.awake.each(|i| rules::walk(&mut places[i], velocities[i]));
        let is_ripe = |target| living(target).map(|row| !self.growing.has(row));
        self.awake.each(|i| turn.work(handles[i], &mut errands[i], is_ripe));
        self.carried.each(|i| {
            let parent = places[parents[i] as usize];
            rules::carry(&mut places[i], parent);
        });
        self.goods.each(|i| turn.spoil(handles[i], &mut freshness[i], Some(knacks[i])));
        lives.iter_mut().for_each(|life| turn.age(life));
        places.iter().map(|&at| rules::census(at)).sum()
    }

    fn digest(&mut self) -> u64 {
        let traits = self.traits.iter().flat_map(|&traits| bits_of(traits)).map(|k| bits(trait_value(k)));
        let mut total = super::digest(&self.places) + traits.sum::<u64>();
        self.goods.each(|row| total += u64::from(!self.carried.has(row)));
        total
    }
}

pub fn register(r: &mut Registry) {
    enter(r, "columns", || {
        let handles = super::column(SLOTS, |row| Handle { row: row as u32, deaths: 0 });
        Game { handles, children: vec![vec![]; SLOTS], ..Game::default() }
    });
}
