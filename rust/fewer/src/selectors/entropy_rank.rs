//! Ranks columns by how disorderly the distances between rows become without them.

use std::f64::consts::LN_2;

use super::Options;
use super::points::{better_half, points, unweighted};
use crate::kernels::similarity::leave_one_out;
use crate::kernels::{self, LANES, Lanes};
use crate::memory::{Buffer, zeros};
use crate::neighbors::{Sampling, Space};
use crate::tally::Source;
use crate::{Context, Result, Selection, Target};

/// Selects by the entropy ranking of Dash and Liu (2000). The target is ignored.
///
/// Two rows at a Euclidean distance D, over columns scaled to their range, have the similarity
/// S = exp(-ln 2 · D / mean D). Clusters make every S near 0 or 1, and so the entropy
/// -Σ (S ln S + (1 - S) ln(1 - S)) over all ordered pairs low. A column's score is that entropy
/// without it. [`Size::Auto`](crate::Size::Auto) keeps half.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Sampling, Table, Target};
///
/// // The last two columns fall into two clusters.
/// let value = |(i, j): (usize, usize)| (i * [37, 53, 71, 29][j] % 101 + j / 2 * (i % 2) * 900) as f64;
/// let x = Array2::from_shape_fn((100, 4), value);
/// let data = Dataset::new(Table::new(x.view())?, Target::None)?;
/// let all = Sampling::default();
/// let mut picks = fewer::entropy_rank(&data, all, &Options::default(), &Context::default())?.picks;
/// picks.sort();
/// assert_eq!(picks, [2, 3]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn entropy_rank(
    source: &dyn Source,
    sampling: Sampling,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    options.check(&source.outline())?;
    let data = unweighted(source, "EntropyRank")?;
    let (mut space, guards) = points(data, options, context)?;
    let size = sampling.size(space.len(), 2)?;
    if size < space.len() {
        space.shuffle(sampling.seed, &Target::None, context)?;
        space.rows.truncate(size);
        space.rows.sort_unstable();
    }
    let pairs = size as f64 * (size - 1) as f64 / 2.0;
    space.check_cost(pairs * (space.columns.len() + 2 * LANES) as f64)?;
    let rate = |sum: f64| if sum > 0.0 { LN_2 * pairs / sum } else { 0.0 };
    let rates: Vec<_> =
        over_pairs(&space, None, context)?.iter().map(|sums| sums.map(rate)).collect();
    let entropies = over_pairs(&space, Some(&rates), context)?;
    let scores = space.spread(entropies.into_iter().flatten().map(|entropy| 2.0 * entropy));
    better_half(data, options, (guards, scores), context)
}

/// Sums [`leave_one_out`] over all pairs, holding two blocks of rows at a time on each thread.
fn over_pairs(
    space: &Space,
    rates: Option<&[Lanes<f64>]>,
    context: &Context,
) -> Result<Vec<Lanes<f64>>> {
    let (columns, groups) = (&space.columns, space.columns.len().div_ceil(LANES));
    let mut totals: Vec<Lanes<f64>> = zeros(groups)?;
    if groups == 0 {
        return Ok(totals);
    }
    let blocks: Vec<&[u32]> = space.rows.chunks((4096 / groups).clamp(16, 128)).collect();
    let task = |(ours, theirs): &mut (Buffer<_>, Buffer<_>), (a, b): (usize, usize)| {
        let (ours, scales) = columns.read(0..columns.len(), blocks[a], ours)?;
        let (theirs, _) = columns.read(0..columns.len(), blocks[b], theirs)?;
        let mut sums = zeros(groups)?;
        for (i, row) in ours.chunks(groups).enumerate() {
            let others = if a == b { &theirs[..i * groups] } else { &*theirs };
            leave_one_out(kernels::level(), (row, others), scales, rates, &mut sums);
        }
        Ok(sums)
    };
    let stage = if rates.is_some() { "measuring entropy" } else { "measuring distances" };
    let mut tasks = (0..blocks.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
    let (count, wave) = (blocks.len() * (blocks.len() + 1) / 2, 32 * context.threads());
    for done in (0..count).step_by(wave) {
        context.report(stage, done, Some(count))?;
        let tasks: Vec<_> = tasks.by_ref().take(wave).collect();
        let work = tasks.len() * blocks[0].len().pow(2) * groups * 4;
        for sums in context.map(work, tasks.into_iter(), Default::default, task)? {
            let sums = sums.into_iter().flatten();
            totals.as_flattened_mut().iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        }
    }
    Ok(totals)
}
