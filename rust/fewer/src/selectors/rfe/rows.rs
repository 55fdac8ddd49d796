//! Products with some rows and columns of a matrix.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::kernels::{level, vector};
use crate::memory::zeros;
use crate::table::ColumnMajor;
use crate::{Context, Result};

/// Rows that stay in the cache while the columns pass over them.
const STRIPE: usize = 2048;
/// The length of one product of a matrix with itself.
const DEPTH: usize = 256;

/// A matrix `X` of the rows in `runs`, one run after another, and of `columns`.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub matrix: &'a ColumnMajor,
    pub runs: &'a [Range<usize>],
    pub columns: &'a [usize],
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    /// Stripes of rows, as their places in the matrix and in `X`.
    fn stripes(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let cut = |run: &Range<usize>| {
            let end = run.end;
            run.clone().step_by(STRIPE).map(move |start| start..end.min(start + STRIPE))
        };
        self.runs.iter().flat_map(cut).scan(0, |next, stripe| {
            *next += stripe.len();
            Some((stripe.clone(), *next - stripe.len()..*next))
        })
    }

    /// The places in the matrix of some rows of `X`.
    pub fn places(&self, rows: &[usize]) -> Vec<usize> {
        let place = |&row: &usize| self.runs.iter().flat_map(Clone::clone).nth(row);
        rows.iter().filter_map(place).collect()
    }

    /// `X weights`.
    pub fn times(&self, weights: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; self.len()];
        for (places, rows) in self.stripes() {
            let columns =
                self.columns.iter().map(|&column| &self.matrix.column(column)[places.clone()]);
            vector::add_each_scaled(level(), &mut products[rows], weights, columns);
        }
        products
    }

    /// `Xᵀ factors`.
    pub fn transposed_times(&self, factors: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; self.columns.len()];
        for (places, rows) in self.stripes() {
            let columns =
                self.columns.iter().map(|&column| &self.matrix.column(column)[places.clone()]);
            vector::add_dots(level(), &mut products, &factors[rows], columns);
        }
        products
    }

    /// The rows at some places, column by column.
    pub fn gather(&self, places: &[usize]) -> Result<Vec<f64>> {
        let mut values = zeros(places.len() * self.columns.len())?;
        for (slots, &column) in values.chunks_mut(places.len().max(1)).zip(self.columns) {
            let column = self.matrix.column(column);
            slots.iter_mut().zip(places).for_each(|(slot, &at)| *slot = column[at]);
        }
        Ok(values)
    }

    /// Adds `sign X Xᵀ` to a square matrix.
    pub fn add_to_kernel(&self, kernel: &mut [f64], sign: f64, context: &Context) -> Result<()> {
        let places: Vec<usize> = self.runs.iter().flat_map(Clone::clone).collect();
        for columns in self.columns.chunks(DEPTH) {
            let values = Self { columns, ..*self }.gather(&places)?;
            add_square(
                kernel,
                MatRef::from_column_major_slice(&values, places.len(), columns.len()),
                sign,
                context,
            )?;
        }
        Ok(())
    }
}

/// Adds `sign A Aᵀ` to a square matrix.
pub(super) fn add_square(
    square: &mut [f64],
    a: MatRef<f64>,
    sign: f64,
    context: &Context,
) -> Result<()> {
    let (n, depth) = a.shape();
    for start in (0..depth).step_by(DEPTH) {
        context.check()?;
        let part = a.subcols(start, DEPTH.min(depth - start));
        let square = MatMut::from_column_major_slice_mut(square, n, n);
        matmul(square, Accum::Add, part, part.transpose(), sign, Par::Seq);
    }
    Ok(())
}
