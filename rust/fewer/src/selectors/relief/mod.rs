//! The Relief family: a column is good if near rows differ in it when their targets differ.

mod labels;
mod merged;
mod weights;

use labels::Labels;
use merged::Merged;

use super::Options;
use super::ledger::{Ledger, by_score};
use super::points::{gate_by_shuffles, points, unweighted};
use crate::error::ensure;
use crate::measures::shuffles;
use crate::neighbors::{Copies, Sampling};
use crate::tally::Source;
use crate::{Context, Result, Selection, Size};

/// Selects by ReliefF (Kononenko, 1994), or by RReliefF for a numeric target.
///
/// Each row is compared with its `n_neighbors` nearest of every class. A column gains what it
/// differs by from those of other classes, and loses what it differs by within the class. So it
/// finds columns that matter only together. Rows that tie for the last place share it.
/// [`Size::Auto`] keeps the columns that beat their scores under shuffled labels.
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
    let (mut space, guards) = points(data, options, context)?;
    let (n, is_auto) = (space.len(), options.size == Size::Auto);
    let size = sampling.size(n, 1)?;
    // Nanoseconds for one deal of the labels. Only a shuffled one has to reorder the distances.
    let cost = |n: usize| {
        let neighbours = n_neighbors.map_or(n / 3, |k| k.min(n) * 3);
        size.min(n).saturating_mul(n / 2 + neighbours * (10 + space.columns.len() / 16))
    };
    let count = if is_auto { shuffles::count(cost(n)) } else { 0 };
    let copies = Copies::find(&space, context)?;
    let other_costs = cost(copies.as_ref().map_or(n, Copies::len)) as f64 * (count as f64 + 0.25);
    space.check_cost(other_costs)?;

    if is_auto || size < n {
        space.shuffle(sampling.seed, data.target(), context)?;
    }
    // Each class becomes a run of points. The sample is what came first before that.
    let label = labels::of_rows(data.target(), &space.rows);
    let mut order: Vec<(usize, u32)> = space.rows.iter().copied().enumerate().collect();
    order.sort_by(|a, b| label(a.1).total_cmp(&label(b.1)));
    space.rows = order.iter().map(|&(_, row)| row).collect();
    let queries: Vec<u32> = (0..n as u32).filter(|&point| order[point as usize].0 < size).collect();

    let labels = Labels::new(data.target(), &space.rows, count, sampling.seed);
    let points = copies.map(|copies| copies.merge(&mut space));
    let merged = points.map(|points| Merged::new((&space, &labels), (&points, &queries), context));
    let sums = match (merged.transpose()?, n_neighbors) {
        (None, Some(k)) => weights::nearest(&space, &labels, (&queries, other_costs), k, context),
        (None, None) => weights::near(&space, &labels, (&queries, other_costs), context),
        (Some(merged), Some(k)) => merged.nearest(k, other_costs, context),
        (Some(merged), None) => merged.near(other_costs, context),
    }?;
    let scores = labels.scores(&sums, &space, size);

    let mut ledger = Ledger::new(source, options, guards, scores[0].clone(), context);
    let pvalues = is_auto.then(|| gate_by_shuffles(&mut ledger, &scores, options));
    let order = by_score(ledger.contenders(), ledger.scores());
    ledger.pick_while(&order, |ledger| !ledger.is_full())?;
    ledger.fill_floor(pvalues.as_deref())?;
    ledger.finish(pvalues)
}
