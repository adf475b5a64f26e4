//! The `Schedule`: a list of systems, and the stages that were last made of it.

use super::node::{IntoSystems, Node};
use super::order::sort;
use super::param::keep_first;
use super::stage::{Stage, stages};
use crate::{base::error::Result, command::Commands, world::World};
use alloc::vec::Vec;
use core::{fmt, mem};

/// Systems to run again and again.
///
/// Systems that do not [conflict](crate::SystemParam) run in parallel, in the rayon pool that `run` is called in. The
/// outcome, entity ids included, is that of running them one by one in order, on any number of threads. Commands are
/// applied in that order at each [`flush`](Schedule::flush), before a `&mut World` system, and at the end. A system with
/// several buffers has them applied whole, in the order of its parameters.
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
/// Printing it with `{}` shows the order, and what conflicts with what between one flush and the next.
///
/// It binds to the world that it is run on. On another its views and readers start afresh, and its `Local`s are kept.
#[derive(Default)]
pub struct Schedule {
    /// In the order added.
    nodes: Vec<Node>,
    /// `None` since `nodes` last changed.
    stages: Option<Vec<Stage>>,
    /// The world that every node is bound to.
    world: Option<u64>,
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
        self.extend(systems.into_systems().nodes)
    }

    /// Adds a point at which the commands queued so far are applied, so that the systems after it see their effects.
    pub fn flush(&mut self) -> &mut Schedule {
        self.extend([Node::flush()])
    }

    fn extend(&mut self, nodes: impl IntoIterator<Item = Node>) -> &mut Schedule {
        (self.stages, self.world) = (None, None);
        self.nodes.extend(nodes);
        self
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
    #[allow(unsafe_code)]
    pub fn run(&mut self, world: &mut World) -> Result<()> {
        let stages = match &mut self.stages {
            Some(stages) => stages,
            None => self.stages.insert(stages(&self.nodes, &sort(&self.nodes)?)),
        };
        if mem::replace(&mut self.running, true) {
            self.nodes.iter_mut().for_each(|node| node.buffers(&mut Commands::clear));
        }
        if self.world.take() != Some(world.id()) {
            self.nodes.iter_mut().for_each(|node| node.bind(world));
        }
        self.world = Some(world.id());

        let mut outcome = Ok(());
        for stage in stages {
            // SAFETY: `sort` lists each node once, and `extend` discards the stages when the nodes change.
            keep_first(&mut outcome, unsafe { stage.run(&mut self.nodes, world) });
        }
        self.running = false;
        outcome
    }
}

/// The systems in order, each with the earlier ones that it waits for; or the cycle, if there is one.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printed = 0;
        match sort(&self.nodes) {
            Ok(order) => stages(&self.nodes, &order).iter().try_for_each(|s| s.print(&self.nodes, &mut printed, f)),
            Err(cycle) => writeln!(f, "{cycle}"),
        }
    }
}

/// The systems as they were added.
impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule ")?;
        f.debug_list().entries(self.nodes.iter().map(|node| node.name)).finish()
    }
}
