//! The terms of a greedy search that come from correlations.
//!
//! A pass over the raw rows is dear, so each also serves the candidates likeliest to be picked next.

use std::collections::HashMap;

use ndarray::ArrayView2;

use super::criterion::Criterion;
use super::race::{Race, TermSource};
use crate::measures::information::ratio;
use crate::measures::numeric::Summary;
use crate::tally::{Centre, Source, sample_rows};
use crate::{Context, Dataset, Result, Table, Target};

/// Pivots in one pass over the rows: about as many as can be multiplied while the rows are read.
const PIVOTS_PER_PASS: usize = 24;
/// The rows, and the candidates for each pivot, on which the next picks are rehearsed.
const REHEARSAL: (usize, usize) = (2048, 8);

pub(super) struct Correlations<'a> {
    criterion: Criterion,
    source: &'a dyn Source,
    context: &'a Context<'a>,
    centres: Vec<Centre>,
    norms: Vec<f64>,
    /// A column's products with every column.
    ahead: HashMap<usize, Vec<f64>>,
}

impl<'a> Correlations<'a> {
    pub fn new(
        criterion: Criterion,
        source: &'a dyn Source,
        summaries: &[Summary],
        context: &'a Context,
    ) -> Self {
        let centres = summaries.iter().map(Summary::centre).collect();
        let norms = summaries.iter().map(|summary| summary.pooled.squares.sqrt()).collect();
        Self { criterion, source, context, centres, norms, ahead: HashMap::new() }
    }

    /// Multiplies every column by `pick` and by the likely next picks.
    fn pass(&mut self, pick: usize, race: &Race) -> Result<()> {
        let is_sparse =
            self.source.in_memory().is_some_and(|data| data.table().as_sparse().is_some());
        let count = if is_sparse { 4 } else { PIVOTS_PER_PASS };
        let mut order = [vec![pick], race.leaders(REHEARSAL.1 * count)].concat();
        self.ahead.retain(|column, _| order.contains(column));
        // A rehearsal costs about as much as a pass over this many values.
        let outline = self.source.outline();
        let cost = order.len().pow(2) * outline.n_rows.min(REHEARSAL.0) / count;
        if !is_sparse && 2 * cost < outline.n_rows * outline.n_columns() {
            order = self.rehearse(&order, race)?;
        }
        order.retain(|column| !self.ahead.contains_key(column));
        order.truncate(count);
        let products = self.source.products(&order, &self.centres, self.context)?;
        self.ahead.extend(order.into_iter().zip(products));
        Ok(())
    }

    /// The order in which `columns` would be picked after the first, going by a few rows.
    fn rehearse(&self, columns: &[usize], race: &Race) -> Result<Vec<usize>> {
        let sample = self.source.sample(self.context)?;
        let rows = sample_rows(sample.rows().len(), REHEARSAL.0);
        let rows: Vec<u32> = rows.into_iter().map(|k| sample.rows()[k]).collect();
        let values = sample.table().matrix(columns, &rows)?;
        let matrix = ArrayView2::from_shape((rows.len(), columns.len()), &values);
        let few = Dataset::new(Table::new(matrix.expect("made in this shape"))?, Target::None)?;
        let centres: Vec<Centre> = columns.iter().map(|&column| self.centres[column]).collect();
        let products = few.products(&Vec::from_iter(0..columns.len()), &centres, self.context)?;
        let norms: Vec<f64> = (0..columns.len()).map(|j| products[j][j].sqrt()).collect();

        let mut left: Vec<_> = (1..columns.len()).map(|j| (j, *race.terms(columns[j]))).collect();
        let (mut order, mut last) = (vec![columns[0]], 0);
        loop {
            for (j, terms) in &mut left {
                let correlation = ratio(products[last][*j], norms[last] * norms[*j]);
                terms.add(self.criterion.correlation_term(correlation));
            }
            let score = |at: usize| self.criterion.score(&left[at].1, left[at].1.seen);
            let best = (0..left.len()).max_by(|&a, &b| score(a).total_cmp(&score(b)));
            let Some(best) = best else { return Ok(order) };
            last = left.swap_remove(best).0;
            order.push(columns[last]);
        }
    }
}

impl TermSource for Correlations<'_> {
    fn terms(&mut self, columns: &[usize], pick: usize, race: &Race) -> Result<Vec<f64>> {
        if !self.ahead.contains_key(&pick) {
            self.pass(pick, race)?;
        }
        let products = &self.ahead[&pick];
        let correlation =
            |&column: &usize| ratio(products[column], self.norms[column] * self.norms[pick]);
        Ok(columns
            .iter()
            .map(|column| self.criterion.correlation_term(correlation(column)))
            .collect())
    }
}
