//! What Relief scores by chance: a shuffled column beside the real ones.
//!
//! Shuffled labels would not do. Where some columns separate the classes, a row's nearest misses
//! are farther away than its nearest hits in every column, so noise scores above 0.

use crate::Result;
use crate::measures::shuffles::{self, permutation};
use crate::measures::significance::discoveries;

/// The shuffles of all tested columns, and how many are made before it may be clear that no column
/// stands out.
pub(super) const SHUFFLES: usize = 20;
const FEWEST_SHUFFLES: usize = 4;
/// Columns that stand out are shuffled again this often, in up to this many sets.
const CONFIRMATIONS: usize = 4;
const SETS: usize = 8;

/// The p-values of the `tested` columns, and 1 for the others, for use at the false-discovery rate
/// `level`. `shuffled` gives every column's score with some columns shuffled, for a seed.
pub(super) fn pvalues(
    scores: &[f64],
    tested: &[usize],
    level: f64,
    mut shuffled: impl FnMut(&[usize], u64) -> Result<Vec<f64>>,
) -> Result<Vec<f64>> {
    let mut runs = vec![scores.to_vec()];
    if tested.is_empty() {
        return Ok(vec![1.0; scores.len()]);
    }
    for count in 1..=SHUFFLES {
        runs.push(shuffled(tested, count as u64)?);
        if count >= FEWEST_SHUFFLES && 8 * shuffles::beating_the_truth(&runs, tested) > count {
            // So few shuffles say nothing of what lies beyond them all.
            let least = 1.0 / (1 + count * tested.len()) as f64;
            return Ok(shuffles::pvalues(&runs, tested).iter().map(|p| p.max(least)).collect());
        }
    }
    // Columns that matter only together lift the noise beside them, and were shuffled with it. So
    // each finding loses what it scores when shuffled with most other findings left in place.
    let pvalues = shuffles::pvalues(&runs, tested);
    let passed = discoveries(&pvalues, tested, level);
    let mut found: Vec<usize> = tested.iter().copied().filter(|&column| passed[column]).collect();
    found.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let mut lifts = vec![0.0; scores.len()];
    for round in (0..CONFIRMATIONS).filter(|_| found.len() > 1) {
        let order = permutation(found.len(), round as u64);
        let order: Vec<usize> = order.into_iter().map(|k| found[k as usize]).collect();
        for set in order.chunks(found.len().div_ceil(SETS)) {
            let run = shuffled(set, (SHUFFLES + 1 + round) as u64)?;
            for &column in set {
                let usual = runs[1..].iter().map(|run| run[column]).sum::<f64>() / SHUFFLES as f64;
                lifts[column] += (run[column] - usual) / CONFIRMATIONS as f64;
            }
        }
    }
    runs[0].iter_mut().zip(lifts).for_each(|(score, lift)| *score -= lift.max(0.0));
    Ok(shuffles::pvalues(&runs, tested))
}
