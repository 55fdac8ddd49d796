//! A copy of chosen rows as contiguous columns, for models that pass over each column many times.

use std::ops::Range;

use faer::MatRef;

use super::Table;
use crate::kernels::LANES;
use crate::memory::Buffer;
use crate::{Context, Error, Result};

/// The columns and rows of a tile that is turned around at once.
const PANEL: usize = 16;
const ROWS: usize = 128;
/// Sums of squares of numbers up to this size stay finite.
const LARGEST: f64 = 1e140;
/// And from this size on they do not vanish.
const SMALLEST: f64 = 1e-140;

pub(crate) struct ColumnMajor {
    values: Buffer<f64>,
    n_rows: usize,
    /// An odd number of cache lines, so that neighbouring columns do not evict each other.
    stride: usize,
    /// Why a model cannot use a column.
    problems: Vec<Option<&'static str>>,
}

impl ColumnMajor {
    /// With `centred`, a column loses one of its own middling values. Unlike the mean, that is
    /// exact for whole numbers and ignores outliers.
    pub fn new(table: &Table, rows: &[u32], centred: bool, context: &Context) -> Result<Self> {
        let (n_rows, stride) = (rows.len(), rows.len().next_multiple_of(LANES) | LANES);
        let mut values = Buffer::zeros(stride * table.n_columns())?;
        let mut problems = vec![None; table.n_columns()];
        let panels = values.chunks_mut(PANEL * stride).zip(problems.chunks_mut(PANEL)).enumerate();
        let work = 2 * n_rows * table.n_columns();
        context.for_each(
            work,
            panels,
            || [0.0; PANEL * ROWS],
            |tile, (index, (panel, problems))| {
                let columns: Vec<usize> = (index * PANEL..).take(problems.len()).collect();
                let across = if table.panel_width() > LANES { PANEL } else { 1 };
                for (columns, panel) in
                    columns.chunks(across).zip(panel.chunks_mut(across * stride))
                {
                    read(table, columns, rows, panel, tile);
                }
                for ((values, problem), column) in
                    panel.chunks_mut(stride).zip(problems).zip(columns)
                {
                    let values = &mut values[..n_rows];
                    *problem = diagnose(values, table.categorical()[column]);
                    if centred {
                        let mut sample: [f64; 9] = std::array::from_fn(|i| values[i * n_rows / 9]);
                        sample.sort_by(f64::total_cmp);
                        values.iter_mut().for_each(|value| *value -= sample[4]);
                    }
                }
                Ok(())
            },
        )?;
        Ok(Self { values, n_rows, stride, problems })
    }

    /// A copy of some rows and columns.
    pub fn take(&self, rows: &[usize], columns: &[usize]) -> Result<Self> {
        let stride = rows.len().next_multiple_of(LANES) | LANES;
        let mut values = Buffer::zeros(stride * columns.len())?;
        for (slots, &column) in values.chunks_mut(stride).zip(columns) {
            let column = self.column(column);
            slots.iter_mut().zip(rows).for_each(|(slot, &row)| *slot = column[row]);
        }
        let problems = columns.iter().map(|&column| self.problems[column]).collect();
        Ok(Self { values, n_rows: rows.len(), stride, problems })
    }

    pub fn n_columns(&self) -> usize {
        self.problems.len()
    }

    #[inline]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.stride..][..self.n_rows]
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.values[column * self.stride..][..self.n_rows]
    }

    pub fn view(&self, rows: Range<usize>, columns: Range<usize>) -> MatRef<'_, f64> {
        let values = &self.values[columns.start * self.stride + rows.start..];
        MatRef::from_column_major_slice_with_stride(values, rows.len(), columns.len(), self.stride)
    }

    /// Fails unless a column is finite numbers.
    pub fn check(&self, column: usize) -> Result<()> {
        self.problems[column]
            .map_or(Ok(()), |problem| Err(Error::Column { column, problem: problem.into() }))
    }
}

fn read(table: &Table, columns: &[usize], rows: &[u32], panel: &mut [f64], tile: &mut [f64]) {
    if columns.len() == 1 {
        return table.read(columns, rows, panel, 1);
    }
    let stride = panel.len() / columns.len();
    for (block, rows) in rows.chunks(ROWS).enumerate() {
        table.read(columns, rows, tile, PANEL);
        for (j, column) in panel.chunks_mut(stride).enumerate() {
            let slots = column[block * ROWS..][..rows.len()].iter_mut();
            slots.zip(tile.as_chunks::<PANEL>().0).for_each(|(slot, row)| *slot = row[j]);
        }
    }
}

pub(super) fn diagnose(values: &[f64], categorical: bool) -> Option<&'static str> {
    if categorical {
        Some("is text or a category, but the model needs numbers; exclude or encode it")
    } else if values.iter().fold(true, |all, value| all & (value.abs() <= LARGEST)) {
        let mut sizes =
            values.iter().map(|value| value.abs()).skip_while(|&size| size == 0.0).peekable();
        let vanishes = sizes.peek().is_some() && sizes.all(|size| size < SMALLEST);
        vanishes.then_some("holds only numbers below 1e-140, whose squares vanish; rescale it")
    } else if values.iter().any(|value| value.is_nan()) {
        Some("contains NaN, which the model cannot take; exclude it or fill its gaps")
    } else {
        Some("contains infinity (inf) or a number beyond 1e140; replace or rescale it")
    }
}
