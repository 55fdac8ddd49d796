//! Beam search.

use std::collections::HashSet;

use super::{Driver, Halt, Search};
use crate::error::ensure;
use crate::memory::reserve;

/// Forward search that keeps several distinct subsets of each size. Width 1 is plain
/// [`Forward`](super::Forward).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beam {
    /// How many subsets to keep.
    pub width: usize,
}

impl Default for Beam {
    fn default() -> Self {
        Self { width: 5 }
    }
}

impl Search for Beam {
    fn explore(&self, driver: &mut Driver) -> Result<(), Halt> {
        ensure!(self.width > 0, "the width of a beam must be at least 1");
        let mut beam = vec![driver.bottom()?.units];
        let mut size = 0;
        while driver.may_grow(size) {
            let mut children = Vec::new();
            for parent in &beam {
                let scored = driver.evaluate(parent, driver.additions(parent), self.width)?;
                reserve(&mut children, scored.len())?;
                children.extend(scored.into_iter().map(|child| (parent, child)));
            }
            let Some(best) = driver.records.at(size + 1).cloned() else { break };
            if children.is_empty() || !driver.pays(size, size + 1) {
                break;
            }
            driver.visit(&best);
            children.sort_unstable_by(|(_, a), (_, b)| a.rank(b));
            let ranked = children.iter().map(|(parent, child)| child.change.apply(parent));
            let mut seen = HashSet::new();
            let distinct = |units: &Vec<usize>| seen.insert(driver.space.columns(units));
            beam =
                [best.units].into_iter().chain(ranked).filter(distinct).take(self.width).collect();
            size += 1;
        }
        Ok(())
    }

    fn has_order(&self) -> bool {
        true
    }
}
