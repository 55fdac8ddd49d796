//! Scores of one column: from its moments in each class, or from its table of classes.

use statrs::function::gamma::ln_gamma;

use super::information::ratio;
use super::null::DesignEffect;
use super::numeric::Summary;
use super::significance::{chi_squared_tail, f_tail};
use crate::tally::{Cell, Cells, Moments};

/// A class's variance counts as at least this share of the column's, so that a class in which the
/// column is constant gives a large score, and not an undefined one.
const VARIANCE_FLOOR: f64 = 1e-12;
/// The variance of fewer rows than this is not taken at its word.
const SMALL_CLASS: f64 = 30.0;

/// The absolute correlation with a numeric target, or the correlation ratio for classes.
pub(crate) fn correlation(summary: &Summary) -> f64 {
    let test = summary.f_test();
    ratio(test.explained, test.explained + test.residual).sqrt()
}

/// The spread between the classes over that within them.
pub(crate) fn fisher(summary: &Summary) -> f64 {
    let test = summary.f_test();
    if test.explained > 0.0 { test.explained / test.residual } else { 0.0 }
}

/// Two classes as Gaussians: the difference of their means, their variances and their weights.
pub(crate) struct Pair {
    distance: f64,
    variances: [f64; 2],
    weights: [f64; 2],
}

impl Pair {
    /// The squared standard errors of the two means.
    fn errors(&self) -> [f64; 2] {
        [0, 1].map(|k| self.variances[k] / (self.weights[k] - 1.0).max(f64::MIN_POSITIVE))
    }

    /// Welch's absolute t. It is 0 for a class of one row, whose variance is unknown.
    pub fn welch(&self) -> f64 {
        let known = self.weights.iter().all(|&weight| weight > 1.0);
        if known { self.distance.abs() / self.errors().iter().sum::<f64>().sqrt() } else { 0.0 }
    }

    fn welch_pvalue(&self, effect: f64) -> f64 {
        let [a, b] = self.errors();
        let (a, b) = (a / (a + b), b / (a + b));
        let [first, second] = self.weights.map(|weight| (weight / effect - 1.0).max(0.0));
        f_tail(self.welch().powi(2) / effect, 1.0, 1.0 / (a * a / first + b * b / second))
    }

    pub fn bhattacharyya(&self) -> f64 {
        let [a, b] = self.variances;
        self.distance.powi(2) / (4.0 * (a + b))
            + ((a + b) / (2.0 * a.sqrt() * b.sqrt())).ln().max(0.0) / 2.0
    }

    /// The sum of the Kullback-Leibler divergences in both directions.
    pub fn divergence(&self) -> f64 {
        let [a, b] = self.variances;
        ((a / b + b / a - 2.0).max(0.0) + self.distance.powi(2) * (1.0 / a + 1.0 / b)) / 2.0
    }
}

/// What a class's variance is taken to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Variances {
    /// That of its rows.
    Own,
    /// At least a share of that within all classes, which falls as the class grows. A few rows are
    /// often close together by luck, and dividing by their variance would then decide the score.
    Floored,
}

fn pairs(summary: &Summary, variances: Variances) -> impl Iterator<Item = Pair> {
    let least = VARIANCE_FLOOR * summary.pooled.squares / summary.pooled.weight;
    let within =
        summary.classes.iter().map(|class| class.squares).sum::<f64>() / summary.pooled.weight;
    let floor = move |rows: f64| match variances {
        Variances::Own => least,
        Variances::Floored => {
            least.max(within * (1.0 - rows / SMALL_CLASS).max(1.0 / rows.max(1.0)))
        }
    };
    let present = move |from: usize| {
        summary.classes.iter().enumerate().skip(from).filter(|(_, class)| class.weight > 0.0)
    };
    let pair = move |a: &Moments, b: &Moments| Pair {
        distance: a.above(b),
        variances: [a, b].map(|class| (class.squares / class.weight).max(floor(class.weight))),
        weights: [a.weight, b.weight],
    };
    present(0).flat_map(move |(k, a)| present(k + 1).map(move |(_, b)| pair(a, b)))
}

/// The mean of a two-class score over all pairs of classes, weighted by their priors.
pub(crate) fn over_pairs(summary: &Summary, variances: Variances, score: fn(&Pair) -> f64) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for pair in pairs(summary, variances) {
        let weight = pair.weights[0] * pair.weights[1];
        sum += weight * score(&pair);
        total += weight;
    }
    ratio(sum, total)
}

/// As [`welch_pvalue`], but a small class must pass with its variance floored too.
pub(crate) fn cautious_welch_pvalue(summary: &Summary, effect: f64) -> f64 {
    let mut pairs = pairs(summary, Variances::Floored);
    let floored =
        pairs.next().filter(|_| pairs.next().is_none()).map(|only| only.welch_pvalue(effect));
    welch_pvalue(summary, effect).max(floored.unwrap_or(0.0))
}

/// Welch's test for two classes, and the F test for more, where rows count `effect` times less.
pub(crate) fn welch_pvalue(summary: &Summary, effect: f64) -> f64 {
    let mut pairs = pairs(summary, Variances::Own);
    match (pairs.next(), pairs.next()) {
        (Some(only), None) => only.welch_pvalue(effect),
        _ => summary.f_test().pvalue(effect),
    }
}

/// Pearson's test of a contingency table, without continuity correction.
#[derive(Clone, Copy)]
pub(crate) struct ChiSquared {
    pub statistic: f64,
    freedom: f64,
}

impl ChiSquared {
    /// `classes` is working space.
    pub fn of(table: &Cells, classes: &mut Vec<f64>) -> Self {
        classes.clear();
        for cell in &table.0 {
            classes.resize(classes.len().max(cell.key as usize + 1), 0.0);
            classes[cell.key as usize] += cell.weight;
        }
        let n: f64 = classes.iter().sum();
        let (mut statistic, mut levels) = (0.0, 0);
        for cells in table.levels() {
            // An empty cell adds its expected count, so together they add what the others leave.
            let (share, mut absent) = (Cell::total(cells) / n, n);
            for cell in cells {
                let class = classes[cell.key as usize];
                statistic += (cell.weight - share * class).powi(2) / (share * class);
                absent -= class;
            }
            statistic += share * absent;
            levels += 1;
        }
        let present = classes.iter().filter(|&&total| total > 0.0).count();
        let freedom = ((levels - 1) * (present - 1)) as f64;
        Self { statistic: if freedom > 0.0 { statistic } else { 0.0 }, freedom }
    }

    /// The test with Rao and Scott's correction for a design effect.
    pub fn under(self, DesignEffect { mean, largest, .. }: DesignEffect) -> Self {
        Self { statistic: self.statistic / largest, freedom: self.freedom * (mean / largest) }
    }

    pub fn pvalue(&self) -> f64 {
        chi_squared_tail(self.statistic, self.freedom)
    }

    /// Minus the logarithm of the p-value, which still ranks where that is too small for a float.
    pub fn surprise(&self) -> f64 {
        let pvalue = self.pvalue();
        if pvalue > 1e-290 {
            return -pvalue.ln();
        }
        // Far in the tail the incomplete gamma function's continued fraction converges at once.
        let (a, x) = (self.freedom / 2.0, self.statistic / 2.0);
        let fraction = (1..=40)
            .rev()
            .map(f64::from)
            .fold(0.0, |rest, k| k * (a - k) / (x + 2.0 * k + 1.0 - a + rest));
        x - a * x.ln() + ln_gamma(a) + (x + 1.0 - a + fraction).ln()
    }
}
