//! Centred sums of products of every column with a few pivots.

use serde::{Deserialize, Serialize};

use crate::kernels::products::{BUNDLE, accumulate};
use crate::kernels::{self, LANES, Lanes};
use crate::memory::{Buffer, zeros};
use crate::table::{Stored, Tile};
use crate::{Context, Dataset, Result, Table};

/// The rows whose pivots are held at a time, and those whose pivots stay in the second-level cache.
const STRIPE: usize = 1 << 15;
const CACHED: usize = 1 << 11;

/// The centred form of a value is `value * scale - origin - mean`, and that of a gap is 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Centre {
    pub(crate) scale: f64,
    pub(crate) origin: f64,
    pub(crate) mean: f64,
}

impl Centre {
    pub(crate) fn of(&self, value: f64) -> f64 {
        let centred = value * self.scale - self.origin - self.mean;
        if centred.is_nan() { 0.0 } else { centred }
    }

    /// A group of columns' scales, origins and means.
    fn lanes(group: &[Self]) -> [Lanes<f64>; 3] {
        let field =
            |get: fn(&Self) -> f64| std::array::from_fn(|lane| group.get(lane).map_or(0.0, get));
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
        return Ok((0..width).map(|k| of_columns.iter().map(|sums| sums[k]).collect()).collect());
    }
    let mut sums = (0..width).map(|_| zeros(columns.len())).collect::<Result<Vec<Vec<f64>>>>()?;
    let panel = columns.len().div_ceil(2 * context.threads()).next_multiple_of(LANES).min(256);
    let mut padded = pivots.to_vec();
    padded.resize(width.next_multiple_of(BUNDLE), pivots[0]);
    for rows in data.rows().chunks(STRIPE) {
        let right = centred(data, &padded, centres, rows, context)?;
        let mut parts: Vec<_> = sums.iter_mut().map(|sums| sums.chunks_mut(panel)).collect();
        let tasks = columns
            .chunks(panel)
            .zip(centres.chunks(panel))
            .map(|panel| (panel, parts.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
        let work = rows.len() * columns.len() * width.div_ceil(16);
        context.for_each(work, tasks, Tile::default, |tile, (panel, sums)| {
            let products = of_panel(tile, table, panel, (rows, &right))?;
            for (k, sums) in sums.into_iter().enumerate() {
                for (sums, products) in sums.chunks_mut(LANES).zip(products.chunks(padded.len())) {
                    sums.iter_mut().zip(products[k]).for_each(|(sum, product)| *sum += product);
                }
            }
            Ok(())
        })?;
    }
    Ok(sums)
}

/// For each group of some columns, its products with the centred pivots in `right` over some rows.
fn of_panel(
    tile: &mut Tile,
    table: &Table,
    (columns, centres): (&[usize], &[Centre]),
    (rows, right): (&[u32], &[f64]),
) -> Result<Vec<Lanes<f64>>> {
    let (width, groups) = (right.len() / rows.len(), table.panel_width() / LANES);
    let height = 2 * Tile::height(table.panel_width());
    let centres: Vec<_> = centres.chunks(LANES).map(Centre::lanes).collect();
    let mut sums = vec![[0.0; LANES]; centres.len() * width];
    for (rows, right) in rows.chunks(CACHED).zip(right.chunks(CACHED * width)) {
        let panels = columns.chunks(groups * LANES).zip(centres.chunks(groups));
        for ((panel, centres), sums) in panels.zip(sums.chunks_mut(groups * width)) {
            let pieces = right.chunks(height * width).zip(rows.chunks(height));
            tile.each(table, panel, pieces, |right, rows| {
                accumulate(kernels::level(), rows, right, centres, sums);
            })?;
        }
    }
    Ok(sums)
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
