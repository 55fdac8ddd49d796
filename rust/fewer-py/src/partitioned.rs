//! Streams and clusters whose parts Python reads, and the work of a cluster's tasks.

use std::hash::{DefaultHasher, Hash, Hasher};

use fewer::partitioned::{self, Batches, Cluster, Partitioned, Visit};
use fewer::{Context, Error, Source};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyTuple};

use crate::data::Data;
use crate::job::{Job, to_python};

/// What a filter is fitted on: `fewer._input.Data`, with rows in memory or in `parts`.
pub struct Input<'py>(Bound<'py, PyAny>);

impl<'py> FromPyObject<'_, 'py> for Input<'py> {
    type Error = PyErr;

    fn extract(data: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(data.to_owned()))
    }
}

impl Input<'_> {
    /// As [`Data::run`].
    pub fn run<T: Send>(
        &self,
        job: &Job,
        work: impl FnOnce(&dyn Source, &Context) -> fewer::Result<T> + Send,
    ) -> PyResult<T> {
        let parts = self.0.getattr("parts")?;
        if parts.is_none() {
            return self.0.extract::<Data>()?.run(job, |data, context| work(data, context));
        }
        let table = self.0.getattr("table")?;
        let shape = (table.getattr("n_rows")?.extract()?, table.getattr("n_columns")?.extract()?);
        let (is_stream, parts) = (parts.hasattr("read")?, Parts(parts.unbind()));
        let outcome = job.run(table.py(), |context| match is_stream {
            true => work(&Partitioned::stream(&parts, shape, context)?, context),
            false => work(&Partitioned::cluster(&parts, shape, context)?, context),
        })?;
        outcome.map_err(|error| to_python(error, Some(&table)))
    }
}

/// `fewer._lazy.stream.Stream` or `fewer._lazy.dask.DaskParts`.
struct Parts(Py<PyAny>);

fn raised(error: PyErr) -> Error {
    Error::Source(Box::new(error))
}

impl Batches for Parts {
    fn read(&self, columns: &[usize], visit: Visit) -> fewer::Result<()> {
        Python::attach(|py| {
            let batches = self.0.bind(py).call_method1("read", (columns,));
            for batch in batches.and_then(|batches| batches.try_iter()).map_err(raised)? {
                let data: Data = batch.and_then(|batch| batch.extract()).map_err(raised)?;
                let dataset = data.dataset().map_err(raised)?;
                py.detach(|| visit(&dataset))?;
            }
            Ok(())
        })
    }
}

impl Parts {
    fn call(
        &self,
        method: &str,
        request: &[u8],
        columns: Option<&[usize]>,
    ) -> fewer::Result<Vec<u8>> {
        let answer = Python::attach(|py| {
            let answer = match columns {
                Some(columns) => self.0.call_method1(py, method, (request, columns)),
                None => self.0.call_method1(py, method, (request,)),
            };
            Ok(answer?.extract::<Option<PyBackedBytes>>(py)?.map(|bytes| bytes.to_vec()))
        });
        answer.map(Option::unwrap_or_default).map_err(raised)
    }
}

impl Cluster for Parts {
    fn ask(&self, request: &[u8], columns: &[usize]) -> fewer::Result<Vec<u8>> {
        self.call("ask", request, Some(columns))
    }

    fn bin(&self, request: &[u8], columns: &[usize]) -> fewer::Result<()> {
        self.call("bin", request, Some(columns)).map(drop)
    }

    fn count(&self, request: &[u8]) -> fewer::Result<Vec<u8>> {
        self.call("count", request, None)
    }
}

fn plainly<T>(result: fewer::Result<T>) -> PyResult<T> {
    result.map_err(|error| to_python(error, None))
}

#[pyfunction]
fn answer(request: &[u8], data: Data, first_row: usize, job: Job) -> PyResult<Vec<u8>> {
    data.run(&job, |part, context| partitioned::answer(request, part, first_row, context))
}

#[pyfunction]
fn merge(py: Python, answers: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    plainly(py.detach(|| {
        partitioned::merge(&answers.iter().map(|answer| &answer[..]).collect::<Vec<_>>())
    }))
}

/// One part of a table in bins, as a worker keeps it.
#[pyclass(frozen, module = "fewer._core")]
struct Shard(partitioned::Shard);

#[pymethods]
impl Shard {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        plainly(partitioned::Shard::from_bytes(state)).map(Self)
    }

    #[staticmethod]
    fn of(request: &[u8], data: Data, job: Job) -> PyResult<Self> {
        data.run(&job, |part, context| partitioned::Shard::new(request, part, context)).map(Self)
    }

    fn count(&self, py: Python, request: &[u8], job: Job) -> PyResult<Vec<u8>> {
        plainly(job.run(py, |context| self.0.count(request, context))?)
    }

    /// A scheduler weighs this before it moves a shard.
    fn __sizeof__(&self) -> usize {
        self.0.size()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, [PyBytes::new(py, &plainly(self.0.to_bytes())?)])
    }
}

/// A whole number below 2^52 for each label, so that parts agree on codes without a dictionary.
#[pyfunction]
fn hash_labels(py: Python<'_>, labels: Vec<PyBackedStr>) -> Bound<'_, PyArray1<f64>> {
    let hash = |label: &PyBackedStr| {
        let mut hasher = DefaultHasher::new();
        str::hash(label, &mut hasher);
        (hasher.finish() >> 12) as f64
    };
    PyArray1::from_iter(py, labels.iter().map(hash))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Shard>()?;
    module.add_function(wrap_pyfunction!(answer, module)?)?;
    module.add_function(wrap_pyfunction!(merge, module)?)?;
    module.add_function(wrap_pyfunction!(hash_labels, module)?)
}
