//! Reads, writes and makes calls from inside systems.
//!
//! Values are counted per thread, so the schedule is a chain: each system has a `Spawner`, or the whole world, and
//! conflicts with every other.

use super::decode::Calls;
use super::driver::Shared;
use super::model::{Kind, Stock};
use super::readers::{Item, Twin, walk};
use super::types::{Store, Watched, Wide};
use super::values::{Payload, user_code};
use std::sync::{Arc, Mutex};
use transecs::IntoSystems;
use transecs::{Added, Changed, ErrorKind, Or, ParamSet, ResMut, Schedule, Spawner, View, World};

/// What the systems share with their driver.
struct Orders {
    /// Without any, the systems do nothing.
    calls: Option<Calls>,
    twin: Twin,
}

pub struct Systems {
    schedule: Schedule,
    orders: Arc<Mutex<Orders>>,
}

impl Systems {
    pub fn new<const M: bool>(state: &Shared) -> Systems {
        let twin = Twin { filter: |it| it.changed(Kind::Watched) || it.added(Kind::Wide), seen: 0 };
        let orders = Arc::new(Mutex::new(Orders { calls: None, twin }));
        // Starts a system, and gives each other calls than the one before.
        let enter = {
            let (orders, state) = (orders.clone(), state.clone());
            move || {
                user_code();
                let mut orders = orders.lock().unwrap();
                orders.calls.as_mut().map(|calls| (state.clone(), calls.below(256), *calls))
            }
        };

        let (start, shared) = (enter.clone(), orders.clone());
        let read =
            move |mut set: ParamSet<(View<Item<M>, Or<(Changed<Watched<M>>, Added<Wide<M>>)>>, &World, Spawner)>| {
                let Some((state, path, mut calls)) = start() else { return };
                let write = (calls.below(2) == 0).then(|| state.lock().numbers(1).start);
                if calls.below(2) == 0 {
                    // The view then writes with a tick that is not of its lease.
                    set.p1().check().unwrap();
                }
                let found = walk(set.p0(), path, write);
                shared.lock().unwrap().twin.follow(&mut state.lock().model, found, write);
            };
        let start = enter.clone();
        let count = move |mut store: ResMut<Store<0>>, _: Spawner| {
            let Some((state, ..)) = start() else { return };
            let number = state.lock().numbers(1).start;
            assert_eq!(state.lock().model.resources.insert(Stock::Saved, number), Some(store.0.number()));
            store.0 = Payload::new(number);
        };
        let start = enter.clone();
        let queue = move |mut spawner: Spawner| {
            let Some((state, _, calls)) = start() else { return };
            state.queue(&mut spawner, calls);
        };
        let alone = move |world: &mut World| {
            let Some((state, _, calls)) = enter() else { return };
            state.run(world, calls, None);
        };

        let mut schedule = Schedule::new();
        schedule.add(alone.after_set("queue")).add((queue.clone(), queue).in_set("queue"));
        schedule.add((read, count.on_calling_thread()).in_order().in_set("look")).order_sets(["look", "idle", "queue"]);
        schedule.run_set_if("queue", |_: &World| true).flush_after("queue");
        Systems { schedule, orders }
    }

    pub fn run(&mut self, world: &mut World, state: &Shared, calls: Calls) {
        state.lock().start_tally("the schedule");
        if !state.lock().model.resources.contains_key(&Stock::Saved) {
            state.lock().tally.failure = Some(ErrorKind::MissingResource);
        }
        self.orders.lock().unwrap().calls = Some(calls);
        let result = self.schedule.run(world);
        state.lock().tally.expect(result.map(|()| None));
    }

    /// Makes them rewind with the world, and returns what the view has seen.
    pub fn join_rewinds(&mut self, world: &mut World) -> u64 {
        self.schedule.rewind_with(world);
        self.orders.lock().unwrap().twin.seen
    }

    pub fn rewind(&mut self, seen: u64) {
        self.orders.lock().unwrap().twin.seen = seen;
    }

    /// Sees every change so far, for a model whose clock starts again. The commands that a panic left must go unapplied.
    pub fn catch_up(&mut self, world: &mut World) {
        self.orders.lock().unwrap().calls = None;
        if let Err(error) = self.schedule.run(world) {
            assert_eq!(error.kind(), ErrorKind::MissingResource);
        }
        self.orders.lock().unwrap().twin.seen = 0;
    }
}

impl Shared {
    pub fn run_once(&self, world: &mut World, calls: Calls) {
        self.lock().start_tally("a system");
        let result = world.run(|mut spawner: Spawner| {
            self.queue(&mut spawner, calls);
            user_code();
        });
        self.lock().tally.expect(result.map(|()| None));
    }
}
