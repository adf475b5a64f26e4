//! Decides whether two series of timings differ. In doubt, they do not.

/// The difference between the two bests that has to be passed.
const MARGIN: f64 = 0.015;
/// The share of the paired rounds that the faster side has to win, in per cent.
const MAJORITY: usize = 80;

/// What the working tree is, next to the base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Faster,
    Slower,
}

/// One round's best sample on each side.
#[derive(Clone, Copy)]
pub struct Round {
    pub base: f64,
    pub tree: f64,
}

/// The rounds of one variant on one pair of builds.
pub struct Trial(pub Vec<Round>);

impl Trial {
    pub fn best(&self) -> Round {
        let lowest = |side: fn(&Round) -> f64| self.0.iter().map(side).fold(f64::INFINITY, f64::min);
        Round { base: lowest(|r| r.base), tree: lowest(|r| r.tree) }
    }

    /// The tree's best as a change from the base's: 0.1 is 10% slower.
    pub fn change(&self) -> f64 {
        let Round { base, tree } = self.best();
        if tree == base { 0.0 } else { tree / base - 1.0 }
    }

    /// The rounds won by the side with the lower best, in per cent, rounded down. A tie is nobody's win.
    pub fn wins(&self) -> usize {
        let slower = self.change() > 0.0;
        100 * self.0.iter().filter(|r| if slower { r.base < r.tree } else { r.tree < r.base }).count() / self.0.len()
    }

    pub fn verdict(&self) -> Option<Verdict> {
        let change = self.change();
        let direction = if change > 0.0 { Verdict::Slower } else { Verdict::Faster };
        (change.abs() > MARGIN && self.wins() >= MAJORITY).then_some(direction)
    }

    /// The verdict, if a trial in another code layout reaches the same one.
    pub fn confirmed_by(&self, other: &Trial) -> Option<Verdict> {
        self.verdict().filter(|&verdict| other.verdict() == Some(verdict))
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict::*, *};

    /// Each entry is a number of rounds, the base's time in them, and the tree's.
    fn trial(runs: &[(usize, f64, f64)]) -> Trial {
        Trial(runs.iter().flat_map(|&(n, base, tree)| vec![Round { base, tree }; n]).collect())
    }

    #[test]
    fn a_steady_difference_counts_only_past_the_margin() {
        for (tree, verdict) in [(100.0, None), (101.4, None), (98.6, None), (101.6, Some(Slower)), (98.4, Some(Faster))]
        {
            assert_eq!(trial(&[(60, 100.0, tree)]).verdict(), verdict, "{tree}");
        }
    }

    #[test]
    fn the_faster_side_has_to_win_four_rounds_in_five() {
        assert_eq!(trial(&[(48, 100.0, 110.0), (12, 120.0, 110.0)]).verdict(), Some(Slower));
        assert_eq!(trial(&[(47, 100.0, 110.0), (13, 120.0, 110.0)]).verdict(), None);
        assert_eq!(trial(&[(48, 100.0, 90.0), (12, 100.0, 120.0)]).verdict(), Some(Faster));
        assert_eq!(trial(&[(47, 100.0, 90.0), (13, 100.0, 120.0)]).verdict(), None);
    }

    #[test]
    fn one_lucky_round_decides_nothing() {
        assert_eq!(trial(&[(1, 100.0, 50.0), (59, 100.0, 100.0)]).verdict(), None);
    }

    #[test]
    fn the_best_and_the_majority_have_to_point_the_same_way() {
        assert_eq!(trial(&[(1, 100.0, 90.0), (59, 100.0, 110.0)]).verdict(), None);
    }

    #[test]
    fn a_slow_spell_on_both_sides_hides_nothing() {
        assert_eq!(trial(&[(20, 100.0, 105.0), (40, 200.0, 210.0)]).verdict(), Some(Slower));
    }

    #[test]
    fn two_worlds_of_no_bytes_are_the_same() {
        assert_eq!(trial(&[(1, 0.0, 0.0)]).verdict(), None);
        assert_eq!(trial(&[(1, 0.0, 8.0)]).verdict(), Some(Slower));
    }

    #[test]
    fn a_verdict_stands_only_if_the_other_layout_agrees() {
        let [slower, same, faster] = [110.0, 100.0, 90.0].map(|tree| trial(&[(60, 100.0, tree)]));
        assert_eq!(slower.confirmed_by(&slower), Some(Slower));
        assert_eq!(faster.confirmed_by(&faster), Some(Faster));
        for (first, second) in [(&slower, &same), (&slower, &faster), (&same, &slower), (&same, &same)] {
            assert_eq!(first.confirmed_by(second), None);
        }
    }
}
