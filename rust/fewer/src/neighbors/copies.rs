//! Finds the rows that are copies of each other, where those are many.

use super::Space;
use crate::memory::zeros;
use crate::{Context, Result};

/// Working on distinct rows pays if they are at most half of all rows, or if a row has this many
/// copies on average.
const MANY: u64 = 8;

/// Rows in groups that agree in every column seen so far.
pub(crate) struct Copies {
    /// The group of each row of the table.
    groups: Vec<u32>,
    sizes: Vec<u64>,
    /// The sum of the squared sizes.
    pairs: u64,
}

impl Copies {
    /// Splits the rows one column at a time, and gives up as soon as too few copies are left.
    pub fn find(space: &Space, context: &Context) -> Result<Option<Self>> {
        let (table, n) = (space.columns.table, space.len() as u64);
        let mut this = Self { groups: zeros(table.n_rows())?, sizes: vec![n], pairs: n * n };
        let mut is_point: Vec<bool> = zeros(table.n_rows())?;
        space.rows.iter().for_each(|&row| is_point[row as usize] = true);
        let bits = |value: f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        for &column in &space.columns.positions {
            context.check()?;
            let entry = |(&row, &value): (&u32, &f64)| (this.group(row), bits(value), row);
            // A group keeps its rows of 0 in a sparse column, or else those like its first.
            let leaving = if let Some(sparse) = table.as_sparse() {
                let (rows, values) = sparse.column(column);
                let entries = rows.iter().zip(values).map(entry);
                entries.filter(|&(_, value, row)| value != 0 && is_point[row as usize]).collect()
            } else {
                let values = table.column(column, &space.rows)?;
                let mut firsts = vec![None; this.len()];
                let entries = space.rows.iter().zip(&values).map(entry);
                entries
                    .filter(|&(group, value, _)| *firsts[group].get_or_insert(value) != value)
                    .collect()
            };
            this.split(leaving);
            if this.pairs < MANY * n && 2 * this.len() > space.len() {
                return Ok(None);
            }
        }
        Ok(Some(this))
    }

    /// Takes a group, a value and a row, and makes a new group for each value of each group.
    fn split(&mut self, mut leaving: Vec<(usize, u64, u32)>) {
        leaving.sort_unstable_by_key(|&(group, value, _)| (group, value));
        for alike in leaving.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (group, size, new) = (alike[0].0, alike.len() as u64, self.len() as u32);
            if size < self.sizes[group] {
                self.sizes[group] -= size;
                self.pairs -= 2 * size * self.sizes[group];
                self.sizes.push(size);
                alike.iter().for_each(|&(.., row)| self.groups[row as usize] = new);
            }
        }
    }

    /// The number of distinct rows.
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    fn group(&self, row: u32) -> usize {
        self.groups[row as usize] as usize
    }

    /// Leaves one point for each distinct row, and returns the point that each former one became.
    pub fn merge(&self, space: &mut Space) -> Vec<u32> {
        let mut points = vec![None; self.len()];
        let rows = std::mem::take(&mut space.rows);
        let point = |row: u32| {
            *points[self.group(row)].get_or_insert_with(|| {
                space.rows.push(row);
                space.len() as u32 - 1
            })
        };
        rows.into_iter().map(point).collect()
    }
}
