//! Turns bytes into calls. Any bytes mean something in any state, so a script stays valid as it shrinks or mutates.

use super::bursts::Burst;
use super::calls::Call;
use super::driver::State;
use super::history::Medium;
use super::hooks::{Event, Hook, Moment};
use super::keys::{AnyKey, Name};
use super::model::{Kind, Rel, RuntimeId, Stock};
use super::tables::Shape;
use transecs::Entity;

/// One operation of a script.
#[derive(Clone, Copy, Debug)]
pub struct Op(pub [u8; Op::SIZE]);

/// The first byte of an operation that registers a hook.
const HOOK: u8 = 1;
/// The first byte of one that changes the focus.
const FOCUS: u8 = 0;
/// Its second byte, for `Focus::Ids`.
const FOCUS_ON_IDS: u8 = 6;
/// The first two bytes of a burst. It takes two because bursts are slow, and so must be rare unless a test asks for them.
const BURST: [u8; 2] = [255, 0];

const ID_MOMENTS: [Moment; 4] = [Moment::Add, Moment::Set, Moment::Remove, Moment::Remove];

/// How many ids are external, in a world where any are.
const EXTERNAL_IDS: u32 = 3;

/// What most choices fall on. Spread evenly over all types, calls would seldom meet a hook, or each other.
#[derive(Clone, Copy, Debug, Default)]
pub enum Focus {
    #[default]
    Nothing,
    Values([Kind; 2]),
    Links(Rel, Kind),
    /// Tags, and these keys.
    Ids([Name; 2], Kind),
}

impl Op {
    pub const SIZE: usize = 16;

    /// How many external ids the world of a script has.
    pub fn external_ids(script: &[Op]) -> u32 {
        script.first().map_or(0, |op| u32::from(op.0[Op::SIZE - 1] % 2) * EXTERNAL_IDS)
    }

    /// The script that a fuzzer's input stands for.
    pub fn script(bytes: &[u8]) -> Vec<Op> {
        bytes.chunks(Op::SIZE).map(|chunk| Op(std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0)))).collect()
    }

    /// An operation that registers the hook that the bytes choose.
    pub fn hook(mut bytes: [u8; Op::SIZE]) -> Op {
        bytes[0] = HOOK;
        Op(bytes)
    }

    /// An operation that sets the focus that the bytes choose.
    pub fn focus(mut bytes: [u8; Op::SIZE]) -> Op {
        bytes[0] = FOCUS;
        Op(bytes)
    }

    /// One that sets it on tags, and on the keys that the bytes choose.
    pub fn focus_on_ids(mut bytes: [u8; Op::SIZE]) -> Op {
        bytes[1] = FOCUS_ON_IDS;
        Op::focus(bytes)
    }

    /// An operation that makes the burst that the bytes choose.
    pub fn burst(mut bytes: [u8; Op::SIZE]) -> Op {
        bytes[..BURST.len()].copy_from_slice(&BURST);
        Op(bytes)
    }
}

/// What an operation means outside a hook.
pub enum Step {
    Calls(Calls),
    Burst(Burst, Calls),
    /// With whether to listen to the types in focus.
    Focus(Focus, bool),
    /// Starts to listen to these two types, or stops.
    Listen(Kind, Rel),
    /// With the calls that it makes, if it is not only to watch.
    Hook(Event, Option<Calls>),
    /// The same for a tag or a key, which the bytes choose too.
    HookId(Moment, Calls),
    Unhook(usize),
    Dynamic(Calls),
    Read {
        reader: usize,
        path: usize,
        writes: bool,
    },
    /// Keeps the world's state, and goes back to it at once if the flag is set.
    Keep(Medium, bool),
    /// With calls: while a spawner's buffer waits, which is applied after those.
    GoBack(Medium, Option<Calls>),
    Batches(Calls),
    Commands(Calls),
    RunOnce(Calls),
    Schedule(Calls),
    Append(Calls),
    #[cfg(feature = "serde")]
    Scene(Calls),
    RefuseToClone(Calls),
}

/// Bytes that are yet to choose calls. A hook decodes its own each time it runs, against the state of that moment.
#[derive(Clone, Copy)]
pub struct Calls(Bytes);

#[derive(Clone, Copy)]
struct Bytes {
    op: Op,
    used: usize,
}

impl Bytes {
    fn below(&mut self, limit: usize) -> usize {
        self.used += 1;
        self.op.0[(self.used - 1) % Op::SIZE] as usize % limit
    }

    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn kind(&mut self, focus: Focus) -> Kind {
        match (focus, self.below(256)) {
            (Focus::Values(kinds), n @ 32..) => kinds[n % 2],
            (Focus::Links(_, kind) | Focus::Ids(_, kind), 32..) => kind,
            (_, n) => Kind::ALL[n % Kind::ALL.len()],
        }
    }

    /// One that has this kind, or nothing.
    fn shape(&mut self, state: &State, kind: Kind) -> &'static Shape {
        let shapes = state.types.shapes.iter().filter(|it| it.kinds.is_empty() || it.kinds.contains(&kind));
        self.one_of(&shapes.collect::<Vec<_>>())
    }

    fn name(&mut self, focus: Focus) -> Name {
        match (focus, self.below(256)) {
            (Focus::Ids(names, _), n @ 32..) => names[n % 2],
            (_, n) => Name::ALL[n % Name::ALL.len()],
        }
    }

    /// One of the latest keys, which may be dead.
    fn key(&mut self, state: &State) -> Option<AnyKey> {
        let (name, mut keys) = (self.name(state.focus), state.keys.iter().rev().copied());
        if let Focus::Ids(..) = state.focus { keys.find(|key| key.name == name) } else { keys.nth(name as usize % 3) }
    }

    fn rel(&mut self, focus: Focus) -> Rel {
        match (focus, self.below(256)) {
            (Focus::Links(rel, _), 48..) => rel,
            (_, n) => Rel::ALL[n % Rel::ALL.len()],
        }
    }
}

impl Op {
    pub fn step(self, focus: Focus) -> Step {
        if self.0.starts_with(&BURST) {
            let mut bytes = Bytes { op: self, used: BURST.len() };
            let burst = match bytes.below(9) {
                0..2 => Burst::Columns,
                2..4 => Burst::Sources(bytes.rel(focus)),
                4 => Burst::Targets(bytes.one_of(&[Rel::Likes, Rel::Needs, Rel::DiesWith])),
                5..7 => Burst::Slots,
                _ => Burst::Tables(bytes.one_of(Medium::ALL)),
            };
            return Step::Burst(burst, Calls(bytes));
        }
        let mut bytes = Bytes { op: self, used: 0 };
        let on_ids = matches!(focus, Focus::Ids(..));
        match bytes.below(256) as u8 {
            FOCUS => Step::Focus(
                match bytes.below(FOCUS_ON_IDS as usize + 1) as u8 {
                    0 => Focus::Nothing,
                    FOCUS_ON_IDS => {
                        let kinds = [Kind::Disabled, bytes.one_of(&Kind::ALL)];
                        Focus::Ids([bytes.one_of(&Name::ALL), bytes.one_of(&Name::ALL)], bytes.one_of(&kinds))
                    }
                    1..3 => Focus::Values([bytes.one_of(&Kind::ALL), bytes.one_of(&Kind::ALL)]),
                    _ => Focus::Links(bytes.one_of(&Rel::ALL), bytes.one_of(&Kind::ALL)),
                },
                bytes.below(2) == 0,
            ),
            HOOK..6 | 106..120 if on_ids && bytes.below(4) > 0 => Step::HookId(bytes.one_of(&ID_MOMENTS), Calls(bytes)),
            120..150 if on_ids => Step::Dynamic(Calls(bytes)),
            HOOK..6 => {
                let event = match (bytes.below(8), focus) {
                    (0, _) | (1..3, Focus::Nothing) | (1..6, Focus::Links(..)) => {
                        Event::Link(bytes.one_of(&[Moment::Add, Moment::Remove, Moment::Remove]), bytes.rel(focus))
                    }
                    _ => {
                        let moments = [Moment::Add, Moment::Set, Moment::Replace, Moment::Remove, Moment::Remove];
                        Event::Value(bytes.one_of(&moments), bytes.kind(focus))
                    }
                };
                Step::Hook(event, (bytes.below(4) > 0).then_some(Calls(bytes)))
            }
            6..8 => Step::Unhook(bytes.below(256)),
            8..40 => Step::Read { reader: bytes.below(256), path: bytes.below(256), writes: bytes.below(3) == 0 },
            40..48 => Step::Keep(bytes.one_of(Medium::ALL), bytes.below(3) == 0),
            48..56 => Step::GoBack(bytes.one_of(Medium::ALL), (bytes.below(3) == 0).then_some(Calls(bytes))),
            56..62 => Step::Commands(Calls(bytes)),
            62..64 => Step::RunOnce(Calls(bytes)),
            64..69 => Step::Schedule(Calls(bytes)),
            69..81 => Step::Batches(Calls(bytes)),
            81..84 => Step::Listen(bytes.kind(focus), bytes.rel(focus)),
            84..88 => Step::Append(Calls(bytes)),
            #[cfg(feature = "serde")]
            88..91 => Step::Scene(Calls(bytes)),
            91 => Step::RefuseToClone(Calls(bytes)),
            92..98 => Step::Keep(bytes.one_of(&Medium::CHECKPOINTS), bytes.below(6) == 0),
            98..106 => Step::GoBack(bytes.one_of(&Medium::CHECKPOINTS), (bytes.below(6) == 0).then_some(Calls(bytes))),
            106 => Step::HookId(bytes.one_of(&ID_MOMENTS), Calls(bytes)),
            107..119 => Step::Dynamic(Calls(bytes)),
            _ => Step::Calls(Calls(bytes)),
        }
    }
}

/// Chooses the arguments of one call.
struct Chooser<'a> {
    bytes: Bytes,
    state: &'a mut State,
    /// What the running hook was told about.
    at_hand: Option<[Entity; 2]>,
}

impl Calls {
    /// A number for the caller's own choices. The calls that follow are other ones.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0.below(limit)
    }

    pub fn kind(&mut self, state: &State) -> Kind {
        self.0.kind(state.focus)
    }

    pub fn rel(&mut self, state: &State) -> Rel {
        self.0.rel(state.focus)
    }

    pub fn name(&mut self, state: &State) -> Name {
        self.0.name(state.focus)
    }

    pub fn shape(&mut self, state: &State) -> &'static Shape {
        let kind = self.kind(state);
        self.0.shape(state, kind)
    }

    pub fn entity(&mut self, state: &mut State) -> Entity {
        let mut chooser = Chooser { bytes: self.0, state, at_hand: None };
        let entity = chooser.entity();
        self.0 = chooser.bytes;
        entity
    }

    pub fn instantiate(&mut self, state: &mut State) -> Call {
        let (entity, shape, number) = (self.entity(state), self.shape(state), state.numbers(1).start);
        Chooser { bytes: self.0, state, at_hand: None }.instantiate(entity, shape, number)
    }

    pub fn first(self, state: &mut State, at_hand: Option<[Entity; 2]>) -> Call {
        // A hook's bytes are read from another place each time, so that it does not always do the same.
        let used = self.0.used + at_hand.map_or(0, |_| state.fuel as usize);
        Chooser { bytes: Bytes { used, ..self.0 }, state, at_hand }.call()
    }

    /// The change that follows a `Reserve`, from which on the entities are alive.
    pub fn after_reserve(mut self, state: &mut State, reserved: &[Entity]) -> Call {
        self.0.used += 1;
        let (entity, shape) = (self.0.one_of(reserved), &state.types.shapes[self.0.below(state.types.shapes.len())]);
        match self.0.below(8) {
            0..2 => Call::Spawn(shape, state.numbers(1).start),
            2..5 => Call::Insert(entity, shape, state.numbers(1).start),
            5..7 => Call::Relate(reserved[0], self.0.one_of(&Rel::ALL), reserved[1], state.numbers(1).start),
            _ => Call::Despawn(entity),
        }
    }
}

impl Chooser<'_> {
    fn call(&mut self) -> Call {
        let focus = self.state.focus;
        let choice = match (self.bytes.below(256), focus) {
            (n @ 140.., Focus::Values(_)) => 15 + n % 55,
            (140..156, Focus::Links(..)) => 61,
            (156..164, Focus::Links(..)) => 128,
            (n @ 164.., Focus::Links(..)) => 93 + n % 30,
            (110..140, Focus::Ids(..)) if self.at_hand.is_some() => 61,
            (140..148, Focus::Ids(..)) => 128,
            (148..170, Focus::Ids(..)) => 73,
            (170..190, Focus::Ids(..)) => 82,
            (190.., Focus::Ids(..)) => 88,
            (n, _) => n % 140,
        };
        let (kind, rel, number) = (self.bytes.kind(focus), self.bytes.rel(focus), self.state.numbers(1).start);
        let shape = self.bytes.shape(self.state, kind);
        let population = self.state.model.rows.len();
        if population < 4 && self.at_hand.is_none() && !choice.is_multiple_of(4) {
            return Call::Spawn(shape, number);
        }
        let entity = self.entity();
        match choice {
            0..3 | 15 if self.state.external > 0 || choice == 0 => Call::SpawnAt(self.external(), shape, number),
            0..7 => Call::Spawn(shape, number),
            7..10 | 93 => Call::SpawnLinked(shape, number, &shape.spawn_linked[self.bytes.below(2)], entity),
            10..13 => {
                let roomy = self.state.large_batches && self.at_hand.is_none() && population < 40;
                let count = self.bytes.one_of(if roomy { &[0, 2, 3, 5, 9, 62, 65, 129] } else { &[0, 1, 3] });
                Call::Batch(shape, self.state.numbers(count))
            }
            13..15 => Call::Reserve,
            16 if self.state.has_room() => self.instantiate(entity, shape, number),
            15..35 => Call::Insert(entity, shape, number),
            35..47 => Call::Remove(entity, shape),
            47..49 => Call::RemoveById(entity, kind),
            49..53 => Call::Take(entity, kind),
            53..58 if kind.is_indexed() => Call::Insert(entity, shape, number),
            53..58 => Call::Write(entity, kind, number),
            58..61 => Call::ClearEntity(entity),
            61..70 if self.bytes.below(4) == 0 => Call::TakeEntity(entity),
            61..70 => Call::Despawn(entity),
            70 if self.bytes.below(2) == 0 => Call::Clear,
            70..73 => Call::Compact,
            73..82 => Call::AddId(entity, self.id()),
            82..86 => Call::RemoveId(entity, self.held_id(entity)),
            86..88 => Call::Define(self.bytes.name(focus)),
            88..93 => self.on_key(entity, number),
            94..117 => Call::Relate(entity, rel, self.entity(), number),
            117..122 => {
                let (rel, target) = self.link_from(entity, rel);
                Call::Unrelate(entity, rel, target)
            }
            122 => Call::UnrelateAll(entity, self.link_from(entity, rel).0),
            123..126 => {
                let (rel, target) = self.link_from(entity, rel);
                let siblings = self.state.model.rows.get(&target).map_or(0, |row| row.sources[rel as usize].len());
                Call::Reorder { source: entity, rel, target, index: self.bytes.below(siblings.max(1)) }
            }
            126..128 => {
                let (rel, target) = self.link_from(entity, rel);
                Call::Sort(target, rel)
            }
            128..132 if self.state.has_room() && self.bytes.below(2) == 0 => self.instantiate(entity, shape, number),
            128..132 if population < 40 => {
                let parent =
                    self.state.model.rows.get(&entity).and_then(|row| row.targets[Rel::ChildOf as usize].first());
                Call::CloneTree(parent.map_or(entity, |link| link.0))
            }
            128..134 => Call::CloneEntity(entity),
            134..138 => Call::InsertResource(self.bytes.one_of(&Stock::ALL), number),
            138 => Call::WriteResource(self.bytes.one_of(&Stock::ALL), number),
            _ => Call::TakeResource(self.bytes.one_of(&Stock::ALL)),
        }
    }

    fn on_key(&mut self, entity: Entity, number: u32) -> Call {
        let (choice, name) = (self.bytes.below(16), self.bytes.name(self.state.focus));
        let key = self.at_hand.and_then(|ends| self.state.key(ends[1])).or_else(|| self.bytes.key(self.state));
        match (choice, key.filter(|key| self.state.model.is_alive(key.entity()) || self.bytes.below(4) == 0)) {
            (0..3, _) if cfg!(feature = "serde") && !name.is_bytes() => Call::SetNamed(entity, name, number),
            (_, None) => Call::Define(name),
            (3..5, Some(key)) => Call::RemoveKey(entity, key),
            (5..8, Some(key)) => {
                let holders = self.state.model.holdings(key.entity());
                let holder = holders.get(self.bytes.below(holders.len() + 1));
                Call::WriteKey(holder.map_or(entity, |held| held.ends()[0]), key, number)
            }
            (8, Some(key)) => Call::WriteKeys(key, number),
            (_, Some(key)) => Call::SetKey(entity, key, number),
        }
    }

    /// Mostly of what `entity` would be despawned with.
    fn instantiate(&mut self, entity: Entity, overrides: &'static Shape, number: u32) -> Call {
        let above = [Rel::DiesWith, Rel::ChildOf].into_iter().find_map(|rel| self.state.model.target(entity, rel));
        let template = above.filter(|_| self.bytes.below(4) > 0).unwrap_or(entity);
        Call::Instantiate { template, overrides, number, reserved: None }
    }

    /// A handle for `spawn_at`. A hook takes a new one, since a call that is under way would go on with an old one.
    fn external(&mut self) -> Entity {
        let index = self.bytes.below(EXTERNAL_IDS as usize + 1) as u64;
        let mut handles = (1 + self.bytes.below(3) as u64..).filter_map(|it| Entity::from_bits(it << 32 | index));
        handles.find(|handle| self.at_hand.is_none() || !self.state.issued.contains(handle)).unwrap()
    }

    /// Mostly one of a few living entities, so that operations meet. Sometimes any, a dead one or a forged one.
    fn entity(&mut self) -> Entity {
        let (sort, nth) = (self.bytes.below(32), self.bytes.below(256));
        let (rows, issued) = (&self.state.model.rows, &self.state.issued);
        let living = |among: usize| rows.keys().nth(nth % among.max(1)).copied();
        let past = issued.get(nth % issued.len().max(1)).copied();
        let chosen = match (sort, self.at_hand) {
            (0..18, Some(at_hand)) => Some(at_hand[sort % 2]),
            (0..22, _) => living(rows.len().min(5)),
            (22..29, _) => living(rows.len()),
            (29..31, _) => past,
            // The slot's next generation, which may or may not have been given out.
            _ => past.filter(|_| nth % 2 == 0).and_then(|past| Entity::from_bits(past.to_bits() + (2 << 32))),
        };
        let far = [1 << 32 | 0x7fff_ffff, 3 << 32 | 0x8000_0000, u64::MAX];
        chosen.or(Entity::from_bits(far[nth % far.len()])).unwrap()
    }

    fn id(&mut self) -> RuntimeId {
        let (first, second) = (self.entity(), self.entity());
        let hooked =
            Vec::from_iter(self.state.hooks.iter().filter_map(Hook::tag).filter(|&it| self.state.key(it).is_none()));
        if !hooked.is_empty() && self.bytes.below(2) == 0 {
            return RuntimeId::Tag(self.bytes.one_of(&hooked));
        }
        // Whether a key's entity can be a relation too is not promised.
        match if self.state.key(first).is_some() { 0 } else { self.bytes.below(8) } {
            0..4 => RuntimeId::Tag(first),
            4..7 => RuntimeId::Pair(first, second),
            _ => RuntimeId::AnyTarget(first),
        }
    }

    /// Mostly an id that `entity` has.
    fn held_id(&mut self, entity: Entity) -> RuntimeId {
        let nth = self.bytes.below(256);
        let ids = self.state.model.rows.get(&entity).map(|row| &row.ids);
        match ids.and_then(|ids| ids.keys().nth(nth % (ids.len() + 1)).copied()) {
            Some(RuntimeId::Pair(relation, _)) if nth >= 192 => RuntimeId::AnyTarget(relation),
            Some(id) => id,
            None => self.id(),
        }
    }

    /// Mostly a link that `source` has.
    fn link_from(&mut self, source: Entity, otherwise: Rel) -> (Rel, Entity) {
        let mut links = vec![(otherwise, self.entity())];
        if let Some(row) = self.state.model.rows.get(&source) {
            Rel::ALL.into_iter().for_each(|rel| links.extend(row.targets[rel as usize].iter().map(|it| (rel, it.0))));
        }
        self.bytes.one_of(&links)
    }
}
