//! Relief's difference between two values of a column, from 0 to 1, and sums of such differences.
//!
//! Numbers differ by their distance over the column's range, and categories by 0 or 1. A gap among
//! numbers is as far from a value as it could be; among categories, as far as a random level.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::overlap::Amount;
use super::{Lanes, Level, with_const};

/// How a column is read: as `(value * factor - origin) * stretch`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale<T = f64> {
    pub factor: T,
    pub origin: T,
    pub stretch: T,
    /// For a category, the difference between a gap and anything; NaN for numbers.
    pub gap: T,
}

impl Scale {
    pub const NONE: Self = Self { factor: 1.0, origin: 0.0, stretch: 1.0, gap: f64::NAN };

    pub fn is_category(&self) -> bool {
        !self.gap.is_nan()
    }

    pub fn apply(&self, value: f64) -> f64 {
        (value * self.factor - self.origin) * self.stretch
    }

    /// The difference between two scaled values.
    #[inline]
    pub fn diff(&self, a: f64, b: f64) -> f64 {
        let apart = (a - b).abs();
        match (apart.is_nan(), self.is_category()) {
            (false, false) => apart,
            (false, true) => f64::from(a != b),
            (true, false) => ((a - 0.5).abs().min((b - 0.5).abs()) + 0.5).min(1.0),
            (true, true) => self.gap,
        }
    }

    pub fn lanes(group: &[Self]) -> Scale<Lanes<f64>> {
        let field = |get: fn(&Self) -> f64| {
            std::array::from_fn(|lane| get(group.get(lane).unwrap_or(&Self::NONE)))
        };
        Scale {
            factor: field(|scale| scale.factor),
            origin: field(|scale| scale.origin),
            stretch: field(|scale| scale.stretch),
            gap: field(|scale| scale.gap),
        }
    }
}

/// The scales of groups of columns.
#[derive(Clone, Copy)]
pub(crate) struct Scales<'a> {
    pub groups: &'a [Scale<Lanes<f64>>],
    /// Whether all are numbers without gaps.
    pub is_plain: bool,
}

impl Scales<'_> {
    /// [`Scale::diff`] for one group.
    #[inline(always)]
    pub(super) fn diff<S: Simd>(
        &self,
        simd: S,
        group: usize,
        a: Lanes<f64>,
        b: Lanes<f64>,
    ) -> f64x8<S> {
        let (a, b) = (f64x8::simd_from(simd, a), f64x8::simd_from(simd, b));
        let apart = (a - b).abs();
        if self.is_plain {
            return apart;
        }
        let gap = f64x8::simd_from(simd, self.groups[group].gap);
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let farthest = (a.is_nan().select(b, a) - 0.5).abs() + 0.5;
        let farthest = farthest.is_nan().select(one, farthest);
        let known = gap.is_nan().select(apart, a.simd_eq(b).select(zero, one));
        apart.is_nan().select(gap.is_nan().select(farthest, gap), known)
    }
}

/// Scales every row of a tile that has one group for each of `scales`.
pub(crate) fn rescale(level: Level, tile: &mut [Lanes<f64>], scales: Scales) {
    dispatch!(level, simd => {
        for row in tile.chunks_exact_mut(scales.groups.len()) {
            for (values, scale) in row.iter_mut().zip(scales.groups) {
                let value = f64x8::simd_from(simd, *values) * f64x8::simd_from(simd, scale.factor);
                let value = value - f64x8::simd_from(simd, scale.origin);
                *values = *(value * f64x8::simd_from(simd, scale.stretch));
            }
        }
    });
}

/// Adds the differences between the first row of a scaled tile and each later one to its sum.
pub(crate) fn from_first(level: Level, tile: &[Lanes<f64>], scales: Scales, sums: &mut [f64]) {
    let (first, others) = tile.split_at(scales.groups.len());
    dispatch!(level, simd => {
        for (row, sum) in others.chunks_exact(first.len()).zip(sums) {
            let mut lanes = f64x8::splat(simd, 0.0);
            for (group, (&a, &b)) in first.iter().zip(row).enumerate() {
                lanes += scales.diff(simd, group, a, b);
            }
            *sum += lanes.iter().sum::<f64>();
        }
    });
}

/// Two rows, and the weight of their differences.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub rows: [u32; 2],
    pub weight: f64,
}

/// The most groups that [`weigh`] takes.
pub(crate) const MOST_GROUPS: usize = 4;

/// Adds the weighted differences of the pairs to each column's sum, one run of pairs at a time.
pub(crate) fn weigh(
    level: Level,
    tile: &[Lanes<f64>],
    scales: Scales,
    pairs: &[Pair],
    sums: &mut [Lanes<f64>],
) {
    dispatch!(level, simd => with_const!(G = scales.groups.len(), in [1 2 3 4], {
        // With the flag a constant, the loop for plain numbers has no branch.
        match scales.is_plain {
            true => weigh_with::<_, G>(simd, tile, Scales { is_plain: true, ..scales }, pairs, sums),
            false => weigh_with::<_, G>(simd, tile, scales, pairs, sums),
        }
    }));
}

#[inline(always)]
fn weigh_with<S: Simd, const G: usize>(
    simd: S,
    tile: &[Lanes<f64>],
    scales: Scales,
    pairs: &[Pair],
    sums: &mut [Lanes<f64>],
) {
    let rows = tile.as_chunks::<G>().0;
    let mut totals = [f64x8::splat(simd, 0.0); G];
    for (total, &sum) in totals.iter_mut().zip(&*sums) {
        *total = f64x8::simd_from(simd, sum);
    }
    // Pairs come in runs that share their first row, which then stays in registers.
    let mut rest = pairs;
    while let Some(first) = rest.first().map(|pair| pair.rows[0]) {
        let a = rows[first as usize];
        // Every other pair adds to sums of its own, so that neither waits for the other.
        let mut seconds = [f64x8::splat(simd, 0.0); G];
        'run: loop {
            for totals in [&mut totals, &mut seconds] {
                let Some(pair) = rest.first().filter(|pair| pair.rows[0] == first) else {
                    break 'run;
                };
                let b = &rows[pair.rows[1] as usize];
                for (group, total) in totals.iter_mut().enumerate() {
                    let diff = scales.diff(simd, group, a[group], b[group]);
                    *total = diff.mul_add(pair.weight, *total);
                }
                rest = &rest[1..];
            }
        }
        for (total, second) in totals.iter_mut().zip(seconds) {
            *total += second;
        }
    }
    for (sum, total) in sums.iter_mut().zip(totals) {
        *sum = *total;
    }
}

/// Turns one row of scaled numbers into amounts of `unit`, and returns the row's own total and the
/// sum of its rounding errors.
///
/// A gap differs from v by |v - 1/2| + 1/2, so it is the amount 1/2 and adds 1/2 more to the total.
pub(crate) fn to_amounts<T: Amount>(level: Level, row: &mut [Lanes<f64>], unit: f64) -> (f64, f64) {
    dispatch!(level, simd => {
        let (zero, half) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, unit / 2.0));
        let (mut total, mut error) = (zero, zero);
        for values in row.iter_mut() {
            let value = f64x8::simd_from(simd, *values) * unit;
            let exact = value.is_nan().select(half, value);
            let amount = if T::IS_ROUNDED { exact.round_ties_even() } else { exact };
            total += amount + value.is_nan().select(half, zero);
            error += (amount - exact).abs();
            *values = *amount;
        }
        (total.iter().sum(), error.iter().sum())
    })
}
