//! The caller's data, borrowed: columns of numbers, the target and the weights.

mod column_major;
mod dataset;
mod dense;
mod shuffled;
mod sparse;
mod visit;
mod weights;

pub(crate) use column_major::ColumnMajor;
use std::ops::Range;

pub use dataset::{Dataset, Target};
pub use dense::Dense;
pub(crate) use sparse::Sparse;
pub(crate) use visit::{Stored, Tile, tasks};

use crate::error::ensure;
use crate::kernels::{LANES, Values};
use crate::memory::{Buffer, zeros};
use crate::{Error, Result};

/// Row and column positions are 32 bits wide, with room for padding.
const MAX_LENGTH: usize = i32::MAX as usize;

/// Borrowed columns. Every value is read as an `f64`, and NaN is a gap.
///
/// A categorical column is numbers too: each distinct value is a level, and their order means
/// nothing.
///
/// ```
/// let age = [31.0, 58.0, f64::NAN];
/// let town: [u8; 3] = [2, 0, 2];
/// let table = fewer::Table::from_blocks(vec![age[..].into(), town[..].into()])?.with_categorical([1])?;
/// assert_eq!((table.n_rows(), table.n_columns()), (3, 2));
/// # Ok::<(), fewer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<'a> {
    n_rows: usize,
    storage: Storage<'a>,
    categorical: Vec<bool>,
}

#[derive(Clone, Debug)]
enum Storage<'a> {
    /// Column `j` is in block `block_of[j]`, and block `b` starts at column `starts[b]`.
    Dense {
        blocks: Vec<Dense<'a>>,
        block_of: Vec<u32>,
        starts: Vec<usize>,
    },
    Sparse(Sparse<'a>),
    Shuffled(shuffled::Shuffled<'a>),
}

impl<'a> Table<'a> {
    /// Borrows one matrix, a row for each sample.
    pub fn new(matrix: impl Into<Dense<'a>>) -> Result<Self> {
        Self::from_blocks(vec![matrix.into()])
    }

    /// Borrows matrices or single columns that stand side by side.
    pub fn from_blocks(mut blocks: Vec<Dense<'a>>) -> Result<Self> {
        blocks.retain(|block| block.shape().1 > 0);
        let n_rows = blocks.first().map_or(0, |block| block.shape().0);
        let mut starts = vec![0];
        for (rows, columns) in blocks.iter().map(Dense::shape) {
            ensure!(rows == n_rows, "columns differ in length: {n_rows} and {rows} rows");
            starts.push(starts[starts.len() - 1] + columns);
        }
        let n_columns = starts[blocks.len()];
        let mut block_of = zeros(n_columns.min(MAX_LENGTH))?;
        for (block, range) in starts.windows(2).enumerate().skip(1) {
            block_of.get_mut(range[0]..range[1]).unwrap_or_default().fill(block as u32);
        }
        Self::checked(n_rows, n_columns, Storage::Dense { blocks, block_of, starts })
    }

    /// Borrows a matrix in compressed sparse column form: column `j` holds `values[k]` in row
    /// `rows[k]` for `k` in `starts[j]..starts[j + 1]`, with the rows ascending, and 0 elsewhere.
    pub fn from_sparse(
        n_rows: usize,
        starts: &'a [usize],
        rows: &'a [u32],
        values: &'a [f64],
    ) -> Result<Self> {
        let sparse = Sparse::new(n_rows, starts, rows, values)?;
        Self::checked(n_rows, sparse.n_columns(), Storage::Sparse(sparse))
    }

    fn checked(n_rows: usize, n_columns: usize, storage: Storage<'a>) -> Result<Self> {
        ensure!(n_rows > 0 && n_columns > 0, "the table is empty: {n_rows} x {n_columns}");
        ensure!(
            n_rows <= MAX_LENGTH && n_columns <= MAX_LENGTH,
            "the table is {n_rows} x {n_columns}; the limit for each is {MAX_LENGTH}"
        );
        Ok(Self { n_rows, storage, categorical: zeros(n_columns)? })
    }

    /// Marks columns as categories.
    pub fn with_categorical(mut self, columns: impl IntoIterator<Item = usize>) -> Result<Self> {
        for column in columns {
            check_position(column, self.n_columns())?;
            self.categorical[column] = true;
        }
        Ok(self)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.categorical.len()
    }

    /// Whether each column is a category.
    pub fn categorical(&self) -> &[bool] {
        &self.categorical
    }

    pub(crate) fn as_sparse(&self) -> Option<&Sparse<'a>> {
        match &self.storage {
            Storage::Sparse(sparse) => Some(sparse),
            _ => None,
        }
    }

    /// How many columns to read together: long runs of a row-major matrix, or as few streams as
    /// fill a vector.
    pub(crate) fn panel_width(&self) -> usize {
        match &self.storage {
            Storage::Dense { blocks, .. } if blocks.iter().any(Dense::is_row_major) => 256,
            Storage::Shuffled(shuffled) => shuffled.table.panel_width(),
            _ => LANES,
        }
    }

    /// The block that holds `columns` and their place in it, if they are adjacent in one.
    fn locate(&self, columns: &[usize]) -> Option<(&Dense<'a>, Range<usize>)> {
        let Storage::Dense { blocks, block_of, starts } = &self.storage else { return None };
        let (&first, block) = (columns.first()?, block_of[columns[0]] as usize);
        let adjacent =
            columns.iter().zip(first..).fold(true, |all, (&column, next)| all & (column == next));
        let from = first - starts[block];
        (adjacent && first + columns.len() <= starts[block + 1])
            .then(|| (&blocks[block], from..from + columns.len()))
    }

    /// Each column's least and greatest value in `rows`, which ascend, where the columns are
    /// narrow integers: many more of those fit a vector than of the `f64` that they are read as.
    pub(crate) fn narrow_extremes(
        &self,
        columns: &[usize],
        rows: &[u32],
    ) -> Option<Vec<(f64, f64)>> {
        let (block, columns) = self.locate(columns)?;
        block.narrow_extremes(as_range(rows)?, columns)
    }

    /// As [`Dense::in_place`], if the columns are adjacent in one block.
    fn in_place(&self, columns: &[usize]) -> Option<(Values<'a>, usize)> {
        let (block, columns) = self.locate(columns)?;
        block.in_place(columns.start)
    }

    /// One column's values, if the kernels can read them where they lie and they lie in one piece.
    fn contiguous(&self, column: usize) -> Option<Values<'a>> {
        self.in_place(&[column]).and_then(|(values, stride)| (stride == 1).then_some(values))
    }

    /// Writes the value in row `rows[i]` of column `columns[j]` to `tile[i * stride + j]`.
    pub(crate) fn read(&self, columns: &[usize], rows: &[u32], tile: &mut [f64], stride: usize) {
        let mut j = 0;
        while j < columns.len() && !rows.is_empty() {
            let first = columns[j];
            j += match &self.storage {
                Storage::Shuffled(shuffled) => return shuffled.read(columns, rows, tile, stride),
                Storage::Sparse(sparse) => {
                    sparse.read(first, rows, &mut tile[j..], stride);
                    1
                }
                Storage::Dense { blocks, block_of, starts } => {
                    let place = |column: usize| {
                        let block = block_of[column] as usize;
                        (&blocks[block], column - starts[block])
                    };
                    if let Some(group) = columns[j..].first_chunk()
                        && Dense::read_lanes(group.map(place), rows, &mut tile[j..], stride)
                    {
                        j += LANES;
                        continue;
                    }
                    let block = block_of[first] as usize;
                    let adjacent = columns[j..].iter().zip(first..starts[block + 1]);
                    let run = adjacent.take_while(|&(&column, next)| column == next).count();
                    let from = first - starts[block];
                    blocks[block].read(from..from + run, rows, &mut tile[j..], stride);
                    run
                }
            };
        }
    }

    /// The given rows of one column.
    pub(crate) fn column(&self, column: usize, rows: &[u32]) -> Result<Vec<f64>> {
        let mut values = zeros(rows.len())?;
        self.read(&[column], rows, &mut values, 1);
        Ok(values)
    }

    /// A row-major copy of the given rows and columns, with `columns.len()` values to a row.
    pub(crate) fn matrix(&self, columns: &[usize], rows: &[u32]) -> Result<Buffer<f64>> {
        let width = columns.len();
        let mut matrix = Buffer::zeros(rows.len() * width)?;
        for (rows, tile) in rows.chunks(256).zip(matrix.chunks_mut(256 * width.max(1))) {
            self.read(columns, rows, tile, width);
        }
        Ok(matrix)
    }
}

/// Ascending rows as a range, if none between them is left out.
fn as_range(rows: &[u32]) -> Option<Range<usize>> {
    let range = *rows.first()? as usize..*rows.last()? as usize + 1;
    (range.len() == rows.len()).then_some(range)
}

pub(crate) fn check_position(column: usize, n_columns: usize) -> Result<()> {
    ensure!(column < n_columns, "there is no column {column}: the table has {n_columns}");
    Ok(())
}

/// The error for a column that holds an infinity.
pub(crate) fn infinite(column: usize) -> Error {
    let problem = "contains infinity (inf); replace it with a number, or with NaN for a gap";
    Error::Column { column, problem: problem.into() }
}

/// The error for a category where `method` needs numbers; `instead` names one that takes it.
pub(crate) fn not_numbers(column: usize, method: &str, instead: &str) -> Error {
    let problem = format!(
        "is text or a category, but {method} needs numbers; exclude or encode it, or use {instead}"
    );
    Error::Column { column, problem }
}
