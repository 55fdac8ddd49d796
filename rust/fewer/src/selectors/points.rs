//! The first and last steps of every filter that compares rows.

use super::Options;
use super::ledger::{Ledger, by_score, guards};
use crate::error::ensure;
use crate::measures::shuffles;
use crate::measures::significance::discoveries;
use crate::neighbors::Space;
use crate::tally::Source;
use crate::tally::survey::Survey;
use crate::{Context, Dataset, Error, Reason, Result, Selection, Size};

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
    let survey = Survey::of_all(data, &options.exclude, context)?;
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

/// Sets aside the columns whose true scores, which come first, do not beat those of the shuffles.
/// Returns the p-values.
pub(crate) fn gate_by_shuffles(
    ledger: &mut Ledger,
    scores: &[Vec<f64>],
    options: &Options,
) -> Vec<f64> {
    let candidates = ledger.candidates();
    let pvalues = shuffles::pvalues(scores, &candidates);
    ledger.gate(&discoveries(&pvalues, &candidates, options.alpha));
    pvalues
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
    ledger.finish(None)
}
