//! Each column's mean Euclidean distance to the other columns.

use std::sync::Mutex;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};

use crate::context::{concat, lock};
use crate::kernels::vector::sum_pairs;
use crate::memory::{Buffer, zeros};
use crate::table::Stored;
use crate::{Context, Dataset, Result};

/// Columns on each side of one block of distances, and rows in one matrix product.
const BLOCK: usize = 256;
/// The parts of a long table that are multiplied apart.
const PARTS: usize = 16;

/// The mean distance from each of `columns` to the others, on the raw values. A gap counts as the
/// mean of its row. `scale` brings the largest value near 1.
pub(crate) fn mean_distances(
    data: &Dataset,
    columns: &[usize],
    scale: f64,
    context: &Context,
) -> Result<Vec<f64>> {
    let sums = match data.table().as_sparse() {
        Some(_) => sparse_sums(data, columns, scale, context)?,
        None => dense_sums(data, columns, scale, context)?,
    };
    Ok(sums.iter().map(|sum| sum / (columns.len() - 1).max(1) as f64 / scale).collect())
}

fn distance(square_a: f64, square_b: f64, product: f64) -> f64 {
    // What is left of equal columns is rounding, which a square root would magnify.
    let square = square_a + square_b - 2.0 * product;
    if square > 1e-14 * (square_a + square_b) { square.sqrt() } else { 0.0 }
}

/// Distances come from products, which lose no digits to an offset once each row is centred.
struct Centred<'a> {
    data: &'a Dataset<'a>,
    scale: f64,
    /// Of each row that counts, scaled.
    means: Vec<f64>,
}

impl<'a> Centred<'a> {
    fn new(data: &'a Dataset, columns: &[usize], scale: f64, context: &Context) -> Result<Self> {
        let (rows, p) = (data.rows(), columns.len().max(1));
        let mean = |values: &[f64]| {
            let sum =
                |term: fn(f64) -> f64| {
                    sum_pairs(values, values, |value, _| {
                        if value.is_nan() { 0.0 } else { term(value * scale) }
                    })
                };
            sum(|value| value) / sum(|_| 1.0)
        };
        let of_rows = |tile: &mut Buffer<f64>, rows: &[u32]| {
            let tile = tile.scratch(rows.len() * p)?;
            data.table().read(columns, rows, tile, p);
            Ok(tile.chunks(p).map(mean).collect())
        };
        let tasks = rows.chunks((BLOCK * BLOCK / p).max(8));
        let means = concat(context.map(rows.len() * p, tasks, Buffer::default, of_rows)?);
        Ok(Self { data, scale, means })
    }

    /// Some columns, a row of the matrix each, in the counted rows from `first` on.
    fn read<'t>(&self, columns: &[usize], first: usize, tile: &'t mut [f64]) -> MatRef<'t, f64> {
        let rows = &self.data.rows()[first..];
        let rows = &rows[..rows.len().min(BLOCK)];
        let tile = &mut tile[..rows.len() * columns.len()];
        self.data.table().read(columns, rows, tile, columns.len());
        for ((values, &row), mean) in
            tile.chunks_mut(columns.len()).zip(rows).zip(&self.means[first..])
        {
            let root = self.data.weight(row).sqrt();
            for value in values {
                let centred = (*value * self.scale - mean) * root;
                *value = if centred.is_nan() { 0.0 } else { centred };
            }
        }
        MatRef::from_column_major_slice(tile, columns.len(), rows.len())
    }

    /// The products of two blocks of columns; of a block with itself, only the lower triangle.
    fn products(&self, a: &[usize], b: &[usize], context: &Context) -> Result<Mat<f64>> {
        let (n, full) = (self.means.len(), BlockStructure::Rectangular);
        let shape = if a == b { BlockStructure::TriangularLower } else { full };
        let step = n.div_ceil(PARTS).next_multiple_of(4 * BLOCK);
        let of_part = |buffer: &mut Buffer<f64>, start: usize| {
            let mut sums = Mat::zeros(a.len(), b.len());
            let (of_a, of_b) =
                buffer.scratch((a.len() + b.len()) * BLOCK)?.split_at_mut(a.len() * BLOCK);
            for first in (start..n.min(start + step)).step_by(BLOCK) {
                context.check()?;
                let left = self.read(a, first, of_a);
                let right = if a == b { left } else { self.read(b, first, of_b) };
                matmul(
                    &mut sums,
                    shape,
                    Accum::Add,
                    left,
                    full,
                    right.transpose(),
                    full,
                    1.0,
                    Par::Seq,
                );
            }
            Ok(sums)
        };
        let parts = context.map(
            n * a.len() * b.len() / 30,
            (0..n).step_by(step),
            Buffer::default,
            of_part,
        )?;
        Ok(parts.into_iter().reduce(|sum, part| sum + part).expect("a dataset has rows"))
    }
}

fn dense_sums(
    data: &Dataset,
    columns: &[usize],
    scale: f64,
    context: &Context,
) -> Result<Vec<f64>> {
    let centred = Centred::new(data, columns, scale, context)?;
    let blocks: Vec<&[usize]> = columns.chunks(BLOCK).collect();
    let sums = Mutex::new(vec![0.0; columns.len()]);
    let add = |(a, b): (usize, usize), products: &Mat<f64>, squares: [&[f64]; 2]| {
        let (mut of_a, mut of_b) = (vec![0.0; blocks[a].len()], vec![0.0; blocks[b].len()]);
        for (j, sum_b) in of_b.iter_mut().enumerate() {
            let all = products.col_as_slice(j).iter().zip(squares[0]).zip(&mut of_a);
            for ((&product, &square), sum_a) in all.skip(if a == b { j } else { 0 }) {
                let distance = distance(square, squares[1][j], product);
                *sum_a += distance;
                *sum_b += distance;
            }
        }
        let mut sums = lock(&sums);
        for (block, part) in [(a, of_a), (b, of_b)] {
            sums[block * BLOCK..].iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
        }
    };
    // With few blocks the threads share the rows instead.
    let work = if blocks.len() > 2 * context.threads() { usize::MAX } else { 0 };
    let squares = context.map(
        work,
        0..blocks.len(),
        || (),
        |(), a| {
            let products = centred.products(blocks[a], blocks[a], context)?;
            let squares: Vec<f64> = products.diagonal().column_vector().iter().copied().collect();
            add((a, a), &products, [&squares, &squares]);
            Ok(squares)
        },
    )?;
    let pairs = (0..blocks.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    context.for_each(
        work,
        pairs,
        || (),
        |(), (a, b)| {
            add(
                (a, b),
                &centred.products(blocks[a], blocks[b], context)?,
                [&squares[a], &squares[b]],
            );
            Ok(())
        },
    )?;
    Ok(std::mem::take(&mut lock(&sums)))
}

/// Products through the rows that two columns share.
fn sparse_sums(
    data: &Dataset,
    columns: &[usize],
    scale: f64,
    context: &Context,
) -> Result<Vec<f64>> {
    let scaled = |(): &mut (), _, stored: Stored| {
        let weighted = |(row, value): (u32, f64)| (row, value * scale * data.weight(row).sqrt());
        Ok(stored.entries().map(weighted).collect::<Vec<_>>())
    };
    let mut entries = data.map_columns(columns, 2, context, || (), scaled)?;
    // Each row's sum, and its missing values.
    let mut rows: Vec<[f64; 2]> = zeros(data.table().n_rows())?;
    for &(row, value) in entries.iter().flatten() {
        rows[row as usize][usize::from(value.is_nan())] += if value.is_nan() { 1.0 } else { value };
    }
    for (row, value) in entries.iter_mut().flatten().filter(|(_, value)| value.is_nan()) {
        let [sum, missing] = rows[*row as usize];
        *value = sum / (columns.len() as f64 - missing).max(1.0);
    }
    let mut starts: Vec<usize> = zeros(data.table().n_rows() + 1)?;
    entries.iter().flatten().for_each(|&(row, _)| starts[row as usize] += 1);
    let work: usize = starts.iter().map(|count| count * count + 8 * count).sum();
    (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
    let mut by_row = vec![(0, 0.0); starts[starts.len() - 1]];
    for (k, entries) in entries.iter().enumerate() {
        for &(row, value) in entries {
            starts[row as usize] -= 1;
            by_row[starts[row as usize]] = (k, value);
        }
    }
    let squares: Vec<f64> =
        entries.iter().map(|entries| entries.iter().map(|(_, v)| v * v).sum()).collect();
    let all: Vec<usize> = (0..columns.len()).collect();
    context.map_each(
        2 * all.len() + work / all.len().max(1),
        &all,
        || vec![0.0; all.len()],
        |products, &k| {
            products.fill(0.0);
            for &(row, value) in &entries[k] {
                by_row[starts[row as usize]..starts[row as usize + 1]]
                    .iter()
                    .for_each(|&(other, with)| products[other] += value * with);
            }
            Ok(products
                .iter()
                .zip(&squares)
                .map(|(&product, &square)| distance(squares[k], square, product))
                .sum())
        },
    )
}
