//! A loom model of a change summary that views on several threads share.

use super::{Summary, Tick};
use alloc::sync::Arc;

#[test]
fn a_summary_covers_every_write_whichever_thread_is_last() {
    loom::model(|| {
        let summary = Arc::new(Summary::new(Tick(1)));
        let threads = [Tick(2), Tick(3), Tick(4)].map(|tick| {
            let summary = summary.clone();
            loom::thread::spawn(move || {
                summary.raise(tick);
                assert!(summary.get() >= tick, "a writer's own tick is hidden from it");
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(summary.get(), Tick(4));
    });
}
