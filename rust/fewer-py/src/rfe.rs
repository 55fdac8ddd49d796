//! Recursive elimination by the native SVM or by a Python estimator.

use fewer::{Context, Error, Importances, LinearSvm, Pace, Rfe, Size};
use pyo3::prelude::*;

use crate::data::Data;
use crate::job::{Job, to_python};
use crate::models::{Native, Split, read_folds};
use crate::search::carried;
use crate::selection::Plain;

/// `fewer._wrappers.rfe.Elimination`.
#[derive(FromPyObject)]
struct Elimination {
    size: Option<usize>,
    min_size: usize,
    step: f64,
    include: Vec<usize>,
    exclude: Vec<usize>,
    groups: Vec<Vec<usize>>,
}

impl Elimination {
    fn native(self) -> Rfe {
        let Self { size, min_size, step, include, exclude, groups } = self;
        let pace = if step < 1.0 { Pace::Share(step) } else { Pace::Count(step as usize) };
        Rfe { size: size.map_or(Size::Auto, Size::Count), min_size, pace, include, exclude, groups }
    }
}

/// A Python function from columns to their importances and a held-out score.
struct Weigh {
    n_columns: usize,
    function: Py<PyAny>,
}

impl Importances for Weigh {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.n_columns
    }

    fn fit(&mut self, columns: &[usize], _: &Context) -> Result<(Vec<f64>, Option<f64>), Error> {
        Python::attach(|py| self.function.bind(py).call1((columns,))?.extract()).map_err(carried)
    }
}

#[pyfunction]
fn svm_curves(
    data: Data,
    native: Native,
    owners: Vec<usize>,
    folds: Vec<Split>,
    rfe: Elimination,
    job: Job,
) -> PyResult<Vec<Vec<f64>>> {
    let (svm, rfe, folds) = (svm(&native, owners)?, rfe.native(), read_folds(&folds)?);
    data.run(&job, |data, context| svm.curves(data, &rfe, &folds, context))
}

#[pyfunction]
fn eliminate_svm(
    data: Data,
    native: Native,
    owners: Vec<usize>,
    curves: Vec<Vec<f64>>,
    rfe: Elimination,
    job: Job,
) -> PyResult<Plain> {
    let (svm, rfe) = (svm(&native, owners)?, rfe.native());
    data.run(&job, |data, context| svm.run(data, &rfe, &curves, context)).map(Plain)
}

fn svm(native: &Native, owners: Vec<usize>) -> PyResult<LinearSvm> {
    let (c, scorer) = (native.model.get("c")?, Some(native.scorer()?));
    Ok(LinearSvm { c, standardized: native.standardized, scorer, owners })
}

#[pyfunction]
fn elimination_curve(
    py: Python,
    n_columns: usize,
    weigh: Py<PyAny>,
    rfe: Elimination,
    job: Job,
) -> PyResult<Vec<f64>> {
    let mut model = Weigh { n_columns, function: weigh };
    job.run(py, |context| rfe.native().curve(&mut model, context))?
        .map_err(|error| to_python(error, None))
}

#[pyfunction]
fn eliminate(
    py: Python,
    n_columns: usize,
    weigh: Py<PyAny>,
    curves: Vec<Vec<f64>>,
    rfe: Elimination,
    job: Job,
) -> PyResult<Plain> {
    let mut model = Weigh { n_columns, function: weigh };
    let selection = job.run(py, |context| rfe.native().run(&mut model, &curves, context))?;
    selection.map(Plain).map_err(|error| to_python(error, None))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(svm_curves, module)?)?;
    module.add_function(wrap_pyfunction!(eliminate_svm, module)?)?;
    module.add_function(wrap_pyfunction!(elimination_curve, module)?)?;
    module.add_function(wrap_pyfunction!(eliminate, module)?)
}
