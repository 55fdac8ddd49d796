//! What a count table scores by chance: when one variable is shuffled and all margins stay.
//!
//! A cell's count `k` is then hypergeometric. Its deviance is `k ln(k / mean)`, and n times the
//! mutual information in nats is the sum of the deviances.

use std::ops::Add;

use crate::kernels::hypergeometric::deviance_moments;
use crate::kernels::{self, LANES};

/// From this mean on, a series in the cumulants is within 1e-4 of the expected deviance.
const LARGE_MEAN: f64 = 16.0;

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
    pub fn times(self, factor: f64) -> Self {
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
        let below = weight as i64 as f64;
        match weight - below {
            0.0 => self.of_rows(below),
            part => self.of_rows(below).times(1.0 - part) + self.of_rows(below + 1.0).times(part),
        }
    }

    fn of_rows(&self, a: f64) -> Deviance {
        let (n, mut total) = (self.total, Deviance::default());
        if a == 0.0 || a >= n || self.sizes[0].0 >= n {
            return total;
        }
        let cell = |b: f64| Hypergeometric::new(n, a, b);
        let small = self.sizes.partition_point(|&(b, _)| cell(b).mean < LARGE_MEAN);
        for sizes in self.sizes[..small].chunks(LANES) {
            let (mut b, mut ln_mean) = ([0.0; LANES], [0.0; LANES]);
            for (lane, &(size, _)) in sizes.iter().enumerate() {
                (b[lane], ln_mean[lane]) = (size, cell(size).mean.ln());
            }
            let moments = deviance_moments(kernels::level(), (n, a, b), ln_mean);
            for (lane, &(size, count)) in sizes.iter().enumerate() {
                total = total + cell(size).by_moments(moments.map(|all| all[lane])).times(count);
            }
        }
        let large = self.sizes[small..].iter().map(|&(b, count)| cell(b).by_series().times(count));
        large.fold(total, Add::add)
    }
}

/// The count of one cell, whose margins are the shares `p` and `q` of `n` rows.
struct Hypergeometric {
    n: f64,
    p: f64,
    q: f64,
    mean: f64,
}

impl Hypergeometric {
    fn new(n: f64, a: f64, b: f64) -> Self {
        Self { n, p: a / n, q: b / n, mean: a * (b / n) }
    }

    fn free(&self) -> f64 {
        (1.0 - self.p) * (1.0 - self.q)
    }

    /// The variance over the mean.
    fn dispersion(&self) -> f64 {
        self.free() * self.n / (self.n - 1.0)
    }

    /// Taylor's series of the deviance about the mean, with central moments from cumulants.
    fn by_series(&self) -> Deviance {
        let Self { n, p, q, mean } = *self;
        let (v, r) = (self.dispersion(), 1.0 / mean);
        let skew = (1.0 - 2.0 * p) * (1.0 - 2.0 * q) * n / (n - 2.0);
        let excess = (1.0 - 6.0 * p * (1.0 - p)) * (1.0 - 6.0 * q * (1.0 - q));
        let second = v / 4.0 - skew / 6.0;
        let third = excess / 12.0 - skew * v / 2.0 + v * v / 2.0;
        Deviance { mean: v * (0.5 + r * (second + r * third)), variance: self.free() / 2.0 }
    }

    /// The part that is linear in the count cancels over a table with fixed margins. Dividing the
    /// rest by `free` allows for the cells' dependence, and is exact in the limit of large counts.
    fn by_moments(&self, [expected, square, covariance]: [f64; 3]) -> Deviance {
        let linear = covariance * covariance / (self.mean * self.dispersion());
        let residual = square - expected * expected - linear;
        Deviance { mean: expected, variance: residual.max(0.0) / self.free() }
    }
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
            let margin = Margin { total: n as f64, sizes: vec![(b as f64, 1.0)] };
            assert!((margin.deviance(a as f64).mean - exact).abs() < tolerance, "{n} {a} {b}");
        }
    }
}
