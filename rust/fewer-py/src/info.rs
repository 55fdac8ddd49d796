//! The information measures.

use fewer::info::{self, Pairwise, Variables};
use numpy::PyArray2;
use pyo3::prelude::*;

use crate::data::Data;
use crate::job::{Job, named, to_python};

type Measure = fn(&Variables, &[usize], &[usize], &[usize]) -> fewer::Result<f64>;

/// A measure of the joint variables of three lists of columns, of which some may be empty.
#[pyfunction]
fn information(
    data: Data,
    measure: &str,
    columns: [Vec<usize>; 3],
    n_bins: Option<usize>,
    job: Job,
) -> PyResult<f64> {
    let measures: [(&str, Measure); 3] = [
        ("entropy", |all, x, given, _| all.entropy(x, given)),
        ("mutual_information", |all, x, y, given| all.mutual_information(x, y, given)),
        ("symmetric_uncertainty", |all, x, y, _| all.symmetric_uncertainty(x, y)),
    ];
    let (measure, [a, b, c]) = (named(measure, &measures)?, columns);
    data.run(&job, |data, context| measure(&Variables::new(data, n_bins, context)?, &a, &b, &c))
}

/// The divergence of the first `split` rows of a one-column table from the rest.
#[pyfunction]
fn sample_divergence(data: Data, split: usize, n_bins: Option<usize>, job: Job) -> PyResult<f64> {
    data.run(&job, |data, context| {
        Variables::new(data, n_bins, context)?.kl_divergence(&[0], split)
    })
}

#[pyfunction]
fn divergence(p: Vec<f64>, q: Vec<f64>) -> PyResult<f64> {
    info::kl_divergence(&p, &q).map_err(|error| to_python(error, None))
}

#[pyfunction]
fn pairwise<'py>(
    py: Python<'py>,
    data: Data,
    measure: &str,
    n_bins: Option<usize>,
    job: Job,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let measures = [
        ("mutual_information", Pairwise::MutualInformation),
        ("symmetric_uncertainty", Pairwise::SymmetricUncertainty),
        ("conditional_entropy", Pairwise::ConditionalEntropy),
    ];
    let measure = named(measure, &measures)?;
    let matrix = data.run(&job, |data, context| info::pairwise(data, measure, n_bins, context))?;
    Ok(PyArray2::from_owned_array(py, matrix))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(information, module)?)?;
    module.add_function(wrap_pyfunction!(sample_divergence, module)?)?;
    module.add_function(wrap_pyfunction!(divergence, module)?)?;
    module.add_function(wrap_pyfunction!(pairwise, module)?)
}
