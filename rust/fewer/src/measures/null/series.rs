//! Whether neighbouring rows are alike, as in a time series or in runs of one customer's rows.

use super::DesignEffect;
use super::contrasts::{Likeness, Scores, Variable, each, sum};
use super::grouping::Grouping;
use super::sample::{Sample, Sequence};
use super::sorting::Sorting;
use crate::kernels::vector::dot;
use crate::kernels::{self, Lanes};
use crate::measures::groups::Groups;
use crate::{Context, Result};

/// An autocorrelation counts from this many standard errors, if it rests on this many stretches.
const SIGNIFICANT: f64 = 4.0;
const LEAST_STRETCHES: usize = 16;
/// A noisy target may hide its order, and costs nothing unless a column has one too.
const SIGNIFICANT_IN_TARGET: f64 = 3.2;
/// A season is looked for at each lag up to this.
const LONGEST_SEASON: usize = 64;

/// Autocorrelations at lags 1, 2, 3, 4, 6, 8, 12 and so on, for as long as they stay positive;
/// none where no lag is significant. Longer lags are taken between sums of neighbouring rows, so
/// that a weak likeness over a long range shows too.
pub(super) struct Correlogram {
    points: Vec<(f64, Likeness)>,
    /// That of a shift at every lag from 1, where it is clear; none unless one is beyond doubt.
    seasons: Vec<f64>,
}

impl Correlogram {
    pub fn new(scores: &Scores, sequences: &[Sequence]) -> Self {
        Self::from_errors(scores, sequences, SIGNIFICANT)
    }

    fn from_errors(scores: &Scores, sequences: &[Sequence], significant: f64) -> Self {
        let seasons = seasons(&scores.0[sequences[0].rows.clone()]);
        let (mut points, mut first_significant) = (Vec::new(), None);
        for Sequence { rows, spacing, longest_lag } in sequences {
            let (mut sums, n) = (scores.0[rows.clone()].to_vec(), rows.len() as f64);
            let variances = sum(sums.iter().map(|row| row.map(|score| score * score / n)));
            let mut width = 1.0;
            while sums.len() >= 6 && width * spacing <= *longest_lag {
                for step in if width == 1.0 { 1..=3 } else { 2..=3 } {
                    let (lag, pairs) = (step as f64 * width * spacing, n * width);
                    let products =
                        sums.iter().zip(&sums[step..]).map(|(a, b)| each(a, b, |a, b| a * b));
                    let likeness = Likeness::new(sum(products).map(|sum| sum / pairs), variances);
                    if lag <= *longest_lag {
                        let errors = likeness.strongest() * pairs.sqrt();
                        if errors > significant && sums.len() >= LEAST_STRETCHES {
                            first_significant.get_or_insert(points.len());
                        }
                        points.push((lag, likeness));
                    }
                }
                for k in 0..sums.len() / 2 {
                    sums[k] = each(&sums[2 * k], &sums[2 * k + 1], |a, b| a + b);
                }
                sums.truncate(sums.len() / 2);
                width *= 2.0;
            }
        }
        let Some(first) = first_significant else { return Self { points: Vec::new(), seasons } };
        for aspect in 0..4 {
            let mut later = points[first..].iter_mut().map(|(_, likeness)| &mut likeness.0[aspect]);
            later
                .find(|correlation| **correlation <= 0.0)
                .into_iter()
                .chain(later)
                .for_each(|rest| *rest = 0.0);
        }
        Self { points, seasons }
    }

    /// Whether the rows look independent.
    pub fn is_white(&self) -> bool {
        self.points.is_empty() && self.seasons.is_empty()
    }

    /// Bartlett's 1 + 2 Σ acf(x) acf(y), with straight lines between the lags.
    pub fn effect(&self, other: &Self) -> DesignEffect {
        let lag = |k: usize| self.points.get(k).or(self.points.last()).map_or(0.0, |point| point.0);
        let terms =
            self.points.iter().zip(&other.points).enumerate().map(|(k, (&(_, x), &(_, y)))| {
                (lag(k + 1) - k.checked_sub(1).map_or(0.0, lag), x, y)
            });
        let seasonal: f64 = self.seasons.iter().zip(&other.seasons).map(|(x, y)| x * y).sum();
        DesignEffect::of_pairs(terms).max(DesignEffect::new(1.0, 1.0 + 2.0 * seasonal))
    }
}

fn seasons(rows: &[Lanes<f64>]) -> Vec<f64> {
    let shifts: Vec<f64> = rows.iter().map(|row| row[0]).collect();
    let (n, level) = (shifts.len(), kernels::level());
    let products = |lag: usize| dot(level, &shifts[..n - lag], &shifts[lag..]);
    let (squares, error) = (products(0), (n as f64).sqrt().recip());
    let lags = 1..=LONGEST_SEASON.min(n / 4);
    let all = lags.map(|lag| if squares > 1e-9 { products(lag) / squares } else { 0.0 });
    let clear: Vec<f64> = all.map(|r| if r.abs() > 3.0 * error { r } else { 0.0 }).collect();
    if clear.iter().any(|r| r.abs() > 5.0 * error) { clear } else { Vec::new() }
}

/// The order of the rows, where the target's neighbouring values are alike.
pub(super) struct Series<'a> {
    sequences: Vec<Sequence>,
    target: &'a Variable,
    correlogram: Correlogram,
    sorting: Option<Sorting>,
    /// For each sequence, once [`Series::find_runs`] has looked.
    runs: Vec<Grouping>,
}

/// A column's design effect as a series, and as runs.
#[derive(Clone, Copy, Default)]
pub(super) struct OrderEffects {
    pub series: DesignEffect,
    pub runs: DesignEffect,
    /// Its mean correlation between neighbouring rows.
    pub likeness: f64,
}

impl<'a> Series<'a> {
    pub fn new(
        sample: &Sample,
        target: &'a Variable,
        columns: &[usize],
        context: &Context,
    ) -> Result<Option<Self>> {
        let sequences = sample.sequences();
        let correlogram =
            Correlogram::from_errors(&target.scores, &sequences, SIGNIFICANT_IN_TARGET);
        if correlogram.is_white() {
            return Ok(None);
        }
        let sorting = Sorting::find(sample, target, columns, context)?;
        Ok(Some(Self { sequences, target, correlogram, sorting, runs: Vec::new() }))
    }

    /// Whether the rows turn out to be sorted by a score of the columns with these `shifts`.
    pub fn find_hidden_key(&mut self, sample: &Sample, shifts: &[Vec<f64>]) -> Result<bool> {
        let found = Sorting::by_score(self.sorting.as_ref(), sample, self.target, shifts)?;
        Ok(found.map(|sorting| self.sorting = Some(sorting)).is_some())
    }

    /// Whether the target comes back to itself: at some lag it is far more alike than at a shorter.
    pub fn is_periodic(&self) -> bool {
        let mut lowest = f64::INFINITY;
        self.correlogram.seasons.iter().any(|&correlation| {
            lowest = lowest.min(correlation);
            correlation - lowest > 0.5
        })
    }

    /// Runs start in the same rows in all columns, which costs more than their autocorrelations
    /// say. So they are looked for in the `shifts` of some columns, and then serve as groups.
    pub fn find_runs(&mut self, sample: &Sample, shifts: &[Vec<f64>]) {
        let grouping = |sequence: &Sequence| {
            let runs = runs(shifts, sequence);
            Grouping::new(&runs, &sample.frequencies, sequence)
        };
        self.runs = self.sequences.iter().map(grouping).collect();
    }

    /// The mean number of rows in a row's run.
    pub fn run_length(&self) -> f64 {
        1.0 + self.runs.iter().map(|runs| runs.mates).fold(0.0, f64::max)
    }

    /// A real relation makes one variable inherit the order of the other, as when the table is
    /// sorted by either. So each in turn is replaced by its residual on the other, and the smaller
    /// effect counts.
    pub fn effects(&self, column: usize, x: &Variable) -> OrderEffects {
        if self.sorting.as_ref().is_some_and(|sorting| sorting.explains(column, x, &self.sequences))
        {
            return OrderEffects::default();
        }
        let (own, y) = (Correlogram::new(&x.scores, &self.sequences), self.target);
        if own.is_white() {
            return OrderEffects::default();
        }
        let likeness = own.points.first().map_or(0.0, |(_, first)| first.mean().max(0.0));
        let can_drift = !self.sorting.as_ref().is_some_and(Sorting::fixes_every_row);
        let with_residual = |kept: &Variable, correlogram: &Correlogram, other: &Variable| {
            let residual = kept.residual_of(&other.scores);
            let left = Correlogram::from_errors(&residual, &self.sequences, SIGNIFICANT_IN_TARGET);
            let runs = self.runs.iter().filter(|_| !left.is_white());
            let runs =
                runs.map(|runs| runs.effect(runs.likeness(&kept.scores), runs.likeness(&residual)));
            let runs = runs.fold(DesignEffect::default(), DesignEffect::max);
            let series = if can_drift { correlogram.effect(&left) } else { Default::default() };
            OrderEffects { series, runs, likeness }
        };
        let both = [with_residual(x, &own, y), with_residual(y, &self.correlogram, x)];
        let largest = |effects: &OrderEffects| effects.series.max(effects.runs).largest;
        both[usize::from(largest(&both[1]) < largest(&both[0]))]
    }
}

/// Cuts a sequence wherever two neighbours differ more like strangers than like usual neighbours.
/// Rows outside the sequence are in group 0.
pub(super) fn runs(shifts: &[Vec<f64>], sequence: &Sequence) -> Groups {
    let distance = |row: usize| {
        let squares = shifts.iter().map(|shifts| (shifts[row] - shifts[row - 1]).powi(2));
        squares.sum::<f64>() / (2 * shifts.len()) as f64
    };
    let distances: Vec<f64> = sequence.rows.clone().skip(1).map(distance).collect();
    let usual = *distances.clone().select_nth_unstable_by(distances.len() / 2, f64::total_cmp).1;
    let (mut ids, mut last) = (vec![0; shifts[0].len()], 0);
    for (id, distance) in ids[sequence.rows.start + 1..].iter_mut().zip(distances) {
        // Strangers are 1 apart on average, so this is the geometric mean of the two.
        last += u32::from(distance > usual.sqrt());
        *id = last;
    }
    Groups { ids, count: last as usize + 1 }
}
