//! Random schedules on 1, 2 and 8 threads leave the world that calling the same functions one by one does.

use crate::threads::{Meeting, pool, toil};
use std::fmt::Write;
use std::{cell::Cell, rc::Rc, thread};
use transecs::{NonSend, NonSendMut, Param, ParamSet, SystemParam, Systems, prelude::*};

#[derive(Component, Debug)]
struct Plain(u64);

#[derive(Component, Debug)]
#[component(tracked)]
struct Watched(u64);

#[derive(Component, Debug)]
#[component(maybe, tracked)]
struct Fleeting(u64);

#[derive(Component, Debug)]
#[component(tracked)]
struct Total(u64);

struct Note(u64);

type Tally = Rc<Cell<u64>>;

#[derive(SystemParam)]
struct Census<'a> {
    changed: View<'a, &'static Watched, Changed<Watched>>,
    spawner: Spawner<'a>,
}

type Kept<'a> = Local<'a, Query<&'static Watched, Changed<Watched>>>;

/// The condition of a set.
fn total_is_odd(total: Res<Total>) -> bool {
    total.0 % 2 == 1
}

fn is_gated(salt: u64) -> bool {
    salt % 4 == 1
}

/// Depends on the order of its arguments, so that any reordering shows.
fn mix(a: u64, b: u64) -> u64 {
    (a.rotate_left(23) ^ b).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 7
}

/// What is done to a system that is called by hand, without a schedule.
#[derive(Clone, Copy)]
enum Phase {
    Call,
    Apply,
}

/// A kind of system, in both forms. The number is its salt.
struct Kind {
    system: fn(u64) -> Systems,
    by_hand: fn(&mut World, u64) -> Box<dyn FnMut(&mut World, Phase)>,
}

macro_rules! kinds {
    ($(|$items:pat_param, $salt:pat_param| for $params:ty => $body:block)*) => {
        [$({
            fn work($items: $params, $salt: u64) $body
            Kind {
                system: |salt| {
                    let (pinned, caller) = (salt % 5 == 0, thread::current().id());
                    let system = move |items: $params| {
                        assert!(!pinned || thread::current().id() == caller);
                        if salt % 3 == 0 {
                            toil();
                        }
                        work(items, salt);
                    };
                    if pinned { system.on_calling_thread() } else { system.into_systems() }
                },
                by_hand: |world, salt| {
                    let mut param = Param::<$params>::new();
                    // Readers subscribe before the first system runs. None below has a view, which this would run.
                    if stringify!($params).contains("MessageReader") {
                        world.split((&mut param,)).unwrap();
                    }
                    Box::new(move |world, phase| match phase {
                        Phase::Call => work(world.split((&mut param,)).unwrap().0, salt),
                        Phase::Apply => param.apply(world).unwrap(),
                    })
                },
            }
        }),*]
    };
}

#[rustfmt::skip]
const KINDS: [Kind; 19] = kinds! {
    |all, salt| for View<&mut Plain> => {
        all.into_iter().for_each(|plain| plain.0 = mix(plain.0, salt));
    }
    |mut all, salt| for View<(&mut Plain, &Watched), Changed<Watched>> => {
        all.par_iter_mut().for_each(|(plain, watched)| plain.0 = mix(plain.0, watched.0 ^ salt));
    }
    |all, salt| for View<&mut Watched, With<Fleeting>> => {
        all.into_iter().filter(|w| (w.0 ^ salt) % 3 == 1).for_each(|mut w| w.0 = mix(w.0, salt));
    }
    |all, salt| for View<&mut Watched, (Without<Fleeting>, Changed<Watched>)> => {
        all.into_iter().filter(|w| (w.0 ^ salt) % 2 == 1).for_each(|mut w| w.0 = mix(w.0, salt));
    }
    |(all, total), _| for (View<&mut Fleeting>, Res<Total>) => {
        all.into_iter().filter(|_| total.is_changed()).for_each(|mut f| f.0 = mix(f.0, total.0));
    }
    |(new, mut total), _| for (View<(Entity, &Fleeting), Changed<Fleeting>>, ResMut<Total>) => {
        new.iter().for_each(|(e, fleeting)| total.0 = mix(total.0, fleeting.0 ^ e.to_bits()));
    }
    |(mut spawner, mut runs), salt| for (Spawner, Local<u64>) => {
        *runs += 1;
        let parent = spawner.spawn((Plain(salt), Watched(*runs)));
        let child = spawner.spawn(Watched(parent.to_bits()));
        spawner.relate(child, ChildOf, parent);
    }
    |(all, commands), salt| for (View<(Entity, &Plain)>, &mut Commands) => {
        for (e, plain) in all {
            match mix(plain.0, salt) % 12 {
                0 => commands.despawn(e),
                1 => commands.spawn((Plain(e.to_bits()), Watched(salt))),
                2..5 => commands.insert(e, Fleeting(salt)),
                5..7 => commands.remove::<Fleeting>(e),
                _ => {}
            }
        }
    }
    |(new, mut notes), _| for (View<Entity, Added<Watched>>, MessageWriter<Note>) => {
        new.iter().for_each(|e| notes.send(Note(e.to_bits())));
    }
    |mut notes, salt| for MessageWriter<Note> => {
        notes.send(Note(salt));
    }
    |(mut notes, commands), salt| for (MessageReader<Note>, &mut Commands) => {
        commands.spawn(Plain(notes.read().fold(salt, |digest, note| mix(digest, note.0))));
    }
    |(mut notes, mut spawner), _| for (MessageReader<Note>, Spawner) => {
        notes.read().take(2).for_each(|note| _ = spawner.spawn(Fleeting(note.0)));
    }
    |(mut census, mut spawner), salt| for (Census, Spawner) => {
        let digest = census.changed.iter().fold(salt, |digest, watched| mix(digest, watched.0));
        let first = spawner.spawn(Plain(digest));
        census.spawner.spawn(Plain(first.to_bits()));
    }
    |mut set, salt| for ParamSet<(View<&mut Watched>, View<&Watched, Changed<Watched>>)> => {
        let digest = set.p1().iter().fold(salt, |digest, watched| mix(digest, watched.0));
        set.p0().iter_mut().filter(|w| (w.0 ^ salt) % 5 == 1).for_each(|mut w| w.0 = mix(w.0, digest));
    }
    |(world, mut kept, commands), salt| for (&World, Kept, &mut Commands) => {
        commands.spawn(Plain(kept.iter(world).fold(salt, |digest, watched| mix(digest, watched.0))));
    }
    |(mut set, mut kept), salt| for (ParamSet<(&World, View<&mut Watched>)>, Kept) => {
        let digest = kept.iter(set.p0()).fold(salt, |digest, watched| mix(digest, watched.0));
        set.p1().iter_mut().filter(|w| (w.0 ^ salt) % 7 == 1).for_each(|mut w| w.0 = mix(w.0, digest));
    }
    |(world, commands), _| for (&World, &mut Commands) => {
        commands.spawn(Plain(world.non_send::<Tally>().unwrap().get()));
    }
    |(all, tally), _| for (View<&Plain>, NonSendMut<Tally>) => {
        all.iter().for_each(|plain| tally.set(mix(tally.get(), plain.0)));
    }
    |(tally, mut total), _| for (NonSend<Tally>, ResMut<Total>) => {
        total.0 = mix(total.0, tally.get());
    }
};

fn start() -> World {
    let mut world = World::new();
    world.insert_resource(Total(0));
    world.insert_non_send(Tally::default());
    world.spawn_batch((0..if cfg!(miri) { 6 } else { 150 }).map(|i| (Plain(i), Watched(i))));
    world
}

/// All that a program could learn of the world, the order of iteration and the next id included.
fn describe(mut world: World) -> String {
    world.check().unwrap();
    let mut text = format!("{:?} {}\n", world.resource::<Total>().unwrap(), world.reserve());
    writeln!(text, "{:?}", world.non_send::<Tally>().unwrap()).unwrap();
    world.spawn(());
    for row in
        world.iter::<(Entity, Option<&Plain>, Option<&Watched>, Option<&Fleeting>, Option<FirstTarget<ChildOf>>)>()
    {
        writeln!(text, "{row:?}").unwrap();
    }
    text
}

const FRAMES: u32 = if cfg!(miri) { 2 } else { 6 };

/// The kind and the salt of each system of each stage.
type Plan = Vec<Vec<(usize, u64)>>;

fn plan(seed: u64) -> Plan {
    let mut state = mix(seed, 1);
    let mut below = |limit: u64| {
        state = mix(state, 2);
        (state >> 16) % limit
    };
    let stages = 1 + below(3);
    (0..stages)
        .map(|_| (0..4 + below(12)).map(|_| (below(KINDS.len() as u64) as usize, below(999))).collect())
        .collect()
}

/// With `sets`, the gated systems of a stage run only if the total is odd just before the first of them.
fn by_hand(plan: &Plan, sets: bool) -> String {
    let mut world = start();
    let mut stages: Vec<Vec<_>> = (plan.iter())
        .map(|stage| stage.iter().map(|&(kind, salt)| (salt, (KINDS[kind].by_hand)(&mut world, salt))).collect())
        .collect();
    for _ in 0..FRAMES {
        for stage in &mut stages {
            let mut open = None;
            for (salt, system) in stage.iter_mut() {
                if !(sets && is_gated(*salt)) || *open.get_or_insert_with(|| world.run(total_is_odd).unwrap()) {
                    system(&mut world, Phase::Call);
                }
            }
            stage.iter_mut().for_each(|(_, system)| system(&mut world, Phase::Apply));
        }
    }
    describe(world)
}

/// With `sets`, each stage is one, and the last is added first.
fn scheduled(plan: &Plan, sets: bool) -> String {
    let (mut world, mut schedule, meeting) = (start(), Schedule::new(), Meeting::default());
    let parallel = rayon::current_num_threads() > 1;
    for added in 0..plan.len() {
        let stage = if sets { plan.len() - 1 - added } else { added };
        // A pair that can end only side by side shows that the stage ran on several threads.
        let pair = [(); 2].map(|()| meeting.clone()).map(|meeting| (move || meeting.attend()).run_if(move || parallel));
        let systems = plan[stage].iter().map(|&(kind, salt)| match (KINDS[kind].system)(salt) {
            system if sets && is_gated(salt) => system.in_set(("gated", stage)),
            system => system,
        });
        for system in pair.into_iter().chain(systems) {
            schedule.add(if sets { system.in_set(stage) } else { system });
        }
        if sets {
            schedule.order_sets([stage, stage + 1]).flush_after(stage).run_set_if(("gated", stage), total_is_odd);
        } else {
            schedule.flush();
        }
    }
    assert_eq!(schedule.warnings(), [""; 0]);
    (0..FRAMES).for_each(|_| schedule.run(&mut world).unwrap());
    assert_eq!(meeting.held(), if parallel { FRAMES * plan.len() as u32 } else { 0 });
    describe(world)
}

#[test]
fn any_number_of_threads_gives_the_world_of_running_one_by_one() {
    let pools = [1, 2, 8].map(pool);
    for seed in 0..if cfg!(miri) { 2 } else { 80 } {
        let (plan, sets) = (plan(seed), seed % 2 == 1);
        let expected = by_hand(&plan, sets);
        assert_ne!(expected, describe(start()));
        for pool in &pools {
            let found = pool.install(|| scheduled(&plan, sets));
            assert!(found == expected, "seed {seed} on {} threads", pool.current_num_threads());
        }
    }
}
