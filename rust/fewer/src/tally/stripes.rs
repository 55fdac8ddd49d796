//! Stripes of rows, ordered by class: the unit of work of a pass over a dense table.

use std::ops::Range;

use super::Labels;
use crate::context::concat;
use crate::table::{Tile, tasks};
use crate::{Context, Dataset, Result};

/// Neighbouring rows, reordered so that each class is one run.
pub(super) struct Stripe {
    pub rows: Vec<u32>,
    /// Each class that occurs, and where it is in `rows`.
    pub runs: Vec<(u32, Range<usize>)>,
}

impl Stripe {
    /// Each run in pieces of `height` rows, with the run's index and the piece's. The classes
    /// advance together, so that rows which are neighbours in memory are read at about one time.
    pub fn pieces(&self, height: usize) -> Vec<((usize, usize), &[u32])> {
        let mut pieces = Vec::new();
        for (run, (_, positions)) in self.runs.iter().enumerate() {
            let chunks = self.rows[positions.clone()].chunks(height).enumerate();
            pieces.extend(chunks.map(|(k, rows)| ((run, k), rows)));
        }
        pieces.sort_unstable_by_key(|(_, rows)| rows[0]);
        pieces
    }
}

/// Splits the rows evenly into stripes of at most `most`.
pub(super) fn stripes(
    data: &Dataset,
    labels: &Labels,
    most: usize,
    context: &Context,
) -> Result<Vec<Stripe>> {
    let n = data.rows().len().max(1);
    let chunks = data.rows().chunks(n.div_ceil(n.div_ceil(most)));
    context.map(
        3 * n,
        chunks,
        || (),
        |(), rows| {
            if labels.count == 1 {
                return Ok(Stripe { rows: rows.to_vec(), runs: vec![(0, 0..rows.len())] });
            }
            let classes: Vec<u32> = rows.iter().map(|&row| labels.of(data, row)).collect();
            let mut next = vec![0; labels.count];
            classes.iter().for_each(|&class| next[class as usize] += 1);
            let (mut runs, mut start) = (Vec::new(), 0);
            for (next, class) in next.iter_mut().zip(0..).filter(|(size, _)| **size > 0) {
                runs.push((class, start..start + *next));
                (*next, start) = (start, start + *next);
            }
            let mut ordered = vec![0; rows.len()];
            for (&row, &class) in rows.iter().zip(&classes) {
                ordered[next[class as usize]] = row;
                next[class as usize] += 1;
            }
            Ok(Stripe { rows: ordered, runs })
        },
    )
}

/// Tallies every column over every stripe, and merges each column's tallies in row order.
///
/// `tally` appends a result for each column of a panel, which starts at the given index of
/// `columns`.
pub(super) fn tally<T: Send>(
    data: &Dataset,
    stripes: &[Stripe],
    columns: &[usize],
    context: &Context,
    tally: impl Fn(&mut Tile, &Stripe, (usize, &[usize]), &mut Vec<T>) -> Result<()> + Sync,
    merge: impl Fn(&mut T, T),
) -> Result<Vec<T>> {
    let table = data.table();
    let height = stripes.first().map_or(0, |stripe| stripe.rows.len());
    let chunks: Vec<_> = tasks(table, columns, height).collect();
    let width = chunks.first().map_or(0, |chunk| chunk.len());
    let work = data.rows().len() * columns.len() / 3;
    let mut partial = context
        .map(work, 0..stripes.len() * chunks.len(), Tile::default, |tile, task| {
            let (stripe, k) = (&stripes[task / chunks.len()], task % chunks.len());
            let mut results = Vec::with_capacity(chunks[k].len());
            for panel in chunks[k].chunks(table.panel_width()) {
                tally(tile, stripe, (k * width + results.len(), panel), &mut results)?;
            }
            Ok(results)
        })?
        .into_iter();
    let mut totals = concat(partial.by_ref().take(chunks.len()).collect());
    for (k, next) in partial.flatten().enumerate() {
        merge(&mut totals[k % columns.len()], next);
    }
    Ok(totals)
}
