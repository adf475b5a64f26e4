//! What the type system promises: misuse that must not compile, and which types may cross threads.
//!
//! After changing a message on purpose, run this with `TRYBUILD=overwrite` and read the difference.

#![cfg(feature = "derive")]

use transecs::*;

#[test]
#[cfg(not(any(miri, target_family = "wasm")))]
fn misuse_does_not_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/compile_fail/*.rs");
    if cfg!(all(feature = "parallel", feature = "serde")) {
        cases.compile_fail("tests/compile_fail/features/*.rs");
    }
}

/// Compiles only if each type can be sent to and shared with other threads.
macro_rules! thread_safe {
    ($($ty:ty),* $(,)?) => {
        const _: () = {
            const fn check<T: Send + Sync>() {}
            $(check::<$ty>();)*
        };
    };
}

#[derive(Component)]
#[component(tracked)]
struct Health;

type Reads = (Entity, &'static Health, Ref<'static, Health>, Targets<ChildOf>);
type Writes = (Option<&'static mut Health>, TargetsMut<ChildOf>, Sources<ChildOf>);
type Filter = Or<(Changed<Health>, Without<Disabled>)>;

thread_safe!(World, Entity, Id, Key<u8>, HookId, Error, Stats, Spawned);
thread_safe!(Query<Writes, Filter>, View<Writes, Filter>, Mut<Health>, Ref<Health>);
thread_safe!(Iter<Reads, Filter>, IterMut<Writes, Filter>, WorldIter<Reads>, WorldIterMut<Writes>);
thread_safe!(Chunks<&Health, Filter>, ChunksMut<&mut Health, Filter>, KeyIter<u8>, KeyIterMut<u8>);
thread_safe!(Links<ChildOf>, LinksMut<ChildOf>, Linked, Ancestors, Descendants, Each);
thread_safe!(Res<Health>, ResMut<Health>, Local<u8>, Subscription<u8>, MessageReader<u8>, MessageWriter<u8>);
thread_safe!(Unread<u8>, Applied, RunReport, Snapshot, Find, Sorted<Writes, Filter>, WorldIter<Up<ChildOf, Reads, Filter>>);
thread_safe!(DynamicQuery, ByteKey, KeyOptions, Ids);
thread_safe!(Index<Health>, Graph<ChildOf>, Removed<Health>, Relinked<ChildOf>);
#[cfg(feature = "serde")]
thread_safe!(Registry, Save, Difference);

/// What is used only by value or through `&mut` need only move to another thread.
const _: () = {
    const fn check<T: Send>() {}
    check::<(Commands, Spawner, Schedule, Systems, Param<ResMut<Health>>, ParamSet<(View<Writes>,)>)>();
    #[cfg(feature = "parallel")]
    check::<(ParIter<Reads, Filter>, ParIterMut<Writes, Filter>)>();
};

/// These can be used inside `catch_unwind` as they are.
const _: () = {
    const fn check<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    check::<(Query<Writes, Filter>, Iter<Reads, Filter>, WorldIter<Reads>, Each, KeyIter<u8>)>();
};

/// A struct that holds an iterator can derive `Debug`, even if the items cannot.
const _: () = {
    const fn check<T: std::fmt::Debug>() {}
    check::<(Iter<Reads>, IterMut<Writes>, WorldIter<Reads>, WorldIterMut<Writes>, Chunks<&Health>)>();
    check::<(KeyIter<Health>, KeyIterMut<Health>, Links<ChildOf>, LinksMut<ChildOf>, Linked, Ancestors, Each)>();
};

/// Generic code can write a component from several threads, whether or not it is tracked.
const _: () = {
    const fn check<T: Send + Sync>() {}
    const fn writes<T: Mutable>() {
        check::<(Write<T>, ResMut<T>)>();
    }
    writes::<Health>();
};
