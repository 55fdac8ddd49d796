//! What adds up over rows, and the [`Source`] through which selectors reach them.

pub(crate) mod binned;
mod cells;
pub(crate) mod cuts;
pub(crate) mod discretizer;
mod in_memory;
pub(crate) mod moments;
pub mod partitioned;
mod products;
pub(crate) mod profile;
mod stripes;
pub(crate) mod survey;

pub(crate) use cells::{By, Cell, Cells, Grid, Reduce, Sums};
pub(crate) use moments::Moments;
pub(crate) use products::Centre;
pub(crate) use profile::{Fingerprint, Levels, Profile};

use serde::{Deserialize, Serialize};

use crate::binning::Bins;
use crate::{Context, Dataset, Result};

/// Above this many rows, unweighted cut points come from a sample of this size.
pub(crate) const SAMPLE_ROWS: usize = 16_384;

/// A longer table also gives this many stretches of this many neighbouring rows.
pub(crate) const WINDOWS: usize = 16;
pub(crate) const WINDOW_ROWS: usize = 256;

/// What a source knows without a pass over its columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    /// The rows that count.
    pub(crate) n_rows: usize,
    /// Their total weight.
    pub(crate) weight: f64,
    /// Whether each column is a category.
    pub(crate) categorical: Vec<bool>,
    pub(crate) target: TargetOutline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum TargetOutline {
    None,
    /// The weight of each class.
    Classes(Vec<f64>),
    Numbers(Profile),
}

impl Outline {
    pub(crate) fn n_columns(&self) -> usize {
        self.categorical.len()
    }
}

/// How rows map to the classes that count tables are split by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Labels {
    pub(crate) count: usize,
    /// The bins of a numeric target.
    pub(crate) bins: Bins,
}

impl Labels {
    /// Every row in one class.
    pub(crate) fn none() -> Self {
        Self { count: 1, bins: Bins::default() }
    }

    #[inline(always)]
    pub(crate) fn of(&self, data: &Dataset, row: u32) -> u32 {
        match data.target() {
            crate::Target::Classes { codes, .. } if self.count > 1 => codes[row as usize],
            crate::Target::Numbers(numbers) => self.bins.level(numbers[row as usize]),
            _ => 0,
        }
    }

    /// The weight of each class.
    pub(crate) fn totals(&self, data: &Dataset) -> Vec<f64> {
        // Four sums for each class do not wait for each other, and sums of weights are exact.
        let mut totals = vec![[0.0; 4]; self.count];
        for &row in data.rows() {
            totals[self.of(data, row) as usize][row as usize % 4] += data.weight(row);
        }
        totals.iter().map(|sums| sums.iter().sum()).collect()
    }
}

/// Rows that selectors can tally. A [`Dataset`] in memory is one, and so is a
/// [`Partitioned`](partitioned::Partitioned) stream or cluster.
///
/// Every answer adds up over blocks of rows, so the rows need never be in one place. The methods
/// are the crate's own business; they return one result for each of the `columns`.
pub trait Source: Sync {
    #[doc(hidden)]
    fn outline(&self) -> Outline;

    /// All rows at once, where the source has them.
    #[doc(hidden)]
    fn in_memory(&self) -> Option<&Dataset<'_>>;

    /// The rows at [`sample_rows`], or all rows if they are weighted.
    #[doc(hidden)]
    fn sample(&self, context: &Context) -> Result<Dataset<'_>>;

    /// The rows at [`window_rows`], which show whether neighbours are alike; `None` if the sample
    /// holds every row.
    #[doc(hidden)]
    fn windows(&self) -> Result<Option<Dataset<'_>>>;

    #[doc(hidden)]
    fn profiles(&self, columns: &[usize], context: &Context) -> Result<Vec<Profile>>;

    #[doc(hidden)]
    fn levels(&self, columns: &[usize], context: &Context) -> Result<Vec<Levels>>;

    #[doc(hidden)]
    fn fingerprints(&self, columns: &[usize], context: &Context) -> Result<Vec<Fingerprint>>;

    /// The moments of the values times `scales`: one for each class, or one in all.
    #[doc(hidden)]
    fn moments(
        &self,
        columns: &[usize],
        scales: &[f64],
        context: &Context,
    ) -> Result<Vec<Vec<Moments>>>;

    /// For each pivot, its centred sum of products with every column of the table.
    #[doc(hidden)]
    fn products(
        &self,
        pivots: &[usize],
        centres: &[Centre],
        context: &Context,
    ) -> Result<Vec<Vec<f64>>>;

    /// Tables of level by class, under `bins[column]`, without keeping the binned rows.
    #[doc(hidden)]
    fn histograms(
        &self,
        columns: &[usize],
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<Vec<Cells>>;

    /// Bins every column of the table and keeps the result for counting, until it bins again.
    #[doc(hidden)]
    fn bin(
        &self,
        bins: &[Bins],
        labels: &Labels,
        context: &Context,
    ) -> Result<Box<dyn Counts + '_>>;
}

/// Binned rows, which give count tables for batches of columns.
pub trait Counts: Sync {
    /// The table of each column's levels against the keys of `by`.
    fn tables(&self, columns: &[usize], by: By, context: &Context) -> Result<Vec<Cells>>;

    /// Those tables reduced to sums, which in memory happens without storing them.
    fn sums(
        &self,
        columns: &[usize],
        by: By,
        reduce: &dyn Reduce,
        context: &Context,
    ) -> Result<Vec<Sums>> {
        Ok(self.tables(columns, by, context)?.iter().map(|cells| reduce.cells(cells)).collect())
    }

    /// Whether a request costs so much in itself that one large one beats several small ones.
    fn is_remote(&self) -> bool {
        false
    }
}

/// The positions of a fixed sample among `n_rows`: one from each of `size` equal stretches.
pub(crate) fn sample_rows(n_rows: usize, size: usize) -> Vec<usize> {
    if size >= n_rows {
        return (0..n_rows).collect();
    }
    let (step, rest) = (n_rows / size, n_rows % size);
    let mut start = 0;
    let row = |k: usize| {
        let end = (k + 1) * step + (k + 1) * rest / size;
        let first = std::mem::replace(&mut start, end);
        first + scramble(k as u64) as usize % (end - first)
    };
    (0..size).map(row).collect()
}

/// The positions of [`WINDOWS`] evenly spread stretches; none if the sample holds every row.
pub(crate) fn window_rows(n_rows: usize) -> Vec<usize> {
    let count = if n_rows > SAMPLE_ROWS { WINDOWS } else { 0 };
    (0..count).map(|k| k * (n_rows / WINDOWS)).flat_map(|at| at..at + WINDOW_ROWS).collect()
}

/// SplitMix64's output function.
pub(crate) fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
