//! The meaning of text columns.

use fewer::text::{self, Format, Meaning};
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyString};

use crate::job::named;

#[pyclass(module = "fewer._core")]
struct TextEvidence(text::Evidence);

#[pymethods]
impl TextEvidence {
    #[new]
    fn new(texts: Vec<PyBackedStr>) -> Self {
        Self(text::Evidence::of(texts.iter().map(|text| &**text)))
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(other.0.clone());
    }

    fn is_final(&self) -> bool {
        self.0.is_final()
    }

    /// The fields of `fewer._input.text.Reading`.
    fn meaning(&self) -> (&'static str, Vec<String>, bool) {
        let name =
            |format| Format::NAMES.iter().find(|own| own.1 == format).map_or("", |own| own.0);
        match self.0.meaning() {
            Meaning::Values(format) => (name(format), Vec::new(), false),
            Meaning::Ambiguous(format) => (name(format), Vec::new(), true),
            Meaning::Flag(labels) => ("flag", labels, false),
            _ => ("labels", Vec::new(), false),
        }
    }

    fn __getnewargs__(&self) -> (Vec<String>,) {
        (Vec::new(),)
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &postcard::to_stdvec(&self.0).map_err(damaged)?))
    }

    fn __setstate__(&mut self, state: &[u8]) -> PyResult<()> {
        self.0 = postcard::from_bytes(state).map_err(damaged)?;
        Ok(())
    }
}

fn damaged(error: postcard::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Each text's value, and the positions of those that are not in the format.
#[pyfunction]
fn read_texts<'py>(
    py: Python<'py>,
    texts: Vec<PyBackedStr>,
    format: &str,
) -> PyResult<(Bound<'py, PyArray1<f64>>, Vec<usize>)> {
    let (format, mut unread) = (named(format, &Format::NAMES)?, Vec::new());
    let read = |(position, text): (usize, &PyBackedStr)| {
        format.read(text).unwrap_or_else(|| {
            unread.push(position);
            f64::NAN
        })
    };
    Ok((PyArray1::from_iter(py, texts.iter().enumerate().map(read)), unread))
}

/// Each text's label, or `None` for a missing value.
#[pyfunction]
fn read_labels(py: Python<'_>, texts: Vec<PyBackedStr>) -> Vec<Option<Bound<'_, PyString>>> {
    texts.iter().map(|text| Some(PyString::new(py, &text::label(text)?))).collect()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("TEXT_FORMATS", Format::NAMES.map(|(name, _)| name).to_vec())?;
    module.add_class::<TextEvidence>()?;
    module.add_function(wrap_pyfunction!(read_texts, module)?)?;
    module.add_function(wrap_pyfunction!(read_labels, module)?)
}
