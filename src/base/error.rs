//! The crate's one error type. A failed lookup stores only plain data, so it allocates nothing.

use super::handle::Entity;
use super::refusal::{Named, Refusal, Wording};
use alloc::{boxed::Box, string::String, string::ToString, sync::Arc};
use core::{fmt, mem, mem::ManuallyDrop};

/// The result of a call that can fail because of the state of a world. The error type defaults to [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// The category of an [`Error`], for code that handles some failures and passes on the rest.
///
/// The `# Errors` section of each method says which kinds it returns, and when. Later releases may add kinds, so a
/// `match` needs a wildcard arm.
///
/// ```
/// use transecs::{ErrorKind, prelude::*};
///
/// #[derive(Component)]
/// struct Shield(u32);
///
/// fn shield(world: &World, entity: Entity) -> transecs::Result<u32> {
///     match world.get::<Shield>(entity) {
///         Ok(shield) => Ok(shield.0),
///         Err(error) if error.kind() == ErrorKind::MissingComponent => Ok(0),
///         Err(error) => Err(error),
///     }
/// }
///
/// let mut world = World::new();
/// let scout = world.spawn(());
/// assert_eq!(shield(&world, scout)?, 0);
///
/// world.despawn(scout)?;
/// assert_eq!(shield(&world, scout).unwrap_err().kind(), ErrorKind::DeadEntity);
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entity is not alive in this world: it has been despawned, or its handle came from another world.
    DeadEntity,
    /// The entity is alive, but does not have the component.
    MissingComponent,
    /// The source has no link of that relation to the target.
    MissingLink,
    /// The world has no resource, or no non-`Send` value, of that type.
    MissingResource,
    /// The entity does not match the query, for a reason other than a missing component: a filter or a join rejects it,
    /// it is [`Disabled`](crate::Disabled), or it stands for a Rust type.
    Filtered,
    /// Exactly one match was required, but the query matches no entity or several.
    NotSingle,
    /// The same entity was passed twice to a call that needs distinct entities.
    RepeatedEntity,
    /// A link of an acyclic relation, or an ordering between systems, would form a cycle.
    Cycle,
    /// An id, a key, an entity or a term of a dynamic query cannot be used in this way. For example, a key has values
    /// of another type, or the entity to despawn stands for a Rust type.
    InvalidId,
    /// A hook or an observer made a call that would disturb the operation in progress, such as giving a component to an
    /// entity that is being despawned.
    InProgress,
    /// The call must clone a value whose type is not `Clone`.
    NotClone,
    /// A snapshot, a checkpoint or a command buffer belongs to another world; or the snapshot or checkpoint is empty.
    ForeignWorld,
    /// A type or a name is not in the `Registry` that was given for a save, a scene or a lookup by name.
    Unregistered,
    /// A save or a scene is damaged, or has a newer format than this release can read.
    InvalidSave,
    /// [`World::check`](crate::World::check) found a broken invariant. That is a bug in this crate.
    Corrupt,
    /// Your own error, wrapped by [`Error::other`].
    Other,
    /// A non-`Send` value was requested on a thread other than the one that inserted it.
    WrongThread,
    /// A value, a length or a layout that was given at run time does not fit the component.
    InvalidValue,
}

/// The reason that a call on a world, a query or a schedule failed.
///
/// [`kind`](Error::kind) gives the category, for code to match on. The `Display` message is for people: it names the
/// entity and the component involved, and often says what to do.
///
/// ```
/// use transecs::{ErrorKind, prelude::*};
///
/// #[derive(Component, Debug)]
/// struct Velocity(f32);
///
/// let mut world = World::new();
/// let rock = world.spawn(());
///
/// let error = world.get::<Velocity>(rock).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::MissingComponent);
/// assert!(error.to_string().starts_with("entity 0v1 has no `"));
/// ```
///
/// It implements [`core::error::Error`], `Send` and `Sync`, so `?` converts it to `Box<dyn Error>` and the like. To go
/// the other way, and return an error of your own from a system, use [`Error::other`].
///
/// A failed lookup of a component, a link or a resource allocates nothing, since its message is formatted only when it
/// is printed. So `world.get::<T>(entity).ok()` is a cheap way to ask for an optional component.
pub struct Error(ManuallyDrop<Repr>);

// The compiler's own drop glue is too large to inline, which would force callers to build errors that they discard.
impl Drop for Error {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(_: Repr) {}

        if matches!(*self.0, Repr::DeadForKey(..) | Repr::MissingKey(..) | Repr::Formatted(_)) {
            release(mem::replace(&mut self.0, Repr::MissingResource("")));
        }
    }
}

type Source = Box<dyn core::error::Error + Send + Sync>;

/// `Error::drop` must list every variant that owns memory. The tag has a byte of its own, so that the optimiser knows
/// the variant even when the fields are loaded from memory.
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
    Refused { wording: Wording, any_target: bool, entity: Entity, subject: Named, target: Option<Entity> },
    Disabled(Entity),
    StandsForType(Entity),
    NotSingle { several: bool, query: &'static str },
    Repeated(Entity),
    Formatted(Box<Formatted>),
}

/// An error whose message was formatted when it was made.
struct Formatted {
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
    ///
    /// Its kind is [`ErrorKind::Other`], its message is that of `error`, and [`source`](core::error::Error::source)
    /// returns `error`.
    ///
    /// ```
    /// use transecs::{Error, ErrorKind};
    ///
    /// fn parse_level(text: &str) -> transecs::Result<u32> {
    ///     text.parse().map_err(Error::other)
    /// }
    ///
    /// assert_eq!(parse_level("seven").unwrap_err().kind(), ErrorKind::Other);
    /// assert_eq!(Error::other("out of fuel").to_string(), "out of fuel");
    /// ```
    pub fn other(error: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Error {
        let source = error.into();
        Error::of(Repr::Formatted(Box::new(Formatted {
            kind: ErrorKind::Other,
            message: source.to_string(),
            source: Some(source),
        })))
    }

    /// The category of this error. [`ErrorKind`] has an example.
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
            Repr::Formatted(formatted) => formatted.kind,
        }
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Error {
        Error::of(Repr::Formatted(Box::new(Formatted { kind, message: message.to_string(), source: None })))
    }

    /// Prefixes the message with `place`, and keeps the kind and the source.
    #[cold]
    pub(crate) fn within(mut self, place: fmt::Arguments<'_>) -> Error {
        let (kind, message) = (self.kind(), alloc::format!("{place}: {self}"));
        let source = if let Repr::Formatted(formatted) = &mut *self.0 { formatted.source.take() } else { None };
        Error::of(Repr::Formatted(Box::new(Formatted { kind, message, source })))
    }

    #[inline]
    pub(crate) fn dead(entity: Entity) -> Error {
        Error::of(Repr::Dead(entity))
    }

    /// `entity` is dead. `name` is the type that the caller asked for.
    #[inline]
    pub(crate) fn dead_for(entity: Entity, name: &'static str) -> Error {
        Error::of(Repr::DeadFor(entity, name))
    }

    #[inline]
    pub(crate) fn missing(entity: Entity, name: &'static str) -> Error {
        Error::of(Repr::Missing(entity, name))
    }

    /// `entity` lacks the run-time component called `name`, or is dead.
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

/// A writer that strips this crate's private modules from the paths that `type_name` gives.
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
                write!(f, "Key<{values}>({key}), used on entity {entity}, names no component here; ")?;
                f.write_str("find it again with `World::key`")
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
            Repr::Formatted(formatted) => f.write_str(&formatted.message),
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
            Repr::Formatted(formatted) => formatted.source.as_deref().map(|source| source as _),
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
