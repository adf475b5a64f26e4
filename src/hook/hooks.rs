//! The hooks of each component, and the lists of calls that operations make to them.
//!
//! A component's `hooked` flag in the store is set exactly while it has a hook here.

use super::ids::HookedIds;
use super::lists::{CallbackList, Callbacks, HookId, ListIndex};
use crate::base::{handle::Entity, ids::ComponentId, vec_bytes};
use crate::store::Store;
use alloc::{sync::Arc, vec::Vec};

/// When a hook runs. `on_relate` and `on_unrelate` are `Add` and `Remove` on the component of a relation's source side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    Replace,
    Add,
    Set,
    Remove,
}

/// The link or the value that a hook is called for. For a value, `source` and `target` are both its entity.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct HookSubject {
    pub(crate) component: ComponentId,
    pub(crate) source: Entity,
    pub(crate) target: Entity,
}

impl HookSubject {
    pub(crate) fn value(entity: Entity, component: ComponentId) -> HookSubject {
        HookSubject { component, source: entity, target: entity }
    }
}

/// A call of one hook for one subject, which an operation has yet to make.
#[derive(Clone, Copy)]
pub(crate) struct HookCall {
    pub(crate) moment: Moment,
    pub(crate) hook: HookId,
    pub(crate) subject: HookSubject,
    /// The hook's position in its list when the call was listed. It is only a hint, so it may wrap.
    position: u32,
}

pub(crate) type Hook<C> = dyn Fn(&mut C, Entity, Entity) + Send + Sync;
pub(crate) type Callback<C> = Arc<Hook<C>>;

pub(super) struct HookLists<C> {
    /// Indexed by component, and then by `Moment`.
    pub(super) by_component: Vec<[CallbackList<Hook<C>>; 4]>,
}

impl<C> ListIndex for HookLists<C> {
    type Address = (ComponentId, Moment);
    type Callback = Hook<C>;

    #[inline(always)]
    fn get_mut(&mut self, (component, moment): Self::Address) -> Option<&mut CallbackList<Hook<C>>> {
        self.by_component.get_mut(component.index()).map(|moments| &mut moments[moment as usize])
    }

    fn get_or_create(&mut self, (component, moment): Self::Address) -> &mut CallbackList<Hook<C>> {
        self.by_component.resize_with(self.by_component.len().max(component.index() + 1), Default::default);
        &mut self.by_component[component.index()][moment as usize]
    }

    fn compact(&mut self) {
        while self.by_component.pop_if(|moments| moments.iter().all(CallbackList::is_empty)).is_some() {}
        self.by_component.iter_mut().flatten().for_each(CallbackList::compact);
        self.by_component.shrink_to_fit();
    }

    fn bytes(&self) -> usize {
        vec_bytes(&self.by_component) + self.by_component.iter().flatten().map(CallbackList::bytes).sum::<usize>()
    }
}

pub(crate) struct Hooks<C> {
    pub(super) callbacks: Callbacks<HookLists<C>>,
    pub(super) ids: HookedIds<C>,
    /// Empty lists of calls, kept so that an operation need not allocate one.
    spare: Vec<Vec<HookCall>>,
}

impl<C> Hooks<C> {
    pub(crate) fn new() -> Self {
        let callbacks = Callbacks::new(HookLists { by_component: Vec::new() });
        Hooks { callbacks, ids: HookedIds::default(), spare: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.callbacks.is_empty()
    }

    /// Registers a hook. `id` must not be in use.
    pub(crate) fn add(&mut self, store: &mut Store, id: HookId, at: (ComponentId, Moment), callback: Callback<C>) {
        self.callbacks.insert(id, at, callback);
        self.ids.added(store, at.0, id);
        store.set_hooked(at.0, true);
    }

    /// Takes a hook out, for the caller to drop.
    pub(crate) fn remove(&mut self, store: &mut Store, id: HookId) -> Option<Callback<C>> {
        let ((component, _), callback) = self.callbacks.remove(id)?;
        let has_others = !self.callbacks.lists.by_component[component.index()].iter().all(CallbackList::is_empty);
        self.ids.removed(store, component, id, has_others);
        store.set_hooked(component, has_others);
        Some(callback)
    }

    #[inline(always)]
    fn of(&self, component: ComponentId, moment: Moment) -> Option<&CallbackList<Hook<C>>> {
        self.callbacks.lists.by_component.get(component.index()).map(|moments| &moments[moment as usize])
    }

    #[inline(always)]
    pub(crate) fn any(&self, component: ComponentId, moment: Moment) -> bool {
        self.of(component, moment).is_some_and(|hooks| !hooks.is_empty())
    }

    /// The subject's only call for a moment, or `Some(None)` if it has none. `None` if it may have several.
    #[inline(always)]
    pub(crate) fn single(&self, subject: HookSubject, moment: Moment) -> Option<Option<HookCall>> {
        let hook = self.of(subject.component, moment).map_or(Some(None), CallbackList::single)?;
        Some(hook.map(|hook| HookCall { moment, hook, subject, position: 0 }))
    }

    /// Appends a call for each of the subject's hooks at a moment that was registered after `after`.
    // Inlined in a debug build, its locals would enlarge every stack frame that waits for a hook.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn list(&self, calls: &mut Vec<HookCall>, subject: HookSubject, moment: Moment, after: HookId) {
        let Some(hooks) = self.of(subject.component, moment) else { return };
        for (position, hook) in hooks.ids().filter(|&(_, hook)| hook > after) {
            calls.push(HookCall { moment, hook, subject, position: position as u32 });
        }
    }

    /// The call of the next hook in the same list, unless that was registered after `last`. It may have been unhooked.
    #[inline]
    pub(crate) fn following(&self, call: &HookCall, last: HookId) -> Option<HookCall> {
        let mut position = call.position.wrapping_add(1) as usize;
        let hook = self.of(call.subject.component, call.moment)?.next(call.hook, &mut position)?;
        (hook <= last).then_some(HookCall { hook, position: position as u32, ..*call })
    }

    /// The callback of a call, unless it has been unhooked since it was listed.
    #[inline]
    pub(crate) fn lend(&mut self, call: &HookCall) -> Option<Callback<C>> {
        self.callbacks.lend((call.subject.component, call.moment), call.hook, call.position as usize)
    }

    #[inline]
    pub(crate) fn take_back(&mut self, call: &HookCall, callback: Callback<C>) {
        self.callbacks.take_back((call.subject.component, call.moment), call.hook, call.position as usize, callback);
    }

    #[inline]
    pub(crate) fn new_list(&mut self) -> Vec<HookCall> {
        self.spare.pop().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn recycle(&mut self, mut calls: Vec<HookCall>) {
        calls.clear();
        self.spare.push(calls);
    }

    pub(crate) fn compact(&mut self) {
        self.callbacks.compact();
        self.ids.compact();
        self.spare = Vec::new();
    }

    pub(crate) fn bytes(&self) -> usize {
        let spare = vec_bytes(&self.spare) + self.spare.iter().map(vec_bytes).sum::<usize>();
        self.callbacks.bytes() + self.ids.bytes() + spare
    }
}

/// Sorts calls into the order in which they run. The calls of one hook keep their order.
#[inline]
pub(crate) fn sort(calls: &mut [HookCall]) {
    if calls.len() > 1 {
        calls.sort_by_key(|call| (call.moment, call.hook));
    }
}
