//! Drops candidates whose first folds show that they cannot plausibly win.
//!
//! A score is taken as the candidate's worth, plus the fold's ease, plus noise. The noise is pooled
//! over candidates and recent batches, which allows a verdict after a single fold.

use std::cmp::Ordering;

use crate::objectives::mean;

/// A candidate goes once it trails by this many standard errors.
const MARGIN: f64 = 1.645;
/// The degrees of freedom that the noise must rest on before any candidate goes.
const ENOUGH: f64 = 10.0;
/// Candidates beyond those wanted that stay regardless: the best ones vary most between folds.
const SPARE: usize = 2;
/// Equal scores are no coincidence among this many, if they are also thrice any other such set.
const CROWD: usize = 8;
/// A crowd in the lead may only have met easy folds, until it has seen this many.
const CONVINCING: usize = 3;

#[derive(Default)]
pub(super) struct Race {
    squares: f64,
    freedom: f64,
    /// Whether a crowd has held together for long, so that later ones need no such proof.
    crowds_hold: bool,
}

impl Race {
    /// Whether enough candidates could go to pay for another round.
    pub fn is_worthwhile(candidates: usize, wanted: usize) -> bool {
        candidates / 2 > wanted.saturating_add(SPARE)
    }

    /// Which candidates may still be among the best `wanted`, given their first scores of `n_folds`.
    pub fn survivors(&mut self, scores: &[&[f64]], n_folds: usize, wanted: usize) -> Vec<bool> {
        let seen = scores[0].len();
        let means: Vec<f64> = scores.iter().map(|scores| mean(scores)).collect();
        if seen > 1 {
            self.learn(scores, &means);
        }
        if self.freedom < ENOUGH {
            return vec![true; scores.len()];
        }
        // The variance of a difference over the folds seen, as an estimate of it over all folds.
        let unseen = 1.0 / seen as f64 - 1.0 / n_folds as f64;
        let error = (2.0 * unseen * self.squares / self.freedom).sqrt();
        let mut ranked = means.clone();
        ranked.sort_by(|a, b| b.total_cmp(a));
        let bar = (ranked[wanted - 1] - MARGIN * error).min(ranked[wanted + SPARE - 1]);
        let mut survivors: Vec<bool> = means.iter().map(|&mean| mean >= bar).collect();
        // Of candidates that act alike the first would win a tie, so a few can stand for the rest.
        let crowd = crowd(scores);
        self.crowds_hold |= !crowd.is_empty() && seen >= CONVINCING;
        if self.crowds_hold || crowd.first().is_some_and(|&first| means[first] < ranked[wanted - 1])
        {
            crowd.into_iter().skip(wanted + SPARE).for_each(|i| survivors[i] = false);
        }
        survivors
    }

    /// Adds the residuals of a table of candidates by folds. Older tables fade.
    fn learn(&mut self, scores: &[&[f64]], means: &[f64]) {
        let (seen, count) = (scores[0].len(), scores.len());
        self.squares /= 2.0;
        self.freedom = self.freedom / 2.0 + ((seen - 1) * (count - 1)) as f64;
        for fold in 0..seen {
            let gaps: Vec<f64> = scores.iter().zip(means).map(|(s, mean)| s[fold] - mean).collect();
            let ease = mean(&gaps);
            self.squares += gaps.iter().map(|gap| (gap - ease).powi(2)).sum::<f64>();
        }
    }
}

/// The candidates whose scores are all equal beyond coincidence, as when a tree ignores their columns.
fn crowd(scores: &[&[f64]]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[a].partial_cmp(scores[b]).unwrap_or(Ordering::Equal));
    let mut sets: Vec<&[usize]> = order.chunk_by(|&a, &b| scores[a] == scores[b]).collect();
    sets.sort_by_key(|set| set.len());
    let largest = sets.pop().unwrap_or_default();
    let is_crowd = largest.len() >= CROWD.max(3 * sets.last().map_or(0, |set| set.len()));
    if is_crowd { largest.to_vec() } else { Vec::new() }
}
