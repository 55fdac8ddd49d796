//! Cut points: by quantiles, by equal widths, or following the classes.

pub(crate) mod mdl;
pub(crate) mod quantile;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// The most bins that may be asked for.
const MAX_BINS: usize = 1 << 16;

/// How a column of numbers is cut into bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binning {
    /// Bins of equal weight. Equal values never split, and a value that often repeats gets a
    /// bin to itself.
    Quantile,
    /// Bins of equal width between the minimum and the maximum.
    Uniform,
    /// Fayyad and Irani's minimum description length cuts, which follow the classes.
    Mdl,
}

/// The number of bins asked for, or else one that suits this many rows.
pub(crate) fn bin_count(asked: Option<usize>, rows: f64) -> Result<usize> {
    let count = asked.unwrap_or_else(|| (rows.cbrt() / 1.4).round().clamp(3.0, 8.0) as usize);
    ensure!((2..=MAX_BINS).contains(&count), "n_bins must be from 2 to {MAX_BINS}; got {count}");
    Ok(count)
}

/// The levels of one column: a bin between each pair of cuts, and a last one for gaps.
///
/// The default has one level, which holds everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bins {
    cuts: Vec<f64>,
    gaps: bool,
    /// The cuts are 1 apart, as for category codes, so that a level needs no search.
    unit: bool,
}

impl Bins {
    /// From strictly rising cuts. Without `gaps` the column must have none.
    pub fn new(cuts: Vec<f64>, gaps: bool) -> Self {
        let unit = cuts.len() > 8
            && cuts.iter().all(|cut| cut.abs() < 1e15 && cut.fract() == 0.0)
            && cuts.is_sorted_by(|a, b| b - a == 1.0);
        Self { cuts, gaps, unit }
    }

    /// A level for each of these ascending values.
    pub(crate) fn of_values(values: &[f64], gaps: bool) -> Self {
        Self::new(values[..values.len().saturating_sub(1)].to_vec(), gaps)
    }

    /// The cut points. A value equal to one goes below it.
    pub fn cuts(&self) -> &[f64] {
        &self.cuts
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.gaps
    }

    /// The number of levels, the one for gaps included.
    pub fn n_levels(&self) -> usize {
        self.cuts.len() + 1 + usize::from(self.gaps)
    }

    /// The level of a value.
    #[inline]
    pub fn level(&self, value: f64) -> u32 {
        let level = if value.is_nan() {
            self.n_levels() - 1
        } else if self.unit {
            let below = ((value - self.cuts[0]) as usize).min(self.cuts.len() - 1);
            below + usize::from(self.cuts[below] < value)
        } else {
            self.cuts.partition_point(|&cut| cut < value)
        };
        level as u32
    }
}

/// A cut that parts two neighbouring values, halfway if there is a number between them.
pub(crate) fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}

/// Cuts of equal widths. A value on an edge belongs to the bin that starts there.
pub(crate) fn uniform(min: f64, max: f64, bins: usize) -> Vec<f64> {
    // Halving is exact, and keeps the width finite near the limits of a float.
    let factor = if (max - min).is_finite() { 1.0 } else { 2.0 };
    let start = min / factor;
    let width = (max / factor - start) / bins as f64;
    let cut = |k: u32| ((start + width * f64::from(k)) * factor).next_down();
    let mut cuts: Vec<f64> =
        (1..bins as u32).map(cut).map(|cut| if cut < min { min } else { cut }).collect();
    cuts.dedup();
    cuts.retain(|&cut| cut < max);
    cuts
}
