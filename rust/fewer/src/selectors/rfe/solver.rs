//! Solves a linear SVM by the method of multipliers with Newton steps.
//!
//! The dual has a multiplier `β` for each row, between two bounds and summing to 0, and the weights
//! are `w = Xᵀ β`. Around the last multipliers, a row's next is `clip(β + σ (target - X w - b))`.
//! Finding the `w` and `b` that agree with this is a smooth, piecewise quadratic problem. Only the
//! *free* rows, those that are not clipped, enter its Hessian, and they are few. Neither the
//! columns' scales nor the number of rows slow it much, and a good start ends it in one step.

use super::factor::Factor;
use super::rows::Rows;
use crate::kernels::level;
use crate::kernels::vector::{add_dots, add_scaled, dot};
use crate::{Context, Result};

/// How far a margin may be from its optimum.
pub(super) const TOLERANCE: f64 = 1e-8;
/// `σ`, in units of the rows' mean squared length: where one round is all but exact, and the most.
const STIFF: f64 = 1e7;
const STIFFEST: f64 = 1e13;
const MOST_ROUNDS: usize = 40;
const MOST_STEPS: usize = 50;
/// Once few rows are free, a round first runs on one in this many: those nearest to their margins.
const SHRINK: usize = 5;

/// A `w` and `b`. With a kernel, `w` is held as the factors of the rows that make it up.
#[derive(Clone)]
pub(super) struct Point {
    pub w: Vec<f64>,
    pub b: f64,
    /// `X w`.
    pub image: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Low,
    Free,
    High,
}

pub(super) struct Solver<'a> {
    pub rows: Rows<'a>,
    pub kernel: Option<&'a [f64]>,
    pub factor: &'a mut Option<Factor>,
    pub targets: &'a [f64],
    pub bounds: &'a [(f64, f64)],
    pub multipliers: &'a mut [f64],
    /// What rows that are left out add to `w`, and to the sum of the multipliers.
    pub fixed: (Vec<f64>, f64),
    pub sigma: f64,
    pub context: &'a Context<'a>,
}

impl Solver<'_> {
    /// The optimum, starting from the multipliers. `unit` is that of `σ`.
    pub fn solve(&mut self, intercept: f64, unit: f64) -> Result<Point> {
        let before: Vec<State> = self.multipliers.iter().zip(self.bounds).map(state).collect();
        self.sigma = STIFF * unit;
        let point = match self.leap(intercept, before.clone())? {
            Some(point) => point,
            None => {
                let start = self.point(self.lift(self.multipliers), intercept);
                self.sigma = self.gentle_sigma(&start, &before).clamp(unit, STIFF * unit);
                self.descend(start)?
            }
        };
        self.converge(point, unit)
    }

    /// Rounds of a rising `σ`, from the minimum for the present one.
    fn converge(&mut self, mut point: Point, unit: f64) -> Result<Point> {
        for _ in 0..MOST_ROUNDS {
            if let Some(nearer) = self.converge_on_fewer(&point, unit)? {
                point = self.descend(nearer)?;
            }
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

    /// The optimum if the rows far from their margins stay at their bounds, where that saves much.
    fn converge_on_fewer(&mut self, point: &Point, unit: f64) -> Result<Option<Point>> {
        let (n, k) = (self.targets.len(), self.rows.columns.len());
        if n < SHRINK * (4 * k + 100) {
            return Ok(None);
        }
        let unclipped = self.unclipped(point);
        let beyond = |(beta, &(low, high)): (&f64, &(f64, f64))| (low - beta).max(beta - high);
        let beyond: Vec<f64> = unclipped.iter().zip(self.bounds).map(beyond).collect();
        if 2 * SHRINK * beyond.iter().filter(|&&gap| gap < 0.0).count() > n {
            return Ok(None);
        }
        let limit = *beyond.clone().select_nth_unstable_by(n / SHRINK, f64::total_cmp).1;
        let near: Vec<usize> = (0..n).filter(|&i| beyond[i] <= limit).collect();
        if 2 * near.len() > n {
            return Ok(None);
        }
        let mut held: Vec<f64> =
            unclipped.iter().zip(self.bounds).map(|(beta, b)| beta.max(b.0).min(b.1)).collect();
        let mut multipliers: Vec<f64> = near.iter().map(|&i| self.multipliers[i]).collect();
        near.iter().for_each(|&i| held[i] = 0.0);
        let matrix = self.rows.matrix.take(&self.rows.places(&near), self.rows.columns)?;
        let (all, columns) = (0..near.len(), (0..k).collect::<Vec<_>>());
        let mut fewer = Solver {
            rows: Rows { matrix: &matrix, runs: std::slice::from_ref(&all), columns: &columns },
            kernel: None,
            factor: &mut None,
            targets: &near.iter().map(|&i| self.targets[i]).collect::<Vec<_>>(),
            bounds: &near.iter().map(|&i| self.bounds[i]).collect::<Vec<_>>(),
            multipliers: &mut multipliers,
            fixed: (self.lift(&held), self.fixed.1 + held.iter().sum::<f64>()),
            sigma: self.sigma,
            context: self.context,
        };
        let found = fewer.converge(fewer.point(point.w.clone(), point.b), unit)?;
        near.iter().zip(multipliers).for_each(|(&i, beta)| held[i] = beta);
        self.multipliers.copy_from_slice(&held);
        Ok(Some(self.point(found.w, found.b)))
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
    fn leap(&mut self, intercept: f64, mut states: Vec<State>) -> Result<Option<Point>> {
        let mut most = states.iter().filter(|&&state| state == State::Free).count().div_ceil(2);
        while most > 0 {
            let point = self.newton(intercept, &states)?;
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
    fn descend(&mut self, mut point: Point) -> Result<Point> {
        for _ in 0..MOST_STEPS {
            let states = self.states(&point);
            let mut step = self.newton(point.b, &states)?;
            if self.states(&step) == states {
                if states.contains(&State::Free) || step.b == point.b {
                    return Ok(step);
                }
                // Without a free row nothing holds the intercept, so it slides until one is.
                let (w, image) = (vec![0.0; step.w.len()], vec![0.0; states.len()]);
                let slide = Point { w, image, b: (step.b - point.b).signum() };
                step.add(self.line_search(&step, &slide, f64::INFINITY), &slide);
                point = step;
                continue;
            }
            step.add(-1.0, &point);
            let length = self.line_search(&point, &step, 1.0);
            point.add(length, &step);
            if step.image.iter().all(|value| (length * (value + step.b)).abs() < 1e-4 * TOLERANCE) {
                break;
            }
        }
        Ok(point)
    }

    /// The `w` of some multipliers.
    pub fn lift(&self, multipliers: &[f64]) -> Vec<f64> {
        if self.kernel.is_some() {
            return multipliers.to_vec();
        }
        let mut w = self.rows.transposed_times(multipliers);
        add_scaled(level(), &mut w, 1.0, &self.fixed.0);
        w
    }

    pub fn point(&self, w: Vec<f64>, b: f64) -> Point {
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

    /// How far to go along `step`. The slope is piecewise linear, and bends where a row's state changes.
    fn line_search(&self, point: &Point, step: &Point, limit: f64) -> f64 {
        let dual = if self.kernel.is_some() { &step.image } else { &step.w };
        let least = dot(level(), &step.w, dual).max(0.0);
        let (mut slope, mut curvature) = (dot(level(), &point.w, dual), least);
        slope -= dot(level(), &self.fixed.0, &step.w) + self.fixed.1 * step.b;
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
