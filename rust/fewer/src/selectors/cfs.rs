//! Correlation-based feature selection.

use std::collections::HashSet;

use super::Options;
use super::evidence::{Evidence, Testing};
use super::ledger::{Ledger, by_score, tied_with};
use super::numbers::{Compared, Numbers};
use super::redundancy::Grains;
use crate::measures::information::Association;
use crate::measures::numeric::Summary;
use crate::objectives::merit::{Correlation, Merit};
use crate::search::{Outcome, Search, SubsetSearch};
use crate::tally::{Source, TargetOutline};
use crate::{Binning, Context, Reason, Result, Size, Stop};

/// Selects by Hall's correlation-based feature selection (1999).
///
/// Among the columns that beat chance, `search` looks for the highest merit,
/// `Σ r(i, Y) / sqrt(k + 2 Σ r(i, j))`. With `locally_predictive`, the others are then visited by
/// falling `r` with the target, and each joins unless its `r` with a member is higher still.
/// A fixed size only cuts this short. The outcome's score is the merit that the search found.
///
/// `r` is symmetric uncertainty on MDL bins. For a target of numbers it is the absolute value of
/// Pearson's correlation, unless there are categories or a binning is asked for. The size and the
/// forced columns come from `options`, not from `search`.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::search::{BestFirst, SubsetSearch};
/// use fewer::{Context, Dataset, Options, Table, Target};
///
/// let x = Array2::from_shape_fn((256, 8), |(i, j)| (i >> j) as u8 & 1);
/// let y: Vec<u8> = x.rows().into_iter().map(|row| row[2] & row[5]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let search = SubsetSearch::new(BestFirst::default());
/// let found = fewer::cfs(&data, search, true, &Options::default(), &Context::default())?;
/// assert_eq!(found.selection.picks, [2, 5]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn cfs(
    source: &dyn Source,
    search: SubsetSearch<impl Search>,
    locally_predictive: bool,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let (correlation, mut ledger, grains) = correlations(source, options, context)?;
    let relevance = ledger.scores().to_vec();
    for column in ledger.contenders().into_iter().filter(|&column| relevance[column] <= 0.0) {
        ledger.set_aside(column, Reason::BelowChance);
    }
    // A copy of a strong member can raise the merit.
    ledger.set_copies_aside()?;
    let mut waiting = ledger.contenders();
    let pool = [ledger.picks(), &waiting].concat();
    let inside: HashSet<usize> = pool.iter().copied().collect();
    let outside = (0..relevance.len()).filter(|column| !inside.contains(column));
    let search = search.size(Size::Auto).include(options.include.clone()).exclude(outside);
    let mut merit = Merit::new(correlation, relevance.clone(), pool);
    let found = if inside.is_empty() { None } else { Some(search.run(&mut merit, context)?) };

    // The members join in the order of a forward search among them, so that a count keeps the best.
    let mut members = found.as_ref().map_or(Vec::new(), |found| found.selection.picks.clone());
    members.drain(..options.include.len().min(members.len()));
    members.sort_unstable();
    waiting.retain(|column| members.binary_search(column).is_err());
    waiting = by_score(waiting, &relevance);
    let mut subset = Subset { shared_with: vec![0.0; relevance.len()], ..Subset::default() };
    loop {
        while let Some(&pick) = ledger.picks().get(subset.size) {
            let others = [&members[..], &waiting, ledger.picks()].concat();
            let correlations = merit.between(pick, &others, &others, context)?;
            subset.join(pick, relevance[pick], others.iter().zip(&correlations));
            let mut correlations = correlations[members.len()..].iter();
            waiting.retain(|&column| {
                let is_covered =
                    correlations.next().is_some_and(|&r| tied_with(r) > relevance[column])
                        && grains.may_cover(pick, column);
                if is_covered {
                    ledger.set_aside(column, Reason::Redundant(Some(pick)));
                }
                !is_covered
            });
        }
        let merit_with = |column: usize| subset.merit_with(column, relevance[column]);
        let best = members.iter().map(|&column| merit_with(column)).fold(0.0, f64::max);
        let next = match members.iter().position(|&column| merit_with(column) >= tied_with(best)) {
            _ if ledger.is_full() => break,
            Some(place) => members.remove(place),
            None if locally_predictive && !waiting.is_empty() => waiting.remove(0),
            None => break,
        };
        ledger.pick(next, merit_with(next))?;
    }
    if !locally_predictive {
        waiting.into_iter().for_each(|column| ledger.set_aside(column, Reason::NotNeeded));
    }
    ledger.drop_doubtful_picks();
    ledger.fill_floor()?;
    let mut selection = ledger.finish()?;
    let Some(found) = found else { return Ok(Outcome { selection, score: 0.0, evaluations: 0 }) };
    if matches!(found.selection.stop, Stop::Evaluations | Stop::Time) {
        selection.stop = found.selection.stop;
    }
    Ok(Outcome { selection, ..found })
}

/// The sums behind the merit of the picks so far.
#[derive(Default)]
struct Subset {
    size: usize,
    relevance: f64,
    shared: f64,
    /// Each column's sum of `r` with the picks.
    shared_with: Vec<f64>,
}

impl Subset {
    fn join<'a>(
        &mut self,
        column: usize,
        relevance: f64,
        others: impl Iterator<Item = (&'a usize, &'a f64)>,
    ) {
        self.size += 1;
        self.relevance += relevance;
        self.shared += self.shared_with[column];
        others.for_each(|(&other, r)| self.shared_with[other] += r);
    }

    fn merit_with(&self, column: usize, relevance: f64) -> f64 {
        let spread = (self.size + 1) as f64 + 2.0 * (self.shared + self.shared_with[column]);
        (self.relevance + relevance) / spread.sqrt()
    }
}

/// The source of `r`, a ledger whose scores are `r` with the target, and the columns' grains.
pub(super) fn correlations<'s: 'l, 'l>(
    source: &'s dyn Source,
    options: &'l Options,
    context: &'l Context,
) -> Result<(Correlation<'s>, Ledger<'l>, Grains)> {
    let outline = source.outline();
    let is_number = |j: usize| {
        !outline.categorical[j] || options.exclude.contains(&j) || options.groups == Some(j)
    };
    let all_numbers = matches!(outline.target, TargetOutline::Numbers(_))
        && (0..outline.n_columns()).all(is_number);
    if all_numbers && options.binning.is_none() {
        let numbers = Numbers::gather(source, options, ("CFS", "a binning"), context)?;
        let score =
            |summary: &Summary| (summary.f_test().explained / summary.pooled.squares).sqrt();
        let mut ledger = numbers.ledger(source, options, score, context)?;
        if !options.textbook {
            let (pvalues, assumption) =
                numbers.pvalues(source, options, (Compared::Means, true), context)?;
            ledger.gate(pvalues, assumption);
        }
        let correlation = Correlation::Numbers { source, summaries: numbers.summaries };
        return Ok((correlation, ledger, Grains::default()));
    }
    let testing = if options.textbook { Testing::Never } else { Testing::First };
    let evidence = Evidence::gather(source, options, Binning::Mdl, testing, context)?;
    let ledger = evidence.ledger(source, options, Association::symmetric_uncertainty, context);
    Ok((Correlation::Bins(evidence.information), ledger, evidence.grains))
}
