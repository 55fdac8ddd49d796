//! Tests every column against chance, on bins that have not seen the labels.

use super::Options;
use crate::binning::{Binning, Bins};
use crate::measures::independence::{Column, Outcomes, Test, Tester};
use crate::measures::null::{Null, Scope};
use crate::measures::numeric::summarize;
use crate::measures::scores::welch_pvalue;
use crate::measures::significance::{discoveries, map_tables};
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{Cells, Counts, Labels, Source, TargetOutline};
use crate::{Context, Dataset, Result, Size};

/// Below this many rows the outer bins are as short as tails.
const ROWS_FOR_TAILS: f64 = 256.0;
/// Below this many rows the bins are so few that they cost a trend much of its power, and a column
/// that may have one is tested again on this many, where the tests decide what stays.
const ROWS_FOR_COARSE_BINS: f64 = 1200.0;
const FINE_BINS: usize = 32;
/// A p-value up to this may be a finding.
pub(super) const SUSPECT: f64 = 0.05;

/// Each column's tests, and the null that they were made under.
pub(crate) struct Gate {
    pub outcomes: Vec<Outcomes>,
    pub null: Null,
}

/// The rows of a source as tests weight them.
pub(super) struct Tested<'a> {
    source: &'a dyn Source,
    reweighted: Option<Dataset<'a>>,
}

impl<'a> Tested<'a> {
    pub fn new(source: &'a dyn Source) -> Result<Self> {
        let reweighted = source.in_memory().map(Dataset::for_tests).transpose()?.flatten();
        Ok(Self { source, reweighted })
    }

    /// Whether scores weight the rows in another way.
    pub fn differs(&self) -> bool {
        self.reweighted.is_some()
    }

    pub fn source(&self) -> &dyn Source {
        self.reweighted.as_ref().map_or(self.source, |data| data)
    }

    /// A survey of the source, for these weights.
    pub fn survey(&self, survey: &Survey) -> Survey {
        let outline = self.reweighted.as_ref().map_or(survey.outline.clone(), Dataset::outline);
        Survey { outline, ..survey.clone() }
    }
}

impl Gate {
    /// Tests `columns` of `source`, which has its weights for tests, and returns their bins too.
    pub fn run<'a>(
        source: &'a dyn Source,
        survey: &Survey,
        columns: &[usize],
        (rule, options): (Rule, &Options),
        context: &Context,
    ) -> Result<(Self, Box<dyn Counts + 'a>)> {
        let with_tails = survey.outline.weight >= ROWS_FOR_TAILS;
        let (bins, mut tails) =
            survey.bins_and_tails(source, columns, rule, with_tails, context)?;
        let labels = survey.labels(source, rule.n_bins, context)?;
        let counts = source.bin(&bins, &labels, context)?;

        let mut columns = columns.to_vec();
        columns.retain(|&column| bins[column].n_levels() > 1);
        let mut tests = Tests { source, survey, null: None, context };
        let mut outcomes = vec![Outcomes::default(); bins.len()];
        tests.on_bins(&*counts, &bins, &columns, &mut outcomes)?;
        let mut suspects = columns.clone();
        suspects.retain(|&column| outcomes[column].least() <= SUSPECT);
        let scope =
            Scope { columns: &columns, suspects: &suspects, is_order_used: !options.textbook };
        let null = Null::new(source, survey, scope, context)?;

        tests.null = Some(&null);
        let mut changed = columns.clone();
        changed.retain(|&column| !null.is_plain(column));
        tests.on_bins(&*counts, &bins, &changed, &mut outcomes)?;
        if with_tails {
            tests.on_tails(&mut tails, &labels, &mut outcomes)?;
        }
        if survey.outline.weight < ROWS_FOR_COARSE_BINS && options.size == Size::Auto {
            // Finer bins change the outcome only of a column near the cut.
            let pvalues: Vec<f64> = outcomes.iter().map(Outcomes::pvalue).collect();
            let passed = discoveries(&pvalues, &columns, options.alpha);
            let found = columns.iter().filter(|&&column| passed[column]).count();
            let cut = options.alpha * (found + 1) as f64 / columns.len() as f64;
            let is_tiny = survey.outline.weight <= 2.0 * FINE_BINS as f64;
            columns.retain(|&column| {
                let own = &outcomes[column];
                let is_in_reach = is_tiny || own.least() <= cut.powf(0.4).min(SUSPECT);
                own.get(Test::Shift).is_some() && pvalues[column] > cut / 100.0 && is_in_reach
            });
            tests.on_fine_bins(&columns, !with_tails, &mut outcomes)?;
        }
        Ok((Self { outcomes, null }, counts))
    }

    /// Each column's p-value, where `of` gives it from the tests over all rows.
    pub fn pvalues(&self, of: impl Fn(&Outcomes) -> f64) -> Vec<f64> {
        self.outcomes.iter().enumerate().map(|(j, own)| self.null.with_groups(j, of(own))).collect()
    }
}

struct Tests<'a> {
    source: &'a dyn Source,
    survey: &'a Survey,
    null: Option<&'a Null>,
    context: &'a Context<'a>,
}

impl Tests<'_> {
    fn tester(&self) -> Tester {
        Tester::new(matches!(self.survey.outline.target, TargetOutline::Numbers(_)))
    }

    fn column(&self, column: usize, bins: &[Bins]) -> Column {
        let is_category = self.survey.outline.categorical[column];
        Column {
            ordered: if is_category { 0 } else { bins[column].cuts().len() + 1 },
            effect: self.null.map(|null| null.effect(column)).unwrap_or_default(),
            heaviest_row: self.null.map_or(1.0, |null| null.heaviest_row),
        }
    }

    fn on_bins(
        &self,
        counts: &dyn Counts,
        bins: &[Bins],
        columns: &[usize],
        outcomes: &mut [Outcomes],
    ) -> Result<()> {
        let test = |tester: &mut Tester, j, table: &Cells| tester.all(table, self.column(j, bins));
        let found = map_tables(counts, columns, self.context, || self.tester(), test)?;
        columns.iter().zip(found).for_each(|(&column, found)| outcomes[column] = found);
        Ok(())
    }

    /// Tails are counted in the sample that they were cut from.
    fn on_tails(
        &self,
        tails: &mut [Bins],
        labels: &Labels,
        outcomes: &mut [Outcomes],
    ) -> Result<()> {
        (tails.iter_mut().zip(&*outcomes))
            .filter(|(_, own)| own.is_decided())
            .for_each(|(tails, _)| *tails = Bins::default());
        let columns: Vec<usize> = (0..tails.len()).filter(|&j| tails[j].n_levels() > 1).collect();
        if columns.is_empty() {
            return Ok(());
        }
        let sample = self.source.sample(self.context)?;
        let counts = sample.bin(tails, labels, self.context)?;
        let test =
            |tester: &mut Tester, j, table: &Cells| tester.tails(table, self.column(j, tails));
        let found = map_tables(&*counts, &columns, self.context, || self.tester(), test)?;
        columns.iter().zip(found).for_each(|(&j, pvalue)| outcomes[j].set(Test::Tail, pvalue));
        Ok(())
    }

    fn on_fine_bins(
        &self,
        columns: &[usize],
        with_tails: bool,
        outcomes: &mut [Outcomes],
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        let Self { survey, context, .. } = *self;
        let sample = self.source.sample(context)?;
        let rule = Rule { binning: Binning::Quantile, n_bins: Some(FINE_BINS), exact: false };
        let bins = survey.bins(&sample, columns, rule, context)?;
        let counts = sample.bin(&bins, &survey.labels(&sample, rule.n_bins, context)?, context)?;
        let test = |tester: &mut Tester, j, table: &Cells| {
            let (column, mut own) = (self.column(j, &bins), outcomes[j]);
            let trends = tester.trends(table, column);
            [Test::Shift, Test::Spread]
                .into_iter()
                .for_each(|test| own.set(test, trends.get(test)));
            if with_tails {
                own.set(Test::Tail, tester.tails(table, column));
            }
            (
                own,
                column.ordered > 0
                    && self.null.is_some_and(|null| null.is_plain(j))
                    && is_separated(table),
            )
        };
        let mut separated = Vec::new();
        for (&j, (own, is_separated)) in
            columns.iter().zip(map_tables(&*counts, columns, context, || self.tester(), test)?)
        {
            outcomes[j] = own;
            separated.extend(is_separated.then_some(j));
        }
        // Ranks can say no more of classes that do not overlap, but the width of the gap can.
        for (&j, summary) in separated.iter().zip(summarize(&sample, &separated, &[], context)?.0) {
            let by_gap = summary.f_test().pvalue(1.0).max(welch_pvalue(&summary, 1.0));
            let by_ranks = outcomes[j].get(Test::Shift).unwrap_or(1.0);
            outcomes[j].set(Test::Shift, Some(by_ranks.min(by_gap)));
        }
        Ok(())
    }
}

/// Whether a column with few ties has all of one class below all of the only other.
fn is_separated(table: &Cells) -> bool {
    let (cells, levels) = (&table.0, table.levels().count());
    let rows: f64 = cells.iter().map(|cell| cell.weight).sum();
    cells.len() == levels
        && cells.chunk_by(|a, b| a.key == b.key).count() == 2
        && levels as f64 >= 0.75 * rows.min(FINE_BINS as f64)
}
