//! A variable as a few standardized scores of its levels, and how alike those are in pairs of rows.

use std::f64::consts::PI;

use crate::kernels::{LANES, Lanes};
use crate::measures::groups::Groups;
use crate::measures::information::ratio;
use crate::measures::trend::normal_scores;

/// The lane that says whether the value is missing.
const MISSING: usize = LANES - 1;

/// What the levels of a variable are.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub is_ordered: bool,
    /// Whether the last level holds the missing values.
    pub has_missing: bool,
    /// The most bins that tests cut it into.
    pub n_bins: usize,
}

/// For each level, its scores: one for a shift, one for spread, then ever finer waves, and last one
/// for being missing. A lane has mean 0 and variance 1 over the levels' `totals`, or is all 0.
pub(super) fn level_scores(totals: &[f64], kind: Kind) -> Vec<Lanes<f64>> {
    let known = totals.len() - usize::from(kind.has_missing);
    let mut levels: Vec<usize> = (0..known).filter(|&level| totals[level] > 0.0).collect();
    if !kind.is_ordered {
        levels.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    }
    let shifts = normal_scores(&levels.iter().map(|&level| totals[level]).collect::<Vec<_>>());
    let waves = levels.len().min(if kind.is_ordered { kind.n_bins } else { LANES }).min(LANES);
    let mut scores = vec![[0.0; LANES]; totals.len()];
    for (place, (&level, shift)) in levels.iter().zip(shifts).enumerate() {
        let angle = PI * (place as f64 + 0.5) / levels.len() as f64;
        scores[level][0] = shift;
        (2..waves).for_each(|wave| scores[level][wave - 1] = (angle * wave as f64).cos());
    }
    scores[known..].iter_mut().for_each(|missing| missing[MISSING] = 1.0);
    let total: f64 = totals.iter().sum();
    for lane in 0..LANES {
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            scores.iter().zip(totals).map(|(own, rows)| term(own[lane]) * rows).sum::<f64>() / total
        };
        let mean = mean_of(&|score| score);
        let variance = mean_of(&|score| (score - mean).powi(2));
        let scale = if variance > 1e-12 { variance.sqrt().recip() } else { 0.0 };
        scores.iter_mut().for_each(|own| own[lane] = (own[lane] - mean) * scale);
    }
    scores
}

/// A variable's level and scores in each row.
pub(super) struct Variable {
    pub levels: Groups,
    pub is_ordered: bool,
    pub scores: Scores,
}

impl Variable {
    pub fn new(levels: Groups, kind: Kind, frequencies: &[f64]) -> Self {
        let mut totals = vec![0.0; levels.count];
        levels.ids.iter().zip(frequencies).for_each(|(&id, rows)| totals[id as usize] += rows);
        let of_level = level_scores(&totals, kind);
        let scores = Scores(levels.ids.iter().map(|&id| of_level[id as usize]).collect());
        Self { levels, is_ordered: kind.is_ordered, scores }
    }

    /// What is left of `scores` once this variable has predicted them.
    pub fn residual_of(&self, scores: &Scores) -> Scores {
        if !self.is_ordered {
            return scores.within(&self.levels);
        }
        let (mut rest, n) = (scores.clone(), scores.0.len() as f64);
        for lane in [0, MISSING] {
            let sums = sum(rest.0.iter().zip(&self.scores.0).map(|(u, v)| u.map(|u| u * v[lane])));
            for (u, v) in rest.0.iter_mut().zip(&self.scores.0) {
                *u = each(u, &sums, |u, sum| u - v[lane] * sum / n);
            }
        }
        rest
    }
}

/// Centred scores, row after row.
#[derive(Clone)]
pub(super) struct Scores(pub Vec<Lanes<f64>>);

impl Scores {
    /// Each row less the mean of its group.
    pub fn within(&self, groups: &Groups) -> Self {
        let mut sums = vec![([0.0; LANES], 0.0); groups.count];
        for (row, &id) in self.0.iter().zip(&groups.ids) {
            let (sum, count) = &mut sums[id as usize];
            (*sum, *count) = (each(sum, row, |a, b| a + b), *count + 1.0);
        }
        sums.iter_mut().for_each(|(sum, count)| *sum = sum.map(|sum| sum / *count));
        let centre = |(row, &id): (_, &u32)| each(row, &sums[id as usize].0, |a, b| a - b);
        Self(self.0.iter().zip(&groups.ids).map(centre).collect())
    }
}

/// The correlation between the two rows of some pairs: in shift, in spread, in being missing, and
/// on average over all lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Likeness(pub [f64; 4]);

impl Likeness {
    /// From each lane's mean product over the pairs, and its variance.
    pub fn new(covariances: Lanes<f64>, variances: Lanes<f64>) -> Self {
        let variances = variances.map(|variance| if variance > 1e-9 { variance } else { 0.0 });
        let lanes = each(&covariances, &variances, ratio);
        let varying = variances.iter().filter(|&&variance| variance > 0.0).count();
        let mean = ratio(lanes.iter().sum(), varying as f64);
        Self([lanes[0], lanes[1], lanes[MISSING], mean])
    }

    pub fn mean(&self) -> f64 {
        self.0[3]
    }

    pub fn strongest(&self) -> f64 {
        self.0.into_iter().fold(f64::NEG_INFINITY, f64::max)
    }
}

#[inline(always)]
pub(super) fn each(a: &Lanes<f64>, b: &Lanes<f64>, op: impl Fn(f64, f64) -> f64) -> Lanes<f64> {
    std::array::from_fn(|lane| op(a[lane], b[lane]))
}

#[inline(always)]
pub(super) fn sum(rows: impl Iterator<Item = Lanes<f64>>) -> Lanes<f64> {
    rows.fold([0.0; LANES], |total, row| each(&total, &row, |a, b| a + b))
}
