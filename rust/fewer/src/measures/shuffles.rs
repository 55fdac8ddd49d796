//! A test against chance for scores that have no known distribution: score shuffled rows too.

use super::significance::f_tail;
use crate::tally::scramble;

/// The most degrees of freedom that the tail beyond all shuffles is taken to have.
const TAIL_FREEDOM: f64 = 5.0;

/// How many shuffles to make if each takes `cost` nanoseconds: enough to reach p = 0.05 for the best
/// of any number of columns, and more while they are cheap.
pub(crate) fn count(cost: usize) -> usize {
    (50_000_000 / cost.max(1)).clamp(20, 100)
}

/// The positions below `len` in the order that `seed` fixes.
pub(crate) fn permutation(len: usize, seed: u64) -> Vec<u32> {
    let mut order: Vec<u32> = (0..len as u32).collect();
    for i in 1..len {
        let random = u128::from(scramble(scramble(seed).wrapping_add(i as u64)));
        order.swap(i, ((random * (i as u128 + 1)) >> 64) as usize);
    }
    order
}

/// Where each position stands in a permutation.
pub(crate) fn inverse(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&position, place)| places[position as usize] = place);
    places
}

/// In how many shuffles some column stands out more than any does in truth. `scores` is as for
/// [`pvalues`]. With few shuffles a column's own variance is unsure, so the usual one is added.
pub(crate) fn beating_the_truth(scores: &[Vec<f64>], columns: &[usize]) -> usize {
    let others = (scores.len() - 1) as f64;
    let top = |&column: &usize| {
        let own = |run: usize| scores[run][column];
        let top = (0..scores.len()).max_by(|&a, &b| own(a).total_cmp(&own(b))).unwrap_or(0);
        let rest = || (0..scores.len()).filter(|&run| run != top).map(own);
        let mean = rest().sum::<f64>() / others;
        (top, own(top) - mean, rest().map(|score| (score - mean).powi(2)).sum::<f64>())
    };
    let tops: Vec<_> = columns.iter().map(top).collect();
    let mut squares: Vec<f64> = tops.iter().map(|top| top.2).collect();
    let usual = *squares.select_nth_unstable_by(columns.len() / 2, f64::total_cmp).1;
    let mut best = vec![0.0; scores.len()];
    for (run, excess, squares) in tops {
        best[run] = f64::max(best[run], excess / (squares + usual + 1e-24).sqrt());
    }
    best[1..].iter().filter(|&&other| other >= best[0]).count()
}

/// The p-value of each of `columns`, and 1 for the others. `scores[0]` holds the true scores and
/// the rest those of the shuffles.
///
/// Each score is measured against the mean and spread of its column's other scores. That puts all
/// columns on one scale, so their shuffles are pooled, and a few reach small p-values.
pub(crate) fn pvalues(scores: &[Vec<f64>], columns: &[usize]) -> Vec<f64> {
    let runs = scores.len() as f64;
    let (mut observed, mut chance) = (Vec::new(), Vec::new());
    for &column in columns {
        let values = || scores.iter().map(|scores| scores[column]);
        let mean = values().sum::<f64>() / runs;
        let norm = values().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
        let mut standard = values().map(|v| if norm > 1e-12 { (v - mean) / norm } else { 0.0 });
        observed.extend(standard.next());
        chance.extend(standard);
    }
    chance.sort_unstable_by(f64::total_cmp);
    let mut pvalues = vec![1.0; scores[0].len()];
    for (&column, &z) in columns.iter().zip(&observed) {
        let above = chance.len() - chance.partition_point(|&other| other < z - 1e-9);
        pvalues[column] = (1 + above) as f64 / (1 + chance.len()) as f64;
        if above == 0 {
            // Beyond every shuffle, Student's t says how far beyond. Scores are often heavy-tailed.
            let share = z * z * runs / (runs - 1.0);
            let square = (runs - 2.0) * share / (1.0 - share).max(1e-300);
            pvalues[column] =
                pvalues[column].min(f_tail(square, 1.0, TAIL_FREEDOM.min(runs - 2.0)) / 2.0);
        }
    }
    pvalues
}
