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

/// What a listener should hear, step by step. Within a step, the model does not know the order. It is `None` while the
/// listener is as if it had never read.
type Expected = Option<Vec<Vec<Entity>>>;

struct Listener {
    reader: Box<dyn Listen>,
    expected: Expected,
    /// If it rewinds, its number among those that ever have.
    member: Option<usize>,
}

/// What each listener that rewinds had yet to hear, by its number.
pub type Backlogs = BTreeMap<usize, Expected>;

#[derive(Default)]
pub struct Listeners {
    by_topic: BTreeMap<Topic, Listener>,
    members: usize,
}

impl Listeners {
    /// Starts to listen, or stops.
    pub fn toggle(&mut self, world: &mut World, types: &Types, topic: Topic) {
        if self.by_topic.remove(&topic).is_none() {
            let mut reader = match topic {
                Topic::Removed(kind) => (types.kind(kind).listen)(),
                Topic::Relinked(rel) => (types.rel(rel).listen)(),
            };
            assert_eq!(reader.read(world), [], "a new reader starts at the present");
            self.by_topic.insert(topic, Listener { reader, expected: Some(Vec::new()), member: None });
        }
    }

    /// Takes the changes of one step from the model.
    pub fn expect(&mut self, model: &mut Model) {
        let changes = std::mem::take(&mut model.changes);
        for (&topic, listener) in &mut self.by_topic {
            let (Some(expected), mut step) = (&mut listener.expected, Vec::new()) else { continue };
            for &change in &changes {
                match change {
                    Change::Of(Held::Value(entity, kind)) if topic == Topic::Removed(kind) => step.push(entity),
                    Change::Of(Held::Link(source, rel, _)) if topic == Topic::Relinked(rel) => step.push(source),
                    Change::Of(_) => {}
                    Change::Restart => (step, *expected) = Default::default(),
                }
            }
            expected.push(step);
        }
    }

    /// Asserts that those who are at least so many steps behind hear what they should.
    pub fn compare(&mut self, world: &mut World, behind: usize) {
        for (topic, listener) in
            self.by_topic.iter_mut().filter(|it| it.1.expected.as_ref().map_or(2, Vec::len) >= behind)
        {
            let mut heard = listener.reader.read(world).into_iter();
            for step in listener.expected.replace(Vec::new()).unwrap_or_default() {
                assert_eq!(sorted(heard.by_ref().take(step.len())), sorted(step), "{topic:?}");
            }
            assert_eq!(heard.as_slice(), [], "{topic:?} has more");
        }
    }

    /// Hears all that there is, for a model that starts again.
    pub fn catch_up(&mut self, world: &mut World) {
        for listener in self.by_topic.values_mut() {
            listener.reader.read(world);
            listener.expected = Some(Vec::new());
        }
    }

    /// Makes those who listen now rewind with the world.
    pub fn join_rewinds(&mut self, world: &mut World) -> Backlogs {
        let join = |listener: &mut Listener| {
            listener.reader.join_rewinds(world);
            self.members += 1;
            (*listener.member.get_or_insert(self.members), listener.expected.clone())
        };
        self.by_topic.values_mut().map(join).collect()
    }

    pub fn rewind(&mut self, mut backlogs: Backlogs) {
        for listener in self.by_topic.values_mut() {
            listener.expected = listener.member.map_or(Some(Vec::new()), |member| backlogs.remove(&member).flatten());
        }
    }
}
