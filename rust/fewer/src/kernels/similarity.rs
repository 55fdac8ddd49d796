//! Euclidean distances between rows with each column left out in turn, and their entropy.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::diffs::Scales;
use super::elementary::{exp, ln};
use super::{Lanes, Level};

/// For `row` and each of `others`, adds to `sums[j]` their distance D without column `j`; or, given
/// `rates`, the entropy in nats of the similarity `exp(-rates[j] * D)`.
pub(crate) fn leave_one_out(
    level: Level,
    (row, others): (&[Lanes<f64>], &[Lanes<f64>]),
    scales: Scales,
    rates: Option<&[Lanes<f64>]>,
    sums: &mut [Lanes<f64>],
) {
    dispatch!(level, simd => {
        for other in others.chunks_exact(row.len()) {
            let mut total = f64x8::splat(simd, 0.0);
            for (group, (&a, &b)) in row.iter().zip(other).enumerate() {
                let diff = scales.diff(simd, group, a, b);
                total += diff * diff;
            }
            let total = total.reduce_sum();
            for (group, ((&a, &b), sum)) in row.iter().zip(other).zip(&mut *sums).enumerate() {
                let diff = scales.diff(simd, group, a, b);
                let distance = (total - diff * diff).sqrt();
                let term = match rates {
                    Some(rates) => entropy(simd, distance * f64x8::simd_from(simd, rates[group])),
                    None => distance,
                };
                *sum = *(f64x8::simd_from(simd, *sum) + term);
            }
        }
    });
}

/// -S ln S - (1 - S) ln(1 - S) for S = exp(-t).
#[inline(always)]
fn entropy<S: Simd>(simd: S, t: f64x8<S>) -> f64x8<S> {
    let similarity = exp(simd, -t.min(700.0));
    let rest = 1.0 - similarity;
    t * similarity - rest * ln(simd, rest.max(f64::MIN_POSITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entropy_agrees_with_the_standard_library() {
        for (_, level) in crate::kernels::levels() {
            for t in (-60..25).map(|k| 1.37f64.powi(k)).chain([0.0]) {
                let found = dispatch!(level, simd => entropy(simd, f64x8::splat(simd, t))[0]);
                let rest = -(-t).exp_m1();
                let expected = if t > 0.0 { t * (-t).exp() - rest * rest.ln() } else { 0.0 };
                assert!((found - expected).abs() < 1e-13, "{t}: {found} for {expected}");
            }
        }
    }
}
