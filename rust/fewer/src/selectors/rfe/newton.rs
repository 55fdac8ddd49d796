//! The Newton step of the SVM's solver, through the smaller of its two linear systems.

use faer::linalg::cholesky::llt::update::rank_r_update_clobber;
use faer::{Col, Mat, MatMut, MatRef, Side};

use super::rows::{Rows, add_square};
use super::solver::{Point, Solver, State};
use crate::Result;
use crate::kernels::level;
use crate::kernels::vector::{add_dots, add_scaled, dot};
use crate::memory::zeros;

/// The Cholesky factor of `X Xᵀ + constant + I/σ` on the free rows. Centred rows make `X Xᵀ`
/// singular along the ones, which the constant mends.
pub(super) struct Factor {
    lower: Mat<f64>,
    free: Vec<usize>,
    sigma: f64,
    constant: f64,
}

impl Factor {
    fn new(mut square: Vec<f64>, free: &[usize], sigma: f64) -> Self {
        let constant = square[0];
        square.iter_mut().for_each(|entry| *entry += constant);
        Self { lower: cholesky(square, free.len(), sigma), free: free.to_vec(), sigma, constant }
    }

    /// The factor once some columns have gone, if an update is sound and cheaper than a new one.
    pub fn without(mut self, dropped: Rows) -> Option<Self> {
        let (m, count) = (self.free.len(), dropped.columns.len());
        if 16 * count > m {
            return None;
        }
        let mut values = dropped.gather(&dropped.places(&self.free)).ok()?;
        let values = MatMut::from_column_major_slice_mut(&mut values, m, count);
        let mut signs = Col::full(count, -1.0).into_diagonal();
        rank_r_update_clobber(self.lower.as_mut(), values, signs.as_mut()).ok()?;
        Some(self)
    }

    /// `δ` and the shift of the intercept.
    fn solve(&self, errors: &[f64], surplus: f64) -> (Vec<f64>, f64) {
        let (own, even) =
            (solve(&self.lower, errors.to_vec()), solve(&self.lower, vec![1.0; errors.len()]));
        let shift = (own.iter().sum::<f64>() + surplus) / even.iter().sum::<f64>();
        let changes = own.iter().zip(even).map(|(own, even)| own - shift * even);
        (changes.collect(), shift - self.constant * surplus)
    }
}

impl Solver<'_> {
    /// The minimum if every row kept its state.
    pub fn newton(&mut self, b: f64, states: &[State]) -> Result<Point> {
        self.context.check()?;
        let held = |i: usize| match states[i] {
            State::Low => self.bounds[i].0,
            State::Free => self.multipliers[i],
            State::High => self.bounds[i].1,
        };
        let base: Vec<f64> = (0..states.len()).map(held).collect();
        let free: Vec<usize> = (0..states.len()).filter(|&i| states[i] == State::Free).collect();
        let (mut w, surplus) = (self.lift(&base), self.fixed.1 + base.iter().sum::<f64>());
        // The free rows' multipliers change by `δ`, with `(X Xᵀ + I/σ) δ + shift = errors` on those
        // rows, and `Σ δ = -surplus`.
        let errors: Vec<f64> = free.iter().map(|&i| self.targets[i] - b).collect();
        let shift = match self.kernel {
            // Bounds that cancel leave only rounding.
            _ if free.is_empty()
                && surplus.abs() < 1e-9 * (self.bounds[0].1 - self.bounds[0].0) =>
            {
                0.0
            }
            _ if free.is_empty() => surplus / self.sigma,
            Some(kernel) => self.step_by_kernel(kernel, &free, errors, surplus, &mut w)?,
            None => self.step_by_values(&free, errors, surplus, &mut w)?,
        };
        Ok(self.point(w, b + shift))
    }

    /// Moves `w`, and returns the shift. The last factor serves while the same rows are free.
    fn step_by_kernel(
        &mut self,
        kernel: &[f64],
        free: &[usize],
        mut errors: Vec<f64>,
        surplus: f64,
        w: &mut [f64],
    ) -> Result<f64> {
        let n = w.len();
        let rows = free.iter().map(|&i| &kernel[i * n..][..n]);
        errors.iter_mut().zip(rows.clone()).for_each(|(error, row)| *error -= dot(level(), row, w));
        let factor = match &mut *self.factor {
            Some(factor) if factor.sigma == self.sigma && factor.free == free => factor,
            slot => {
                let mut square = zeros(free.len() * free.len())?;
                for (slots, row) in square.chunks_mut(free.len()).zip(rows) {
                    slots.iter_mut().zip(free).for_each(|(slot, &j)| *slot = row[j]);
                }
                slot.insert(Factor::new(square, free, self.sigma))
            }
        };
        let (changes, shift) = factor.solve(&errors, surplus);
        free.iter().zip(changes).for_each(|(&i, change)| w[i] += change);
        Ok(shift)
    }

    /// Moves `w`, and returns the shift.
    fn step_by_values(
        &self,
        free: &[usize],
        mut errors: Vec<f64>,
        surplus: f64,
        w: &mut [f64],
    ) -> Result<f64> {
        let (m, k) = (free.len(), w.len());
        let mut values = self.rows.gather(&self.rows.places(free))?;
        for (column, &weight) in values.chunks(m).zip(&*w) {
            add_scaled(level(), &mut errors, -weight, column);
        }
        let mut square = zeros(m.min(k).pow(2))?;
        if m <= k {
            add_square(
                &mut square,
                MatRef::from_column_major_slice(&values, m, k),
                1.0,
                self.context,
            )?;
            let (changes, shift) = Factor::new(square, free, self.sigma).solve(&errors, surplus);
            add_dots(level(), w, &changes, values.chunks(m));
            return Ok(shift);
        }
        // With more free rows than columns, the same is a ridge regression on the centred rows.
        let mut means = Vec::with_capacity(k);
        for column in values.chunks_mut(m) {
            let mean = column.iter().sum::<f64>() / m as f64;
            column.iter_mut().for_each(|value| *value -= mean);
            means.push(mean);
        }
        add_square(&mut square, MatRef::from_row_major_slice(&values, k, m), 1.0, self.context)?;
        let mut right: Vec<f64> = means.iter().map(|mean| -mean * surplus / self.sigma).collect();
        add_dots(level(), &mut right, &errors, values.chunks(m));
        let changes = solve(&cholesky(square, k, self.sigma), right);
        add_scaled(level(), w, 1.0, &changes);
        let mean_error = (errors.iter().sum::<f64>() + surplus / self.sigma) / m as f64;
        Ok(mean_error - dot(level(), &means, &changes))
    }
}

/// The factor of `square + I/σ`, with a larger ridge if rounding demands it.
fn cholesky(mut square: Vec<f64>, size: usize, sigma: f64) -> Mat<f64> {
    for ridge in (0..20).map(|tries| 100f64.powi(tries) / sigma) {
        square.iter_mut().step_by(size + 1).for_each(|entry| *entry += ridge);
        if let Ok(factor) = MatRef::from_column_major_slice(&square, size, size).llt(Side::Lower) {
            return factor.L().to_owned();
        }
    }
    Mat::identity(size, size)
}

fn solve(lower: &Mat<f64>, mut right: Vec<f64>) -> Vec<f64> {
    let mut column = MatMut::from_column_major_slice_mut(&mut right, lower.nrows(), 1);
    lower.solve_lower_triangular_in_place(&mut column);
    lower.transpose().solve_upper_triangular_in_place(&mut column);
    right
}
