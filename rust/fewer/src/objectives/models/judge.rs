//! Spreads a batch over the threads, and turns a model's outputs into scores.

use super::Scorer;
use super::design::Design;
use crate::context::concat;
use crate::kernels::LANES;
use crate::memory::Buffer;
use crate::objectives::{Batch, Move};
use crate::{Context, Result};

/// A thread takes moves for about this many nanoseconds at a time.
const PORTION: usize = 40_000;

/// What a model's outputs are. For classes there is one for each, and the highest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    Numbers,
    /// Decision values without probabilities.
    Margins,
    /// Decision values that are also log-probabilities, but for a constant.
    Logits,
    /// The same, where scikit-learn ranks rows by the probabilities, which can tie at 0 and 1.
    LogJoints,
    Probabilities,
}

/// A batch to score.
pub(super) struct Task<'a> {
    pub design: &'a Design,
    pub batch: &'a Batch<'a>,
    pub scorer: Scorer,
    pub output: Output,
    pub context: &'a Context<'a>,
}

/// One thread's room for outputs, and the scores that it has given.
#[derive(Default)]
pub(super) struct Judge {
    room: Buffer<f64>,
    pub scores: Vec<f64>,
}

impl Judge {
    /// Scores the outputs that `predict` writes: a row of the fold's test places for each class.
    pub fn score(
        &mut self,
        task: &Task,
        fold: usize,
        predict: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let truth = &task.design.parts[fold].truth;
        let room = self.room.scratch((task.design.n_outputs() + 1) * truth.width())?;
        let (spare, outputs) = room.split_at_mut(truth.width());
        predict(outputs)?;
        self.scores.push(task.scorer.score(task.output, outputs, truth, spare));
        Ok(())
    }
}

impl Task<'_> {
    /// Makes something for each fold of the batch, at `cost` nanoseconds each.
    pub fn each_fold<P: Send>(
        &self,
        cost: usize,
        make: impl Fn(usize) -> Result<P> + Sync,
    ) -> Result<Vec<P>> {
        let folds = self.batch.folds.clone();
        self.context.map(cost.saturating_mul(folds.len()), folds, || (), |(), fold| make(fold))
    }

    /// Has `score` judge portions of the moves on each fold, given that fold's entry of `parents`.
    /// A move takes about `cost` nanoseconds. Portions are whole vectors of moves if `vectors`.
    pub fn each_move<P: Sync, S: Default>(
        &self,
        parents: &[P],
        (cost, vectors): (usize, bool),
        score: impl Fn(&P, &[Move], &mut S, &mut Judge) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let moves = self.batch.moves;
        let portion = (PORTION / cost.max(1) + 1).next_multiple_of(if vectors { LANES } else { 1 });
        let portions: Vec<(&P, &[Move])> = (parents.iter())
            .flat_map(|parent| moves.chunks(portion).map(move |moves| (parent, moves)))
            .collect();
        let work = cost.saturating_mul(moves.len() * parents.len());
        let scratch = <(S, Judge)>::default;
        let scores = self.context.map(
            work,
            portions.into_iter(),
            scratch,
            |(room, judge), (parent, moves)| {
                score(parent, moves, room, judge)?;
                Ok(std::mem::take(&mut judge.scores))
            },
        )?;
        Ok(concat(scores))
    }
}
