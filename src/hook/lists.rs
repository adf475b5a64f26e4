//! The hooks of each component, in the order in which they were registered.

use super::{ids::HookedIds, roster::Roster};
use crate::base::{handle::Entity, hash::Map, ids::ComponentId, sync::unique, vec_bytes};
use crate::store::Store;
use alloc::{sync::Arc, vec::Vec};

/// Names a hook or an observer, for [`World::unhook`](crate::World::unhook).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HookId(u64);

impl HookId {
    /// Earlier than every hook.
    pub(crate) const NONE: HookId = HookId(0);

    /// Later than every hook so far, and unlike any of another world.
    pub(crate) fn new() -> HookId {
        HookId(unique())
    }
}

/// When a hook runs. A relation's hooks are `Add` and `Remove` on its source side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    Replace,
    Add,
    Set,
    Remove,
}

/// What a hook is about: a link, or a value, whose two entities are the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub(crate) component: ComponentId,
    pub(crate) source: Entity,
    pub(crate) target: Entity,
}

impl Subject {
    pub(crate) fn value(entity: Entity, component: ComponentId) -> Subject {
        Subject { component, source: entity, target: entity }
    }
}

/// A call that an operation means to make.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub(crate) moment: Moment,
    pub(crate) hook: HookId,
    pub(crate) subject: Subject,
    /// Where the hook was in its list. It is only a hint, so it may wrap.
    position: u32,
}

type Hook<C> = dyn Fn(&mut C, Entity, Entity) + Send + Sync;
pub(crate) type Callback<C> = Arc<Hook<C>>;

pub(crate) struct Hooks<C> {
    /// By component, and then by `Moment`.
    pub(super) by_component: Vec<[Roster<Hook<C>>; 4]>,
    /// The list that each hook is in.
    pub(super) homes: Map<HookId, (ComponentId, Moment)>,
    pub(super) ids: HookedIds<C>,
    /// Emptied lists of calls, so that a warm operation allocates nothing.
    spare: Vec<Vec<Due>>,
}

impl<C> Hooks<C> {
    pub(crate) fn new() -> Self {
        Hooks { by_component: Vec::new(), homes: Map::default(), ids: HookedIds::default(), spare: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.homes.is_empty()
    }

    /// Requires an id that is not in use.
    pub(crate) fn add(&mut self, store: &mut Store, id: HookId, home: (ComponentId, Moment), callback: Callback<C>) {
        let (component, moment) = home;
        self.by_component.resize_with(self.by_component.len().max(component.index() + 1), Default::default);
        self.by_component[component.index()][moment as usize].insert(id, callback);
        self.homes.insert(id, home);
        self.ids.added(store, component, id);
        store.set_hooked(component, true);
    }

    /// Takes a hook out, for the caller to drop.
    pub(crate) fn remove(&mut self, store: &mut Store, id: HookId) -> Option<Callback<C>> {
        let (component, moment) = self.homes.remove(&id)?;
        let moments = &mut self.by_component[component.index()];
        let callback = moments[moment as usize].remove(id)?;
        let has_others = !moments.iter().all(Roster::is_empty);
        self.ids.removed(store, component, id, has_others);
        store.set_hooked(component, has_others);
        Some(callback)
    }

    #[inline(always)]
    fn of(&self, component: ComponentId, moment: Moment) -> Option<&Roster<Hook<C>>> {
        self.by_component.get(component.index()).map(|moments| &moments[moment as usize])
    }

    #[inline(always)]
    pub(crate) fn any(&self, component: ComponentId, moment: Moment) -> bool {
        self.of(component, moment).is_some_and(|hooks| !hooks.is_empty())
    }

    /// The subject's only call for a moment, or `Some(None)` if it has none. `None` if it may have several.
    #[inline(always)]
    pub(crate) fn lone(&self, subject: Subject, moment: Moment) -> Option<Option<Due>> {
        let hook = self.of(subject.component, moment).map_or(Some(None), Roster::lone)?;
        Some(hook.map(|hook| Due { moment, hook, subject, position: 0 }))
    }

    /// Lists the subject's hooks for a moment that were registered after `after`.
    // In a debug build its locals would add to every frame that waits on a hook.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn list(&self, calls: &mut Vec<Due>, subject: Subject, moment: Moment, after: HookId) {
        let Some(hooks) = self.of(subject.component, moment) else { return };
        for (position, hook) in hooks.ids().filter(|&(_, hook)| hook > after) {
            calls.push(Due { moment, hook, subject, position: position as u32 });
        }
    }

    /// The call of the next hook in the same list, which may have been unhooked, unless it was registered after `last`.
    #[inline]
    pub(crate) fn following(&self, due: &Due, last: HookId) -> Option<Due> {
        let mut position = due.position.wrapping_add(1) as usize;
        let hook = self.of(due.subject.component, due.moment)?.next(due.hook, &mut position)?;
        (hook <= last).then_some(Due { hook, position: position as u32, ..*due })
    }

    #[inline(always)]
    fn roster_of(&mut self, due: &Due) -> Option<&mut Roster<Hook<C>>> {
        self.by_component.get_mut(due.subject.component.index()).map(|moments| &mut moments[due.moment as usize])
    }

    /// The callback of a call, unless it has been unhooked since it was listed.
    #[inline]
    pub(crate) fn lend(&mut self, due: &Due) -> Option<Callback<C>> {
        self.roster_of(due)?.lend(due.hook, due.position as usize)
    }

    #[inline]
    pub(crate) fn take_back(&mut self, due: &Due, callback: Callback<C>) {
        if let Some(hooks) = self.roster_of(due) {
            hooks.take_back(due.hook, due.position as usize, callback);
        }
    }

    #[inline]
    pub(crate) fn new_list(&mut self) -> Vec<Due> {
        self.spare.pop().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn recycle(&mut self, mut calls: Vec<Due>) {
        calls.clear();
        self.spare.push(calls);
    }

    pub(crate) fn compact(&mut self) {
        while self.by_component.pop_if(|moments| moments.iter().all(Roster::is_empty)).is_some() {}
        self.by_component.iter_mut().flatten().for_each(Roster::compact);
        self.by_component.shrink_to_fit();
        self.homes.shrink_to_fit();
        self.ids.compact();
        self.spare = Vec::new();
    }

    pub(crate) fn bytes(&self) -> usize {
        let lists = self.by_component.iter().flatten().map(Roster::bytes).chain(self.spare.iter().map(vec_bytes));
        let maps = self.homes.allocation_size() + self.ids.bytes();
        lists.sum::<usize>() + maps + vec_bytes(&self.by_component) + vec_bytes(&self.spare)
    }
}

/// Puts calls in the order in which they run. Calls of one hook keep their order.
#[inline]
pub(crate) fn sort(calls: &mut [Due]) {
    if calls.len() > 1 {
        calls.sort_by_key(|due| (due.moment, due.hook));
    }
}
