//! The one greedy step: which candidate scores best, for as few terms as will tell.

use super::criterion::{Criterion, Terms};
use crate::Result;
use crate::kernels::LANES;
use crate::selectors::ledger::tied_with;

/// Gives the terms of candidates for one pick.
pub(crate) trait TermSource {
    fn terms(&mut self, columns: &[usize], pick: usize, race: &Race) -> Result<Vec<f64>>;
}

/// The candidates of a greedy search, with their terms so far.
pub(crate) struct Race {
    criterion: Criterion,
    is_lazy: bool,
    /// For every column of the table.
    terms: Vec<Terms>,
    /// What each can never exceed: most columns of a wide table fail this cheapest of tests.
    ceilings: Vec<f64>,
    /// The columns in the running, ascending.
    pub running: Vec<usize>,
    runners_up: Vec<usize>,
}

impl Race {
    pub fn new(criterion: Criterion, is_lazy: bool, relevance: &[f64]) -> Self {
        let ceilings = relevance.iter().map(|&relevance| criterion.ceiling(relevance)).collect();
        let terms = relevance.iter().copied().map(Terms::new).collect();
        Self {
            criterion,
            is_lazy: is_lazy && criterion.is_lazy(),
            terms,
            ceilings,
            running: Vec::new(),
            runners_up: Vec::new(),
        }
    }

    pub fn terms(&self, column: usize) -> &Terms {
        &self.terms[column]
    }

    /// Takes these ascending columns out of the running, if they are in it.
    pub fn withdraw(&mut self, columns: &[usize]) {
        if let [column] = columns {
            if let Ok(place) = self.running.binary_search(column) {
                self.running.remove(place);
            }
        } else if !columns.is_empty() {
            self.running.retain(|column| columns.binary_search(column).is_err());
        }
    }

    /// Gives every running column all its terms.
    pub fn update(&mut self, picks: &[usize], source: &mut dyn TermSource) -> Result<()> {
        self.catch_up(self.running.clone(), picks, &mut { f64::NEG_INFINITY }, source).map(drop)
    }

    #[inline]
    pub fn score(&self, column: usize, picks: usize) -> f64 {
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
            // A few likely ones set a score that most others cannot reach, whatever their terms.
            let mut likely = std::mem::take(&mut self.runners_up);
            likely.retain(|column| self.running.binary_search(column).is_ok());
            if likely.len() < LANES {
                likely = self.leaders(8 * LANES);
            }
            self.catch_up(likely.clone(), picks, &mut best, source)?;
            let mut rivals = self.within_reach(k, tied_with(best));
            let mut size = 4 * LANES;
            while !rivals.is_empty() {
                finishers.extend(self.catch_up(
                    take_best(&mut rivals, size),
                    picks,
                    &mut best,
                    source,
                )?);
                let floor = tied_with(best);
                rivals.retain(|&(bound, _)| bound >= floor);
                // If the best bounds have not thinned the field by now, the next will not either.
                size = if size < 256 { 8 * size } else { usize::MAX };
            }
            let mut near = likely;
            near.extend(finishers.iter().take(1024));
            near.sort_unstable();
            near.dedup();
            let scored = near.into_iter().map(|column| (self.score(column, k), column));
            self.runners_up = take_best(&mut scored.collect(), 8 * LANES);
        } else {
            finishers = self.catch_up(self.running.clone(), picks, &mut best, source)?;
        }
        let floor = tied_with(best);
        let winner = finishers.into_iter().filter(|&column| self.score(column, k) >= floor).min();
        Ok(winner.map(|column| {
            self.withdraw(&[column]);
            (column, self.score(column, k))
        }))
    }

    /// The candidates whose bound is at least `floor`, with that bound.
    fn within_reach(&self, picks: usize, floor: f64) -> Vec<(f64, usize)> {
        // Whether a bound reaches the floor is hard to predict, so it moves a cursor, not a branch.
        let (mut rivals, mut count) = (vec![(0.0, 0); 64], 0);
        for &column in self.running.iter().filter(|&&column| self.ceilings[column] >= floor) {
            if count == rivals.len() {
                rivals.resize(4 * count, (0.0, 0));
            }
            let bound = self.score(column, picks);
            rivals[count] = (bound, column);
            count += usize::from(bound >= floor);
        }
        rivals.truncate(count);
        rivals
    }

    /// Adds the terms that `columns` lack, raises `best`, and returns them. A lazy race leaves
    /// behind those that fall out of reach on the way.
    fn catch_up(
        &mut self,
        columns: Vec<usize>,
        picks: &[usize],
        best: &mut f64,
        source: &mut dyn TermSource,
    ) -> Result<Vec<usize>> {
        let (k, floor) = (picks.len(), tied_with(*best));
        let mut by_seen = vec![Vec::new(); k + 1];
        by_seen[k].reserve(columns.len());
        columns.into_iter().for_each(|column| by_seen[self.terms[column].seen].push(column));
        for (seen, &pick) in picks.iter().enumerate() {
            let due = std::mem::take(&mut by_seen[seen]);
            if due.is_empty() {
                continue;
            }
            for (&column, term) in due.iter().zip(source.terms(&due, pick, self)?) {
                self.terms[column].add(term);
                if !self.is_lazy || self.score(column, k) >= floor {
                    by_seen[seen + 1].push(column);
                }
            }
        }
        let done = by_seen.swap_remove(k);
        *best = done
            .iter()
            .map(|&column| self.score(column, k))
            .fold(*best, |a, b| if b > a { b } else { a });
        Ok(done)
    }
}

/// Removes the `count` highest from `scored`, with any that equal them, and returns their columns.
fn take_best(scored: &mut Vec<(f64, usize)>, count: usize) -> Vec<usize> {
    if scored.len() <= count {
        return scored.drain(..).map(|(_, column)| column).collect();
    }
    // The rest keep their order, which is that of the columns in memory.
    let mut scores: Vec<f64> = scored.iter().map(|(score, _)| *score).collect();
    let lowest = *scores.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1;
    scored.extract_if(.., |(score, _)| *score >= lowest).map(|(_, column)| column).collect()
}
