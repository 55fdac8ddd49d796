//! Cross-validated models for which adding or dropping a column is a cheap update.
//!
//! Each model reproduces the scikit-learn class that it names. None carries rounding errors from
//! step to step: the parent of every batch is fitted afresh, and only its moves are updates.

mod bayes;
mod design;
mod folds;
mod judge;
mod linear;
mod logistic;
mod neighbors;
mod scorer;
#[cfg(test)]
mod tests;

pub use folds::Fold;
pub(crate) use judge::Output;
pub use scorer::Scorer;
pub(crate) use scorer::Truth;

use design::Design;
use judge::Task;

use super::{Batch, Kind, Objective};
use crate::error::ensure;
use crate::{Context, Dataset, Error, Result};

/// A model to cross-validate. The constants have scikit-learn's default parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    /// `LinearRegression`: the least-squares solution of the smallest norm.
    LeastSquares {
        /// Whether to fit an intercept.
        intercept: bool,
        /// Singular values below this share of the largest count as 0.
        cutoff: f64,
    },
    /// `Ridge`, or `RidgeClassifier` for classes.
    Ridge {
        /// The positive weight of the squared coefficients.
        alpha: f64,
        /// Whether to fit an intercept.
        intercept: bool,
    },
    /// `LinearDiscriminantAnalysis`.
    Discriminant {
        /// Singular values of the scaled rows below this count as 0.
        cutoff: f64,
        /// Whether the pooled variance divides by the rows less the classes, or by the rows.
        unbiased: bool,
    },
    /// `GaussianNB`.
    NaiveBayes {
        /// The share of the largest variance that is added to all.
        smoothing: f64,
    },
    /// `KNeighborsClassifier` or `KNeighborsRegressor`. Of equally near rows the first counts.
    Neighbors {
        /// How many neighbours vote.
        count: usize,
        /// Whether votes are weighted by the inverse distance.
        weighted: bool,
        /// Whether distances are Manhattan rather than Euclidean.
        manhattan: bool,
    },
    /// `LogisticRegression` with an L2 penalty, solved to its optimum.
    Logistic {
        /// The inverse strength of the penalty.
        c: f64,
        /// Whether to fit an intercept.
        intercept: bool,
        /// Whether rows are weighted so that all classes weigh the same.
        balanced: bool,
    },
}

impl Model {
    /// Ordinary least squares.
    pub const LEAST_SQUARES: Self = Self::LeastSquares { intercept: true, cutoff: 1e-6 };
    /// Ridge regression or classification.
    pub const RIDGE: Self = Self::Ridge { alpha: 1.0, intercept: true };
    /// Linear discriminant analysis.
    pub const DISCRIMINANT: Self = Self::Discriminant { cutoff: 1e-4, unbiased: false };
    /// Gaussian naive Bayes.
    pub const NAIVE_BAYES: Self = Self::NaiveBayes { smoothing: 1e-9 };
    /// Five nearest neighbours.
    pub const NEIGHBORS: Self = Self::Neighbors { count: 5, weighted: false, manhattan: false };
    /// Logistic regression.
    pub const LOGISTIC: Self = Self::Logistic { c: 1.0, intercept: true, balanced: false };

    /// Whether adding a constant to a column leaves the predictions as they are.
    fn ignores_offsets(self) -> bool {
        match self {
            Self::LeastSquares { intercept, .. }
            | Self::Ridge { intercept, .. }
            | Self::Logistic { intercept, .. } => intercept,
            _ => true,
        }
    }

    fn learner(self, design: &Design) -> Result<Box<dyn Learner>> {
        Ok(match self {
            Self::LeastSquares { intercept, cutoff } => {
                Box::new(linear::Linear::least_squares(design, intercept, cutoff)?)
            }
            Self::Ridge { alpha, intercept } => {
                Box::new(linear::Linear::ridge(design, alpha, intercept)?)
            }
            Self::Discriminant { cutoff, unbiased } => {
                Box::new(linear::Linear::discriminant(design, cutoff, unbiased)?)
            }
            Self::NaiveBayes { smoothing } => Box::new(bayes::NaiveBayes::new(design, smoothing)?),
            Self::Neighbors { count, weighted, manhattan } => {
                Box::new(neighbors::Neighbors::new(design, count, weighted, manhattan)?)
            }
            Self::Logistic { c, intercept, balanced } => {
                Box::new(logistic::Logistic::new(design, c, intercept, balanced)?)
            }
        })
    }
}

/// What a native model implements.
trait Learner: Send + Sync {
    /// What its outputs for classes are.
    fn output(&self) -> Output;

    /// The scores of the batch: for each fold in turn, one for each move.
    fn score(&mut self, task: &Task) -> Result<Vec<f64>>;
}

/// The scores of a [`Model`] on held-out folds, as an [`Objective`]. It holds one copy of the table.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::objectives::{CrossValidated, Fold, Model, Scorer};
/// use fewer::search::{Forward, SubsetSearch};
/// use fewer::{Context, Dataset, Size, Table, Target};
///
/// let x = Array2::from_shape_fn((100, 6), |(i, j)| ((i * i * (j + 2)) as f64).sin());
/// let y = x.rows().into_iter().map(|row| 2.0 * row[4] - row[1]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::Numbers(y))?;
/// let (folds, context) = (Fold::deal(&data, 5)?, Context::default());
/// let mut ridge = CrossValidated::new(&data, Model::RIDGE, Scorer::R2, &folds, &context)?;
/// let found = SubsetSearch::new(Forward::default()).size(Size::Count(2)).run(&mut ridge, &context)?;
/// assert_eq!(found.selection.picks, [4, 1]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub struct CrossValidated {
    design: Design,
    learner: Box<dyn Learner>,
    scorer: Scorer,
}

impl CrossValidated {
    /// Prepares to score `model` on the folds. Only columns that get scored must be finite numbers.
    pub fn new(
        data: &Dataset,
        model: Model,
        scorer: Scorer,
        folds: &[Fold],
        context: &Context,
    ) -> Result<Self> {
        ensure!(data.weights().is_none(), "the native models take no sample weights");
        let design = Design::new(data, folds, model.ignores_offsets(), context)?;
        let learner = model.learner(&design)?;
        for (fold, part) in design.parts.iter().enumerate() {
            scorer.check(design.output(learner.output()), &part.truth, fold)?;
        }
        Ok(Self { design, learner, scorer })
    }

    /// Divides each column by its standard deviation on the training rows of each fold.
    #[must_use]
    pub fn standardized(mut self, standardized: bool) -> Self {
        self.design.standardized = standardized;
        self
    }

    /// The scores of one subset on each fold.
    pub fn fold_scores(&mut self, columns: &[usize], context: &Context) -> Result<Vec<f64>> {
        let moves = [super::Move { add: columns, remove: &[] }];
        self.scores(&Batch { parent: &[], moves: &moves, folds: 0..self.n_folds() }, context)
    }

    fn scores(&mut self, batch: &Batch, context: &Context) -> Result<Vec<f64>> {
        ensure!(batch.folds.end <= self.n_folds(), "there are only {} folds", self.n_folds());
        batch.check(self.n_columns())?;
        batch.columns().try_for_each(|column| self.design.matrix().check(column))?;
        let output = self.design.output(self.learner.output());
        let task = Task { design: &self.design, batch, scorer: self.scorer, output, context };
        self.learner.score(&task)
    }
}

impl Objective for CrossValidated {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.design.n_columns()
    }

    fn n_folds(&self) -> usize {
        self.design.parts.len()
    }

    fn kind(&self) -> Kind {
        Kind::Estimate
    }

    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<()> {
        let scores = self.scores(batch, context)?;
        for (fold, scores) in batch.folds.clone().zip(scores.chunks(batch.moves.len().max(1))) {
            scores.iter().enumerate().for_each(|(i, &score)| report(i, fold, score));
        }
        Ok(())
    }
}
