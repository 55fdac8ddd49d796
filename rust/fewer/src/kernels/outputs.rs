//! Updates and judges a model's outputs on test rows.
//!
//! Outputs are one row for each class, all of one length, which is a multiple of eight.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::elementary::{exp, ln};
use super::vector::{load, store, sum_pairs};
use super::{LANES, Level};

/// Row `c` of `out` becomes `base[c] + slope * (direction + weight * column) + shift`, with the
/// slope and shift of `lines[c]`.
pub(crate) fn add_direction(
    level: Level,
    base: &[f64],
    direction: &[f64],
    (weight, column): (f64, &[f64]),
    lines: &[(f64, f64)],
    out: &mut [f64],
) {
    let width = direction.len();
    dispatch!(level, _ => {
        for ((out, base), &(slope, shift)) in out.chunks_mut(width).zip(base.chunks(width)).zip(lines) {
            for (((out, base), along), x) in out.iter_mut().zip(base).zip(direction).zip(column) {
                *out = base + (slope * (along + weight * x) + shift);
            }
        }
    });
}

/// A class's log density on one column, as `shift + factor * (x - mean)²`.
#[derive(Clone, Copy)]
pub(crate) struct Parabola {
    pub mean: f64,
    pub factor: f64,
    pub shift: f64,
}

/// Adds `parabolas[c]` of the column to row `c` of `out`. Returns the largest squared term.
pub(crate) fn add_parabolas(
    level: Level,
    column: &[f64],
    parabolas: &[Parabola],
    out: &mut [f64],
) -> f64 {
    dispatch!(level, simd => {
        let mut largest = f64x8::splat(simd, 0.0);
        for (out, parabola) in out.chunks_mut(column.len()).zip(parabolas) {
            for (out, x) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(column.as_chunks().0) {
                let gap = f64x8::load_array_ref(simd, x) - parabola.mean;
                let term = gap * gap * parabola.factor;
                largest = largest.max(term.abs());
                (f64x8::load_array_ref(simd, out) + (term + parabola.shift)).store_array(out);
            }
        }
        largest.reduce_max()
    })
}

/// Writes the first class with the highest output to `predicted`, and counts where it is the label.
pub(crate) fn classify(
    level: Level,
    outputs: &[f64],
    labels: &[f64],
    predicted: &mut [f64],
) -> f64 {
    let width = labels.len();
    dispatch!(level, simd => {
        let (zero, n_classes) = (f64x8::splat(simd, 0.0), outputs.len() / width);
        let mut hits = zero;
        for at in (0..width).step_by(LANES) {
            let (mut highest, mut winner, mut class) = (load(simd, outputs, at), zero, zero);
            for c in 1..n_classes {
                let output = load(simd, outputs, c * width + at);
                class += 1.0;
                winner = output.simd_gt(highest).select(class, winner);
                highest = highest.max(output);
            }
            hits = winner.simd_eq(load(simd, labels, at)).select(hits + 1.0, hits);
            store(winner, predicted, at);
        }
        hits.reduce_sum()
    })
}

/// Turns logits into probabilities.
pub(crate) fn softmax(level: Level, outputs: &mut [f64], width: usize) {
    dispatch!(level, simd => {
        for at in (0..width).step_by(LANES) {
            let places = (at..outputs.len()).step_by(width);
            let (mut highest, mut total) = (load(simd, outputs, at), f64x8::splat(simd, 0.0));
            for place in places.clone() {
                highest = highest.max(load(simd, outputs, place));
            }
            for place in places.clone() {
                let power = exp(simd, load(simd, outputs, place) - highest);
                store(power, outputs, place);
                total += power;
            }
            for place in places {
                store(load(simd, outputs, place) / total, outputs, place);
            }
        }
    });
}

/// The sum of the logarithms of the labels' probabilities, kept an epsilon away from 0 and 1.
/// A negative label is padding.
pub(crate) fn log_likelihood(level: Level, probabilities: &[f64], labels: &[f64]) -> f64 {
    dispatch!(level, simd => {
        let mut sum = f64x8::splat(simd, 0.0);
        for at in (0..labels.len()).step_by(LANES) {
            let (label, mut own) = (load(simd, labels, at), f64x8::splat(simd, 1.0));
            for (class, row) in probabilities.chunks(labels.len()).enumerate() {
                let clipped = load(simd, row, at).max(f64::EPSILON).min(1.0 - f64::EPSILON);
                own = label.simd_eq(class as f64).select(clipped, own);
            }
            sum += ln(simd, own);
        }
        sum.reduce_sum()
    })
}

pub(crate) fn squared_error(level: Level, truth: &[f64], predicted: &[f64]) -> f64 {
    dispatch!(level, _ => sum_pairs(truth, predicted, |a, b| (a - b) * (a - b)))
}

pub(crate) fn absolute_error(level: Level, truth: &[f64], predicted: &[f64]) -> f64 {
    dispatch!(level, _ => sum_pairs(truth, predicted, |a, b| (a - b).abs()))
}
