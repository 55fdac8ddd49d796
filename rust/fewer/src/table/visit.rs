//! The two ways to walk a table: a column at a time, or in tiles for the vertical kernels.

use std::slice::Chunks;

use super::{Dataset, Table, as_range};
use crate::context::concat;
use crate::kernels::{LANES, Lanes, Rows, Values};
use crate::memory::{Buffer, zeros};
use crate::{Context, Result};

/// Values in one task of a parallel pass: enough to hide the cost of handing it out.
const TASK: usize = 1 << 17;
/// How many vectors of a contiguous column are on their way from memory.
const AHEAD: usize = 64;

/// The values that one column stores in the rows that count.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub rows: &'a [u32],
    pub values: &'a [f64],
    /// The number of other rows, which hold 0. Only a sparse column has any.
    pub zeros: usize,
}

impl Stored<'_> {
    pub fn entries(&self) -> impl Iterator<Item = (u32, f64)> {
        self.rows.iter().copied().zip(self.values.iter().copied())
    }
}

impl Dataset<'_> {
    /// Maps whole columns in parallel, at about `cost` nanoseconds for each stored value.
    pub(crate) fn map_columns<S, R: Send>(
        &self,
        columns: &[usize],
        cost: usize,
        context: &Context,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, usize, Stored) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (table, rows) = (self.table(), self.rows());
        let n = rows.len().max(1);
        if let Some(sparse) = table.as_sparse() {
            let all_count = rows.len() == table.n_rows();
            let mut counts: Vec<bool> = zeros(if all_count { 0 } else { table.n_rows() })?;
            if !all_count {
                rows.iter().for_each(|&row| counts[row as usize] = true);
            }
            let each = cost * (sparse.n_entries() / table.n_columns() + 8);
            let state = || (scratch(), (Vec::new(), Vec::new()));
            return context.map_each(each, columns, state, |(scratch, kept), &column| {
                let (mut rows, mut values) = sparse.column(column);
                if !all_count {
                    kept.0.clear();
                    kept.1.clear();
                    let entries = rows.iter().copied().zip(values.iter().copied());
                    kept.extend(entries.filter(|&(row, _)| counts[row as usize]));
                    (rows, values) = (&kept.0, &kept.1);
                }
                run(scratch, column, Stored { rows, values, zeros: n - rows.len() })
            });
        }
        // Neighbours in a row-major matrix share cache lines, so they are copied out together.
        let together = ((16 * TASK) / n).clamp(1, LANES.min(columns.len().div_ceil(2)).max(1));
        let tasks =
            columns.chunks((TASK / cost.max(1) / n).next_multiple_of(together).max(together));
        let state = || (scratch(), Buffer::default());
        let work = columns.len() * n * cost;
        let results = context.map(work, tasks, state, |(scratch, buffer), columns| {
            let mut results = Vec::with_capacity(columns.len());
            for group in columns.chunks(together) {
                let values = buffer.scratch(group.len() * n)?;
                for (piece, rows) in rows.chunks(128).enumerate() {
                    for (values, &column) in values.chunks_mut(n).zip(group) {
                        table.read(&[column], rows, &mut values[piece * 128..], 1);
                    }
                }
                for (values, &column) in values.chunks(n).zip(group) {
                    context.check()?;
                    results.push(run(scratch, column, Stored { rows, values, zeros: 0 })?);
                }
            }
            Ok(results)
        })?;
        Ok(concat(results))
    }
}

/// Splits columns into tasks that are each a whole number of panels, for a pass over `n_rows`.
pub(crate) fn tasks<'c>(table: &Table, columns: &'c [usize], n_rows: usize) -> Chunks<'c, usize> {
    let panel = table.panel_width();
    columns.chunks((TASK / n_rows.max(1)).max(1).next_multiple_of(panel))
}

/// Some rows of some columns as `f64`, in groups of [`LANES`] columns. Unused lanes hold 0.
#[derive(Default)]
pub(crate) struct Tile {
    buffer: Buffer<Lanes<f64>>,
    starts: Vec<usize>,
}

impl Tile {
    /// Reads the values. Group `g` of row `i` is at `i * stride + g` of the returned slice.
    pub fn read(
        &mut self,
        table: &Table,
        columns: &[usize],
        rows: &[u32],
    ) -> Result<(&mut [Lanes<f64>], usize)> {
        let groups = columns.len().div_ceil(LANES);
        // An odd stride spreads a group's rows over all sets of the cache.
        let stride = groups | 1;
        let tile = self.buffer.scratch(rows.len() * stride)?;
        if !columns.len().is_multiple_of(LANES) {
            tile.chunks_mut(stride).for_each(|row| row[groups - 1] = [0.0; LANES]);
        }
        table.read(columns, rows, tile.as_flattened_mut(), stride * LANES);
        Ok((tile, stride))
    }

    /// Visits each piece of ascending rows with its tag: in place where that can be done, so that
    /// a kernel works while the values arrive from memory. Unused lanes hold anything.
    pub fn each<'r, T>(
        &mut self,
        table: &Table,
        columns: &[usize],
        pieces: impl IntoIterator<Item = (T, &'r [u32])>,
        mut visit: impl FnMut(T, Rows),
    ) -> Result<()> {
        let in_place = table.in_place(columns).filter(|&(_, stride)| stride > 1).or_else(|| {
            Values::side_by_side(columns.iter().map(|&j| table.contiguous(j))).zip(Some(1))
        });
        let mut pieces = pieces.into_iter().peekable();
        while let Some((tag, rows)) = pieces.next() {
            self.starts.clear();
            if let Some((values, stride)) = in_place
                && values
                    .holds(rows[rows.len() - 1] as usize * stride, columns.len().div_ceil(LANES))
            {
                self.starts.extend(rows.iter().map(|&row| row as usize * stride));
                if stride == 1 {
                    let span = self.starts[rows.len() - 1] - self.starts[0];
                    let distance = (span + 1).next_multiple_of(AHEAD * LANES);
                    self.starts.extend(rows.iter().map(|&row| row as usize + distance));
                } else if let Some((_, next)) = pieces.peek() {
                    self.starts.extend(next.iter().map(|&row| row as usize * stride));
                }
                self.starts.resize(2 * rows.len(), 0);
                let (starts, ahead) = self.starts.split_at(rows.len());
                visit(tag, Rows { values, starts, ahead });
            } else {
                let stride = self.read(table, columns, rows)?.1 * LANES;
                self.starts.extend((0..rows.len()).map(|i| i * stride));
                visit(tag, Rows::of_tile(&self.buffer, &self.starts));
            }
        }
        Ok(())
    }

    /// One column in place, folded so that its values in `rows` fill the lanes of one group, if it
    /// is contiguous there. The rows ascend, and are a multiple of [`LANES`].
    pub fn fold<'a>(
        &'a mut self,
        table: &'a Table,
        column: usize,
        rows: &[u32],
    ) -> Option<Rows<'a>> {
        let values = table.contiguous(column)?;
        self.starts.clear();
        let (first, count) = (as_range(rows)?.start, rows.len() / LANES);
        self.starts.extend((0..count + AHEAD).map(|i| first + i * LANES));
        Some(Rows { values, starts: &self.starts[..count], ahead: &self.starts[AHEAD..] })
    }

    /// How many rows of this many columns fit the fastest cache.
    pub fn height(columns: usize) -> usize {
        (2048 / columns.next_multiple_of(LANES)).max(16)
    }
}
