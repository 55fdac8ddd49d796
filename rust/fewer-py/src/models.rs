//! The descriptions of native models and their folds.

use fewer::objectives::{Fold, Model, Scorer};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::job::named;

/// Something that Python describes by a name and a dictionary of parameters.
#[derive(FromPyObject)]
pub struct Described<'py>(pub String, Bound<'py, PyAny>);

impl<'py> Described<'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, parameter: &str) -> PyResult<T> {
        self.1.get_item(parameter)?.extract().map_err(Into::into)
    }

    pub fn unknown(&self) -> PyErr {
        PyValueError::new_err(format!("unknown name {:?}", self.0))
    }
}

/// `fewer._wrappers.native.Native`.
#[derive(FromPyObject)]
pub struct Native<'py> {
    pub model: Described<'py>,
    pub standardized: bool,
    scorer: String,
    positive: usize,
}

impl Native<'_> {
    pub fn model(&self) -> PyResult<Model> {
        let m = &self.model;
        Ok(match m.0.as_str() {
            "least_squares" => {
                Model::LeastSquares { intercept: m.get("intercept")?, cutoff: m.get("cutoff")? }
            }
            "ridge" => Model::Ridge { alpha: m.get("alpha")?, intercept: m.get("intercept")? },
            "discriminant" => {
                Model::Discriminant { cutoff: m.get("cutoff")?, unbiased: m.get("unbiased")? }
            }
            "naive_bayes" => Model::NaiveBayes { smoothing: m.get("smoothing")? },
            "neighbors" => Model::Neighbors {
                count: m.get("count")?,
                weighted: m.get("weighted")?,
                manhattan: m.get("manhattan")?,
            },
            "logistic" => Model::Logistic {
                c: m.get("c")?,
                intercept: m.get("intercept")?,
                balanced: m.get("balanced")?,
            },
            _ => return Err(m.unknown()),
        })
    }

    pub fn scorer(&self) -> PyResult<Scorer> {
        let scorers = [
            ("accuracy", Scorer::Accuracy),
            ("balanced_accuracy", Scorer::BalancedAccuracy),
            ("f1", Scorer::F1 { positive: self.positive }),
            ("f1_micro", Scorer::Accuracy),
            ("f1_macro", Scorer::F1Macro),
            ("f1_weighted", Scorer::F1Weighted),
            ("roc_auc", Scorer::RocAuc),
            ("roc_auc_ovr", Scorer::RocAucOneVsRest),
            ("neg_log_loss", Scorer::LogLoss),
            ("r2", Scorer::R2),
            ("neg_mean_squared_error", Scorer::SquaredError),
            ("neg_root_mean_squared_error", Scorer::RootSquaredError),
            ("neg_mean_absolute_error", Scorer::AbsoluteError),
        ];
        named(&self.scorer, &scorers)
    }
}

/// `fewer._folds.Fold`.
#[derive(FromPyObject)]
pub struct Split<'py>(PyReadonlyArray1<'py, isize>, PyReadonlyArray1<'py, isize>);

pub fn read_folds(splits: &[Split]) -> PyResult<Vec<Fold>> {
    let rows = |rows: &PyReadonlyArray1<isize>| -> PyResult<Vec<u32>> {
        Ok(rows.as_slice()?.iter().map(|&row| u32::try_from(row).unwrap_or(u32::MAX)).collect())
    };
    splits.iter().map(|split| Ok(Fold { train: rows(&split.0)?, test: rows(&split.1)? })).collect()
}
