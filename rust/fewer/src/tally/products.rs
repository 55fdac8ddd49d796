//! Centred sums of products of every column with a few pivots.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use serde::{Deserialize, Serialize};

use crate::kernels::moments::centre;
use crate::kernels::{self, LANES, Lanes};
use crate::memory::{Buffer, zeros};
use crate::table::{Stored, Tile};
use crate::{Context, Dataset, Result, Table};

/// The rows whose pivots are held at a time, and the rows and columns of one matrix product.
const STRIPE: usize = 1 << 15;
const TILE: (usize, usize) = (256, 128);

/// The centred form of a value is `value * scale - origin - mean`, and that of a gap is 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Centre {
    pub(crate) scale: f64,
    pub(crate) origin: f64,
    pub(crate) mean: f64,
    /// It has no gaps and no offset to speak of, so against a centred pivot it may stay as it is.
    pub(crate) is_plain: bool,
}

impl Centre {
    pub(crate) fn of(&self, value: f64) -> f64 {
        let centred = value * self.scale - self.origin - self.mean;
        if centred.is_nan() { 0.0 } else { centred }
    }

    /// How a group of columns is centred before it meets the pivots.
    fn lanes(group: &[Self]) -> [Lanes<f64>; 3] {
        let unchanged = Self { scale: 1.0, ..Self::default() };
        let needed =
            |lane| group.get(lane).filter(|centre: &&Self| !centre.is_plain).unwrap_or(&unchanged);
        let field = |get: fn(&Self) -> f64| std::array::from_fn(|lane| get(needed(lane)));
        [field(|centre| centre.scale), field(|centre| centre.origin), field(|centre| centre.mean)]
    }
}

pub(super) fn products(
    data: &Dataset,
    pivots: &[usize],
    centres: &[Centre],
    context: &Context,
) -> Result<Vec<Vec<f64>>> {
    let (table, width) = (data.table(), pivots.len());
    let columns: Vec<usize> = (0..table.n_columns()).collect();
    let mut sums = Buffer::zeros(columns.len() * width)?;
    if table.as_sparse().is_some() {
        let mut right: Vec<f64> = zeros(table.n_rows() * width)?;
        let centred = centred(data, pivots, centres, data.rows(), context)?;
        for (values, &row) in centred.chunks(width).zip(data.rows()) {
            right[row as usize * width..][..width].copy_from_slice(values);
        }
        let of_columns = data.map_columns(
            &columns,
            width,
            context,
            || (),
            |(), column, stored| Ok(sparse_products(stored, &centres[column], &right, width)),
        )?;
        sums.chunks_mut(width).zip(of_columns).for_each(|(sums, own)| sums.copy_from_slice(&own));
    } else {
        let panel =
            TILE.1.min(columns.len().div_ceil(2 * context.threads()).next_multiple_of(LANES));
        for rows in data.rows().chunks(STRIPE) {
            let right = centred(data, pivots, centres, rows, context)?;
            let tasks = columns
                .chunks(panel)
                .zip(centres.chunks(panel))
                .zip(sums.chunks_mut(panel * width));
            let work = rows.len() * columns.len();
            context.for_each(work, tasks, Tile::default, |tile, ((panel, centres), sums)| {
                add_panel(tile, table, (panel, centres), (rows, &right), sums)
            })?;
        }
    }
    let of_pivot = |(): &mut (), k: usize| Ok(sums[k..].iter().step_by(width).copied().collect());
    context.map(2 * sums.len(), 0..width, || (), of_pivot)
}

/// Adds the products of adjacent columns with the centred pivots in `right`, over some rows.
fn add_panel(
    tile: &mut Tile,
    table: &Table,
    (panel, centres): (&[usize], &[Centre]),
    (rows, right): (&[u32], &[f64]),
    sums: &mut [f64],
) -> Result<()> {
    let width = right.len() / rows.len();
    let mut add = |left: MatRef<f64>, right: &[f64]| {
        let right = MatRef::from_column_major_slice(right, width, left.nrows());
        let sums = MatMut::from_column_major_slice_mut(sums, width, panel.len());
        matmul(sums, Accum::Add, right, left, 1.0, Par::Seq);
    };
    let is_plain = centres.iter().all(|centre| centre.is_plain);
    let is_range = (rows[rows.len() - 1] - rows[0]) as usize + 1 == rows.len();
    let whole = table.as_matrix().filter(|_| is_plain && is_range);
    let centres: Vec<_> = centres.chunks(LANES).map(Centre::lanes).collect();
    for (rows, right) in rows.chunks(TILE.0).zip(right.chunks(TILE.0 * width)) {
        if let Some(matrix) = whole {
            add(matrix.submatrix(rows[0] as usize, panel[0], rows.len(), panel.len()), right);
            continue;
        }
        let (values, stride) = tile.read(table, panel, rows)?;
        if !is_plain {
            centre(kernels::level(), (values, stride), &centres);
        }
        add(
            MatRef::from_row_major_slice_with_stride(
                values.as_flattened(),
                rows.len(),
                panel.len(),
                stride * LANES,
            ),
            right,
        );
    }
    Ok(())
}

/// The pivots' centred values times the rows' weights, row by row.
fn centred(
    data: &Dataset,
    pivots: &[usize],
    centres: &[Centre],
    rows: &[u32],
    context: &Context,
) -> Result<Buffer<f64>> {
    let width = pivots.len();
    let mut values = Buffer::zeros(rows.len() * width)?;
    let height = if data.table().as_sparse().is_some() { STRIPE } else { 64 };
    let tasks = rows.chunks(height).zip(values.chunks_mut(height * width));
    context.for_each(
        3 * rows.len() * width,
        tasks,
        || (),
        |(), (rows, values)| {
            data.table().read(pivots, rows, values, width);
            for (values, &row) in values.chunks_mut(width).zip(rows) {
                for (value, &pivot) in values.iter_mut().zip(pivots) {
                    *value = centres[pivot].of(*value) * data.weight(row);
                }
            }
            Ok(())
        },
    )?;
    Ok(values)
}

/// The centred pivots in `right` sum to 0 over all rows, so the zeros' share follows from the
/// stored rows.
fn sparse_products(stored: Stored, centre: &Centre, right: &[f64], width: usize) -> Vec<f64> {
    let zero = if stored.zeros > 0 { centre.of(0.0) } else { 0.0 };
    let mut sums = vec![0.0; width];
    for (row, value) in stored.entries() {
        let left = centre.of(value) - zero;
        let right = &right[row as usize * width..][..width];
        sums.iter_mut().zip(right).for_each(|(sum, right)| *sum += left * right);
    }
    sums
}
