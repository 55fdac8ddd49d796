//! The test of a column against chance. No one test sees everything, so several share the level.

use statrs::function::gamma::ln_gamma;

use super::null::DesignEffect;
use super::significance::GTest;
use super::trend::{self, LevelScores, Side};
use crate::tally::{Cell, Cells};

/// The tests, each with its share of the level.
#[derive(Clone, Copy)]
pub(crate) enum Test {
    /// Higher values go with some classes, or with a higher target.
    Shift,
    /// The G-test, which sees any shape.
    AnyShape,
    /// One class crowds into one level.
    Cell,
    /// One class crowds into the highest or the lowest rows.
    Tail,
    /// Extreme values go with some classes, or with a higher target.
    Spread,
}

const SHARES: [f64; 5] = [0.6, 0.2, 0.05, 0.1, 0.05];
/// A p-value that passes at any usual level, among any number of columns.
const DECISIVE: f64 = 1e-15;

/// The p-value of each [`Test`] that applies to a column.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcomes([Option<f64>; 5]);

impl Outcomes {
    pub fn get(&self, test: Test) -> Option<f64> {
        self.0[test as usize]
    }

    pub fn set(&mut self, test: Test, pvalue: Option<f64>) {
        self.0[test as usize] = pvalue;
    }

    /// The weighted Bonferroni combination.
    pub fn pvalue(&self) -> f64 {
        let applied =
            || self.0.iter().zip(SHARES).filter_map(|(p, share)| Some((p.as_ref()?, share)));
        let all: f64 = applied().map(|(_, share)| share).sum();
        applied().map(|(pvalue, share)| pvalue * all / share).fold(1.0, f64::min)
    }

    /// Whether a shift is so clear that no other test need be made.
    pub fn is_decided(&self) -> bool {
        self.get(Test::Shift).is_some_and(|pvalue| pvalue < DECISIVE)
    }

    /// The smallest p-value, with no allowance for there being several.
    pub fn least(&self) -> f64 {
        self.0.into_iter().flatten().fold(1.0, f64::min)
    }
}

/// What is known of a table's column beside its counts.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    /// How many of its first levels have an order: none for a category.
    pub ordered: usize,
    pub effect: DesignEffect,
    /// The most that one row weighs.
    pub heaviest_row: f64,
}

/// Tests tables of levels by classes, which all have the same class totals.
pub(crate) struct Tester {
    /// Whether the classes are the bins of a numeric target.
    are_classes_ordered: bool,
    classes: Vec<f64>,
    class_scores: LevelScores,
    levels: Vec<f64>,
    /// The totals and ordered levels that `level_scores` are for. Most columns repeat them.
    scored: (Vec<f64>, usize),
    level_scores: [LevelScores; 2],
    g_test: GTest,
    sums: Vec<f64>,
}

impl Tester {
    pub fn new(are_classes_ordered: bool) -> Self {
        Self {
            are_classes_ordered,
            classes: Vec::new(),
            class_scores: LevelScores::default(),
            levels: Vec::new(),
            scored: (Vec::new(), 0),
            level_scores: Default::default(),
            g_test: GTest::default(),
            sums: Vec::new(),
        }
    }

    /// Every test but that of the tails.
    pub fn all(&mut self, table: &Cells, column: Column) -> Outcomes {
        let mut outcomes = self.trends(table, column);
        if outcomes.is_decided() {
            return outcomes;
        }
        outcomes.set(Test::AnyShape, Some(self.g_test.pvalue(table, column.effect)));
        let n_cells = present(&self.levels) * present(&self.classes);
        if n_cells > 4 {
            let n = self.classes.iter().sum();
            let cell = |cell: &Cell| {
                excess(
                    cell.weight,
                    self.levels[cell.level as usize],
                    self.classes[cell.key as usize],
                    n,
                )
            };
            let least = table.0.iter().map(cell).fold(0.0, f64::min);
            outcomes.set(Test::Cell, Some(column.pvalue(least) * n_cells as f64));
        }
        outcomes
    }

    /// The tests of a shift and of spread.
    pub fn trends(&mut self, table: &Cells, column: Column) -> Outcomes {
        self.count(table);
        let ordered = column.ordered.min(self.levels.len());
        let is_scored = present(&self.levels[..ordered]) > 2;
        if is_scored && (self.scored.0 != self.levels || self.scored.1 != ordered) {
            self.level_scores = LevelScores::of(&self.levels, ordered);
            self.scored.0.clone_from(&self.levels);
            self.scored.1 = ordered;
        }
        let classes = match self.are_classes_ordered && present(&self.classes) > 2 {
            true => Side::Scored(&self.class_scores),
            false => Side::Groups(&self.classes),
        };
        let n = self.classes.iter().sum();
        let mut test = |levels| {
            Some(trend::pvalue(table, [levels, classes], n, column.effect.largest, &mut self.sums))
        };
        let mut outcomes = Outcomes::default();
        if is_scored {
            outcomes.set(Test::Shift, test(Side::Scored(&self.level_scores[0])));
            outcomes.set(Test::Spread, test(Side::Scored(&self.level_scores[1])));
        } else if matches!(classes, Side::Scored(_)) {
            outcomes.set(Test::Shift, test(Side::Groups(&self.levels)));
        }
        outcomes
    }

    /// The test of up to three tails at each end, of at most a quarter of the rows.
    pub fn tails(&mut self, table: &Cells, column: Column) -> Option<f64> {
        self.count(table);
        let (n, ordered) = (self.classes.iter().sum::<f64>(), column.ordered as u32);
        let levels = || table.levels().filter(|cells| cells[0].level < ordered);
        let (mut least, mut count) = (0.0, 0);
        let ends: [&mut dyn Iterator<Item = &[Cell]>; 2] = [&mut levels(), &mut levels().rev()];
        for end in ends {
            self.sums.clear();
            self.sums.resize(self.classes.len(), 0.0);
            let mut rows = 0.0;
            for cells in end.take(3) {
                rows += Cell::total(cells);
                if rows > n / 4.0 {
                    break;
                }
                count += present(&self.classes);
                for &Cell { key, weight, .. } in cells {
                    self.sums[key as usize] += weight;
                    least = excess(self.sums[key as usize], rows, self.classes[key as usize], n)
                        .min(least);
                }
            }
        }
        (count > 0).then(|| column.pvalue(least) * count as f64)
    }

    fn count(&mut self, table: &Cells) {
        let add = |totals: &mut Vec<f64>, place: u32, weight: f64| {
            totals.resize(totals.len().max(place as usize + 1), 0.0);
            totals[place as usize] += weight;
        };
        self.levels.clear();
        table.0.iter().for_each(|cell| add(&mut self.levels, cell.level, cell.weight));
        if self.classes.is_empty() {
            table.0.iter().for_each(|cell| add(&mut self.classes, cell.key, cell.weight));
            [self.class_scores, _] = LevelScores::of(&self.classes, self.classes.len());
        }
    }
}

impl Column {
    /// From the logarithm of a p-value for independent rows. Rows that come in lumps of `m` make a
    /// count as likely as independent rows make one `m` times smaller.
    fn pvalue(&self, ln_pvalue: f64) -> f64 {
        (ln_pvalue / (self.effect.in_one_group * self.heaviest_row)).exp()
    }
}

fn present(totals: &[f64]) -> usize {
    totals.iter().filter(|&&total| total > 0.0).count()
}

/// A close upper bound on the logarithm of the chance that `a` and `b` of `n` rows share `k` or
/// more, as in Fisher's exact test; 0 where that is clearly not small.
fn excess(k: f64, a: f64, b: f64, n: f64) -> f64 {
    let mean = a * b / n;
    if k < 2.0 || k <= mean || (k - mean).powi(2) < 6.0 * mean * (1.0 - a / n) * (1.0 - b / n) {
        return 0.0;
    }
    let ln_factorials =
        |counts: &[f64]| counts.iter().map(|count| ln_gamma(count.max(0.0) + 1.0)).sum::<f64>();
    let rest = n - a - b + k;
    let exactly = ln_factorials(&[a, n - a, b, n - b]) - ln_factorials(&[n, k, a - k, b - k, rest]);
    // Each further term of the tail is at most this share of the one before.
    let decay = (a - k) * (b - k) / ((k + 1.0) * (rest + 1.0));
    (exactly - (1.0 - decay).ln()).min(0.0)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{DiscreteCDF, Hypergeometric};

    use super::*;

    #[test]
    fn the_bound_on_an_excess_is_just_above_the_exact_tail() {
        for (k, a, b, n) in
            [(5, 8, 5, 1000), (33, 48, 3300, 16384), (12, 20, 30, 200), (580, 1000, 5000, 10_000)]
        {
            let exact = Hypergeometric::new(n, a, b).unwrap().sf(k - 1);
            let bound = excess(k as f64, a as f64, b as f64, n as f64).exp();
            assert!((0.999..1.1).contains(&(bound / exact)), "{bound} {exact}");
        }
    }
}
