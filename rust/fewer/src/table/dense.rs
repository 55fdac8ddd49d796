//! A borrowed matrix of any number type and any strides.

use std::ops::Range;

use ndarray::{ArrayBase, ArrayView1, ArrayView2, Axis, AxisDescription, Ix2, ViewRepr};

use crate::kernels::range::extremes;
use crate::kernels::{self, LANES, Lanes, Values, convert};

/// `ArrayView2` with its element type spelled out, which makes it covariant in its lifetime.
type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix2, T>;

macro_rules! dense {
    ($($variant:ident $number:ty),*) => {
        /// Adjacent columns of one number type, borrowed in any layout.
        ///
        /// Make one with `.into()` from a two-dimensional view, or from a slice for
        /// a single column.
        #[derive(Clone, Copy, Debug)]
        pub enum Dense<'a> {
            $(
                #[doc = concat!("Values of type `", stringify!($number), "`.")]
                $variant(View<'a, $number>),
            )*
        }

        $(
            impl<'a> From<ArrayView2<'a, $number>> for Dense<'a> {
                fn from(matrix: ArrayView2<'a, $number>) -> Self {
                    Self::$variant(matrix)
                }
            }

            impl<'a> From<&'a [$number]> for Dense<'a> {
                fn from(column: &'a [$number]) -> Self {
                    Self::$variant(ArrayView1::from(column).insert_axis(Axis(1)))
                }
            }
        )*

        impl Dense<'_> {
            pub(super) fn shape(&self) -> (usize, usize) {
                match self {
                    $(Self::$variant(matrix) => matrix.dim(),)*
                }
            }

            pub(super) fn is_row_major(&self) -> bool {
                match self {
                    $(Self::$variant(matrix) => {
                        matrix.ncols() > 1 && matrix.strides()[1].abs() < matrix.strides()[0].abs()
                    })*
                }
            }

            /// Reads a column from each of several blocks at once, if all are contiguous and of
            /// one type. Says whether they were.
            pub(super) fn read_lanes(columns: Lanes<(&Self, usize)>, rows: &[u32], tile: &mut [f64], stride: usize) -> bool {
                match columns[0].0 {
                    $(Self::$variant(_) => {
                        let mut slices: Lanes<&[$number]> = [&[]; LANES];
                        for (slice, (block, j)) in slices.iter_mut().zip(columns) {
                            let Self::$variant(matrix) = block else { return false };
                            let Some(values) = matrix.column(j).to_slice() else { return false };
                            *slice = values;
                        }
                        convert::gather_lanes(kernels::level(), slices, |v| v as f64, rows, tile, stride);
                    })*
                }
                true
            }

            pub(super) fn read(&self, columns: Range<usize>, rows: &[u32], tile: &mut [f64], stride: usize) {
                match self {
                    $(Self::$variant(matrix) => {
                        let part = matrix.slice_axis(Axis(1), columns.into());
                        convert::gather(kernels::level(), part, |v| v as f64, rows, tile, stride);
                    })*
                }
            }
        }
    };
}

dense!(F64 f64, F32 f32, I64 i64, I32 i32, I16 i16, I8 i8, U64 u64, U32 u32, U16 u16, U8 u8);

impl<'a> Dense<'a> {
    /// The values from column `first` on and the stride of the rows, if the kernels can read them
    /// where they lie. With a stride of 1 they are that column alone.
    pub(super) fn in_place(&self, first: usize) -> Option<(Values<'a>, usize)> {
        fn parts<T>(matrix: View<'_, T>, first: usize) -> Option<(&[T], usize)> {
            match matrix.to_slice() {
                Some(values) => Some((&values[first..], matrix.ncols())),
                None => Some((matrix.index_axis_move(Axis(1), first).to_slice()?, 1)),
            }
        }
        match *self {
            Self::F64(matrix) => parts(matrix, first).map(|(all, by)| (Values::F64(all), by)),
            Self::F32(matrix) => parts(matrix, first).map(|(all, by)| (Values::F32(all), by)),
            Self::I8(matrix) => parts(matrix, first).map(|(all, by)| (Values::I8(all), by)),
            Self::U8(matrix) => parts(matrix, first).map(|(all, by)| (Values::U8(all), by)),
            _ => None,
        }
    }

    pub(super) fn narrow_extremes(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Option<Vec<(f64, f64)>> {
        let level = kernels::level();
        let part = |axis: AxisDescription| {
            if axis.axis == Axis(0) { rows.clone() } else { columns.clone() }.into()
        };
        match self {
            Self::I8(matrix) => extremes(level, matrix.slice_each_axis(part)),
            Self::U8(matrix) => extremes(level, matrix.slice_each_axis(part)),
            Self::I16(matrix) => extremes(level, matrix.slice_each_axis(part)),
            Self::U16(matrix) => extremes(level, matrix.slice_each_axis(part)),
            _ => None,
        }
    }
}
