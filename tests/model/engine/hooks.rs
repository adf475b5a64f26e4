//! Keeps the model in step with a world whose hooks make calls of their own.
//!
//! Each call in progress has a frame. What a call adds enters the model at its first after-hook, or when it returns.
//! What it removes leaves the model when the world is seen to lack it, since the order of a cascade is not promised.
//! But only what a call in progress may remove is let go, every hook must have been told of it exactly once, and all
//! of it must be gone in the end. Only a refused `relate` may tell hooks of a link that then stays.

use super::calls::Call;
use super::decode::Calls;
use super::driver::State;
use super::model::{Held, Kind, Rel, RuntimeId};
use std::collections::BTreeMap;
use transecs::{Entity, HookId, World};

/// For a link, `Add` is `on_relate` and `Remove` is `on_unrelate`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Replace,
    Remove,
    Add,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Value(Moment, Kind),
    Link(Moment, Rel),
    /// Of a tag, or of a key by its entity.
    Id(Moment, Entity),
}

impl Event {
    fn of(moment: Moment, held: Held) -> Event {
        match held {
            Held::Value(_, kind) => Event::Value(moment, kind),
            Held::Link(_, rel, _) => Event::Link(moment, rel),
            Held::Id(_, tag) => Event::Id(moment, tag),
        }
    }
}

pub struct Hook {
    pub id: HookId,
    /// `None` once it is unhooked, or has gone with its id.
    pub event: Option<Event>,
    /// If so, no rewind brings it back.
    pub is_unhooked: bool,
    pub calls: Option<Calls>,
}

/// A hook, by its place in `State::hooks`, and what it was told about.
pub type Firing = (usize, Held);

/// A call in progress.
pub struct Frame {
    pub call: Call,
    /// Whether the model has what it adds.
    pub committed: bool,
    pub spawned: Vec<Entity>,
    /// For `take_entity`: the values that went with the entity.
    pub taken: BTreeMap<Kind, u32>,
    /// Whether one of its hooks has made a call.
    pub disturbed: bool,
    /// What it has certainly begun to remove: what was there when it began, and what it has told a hook of.
    pub claimed: Vec<Held>,
    /// The tags and keys that it has certainly begun to despawn.
    pub dying_ids: Vec<Entity>,
    /// Its hooks other than those for removal, as they ran and as they should if it is not disturbed.
    pub fired: Vec<Firing>,
    pub expected: Vec<Firing>,
}

impl Frame {
    pub fn new(call: Call) -> Frame {
        let (spawned, taken, claimed, dying_ids, fired, expected) = Default::default();
        Frame { call, committed: false, spawned, taken, disturbed: false, claimed, dying_ids, fired, expected }
    }

    pub fn removes(&self, held: Held) -> bool {
        !self.committed && self.call.removes(held)
    }
}

impl State {
    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a hook ran outside any call")
    }

    pub fn hooks_only_watch(&self) -> bool {
        self.hooks.iter().all(|hook| hook.event.is_none() || hook.calls.is_none())
    }

    /// The hooks that should run for `subjects` at this moment, in order.
    pub fn firings(&self, moment: Moment, subjects: &[Held]) -> Vec<Firing> {
        let mut firings = Vec::new();
        for (number, hook) in self.hooks.iter().enumerate() {
            let concerned = subjects.iter().filter(|&&held| hook.event == Some(Event::of(moment, held)));
            firings.extend(concerned.map(|&held| (number, held)));
        }
        firings
    }

    fn stored(&self, world: &World, held: Held) -> Option<u32> {
        match held {
            Held::Value(entity, kind) => (self.types.kind(kind).get)(world, entity).ok(),
            Held::Link(source, rel, target) => (self.types.rel(rel).link)(world, source, target).ok(),
            Held::Id(entity, tag) => match self.key(tag) {
                Some(key) => key.get(world, entity).ok(),
                None => world.has_id(entity, tag).then_some(0),
            },
        }
    }

    /// Checks what a hook finds as it starts, and returns the calls that it is to make.
    pub fn enter_hook(&mut self, world: &World, hook: usize, entity: Entity, target: Option<Entity>) -> Option<Calls> {
        let (moment, held) = match self.hooks[hook].event.expect("a hook ran after `unhook`, or after its id went") {
            Event::Value(moment, kind) => (moment, Held::Value(entity, kind)),
            Event::Link(moment, rel) => (moment, Held::Link(entity, rel, target.unwrap())),
            Event::Id(moment, tag) => (moment, Held::Id(entity, tag)),
        };
        self.follow_batch(world, entity);
        self.note(format_args!("hook {hook}: {moment:?} {held:?}"));
        self.follow_removals(world);
        if matches!(moment, Moment::Add | Moment::Set) {
            self.commit_group(world);
            self.commit_addition(entity);
        }
        self.compare_indexes(world);
        let found = self.stored(world, held);
        assert!(found.is_some(), "the hook cannot read what it is about");
        assert_eq!(found, self.model.number(held), "what the hook reads");

        if moment == Moment::Remove {
            assert!(self.may_go(held), "no call is removing {held:?}");
            self.follow_despawn_of_id(held);
            let earlier = self.warned.insert((hook, held), self.frames.len());
            assert!(earlier.is_none() || self.called_off.remove(&(hook, held)), "hook {hook} ran twice for {held:?}");
            self.frame().claimed.push(held);
        } else {
            self.frame().fired.push((hook, held));
        }
        let calls = self.hooks[hook].calls.filter(|_| self.fuel > 0)?;
        self.fuel -= 1;
        self.frame().disturbed = true;
        Some(calls)
    }

    /// Whether a call in progress may remove this.
    pub fn may_go(&self, held: Held) -> bool {
        held.ends().iter().any(|end| self.doomed.contains(end)) || self.frames.iter().any(|frame| frame.removes(held))
    }

    /// Takes from the model what the calls in progress have removed so far.
    pub fn follow_removals(&mut self, world: &World) {
        if self.frames.iter().any(|frame| matches!(frame.call, Call::Clear)) {
            self.doomed.extend(self.model.rows.keys());
        }
        if let Some(Frame { call: Call::TakeEntity(entity), committed: false, .. }) = self.frames.last()
            && self.model.is_alive(*entity)
        {
            self.doomed.insert(*entity);
            self.must_die.insert(*entity);
        }
        self.model.spread_doom(&mut self.doomed);
        let subjects = self.frames.iter().filter_map(|frame| frame.call.subject());
        for entity in subjects.chain(self.doomed.iter().copied()).collect::<Vec<_>>() {
            let is_id = self.named_ids.contains(&RuntimeId::Tag(entity));
            let holdings = if is_id { self.model.holdings(entity) } else { Vec::new() };
            for held in
                self.model.held_by(entity).into_iter().chain(holdings.into_iter().filter(|it| it.ends()[0] != entity))
            {
                if self.may_go(held) && self.stored(world, held).is_none() {
                    self.lose(held);
                }
            }
        }
        for entity in self.doomed.extract_if(.., |&entity| !world.contains(entity)) {
            self.model.bury(entity);
            self.hooks.iter_mut().filter(|hook| hook.tag() == Some(entity)).for_each(|hook| hook.event = None);
        }
    }

    fn lose(&mut self, held: Held) {
        for firing in self.firings(Moment::Remove, &[held]) {
            assert!(self.warned.remove(&firing).is_some(), "{held:?} went without hook {}", firing.0);
        }
        self.called_off.retain(|firing| firing.1 != held);
        self.frames.iter_mut().for_each(|frame| frame.claimed.retain(|&other| other != held));
        if let Held::Link(source, rel, _) = held
            && rel.despawns_sources()
            && !self.frames.iter().any(|frame| frame.removes(held))
        {
            self.must_die.insert(source);
        }
        if let (Held::Value(entity, kind), Some(number)) = (held, self.model.number(held))
            && matches!(self.frame().call, Call::TakeEntity(taken) if taken == entity)
        {
            self.frame().taken.insert(kind, number);
        }
        self.model.remove(held);
    }
}
