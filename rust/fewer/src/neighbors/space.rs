//! The rows and columns that distances are taken over, and the exact distance.

use std::ops::Range;

use super::columns::{Columns, by_range};
use crate::kernels::diffs::{Scale, Scales, from_first};
use crate::kernels::{self, LANES, Lanes};
use crate::memory::Buffer;
use crate::table::Sparse;
use crate::tally::Source;
use crate::tally::survey::Survey;
use crate::{Context, Dataset, Result};

/// Points, and the sum of their columns' differences as their distance.
pub(crate) struct Space<'a> {
    pub columns: Columns<'a>,
    /// Each point's row of the table. A point goes by its index here.
    pub rows: Vec<u32>,
    /// Whether each column holds numbers that are all 0, 1/2 or 1 once scaled.
    pub(super) is_few_valued: Vec<bool>,
    /// The values of each category, ascending.
    levels: Vec<Vec<f64>>,
    pub(super) sparse: Option<SparseRows>,
}

impl<'a> Space<'a> {
    pub fn new(
        data: &'a Dataset,
        survey: &Survey,
        positions: Vec<usize>,
        context: &Context,
    ) -> Result<Self> {
        let table = data.table();
        // The survey's levels may include codes that do not occur.
        let mut categories = positions.clone();
        categories.retain(|&column| table.categorical()[column]);
        let mut found = data.levels(&categories, context)?.into_iter();
        let describe = |&column: &usize| match table.categorical()[column] {
            true => {
                let levels = found.next().unwrap_or_default().values;
                (Scale { gap: 1.0 - 1.0 / levels.len().max(1) as f64, ..Scale::NONE }, levels)
            }
            false => (by_range(&survey.profiles[column]), Vec::new()),
        };
        let (scales, levels) = positions.iter().map(describe).unzip();
        let profiles = || positions.iter().map(|&column| &survey.profiles[column]);
        let is_few_valued = profiles().map(|profile| profile.whole_span(3).is_some()).collect();
        let gaps = profiles().any(|profile| profile.gaps > 0);
        let columns = Columns::new(table, positions, scales, gaps);
        let sparse = table.as_sparse().map(|sparse| SparseRows::new(sparse, &columns));
        Ok(Self { columns, rows: data.rows().to_vec(), is_few_valued, levels, sparse })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// As [`Columns::read`], for every point.
    pub(super) fn read<'b>(
        &self,
        panel: Range<usize>,
        buffer: &'b mut Buffer<Lanes<f64>>,
    ) -> Result<(&'b mut [Lanes<f64>], Scales<'_>)> {
        let Some(sparse) = &self.sparse else {
            return self.columns.read(panel, &self.rows, buffer);
        };
        let width = panel.len().div_ceil(LANES);
        let tile = buffer.scratch(self.len() * width)?;
        for (&row, values) in self.rows.iter().zip(tile.chunks_mut(width)) {
            let (values, unused) = values.as_flattened_mut().split_at_mut(panel.len());
            values.copy_from_slice(&sparse.zeros[panel.clone()]);
            unused.fill(0.0);
            let entries = sparse.row_from(row, panel.start).iter();
            for &(j, value) in entries.take_while(|&&(j, _)| j < panel.end) {
                values[j - panel.start] = value;
            }
        }
        Ok((tile, self.columns.scales_of(&panel)))
    }

    /// Each point's level in column `j`, a category, and the code of a gap, which is the highest.
    pub(super) fn codes(&self, j: usize) -> Result<(Vec<u32>, usize)> {
        let levels = &self.levels[j];
        let code = |value: f64| match levels.get(value as usize) {
            Some(&level) if level == value => value as usize,
            _ if value.is_nan() => levels.len(),
            _ => levels.partition_point(|&level| level < value),
        };
        let values = self.columns.table.column(self.columns.positions[j], &self.rows)?;
        Ok((values.into_iter().map(|value| code(value) as u32).collect(), levels.len()))
    }

    /// Values for the columns of the space, spread over those of the table with 0 for the others.
    pub fn spread(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut all = vec![0.0; self.columns.table.n_columns()];
        self.columns.positions.iter().zip(values).for_each(|(&column, value)| all[column] = value);
        all
    }
}

/// Scratch space for exact distances.
#[derive(Default)]
pub(crate) struct Ruler {
    rows: Vec<u32>,
    tile: Buffer<Lanes<f64>>,
    distances: Vec<f64>,
}

impl Ruler {
    /// The distances from `point` to each of `others`.
    pub fn measure(
        &mut self,
        space: &Space,
        point: u32,
        others: impl Iterator<Item = u32>,
    ) -> Result<&[f64]> {
        let (columns, own) = (&space.columns, space.rows[point as usize]);
        let mut others = others.map(|other| space.rows[other as usize]).peekable();
        self.distances.clear();
        if let Some(sparse) = &space.sparse {
            self.distances.extend(others.map(|other| {
                let mut sum = 0.0;
                sparse.diffs(columns, [own, other], &(0..columns.len()), |_, diff| sum += diff);
                sum
            }));
            return Ok(&self.distances);
        }
        while others.peek().is_some() {
            self.rows.clear();
            self.rows.extend(std::iter::once(own).chain(others.by_ref().take(31)));
            let done = self.distances.len();
            self.distances.resize(done + self.rows.len() - 1, 0.0);
            for panel in columns.panels(1024) {
                let (tile, scales) = columns.read(panel, &self.rows, &mut self.tile)?;
                from_first(kernels::level(), tile, scales, &mut self.distances[done..]);
            }
        }
        Ok(&self.distances)
    }
}

/// The scaled entries of a sparse table, by row of the table.
pub(super) struct SparseRows {
    entries: Vec<Vec<(usize, f64)>>,
    /// Each column's 0, scaled.
    pub zeros: Vec<f64>,
    /// Whether so little is stored that merging two rows' entries beats reading them in full.
    pub is_scarce: bool,
}

impl SparseRows {
    fn new(sparse: &Sparse, columns: &Columns) -> Self {
        let mut entries = vec![Vec::new(); columns.table.n_rows()];
        for (j, (&column, scale)) in columns.positions.iter().zip(&columns.scales).enumerate() {
            let (rows, values) = sparse.column(column);
            for (&row, &value) in rows.iter().zip(values) {
                entries[row as usize].push((j, scale.apply(value)));
            }
        }
        let stored: usize = entries.iter().map(Vec::len).sum();
        let is_scarce = 100 * stored < entries.len() * columns.len();
        let zeros = columns.scales.iter().map(|scale| scale.apply(0.0)).collect();
        Self { entries, zeros, is_scarce }
    }

    /// The columns, ascending, and values that a row stores.
    pub fn row(&self, row: u32) -> &[(usize, f64)] {
        &self.entries[row as usize]
    }

    fn row_from(&self, row: u32, column: usize) -> &[(usize, f64)] {
        let entries = self.row(row);
        &entries[entries.partition_point(|&(j, _)| j < column)..]
    }

    /// Calls `each` with every column of `range` that either row stores, and their difference.
    #[inline]
    pub fn diffs(
        &self,
        columns: &Columns,
        rows: [u32; 2],
        range: &Range<usize>,
        mut each: impl FnMut(usize, f64),
    ) {
        let mut rests = rows.map(|row| self.row_from(row, range.start));
        let head = |rest: &[(usize, f64)]| rest.first().copied().unwrap_or((usize::MAX, 0.0));
        loop {
            let (a, b) = (head(rests[0]), head(rests[1]));
            let j = a.0.min(b.0);
            if j >= range.end {
                return;
            }
            let value =
                |(at, value)| std::hint::select_unpredictable(at == j, value, self.zeros[j]);
            each(j, columns.scales[j].diff(value(a), value(b)));
            rests = [&rests[0][usize::from(a.0 == j)..], &rests[1][usize::from(b.0 == j)..]];
        }
    }
}
