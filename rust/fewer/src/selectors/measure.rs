//! The measures of a subset, as objectives on a table.

use super::Options;
use super::cfs::correlations;
use crate::measures::groups::Groups;
use crate::objectives::Objective;
use crate::objectives::gaussian::{Distance, Gaussians};
use crate::objectives::merit::Merit;
use crate::objectives::partition::{Impurity, Partition};
use crate::tally::Source;
use crate::tally::survey::Survey;
use crate::{Binning, Context, Dataset, Error, Reason, Result};

/// What a subset is worth without a model. All but [`Cfs`](Self::Cfs) never rise when a column is
/// dropped.
///
/// ```
/// use fewer::ndarray::Array2;
/// use fewer::search::{Exhaustive, SubsetSearch};
/// use fewer::{Context, Dataset, Measure, Options, Table, Target};
///
/// let x = Array2::from_shape_fn((64, 6), |(i, j)| (i >> j) as u8 & 1);
/// let y: Vec<u8> = x.rows().into_iter().map(|row| row[1] ^ row[4]).collect();
/// let data = Dataset::new(Table::new(x.view())?, Target::classes(&y))?;
/// let context = Context::default();
/// let mut consistency = Measure::Consistency.on(&data, &Options::default(), &context)?;
/// let focus = SubsetSearch::new(Exhaustive).run(&mut *consistency, &context)?;
/// assert_eq!(focus.selection.picks, [1, 4]);
/// # Ok::<(), fewer::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The merit of [`cfs`](crate::cfs): high correlations with the target, low ones within.
    Cfs,
    /// The share of rows that are of the largest class among those with the same levels.
    Consistency,
    /// The mutual information of the target with the columns' joint variable, in bits.
    Information,
    /// The squared Mahalanobis distance between class means, under the pooled covariance.
    Mahalanobis,
    /// The Bhattacharyya distance between the classes' Gaussians.
    Bhattacharyya,
}

impl Measure {
    /// The measure on some data, without a correction for chance. Of the options, the bins and
    /// the excluded columns count. Searches leave out categories that only name the rows.
    pub fn on<'a>(
        self,
        data: &'a Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Box<dyn Objective<Error = Error> + 'a>> {
        let (binning, n_bins, exclude) = (options.binning, options.n_bins, options.exclude.clone());
        let options = Options { binning, n_bins, exclude, textbook: true, ..Options::default() };
        options.check_supervised(&data.outline())?;
        let distance = |distance| Gaussians::new(data, distance, context);
        Ok(match self {
            Self::Cfs => Box::new(merit(data, &options, context)?),
            Self::Consistency => {
                Box::new(partition(data, Impurity::Inconsistency, &options, context)?)
            }
            Self::Information => Box::new(partition(data, Impurity::Entropy, &options, context)?),
            Self::Mahalanobis => Box::new(distance(Distance::Mahalanobis)?),
            Self::Bhattacharyya => Box::new(distance(Distance::Bhattacharyya)?),
        })
    }
}

fn merit<'a>(data: &'a Dataset, options: &Options, context: &Context) -> Result<Merit<'a>> {
    let (correlation, ledger, _) = correlations(data, options, context)?;
    let (relevance, categorical) = (ledger.scores().to_vec(), data.table().categorical());
    let categories: Vec<usize> =
        (0..relevance.len()).filter(|&column| categorical[column]).collect();
    let mut merit = Merit::new(correlation, relevance, (0..categorical.len()).collect());
    merit.ineligible = identifiers(&Survey::new(data, &categories, &options.exclude, context)?);
    Ok(merit)
}

fn partition(
    data: &Dataset,
    impurity: Impurity,
    options: &Options,
    context: &Context,
) -> Result<Partition> {
    let survey = Survey::of_all(data, &options.exclude, context)?;
    let all: Vec<usize> = (0..survey.profiles.len()).collect();
    let rule = options.rule(options.binning.unwrap_or(Binning::Quantile));
    let columns =
        Groups::of_columns(data, &all, &survey.bins(data, &all, rule, context)?, context)?;
    let labels = survey.labels(data, options.n_bins, context)?;
    let (classes, weights) =
        data.rows().iter().map(|&row| (labels.of(data, row), data.weight(row))).unzip();
    Ok(Partition::new(impurity, columns, classes, weights, identifiers(&survey)))
}

fn identifiers(survey: &Survey) -> Vec<(usize, Reason)> {
    let columns = (0..survey.profiles.len()).filter(|&column| survey.is_identifier(column));
    columns.map(|column| (column, Reason::Identifier)).collect()
}
