//! The first and last steps of every filter that compares rows.

use super::Options;
use super::gate::Gate;
use super::ledger::{Ledger, by_score, find_groups, guards};
use crate::error::ensure;
use crate::measures::independence::Outcomes;
use crate::measures::null::Blocks;
use crate::neighbors::Space;
use crate::tally::Source;
use crate::tally::survey::Survey;
use crate::{Assumption, Binning, Context, Dataset, Error, Reason, Result, Selection, Size};

/// All the rows of `source`, for a `method` that cannot work on tallies.
pub(crate) fn in_memory<'a>(source: &'a dyn Source, method: &str) -> Result<&'a Dataset<'a>> {
    source.in_memory().ok_or_else(|| {
        Error::Invalid(format!(
            "{method} needs all rows in memory, but these are streamed; load a sample of them, or \
             use MRMR, which works on streams"
        ))
    })
}

/// As [`in_memory`], for a method to which a row's weight means nothing.
pub(crate) fn unweighted<'a>(source: &'a dyn Source, method: &str) -> Result<&'a Dataset<'a>> {
    let data = in_memory(source, method)?;
    ensure!(data.weights().is_none(), "{method} does not take sample weights");
    Ok(data)
}

/// The survey, the guards, and the columns that are in the running or included.
pub(crate) fn varying(
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<(Survey, Vec<Option<Reason>>, Vec<usize>)> {
    let mut survey = Survey::of_all(data, &options.exclude, context)?;
    find_groups(&mut survey, data, options, context)?;
    // A gap has no value to differ in, so one value beside gaps is a constant here.
    let guards = guards(&survey, options, |j| survey.profiles[j].min >= survey.profiles[j].max);
    let is_used = |&column: &usize| matches!(guards[column], None | Some(Reason::Included));
    let columns = (0..guards.len()).filter(is_used).collect();
    Ok((survey, guards, columns))
}

/// The rows as points over the [`varying`] columns, and the guards.
pub(crate) fn points<'a>(
    data: &'a Dataset,
    options: &Options,
    context: &Context,
) -> Result<(Space<'a>, Vec<Option<Reason>>)> {
    let (survey, guards, columns) = varying(data, options, context)?;
    Ok((Space::new(data, &survey, columns, context)?, guards))
}

/// What a test by shuffles starts from: the blocks of rows that they move, and the tests on bins,
/// which see a plain relation better than a score of neighbours does.
pub(crate) struct ShuffleTests {
    pub blocks: Blocks,
    pub on_bins: Vec<f64>,
    pub assumption: Assumption,
}

impl ShuffleTests {
    pub fn new(
        data: &Dataset,
        survey: &Survey,
        columns: &[usize],
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let rule = Options::default().rule(Binning::Quantile);
        let (gate, _) = Gate::run(data, survey, columns, (rule, options), context)?;
        Ok(Self {
            blocks: gate.null.blocks_to_shuffle(data, survey, context)?,
            on_bins: gate.pvalues(Outcomes::pvalue),
            assumption: gate.null.assumption,
        })
    }

    /// Each column's p-value, where those `by_shuffles` get this `share` of the level.
    pub fn combined(&self, by_shuffles: &[f64], share: f64) -> Vec<f64> {
        let both = self.on_bins.iter().zip(by_shuffles);
        both.map(|(bins, own)| (bins / (1.0 - share)).min(own / share).min(1.0)).collect()
    }
}

/// Keeps the columns of the highest scores, where [`Size::Auto`] is half of all columns.
pub(crate) fn better_half(
    data: &Dataset,
    options: &Options,
    (guards, scores): (Vec<Option<Reason>>, Vec<f64>),
    context: &Context,
) -> Result<Selection> {
    let size = match options.size {
        Size::Auto => Size::Count((scores.len() / 2).max(options.min_size).max(1)),
        fixed => fixed,
    };
    let options = Options { size, ..options.clone() };
    let mut ledger = Ledger::new(data, &options, guards, scores, context);
    let order = by_score(ledger.candidates(), ledger.scores());
    ledger.pick_while(&order, |ledger| !ledger.is_full())?;
    ledger.finish()
}
