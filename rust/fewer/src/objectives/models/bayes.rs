//! Gaussian naive Bayes: a subset's log joint densities are sums of one term for each column.

use super::design::Design;
use super::{Learner, Output, Task};
use crate::Result;
use crate::error::ensure;
use crate::kernels::level;
use crate::kernels::outputs::{Parabola, add_parabolas};
use crate::memory::Buffer;
use crate::objectives::Move;

/// Taking a larger term out of a sum would leave too much rounding behind.
const LARGEST_REMOVABLE: f64 = 1e5;

pub(super) struct NaiveBayes {
    smoothing: f64,
}

/// The model on one fold.
struct Folded<'a> {
    design: &'a Design,
    fold: usize,
    smoothing: f64,
}

struct Parent<'a> {
    model: Folded<'a>,
    /// The largest variance, on which every term depends through the smoothing.
    widest: f64,
    outputs: Buffer<f64>,
}

impl NaiveBayes {
    pub fn new(design: &Design, smoothing: f64) -> Result<Self> {
        ensure!(design.n_classes > 0, "naive Bayes needs classes");
        ensure!(
            smoothing > 0.0 && smoothing.is_finite(),
            "the smoothing of naive Bayes must be positive; got {smoothing}"
        );
        Ok(Self { smoothing })
    }
}

impl Learner for NaiveBayes {
    fn output(&self) -> Output {
        Output::LogJoints
    }

    fn score(&mut self, task: &Task) -> Result<Vec<f64>> {
        let (design, columns) = (task.design, task.batch.parent);
        let term = design.n_classes * (design.parts[0].test.len() / 4 + 20);
        let parents = task.each_fold(term * columns.len(), |fold| {
            let model = Folded { design, fold, smoothing: self.smoothing };
            let mut outputs = Buffer::zeros(design.n_classes * design.parts[fold].test.len())?;
            model.fit(columns, &mut Vec::new(), &mut outputs);
            Ok(Parent { widest: model.widest(columns), model, outputs })
        })?;
        let cost = term * (task.batch.largest() - columns.len() + 2);
        task.each_move(&parents, (cost, false), |parent, moves, terms, judge| {
            moves.iter().try_for_each(|change| {
                judge.score(task, parent.model.fold, |outputs| {
                    if !parent.update(change, terms, outputs) {
                        parent.model.fit(&change.apply(columns), terms, outputs);
                    }
                    Ok(())
                })
            })
        })
    }
}

impl Parent<'_> {
    /// Writes the outputs after a move, or returns false if they must be made from nothing.
    fn update(&self, change: &Move, terms: &mut Vec<Parabola>, outputs: &mut [f64]) -> bool {
        let Self { model, widest, .. } = self;
        if model.widest(change.add) > *widest || model.widest(change.remove) == *widest {
            return false;
        }
        outputs.copy_from_slice(&self.outputs);
        for &column in change.add {
            model.add(column, 1.0, *widest, terms, outputs);
        }
        let mut remove = |&column| model.add(column, -1.0, *widest, terms, outputs);
        change.remove.iter().all(|column| remove(column) < LARGEST_REMOVABLE)
    }
}

impl Folded<'_> {
    fn widest(&self, columns: &[usize]) -> f64 {
        let Self { design, fold, .. } = *self;
        let variance = |&column| design.variance(fold, column) / design.squared_scale(fold, column);
        columns.iter().map(variance).fold(0.0, f64::max)
    }

    fn fit(&self, columns: &[usize], terms: &mut Vec<Parabola>, outputs: &mut [f64]) {
        let (part, widest) = (&self.design.parts[self.fold], self.widest(columns));
        for (row, &count) in outputs.chunks_mut(part.test.len()).zip(&part.counts) {
            // On constants alone scikit-learn divides by 0 and predicts its first class.
            row.fill(if widest > 0.0 { count.ln() } else { count.min(1.0).ln() });
        }
        for &column in columns.iter().filter(|_| widest > 0.0) {
            self.add(column, 1.0, widest, terms, outputs);
        }
    }

    /// Adds `sign` times a column's log densities, and returns the largest of their squared terms.
    fn add(
        &self,
        column: usize,
        sign: f64,
        widest: f64,
        terms: &mut Vec<Parabola>,
        outputs: &mut [f64],
    ) -> f64 {
        let Self { design, fold, smoothing } = *self;
        // A constant adds the same to every class.
        if design.variance(fold, column) == 0.0 {
            return 0.0;
        }
        let floor = smoothing * widest * design.squared_scale(fold, column);
        let classes = design.spreads(fold, column).0.iter().zip(&design.parts[fold].counts);
        terms.clear();
        terms.extend(classes.map(|(&[mean, squares], &count)| {
            let variance = if count > 0.0 { squares / count + floor } else { widest };
            Parabola { mean, factor: -0.5 * sign / variance, shift: -0.5 * sign * variance.ln() }
        }));
        add_parabolas(level(), design.test_column(fold, column), terms, outputs)
    }
}
