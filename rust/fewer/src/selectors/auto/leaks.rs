//! Finds columns that all but determine the target.

use crate::binning::Binning;
use crate::measures::information::{Association, Information, ratio};
use crate::measures::numeric::summarize;
use crate::measures::scores::correlation;
use crate::selectors::evidence::Evidence;
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{By, Source, TargetOutline};
use crate::{Context, Dataset, Result};

/// The share of the target's entropy, and the correlation with a numeric target, that is suspect.
const ENTROPY_SHARE: f64 = 0.9;
const CORRELATION: f64 = 0.99;

/// Those of `columns` that are too good to be true.
pub(super) fn find(
    evidence: &Evidence,
    sample: &Dataset,
    columns: &[usize],
    context: &Context,
) -> Result<Vec<usize>> {
    // Quantile bins blur a threshold or a straight line, so each gets a second look.
    let closer: Vec<bool> = if matches!(evidence.survey.outline.target, TargetOutline::Classes(_)) {
        let survey = Survey::new(sample, columns, &[], context)?;
        let bins = survey.bins(
            sample,
            columns,
            Rule { binning: Binning::Mdl, n_bins: None, exact: false },
            context,
        )?;
        let counts = sample.bin(&bins, &evidence.labels, context)?;
        let information =
            Information::new(counts, evidence.labels.count, survey.outline.weight, true);
        information.associations(columns, By::Class, context)?.iter().map(is_determined).collect()
    } else {
        summarize(sample, columns, &[], context)?
            .0
            .iter()
            .map(|summary| correlation(summary) >= CORRELATION)
            .collect()
    };
    let leaks = columns
        .iter()
        .zip(closer)
        .filter(|&(&column, closer)| closer || is_determined(&evidence.relevance[column]));
    Ok(leaks.map(|(&column, _)| column).collect())
}

fn is_determined(column: &Association) -> bool {
    ratio(column.bits(), column.other_entropy() - column.chance) >= ENTROPY_SHARE
}
