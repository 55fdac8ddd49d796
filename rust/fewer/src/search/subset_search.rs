//! The entry point: a search, its constraints and its limits.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::Search;
use super::checkpoint::Checkpoint;
use super::driver::Driver;
use super::race::Race;
use super::records::Records;
use super::scorebook::{Halt, Scorebook};
use super::space::{Constraints, Space};
use crate::error::ensure;
use crate::objectives::{Batch, Kind, Objective};
use crate::{Context, Error, Reason, Selection, Size, Stop};

/// Finds a good subset of columns by one [`Search`] over any [`Objective`].
///
/// ```
/// use fewer::objectives::from_fn;
/// use fewer::search::{Forward, SubsetSearch};
/// use fewer::{Context, Size};
///
/// let worth = [0.1, 0.7, 0.0, 0.4];
/// let mut objective = from_fn(4, |columns| columns.iter().map(|&j| worth[j]).sum());
/// let search = SubsetSearch::new(Forward::default()).size(Size::Count(2));
/// let found = search.run(&mut objective, &Context::default())?;
/// assert_eq!(found.selection.picks, [1, 3]);
/// # Ok::<(), fewer::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SubsetSearch<S> {
    search: S,
    constraints: Constraints,
    tol: Option<f64>,
    max_evaluations: Option<usize>,
    max_time: Option<Duration>,
    race: bool,
    seed: u64,
    checkpoint: Option<(PathBuf, String)>,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The subset, the path to it and each column's reason.
    pub selection: Selection,
    /// The subset's score. It is optimistic, since the subset was chosen for it.
    pub score: f64,
    /// How many distinct subsets were scored.
    pub evaluations: usize,
}

impl<S: Search> SubsetSearch<S> {
    /// A search that chooses the size by the objective's [`Kind`], with no constraints or limits.
    pub fn new(search: S) -> Self {
        Self {
            search,
            constraints: Constraints::default(),
            tol: None,
            max_evaluations: None,
            max_time: None,
            race: false,
            seed: 0,
            checkpoint: None,
        }
    }

    /// How many columns to keep. A group counts as one.
    pub fn size(mut self, size: Size) -> Self {
        self.constraints.size = size;
        self
    }

    /// The least that [`Size::Auto`] keeps. A search never keeps fewer than one.
    pub fn min_size(mut self, min_size: usize) -> Self {
        self.constraints.min_size = min_size;
        self
    }

    /// Columns that are in every subset, with their groups. They count towards the size.
    pub fn include(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.constraints.include = columns.into_iter().collect();
        self
    }

    /// Columns that are in no subset, with their groups.
    pub fn exclude(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.constraints.exclude = columns.into_iter().collect();
        self
    }

    /// Columns that join and leave together. Any other column is a group of its own.
    pub fn groups(mut self, groups: Vec<Vec<usize>>) -> Self {
        self.constraints.groups = groups;
        self
    }

    /// The cost of each column. Costs add up.
    pub fn costs(mut self, costs: impl Into<Option<Vec<f64>>>) -> Self {
        self.constraints.costs = costs.into();
        self
    }

    /// The most that a subset may cost. A dearer one is never scored.
    pub fn budget(mut self, budget: impl Into<Option<f64>>) -> Self {
        self.constraints.budget = budget.into();
        self
    }

    /// With [`Size::Auto`], the gain that a step of [`Forward`](super::Forward),
    /// [`Backward`](super::Backward) or [`Beam`](super::Beam) must bring. For the other searches,
    /// and for monotone objectives, how far the answer may fall short of the best score.
    pub fn tol(self, tol: impl Into<Option<f64>>) -> Self {
        Self { tol: tol.into(), ..self }
    }

    /// The most subsets to score.
    pub fn max_evaluations(self, limit: impl Into<Option<usize>>) -> Self {
        Self { max_evaluations: limit.into(), ..self }
    }

    /// The time after which no more subsets are scored, except one if there is no answer yet.
    pub fn max_time(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { max_time: limit.into(), ..self }
    }

    /// Whether to drop a candidate once its first folds show that it cannot plausibly win.
    pub fn race(self, race: bool) -> Self {
        Self { race, ..self }
    }

    /// Fixes the choices of a random search. It is 0 unless set.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Appends scores to a file as they arrive, and takes those that it holds already.
    /// `fingerprint` names the objective and its data: a file with another one is refused.
    pub fn checkpoint(self, path: impl Into<PathBuf>, fingerprint: impl Into<String>) -> Self {
        Self { checkpoint: Some((path.into(), fingerprint.into())), ..self }
    }

    /// Runs the search.
    pub fn run<O: Objective + ?Sized>(
        &self,
        objective: &mut O,
        context: &Context,
    ) -> Result<Outcome, O::Error> {
        self.run_or_salvage(objective, context).map_err(|(error, _)| error)
    }

    /// As [`run`](Self::run), but an error comes with the best subset so far, if there is one.
    pub fn run_or_salvage<O: Objective + ?Sized>(
        &self,
        objective: &mut O,
        context: &Context,
    ) -> Result<Outcome, (O::Error, Option<Box<Outcome>>)> {
        let mut guarded = Guarded { objective, error: None };
        let mut driver = self.driver(&mut guarded, context).map_err(|e| (e.into(), None))?;
        let stop = driver.run(&self.search);
        let stop = stop.and_then(|stop| driver.scorebook.verify_checkpoint().map(|()| stop));
        let outcome =
            driver.conclude(self.search.has_order(), *stop.as_ref().unwrap_or(&Stop::Finished));
        let error = match (stop, guarded.error) {
            (_, Some(error)) => error,
            (Err(Halt::Failed(error)), _) => error.into(),
            _ => {
                let nothing = || Error::Invalid("the search scored no subset".into()).into();
                return outcome.ok_or_else(|| (nothing(), None));
            }
        };
        Err((error, outcome.map(Box::new)))
    }

    fn driver<'a>(
        &self,
        objective: &'a mut dyn Objective<Error = Halt>,
        context: &'a Context<'a>,
    ) -> Result<Driver<'a>, Error> {
        ensure!(objective.n_folds() > 0, "there are no folds to score on");
        ensure!(self.max_evaluations != Some(0), "max_evaluations must be at least 1");
        ensure!(self.tol.is_none_or(f64::is_finite), "tol must be a finite number");
        let space = Space::new(
            objective.n_columns(),
            &Constraints { ineligible: objective.ineligible(), ..self.constraints.clone() },
        )?;
        let records =
            Records::new(objective.kind(), space.floor..=space.ceiling, space.auto, self.tol);
        let mut scorebook = Scorebook::new(objective, context);
        scorebook.max_evaluations = self.max_evaluations;
        scorebook.deadline = self.max_time.and_then(|limit| Instant::now().checked_add(limit));
        scorebook.race = self.race.then(Race::default);
        if let Some((path, fingerprint)) = &self.checkpoint {
            scorebook.checkpoint = Some(Checkpoint::open(path, fingerprint)?);
        }
        Ok(Driver {
            without: vec![f64::NEG_INFINITY; space.n_units()],
            rng: Xoshiro256PlusPlus::seed_from_u64(self.seed),
            space,
            scorebook,
            records,
            path: Vec::new(),
            visited: Vec::new(),
            current: Vec::new(),
            settled: None,
        })
    }
}

/// Keeps an objective's error aside, so that the driver and the searches need no type parameter.
struct Guarded<'a, O: Objective + ?Sized> {
    objective: &'a mut O,
    error: Option<O::Error>,
}

impl<O: Objective + ?Sized> Guarded<'_, O> {
    fn keep(&mut self, error: O::Error) -> Halt {
        self.error.get_or_insert(error);
        Halt::Objective
    }
}

impl<O: Objective + ?Sized> Objective for Guarded<'_, O> {
    type Error = Halt;

    fn n_columns(&self) -> usize {
        self.objective.n_columns()
    }

    fn n_folds(&self) -> usize {
        self.objective.n_folds()
    }

    fn kind(&self) -> Kind {
        self.objective.kind()
    }

    fn score(
        &mut self,
        batch: &Batch,
        context: &Context,
        report: &mut dyn FnMut(usize, usize, f64),
    ) -> Result<(), Halt> {
        self.objective.score(batch, context, report).map_err(|error| self.keep(error))
    }

    fn ineligible(&self) -> Vec<(usize, Reason)> {
        self.objective.ineligible()
    }

    fn complexity(&mut self, columns: &[usize]) -> Result<f64, Halt> {
        self.objective.complexity(columns).map_err(|error| self.keep(error))
    }
}
