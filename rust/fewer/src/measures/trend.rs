//! Tests of a table for a plain trend: a shift or a change of spread from class to class.
//!
//! Ordered levels get normal scores, as in van der Waerden's test. That has the power of the t-test
//! on normal data, and holds its level on any other.

use statrs::distribution::{Continuous, ContinuousCDF, Normal};
use statrs::function::erf::erfc;

use super::information::ratio;
use super::significance::f_tail;
use crate::tally::Cells;

/// The mean of a standard normal variable within each level, for levels of these ascending rows.
pub(super) fn normal_scores(totals: &[f64]) -> Vec<f64> {
    let (normal, total) = (Normal::standard(), totals.iter().sum::<f64>());
    let (mut above, mut density) = (total, 0.0);
    let score = |&rows: &f64| {
        above -= rows;
        let share = above / total;
        let next =
            if 0.0 < share && share < 1.0 { normal.pdf(normal.inverse_cdf(share)) } else { 0.0 };
        ratio((std::mem::replace(&mut density, next) - next) * total, rows)
    };
    totals.iter().map(score).collect()
}

/// The third and fourth cumulants of a standardized variable.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    pub skewness: f64,
    pub kurtosis: f64,
}

impl Shape {
    /// That of the indicator of a group with this share of the rows.
    pub fn of_share(share: f64) -> Self {
        let variance = share * (1.0 - share);
        Self { skewness: (1.0 - 2.0 * share) / variance.sqrt(), kurtosis: 1.0 / variance - 6.0 }
    }

    /// The correlation that is as rare between normal variables, as `correlation` is
    /// between variables of these shapes. Rare values beside rare classes give large ones often,
    /// so the reference is a gamma variable with tails at least as heavy (Wilson and Hilferty).
    pub fn normalized(self, other: Self, correlation: f64) -> f64 {
        let skewness = (self.skewness * other.skewness).abs();
        let kurtosis = self.kurtosis.max(0.0) * other.kurtosis.max(0.0);
        let stretch = skewness.max((kurtosis / 1.5).sqrt()) * correlation.abs() / 2.0;
        if stretch < 1e-6 {
            correlation.abs()
        } else {
            3.0 * correlation.abs() * ((1.0 + stretch).cbrt() - 1.0) / stretch
        }
    }
}

/// A score for each level of a variable, with mean 0 and variance 1 over the rows.
#[derive(Default)]
pub(super) struct LevelScores {
    values: Vec<f64>,
    shape: Shape,
    /// The mean distance between neighbouring scores.
    step: f64,
}

impl LevelScores {
    /// The scores of a shift and of spread. Levels from `ordered` on, the missing values, score 0.
    pub fn of(totals: &[f64], ordered: usize) -> [Self; 2] {
        let shift = normal_scores(&totals[..ordered]);
        let spread = shift.iter().map(|score| score * score).collect();
        [shift, spread].map(|values| Self::standardized(values, totals))
    }

    fn standardized(mut values: Vec<f64>, totals: &[f64]) -> Self {
        let sum = |values: &[f64], power| {
            values.iter().zip(totals).map(|(v, rows)| v.powi(power) * rows).sum::<f64>()
        };
        let (mean, n) = (sum(&values, 1) / sum(&values, 0), totals.iter().sum::<f64>());
        values.iter_mut().for_each(|value| *value -= mean);
        let variance = sum(&values, 2) / n;
        let scale = if variance > 1e-12 { variance.sqrt().recip() } else { 0.0 };
        values.iter_mut().for_each(|value| *value *= scale);
        let shape = Shape { skewness: sum(&values, 3) / n, kurtosis: sum(&values, 4) / n - 3.0 };
        let present =
            || values.iter().zip(totals).filter(|(_, rows)| **rows > 0.0).map(|(v, _)| *v);
        let range = present().fold(0.0, f64::max) - present().fold(0.0, f64::min);
        let step = ratio(range, present().count() as f64 - 1.0);
        values.resize(totals.len(), 0.0);
        Self { values, shape, step }
    }
}

/// One side of a table: ordered levels with their scores, or groups with their rows.
#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    Scored(&'a LevelScores),
    Groups(&'a [f64]),
}

/// The p-value of a trend in a table of `n` rows, which count `effect` times less. It is 1 where
/// the trend is clearly not significant. `sums` is working space.
pub(super) fn pvalue(
    table: &Cells,
    sides: [Side; 2],
    n: f64,
    effect: f64,
    sums: &mut Vec<f64>,
) -> f64 {
    let cells = table.0.iter().map(|cell| ([cell.level as usize, cell.key as usize], cell.weight));
    match sides {
        [Side::Scored(x), Side::Scored(y)] => {
            let sum: f64 = cells.map(|([a, b], rows)| x.values[a] * y.values[b] * rows).sum();
            let correlation = (sum.abs() - x.step * y.step * effect / 2.0).max(0.0) / n;
            explained_pvalue(x.shape.normalized(y.shape, correlation).powi(2), 1.0, n / effect)
        }
        [Side::Scored(scores), Side::Groups(totals)]
        | [Side::Groups(totals), Side::Scored(scores)] => {
            let scored = usize::from(matches!(sides[1], Side::Scored(_)));
            sums.clear();
            sums.resize(totals.len(), 0.0);
            cells.for_each(|(place, rows)| {
                sums[place[1 - scored]] += scores.values[place[scored]] * rows
            });
            between_groups(scores, totals, sums, n, effect)
        }
        _ => 1.0,
    }
}

/// The analysis of variance, and beside it the one group that stands out most, since a small group
/// among many is lost in the former.
fn between_groups(scores: &LevelScores, totals: &[f64], sums: &[f64], n: f64, effect: f64) -> f64 {
    let (mut explained, mut most, mut count) = (0.0, 0.0, 0.0);
    for (&rows, sum) in totals.iter().zip(sums).filter(|&(&rows, _)| 0.0 < rows && rows < n) {
        // Half a step is the correction for continuity.
        let correlation =
            (sum.abs() - scores.step * effect / 2.0).max(0.0) / (rows * (n - rows)).sqrt();
        let is_large = correlation * correlation * n > 4.0 * effect;
        let correlation = match is_large {
            true => scores.shape.normalized(Shape::of_share(rows / n), correlation),
            false => correlation,
        };
        explained += correlation * correlation * (1.0 - rows / n);
        (most, count) = (f64::max(most, correlation * correlation), count + 1.0);
    }
    let all = explained_pvalue(explained, count - 1.0, n / effect);
    if count <= 2.0 {
        all
    } else {
        (all / 0.7).min(count * explained_pvalue(most, 1.0, n / effect) / 0.3)
    }
}

/// The F test of a share of the variance that `terms` terms explain, or 1 if that is about what
/// chance explains.
pub(super) fn explained_pvalue(share: f64, terms: f64, n: f64) -> f64 {
    let left = n - terms - 1.0;
    let statistic = share / terms / ((1.0 - share).max(1e-15) / left);
    if statistic <= 1.0 + 2.0 / terms.sqrt() {
        return 1.0;
    }
    if left < 50.0 || terms > 2.0 {
        return f_tail(statistic, terms, left);
    }
    // Bartlett's statistic is chi-squared: exactly for two terms, and all but exactly for one.
    let bartlett = -(left + terms / 2.0 - 1.0) * (1.0 - share).max(1e-15).ln();
    if terms == 2.0 { (-bartlett / 2.0).exp() } else { erfc((bartlett / 2.0).sqrt()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_tail_is_that_of_the_f_distribution() {
        for (share, terms, n) in [(0.3, 1.0, 53.0), (0.02, 1.0, 2000.0), (0.2, 2.0, 200.0)] {
            let left = n - terms - 1.0;
            let exact = f_tail(share / terms / ((1.0 - share) / left), terms, left);
            assert!((explained_pvalue(share, terms, n) / exact - 1.0).abs() < 0.01);
        }
    }
}
