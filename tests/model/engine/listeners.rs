//! Readers of `Removed` and `Relinked` that come and go, and that read only now and then.

use super::compare::sorted;
use super::model::{Change, Held, Kind, Model, Rel};
use super::tables::{Listen, Types};
use std::collections::BTreeMap;
use transecs::{Entity, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Removed(Kind),
    Relinked(Rel),
}

struct Listener {
    read: Listen,
    /// What it should hear, step by step. Within a step, the model does not know the order.
    expected: Vec<Vec<Entity>>,
}

#[derive(Default)]
pub struct Listeners(BTreeMap<Topic, Listener>);

impl Listeners {
    /// Starts to listen, or stops.
    pub fn toggle(&mut self, world: &mut World, types: &Types, topic: Topic) {
        if self.0.remove(&topic).is_none() {
            let mut read = match topic {
                Topic::Removed(kind) => (types.kind(kind).listen)(),
                Topic::Relinked(rel) => (types.rel(rel).listen)(),
            };
            assert_eq!(read(world), [], "a new reader starts at the present");
            self.0.insert(topic, Listener { read, expected: Vec::new() });
        }
    }

    /// Takes the changes of one step from the model.
    pub fn expect(&mut self, model: &mut Model) {
        let changes = std::mem::take(&mut model.changes);
        for (&topic, listener) in &mut self.0 {
            let mut step = Vec::new();
            for &change in &changes {
                match change {
                    Change::Of(Held::Value(entity, kind)) if topic == Topic::Removed(kind) => step.push(entity),
                    Change::Of(Held::Link(source, rel, _)) if topic == Topic::Relinked(rel) => step.push(source),
                    Change::Of(_) => {}
                    Change::Restart => (step, listener.expected) = Default::default(),
                }
            }
            listener.expected.push(step);
        }
    }

    /// Asserts that those who are at least so many steps behind hear what they should.
    pub fn compare(&mut self, world: &mut World, behind: usize) {
        for (topic, listener) in self.0.iter_mut().filter(|it| it.1.expected.len() >= behind) {
            let mut heard = (listener.read)(world).into_iter();
            for step in listener.expected.drain(..) {
                assert_eq!(sorted(heard.by_ref().take(step.len())), sorted(step), "{topic:?}");
            }
            assert_eq!(heard.as_slice(), [], "{topic:?} has more");
        }
    }

    /// Hears all that there is, for a model that starts again.
    pub fn catch_up(&mut self, world: &mut World) {
        for listener in self.0.values_mut() {
            (listener.read)(world);
            listener.expected.clear();
        }
    }
}
