//! The table as the native models read it: one copy, by columns, with the rows in fold order.
//!
//! Each fold's test rows lie together, sorted by class and padded to whole vectors. Rows that are
//! never tested follow. A fold's training rows are then a few long runs.

use std::ops::Range;

use super::scorer::Truth;
use super::{Fold, Output};
use crate::error::ensure;
use crate::kernels::logit::TILE;
use crate::kernels::{LANES, level, vector};
use crate::memory::{Buffer, zeros};
use crate::table::ColumnMajor;
use crate::{Context, Dataset, Result, Target};

/// The mean of some training rows in a column, and their sum of squares about it.
pub(super) type Spread = [f64; 2];

/// One fold. Without classes, all rows are of one class.
pub(super) struct Part {
    /// The places of the test rows, with padding.
    pub test: Range<usize>,
    pub truth: Truth,
    /// The places of the training rows, in the caller's order.
    pub train: Vec<u32>,
    /// For each class, the same places as runs, and their number.
    pub runs: Vec<Vec<Range<usize>>>,
    pub counts: Vec<f64>,
}

pub(super) struct Design {
    matrix: ColumnMajor,
    /// The class or the number in each place.
    pub target: Vec<f64>,
    /// 0 where the target is numbers.
    pub n_classes: usize,
    pub parts: Vec<Part>,
    /// Every training row lies before this place, which is a whole number of tiles.
    pub span: usize,
    /// By column and fold: each class's spread, then that of all training rows.
    spreads: Buffer<Spread>,
    pub standardized: bool,
}

impl Design {
    /// With `centred`, each column loses a typical value, which keeps large offsets out of products.
    pub fn new(data: &Dataset, folds: &[Fold], centred: bool, context: &Context) -> Result<Self> {
        let n_rows = data.table().n_rows();
        Fold::check(folds, n_rows)?;
        let (values, n_classes) = data.target().values()?;
        ensure!(*data.target() != Target::None, "a cross-validated model needs a target");
        let class = |row: u32| if n_classes > 0 { values[row as usize] as usize } else { 0 };

        let mut rows = Vec::new();
        let mut tests = Vec::new();
        for fold in folds {
            let start = rows.len();
            rows.extend(&fold.test);
            rows[start..].sort_by_key(|&row| class(row));
            rows.resize(rows.len().next_multiple_of(LANES), fold.test[0]);
            tests.push(start..rows.len());
        }
        let mut places = vec![u32::MAX; n_rows];
        for (fold, test) in folds.iter().zip(&tests).rev() {
            (test.start..test.start + fold.test.len())
                .for_each(|at| places[rows[at] as usize] = at as u32);
        }
        let mut untested: Vec<u32> =
            (0..n_rows as u32).filter(|&row| places[row as usize] == u32::MAX).collect();
        untested.sort_by_key(|&row| class(row));
        for row in untested {
            places[row as usize] = rows.len() as u32;
            rows.push(row);
        }
        ensure!(rows.len() < i32::MAX as usize, "the folds hold too many test rows in all");
        let span = places.iter().max().map_or(0, |&last| last as usize + 1).next_multiple_of(TILE);
        rows.resize(rows.len().max(span) + LANES, 0);
        let target: Vec<f64> = rows.iter().map(|&row| values[row as usize]).collect();

        let work = 10 * n_rows * folds.len();
        let parts = context.map(
            work,
            folds.iter().zip(tests),
            || (),
            |(), (fold, test)| {
                let train: Vec<u32> = fold.train.iter().map(|&row| places[row as usize]).collect();
                let runs = runs(&train, span, n_classes.max(1), |at| class(rows[at]))?;
                let count =
                    |runs: &Vec<Range<usize>>| runs.iter().map(Range::len).sum::<usize>() as f64;
                let counts: Vec<f64> = runs.iter().map(count).collect();
                let trained = counts.iter().take(n_classes).map(|&count| count > 0.0).collect();
                let truth = Truth::new(&target[test.start..][..fold.test.len()], trained);
                Ok(Part { test, truth, train, runs, counts })
            },
        )?;
        let matrix = ColumnMajor::new(data.table(), &rows, centred, context)?;
        let spreads = spreads(&matrix, &parts, context)?;
        Ok(Self { matrix, target, n_classes, parts, span, spreads, standardized: false })
    }

    pub fn n_columns(&self) -> usize {
        self.matrix.n_columns()
    }

    pub fn matrix(&self) -> &ColumnMajor {
        &self.matrix
    }

    /// What a model's outputs are, given what they would be for classes.
    pub fn output(&self, for_classes: Output) -> Output {
        if self.n_classes > 0 { for_classes } else { Output::Numbers }
    }

    /// One output for each class, or one number.
    pub fn n_outputs(&self) -> usize {
        self.n_classes.max(1)
    }

    pub fn column(&self, column: usize) -> &[f64] {
        self.matrix.column(column)
    }

    pub fn test_column(&self, fold: usize, column: usize) -> &[f64] {
        &self.column(column)[self.parts[fold].test.clone()]
    }

    /// The spread of each class, and that of all training rows.
    pub fn spreads(&self, fold: usize, column: usize) -> (&[Spread], Spread) {
        let (width, n) = (self.n_outputs() + 1, self.n_outputs());
        let spreads = &self.spreads[(column * self.parts.len() + fold) * width..];
        (&spreads[..n], spreads[n])
    }

    pub fn variance(&self, fold: usize, column: usize) -> f64 {
        self.spreads(fold, column).1[1] / self.parts[fold].train.len() as f64
    }

    /// The square of what a column is divided by.
    pub fn squared_scale(&self, fold: usize, column: usize) -> f64 {
        let variance = if self.standardized { self.variance(fold, column) } else { 1.0 };
        if variance > 0.0 { variance } else { 1.0 }
    }

    /// Writes a linear model's outputs on the test rows. `weights` has a run of columns for each.
    pub fn predict(
        &self,
        fold: usize,
        columns: &[usize],
        weights: &[f64],
        biases: &[f64],
        outputs: &mut [f64],
    ) {
        let width = self.parts[fold].test.len();
        for (c, (out, &bias)) in outputs.chunks_mut(width).zip(biases).enumerate() {
            out.fill(bias);
            for (&column, &weight) in columns.iter().zip(&weights[c * columns.len()..]) {
                vector::add_scaled(level(), out, weight, self.test_column(fold, column));
            }
        }
    }
}

/// The places as runs of one class each. A place that is named twice is in two runs.
fn runs(
    places: &[u32],
    span: usize,
    n_classes: usize,
    class: impl Fn(usize) -> usize,
) -> Result<Vec<Vec<Range<usize>>>> {
    let mut times: Vec<u32> = zeros(span)?;
    places.iter().for_each(|&at| times[at as usize] += 1);
    let mut runs: Vec<Vec<Range<usize>>> = vec![Vec::new(); n_classes];
    for (at, &times) in times.iter().enumerate() {
        for _ in 0..times {
            let runs = &mut runs[class(at)];
            match runs.last_mut() {
                Some(run) if run.end == at => run.end += 1,
                _ => runs.push(at..at + 1),
            }
        }
    }
    Ok(runs)
}

fn spreads(matrix: &ColumnMajor, parts: &[Part], context: &Context) -> Result<Buffer<Spread>> {
    let (width, n_columns) = (parts[0].runs.len() + 1, matrix.n_columns());
    let mut spreads = Buffer::zeros(n_columns * parts.len() * width)?;
    let cost = parts.iter().map(|part| part.train.len() / 4 + 50 * width).sum::<usize>();
    let panel = (100_000 / cost).max(1);
    let tasks = spreads.chunks_mut(panel * parts.len() * width).enumerate();
    context.for_each(
        cost * n_columns,
        tasks,
        || (),
        |(), (index, spreads): (_, &mut [Spread])| {
            for (i, spreads) in spreads.chunks_mut(width).enumerate() {
                let (column, part) =
                    (matrix.column(index * panel + i / parts.len()), &parts[i % parts.len()]);
                let (mut all, mut seen) = ([0.0; 2], 0.0);
                for ((spread, runs), &count) in spreads.iter_mut().zip(&part.runs).zip(&part.counts)
                {
                    *spread = vector::spread(level(), column, runs).into();
                    if count > 0.0 {
                        let (gap, share) = (spread[0] - all[0], count / (seen + count));
                        all = [all[0] + gap * share, all[1] + spread[1] + gap * gap * seen * share];
                        seen += count;
                    }
                }
                spreads[width - 1] = all;
            }
            Ok(())
        },
    )?;
    Ok(spreads)
}
