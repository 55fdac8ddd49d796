//! Each column's mean Euclidean distance to the other columns.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::context::lock;
use crate::memory::Buffer;
use crate::{Context, Dataset, Result};

/// Columns on each side of one block of distances, and rows in one matrix product.
const BLOCK: usize = 256;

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
fn dense_sums(
    data: &Dataset,
    columns: &[usize],
    scale: f64,
    context: &Context,
) -> Result<Vec<f64>> {
    let (table, rows, p) = (data.table(), data.rows(), columns.len());
    let means = context.map_each(
        2 * p,
        rows,
        || vec![0.0; p],
        |values, &row| {
            table.read(columns, &[row], values, p);
            let present = values.iter().filter(|value| !value.is_nan());
            Ok(present.clone().map(|value| value * scale).sum::<f64>() / present.count() as f64)
        },
    )?;
    let read = |columns: &[usize], first: usize, rows: &[u32], tile: &mut [f64]| {
        table.read(columns, rows, tile, columns.len());
        for ((values, &row), mean) in tile.chunks_mut(columns.len()).zip(rows).zip(&means[first..])
        {
            let root = data.weight(row).sqrt();
            for value in values {
                let centred = (*value * scale - mean) * root;
                *value = if centred.is_nan() { 0.0 } else { centred };
            }
        }
    };
    let blocks: Vec<&[usize]> = columns.chunks(BLOCK).collect();
    let products = |buffer: &mut Buffer<f64>, a: usize, b: usize| {
        let (a, b) = (blocks[a], blocks[b]);
        let mut products = vec![0.0; a.len() * b.len()];
        let (left, right) = buffer.scratch(2 * BLOCK * BLOCK)?.split_at_mut(BLOCK * BLOCK);
        for (k, rows) in rows.chunks(BLOCK).enumerate() {
            context.check()?;
            let (left, right) =
                (&mut left[..rows.len() * a.len()], &mut right[..rows.len() * b.len()]);
            read(a, k * BLOCK, rows, left);
            read(b, k * BLOCK, rows, right);
            let left = MatRef::from_column_major_slice(left, a.len(), rows.len());
            let right = MatRef::from_row_major_slice(right, rows.len(), b.len());
            let out = MatMut::from_column_major_slice_mut(&mut products, a.len(), b.len());
            matmul(out, Accum::Add, left, right, 1.0, Par::Seq);
        }
        Ok(products)
    };
    let work = p * p.min(BLOCK) * rows.len() / 30;
    let squares = context.map(work, 0..blocks.len(), Buffer::default, |buffer, a| {
        Ok(products(buffer, a, a)?.into_iter().step_by(blocks[a].len() + 1).collect::<Vec<f64>>())
    })?;
    let sums = std::sync::Mutex::new(vec![0.0; p]);
    let pairs = (0..blocks.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
    context.for_each(work * blocks.len(), pairs, Buffer::default, |buffer, (a, b)| {
        let (mut of_a, mut of_b) = (vec![0.0; blocks[a].len()], vec![0.0; blocks[b].len()]);
        for ((products, &square_b), sum_b) in
            products(buffer, a, b)?.chunks(of_a.len()).zip(&squares[b]).zip(&mut of_b)
        {
            for ((&product, &square_a), sum_a) in products.iter().zip(&squares[a]).zip(&mut of_a) {
                let distance = distance(square_a, square_b, product);
                *sum_a += distance;
                *sum_b += distance;
            }
        }
        let mut sums = lock(&sums);
        for (block, part) in [(a, of_a), (b, of_b)].into_iter().take(if a == b { 1 } else { 2 }) {
            sums[block * BLOCK..].iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
        }
        Ok(())
    })?;
    Ok(std::mem::take(&mut lock(&sums)))
}

/// Products through the rows that two columns share. A gap is not stored, and so counts as 0.
fn sparse_sums(
    data: &Dataset,
    columns: &[usize],
    scale: f64,
    context: &Context,
) -> Result<Vec<f64>> {
    let entries = data.map_columns(
        columns,
        2,
        context,
        || (),
        |(), _, stored| {
            let present = stored.entries().filter(|(_, value)| !value.is_nan());
            Ok(present
                .map(|(row, value)| (row, value * scale * data.weight(row).sqrt()))
                .collect::<Vec<_>>())
        },
    )?;
    let mut by_row = vec![Vec::new(); data.table().n_rows()];
    for (k, entries) in entries.iter().enumerate() {
        entries.iter().for_each(|&(row, value)| by_row[row as usize].push((k, value)));
    }
    let squares: Vec<f64> =
        entries.iter().map(|entries| entries.iter().map(|(_, v)| v * v).sum()).collect();
    let all: Vec<usize> = (0..columns.len()).collect();
    context.map_each(
        2 * all.len(),
        &all,
        || vec![0.0; all.len()],
        |products, &k| {
            products.fill(0.0);
            for &(row, value) in &entries[k] {
                by_row[row as usize]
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
