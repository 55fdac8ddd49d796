//! What the selectors that resample rows in Python need of the crate.

use numpy::PyArray1;
use pyo3::prelude::*;

use crate::data::Data;
use crate::job::Job;
use crate::selection::{PlainAssumption, plain_assumption};

#[pyclass(frozen, module = "fewer._core")]
struct Resampling(fewer::Resampling);

#[pymethods]
impl Resampling {
    #[new]
    fn new(data: Data, groups: Option<usize>, exclude: Vec<usize>, job: Job) -> PyResult<Self> {
        let options = fewer::Options { groups, exclude, ..Default::default() };
        data.run(&job, |data, context| fewer::Resampling::of(data, &options, context)).map(Self)
    }

    fn assumption(&self) -> PlainAssumption {
        plain_assumption(self.0.assumption)
    }

    fn identifiers(&self) -> Vec<usize> {
        self.0.identifiers.clone()
    }

    fn blocks<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<u32>>> {
        self.0.blocks().map(|blocks| PyArray1::from_vec(py, blocks))
    }

    fn permutation<'py>(&self, py: Python<'py>, seed: u64) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_vec(py, self.0.permutation(seed))
    }
}

#[pyfunction]
fn near_copies(data: Data, columns: Vec<usize>, job: Job) -> PyResult<Vec<usize>> {
    data.run(&job, |data, context| fewer::near_copies(data, &columns, context))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Resampling>()?;
    module.add_function(wrap_pyfunction!(near_copies, module)?)
}
