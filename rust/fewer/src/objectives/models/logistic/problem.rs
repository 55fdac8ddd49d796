//! The penalized loss on some columns of one fold, and its minimum.

use faer::linalg::solvers::{Llt, Solve};
use faer::{MatMut, MatRef, Side};

use super::Folded;
use crate::Result;
use crate::kernels::level;
use crate::kernels::logit::{Rows, cross_entropy};
use crate::kernels::vector::{add_scaled, dot};
use crate::memory::{Buffer, zeros};

/// A fit ends once a step promises less than this share of the loss.
const TOLERANCE: f64 = 1e-12;
const MOST_STEPS: usize = 1000;
/// Steps that correct the Hessian.
const MEMORY: usize = 20;
/// With more coefficients than this, the Hessian is only its diagonal.
const LARGEST_HESSIAN: usize = 1000;

/// Coefficients are a run of terms for each class but the first.
pub(super) struct Problem<'a> {
    pub folded: &'a Folded<'a>,
    pub terms: Vec<&'a [f64]>,
    pub penalties: Vec<f64>,
}

/// The Hessian at a solution, and the probabilities that it comes from.
pub(super) struct Curvature {
    probabilities: Buffer<f64>,
    hessian: Hessian,
}

enum Hessian {
    /// Only the entries for a class and itself or an earlier one are filled in.
    Full {
        entries: Vec<f64>,
        n_terms: usize,
    },
    Diagonal(Vec<f64>),
}

pub(super) enum Preconditioner {
    Cholesky(Llt<f64>),
    Diagonal(Vec<f64>),
}

impl Problem<'_> {
    /// What a penalty loses for each pair of classes.
    fn coupling(&self) -> f64 {
        let others = self.folded.classes.len();
        if others > 1 { 1.0 / (others + 1) as f64 } else { 0.0 }
    }

    fn loss(&self, coefficients: &[f64], gradient: &mut [f64], probabilities: &mut [f64]) -> f64 {
        let Folded { design, weights, tiles, classes, .. } = self.folded;
        let rows = Rows { columns: &self.terms, labels: &design.target, weights, tiles, classes };
        let mut loss = cross_entropy(level(), rows, coefficients, gradient, probabilities);
        for (term, penalty) in self.penalties.iter().enumerate() {
            let places = (term..coefficients.len()).step_by(self.terms.len());
            let shared = self.coupling() * places.clone().map(|at| coefficients[at]).sum::<f64>();
            for at in places {
                gradient[at] += penalty * (coefficients[at] - shared);
                loss += 0.5 * penalty * (coefficients[at] - shared) * coefficients[at];
            }
        }
        loss
    }

    pub fn curvature(&self, coefficients: &[f64]) -> Result<Curvature> {
        let mut probabilities =
            Buffer::zeros(self.folded.classes.len() * self.folded.weights.len())?;
        self.loss(coefficients, &mut coefficients.to_vec(), &mut probabilities);
        let hessian = self.hessian(&probabilities, None)?;
        Ok(Curvature { probabilities, hessian })
    }

    /// The inverse Hessian at a neighbouring solution, of whose terms `sources` says which are ours.
    pub fn preconditioner(
        &self,
        near: &Curvature,
        sources: &[Option<usize>],
    ) -> Result<Preconditioner> {
        Ok(self.hessian(&near.probabilities, Some((&near.hessian, sources)))?.into())
    }

    /// The Hessian at some probabilities. What another at the same ones has is copied from it.
    fn hessian(
        &self,
        probabilities: &[f64],
        known: Option<(&Hessian, &[Option<usize>])>,
    ) -> Result<Hessian> {
        let (m, d) = (self.folded.classes.len(), self.terms.len());
        let mut bent = Buffer::zeros(self.folded.weights.len())?;
        if m * d > LARGEST_HESSIAN {
            let entry = |at: usize| self.bend(probabilities, (at / d, at / d), at % d, &mut bent);
            return Ok(Hessian::Diagonal((0..m * d).map(entry).collect::<Result<_>>()?));
        }
        let (old, old_d, sources) = match known {
            Some((Hessian::Full { entries, n_terms }, sources)) => {
                (&entries[..], *n_terms, sources)
            }
            _ => (&[][..], 0, &vec![None; d][..]),
        };
        let mut entries = zeros(m * d * m * d)?;
        for (a, b) in (0..m).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let at = |i: usize, j: usize, d: usize| (a * d + i) * m * d + b * d + j;
            for i in 0..d {
                if let Some(old_i) = sources[i] {
                    let kept =
                        sources.iter().enumerate().filter_map(|(j, old_j)| Some((j, (*old_j)?)));
                    kept.for_each(|(j, old_j)| entries[at(i, j, d)] = old[at(old_i, old_j, old_d)]);
                    continue;
                }
                entries[at(i, i, d)] = self.bend(probabilities, (a, b), i, &mut bent)?;
                for j in (0..d).filter(|&j| j < i || sources[j].is_some()) {
                    let entry = dot(level(), &bent, self.terms[j]);
                    (entries[at(i, j, d)], entries[at(j, i, d)]) = (entry, entry);
                }
            }
        }
        Ok(Hessian::Full { entries, n_terms: d })
    }

    /// Writes a term times each row's curvature between two classes, and returns its own entry.
    fn bend(
        &self,
        probabilities: &[f64],
        (a, b): (usize, usize),
        term: usize,
        bent: &mut [f64],
    ) -> Result<f64> {
        self.folded.context.check()?;
        let (n, same) = (bent.len(), f64::from(u8::from(a == b)));
        let (values, weights) = (&self.terms[term][..n], &self.folded.weights[..n]);
        let (first, second) = (&probabilities[a * n..][..n], &probabilities[b * n..][..n]);
        for (i, bent) in bent.iter_mut().enumerate() {
            *bent = values[i] * weights[i] * first[i] * (same - second[i]);
        }
        Ok(dot(level(), bent, values) + self.penalties[term] * (same - self.coupling()))
    }

    /// L-BFGS on top of a Hessian, which is renewed once the steps have cost as much as it does.
    pub fn minimize(&self, mut at: Vec<f64>, mut base: Option<Preconditioner>) -> Result<Vec<f64>> {
        let size = at.len();
        let patience = 5 + (size + self.terms.len()) / 8;
        let mut gradient = vec![0.0; size];
        let mut loss = self.loss(&at, &mut gradient, &mut []);
        let mut history: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
        for turn in 1..=MOST_STEPS {
            self.folded.context.check()?;
            let preconditioner = match &mut base {
                Some(base) if turn % patience != 0 => base,
                base => {
                    history.clear();
                    base.insert(self.curvature(&at)?.hessian.into())
                }
            };
            let mut step = preconditioner.descend(&gradient, &history);
            let mut promise = -dot(level(), &step, &gradient);
            let mut next = at.clone();
            add_scaled(level(), &mut next, 1.0, &step);
            if promise <= TOLERANCE * loss {
                return Ok(next);
            }
            let mut change = vec![0.0; size];
            loop {
                let lower = self.loss(&next, &mut change, &mut []);
                if lower <= loss - 1e-4 * promise {
                    loss = lower;
                    break;
                }
                promise /= 4.0;
                if !promise.is_finite() || promise <= TOLERANCE * loss / 100.0 {
                    return Ok(at);
                }
                step.iter_mut().for_each(|step| *step /= 4.0);
                next.iter_mut()
                    .zip(&at)
                    .zip(&step)
                    .for_each(|((next, at), step)| *next = at + step);
            }
            at = next;
            for (change, gradient) in change.iter_mut().zip(&mut gradient) {
                (*change, *gradient) = (*change - *gradient, *change);
            }
            history.drain(..history.len().saturating_sub(MEMORY));
            history.extend((dot(level(), &step, &change) > 0.0).then_some((step, change)));
        }
        Ok(at)
    }
}

impl From<Hessian> for Preconditioner {
    fn from(hessian: Hessian) -> Self {
        // Saturated probabilities and copied columns leave the Hessian singular to rounding.
        let lift = |entry: &mut f64| *entry += 1e-13 * *entry + 1e-30;
        match hessian {
            Hessian::Diagonal(mut diagonal) => {
                diagonal.iter_mut().for_each(lift);
                Self::Diagonal(diagonal)
            }
            Hessian::Full { mut entries, .. } => {
                let size = entries.len().isqrt();
                entries.iter_mut().step_by(size + 1).for_each(lift);
                let factor = MatRef::from_column_major_slice(&entries, size, size).llt(Side::Upper);
                let diagonal =
                    |_| Self::Diagonal(entries.iter().copied().step_by(size + 1).collect());
                factor.map_or_else(diagonal, Self::Cholesky)
            }
        }
    }
}

impl Preconditioner {
    /// The quasi-Newton step, given earlier steps and the changes in the gradient that they made.
    fn descend(&self, gradient: &[f64], history: &[(Vec<f64>, Vec<f64>)]) -> Vec<f64> {
        let mut step: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        let mut shares = Vec::with_capacity(history.len());
        for (moved, change) in history.iter().rev() {
            let curvature = dot(level(), moved, change);
            let share = dot(level(), moved, &step) / curvature;
            add_scaled(level(), &mut step, -share, change);
            shares.push((share, curvature));
        }
        match self {
            Self::Cholesky(factor) => {
                factor.solve_in_place(MatMut::from_column_major_slice_mut(
                    &mut step,
                    gradient.len(),
                    1,
                ));
            }
            Self::Diagonal(diagonal) => {
                step.iter_mut().zip(diagonal).for_each(|(step, d)| *step /= d)
            }
        }
        for ((moved, change), (share, curvature)) in history.iter().zip(shares.into_iter().rev()) {
            let correction = share - dot(level(), change, &step) / curvature;
            add_scaled(level(), &mut step, correction, moved);
        }
        step
    }
}
