//! Tracks which entity ids still mean the same entities after a restore, a rewind or a load.
//!
//! Each of those can issue an id again, so a command that was queued earlier may name an unrelated entity. A *timeline*
//! is the period between two of them. A command buffer holds a handle to the timeline in which it was filled, and the
//! survivors of a timeline are tracked only while some buffer holds it.

use crate::base::sync::{AtomicU64, Ordering::Relaxed};
use crate::base::{handle::Entity, vec_bytes};
use crate::entity::Entities;
use alloc::{sync::Arc, vec::Vec};

/// A shared handle to one timeline. The flag is set when the timeline ends.
#[derive(Clone)]
pub(crate) struct Timeline(Arc<AtomicU64>);

impl Timeline {
    fn new() -> Timeline {
        Timeline(Arc::new(AtomicU64::new(0)))
    }

    /// The flag guards no other memory, so it needs no ordering.
    #[inline(always)]
    pub(crate) fn has_ended(&self) -> bool {
        self.0.load(Relaxed) != 0
    }

    #[inline(always)]
    pub(crate) fn is(&self, other: &Timeline) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// The entities of an ended timeline whose ids still mean the same entities.
pub(crate) struct Survivors {
    timeline: Timeline,
    /// The timeline's number: how many had ended before it.
    number: u64,
    /// For each slot, the generation that it had in every snapshot restored since the timeline ended, or 0 if they
    /// differ. Restoring a snapshot of this same timeline starts the list afresh.
    generations: Vec<u32>,
    /// Whether one of those snapshots was taken before this timeline began. An id that was issued in this timeline then
    /// names a different entity, even if the generations agree.
    pub(crate) predates: bool,
}

impl Survivors {
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        entity.is_type() || self.generations.get(entity.index() as usize) == Some(&entity.generation())
    }
}

pub(crate) struct Timelines {
    pub(crate) present: Timeline,
    /// How many timelines have ended, which is also the number of the present one.
    pub(crate) count: u64,
    past: Vec<Survivors>,
}

impl Timelines {
    pub(super) fn new() -> Timelines {
        Timelines { present: Timeline::new(), count: 0, past: Vec::new() }
    }

    /// Ends the present timeline. `entities` are the world's new ones, and `source` is the number of the timeline in
    /// which their snapshot was taken. It is `None` for a save, which might be of another game and so leaves no
    /// survivors.
    pub(crate) fn end(&mut self, entities: &Entities, source: Option<u64>) {
        self.forget_unheld();
        if self.present.is_held() {
            let timeline = core::mem::replace(&mut self.present, Timeline::new());
            timeline.0.store(1, Relaxed);
            let generations = source.map_or_else(Vec::new, |_| entities.generations().collect());
            self.past.push(Survivors { timeline, number: self.count, generations, predates: false });
        }
        self.count += 1;
        for past in &mut self.past {
            match source {
                Some(source) if source == past.number => {
                    past.generations.clear();
                    past.generations.extend(entities.generations());
                    past.predates = false;
                }
                Some(source) => {
                    let mut now = entities.generations();
                    past.generations.iter_mut().filter(|old| now.next() != Some(**old)).for_each(|old| *old = 0);
                    past.predates |= source < past.number;
                }
                None => past.generations = Vec::new(),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn any_past(&self) -> bool {
        !self.past.is_empty()
    }

    /// The survivors of a timeline, or `None` if it is the present one.
    #[inline]
    pub(crate) fn survivors(&self, of: &Timeline) -> Option<&Survivors> {
        self.past.iter().find(|past| past.timeline.is(of))
    }

    pub(crate) fn forget_unheld(&mut self) {
        self.past.retain(|past| past.timeline.is_held());
    }

    pub(super) fn compact(&mut self) {
        self.forget_unheld();
        self.past.iter_mut().for_each(|past| past.generations.shrink_to_fit());
        self.past.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        vec_bytes(&self.past) + self.past.iter().map(|past| vec_bytes(&past.generations)).sum::<usize>()
    }
}
