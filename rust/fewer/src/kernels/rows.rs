//! The rows that the vertical kernels read, a group of [`LANES`] columns at a time.

use fearless_simd::{f64x8, prelude::*};

use super::{LANES, Lanes, prefetch_far};

/// The forms in which kernels read numbers where they lie.
#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    F64(&'a [f64]),
    F32(&'a [f32]),
    I8(&'a [i8]),
    U8(&'a [u8]),
    /// A single group of equally long columns. A row starts at its position in each.
    ColumnsF64(Lanes<&'a [f64]>),
    ColumnsF32(Lanes<&'a [f32]>),
}

impl Values<'_> {
    /// Up to [`LANES`] columns as one group, if they are floats of one type.
    pub fn side_by_side(mut columns: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        let mut group = match columns.next()?? {
            Self::F64(first) => Self::ColumnsF64([first; LANES]),
            Self::F32(first) => Self::ColumnsF32([first; LANES]),
            _ => return None,
        };
        for (lane, column) in (1..).zip(columns) {
            match (&mut group, column?) {
                (Self::ColumnsF64(group), Self::F64(column)) => *group.get_mut(lane)? = column,
                (Self::ColumnsF32(group), Self::F32(column)) => *group.get_mut(lane)? = column,
                _ => return None,
            }
        }
        Some(group)
    }

    /// Whether a row that starts there has this many groups.
    pub fn holds(&self, start: usize, groups: usize) -> bool {
        let len = match self {
            Self::F64(values) => values.len(),
            Self::F32(values) => values.len(),
            Self::I8(values) => values.len(),
            Self::U8(values) => values.len(),
            Self::ColumnsF64(_) | Self::ColumnsF32(_) => return groups == 1,
        };
        start + groups * LANES <= len
    }
}

/// Rows that lie anywhere among some values: in the caller's own table, or in a copied tile.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub values: Values<'a>,
    pub starts: &'a [usize],
    /// As many starts again, of rows that come later. They are fetched meanwhile, since there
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
    pub(super) fn each<S: Simd>(&self, simd: S, group: usize, visit: impl FnMut(f64x8<S>)) {
        match self.values {
            Values::F64(values) => self.in_rows(simd, &values[group * LANES..], visit),
            Values::F32(values) => self.in_rows(simd, &values[group * LANES..], visit),
            Values::I8(values) => self.in_rows(simd, &values[group * LANES..], visit),
            Values::U8(values) => self.in_rows(simd, &values[group * LANES..], visit),
            Values::ColumnsF64(columns) => self.in_columns(simd, columns, visit),
            Values::ColumnsF32(columns) => self.in_columns(simd, columns, visit),
        }
    }

    #[inline(always)]
    fn in_rows<S: Simd, T: Copy + Into<f64>>(
        &self,
        simd: S,
        values: &[T],
        mut visit: impl FnMut(f64x8<S>),
    ) {
        for (&start, &ahead) in self.starts.iter().zip(&self.ahead[..self.starts.len()]) {
            prefetch_far(values.as_ptr().wrapping_add(ahead));
            let row = &values[start..start + LANES];
            visit(widen(simd, |lane| row[lane]));
        }
    }

    #[inline(always)]
    fn in_columns<S: Simd, T: Copy + Into<f64>>(
        &self,
        simd: S,
        columns: Lanes<&[T]>,
        mut visit: impl FnMut(f64x8<S>),
    ) {
        // Equal lengths leave one check of bounds for a row.
        let even: Lanes<&[T]> = std::array::from_fn(|lane| &columns[lane][..columns[0].len()]);
        for (&start, &ahead) in self.starts.iter().zip(&self.ahead[..self.starts.len()]) {
            // One column after another, so that each is asked for about once a cache line.
            prefetch_far(columns[ahead % LANES].as_ptr().wrapping_add(ahead));
            visit(widen(simd, |lane| even[lane][start]));
        }
    }
}

#[inline(always)]
fn widen<S: Simd, T: Into<f64>>(simd: S, value: impl Fn(usize) -> T) -> f64x8<S> {
    let mut wide = [0.0; LANES];
    for (lane, wide) in wide.iter_mut().enumerate() {
        *wide = value(lane).into();
    }
    f64x8::simd_from(simd, wide)
}
