//! The greedy criteria (mRMR, CMIM, JMI and their kin), which share one loop.

mod correlations;
mod criterion;
mod race;
mod tables;

use correlations::Correlations;
pub use criterion::Criterion;
pub(super) use criterion::Terms;
pub(super) use race::Race;
use race::TermSource;
pub(super) use tables::Tables;

use super::Options;
use super::evidence::{Evidence, Testing};
use super::ledger::Ledger;
use super::numbers::{Compared, Numbers};
use crate::measures::information::Association;
use crate::measures::numeric::Summary;
use crate::tally::Source;
use crate::{Binning, Context, Reason, Result, Selection, Size, Stop};

/// The most that [`Size::Auto`] picks.
const MAX_AUTO: usize = 200;

/// Starts with the most relevant column, then adds the one that `criterion` scores highest.
///
/// With [`Size::Auto`] only columns that beat chance are candidates, a candidate retires once
/// some pick carries its information, and at most 200 are picked, which [`Stop::Picks`] reports.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Criterion, Dataset, Options, Table, Target};
///
/// // The class is made of two bits. Column 1 copies column 0, so it adds nothing.
/// let y: Vec<usize> = (0..400).map(|i| i % 4).collect();
/// let x = Array2::from_shape_fn((400, 3), |(i, j)| (y[i] >> (j / 2) & 1) as u8);
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let selection = fewer::greedy(&data, Criterion::Mid, &Options::count(2), &Context::default())?;
/// assert_eq!(selection.picks, [0, 2]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn greedy(
    source: &dyn Source,
    criterion: Criterion,
    options: &Options,
    context: &Context,
) -> Result<Selection> {
    let is_auto = options.size == Size::Auto;
    let testing = if options.textbook && !is_auto { Testing::Never } else { Testing::Beside };
    let gather = || Evidence::gather(source, options, Binning::Quantile, testing, context);
    if !criterion.is_numeric() {
        let evidence = gather()?;
        let mut ledger = evidence.ledger(source, options, Association::bits, context);
        let race =
            Race::new(criterion, !evidence.information.counts().is_remote(), ledger.scores());
        let tables = Some(Tables::new(criterion, &evidence, context));
        Search { race, tables, correlations: None, context }.run(&mut ledger, options.size)?;
        return ledger.finish();
    }
    let numbers = Numbers::gather(source, options, ("the F statistic", "method=\"MID\""), context)?;
    let f_test = |summary: &Summary| summary.f_test().statistic();
    let mut ledger = numbers.ledger(source, options, f_test, context)?;
    let (pvalues, assumption) =
        numbers.pvalues(source, options, (Compared::Means, is_auto), context)?;
    ledger.gate(pvalues, assumption);
    let evidence = is_auto.then(gather).transpose()?;
    Search {
        race: Race::new(criterion, false, ledger.scores()),
        tables: evidence.as_ref().map(|evidence| Tables::new(criterion, evidence, context)),
        correlations: Some(Correlations::new(criterion, source, &numbers.summaries, context)),
        context,
    }
    .run(&mut ledger, options.size)?;
    ledger.finish()
}

struct Search<'a> {
    race: Race,
    /// The terms, unless there are correlations, and the test for redundancy.
    tables: Option<Tables<'a>>,
    correlations: Option<Correlations<'a>>,
    context: &'a Context<'a>,
}

impl Search<'_> {
    fn run(mut self, ledger: &mut Ledger, size: Size) -> Result<()> {
        if size == Size::Auto {
            self.race.running = ledger.contenders();
            let mut applied = 0;
            loop {
                while let Some(&pick) = ledger.picks().get(applied) {
                    self.retire(ledger, pick)?;
                    applied += 1;
                }
                self.race.withdraw(&ledger.bound_noise());
                if applied >= MAX_AUTO && !self.race.running.is_empty() {
                    ledger.limit = Some(Stop::Picks);
                }
                if ledger.limit.is_some() || !self.step(ledger, None)? {
                    break;
                }
            }
            ledger.drop_doubtful_picks();
        }
        self.race.running = ledger.candidates();
        let total = if let Size::Count(count) = size {
            Some(count.min(self.race.running.len() + ledger.picks().len()))
        } else {
            None
        };
        while (ledger.is_short() || (total.is_some() && !ledger.is_full()))
            && self.step(ledger, total)?
        {}
        Ok(())
    }

    /// Offers the best candidate to the ledger. False if none is left.
    fn step(&mut self, ledger: &mut Ledger, total: Option<usize>) -> Result<bool> {
        self.context.report("selecting", ledger.picks().len(), total)?;
        let source: &mut dyn TermSource = match (&mut self.correlations, &mut self.tables) {
            (Some(correlations), _) => correlations,
            (None, tables) => tables.as_mut().expect("a search has one source of terms"),
        };
        let Some((column, score)) = self.race.winner(ledger.picks(), source)? else {
            return Ok(false);
        };
        ledger.pick(column, score)?;
        Ok(true)
    }

    fn retire(&mut self, ledger: &mut Ledger, pick: usize) -> Result<()> {
        let Some(tables) = &mut self.tables else { return Ok(()) };
        let overlaps = self.race.running.iter().zip(tables.overlaps(&self.race.running, pick)?);
        let redundant: Vec<usize> =
            overlaps.filter(|(_, overlap)| overlap.is_carried).map(|(&column, _)| column).collect();
        redundant
            .iter()
            .for_each(|&column| ledger.set_aside(column, Reason::Redundant(Some(pick))));
        self.race.withdraw(&redundant);
        Ok(())
    }
}
