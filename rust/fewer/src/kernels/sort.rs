//! Sorts [`LANES`] columns at once with a bitonic network.
//!
//! A network has no branches on the data, so each comparison serves every lane. All comparisons
//! point the same way, which lets rows past the end stand for infinity and be skipped.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{LANES, Lanes, Level, with_const};

/// Rows that stay in the fastest cache while all the stages within them run.
const BLOCK: usize = 512;

/// Sorts each lane in ascending order. NaN becomes infinity.
pub(crate) fn sort_lanes(level: Level, rows: &mut [Lanes<f64>]) {
    dispatch!(level, simd => sort(simd, rows));
}

#[inline(always)]
fn sort<S: Simd>(simd: S, rows: &mut [Lanes<f64>]) {
    for block in rows.chunks_mut(BLOCK) {
        let (eights, rest) = block.as_chunks_mut::<8>();
        for eight in eights {
            sort_eight(simd, eight);
        }
        sort_eight(simd, rest);
        let mut size = 16;
        while size / 2 < block.len() {
            mirror(simd, block, size);
            clean(simd, block, size / 2, 1);
            size *= 2;
        }
    }
    let mut size = 2 * BLOCK;
    while size / 2 < rows.len() {
        mirror(simd, rows, size);
        clean(simd, rows, size / 2, BLOCK);
        for block in rows.chunks_mut(BLOCK) {
            clean(simd, block, BLOCK, 1);
        }
        size *= 2;
    }
}

#[inline(always)]
fn order<S: Simd>(values: &mut [f64x8<S>], low: usize, high: usize) {
    let (a, b) = (values[low], values[high]);
    (values[low], values[high]) = (a.min(b), a.max(b));
}

#[inline(always)]
fn sort_eight<S: Simd>(simd: S, rows: &mut [Lanes<f64>]) {
    let infinity = f64x8::splat(simd, f64::INFINITY);
    let mut values = [infinity; 8];
    for (k, value) in values.iter_mut().enumerate() {
        let row = f64x8::simd_from(simd, *rows.get(k).unwrap_or(&[f64::NAN; LANES]));
        *value = row.is_nan().select(infinity, row);
    }
    macro_rules! network {
        ($($low:literal $high:literal),*) => { $(order(&mut values, $low, $high);)* };
    }
    // Batcher's odd-even merge sort.
    network!(0 1, 2 3, 4 5, 6 7, 0 2, 1 3, 4 6, 5 7, 1 2, 5 6);
    network!(0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
    store(rows, 0, 1, &values);
}

/// The first stage of merging the sorted halves of each run of `size` rows.
#[inline(always)]
fn mirror<S: Simd>(simd: S, rows: &mut [Lanes<f64>], size: usize) {
    for run in rows.chunks_mut(size) {
        let Some((low, high)) = run.split_at_mut_checked(size / 2) else { continue };
        for (low, high) in low.iter_mut().rev().zip(high) {
            let (a, b) = (f64x8::simd_from(simd, *low), f64x8::simd_from(simd, *high));
            (*low, *high) = (*a.min(b), *a.max(b));
        }
    }
}

/// Splits bitonic runs of `span` rows into ordered runs of `until`, three stages to a pass.
#[inline(always)]
fn clean<S: Simd>(simd: S, rows: &mut [Lanes<f64>], mut span: usize, until: usize) {
    while span > until {
        let stages = (span / until).ilog2();
        let radix = 1 << ((stages - 1) % 3 + 1);
        with_const!(RADIX = radix, in [2 4 8], {
            for run in rows.chunks_mut(span) {
                butterflies::<S, RADIX>(simd, run, span / RADIX);
            }
        });
        span /= radix;
    }
}

#[inline(always)]
fn butterflies<S: Simd, const RADIX: usize>(simd: S, run: &mut [Lanes<f64>], stride: usize) {
    for first in 0..stride.min(run.len().saturating_sub(stride)) {
        let mut values = [f64x8::splat(simd, f64::INFINITY); RADIX];
        for (k, value) in values.iter_mut().enumerate() {
            if let Some(&row) = run.get(first + k * stride) {
                *value = f64x8::simd_from(simd, row);
            }
        }
        for distance in [4, 2, 1] {
            for low in 0..RADIX {
                if distance < RADIX && low & distance == 0 {
                    order(&mut values, low, low + distance);
                }
            }
        }
        store(run, first, stride, &values);
    }
}

/// Stores those of `values` whose rows exist.
#[inline(always)]
fn store<S: Simd, const N: usize>(
    rows: &mut [Lanes<f64>],
    first: usize,
    stride: usize,
    values: &[f64x8<S>; N],
) {
    for (k, value) in values.iter().enumerate() {
        if let Some(row) = rows.get_mut(first + k * stride) {
            *row = **value;
        }
    }
}
