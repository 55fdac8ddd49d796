//! The exponential and the logarithm of vectors.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::{f64x8, prelude::*};

/// ln 2 in two parts, the first of which has an exact product with any exponent.
const LN_2: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
/// 2^52, whose lowest bit is worth 1.
const WHOLE: f64 = 4_503_599_627_370_496.0;

/// e^x for x up to 0, to an ulp or two; 0 where that is not a normal number.
#[inline(always)]
pub(super) fn exp<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = x.mul_add(LOG2_E, WHOLE + 1023.0);
    let power = shifted - (WHOLE + 1023.0);
    let rest = power.mul_add(-LN_2.1, power.mul_add(-LN_2.0, x));
    let scaled = polynomial(simd, rest, &TAYLOR) * f64x8::from_bits(shifted.to_bits() << 52);
    x.simd_gt(-708.0).select(scaled, f64x8::splat(simd, 0.0))
}

/// ln x for positive normal numbers, to an ulp or two.
#[inline(always)]
pub(super) fn ln<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    // x is 2^power times a number between the square roots of a half and of two.
    let bits = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let power = f64x8::from_bits((bits >> 52) | WHOLE.to_bits()) - (WHOLE + 1023.0);
    let rest: f64x8<S> = f64x8::from_bits((bits & ((1u64 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    // The logarithm of the rest is 2 artanh of this ratio.
    let ratio = (rest - 1.0) / (rest + 1.0);
    let terms = [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 13.0, 15.0, 17.0, 19.0].map(|odd| 2.0 / odd);
    power.mul_add(LN_2.0, power.mul_add(LN_2.1, ratio * polynomial(simd, ratio * ratio, &terms)))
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
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::levels;

    #[test]
    fn exp_and_ln_equal_the_standard_ones_at_every_level() {
        for (_, level) in levels() {
            for x in (0..7000).map(|i| f64::from(i) * -0.1).chain([f64::NEG_INFINITY]) {
                let power = dispatch!(level, simd => exp(simd, f64x8::splat(simd, x))[0]);
                assert!((power - x.exp()).abs() <= 1e-15 * x.exp(), "{x}");
                let y = 3.0 * x.max(-700.0).exp();
                let log = dispatch!(level, simd => ln(simd, f64x8::splat(simd, y))[0]);
                assert!((log - y.ln()).abs() <= 1e-15 * y.ln().abs(), "{y}");
            }
        }
    }
}
