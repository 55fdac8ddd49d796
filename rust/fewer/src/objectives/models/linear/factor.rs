//! The directions of a subset, as the rows of the inverse Cholesky factor of `G`.

use super::system::{Family, System};
use crate::Result;
use crate::kernels::{level, vector};
use crate::memory::zeros;

/// Below this share of its diagonal, a pivot has lost too many digits. Ridge gets the lower bound,
/// since scikit-learn factors the same matrix.
const PIVOT: f64 = 1e-7;
const RIDGE_PIVOT: f64 = 1e-11;
/// A column is a combination of others if what is left of it is below this share of its spread.
const EXACT: f64 = 1e-9;
/// From this share of a combination on, a column can be told from the combination and the rest.
const INVOLVED: f64 = 1e-3;
/// Where class means are further apart than the root of this, in standard deviations, the cut of
/// their small singular values can matter.
const FAR_APART: f64 = 1e4;

/// What a column that joins or leaves does to the outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Nothing: it is constant, or the others span it.
    None,
    /// It brings or takes a direction.
    Direction,
    /// The update would be inexact.
    Unknown,
}

#[derive(Default)]
pub(super) struct Direction {
    /// `u` on the basis, and on a column that joins.
    pub weights: Vec<f64>,
    pub own: f64,
    /// `u·b` for each output, and `u` times the columns' origins.
    pub z: Vec<f64>,
    pub centre: f64,
    /// `|u|²` on the scaled columns, which it adds to the trace of their `G⁻¹`.
    norm: f64,
    /// A column of `G`.
    products: Vec<f64>,
}

/// What is known of each column of the basis.
#[derive(Default)]
struct Basis<'a> {
    columns: Vec<usize>,
    products: Vec<Option<&'a [f64]>>,
    test: Vec<&'a [f64]>,
    origins: Vec<f64>,
    squared_scales: Vec<f64>,
    /// For each output, the entries of `b`.
    b: Vec<Vec<f64>>,
    /// The largest share that it has in a column which the basis spans.
    involvement: Vec<f64>,
}

pub(super) struct Factor<'a> {
    system: System<'a>,
    basis: Basis<'a>,
    /// The directions, packed: the r-th has r + 1 weights.
    triangle: Vec<f64>,
    /// For each output, its weights on the basis and its sum of `z²`.
    solutions: Vec<Vec<f64>>,
    squares: Vec<f64>,
    /// The traces of the scaled `G` and of its inverse, which bound its eigenvalues.
    trace: f64,
    inverse_trace: f64,
}

impl<'a> Factor<'a> {
    /// The factor of some columns, unless their products are not at hand or it would be inexact.
    pub fn of(system: System<'a>, columns: &[usize]) -> Result<Option<Self>> {
        // The one column that may lack its row of products comes last, where it needs none.
        let (mut order, lacking): (Vec<usize>, Vec<usize>) =
            columns.iter().partition(|&&j| system.products.row(system.fold, j).is_some());
        if lacking.len() > 1 {
            return Ok(None);
        }
        order.extend(lacking);
        let n_outputs = system.design.n_outputs();
        let mut factor = Self {
            system,
            basis: Basis { b: vec![Vec::new(); n_outputs], ..Basis::default() },
            triangle: zeros(order.len() * (order.len() + 1) / 2)?,
            solutions: vec![Vec::new(); n_outputs],
            squares: vec![0.0; n_outputs],
            trace: 0.0,
            inverse_trace: 0.0,
        };
        let mut direction = Direction::default();
        for (turn, column) in order.into_iter().enumerate() {
            if turn >= 256 {
                system.context.check()?;
            }
            match factor.joining(column, &mut direction) {
                Effect::Unknown => return Ok(None),
                Effect::None => factor.note_spanned(column, &direction.weights),
                Effect::Direction => factor.push(column, &mut direction),
            }
            factor.trace += factor.scaled_diagonal(column);
        }
        Ok(Some(factor))
    }

    /// The columns that bring a direction each.
    pub fn basis(&self) -> &[usize] {
        &self.basis.columns
    }

    pub fn test_columns(&self) -> &[&'a [f64]] {
        &self.basis.test
    }

    pub fn predict(&self, outputs: &mut [f64]) {
        self.system.predict(self.basis(), &self.solutions.concat(), &self.squares, outputs);
    }

    /// The effect of adding a column. If the basis spans it, `direction.weights` say how.
    pub fn joining(&self, column: usize, direction: &mut Direction) -> Effect {
        let (system, diagonal) = (&self.system, self.system.diagonal(column));
        direction.weights.clear();
        direction.weights.resize(self.basis.columns.len(), 0.0);
        if diagonal == 0.0 {
            return Effect::None;
        }
        direction.products.clear();
        let entry = |row: &Option<&[f64]>| row.map_or(f64::NAN, |row| row[column]);
        direction.products.extend(self.basis.products.iter().map(entry));
        let Direction { products, weights, .. } = direction;
        let pivot = diagonal - vector::gram_times(level(), &self.triangle, products, weights);
        let is_ridge = matches!(system.family, Family::Ridge { .. });
        let sound = pivot > diagonal * if is_ridge { RIDGE_PIVOT } else { PIVOT };
        if sound {
            direction.own = 1.0 / pivot.sqrt();
            direction.weights.iter_mut().for_each(|weight| *weight *= -direction.own);
            direction.z.clear();
            system.right_side(column, &mut direction.z);
            self.complete(direction, system.origin(column), system.squared_scale(column));
        } else if is_ridge || !self.spans(column, &direction.weights) {
            return Effect::Unknown;
        }
        let inverse_trace = self.inverse_trace + if sound { direction.norm } else { 0.0 };
        let uncut = match system.family {
            Family::Ridge { .. } => true,
            Family::LeastSquares { cutoff, .. } => {
                (self.trace + self.scaled_diagonal(column)) * inverse_trace * cutoff * cutoff < 1.0
            }
            Family::Discriminant { cutoff, .. } => {
                let near = |(sum, z): (&f64, &f64)| 2.0 * system.kappa * (sum + z * z) < FAR_APART;
                inverse_trace * cutoff * cutoff < 1.0
                    && (!sound
                        || self.squares.len() == 2
                        || self.squares.iter().zip(&direction.z).all(near))
            }
        };
        match (uncut, sound) {
            (false, _) => Effect::Unknown,
            (true, false) => Effect::None,
            (true, true) => Effect::Direction,
        }
    }

    /// The effect of dropping a column.
    pub fn leaving(&self, column: usize, direction: &mut Direction) -> Effect {
        let Some(place) = self.basis().iter().position(|&other| other == column) else {
            return Effect::None;
        };
        if self.basis.involvement[place] > EXACT {
            return if self.basis.involvement[place] > INVOLVED {
                Effect::None
            } else {
                Effect::Unknown
            };
        }
        // The direction is the column's own column of G⁻¹.
        direction.weights.clear();
        direction.weights.resize(self.basis.columns.len(), 0.0);
        for r in place..self.basis.columns.len() {
            let row = &self.triangle[r * (r + 1) / 2..][..=r];
            vector::add_scaled(level(), &mut direction.weights, row[place], row);
        }
        let scale = 1.0 / direction.weights[place].sqrt();
        direction.weights.iter_mut().for_each(|weight| *weight *= scale);
        direction.own = 0.0;
        direction.z.clear();
        direction.z.resize(self.squares.len(), 0.0);
        self.complete(direction, 0.0, 0.0);
        Effect::Direction
    }

    /// Derives the rest of a direction from its weights, given the joining column's `b` in `z`.
    fn complete(&self, direction: &mut Direction, origin: f64, squared_scale: f64) {
        let (weights, own) = (&direction.weights, direction.own);
        let dot =
            |values: &[f64]| weights.iter().zip(values).map(|(u, value)| u * value).sum::<f64>();
        let scaled = weights.iter().zip(&self.basis.squared_scales).map(|(u, scale)| u * u * scale);
        direction.norm = own * own * squared_scale + scaled.sum::<f64>();
        direction.centre = own * origin + dot(&self.basis.origins);
        direction.z.iter_mut().zip(&self.basis.b).for_each(|(z, b)| *z = own * *z + dot(b));
    }

    fn scaled_diagonal(&self, column: usize) -> f64 {
        let diagonal = self.system.diagonal(column);
        if diagonal > 0.0 { diagonal / self.system.squared_scale(column) } else { 0.0 }
    }

    /// Whether a column is this combination of the basis on the test rows as well as the others.
    /// Then every least-squares solution predicts the same, with or without it.
    fn spans(&self, column: usize, weights: &[f64]) -> bool {
        let System { design, fold, .. } = self.system;
        let mut left = design.column(column).to_vec();
        let mut centre = self.system.origin(column);
        for ((&other, &weight), origin) in self.basis().iter().zip(weights).zip(&self.basis.origins)
        {
            vector::add_scaled(level(), &mut left, -weight, design.column(other));
            centre -= weight * origin;
        }
        let spread = (self.system.diagonal(column) / design.parts[fold].train.len() as f64).sqrt();
        left.iter().all(|value| (value - centre).abs() <= EXACT * spread)
    }

    fn note_spanned(&mut self, column: usize, weights: &[f64]) {
        let own = self.system.diagonal(column);
        let shares = self.basis.involvement.iter_mut().zip(&self.basis.columns).zip(weights);
        for ((share, &other), weight) in shares.filter(|_| own > 0.0) {
            *share = share.max(weight.abs() * (self.system.diagonal(other) / own).sqrt());
        }
    }

    fn push(&mut self, column: usize, direction: &mut Direction) {
        let (system, basis, r) = (&self.system, &mut self.basis, self.solutions[0].len());
        direction.weights.push(direction.own);
        self.triangle[r * (r + 1) / 2..][..=r].copy_from_slice(&direction.weights);
        self.inverse_trace += direction.norm;
        for ((solution, squares), &z) in
            self.solutions.iter_mut().zip(&mut self.squares).zip(&direction.z)
        {
            solution.push(0.0);
            vector::add_scaled(level(), solution, z, &direction.weights);
            *squares += z * z;
        }
        direction.z.clear();
        system.right_side(column, &mut direction.z);
        basis.b.iter_mut().zip(&direction.z).for_each(|(b, &entry)| b.push(entry));
        basis.columns.push(column);
        basis.products.push(system.products.row(system.fold, column));
        basis.test.push(system.design.test_column(system.fold, column));
        basis.origins.push(system.origin(column));
        basis.squared_scales.push(system.squared_scale(column));
        basis.involvement.push(0.0);
    }
}
