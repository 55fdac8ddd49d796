//! The Relief family: a column is good if near rows differ in it when their targets differ.

mod chance;
mod labels;
mod merged;
mod weights;

use labels::Labels;
use merged::Merged;

use super::Options;
use super::ledger::{Ledger, by_score};
use super::points::{ShuffleTests, unweighted, varying};
use crate::error::ensure;
use crate::measures::significance::discoveries;
use crate::neighbors::{Copies, Sampling, Space};
use crate::tally::{Source, scramble};
use crate::{Context, Result, Selection, Size, Target};

/// The share of the level that goes to shuffles. The rest goes to the tests of each column alone.
const SHUFFLES_SHARE: f64 = 0.5;

/// Selects by ReliefF (Kononenko, 1994), or by RReliefF for a numeric target.
///
/// Each row is compared with its `n_neighbors` nearest of every class. A column gains what it
/// differs by from those of other classes, and loses what it differs by within the class. So it
/// finds columns that matter only together. Rows that tie for the last place share it.
/// [`Size::Auto`] keeps the columns that beat chance alone, and those that beat what they score
/// when shuffled beside these.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Sampling, Table, Target};
///
/// let x = Array2::from_shape_fn((256, 6), |(i, j)| (i >> j & 1) as u8);
/// let y: Vec<u8> = x.rows().into_iter().map(|row| row[1] ^ row[4]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let all = Sampling::default();
/// let selection = fewer::relieff(&data, 10, all, &Options::default(), &Context::default())?;
/// assert_eq!(selection.picks, [1, 4]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn relieff(
    source: &dyn Source,
    n_neighbors: usize,
    sampling: Sampling,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    ensure!(n_neighbors > 0, "n_neighbors must be at least 1");
    select(source, Some(n_neighbors), sampling, options, context)
}

/// Selects by MultiSURF (Urbanowicz and others, 2018).
///
/// As [`relieff`], but a row's neighbours are all that are nearer than the mean of its distances
/// less half their standard deviation, and those of other classes count alike.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Sampling, Table, Target};
///
/// let x = Array2::from_shape_fn((256, 6), |(i, j)| (i >> j & 1) as u8);
/// let y: Vec<u8> = x.rows().into_iter().map(|row| row[1] ^ row[4]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let all = Sampling::default();
/// let selection = fewer::multisurf(&data, all, &Options::count(2), &Context::default())?;
/// assert_eq!(selection.picks, [1, 4]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn multisurf(
    source: &dyn Source,
    sampling: Sampling,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    select(source, None, sampling, options, context)
}

/// Without a number of neighbours, the method is MultiSURF.
fn select(
    source: &dyn Source,
    n_neighbors: Option<usize>,
    sampling: Sampling,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    options.check_supervised(&source.outline())?;
    let data = unweighted(source, if n_neighbors.is_some() { "ReliefF" } else { "MultiSURF" })?;
    let (survey, guards, columns) = varying(data, options, context)?;
    let is_auto = options.size == Size::Auto;
    let mut space = Space::new(data, &survey, columns.clone(), context)?;
    let size = sampling.size(space.len(), 1)?;
    if is_auto || size < space.len() {
        space.shuffle(sampling.seed, data.target(), context)?;
    }
    let rows = space.rows.clone();
    let relief = Relief::new(data.target(), &rows, n_neighbors, size);
    let scores = relief.scores(space, if is_auto { 1 + chance::SHUFFLES } else { 1 }, context)?;
    let mut ledger = Ledger::new(source, options, guards, scores, context);

    if is_auto {
        let tests = ShuffleTests::new(data, &survey, &columns, options, context)?;
        // Blocks follow the table's own order, and other shuffles one that does not depend on it.
        let rows = if tests.blocks.0.is_some() { data.rows() } else { &rows };
        let shuffled = |some: &[usize], seed: u64| {
            let mut is_shuffled = vec![false; survey.profiles.len()];
            some.iter().for_each(|&column| is_shuffled[column] = true);
            let donors =
                tests.blocks.donors(rows, data.table().n_rows(), scramble(sampling.seed) ^ seed);
            data.table().with_shuffled(&is_shuffled, &donors, |table| {
                let data = data.with_table(table);
                relief.scores(Space::new(&data, &survey, columns.clone(), context)?, 1, context)
            })
        };
        // The columns that beat chance alone are the real ones that the others stand beside.
        let mut tested = ledger.candidates();
        let is_real = discoveries(&tests.on_bins, &tested, options.alpha * (1.0 - SHUFFLES_SHARE));
        tested.retain(|&column| !is_real[column]);
        let level = options.alpha * SHUFFLES_SHARE;
        let by_shuffles = chance::pvalues(ledger.scores(), &tested, level, shuffled)?;
        ledger.gate(tests.combined(&by_shuffles, SHUFFLES_SHARE), tests.assumption);
    }
    let order = by_score(ledger.contenders(), ledger.scores());
    ledger.pick_while(&order, |ledger| !ledger.is_full())?;
    ledger.fill_floor()?;
    ledger.finish()
}

/// All of a scoring that does not depend on the columns.
struct Relief {
    /// Each class is a run of them.
    rows: Vec<u32>,
    queries: Vec<u32>,
    labels: Labels,
    n_neighbors: Option<usize>,
}

impl Relief {
    /// The first `size` of `rows` are the sample.
    fn new(target: &Target, rows: &[u32], n_neighbors: Option<usize>, size: usize) -> Self {
        let label = labels::of_rows(target, rows);
        let mut order: Vec<(usize, u32)> = rows.iter().copied().enumerate().collect();
        order.sort_by(|a, b| label(a.1).total_cmp(&label(b.1)));
        let rows: Vec<u32> = order.iter().map(|&(_, row)| row).collect();
        let queries = (0..).zip(&order).filter(|(_, own)| own.0 < size).map(|(point, _)| point);
        Self { queries: queries.collect(), labels: Labels::new(target, &rows), rows, n_neighbors }
    }

    /// The score of every column of the table. A job too long to be `repeated` is refused.
    fn scores(&self, mut space: Space, repeated: usize, context: &Context) -> Result<Vec<f64>> {
        let Self { labels, queries, n_neighbors, .. } = self;
        space.rows.clone_from(&self.rows);
        let points = Copies::find(&space, context)?.map(|copies| copies.merge(&mut space));
        let n = space.len();
        let neighbours =
            n_neighbors.map_or(n / 3, |k| (k.min(n) * labels.classes.len().max(3)).min(n));
        let per_query = n / 8 + neighbours * (10 + space.columns.len() / 16);
        let cost = Cost { per_query, repeated };
        space.check_cost(cost.of(queries.len().min(n), 0))?;
        let merged = points.map(|points| Merged::new(&space, labels, &points, queries));
        let sums = match (merged, *n_neighbors) {
            (None, Some(k)) => weights::nearest(&space, labels, (queries, cost), k, context),
            (None, None) => weights::near(&space, labels, (queries, cost), context),
            (Some(merged), Some(k)) => merged.nearest(k, cost, context),
            (Some(merged), None) => merged.near(cost, context),
        }?;
        Ok(labels.scores(&sums, &space, queries.len()))
    }
}

/// What a job takes beside its distances.
#[derive(Clone, Copy)]
struct Cost {
    /// In nanoseconds.
    per_query: usize,
    repeated: usize,
}

impl Cost {
    /// The nanoseconds in all, where the `distances` of one query take so many.
    fn of(self, queries: usize, distances: usize) -> f64 {
        queries as f64 * (distances + self.per_query) as f64 * self.repeated as f64
    }
}
