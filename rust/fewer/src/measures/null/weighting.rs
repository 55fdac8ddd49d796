//! What uneven weights cost beyond Kish's rule, when the heavy rows crowd into some levels.

use super::DesignEffect;
use super::contrasts::{Kind, each, level_scores, sum};
use crate::binning::{Binning, bin_count};
use crate::measures::information::ratio;
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{Cells, Labels, Source, TargetOutline};
use crate::{Context, Dataset, Result};

/// The design effect of each of `columns`, for `data` with its weights for tests.
pub(super) fn effects(
    data: &Dataset,
    survey: &Survey,
    columns: &[usize],
    context: &Context,
) -> Result<Vec<DesignEffect>> {
    let mut squares = vec![0.0; data.table().n_rows()];
    for &row in data.rows() {
        squares[row as usize] = data.weight(row).powi(2) / data.frequency(row);
    }
    let squared = data.clone().without_importances()?.with_frequencies(&squares)?;
    let n_bins = bin_count(None, survey.outline.weight)?;

    let labels = survey.labels(data, None, context)?;
    let is_ordered = matches!(survey.outline.target, TargetOutline::Numbers(_));
    let kind = Kind { is_ordered, has_missing: false, n_bins };
    let target = effect(&labels.totals(data), &labels.totals(&squared), kind);

    let rule = Rule { binning: Binning::Quantile, n_bins: None, exact: false };
    let bins = Survey::new(data, columns, &[], context)?.bins(data, columns, rule, context)?;
    let [plain, squared] =
        [data, &squared].map(|data| data.histograms(columns, &bins, &Labels::none(), context));
    let of_column = |((&column, plain), squared): ((&usize, Cells), Cells)| {
        let totals = |table: Cells| {
            let mut totals = vec![0.0; bins[column].n_levels()];
            table.0.iter().for_each(|cell| totals[cell.level as usize] = cell.weight);
            totals
        };
        let is_ordered = !survey.outline.categorical[column];
        let kind = Kind { is_ordered, has_missing: bins[column].has_gaps(), n_bins };
        let own = effect(&totals(plain), &totals(squared), kind).times(target);
        own.max(DesignEffect::default())
    };
    Ok(columns.iter().zip(plain?).zip(squared?).map(of_column).collect())
}

/// From each level's sum of weights, and of their squares.
fn effect(totals: &[f64], squares: &[f64], kind: Kind) -> DesignEffect {
    let scores = level_scores(totals, kind);
    let spread = |weights: &[f64]| {
        sum(scores.iter().zip(weights).map(|(own, weight)| own.map(|score| score * score * weight)))
    };
    let lanes = each(&spread(squares), &spread(totals), ratio);
    let varying = lanes.iter().filter(|&&effect| effect > 0.0).count();
    DesignEffect::new(
        ratio(lanes.iter().sum(), varying as f64),
        lanes.into_iter().fold(0.0, f64::max),
    )
}

/// A comparison of classes is only as good as its smallest. This is the share of the effective rows
/// that is left where weights shrink some classes more than others.
pub(super) fn balance(data: &Dataset) -> f64 {
    let labels = data.classes();
    let mut counts = vec![0.0; labels.count];
    data.rows()
        .iter()
        .for_each(|&row| counts[labels.of(data, row) as usize] += data.frequency(row));
    let unevenness = |totals: &[f64]| {
        totals.iter().sum::<f64>() * totals.iter().map(|&total| ratio(1.0, total)).sum::<f64>()
    };
    (unevenness(&counts) / unevenness(&labels.totals(data))).min(1.0)
}
