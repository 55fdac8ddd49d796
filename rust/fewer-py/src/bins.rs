//! Cut points, and the levels of values.

use fewer::{Binning, Bins};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::data::Data;
use crate::job::{Job, named};

pub fn binning(name: &str) -> PyResult<Binning> {
    named(
        name,
        &[("quantile", Binning::Quantile), ("uniform", Binning::Uniform), ("mdl", Binning::Mdl)],
    )
}

/// The cuts of each column.
#[pyfunction]
fn discretize<'py>(
    py: Python<'py>,
    data: Data,
    strategy: &str,
    n_bins: Option<usize>,
    job: Job,
) -> PyResult<Vec<Bound<'py, PyArray1<f64>>>> {
    let binning = binning(strategy)?;
    let bins = data.run(&job, |data, context| fewer::discretize(data, binning, n_bins, context))?;
    Ok(bins.iter().map(|bins| PyArray1::from_slice(py, bins.cuts())).collect())
}

/// The level of every stored value, column after column. A gap's level follows the last bin's.
#[pyfunction]
fn encode<'py>(
    py: Python<'py>,
    data: Data,
    cuts: Vec<PyReadonlyArray1<f64>>,
    job: Job,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let bins: Vec<Bins> =
        cuts.iter().map(|cuts| Bins::new(cuts.as_array().to_vec(), true)).collect();
    let levels = data.run(&job, |data, context| fewer::encode(data.table(), &bins, context))?;
    Ok(PyArray1::from_vec(py, levels))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(discretize, module)?)?;
    module.add_function(wrap_pyfunction!(encode, module)?)
}
