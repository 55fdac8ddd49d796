//! Runs crate code without the GIL, while Ctrl-C and the progress bar still work.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use fewer::{Context, Error, Progress};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Taking the GIL can mean waiting for another thread, so it is not done more often than this.
const POLL: Duration = Duration::from_millis(100);

/// `fewer._job.Job`.
#[derive(FromPyObject)]
pub struct Job {
    threads: Option<usize>,
    update: Py<PyAny>,
}

impl Job {
    /// Runs `work` with the GIL released. An exception from a signal handler or the progress
    /// callback cancels it, and is returned in place of its result.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce(&Context) -> T + Send) -> PyResult<T> {
        let raised = OnceLock::new();
        let polled = Mutex::new(Instant::now());
        let observer = |progress: Progress| {
            let Ok(mut polled) = polled.try_lock() else { return ControlFlow::Continue(()) };
            if polled.elapsed() >= POLL {
                if let Err(error) = Python::attach(|py| self.poll(py, progress)) {
                    raised.get_or_init(|| error);
                    return ControlFlow::Break(());
                }
                *polled = Instant::now();
            }
            ControlFlow::Continue(())
        };
        let outcome = py.detach(|| {
            let mut context = Context::default().with_observer(&observer);
            if let Some(threads) = self.threads {
                context = context.with_threads(threads);
            }
            catch_unwind(AssertUnwindSafe(|| work(&context)))
        });
        match raised.into_inner() {
            Some(error) => Err(error),
            None => {
                outcome.map_err(|_| PyRuntimeError::new_err("a bug in fewer: please report it"))
            }
        }
    }

    fn poll(&self, py: Python, progress: Progress) -> PyResult<()> {
        py.check_signals()?;
        self.update.call1(py, (progress.stage, progress.done, progress.total)).map(drop)
    }
}

/// The exception for an error of the crate. `table.describe(position)` names a column.
pub fn to_python(error: Error, table: Option<&Bound<PyAny>>) -> PyErr {
    match (error, table) {
        (Error::Column { column, problem }, Some(table)) => {
            match table.call_method1("describe", (column,)) {
                Ok(name) => PyValueError::new_err(format!("{name} {problem}")),
                Err(error) => error,
            }
        }
        (Error::Source(source), _) => match source.downcast::<PyErr>() {
            Ok(error) => *error,
            Err(other) => PyRuntimeError::new_err(other.to_string()),
        },
        (error @ Error::Memory { .. }, _) => PyMemoryError::new_err(error.to_string()),
        (Error::Cancelled, _) => PyKeyboardInterrupt::new_err(()),
        (error, _) => PyValueError::new_err(error.to_string()),
    }
}

/// The value that goes by `name`. Python has checked the names, and words the error for users.
pub fn named<T: Copy>(name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(known, _)| *known == name);
    found
        .map(|(_, value)| *value)
        .ok_or_else(|| PyValueError::new_err(format!("unknown name {name:?}")))
}
