//! Turns a selection into plain Python and NumPy data.

use fewer::{Assumption, Dependence, Reason, Selection};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

/// Converts to the dictionary that `fewer._base.Selection` describes.
pub struct Plain(pub Selection);

impl<'py> IntoPyObject<'py> for Plain {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let Selection { picks, path, scores, pvalues, reasons, stop, assumption, .. } = self.0;
        let related = |reason: &Reason| reason.related_to().map_or(-1, |pick| pick as isize);
        let mut names: Vec<(&str, Bound<PyString>)> = Vec::new();
        let name = |reason: &Reason| {
            let name = reason.name();
            let known = names.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                names.push((name, PyString::new(py, name)));
                names.len() - 1
            });
            names[known].1.clone()
        };
        let steps = path.into_iter().map(|s| (s.added, s.removed, s.score, s.fold_scores, s.cost));
        let plain = PyDict::new(py);
        plain.set_item("picks", picks)?;
        plain.set_item("path", steps.collect::<Vec<_>>())?;
        plain.set_item("scores", scores.map(|scores| PyArray1::from_vec(py, scores)))?;
        plain.set_item("pvalues", pvalues.map(|pvalues| PyArray1::from_vec(py, pvalues)))?;
        plain.set_item("reasons", reasons.iter().map(name).collect::<Vec<_>>())?;
        plain.set_item("related", PyArray1::from_iter(py, reasons.iter().map(related)))?;
        plain.set_item("stop", stop.name())?;
        plain.set_item("assumption", assumption.map(plain_assumption))?;
        Ok(plain)
    }
}

/// `fewer._null.Assumption`.
pub type PlainAssumption = (&'static str, Option<usize>, f64, bool, f64);

pub fn plain_assumption(assumption: Assumption) -> PlainAssumption {
    let (kind, column, size) = match assumption.dependence {
        Dependence::Groups { column, size } => ("groups", column, size),
        Dependence::Runs { length } => ("runs", None, length),
        Dependence::Series => ("series", None, 1.0),
        _ => ("independent", None, 1.0),
    };
    (kind, column, size, assumption.is_weighted, assumption.effective_rows)
}
