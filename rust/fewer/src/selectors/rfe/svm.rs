//! A linear support vector machine as the model of an elimination.

use std::ops::Range;

use super::machine::Machine;
use super::rows::Rows;
use super::{Importances, Rfe};
use crate::error::ensure;
use crate::kernels::{level, vector};
use crate::measures::class_pairs;
use crate::memory::room;
use crate::objectives::{Fold, Output, Scorer, Truth};
use crate::table::ColumnMajor;
use crate::{Context, Dataset, Error, Result, Selection, Size, Target};

/// The most classes: there is a machine for each pair.
const MOST_CLASSES: usize = 1000;

/// A linear SVM with the hinge loss and a free intercept, one against one for several classes.
/// A column's importance is its squared weight, summed over the pairs. Where the optimum
/// ignores every column, as it may for a rare class, the weights come from balanced classes.
///
/// For a target of numbers the loss is the absolute error of the standardized target.
/// See [`Rfe`] for an example.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvm {
    /// The weight of the loss; 1 by default.
    pub c: f64,
    /// Whether columns are divided by their standard deviations, as they are by default.
    pub standardized: bool,
    /// How held-out rows are scored; by default accuracy or R2.
    pub scorer: Option<Scorer>,
    /// Where the table encodes another, such as by indicators of categories: for each of its
    /// columns, the one that it stands for. The elimination is then about those. Empty by default.
    pub owners: Vec<usize>,
}

impl Default for LinearSvm {
    fn default() -> Self {
        Self { c: 1.0, standardized: true, scorer: None, owners: Vec::new() }
    }
}

impl LinearSvm {
    /// SVM-RFE, each step starting from the last solution. Only [`Size::Auto`] uses `folds`.
    pub fn eliminate(
        &self,
        data: &Dataset,
        rfe: &Rfe,
        folds: &[Fold],
        context: &Context,
    ) -> Result<Selection> {
        let curves =
            if rfe.size == Size::Auto { self.curves(data, rfe, folds, context)? } else { vec![] };
        self.run(data, rfe, &curves, context)
    }

    /// The first half of [`eliminate`](Self::eliminate): each fold's [`Rfe::curve`].
    pub fn curves(
        &self,
        data: &Dataset,
        rfe: &Rfe,
        folds: &[Fold],
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        self.check(data)?;
        Fold::check(folds, data.table().n_rows())?;
        let curve = |(): &mut (), (index, fold): (usize, &Fold)| {
            let mut model = Fitted::new(self, data, &fold.train, &fold.test, context)?;
            model.check_scorer(index)?;
            rfe.curve(&mut model, context)
        };
        context.map(usize::MAX, folds.iter().enumerate(), || (), curve)
    }

    /// The second half: [`Rfe::run`] on all rows.
    pub fn run(
        &self,
        data: &Dataset,
        rfe: &Rfe,
        curves: &[Vec<f64>],
        context: &Context,
    ) -> Result<Selection> {
        self.check(data)?;
        rfe.run(&mut Fitted::new(self, data, data.rows(), &[], context)?, curves, context)
    }

    fn check(&self, data: &Dataset) -> Result<()> {
        ensure!(
            self.c > 0.0 && self.c.is_finite(),
            "C must be positive and finite; got {}",
            self.c
        );
        ensure!(*data.target() != Target::None, "an SVM needs a target");
        let n_columns = data.table().n_columns();
        ensure!(
            self.owners.is_empty()
                || (self.owners.len() == n_columns && self.owners.iter().all(|&j| j < n_columns)),
            "owners must name a column for each of the table's {n_columns}"
        );
        Ok(())
    }
}

struct Fitted {
    /// The training rows by class, then the test rows, centred on the former.
    matrix: ColumnMajor,
    /// The columns of the matrix that stand for each column.
    encoded: Vec<Vec<usize>>,
    live: Vec<usize>,
    /// Each with its two classes; its decision is positive for the second.
    machines: Vec<(Machine, [usize; 2])>,
    n_classes: usize,
    /// What turns a decision into a prediction of numbers: a factor and an offset.
    unscale: (f64, f64),
    test: Range<usize>,
    truth: Truth,
    scorer: Scorer,
}

impl Fitted {
    fn new(
        svm: &LinearSvm,
        data: &Dataset,
        train: &[u32],
        test: &[u32],
        context: &Context,
    ) -> Result<Self> {
        let (target, n_classes) = data.target().values()?;
        ensure!(
            n_classes <= MOST_CLASSES,
            "{n_classes} classes have too many pairs; is the target numbers?"
        );
        let class = |row: u32| if n_classes > 0 { target[row as usize] as usize } else { 0 };
        let counts = |rows: &[u32]| -> Vec<u32> {
            rows.iter().copied().filter(|&row| data.weight(row) > 0.0).collect()
        };
        let mut rows = counts(train);
        ensure!(!rows.is_empty(), "a fold has no training row of positive weight");
        rows.sort_by_key(|&row| class(row));
        let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
        let shares: Vec<f64> = rows.iter().map(|&row| data.weight(row) / total).collect();
        // Each machine keeps four numbers for each of its rows, and two for each column.
        let width = data.table().n_columns();
        room::<f64>(&[n_classes, 4 * rows.len() + n_classes * (width + 16)])?;
        let mut matrix = ColumnMajor::new(data.table(), &[&rows, test].concat(), true, context)?;
        for column in 0..matrix.n_columns() {
            context.check()?;
            standardize(matrix.column_mut(column), &shares, svm.standardized);
        }

        let bound = |at: usize| svm.c * data.weight(rows[at]);
        let start = |c: usize| rows.partition_point(|&row| class(row) < c);
        let classes: Vec<Range<usize>> = (0..n_classes).map(|c| start(c)..start(c + 1)).collect();
        let (mut machines, mut unscale) = (Vec::new(), (1.0, 0.0));
        if n_classes == 0 {
            let mut numbers: Vec<f64> = rows.iter().map(|&row| target[row as usize]).collect();
            unscale = standardize(&mut numbers, &shares, true);
            let bounds = (0..rows.len()).map(|at| (-bound(at), bound(at))).collect();
            machines.push((Machine::new(vec![0..rows.len(); 1], numbers, bounds), [0, 0]));
        }
        for (b, a) in class_pairs(n_classes) {
            let (first, second) = (classes[a].clone(), classes[b].clone());
            if !first.is_empty() && !second.is_empty() {
                let below = first.clone().map(|at| (-1.0, (-bound(at), 0.0)));
                let (signs, bounds) =
                    below.chain(second.clone().map(|at| (1.0, (0.0, bound(at))))).unzip();
                let runs = if first.end == second.start {
                    vec![first.start..second.end; 1]
                } else {
                    vec![first, second]
                };
                machines.push((Machine::new(runs, signs, bounds), [a, b]));
            }
        }
        ensure!(
            !machines.is_empty(),
            "an SVM needs 2 classes, but the training rows have only one class"
        );

        let owner = |column: usize| svm.owners.get(column).map_or(column, |&owner| owner);
        let mut encoded =
            vec![Vec::new(); (0..matrix.n_columns()).map(owner).max().unwrap_or(0) + 1];
        (0..matrix.n_columns()).for_each(|column| encoded[owner(column)].push(column));
        let held_out: Vec<f64> = test.iter().map(|&row| target[row as usize]).collect();
        Ok(Self {
            test: rows.len()..rows.len() + test.len(),
            truth: Truth::new(&held_out, classes.iter().map(|rows| !rows.is_empty()).collect()),
            scorer: svm.scorer.unwrap_or(if n_classes > 0 { Scorer::Accuracy } else { Scorer::R2 }),
            live: Vec::new(),
            matrix,
            encoded,
            machines,
            n_classes,
            unscale,
        })
    }

    fn output(&self) -> Output {
        if self.n_classes > 0 { Output::Margins } else { Output::Numbers }
    }

    fn check_scorer(&self, fold: usize) -> Result<()> {
        self.scorer.check(self.output(), &self.truth, fold)
    }

    fn held_out_score(&self, weights: &[Vec<f64>]) -> f64 {
        let width = self.truth.width();
        let (mut outputs, mut decisions) =
            (vec![0.0; self.n_classes.max(1) * width], vec![0.0; width]);
        let rows = Rows {
            matrix: &self.matrix,
            runs: std::slice::from_ref(&self.test),
            columns: &self.live,
        };
        for ((machine, [a, b]), weights) in self.machines.iter().zip(weights) {
            for (i, decision) in rows.times(weights).into_iter().enumerate() {
                let decision = machine.verdict.unwrap_or(decision + machine.intercept);
                match self.n_classes {
                    0 => outputs[i] = decision * self.unscale.0 + self.unscale.1,
                    2 => outputs[width + i] = decision,
                    _ => outputs[if decision >= 0.0 { b } else { a } * width + i] += 1.0,
                }
            }
        }
        self.scorer.score(self.output(), &mut outputs, &self.truth, &mut decisions)
    }
}

/// Centres values on the mean of the first ones, weighted by `shares`, and with `scaled` divides
/// them by the standard deviation. Returns the divisor and the mean.
fn standardize(values: &mut [f64], shares: &[f64], scaled: bool) -> (f64, f64) {
    let first = values[0];
    values.iter_mut().for_each(|value| *value -= first);
    let centre = vector::dot(level(), shares, values);
    let variance: f64 =
        shares.iter().zip(&*values).map(|(share, x)| share * (x - centre).powi(2)).sum();
    let scale = if scaled && variance > 0.0 { variance.sqrt() } else { 1.0 };
    values.iter_mut().for_each(|value| *value = (*value - centre) / scale);
    (scale, first + centre)
}

impl Importances for Fitted {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.encoded.len()
    }

    fn fit(&mut self, columns: &[usize], context: &Context) -> Result<(Vec<f64>, Option<f64>)> {
        let mut live = Vec::with_capacity(columns.len());
        columns.iter().flat_map(|&column| &self.encoded[column]).for_each(|&j| live.push(j));
        if self.live.is_empty() {
            live.iter().try_for_each(|&column| self.matrix.check(column))?;
        }
        let mut stays = live.iter().peekable();
        let mut dropped = std::mem::take(&mut self.live);
        dropped.retain(|column| stays.next_if_eq(&column).is_none());
        let work = if self.machines.len() > 1 {
            self.test.start * (live.len() + 500) * self.n_classes / 4
        } else {
            0
        };
        let refit = |(): &mut (), (machine, _): &mut (Machine, _)| {
            machine.fit(&self.matrix, &live, &dropped, context)
        };
        let weights = context.map(work, self.machines.iter_mut(), || (), refit)?;
        self.live = live;

        let mut squares = vec![0.0; self.live.len()];
        for weights in &weights {
            squares.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * weight);
        }
        if squares.iter().all(|&square| square == 0.0)
            && self.machines.iter_mut().fold(false, |any, (machine, _)| machine.balance() | any)
        {
            return self.fit(columns, context);
        }
        let mut squares = squares.into_iter();
        let importance = |&column: &usize| squares.by_ref().take(self.encoded[column].len()).sum();
        let importances = columns.iter().map(importance).collect();
        Ok((importances, (!self.test.is_empty()).then(|| self.held_out_score(&weights))))
    }
}
