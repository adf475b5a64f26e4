//! The hooks of each component, in the order in which they were registered.

use crate::base::{handle::Entity, ids::ComponentId, sync::unique};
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
}

/// Shared, so that a hook outlives being unhooked, or its world being dropped, while it runs.
pub(crate) type Callback<C> = Arc<dyn Fn(&mut C, Entity, Entity) + Send + Sync>;

struct Hook<C> {
    id: HookId,
    callback: Callback<C>,
    /// A second handle to lend to a call, which spares it two locked instructions.
    spare: Option<Callback<C>>,
}

pub(crate) struct Hooks<C> {
    /// By component, and then by `Moment`.
    by_component: Vec<[Vec<Hook<C>>; 4]>,
    len: usize,
    /// Emptied lists of calls, so that a warm operation allocates nothing.
    spare: Vec<Vec<Due>>,
}

impl<C> Hooks<C> {
    pub(crate) fn new() -> Self {
        Hooks { by_component: Vec::new(), len: 0, spare: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn add(&mut self, component: ComponentId, moment: Moment, callback: Callback<C>) -> HookId {
        let id = HookId::new();
        self.by_component.resize_with(self.by_component.len().max(component.index() + 1), Default::default);
        self.by_component[component.index()][moment as usize].push(Hook { id, callback, spare: None });
        self.len += 1;
        id
    }

    /// Takes a hook out, and returns its component and whether that has any left.
    pub(crate) fn remove(&mut self, id: HookId) -> Option<(ComponentId, bool, Callback<C>)> {
        self.by_component.iter_mut().enumerate().find_map(|(component, moments)| {
            let take = |hooks: &mut Vec<Hook<C>>| Some(hooks.remove(hooks.iter().position(|hook| hook.id == id)?));
            let hook = moments.iter_mut().find_map(take)?;
            self.len -= 1;
            Some((ComponentId::new(component), moments.iter().any(|hooks| !hooks.is_empty()), hook.callback))
        })
    }

    #[inline(always)]
    fn of(&self, component: ComponentId, moment: Moment) -> &[Hook<C>] {
        self.by_component.get(component.index()).map_or(&[], |moments| &moments[moment as usize])
    }

    #[inline(always)]
    pub(crate) fn any(&self, component: ComponentId, moment: Moment) -> bool {
        !self.of(component, moment).is_empty()
    }

    /// Lists the subject's hooks for a moment that were registered after `after`.
    #[inline(always)]
    pub(crate) fn list(&self, calls: &mut Vec<Due>, subject: Subject, moment: Moment, after: HookId) {
        for hook in self.of(subject.component, moment).iter().filter(|hook| hook.id > after) {
            calls.push(Due { moment, hook: hook.id, subject });
        }
    }

    #[inline(always)]
    fn find(&mut self, due: &Due) -> Option<&mut Hook<C>> {
        let hooks = &mut self.by_component.get_mut(due.subject.component.index())?[due.moment as usize];
        hooks.iter_mut().find(|hook| hook.id == due.hook)
    }

    /// The callback of a call, unless it has been unhooked since it was listed.
    #[inline]
    pub(crate) fn lend(&mut self, due: &Due) -> Option<Callback<C>> {
        self.find(due).map(|hook| hook.spare.take().unwrap_or_else(|| hook.callback.clone()))
    }

    #[inline]
    pub(crate) fn take_back(&mut self, due: &Due, callback: Callback<C>) {
        if let Some(hook) = self.find(due) {
            hook.spare = Some(callback);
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
}

/// Puts calls in the order in which they run. Calls of one hook keep their order.
#[inline]
pub(crate) fn sort(calls: &mut [Due]) {
    if calls.len() > 1 {
        calls.sort_by_key(|due| (due.moment, due.hook));
    }
}
