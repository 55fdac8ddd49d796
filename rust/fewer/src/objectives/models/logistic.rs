//! L2 logistic regression, by quasi-Newton steps from the parent's solution and Hessian.
//!
//! The first class present has the logit 0. scikit-learn gives each of `K > 2` classes its own
//! coefficients, which sum to 0 at the optimum, so its penalty on ours is `|u|² - (Σ u)² / K`.

use faer::linalg::solvers::{Llt, Solve};
use faer::{MatMut, MatRef, Side};

use super::design::Design;
use super::{Learner, Output, Task};
use crate::error::ensure;
use crate::kernels::level;
use crate::kernels::logit::{Rows, TILE, cross_entropy};
use crate::kernels::vector::{add_scaled, dot};
use crate::memory::{Buffer, zeros};
use crate::{Context, Result};

/// A fit ends once a step promises less than this share of the loss.
const TOLERANCE: f64 = 1e-12;
const MOST_STEPS: usize = 1000;
/// Steps that correct the Hessian.
const MEMORY: usize = 20;
/// With more coefficients than this, the Hessian is only its diagonal.
const LARGEST_HESSIAN: usize = 1000;

pub(super) struct Logistic {
    c: f64,
    intercept: bool,
    balanced: bool,
    ones: Buffer<f64>,
    /// The last parent's solution on each fold, from which the next one starts.
    last: Vec<Solution>,
}

/// For each class but the first, a coefficient for each column and then the intercept.
#[derive(Clone, Default)]
struct Solution {
    columns: Vec<usize>,
    coefficients: Vec<f64>,
}

/// The training rows of one fold.
struct Folded<'a> {
    model: &'a Logistic,
    design: &'a Design,
    context: &'a Context<'a>,
    fold: usize,
    weights: Buffer<f64>,
    tiles: Vec<usize>,
    /// The classes present, but for the first.
    classes: Vec<f64>,
}

/// The loss on some columns.
struct Problem<'a> {
    folded: &'a Folded<'a>,
    terms: Vec<&'a [f64]>,
    penalties: Vec<f64>,
}

/// The second derivatives at a solution, and the probabilities that they come from.
struct Curvature {
    probabilities: Buffer<f64>,
    hessian: Vec<f64>,
}

enum Preconditioner {
    Cholesky(Llt<f64>),
    Diagonal(Vec<f64>),
}

impl Logistic {
    pub fn new(design: &Design, c: f64, intercept: bool, balanced: bool) -> Result<Self> {
        ensure!(c > 0.0 && c.is_finite(), "C must be positive and finite; got {c}");
        ensure!(
            design.parts.iter().all(|part| part.counts.iter().filter(|&&n| n > 0.0).count() > 1),
            "logistic regression needs 2 classes in every fold, but one trains on only one class"
        );
        let mut ones = Buffer::zeros(design.span)?;
        ones.fill(1.0);
        Ok(Self {
            c,
            intercept,
            balanced,
            ones,
            last: vec![Solution::default(); design.parts.len()],
        })
    }
}

impl Learner for Logistic {
    fn output(&self) -> Output {
        Output::Logits
    }

    fn score(&mut self, task: &Task) -> Result<Vec<f64>> {
        let (design, columns) = (task.design, task.batch.parent);
        let cost = 2 * design.span * design.n_classes * (10 + task.batch.largest()) / 5;
        let parents = task.each_fold(cost, |fold| {
            let folded = Folded::new(self, task, fold)?;
            let problem = folded.problem(columns);
            let start = folded.carry(&self.last[fold], columns).0;
            let coefficients = problem.minimize(start, None)?;
            let curvature = problem.curvature(&coefficients)?;
            Ok((folded, Solution { columns: columns.to_vec(), coefficients }, curvature))
        })?;
        let scores =
            task.each_move(&parents, (cost, false), |parent, moves, (): &mut (), judge| {
                let (folded, solution, curvature) = parent;
                moves.iter().try_for_each(|change| {
                    let columns = change.apply(columns);
                    let (problem, (start, sources)) =
                        (folded.problem(&columns), folded.carry(solution, &columns));
                    let first =
                        problem.hessian(&curvature.probabilities, &curvature.hessian, &sources)?;
                    let coefficients = problem.minimize(start, Some(first))?;
                    judge.score(task, folded.fold, |outputs| {
                        folded.predict(&columns, &coefficients, outputs);
                        Ok(())
                    })
                })
            })?;
        let solutions: Vec<Solution> = parents.into_iter().map(|parent| parent.1).collect();
        self.last.splice(task.batch.folds.clone(), solutions);
        Ok(scores)
    }
}

impl<'a> Folded<'a> {
    fn new(model: &'a Logistic, task: &'a Task, fold: usize) -> Result<Self> {
        let (design, part) = (task.design, &task.design.parts[fold]);
        let present: Vec<usize> = (0..design.n_classes).filter(|&c| part.counts[c] > 0.0).collect();
        let mut weights = Buffer::<f64>::zeros(design.span)?;
        for &class in &present {
            let even = part.train.len() as f64 / (present.len() as f64 * part.counts[class]);
            let weight = if model.balanced { even } else { 1.0 };
            part.runs[class].iter().flat_map(Clone::clone).for_each(|at| weights[at] += weight);
        }
        let weighs =
            |&start: &usize| weights[start..start + TILE].iter().any(|&weight| weight > 0.0);
        let tiles = (0..design.span).step_by(TILE).filter(weighs).collect();
        let classes = present[1..].iter().map(|&class| class as f64).collect();
        Ok(Self { model, design, context: task.context, fold, weights, tiles, classes })
    }

    fn problem(&self, columns: &[usize]) -> Problem<'_> {
        let Self { model, design, fold, .. } = *self;
        let penalized = |&j: &usize| {
            (&design.column(j)[..design.span], design.squared_scale(fold, j) / model.c)
        };
        let intercept = model.intercept.then_some((&model.ones[..], 0.0));
        let (terms, penalties) = columns.iter().map(penalized).chain(intercept).unzip();
        Problem { folded: self, terms, penalties }
    }

    /// A solution's coefficients for other columns, and where each term was in it, if anywhere.
    fn carry(&self, from: &Solution, columns: &[usize]) -> (Vec<f64>, Vec<Option<usize>>) {
        let mut sources: Vec<_> =
            columns.iter().map(|j| from.columns.binary_search(j).ok()).collect();
        sources.extend(self.model.intercept.then_some(Some(from.columns.len())));
        let n_terms = from.columns.len() + usize::from(self.model.intercept);
        let carried = |class: usize, source: &Option<usize>| {
            source
                .and_then(|term| from.coefficients.get(class * n_terms + term))
                .map_or(0.0, |&c| c)
        };
        let classes = 0..self.classes.len();
        (
            classes.flat_map(|class| sources.iter().map(move |s| carried(class, s))).collect(),
            sources,
        )
    }

    fn predict(&self, columns: &[usize], coefficients: &[f64], outputs: &mut [f64]) {
        let (counts, k) = (&self.design.parts[self.fold].counts, columns.len());
        let mut biases: Vec<f64> = counts.iter().map(|count| count.min(1.0).ln()).collect();
        let mut weights = vec![0.0; counts.len() * k];
        for (&class, own) in
            self.classes.iter().zip(coefficients.chunks(coefficients.len() / self.classes.len()))
        {
            weights[class as usize * k..][..k].copy_from_slice(&own[..k]);
            biases[class as usize] = own.get(k).map_or(0.0, |&intercept| intercept);
        }
        self.design.predict(self.fold, columns, &weights, &biases, outputs);
    }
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

    fn curvature(&self, coefficients: &[f64]) -> Result<Curvature> {
        let mut probabilities =
            Buffer::zeros(self.folded.classes.len() * self.folded.weights.len())?;
        self.loss(coefficients, &mut coefficients.to_vec(), &mut probabilities);
        let hessian = self.hessian(&probabilities, &[], &vec![None; self.terms.len()])?;
        Ok(Curvature { probabilities, hessian })
    }

    /// The Hessian at some probabilities, or its diagonal. Terms with a source copy their entries
    /// from `known`, the Hessian of other terms at the same probabilities.
    fn hessian(
        &self,
        probabilities: &[f64],
        known: &[f64],
        sources: &[Option<usize>],
    ) -> Result<Vec<f64>> {
        let (weights, m, d) =
            (&self.folded.weights[..], self.folded.classes.len(), self.terms.len());
        let (n, size, full) = (weights.len(), m * d, m * d <= LARGEST_HESSIAN);
        let known_size = known.len().isqrt();
        let copies =
            full && known.len() > LARGEST_HESSIAN.min(size) && known_size.pow(2) == known.len();
        let source = |term: usize| sources[term].filter(|_| copies);
        let mut hessian = zeros(if full { size * size } else { size })?;
        let mut bent = Buffer::<f64>::default();
        for (a, b) in
            (0..m).flat_map(|a| (0..=a).map(move |b| (a, b))).filter(|(a, b)| full || a == b)
        {
            let (same, pa, pb) =
                (f64::from(u8::from(a == b)), &probabilities[a * n..], &probabilities[b * n..]);
            for i in 0..d {
                if let Some(from) = source(i) {
                    let row =
                        &known[(a * known_size / m + from) * known_size + b * known_size / m..];
                    for (j, from) in (0..d).filter_map(|j| Some((j, source(j)?))) {
                        hessian[(a * d + i) * size + b * d + j] = row[from];
                    }
                    continue;
                }
                self.folded.context.check()?;
                let bent = bent.scratch(n)?;
                for ((((bent, x), weight), pa), pb) in
                    bent.iter_mut().zip(self.terms[i]).zip(weights).zip(pa).zip(pb)
                {
                    *bent = x * weight * pa * (same - pb);
                }
                let own = dot(level(), bent, self.terms[i])
                    + self.penalties[i] * (same - self.coupling());
                hessian[if full { (a * d + i) * size + b * d + i } else { a * d + i }] = own;
                for j in (0..d).filter(|&j| full && (j < i || source(j).is_some())) {
                    let entry = dot(level(), bent, self.terms[j]);
                    hessian[(a * d + i) * size + b * d + j] = entry;
                    hessian[(a * d + j) * size + b * d + i] = entry;
                }
            }
        }
        Ok(hessian)
    }

    /// L-BFGS on top of a Hessian, which is renewed once the steps have cost as much as it does.
    fn minimize(&self, mut at: Vec<f64>, hessian: Option<Vec<f64>>) -> Result<Vec<f64>> {
        let size = at.len();
        let patience = 5 + (size + self.terms.len()) / 8;
        let mut base = hessian.map(|hessian| Preconditioner::new(hessian, size));
        let mut gradient = vec![0.0; size];
        let mut loss = self.loss(&at, &mut gradient, &mut []);
        let mut history: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
        for turn in 1..=MOST_STEPS {
            self.folded.context.check()?;
            let preconditioner = match &mut base {
                Some(base) if turn % patience != 0 => base,
                base => {
                    history.clear();
                    base.insert(Preconditioner::new(self.curvature(&at)?.hessian, size))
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

impl Preconditioner {
    fn new(mut hessian: Vec<f64>, size: usize) -> Self {
        let step = if hessian.len() == size { 1 } else { size + 1 };
        // Saturated probabilities and copied columns leave the Hessian singular to rounding.
        hessian.iter_mut().step_by(step).for_each(|entry| *entry += 1e-13 * *entry + 1e-30);
        let factor = (step > 1)
            .then(|| MatRef::from_column_major_slice(&hessian, size, size).llt(Side::Upper));
        match factor {
            Some(Ok(factor)) => Self::Cholesky(factor),
            _ => Self::Diagonal(hessian.into_iter().step_by(step).collect()),
        }
    }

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
