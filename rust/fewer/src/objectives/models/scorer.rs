//! Scores of a model's outputs, written once for all models.

use super::Output;
use crate::Result;
use crate::error::ensure;
use crate::kernels::{LANES, level, outputs};
use crate::objectives::mean;

/// How predictions on a test fold are judged, as scikit-learn defines it. Errors and losses are
/// negated, so that higher is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scorer {
    /// The share of rows whose class is predicted.
    Accuracy,
    /// The mean recall of the classes that are present.
    BalancedAccuracy,
    /// F1 of one class.
    F1 {
        /// Its code.
        positive: usize,
    },
    /// The mean F1 of the classes that are present or predicted.
    F1Macro,
    /// The mean F1 of the classes, weighted by their rows.
    F1Weighted,
    /// The area under the ROC curve, for two classes.
    RocAuc,
    /// The mean area under the ROC curves of each class against the rest.
    RocAucOneVsRest,
    /// The mean logarithm of the true class's probability.
    LogLoss,
    /// The share of the variance that is explained.
    R2,
    /// The mean squared error.
    SquaredError,
    /// Its square root.
    RootSquaredError,
    /// The mean absolute error.
    AbsoluteError,
}

/// The target on the test rows of a fold.
pub(crate) struct Truth {
    /// Padded with -1 to whole vectors.
    values: Vec<f64>,
    n_rows: usize,
    /// For each class, its test rows, and whether it has training rows.
    counts: Vec<f64>,
    trained: Vec<bool>,
    /// The sum of squares about the mean.
    squares: f64,
}

impl Truth {
    /// `trained` is empty where the target is numbers.
    pub fn new(target: &[f64], trained: Vec<bool>) -> Self {
        let mut counts = vec![0.0; trained.len()];
        if !trained.is_empty() {
            target.iter().for_each(|&class| counts[class as usize] += 1.0);
        }
        let centre = mean(target);
        let squares = target.iter().map(|value| (value - centre).powi(2)).sum();
        let mut values = target.to_vec();
        values.resize(target.len().next_multiple_of(LANES), -1.0);
        Self { values, n_rows: target.len(), counts, trained, squares }
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The length of a row of outputs.
    pub fn width(&self) -> usize {
        self.values.len()
    }

    /// Each class's hits and predictions.
    fn tally(&self, predicted: &[f64]) -> Vec<(f64, f64)> {
        let mut tally = vec![(0u32, 0u32); self.counts.len()];
        for (&label, &guess) in self.values[..self.n_rows].iter().zip(predicted) {
            let (hits, guesses) = &mut tally[guess as u32 as usize];
            (*hits, *guesses) = (*hits + u32::from(label == guess), *guesses + 1);
        }
        tally.into_iter().map(|(hits, guesses)| (hits.into(), guesses.into())).collect()
    }

    /// The chance that a row of `class` outranks another row, a tie counting half.
    fn area(&self, class: usize, ranks: &[f64]) -> f64 {
        let side = |own: bool| {
            let rows = self.values[..self.n_rows].iter().zip(ranks);
            let rows = rows.filter(|(label, _)| (**label == class as f64) == own);
            let mut ranks: Vec<f64> = rows.map(|(_, &rank)| rank).collect();
            ranks.sort_unstable_by(f64::total_cmp);
            ranks
        };
        let (own, others) = (side(true), side(false));
        let (mut below, mut not_above, mut halves) = (0, 0, 0u64);
        for &rank in &own {
            below += others[below..].iter().take_while(|&&other| other < rank).count();
            not_above += others[not_above..].iter().take_while(|&&other| other <= rank).count();
            halves += (below + not_above) as u64;
        }
        halves as f64 / (2.0 * own.len() as f64 * others.len() as f64)
    }
}

impl Scorer {
    fn is_for_numbers(self) -> bool {
        matches!(self, Self::R2 | Self::SquaredError | Self::RootSquaredError | Self::AbsoluteError)
    }

    /// Fails where the score would be undefined.
    pub(crate) fn check(self, output: Output, truth: &Truth, fold: usize) -> Result<()> {
        ensure!(
            self.is_for_numbers() == (output == Output::Numbers),
            "the scorer {self:?} does not suit a target of {}",
            if self.is_for_numbers() { "classes" } else { "numbers" }
        );
        let n_classes = truth.counts.len();
        let mut classes = truth.counts.iter().zip(&truth.trained);
        match self {
            Self::F1 { positive } => ensure!(positive < n_classes, "there is no class {positive}"),
            Self::R2 => ensure!(
                truth.n_rows > 1,
                "R2 is undefined on the one test row of fold {fold}; use larger folds or an error score"
            ),
            Self::LogLoss => ensure!(
                classes.all(|(&count, &trained)| trained || count == 0.0),
                "log loss is undefined on fold {fold}, which tests a class that it does not train \
                 on; use stratified folds or another scorer"
            ),
            Self::RocAuc | Self::RocAucOneVsRest => ensure!(
                n_classes > 1 && classes.all(|(&count, &trained)| trained && count > 0.0),
                "ROC AUC is undefined on fold {fold}, which lacks a class; use stratified folds, \
                 fewer folds or another scorer"
            ),
            _ => {}
        }
        ensure!(
            self != Self::RocAuc || n_classes == 2,
            "ROC AUC needs two classes, not {n_classes}"
        );
        ensure!(
            output != Output::Margins || !matches!(self, Self::LogLoss | Self::RocAucOneVsRest),
            "the scorer {self:?} needs probabilities, which this model does not give"
        );
        Ok(())
    }

    /// Judges `values`, a row of outputs for each class. It may overwrite them and `spare`, one more row.
    pub(crate) fn score(
        self,
        output: Output,
        values: &mut [f64],
        truth: &Truth,
        spare: &mut [f64],
    ) -> f64 {
        let (n, width, target) =
            (truth.n_rows as f64, truth.width(), &truth.values[..truth.n_rows]);
        let squared = |values: &[f64]| outputs::squared_error(level(), target, values);
        match self {
            Self::R2 if truth.squares == 0.0 => f64::from(u8::from(squared(values) == 0.0)),
            Self::R2 => 1.0 - squared(values) / truth.squares,
            Self::SquaredError => -squared(values) / n,
            Self::RootSquaredError => -(squared(values) / n).sqrt(),
            Self::AbsoluteError => -outputs::absolute_error(level(), target, values) / n,
            Self::RocAuc if matches!(output, Output::Margins | Output::Logits) => {
                let (first, second) = values.split_at_mut(width);
                second.iter_mut().zip(first).for_each(|(second, first)| *second -= *first);
                truth.area(1, second)
            }
            Self::RocAuc | Self::RocAucOneVsRest | Self::LogLoss => {
                if output != Output::Probabilities {
                    outputs::softmax(level(), values, width);
                }
                let area = |class: usize| truth.area(class, &values[class * width..]);
                match (self, truth.counts.len()) {
                    (Self::LogLoss, _) => {
                        outputs::log_likelihood(level(), values, &truth.values) / n
                    }
                    (_, 2) => area(1),
                    (_, n_classes) => mean(&(0..n_classes).map(area).collect::<Vec<_>>()),
                }
            }
            _ => {
                let hits = outputs::classify(level(), values, &truth.values, spare);
                if self == Self::Accuracy { hits / n } else { self.by_class(truth, spare) }
            }
        }
    }

    /// The scores that rest on each class's hits, rows and predictions.
    fn by_class(self, truth: &Truth, predicted: &[f64]) -> f64 {
        let tally = truth.tally(predicted);
        let f1 =
            |class: usize| 2.0 * tally[class].0 / (truth.counts[class] + tally[class].1).max(1.0);
        let seen = (0..tally.len()).filter(|&class| truth.counts[class] + tally[class].1 > 0.0);
        let terms: Vec<f64> = match self {
            Self::F1 { positive } => return f1(positive),
            Self::F1Weighted => {
                let sum: f64 = seen.map(|class| f1(class) * truth.counts[class]).sum();
                return sum / truth.n_rows as f64;
            }
            Self::F1Macro => seen.map(f1).collect(),
            _ => {
                let present = seen.filter(|&class| truth.counts[class] > 0.0);
                present.map(|class| tally[class].0 / truth.counts[class]).collect()
            }
        };
        mean(&terms)
    }
}
