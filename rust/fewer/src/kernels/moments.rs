//! Weighted means and centred sums of squares of each column of a tile, with gaps skipped.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{LANES, Lanes, Level, Rows};

/// The running moments of a group of columns `x`, and of a numeric target `y` over the same rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Running {
    /// Values are multiplied by this first.
    pub scale: Lanes<f64>,
    /// The first value seen, or NaN. `mean` is relative to it, so that an offset costs no digits.
    pub origin: Lanes<f64>,
    pub weight: Lanes<f64>,
    pub mean: Lanes<f64>,
    pub squares: Lanes<f64>,
    pub mean_y: Lanes<f64>,
    pub squares_y: Lanes<f64>,
    pub products: Lanes<f64>,
}

impl Running {
    pub fn new(scale: Lanes<f64>) -> Self {
        let zero = [0.0; LANES];
        Self {
            scale,
            origin: [f64::NAN; LANES],
            weight: zero,
            mean: zero,
            squares: zero,
            mean_y: zero,
            squares_y: zero,
            products: zero,
        }
    }
}

/// Adds group `g` of the rows to `running[g]`. An empty `weights` means that all are 1,
/// and an empty `y` that there is no numeric target.
pub(crate) fn accumulate(
    level: Level,
    rows: Rows,
    weights: &[f64],
    y: &[f64],
    running: &mut [Running],
) {
    dispatch!(level, simd => {
        for (group, running) in running.iter_mut().enumerate() {
            if y.is_empty() {
                add::<_, false>(simd, (&rows, group), weights, y, running);
            } else {
                add::<_, true>(simd, (&rows, group), weights, y, running);
            }
        }
    });
}

/// One pass, centred on the mean so far. That loses no digits: whatever cancels when the sums move
/// to the new mean is of the size of the squares that the move itself adds.
#[inline(always)]
fn add<S: Simd, const TARGET: bool>(
    simd: S,
    (rows, group): (&Rows, usize),
    weights: &[f64],
    y: &[f64],
    running: &mut Running,
) {
    let zero = f64x8::splat(simd, 0.0);
    let scale = f64x8::simd_from(simd, running.scale);
    let mut origin = f64x8::simd_from(simd, running.origin);
    if origin.is_nan().any_true() {
        rows.each(
            simd,
            group,
            #[inline(always)]
            |value| origin = origin.is_nan().select(value * scale, origin),
        );
    }
    let mean = f64x8::simd_from(simd, running.mean);
    let mean_y = f64x8::simd_from(simd, running.mean_y);
    let mut weight = f64x8::simd_from(simd, running.weight);
    let [mut sum, mut squares, mut sum_y, mut squares_y, mut products] = [zero; 5];
    let mut i = 0;
    rows.each(
        simd,
        group,
        #[inline(always)]
        |value| {
            let gap = value.is_nan();
            let dx = gap.select(zero, value.mul_sub(scale, origin) - mean);
            let w = gap.select(zero, f64x8::splat(simd, *weights.get(i).unwrap_or(&1.0)));
            weight += w;
            sum += dx * w;
            squares = (dx * w).mul_add(dx, squares);
            if TARGET {
                let dy = y[i] - mean_y;
                sum_y += dy * w;
                squares_y = (dy * w).mul_add(dy, squares_y);
                products = (dx * w).mul_add(dy, products);
            }
            i += 1;
        },
    );
    let inverse = weight.simd_gt(zero).select(1.0 / weight, zero);
    (running.origin, running.weight) = (*origin, *weight);
    running.mean = *sum.mul_add(inverse, mean);
    running.squares = *(f64x8::simd_from(simd, running.squares) + (squares - sum * sum * inverse));
    if TARGET {
        running.mean_y = *sum_y.mul_add(inverse, mean_y);
        running.squares_y =
            *(f64x8::simd_from(simd, running.squares_y) + (squares_y - sum_y * sum_y * inverse));
        running.products =
            *(f64x8::simd_from(simd, running.products) + (products - sum * sum_y * inverse));
    }
}
