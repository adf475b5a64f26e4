//! The parts of the game that react: systems, kept readers, hooks and observers. All that they get is logged.

use super::log::{Log, bits};
use super::play::{Actions, Game};
use super::types::*;
use transecs::*;

/// Which of the writing systems run, and a number for them. It is a transient resource.
#[derive(Component)]
struct Orders {
    writers: u32,
    by: u32,
    entity: Entity,
}

const WRITERS: usize = 6;

pub struct Logic {
    schedule: Schedule,
    /// Is not bound until it first runs, which may be in a future that is thrown away.
    latecomers: Schedule,
    is_extended: bool,
    healths: Query<(Entity, &'static Health), Changed<Health>>,
    /// Passes over its own writes.
    chills: Query<(Entity, &'static mut Chill), (Changed<Chill>, Without<Statue>)>,
    hits: Subscription<Hit>,
    losses: Param<(Removed<'static, Health>, Relinked<'static, Likes>, Option<Res<'static, Score>>)>,
    /// Is not used until an action does.
    late: Param<(Removed<'static, Position>, MessageReader<'static, Ping>, MessageReader<'static, Echo>)>,
    /// Hooks and global observers stay over a rewind, so these follow `Book::hooked`.
    hooks: Vec<HookId>,
}

impl Logic {
    /// Without `hooks`, a world has none until an action adds some, and so takes the paths that run none.
    pub fn new(world: &mut World, hooks: bool) -> Logic {
        world.keep_messages::<Hit>();
        world.keep_messages::<Ping>();
        world.keep_messages::<Echo>();
        world.set_backlog_limit::<Ping>(4);
        world.set_backlog_limit::<Echo>(4);
        world
            .observe::<Poke>(|world, on| Log::of(world).list::<Poke>("observed", [(on.entity(), on.event().0.into())]));
        if hooks {
            world.on_add::<Name>(|world, entity| _ = world.insert(entity, Burn::new(1)));
            world.on_remove::<Cargo>(|world, entity| hit(world, world.get::<Cargo>(entity).unwrap().get()));
            world.on_replace::<Team>(|world, entity| Log::of(world).list::<Team>("replaced", [(entity, 0)]));
            world.on_unrelate::<ChildOf>(|world, child, _| _ = world.get_mut::<Plan>(child).map(|it| stir(it, 1)));
        }

        let (mut schedule, mut latecomers) = (Schedule::new(), Schedule::new());
        let ordered = |nth: usize| move |orders: Res<Orders>| orders.writers >> nth & 1 == 1;
        // Before the writers, so that what those do is read in a later frame.
        schedule.add((changed::<Health>, changed::<Chill>, added::<Route>, added::<Team>, refs, resources));
        schedule.rewind_with(world);
        schedule.add((
            losses,
            hits,
            joined,
            names.run_if(|score: Option<Res<Score>>| score.is_some_and(|it| it.is_changed())),
        ));
        schedule.add((heal.run_if(ordered(0)), thaw.run_if(ordered(1)), send.run_if(ordered(2))));
        schedule.add((breed.run_if(ordered(3)), walk.run_if(ordered(4)), score.in_set("score")));
        schedule.run_set_if("score", ordered(5));
        schedule.run_set_if("score", |flags: View<(), Changed<Flag>>, orders: Res<Orders>| {
            flags.count() + orders.by as usize % 2 > 0
        });
        schedule.bind(world).unwrap();
        latecomers.add((late_readers, echoes, changed::<Route>));
        latecomers.rewind_with(world);

        let (healths, chills, losses, late, hooks) = Default::default();
        let hits = world.subscribe();
        let mut logic = Logic { schedule, latecomers, is_extended: false, healths, chills, hits, losses, late, hooks };
        logic.healths.rewind_with(world);
        logic.chills.rewind_with(world);
        logic.hits.rewind_with(world);
        logic.late.rewind_with(world);
        world.split((&mut logic.losses,)).unwrap();
        logic.losses.rewind_with(world);
        logic
    }

    /// Makes what is outside the world's contents agree with those.
    pub fn follow_book(&mut self, world: &mut World) {
        let book = *world.resource::<Book>().unwrap();
        if book.extended && !std::mem::replace(&mut self.is_extended, true) {
            self.schedule.add((changed::<Novelty>, added::<Health>).run_if(|book: Res<Book>| book.extended));
        }
        if !book.hooked {
            self.hooks.drain(..).for_each(|hook| assert!(world.unhook(hook)));
        } else if self.hooks.is_empty() {
            self.hooks = vec![
                world.on_set::<Position>(|world, entity| Log::of(world).list::<Position>("set", [(entity, 0)])),
                world.on_remove::<Stun>(|world, entity| _ = world.trigger(entity, Poke(7))),
                world.on_relate::<Likes>(|world, _, target| _ = world.insert(target, Stun::new(0))),
                world.observe::<Shout>(|world, on| hit(world, on.event().0)),
            ];
        }
    }
}

fn hit(world: &mut World, number: u32) {
    Log::of(world).numbers::<Hit>("sent", [number.into()]);
    world.send(Hit(number));
    world.send(Noise(number));
}

fn changed<T: Value + Tracked>(view: View<(Entity, &T), Changed<T>>, log: Res<Log>) {
    log.list::<T>("changed", view.iter().map(|it| (it.0, it.1.get().into())));
}

fn added<T: Value + Tracked>(view: View<(Entity, &T, Has<Disabled>), Added<T>>, log: Res<Log>) {
    log.list::<T>("added", view.iter().map(|it| (it.0, it.1.get().into())));
}

fn flags(added: bool, changed: bool) -> u64 {
    u64::from(added) * 2 + u64::from(changed)
}

fn refs(view: View<(Entity, Ref<Name>, Option<Ref<Route>>)>, log: Res<Log>) {
    let route = |route: Option<Ref<Route>>| route.map_or(0, |it| flags(it.is_added(), it.is_changed()));
    log.list::<Name>("refs", view.iter().map(|it| (it.0, flags(it.1.is_added(), it.1.is_changed()) * 4 + route(it.2))));
}

fn resources(score: Option<Res<Score>>, novelty: Option<Res<Novelty>>, log: Res<Log>) {
    log.numbers::<Score>("res", score.map(|it| flags(it.is_added(), it.is_changed())));
    log.numbers::<Novelty>("res", novelty.map(|it| flags(it.is_added(), it.is_changed())));
}

fn names(view: View<Entity, Or<(Changed<Name>, Added<Flag>)>>, log: Res<Log>) {
    log.list::<Name>("after a score", view.iter().map(|entity| (entity, 0)));
}

fn joined(view: View<(Entity, Via<ChildOf, Entity, Changed<Health>>)>, teams: Index<Team>, log: Res<Log>) {
    log.list::<ChildOf>("joined", view.iter().map(|it| (it.0, bits(it.1))));
    log.list::<Team>("index", teams.find(&Team::new(0)).map(|entity| (entity, 0)));
}

#[derive(SystemParam)]
struct Losses<'a> {
    healths: Removed<'a, Health>,
    cargoes: Removed<'a, Cargo>,
    enabled: Removed<'a, Disabled>,
    parents: Relinked<'a, ChildOf>,
    flags: View<'a, Entity, Changed<Flag>>,
}

fn losses(mut losses: Losses, log: Res<Log>) {
    log.numbers::<Health>("removed", losses.healths.read().map(bits));
    // The rest waits for a later frame.
    log.numbers::<Cargo>("removed", losses.cargoes.read().take(2).map(bits));
    log.numbers::<Disabled>("removed", losses.enabled.read().map(bits));
    log.numbers::<ChildOf>("relinked", losses.parents.read().map(bits));
    log.numbers::<Flag>("changed", losses.flags.iter().map(bits));
}

fn pings(pings: &mut MessageReader<Ping>, count: usize) -> Vec<u64> {
    let mut numbers = Vec::from_iter(pings.read().take(count).map(|ping| ping.0.0.parse::<u64>().unwrap()));
    numbers.push(pings.missed());
    numbers
}

fn hits(mut hits: MessageReader<Hit>, mut reader: MessageReader<Ping>, log: Res<Log>) {
    log.numbers::<Hit>("read", hits.read().map(|hit| hit.0.into()));
    log.numbers::<Ping>("read", pings(&mut reader, 2));
}

fn late_readers(
    mut reader: MessageReader<Ping>,
    mut burns: Removed<Burn>,
    mut carried: Relinked<CarriedBy>,
    log: Res<Log>,
) {
    log.numbers::<Ping>("read late", pings(&mut reader, usize::MAX));
    log.numbers::<Burn>("read late", burns.read().map(bits));
    log.numbers::<CarriedBy>("read late", carried.read().map(bits));
}

fn echoes(mut echoes: MessageReader<Echo>, log: Res<Log>) {
    log.numbers::<Echo>("read late", echoes.read().take(3).map(|echo| echo.0.into()));
    log.numbers::<Echo>("read late", [echoes.missed()]);
}

fn heal(mut view: View<&mut Health, Without<Statue>>, orders: Res<Orders>) {
    _ = view.get_mut(orders.entity).map(|mut health| stir(&mut *health, orders.by));
}

fn thaw(mut set: ParamSet<(View<(Entity, &Chill), Changed<Chill>>, View<&mut Chill>, &World)>, orders: Res<Orders>) {
    let changed = Vec::from_iter(set.p0().iter().map(|it| (it.0, it.1.get().into())));
    Log::of(set.p2()).list::<Chill>("in a set", changed);
    _ = set.p1().get_mut(orders.entity).map(|mut chill| stir(&mut *chill, orders.by));
}

fn send(
    mut writers: (MessageWriter<Hit>, MessageWriter<Noise>, MessageWriter<Ping>),
    orders: Res<Orders>,
    log: Res<Log>,
) {
    log.numbers::<Hit>("sent", [orders.by.into()]);
    writers.0.send(Hit(orders.by));
    writers.1.send(Noise(orders.by));
    writers.2.send(Ping(Fused(orders.by.to_string())));
}

fn breed(view: View<Entity, Added<Name>>, mut spawner: Spawner, orders: Res<Orders>, log: Res<Log>) {
    let parents = view.iter().take(2).chain([orders.entity]);
    log.list::<Spawner>("bred", parents.map(|it| (it, bits(spawner.spawn_child(it, Health::new(orders.by))))));
}

fn walk(view: View<(Entity, &mut Position), Changed<Health>>, commands: &mut Commands, orders: Res<Orders>) {
    for (entity, position) in view.into_iter().take(3) {
        stir(position, orders.by);
        commands.insert(entity, Stun::new(0));
    }
}

fn score(score: Option<ResMut<Score>>, orders: Res<Orders>, log: Res<Log>) {
    let Some(mut score) = score else { return };
    log.numbers::<Score>("res_mut", [flags(score.is_added(), score.is_changed())]);
    stir(&mut *score, orders.by);
}

fn run_schedule(game: &mut Game, writers: u32) {
    let orders = Orders { writers, by: game.number(), entity: game.holder::<Chill>() };
    game.world.insert_transient_resource(orders);
    game.logic.schedule.run(&mut game.world).unwrap();
}

fn read_kept(game: &mut Game) {
    super::scripts::read_changes(game);
    let Game { world, logic, log, .. } = game;
    log.list::<Health>("kept", logic.healths.iter(world).map(|it| (it.0, it.1.get().into())));
    log.numbers::<Hit>("kept", logic.hits.read(world).take(3).map(|hit| hit.0.into()));
    let ((mut healths, mut likes, score),) = world.split((&mut logic.losses,)).unwrap();
    log.numbers::<Removed<Health>>("kept", healths.read().map(bits));
    log.numbers::<Likes>("kept", likes.read().map(bits));
    log.numbers::<Score>("kept", score.map(|it| flags(it.is_added(), it.is_changed())));
}

/// An entity's observer, which writes to its entity and stops some events.
fn watch(game: &mut Game) {
    let (entity, by) = (game.holder::<Plan>(), game.number());
    let observer = move |world: &mut World, on: &mut On<Poke>| {
        Log::of(world).list::<Poke>("observed", [(on.entity(), u64::from(by) << 32)]);
        _ = world.get_mut::<Plan>(on.entity()).map(|plan| stir(plan, by));
        on.event_mut().0 += by;
        by.is_multiple_of(4).then(|| on.stop());
    };
    let hook = game.call(|world| world.observe_entity(entity, observer));
    let mut watchers = game.world.take_resource::<Watchers>().unwrap_or_default();
    watchers.0.extend(hook);
    game.world.insert_resource(watchers);
}

fn poke_all(game: &mut Game) {
    for entity in Vec::from_iter(game.world.iter::<(Entity, &Name, Has<Disabled>)>().map(|it| it.0)) {
        let poke = game.call(|world| world.bubble::<ChildOf, _>(entity, Poke(0)));
        game.log.numbers::<Poke>("results", poke.map(|poke| poke.0.into()));
    }
}

pub fn actions(actions: &mut Actions) {
    actions.add::<Logic>(&[
        ("read all of the", |game| {
            run_schedule(game, 0);
            read_kept(game);
        }),
        ("run the readers of the", |game| run_schedule(game, 0)),
        ("run the kept readers of the", read_kept),
        ("run one writer of the", |game| {
            let writer = game.below(WRITERS);
            run_schedule(game, 1 << writer);
        }),
        ("run every writer of the", |game| run_schedule(game, u32::MAX)),
        ("run the latecomers of the", |game| game.logic.latecomers.run(&mut game.world).unwrap()),
        ("use a late parameter of the", |game| {
            let ((mut positions, mut reader, mut echoes),) = game.world.split((&mut game.logic.late,)).unwrap();
            game.log.numbers::<Position>("late", positions.read().map(bits));
            game.log.numbers::<Ping>("late", pings(&mut reader, 1));
            game.log.numbers::<Echo>("late", echoes.read().take(1).map(|echo| echo.0.into()));
            game.log.numbers::<Echo>("late", [echoes.missed()]);
        }),
        ("write what has changed in the", |game| {
            let (chosen, by) = (game.some(), game.number());
            for (entity, mut chill) in game.logic.chills.iter_mut(&mut game.world) {
                game.log.list::<Chill>("kept", [(entity, flags(chill.is_added(), chill.is_changed()))]);
                chosen(entity).then(|| stir(&mut *chill, by));
            }
        }),
        ("send a hit to the", |game| {
            let number = game.number();
            hit(&mut game.world, number);
        }),
        ("send pings to the", |game| {
            for _ in 0..=game.below(6) {
                let ping = Ping(Fused(game.number().to_string()));
                game.world.send(ping);
                let echo = Echo(game.number());
                game.world.send(echo);
            }
        }),
        ("add an observer to the", watch),
        ("remove an observer of the", |game| {
            let Ok(Watchers(hooks)) = game.world.resource::<Watchers>().cloned() else { return };
            let hook = (!hooks.is_empty()).then(|| game.one_of(&hooks));
            game.log.numbers::<HookId>("results", hook.map(|hook| game.world.unhook(hook).into()));
        }),
        ("poke the", poke_all),
        ("shout at the", |game| {
            let (entity, number) = (game.entity(), game.number());
            game.call(|world| world.trigger(entity, Shout(number)));
        }),
        ("toggle the hooks of the", |game| game.world.resource_mut::<Book>().unwrap().hooked ^= true),
        ("extend the", |game| game.world.resource_mut::<Book>().unwrap().extended = true),
        ("queue commands in the", |game| {
            let (entity, other, name, template) =
                (game.entity(), game.entity(), game.value::<Name>(), game.book().template);
            let mut commands = Commands::new();
            let (mut spawner,) = game.world.split((&mut commands,)).unwrap();
            let new = spawner.instantiate(template, name);
            spawner.relate(new, Likes::new(1), entity);
            spawner.remove::<Burn>(other);
            spawner.trigger(entity, Poke(1));
            let skipped = game.call(|world| commands.apply(world)).map_or(0, |applied| applied.skipped());
            game.log.list::<Commands>("results", [(new, skipped as u64)]);
        }),
    ]);
}
