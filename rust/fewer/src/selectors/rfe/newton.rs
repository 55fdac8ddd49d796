//! The Newton step of the SVM's solver, through the smaller of its two linear systems.

use faer::MatRef;

use super::factor::{Factor, solve_ridge};
use super::rows::add_square;
use super::solver::{Point, Solver, State};
use crate::Result;
use crate::kernels::level;
use crate::kernels::vector::{add_dots, add_scaled, dot};
use crate::memory::zeros;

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
        let shift = match self.kernel {
            // Bounds that cancel leave only rounding.
            _ if free.is_empty()
                && surplus.abs() < 1e-9 * (self.bounds[0].1 - self.bounds[0].0) =>
            {
                0.0
            }
            _ if free.is_empty() => surplus / self.sigma,
            Some(kernel) => self.step_by_kernel(kernel, &free, b, surplus, &mut w)?,
            None => self.step_by_values(&free, b, surplus, &mut w)?,
        };
        Ok(self.point(w, b + shift))
    }

    /// Moves `w`, and returns the shift. The last factor serves while much the same rows are free.
    fn step_by_kernel(
        &mut self,
        kernel: &[f64],
        free: &[usize],
        b: f64,
        surplus: f64,
        w: &mut [f64],
    ) -> Result<f64> {
        let n = w.len();
        let row = |&i: &usize| &kernel[i * n..][..n];
        let factor =
            match self.factor.take().and_then(|old| old.moved(free, (kernel, n), self.sigma)) {
                Some(factor) => factor,
                None => {
                    let mut square = zeros(free.len() * free.len())?;
                    for (slots, row) in square.chunks_mut(free.len()).zip(free.iter().map(row)) {
                        slots.iter_mut().zip(free).for_each(|(slot, &j)| *slot = row[j]);
                    }
                    Factor::new(square, free, self.sigma)
                }
            };
        let factor = self.factor.insert(factor);
        let mut errors: Vec<f64> = factor.free.iter().map(|&i| b - self.targets[i]).collect();
        add_dots(level(), &mut errors, w, factor.free.iter().map(row));
        errors.iter_mut().for_each(|error| *error = -*error);
        let (changes, shift) = factor.solve(errors, surplus);
        factor.free.iter().zip(changes).for_each(|(&i, change)| w[i] += change);
        Ok(shift)
    }

    /// Moves `w`, and returns the shift.
    fn step_by_values(&self, free: &[usize], b: f64, surplus: f64, w: &mut [f64]) -> Result<f64> {
        let (m, k) = (free.len(), w.len());
        let mut errors: Vec<f64> = free.iter().map(|&i| self.targets[i] - b).collect();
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
            let (changes, shift) = Factor::new(square, free, self.sigma).solve(errors, surplus);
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
        let changes = solve_ridge(square, self.sigma, right);
        add_scaled(level(), w, 1.0, &changes);
        let mean_error = (errors.iter().sum::<f64>() + surplus / self.sigma) / m as f64;
        Ok(mean_error - dot(level(), &means, &changes))
    }
}
