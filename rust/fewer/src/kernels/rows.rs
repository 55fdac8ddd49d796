//! The rows that the vertical kernels read, a group of [`LANES`] columns at a time.

use fearless_simd::{f64x8, prelude::*};

use super::{LANES, Lanes, prefetch_far};

/// The number types that kernels read where they lie.
#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    F64(&'a [f64]),
    F32(&'a [f32]),
    I8(&'a [i8]),
    U8(&'a [u8]),
}

macro_rules! with_slice {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            Values::F64($slice) => $body,
            Values::F32($slice) => $body,
            Values::I8($slice) => $body,
            Values::U8($slice) => $body,
        }
    };
}

impl Values<'_> {
    pub fn len(self) -> usize {
        with_slice!(self, slice => slice.len())
    }
}

/// Rows that lie anywhere in a slice: in the caller's own matrix, or in a copied tile. Each is
/// padded to whole groups.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub values: Values<'a>,
    pub starts: &'a [usize],
    /// As many starts again, of the rows that come next. They are fetched meanwhile, since there
    /// are more rows at once than the hardware follows by itself.
    pub ahead: &'a [usize],
}

impl<'a> Rows<'a> {
    /// Rows that are in the cache already.
    pub fn of_tile(tile: &'a [Lanes<f64>], starts: &'a [usize]) -> Self {
        Self { values: Values::F64(tile.as_flattened()), starts, ahead: starts }
    }

    /// Visits each row's values in one group of columns.
    #[inline(always)]
    pub(super) fn each<S: Simd>(self, simd: S, group: usize, mut visit: impl FnMut(f64x8<S>)) {
        with_slice!(self.values, slice => {
            let slice = &slice[group * LANES..];
            for (&start, &ahead) in self.starts.iter().zip(&self.ahead[..self.starts.len()]) {
                prefetch_far(slice.as_ptr().wrapping_add(ahead));
                visit(f64x8::simd_from(simd, widen(&slice[start..start + LANES])));
            }
        });
    }

    /// The values of one row in one group of columns.
    #[inline(always)]
    pub(super) fn get(self, row: usize, group: usize) -> Lanes<f64> {
        with_slice!(self.values, slice => widen(&slice[self.starts[row] + group * LANES..][..LANES]))
    }
}

#[inline(always)]
fn widen<T: Copy + Into<f64>>(values: &[T]) -> Lanes<f64> {
    let mut wide = [0.0; LANES];
    for lane in 0..LANES {
        wide[lane] = values[lane].into();
    }
    wide
}
