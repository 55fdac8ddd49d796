//! The merit of CFS: `Σ r(i, Y) / sqrt(k + 2 Σ r(i, j))` over the `k` columns of a subset.

use std::collections::HashMap;

use super::{Batch, Kind, Objective};
use crate::error::ensure;
use crate::kernels::{level, vector};
use crate::measures::information::{Association, Information, ratio};
use crate::measures::numeric::Summary;
use crate::memory::room;
use crate::tally::{By, Centre, Source};
use crate::{Context, Error, Reason, Result};

/// A new best subset must win by more than this, as in Hall's search.
const RESOLUTION: f64 = 1e-5;
/// Up to this many candidates, it is cheapest to correlate a column with all of them at once.
const FEW: usize = 1024;
/// The most correlations that a parent's columns may hold between them.
const MOST_PAIRS: usize = 1 << 27;
/// Pivots that cost about as much in one pass over raw rows as a single one.
const PIVOTS_PER_PASS: usize = 16;

/// Where `r` comes from.
pub(crate) enum Correlation<'a> {
    /// Symmetric uncertainty.
    Bins(Information<'a>),
    /// The absolute value of Pearson's.
    Numbers { source: &'a dyn Source, summaries: Vec<Summary> },
}

pub(crate) struct Merit<'a> {
    correlation: Correlation<'a>,
    relevance: Vec<f64>,
    pub ineligible: Vec<(usize, Reason)>,
    /// The columns that may be scored, and each one's place among them.
    pool: Vec<usize>,
    places: Vec<usize>,
    /// For some places, `r` with the rest of the pool. The only other pairs held are `pairs`.
    rows: Vec<Option<Vec<f64>>>,
    pairs: HashMap<(usize, usize), f64>,
    /// The places that did best in the last batch, whose rows are likely to be needed next.
    promising: Vec<usize>,
}

impl<'a> Merit<'a> {
    /// `relevance` is each column's `r` with the target. Only the columns of `pool` can be scored.
    pub fn new(correlation: Correlation<'a>, relevance: Vec<f64>, pool: Vec<usize>) -> Self {
        let mut places = vec![usize::MAX; relevance.len()];
        pool.iter().enumerate().for_each(|(place, &column)| places[column] = place);
        let (rows, pairs) = (vec![None; pool.len()], HashMap::new());
        Self {
            correlation,
            relevance,
            ineligible: Vec::new(),
            pool,
            places,
            rows,
            pairs,
            promising: Vec::new(),
        }
    }

    /// `r` of a column with each of `others`. `next` are columns that may be asked about soon.
    pub fn between(
        &mut self,
        column: usize,
        others: &[usize],
        next: &[usize],
        context: &Context,
    ) -> Result<Vec<f64>> {
        self.promising = next.iter().take(PIVOTS_PER_PASS).map(|&next| self.places[next]).collect();
        self.fetch_row(self.places[column], context)?;
        Ok(others.iter().map(|&other| self.r(self.places[column], self.places[other])).collect())
    }

    fn known(&self, a: usize, b: usize) -> Option<f64> {
        match (&self.rows[a], &self.rows[b]) {
            (Some(row), _) => Some(row[b]),
            (_, Some(row)) => Some(row[a]),
            _ => self.pairs.get(&(a.min(b), a.max(b))).copied(),
        }
    }

    fn r(&self, a: usize, b: usize) -> f64 {
        self.known(a, b).unwrap_or(f64::NAN)
    }

    /// `r` of each pivot with each of `others`, all given as places.
    fn measure(
        &self,
        pivots: &[usize],
        others: &[usize],
        context: &Context,
    ) -> Result<Vec<Vec<f64>>> {
        let columns =
            |places: &[usize]| places.iter().map(|&place| self.pool[place]).collect::<Vec<_>>();
        let (pivots, others) = (columns(pivots), columns(others));
        match &self.correlation {
            Correlation::Bins(information) => (pivots.iter())
                .map(|&pivot| {
                    let pairs = information.associations(&others, By::Pivot(pivot), context)?;
                    Ok(pairs.iter().map(Association::symmetric_uncertainty).collect())
                })
                .collect(),
            Correlation::Numbers { source, summaries } => {
                let centres: Vec<Centre> = summaries.iter().map(Summary::centre).collect();
                let norm = |column: usize| summaries[column].pooled.squares.sqrt();
                let row = |(products, pivot): (Vec<f64>, &usize)| {
                    others
                        .iter()
                        .map(|&j| ratio(products[j].abs(), norm(j) * norm(*pivot)))
                        .collect()
                };
                Ok(source
                    .products(&pivots, &centres, context)?
                    .into_iter()
                    .zip(&pivots)
                    .map(row)
                    .collect())
            }
        }
    }

    fn fetch_row(&mut self, place: usize, context: &Context) -> Result<()> {
        if self.rows[place].is_some() {
            return Ok(());
        }
        let mut pivots = vec![place];
        if matches!(self.correlation, Correlation::Numbers { .. }) {
            pivots.extend(self.promising.iter().filter(|&&p| p != place && self.rows[p].is_none()));
        }
        let unknown: Vec<usize> =
            (0..self.pool.len()).filter(|&p| self.rows[p].is_none()).collect();
        for (&pivot, measured) in pivots.iter().zip(self.measure(&pivots, &unknown, context)?) {
            let mut row: Vec<f64> =
                self.rows.iter().map(|row| row.as_ref().map_or(0.0, |row| row[pivot])).collect();
            unknown.iter().zip(measured).for_each(|(&other, r)| row[other] = r);
            row[pivot] = 0.0;
            self.rows[pivot] = Some(row);
        }
        Ok(())
    }

    /// Measures the pairs among some places, without the rest of their rows.
    fn fetch_pairs(&mut self, places: &[usize], context: &Context) -> Result<()> {
        for (i, &a) in places.iter().enumerate() {
            let unknown: Vec<usize> =
                places[..i].iter().copied().filter(|&b| self.known(a, b).is_none()).collect();
            if !unknown.is_empty() {
                let measured = self.measure(&[a], &unknown, context)?.concat();
                self.pairs.extend(unknown.iter().map(|&b| (a.min(b), a.max(b))).zip(measured));
            }
        }
        Ok(())
    }

    fn places(&self, columns: impl IntoIterator<Item = usize>) -> Vec<usize> {
        columns.into_iter().map(|column| self.places[column]).collect()
    }

    /// The sum of `r` over the pairs among some columns.
    fn within(&self, columns: &[usize]) -> f64 {
        (0..columns.len()).map(|i| self.across(&columns[i..=i], &columns[..i])).sum()
    }

    /// The sum of `r` over the pairs of one of `these` and one of `those`.
    fn across(&self, these: &[usize], those: &[usize]) -> f64 {
        let pairs = these.iter().flat_map(|&a| those.iter().map(move |&b| (a, b)));
        pairs.map(|(a, b)| self.r(self.places[b], self.places[a])).sum()
    }
}

impl Objective for Merit<'_> {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.relevance.len()
    }

    fn kind(&self) -> Kind {
        Kind::Merit { resolution: RESOLUTION }
    }

    fn ineligible(&self) -> Vec<(usize, Reason)> {
        self.ineligible.clone()
    }

    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<()> {
        batch.check(self.n_columns())?;
        let (parent, largest) = (batch.parent, batch.largest());
        ensure!(
            batch.columns().all(|j| self.places[j] != usize::MAX),
            "a column was ruled out of CFS"
        );
        ensure!(
            largest * largest.max(if parent.is_empty() { 0 } else { self.pool.len() })
                <= MOST_PAIRS,
            "CFS on {largest} columns at once needs too many correlations; use a forward search"
        );
        let mut whole = self.places(parent.iter().copied());
        for change in batch.moves.iter().filter(|change| change.add.len() > 1) {
            let places = self.places(change.add.iter().copied());
            // Raw rows are read whole for every pivot, so there a part of a row saves nothing.
            match self.correlation {
                Correlation::Bins(_) if self.pool.len() > FEW => {
                    self.fetch_pairs(&places, context)?
                }
                _ => whole.extend(places),
            }
        }
        let lacking = whole.iter().filter(|&&place| self.rows[place].is_none()).count();
        room::<f64>(&[lacking.min(self.pool.len()), self.pool.len()])?;
        for (i, &place) in whole.iter().enumerate() {
            if self.rows[place].is_none() && parent.is_empty() {
                self.promising = whole[i..].iter().copied().take(PIVOTS_PER_PASS).collect();
            }
            self.fetch_row(place, context)?;
        }

        let relevance = |columns: &[usize]| columns.iter().map(|&j| self.relevance[j]).sum::<f64>();
        let mut toward = vec![0.0; self.pool.len()];
        for row in parent.iter().filter_map(|&column| self.rows[self.places[column]].as_ref()) {
            vector::add_scaled(level(), &mut toward, 1.0, row);
        }
        let with_parent =
            |columns: &[usize]| columns.iter().map(|&j| toward[self.places[j]]).sum::<f64>();
        let (own, shared) = (relevance(parent), with_parent(parent) / 2.0);
        let cost = 20 + 2 * (largest - parent.len()).pow(2);
        let merits = context.map_each(
            cost,
            batch.moves,
            || (),
            |(), change| {
                let (add, remove) = (change.add, change.remove);
                let lost = with_parent(remove) - self.within(remove) + self.across(add, remove);
                let shared = shared + with_parent(add) + self.within(add) - lost;
                let size = (parent.len() + add.len() - remove.len()) as f64;
                Ok((own + relevance(add) - relevance(remove)) / (size + 2.0 * shared).sqrt())
            },
        )?;
        merits.iter().enumerate().for_each(|(i, &merit)| report(i, 0, merit));

        let mut order: Vec<usize> = (0..merits.len()).collect();
        if order.len() > PIVOTS_PER_PASS {
            order.select_nth_unstable_by(PIVOTS_PER_PASS, |&a, &b| merits[b].total_cmp(&merits[a]));
        }
        let best = order.iter().take(PIVOTS_PER_PASS).filter_map(|&i| batch.moves[i].add.first());
        self.promising = self.places(best.copied());
        Ok(())
    }
}
