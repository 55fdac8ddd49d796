//! Turns values into bit planes, a bit for each row, and planes back into levels.

use fearless_simd::{dispatch, f64x8, mask32x16, prelude::*, u32x16, u64x8};

use super::popcount::Planes;
use super::{Lanes, Level, Rows, pieces, with_const};

/// Sets bit `i` of `above[k]` where row `i` is greater than `cuts[k]`. With `gaps`, returns
/// the bits of the rows that are NaN.
pub(crate) fn compare(
    level: Level,
    (rows, group): (Rows, usize),
    cuts: &[Lanes<f64>],
    gaps: bool,
    above: &mut [Lanes<u64>],
) -> Lanes<u64> {
    dispatch!(level, simd => {
        for piece in pieces(cuts.len(), 10) {
            with_const!(N = piece.len(), in [1 2 3 4 5 6 7 8 9 10], {
                exceed::<_, N>(simd, rows.group(group), &cuts[piece.clone()], &mut above[piece])
            });
        }
        if gaps { missing(simd, rows.group(group)) } else { Lanes::default() }
    })
}

#[inline(always)]
fn exceed<S: Simd, const N: usize>(
    simd: S,
    rows: impl Iterator<Item = Lanes<f64>>,
    cuts: &[Lanes<f64>],
    above: &mut [Lanes<u64>],
) {
    let cuts = &cuts[..N];
    let mut words = [u64x8::splat(simd, 0); N];
    let mut bit = u64x8::splat(simd, 1);
    for row in rows {
        let value = f64x8::simd_from(simd, row);
        for (word, &cut) in words.iter_mut().zip(cuts) {
            *word = value.simd_gt(f64x8::simd_from(simd, cut)).select(*word | bit, *word);
        }
        bit += bit;
    }
    for (above, word) in above.iter_mut().zip(words) {
        *above = *word;
    }
}

#[inline(always)]
fn missing<S: Simd>(simd: S, rows: impl Iterator<Item = Lanes<f64>>) -> Lanes<u64> {
    let mut word = u64x8::splat(simd, 0);
    let mut bit = u64x8::splat(simd, 1);
    for row in rows {
        word = f64x8::simd_from(simd, row).is_nan().select(word | bit, word);
        bit += bit;
    }
    *word
}

/// Writes the level of each row from word `first` on: `k + 1` where plane `k` has its bit, else 0.
pub(crate) fn decode(level: Level, planes: Planes, first: usize, levels: &mut [u32]) {
    dispatch!(level, simd => {
        for (word, levels) in levels.chunks_mut(64).enumerate() {
            let mut decoded = [u32x16::splat(simd, 0); 4];
            for plane in 0..planes.count {
                let bits = planes.plane(plane)[first + word];
                let level = u32x16::splat(simd, plane as u32 + 1);
                for (k, decoded) in decoded.iter_mut().enumerate() {
                    *decoded = mask32x16::from_bitmask(simd, bits >> (16 * k) & 0xffff).select(level, *decoded);
                }
            }
            levels.copy_from_slice(&decoded.map(|part| *part).as_flattened()[..levels.len()]);
        }
    });
}
