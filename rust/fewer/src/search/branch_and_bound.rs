//! Branch and bound, after Narendra and Fukunaga.

use super::driver::Change;
use super::exhaustive::{MOST_AT_WORST, refuse_if_endless};
use super::{Driver, Halt, Search};
use crate::error::ensure;

/// Gives the answer of [`Exhaustive`](super::Exhaustive), but skips all that lies within a subset
/// that already scores too little. It refuses an objective that is not monotone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BranchAndBound;

/// A subset whose branches are being explored. Branch `i` drops unit `i` of `branches`, and may go
/// on to drop the later ones, so no subset is reached twice.
struct Fork {
    units: Vec<usize>,
    /// A unit, and a bound on the score of any subset without it.
    branches: Vec<(usize, f64)>,
    unexplored: usize,
}

impl Fork {
    fn new(
        driver: &mut Driver,
        units: Vec<usize>,
        mut droppable: Vec<usize>,
        bound: f64,
    ) -> Result<Self, Halt> {
        // Dropping the highest unit first lets ties go to the subset of the lowest ones.
        droppable.sort_unstable_by(|a, b| b.cmp(a));
        let drops = droppable.iter().copied().map(Change::Drop).collect();
        let mut scored = driver.evaluate(&units, drops, usize::MAX)?.into_iter().peekable();
        driver.scorebook.forget();
        // A subset above the budget has no score, and inherits the bound.
        let bounded = |unit| {
            let own = scored.next_if(|one| one.change == Change::Drop(unit));
            (unit, own.map_or(bound, |one| one.score))
        };
        let mut branches: Vec<(usize, f64)> = droppable.into_iter().map(bounded).collect();
        // The worst losses head the largest branches, which are the likeliest to be cut.
        branches.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(Self { units, unexplored: branches.len(), branches })
    }
}

impl Search for BranchAndBound {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        ensure!(
            driver.records.is_monotone(),
            "BranchAndBound needs a monotone measure, one that never rises when a column is \
             dropped, which CFS and cross-validated scores are not; use Exhaustive or Beam"
        );
        let floor = driver.space.floor;
        refuse_if_endless(driver, "branch and bound", floor..=driver.space.ceiling, MOST_AT_WORST)?;
        let all = driver.space.outside(&[]);
        let bound = driver.score(all.clone())?.map_or(f64::INFINITY, |full| full.score);
        let mut forks = vec![Fork::new(driver, all.clone(), all, bound)?];
        while let Some(fork) = forks.last_mut() {
            if fork.unexplored == 0 || fork.units.len() <= floor + 1 {
                forks.pop();
                driver.visit_leader();
                continue;
            }
            fork.unexplored -= 1;
            let (unit, bound) = fork.branches[fork.unexplored];
            let later = &fork.branches[fork.unexplored + 1..];
            let smallest = fork.units.len() - 1 - later.len();
            let largest = driver.largest_useful();
            if later.is_empty()
                || smallest > largest
                || driver.records.beats(driver.records.bar(), bound)
            {
                continue;
            }
            let mut units = Change::Drop(unit).apply(&fork.units);
            let droppable: Vec<usize> = later.iter().map(|&(unit, _)| unit).collect();
            if smallest == largest {
                units.retain(|unit| !droppable.contains(unit));
                driver.score(units)?;
            } else {
                forks.push(Fork::new(driver, units, droppable, bound)?);
            }
        }
        Ok(())
    }
}
