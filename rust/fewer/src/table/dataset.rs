//! A table with its target and weights.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Table;
use super::column_major::diagnose;
use super::weights::{self, RowWeights};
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

    /// The target of these rows alone.
    pub(crate) fn of_rows(&self, rows: &[u32]) -> Self {
        let rows = rows.iter().map(|&row| row as usize);
        match self {
            Self::None => Self::None,
            Self::Numbers(numbers) => Self::Numbers(rows.map(|row| numbers[row]).collect()),
            Self::Classes { codes, count } => {
                Self::Classes { codes: rows.map(|row| codes[row]).collect(), count: *count }
            }
        }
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

/// A table in memory with its target and, optionally, weights and groups for its rows.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    table: Table<'a>,
    target: Target,
    given: Arc<RowWeights>,
    /// What every tally is weighted by.
    weights: Option<Arc<[f64]>>,
    groups: Option<Arc<[u32]>>,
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
        Ok(Self { table, target, given: Arc::default(), weights: None, groups: None, rows })
    }

    /// Says how much each row matters. Rows of weight 0 vanish.
    ///
    /// Weights shape the scores. Their scale never matters, and they add no evidence: weights that
    /// are constant within each class leave the tests against chance as they are without them.
    pub fn with_weights(mut self, weights: &[f64]) -> Result<Self> {
        weights::check("weight", weights, self.table.n_rows())?;
        self.keep_positive("sample weight", weights)?;
        let counted = || self.rows.iter().map(|&row| weights[row as usize]);
        let largest = counted().fold(0.0, f64::max);
        // The floor keeps their squares above 0.
        let relative = |&weight: &f64| (weight / largest).max(1e-100 * f64::from(weight > 0.0));
        Arc::make_mut(&mut self.given).importances = counted()
            .any(|weight| weight != largest)
            .then(|| weights.iter().map(relative).collect());
        self.reweighted(RowWeights::for_scores)
    }

    /// Says how many identical, independent rows each row stands for. Rows of frequency 0 vanish.
    pub fn with_frequencies(mut self, frequencies: &[f64]) -> Result<Self> {
        weights::check("frequency", frequencies, self.table.n_rows())?;
        self.keep_positive("frequency", frequencies)?;
        let differ = self.rows.iter().any(|&row| frequencies[row as usize] != 1.0);
        Arc::make_mut(&mut self.given).frequencies = differ.then(|| frequencies.to_vec());
        self.reweighted(RowWeights::for_scores)
    }

    /// Says which rows belong together, as the visits of one patient do. Tests against chance then
    /// allow for rows of one group being alike.
    pub fn with_groups(mut self, groups: &[u32]) -> Result<Self> {
        let (count, n_rows) = (groups.len(), self.table.n_rows());
        ensure!(count == n_rows, "there are {n_rows} rows, but a group for {count}");
        self.groups = Some(groups.into());
        Ok(self)
    }

    fn keep_positive(&mut self, name: &str, values: &[f64]) -> Result<()> {
        self.rows.retain(|&row| values[row as usize] > 0.0);
        ensure!(!self.rows.is_empty(), "every {name} is zero; at least one must be positive");
        Ok(())
    }

    fn reweighted(mut self, combine: fn(&RowWeights, &[u32]) -> Vec<f64>) -> Result<Self> {
        let n_rows = self.table.n_rows();
        let (mut given, mut counted) = (RowWeights::clone(&self.given), zeros(n_rows)?);
        self.rows.iter().for_each(|&row| counted[row as usize] = given.frequency(row as usize));
        given.frequencies = Some(counted);
        let weights = weights::on_exact_grid(match &self.target {
            Target::Classes { codes, .. } => combine(&given, codes),
            _ => combine(&given, &zeros(n_rows)?),
        })?;
        let differ = self.rows.iter().any(|&row| weights[row as usize] != 1.0);
        self.weights = differ.then(|| weights.into());
        Ok(self)
    }

    /// The same rows, all mattering alike.
    pub(crate) fn without_importances(mut self) -> Result<Self> {
        if !self.has_importances() {
            return Ok(self);
        }
        Arc::make_mut(&mut self.given).importances = None;
        self.reweighted(RowWeights::for_scores)
    }

    /// The same data weighted for tests against chance, where that differs from its own weights.
    pub(crate) fn for_tests(&self) -> Result<Option<Self>> {
        let differs = self.has_importances() && matches!(self.target, Target::Classes { .. });
        differs.then(|| self.clone().reweighted(RowWeights::for_tests)).transpose()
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

    /// How many identical rows this one stands for.
    pub(crate) fn frequency(&self, row: u32) -> f64 {
        self.given.frequency(row as usize)
    }

    pub(crate) fn has_frequencies(&self) -> bool {
        self.given.frequencies.is_some()
    }

    /// Whether some rows matter more than others.
    pub(crate) fn has_importances(&self) -> bool {
        self.given.importances.is_some()
    }

    /// Each row's group, if the caller gave any.
    pub(crate) fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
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
            given: Arc::clone(&self.given),
            weights: self.weights.clone(),
            groups: self.groups.clone(),
            rows: self.rows.clone(),
        }
    }

    /// The same data with only these rows, which must ascend and count.
    pub(crate) fn restricted(&self, rows: Vec<u32>) -> Self {
        Self { rows, ..self.with_table(self.table.clone()) }
    }

    /// As [`Dataset::restricted`], for positions among the rows that count.
    pub(crate) fn at(&self, positions: &[usize]) -> Self {
        self.restricted(positions.iter().map(|&k| self.rows[k]).collect())
    }
}
