//! The recommended selector.

mod advice;
mod leaks;
mod pairs;

use advice::Advice;

use super::evidence::{Evidence, Testing};
use super::gate::Tested;
use super::greedy::{Race, Tables};
use super::ledger::{Ledger, by_score, tied_with};
use super::{Criterion, Options};
use crate::measures::information::Association;
use crate::tally::Source;
use crate::{Binning, Context, Reason, Result, Selection, Size, Stop};

/// The shares of `alpha` for a column alone, for a column given all picks, and for pairs.
const ALPHA_SHARES: [f64; 3] = [0.7, 0.2, 0.1];
/// The most that [`Size::Auto`] picks.
const MAX_AUTO: usize = 1000;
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
/// chance and whose information the picks do not carry. With a count, near-copies of picks come last.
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
    let (passed, null) = (ledger.passed(), &evidence.gate.as_ref().expect("it was asked for").null);
    let sample = source.sample(context)?;

    let suspects: Vec<usize> =
        ranked.iter().copied().filter(|&column| passed[column]).take(SUSPECTS).collect();
    let leaks = leaks::find(&evidence, &sample, &suspects, context)?;
    let known = [&options.include[..], &ranked].concat();
    let tested = Tested::new(source)?;
    let (pairs, is_whole_scan) =
        pairs::find(&tested.source().sample(context)?, &known, (passed, null), paired, context)?;
    ledger.limit = (!is_whole_scan && options.size == Size::Auto).then_some(Stop::Pairs);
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
    let closest = vec![Closest::default(); ledger.scores().len()];
    Search { race, tables, advice, closest, compared: 0, context }
        .run(&mut ledger, options.size)?;
    Ok(AutoSelection { selection: ledger.finish()?, pairs: found, leaks })
}

/// What the picks so far have to do with a column.
#[derive(Clone, Copy, Default)]
struct Closest {
    /// The pick that carries the column, or else the one that explains most of it, and how much.
    pick: Option<usize>,
    explained: f64,
    is_carried: bool,
    is_copied: bool,
}

struct Search<'a> {
    race: Race,
    tables: Tables<'a>,
    advice: Advice<'a>,
    closest: Vec<Closest>,
    /// How many picks `closest` covers.
    compared: usize,
    context: &'a Context<'a>,
}

impl Search<'_> {
    fn run(mut self, ledger: &mut Ledger, size: Size) -> Result<()> {
        if size == Size::Auto {
            self.run_while_it_pays(ledger)?;
        }
        self.race.running = ledger.candidates();
        while ledger.is_short() || (size != Size::Auto && !ledger.is_full()) {
            self.follow(ledger.picks(), &[])?;
            let waits = |search: &Self, column: usize| {
                search.closest[column].is_copied && !search.advice.adds_much(column)
            };
            let has_better = self
                .race
                .running
                .iter()
                .any(|&column| ledger.passed()[column] && !waits(&self, column));
            let eligible = |search: &Self, column| !(has_better && waits(search, column));
            let Some((column, score)) = self.best(ledger, eligible)? else { break };
            ledger.pick(column, score)?;
        }
        Ok(())
    }

    fn run_while_it_pays(&mut self, ledger: &mut Ledger) -> Result<()> {
        let mut doubted = ledger.candidates();
        self.race.running = ledger.contenders();
        doubted.retain(|column| self.race.running.binary_search(column).is_err());
        loop {
            self.follow(ledger.picks(), &doubted)?;
            if self.advice.is_settled() {
                break;
            }
            let is_redundant = |&column: &usize| {
                let is_carried =
                    self.closest[column].is_carried && !self.advice.vouches_for(column);
                is_carried || self.advice.repeats_the_picks(column, self.race.terms(column))
            };
            self.retire(ledger, self.race.running.iter().copied().filter(is_redundant).collect());
            if self.advice.make_room(ledger.picks(), &self.race.running, ledger.scores())? {
                continue;
            }
            let failed = ledger.bound_noise();
            self.race.withdraw(&failed);
            doubted.extend(failed.iter().filter(|column| !ledger.picks().contains(column)));
            for column in doubted.extract_if(.., |column| self.advice.vouches_for(*column)) {
                ledger.vouch_for(column);
                self.race
                    .running
                    .insert(self.race.running.partition_point(|&other| other < column), column);
            }
            if ledger.picks().len() >= MAX_AUTO && !self.race.running.is_empty() {
                ledger.limit = Some(Stop::Picks);
                return Ok(());
            }
            let Some((column, score)) = self.best(ledger, |_, _| true)? else { break };
            if self.advice.vouches_for(column) {
                ledger.vouch_for(column);
            }
            ledger.pick(column, score)?;
        }
        // Those still running lose only because the picks are enough, so they count as findings.
        self.race.withdraw(&ledger.bound_noise());
        let rest = self.race.running.clone();
        ledger.drop_doubtful_picks();
        rest.iter().for_each(|&column| ledger.set_aside(column, Reason::NotNeeded));
        Ok(())
    }

    /// Accounts for new picks, in the running columns and as far as is cheap in the `doubted`.
    fn follow(&mut self, picks: &[usize], doubted: &[usize]) -> Result<()> {
        self.advice.follow(picks, &[&self.race.running[..], doubted].concat())?;
        for &pick in &picks[self.compared.min(picks.len())..] {
            let overlaps = self.tables.overlaps(&self.race.running, pick)?;
            for (&column, overlap) in self.race.running.iter().zip(overlaps) {
                let closest = &mut self.closest[column];
                if closest.pick.is_none()
                    || (overlap.is_carried, overlap.explained)
                        > (closest.is_carried, closest.explained)
                {
                    (closest.pick, closest.explained) = (Some(pick), overlap.explained);
                }
                closest.is_carried |= overlap.is_carried;
                closest.is_copied |= overlap.is_carried && overlap.is_near_copy;
            }
        }
        self.compared = picks.len();
        self.race.update(picks, &mut self.tables)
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

    fn retire(&mut self, ledger: &mut Ledger, columns: Vec<usize>) {
        for &column in &columns {
            ledger.set_aside(column, Reason::Redundant(self.closest[column].pick));
        }
        self.race.withdraw(&columns);
    }
}
