//! L2 logistic regression, by quasi-Newton steps from the parent's solution and Hessian.
//!
//! The first class present has the logit 0. scikit-learn gives each of `K > 2` classes its own
//! coefficients, which sum to 0 at the optimum, so its penalty on ours is `|u|² - (Σ u)² / K`.

mod problem;

use std::sync::Arc;

use problem::{Curvature, Problem};

use super::design::Design;
use super::{Learner, Output, Task};
use crate::error::ensure;
use crate::kernels::logit::TILE;
use crate::memory::Buffer;
use crate::{Context, Result};

pub(super) struct Logistic {
    c: f64,
    intercept: bool,
    balanced: bool,
    ones: Buffer<f64>,
    /// The last parent on each fold, from which the next one starts.
    last: Vec<Option<Arc<Solution>>>,
}

struct Solution {
    columns: Vec<usize>,
    /// For each class but the first, one for each column and then the intercept.
    coefficients: Vec<f64>,
    curvature: Curvature,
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

impl Logistic {
    pub fn new(design: &Design, c: f64, intercept: bool, balanced: bool) -> Result<Self> {
        ensure!(c > 0.0 && c.is_finite(), "C must be positive and finite; got {c}");
        ensure!(
            design.parts.iter().all(|part| part.counts.iter().filter(|&&n| n > 0.0).count() > 1),
            "logistic regression needs 2 classes in every fold, but one trains on only one class"
        );
        let mut ones = Buffer::zeros(design.span)?;
        ones.fill(1.0);
        Ok(Self { c, intercept, balanced, ones, last: vec![None; design.parts.len()] })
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
            let (folded, last) = (Folded::new(self, task, fold)?, self.last[fold].as_ref());
            if let Some(same) = last.filter(|last| last.columns == columns) {
                return Ok((folded, Arc::clone(same)));
            }
            let coefficients = folded.fit(columns, last.map(Arc::as_ref))?;
            let curvature = folded.problem(columns).curvature(&coefficients)?;
            Ok((folded, Arc::new(Solution { columns: columns.to_vec(), coefficients, curvature })))
        })?;
        let scores =
            task.each_move(&parents, (cost, false), |parent, moves, (): &mut (), judge| {
                let (folded, solution) = parent;
                moves.iter().try_for_each(|change| {
                    let columns = change.apply(columns);
                    let coefficients = folded.fit(&columns, Some(solution))?;
                    judge.score(task, folded.fold, |outputs| {
                        folded.predict(&columns, &coefficients, outputs);
                        Ok(())
                    })
                })
            })?;
        let solutions: Vec<_> = parents.into_iter().map(|(_, solution)| Some(solution)).collect();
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

    /// The coefficients of some columns, starting from a solution on others, or from 0.
    fn fit(&self, columns: &[usize], near: Option<&Solution>) -> Result<Vec<f64>> {
        let (problem, n_classes) = (self.problem(columns), self.classes.len());
        let Some(near) = near else {
            return problem.minimize(vec![0.0; n_classes * problem.terms.len()], None);
        };
        let mut sources: Vec<_> =
            columns.iter().map(|j| near.columns.binary_search(j).ok()).collect();
        sources.extend(self.model.intercept.then_some(Some(near.columns.len())));
        let n_terms = near.coefficients.len() / n_classes;
        let carried = |class: usize| {
            let own = &near.coefficients[class * n_terms..];
            sources.iter().map(|source| source.map_or(0.0, |term| own[term]))
        };
        let start = (0..n_classes).flat_map(carried).collect();
        problem.minimize(start, Some(problem.preconditioner(&near.curvature, &sources)?))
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
