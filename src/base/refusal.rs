//! Describes the query term that rejected an entity. It is plain data, so that an error can hold it without allocating.

use super::handle::Entity;
use core::fmt;

/// A term that rejected an entity. It prints as the user wrote it, in backticks.
#[derive(Clone, Copy)]
pub(crate) struct Refusal {
    pub(crate) wording: Wording,
    pub(crate) subject: Named,
    /// For a run-time id: whether it is a wildcard, and its target if it is a pair.
    pub(crate) any_target: bool,
    pub(crate) target: Option<Entity>,
}

/// The kind of term, which decides the text that is printed around the subject.
#[derive(Clone, Copy)]
pub(crate) enum Wording {
    Bare,
    Via,
    Up,
    Without,
    Added,
    Changed,
    WithId,
    WithoutId,
}

/// What the term names.
#[derive(Clone, Copy)]
pub(crate) enum Named {
    Type(&'static str),
    Entity(Entity),
}

impl Refusal {
    #[inline(always)]
    pub(crate) fn of<T>(wording: Wording) -> Refusal {
        Refusal { wording, subject: Named::Type(core::any::type_name::<T>()), any_target: false, target: None }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = fmt::from_fn(|f| match self.subject {
            Named::Type(name) => f.write_str(name),
            Named::Entity(entity) => entity.fmt(f),
        });
        let id = fmt::from_fn(|f| match self.target {
            Some(target) => write!(f, "Id::pair({subject}, {target})"),
            None if self.any_target => write!(f, "Id::any_target({subject})"),
            None => subject.fmt(f),
        });
        match self.wording {
            Wording::Bare => write!(f, "`{subject}`"),
            Wording::Via => write!(f, "`{subject}`: its first target does not match"),
            Wording::Up => write!(f, "`{subject}`: no ancestor matches"),
            Wording::Without => write!(f, "`Without<{subject}>`"),
            Wording::Added => write!(f, "`Added<{subject}>`"),
            Wording::Changed => write!(f, "`Changed<{subject}>`"),
            Wording::WithId => write!(f, "`with_id({id})`"),
            Wording::WithoutId => write!(f, "`without_id({id})`"),
        }
    }
}
