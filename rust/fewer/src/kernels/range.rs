//! The smallest and largest value of each column of a tile, its gaps, and whether it is whole.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{LANES, Lanes, Level, Rows};

/// What is known so far of a group of columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ranges {
    pub min: Lanes<f64>,
    pub max: Lanes<f64>,
    pub gaps: Lanes<f64>,
    /// The largest fractional part.
    pub fraction: Lanes<f64>,
}

impl Ranges {
    pub const EMPTY: Self = Self {
        min: [f64::INFINITY; LANES],
        max: [f64::NEG_INFINITY; LANES],
        gaps: [0.0; LANES],
        fraction: [0.0; LANES],
    };
}

/// Widens `ranges[g]` by group `g` of every row.
pub(crate) fn widen(level: Level, rows: Rows, ranges: &mut [Ranges]) {
    dispatch!(level, simd => widen_with(simd, rows, ranges));
}

#[inline(always)]
fn widen_with<S: Simd>(simd: S, rows: Rows, ranges: &mut [Ranges]) {
    for (group, ranges) in ranges.iter_mut().enumerate() {
        let mut min = f64x8::simd_from(simd, ranges.min);
        let mut max = f64x8::simd_from(simd, ranges.max);
        let mut gaps = f64x8::simd_from(simd, ranges.gaps);
        let mut fraction = f64x8::simd_from(simd, ranges.fraction);
        for row in rows.group(group) {
            let value = f64x8::simd_from(simd, row);
            // A comparison with NaN is false, so gaps change none of these.
            min = value.simd_lt(min).select(value, min);
            max = value.simd_gt(max).select(value, max);
            let part = (value - value.round_ties_even()).abs();
            fraction = part.simd_gt(fraction).select(part, fraction);
            gaps = value.is_nan().select(gaps + 1.0, gaps);
        }
        *ranges = Ranges { min: *min, max: *max, gaps: *gaps, fraction: *fraction };
    }
}
