//! Best-first search.

use std::collections::HashSet;

use super::driver::Scored;
use super::{Driver, Halt, Search};
use crate::error::ensure;

/// The children of one subset that may wait; the search ends long before it could expand more.
const SIBLINGS: usize = 1024;

/// Forward search that always expands the best subset not yet expanded, so it can back up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BestFirst {
    /// It stops after this many expansions in a row without a new best subset.
    pub patience: usize,
}

impl Default for BestFirst {
    fn default() -> Self {
        Self { patience: 5 }
    }
}

/// An expanded subset and its children that are still waiting, the best last.
struct Family {
    parent: Vec<usize>,
    waiting: Vec<Scored>,
}

impl Search for BestFirst {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        ensure!(self.patience > 0, "the patience of a best-first search must be at least 1");
        let mut next = Some(driver.bottom()?.units);
        let mut families: Vec<Family> = Vec::new();
        let mut expanded = HashSet::new();
        let (mut best, mut stale) = (f64::NEG_INFINITY, 0);
        while let Some(parent) = next.filter(|_| stale < self.patience) {
            if parent.len() < driver.largest_useful()
                && expanded.insert(driver.space.columns(&parent))
            {
                let mut waiting =
                    driver.evaluate(&parent, driver.additions(&parent), self.patience)?;
                waiting.sort_by(|a, b| b.score.total_cmp(&a.score));
                waiting.truncate(self.patience.max(SIBLINGS));
                waiting.shrink_to_fit();
                waiting.reverse();
                let top = waiting.last().map_or(f64::NEG_INFINITY, |child| child.score);
                if parent.len() + 1 >= driver.space.floor {
                    stale += 1;
                    if driver.records.gains(top, best) {
                        (best, stale) = (top, 0);
                        driver.visit_leader();
                    }
                }
                families.push(Family { parent, waiting });
            }
            // Until a subset is large enough, only the newest family counts: the search dives.
            let first = if best.is_finite() { 0 } else { families.len().saturating_sub(1) };
            next = take_best(&mut families[first..]);
        }
        Ok(())
    }
}

/// Takes the best waiting child; of equals, that of the newest family.
fn take_best(families: &mut [Family]) -> Option<Vec<usize>> {
    let top =
        |family: &Family| family.waiting.last().map_or(f64::NEG_INFINITY, |child| child.score);
    let family = families.iter_mut().max_by(|a, b| top(a).total_cmp(&top(b)))?;
    Some(family.waiting.pop()?.change.apply(&family.parent))
}
