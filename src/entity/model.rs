//! A loom model of reservation.

use super::{Entities, Location};
use alloc::{sync::Arc, vec::Vec};

#[test]
fn threads_reserve_exactly_the_ids_that_are_allocated_next() {
    loom::model(|| {
        // Two free slots and four reservations, so that the threads race past the end of the free list.
        let mut entities = Entities::new();
        let [first, _, third] = [(); 3].map(|()| entities.allocate(Location::default()));
        entities.release(first);
        entities.release(third);

        let entities = Arc::new(entities);
        let threads = [entities.clone(), entities.clone()]
            .map(|entities| loom::thread::spawn(move || [entities.reserve(), entities.reserve()]));
        let mut reserved: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();

        let mut entities = Arc::into_inner(entities).unwrap();
        let count = entities.take_reserved();
        let mut allocated: Vec<_> = (0..count).map(|_| entities.allocate(Location::default())).collect();
        reserved.sort();
        allocated.sort();
        assert_eq!(reserved, allocated);
        assert!(!entities.has_reserved());
    });
}
