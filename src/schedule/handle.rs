//! The `Schedule`: a list of systems, the order of its sets, and the plan that was last made of them.

use super::explain::{absentees, print, surprises};
use super::graph::Graph;
use super::group::IntoSystems;
use super::label::{Label, SystemSet};
use super::node::{Body, Node};
use super::{outline::Outline, report::RunReport, stage::Plan};
use crate::base::{error::Result, hash::Set};
use crate::{command::Commands, system::Condition, world::World};
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::{fmt, mem};

/// Systems to run again and again.
///
/// Systems that do not [conflict](trait@crate::SystemParam) run in parallel, in the rayon pool that `run` is called in. The
/// outcome, entity ids included, is that of running them one by one in order, on any number of threads. Commands are
/// applied in that order at each [`flush`](Schedule::flush), before a `&mut World` system, and at the end. A system with
/// several buffers has them applied whole, in the order of its parameters.
///
/// That leaves out what systems share unseen: a `static`, a lock in a value that both only read, or the ids of
/// [`World::reserve`] through `&World`. Take a [`Spawner`](crate::Spawner) for ids, or give those systems an order.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// #[derive(Component)]
/// struct Time(f32);
///
/// fn movement(movers: View<(&mut Position, &Velocity)>, time: Res<Time>) {
///     for (position, velocity) in movers {
///         position.0 += velocity.0 * time.0;
///     }
/// }
///
/// fn gravity(movers: View<&mut Velocity>, time: Res<Time>) {
///     for velocity in movers {
///         velocity.0 -= 10.0 * time.0;
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Time(0.5));
/// let ball = world.spawn((Position(20.0), Velocity(0.0)));
///
/// let mut schedule = Schedule::new();
/// schedule.add(movement).add(gravity.before(movement));
/// schedule.run(&mut world)?;
/// assert_eq!(world.get::<Position>(ball)?.0, 17.5);
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// Modules order their systems against each other through [sets](SystemSet). Printing a schedule with `{}` shows the
/// order, what conflicts with what between one flush and the next, and its [warnings](Schedule::warnings).
///
/// It binds to the world that it is run on. On another its views and readers start afresh, and its `Local`s are kept.
#[derive(Default)]
pub struct Schedule {
    /// In the order added.
    nodes: Vec<Node>,
    /// Each pair is of an earlier and a later set.
    set_order: Vec<(Label, Label)>,
    /// The same pairs, so that none is listed twice.
    ordered: Set<(Label, Label)>,
    /// `None` since any of those last changed.
    plan: Option<Plan>,
    /// The world that every node of the plan is bound to, and its count of restores then. `None` if there is no plan.
    world: Option<(u64, u64)>,
    /// The world that it rewinds with.
    rewinds_with: Option<u64>,
    /// Set during a run, and so still set after a panic.
    running: bool,
}

impl Schedule {
    /// An empty schedule.
    pub fn new() -> Schedule {
        Schedule::default()
    }

    /// Adds a system, or a tuple of them, at the end. A function can be added more than once; each copy has its own
    /// parameters.
    pub fn add<M>(&mut self, systems: impl IntoSystems<M>) -> &mut Schedule {
        self.edit().extend(systems.into_systems().nodes);
        self
    }

    /// Adds a point at which the commands queued so far are applied, so that the systems after it see their effects.
    pub fn flush(&mut self) -> &mut Schedule {
        self.edit().push(Node::flush());
        self
    }

    /// Removes every copy of a function, or of each in a tuple, and returns how many that was.
    ///
    /// The other systems keep their state, and those that were [in order](IntoSystems::in_order) stay so.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// fn cheat() {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add((cheat, || {}, cheat));
    /// assert_eq!([schedule.remove(cheat), schedule.remove(cheat)], [2, 0]);
    /// ```
    pub fn remove<M>(&mut self, systems: impl IntoSystems<M>) -> usize {
        let labels: Set<Label> = systems.into_systems().labels().collect();
        // Whether every node that was removed since the last one that stays was chained.
        let mut unbroken = true;
        let removed = self.edit().extract_if(.., |node| {
            let goes = labels.contains(&node.placement.label);
            node.placement.chained &= unbroken;
            unbroken = !goes || node.placement.chained;
            goes
        });
        // They are dropped only when the rest are mended, since a destructor can panic.
        removed.collect::<Vec<_>>().len()
    }

    /// Runs each of these [sets](SystemSet) before the next, even through one that has no members.
    ///
    /// The members of the later set are the ones that move, down. They can be added before this call or after it.
    pub fn order_sets(&mut self, sets: impl IntoIterator<Item: SystemSet>) -> &mut Schedule {
        self.edit();
        let sets: Vec<Label> = sets.into_iter().map(Label::of_set).collect();
        let pairs = sets.array_windows().map(|[earlier, later]| (earlier.clone(), later.clone()));
        self.set_order.extend(pairs.filter(|pair| self.ordered.insert(pair.clone())));
        self
    }

    /// Applies the commands queued so far once the last member of a set has run, or been skipped. An empty set flushes
    /// nothing.
    pub fn flush_after(&mut self, set: impl SystemSet) -> &mut Schedule {
        self.serving(Body::SetFlush, Label::of_set(set));
        self
    }

    /// Runs the members of a set only if the condition holds. It is asked once in a run, just before the first member,
    /// and not at all if the set is empty. Several are evaluated as by `&&`, in the order given.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Paused;
    /// # #[derive(Component)] struct Time(u32);
    /// let mut schedule = Schedule::new();
    /// schedule.run_set_if("play", |paused: Option<Res<Paused>>| paused.is_none());
    /// schedule.add((|mut time: ResMut<Time>| time.0 += 1).in_set("play"));
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Time(0));
    /// schedule.run(&mut world)?;
    /// world.insert_resource(Paused);
    /// schedule.run(&mut world)?;
    /// assert_eq!(world.resource::<Time>()?.0, 1);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// If it fails, as for a missing resource, that is one error, and the members are skipped. A skipped member's own
    /// conditions are not asked, and its readers keep their backlog.
    pub fn run_set_if<M>(&mut self, set: impl SystemSet, condition: impl Condition<M>) -> &mut Schedule {
        let guard = self.serving(Body::Guard, Label::of_set(set));
        let last = guard.conditions().len();
        guard.insert_condition(last, condition.instance());
        self
    }

    /// The one node with this body that serves a set.
    fn serving(&mut self, body: Body, set: Label) -> &mut Node {
        let nodes = self.edit();
        let is_it =
            |node: &Node| mem::discriminant(&node.body) == mem::discriminant(&body) && node.placement.label == set;
        match nodes.iter().position(is_it) {
            Some(position) => &mut nodes[position],
            None => nodes.push_mut(Node::new(body, set)),
        }
    }

    /// Discards the plan, and lends the nodes.
    fn edit(&mut self) -> &mut Vec<Node> {
        (self.plan, self.world) = (None, None);
        &mut self.nodes
    }

    /// Does what the first [`run`](Schedule::run) on a world would, short of running anything: plans the order, and
    /// subscribes every reader.
    ///
    /// A reader hears only of what happens once it has subscribed, and does not count the rest as missed. So bind a
    /// schedule that starts late, such as one for the end of a game, when it is built.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// struct Kill;
    /// let (mut world, mut play, mut credits) = (World::new(), Schedule::new(), Schedule::new());
    /// play.add((|mut kills: MessageWriter<Kill>| kills.send(Kill), |mut kills: MessageReader<Kill>| _ = kills.clear()));
    /// credits.add(|mut kills: MessageReader<Kill>| assert_eq!(kills.read().len(), 100)).bind(&mut world)?;
    ///
    /// (0..100).try_for_each(|_| play.run(&mut world))?;
    /// credits.run(&mut world)?;
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// A cycle in the order. A missing resource is an error only of a run.
    ///
    /// # Panics
    /// If the parameters of a system overlap.
    #[inline]
    pub fn bind(&mut self, world: &mut World) -> Result<()> {
        if self.world == Some((world.id(), world.timelines.count)) { Ok(()) } else { self.bind_anew(world) }
    }

    #[cold]
    fn bind_anew(&mut self, world: &mut World) -> Result<()> {
        self.world = None;
        let plan = match &self.plan {
            Some(plan) => plan,
            None => self.plan.insert(Plan::new(&Outline::new(Graph::new(&self.nodes, &self.set_order))?)),
        };
        if self.rewinds_with == Some(world.id()) {
            self.nodes.iter_mut().for_each(|node| node.rewind_with(world));
        }
        plan.nodes().for_each(|node| self.nodes[node.index()].bind(world));
        self.world = Some((world.id(), world.timelines.count));
        Ok(())
    }

    /// Makes what the systems have seen part of the world's [checkpoints](World::checkpoint_into). After a
    /// [`rewind`](World::rewind), their `Added`, `Changed`, `Removed`, `Relinked`, resource ticks and readers of
    /// [kept messages](World::keep_messages) then give what they would have given at the checkpoint. Systems and
    /// conditions that are added later do too. `Local`s do not go back.
    ///
    /// ```
    /// # use transecs::{Checkpoint, prelude::*};
    /// #[derive(Component, Clone)]
    /// #[component(tracked)]
    /// struct Coin;
    /// #[derive(Component, Clone)]
    /// struct Minted(usize);
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// schedule.add(|new: View<(), Added<Coin>>, mut minted: ResMut<Minted>| minted.0 += new.count());
    /// schedule.rewind_with(&mut world);
    /// world.insert_resource(Minted(0));
    /// world.spawn(Coin);
    /// schedule.run(&mut world)?;
    ///
    /// world.spawn(Coin);
    /// let mut frame = Checkpoint::default();
    /// world.checkpoint_into(&mut frame)?;
    /// for _replay in 0..3 {
    ///     schedule.run(&mut world)?;
    ///     assert_eq!(world.resource::<Minted>()?.0, 2);
    ///     world.rewind(&frame)?;
    /// }
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// Each reader keeps its place now, and none subscribes before its first use. A rewind to before this call, or to
    /// before a system's first run, makes that as if it had never run. A schedule rewinds with one world at a time.
    pub fn rewind_with(&mut self, world: &mut World) {
        self.rewinds_with = Some(world.id());
        self.nodes.iter_mut().for_each(|node| node.rewind_with(world));
    }

    /// Runs every system that can run, once.
    ///
    /// # Errors
    /// A cycle in the order, before anything has run. Otherwise the first failure in order, naming its system: a missing
    /// resource, the system's own error, or that of a command. A failure stops no other system and no command.
    ///
    /// # Panics
    /// If the parameters of a system overlap, before anything has run. Or if a system or a command panics: then the
    /// systems that do not wait for it may or may not have run, and the commands not yet applied never will be. The
    /// schedule can run again.
    pub fn run(&mut self, world: &mut World) -> Result<()> {
        self.run_report(world).into_first()
    }

    /// [`run`](Schedule::run), which gives every failure and not only the first, and counts the skipped commands.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Time;
    /// # #[derive(Component)] struct Score;
    /// let report = Schedule::new().add((|_: Res<Time>| {}, |_: Res<Score>| {})).run_report(&mut World::new());
    /// assert_eq!((report.errors().len(), report.skipped()), (2, 0));
    /// ```
    ///
    /// # Panics
    /// As for `run`.
    #[allow(unsafe_code)]
    pub fn run_report(&mut self, world: &mut World) -> RunReport {
        let mut report = RunReport::default();
        if let Err(cycle) = self.bind(world) {
            report.errors.push(cycle);
            return report;
        }
        if mem::replace(&mut self.running, true) {
            self.nodes.iter_mut().for_each(|node| node.buffers(&mut Commands::clear));
        }
        let plan = self.plan.as_mut().expect("a schedule that is bound has a plan");
        // SAFETY: the nodes change only through `edit`, which discards the plan.
        unsafe { plan.run(&mut self.nodes, world, &mut report) };
        self.running = false;
        report
    }

    /// Says where the order may not be what was meant. None of it stops a run, so assert in a test that there is none.
    ///
    /// - An order names a function that is not in the schedule.
    /// - An order has carried a system across a [`flush`](Schedule::flush).
    /// - Two systems that conflict have swapped places, though nothing orders one against the other, even indirectly.
    /// - In place of the last two: the order has a cycle.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Body;
    /// # fn input() {} fn ai() {} fn forces(_: View<&mut Body>) {} fn collide(_: View<&Body>) {}
    /// let mut schedule = Schedule::new();
    /// schedule.add((input, forces, collide, ai.after(collide).before(input)));
    /// assert!(schedule.warnings()[0].contains("collide` runs before"));
    /// ```
    ///
    /// # Panics
    /// If the parameters of a system overlap.
    pub fn warnings(&self) -> Vec<String> {
        self.explain().1
    }

    /// The order, unless it has a cycle, and the warnings.
    fn explain(&self) -> (Option<Outline<'_>>, Vec<String>) {
        let graph = Graph::new(&self.nodes, &self.set_order);
        let mut warnings = absentees(&graph);
        let outline = Outline::new(graph);
        match &outline {
            Ok(outline) => warnings.extend(surprises(outline)),
            Err(cycle) => warnings.push(cycle.to_string()),
        }
        (outline.ok(), warnings)
    }
}

/// The systems in order, each with the earlier ones that it waits for, and then the warnings.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (outline, warnings) = self.explain();
        if let Some(outline) = outline {
            print(&outline, f)?;
        }
        warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}

/// The systems as they were added.
impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule ")?;
        f.debug_list().entries(self.nodes.iter().filter(|node| !node.serves_set()).map(|node| node.name)).finish()
    }
}
