//! Weighted means and centred sums of squares of each column of a tile, with gaps skipped.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{LANES, Lanes, Level};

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

/// Adds group `g` of the tile's rows to `running[g]`. An empty `weights` means that all are 1,
/// and an empty `y` that there is no numeric target.
pub(crate) fn accumulate(
    level: Level,
    (tile, stride): (&[Lanes<f64>], usize),
    weights: &[f64],
    y: &[f64],
    running: &mut [Running],
) {
    dispatch!(level, simd => {
        for (group, running) in running.iter_mut().enumerate() {
            let tile = &tile[group..];
            if y.is_empty() {
                add::<_, false>(simd, tile, stride, weights, y, running);
            } else {
                add::<_, true>(simd, tile, stride, weights, y, running);
            }
        }
    });
}

/// Two passes over the cached tile, then Chan's update of the running sums.
#[inline(always)]
fn add<S: Simd, const TARGET: bool>(
    simd: S,
    tile: &[Lanes<f64>],
    stride: usize,
    weights: &[f64],
    y: &[f64],
    running: &mut Running,
) {
    let zero = f64x8::splat(simd, 0.0);
    let scale = f64x8::simd_from(simd, running.scale);
    let mut origin = f64x8::simd_from(simd, running.origin);
    for &row in tile.iter().step_by(stride) {
        if !origin.is_nan().any_true() {
            break;
        }
        origin = origin.is_nan().select(f64x8::simd_from(simd, row) * scale, origin);
    }
    macro_rules! for_rows {
        (|$x:ident, $w:ident, $y:ident| $body:block) => {
            for (i, &row) in tile.iter().step_by(stride).enumerate() {
                let value = f64x8::simd_from(simd, row);
                let gap = value.is_nan();
                let $x = gap.select(zero, value.mul_sub(scale, origin));
                let $w = gap.select(zero, f64x8::splat(simd, *weights.get(i).unwrap_or(&1.0)));
                let $y = f64x8::splat(simd, if TARGET { y[i] } else { 0.0 });
                $body
            }
        };
    }
    let (mut weight, mut sum, mut sum_y) = (zero, zero, zero);
    for_rows!(|x, w, y| {
        weight += w;
        sum = x.mul_add(w, sum);
        sum_y = y.mul_add(w, sum_y);
    });
    let inverse = weight.simd_gt(zero).select(1.0 / weight, zero);
    let (mean, mean_y) = (sum * inverse, sum_y * inverse);
    let (mut squares, mut squares_y, mut products) = (zero, zero, zero);
    for_rows!(|x, w, y| {
        let (dx, dy) = (x - mean, y - mean_y);
        squares = (dx * w).mul_add(dx, squares);
        squares_y = (dy * w).mul_add(dy, squares_y);
        products = (dx * w).mul_add(dy, products);
    });

    let before = f64x8::simd_from(simd, running.weight);
    let share = weight.simd_gt(zero).select(weight / (before + weight), zero);
    let dx = mean - f64x8::simd_from(simd, running.mean);
    running.origin = *origin;
    running.weight = *(before + weight);
    running.mean = *(f64x8::simd_from(simd, running.mean) + dx * share);
    running.squares =
        *(f64x8::simd_from(simd, running.squares) + squares + dx * dx * before * share);
    if TARGET {
        let dy = mean_y - f64x8::simd_from(simd, running.mean_y);
        running.mean_y = *(f64x8::simd_from(simd, running.mean_y) + dy * share);
        running.squares_y =
            *(f64x8::simd_from(simd, running.squares_y) + squares_y + dy * dy * before * share);
        running.products =
            *(f64x8::simd_from(simd, running.products) + products + dx * dy * before * share);
    }
}

/// Replaces each value of group `g` by `(value * scale[g] - origin[g]) - mean[g]`, and gaps by 0.
pub(crate) fn centre(
    level: Level,
    (tile, stride): (&mut [Lanes<f64>], usize),
    centres: &[[Lanes<f64>; 3]],
) {
    dispatch!(level, simd => {
        for row in tile.chunks_exact_mut(stride) {
            for (values, &[scale, origin, mean]) in row.iter_mut().zip(centres) {
                let value = f64x8::simd_from(simd, *values) * f64x8::simd_from(simd, scale);
                let value = value - f64x8::simd_from(simd, origin) - f64x8::simd_from(simd, mean);
                *values = *value.is_nan().select(f64x8::splat(simd, 0.0), value);
            }
        }
    });
}
