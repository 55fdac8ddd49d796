//! Binning for its own sake: the bins of every column, and the level of every value.

use std::sync::Mutex;

use super::cuts::Rule;
use super::survey::Survey;
use super::{Labels, Source};
use crate::binning::{Binning, Bins, between, bin_count, uniform};
use crate::context::lock;
use crate::error::ensure;
use crate::memory::zeros;
use crate::table::infinite;
use crate::{Context, Dataset, Result, Table, Target};

/// Finds the bins of every column. A category gets a level for each of its values.
///
/// `n_bins` of `None` suits the number of rows; MDL finds its own. Above 16,384 rows, unweighted
/// cuts come from a fixed sample.
///
/// ```
/// use fewer::{Binning, Context, Dataset, Table, Target};
///
/// let values = [1.0, 2.0, f64::NAN, 3.0, 4.0];
/// let data = Dataset::new(Table::new(&values[..])?, Target::None)?;
/// let bins = fewer::discretize(&data, Binning::Quantile, Some(2), &Context::default())?;
/// assert_eq!(bins[0].cuts(), [2.5]);
/// assert_eq!(values.map(|value| bins[0].level(value)), [0, 0, 2, 1, 1]);
/// # Ok::<(), fewer::Error>(())
/// ```
pub fn discretize(
    source: &dyn Source,
    binning: Binning,
    n_bins: Option<usize>,
    context: &Context,
) -> Result<Vec<Bins>> {
    let survey = Survey::of_all(source, &[], context)?;
    let columns: Vec<usize> = (0..survey.profiles.len()).collect();
    let mut bins =
        survey.bins(source, &columns, Rule { binning, n_bins, exact: false }, context)?;
    let n_bins = bin_count(n_bins, survey.outline.weight)?;
    // Counting tolerates the empty levels that shortcuts leave, and skips those of equal widths.
    // Here both would show, so they are put right.
    let mut doubtful = Vec::new();
    for (column, profile) in survey.profiles.iter().enumerate() {
        let is_category = survey.outline.categorical[column];
        if is_category || binning == Binning::Quantile {
            let fenced = bins[column].cuts().windows(2).any(|pair| pair[0].next_up() == pair[1]);
            doubtful.extend((fenced || profile.whole || is_category).then_some(column));
        } else if binning == Binning::Uniform && !profile.is_constant() {
            bins[column] = Bins::new(uniform(profile.min, profile.max, n_bins), profile.gaps > 0);
        }
    }
    for (&column, cells) in
        doubtful.iter().zip(source.histograms(&doubtful, &bins, &Labels::none(), context)?)
    {
        let cuts = bins[column].cuts();
        let occupied: Vec<usize> = cells
            .0
            .iter()
            .map(|cell| cell.level as usize)
            .filter(|&level| level <= cuts.len())
            .collect();
        let merged = occupied.windows(2).map(|pair| between(cuts[pair[0]], cuts[pair[1] - 1]));
        bins[column] = Bins::new(merged.collect(), bins[column].has_gaps());
    }
    Ok(bins)
}

/// The level of every value that the table stores, column after column.
pub fn encode(table: &Table, bins: &[Bins], context: &Context) -> Result<Vec<u32>> {
    let p = table.n_columns();
    ensure!(bins.len() == p, "there are bins for {} columns, but the table has {p}", bins.len());
    let stored =
        |column| table.as_sparse().map_or(table.n_rows(), |sparse| sparse.column(column).0.len());
    let mut levels = zeros((0..p).map(stored).sum())?;
    let mut rest = &mut levels[..];
    let slots: Vec<_> = (0..p)
        .map(|column| Mutex::new(rest.split_off_mut(..stored(column)).unwrap_or_default()))
        .collect();
    let columns: Vec<usize> = (0..p).collect();
    Dataset::new(table.clone(), Target::None)?.map_columns(
        &columns,
        3,
        context,
        || (),
        |(), column, stored| {
            if stored.values.iter().fold(false, |any, value| any | value.is_infinite()) {
                return Err(infinite(column));
            }
            lock(&slots[column])
                .iter_mut()
                .zip(stored.values)
                .for_each(|(level, &value)| *level = bins[column].level(value));
            Ok(())
        },
    )?;
    drop(slots);
    Ok(levels)
}
