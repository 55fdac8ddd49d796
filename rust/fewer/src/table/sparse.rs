//! A borrowed matrix in compressed sparse column form.

use crate::Result;
use crate::error::ensure;

/// Column `j` holds `values[k]` in row `rows[k]` for `k` in `starts[j]..starts[j + 1]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sparse<'a> {
    starts: &'a [usize],
    rows: &'a [u32],
    values: &'a [f64],
}

impl<'a> Sparse<'a> {
    pub(super) fn new(
        n_rows: usize,
        starts: &'a [usize],
        rows: &'a [u32],
        values: &'a [f64],
    ) -> Result<Self> {
        ensure!(
            rows.len() == values.len()
                && starts.is_sorted()
                && starts.last().is_some_and(|&end| end <= rows.len()),
            "the sparse matrix is damaged: its column starts do not match its entries"
        );
        let sparse = Self { starts, rows, values };
        for column in 0..sparse.n_columns() {
            let (rows, _) = sparse.column(column);
            ensure!(
                rows.is_sorted_by(|a, b| a < b)
                    && rows.last().is_none_or(|&row| (row as usize) < n_rows),
                "the rows of sparse column {column} must rise strictly and stay below {n_rows}"
            );
        }
        Ok(sparse)
    }

    pub(super) fn n_columns(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn n_entries(&self) -> usize {
        self.values.len()
    }

    /// The rows, ascending, and the values of one column's stored entries.
    pub fn column(&self, column: usize) -> (&'a [u32], &'a [f64]) {
        let entries = self.starts[column]..self.starts[column + 1];
        (&self.rows[entries.clone()], &self.values[entries])
    }

    /// Writes the value in `rows[i]` to `tile[i * stride]`.
    pub(super) fn read(&self, column: usize, rows: &[u32], tile: &mut [f64], stride: usize) {
        let (stored, values) = self.column(column);
        // Rows mostly ascend, so the entry that follows the last one found is the first guess.
        let (mut next, mut previous) = (0, 0);
        for (out, &row) in tile.iter_mut().step_by(stride).zip(rows) {
            if row <= previous || stored.get(next).is_some_and(|&at| at < row) {
                next = stored.partition_point(|&at| at < row);
            }
            let found = stored.get(next) == Some(&row);
            *out = if found { values[next] } else { 0.0 };
            next += usize::from(found);
            previous = row;
        }
    }
}
