//! Finds columns that all but determine the target.

use crate::binning::Binning;
use crate::measures::information::{Association, Information, ratio};
use crate::measures::numeric::summarize;
use crate::measures::scores::correlation;
use crate::selectors::evidence::Evidence;
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{By, Cell, Cells, Source, TargetOutline};
use crate::{Context, Dataset, Result};

/// What is suspect: this share of the target's entropy, this correlation with a numeric target, or
/// for two classes this area under the ROC curve.
const ENTROPY_SHARE: f64 = 0.9;
const CORRELATION: f64 = 0.99;
const AUC: f64 = 0.985;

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
        determined(&information, columns, context)?
    } else {
        summarize(sample, columns, &[], context)?
            .0
            .iter()
            .map(|summary| correlation(summary) >= CORRELATION)
            .collect()
    };
    let on_bins = match evidence.survey.outline.target {
        TargetOutline::Classes(_) => determined(&evidence.information, columns, context)?,
        _ => columns.iter().map(|&column| holds_the_entropy(&evidence.relevance[column])).collect(),
    };
    let verdicts = columns.iter().zip(closer.into_iter().zip(on_bins));
    Ok(verdicts.filter(|&(_, (closer, on_bins))| closer || on_bins).map(|(&j, _)| j).collect())
}

/// Whether each column all but determines the class. Of a rare class a flag can find every row, and
/// still hold much less than all of its entropy.
fn determined(
    information: &Information,
    columns: &[usize],
    context: &Context,
) -> Result<Vec<bool>> {
    let own = information.associations(columns, By::Class, context)?;
    let tables = information.counts().tables(columns, By::Class, context)?;
    let is_determined = |(own, table): (&Association, &Cells)| {
        // Many small levels separate a rare class by luck.
        holds_the_entropy(own) || (own.chance <= own.plain / 10.0 && auc(table) >= AUC)
    };
    Ok(own.iter().zip(&tables).map(is_determined).collect())
}

fn holds_the_entropy(column: &Association) -> bool {
    ratio(column.bits(), column.other_entropy() - column.chance) >= ENTROPY_SHARE
}

/// The area under the ROC curve of the levels in their best order; 0 unless there are two classes.
fn auc(table: &Cells) -> f64 {
    let first = table.0[0].key;
    let second = table.0.iter().map(|cell| cell.key).find(|&key| key != first);
    if table.0.iter().any(|cell| cell.key != first && Some(cell.key) != second) {
        return 0.0;
    }
    let split = |cells: &[Cell]| {
        let positives = cells.iter().find(|cell| cell.key == first).map_or(0.0, |cell| cell.weight);
        (positives, Cell::total(cells) - positives)
    };
    let mut levels: Vec<(f64, f64)> = table.levels().map(split).collect();
    levels.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
    let (mut all_positives, mut below, mut ordered_pairs) = (0.0, 0.0, 0.0);
    for (positives, negatives) in levels {
        ordered_pairs += positives * (below + negatives / 2.0);
        (all_positives, below) = (all_positives + positives, below + negatives);
    }
    ratio(ordered_pairs, all_positives * below)
}
