//! The smallest and largest value of each column of a tile, its gaps, and whether it is whole.

use fearless_simd::{dispatch, f64x8, prelude::*};
use ndarray::{ArrayView2, Axis};

use super::{LANES, Lanes, Level, Rows, prefetch_far};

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
        rows.each(
            simd,
            group,
            #[inline(always)]
            |value| {
                // A comparison with NaN is false, so gaps change none of these.
                min = value.simd_lt(min).select(value, min);
                max = value.simd_gt(max).select(value, max);
                let part = (value - value.round_ties_even()).abs();
                fraction = part.simd_gt(fraction).select(part, fraction);
                gaps = value.is_nan().select(gaps + 1.0, gaps);
            },
        );
        *ranges = Ranges { min: *min, max: *max, gaps: *gaps, fraction: *fraction };
    }
}

/// The least and greatest of each column of integers, if the rows or the columns are contiguous.
pub(crate) fn extremes<T: Copy + Ord + Into<f64>>(
    level: Level,
    matrix: ArrayView2<T>,
) -> Option<Vec<(f64, f64)>> {
    let mut low = matrix.row(0).to_vec();
    let mut high = low.clone();
    let ahead = 16 * matrix.strides()[0];
    dispatch!(level, _ => {
        if matrix.strides()[0] == 1 {
            for ((low, high), column) in low.iter_mut().zip(&mut high).zip(matrix.axis_iter(Axis(1))) {
                (*low, *high) = column.to_slice()?.iter().fold((*low, *high), |(low, high), &value| (low.min(value), high.max(value)));
            }
        } else {
            for row in matrix.axis_iter(Axis(0)) {
                let row = row.to_slice()?;
                row.iter().step_by(64 / size_of::<T>()).for_each(|value| prefetch_far(std::ptr::from_ref(value).wrapping_offset(ahead)));
                for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(row) {
                    (*low, *high) = (value.min(*low), value.max(*high));
                }
            }
        }
        Some(())
    })?;
    Some(low.into_iter().zip(high).map(|(low, high)| (low.into(), high.into())).collect())
}
