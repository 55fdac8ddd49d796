//! Count tables of one column's levels against keys, which are classes, a pivot's levels or both.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::kernels::Lanes;
use crate::memory::zeros;

/// What the keys of a table are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum By {
    /// The classes.
    Class,
    /// The levels of this column.
    Pivot(usize),
    /// Both: the key is the pivot's level times the number of classes, plus the class.
    PivotAndClass(usize),
}

impl By {
    pub(crate) fn pivot(self) -> Option<usize> {
        match self {
            Self::Class => None,
            Self::Pivot(pivot) | Self::PivotAndClass(pivot) => Some(pivot),
        }
    }

    pub(crate) fn splits_classes(self) -> bool {
        !matches!(self, Self::Pivot(_))
    }
}

/// The weight of the rows with this level and key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub(crate) level: u32,
    pub(crate) key: u32,
    pub(crate) weight: f64,
}

/// The cells of one table that are not empty, ordered by level and then by key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cells(pub(crate) Vec<Cell>);

impl Cells {
    /// Sums the weights of equal cells, given in any order.
    pub(crate) fn collect(mut cells: Vec<Cell>) -> Self {
        cells.sort_unstable_by_key(Cell::place);
        cells.dedup_by(|next, kept| {
            let same = next.place() == kept.place();
            kept.weight += if same { next.weight } else { 0.0 };
            same
        });
        cells.retain(|cell| cell.weight > 0.0);
        Self(cells)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        let same_cells = self.0.iter().map(Cell::place).eq(other.0.iter().map(Cell::place));
        if same_cells {
            self.0.iter_mut().zip(other.0).for_each(|(mine, theirs)| mine.weight += theirs.weight);
        } else {
            *self = Self::collect([&self.0[..], &other.0].concat());
        }
    }

    pub(crate) fn divided(&self, divisor: f64) -> Self {
        Self(self.0.iter().map(|cell| Cell { weight: cell.weight / divisor, ..*cell }).collect())
    }

    /// The cells of each level that occurs.
    pub(crate) fn levels(&self) -> impl DoubleEndedIterator<Item = &[Cell]> {
        self.0.chunk_by(|a, b| a.level == b.level)
    }
}

impl Cell {
    fn place(&self) -> u64 {
        u64::from(self.level) << 32 | u64::from(self.key)
    }

    pub(crate) fn total(cells: &[Self]) -> f64 {
        cells.iter().map(|cell| cell.weight).sum()
    }
}

/// Gathers weights into [`Cells`]: in an array where the table is small beside the number of
/// entries, and by sorting where it is not, so that memory follows the cells present.
#[derive(Default)]
pub(crate) struct Counter {
    n_keys: usize,
    dense: Vec<f64>,
    listed: Vec<Cell>,
}

impl Counter {
    pub fn start(&mut self, n_levels: usize, n_keys: usize, entries: usize) -> Result<()> {
        let size = n_levels.saturating_mul(n_keys);
        self.n_keys = n_keys;
        self.dense = zeros(if size <= 1024 + 8 * entries.min(1 << 24) { size } else { 0 })?;
        Ok(())
    }

    /// Adds each `(level, key, weight)`.
    #[inline]
    pub fn add(&mut self, entries: impl Iterator<Item = (u32, u32, f64)>) {
        if self.dense.is_empty() {
            self.listed.extend(entries.map(|(level, key, weight)| Cell { level, key, weight }));
        } else {
            let (dense, n_keys) = (&mut self.dense[..], self.n_keys);
            entries.for_each(|(level, key, weight)| {
                dense[level as usize * n_keys + key as usize] += weight
            });
        }
    }

    pub fn finish(&mut self) -> Cells {
        if self.dense.is_empty() {
            return Cells::collect(std::mem::take(&mut self.listed));
        }
        let mut cells = Vec::with_capacity(self.dense.len().min(64));
        for (row, level) in self.dense.chunks(self.n_keys).zip(0..) {
            let all = row.iter().zip(0..).map(|(&weight, key)| Cell { level, key, weight });
            cells.extend(all.filter(|cell| cell.weight > 0.0));
        }
        Cells(cells)
    }
}

/// Small tables of several columns, a lane each: `counts[key * n_levels + level]`.
pub struct Grid<'a> {
    pub(crate) counts: &'a [Lanes<u64>],
    pub(crate) n_levels: usize,
    /// As much room again, for whoever reads the counts.
    pub(crate) spare: &'a mut [Lanes<u64>],
}

impl Grid<'_> {
    pub(crate) fn cells(&self, lane: usize) -> Cells {
        let mut cells = Vec::with_capacity(self.counts.len().min(64));
        for level in 0..self.n_levels {
            let counts = self.counts[level..].iter().step_by(self.n_levels).zip(0..);
            cells.extend(counts.filter(|(count, _)| count[lane] > 0).map(|(count, key)| Cell {
                level: level as u32,
                key,
                weight: count[lane] as i64 as f64,
            }));
        }
        Cells(cells)
    }
}

/// All that an information measure needs of a table, in the fixed point of `NLogN`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sums {
    /// n log2 n over the cells.
    pub(crate) cells: i64,
    /// n log2 n over each level's total within each stratum of keys.
    pub(crate) margins: i64,
    /// What chance alone adds to `cells`.
    pub(crate) chance: i64,
}

/// Reduces tables to [`Sums`], on whichever thread made them.
pub trait Reduce: Sync {
    /// One table.
    fn cells(&self, cells: &Cells) -> Sums;
    /// A table in each lane.
    fn grid(&self, grid: Grid) -> Lanes<Sums>;
}
