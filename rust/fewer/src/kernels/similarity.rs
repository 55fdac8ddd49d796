//! Euclidean distances between rows with each column left out in turn, and their entropy.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{dispatch, f64x8, prelude::*, u64x8};

use super::diffs::Scales;
use super::{Lanes, Level};

/// Adding this to a small whole number leaves the number in the lowest bits.
const WHOLE: f64 = (1u64 << 52) as f64;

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

/// For -700 to 0: a power of two times a Taylor series.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    const TERMS: [f64; 12] = {
        let (mut terms, mut k) = ([1.0; 12], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let power = (x * LOG2_E).round_ties_even();
    let scale: u64x8<S> = (power + (WHOLE + 1023.0)).bitcast();
    polynomial(simd, power.mul_add(-LN_2, x), &TERMS) * (scale << 52).bitcast::<f64x8<S>>()
}

/// For normal positive numbers: an exponent, and the series of 2 artanh((m - 1) / (m + 1)).
#[inline(always)]
fn ln<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    const TERMS: [f64; 8] =
        [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0];
    let bits: u64x8<S> = x.bitcast();
    // Rounded so that the mantissa lies between the square roots of 1/2 and 2.
    let exponent = (bits + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa: f64x8<S> = (bits + 1f64.to_bits() - (exponent << 52)).bitcast();
    let power = (exponent | WHOLE.to_bits()).bitcast::<f64x8<S>>() - (WHOLE + 1023.0);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    power.mul_add(LN_2, ratio * polynomial(simd, ratio * ratio, &TERMS))
}

/// The even and the odd terms are two chains, which halves the latency.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: f64x8<S>, terms: &[f64; N]) -> f64x8<S> {
    let square = x * x;
    let (mut even, mut odd) = (f64x8::splat(simd, terms[N - 2]), f64x8::splat(simd, terms[N - 1]));
    for k in (0..N / 2 - 1).rev() {
        (even, odd) = (even.mul_add(square, terms[2 * k]), odd.mul_add(square, terms[2 * k + 1]));
    }
    odd.mul_add(x, even)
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
