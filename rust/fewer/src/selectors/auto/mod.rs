//! The recommended selector.

mod advice;
mod leaks;
mod pairs;

use advice::Advice;

use super::evidence::{Evidence, Testing};
use super::greedy::{MAX_AUTO, Race, Tables};
use super::ledger::{Ledger, by_score, tied_with};
use super::{Criterion, Options};
use crate::measures::information::Association;
use crate::tally::Source;
use crate::{Binning, Context, Reason, Result, Selection, Size};

/// The shares of `alpha` for a column alone, for a column given all picks, and for pairs.
const ALPHA_SHARES: [f64; 3] = [0.7, 0.2, 0.1];
/// Up to this many picks, a column that beats chance and is not redundant is kept. Small tables
/// cannot prove that one more helps, and yet it mostly does.
const UNPROVEN: usize = 30;
/// How many of the most relevant columns are examined for a leak.
const SUSPECTS: usize = 10;

/// The outcome of [`auto_select`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AutoSelection {
    /// The picks and reasons. Its scores are each column's own information, in bits.
    pub selection: Selection,
    /// Each column that matters only beside a partner, with that partner.
    pub pairs: Vec<(usize, usize)>,
    /// Columns that all but determine the target, as a leaked copy of it would.
    pub leaks: Vec<usize>,
}

/// Selects with the method that picks best on most tables.
///
/// Each step adds the column with the highest sum of two scores. One is its information given one
/// pick at a time, halfway between CMIM's minimum and JMI's mean, which sees any shape of
/// dependence. The other is what it adds to all picks at once in a linear Gaussian model. A scan of
/// pairs brings in columns that matter only together. [`Size::Auto`] keeps the columns that beat
/// chance and are not redundant; past 30, each must also add to the picks significantly.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::{Context, Dataset, Options, Table, Target};
///
/// // Every combination of eight bits, and the exclusive or of two of them.
/// let x = Array2::from_shape_fn((256, 8), |(row, bit)| (row >> bit & 1) as u8);
/// let y: Vec<u8> = x.rows().into_iter().map(|row| row[2] ^ row[5]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let found = fewer::auto_select(&data, &Options::default(), &Context::default())?;
/// assert_eq!(found.selection.picks, [2, 5]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn auto_select(
    source: &dyn Source,
    options: &Options,
    context: &Context,
) -> Result<AutoSelection> {
    options.check(&source.outline())?;
    let [alone, linear, paired] = ALPHA_SHARES.map(|share| share * options.alpha);
    let options = &Options { alpha: alone, textbook: false, ..options.clone() };
    let evidence = Evidence::gather(source, options, Binning::Quantile, Testing::Beside, context)?;
    let mut ledger = evidence.ledger(source, options, Association::bits, context);
    let ranked = by_score(ledger.candidates(), ledger.scores());
    let passed = &evidence.tests.as_ref().expect("they were asked for").passed;
    let sample = source.sample(context)?;

    let suspects: Vec<usize> =
        ranked.iter().copied().filter(|&column| passed[column]).take(SUSPECTS).collect();
    let leaks = leaks::find(&evidence, &sample, &suspects, context)?;
    let known = [&options.include[..], &ranked].concat();
    let pairs = pairs::find(&sample, &known, passed, paired, context)?;
    let found = pairs.iter().map(|pair| (pair.column, pair.partner)).collect();

    let advice = Advice::new(
        &evidence,
        &sample,
        &known,
        pairs,
        linear / ranked.len().max(1) as f64,
        context,
    )?;
    let race = Race::new(Criterion::Blend, false, ledger.scores());
    let tables = Tables::new(Criterion::Blend, &evidence, context);
    Search { race, tables, advice, context }.run(&mut ledger, options.size)?;
    Ok(AutoSelection { selection: ledger.finish(evidence.pvalues())?, pairs: found, leaks })
}

struct Search<'a> {
    race: Race,
    tables: Tables<'a>,
    advice: Advice<'a>,
    context: &'a Context<'a>,
}

impl Search<'_> {
    fn run(mut self, ledger: &mut Ledger, size: Size) -> Result<()> {
        if size == Size::Auto {
            self.run_while_it_pays(ledger)?;
        }
        self.race.running = ledger.candidates();
        while ledger.is_short() || (size != Size::Auto && !ledger.is_full()) {
            self.advice.follow(ledger.picks(), &self.race.running)?;
            let Some((column, score)) = self.best(ledger, |_, _| true)? else { break };
            ledger.pick(column, score)?;
        }
        Ok(())
    }

    fn run_while_it_pays(&mut self, ledger: &mut Ledger) -> Result<()> {
        let mut doubted = ledger.candidates();
        self.race.running = ledger.contenders();
        doubted.retain(|column| self.race.running.binary_search(column).is_err());
        let mut applied = 0;
        while ledger.picks().len() < MAX_AUTO {
            let picks = ledger.picks().to_vec();
            self.advice.follow(&picks, &[&self.race.running[..], &doubted].concat())?;
            for &pick in &picks[applied..] {
                let covered = self.tables.redundant(&self.race.running, pick)?;
                let covered =
                    covered.into_iter().filter(|&column| !self.advice.vouches_for(column));
                self.retire(ledger, covered.collect(), Some(pick));
            }
            applied = picks.len();
            for column in doubted.extract_if(.., |column| self.advice.vouches_for(*column)) {
                ledger.set_aside(column, Reason::BeyondLimit);
                self.race
                    .running
                    .insert(self.race.running.partition_point(|&other| other < column), column);
            }
            self.race.update(&picks, &mut self.tables)?;
            let repeats =
                |&column: &usize| self.advice.repeats_the_picks(column, self.race.terms(column));
            self.retire(ledger, self.race.running.iter().copied().filter(repeats).collect(), None);

            let is_worthy = |search: &Self, column| {
                picks.len() < UNPROVEN || search.advice.adds_much(column, search.race.terms(column))
            };
            let Some((column, score)) = self.best(ledger, is_worthy)? else {
                self.retire(ledger, self.race.running.clone(), None);
                break;
            };
            ledger.pick(column, score)?;
        }
        Ok(())
    }

    /// Takes the best of the running columns that are `eligible`.
    fn best(
        &mut self,
        ledger: &Ledger,
        eligible: impl Fn(&Self, usize) -> bool,
    ) -> Result<Option<(usize, f64)>> {
        let picks = ledger.picks();
        self.context.report("selecting", picks.len(), None)?;
        self.race.update(picks, &mut self.tables)?;
        let score = |column| self.advice.score(column, self.race.score(column, picks.len()), picks);
        let running = self.race.running.iter().copied().filter(|&column| eligible(self, column));
        let scored: Vec<(usize, f64)> = running.map(|column| (column, score(column))).collect();
        let floor =
            tied_with(scored.iter().map(|&(_, score)| score).fold(f64::NEG_INFINITY, f64::max));
        let best = scored.into_iter().find(|&(_, score)| score >= floor);
        best.inspect(|&(column, _)| self.race.withdraw(&[column]));
        Ok(best)
    }

    fn retire(&mut self, ledger: &mut Ledger, columns: Vec<usize>, by: Option<usize>) {
        for &column in &columns {
            ledger.set_aside(
                column,
                Reason::Redundant(by.or_else(|| self.race.terms(column).closest)),
            );
        }
        self.race.withdraw(&columns);
    }
}
