//! Searches that walk from a subset to a random neighbour: one column added, dropped or swapped.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::driver::Change;
use super::records::Node;
use super::{Driver, Halt, Search};
use crate::error::ensure;

/// Neighbours that are scored together. It is fixed, so that a seed means one walk on any machine.
const BATCH: usize = 4;
/// Neighbours whose losses set the first temperature.
const PROBES: usize = 16;
/// The last temperature of a run, as a share of the first.
const COOLING: f64 = 0.01;

/// Moves to a random neighbour whenever that is no worse, and restarts once it is stuck.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HillClimbing {
    /// How many climbs follow the first, each from a random subset.
    pub restarts: usize,
    /// A climb ends after this many neighbours in a row without gain.
    pub patience: usize,
}

/// Simulated annealing: accepts a loss `d` with probability `exp(-d / T)`, as `T` falls a hundredfold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Annealing {
    /// How many neighbours to try in each run.
    pub steps: usize,
    /// How many runs follow the first, each from a random subset.
    pub restarts: usize,
    /// The first `T`, as a multiple of the typical difference between neighbours.
    pub temperature: f64,
}

impl Default for HillClimbing {
    fn default() -> Self {
        Self { restarts: 2, patience: 400 }
    }
}

impl Default for Annealing {
    fn default() -> Self {
        Self { steps: 1000, restarts: 1, temperature: 0.5 }
    }
}

/// Up to `count` random changes that keep the size within its limits.
fn neighbours(driver: &mut Driver, node: &Node, count: usize) -> Vec<Change> {
    let outside = driver.space.outside(&node.units);
    let (grows, shrinks) = (node.size() < driver.space.ceiling, node.size() > driver.space.floor);
    let rng = &mut driver.rng;
    let draw = |_| {
        let (out, new) = (node.units.choose(rng).copied(), outside.choose(rng).copied());
        let kinds = [
            new.filter(|_| grows).map(Change::Add),
            out.filter(|_| shrinks).map(Change::Drop),
            out.zip(new).map(|(out, new)| Change::Swap { out, new }),
        ];
        kinds.into_iter().flatten().collect::<Vec<_>>().choose(rng).cloned()
    };
    (0..count).filter_map(draw).collect()
}

impl Search for HillClimbing {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        for _ in 0..=self.restarts {
            let start = driver.random_start();
            let Some(mut node) = driver.score(start)? else { continue };
            let mut stale = 0;
            while stale < self.patience {
                driver.visit_leader();
                stale += BATCH;
                let parent = node.clone();
                let changes = neighbours(driver, &node, BATCH);
                for scored in driver.evaluate(&parent.units, changes, 1)? {
                    let next = driver.node(&parent.units, &scored);
                    if driver.records.fitness(&next) >= driver.records.fitness(&node) {
                        node = next;
                    }
                }
                if driver.records.fitness(&node) > driver.records.fitness(&parent) {
                    stale = 0;
                }
            }
        }
        Ok(())
    }
}

impl Search for Annealing {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        ensure!(
            self.temperature.is_finite() && self.temperature >= 0.0,
            "the temperature must be finite and not negative; got {}",
            self.temperature
        );
        // A run must have cooled by the time the evaluations are used up.
        let steps = self.steps.min(driver.scorebook.max_evaluations.unwrap_or(usize::MAX));
        for _ in 0..=self.restarts {
            let start = driver.random_start();
            let Some(mut node) = driver.score(start)? else { continue };
            let first = self.temperature * typical_difference(driver, &node)?;
            for step in 0..steps {
                driver.visit_leader();
                let change = neighbours(driver, &node, 1);
                let Some(next) = driver.best(&node.units, change)? else { continue };
                let (old, new) = (driver.records.fitness(&node), driver.records.fitness(&next));
                let temperature = first * COOLING.powf(step as f64 / steps as f64);
                // A column that gains nothing costs a little, or the subset would only swell.
                let loss = if old.0 == new.0 { first / 10.0 } else { old.0 - new.0 };
                if new >= old || driver.rng.random::<f64>() < (-loss / temperature).exp() {
                    node = next;
                }
            }
        }
        Ok(())
    }
}

/// The objective's own scale: the median change in score, other than 0, among some neighbours.
fn typical_difference(driver: &mut Driver, node: &Node) -> Result<f64, Halt> {
    let probes = neighbours(driver, node, PROBES);
    let scored = driver.evaluate(&node.units, probes, usize::MAX)?;
    let differences = scored.iter().map(|one| (one.score - node.score).abs());
    let mut differences: Vec<f64> = differences.filter(|&difference| difference > 0.0).collect();
    differences.sort_by(f64::total_cmp);
    Ok(differences.get(differences.len() / 2).copied().unwrap_or(0.0))
}
