//! One linear SVM, solved by the method of multipliers with Newton steps.
//!
//! The dual has a multiplier `β` for each row, between two bounds and summing to 0, and the weights
//! are `w = Xᵀ β`. Around the last multipliers, a row's next is `clip(β + σ (target - X w - b))`.
//! Finding the `w` and `b` that agree with this is a smooth, piecewise quadratic problem. Only the
//! *free* rows, those that are not clipped, enter its Hessian, and they are few. Neither the
//! columns' scales nor the number of rows slow it much, and a good start ends it in one step.

use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};

use super::rows::{Rows, add_square};
use crate::kernels::level;
use crate::kernels::vector::{add_dots, add_scaled, dot};
use crate::memory::zeros;
use crate::table::ColumnMajor;
use crate::{Context, Result};

/// How far a margin may be from its optimum.
const TOLERANCE: f64 = 1e-8;
/// `σ`, in units of the rows' mean squared length: where one round is all but exact, and the most.
const STIFF: f64 = 1e7;
const STIFFEST: f64 = 1e13;
const MOST_ROUNDS: usize = 40;
const MOST_STEPS: usize = 50;
/// A kernel is rebuilt once it has shrunk by this factor, before rounding shows.
const WORN: f64 = 1e4;

pub(super) struct Machine {
    runs: Vec<Range<usize>>,
    targets: Vec<f64>,
    bounds: Vec<(f64, f64)>,
    pub multipliers: Vec<f64>,
    pub intercept: f64,
    /// `X Xᵀ`, held only while there are few rows for the columns, and its trace when it was built.
    kernel: Option<(Vec<f64>, f64)>,
    /// Each column's sum of squares.
    squares: Vec<f64>,
}

/// A `w` and `b`. With a kernel, `w` is held as the factors of the rows that make it up.
#[derive(Clone)]
struct Point {
    w: Vec<f64>,
    b: f64,
    /// `X w`.
    image: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Low,
    Free,
    High,
}

struct Solver<'a> {
    rows: Rows<'a>,
    kernel: Option<&'a [f64]>,
    targets: &'a [f64],
    bounds: &'a [(f64, f64)],
    multipliers: &'a mut [f64],
    sigma: f64,
    context: &'a Context<'a>,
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
            squares: Vec::new(),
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
        match &mut self.kernel {
            _ if n > 2 * columns.len() => self.kernel = None,
            Some((kernel, built)) if *built < WORN * trace && dropped.len() < columns.len() => {
                Rows { columns: dropped, ..rows }.add_to_kernel(kernel, -1.0, context)?;
            }
            slot => rows.add_to_kernel(&mut slot.insert((zeros(n * n)?, trace)).0, 1.0, context)?,
        }
        let mut solver = Solver {
            rows,
            kernel: self.kernel.as_ref().map(|(kernel, _)| &kernel[..]),
            targets: &self.targets,
            bounds: &self.bounds,
            multipliers: &mut self.multipliers,
            sigma: 0.0,
            context,
        };
        let point =
            solver.solve(self.intercept, if trace > 0.0 { n as f64 / trace } else { 1.0 })?;
        self.intercept = point.b;
        // Where the optimum is to ignore all columns, the weights are only rounding.
        Ok(match point.image.iter().all(|value| value.abs() < 100.0 * TOLERANCE) {
            true => vec![0.0; columns.len()],
            false if self.kernel.is_some() => rows.transposed_times(&point.w),
            false => point.w,
        })
    }
}

impl Solver<'_> {
    fn solve(&mut self, intercept: f64, unit: f64) -> Result<Point> {
        let start = self.point(self.lift(self.multipliers), intercept);
        let before: Vec<State> = self.multipliers.iter().zip(self.bounds).map(state).collect();
        self.sigma = STIFF * unit;
        let mut point = match self.leap(&start, before.clone())? {
            Some(point) => point,
            None => {
                self.sigma = self.gentle_sigma(&start, &before).clamp(unit, STIFF * unit);
                self.descend(start)?
            }
        };
        for _ in 0..MOST_ROUNDS {
            let mut change = 0.0f64;
            for (i, next) in self.unclipped(&point).into_iter().enumerate() {
                let next = next.max(self.bounds[i].0).min(self.bounds[i].1);
                change =
                    change.max((next - std::mem::replace(&mut self.multipliers[i], next)).abs());
            }
            if change <= TOLERANCE * self.sigma {
                break;
            }
            self.sigma = (5.0 * self.sigma).min(STIFFEST * unit);
            point = self.descend(point)?;
        }
        Ok(point)
    }

    /// A `σ` under which the margins' errors move the multipliers by no more than their own size.
    fn gentle_sigma(&self, point: &Point, states: &[State]) -> f64 {
        let free = (0..states.len()).filter(|&i| states[i] == State::Free);
        let error =
            free.map(|i| (self.targets[i] - point.image[i] - point.b).abs()).fold(0.0, f64::max);
        let largest = self.multipliers.iter().fold(0.0f64, |largest, beta| largest.max(beta.abs()));
        if error > 0.0 { largest / error } else { 0.0 }
    }

    /// Full Newton steps from a guess of the states, for as long as ever fewer of them change.
    fn leap(&self, start: &Point, mut states: Vec<State>) -> Result<Option<Point>> {
        let mut most = states.iter().filter(|&&state| state == State::Free).count().div_ceil(2);
        while most > 0 {
            let point = self.newton(start.b, &states)?;
            let reached = self.states(&point);
            let changes = reached.iter().zip(&states).filter(|(a, b)| a != b).count();
            if changes == 0 {
                return Ok(states.contains(&State::Free).then_some(point));
            }
            most = if changes <= most { (changes + 1).min(most - 1) } else { 0 };
            states = reached;
        }
        Ok(None)
    }

    /// Newton steps with an exact line search, to the minimum for this `σ`.
    fn descend(&self, mut point: Point) -> Result<Point> {
        for _ in 0..MOST_STEPS {
            let states = self.states(&point);
            let mut step = self.newton(point.b, &states)?;
            let any_free = states.contains(&State::Free);
            if any_free && self.states(&step) == states {
                return Ok(step);
            }
            step.add(-1.0, &point);
            let length =
                self.line_search(&point, &step, if any_free { 1.0 } else { f64::INFINITY });
            point.add(length, &step);
            if step.image.iter().all(|value| (length * (value + step.b)).abs() < 1e-4 * TOLERANCE) {
                break;
            }
        }
        Ok(point)
    }

    /// The `w` of some multipliers.
    fn lift(&self, multipliers: &[f64]) -> Vec<f64> {
        if self.kernel.is_some() {
            multipliers.to_vec()
        } else {
            self.rows.transposed_times(multipliers)
        }
    }

    fn point(&self, w: Vec<f64>, b: f64) -> Point {
        let Some(kernel) = self.kernel else { return Point { image: self.rows.times(&w), w, b } };
        let mut image = vec![0.0; w.len()];
        add_dots(level(), &mut image, &w, kernel.chunks(w.len()));
        Point { w, b, image }
    }

    fn unclipped(&self, point: &Point) -> Vec<f64> {
        let rows = self.multipliers.iter().zip(self.targets).zip(&point.image);
        rows.map(|((beta, target), image)| beta + self.sigma * (target - image - point.b)).collect()
    }

    fn states(&self, point: &Point) -> Vec<State> {
        self.unclipped(point).iter().zip(self.bounds).map(state).collect()
    }

    /// The minimum if every row kept its state.
    fn newton(&self, b: f64, states: &[State]) -> Result<Point> {
        self.context.check()?;
        let held = |((state, &beta), &(low, high)): ((&State, &f64), &(f64, f64))| match state {
            State::Low => low,
            State::Free => beta,
            State::High => high,
        };
        let base: Vec<f64> =
            states.iter().zip(&*self.multipliers).zip(self.bounds).map(held).collect();
        let free: Vec<usize> = (0..states.len()).filter(|&i| states[i] == State::Free).collect();
        let (n, k, m) = (base.len(), self.rows.columns.len(), free.len());
        let (mut w, surplus) = (self.lift(&base), base.iter().sum::<f64>());
        if free.is_empty() {
            return Ok(self.point(w, b + surplus / self.sigma));
        }
        // The free rows' multipliers change by `δ`, with `(X Xᵀ + 1/σ) δ + shift = errors` on those
        // rows and `Σ δ = -surplus`.
        let mut errors: Vec<f64> = free.iter().map(|&i| self.targets[i] - b).collect();
        if let Some(kernel) = self.kernel {
            let mut square = zeros(m * m)?;
            for ((slots, error), &i) in square.chunks_mut(m).zip(&mut errors).zip(&free) {
                let row = &kernel[i * n..][..n];
                slots.iter_mut().zip(&free).for_each(|(slot, &j)| *slot = row[j]);
                *error -= dot(level(), row, &w);
            }
            let (changes, shift) = self.solve_by_rows(square, &errors, surplus);
            free.iter().zip(changes).for_each(|(&i, change)| w[i] += change);
            return Ok(self.point(w, b + shift));
        }
        let mut values = self.rows.gather(&self.rows.places(&free))?;
        values
            .chunks(m)
            .zip(&w)
            .for_each(|(column, &weight)| add_scaled(level(), &mut errors, -weight, column));
        if m <= k {
            let mut square = zeros(m * m)?;
            add_square(
                &mut square,
                MatRef::from_column_major_slice(&values, m, k),
                1.0,
                self.context,
            )?;
            let (changes, shift) = self.solve_by_rows(square, &errors, surplus);
            add_dots(level(), &mut w, &changes, values.chunks(m));
            return Ok(self.point(w, b + shift));
        }
        // With more free rows than columns, the same is a ridge regression on the centred rows.
        let means: Vec<f64> =
            values.chunks(m).map(|column| column.iter().sum::<f64>() / m as f64).collect();
        values
            .chunks_mut(m)
            .zip(&means)
            .for_each(|(column, mean)| column.iter_mut().for_each(|x| *x -= mean));
        let mut square = zeros(k * k)?;
        add_square(&mut square, MatRef::from_row_major_slice(&values, k, m), 1.0, self.context)?;
        let mut right: Vec<f64> = means.iter().map(|mean| -mean * surplus / self.sigma).collect();
        add_dots(level(), &mut right, &errors, values.chunks(m));
        let changes = self.solve_ridged(square, Mat::from_fn(k, 1, |j, _| right[j]));
        let changes = changes.col_as_slice(0);
        add_scaled(level(), &mut w, 1.0, changes);
        let shift = (errors.iter().sum::<f64>() + surplus / self.sigma) / m as f64;
        Ok(self.point(w, b + shift - dot(level(), &means, changes)))
    }

    /// `δ` and the shift of the intercept.
    fn solve_by_rows(&self, mut square: Vec<f64>, errors: &[f64], surplus: f64) -> (Vec<f64>, f64) {
        // Centred rows make the kernel singular along the ones. A constant mends that, and the
        // known `Σ δ` takes it out again.
        let (m, constant) = (errors.len(), square[0]);
        square.iter_mut().for_each(|entry| *entry += constant);
        let solved = self.solve_ridged(square, Mat::from_fn(m, 2, |i, j| [errors[i], 1.0][j]));
        let (own, even) = (solved.col_as_slice(0), solved.col_as_slice(1));
        let shift = (own.iter().sum::<f64>() + surplus) / even.iter().sum::<f64>();
        (
            own.iter().zip(even).map(|(own, even)| own - shift * even).collect(),
            shift - constant * surplus,
        )
    }

    /// Solves `(square + 1/σ) x = right`, with a larger ridge if rounding demands it.
    fn solve_ridged(&self, mut square: Vec<f64>, mut right: Mat<f64>) -> Mat<f64> {
        let size = right.nrows();
        for ridge in (0..20).map(|tries| 100f64.powi(tries) / self.sigma) {
            square.iter_mut().step_by(size + 1).for_each(|entry| *entry += ridge);
            if let Ok(factor) =
                MatRef::from_column_major_slice(&square, size, size).llt(Side::Lower)
            {
                factor.solve_in_place(&mut right);
                break;
            }
        }
        right
    }

    /// How far to go along `step`. The slope is piecewise linear, and bends where a row's state changes.
    fn line_search(&self, point: &Point, step: &Point, limit: f64) -> f64 {
        let dual = if self.kernel.is_some() { &step.image } else { &step.w };
        let least = dot(level(), &step.w, dual).max(0.0);
        let (mut slope, mut curvature) = (dot(level(), &point.w, dual), least);
        let mut bends = Vec::new();
        for ((beta, &(low, high)), image) in
            self.unclipped(point).into_iter().zip(self.bounds).zip(&step.image)
        {
            let (rise, speed) = (image + step.b, self.sigma * (image + step.b));
            slope -= beta.max(low).min(high) * rise;
            let end = beta - limit * speed;
            if rise == 0.0 || beta.max(end) <= low || beta.min(end) >= high {
                continue;
            }
            let (a, b) = ((beta - low) / speed, (beta - high) / speed);
            if a.min(b) > 0.0 {
                bends.push((a.min(b), speed * rise))
            } else {
                curvature += speed * rise
            }
            bends.extend((a.max(b) < limit).then_some((a.max(b), -speed * rise)));
        }
        bends.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut length = 0.0;
        for (at, change) in bends {
            if slope + curvature * (at - length) >= 0.0 {
                break;
            }
            slope += curvature * (at - length);
            (length, curvature) = (at, (curvature + change).max(least));
        }
        if slope < 0.0 && curvature > 0.0 {
            (length - slope / curvature).min(limit)
        } else {
            length
        }
    }
}

impl Point {
    fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(level(), &mut self.w, factor, &other.w);
        add_scaled(level(), &mut self.image, factor, &other.image);
        self.b += factor * other.b;
    }
}

fn state((&beta, &(low, high)): (&f64, &(f64, f64))) -> State {
    if beta <= low {
        State::Low
    } else if beta >= high {
        State::High
    } else {
        State::Free
    }
}
