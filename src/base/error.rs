//! The one error type. The errors of lookups are plain data, so a miss allocates nothing.

use super::handle::Entity;
use super::refusal::{Refusal, Subject, Wording};
use alloc::{boxed::Box, string::String, string::ToString, sync::Arc};
use core::{fmt, mem, mem::ManuallyDrop};

/// The result of a call that depends on the state of a world.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entity is not alive in this world.
    DeadEntity,
    /// The entity lacks the component.
    MissingComponent,
    /// There is no such link.
    MissingLink,
    /// The world has no such resource.
    MissingResource,
    /// The entity has what the query asks for, but a filter turns it away.
    Filtered,
    /// The query matches no entity, or several, where exactly one was wanted.
    NotSingle,
    /// The same entity was named twice where they must differ.
    RepeatedEntity,
    /// A link, or an order of systems, would close a loop.
    Cycle,
    /// The id, key or entity cannot be used in this way.
    InvalidId,
    /// The call would disturb an operation whose hooks are running.
    InProgress,
    /// A value would have to be cloned, and its type cannot be.
    NotClone,
    /// The thing belongs to another world, or is a snapshot or a checkpoint that holds none.
    ForeignWorld,
    /// A type or a name is not in the registry.
    Unregistered,
    /// A save or a scene is damaged, or of a newer format.
    InvalidSave,
    /// `World::check` found a broken invariant, which is a bug in this crate.
    Corrupt,
    /// Made by [`Error::other`].
    Other,
    /// A value that is not `Send` was asked for on another thread than the one that inserted it.
    WrongThread,
    /// A value, a length or a layout that was given at run time does not fit the component.
    InvalidValue,
}

/// Why a call failed. The message names the entity and the component.
pub struct Error(ManuallyDrop<Repr>);

// The compiler's own drop code is too large to inline, so an error that nobody reads would still have to be made.
impl Drop for Error {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(_: Repr) {}

        if matches!(*self.0, Repr::DeadForKey(..) | Repr::MissingKey(..) | Repr::Told(_)) {
            release(mem::replace(&mut self.0, Repr::MissingResource("")));
        }
    }
}

type Source = Box<dyn core::error::Error + Send + Sync>;

/// `Error::drop` lists the variants that own memory. The tag has a byte of its own, so that the optimiser knows it even
/// where the fields come from memory.
#[repr(u8)]
enum Repr {
    Dead(Entity),
    DeadFor(Entity, &'static str),
    Missing(Entity, &'static str),
    DeadForKey(Entity, Arc<str>),
    MissingKey(Entity, Arc<str>),
    BadKey { key: Entity, entity: Entity, values: &'static str },
    MissingLink(Entity, Entity, &'static str),
    MissingResource(&'static str),
    Filtered(Entity, &'static str),
    Refused { wording: Wording, any_target: bool, entity: Entity, subject: Subject, target: Option<Entity> },
    Disabled(Entity),
    StandsForType(Entity),
    NotSingle { several: bool, query: &'static str },
    Repeated(Entity),
    Told(Box<Told>),
}

struct Told {
    kind: ErrorKind,
    message: String,
    source: Option<Source>,
}

impl Error {
    #[inline(always)]
    fn of(repr: Repr) -> Error {
        Error(ManuallyDrop::new(repr))
    }

    /// Wraps an error or a message of your own, so that a system or a command can return it.
    pub fn other(error: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Error {
        let source = error.into();
        Error::of(Repr::Told(Box::new(Told {
            kind: ErrorKind::Other,
            message: source.to_string(),
            source: Some(source),
        })))
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        match &*self.0 {
            Repr::Dead(_) | Repr::DeadFor(..) | Repr::DeadForKey(..) => ErrorKind::DeadEntity,
            Repr::BadKey { .. } => ErrorKind::InvalidId,
            Repr::Missing(..) | Repr::MissingKey(..) => ErrorKind::MissingComponent,
            Repr::MissingLink(..) => ErrorKind::MissingLink,
            Repr::MissingResource(_) => ErrorKind::MissingResource,
            Repr::Filtered(..) | Repr::Refused { .. } | Repr::Disabled(_) | Repr::StandsForType(_) => {
                ErrorKind::Filtered
            }
            Repr::NotSingle { .. } => ErrorKind::NotSingle,
            Repr::Repeated(_) => ErrorKind::RepeatedEntity,
            Repr::Told(told) => told.kind,
        }
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Error {
        Error::of(Repr::Told(Box::new(Told { kind, message: message.to_string(), source: None })))
    }

    /// The same error, with `place` before its message.
    #[cold]
    pub(crate) fn within(mut self, place: fmt::Arguments<'_>) -> Error {
        let (kind, message) = (self.kind(), alloc::format!("{place}: {self}"));
        let source = if let Repr::Told(told) = &mut *self.0 { told.source.take() } else { None };
        Error::of(Repr::Told(Box::new(Told { kind, message, source })))
    }

    #[inline]
    pub(crate) fn dead(entity: Entity) -> Error {
        Error::of(Repr::Dead(entity))
    }

    /// `entity` is dead, and `name` is what was wanted of it.
    #[inline]
    pub(crate) fn dead_for(entity: Entity, name: &'static str) -> Error {
        Error::of(Repr::DeadFor(entity, name))
    }

    #[inline]
    pub(crate) fn missing(entity: Entity, name: &'static str) -> Error {
        Error::of(Repr::Missing(entity, name))
    }

    /// `entity` has no value of the run-time component called `name`, if it is alive at all.
    pub(crate) fn missing_key(entity: Entity, alive: bool, name: Arc<str>) -> Error {
        Error::of(if alive { Repr::MissingKey(entity, name) } else { Repr::DeadForKey(entity, name) })
    }

    pub(crate) fn bad_key(key: Entity, entity: Entity, values: &'static str) -> Error {
        Error::of(Repr::BadKey { key, entity, values })
    }

    #[inline]
    pub(crate) fn missing_link(source: Entity, target: Entity, name: &'static str) -> Error {
        Error::of(Repr::MissingLink(source, target, name))
    }

    #[inline]
    pub(crate) fn missing_resource(name: &'static str) -> Error {
        Error::of(Repr::MissingResource(name))
    }

    #[inline]
    pub(crate) fn filtered(entity: Entity, query: &'static str) -> Error {
        Error::of(Repr::Filtered(entity, query))
    }

    #[inline]
    pub(crate) fn disabled(entity: Entity) -> Error {
        Error::of(Repr::Disabled(entity))
    }

    #[inline]
    pub(crate) fn refused(entity: Entity, Refusal { wording, subject, any_target, target }: Refusal) -> Error {
        Error::of(Repr::Refused { wording, any_target, entity, subject, target })
    }

    #[inline]
    pub(crate) fn stands_for_type(entity: Entity) -> Error {
        Error::of(Repr::StandsForType(entity))
    }

    pub(crate) fn not_single(several: bool, query: &'static str) -> Error {
        Error::of(Repr::NotSingle { several, query })
    }

    pub(crate) fn repeated(entity: Entity) -> Error {
        Error::of(Repr::Repeated(entity))
    }
}

/// An [`Error`] of the named kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::base::error::Error::new($crate::base::error::ErrorKind::$kind, format_args!($($message)*))
    };
}
pub(crate) use error;

/// For `check`: returns a `Corrupt` error unless the invariant holds.
macro_rules! ensure {
    ($invariant:expr, $($message:tt)*) => {
        if !$invariant {
            return Err($crate::base::error::error!(Corrupt, $($message)*));
        }
    };
}
pub(crate) use ensure;

/// Writes this crate's types by the paths that users know: `type_name` gives the private modules too.
struct PublicPaths<W>(W);

impl<W: fmt::Write> fmt::Write for PublicPaths<W> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        const ROOT: &str = "transecs::";
        while let Some(at) = text.find(ROOT) {
            let ours = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ':');
            self.0.write_str(&text[..at + ROOT.len()])?;
            text = &text[at + ROOT.len()..];
            while ours && let Some(rest) = text.trim_start_matches(char::is_lowercase).strip_prefix("::") {
                text = rest;
            }
        }
        self.0.write_str(text)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use fmt::Write;
        let mut f = PublicPaths(f);
        match &*self.0 {
            Repr::Dead(e) => write!(f, "entity {e} is not alive in this world"),
            Repr::DeadFor(e, name) => write!(f, "entity {e} is not alive in this world (wanted for `{name}`)"),
            Repr::DeadForKey(e, name) => write!(f, "entity {e} is not alive in this world (wanted for `{name}`)"),
            Repr::BadKey { key, entity, values } => {
                write!(
                    f,
                    "Key<{values}>({key}), used on entity {entity}, names no component here; find it again with `World::key`"
                )
            }
            Repr::Missing(e, name) => write!(f, "entity {e} has no `{name}`"),
            Repr::MissingKey(e, name) => write!(f, "entity {e} has no `{name}`"),
            Repr::MissingLink(source, target, name) => write!(f, "entity {source} has no `{name}` link to {target}"),
            Repr::MissingResource(name) => {
                write!(f, "the world has no resource `{name}`; add it with `insert_resource`")
            }
            Repr::Filtered(e, query) => write!(f, "entity {e} does not pass the filters of the query `{query}`"),
            &Repr::Refused { wording, any_target, entity, subject, target } => {
                write!(f, "entity {entity} is turned away by {}", Refusal { wording, subject, any_target, target })
            }
            Repr::StandsForType(e) => write!(f, "entity {e} stands for a Rust type, so no query matches it"),
            Repr::Disabled(e) => write!(f, "entity {e} has `Disabled`, which the query does not name"),
            Repr::NotSingle { several: false, query } => write!(f, "no entity matches the query `{query}`"),
            Repr::NotSingle { several: true, query } => write!(f, "more than one entity matches the query `{query}`"),
            Repr::Repeated(e) => write!(f, "entity {e} is named twice, but can be borrowed only once"),
            Repr::Told(told) => f.write_str(&told.message),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        match &*self.0 {
            Repr::Told(told) => told.source.as_deref().map(|source| source as _),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Error;
    use alloc::string::ToString;

    #[test]
    fn messages_leave_out_only_this_crates_private_modules() {
        let name = "transecs::query::filters::With<my_transecs::units::Tank<transecs::component::traits::ChildOf>>";
        let message = Error::missing_resource(name).to_string();
        assert!(message.contains("`transecs::With<my_transecs::units::Tank<transecs::ChildOf>>`"), "{message}");
    }
}
