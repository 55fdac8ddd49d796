//! A table with some columns moved to other rows, to see what they would score as noise.

use super::{Storage, Table};
use crate::Result;

/// A dense table in which row `i` of each shuffled column reads as row `donors[i]`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shuffled<'a> {
    pub table: &'a Table<'a>,
    is_shuffled: &'a [bool],
    donors: &'a [u32],
}

impl Shuffled<'_> {
    /// As [`Table::read`].
    pub fn read(&self, columns: &[usize], rows: &[u32], tile: &mut [f64], stride: usize) {
        let moved: Vec<u32> = rows.iter().map(|&row| self.donors[row as usize]).collect();
        let mut done = 0;
        for run in columns.chunk_by(|&a, &b| self.is_shuffled[a] == self.is_shuffled[b]) {
            let rows = if self.is_shuffled[run[0]] { &moved } else { rows };
            self.table.read(run, rows, &mut tile[done..], stride);
            done += run.len();
        }
    }
}

impl Table<'_> {
    /// Calls `run` with this table, but with row `donors[i]` in place of row `i` in each column
    /// that `is_shuffled`. `donors` is a permutation.
    pub(crate) fn with_shuffled<R>(
        &self,
        is_shuffled: &[bool],
        donors: &[u32],
        run: impl FnOnce(Table) -> Result<R>,
    ) -> Result<R> {
        let (n_rows, categorical) = (self.n_rows, self.categorical.clone());
        let Some(sparse) = self.as_sparse() else {
            let storage = Storage::Shuffled(Shuffled { table: self, is_shuffled, donors });
            return run(Table { n_rows, storage, categorical });
        };
        let mut receivers = vec![0; n_rows];
        donors.iter().zip(0..).for_each(|(&donor, row)| receivers[donor as usize] = row);
        let (mut starts, mut entries) = (vec![0], Vec::with_capacity(sparse.n_entries()));
        for (column, &is_shuffled) in is_shuffled.iter().enumerate() {
            let (rows, values) = sparse.column(column);
            let place = |&row: &u32| if is_shuffled { receivers[row as usize] } else { row };
            entries.extend(rows.iter().map(place).zip(values.iter().copied()));
            entries[starts[column]..].sort_unstable_by_key(|&(row, _)| row);
            starts.push(entries.len());
        }
        let (rows, values): (Vec<u32>, Vec<f64>) = entries.into_iter().unzip();
        run(Table { categorical, ..Table::from_sparse(n_rows, &starts, &rows, &values)? })
    }
}
