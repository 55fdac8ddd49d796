//! The filters.

use fewer::{Criterion, Score, Size};
use pyo3::prelude::*;

use crate::bins::binning;
use crate::job::{Job, named};
use crate::partitioned::Input;
use crate::selection::Plain;

/// `fewer._filter.Options`.
#[derive(FromPyObject)]
pub struct Options {
    size: Option<usize>,
    min_size: usize,
    alpha: f64,
    include: Vec<usize>,
    exclude: Vec<usize>,
    binning: Option<String>,
    n_bins: Option<usize>,
    textbook: bool,
    groups: Option<usize>,
}

impl Options {
    pub fn native(self) -> PyResult<fewer::Options> {
        let Self { size, min_size, alpha, include, exclude, groups, n_bins, textbook, .. } = self;
        let size = size.map_or(Size::Auto, Size::Count);
        let binning = self.binning.as_deref().map(binning).transpose()?;
        Ok(fewer::Options {
            size,
            min_size,
            alpha,
            include,
            exclude,
            groups,
            binning,
            n_bins,
            textbook,
        })
    }
}

#[pyfunction]
fn greedy(data: Input, method: &str, options: Options, job: Job) -> PyResult<Plain> {
    use Criterion::*;
    let criteria = [
        ("MID", Mid),
        ("MIQ", Miq),
        ("FCD", Fcd),
        ("FCQ", Fcq),
        ("CMIM", Cmim),
        ("JMI", Jmi),
        ("JMIM", Jmim),
        ("DISR", Disr),
    ];
    let (criterion, options) = (named(method, &criteria)?, options.native()?);
    data.run(&job, |data, context| fewer::greedy(data, criterion, &options, context)).map(Plain)
}

#[pyfunction]
fn fcbf(data: Input, delta: f64, options: Options, job: Job) -> PyResult<Plain> {
    let options = options.native()?;
    data.run(&job, |data, context| fewer::fcbf(data, delta, &options, context)).map(Plain)
}

#[pyfunction]
fn rank(
    data: Input,
    criterion: &str,
    threshold: Option<f64>,
    options: Options,
    job: Job,
) -> PyResult<Plain> {
    let (score, options) = (named(criterion, Score::NAMES)?, options.native()?);
    data.run(&job, |data, context| fewer::rank(data, score, threshold, &options, context))
        .map(Plain)
}

/// The selection, the pairs and the leaks.
type Found = (Plain, Vec<(usize, usize)>, Vec<usize>);

#[pyfunction]
fn auto_select(data: Input, options: Options, job: Job) -> PyResult<Found> {
    let options = options.native()?;
    let found = data.run(&job, |data, context| fewer::auto_select(data, &options, context))?;
    Ok((Plain(found.selection), found.pairs, found.leaks))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(auto_select, module)?)?;
    module.add("CRITERIA", Score::NAMES.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
    module.add_function(wrap_pyfunction!(rank, module)?)?;
    module.add_function(wrap_pyfunction!(greedy, module)?)?;
    module.add_function(wrap_pyfunction!(fcbf, module)?)
}
