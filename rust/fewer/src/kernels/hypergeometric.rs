//! Sums over the distributions of several cells of a count table, a cell in each lane.

use std::sync::LazyLock;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Lanes, Level};

/// k ln k, as far as a count with a mean below 16 can plausibly reach.
static K_LN_K: LazyLock<[f64; 96]> =
    LazyLock::new(|| std::array::from_fn(|k| k as f64 * (k.max(1) as f64).ln()));

/// For the count k of each cell with margins `a` and `b` among `n` rows, and its deviance d: the
/// expected d, d² and d (k - mean). `ln_mean` is the logarithm of the mean, `a b / n`.
pub(crate) fn deviance_moments(
    level: Level,
    (n, a, b): (f64, f64, Lanes<f64>),
    ln_mean: Lanes<f64>,
) -> [Lanes<f64>; 3] {
    let k_ln_k = &*K_LN_K;
    dispatch!(level, simd => {
        let (b, ln_mean) = (f64x8::simd_from(simd, b), f64x8::simd_from(simd, ln_mean));
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (mean, outside) = (b / n * a, n - a - b);
        let lowest = (-outside).max(zero);
        // The probabilities are relative to that of the lowest count, and normalized at the end.
        let (mut probability, mut sums) = (one, [zero; 4]);
        for (k, &k_ln_k) in (0..).map(f64::from).zip(k_ln_k) {
            let has_begun = lowest.simd_le(k);
            let (share, excess) = (has_begun.select(probability, zero), k - mean);
            let deviance = k_ln_k - k * ln_mean - excess;
            sums[0] += share;
            sums[1] += share * deviance;
            sums[2] += share * deviance * deviance;
            sums[3] += share * deviance * excess;
            let ratio = (a - k) * (b - k) / ((k + 1.0) * (outside + (k + 1.0)));
            probability *= has_begun.select(ratio, one);
            if probability.simd_lt(1e-14 * sums[0]).all_true() {
                break;
            }
        }
        [*(sums[1] / sums[0]), *(sums[2] / sums[0]), *(sums[3] / sums[0])]
    })
}
