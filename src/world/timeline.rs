//! Which entities are still the same ones after a restore or a load.
//!
//! Either can issue an id again, so commands that were queued before it may name a stranger. A *timeline* is the stretch
//! between two of them. A buffer holds on to the one that it was filled in, and only while one does is it worked out who
//! has survived.

use crate::base::sync::{AtomicU64, Ordering::Relaxed};
use crate::base::{handle::Entity, vec_bytes};
use crate::entity::Entities;
use alloc::{sync::Arc, vec::Vec};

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

/// What is left of a timeline that has ended.
pub(crate) struct Survivors {
    timeline: Timeline,
    /// How many had ended before it.
    number: u64,
    /// By slot: the generation that every snapshot restored since has had there.
    generations: Vec<u32>,
    /// Whether the last of those was taken before this timeline began. Then whatever it holds under an id that was issued
    /// in this timeline is another entity.
    pub(crate) predates: bool,
}

impl Survivors {
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        entity.is_type() || self.generations.get(entity.index() as usize) == Some(&entity.generation())
    }
}

pub(crate) struct Timelines {
    pub(crate) present: Timeline,
    /// How many have ended.
    pub(crate) count: u64,
    past: Vec<Survivors>,
}

impl Timelines {
    pub(super) fn new() -> Timelines {
        Timelines { present: Timeline::new(), count: 0, past: Vec::new() }
    }

    /// Ends the present timeline. `entities` are those of a snapshot from the timeline numbered `source`, or else of a
    /// save, which cannot be told from another game's and so leaves no survivors.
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

    /// `None` for the present timeline.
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
