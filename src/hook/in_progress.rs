//! What the operations that are waiting for hooks are about to do: the values and links that they have *marked* for
//! removal, and the entities that they are despawning.
//!
//! Both are stacks. An operation removes its own entries, on return or on unwind, by popping to its `ScopeStart`.

use super::{hooks::HookSubject, lists::HookId};
use crate::base::{handle::Entity, hash::Map, ids::ComponentId, vec_bytes};
use alloc::{sync::Arc, vec::Vec};
use bitvec::vec::BitVec;

/// The first marks, up to this many, are found by a linear scan. Later ones are also in `index`.
const SCANNED: usize = 16;

/// A value or a link that is being removed.
struct Mark {
    /// `None` once the link, or the tag or key, no longer exists.
    subject: Option<HookSubject>,
    /// The last hook that has been called for this removal. Hooks are called in id order, so none is called twice.
    notified: HookId,
}

pub(crate) struct InProgress {
    /// How many hooks and observers are running.
    pub(crate) depth: u32,
    /// Incremented by every change that a hook begins. If it is the same after a hook as before, what the operation had
    /// found still holds.
    pub(crate) changes: u64,
    marks: Vec<Mark>,
    index: Map<HookSubject, usize>,
    /// The entities that are being despawned. `is_dying` has a bit set at the index of each.
    dying: Vec<Entity>,
    is_dying: BitVec,
    /// Two handles to one allocation, to detect that a callback swapped this world out. The outermost callback takes
    /// the second handle, and drops it if it cannot return it to this world. The count is then 1.
    token: (Arc<()>, Option<Arc<()>>),
}

impl Default for InProgress {
    fn default() -> InProgress {
        let ((marks, index, dying, is_dying), token) = (Default::default(), Arc::new(()));
        InProgress { depth: 0, changes: 0, marks, index, dying, is_dying, token: (token.clone(), Some(token)) }
    }
}

/// The state to restore when a callback returns.
pub(crate) struct Frame {
    depth: u32,
    start: ScopeStart,
    token: Option<Arc<()>>,
}

/// The heights of the two stacks when an operation began.
#[derive(Clone, Copy)]
pub(crate) struct ScopeStart {
    marks: usize,
    dying: usize,
}

impl InProgress {
    #[inline(always)]
    pub(crate) fn enter(&mut self) -> Frame {
        self.depth += 1;
        Frame { depth: self.depth - 1, start: self.scope_start(), token: self.token.1.take() }
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self, frame: &mut Frame) {
        // If an inner callback swapped the world out and this one swapped it back, the inner one never called `leave`.
        if core::mem::replace(&mut self.depth, frame.depth) != frame.depth + 1 {
            core::hint::cold_path();
            self.pop_to(frame.start);
        }
        self.token.1 = frame.token.take();
    }

    /// Forgets the operations that were waiting for a callback which swapped this world out. They have all panicked.
    #[inline(always)]
    pub(crate) fn drop_abandoned(&mut self) {
        if self.depth > 0 && Arc::strong_count(&self.token.0) == 1 {
            core::hint::cold_path();
            *self = InProgress::default();
        }
    }

    #[inline]
    pub(crate) fn scope_start(&self) -> ScopeStart {
        ScopeStart { marks: self.marks.len(), dying: self.dying.len() }
    }

    /// Removes the marks and dying entities that were pushed since `to`.
    #[inline(always)]
    pub(crate) fn pop_to(&mut self, to: ScopeStart) {
        if self.marks.len() > SCANNED || self.dying.len() > to.dying {
            self.unindex(to);
        }
        self.marks.truncate(to.marks);
    }

    fn unindex(&mut self, to: ScopeStart) {
        if self.marks.len() > SCANNED.max(to.marks) {
            for subject in self.marks[SCANNED.max(to.marks)..].iter().filter_map(|mark| mark.subject) {
                self.index.remove(&subject);
            }
        }
        while self.dying.len() > to.dying
            && let Some(entity) = self.dying.pop()
        {
            self.is_dying.set(entity.index() as usize, false);
        }
    }

    /// Frees the memory that large operations left, unless an operation is under way.
    pub(crate) fn shrink_to_fit(&mut self) {
        if self.depth == 0 {
            *self = InProgress::default();
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.marks) + self.index.allocation_size() + vec_bytes(&self.dying) + self.is_dying.capacity() / 8
    }

    /// Marks an entity as dying. It must be alive and ordinary.
    pub(crate) fn begin_despawn(&mut self, entity: Entity) {
        let index = entity.index() as usize;
        if self.is_dying.len() <= index {
            self.is_dying.resize(index + 1, false);
        }
        self.is_dying.set(index, true);
        self.dying.push(entity);
    }

    /// Whether an entity is being despawned. It must be alive, because only its index is compared.
    #[inline]
    pub(crate) fn is_dying(&self, entity: Entity) -> bool {
        !self.dying.is_empty() && self.is_dying.get(entity.index() as usize).is_some_and(|dying| *dying)
    }

    #[inline(always)]
    fn position(&self, subject: HookSubject) -> Option<usize> {
        let scanned = self.marks.iter().take(SCANNED).position(|mark| mark.subject == Some(subject));
        scanned.or_else(|| if self.marks.len() > SCANNED { self.index.get(&subject).copied() } else { None })
    }

    /// Marks a subject as being removed, unless it already is. Returns the last hook that has been called for it.
    #[inline]
    pub(crate) fn mark(&mut self, subject: HookSubject) -> HookId {
        if let Some(position) = self.position(subject) {
            return self.marks[position].notified;
        }
        if self.marks.len() >= SCANNED {
            self.index.insert(subject, self.marks.len());
        }
        self.marks.push(Mark { subject: Some(subject), notified: HookId::NONE });
        HookId::NONE
    }

    /// `mark` followed by `notify`. Requires that nothing is marked yet.
    #[inline(always)]
    pub(crate) fn mark_first(&mut self, subject: HookSubject, notified: HookId) {
        debug_assert!(self.marks.is_empty());
        self.marks.push(Mark { subject: Some(subject), notified });
    }

    #[inline]
    pub(crate) fn is_marked(&self, subject: HookSubject) -> bool {
        self.position(subject).is_some()
    }

    /// Whether a hook has been called for the subject's removal.
    #[inline]
    pub(crate) fn is_notified(&self, subject: HookSubject) -> bool {
        self.position(subject).is_some_and(|position| self.marks[position].notified != HookId::NONE)
    }

    /// Whether an outer operation, which began before `start`, is removing the subject.
    #[inline]
    pub(crate) fn is_marked_before(&self, subject: HookSubject, start: ScopeStart) -> bool {
        start.marks > 0 && self.position(subject).is_some_and(|position| position < start.marks)
    }

    /// Records that a hook is about to be called for a subject. Returns false if it must not be, because the subject is
    /// no longer marked or the hook has already been called.
    #[inline]
    pub(crate) fn notify(&mut self, subject: HookSubject, hook: HookId) -> bool {
        let Some(position) = self.position(subject) else { return false };
        let notified = &mut self.marks[position].notified;
        core::mem::replace(notified, hook.max(*notified)) < hook
    }

    /// Clears the mark of a link that is being replaced, so that a new link between the same entities is not mistaken
    /// for it.
    #[inline]
    pub(crate) fn unmark(&mut self, subject: HookSubject) {
        if let Some(position) = self.position(subject) {
            self.marks[position].subject = None;
            self.index.remove(&subject);
        }
    }

    /// Clears the marks of a despawned tag or key, so that the next component to get its id is not mistaken for it.
    pub(crate) fn unmark_all(&mut self, component: ComponentId) {
        for mark in &mut self.marks {
            mark.subject.take_if(|subject| subject.component == component).inspect(|gone| _ = self.index.remove(gone));
        }
    }
}
