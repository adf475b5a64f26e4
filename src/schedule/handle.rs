//! The public `Schedule`: a list of systems, the order of their sets, and the cached plan for running them.
//!
//! Every change to the systems or to the order goes through `edit`, which discards the plan.

use super::explain::{missing_function_warnings, print, reorder_warnings};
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

/// An ordered list of systems, to be run repeatedly, such as once a frame.
///
/// Systems that do not [conflict](trait@crate::SystemParam) run in parallel, in the rayon pool from which `run` is
/// called. On any number of threads, the result is that of running them one by one in order, entity ids included.
///
/// Commands are applied in the same order: at each [`flush`](Schedule::flush), before a `&mut World` system, and at the
/// end of the run. If a system has several buffers, each is applied whole, in the order of the parameters.
///
/// The guarantee does not cover state that the schedule cannot see: a `static`, a lock inside a value that two systems
/// only read, or ids from [`World::reserve`] through `&World`. Take a [`Spawner`](crate::Spawner) to get ids, or order
/// such systems explicitly.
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
/// Modules can order their systems against each other through [sets](SystemSet). Printing a schedule with `{}` shows
/// its order, the conflicts between one flush and the next, and its [warnings](Schedule::warnings).
///
/// A schedule binds to the world that it is run on. If it is then run on another world, its views and readers start
/// afresh, but its `Local`s are kept.
#[derive(Default)]
pub struct Schedule {
    /// In the order added.
    nodes: Vec<Node>,
    /// Pairs of an earlier and a later set.
    set_order: Vec<(Label, Label)>,
    /// The same pairs, so that none is listed twice.
    ordered: Set<(Label, Label)>,
    /// `None` if the systems or their order have changed since the last plan was made.
    plan: Option<Plan>,
    /// The id of the world that every node of the plan is bound to, and that world's count of restores at the time.
    /// `None` if there is no plan.
    world: Option<(u64, u64)>,
    /// The id of the world that the schedule rewinds with, if any.
    rewinds_with: Option<u64>,
    /// Set during a run. If it is still set when a run starts, the last run panicked.
    running: bool,
}

impl Schedule {
    /// Creates an empty schedule.
    pub fn new() -> Schedule {
        Schedule::default()
    }

    /// Adds a system, or a tuple of systems, at the end. A function can be added more than once, and each copy has its
    /// own parameter state. See [`IntoSystems`] for ordering and conditions.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// fn bonus(mut score: ResMut<Score>) { score.0 += 1; }
    /// fn double(mut score: ResMut<Score>) { score.0 *= 2; }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// Schedule::new().add(bonus).add((double, bonus)).run(&mut world)?;
    /// assert_eq!(world.resource::<Score>()?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn add<M>(&mut self, systems: impl IntoSystems<M>) -> &mut Schedule {
        self.edit().extend(systems.into_systems().nodes);
        self
    }

    /// Runs each system once, unless a condition skips it, and applies the commands. The [type's
    /// documentation](Schedule) has an example.
    ///
    /// The first run after a change also plans the order, which is at worst quadratic in the number of systems.
    ///
    /// # Errors
    /// [`Cycle`](crate::ErrorKind::Cycle) if the ordering constraints contradict each other. Then nothing runs.
    ///
    /// Otherwise a failure stops no other system and no command. The first one in the schedule's order is returned,
    /// with the name of its system; [`run_report`](Schedule::run_report) returns them all.
    ///
    /// - [`MissingResource`](crate::ErrorKind::MissingResource) if a system or a condition needs a resource or a
    ///   non-`Send` value that the world lacks.
    /// - [`WrongThread`](crate::ErrorKind::WrongThread) if it needs a non-`Send` value that another thread inserted.
    /// - Any error that a system returns, or that a command fails with, as for [`Commands::apply`].
    ///
    /// # Panics
    /// If the parameters of a system overlap. Then nothing runs.
    ///
    /// If a system or a command panics, the panic is passed on. Systems that did not have to wait for it may or may not
    /// have run, and commands that were not yet applied are discarded. The schedule can be run again.
    pub fn run(&mut self, world: &mut World) -> Result<()> {
        self.run_report(world).into_first()
    }

    /// Adds a point at which the commands queued so far are applied, so that later systems see their effects. Every
    /// earlier system finishes first.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Coin;
    /// let mint = |commands: &mut Commands| commands.spawn(Coin);
    /// let before = |coins: View<&Coin>| assert_eq!(coins.count(), 0);
    /// let after = |coins: View<&Coin>| assert_eq!(coins.count(), 1);
    /// Schedule::new().add((mint, before)).flush().add(after).run(&mut World::new())?;
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn flush(&mut self) -> &mut Schedule {
        self.edit().push(Node::flush());
        self
    }

    /// Makes each of these [sets](SystemSet) run before the next. The order also holds across a set that has no
    /// members. [`SystemSet`] has an example.
    ///
    /// Where the order of adding disagrees, the members of the later set move down. Members can be added before or
    /// after this call.
    pub fn order_sets(&mut self, sets: impl IntoIterator<Item: SystemSet>) -> &mut Schedule {
        self.edit();
        self.order_labels(&sets.into_iter().map(Label::of_set).collect::<Vec<_>>());
        self
    }

    /// Runs the members of a set only if the condition holds. The condition is evaluated once per run, just before the
    /// first member, and not at all if the set is empty. Several conditions are combined as by `&&`, in the order
    /// given.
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
    /// If the condition fails, for example because a resource is missing, the run reports one error and skips the
    /// members. A skipped member's own conditions are not evaluated, and its readers keep their unread messages.
    pub fn run_set_if<M>(&mut self, set: impl SystemSet, condition: impl Condition<M>) -> &mut Schedule {
        let guard = self.set_node(Body::Guard, Label::of_set(set));
        let last = guard.conditions().len();
        guard.insert_condition(last, condition.instance());
        self
    }

    /// Adds a flush just after the last member of a set. It happens even if the members are skipped, but not if the set
    /// is empty.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Coin;
    /// let mint = |commands: &mut Commands| commands.spawn(Coin);
    /// let count = |coins: View<&Coin>| assert_eq!(coins.count(), 1);
    /// let mut schedule = Schedule::new();
    /// schedule.flush_after("spawn").add((mint.in_set("spawn"), count.after_set("spawn")));
    /// schedule.run(&mut World::new())?;
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn flush_after(&mut self, set: impl SystemSet) -> &mut Schedule {
        self.set_node(Body::SetFlush, Label::of_set(set));
        self
    }

    /// Like [`run`](Schedule::run), but reports every failure instead of the first, and counts the skipped commands.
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
        // SAFETY: the plan was made from these nodes, since they change only through `edit`, which discards the plan.
        unsafe { plan.run(&mut self.nodes, world, &mut report) };
        self.running = false;
        report
    }

    /// Lists the places where the order may not be what you meant. Warnings do not stop a run, so assert in a test that
    /// there are none. There is one for each of these:
    ///
    /// - A `before` or `after` names a function that is not in the schedule.
    /// - An ordering constraint has moved a system across a [`flush`](Schedule::flush).
    /// - Two conflicting systems run in the opposite order to that in which they were added, although no constraint
    ///   orders them, even indirectly.
    /// - The constraints have a cycle. The previous two kinds are then not reported.
    ///
    /// A set without members is allowed, so a misspelt set name gives no warning. An enum rules that mistake out.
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

    /// Prepares the schedule for a world without running any system: plans the order, and subscribes every reader.
    /// Otherwise the first [`run`](Schedule::run) does this.
    ///
    /// A reader can lose the messages and removals from before it subscribed, and does not count them as missed. So if
    /// a schedule first runs late, such as one for the end of a game, bind it when it is built.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// struct Kill;
    /// let (mut world, mut play, mut credits) = (World::new(), Schedule::new(), Schedule::new());
    /// play.add(|mut kills: MessageWriter<Kill>| kills.send(Kill));
    /// play.add(|mut kills: MessageReader<Kill>| _ = kills.clear());
    /// credits.add(|mut kills: MessageReader<Kill>| assert_eq!(kills.read().len(), 100)).bind(&mut world)?;
    ///
    /// (0..100).try_for_each(|_| play.run(&mut world))?;
    /// credits.run(&mut world)?;
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Cycle`](crate::ErrorKind::Cycle) if the ordering constraints contradict each other. A missing resource is not
    /// an error until the schedule runs.
    ///
    /// # Panics
    /// If the parameters of a system overlap.
    #[inline]
    pub fn bind(&mut self, world: &mut World) -> Result<()> {
        if self.world == Some((world.id(), world.timelines.count)) { Ok(()) } else { self.rebind(world) }
    }

    /// Removes every copy of a function, or of each function in a tuple. Returns how many systems were removed.
    ///
    /// The other systems keep their state, and those that were chained by [`in_order`](IntoSystems::in_order) stay
    /// chained.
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
        self.remove_functions(&systems.into_systems().labels())
    }

    /// Makes the systems' change detection and readers part of the world's [checkpoints](World::checkpoint_into). After
    /// a [`rewind`](World::rewind), their `Added`, `Changed`, `Removed`, `Relinked`, resource ticks and readers of
    /// [kept messages](World::keep_messages) report what they would have reported at the checkpoint. This also covers
    /// systems and conditions that are added later. `Local`s are not rewound.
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
    /// This call does not move or subscribe any reader. After a rewind to a checkpoint from before this call, or from
    /// before a system's first run, the system behaves as if it had never run. A schedule rewinds with one world at a
    /// time.
    pub fn rewind_with(&mut self, world: &mut World) {
        self.rewinds_with = Some(world.id());
        self.nodes.iter_mut().for_each(|node| node.rewind_with(world));
    }

    /// Discards the plan, and gives write access to the nodes.
    fn edit(&mut self) -> &mut Vec<Node> {
        (self.plan, self.world) = (None, None);
        &mut self.nodes
    }

    fn order_labels(&mut self, sets: &[Label]) {
        for [earlier, later] in sets.array_windows() {
            let pair = (earlier.clone(), later.clone());
            if self.ordered.insert(pair.clone()) {
                self.set_order.push(pair);
            }
        }
    }

    /// Finds or adds the set's guard node or flush node, according to `body`.
    fn set_node(&mut self, body: Body, set: Label) -> &mut Node {
        let nodes = self.edit();
        let is_wanted =
            |node: &Node| mem::discriminant(&node.body) == mem::discriminant(&body) && node.placement.label == set;
        match nodes.iter().position(is_wanted) {
            Some(position) => &mut nodes[position],
            None => nodes.push_mut(Node::new(body, set)),
        }
    }

    fn remove_functions(&mut self, labels: &[Label]) -> usize {
        let labels: Set<&Label> = labels.iter().collect();
        // A chain survives a removal only if every node removed since the last kept node was itself chained.
        let mut unbroken = true;
        let removed = self.edit().extract_if(.., |node| {
            let is_removed = labels.contains(&&node.placement.label);
            node.placement.chained &= unbroken;
            unbroken = !is_removed || node.placement.chained;
            is_removed
        });
        // Drop the removed nodes only after the chains are repaired, since a destructor can panic.
        removed.collect::<Vec<_>>().len()
    }

    #[cold]
    fn rebind(&mut self, world: &mut World) -> Result<()> {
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

    /// The final order (`None` if there is a cycle), and the warnings.
    fn explain(&self) -> (Option<Outline<'_>>, Vec<String>) {
        let graph = Graph::new(&self.nodes, &self.set_order);
        let mut warnings = missing_function_warnings(&graph);
        let outline = Outline::new(graph);
        match &outline {
            Ok(outline) => warnings.extend(reorder_warnings(outline)),
            Err(cycle) => warnings.push(cycle.to_string()),
        }
        (outline.ok(), warnings)
    }
}

/// Lists the systems in order, each with the earlier ones that it waits for, and then the warnings.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (outline, warnings) = self.explain();
        if let Some(outline) = outline {
            print(&outline, f)?;
        }
        warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}

/// Lists the systems in the order in which they were added.
impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule ")?;
        f.debug_list().entries(self.nodes.iter().filter(|node| !node.is_set_node()).map(|node| node.name)).finish()
    }
}
