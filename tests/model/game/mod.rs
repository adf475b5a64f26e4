//! A game whose logic uses every feature gives the same results with rollback as without.
//!
//! `play` is the game, and `writes`, `structure`, `links`, `scripts` and `logic` list its actions. `session` takes it
//! back and forth under the eyes of a `renderer`. A new way to change a world needs an action.

mod links;
mod log;
mod logic;
mod play;
mod renderer;
mod scripts;
mod session;
mod structure;
mod types;
mod writes;

use crate::common::Random;
use crate::setting;
use play::{ACTIONS, Move};
use session::{Input, SLOTS, Session, Tree};
use std::ops::Range;

/// The seeds of a test's games.
fn seeds(cases: u64) -> impl Iterator<Item = u64> {
    let first = setting("MODEL_SEED").unwrap_or(0).wrapping_mul(1 << 16);
    (0..setting("MODEL_GAMES").unwrap_or(cases)).map(move |case| first.wrapping_add(case))
}

fn any_seed(random: &mut Random) -> u64 {
    random.below(1 << 30) as u64
}

/// Chooses inputs. Many of the actions are among a few, so that they meet each other.
struct Player {
    random: Random,
    favourites: Vec<usize>,
    /// Whether it plays nothing else.
    is_narrow: bool,
}

impl Player {
    fn new(seed: u64) -> Player {
        let mut random = Random(seed ^ 0x5eed);
        let mut favourites = Vec::from_iter((0..6).map(|_| random.below(ACTIONS.all.len())));
        favourites.extend(["insert Disabled", "remove Disabled", "enable_tree Entity"].map(|it| Move::named(it, 0).0));
        Player { random, favourites, is_narrow: false }
    }

    fn of_only(seed: u64, names: &[&str]) -> Player {
        Player {
            favourites: names.iter().map(|it| Move::named(it, 0).0).collect(),
            is_narrow: true,
            ..Player::new(seed)
        }
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    fn slot(&mut self) -> usize {
        self.random.below(SLOTS)
    }

    fn action(&mut self) -> Move {
        let action = match self.random.below(8) {
            0..3 if !self.is_narrow => self.random.below(ACTIONS.reactions),
            3..6 if !self.is_narrow => self.random.below(ACTIONS.all.len()),
            _ => self.random.one_of(&self.favourites),
        };
        Move(action, any_seed(&mut self.random))
    }

    /// Mostly one action or two.
    fn input(&mut self) -> Input {
        (0..self.random.one_of(&[0, 1, 1, 1, 1, 2, 2, 2, 3, 8])).map(|_| self.action()).collect()
    }

    /// What can happen between any two steps without changing the game.
    fn meddle(&mut self, session: &mut Session) {
        if self.one_in(4) {
            session.dress(&mut self.random);
        }
        if self.one_in(3) {
            session.render();
        }
    }

    /// Plays some frames, and takes checkpoints of some in any slot but `spared`.
    fn run_ahead(&mut self, session: &mut Session, inputs: &[Input], spared: usize) {
        for input in inputs {
            session.play(input);
            if self.one_in(2) {
                session.keep((spared + 1 + self.random.below(SLOTS - 1)) % SLOTS);
            }
            self.meddle(session);
        }
    }

    /// Plays a future that does not come true, perhaps twice, and visits other checkpoints. `home` is left as it is.
    fn mispredict(&mut self, session: &mut Session, home: usize) {
        let mut start = home;
        if self.one_in(4) {
            session.stray(&mut self.random);
            start = (home + 1) % SLOTS;
            session.keep(start);
        }
        let (from, inputs) = (session.node, Vec::from_iter((0..=self.random.below(3)).map(|_| self.input())));
        self.run_ahead(session, &inputs, home);
        while self.one_in(3) {
            let slot = self.slot();
            match self.random.below(8) {
                0 if slot != home => session.lend(slot, self.action()),
                1 if slot != home => session.clone_slot(self.slot(), slot),
                2 if slot != home => session.keep_or_panic(slot, self.random.below(20)),
                3 => session.rewind_or_panic(slot, self.random.below(20)),
                _ => _ = session.rewind(slot),
            }
            self.meddle(session);
        }
        if session.node_of(start) == Some(from) && self.one_in(2) {
            session.rewind(start);
            self.run_ahead(session, &inputs, home);
        }
    }

    /// Gets to the end of the true inputs, by many detours.
    fn play_with_rollback(&mut self, seed: u64, inputs: &[Input], tree: Tree) {
        let (mut session, mut home) = (Session::new(seed, tree), 0);
        // Some worlds have a past by their first checkpoint.
        inputs[..self.random.one_of(&[0, 0, 5])].iter().for_each(|input| session.play(input));
        session.keep(home);
        while session.node < inputs.len() {
            if self.one_in(2) {
                let present = session.node;
                if session.node_of(home) != Some(present) {
                    session.keep(home);
                }
                self.mispredict(&mut session, home);
                // Any checkpoint of a true frame will do, be it before or after the present one.
                let slot = self.slot();
                let is_true = session.node_of(slot).is_some_and(|node| node < inputs.len() && node + 4 > present);
                session.rewind(if is_true { slot } else { home });
                self.meddle(&mut session);
            }
            session.play(&inputs[session.node]);
            home = (home + 1) % SLOTS;
            if !self.one_in(4) {
                session.keep(home);
            }
            self.meddle(&mut session);
        }
        session.finish();
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_game_gives_the_same_results_with_any_rollback_on_any_number_of_threads() {
    let pools = [1, 2, 8].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for seed in seeds(2) {
        let mut player = Player::new(seed);
        let mut inputs = Vec::from_iter((0..60).map(|_| player.input()));
        inputs[40].push(Move::named("compact Entity", 0));
        let tree = pools[0].install(|| Tree::straight(seed, &inputs));
        pools.iter().for_each(|pool| pool.install(|| player.play_with_rollback(seed, &inputs, tree.clone())));
    }
}

/// Short games of a few actions, which a long game would seldom bring together.
fn roll_back_games_of(names: &[&str]) {
    for seed in seeds(3) {
        let mut player = Player::of_only(seed, names);
        let inputs = Vec::from_iter((0..14).map(|_| player.input()));
        player.play_with_rollback(seed, &inputs, Tree::straight(seed, &inputs));
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn readers_that_first_ran_in_a_lost_future_start_as_if_they_never_had() {
    let (pings, late) =
        ("send pings to the Logic", ["run the latecomers of the Logic", "use a late parameter of the Logic"]);
    roll_back_games_of(&[pings, pings, pings, "remove Burn", "remove Position", "insert Flag", late[0], late[1]]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn what_a_rewind_alters_is_reported_however_rows_move_or_are_disabled_meanwhile() {
    let writes = ["get_mut Health", "for_each Chill", "bypass Route", "insert Flag", "despawn Entity"];
    let bulk = ["insert_all Disabled", "remove_all Disabled", "insert_all Name", "append or despawn a horde Entity"];
    roll_back_games_of(&[&writes[..], &bulk, &["disable_tree Entity", "enable_tree Entity"]].concat());
}

#[test]
#[cfg_attr(miri, ignore)]
fn ids_and_links_go_back_and_forth_across_a_compact() {
    let links = ["unrelate Likes", "relate those who have links Likes", "unrelate ChildOf", "link_mut Likes"];
    let rows = ["despawn Entity", "spawn and despawn Entity", "insert Flag", "reserve Entity"];
    roll_back_games_of(&[&links[..], &rows, &["compact Entity"; 4]].concat());
}

#[test]
#[cfg_attr(miri, ignore)]
fn keys_come_back_with_their_hooks_and_their_readers() {
    let keys = ["replace the key Heat", "replace the key Blob", "set Heat", "set Blob", "remove Blob"];
    let writes = ["write chunks of Heat", "iter_key_mut Heat", "write in place Blob"];
    roll_back_games_of(&[&keys[..], &writes, &["run the kept readers of the Logic"; 3]].concat());
}

/// Plays each action alone between two checkpoints, so that nothing else can make them copy what it wrote. `between`
/// comes before each, and after the last.
fn undo_and_redo_each(actions: Range<usize>, between: &[&str]) {
    /// A world wears out, so each game takes only so many.
    const SHARE: usize = 30;

    let (between, games) =
        (Vec::from_iter(between.iter().map(|name| Move::named(name, 0))), actions.len().div_ceil(SHARE));
    for (seed, game) in seeds(1).flat_map(|seed| (0..games).map(move |game| (seed, game))) {
        let seed = seed.wrapping_mul(games as u64).wrapping_add(game as u64);
        let (mut random, mut inputs) = (Random(seed), vec![between.clone()]);
        for action in actions.clone().skip(game).step_by(games) {
            inputs.extend([vec![Move(action, any_seed(&mut random))], between.clone()]);
        }
        let mut session = Session::new(seed, Tree::straight(seed, &inputs));
        session.play(&between);
        for action in inputs.iter().skip(1).step_by(2) {
            session.dress(&mut random);
            session.keep(0);
            session.play(action);
            let redoes = random.below(2) == 0;
            if redoes {
                session.keep(1);
            }
            session.render();
            session.rewind(0);
            session.render();
            if redoes {
                session.rewind(1);
            } else {
                session.play(action);
            }
            session.play(&between);
        }
        session.finish();
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn each_way_of_changing_a_world_is_undone_and_redone_by_a_rewind() {
    undo_and_redo_each(0..ACTIONS.all.len(), &["read all of the Logic"]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn each_way_of_writing_is_undone_and_redone_where_packed_tables_are_walked_as_one() {
    undo_and_redo_each(ACTIONS.walks.clone(), &["compact Entity"]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_rewind_to_the_present_shows_a_renderer_nothing() {
    for seed in seeds(2) {
        let (mut player, mut session) = (Player::new(seed), Session::new(seed, Tree::default()));
        for frame in 0..15 {
            session.play(&player.input());
            session.keep(frame % 2);
            session.dress(&mut player.random);
            assert_eq!(session.rewind(frame % 2), []);
            session.rewind((frame + 1) % 2);
            assert_eq!(session.rewind((frame + 1) % 2), []);
        }
        session.finish();
    }
}
