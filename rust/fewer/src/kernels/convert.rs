//! Copies part of a strided matrix of any number type into a row-major tile of `f64`.

use fearless_simd::dispatch;
use ndarray::ArrayView2;

use super::{LANES, Lanes, Level, prefetch_far};

/// Rows of a row-major matrix are asked for this many bytes ahead, since they may come in any order.
const AHEAD: usize = 8192;

/// Writes `matrix[rows[i], j]` to `tile[i * stride + j]`.
pub(crate) fn gather<T: Copy>(
    level: Level,
    matrix: ArrayView2<T>,
    widen: impl Fn(T) -> f64,
    rows: &[u32],
    tile: &mut [f64],
    stride: usize,
) {
    let row_major = matrix.ncols() > 1 && matrix.strides()[1] == 1;
    if row_major {
        return dispatch!(level, _ => by_rows(matrix, widen, rows, tile, stride));
    }
    for (j, column) in matrix.columns().into_iter().enumerate() {
        let slots = tile[j..].iter_mut().step_by(stride).zip(rows);
        match column.as_slice() {
            Some(values) if stride == 1 => {
                tile.iter_mut().zip(rows).for_each(|(out, &row)| *out = widen(values[row as usize]))
            }
            Some(values) => slots.for_each(|(out, &row)| *out = widen(values[row as usize])),
            None => slots.for_each(|(out, &row)| {
                let value = &column[row as usize];
                prefetch_far(std::ptr::from_ref(value).wrapping_offset(32 * column.strides()[0]));
                *out = widen(*value);
            }),
        }
    }
}

#[inline(always)]
fn by_rows<T: Copy>(
    matrix: ArrayView2<T>,
    widen: impl Fn(T) -> f64,
    rows: &[u32],
    tile: &mut [f64],
    stride: usize,
) {
    let row = |row: u32| {
        let view = matrix.index_axis_move(ndarray::Axis(0), row as usize);
        view.to_slice().expect("rows are contiguous")
    };
    let ahead = AHEAD.div_ceil((matrix.ncols() * size_of::<T>()).max(256));
    for (i, out) in tile.chunks_mut(stride).take(rows.len()).enumerate() {
        if let Some(&next) = rows.get(i + ahead) {
            row(next).iter().step_by(64 / size_of::<T>()).for_each(|value| prefetch_far(value));
        }
        for (out, &value) in out.iter_mut().zip(row(rows[i])) {
            *out = widen(value);
        }
    }
}

/// Writes `columns[j][rows[i]]` to `tile[i * stride + j]`. The columns are equally long.
pub(crate) fn gather_lanes<T: Copy>(
    level: Level,
    columns: Lanes<&[T]>,
    widen: impl Fn(T) -> f64,
    rows: &[u32],
    tile: &mut [f64],
    stride: usize,
) {
    let span = rows.first().zip(rows.last()).map_or(0, |(first, last)| first.abs_diff(*last));
    let ahead = (span as usize + 1).next_multiple_of(1024);
    dispatch!(level, _ => {
        let len = columns[0].len();
        let columns: Lanes<&[T]> = std::array::from_fn(|j| &columns[j][..len]);
        for (out, &row) in tile.chunks_mut(stride).zip(rows) {
            let row = row as usize;
            let values: Lanes<T> = std::array::from_fn(|j| columns[j][row]);
            for (out, value) in out[..LANES].iter_mut().zip(values) {
                *out = widen(value);
            }
            // One column after another, so that each is asked for about once a cache line.
            prefetch_far(columns[row % LANES].as_ptr().wrapping_add(row + ahead));
        }
    });
}
