//! Recursive feature elimination.

mod factor;
mod machine;
mod newton;
mod rows;
mod solver;
mod svm;
#[cfg(test)]
mod tests;

pub use svm::LinearSvm;

use crate::error::ensure;
use crate::objectives::{mean, standard_error};
use crate::search::space::{Constraints, Space};
use crate::{Context, Error, Selection, Size, Step, Stop};

/// A model that says how much each of its columns matters.
pub trait Importances {
    /// The model's own error, which reaches the caller intact.
    type Error: From<Error>;

    /// The number of columns to choose from.
    fn n_columns(&self) -> usize;

    /// Fits on `columns`, which ascend and are among those of the last call. Returns the importance
    /// of each, and the score on held-out rows if the model has any.
    fn fit(
        &mut self,
        columns: &[usize],
        context: &Context,
    ) -> Result<(Vec<f64>, Option<f64>), Self::Error>;
}

/// How many columns go in each step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// This many.
    Count(usize),
    /// This share of those that remain, and at least one.
    Share(f64),
}

impl Default for Pace {
    fn default() -> Self {
        Self::Count(1)
    }
}

/// Recursive feature elimination (Guyon and others, 2002): fit a model, drop the least important
/// columns, and repeat. The picks are listed with the last to go first.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, LinearSvm, Rfe, Size, Table, Target};
///
/// let x = Array2::from_shape_fn((80, 20), |(i, j)| ((i * i * (j + 2)) as f64).sin());
/// let y: Vec<bool> = x.rows().into_iter().map(|row| 2.0 * row[7] > row[3]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let rfe = Rfe { size: Size::Count(2), ..Rfe::default() };
/// let selection = LinearSvm::default().eliminate(&data, &rfe, &[], &Context::default())?;
/// assert_eq!(selection.picks, [7, 3]);
/// # Ok::<(), fewer::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rfe {
    /// How many columns to keep. [`Size::Auto`] is the fewest whose held-out score is within one
    /// standard error of the best.
    pub size: Size,
    /// The least that [`Size::Auto`] keeps. It never keeps fewer than one.
    pub min_size: usize,
    /// How many go in each step.
    pub pace: Pace,
    /// Columns that stay in the model throughout. They count towards the size.
    pub include: Vec<usize>,
    /// Columns that never enter it.
    pub exclude: Vec<usize>,
    /// Columns that go together, by the sum of their importances, and count as one.
    pub groups: Vec<Vec<usize>>,
}

/// One fit, and the units that went after it, the least important first.
struct Round {
    held_out: Option<f64>,
    gone: Vec<usize>,
    /// The highest importance among them.
    threshold: f64,
}

impl Rfe {
    /// The held-out score at each size, when the elimination runs inside one fold.
    pub fn curve<M: Importances>(
        &self,
        model: &mut M,
        context: &Context,
    ) -> Result<Vec<f64>, M::Error> {
        let space = self.space(model.n_columns())?;
        let scores = self.rounds(&space, model, space.floor, context)?.into_iter();
        let missing =
            || Error::Invalid("a held-out score is missing, NaN or infinite".into()).into();
        scores
            .map(|round| round.held_out.filter(|score| score.is_finite()).ok_or_else(missing))
            .collect()
    }

    /// Eliminates with a model of all rows. [`Size::Auto`] needs the [`curve`](Self::curve) of
    /// each fold, and a count needs none.
    pub fn run<M: Importances>(
        &self,
        model: &mut M,
        curves: &[Vec<f64>],
        context: &Context,
    ) -> Result<Selection, M::Error> {
        let space = self.space(model.n_columns())?;
        // Going on past the size puts the picks in order.
        let rounds = self.rounds(&space, model, space.floor.min(1), context)?;
        let mut size = space.n_units();
        let mut sizes = Vec::new();
        for round in &rounds {
            sizes.extend((size >= space.floor).then_some(size));
            size -= round.gone.len();
        }
        ensure!(
            !space.auto || (!curves.is_empty() && curves.iter().all(|c| c.len() == sizes.len())),
            "choosing the size needs folds, and a score for each size on each of them"
        );
        let mut path: Vec<Step> = vec![Step::default(); sizes.len()];
        path[0].added = space.columns(&space.outside(&[]));
        for (step, round) in path[1..].iter_mut().zip(&rounds) {
            (step.removed, step.score) = (space.expand(&round.gone).collect(), round.threshold);
        }
        let mut kept = space.floor;
        if space.auto {
            for (i, step) in path.iter_mut().enumerate() {
                step.fold_scores = curves.iter().map(|curve| curve[i]).collect();
                step.score = mean(&step.fold_scores);
            }
            let best = path.iter().max_by(|a, b| a.score.total_cmp(&b.score));
            let is_close = |step: &Step| {
                let error = |best: &Step| standard_error(&best.fold_scores, &step.fold_scores);
                best.is_some_and(|best| step.score >= best.score - error(best))
            };
            kept = sizes[path.iter().rposition(is_close).unwrap_or(0)];
        }
        let order = rounds.iter().rev().flat_map(|round| round.gone.iter().rev());
        let units: Vec<usize> = order.copied().take(kept).collect();
        Ok(Selection {
            picks: space.included.iter().copied().chain(space.expand(&units)).collect(),
            path,
            scores: None,
            pvalues: None,
            assumption: None,
            reasons: space.reasons(&units),
            stop: if space.exact { Stop::Size } else { Stop::Finished },
        })
    }

    fn space(&self, n_columns: usize) -> Result<Space, Error> {
        match self.pace {
            Pace::Count(count) => ensure!(count > 0, "a step must drop at least one column"),
            Pace::Share(share) => {
                ensure!(share > 0.0 && share < 1.0, "a step's share must be in (0, 1)")
            }
        }
        let Self { size, min_size, include, exclude, groups, .. } = self.clone();
        Space::new(
            n_columns,
            &Constraints { size, min_size, include, exclude, groups, ..Constraints::default() },
        )
    }

    /// Fits at every size down to `last`, never stepping over the floor. After the last fit all go.
    fn rounds<M: Importances>(
        &self,
        space: &Space,
        model: &mut M,
        last: usize,
        context: &Context,
    ) -> Result<Vec<Round>, M::Error> {
        let mut units = space.outside(&[]);
        let mut columns = space.columns(&units);
        let mut weights = vec![0.0; model.n_columns()];
        let mut rounds = Vec::new();
        loop {
            context.report("eliminating", space.n_units() - units.len(), Some(space.n_units()))?;
            let (importances, held_out) = model.fit(&columns, context)?;
            ensure!(
                importances.len() == columns.len()
                    && !importances.iter().any(|value| value.is_nan()),
                "the model must give a number for each of its {} columns as importances",
                columns.len()
            );
            columns.iter().zip(importances).for_each(|(&column, value)| weights[column] = value);
            let count = match self.pace {
                Pace::Count(count) => count,
                Pace::Share(share) => ((share * units.len() as f64) as usize).max(1),
            };
            let is_last = units.len() <= last;
            let stop = if units.len() > space.floor { space.floor } else { last };
            let count = if is_last { units.len() } else { count.min(units.len() - stop) };
            let weight = |unit: usize| space.unit(unit).iter().map(|&column| weights[column]).sum();
            let weakest = weakest(units.iter().map(|&unit| (weight(unit), unit)), count);
            let threshold = weakest.last().map_or(0.0, |&(weight, _)| weight);
            let gone: Vec<usize> = weakest.into_iter().map(|(_, unit)| unit).collect();
            remove(&mut units, gone.clone());
            remove(&mut columns, space.expand(&gone).collect());
            rounds.push(Round { held_out, gone, threshold });
            if is_last {
                return Ok(rounds);
            }
        }
    }
}

/// Takes some values out of an ascending list that holds them.
fn remove(ascending: &mut Vec<usize>, mut gone: Vec<usize>) {
    gone.sort_unstable();
    let mut gone = gone.iter().peekable();
    ascending.retain(|value| gone.next_if_eq(&value).is_none());
}

/// The `count` lowest weights, rising; of equals, the lowest unit first.
fn weakest(weighted: impl Iterator<Item = (f64, usize)>, count: usize) -> Vec<(f64, usize)> {
    if count == 1 {
        return weighted
            .reduce(|low, next| if next.0 < low.0 { next } else { low })
            .into_iter()
            .collect();
    }
    let mut weighted: Vec<(f64, usize)> = weighted.collect();
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    weighted.truncate(count);
    weighted
}
