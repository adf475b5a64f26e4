//! The order of systems and of their commands.

use crate::common::Random;
use crate::*;
use transecs::ErrorKind;

fn a(trail: ResMut<Trail>) {
    mark::<'a'>(trail);
}

fn b(trail: ResMut<Trail>) {
    mark::<'b'>(trail);
}

fn c(trail: ResMut<Trail>) {
    mark::<'c'>(trail);
}

fn x(trail: ResMut<Trail>) {
    mark::<'x'>(trail);
}

fn exclusive(world: &mut World) {
    world.resource_mut::<Trail>().unwrap().0.push('W');
}

#[test]
fn systems_run_in_the_order_added() {
    assert_eq!(trail(Schedule::new().add(c).add((a, (x, b), a))), "caxba");
    assert_eq!(trail(&mut Schedule::new()), "");
}

#[test]
fn before_moves_only_its_own_system_and_just_far_enough() {
    assert_eq!(trail(Schedule::new().add((c, b, x, a.before(b)))), "cabx");
    assert_eq!(trail(Schedule::new().add((a.before(b), x, b))), "axb");
}

#[test]
fn after_moves_only_its_own_system_and_just_far_enough() {
    assert_eq!(trail(Schedule::new().add((a.after(b), x, b, c))), "xbac");
    assert_eq!(trail(Schedule::new().add((b, x, a.after(b)))), "bxa");
}

#[test]
fn moves_carry_through_chains() {
    assert_eq!(trail(Schedule::new().add((a.after(b), c.after(a), x, b))), "xbac");
    assert_eq!(trail(Schedule::new().add((c, x, b.before(c), a.before(b)))), "abcx");
    assert_eq!(trail(Schedule::new().add((a.after(b), x, c, b.before(c)))), "xbac");
    assert_eq!(trail(Schedule::new().add((a.after(b), b, x, c.before(a)))), "bcax");
}

#[test]
fn a_name_refers_to_every_copy_of_the_function() {
    assert_eq!(trail(Schedule::new().add((a.after(b), b, x, b, c))), "bxbac");
    assert_eq!(trail(Schedule::new().add((c, b, x, b, a.before(b)))), "cabxb");
}

#[test]
fn tuples_move_together_and_can_be_named() {
    assert_eq!(trail(Schedule::new().add((x, (a, b).before(x), c))), "abxc");
    assert_eq!(trail(Schedule::new().add((x.after((a, b)), a, b, c))), "abxc");
}

#[test]
fn naming_a_function_that_is_not_there_moves_nothing() {
    assert_eq!(trail(Schedule::new().add((a.after(x), b, c.before(x)))), "abc");
}

#[test]
fn a_system_moves_across_a_flush() {
    assert_eq!(trail(Schedule::new().add((queue::<'Q'>, a.after(b))).flush().add(b)), "Qba");
    assert_eq!(trail(Schedule::new().add((queue::<'Q'>, b)).flush().add((a.before(b), c))), "abQc");
}

#[test]
fn commands_are_applied_in_order_at_a_flush_before_a_world_system_and_at_the_end() {
    let mut schedule = Schedule::new();
    schedule.add((queue::<'1'>, a, queue::<'2'>)).flush();
    schedule.add((queue::<'3'>, b, exclusive, queue::<'5'>, c, queue::<'4'>.before(queue::<'5'>)));
    assert_eq!(trail(&mut schedule), "a12b3Wc45");
}

#[test]
fn a_system_added_after_a_run_takes_its_place() {
    let mut schedule = Schedule::new();
    assert_eq!(trail(schedule.add((a, b))), "ab");
    assert_eq!(trail(schedule.add(x.before(b))), "axb");
}

#[test]
fn systems_can_be_kept_in_a_list() {
    let mut schedule = Schedule::new();
    for systems in [a.into_systems(), (b, exclusive).into_systems(), c.before(a)] {
        schedule.add(systems);
    }
    assert_eq!(trail(&mut schedule), "cabW");
}

#[test]
fn a_cycle_is_an_error_before_anything_runs() {
    let cycles = [
        (a.before(b), b.before(c), c.before(a)).into_systems(),
        (a.after(b), b.after(c), c.after(a)).into_systems(),
        (a.before(b).after(c), b, c.after(b)).into_systems(),
    ];
    for cycle in cycles {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        world.insert_resource(Trail::default());
        schedule.add(x).flush().add(cycle);
        for _ in 0..2 {
            let error = schedule.run(&mut world).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Cycle);
            assert!(!error.to_string().contains("order::x"));
            assert_names(error, &["order::a`", "order::b`", "order::c`"]);
        }
        assert_eq!(world.resource::<Trail>().unwrap().0, "");
        assert_names(schedule, &["cycle"]);
    }
    assert_eq!(Schedule::new().add(a.after(a)).run(&mut World::new()).unwrap_err().kind(), ErrorKind::Cycle);
}

#[test]
fn every_set_of_constraints_on_three_systems_is_kept_or_is_a_cycle() {
    let system =
        |letter: usize| [a.into_systems(), b.into_systems(), c.into_systems()].into_iter().nth(letter).unwrap();
    let pairs = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];
    // Each ordered pair is unconstrained, or the first says `before`, or the second says `after`.
    for choice in (0..3usize.pow(6)).step_by(if cfg!(miri) { 61 } else { 1 }) {
        let how = |pair: usize| choice / 3usize.pow(pair as u32) % 3;
        let mut schedule = Schedule::new();
        for letter in 0..3 {
            schedule.add(pairs.iter().enumerate().fold(system(letter), |own, (pair, &(first, second))| {
                match how(pair) {
                    1 if first == letter => own.before(system(second)),
                    2 if second == letter => own.after(system(first)),
                    _ => own,
                }
            }));
        }
        let keeps = |order: &str| {
            let place = |letter: usize| order.find(['a', 'b', 'c'][letter]).unwrap();
            pairs.iter().enumerate().all(|(pair, &(first, second))| how(pair) == 0 || place(first) < place(second))
        };
        if ["abc", "acb", "bac", "bca", "cab", "cba"].into_iter().any(keeps) {
            let order = trail(&mut schedule);
            assert!(order.len() == 3 && keeps(&order) && (order == "abc" || !keeps("abc")), "{choice}: {order}");
        } else {
            assert_eq!(schedule.run(&mut World::new()).unwrap_err().kind(), ErrorKind::Cycle);
        }
    }
}

#[test]
fn in_order_chains_only_these_copies_through_nested_tuples() {
    assert_eq!(trail(Schedule::new().add(((a.after(x), (b, c)).in_order(), b, x))), "bxabc");
    assert_eq!(trail(Schedule::new().add((x, a, ((a, b), c.before(x)).in_order()))), "abcxa");
    assert_eq!(trail(Schedule::new().add(((a.after(x), b).in_order(), (c, c).in_order(), x))), "ccxab");
    assert_eq!(
        Schedule::new().add((a, b.before(a)).in_order()).bind(&mut World::new()).unwrap_err().kind(),
        ErrorKind::Cycle
    );
}

/// The rule of `before` and `after`, pair by pair. Each system is its letter, and the letters that it names.
struct Plain<'s> {
    systems: &'s [(usize, Vec<usize>, Vec<usize>)],
    order: Vec<usize>,
    turn: usize,
}

impl Plain<'_> {
    /// The systems that one must follow and that are not placed; if `named`, only those of its own `after`.
    fn leaders(&self, system: usize, named: bool) -> Vec<usize> {
        let (letter, _, after) = &self.systems[system];
        let leads =
            |(other, before, _): &(usize, Vec<usize>, _)| after.contains(other) || !named && before.contains(letter);
        (0..self.systems.len()).filter(|other| leads(&self.systems[*other]) && !self.order.contains(other)).collect()
    }

    fn first_free(&self, named: bool) -> Option<usize> {
        (0..=self.turn).find(|system| !self.order.contains(system) && self.leaders(*system, named).is_empty())
    }

    fn place(&mut self, system: usize) {
        self.leaders(system, false).into_iter().for_each(|leader| self.place(leader));
        let mut next = Some(system).filter(|system| !self.order.contains(system));
        while let Some(system) = next {
            self.order.push(system);
            next = self.first_free(false);
        }
    }
}

#[test]
fn random_orders_of_functions_follow_the_plain_rule() {
    /// A copy of one of eight functions, which logs its number.
    fn copy(letter: usize, number: usize, log: Log<usize>) -> transecs::Systems {
        macro_rules! one_of {
            ($($letter:literal)*) => {
                match letter {
                    $($letter => (move |_: ResMut<Trail>| log.push(number)).into_systems(),)*
                    _ => unreachable!(),
                }
            };
        }
        one_of!(0 1 2 3 4 5 6 7)
    }

    let mut random = Random(16);
    for _ in 0..if cfg!(miri) { 3 } else { 3_000 } {
        // A letter goes only before higher ones, so there is no cycle.
        let system = |_| {
            let letter = random.below(8);
            let mut some =
                |letters: std::ops::Range<usize>| letters.filter(|_| random.below(7) == 0).collect::<Vec<_>>();
            (letter, some(letter + 1..8), some(0..letter))
        };
        let systems: Vec<_> = (0..10).map(system).collect();
        let mut plain = Plain { systems: &systems, order: Vec::new(), turn: 0 };
        let (mut schedule, (log, ran)) = (Schedule::new(), Log::pair());
        for (number, (letter, before, after)) in systems.iter().enumerate() {
            let own = before
                .iter()
                .fold(copy(*letter, number, log.clone()), |own, &other| own.before(copy(other, 0, log.clone())));
            schedule.add(after.iter().fold(own, |own, &other| own.after(copy(other, 0, log.clone()))));
            plain.turn = number;
            while let Some(unheld) = plain.first_free(true) {
                plain.place(unheld);
            }
        }
        trail(&mut schedule);
        assert_eq!(ran.take(), plain.order, "{systems:?}");
    }
}

#[test]
fn the_printout_gives_the_order_and_the_conflicts() {
    fn movement(_: View<&mut Position, Without<Frozen>>) {}
    fn thaw(_: View<&mut Position, With<Frozen>>) {}
    fn draw(_: View<&Position>) {}
    fn sound() {}
    fn playing(_: Res<Score>) -> bool {
        true
    }
    fn score(_: ResMut<Score>) {}

    let mut schedule = Schedule::new();
    schedule.add((sound.after(draw), movement, thaw.run_if(playing), draw, score)).flush().add(exclusive);
    let printed = schedule.to_string().replace("systems::order::the_printout_gives_the_order_and_the_conflicts::", "");
    let expected = "\
1. movement
2. thaw, if playing
3. draw
    conflicts with 1. movement over systems::Position
    conflicts with 2. thaw over systems::Position
4. sound
    is ordered after 3. draw
5. score
    conflicts with 2. thaw over systems::Score
6. flush
7. systems::order::exclusive, alone with the world
";
    assert_eq!(printed, expected);
}
