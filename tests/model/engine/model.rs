//! What a world should hold, in ordinary maps and vectors. It knows nothing of tables, and never sees a world.

use super::keys::AnyKey;
use std::collections::{BTreeMap, BTreeSet};
use transecs::{Entity, Id};

/// A component type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Small,
    Watched,
    Wide,
    Unit,
    Spare,
    /// Requires `Spare`.
    Anchor,
    Disabled,
    /// Indexed, with values that are dropped.
    Badge,
    /// Indexed, with values that are `Copy`.
    Cell,
    /// Transient, and so a maybe component in both runs.
    Sprite,
}

impl Kind {
    pub const ALL: [Kind; 10] = [
        Kind::Small,
        Kind::Watched,
        Kind::Wide,
        Kind::Unit,
        Kind::Spare,
        Kind::Anchor,
        Kind::Disabled,
        Kind::Badge,
        Kind::Cell,
        Kind::Sprite,
    ];

    pub fn is_indexed(self) -> bool {
        matches!(self, Kind::Badge | Kind::Cell)
    }

    pub fn is_tracked(self) -> bool {
        matches!(self, Kind::Watched | Kind::Wide | Kind::Badge)
    }

    /// Whether the handle in its number follows copies and moves.
    pub const fn is_marked(self) -> bool {
        !matches!(self, Kind::Small | Kind::Spare | Kind::Disabled | Kind::Sprite)
    }
}

/// Adds the defaults that the values require.
pub fn with_required(values: &mut BTreeMap<Kind, u32>) {
    if values.contains_key(&Kind::Anchor) {
        values.entry(Kind::Spare).or_insert(0);
    }
}

/// A relation type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rel {
    ChildOf,
    Likes,
    Aims,
    Needs,
    DiesWith,
}

impl Rel {
    pub const ALL: [Rel; 5] = [Rel::ChildOf, Rel::Likes, Rel::Aims, Rel::Needs, Rel::DiesWith];

    pub const fn is_exclusive(self) -> bool {
        matches!(self, Rel::ChildOf | Rel::Aims)
    }

    pub const fn is_acyclic(self) -> bool {
        matches!(self, Rel::ChildOf | Rel::Needs)
    }

    pub const fn despawns_sources(self) -> bool {
        matches!(self, Rel::ChildOf | Rel::DiesWith)
    }

    pub const fn is_marked(self) -> bool {
        !matches!(self, Rel::ChildOf | Rel::Needs)
    }
}

/// A resource type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stock {
    Saved,
    Transient,
}

impl Stock {
    pub const ALL: [Stock; 2] = [Stock::Saved, Stock::Transient];
}

/// An id made of ordinary entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuntimeId {
    /// A tag, or a key's entity.
    Tag(Entity),
    Pair(Entity, Entity),
    AnyTarget(Entity),
}

impl RuntimeId {
    pub fn entities(self) -> [Entity; 2] {
        match self {
            RuntimeId::Tag(entity) | RuntimeId::AnyTarget(entity) => [entity, entity],
            RuntimeId::Pair(relation, target) => [relation, target],
        }
    }

    pub fn tag(self) -> Option<Entity> {
        if let RuntimeId::Tag(tag) = self { Some(tag) } else { None }
    }

    /// Whether holding `held` counts as having this id.
    pub fn matches(self, held: RuntimeId) -> bool {
        self == held || matches!((self, held), (RuntimeId::AnyTarget(a), RuntimeId::Pair(b, _)) if a == b)
    }
}

impl From<RuntimeId> for Id {
    fn from(id: RuntimeId) -> Id {
        match id {
            RuntimeId::Tag(tag) => tag.into(),
            RuntimeId::Pair(relation, target) => Id::pair(relation, target),
            RuntimeId::AnyTarget(relation) => Id::any_target(relation),
        }
    }
}

/// Something that a hook can be told about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Held {
    Value(Entity, Kind),
    Link(Entity, Rel, Entity),
    /// A holder, and a tag or a key's entity.
    Id(Entity, Entity),
}

impl Held {
    /// The source and the target, the holder and the id, or the holder twice.
    pub fn ends(self) -> [Entity; 2] {
        match self {
            Held::Value(entity, _) => [entity, entity],
            Held::Link(source, _, target) | Held::Id(source, target) => [source, target],
        }
    }
}

/// All that one entity has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub values: BTreeMap<Kind, u32>,
    /// Keys with their numbers, and tags and pairs with 0.
    pub ids: BTreeMap<RuntimeId, u32>,
    pub targets: [Vec<(Entity, u32)>; Rel::ALL.len()],
    pub sources: [Vec<Entity>; Rel::ALL.len()],
}

impl Row {
    pub fn has(&self, kind: Kind) -> bool {
        self.values.contains_key(&kind)
    }

    /// What a snapshot, a save or a copy has of it.
    pub fn without_transients(&self) -> Row {
        let mut row = self.clone();
        row.values.remove(&Kind::Sprite);
        row
    }

    /// Its values, tags and keys, if it is this entity's.
    pub fn own(&self, entity: Entity) -> impl Iterator<Item = (Held, u32)> {
        let ids = self.ids.iter().filter_map(move |(id, &number)| Some((Held::Id(entity, id.tag()?), number)));
        self.values.iter().map(move |(&kind, &number)| (Held::Value(entity, kind), number)).chain(ids)
    }

    pub fn has_id(&self, id: RuntimeId) -> bool {
        self.ids.keys().any(|&held| id.matches(held))
    }
}

/// What `Removed` and `Relinked` should come to hear.
#[derive(Clone, Copy)]
pub enum Change {
    /// A value was lost, or a link was made, overwritten or broken.
    Of(Held),
    /// The contents were replaced.
    Restart,
}

#[derive(Clone, Copy, Default)]
pub struct Ticks {
    pub added: u64,
    pub changed: u64,
}

#[derive(Clone, Default)]
pub struct Model {
    pub rows: BTreeMap<Entity, Row>,
    /// A value with no entry is older than every run.
    pub ticks: BTreeMap<Held, Ticks>,
    /// The number of writes so far.
    pub clock: u64,
    pub resources: BTreeMap<Stock, u32>,
    /// The slots that were in use at the last `compact`, unless an entity has died since.
    pub compacted: Option<BTreeSet<u32>>,
    /// Those that the listeners have not been given yet.
    pub changes: Vec<Change>,
}

impl Model {
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.rows.contains_key(&entity)
    }

    /// What a snapshot, a save or a clone of the world has of it.
    pub fn without_transients(&self) -> Model {
        let mut model = self.clone();
        model.resources.remove(&Stock::Transient);
        model.rows.values_mut().for_each(|row| _ = row.values.remove(&Kind::Sprite));
        model
    }

    pub fn row(&mut self, entity: Entity) -> &mut Row {
        self.rows.get_mut(&entity).unwrap_or_else(|| panic!("{entity} should be dead"))
    }

    pub fn number(&self, held: Held) -> Option<u32> {
        let row = self.rows.get(&held.ends()[0])?;
        match held {
            Held::Value(_, kind) => row.values.get(&kind).copied(),
            Held::Id(_, tag) => row.ids.get(&RuntimeId::Tag(tag)).copied(),
            Held::Link(_, rel, target) => row.targets[rel as usize].iter().find(|it| it.0 == target).map(|it| it.1),
        }
    }

    /// Adds or overwrites, as a change of its own, and says whether it added.
    pub fn put(&mut self, held: Held, number: u32) -> bool {
        self.clock += 1;
        self.put_too(held, number)
    }

    /// `put`, as a part of the last change.
    pub fn put_too(&mut self, held: Held, number: u32) -> bool {
        let added = self.number(held).is_none();
        match held {
            Held::Value(entity, kind) => {
                let number = if matches!(kind, Kind::Unit | Kind::Disabled) { 0 } else { number };
                self.row(entity).values.insert(kind, number);
            }
            Held::Id(entity, tag) => _ = self.row(entity).ids.insert(RuntimeId::Tag(tag), number),
            Held::Link(source, rel, target) => {
                self.changes.push(Change::Of(held));
                let link = (target, if rel == Rel::ChildOf { 0 } else { number });
                let targets = &mut self.row(source).targets[rel as usize];
                match targets.iter_mut().find(|it| it.0 == target) {
                    Some(old) => *old = link,
                    None => {
                        targets.push(link);
                        assert!(!rel.is_exclusive() || targets.len() == 1, "{source} kept its old target");
                        self.row(target).sources[rel as usize].push(source);
                    }
                }
            }
        }
        if !matches!(held, Held::Link(..)) {
            let ticks = self.ticks.entry(held).or_default();
            *ticks = Ticks { added: if added { self.clock } else { ticks.added }, changed: self.clock };
        }
        added
    }

    pub fn remove(&mut self, held: Held) {
        self.changes.extend(self.number(held).map(|_| Change::Of(held)));
        match held {
            Held::Value(entity, kind) => {
                if self.row(entity).values.remove(&kind).is_some() && kind == Kind::Disabled {
                    self.enable(entity);
                }
            }
            Held::Id(entity, tag) => _ = self.row(entity).ids.remove(&RuntimeId::Tag(tag)),
            Held::Link(source, rel, target) => {
                self.row(source).targets[rel as usize].retain(|it| it.0 != target);
                self.row(target).sources[rel as usize].retain(|&it| it != source);
            }
        }
    }

    /// What happened to an entity since it was disabled counts from now.
    fn enable(&mut self, entity: Entity) {
        let since = self.ticks.get(&Held::Value(entity, Kind::Disabled)).map_or(0, |ticks| ticks.added);
        self.clock += 1;
        for (held, _) in self.rows[&entity].own(entity) {
            let ticks = self.ticks.entry(held).or_default();
            for tick in [&mut ticks.added, &mut ticks.changed].into_iter().filter(|tick| **tick >= since) {
                *tick = self.clock;
            }
        }
    }

    /// Forgets an entity that has no values or links left, and every id made of it.
    pub fn bury(&mut self, entity: Entity) {
        assert_eq!(self.held_by(entity), [], "{entity} is dead");
        self.rows.remove(&entity);
        self.compacted = None;
        self.rows.values_mut().for_each(|row| row.ids.retain(|id, _| !id.entities().contains(&entity)));
    }

    /// Loses every entity.
    pub fn empty(&mut self) {
        for entity in Vec::from_iter(self.rows.keys().copied()) {
            self.held_by(entity).into_iter().for_each(|held| self.remove(held));
        }
        self.compacted.take_if(|_| !self.rows.is_empty());
        self.rows.clear();
    }

    /// Its values, tags and keys, and the links from and to it.
    pub fn held_by(&self, entity: Entity) -> Vec<Held> {
        let Some(row) = self.rows.get(&entity) else { return Vec::new() };
        let mut held: Vec<Held> = row.own(entity).map(|it| it.0).collect();
        for rel in Rel::ALL {
            held.extend(row.targets[rel as usize].iter().map(|link| Held::Link(entity, rel, link.0)));
            let others = row.sources[rel as usize].iter().filter(|&&source| source != entity);
            held.extend(others.map(|&source| Held::Link(source, rel, entity)));
        }
        held
    }

    /// Each holder's part of a tag or a key.
    pub fn holdings(&self, tag: Entity) -> Vec<Held> {
        let holders = self.rows.iter().filter(|it| it.1.ids.contains_key(&RuntimeId::Tag(tag)));
        holders.map(|it| Held::Id(*it.0, tag)).collect()
    }

    /// Adds to `doomed` whatever would be despawned with it.
    pub fn spread_doom(&self, doomed: &mut BTreeSet<Entity>) {
        let mut open: Vec<Entity> = doomed.iter().copied().collect();
        while let Some(target) = open.pop() {
            for rel in Rel::ALL.into_iter().filter(|rel| rel.despawns_sources()) {
                let sources = self.rows.get(&target).into_iter().flat_map(|row| &row.sources[rel as usize]);
                open.extend(sources.filter(|&&source| doomed.insert(source)));
            }
        }
    }

    /// An entity's first target.
    pub fn target(&self, source: Entity, rel: Rel) -> Option<Entity> {
        self.rows.get(&source)?.targets[rel as usize].first().map(|link| link.0)
    }

    /// An entity's parent, that one's, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&child| self.target(child, Rel::ChildOf)).skip(1)
    }

    /// A living entity and all that is below it, each before its children.
    pub fn tree(&self, root: Entity) -> Vec<Entity> {
        self.family(root, &[Rel::ChildOf])
    }

    /// A living entity, its sources in `rels`, theirs, and so on, depth first. The lesser list of sources comes first.
    pub fn family(&self, root: Entity, rels: &[Rel]) -> Vec<Entity> {
        let (mut family, mut open) = (Vec::new(), Vec::from_iter(self.is_alive(root).then_some(root)));
        while let Some(entity) = open.pop() {
            if !family.contains(&entity) {
                family.push(entity);
                let mut lists = Vec::from_iter(rels.iter().map(|&rel| &self.rows[&entity].sources[rel as usize]));
                lists.sort();
                open.extend(lists.into_iter().flatten().rev());
            }
        }
        family
    }

    /// Whether links of `rel` lead from `start` to `goal`, in no steps or more.
    pub fn reaches(&self, start: Entity, rel: Rel, goal: Entity) -> bool {
        let (mut open, mut seen) = (vec![start], BTreeSet::from([start]));
        while let Some(source) = open.pop() {
            let targets = self.rows.get(&source).into_iter().flat_map(|row| &row.targets[rel as usize]);
            open.extend(targets.map(|link| link.0).filter(|&target| seen.insert(target)));
        }
        seen.contains(&goal)
    }

    /// How many of the stored values count their drops.
    pub fn counted_values(&self, keys: &[AnyKey]) -> usize {
        let is_counted =
            |id: &&RuntimeId| keys.iter().any(|key| id.tag() == Some(key.entity()) && !key.name.is_bytes());
        let in_row = |row: &Row| {
            let links = row.targets.iter().map(Vec::len).sum::<usize>() - row.targets[Rel::ChildOf as usize].len();
            let values = row.values.keys().filter(|kind| !matches!(kind, Kind::Disabled | Kind::Cell));
            values.count() + row.ids.keys().filter(is_counted).count() + links
        };
        self.rows.values().map(in_row).sum::<usize>() + self.resources.len()
    }
}
