//! A table with its target and weights.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Table;
use super::column_major::diagnose;
use crate::error::ensure;
use crate::memory::{room, zeros};
use crate::{Error, Result};

/// What the columns should predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// Nothing: selection without labels.
    None,
    /// A class for each row, as a code below `count`.
    Classes {
        /// The class of each row.
        codes: Vec<u32>,
        /// The number of classes.
        count: usize,
    },
    /// A finite number for each row.
    Numbers(Vec<f64>),
}

impl Target {
    /// Classes from labels of any ordered type, coded in ascending order.
    pub fn classes<L: Ord>(labels: &[L]) -> Self {
        let distinct: Vec<&L> = labels.iter().collect::<BTreeSet<_>>().into_iter().collect();
        let code = |label| distinct.partition_point(|&other| other < label) as u32;
        Self::Classes { codes: labels.iter().map(code).collect(), count: distinct.len() }
    }

    /// For a model: each row's number or class code, and the number of classes, 0 for numbers.
    pub(crate) fn values(&self) -> Result<(Vec<f64>, usize)> {
        Ok(match self {
            Self::None => (Vec::new(), 0),
            Self::Classes { codes, count } => (codes.iter().map(|&c| c.into()).collect(), *count),
            Self::Numbers(numbers) => match diagnose(numbers, false) {
                None => (numbers.clone(), 0),
                Some(problem) => return Err(Error::Invalid(format!("the target {problem}"))),
            },
        })
    }
}

/// A table in memory with its target and, optionally, a weight for each row.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    table: Table<'a>,
    target: Target,
    weights: Option<Vec<f64>>,
    rows: Vec<u32>,
}

impl<'a> Dataset<'a> {
    /// Joins a table and its target.
    pub fn new(table: Table<'a>, target: Target) -> Result<Self> {
        let n_rows = table.n_rows();
        let labels = match &target {
            Target::None => n_rows,
            Target::Classes { codes, count } => {
                ensure!(
                    codes.iter().all(|&code| (code as usize) < *count)
                        && *count <= u32::MAX as usize,
                    "a class code is not below the number of classes, {count}"
                );
                codes.len()
            }
            Target::Numbers(numbers) => {
                let bad = numbers.iter().position(|number| !number.is_finite());
                ensure!(bad.is_none(), "the target is NaN or infinite in row {}", bad.unwrap_or(0));
                numbers.len()
            }
        };
        ensure!(labels == n_rows, "the table has {n_rows} rows but the target has {labels}");
        // Every method keeps a few plain vectors as long as the rows, and more for the columns.
        room::<f64>(&[4 * n_rows + 16 * table.n_columns()])?;
        let mut rows = zeros(n_rows)?;
        rows.iter_mut().zip(0..).for_each(|(row, position)| *row = position);
        Ok(Self { table, target, weights: None, rows })
    }

    /// Weights the rows.
    ///
    /// Weights are frequencies: their sum is the number of rows, and rows of weight 0 vanish.
    /// If any is not a whole number they are rescaled to sum to Kish's effective number of rows,
    /// so that their scale does not matter.
    pub fn with_weights(mut self, weights: &[f64]) -> Result<Self> {
        let n_rows = self.table.n_rows();
        ensure!(weights.len() == n_rows, "there are {} weights for {n_rows} rows", weights.len());
        for (row, weight) in weights.iter().enumerate() {
            ensure!(
                weight.is_finite() && *weight >= 0.0,
                "the weight of row {row} is {weight}; weights must be finite and not negative"
            );
        }
        let largest = weights.iter().copied().fold(0.0, f64::max);
        ensure!(largest > 0.0, "every sample weight is zero; at least one must be positive");
        let mut weights = weights.to_vec();
        if weights.iter().any(|weight| weight.fract() != 0.0) {
            weights.iter_mut().for_each(|weight| *weight /= largest);
            let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
            let scale = weights.iter().sum::<f64>() / squares;
            weights.iter_mut().for_each(|weight| *weight *= scale);
        }
        let total: f64 = weights.iter().sum();
        ensure!(total < 2f64.powi(53), "the weights count as {total:e} rows; the limit is 2^53");
        // On a grid this fine every sum of weights is exact, so their order never matters.
        let grain = 2f64.powi((total.log2().ceil() as i32 - 52).min(0));
        for weight in weights.iter_mut().filter(|weight| **weight > 0.0) {
            *weight = (*weight / grain).round().max(1.0) * grain;
        }
        self.rows = (0..n_rows as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        self.weights = weights.iter().any(|&weight| weight != 1.0).then_some(weights);
        Ok(self)
    }

    /// The columns.
    pub fn table(&self) -> &Table<'a> {
        &self.table
    }

    /// The target.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Every row's weight, unless all are 1.
    pub(crate) fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    pub(crate) fn weight(&self, row: u32) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row as usize])
    }

    /// The rows that count, ascending: all but those of weight 0.
    pub(crate) fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The same rows, target and weights beside another table of the same length.
    pub(crate) fn with_table<'b>(&self, table: Table<'b>) -> Dataset<'b> {
        Dataset {
            table,
            target: self.target.clone(),
            weights: self.weights.clone(),
            rows: self.rows.clone(),
        }
    }

    /// The same data with only these rows, which must ascend and count.
    pub(crate) fn restricted(&self, rows: Vec<u32>) -> Self {
        Self { rows, ..self.clone() }
    }
}
