//! Sums of products of centred columns with a few pivots.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Lanes, Level, Rows, with_const};

/// Pivots come in multiples of this: as many sums as the narrowest registers hold.
pub(crate) const BUNDLE: usize = 6;

/// For each group `g`, adds its centred values times pivot `k` to `sums[g * width + k]`. `pivots`
/// has `width` values for each row. With `centres[g]` as scale, origin and mean, a centred value is
/// `value * scale - origin - mean`, and a gap is 0.
pub(crate) fn accumulate(
    level: Level,
    rows: Rows,
    pivots: &[f64],
    centres: &[[Lanes<f64>; 3]],
    sums: &mut [Lanes<f64>],
) {
    dispatch!(level, simd => {
        let (width, most) = (sums.len() / centres.len(), BUNDLE * bundles(simd));
        for (group, (centre, sums)) in centres.iter().zip(sums.chunks_mut(width)).enumerate() {
            for (k, sums) in sums.chunks_mut(most).enumerate() {
                let pivots = (&pivots[k * most..], width);
                with_const!(N = sums.len(), in [6 12 18 24], add::<_, N>(simd, (&rows, group), pivots, centre, sums));
            }
        }
    });
}

#[inline(always)]
fn bundles<S: Simd>(_: S) -> usize {
    if S::f64s::LEN == 8 { 4 } else { 1 }
}

#[inline(always)]
fn add<S: Simd, const N: usize>(
    simd: S,
    (rows, group): (&Rows, usize),
    (pivots, width): (&[f64], usize),
    &[scale, origin, mean]: &[Lanes<f64>; 3],
    out: &mut [Lanes<f64>],
) {
    let (zero, scale) = (f64x8::splat(simd, 0.0), f64x8::simd_from(simd, scale));
    let (origin, mean) = (f64x8::simd_from(simd, origin), f64x8::simd_from(simd, mean));
    let (mut sums, mut at) = ([zero; N], 0);
    rows.each(
        simd,
        group,
        #[inline(always)]
        |value| {
            let centred = value.mul_sub(scale, origin) - mean;
            let centred = centred.is_nan().select(zero, centred);
            for (sum, &pivot) in sums.iter_mut().zip(&pivots[at..at + N]) {
                *sum = centred.mul_add(pivot, *sum);
            }
            at += width;
        },
    );
    for (out, sum) in out[..N].iter_mut().zip(sums) {
        *out = *(f64x8::simd_from(simd, *out) + sum);
    }
}
