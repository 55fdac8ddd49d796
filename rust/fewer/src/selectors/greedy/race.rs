//! The one greedy step: which candidate scores best, for as few terms as will tell.

use super::criterion::{Criterion, Terms};
use crate::Result;
use crate::kernels::LANES;
use crate::selectors::ledger::tied_with;

/// Gives the terms of candidates for one pick.
pub(super) trait TermSource {
    fn terms(&mut self, columns: &[usize], pick: usize, race: &Race) -> Result<Vec<f64>>;
}

/// The candidates of a greedy search, with their terms so far.
pub(super) struct Race {
    criterion: Criterion,
    is_lazy: bool,
    /// For every column of the table.
    terms: Vec<Terms>,
    /// The columns in the running, ascending.
    pub running: Vec<usize>,
}

impl Race {
    pub fn new(criterion: Criterion, is_lazy: bool, relevance: &[f64]) -> Self {
        let terms = relevance.iter().copied().map(Terms::new).collect();
        Self { criterion, is_lazy: is_lazy && criterion.is_lazy(), terms, running: Vec::new() }
    }

    fn score(&self, column: usize, picks: usize) -> f64 {
        self.criterion.score(&self.terms[column], picks)
    }

    /// The `count` candidates that lead on the terms that they have, best first.
    pub fn leaders(&self, count: usize) -> Vec<usize> {
        let score = |column: usize| self.score(column, self.terms[column].seen);
        let mut leaders = take_best(
            &mut self.running.iter().map(|&column| (score(column), column)).collect(),
            count,
        );
        leaders.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        leaders
    }

    /// Takes the best candidate out of the running, and returns it with its score.
    pub fn winner(
        &mut self,
        picks: &[usize],
        source: &mut dyn TermSource,
    ) -> Result<Option<(usize, f64)>> {
        let k = picks.len();
        let mut best = f64::NEG_INFINITY;
        let mut finishers = Vec::new();
        if self.is_lazy && k > 0 {
            // The likeliest few set a score that most others cannot reach, whatever their terms.
            let mut batch = self.best_bounds(k);
            self.catch_up(&mut batch, picks, &mut best, source)?;
            let reachable = |race: &Self, column: usize, best: f64| {
                Some((race.score(column, k), column)).filter(|(bound, _)| *bound >= tied_with(best))
            };
            let mut rivals: Vec<_> =
                self.running.iter().filter_map(|&column| reachable(self, column, best)).collect();
            let mut size = 4 * LANES;
            while !rivals.is_empty() {
                batch = take_best(&mut rivals, size);
                self.catch_up(&mut batch, picks, &mut best, source)?;
                finishers.append(&mut batch);
                rivals.retain(|&(bound, _)| bound >= tied_with(best));
                size *= 8;
            }
        } else {
            finishers.clone_from(&self.running);
            self.catch_up(&mut finishers, picks, &mut best, source)?;
        }
        let floor = tied_with(best);
        let winner = finishers.into_iter().filter(|&column| self.score(column, k) >= floor).min();
        Ok(winner.map(|column| {
            self.running.remove(self.running.partition_point(|&other| other < column));
            (column, self.score(column, k))
        }))
    }

    /// The few candidates with the highest bounds, in one scan.
    fn best_bounds(&self, picks: usize) -> Vec<usize> {
        let (mut top, mut floor) = (Vec::new(), f64::NEG_INFINITY);
        for &column in &self.running {
            let bound = self.score(column, picks);
            if bound > floor {
                top.insert(top.partition_point(|&(other, _)| other >= bound), (bound, column));
                floor = top.drain(top.len().min(LANES)..).next().map_or(floor, |(bound, _)| bound);
            }
        }
        top.into_iter().map(|(_, column)| column).collect()
    }

    /// Adds the terms that `columns` lack, and raises `best`. A lazy race drops those of them that
    /// fall out of reach on the way.
    fn catch_up(
        &mut self,
        columns: &mut Vec<usize>,
        picks: &[usize],
        best: &mut f64,
        source: &mut dyn TermSource,
    ) -> Result<()> {
        let k = picks.len();
        let first = columns.iter().map(|&column| self.terms[column].seen).min().unwrap_or(k);
        for (seen, &pick) in picks.iter().enumerate().skip(first) {
            let due: Vec<usize> =
                columns.iter().copied().filter(|&column| self.terms[column].seen == seen).collect();
            if due.is_empty() {
                continue;
            }
            for (&column, term) in due.iter().zip(source.terms(&due, pick, self)?) {
                self.terms[column].add(term);
            }
            if self.is_lazy {
                columns.retain(|&column| self.score(column, k) >= tied_with(*best));
            }
        }
        *best = columns.iter().map(|&column| self.score(column, k)).fold(*best, f64::max);
        Ok(())
    }
}

/// Removes the `count` highest from `scored`, and returns their columns.
fn take_best(scored: &mut Vec<(f64, usize)>, count: usize) -> Vec<usize> {
    let rest = scored.len().saturating_sub(count);
    if rest > 0 {
        scored.select_nth_unstable_by(rest, |a, b| a.0.total_cmp(&b.0));
    }
    let mut columns: Vec<usize> = scored.drain(rest..).map(|(_, column)| column).collect();
    columns.sort_unstable();
    columns
}
