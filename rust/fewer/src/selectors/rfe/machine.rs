//! One linear SVM, and what it keeps from fit to fit as its columns go.

use std::ops::Range;

use super::factor::Factor;
use super::rows::Rows;
use super::solver::{Solver, TOLERANCE};
use crate::kernels::level;
use crate::kernels::vector::dot;
use crate::memory::zeros;
use crate::table::ColumnMajor;
use crate::{Context, Result};

/// A kernel is rebuilt once it has shrunk by this factor, before rounding shows.
const WORN: f64 = 1e4;

pub(super) struct Machine {
    runs: Vec<Range<usize>>,
    targets: Vec<f64>,
    pub bounds: Vec<(f64, f64)>,
    pub multipliers: Vec<f64>,
    pub intercept: f64,
    /// `X Xᵀ`, held only while there are few rows for the columns, and its trace when it was built.
    kernel: Option<(Vec<f64>, f64)>,
    factor: Option<Factor>,
    /// Each column's sum of squares.
    squares: Vec<f64>,
    /// Set once the optimum is to call every row the larger class, which it stays as columns go.
    /// The classes then weigh the same, so that the weights still tell columns apart.
    pub verdict: Option<f64>,
}

impl Machine {
    pub fn new(runs: Vec<Range<usize>>, targets: Vec<f64>, bounds: Vec<(f64, f64)>) -> Self {
        let multipliers = vec![0.0; targets.len()];
        Self {
            runs,
            targets,
            bounds,
            multipliers,
            intercept: 0.0,
            kernel: None,
            factor: None,
            squares: Vec::new(),
            verdict: None,
        }
    }

    /// The weights of `columns`, given those that were dropped since the last fit.
    pub fn fit(
        &mut self,
        matrix: &ColumnMajor,
        columns: &[usize],
        dropped: &[usize],
        context: &Context,
    ) -> Result<Vec<f64>> {
        let (rows, n) = (Rows { matrix, runs: &self.runs, columns }, self.targets.len());
        if self.squares.is_empty() {
            let part = |j: usize, run: &Range<usize>| &matrix.column(j)[run.clone()];
            let squares =
                |j| self.runs.iter().map(|run| dot(level(), part(j, run), part(j, run))).sum();
            self.squares = (0..matrix.n_columns()).map(squares).collect();
        }
        let trace: f64 = columns.iter().map(|&column| self.squares[column]).sum();
        let factor = self.factor.take();
        match &mut self.kernel {
            _ if n > 2 * columns.len() => self.kernel = None,
            Some((kernel, built)) if *built < WORN * trace && dropped.len() < columns.len() => {
                let dropped = Rows { columns: dropped, ..rows };
                dropped.add_to_kernel(kernel, -1.0, context)?;
                self.factor = factor.and_then(|factor| factor.without(dropped));
            }
            slot => rows.add_to_kernel(&mut slot.insert((zeros(n * n)?, trace)).0, 1.0, context)?,
        }
        let mut solver = Solver {
            rows,
            kernel: self.kernel.as_ref().map(|(kernel, _)| &kernel[..]),
            targets: &self.targets,
            bounds: &self.bounds,
            multipliers: &mut self.multipliers,
            factor: &mut self.factor,
            fixed: (Vec::new(), 0.0),
            sigma: 0.0,
            context,
        };
        // A power of two stays the same over many fits, and so does the factor that depends on it.
        let unit = if trace > 0.0 { (n as f64 / trace).log2().round().exp2() } else { 1.0 };
        let point = solver.solve(self.intercept, unit)?;
        self.intercept = point.b;
        if point.image.iter().any(|value| value.abs() >= 100.0 * TOLERANCE) {
            return Ok(if self.kernel.is_some() {
                rows.transposed_times(&point.w)
            } else {
                point.w
            });
        }
        // The optimum is to ignore all columns, and the weights are only rounding.
        Ok(vec![0.0; columns.len()])
    }

    /// For a machine that ignores every column: keeps its verdict, and gives its two classes the same
    /// weight in all. Says whether that changed anything.
    pub fn balance(&mut self) -> bool {
        if self.verdict.is_some()
            || self.bounds.iter().any(|&(low, high)| low != 0.0 && high != 0.0)
        {
            return false;
        }
        self.verdict = Some(self.intercept);
        let (below, above) = self.bounds.iter().fold((0.0, 0.0), |(a, b), c| (a - c.0, b + c.1));
        let mean = (below + above) / 2.0;
        for (low, high) in &mut self.bounds {
            (*low, *high) = (*low * mean / below, *high * mean / above);
        }
        self.multipliers.fill(0.0);
        true
    }
}
