//! What each call should do: when it is refused, what it adds, and what it removes.

use super::calls::{Call, Reply};
use super::driver::State;
use super::hooks::{Frame, Moment};
use super::model::{Held, Kind, Row, RuntimeId};
use super::tables::{Shape, sort_key};
use transecs::{Entity, ErrorKind, World};

impl Call {
    /// The entity that the call changes, which must be alive.
    pub fn subject(&self) -> Option<Entity> {
        match *self {
            Call::Spawn(..) | Call::Batch(..) | Call::Reserve | Call::Clear | Call::Compact | Call::Define(_) => None,
            Call::SpawnLinked(..) | Call::InsertResource(..) | Call::WriteResource(..) | Call::TakeResource(_) => None,
            Call::SpawnAt(..) | Call::Arrive(_) | Call::WriteKeys(..) => None,
            Call::Insert(entity, ..)
            | Call::Remove(entity, _)
            | Call::RemoveById(entity, _)
            | Call::Take(entity, _)
            | Call::Write(entity, ..)
            | Call::ClearEntity(entity)
            | Call::Despawn(entity)
            | Call::TakeEntity(entity)
            | Call::Instantiate { template: entity, .. }
            | Call::AddId(entity, _)
            | Call::RemoveId(entity, _)
            | Call::SetKey(entity, ..)
            | Call::SetNamed(entity, ..)
            | Call::RemoveKey(entity, _)
            | Call::WriteKey(entity, ..)
            | Call::Relate(entity, ..)
            | Call::Unrelate(entity, ..)
            | Call::UnrelateAll(entity, _)
            | Call::Reorder { target: entity, .. }
            | Call::CloneEntity(entity)
            | Call::CloneTree(entity)
            | Call::Sort(entity, _) => Some(entity),
        }
    }

    /// Whether the call removes this, other than by a despawn.
    pub fn removes(&self, held: Held) -> bool {
        self.subject() == Some(held.ends()[0])
            && match (self, held) {
                (Call::ClearEntity(_), _) => true,
                (Call::Remove(_, shape), Held::Value(_, kind)) => shape.kinds.contains(&kind),
                (&(Call::RemoveById(_, named) | Call::Take(_, named)), Held::Value(_, kind)) => named == kind,
                (Call::RemoveId(_, id), Held::Id(_, tag)) => id.tag() == Some(tag),
                (Call::RemoveKey(_, key), Held::Id(_, tag)) => key.entity() == tag,
                (&Call::Unrelate(_, named, other), Held::Link(_, rel, target)) => (named, other) == (rel, target),
                (&Call::UnrelateAll(_, named), Held::Link(_, rel, _)) => named == rel,
                (&Call::Relate(_, named, new, _), Held::Link(_, rel, old)) => {
                    named == rel && rel.is_exclusive() && new != old
                }
                _ => false,
            }
    }

    /// The entities to which the call gives something or makes a link.
    fn adds_to(&self) -> Vec<Entity> {
        match *self {
            Call::Insert(entity, ..) | Call::SetNamed(entity, ..) | Call::SpawnLinked(.., entity) => vec![entity],
            Call::AddId(entity, id) => [&[entity][..], &id.entities()].concat(),
            Call::SetKey(entity, key, _) => vec![entity, key.entity()],
            Call::Relate(source, _, target, _) => vec![source, target],
            _ => Vec::new(),
        }
    }
}

/// The errors that a call may return.
pub struct Refusals {
    /// If there are any, it must return one of them.
    pub certain: Vec<ErrorKind>,
    possible: Vec<ErrorKind>,
}

impl State {
    pub fn refusals(&self, call: &Call) -> Refusals {
        use ErrorKind::*;
        let model = &self.model;
        let dead = |entity| !model.is_alive(entity);
        let mut certain = Vec::new();
        let mut refuse = |applies: bool, kind| certain.extend(applies.then_some(kind));
        refuse(call.subject().is_some_and(dead), DeadEntity);
        match *call {
            Call::Take(entity, kind) | Call::Write(entity, kind, _) if !dead(entity) => {
                refuse(model.number(Held::Value(entity, kind)).is_none(), MissingComponent);
            }
            Call::AddId(_, id) => {
                refuse(id.entities().into_iter().any(dead), DeadEntity);
                refuse(matches!(id, RuntimeId::AnyTarget(_)), InvalidId);
                refuse(matches!(id, RuntimeId::Tag(tag) if !dead(tag) && self.key(tag).is_some()), InvalidId);
            }
            Call::WriteResource(stock, _) | Call::TakeResource(stock) => {
                refuse(!model.resources.contains_key(&stock), MissingResource);
            }
            Call::SpawnLinked(.., target) => refuse(dead(target), DeadEntity),
            Call::SpawnAt(entity, ..) => {
                let is_taken = model.rows.keys().any(|other| other.index() == entity.index());
                refuse(is_taken || entity.index() >= self.external, InvalidId);
            }
            Call::SetKey(_, key, _) => refuse(dead(key.entity()), InvalidId),
            Call::WriteKey(entity, key, _) => {
                refuse(dead(key.entity()), InvalidId);
                let is_held = model.number(Held::Id(entity, key.entity())).is_some();
                refuse(!dead(entity) && !dead(key.entity()) && !is_held, MissingComponent);
            }
            Call::Relate(source, rel, target, _) => {
                refuse(dead(target), DeadEntity);
                refuse(!dead(source) && rel.is_acyclic() && model.reaches(target, rel, source), Cycle);
            }
            Call::Reorder { source, rel, target, .. } => {
                refuse(dead(source), DeadEntity);
                refuse(model.number(Held::Link(source, rel, target)).is_none(), MissingLink);
            }
            _ => {}
        }
        let given = self.given_id(call).filter(|&id| !dead(id));
        refuse(given.is_some_and(|id| self.frames.iter().any(|frame| frame.dying_ids.contains(&id))), InProgress);
        let originals = self.originals(call);
        let is_copied = |&id: &Entity| originals.iter().any(|&original| model.number(Held::Id(original, id)).is_some());
        refuse(self.frames.iter().flat_map(|frame| &frame.dying_ids).any(is_copied), InProgress);
        // Exactly when a cascade reaches an entity is not promised.
        let busy = call.adds_to().iter().any(|entity| self.doomed.contains(entity))
            || self.targets_of_copies(call).iter().any(|entity| self.doomed.contains(entity))
            || given.is_some_and(|id| self.doomed.contains(&id))
            || matches!(*call, Call::Take(entity, kind) if self.may_go(Held::Value(entity, kind)))
            || matches!(*call, Call::TakeEntity(entity) if self.is_losing_values(entity));
        Refusals { certain, possible: busy.then_some(InProgress).into_iter().collect() }
    }

    fn is_losing_values(&self, entity: Entity) -> bool {
        let mut held = self.model.held_by(entity).into_iter();
        self.doomed.contains(&entity) || held.any(|held| !matches!(held, Held::Link(..)) && self.may_go(held))
    }

    /// To be called just before the world gets the call.
    pub fn begin(&mut self, call: Call) -> Refusals {
        self.note(format_args!("{call:?}"));
        let refusals = self.refusals(&call);
        let mut frame = Frame::new(call);
        if let Some(entity) = frame.call.subject() {
            frame.claimed = self.model.held_by(entity).into_iter().filter(|&held| frame.removes(held)).collect();
        }
        match frame.call {
            Call::Insert(entity, shape, _) => {
                let values = shape.kinds.iter().map(|&kind| Held::Value(entity, kind));
                let old: Vec<Held> =
                    values.filter(|&held| self.model.number(held).is_some() && !self.is_leaving(held)).collect();
                frame.expected = self.firings(Moment::Replace, &old);
            }
            Call::Despawn(entity) if self.model.is_alive(entity) => {
                self.doomed.insert(entity);
                self.must_die.insert(entity);
            }
            Call::Instantiate { template, reserved: Some(root), .. } if !self.model.is_alive(template) => {
                self.doomed.insert(root);
                self.must_die.insert(root);
            }
            Call::Clear => self.must_die.extend(self.model.rows.keys()),
            Call::AddId(_, id) | Call::RemoveId(_, id) => self.name_id(id),
            _ => {}
        }
        self.frames.push(frame);
        refusals
    }

    /// To be called with what the world answered.
    pub fn end(&mut self, world: &World, mut refusals: Refusals, result: Result<&Reply, ErrorKind>) {
        self.note(format_args!("-> {result:?}"));
        let call = self.frame().call.clone();
        if let (Call::Take(entity, kind), Ok(Reply::Number(taken))) = (&call, result) {
            assert_eq!(Some(*taken), self.model.number(Held::Value(*entity, *kind)), "the value taken");
        }
        // One that is refused dooms nobody.
        self.frame().committed |= matches!(call, Call::TakeEntity(_)) && result.is_err();
        self.follow_removals(world);
        match result {
            Ok(reply) => {
                assert_eq!(refusals.certain, [], "the call should have been refused");
                self.commit_group(world);
                if let Call::SetNamed(..) = call {
                    self.adopt_keys(world);
                }
                self.apply(&call, reply);
                if !self.frame().disturbed && !call.adds_to().is_empty() {
                    // So its despawn has not begun, and it is doomed only if its links still say so.
                    self.doomed.remove(&call.adds_to()[0]);
                }
            }
            Err(error) => {
                if self.frame().disturbed {
                    // It carries on from what it finds, which may be a reason to refuse.
                    let frame = self.frames.pop().unwrap();
                    let now = self.refusals(&call);
                    refusals.possible.extend(now.certain.into_iter().chain(now.possible));
                    self.frames.push(frame);
                }
                assert!([refusals.certain, refusals.possible].concat().contains(&error), "{error:?}");
            }
        }

        let frame = self.frames.pop().unwrap();
        if result.is_ok() {
            let left = call.subject().map_or(Vec::new(), |entity| self.model.held_by(entity));
            // What an outer call is removing may be left to it.
            let left: Vec<_> = left.into_iter().filter(|&held| frame.removes(held) && !self.may_go(held)).collect();
            assert_eq!(left, [], "not removed");
            assert!(
                frame.disturbed || frame.fired == frame.expected,
                "{:?} ran, not {:?}",
                frame.fired,
                frame.expected
            );
        } else {
            assert!(frame.disturbed || frame.fired.is_empty(), "a refused call ran hooks");
        }
        if frame.disturbed {
            // A removal that was announced, and then called off because of what a hook did.
            let depth = self.frames.len();
            let off: Vec<_> =
                self.warned.iter().filter(|it| *it.1 > depth && !self.may_go(it.0.1)).map(|it| *it.0).collect();
            assert!(off.is_empty() || matches!(call, Call::Relate(..)), "announced, but not removed: {off:?}");
            self.warned.retain(|firing, _| !off.contains(firing));
            self.called_off.retain(|firing| !off.contains(firing));
            if matches!(call, Call::Relate(..)) && result.is_err() {
                // An outer call that comes to the old link only later tells the hooks anew.
                let claimed = |held| self.frames.iter().any(|outer| outer.claimed.contains(&held));
                let told = self.warned.iter().filter(|it| *it.1 > depth).map(|it| *it.0);
                self.called_off.extend(told.filter(|&(_, held)| frame.removes(held) && !claimed(held)));
            }
        }
        if self.frames.is_empty() {
            assert!(self.warned.is_empty(), "announced, but not removed: {:?}", self.warned);
            assert!(
                !self.must_die.iter().any(|&entity| self.model.is_alive(entity)),
                "one of {:?} lives",
                self.must_die
            );
            self.must_die.clear();
            self.doomed.clear();
        }
    }

    /// Gives the model what a successful call did, other than the removals that hooks can be told of.
    fn apply(&mut self, call: &Call, reply: &Reply) {
        match (call, reply) {
            (Call::Spawn(..) | Call::SpawnLinked(..) | Call::Batch(..), Reply::Entities(entities)) => {
                entities.iter().for_each(|&entity| self.commit_addition(entity));
                assert_eq!(&self.frame().spawned, entities);
                assert_eq!(entities.len(), if let Call::Batch(_, numbers) = call { numbers.len() } else { 1 });
            }
            (&Call::SpawnAt(entity, ..), _) => self.commit_addition(entity),
            (Call::TakeEntity(_), Reply::Values(values)) => assert_eq!(&self.frame().taken, values, "the values taken"),
            (Call::Reserve, Reply::Entities(entities)) => entities.iter().for_each(|&entity| self.admit(entity)),
            (&Call::Define(name), &Reply::Key(key)) => match self.living_key(name) {
                Some(old) => assert_eq!(old, key.entity(), "the key named {name:?}"),
                None => {
                    self.admit(key.entity());
                    self.add_key(key);
                }
            },
            (Call::CloneEntity(_) | Call::CloneTree(_) | Call::Instantiate { .. }, Reply::Entities(root)) => {
                assert_eq!(self.frame().spawned[..1], root[..]);
            }
            (&(Call::InsertResource(stock, number) | Call::WriteResource(stock, number)), _) => {
                self.model.resources.insert(stock, number);
            }
            (Call::TakeResource(stock), &Reply::Number(taken)) => {
                assert_eq!(self.model.resources.remove(stock), Some(taken), "the resource taken");
            }
            // Inside a hook, the model may not have all of an outer call's entities yet.
            (Call::Compact, _) => {
                let slots = self.model.rows.keys().map(|entity| entity.index());
                self.model.compacted = (self.frames.len() == 1).then(|| slots.collect());
            }
            // A hook may have despawned it.
            _ if call.subject().is_some_and(|entity| !self.model.is_alive(entity)) => {}
            (&(Call::Insert(entity, ..) | Call::Relate(entity, ..) | Call::AddId(entity, _)), _) => {
                self.commit_addition(entity)
            }
            (&(Call::SetKey(entity, ..) | Call::SetNamed(entity, ..)), _) => self.commit_addition(entity),
            (&Call::Write(entity, kind, number), _) => _ = self.model.put(Held::Value(entity, kind), number),
            (&Call::ClearEntity(entity), _) => self.model.row(entity).ids.retain(|held, _| held.tag().is_some()),
            (&Call::RemoveId(entity, id), _) if id.tag().is_none() => {
                self.model.row(entity).ids.retain(|&held, _| !id.matches(held))
            }
            (&Call::WriteKey(entity, key, number), _) => _ = self.model.put(Held::Id(entity, key.entity()), number),
            (&Call::WriteKeys(key, number), _) => {
                self.model.holdings(key.entity()).into_iter().for_each(|held| _ = self.model.put(held, number));
            }
            (&Call::Reorder { source, rel, target, index }, _) => {
                let sources = &mut self.model.row(target).sources[rel as usize];
                sources.retain(|&other| other != source);
                sources.insert(index.min(sources.len()), source);
            }
            (&Call::Sort(target, rel), _) => {
                self.model.row(target).sources[rel as usize].sort_by_key(|&it| sort_key(it))
            }
            _ => {}
        }
    }

    /// Gives the model what the innermost call adds to `entity`, unless it has it already.
    pub fn commit_addition(&mut self, entity: Entity) {
        let frame = self.frame();
        let first = !std::mem::replace(&mut frame.committed, true);
        match frame.call.clone() {
            Call::Spawn(shape, start) | Call::Batch(shape, std::ops::Range { start, .. }) => {
                if !frame.spawned.contains(&entity) {
                    let number = start + frame.spawned.len() as u32;
                    frame.spawned.push(entity);
                    self.admit(entity);
                    self.insert(entity, shape, number, None);
                }
            }
            Call::SpawnLinked(shape, number, linked, target) if first => {
                frame.spawned.push(entity);
                self.admit(entity);
                self.insert(entity, shape, number, Some(Held::Link(entity, linked.rel, target)));
            }
            Call::SpawnAt(entity, shape, number) if first => {
                self.issued.retain(|&old| old != entity);
                self.occupy(entity);
                self.insert(entity, shape, number, None);
            }
            Call::Insert(entity, shape, number) if first => self.insert(entity, shape, number, None),
            Call::Relate(source, rel, target, number) if first => {
                let link = Held::Link(source, rel, target);
                assert!(!rel.is_acyclic() || !self.model.reaches(target, rel, source), "{link:?} closes a loop");
                if self.model.put(link, number) {
                    let firings = self.firings(Moment::Add, &[link]);
                    self.frame().expected.extend(firings);
                }
            }
            Call::AddId(entity, id) if first && !self.model.row(entity).has_id(id) => match id.tag() {
                Some(tag) => self.set_id(Held::Id(entity, tag), 0),
                None => _ = self.model.row(entity).ids.insert(id, 0),
            },
            Call::SetKey(entity, key, number) if first => self.set_id(Held::Id(entity, key.entity()), number),
            Call::SetNamed(entity, name, number) if first => {
                self.set_id(Held::Id(entity, self.living_key(name).expect("the key is not defined")), number);
            }
            Call::Insert(..) | Call::Relate(..) | Call::SpawnLinked(..) | Call::SpawnAt(..) => {}
            Call::AddId(..) | Call::SetKey(..) | Call::SetNamed(..) => {}
            Call::CloneEntity(_) | Call::CloneTree(_) | Call::Instantiate { .. } | Call::Arrive(_) => {}
            call => panic!("{call:?} ran an after-hook"),
        }
    }

    /// Whether a hook has heard that the value is being removed, so that an insert leaves it alone.
    fn is_leaving(&self, held: Held) -> bool {
        self.warned.keys().any(|firing| firing.1 == held)
    }

    fn set_id(&mut self, held: Held, number: u32) {
        if !self.is_leaving(held) {
            let added = self.model.put(held, number).then_some(held);
            let firings = [self.firings(Moment::Add, added.as_slice()), self.firings(Moment::Set, &[held])].concat();
            self.frame().expected.extend(firings);
        }
    }

    fn insert(&mut self, entity: Entity, shape: &Shape, number: u32, link: Option<Held>) {
        let mut set: Vec<Held> = shape.kinds.iter().map(|&kind| Held::Value(entity, kind)).collect();
        set.retain(|&held| !self.is_leaving(held));
        self.model.clock += 1;
        let mut added: Vec<Held> = set.iter().copied().filter(|&held| self.model.put_too(held, number)).collect();
        added.extend(link.filter(|&link| self.model.put_too(link, number)));
        let required = Held::Value(entity, Kind::Spare);
        if shape.kinds.contains(&Kind::Anchor) && self.model.number(required).is_none() {
            self.model.put_too(required, 0);
            added.push(required);
            set.push(required);
        }
        let firings = [self.firings(Moment::Add, &added), self.firings(Moment::Set, &set)].concat();
        self.frame().expected.extend(firings);
    }

    /// Gives the model a new entity, whose id the world has chosen.
    pub fn admit(&mut self, entity: Entity) {
        assert!(entity.index() >= self.external, "{entity} is external");
        self.occupy(entity);
    }

    /// The handle and its slot must be unused.
    fn occupy(&mut self, entity: Entity) {
        assert!(!self.issued.contains(&entity), "{entity} was issued before");
        assert!(self.model.rows.keys().all(|other| other.index() != entity.index()), "{entity} shares a slot");
        self.issued.push(entity);
        self.model.rows.insert(entity, Row::default());
    }
}
