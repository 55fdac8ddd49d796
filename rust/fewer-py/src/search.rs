//! Subset searches over measures, native models and Python estimators.

use std::path::PathBuf;
use std::time::Duration;

use fewer::objectives::{Batch, CrossValidated, Kind, Objective};
use fewer::search::*;
use fewer::{Context, Dataset, Error, Measure, Size};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;

use crate::data::Data;
use crate::filters::Options;
use crate::job::{Job, named};
use crate::models::{Described, Native, Split, read_folds};
use crate::partitioned::Input;
use crate::selection::Plain;

type AnySearch = SubsetSearch<Box<dyn Search>>;
type Found = (Plain, f64, usize);
/// The best subset so far, and the exception that ended the search early.
type Salvage = (Option<Found>, Option<Py<PyBaseException>>);

/// `fewer._plan.Plan`.
#[derive(FromPyObject)]
struct Plan<'py> {
    search: Described<'py>,
    seed: u64,
    max_evaluations: Option<usize>,
    max_time: Option<f64>,
}

/// `fewer._plan.Limits`.
#[derive(FromPyObject)]
struct Limits {
    size: Option<usize>,
    min_size: usize,
    include: Vec<usize>,
    exclude: Vec<usize>,
    groups: Vec<Vec<usize>>,
    costs: Option<Vec<f64>>,
    budget: Option<f64>,
    tol: Option<f64>,
    race: bool,
    checkpoint: Option<(PathBuf, String)>,
}

impl Plan<'_> {
    fn native(&self) -> PyResult<AnySearch> {
        let s = &self.search;
        let search: Box<dyn Search> = match s.0.as_str() {
            "Forward" => Box::new(Forward { floating: s.get("floating")? }),
            "Backward" => Box::new(Backward { floating: s.get("floating")? }),
            "PlusMinus" => Box::new(PlusMinus { plus: s.get("l")?, minus: s.get("r")? }),
            "Bidirectional" => Box::new(Bidirectional),
            "Beam" => Box::new(Beam { width: s.get("width")? }),
            "BestFirst" => Box::new(BestFirst { patience: s.get("patience")? }),
            "Exhaustive" => Box::new(Exhaustive),
            "BranchAndBound" => Box::new(BranchAndBound),
            "LasVegas" => Box::new(LasVegas { draws: s.get("n_iter")? }),
            "HillClimbing" => Box::new(HillClimbing {
                restarts: s.get("n_restarts")?,
                patience: s.get("patience")?,
            }),
            "Annealing" => Box::new(Annealing {
                steps: s.get("n_iter")?,
                restarts: s.get("n_restarts")?,
                temperature: s.get("temperature")?,
            }),
            "Genetic" => Box::new(Genetic {
                population: s.get("population_size")?,
                generations: s.get("n_generations")?,
                mutation: s.get("mutation_rate")?,
            }),
            _ => return Err(s.unknown()),
        };
        let time =
            self.max_time.map(|time| Duration::try_from_secs_f64(time).unwrap_or(Duration::MAX));
        Ok(SubsetSearch::new(search)
            .seed(self.seed)
            .max_evaluations(self.max_evaluations)
            .max_time(time))
    }

    fn within(&self, limits: Limits) -> PyResult<AnySearch> {
        let search = (self.native()?.size(limits.size.map_or(Size::Auto, Size::Count)))
            .min_size(limits.min_size)
            .include(limits.include)
            .exclude(limits.exclude)
            .groups(limits.groups)
            .costs(limits.costs)
            .budget(limits.budget)
            .tol(limits.tol)
            .race(limits.race);
        Ok(match limits.checkpoint {
            Some((path, fingerprint)) => search.checkpoint(path, fingerprint),
            None => search,
        })
    }
}

/// An exception as an error of the crate, which hands it back intact.
pub fn carried(error: PyErr) -> Error {
    Error::Source(Box::new(error))
}

/// `fewer._wrappers.fits.Fits`.
#[derive(FromPyObject)]
struct Fits {
    n_columns: usize,
    n_folds: usize,
    score: Py<PyAny>,
}

impl Objective for Fits {
    type Error = Error;

    fn n_columns(&self) -> usize {
        self.n_columns
    }

    fn n_folds(&self) -> usize {
        self.n_folds
    }

    fn kind(&self) -> Kind {
        Kind::Estimate
    }

    fn score(
        &mut self,
        batch: &Batch,
        _: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<(), Error> {
        let moves: Vec<_> = batch.moves.iter().map(|change| (change.add, change.remove)).collect();
        let folds: Vec<usize> = batch.folds.clone().collect();
        Python::attach(|py| {
            for scored in self.score.bind(py).call1((batch.parent, moves, folds))?.try_iter()? {
                let (i, fold, score) = scored?.extract()?;
                report(i, fold, score);
            }
            Ok(())
        })
        .map_err(carried)
    }
}

fn found(outcome: Outcome) -> Found {
    (Plain(outcome.selection), outcome.score, outcome.evaluations)
}

/// Runs a search on the objective that `make` builds, keeping its best subset whatever happens.
fn salvage(
    py: Python,
    (data, job): (&Data, &Job),
    search: &AnySearch,
    make: impl for<'a> FnOnce(
        &'a Dataset,
        &Context,
    ) -> fewer::Result<Box<dyn Objective<Error = Error> + 'a>>
    + Send,
) -> Salvage {
    let mut best = None;
    let result = data.run(job, |data, context| {
        let (outcome, result) = match search.run_or_salvage(&mut *make(data, context)?, context) {
            Ok(outcome) => (Some(outcome), Ok(())),
            Err((error, outcome)) => (outcome.map(|outcome| *outcome), Err(error)),
        };
        best = outcome;
        result
    });
    (best.map(found), result.err().map(|error| error.into_value(py)))
}

#[pyfunction]
fn search_measure(
    py: Python,
    data: Data,
    measure: &str,
    options: Options,
    plan: Plan,
    limits: Limits,
    job: Job,
) -> PyResult<Salvage> {
    let measures = [
        ("cfs", Measure::Cfs),
        ("consistency", Measure::Consistency),
        ("information", Measure::Information),
        ("mahalanobis", Measure::Mahalanobis),
        ("bhattacharyya", Measure::Bhattacharyya),
    ];
    let (measure, options) = (named(measure, &measures)?, options.native()?);
    Ok(salvage(py, (&data, &job), &plan.within(limits)?, |data, context| {
        measure.on(data, &options, context)
    }))
}

#[pyfunction]
fn search_model(
    py: Python,
    data: Data,
    native: Native,
    folds: Vec<Split>,
    plan: Plan,
    limits: Limits,
    job: Job,
) -> PyResult<Salvage> {
    let (model, scorer, folds) = (native.model()?, native.scorer()?, read_folds(&folds)?);
    let standardized = native.standardized;
    Ok(salvage(py, (&data, &job), &plan.within(limits)?, |data, context| {
        let objective = CrossValidated::new(data, model, scorer, &folds, context)?;
        Ok(Box::new(objective.standardized(standardized)))
    }))
}

#[pyfunction]
fn search_fits(
    py: Python,
    data: Data,
    fits: Fits,
    plan: Plan,
    limits: Limits,
    job: Job,
) -> PyResult<Salvage> {
    Ok(salvage(py, (&data, &job), &plan.within(limits)?, |_, _| Ok(Box::new(fits))))
}

#[pyfunction]
fn cfs(
    data: Input,
    plan: Plan,
    locally_predictive: bool,
    options: Options,
    job: Job,
) -> PyResult<Found> {
    let (search, options) = (plan.native()?, options.native()?);
    data.run(&job, |data, context| fewer::cfs(data, search, locally_predictive, &options, context))
        .map(found)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(search_measure, module)?)?;
    module.add_function(wrap_pyfunction!(search_model, module)?)?;
    module.add_function(wrap_pyfunction!(search_fits, module)?)?;
    module.add_function(wrap_pyfunction!(cfs, module)?)
}
