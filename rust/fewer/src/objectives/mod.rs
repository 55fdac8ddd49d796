//! What a subset of columns is worth: a closure, a measure or a cross-validated model.

mod closure;
pub(crate) mod gaussian;
pub(crate) mod merit;
mod models;
pub(crate) mod partition;

use std::ops::Range;

pub use closure::{FromFn, from_fn, try_from_fn};
pub use models::{CrossValidated, Fold, Model, Scorer};
pub(crate) use models::{Output, Truth};

use crate::error::ensure;
use crate::table::check_position;
use crate::{Context, Error, Reason};

/// Scores subsets of columns, higher being better.
///
/// Subsets come in batches of moves from one parent, so an objective can keep state that makes
/// adding or dropping a column cheap. It is never asked for the empty subset.
pub trait Objective {
    /// The objective's own error, which reaches the caller of a search intact.
    type Error: From<Error>;

    /// The number of columns to choose from.
    fn n_columns(&self) -> usize;

    /// The number of scores that a subset has. It is worth their mean.
    fn n_folds(&self) -> usize {
        1
    }

    /// How the scores behave.
    fn kind(&self) -> Kind;

    /// Calls `report(i, fold, score)` for move `i` of the batch on each of its folds, in any order.
    /// Scores that are reported before an error are kept.
    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<(), Self::Error>;

    /// Columns that a search should leave out unless they are included or grouped, and why.
    fn ineligible(&self) -> Vec<(usize, Reason)> {
        Vec::new()
    }

    /// Settles a tie between subsets of one size that score as well as all columns: the lower wins.
    fn complexity(&mut self, _columns: &[usize]) -> Result<f64, Self::Error> {
        Ok(0.0)
    }
}

/// How an objective's scores behave, which decides ties and [`Size::Auto`](crate::Size::Auto).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Noisy estimates, compared exactly. The smallest subset within one standard error of the
    /// best one wins.
    Estimate,
    /// Exact values that may rise or fall with a column.
    Merit {
        /// A gain of no more than this is none.
        resolution: f64,
    },
    /// Exact values that never rise when a column is dropped. The smallest subset that scores as
    /// well as all columns wins.
    Monotone {
        /// The share of that score which may be given up.
        slack: f64,
    },
}

/// A change to a subset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Move<'a> {
    /// Columns that join, none of them in the subset.
    pub add: &'a [usize],
    /// Columns of the subset that leave.
    pub remove: &'a [usize],
}

impl Move<'_> {
    /// The columns of `parent` after this move, ascending.
    pub fn apply(&self, parent: &[usize]) -> Vec<usize> {
        let kept = parent.iter().filter(|column| !self.remove.contains(column));
        let mut columns: Vec<usize> = kept.chain(self.add).copied().collect();
        columns.sort_unstable();
        columns
    }
}

/// Subsets to score: each is the parent after one of the moves.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    /// Columns, ascending. There may be none.
    pub parent: &'a [usize],
    /// The changes to try, each on its own.
    pub moves: &'a [Move<'a>],
    /// The folds to score on.
    pub folds: Range<usize>,
}

impl Batch<'_> {
    /// Fails unless every move leads from the parent to a subset of a table's columns.
    pub(crate) fn check(&self, n_columns: usize) -> Result<(), Error> {
        ensure!(self.parent.is_sorted_by(|a, b| a < b), "the parent's columns must ascend");
        self.columns().try_for_each(|column| check_position(column, n_columns))?;
        for change in self.moves {
            let held = |column| self.parent.binary_search(column).is_ok();
            ensure!(
                change.remove.iter().all(held)
                    && !change.add.iter().any(held)
                    && change.remove.len() < self.parent.len() + change.add.len(),
                "{change:?} does not lead from the parent to a subset with a column"
            );
        }
        Ok(())
    }

    /// The parent's columns and those that join, with repeats.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.parent.iter().chain(self.moves.iter().flat_map(|change| change.add)).copied()
    }

    /// The columns that join in company, with repeats.
    pub(crate) fn joining_together(&self) -> impl Iterator<Item = usize> {
        let several = self.moves.iter().filter(|change| change.add.len() > 1);
        several.flat_map(|change| change.add).copied()
    }

    /// A bound on the number of columns in any of the subsets, the parent included.
    pub(crate) fn largest(&self) -> usize {
        self.parent.len() + self.moves.iter().map(|change| change.add.len()).max().unwrap_or(0)
    }
}

/// The mean, added up in NumPy's order so that scores tie exactly where scikit-learn's do.
pub(crate) fn mean(values: &[f64]) -> f64 {
    fn sum(values: &[f64]) -> f64 {
        if values.len() > 128 {
            let (first, second) = values.split_at(values.len() / 16 * 8);
            return sum(first) + sum(second);
        }
        let (eights, rest) = values.as_chunks::<8>();
        let lane = |i: usize| eights.iter().fold(0.0, |sum, eight| sum + eight[i]);
        let half = |i: usize| (lane(i) + lane(i + 1)) + (lane(i + 2) + lane(i + 3));
        rest.iter().fold(half(0) + half(4), |sum, value| sum + value)
    }
    sum(values) / values.len() as f64
}

/// The standard error of the mean difference between two subsets' scores on the same folds; 0 for a
/// single fold. A fold that is hard for every subset adds nothing to it.
pub(crate) fn standard_error(scores: &[f64], others: &[f64]) -> f64 {
    let (centre, n) = (mean(scores) - mean(others), scores.len() as f64);
    let squares: f64 = scores.iter().zip(others).map(|(a, b)| (a - b - centre).powi(2)).sum();
    (squares / (n - 1.0).max(1.0) / n).sqrt()
}
