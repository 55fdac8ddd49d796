//! What a column adds to all the picks at once, under a Gaussian model.
//!
//! Classes are Gaussians with one covariance, as in linear discriminant analysis; a numeric target
//! is a linear regression. Each pick is one step of a Cholesky factorization, which regresses it
//! out of every other column, so no matrix of columns by columns is formed.

use std::f64::consts::LOG2_E;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::class_pairs;
use super::information::ratio;
use super::numeric::Summary;
use super::significance::f_tail;
use crate::memory::Buffer;
use crate::tally::{Moments, Source, TargetOutline};
use crate::{Context, Dataset, Result};

/// The classes' covariance is shrunk as if this many rows of independent columns were added.
const PRIOR_ROWS: f64 = 100.0;
/// Keeps a column that the classes or the picks determine from having no variance at all.
const RIDGE: f64 = 1e-4;
/// Up to this kurtosis a column's tails are light enough for an F test far out in its own.
const LIGHT_TAILS: f64 = 6.0;

/// What one more column would do for the model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gain {
    /// The share of the remaining uncertainty that it removes.
    pub share: f64,
    /// That share as information, on the scale of a first pick's.
    pub bits: f64,
    /// The share of its own variance that the picks explain.
    pub explained: f64,
    /// Its F statistic given the picks.
    statistic: f64,
    /// What it adds to the variance that the target explains, and what it explains alone.
    between: f64,
    between_alone: f64,
}

pub(crate) struct LinearModel {
    n_rows: usize,
    weight: f64,
    /// The design effect of weights that differ between the classes.
    weight_effect: f64,
    /// The share by which the prior raises each variance. No pick can explain that part.
    shrinkage: f64,
    /// A row for each row of the data: standardized, less its class's mean, and scaled so that
    /// products are covariances.
    rows: Buffer<f64>,
    /// The classes' shares; empty for a numeric target.
    priors: Vec<f64>,
    columns: Vec<Column>,
    /// The columns of the Cholesky factor.
    factors: Vec<Vec<f64>>,
    /// The squared Mahalanobis distance of each pair of classes.
    distances: Vec<f64>,
    /// The variance between the classes in units of that within, or the share of a numeric
    /// target's variance that is explained.
    explained: f64,
}

struct Column {
    /// Its mean in each class, or its covariance with the target, less what the picks predict.
    effects: Vec<f64>,
    variance: f64,
    /// The variance before any pick.
    initial: f64,
    between_alone: f64,
    is_light_tailed: bool,
}

impl LinearModel {
    /// A model of `columns`, with their `summaries` over `data`. A gap counts as the mean.
    pub fn new(
        data: &Dataset,
        columns: &[usize],
        summaries: &[Summary],
        context: &Context,
    ) -> Result<Self> {
        let (outline, labels, width) = (data.outline(), data.classes(), columns.len());
        let weight = outline.weight;
        let (priors, shrinkage) = match &outline.target {
            TargetOutline::Classes(totals) => {
                (totals.iter().map(|total| total / weight).collect(), PRIOR_ROWS / weight)
            }
            _ => (Vec::new(), 0.0),
        };
        let spreads: Vec<f64> =
            summaries.iter().map(|summary| ratio(weight, summary.pooled.squares).sqrt()).collect();
        let effects = |(summary, spread): (&Summary, &f64)| match priors.is_empty() {
            true => {
                let Moments { products, squares, squares_y, weight: present, .. } = summary.pooled;
                vec![ratio(products, (squares * squares_y).sqrt()) * (present / weight).sqrt()]
            }
            false => {
                // A constant column has no moments.
                let classes =
                    summary.classes.iter().copied().chain(std::iter::repeat(Moments::default()));
                let mean = |(prior, class): (&f64, Moments)| {
                    ratio(class.weight, prior * weight) * class.above(&summary.pooled) * spread
                };
                priors.iter().zip(classes).map(mean).collect()
            }
        };
        let effects: Vec<Vec<f64>> = summaries.iter().zip(&spreads).map(effects).collect();
        let centres: Vec<_> = summaries.iter().map(Summary::centre).collect();

        let mut rows = data.table().matrix(columns, data.rows())?;
        let (mut squares, mut fourths) = (vec![0.0; width], vec![0.0; width]);
        for (values, &row) in rows.chunks_mut(width.max(1)).zip(data.rows()) {
            let (class, share) = (labels.of(data, row) as usize, data.weight(row) / weight);
            let root = share.sqrt();
            for (j, value) in values.iter_mut().enumerate() {
                let standard = centres[j].of(*value) * spreads[j];
                *value =
                    (standard - if priors.is_empty() { 0.0 } else { effects[j][class] }) * root;
                squares[j] += *value * *value;
                fourths[j] += standard.powi(4) * share;
            }
        }
        context.check()?;
        let column = |(j, effects): (usize, Vec<f64>)| {
            let variance = squares[j] * (1.0 + shrinkage) + RIDGE;
            Column {
                variance,
                initial: variance,
                between_alone: between(&effects, &priors) / variance,
                is_light_tailed: fourths[j] <= LIGHT_TAILS,
                effects,
            }
        };
        Ok(Self {
            n_rows: data.rows().len(),
            weight,
            weight_effect: weight_effect(data),
            shrinkage,
            rows,
            columns: effects.into_iter().enumerate().map(column).collect(),
            factors: Vec::new(),
            distances: vec![0.0; class_pairs(priors.len()).count()],
            priors,
            explained: 0.0,
        })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Adds the `k`th of the model's columns to the picks.
    pub fn condition(&mut self, k: usize) {
        let width = self.columns.len();
        let rows = MatRef::from_row_major_slice(&self.rows, self.n_rows, width);
        let own = rows.col(k).to_owned();
        let mut factor = vec![0.0; width];
        let covariances = MatMut::from_column_major_slice_mut(&mut factor, width, 1);
        matmul(covariances, Accum::Replace, rows.transpose(), own.as_mat(), 1.0, Par::Seq);
        for earlier in &self.factors {
            factor
                .iter_mut()
                .zip(earlier)
                .for_each(|(covariance, part)| *covariance -= part * earlier[k]);
        }
        let spread = self.columns[k].variance.sqrt();
        let effects: Vec<f64> =
            self.columns[k].effects.iter().map(|effect| effect / spread).collect();
        self.explained += between(&effects, &self.priors);
        for (distance, (a, b)) in self.distances.iter_mut().zip(class_pairs(self.priors.len())) {
            *distance += (effects[a] - effects[b]).powi(2);
        }
        for (column, part) in self.columns.iter_mut().zip(&mut factor) {
            *part /= spread;
            column.variance = (column.variance - *part * *part).max(RIDGE);
            column
                .effects
                .iter_mut()
                .zip(&effects)
                .for_each(|(own, effect)| *own -= effect * *part);
        }
        self.factors.push(factor);
    }

    /// The gain of each of the model's columns at the positions `wanted`.
    pub fn gains(&self, wanted: &[usize], context: &Context) -> Result<Vec<Gain>> {
        // How much two classes overlap. Small gains then equal the Gaussian mutual information.
        let overlaps: Vec<f64> =
            self.distances.iter().map(|distance| (-distance / 4.0).exp()).collect();
        let scratch = || vec![0.0; self.priors.len()];
        let entropy = self.uncertainty(&mut scratch(), |_, _, _| 1.0);
        let left = self.uncertainty(&mut scratch(), |pair, _, _| overlaps[pair]);
        context.map_each(40 + 8 * overlaps.len(), wanted, scratch, |confusion, &k| {
            let Column { effects, variance, initial, between_alone, .. } = &self.columns[k];
            let between_alone = *between_alone;
            let explained = (1.0 - variance / initial) * (1.0 + self.shrinkage);
            let between = between(effects, &self.priors) / variance;
            if self.priors.is_empty() {
                let share = ratio(between, (1.0 - self.explained).max(RIDGE)).min(1.0 - RIDGE);
                let statistic = share / (1.0 - share) * self.freedom().1;
                return Ok(Gain {
                    share,
                    bits: -(1.0 - share).log2() / 2.0,
                    explained,
                    statistic,
                    between,
                    between_alone,
                });
            }
            let rate = -0.25 / variance;
            let after = self.uncertainty(confusion, |pair, a, b| {
                overlaps[pair] * (rate * (effects[a] - effects[b]).powi(2)).exp()
            });
            let share = ratio(left - after, left);
            // The further apart the picks have set the classes, the more an error in the
            // regression on them moves the classes' means.
            let (numerator, denominator) = self.freedom();
            let statistic = between / (1.0 + self.explained) * denominator / numerator;
            Ok(Gain { share, bits: share * entropy, explained, statistic, between, between_alone })
        })
    }

    /// The entropy of the class in bits, when each pair of classes is confused by `overlap`.
    fn uncertainty(
        &self,
        confusion: &mut [f64],
        overlap: impl Fn(usize, usize, usize) -> f64,
    ) -> f64 {
        confusion.fill(0.0);
        for (pair, (a, b)) in class_pairs(self.priors.len()).enumerate() {
            let overlap = overlap(pair, a, b);
            confusion[a] += self.priors[b] * overlap;
            confusion[b] += self.priors[a] * overlap;
        }
        let terms = self
            .priors
            .iter()
            .zip(confusion)
            .map(|(&prior, others)| prior * ratio(*others, prior).ln_1p());
        terms.sum::<f64>() * LOG2_E
    }

    fn freedom(&self) -> (f64, f64) {
        let groups = self.priors.iter().filter(|&&prior| prior > 0.0).count().max(2) as f64;
        (groups - 1.0, self.weight - groups - self.factors.len() as f64)
    }

    /// The p-value of a gain given the picks, for a column with this design effect.
    pub fn pvalue(&self, gain: &Gain, effect: f64) -> f64 {
        let ((numerator, denominator), effect) = (self.freedom(), effect * self.weight_effect);
        f_tail(gain.statistic / effect, numerator, denominator / effect)
    }

    /// The most, at two standard errors, that the picks leave of what a column explains alone.
    pub fn most_left(&self, gain: &Gain, effect: f64) -> f64 {
        let noise = effect * self.weight_effect * ratio(gain.between, gain.statistic);
        let most = (gain.between.sqrt() + 2.0 * (noise / self.freedom().0).sqrt()).powi(2);
        most / gain.between_alone
    }

    /// The information of a column alone, in bits, if it and the target were normal.
    pub fn bits_alone(&self, gain: &Gain) -> f64 {
        match self.priors.is_empty() {
            true => -(1.0 - gain.between_alone).max(RIDGE).log2() / 2.0,
            false => (1.0 + gain.between_alone).log2() / 2.0,
        }
    }

    /// The uncertainty that the picks leave in all rows together, in bits.
    pub fn bits_left(&self) -> f64 {
        if self.priors.is_empty() {
            return f64::INFINITY;
        }
        let overlap = |pair: usize, _, _| (-self.distances[pair] / 4.0).exp();
        self.weight * self.uncertainty(&mut vec![0.0; self.priors.len()], overlap)
    }

    /// Whether very small p-values of the `k`th column can be trusted. Rare values beside rare
    /// classes give them far too often.
    pub fn is_testable(&self, k: usize) -> bool {
        self.columns[k].is_light_tailed
            && self.priors.iter().all(|prior| *prior == 0.0 || prior * self.weight >= 10.0)
    }
}

/// The variance of effects over the classes, or the square of the one on a numeric target.
fn between(effects: &[f64], priors: &[f64]) -> f64 {
    match effects {
        [only] => only * only,
        _ => effects.iter().zip(priors).map(|(effect, prior)| prior * effect * effect).sum(),
    }
}

/// The largest design effect of one class against the rest.
fn weight_effect(data: &Dataset) -> f64 {
    if !data.has_importances() {
        return 1.0;
    }
    let labels = data.classes();
    let (totals, mut squares) = (labels.totals(data), vec![0.0; labels.count]);
    for &row in data.rows() {
        squares[labels.of(data, row) as usize] += data.weight(row).powi(2) / data.frequency(row);
    }
    let (total, all_squares) = (totals.iter().sum::<f64>(), squares.iter().sum::<f64>());
    let effect = |(&own, &squares): (&f64, &f64)| {
        let rest = total - own;
        (rest * ratio(squares, own) + own * ratio(all_squares - squares, rest)) / total
    };
    totals.iter().zip(&squares).filter(|(own, _)| **own > 0.0).map(effect).fold(1.0, f64::max)
}
