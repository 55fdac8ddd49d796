//! The filters on neighbours, and those without labels.

use fewer::Sampling;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::data::Data;
use crate::filters::Options;
use crate::job::Job;
use crate::selection::Plain;

/// The size of the sample, and the seed.
type Sample = (Option<usize>, u64);

fn sampling((rows, seed): Sample) -> Sampling {
    Sampling { rows, seed }
}

#[pyfunction]
fn relieff(data: Data, k: usize, sample: Sample, options: Options, job: Job) -> PyResult<Plain> {
    let (sampling, options) = (sampling(sample), options.native()?);
    data.run(&job, |data, context| fewer::relieff(data, k, sampling, &options, context)).map(Plain)
}

#[pyfunction]
fn multisurf(data: Data, sample: Sample, options: Options, job: Job) -> PyResult<Plain> {
    let (sampling, options) = (sampling(sample), options.native()?);
    data.run(&job, |data, context| fewer::multisurf(data, sampling, &options, context)).map(Plain)
}

/// A negative class is unknown.
#[pyfunction]
fn laplacian_score(
    data: Data,
    k: usize,
    classes: Option<PyReadonlyArray1<i64>>,
    sample: Sample,
    options: Options,
    job: Job,
) -> PyResult<Plain> {
    let (sampling, options) = (sampling(sample), options.native()?);
    let classes: Option<Vec<_>> =
        classes.map(|codes| codes.as_array().iter().map(|&code| code.try_into().ok()).collect());
    data.run(&job, |data, context| {
        fewer::laplacian_score(data, k, classes.as_deref(), sampling, &options, context)
    })
    .map(Plain)
}

#[pyfunction]
fn entropy_rank(data: Data, sample: Sample, options: Options, job: Job) -> PyResult<Plain> {
    let (sampling, options) = (sampling(sample), options.native()?);
    data.run(&job, |data, context| fewer::entropy_rank(data, sampling, &options, context))
        .map(Plain)
}

#[pyfunction]
fn principal_features(data: Data, options: Options, job: Job) -> PyResult<Plain> {
    let options = options.native()?;
    data.run(&job, |data, context| fewer::principal_features(data, &options, context)).map(Plain)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(relieff, module)?)?;
    module.add_function(wrap_pyfunction!(multisurf, module)?)?;
    module.add_function(wrap_pyfunction!(laplacian_score, module)?)?;
    module.add_function(wrap_pyfunction!(entropy_rank, module)?)?;
    module.add_function(wrap_pyfunction!(principal_features, module)?)
}
