//! What the operations that are waiting on hooks are about to do.
//!
//! All marks are on stacks, so that an operation undoes its own, on return or on unwind, by going back to a checkpoint.

use super::{hooks::Subject, lists::HookId};
use crate::base::{handle::Entity, hash::Map, ids::ComponentId, vec_bytes};
use alloc::{sync::Arc, vec::Vec};
use bitvec::vec::BitVec;

/// So many marks are found by scanning. Later ones are in `index`.
const SCANNED: usize = 16;

/// A value or a link that is being removed.
struct Mark {
    /// `None` once the link has gone.
    subject: Option<Subject>,
    /// The last hook that has been told. Hooks are told in order, so none is told twice.
    notified: HookId,
}

pub(crate) struct InProgress {
    /// How many hooks and observers are running.
    pub(crate) depth: u32,
    /// Rises whenever a hook begins a change. While it stands still, what an operation has found is still so.
    pub(crate) changes: u64,
    marks: Vec<Mark>,
    index: Map<Subject, usize>,
    /// The entities that are being despawned, and a bit at the index of each.
    dying: Vec<Entity>,
    is_dying: BitVec,
    /// Two handles of one allocation. The outermost callback borrows the second, and drops it if it does not find this
    /// world again when it ends.
    token: (Arc<()>, Option<Arc<()>>),
}

impl Default for InProgress {
    fn default() -> InProgress {
        let ((marks, index, dying, is_dying), token) = (Default::default(), Arc::new(()));
        InProgress { depth: 0, changes: 0, marks, index, dying, is_dying, token: (token.clone(), Some(token)) }
    }
}

/// What a callback has to give back when it ends.
pub(crate) struct Frame {
    depth: u32,
    start: ScopeStart,
    token: Option<Arc<()>>,
}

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
        // An inner callback has not left if it swapped the world out, and this one has swapped it back.
        if core::mem::replace(&mut self.depth, frame.depth) != frame.depth + 1 {
            core::hint::cold_path();
            self.pop_to(frame.start);
        }
        self.token.1 = frame.token.take();
    }

    /// Forgets the operations that were waiting on a callback which swapped this world out. They have panicked.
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

    /// Gives back the memory of large operations, if none is under way.
    pub(crate) fn shrink_to_fit(&mut self) {
        if self.depth == 0 {
            *self = InProgress::default();
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.marks) + self.index.allocation_size() + vec_bytes(&self.dying) + self.is_dying.capacity() / 8
    }

    /// For a living, ordinary entity.
    pub(crate) fn begin_despawn(&mut self, entity: Entity) {
        let index = entity.index() as usize;
        if self.is_dying.len() <= index {
            self.is_dying.resize(index + 1, false);
        }
        self.is_dying.set(index, true);
        self.dying.push(entity);
    }

    /// For a living entity.
    #[inline]
    pub(crate) fn is_dying(&self, entity: Entity) -> bool {
        !self.dying.is_empty() && self.is_dying.get(entity.index() as usize).is_some_and(|dying| *dying)
    }

    #[inline(always)]
    fn position(&self, subject: Subject) -> Option<usize> {
        let scanned = self.marks.iter().take(SCANNED).position(|mark| mark.subject == Some(subject));
        scanned.or_else(|| if self.marks.len() > SCANNED { self.index.get(&subject).copied() } else { None })
    }

    /// Marks a subject as being removed, if it is not yet, and returns the last hook that has been told.
    #[inline]
    pub(crate) fn mark(&mut self, subject: Subject) -> HookId {
        if let Some(position) = self.position(subject) {
            return self.marks[position].notified;
        }
        if self.marks.len() >= SCANNED {
            self.index.insert(subject, self.marks.len());
        }
        self.marks.push(Mark { subject: Some(subject), notified: HookId::NONE });
        HookId::NONE
    }

    /// `mark` and then `tell`, for an operation that no other is waiting on.
    #[inline(always)]
    pub(crate) fn mark_first(&mut self, subject: Subject, notified: HookId) {
        debug_assert!(self.marks.is_empty());
        self.marks.push(Mark { subject: Some(subject), notified });
    }

    #[inline]
    pub(crate) fn is_marked(&self, subject: Subject) -> bool {
        self.position(subject).is_some()
    }

    /// Whether a hook has been told that the subject is going.
    #[inline]
    pub(crate) fn is_notified(&self, subject: Subject) -> bool {
        self.position(subject).is_some_and(|position| self.marks[position].notified != HookId::NONE)
    }

    /// Whether an operation that began before the checkpoint is removing the subject.
    #[inline]
    pub(crate) fn is_marked_before(&self, subject: Subject, start: ScopeStart) -> bool {
        start.marks > 0 && self.position(subject).is_some_and(|position| position < start.marks)
    }

    /// Says whether a hook should run: its subject is still marked, and it has not been told. Then it has.
    #[inline]
    pub(crate) fn notify(&mut self, subject: Subject, hook: HookId) -> bool {
        let Some(position) = self.position(subject) else { return false };
        let notified = &mut self.marks[position].notified;
        core::mem::replace(notified, hook.max(*notified)) < hook
    }

    /// For a link that has gone, so that a new one between the same entities is not taken for it.
    #[inline]
    pub(crate) fn unmark(&mut self, subject: Subject) {
        if let Some(position) = self.position(subject) {
            self.marks[position].subject = None;
            self.index.remove(&subject);
        }
    }

    /// For a tag or a key that has gone, so that the next one with its record is not taken for it.
    pub(crate) fn unmark_all(&mut self, component: ComponentId) {
        for mark in &mut self.marks {
            mark.subject.take_if(|subject| subject.component == component).inspect(|gone| _ = self.index.remove(gone));
        }
    }
}
