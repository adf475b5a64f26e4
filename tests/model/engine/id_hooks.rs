//! Which hooks tags and keys have. They go with their id, and only a rewind brings them back.

use super::calls::{Call, Reply};
use super::decode::Calls;
use super::driver::{Shared, State};
use super::hooks::{Event, Hook, Moment};
use super::keys::AnyKey;
use super::model::{Held, Model, RuntimeId};
use transecs::{Entity, World};

/// Hooks by their places in `State::hooks`, each with its moment and its id.
pub type IdHooks = Vec<(usize, Moment, Entity)>;

impl Hook {
    /// The tag or the key's entity that it is registered for.
    pub fn tag(&self) -> Option<Entity> {
        if let Some(Event::Id(_, tag)) = self.event { Some(tag) } else { None }
    }
}

impl Shared {
    /// Hooks a key, which it defines if need be, or any entity. Mostly it then gives that to another.
    pub fn hook_id(&self, world: &mut World, moment: Moment, mut calls: Calls) {
        let (choice, name, number) = (calls.below(12), calls.name(&self.lock()), 1 + calls.below(256) as u32);
        let [mut tag, holder] = [(); 2].map(|()| calls.entity(&mut self.lock()));
        if choice % 3 > 0
            && let Ok(Reply::Key(key)) = self.call(world, Call::Define(name))
        {
            tag = key.entity();
        }
        self.hook(world, Event::Id(moment, tag), (calls.below(4) > 0).then_some(calls));
        let key = self.lock().key(tag);
        if choice > 2 {
            _ = self.call(
                world,
                key.map_or(Call::AddId(holder, RuntimeId::Tag(tag)), |it| Call::SetKey(holder, it, number)),
            );
        }
    }

    /// Defines a key that a hook has just despawned, and gives it to the holder twice. It may take the old one's
    /// record, of which the calls in progress must have forgotten all.
    pub fn replace_key(&self, world: &mut World, old: AnyKey, holder: Entity) {
        if let Ok(Reply::Key(key)) = self.call(world, Call::Define(old.name)) {
            let numbers = self.lock().numbers(2);
            numbers.for_each(|number| _ = self.call(world, Call::SetKey(holder, key, number)));
        }
    }
}

impl State {
    /// The tag or the key's entity that a call gives to its subject.
    pub fn given_id(&self, call: &Call) -> Option<Entity> {
        match *call {
            Call::AddId(_, id) => id.tag(),
            Call::SetKey(_, key, _) => Some(key.entity()),
            Call::SetNamed(_, name, _) => self.living_key(name),
            _ => None,
        }
    }

    pub fn id_hooks(&self) -> IdHooks {
        let of_id = |(nth, hook): (usize, &Hook)| match hook.event? {
            Event::Id(moment, tag) => Some((nth, moment, tag)),
            _ => None,
        };
        self.hooks.iter().enumerate().filter_map(of_id).collect()
    }

    pub fn forget_hooks_of_dead_ids(&mut self) {
        let is_dead = |hook: &&mut Hook| hook.tag().is_some_and(|tag| !self.model.is_alive(tag));
        self.hooks.iter_mut().filter(is_dead).for_each(|hook| hook.event = None);
    }

    /// To be called before the model and the keys become these. A tag's hooks stay if its entity lives and is no key,
    /// and a key's pass to the one with its name. Those of `saved` that have gone with their id come back, in place of
    /// any that the id has gained.
    pub fn follow_ids(&mut self, model: &Model, keys: &[AnyKey], saved: &[(usize, Moment, Entity)]) {
        let has_gone = |nth: usize| self.hooks[nth].event.is_none() && !self.hooks[nth].is_unhooked;
        let revived = Vec::from_iter(saved.iter().copied().filter(|it| has_gone(it.0)));
        let living = || keys.iter().filter(|key| model.is_alive(key.entity()));
        for (nth, moment, tag) in self.id_hooks() {
            let heir = match self.key(tag) {
                Some(old) => living().find(|key| key.name == old.name).map(|key| key.entity()),
                None => Some(tag).filter(|&tag| model.is_alive(tag) && living().all(|key| key.entity() != tag)),
            };
            let stays = |&id: &Entity| saved.iter().any(|it| it.0 == nth) || revived.iter().all(|it| it.2 != id);
            self.hooks[nth].event = heir.filter(stays).map(|id| Event::Id(moment, id));
        }
        revived.into_iter().for_each(|(nth, moment, tag)| self.hooks[nth].event = Some(Event::Id(moment, tag)));
    }

    /// To be called as a hook hears of a removal. If only the despawn of an id explains that, it has certainly begun.
    /// It takes the holders by ascending index, as long as no hook interferes.
    pub fn follow_despawn_of_id(&mut self, held: Held) {
        let Held::Id(holder, tag) = held else { return };
        if self.doomed.contains(&holder) || self.frames.iter().any(|frame| frame.removes(held)) {
            return;
        }
        self.frame().dying_ids.push(tag);
        if self.frames.len() == 1 && !self.frame().disturbed {
            let first = self.model.holdings(tag).into_iter().min_by_key(|it| it.ends()[0].index());
            assert_eq!(first, Some(held), "who loses the id next");
        }
    }

    /// A hook that has gone would not be missed until its id came back, so the world is asked.
    pub fn compare_lost_hooks(&self, world: &mut World) {
        for (nth, hook) in self.hooks.iter().enumerate().filter(|it| it.1.event.is_none()) {
            assert!(!world.unhook(hook.id), "hook {nth} is still registered");
        }
    }
}
