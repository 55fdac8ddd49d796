//! The loss and gradient of multinomial logistic regression, in one pass over the rows.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::elementary::{exp, ln};
use super::vector::{load, store};
use super::{LANES, Level};

const VECTORS: usize = 4;
/// Rows that are handled at once, and stay in the first cache between the two halves of the pass.
pub(crate) const TILE: usize = VECTORS * LANES;

/// Weighted, labelled rows. The logit of every class but `classes` is 0.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub columns: &'a [&'a [f64]],
    pub labels: &'a [f64],
    pub weights: &'a [f64],
    /// Where the tiles start that hold any weight.
    pub tiles: &'a [usize],
    pub classes: &'a [f64],
}

/// The weighted cross-entropy. `coefficients` and `gradient` have a run of columns for each class,
/// and `probabilities`, unless empty, a run of rows.
pub(crate) fn cross_entropy(
    level: Level,
    rows: Rows,
    coefficients: &[f64],
    gradient: &mut [f64],
    probabilities: &mut [f64],
) -> f64 {
    dispatch!(level, simd => pass(simd, rows, coefficients, gradient, probabilities))
}

#[inline(always)]
fn pass<S: Simd>(
    simd: S,
    rows: Rows,
    coefficients: &[f64],
    gradient: &mut [f64],
    probabilities: &mut [f64],
) -> f64 {
    let (zero, n_columns) = (f64x8::splat(simd, 0.0), rows.columns.len());
    let mut slopes = vec![zero; gradient.len()];
    // Logits, then their powers, then residuals.
    let mut cells = vec![[zero; VECTORS]; rows.classes.len()];
    let mut loss = zero;
    for &start in rows.tiles {
        for (c, cell) in cells.iter_mut().enumerate() {
            let mut logits = [zero; VECTORS];
            for (column, &weight) in rows.columns.iter().zip(&coefficients[c * n_columns..]) {
                let tile = &column[start..start + TILE];
                for (v, logit) in logits.iter_mut().enumerate() {
                    *logit = load(simd, tile, v * LANES).mul_add(weight, *logit);
                }
            }
            *cell = logits;
        }
        for v in 0..VECTORS {
            let at = start + v * LANES;
            let (label, weight) = (load(simd, rows.labels, at), load(simd, rows.weights, at));
            let (mut highest, mut own) = (zero, zero);
            for (cell, &class) in cells.iter().zip(rows.classes) {
                highest = highest.max(cell[v]);
                own = label.simd_eq(class).select(cell[v], own);
            }
            let mut total = exp(simd, -highest);
            for cell in &mut cells {
                cell[v] = exp(simd, cell[v] - highest);
                total += cell[v];
            }
            loss = weight.mul_add(ln(simd, total) + (highest - own), loss);
            let share = (zero + 1.0) / total;
            for (c, (cell, &class)) in cells.iter_mut().zip(rows.classes).enumerate() {
                let probability = cell[v] * share;
                if !probabilities.is_empty() {
                    store(probability, probabilities, c * rows.weights.len() + at);
                }
                cell[v] = weight * label.simd_eq(class).select(probability - 1.0, probability);
            }
        }
        for (c, &residuals) in cells.iter().enumerate() {
            for (column, slope) in rows.columns.iter().zip(&mut slopes[c * n_columns..]) {
                let (tile, mut sum) = (&column[start..start + TILE], *slope);
                for (v, &residual) in residuals.iter().enumerate() {
                    sum = load(simd, tile, v * LANES).mul_add(residual, sum);
                }
                *slope = sum;
            }
        }
    }
    for (out, slope) in gradient.iter_mut().zip(slopes) {
        *out = slope.reduce_sum();
    }
    loss.reduce_sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::levels;

    #[test]
    fn loss_and_gradient_equal_the_naive_loop_at_every_level() {
        let x: Vec<f64> = (0..64).map(|i| 3.0 * f64::from(i).sin()).collect();
        let labels: Vec<f64> = (0..64).map(|i| f64::from(i % 3)).collect();
        let weights: Vec<f64> = (0..64).map(|i| f64::from(i % 4)).collect();
        let (slopes, classes) = ([0.7, -2.0], [1.0, 2.0]);
        let (mut loss, mut gradient) = (0.0, [0.0; 2]);
        for i in 0..64 {
            let powers = [1.0, (slopes[0] * x[i]).exp(), (slopes[1] * x[i]).exp()];
            let probability = |class: f64| powers[class as usize] / powers.iter().sum::<f64>();
            loss -= weights[i] * probability(labels[i]).ln();
            for (slope, class) in gradient.iter_mut().zip(classes) {
                *slope += weights[i] * x[i] * (probability(class) - f64::from(labels[i] == class));
            }
        }
        let (columns, tiles) = (&[&x[..]], &[0, TILE]);
        let rows = Rows { columns, labels: &labels, weights: &weights, tiles, classes: &classes };
        for (_, level) in levels() {
            let mut found = [0.0; 2];
            assert!(
                (cross_entropy(level, rows, &slopes, &mut found, &mut []) - loss).abs() < 1e-11
            );
            assert!(found.iter().zip(gradient).all(|(a, b)| (a - b).abs() < 1e-11));
        }
    }
}
