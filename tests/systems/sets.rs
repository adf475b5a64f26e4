//! Sets of systems: their order, conditions and flushes.

use crate::common::{Random, allocations};
use crate::*;
use Phase::*;
use transecs::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Phase {
    Input,
    Physics,
    Draw,
}

fn phased() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.order_sets([Input, Physics, Draw]);
    schedule
}

/// Is true if the trail so far is this one, and notes that it was asked.
fn at(expected: &'static str, asked: &Log<()>) -> impl Fn(Res<Trail>) -> bool + Clone + Send + use<> {
    let asked = asked.clone();
    move |trail| {
        asked.push(());
        trail.0 == expected
    }
}

#[test]
fn the_later_set_moves_down_whenever_the_order_is_given() {
    let systems =
        || (mark::<'d'>.in_set(Draw), mark::<'x'>, mark::<'p'>.in_set(Physics), mark::<'i'>.in_set(Input), mark::<'y'>);
    assert_eq!(trail(phased().add(systems())), "xipdy");
    let mut schedule = Schedule::new();
    assert_eq!(trail(schedule.add(systems())), "dxpiy");
    assert_eq!(trail(schedule.order_sets([Input, Physics]).order_sets(vec![Physics, Draw])), "xipdy");
}

#[test]
fn an_order_passes_through_empty_sets() {
    assert_eq!(trail(phased().add((mark::<'d'>.in_set(Draw), mark::<'i'>.in_set(Input)))), "id");
    assert_eq!(trail(phased().add((mark::<'a'>.after_set(Physics), mark::<'x'>, mark::<'i'>.in_set(Input)))), "xia");
    assert_eq!(trail(phased().add((mark::<'d'>.in_set(Draw), mark::<'x'>, mark::<'b'>.before_set(Input)))), "bdx");
}

#[test]
fn before_set_and_after_set_move_the_asker() {
    let physics = || (mark::<'p'>.in_set(Physics), mark::<'x'>, mark::<'q'>.in_set(Physics), mark::<'y'>);
    assert_eq!(trail(phased().add((mark::<'w'>, physics(), mark::<'b'>.before_set(Physics)))), "wbpxqy");
    assert_eq!(trail(phased().add((mark::<'a'>.after_set(Physics), physics()))), "pxqay");
    let between = mark::<'b'>.after_set(Input).before_set(Physics);
    assert_eq!(trail(phased().add((physics(), between, mark::<'i'>.in_set(Input)))), "xyibpq");
}

#[test]
fn members_keep_their_order_unless_they_ask() {
    let members = || (mark::<'a'>, mark::<'b'>, mark::<'c'>).in_set(Physics);
    let pulls_the_last = || mark::<'y'>.after(mark::<'c'>).before(mark::<'x'>);
    assert_eq!(trail(phased().add((mark::<'x'>, members(), pulls_the_last()))), "abcyx");
    let needs_pulling = mark::<'w'>.before(mark::<'a'>);
    assert_eq!(trail(phased().add((mark::<'x'>, members(), pulls_the_last(), needs_pulling))), "wabcyx");
    let needs_the_last = mark::<'w'>.before(mark::<'a'>).after(mark::<'x'>);
    assert_eq!(trail(phased().add((mark::<'x'>, members(), pulls_the_last(), needs_the_last))), "cyxwab");
    let delays_the_first = mark::<'y'>.before(mark::<'a'>);
    assert_eq!(trail(phased().add((members(), mark::<'i'>.in_set(Input), delays_the_first))), "iyabc");
    assert_eq!(trail(phased().add((mark::<'x'>, members(), mark::<'d'>.in_set(Physics).before(mark::<'x'>)))), "dxabc");
    assert_eq!(trail(phased().add((mark::<'d'>.in_set(Physics).after(mark::<'b'>), members()))), "abdc");
}

#[test]
fn a_system_is_in_each_of_its_sets_and_values_of_different_types_are_different_sets() {
    let mut schedule = Schedule::new();
    schedule.order_sets([0_u8, 1]).order_sets(["early", "late"]);
    schedule.add((mark::<'a'>.in_set(1_u8).in_set("late"), mark::<'b'>.in_set(1_u16), mark::<'c'>.in_set(0_u8)));
    schedule.add((mark::<'d'>.in_set(String::from("late")), mark::<'e'>.in_set("early")));
    assert_eq!(trail(&mut schedule), "bcdea");
}

#[test]
fn a_flush_comes_after_the_last_member_even_if_that_is_skipped() {
    let mut schedule = phased();
    schedule.flush_after(Input).flush_after(Physics).flush_after(Physics);
    schedule.add((
        queue::<'Q'>,
        mark::<'x'>,
        mark::<'p'>.in_set(Physics),
        mark::<'y'>,
        mark::<'q'>.in_set(Physics),
        mark::<'z'>,
    ));
    assert_eq!(trail(&mut schedule), "xpyqQz");
    assert_eq!(trail(schedule.run_set_if(Physics, || false)), "xyQz");
}

#[test]
fn a_condition_is_asked_once_just_before_the_first_member() {
    let (asked, _) = Log::pair();
    let mut schedule = phased();
    schedule.run_set_if(Physics, at("xi", &asked)).run_set_if(Draw, at("", &asked));
    schedule.add((mark::<'p'>.in_set(Physics), mark::<'x'>, mark::<'i'>.in_set(Input))).flush();
    schedule.add((mark::<'y'>, mark::<'q'>.in_set(Physics)));
    assert_eq!((trail(&mut schedule), asked.take().len()), ("xipyq".into(), 1));
}

#[test]
fn a_member_needs_all_conditions_and_none_is_asked_after_a_refusal() {
    let (asked, _) = Log::pair();
    let mut schedule = Schedule::new();
    schedule.run_set_if(Input, || true).run_set_if(Physics, || false).run_set_if(Physics, at("", &asked));
    schedule.add((mark::<'a'>.in_set(Input).in_set(Physics).run_if(at("", &asked)), mark::<'b'>.in_set(Input)));
    schedule.add((|world: &mut World| _ = world.take_resource::<Trail>()).in_set(Physics));
    assert_eq!((trail(&mut schedule), asked.take().len()), ("b".into(), 0));
}

#[test]
fn the_condition_of_a_set_that_begins_with_a_world_system_sees_the_commands_before_it() {
    let (asked, _) = Log::pair();
    let mut schedule = Schedule::new();
    let alone = |world: &mut World| world.resource_mut::<Trail>().unwrap().0.push('W');
    schedule.add((queue::<'Q'>, (alone, mark::<'a'>).in_set(Draw))).run_set_if(Draw, at("Q", &asked));
    assert_eq!(trail(&mut schedule), "QWa");
}

#[test]
fn the_condition_of_an_empty_set_keeps_no_messages() {
    let (mut world, mut schedule, drops) = (World::new(), Schedule::new(), &mut common::Drops::default());
    schedule.run_set_if(Draw, |mut tokens: MessageReader<common::Token>| tokens.clear() > 0);
    let mut reader = world.subscribe::<common::Token>();
    for _ in 0..3_000 {
        schedule.run(&mut world).unwrap();
        world.send(drops.token());
        assert_eq!(reader.read(&world).count(), 1);
    }
    assert!(drops.counts().iter().sum::<u32>() > 2_000);
}

#[test]
fn a_cycle_through_sets_is_an_error_that_lists_it() {
    let mut world = World::new();
    let mut cycle = |schedule: &mut Schedule| {
        let error = schedule.add(|world: &mut World| _ = world.spawn(())).run(&mut world).unwrap_err();
        assert_eq!((error.kind(), world.len()), (ErrorKind::Cycle, 0));
        assert_eq!(schedule.bind(&mut world).unwrap_err().to_string(), error.to_string());
        error.to_string()
    };
    assert_names(cycle(phased().order_sets([Draw, Input])), &["`Input`", "`Physics`", "`Draw`"]);
    assert_names(cycle(phased().order_sets([Draw, Draw])), &["`Draw`"]);
    assert_names(
        cycle(phased().add(mark::<'a'>.in_set(Input).in_set(Draw))),
        &["'a'", "`Input`", "`Physics`", "`Draw`"],
    );
    assert_names(cycle(phased().add(mark::<'a'>.in_set(Input).after_set(Input))), &["'a'", "`Input`"]);
    let message = cycle(phased().add((mark::<'a'>.in_set(Physics), mark::<'b'>.in_set(Draw).before(mark::<'a'>))));
    let expected = "`systems::mark<'a'>` before the end of the set `Physics` before the start of the set `Draw` before \
                    `systems::mark<'b'>` before `systems::mark<'a'>`";
    assert_names(message, &[expected]);
}

#[test]
fn random_orders_of_sets_are_kept() {
    let mut random = Random(7);
    for _ in 0..if cfg!(miri) { 3 } else { 2_000 } {
        let (mut schedule, (log, ran)) = (Schedule::new(), Log::pair());
        schedule.order_sets(0..6_usize);
        // System `n` lies at a point of a line on which set `s` is at `2s + 1`, and asks only for what holds there.
        let places: Vec<usize> = (0..12).map(|_| random.below(13)).collect();
        let (mut bounds, mut asked) = (Vec::new(), vec![false; places.len()]);
        for (number, &place) in places.iter().enumerate() {
            let log = log.clone();
            let mut system = (move |_: ResMut<Trail>| log.push(number)).into_systems();
            let (mut low, mut high) = (0, 12);
            if place % 2 == 1 {
                (system, low, high) = (system.in_set(place / 2), place, place);
            }
            if place > 1 && random.below(2) == 0 {
                let set = random.below(place / 2);
                (system, low) = (system.after_set(set), low.max(2 * set + 2));
            }
            if place < 11 && random.below(2) == 0 {
                let set = 5 - random.below((12 - place) / 2);
                (system, high, asked[number]) = (system.before_set(set), high.min(2 * set), true);
            }
            schedule.add(system);
            bounds.push((low, high));
        }
        trail(&mut schedule);
        let ran = ran.take();
        assert_eq!(ran.len(), places.len());
        for (position, &later) in ran.iter().enumerate() {
            let asks = |system: usize| places[system].is_multiple_of(2) || asked[system];
            let passed = |&earlier: &usize| earlier > later && places[earlier] == places[later];
            assert!(
                asks(later) || ran[..position].iter().filter(|earlier| passed(earlier)).all(|&earlier| asks(earlier))
            );
            assert!(ran[..position].iter().all(|&earlier| bounds[earlier].0 <= bounds[later].1), "{bounds:?}: {ran:?}");
        }
    }
}

#[test]
fn a_run_with_sets_allocates_nothing() {
    let (mut world, mut schedule) = (World::new(), phased());
    world.insert_resource(Score(0));
    let count = |mut score: ResMut<Score>| score.0 += 1;
    schedule.flush_after(Input).run_set_if(Physics, |score: Res<Score>| score.0 > 0);
    schedule.add((count.in_set(Draw), count.in_set(Physics).on_calling_thread(), count.in_set(Input)));
    schedule.bind(&mut world).unwrap();
    assert_eq!(allocations(|| (0..40).for_each(|_| assert!(schedule.run_report(&mut world).errors().is_empty()))), 0);
    assert_eq!(world.resource::<Score>().unwrap().0, 120);
}

#[test]
fn the_printout_has_the_sets() {
    fn keys() {}
    fn step(_: ResMut<Score>) {}
    fn playing(_: Res<Score>) -> bool {
        true
    }
    let mut schedule = phased();
    schedule.add((step.in_set(Physics), keys.in_set(Input).on_calling_thread())).run_set_if(Physics, playing);
    let printed = schedule.flush_after(Physics).to_string().replace("systems::sets::the_printout_has_the_sets::", "");
    let expected = "\
1. keys, in Input, on the calling thread
2. the set Physics, if playing
    is ordered after 1. keys
3. step, in Physics
    is ordered after 1. keys
    conflicts with 2. the set Physics over systems::Score
4. flush, after Physics
";
    assert_eq!(printed, expected);
}
