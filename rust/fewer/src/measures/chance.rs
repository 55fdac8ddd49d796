//! What a count table scores by chance: when one variable is shuffled and all margins stay.
//!
//! A cell's count `k` is then hypergeometric. Its deviance is `k ln(k / mean)`, and n times the
//! mutual information in nats is the sum of the deviances.

use std::ops::Add;
use std::sync::LazyLock;

/// From this mean on, a series in the cumulants is within 1e-4 of the expected deviance.
const LARGE_MEAN: f64 = 16.0;

/// k ln k, as far as a count with a smaller mean can plausibly reach.
static K_LN_K: LazyLock<[f64; 96]> =
    LazyLock::new(|| std::array::from_fn(|k| k as f64 * (k.max(1) as f64).ln()));

/// The mean of some cells' summed deviance, and their share of the whole table's variance.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Deviance {
    pub mean: f64,
    pub variance: f64,
}

impl Add for Deviance {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { mean: self.mean + other.mean, variance: self.variance + other.variance }
    }
}

impl Deviance {
    fn times(self, factor: f64) -> Self {
        Self { mean: self.mean * factor, variance: self.variance * factor }
    }
}

/// The fixed margin of a table: the sizes of the groups that the other variable is shuffled over.
#[derive(Default)]
pub(super) struct Margin {
    total: f64,
    /// Each size, and how many groups have it.
    sizes: Vec<(f64, f64)>,
}

impl Margin {
    /// Fractional weights count as the nearest whole numbers of rows.
    pub fn new(weights: impl Iterator<Item = f64>) -> Self {
        let mut all: Vec<f64> = weights.map(f64::round).filter(|&size| size > 0.0).collect();
        all.sort_unstable_by(f64::total_cmp);
        let sizes = all.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as f64)).collect();
        Self { total: all.iter().sum(), sizes }
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    /// The deviance of the cells of one level of the other variable, which has this weight.
    /// Between whole numbers of rows it is interpolated.
    pub fn deviance(&self, weight: f64) -> Deviance {
        let whole = |size: f64| {
            let cells =
                self.sizes.iter().map(|&(other, count)| cell(self.total, size, other).times(count));
            cells.fold(Deviance::default(), Add::add)
        };
        let below = weight as i64 as f64;
        match weight - below {
            0.0 => whole(below),
            part => whole(below).times(1.0 - part) + whole(below + 1.0).times(part),
        }
    }
}

/// One cell with margins `a` and `b`, among `n` rows.
fn cell(n: f64, a: f64, b: f64) -> Deviance {
    if a == 0.0 || a >= n || b >= n {
        return Deviance::default();
    }
    let (p, q) = (a / n, b / n);
    let (mean, free) = (a * q, (1.0 - p) * (1.0 - q));
    let variance = mean * free * n / (n - 1.0);
    if mean >= LARGE_MEAN {
        // Taylor's series of the deviance about the mean, with central moments from cumulants.
        let (v, r) = (variance / mean, 1.0 / mean);
        let skew = (1.0 - 2.0 * p) * (1.0 - 2.0 * q) * n / (n - 2.0);
        let excess = (1.0 - 6.0 * p * (1.0 - p)) * (1.0 - 6.0 * q * (1.0 - q));
        let second = v / 4.0 - skew / 6.0;
        let third = excess / 12.0 - skew * v / 2.0 + v * v / 2.0;
        return Deviance { mean: v * (0.5 + r * (second + r * third)), variance: free / 2.0 };
    }
    let k_ln_k = &*K_LN_K;
    let ln_mean = mean.ln();
    let lowest = (a + b - n).max(0.0) as usize;
    let highest = (a.min(b) as usize).min(k_ln_k.len() - 1);
    // The probabilities are relative to that of the lowest count, and normalized at the end.
    let (mut probability, mut sums) = (1.0, [0.0; 4]);
    for (k, k_ln_k) in k_ln_k.iter().enumerate().take(highest + 1).skip(lowest) {
        let k = k as f64;
        let deviance = k_ln_k - k * ln_mean - (k - mean);
        sums[0] += probability;
        sums[1] += probability * deviance;
        sums[2] += probability * deviance * deviance;
        sums[3] += probability * deviance * (k - mean);
        probability *= (a - k) * (b - k) / ((k + 1.0) * (n - a - b + k + 1.0));
        if probability < 1e-14 * sums[0] {
            break;
        }
    }
    let [_, expected, square, covariance] = sums.map(|sum| sum / sums[0]);
    // The part that is linear in the count cancels over a table with fixed margins. Dividing the
    // rest by `free` allows for the cells' dependence, and is exact in the limit of large counts.
    let residual = square - expected * expected - covariance * covariance / variance;
    Deviance { mean: expected, variance: residual.max(0.0) / free }
}

#[cfg(test)]
mod tests {
    use statrs::function::factorial::ln_binomial;

    use super::*;

    #[test]
    fn a_cell_has_the_expected_deviance_of_its_distribution() {
        for (n, a, b) in [
            (4, 2, 2),
            (60, 20, 31),
            (40, 38, 15),
            (800, 4, 400),
            (200, 1, 1),
            (90, 45, 33),
            (5000, 400, 210),
        ] {
            let mean = (a * b) as f64 / n as f64;
            let probability =
                |k| (ln_binomial(a, k) + ln_binomial(n - a, b - k) - ln_binomial(n, b)).exp();
            let exact: f64 =
                (1..=a.min(b)).map(|k| probability(k) * k as f64 * (k as f64 / mean).ln()).sum();
            let tolerance = if mean < LARGE_MEAN { 1e-10 } else { 1e-4 };
            assert!(
                (cell(n as f64, a as f64, b as f64).mean - exact).abs() < tolerance,
                "{n} {a} {b}"
            );
        }
    }
}
