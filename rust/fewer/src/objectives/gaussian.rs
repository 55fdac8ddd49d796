//! How far apart the classes' Gaussians are on a subset, as a prior-weighted mean over pairs.
//!
//! Both distances are sums over some covariance matrices `Σ` of terms `dᵀ Σ⁻¹ d` and `ln det Σ`.
//! With the inverse Cholesky factors of the parent, a column joins or leaves in quadratic time.

use std::ops::Range;

use super::{Batch, Kind, Objective};
use crate::error::ensure;
use crate::kernels::{level, vector};
use crate::measures::class_pairs;
use crate::memory::{room, zeros};
use crate::table::ColumnMajor;
use crate::{Context, Dataset, Error, Result, Target};

/// Added to the variances of the standardized columns, so that copies and constants do no harm.
const RIDGE: f64 = 1e-9;
/// Any column adds a little distance, so a smaller subset may give up this share of it.
const SLACK: f64 = 0.05;
/// The most columns in a subset, and in a table whose covariances are all kept.
const MOST_COLUMNS: usize = 2048;
const MOST_CLASSES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Distance {
    /// Squared, under the covariance pooled over all classes.
    Mahalanobis,
    Bhattacharyya,
}

/// One covariance matrix and what it adds to the distance.
struct Term {
    /// The share of each class's covariance in it.
    blend: Vec<(usize, f64)>,
    /// The factor of `dᵀ Σ⁻¹ d` for the difference between two classes' means.
    gaps: Vec<(usize, usize, f64)>,
    /// The factor of `ln det Σ`.
    volume: f64,
}

pub(crate) struct Gaussians {
    /// Centred within the classes, and scaled so that a product over a class is its covariance.
    matrix: ColumnMajor,
    classes: Vec<Range<usize>>,
    /// By column and class.
    means: Vec<f64>,
    variances: Vec<f64>,
    /// For some columns, their covariances with every column, by column and class.
    rows: Vec<Option<Vec<f64>>>,
    terms: Vec<Term>,
}

/// A term on some columns.
struct Factor<'a> {
    gaussians: &'a Gaussians,
    term: &'a Term,
    columns: Vec<usize>,
    /// The inverse Cholesky factor, packed by rows.
    triangle: Vec<f64>,
    /// The diagonal of `Σ⁻¹`, and `Σ⁻¹ d` for each gap.
    precisions: Vec<f64>,
    solutions: Vec<Vec<f64>>,
    value: f64,
}

impl Gaussians {
    pub fn new(data: &Dataset, distance: Distance, context: &Context) -> Result<Self> {
        let Target::Classes { codes, .. } = data.target() else {
            let problem = "distances between classes need a target of classes; use the cfs measure";
            return Err(Error::Invalid(problem.into()));
        };
        let mut rows = data.rows().to_vec();
        rows.sort_by_key(|&row| codes[row as usize]);
        let mut classes: Vec<Range<usize>> = Vec::new();
        for class in rows.chunk_by(|&a, &b| codes[a as usize] == codes[b as usize]) {
            let start = classes.last().map_or(0, |last| last.end);
            classes.push(start..start + class.len());
        }
        let n_classes = classes.len();
        ensure!(
            n_classes <= MOST_CLASSES,
            "{n_classes} classes have too many pairs; use the cfs measure"
        );
        let mut shares: Vec<f64> = rows.iter().map(|&row| data.weight(row)).collect();
        let total: f64 = shares.iter().sum();
        let mut priors = Vec::new();
        for class in &classes {
            let weight: f64 = shares[class.clone()].iter().sum();
            shares[class.clone()].iter_mut().for_each(|share| *share /= weight);
            priors.push(weight / total);
        }
        let roots: Vec<f64> = shares.iter().map(|share| share.sqrt()).collect();
        let mut matrix = ColumnMajor::new(data.table(), &rows, true, context)?;
        room::<[f64; 4]>(&[matrix.n_columns(), n_classes])?;
        let (mut means, mut variances) = (Vec::new(), Vec::new());
        for column in 0..matrix.n_columns() {
            context.check()?;
            let (values, first) = (matrix.column_mut(column), means.len());
            let mut spread = 0.0;
            for (class, prior) in classes.iter().zip(&priors) {
                let values = &mut values[class.clone()];
                let mean = vector::dot(level(), values, &shares[class.clone()]);
                values
                    .iter_mut()
                    .zip(&roots[class.clone()])
                    .for_each(|(x, root)| *x = (*x - mean) * root);
                means.push(mean);
                variances.push(vector::dot(level(), values, values));
                spread += prior * (variances[means.len() - 1] + mean * mean);
            }
            spread -= vector::dot(level(), &means[first..], &priors).powi(2);
            let scale = if spread > 0.0 { spread.sqrt().recip() } else { 0.0 };
            values.iter_mut().chain(&mut means[first..]).for_each(|value| *value *= scale);
            variances[first..].iter_mut().for_each(|variance| *variance *= scale * scale);
        }
        let (rows, terms) = (vec![None; matrix.n_columns()], terms(distance, &priors));
        Ok(Self { matrix, classes, means, variances, rows, terms })
    }

    fn covariance(&self, a: usize, b: usize, class: usize) -> f64 {
        match &self.rows[a] {
            Some(row) => row[b * self.classes.len() + class],
            None => {
                let part = |column| &self.matrix.column(column)[self.classes[class].clone()];
                vector::dot(level(), part(a), part(b))
            }
        }
    }

    fn fetch_row(&mut self, column: usize, context: &Context) -> Result<()> {
        if self.rows[column].is_none() {
            let places: Vec<usize> = (0..self.means.len()).collect();
            let (n_classes, n_rows) = (self.classes.len(), self.matrix.column(0).len());
            let covariance = |(): &mut (), &at: &usize| {
                Ok(self.covariance(column, at / n_classes, at % n_classes))
            };
            self.rows[column] =
                Some(context.map_each(20 + n_rows / n_classes / 4, &places, || (), covariance)?);
        }
        Ok(())
    }
}

fn terms(distance: Distance, priors: &[f64]) -> Vec<Term> {
    let pairs = class_pairs(priors.len()).map(|(a, b)| (a, b, priors[a] * priors[b]));
    let total: f64 = pairs.clone().map(|pair| pair.2).sum();
    let pairs = pairs.map(|(a, b, weight)| (a, b, weight / total));
    if distance == Distance::Mahalanobis {
        let blend = priors.iter().copied().enumerate().collect();
        return vec![Term { blend, gaps: pairs.collect(), volume: 0.0 }];
    }
    let between = pairs.map(|(a, b, weight)| Term {
        blend: vec![(a, 0.5), (b, 0.5)],
        gaps: vec![(a, b, weight / 8.0)],
        volume: weight / 2.0,
    });
    let own = |(class, prior): (usize, &f64)| Term {
        blend: vec![(class, 1.0)],
        gaps: Vec::new(),
        volume: -prior * (1.0 - prior) / total / 4.0,
    };
    between.chain(priors.iter().enumerate().map(own)).collect()
}

impl<'a> Factor<'a> {
    fn new(
        gaussians: &'a Gaussians,
        term: &'a Term,
        columns: &[usize],
        context: &Context,
    ) -> Result<Self> {
        let mut factor = Self {
            gaussians,
            term,
            columns: Vec::new(),
            triangle: zeros(columns.len() * (columns.len() + 1) / 2)?,
            precisions: vec![0.0; columns.len()],
            solutions: vec![vec![0.0; columns.len()]; term.gaps.len()],
            value: 0.0,
        };
        for (r, &column) in columns.iter().enumerate() {
            if r >= 64 {
                context.check()?;
            }
            let (row, along, gain) = factor.joining(column);
            factor.triangle[r * (r + 1) / 2..][..=r].copy_from_slice(&row);
            factor.precisions.iter_mut().zip(&row).for_each(|(sum, u)| *sum += u * u);
            for (solution, z) in factor.solutions.iter_mut().zip(along) {
                vector::add_scaled(level(), solution, z, &row);
            }
            factor.columns.push(column);
            factor.value += gain;
        }
        Ok(factor)
    }

    /// A column's row of the factor, that row's product with each gap, and the gain in value.
    fn joining(&self, column: usize) -> (Vec<f64>, Vec<f64>, f64) {
        let Self { gaussians, term, .. } = self;
        let n_classes = gaussians.classes.len();
        let blend = |of: &dyn Fn(usize) -> f64| {
            term.blend.iter().map(|&(c, share)| share * of(c)).sum::<f64>()
        };
        let covariance =
            |&other: &usize| blend(&|class| gaussians.covariance(other, column, class));
        let covariances: Vec<f64> = self.columns.iter().map(covariance).collect();
        let mut row = vec![0.0; covariances.len()];
        let explained = vector::gram_times(level(), &self.triangle, &covariances, &mut row);
        let variance = blend(&|class| gaussians.variances[column * n_classes + class]);
        let pivot = (variance - explained).max(0.0) + RIDGE;
        row.push(-1.0);
        row.iter_mut().for_each(|u| *u /= -pivot.sqrt());
        let mut centres = vec![0.0; n_classes];
        for (&j, &u) in self.columns.iter().chain([&column]).zip(&row) {
            let means = &gaussians.means[j * n_classes..];
            term.blend.iter().for_each(|&(class, _)| centres[class] += u * means[class]);
        }
        let along: Vec<f64> = term.gaps.iter().map(|&(a, b, _)| centres[a] - centres[b]).collect();
        let apart: f64 = term.gaps.iter().zip(&along).map(|(gap, z)| gap.2 * z * z).sum();
        (row, along, apart + term.volume * pivot.ln())
    }

    /// The loss in value when the column in a place leaves.
    fn leaving(&self, place: usize) -> f64 {
        let gaps = self.term.gaps.iter().zip(&self.solutions);
        let apart: f64 = gaps.map(|(gap, solution)| gap.2 * solution[place].powi(2)).sum();
        apart / self.precisions[place] - self.term.volume * self.precisions[place].ln()
    }
}

impl Objective for Gaussians {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.matrix.n_columns()
    }

    fn kind(&self) -> Kind {
        Kind::Monotone { slack: SLACK }
    }

    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<()> {
        batch.check(self.n_columns())?;
        batch.columns().try_for_each(|column| self.matrix.check(column))?;
        let (parent, size) = (batch.parent, batch.largest());
        ensure!(
            size <= MOST_COLUMNS,
            "a covariance matrix of {size} columns is beyond the limit of {MOST_COLUMNS}; \
             give the number of columns to select, and search forward"
        );
        let gaps: usize = self.terms.iter().map(|term| term.gaps.len()).sum();
        let lacking = parent.iter().filter(|&&column| self.rows[column].is_none()).count();
        room::<f64>(&[size * (self.terms.len() * size / 2 + gaps) + lacking * self.means.len()])?;
        let narrow = self.n_columns() <= MOST_COLUMNS;
        for column in parent.iter().copied().chain(batch.joining_together().filter(|_| narrow)) {
            self.fetch_row(column, context)?;
        }
        let this = &*self;
        let cost = |k: usize| 100 + k * (k / 4 + 10);
        let factor = |(): &mut (), term| Factor::new(this, term, parent, context);
        let factors = context.map(
            this.terms.len() * parent.len() * cost(size),
            this.terms.iter(),
            || (),
            factor,
        )?;
        let cost = this.terms.len() * cost(size) * (size - parent.len()).max(1);
        let scores = context.map_each(
            cost,
            batch.moves,
            || (),
            |(), change| {
                let value = |factor: &Factor| match (change.add, change.remove) {
                    (&[column], []) => Ok(factor.value + factor.joining(column).2),
                    ([], [column]) => {
                        Ok(factor.value - factor.leaving(parent.partition_point(|j| j < column)))
                    }
                    _ => Ok(Factor::new(this, factor.term, &change.apply(parent), context)?.value),
                };
                factors.iter().map(value).sum::<Result<f64>>()
            },
        )?;
        scores.into_iter().enumerate().for_each(|(i, score)| report(i, 0, score));
        Ok(())
    }
}
