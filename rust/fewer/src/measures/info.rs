//! Entropy and mutual information of discrete columns, from plain frequencies, in bits.
//!
//! ```
//! use fewer::ndarray::array;
//! use fewer::{Context, Dataset, Table, Target, info::Variables};
//!
//! let xor = array![[0u8, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]];
//! let data = Dataset::new(Table::new(xor.view())?, Target::None)?;
//! let variables = Variables::new(&data, None, &Context::default())?;
//! assert_eq!(variables.mutual_information(&[0], &[2], &[])?, 0.0);
//! assert_eq!(variables.mutual_information(&[0], &[2], &[1])?, 1.0);
//! # Ok::<(), fewer::Error>(())
//! ```

use ndarray::Array2;

use super::groups::Groups;
use super::information::{Association, Information, ratio, snap};
use crate::binning::{Binning, Bins};
use crate::error::ensure;
use crate::kernels::entropy::NLogN;
use crate::memory::zeros;
use crate::table::check_position;
use crate::tally::cuts::Rule;
use crate::tally::survey::Survey;
use crate::tally::{By, Labels, Source};
use crate::{Context, Dataset, Error, Result};

/// [`pairwise`] refuses more columns than this: the result would take over 20 GB.
const MAX_PAIRWISE: usize = 50_000;

/// Each value is a level, or with `n_bins` numbers fall in quantile bins.
fn bins(source: &dyn Source, n_bins: Option<usize>, context: &Context) -> Result<Vec<Bins>> {
    let mut survey = Survey::of_all(source, &[], context)?;
    let columns: Vec<usize> = (0..survey.profiles.len()).collect();
    if n_bins.is_none() {
        let is_continuous =
            |&column: &usize| !survey.profiles[column].whole && !survey.outline.categorical[column];
        if let Some(column) = columns.iter().copied().find(is_continuous) {
            let problem =
                "is continuous: it holds fractions. Give n_bins to cut it into bins".into();
            return Err(Error::Column { column, problem });
        }
        survey.outline.categorical.fill(true);
        survey.find_levels(source, &columns, context)?;
    }
    survey.bins(
        source,
        &columns,
        Rule { binning: Binning::Quantile, n_bins, exact: false },
        context,
    )
}

/// The columns of a dataset as discrete variables. A list of columns is their joint variable,
/// and a gap is a value of its own.
pub struct Variables<'a> {
    data: &'a Dataset<'a>,
    columns: Vec<Groups>,
    weight: f64,
    nlogn: NLogN,
}

impl<'a> Variables<'a> {
    /// Takes the values as they are and refuses fractions, or cuts numbers into `n_bins` quantiles.
    pub fn new(data: &'a Dataset<'a>, n_bins: Option<usize>, context: &Context) -> Result<Self> {
        let bins = bins(data, n_bins, context)?;
        let all: Vec<usize> = (0..bins.len()).collect();
        let weight = data.outline().weight;
        let columns = Groups::of_columns(data, &all, &bins, context)?;
        Ok(Self { data, columns, weight, nlogn: NLogN::new(weight) })
    }

    fn joint(&self, lists: &[&[usize]]) -> Result<Groups> {
        lists.concat().into_iter().try_fold(
            Groups::single(self.data.rows().len())?,
            |groups, column| {
                check_position(column, self.columns.len())?;
                groups.refined(&self.columns[column])
            },
        )
    }

    /// The sum of n log2 n over the joint variable's values.
    fn sum(&self, lists: &[&[usize]]) -> Result<i64> {
        if lists.iter().all(|list| list.is_empty()) {
            return Ok(self.nlogn.of(self.weight));
        }
        Ok(self.joint(lists)?.totals(self.data).into_iter().map(|total| self.nlogn.of(total)).sum())
    }

    fn bits(&self, sum: i64) -> f64 {
        snap(self.nlogn.bits(sum) / self.weight).max(0.0)
    }

    /// H(x | given).
    pub fn entropy(&self, x: &[usize], given: &[usize]) -> Result<f64> {
        Ok(self.bits(self.sum(&[given])? - self.sum(&[x, given])?))
    }

    /// I(x; y | given).
    pub fn mutual_information(&self, x: &[usize], y: &[usize], given: &[usize]) -> Result<f64> {
        let apart = self.sum(&[x, given])? + self.sum(&[y, given])?;
        Ok(self.bits(self.sum(&[x, y, given])? + self.sum(&[given])? - apart))
    }

    /// 2 I(x; y) / (H(x) + H(y)), or 0 if both are constant.
    pub fn symmetric_uncertainty(&self, x: &[usize], y: &[usize]) -> Result<f64> {
        let entropies = self.entropy(x, &[])? + self.entropy(y, &[])?;
        Ok(ratio(2.0 * self.mutual_information(x, y, &[])?, entropies).min(1.0))
    }

    /// The divergence of the distribution of `x` in the first `split` rows from that in the rest.
    pub fn kl_divergence(&self, x: &[usize], split: usize) -> Result<f64> {
        let groups = self.joint(&[x])?;
        let mut totals = [vec![0.0; groups.count], vec![0.0; groups.count]];
        for (&id, &row) in groups.ids.iter().zip(self.data.rows()) {
            totals[usize::from(row as usize >= split)][id as usize] += self.data.weight(row);
        }
        kl_divergence(&totals[0], &totals[1])
    }
}

/// The Kullback-Leibler divergence of `p` from `q`, two lists of frequencies of the same values.
/// It is infinite if `q` lacks a value that `p` has.
pub fn kl_divergence(p: &[f64], q: &[f64]) -> Result<f64> {
    let (sum_p, sum_q): (f64, f64) = (p.iter().sum(), q.iter().sum());
    ensure!(
        p.len() == q.len()
            && p.iter().chain(q).all(|f| f.is_finite() && *f >= 0.0)
            && sum_p * sum_q > 0.0,
        "two distributions need frequencies of the same values, none negative and not all 0"
    );
    let terms = p
        .iter()
        .zip(q)
        .filter(|(p, _)| **p > 0.0)
        .map(|(p, q)| p / sum_p * (p / sum_p / (q / sum_q)).log2());
    Ok(snap(terms.sum()).max(0.0))
}

/// What [`pairwise`] puts in row `i` and column `j`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairwise {
    /// I(i; j). The diagonal holds the entropies.
    MutualInformation,
    /// 2 I(i; j) / (H(i) + H(j)).
    SymmetricUncertainty,
    /// H(i | j).
    ConditionalEntropy,
}

/// A measure for every pair of columns. `n_bins` is as for [`Variables::new`].
pub fn pairwise(
    source: &dyn Source,
    measure: Pairwise,
    n_bins: Option<usize>,
    context: &Context,
) -> Result<Array2<f64>> {
    let outline = source.outline();
    let p = outline.n_columns();
    ensure!(
        p <= MAX_PAIRWISE,
        "a matrix of all pairs of {p} columns is too large; the limit is {MAX_PAIRWISE}"
    );
    let mut matrix: Vec<f64> = zeros(p * p)?;
    let counts = source.bin(&bins(source, n_bins, context)?, &Labels::none(), context)?;
    let information = Information::new(counts, 1, outline.weight, false);
    let columns: Vec<usize> = (0..p).collect();
    let value = |pair: &Association| match measure {
        Pairwise::MutualInformation => pair.plain,
        Pairwise::SymmetricUncertainty => pair.symmetric_uncertainty(),
        Pairwise::ConditionalEntropy => pair.joint_entropy,
    };
    context.report("pairing", 0, None)?;
    let work = p * p * (outline.n_rows / 64 + 20);
    context.for_each(
        work,
        matrix.chunks_mut(p).enumerate(),
        || (),
        |(), (i, row)| {
            let pairs = information.associations(&columns[i..], By::Pivot(i), context)?;
            row[i..].iter_mut().zip(&pairs).for_each(|(slot, pair)| *slot = value(pair));
            Ok(())
        },
    )?;
    let mut matrix = Array2::from_shape_vec((p, p), matrix).expect("it has p * p values");
    for first in (0..p).step_by(64) {
        for j in first..p {
            (first..j.min(first + 64)).for_each(|i| matrix[[j, i]] = matrix[[i, j]]);
        }
    }
    if measure == Pairwise::ConditionalEntropy {
        let entropies = matrix.diag().to_owned();
        matrix -= &entropies;
        matrix.mapv_inplace(snap);
    }
    Ok(matrix)
}
