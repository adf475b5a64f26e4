//! The `tracing` feature.

use crate::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber, field::Field};

/// Logs the fields of each new span.
impl Subscriber for Log<String> {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let kind = span.metadata().name();
        span.record(&mut |field: &Field, value: &dyn std::fmt::Debug| self.push(format!("{kind} {field}={value:?}")));
        Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_system_that_runs_has_a_span_with_its_name() {
    fn alone(_: &mut World) {}
    fn left() {}
    fn right() {}
    fn skipped() {}

    // With a single subscriber, `tracing` would cache what another test's thread, which has none, says of a span.
    let _second = tracing::Dispatch::new(Log::<String>::pair().0);
    let (subscriber, spans) = Log::<String>::pair();
    tracing::subscriber::with_default(subscriber, || {
        Schedule::new().add((left, right, skipped.run_if(|| false), alone)).flush().run(&mut World::new()).unwrap();
    });
    let mut spans = spans.take();
    spans.sort();
    let path = "systems::spans::each_system_that_runs_has_a_span_with_its_name";
    assert_eq!(spans, ["alone", "left", "right"].map(|name| format!("system name=\"{path}::{name}\"")));
}
