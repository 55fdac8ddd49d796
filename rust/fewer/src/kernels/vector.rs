//! Sums and products over columns of `f64`.
//!
//! Sums run in eight lanes on every CPU, so their order does not depend on the instruction set.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::{LANES, Level};

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub(super) fn store<S: Simd>(vector: f64x8<S>, values: &mut [f64], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

/// The sum of `term(a[i], b[i])`.
#[inline(always)]
pub(crate) fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    #[inline(always)]
    fn add<const N: usize>(
        sums: &mut [f64; N],
        a: &[[f64; N]],
        b: &[[f64; N]],
        term: impl Fn(f64, f64) -> f64,
    ) {
        for (a, b) in a.iter().zip(b) {
            for lane in 0..N {
                sums[lane] += term(a[lane], b[lane]);
            }
        }
    }
    let ((long_a, a), (long_b, b)) = (a.as_chunks::<32>(), b[..a.len()].as_chunks::<32>());
    let mut long = [0.0; 32];
    add(&mut long, long_a, long_b, &term);
    let mut sums: [f64; LANES] =
        std::array::from_fn(|i| (long[i] + long[i + 8]) + (long[i + 16] + long[i + 24]));
    let ((short_a, a), (short_b, b)) = (a.as_chunks(), b.as_chunks());
    add(&mut sums, short_a, short_b, &term);
    let half = |i: usize| (sums[i] + sums[i + 4]) + (sums[i + 2] + sums[i + 6]);
    a.iter().zip(b).fold(half(0) + half(1), |sum, (&a, &b)| sum + term(a, b))
}

/// The sum of `a[i] * b[i]` over the length of `a`.
pub(crate) fn dot(level: Level, a: &[f64], b: &[f64]) -> f64 {
    dispatch!(level, _ => sum_pairs(a, b, |a, b| a * b))
}

/// Adds `factor * values` to `sums`.
pub(crate) fn add_scaled(level: Level, sums: &mut [f64], factor: f64, values: &[f64]) {
    add_each_scaled(level, sums, &[factor], std::iter::once(values));
}

/// Adds the dot product of `vector` with each column to that column's sum.
pub(crate) fn add_dots<'a>(
    level: Level,
    sums: &mut [f64],
    vector: &'a [f64],
    mut columns: impl Iterator<Item = &'a [f64]>,
) {
    let Some(last) = vector.len().checked_sub(LANES) else {
        let pairs = sums.iter_mut().zip(columns);
        return pairs.for_each(|(sum, column)| *sum += sum_pairs(vector, column, |a, b| a * b));
    };
    let whole = vector[..vector.len() - 1].as_chunks::<LANES>().0;
    dispatch!(level, simd => {
        // The last vector overlaps the one before it, and there its factors are 0.
        let is_new = f64x8::from_fn(simd, |lane| (last + lane) as f64).simd_ge((whole.len() * LANES) as f64);
        let tail = is_new.select(load(simd, vector, last), f64x8::splat(simd, 0.0));
        for sums in sums.chunks_mut(4) {
            let mut four = [vector; 4];
            for (slot, column) in four[..sums.len()].iter_mut().zip(&mut columns) {
                *slot = &column[..vector.len()];
            }
            let mut totals = [tail; 4];
            for k in 0..4 {
                totals[k] *= load(simd, four[k], last);
            }
            let [a, b, c, d] = four;
            let [a, b, c, d] = [a.as_chunks().0, b.as_chunks().0, c.as_chunks().0, d.as_chunks().0];
            for ((((factors, a), b), c), d) in whole.iter().zip(a).zip(b).zip(c).zip(d) {
                let factors = f64x8::load_array_ref(simd, factors);
                for (total, values) in totals.iter_mut().zip([a, b, c, d]) {
                    *total += factors * f64x8::load_array_ref(simd, values);
                }
            }
            for (sum, total) in sums.iter_mut().zip(totals) {
                *sum += total.reduce_sum();
            }
        }
    });
}

/// Adds each column times its factor to `sums`.
pub(crate) fn add_each_scaled<'a>(
    level: Level,
    sums: &mut [f64],
    factors: &[f64],
    columns: impl Iterator<Item = &'a [f64]>,
) {
    dispatch!(level, _ => for (factor, column) in factors.iter().zip(columns) {
        sums.iter_mut().zip(column).for_each(|(sum, value)| *sum += factor * value);
    });
}

/// For the lower triangle `L`, packed by rows, writes `Lᵀ L vector` to `out` and returns
/// `|L vector|²`.
pub(crate) fn gram_times(level: Level, triangle: &[f64], vector: &[f64], out: &mut [f64]) -> f64 {
    dispatch!(level, _ => {
        out.fill(0.0);
        let (mut rest, mut squares) = (triangle, 0.0);
        for length in 1..=vector.len() {
            let row;
            (row, rest) = rest.split_at(length);
            let product = sum_pairs(row, vector, |a, b| a * b);
            out.iter_mut().zip(row).for_each(|(out, value)| *out += product * value);
            squares += product * product;
        }
        squares
    })
}

/// The mean of the values in some runs, and their sum of squares about it. Equal values give
/// exactly 0. `values` must reach a vector beyond the last run.
pub(crate) fn spread(level: Level, values: &[f64], runs: &[Range<usize>]) -> (f64, f64) {
    #[inline(always)]
    fn sum<S: Simd>(
        simd: S,
        values: &[f64],
        runs: &[Range<usize>],
        term: impl Fn(f64x8<S>) -> f64x8<S>,
    ) -> f64 {
        let zero = f64x8::splat(simd, 0.0);
        let lane = f64x8::from_fn(simd, |lane| lane as f64);
        let mut sum = zero;
        for run in runs {
            let (whole, tail) = values[run.clone()].as_chunks::<LANES>();
            for chunk in whole {
                sum += term(f64x8::load_array_ref(simd, chunk));
            }
            let last = term(load(simd, values, run.end - tail.len()));
            sum += lane.simd_lt(tail.len() as f64).select(last, zero);
        }
        sum.reduce_sum()
    }
    let Some(first) = runs.first().map(|run| values[run.start]) else { return (0.0, 0.0) };
    let count = runs.iter().map(Range::len).sum::<usize>() as f64;
    dispatch!(level, simd => {
        let mean = first + sum(simd, values, runs, #[inline(always)] |x| x - first) / count;
        (mean, sum(simd, values, runs, #[inline(always)] |x| (x - mean) * (x - mean)))
    })
}

/// Eight weighted sums of the same columns: row `k` of `out` becomes the sum over `j` of
/// `weights[j][k] * columns[j]`. A row's length is a multiple of eight.
pub(crate) fn combine(level: Level, columns: &[&[f64]], weights: &[[f64; LANES]], out: &mut [f64]) {
    #[inline(always)]
    fn run<S: Simd>(simd: S, columns: &[&[f64]], weights: &[[f64; LANES]], out: &mut [f64]) {
        let (width, step) = (out.len() / LANES, S::f64s::LEN);
        for at in (0..width).step_by(step) {
            let mut sums = [S::f64s::splat(simd, 0.0); LANES];
            for (column, weights) in columns.iter().zip(weights) {
                let values = S::f64s::from_slice(simd, &column[at..at + step]);
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = values.mul_add(weight, *sum);
                }
            }
            for (k, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut out[k * width + at..][..step]);
            }
        }
    }
    dispatch!(level, simd => run(simd, columns, weights, out));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::levels;

    fn wave(length: usize, pace: f64) -> Vec<f64> {
        (0..length).map(|i| (i as f64 * pace).sin()).collect()
    }

    #[test]
    fn sums_equal_the_naive_loops_at_every_level() {
        let (a, b) = (wave(120, 0.7), wave(120, 1.9));
        for (_, level) in levels() {
            for n in 2..100 {
                let naive: f64 = a[..n].iter().zip(&b).map(|(a, b)| a * b).sum();
                assert!((dot(level, &a[..n], &b) - naive).abs() < 1e-13);
                let mut sums = [1.0; 5];
                add_dots(level, &mut sums, &a[..n], std::iter::repeat(&b[..]));
                assert!(sums.iter().all(|sum| (sum - 1.0 - naive).abs() < 1e-13));
                let mean = a[..n].iter().sum::<f64>() / n as f64;
                let squares: f64 = a[..n].iter().map(|a| (a - mean).powi(2)).sum();
                let found = spread(level, &a, &[0..n / 2, n / 2..n]);
                assert!((found.0 - mean).abs() < 1e-14 && (found.1 - squares).abs() < 1e-12);
            }
            let mut out = vec![0.0; 8 * 16];
            let weights = [0.5, 2.0].map(|w| std::array::from_fn(|k| w * k as f64));
            combine(level, &[&a, &b], &weights, &mut out);
            for (i, found) in out.iter().enumerate() {
                let naive = (i / 16) as f64 * (0.5 * a[i % 16] + 2.0 * b[i % 16]);
                assert!((found - naive).abs() < 1e-13);
            }
        }
    }
}
