//! Rows of `G`, made on demand: one pass over the table serves every fold.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::system::Family;
use crate::Result;
use crate::kernels::{level, vector};
use crate::memory::{Buffer, room, zeros};
use crate::objectives::models::design::Design;
use crate::objectives::models::judge::Task;

/// Rows are kept up to this many numbers in all, or as many as copies of the table for each fold.
const BUDGET: usize = 32 << 20;
/// The most centred columns that go through the table at once.
const GROUP: usize = 60;

pub(super) struct Products {
    /// For a column, and last for a target of numbers: its products with every column, fold by fold.
    rows: Vec<Option<Vec<f64>>>,
    capacity: usize,
    /// The mean of a target of numbers on each fold, where there is an intercept.
    target_means: Vec<f64>,
    centred: Buffer<f64>,
}

impl Products {
    pub fn new(design: &Design) -> Self {
        let capacity = design.span.max(BUDGET / (design.n_columns() * design.parts.len()));
        let rows = vec![None; design.n_columns() + 1];
        Self { rows, capacity, target_means: Vec::new(), centred: Buffer::default() }
    }

    pub fn row(&self, fold: usize, column: usize) -> Option<&[f64]> {
        let n_columns = self.rows.len() - 1;
        Some(&self.rows[column].as_ref()?[fold * n_columns..][..n_columns])
    }

    /// The mean of a target of numbers and its products, or nothing for classes.
    pub fn target(&self, fold: usize) -> Option<(f64, &[f64])> {
        Some((*self.target_means.get(fold)?, self.row(fold, self.rows.len() - 1)?))
    }

    /// Makes the rows that the batch needs, as far as they fit.
    pub fn prepare(&mut self, task: &Task, family: Family) -> Result<()> {
        let (design, parent) = (task.design, task.batch.parent);
        let n_columns = design.n_columns();
        let mut wanted = if parent.len() <= self.capacity { parent.to_vec() } else { Vec::new() };
        if n_columns <= self.capacity {
            wanted.extend(task.batch.joining_together());
        } else if self.rows.iter().flatten().count() + wanted.len() > 2 * self.capacity {
            let idle = (0..n_columns).filter(|column| parent.binary_search(column).is_err());
            idle.for_each(|column| self.rows[column] = None);
        }
        if design.n_classes == 0 && self.target_means.is_empty() {
            let mean = |runs| vector::spread(level(), &design.target, runs).0;
            let means = design.parts.iter().map(|part| mean(&part.runs[0]));
            self.target_means =
                means.map(|mean| if family.has_intercept() { mean } else { 0.0 }).collect();
        }
        wanted.extend((design.n_classes == 0).then_some(n_columns));
        wanted.retain(|&column| self.rows[column].is_none());
        wanted.sort_unstable();
        wanted.dedup();

        let n_folds = design.parts.len();
        room::<f64>(&[wanted.len(), n_folds, n_columns])?;
        for columns in wanted.chunks((GROUP / n_folds).max(1)) {
            let pairs: Vec<(usize, usize)> = columns
                .iter()
                .flat_map(|&column| (0..n_folds).map(move |fold| (column, fold)))
                .collect();
            let mut products = zeros(pairs.len() * n_columns)?;
            for (pairs, out) in pairs.chunks(GROUP).zip(products.chunks_mut(GROUP * n_columns)) {
                self.multiply(task, family, pairs, out)?;
            }
            for (&column, row) in columns.iter().zip(products.chunks(n_folds * n_columns)) {
                self.rows[column] = Some(row.to_vec());
            }
        }
        Ok(())
    }

    /// For each pair of a column and a fold, centres the column on the training rows, zeroes it
    /// elsewhere, and multiplies it with the table. The other factor then needs no centring.
    fn multiply(
        &mut self,
        task: &Task,
        family: Family,
        pairs: &[(usize, usize)],
        out: &mut [f64],
    ) -> Result<()> {
        let (design, span, n_columns) = (task.design, task.design.span, task.design.n_columns());
        let centred = self.centred.scratch(pairs.len() * span)?;
        centred.fill(0.0);
        for (&(column, fold), centred) in pairs.iter().zip(centred.chunks_mut(span)) {
            for (class, runs) in design.parts[fold].runs.iter().enumerate() {
                let (values, centre) = match column < n_columns {
                    true => (design.column(column), family.centre(design, fold, column, class)),
                    false => (&design.target[..], self.target_means[fold]),
                };
                for run in runs {
                    let slots = centred[run.clone()].iter_mut().zip(&values[run.clone()]);
                    slots.for_each(|(slot, value)| *slot += value - centre);
                }
            }
        }
        let centred = MatRef::from_column_major_slice(centred, span, pairs.len());
        let panel = (1_000_000 / span).clamp(1, 64).next_multiple_of(16);
        let work = n_columns * span * (pairs.len() + 10) / 30;
        let panels = task.context.map(
            work,
            (0..n_columns).step_by(panel),
            || (),
            |(), first| {
                let table = design.matrix().view(0..span, first..n_columns.min(first + panel));
                let mut products = vec![0.0; table.ncols() * pairs.len()];
                let target =
                    MatMut::from_column_major_slice_mut(&mut products, table.ncols(), pairs.len());
                matmul(target, Accum::Replace, table.transpose(), centred, 1.0, Par::Seq);
                Ok(products)
            },
        )?;
        for (index, products) in panels.iter().enumerate() {
            for (out, part) in
                out.chunks_mut(n_columns).zip(products.chunks(products.len() / pairs.len()))
            {
                out[index * panel..][..part.len()].copy_from_slice(part);
            }
        }
        Ok(())
    }
}
