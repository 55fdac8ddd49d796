//! Any function of a subset as an objective.

use super::{Batch, Kind, Objective};
use crate::{Context, Error, Result};

/// The objective that [`from_fn`] and [`try_from_fn`] make.
#[derive(Clone, Debug)]
pub struct FromFn<F> {
    n_columns: usize,
    kind: Kind,
    score: F,
}

/// An objective that calls `score` with the columns of each subset, ascending.
pub fn from_fn(
    n_columns: usize,
    mut score: impl FnMut(&[usize]) -> f64,
) -> FromFn<impl FnMut(&[usize]) -> Result<f64>> {
    try_from_fn(n_columns, move |columns| Ok(score(columns)))
}

/// As [`from_fn`], for a function that can fail. Its error ends the search and is returned as it is.
pub fn try_from_fn<E, F: FnMut(&[usize]) -> Result<f64, E>>(
    n_columns: usize,
    score: F,
) -> FromFn<F> {
    FromFn { n_columns, kind: Kind::Merit { resolution: 0.0 }, score }
}

impl<F> FromFn<F> {
    /// Promises that the score never rises when a column is dropped, as
    /// [`BranchAndBound`](crate::search::BranchAndBound) needs.
    pub fn monotone(self) -> Self {
        Self { kind: Kind::Monotone { slack: 0.0 }, ..self }
    }
}

impl<E: From<Error>, F: FnMut(&[usize]) -> Result<f64, E>> Objective for FromFn<F> {
    type Error = E;

    fn n_columns(&self) -> usize {
        self.n_columns
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<(), E> {
        for (i, change) in batch.moves.iter().enumerate() {
            context.check()?;
            report(i, 0, (self.score)(&change.apply(batch.parent))?);
        }
        Ok(())
    }
}
